//! The traits through which a component reaches outside itself.

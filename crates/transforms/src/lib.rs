//! Transformations, one module each.

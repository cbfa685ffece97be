//! File sources and destinations.

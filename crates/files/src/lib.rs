//! File sources and destinations.

pub mod column_files;
pub mod flat;
mod local;
mod publish;
mod reservation;

pub use publish::undo_append;

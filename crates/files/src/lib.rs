//! File sources and destinations.

pub mod flat;
mod local;
mod publish;
mod reservation;

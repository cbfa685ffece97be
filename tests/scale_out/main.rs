//! Runs packages on a Temporal server and three workers. `scripts/test cluster` runs these alone.

#![cfg(unix)]

mod cluster;
#[path = "../support/mod.rs"]
mod support;

//! The commands for writing packages, through the real binary.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

#[path = "../support/harness.rs"]
#[allow(dead_code, reason = "the script tests use the rest")]
mod harness;
#[path = "../support/mod.rs"]
#[allow(dead_code, reason = "the harness starts each run")]
mod support;

mod advice;
mod convert;
mod diff;
mod links;
mod markdown;
mod mistakes;
mod new;
mod schema;
mod taps;
mod testing;

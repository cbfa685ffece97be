//! The kernels against SSIS's documented rules and against independent computations.

#![allow(clippy::unwrap_used, reason = "a test's helpers may panic")]

mod allocation;
mod casts;
mod collation;
mod date_patterns;
mod locales;
mod number_formats;
mod parsing;
mod printing;
mod rows;
mod support;
mod vectors;

//! Says how the `rowmill` command is linked. `cargo install --git` would not read this from a configuration file.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name, value| env::var(name).is_ok_and(|found| found == value);
    if is("CARGO_CFG_TARGET_ENV", "msvc") {
        // The limits on nesting count on the 8 MB that the main thread has elsewhere. Windows gives it one.
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
    if is("PROFILE", "debug") && is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        // Tests start it thousands of times, and a third of a short run would go on half a million relocations.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

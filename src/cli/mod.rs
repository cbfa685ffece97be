//! The commands, and what they share.

pub mod check;
mod console;
pub mod eval;
mod json;
pub mod run;
mod summary;

use std::fmt::Display;
use std::io::Write;

use rowmill::Diagnostic;

/// The exit codes, which are dtexec's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failed = 1,
    Usage = 2,
    Cancelled = 3,
    NotFound = 4,
    NotLoadable = 5,
}

/// Who the output is for.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// People
    Text,
    /// Programs
    Json,
}

/// Reads an argument of the form `NAME=VALUE`.
fn pair(argument: &str) -> Result<(String, String), &'static str> {
    argument.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("expected NAME=VALUE")
}

/// Prints a line on standard output. A reader that has gone away must not stop a load.
fn say(line: impl Display) {
    let _ = writeln!(std::io::stdout().lock(), "{line}");
}

/// Prints a problem on standard error, in colour if that is a terminal.
fn complain(problem: &Diagnostic) {
    let _ = writeln!(anstream::stderr().lock(), "{}\n", problem.render(true));
}

/// A name from a package, made safe for a terminal.
fn printable(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}

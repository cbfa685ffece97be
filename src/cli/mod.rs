//! The commands, and what they share.

pub mod check;
#[cfg(feature = "cluster")]
mod cluster;
pub mod compare;
pub mod completions;
mod console;
pub mod convert;
pub mod diff;
pub mod dtexec;
mod environment;
pub mod eval;
pub mod explain;
pub mod export;
pub mod history;
mod json;
pub mod new;
#[cfg_attr(feature = "cluster", expect(dead_code, reason = "it is compiled so that the tests' build checks it"))]
mod no_cluster;
pub mod output;
mod password;
mod report;
pub mod run;
pub mod schema;
mod setup;
pub mod signals;
mod stream;
mod summary;
mod taps;
pub mod test;
pub mod ui;
pub mod usage;
mod watch;
pub mod worker;

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::io::Write;

use rowmill::Diagnostic;
use rowmill_diagnostic::words::{counted, printable, size};

#[cfg(not(feature = "cluster"))]
use self::no_cluster as cluster;

/// The exit codes, which are dtexec's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failed = 1,
    Usage = 2,
    Cancelled = 3,
    NotFound = 4,
    NotLoadable = 5,
    /// What `dtexec` gives in place of `Usage`.
    BadCommand = 6,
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

/// An option with its value in one word, so that the value cannot be taken for an option.
fn option(name: &str, value: impl AsRef<OsStr>) -> OsString {
    [name.as_ref(), value.as_ref()].join(OsStr::new("="))
}

/// Where this user's runs keep what outlasts them.
fn state_folder() -> Option<std::path::PathBuf> {
    dirs::state_dir().or_else(dirs::data_local_dir).map(|folder| folder.join("rowmill"))
}

/// Prints a line on standard output. A reader that has gone away must not stop a load.
fn say(line: impl Display) {
    output::note(writeln!(std::io::stdout().lock(), "{line}"));
}

/// Prints a problem on standard error, in colour if that is a terminal.
fn complain(problem: &Diagnostic) {
    let _ = writeln!(anstream::stderr().lock(), "{}\n", problem.render(true));
}

/// The name in brackets of the output `at` among `count`, if that tells something.
fn output_label(name: &str, at: usize, count: usize, is_used: impl Fn(usize) -> bool) -> Option<String> {
    rowmill_web::chart::is_telling(name, at, count, is_used).then(|| format!("[{name}]"))
}

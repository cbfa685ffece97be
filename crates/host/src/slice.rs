//! How a source or a destination divides its work among the slices of a flow, which run apart from each other.

use std::time::SystemTime;

use rowmill_diagnostic::{Diagnostic, Result};
use serde::{Deserialize, Serialize};

use crate::Host;

/// What one slice does of a component's work.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Share {
    /// It reads these.
    Files(Vec<Extent>),
    /// It reads these rows of a table.
    Keys(KeyRange),
    /// It writes this file.
    Part(String),
    /// It writes where the whole flow would.
    Same,
}

/// A file, or the rows of it that start between two offsets, each moved on to the next place where a row surely starts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    /// The file.
    pub path: String,
    /// The offsets, unless it is read whole.
    pub bytes: Option<(u64, u64)>,
    /// Its length and its time when it was divided. An object has none.
    pub version: Option<(u64, SystemTime)>,
}

/// The rows whose key is at least `from` and below `to`. Those with no key go with the range that has no `from`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyRange {
    /// The name of the key.
    pub column: String,
    /// The lowest value.
    pub from: Option<i128>,
    /// The lowest of the next range.
    pub to: Option<i128>,
}

/// A bound source or destination whose work may be divided.
pub trait Divisible {
    /// How it is divided, or why it cannot be, in words that follow its name. This does no I/O.
    fn way(&self) -> Result<&'static str, &'static str>;

    /// A share for each of `count` slices. A source may give fewer.
    fn divide(&self, count: usize, _host: &dyn Host) -> Result<Vec<Share>> {
        Ok(vec![Share::Same; count])
    }

    /// Keeps it to one of those shares.
    fn take(&mut self, _share: Share) {}

    /// Removes what the work of `count` slices has replaced, once they have all succeeded.
    fn tidy(&self, _count: usize, _host: &dyn Host) -> Result<()> {
        Ok(())
    }
}

/// Why some work turns out not to be divisible.
pub fn undivided(reason: impl Into<String>) -> Diagnostic {
    Diagnostic::error("not-sliced", reason)
}

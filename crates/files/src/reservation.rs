//! Keeps the components of a run from using one file at once in ways that would lose rows.

use std::path::PathBuf;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};

/// What a component does with a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    /// Stages a new file, and renames it.
    Replace,
    /// Stages rows, and adds them under a lock.
    Append,
    /// Writes with no staging.
    InPlace,
}

static RESERVED: Mutex<Vec<(PathBuf, Use)>> = Mutex::new(Vec::new());

/// One use of a file, which lasts until this is dropped.
pub struct Reservation((PathBuf, Use));

impl Reservation {
    /// `file` has no symbolic links in it.
    pub fn new(file: PathBuf, wanted: Use) -> Result<Self> {
        let mut reserved = RESERVED.lock();
        for (_, held) in reserved.iter().filter(|(other, _)| *other == file) {
            let (message, help) = match (*held, wanted) {
                (Use::Read, Use::InPlace) | (Use::InPlace, Use::Read) => (
                    format!("{} would be written in place while it is read", file.display()),
                    "write another file, or leave out `direct`",
                ),
                (Use::Read, _) | (_, Use::Read) | (Use::Append, Use::Append) => continue,
                _ => (
                    format!("two destinations write {} at once", file.display()),
                    "give each its own file, or join their rows with a Union All",
                ),
            };
            return Err(Diagnostic::error("file-in-use", message).help(help));
        }
        reserved.push((file.clone(), wanted));
        Ok(Self((file, wanted)))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut reserved = RESERVED.lock();
        if let Some(at) = reserved.iter().position(|entry| *entry == self.0) {
            reserved.swap_remove(at);
        }
    }
}

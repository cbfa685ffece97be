//! Files on this machine: their paths, and reading and writing them at an offset from any thread.

use std::path::Path;
use std::{fs, io};

use rowmill_diagnostic::{Diagnostic, Result};
pub use rowmill_flow::positioned::{read_at, write_at};

/// The facts of a file, unless it is a folder, a pipe or a device. Opening one of those might never end.
pub fn regular(path: &Path) -> io::Result<fs::Metadata> {
    Some(fs::metadata(path)?).filter(fs::Metadata::is_file).ok_or_else(|| io::Error::other("it is not a regular file"))
}

/// Checks the path that a connection names. A Windows path is refused elsewhere, where it would be one odd file name.
pub fn check_path(connection: &str, path: &str) -> Result<()> {
    let help = format!("give the file with --connection \"{connection}=FILE\"");
    if path.is_empty() {
        Err(Diagnostic::error("no-path", format!("the connection `{connection}` names no file")).help(help))
    } else if rowmill_host::is_foreign_path(path) {
        Err(Diagnostic::error("windows-path", format!("{path} is a Windows path")).help(help))
    } else {
        Ok(())
    }
}

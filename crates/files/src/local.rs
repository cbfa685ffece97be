//! Files on this machine: their paths, and reading and writing them at an offset from any thread.

use rowmill_diagnostic::{Diagnostic, Result};
pub use rowmill_flow::positioned::{read_at, write_at};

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

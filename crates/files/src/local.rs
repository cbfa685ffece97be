//! Files on this machine: their paths, and reading and writing them at an offset from any thread.

use std::fs::File;
use std::io;

use rowmill_diagnostic::{Diagnostic, Result};

/// Checks the path that a connection names. A Windows path is refused elsewhere, where it would be one odd file name.
pub fn check_path(connection: &str, path: &str) -> Result<()> {
    let help = format!("give the file with --connection \"{connection}=FILE\"");
    let drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if path.is_empty() {
        Err(Diagnostic::error("no-path", format!("the connection `{connection}` names no file")).help(help))
    } else if !cfg!(windows) && (drive || path.contains('\\')) {
        Err(Diagnostic::error("windows-path", format!("{path} is a Windows path")).help(help))
    } else {
        Ok(())
    }
}

#[cfg(unix)]
pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(unix)]
pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

#[cfg(windows)]
pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut bytes[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => done += read,
        }
    }
    Ok(())
}

#[cfg(windows)]
pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        done += std::os::windows::fs::FileExt::seek_write(file, &bytes[done..], offset + done as u64)?;
    }
    Ok(())
}

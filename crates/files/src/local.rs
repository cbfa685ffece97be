//! Files on this machine: their paths, and reading and writing them at an offset from any thread.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf, is_separator};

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

/// The folder that a path names a file in.
pub fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The file behind any symbolic links, which need not exist yet.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    match path.canonicalize() {
        // A loop of links is another kind of error, so this ends.
        Err(error) if error.kind() == io::ErrorKind::NotFound => match path.read_link() {
            Ok(next) => resolve(&folder(path).join(next)),
            Err(_) if path.to_string_lossy().ends_with(is_separator) => Err(io::ErrorKind::IsADirectory.into()),
            Err(_) => Ok(folder(path).canonicalize()?.join(path.file_name().ok_or(io::ErrorKind::IsADirectory)?)),
        },
        found => found,
    }
}

/// The standard output or error that a path names. Opening it again by name would give it an offset of its own, so
/// that later output overwrote the rows, and would fail for a socket.
#[cfg(unix)]
pub fn standard_stream(path: &Path) -> Option<io::Result<File>> {
    use std::os::fd::AsFd;
    let stream = match path.to_str()? {
        "/dev/stdout" | "/dev/fd/1" => io::stdout().as_fd().try_clone_to_owned(),
        "/dev/stderr" | "/dev/fd/2" => io::stderr().as_fd().try_clone_to_owned(),
        _ => return None,
    };
    Some(stream.map(File::from))
}

#[cfg(windows)]
pub fn standard_stream(_path: &Path) -> Option<io::Result<File>> {
    None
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

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_link_leads_to_a_file_that_does_not_exist_yet() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path().canonicalize().unwrap();
        symlink("today.csv", folder.join("latest.csv")).unwrap();
        assert_eq!(resolve(&folder.join("latest.csv")).unwrap(), folder.join("today.csv"));
        symlink("latest.csv", folder.join("today.csv")).unwrap();
        assert!(resolve(&folder.join("latest.csv")).is_err());
    }
}

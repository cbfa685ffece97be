//! What the path of an output leads to.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf, is_separator};

/// The folder that a path names a file in.
pub fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether it names a pipe, a device, or a file that the shell has opened, none of which may be replaced or emptied.
pub fn is_stream(path: &Path) -> bool {
    ["/dev/fd", "/dev/stdout", "/dev/stderr", "/proc"].iter().any(|name| path.starts_with(name))
        || path.metadata().is_ok_and(|found| !found.is_file())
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

//! The socket that the host connects to, in a temporary folder that only this user can enter.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use socket2::{Domain, SockAddr, Socket, Type};
use tempfile::TempDir;

const PREFIX: &str = "rowmill-host-";
const SOCKET: &str = "host";

/// A socket's folder. It is locked while its run lives, so an unlocked one is left from a killed run.
pub struct Folder {
    folder: TempDir,
    _lock: Option<File>,
}

impl Folder {
    pub fn socket(&self) -> PathBuf {
        self.folder.path().join(SOCKET)
    }
}

pub fn listen() -> io::Result<(Folder, Socket)> {
    #[cfg(unix)]
    sweep();
    // Another run may sweep the folder before it is locked.
    let raced = |result: &io::Result<_>| result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
    (0..8).map(|_| attempt()).find(|result| !raced(result)).unwrap_or_else(attempt)
}

fn attempt() -> io::Result<(Folder, Socket)> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix(PREFIX).tempdir()?;
    // Where a folder cannot be locked, nothing is swept either.
    let folder = Folder { _lock: File::open(&folder).ok().filter(|lock| lock.lock().is_ok()), folder };
    let listener = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    listener.bind(&SockAddr::unix(folder.socket())?)?;
    listener.listen(8)?;
    listener.set_nonblocking(true)?;
    Ok((folder, listener))
}

/// Removes the folders of this user's runs that were killed together with their hosts, or before those had started.
#[cfg(unix)]
fn sweep() {
    use std::os::unix::fs::MetadataExt;
    let entries = std::env::temp_dir().read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
        if entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == crate::cache::user())
            && let Ok(lock) = File::open(entry.path())
            && lock.try_lock().is_ok()
        {
            let _ = std::fs::remove_file(entry.path().join(SOCKET));
            let _ = std::fs::remove_dir(entry.path());
        }
    }
}

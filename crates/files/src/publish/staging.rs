//! The hidden folder in which a file is written before it takes its place.

use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::append;

const FOLDER: &str = rowmill_host::STAGING_FOLDER;
const PREFIX: &str = ".part-";
/// The file that is locked for a whole folder of staged files.
pub const LOCK: &str = "lock";
/// What ends the name of such a folder.
pub const ROOM: &str = "room";

/// The hidden folder beside a file.
pub fn folder_of(target: &Path) -> PathBuf {
    target.with_file_name(FOLDER)
}

/// Makes a rename or a removal in a folder last through a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    // Windows and some network file systems cannot sync a folder.
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::InvalidInput | ErrorKind::PermissionDenied | ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        result => result,
    }
}

/// The facts of the file that is at `target` now, if any. Renaming would get round its being read-only.
pub fn writable(target: &Path) -> io::Result<Option<Metadata>> {
    match File::options().append(true).open(target) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found?.metadata().map(Some),
    }
}

/// Gives a file the owner and the permissions of the one that it will replace.
pub fn inherit(file: &File, old: Option<Metadata>) -> io::Result<()> {
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only the superuser can give a file away, and only a member can give it to a group.
            let _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
        }
        if file.metadata()?.permissions() != old.permissions() {
            file.set_permissions(old.permissions())?;
        }
    }
    Ok(())
}

/// A file in the hidden folder. It is locked while its run lives, so an unlocked one is left from a killed run.
pub struct Staged {
    file: File,
    /// Where it is until it is renamed.
    pub path: PathBuf,
}

impl Staged {
    /// A new, empty file that can be renamed to `target`, with the permissions of the one that is there now.
    pub fn beside(target: &Path) -> io::Result<Self> {
        let old = writable(target)?;
        let staged = Self::create(&folder_of(target))?;
        inherit(&staged.file, old).map(|()| staged)
    }

    /// A new, empty file in a hidden folder.
    pub fn create(folder: &Path) -> io::Result<Self> {
        let mut attempts = (0..8).map(|_| Self::attempt(folder));
        // Another run may remove the folder, or sweep the file, before the file is locked.
        let raced = |result: &io::Result<Self>| result.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        attempts.find(|result| !raced(result)).ok_or(ErrorKind::NotFound)?
    }

    fn attempt(folder: &Path) -> io::Result<Self> {
        match fs::create_dir(folder) {
            // Whoever may write beside the file may stage there too. Not every file system has permissions.
            Ok(()) => drop(
                fs::metadata(folder.join("..")).and_then(|parent| fs::set_permissions(folder, parent.permissions())),
            ),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => sweep(folder)?,
            Err(error) => return Err(error),
        }
        let open = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let (file, path) = tempfile::Builder::new().prefix(PREFIX).make_in(folder, open)?.keep()?;
        let staged = Self { file, path };
        // Where there are no locks, nothing is swept either.
        let _ = staged.file.lock();
        fs::metadata(&staged.path).map(|_| staged)
    }

    /// The open file.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Renames it to `target`.
    pub fn replace(&self, target: &Path) -> io::Result<()> {
        fs::rename(&self.path, target)?;
        target.parent().map_or(Ok(()), sync_folder)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        // The file is gone if it was published, and the folder stays while another run uses it.
        let _ = fs::remove_file(&self.path);
        let _ = self.path.parent().map(fs::remove_dir);
    }
}

/// Removes what killed runs have left.
fn sweep(folder: &Path) -> io::Result<()> {
    let entries = fs::read_dir(folder)?.flatten().filter_map(|entry| Some((entry.file_type().ok()?, entry)));
    let (rooms, files): (Vec<_>, Vec<_>) = entries.partition(|(kind, _)| kind.is_dir());
    let is_staged = |entry: &DirEntry| entry.file_name().to_string_lossy().starts_with(PREFIX);
    for (_, entry) in files.iter().filter(|(kind, _)| kind.is_file()) {
        let path = entry.path();
        let _ = match is_staged(entry) {
            true => abandoned(&path).map(|_locked| fs::remove_file(&path)),
            false => append::is_orphan(&path).then(|| fs::remove_file(&path)),
        };
    }
    for room in rooms.iter().filter(|(_, entry)| is_staged(entry)).map(|(_, entry)| entry.path()) {
        // The lock of a room lies beside it while the room is made, and inside it from then on.
        let is_absent = |lock: PathBuf| matches!(lock.try_exists(), Ok(false));
        let has_no_lock = is_absent(room.with_extension("")) && is_absent(room.join(LOCK));
        if has_no_lock || abandoned(&room.join(LOCK)).is_some() {
            let _ = fs::remove_dir_all(room);
        }
    }
    Ok(())
}

/// Locks a file, unless a live run has it locked.
fn abandoned(path: &Path) -> Option<File> {
    let is_file = fs::symlink_metadata(path).is_ok_and(|found| found.is_file());
    is_file.then(|| File::open(path).ok()).flatten().filter(|file| file.try_lock().is_ok())
}

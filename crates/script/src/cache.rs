//! The folder of compiled code. What is in it gets run, so nobody but its user may write there.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::{env, io};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Cancellation;

const VARIABLE: &str = "ROWMILL_CACHE_DIR";
/// What begins the name of an entry that is being made.
const STAGED: &str = ".tmp";

/// A folder that is known to be private.
pub struct Cache(PathBuf);

impl Cache {
    /// In `ROWMILL_CACHE_DIR`, or else in the user's cache folder. A user who has none to write gets a temporary one.
    pub fn open() -> Result<Self> {
        let opened = match env::var_os(VARIABLE).filter(|folder| !folder.is_empty()) {
            Some(folder) => Self::at(&Path::new(&folder).join("scripts")),
            None => match dirs::cache_dir().map(|folder| Self::at(&folder.join("rowmill/scripts"))) {
                Some(Ok(cache)) => Ok(cache),
                _ => Self::at(&env::temp_dir().join(format!("rowmill-scripts-{}", user()))),
            },
        };
        let help = format!("set {VARIABLE} to a folder of your own");
        opened.map_err(|problem| Diagnostic::error(crate::HOST, &problem.message).help(help))
    }

    fn at(folder: &Path) -> Result<Self> {
        let failed = |error| Diagnostic::io("keep compiled scripts in", folder, &error);
        let folder = std::path::absolute(folder).map_err(failed)?;
        make_private(&folder).map_err(failed)?;
        // A folder that is there may be on a file system that is now read-only.
        tempfile::tempfile_in(&folder).map_err(failed)?;
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The folder with this name. If there is none yet, `make` fills one, which then takes its place whole.
    pub fn entry(
        &self,
        name: &str,
        cancellation: &Cancellation,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let entry = self.0.join(name);
        let failed = |error| Diagnostic::io("write", &entry, &error);
        if entry.exists() {
            return Ok(entry);
        }
        // Runs that start together take turns, so only the first does the work.
        let lock = File::create(self.0.join("lock")).map_err(failed)?;
        while let Err(TryLockError::WouldBlock) = lock.try_lock() {
            cancellation.sleep(Cancellation::POLL)?;
        }
        if !entry.exists() {
            // Whoever has the turn finds only what killed runs were making.
            let others = fs::read_dir(&self.0).map_err(failed)?.flatten().filter(|_| lock.try_lock().is_ok());
            for other in others.filter(|other| other.file_name().to_string_lossy().starts_with(STAGED)) {
                let _ = fs::remove_dir_all(other.path());
            }
            let staged = tempfile::Builder::new().prefix(STAGED).tempdir_in(&self.0).map_err(failed)?;
            make(staged.path())?;
            for file in fs::read_dir(&staged).map_err(failed)? {
                file.and_then(|file| File::options().append(true).open(file.path())?.sync_all()).map_err(failed)?;
            }
            // On a file system without locks, another run may have been quicker.
            fs::rename(&staged, &entry).or_else(|error| entry.exists().then_some(()).ok_or(error)).map_err(failed)?;
        }
        Ok(entry)
    }
}

#[cfg(unix)]
pub fn user() -> u32 {
    // SAFETY: it reads no memory, and cannot fail.
    unsafe { libc::geteuid() }
}

/// Makes a folder that only this user can enter, or checks that it is one.
#[cfg(unix)]
pub fn make_private(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    match fs::symlink_metadata(folder)? {
        found if !found.is_dir() => Err(io::Error::other("it is a link")),
        found if found.uid() != user() => Err(io::Error::other("it belongs to another user")),
        found if found.mode() & 0o022 != 0 => Err(io::Error::other("other users can write to it")),
        found if found.mode() & 0o077 != 0 => fs::set_permissions(folder, fs::Permissions::from_mode(0o700)),
        _ => Ok(()),
    }
}

/// The cache folder and the temporary folder are both in the user's profile, whose rights they inherit.
#[cfg(windows)]
pub fn make_private(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}

#[cfg(windows)]
fn user() -> String {
    env::var("USERNAME").unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

    use super::*;

    #[test]
    fn an_entry_is_made_once_and_is_whole_or_absent() -> Result<()> {
        let folder = tempfile::tempdir().expect("a folder");
        let (cache, never, made) = (Cache::at(&folder.path().join("a/b"))?, Cancellation::default(), AtomicU32::new(0));
        let fill = |staged: &Path| fs::write(staged.join("file"), "whole").expect("it can be written");
        let broken = cache.entry("entry", &never, |staged| {
            fill(staged);
            Err(Diagnostic::error("io", "the disk is full"))
        });
        assert!(broken.is_err() && !cache.path().join("entry").exists());
        let killed = cache.path().join(format!("{STAGED}killed"));
        fs::create_dir(&killed).map(|()| fill(&killed)).expect("a folder");
        let get = || {
            let entry = cache.entry("entry", &never, |staged| {
                made.fetch_add(1, SeqCst);
                fill(staged);
                Ok(())
            });
            assert_eq!(fs::read_to_string(entry.expect("an entry").join("file")).expect("a file"), "whole");
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(get))));
        assert_eq!((made.load(SeqCst), killed.exists()), (1, false));
        Ok(())
    }
}

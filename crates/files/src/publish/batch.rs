//! Stages any number of files, with no descriptor and no memory for each.
//!
//! In the hidden folder of each folder that it writes to, a batch has a room of its own. A file waits there under its
//! own name, on a shelf that says how it is to be published. The room's lock tells other runs that it is in use.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_host::Host;
use rowmill_model::components::IfExists;

use super::append::{self, Seam};
use super::path;
use super::staging::{self, LOCK, ROOM, Staged, sync_folder};
use crate::local;

const SHELVES: [IfExists; 3] = [IfExists::Fail, IfExists::Append, IfExists::Replace];

/// Files that wait for the end of their flow. Dropping it throws away those that were not published.
#[derive(Default)]
pub struct Batch {
    /// The room for each folder.
    rooms: BTreeMap<PathBuf, PathBuf>,
    /// The locked files, each of which serves all the rooms that can link to it.
    locks: Vec<(PathBuf, Staged)>,
    /// How many files have been started.
    opened: usize,
}

impl Batch {
    /// A file to write at the end of, and whether what is written will start the file at `path`.
    pub fn open(&mut self, path: &Path, if_exists: IfExists, create_folders: bool) -> io::Result<(File, bool)> {
        if create_folders {
            fs::create_dir_all(path::folder(path))?;
        }
        let target = path::resolve(path)?;
        let exists = match local::regular(&target) {
            Err(error) if error.kind() == ErrorKind::NotFound => false,
            found => found.map(|_| true)?,
        };
        let (room, name) = (self.room(&target)?, target.file_name().unwrap_or_default());
        let earlier = SHELVES.iter().map(|&how| shelf(&room, how).join(name)).find(|staged| staged.exists());
        match (if_exists, earlier) {
            (IfExists::Fail, earlier) if exists || earlier.is_some() => {
                return Err(io::Error::new(ErrorKind::AlreadyExists, "it exists already"));
            }
            (IfExists::Append, Some(earlier)) => return Ok((File::options().append(true).open(earlier)?, false)),
            (_, earlier) => earlier.map_or(Ok(()), fs::remove_file)?,
        }
        let (old, shelf) = (staging::writable(&target)?, shelf(&room, if_exists));
        fs::create_dir_all(&shelf)?;
        let staged = shelf.join(name);
        let file = File::create_new(&staged)?;
        // An empty file must not be published for a row that has failed.
        staging::inherit(&file, old).inspect_err(|_| drop(fs::remove_file(&staged)))?;
        self.opened += 1;
        Ok((file, !exists || if_exists == IfExists::Replace))
    }

    fn room(&mut self, target: &Path) -> io::Result<PathBuf> {
        let folder = path::folder(target);
        if let Some(room) = self.rooms.get(folder) {
            return Ok(room.clone());
        }
        let locked = Staged::create(&staging::folder_of(target))?;
        let room = locked.path.with_added_extension(ROOM);
        fs::create_dir(&room)?;
        self.rooms.insert(folder.to_owned(), room.clone());
        let lock = room.join(LOCK);
        if !self.locks.iter().rev().any(|(held, _)| fs::hard_link(held, &lock).is_ok()) {
            fs::rename(&locked.path, &lock)?;
            self.locks.push((lock, locked));
        }
        Ok(room)
    }

    /// Puts every file on the disk, so that little can fail afterwards, and then in its place.
    pub fn publish(self, host: &dyn Host) -> Result<()> {
        self.sync()?;
        self.each(|staged, target, how| publish(staged, target, how, host))?;
        self.rooms.keys().try_for_each(|folder| sync_folder(folder).map_err(|error| failed(folder, &error)))
    }

    fn sync(&self) -> Result<()> {
        // A sync for each of many files takes minutes. One of the whole file system also waits for others' writes.
        #[cfg(target_os = "linux")]
        if self.opened > 1000 {
            return self.locks.iter().try_for_each(|(path, lock)| {
                // SAFETY: the descriptor is open, and the call takes nothing else.
                let status = unsafe { libc::syncfs(std::os::fd::AsRawFd::as_raw_fd(lock.file())) };
                if status == 0 { Ok(()) } else { Err(failed(path, &io::Error::last_os_error())) }
            });
        }
        self.each(|staged, _, _| File::options().append(true).open(staged)?.sync_all())
    }

    /// Gives `work` each staged file, its target, and its shelf.
    fn each(&self, work: impl Fn(&Path, &Path, IfExists) -> io::Result<()>) -> Result<()> {
        for ((folder, room), how) in self.rooms.iter().flat_map(|room| SHELVES.map(|how| (room, how))) {
            let entries = match fs::read_dir(shelf(room, how)) {
                Err(error) if error.kind() == ErrorKind::NotFound && room.exists() => continue,
                entries => entries.map_err(|error| failed(folder, &error))?,
            };
            for entry in entries {
                let entry = entry.map_err(|error| failed(folder, &error))?;
                let target = folder.join(entry.file_name());
                work(&entry.path(), &target, how).map_err(|error| failed(&target, &error))?;
            }
        }
        Ok(())
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.locks.clear();
        for room in self.rooms.values() {
            let _ = fs::remove_dir_all(room);
            let _ = room.parent().map(fs::remove_dir);
        }
    }
}

fn shelf(room: &Path, how: IfExists) -> PathBuf {
    room.join(format!("{how:?}"))
}

fn publish(staged: &Path, target: &Path, how: IfExists, host: &dyn Host) -> io::Result<()> {
    if how == IfExists::Replace {
        return append::forget(target).and_then(|()| fs::rename(staged, target));
    }
    if how == IfExists::Append {
        return append::append(&File::open(staged)?, target, &Seam::default(), append::telling(host, target)).map(drop);
    }
    // A link, unlike a rename, spares a file that has appeared in the meantime. Not every file system has links.
    match fs::hard_link(staged, target) {
        Ok(()) => Ok(()),
        Err(_) if !target.exists() => fs::rename(staged, target),
        Err(_) => Err(io::Error::new(ErrorKind::AlreadyExists, "something else has made it while the flow ran")),
    }
}

fn failed(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::io("write", path, error)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn one_lock_keeps_every_room_from_the_sweep_until_its_run_is_killed() {
        let root = tempfile::tempdir().unwrap();
        let targets = ["a", "b"].map(|folder| root.path().join(folder).join("file"));
        let mut batch = Batch::default();
        for target in &targets {
            batch.open(target, IfExists::Fail, true).unwrap().0.write_all(b"new").unwrap();
        }
        let rooms: Vec<PathBuf> = batch.rooms.values().cloned().collect();
        let left_by_sweep = || {
            targets.iter().for_each(|target| drop(Staged::beside(target).unwrap()));
            rooms.iter().filter(|room| room.exists()).count()
        };
        assert_eq!((batch.locks.len(), left_by_sweep()), (1, 2));
        batch.locks.clear();
        assert_eq!(left_by_sweep(), 0);
    }
}

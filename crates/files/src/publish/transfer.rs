//! Copies and moves files and folders, so that a killed run leaves no file half-written and loses none.
//!
//! A copy is staged like any other output. A move is a rename, or across file systems a copy whose source is removed
//! once the copy is on the disk.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Cancellation;
use rowmill_host::STAGING_FOLDER;

use super::staging::{self, Staged, sync_folder};
use super::{append, path};

/// How much is copied between two looks at the cancellation.
const STEP_BYTES: u64 = 8 << 20;

/// A way of copying or moving.
#[derive(Clone, Copy)]
pub struct Transfer<'a> {
    /// Whether it is a move.
    pub removes_source: bool,
    /// Whether a file may be replaced.
    pub overwrite: bool,
    /// Stops it, leaving each file either done or untouched.
    pub cancellation: &'a Cancellation,
}

#[derive(PartialEq, Eq)]
enum Kind {
    Folder,
    Link,
    File,
}

impl Transfer<'_> {
    /// Copies or moves a file to the path `to`, whose folder must be there.
    pub fn file(self, from: &Path, to: &Path) -> Result<()> {
        let failed = self.failure(from, to);
        if !fs::metadata(from).map_err(|error| Diagnostic::io("read", from, &error))?.is_file() {
            return Err(failed(io::Error::other("the source is not a file")));
        }
        let target = path::resolve(to).map_err(|error| match error.kind() {
            ErrorKind::NotFound => failed(error).help(format!("make the folder {} first", path::folder(to).display())),
            _ => failed(error),
        })?;
        self.check_target(from, to)?;
        append::forget(&target).map_err(&failed)?;
        if self.removes_source && self.renamed(from, &target).map_err(&failed)? {
            return Ok(());
        }
        let source = File::open(from).map_err(&failed)?;
        let before = source.metadata().map_err(&failed)?;
        let staged = Staged::create(&staging::folder_of(&target)).map_err(&failed)?;
        // Not every file system has permissions, or lets a time be set.
        let _ = staged.file().set_permissions(before.permissions());
        while io::copy(&mut (&source).take(STEP_BYTES), &mut staged.file()).map_err(&failed)? > 0 {
            self.cancellation.check()?;
        }
        let _ = before.modified().and_then(|time| staged.file().set_modified(time));
        staged.file().sync_all().map_err(&failed)?;
        let state = |facts: &Metadata| (facts.len(), facts.modified().ok());
        if self.removes_source && state(&fs::metadata(from).map_err(&failed)?) != state(&before) {
            return Err(failed(io::Error::other("it changed while it was being copied")));
        }
        rename(&staged.path, &target, self.overwrite).and_then(|()| sync_parent(&target)).map_err(&failed)?;
        self.remove_source(from)
    }

    /// Copies or moves what a folder holds into the folder `to`, which is made if need be. Links stay links.
    pub fn folder(self, from: &Path, to: &Path) -> Result<()> {
        let failed = self.failure(from, to);
        fs::read_dir(from).map_err(|error| Diagnostic::io("read the folder", from, &error))?;
        let absolute = std::path::absolute(to).map_err(&failed)?;
        let nearest = absolute.ancestors().find_map(|folder| folder.canonicalize().ok()).unwrap_or_default();
        if nearest.ancestors().any(|folder| is_same(folder, from)) {
            return Err(failed(io::Error::other("a folder cannot go inside itself")));
        }
        if self.removes_source && from.components().as_path().is_symlink() {
            return Err(failed(io::Error::other("the source is a link")).help("name the folder that it leads to"));
        }
        if self.removes_source && fs::symlink_metadata(to).is_err() {
            fs::create_dir_all(path::folder(to)).map_err(&failed)?;
            if self.renamed(from, to).map_err(&failed)? {
                return Ok(());
            }
        }
        let entries = self.survey(from, to)?;
        for (kind, from, to) in &entries {
            self.cancellation.check()?;
            let failed = self.failure(from, to);
            match kind {
                Kind::Folder => fs::create_dir_all(to).and_then(|()| sync_parent(to)).map_err(failed),
                Kind::Link => copy_link(from, to).map_err(failed).and_then(|()| self.remove_source(from)),
                Kind::File => self.file(from, to),
            }?;
        }
        // Only empty folders are removed, so a file that has arrived meanwhile is not lost.
        for (_, folder, _) in entries.iter().rev().filter(|entry| self.removes_source && entry.0 == Kind::Folder) {
            let _ = fs::remove_dir_all(folder.join(STAGING_FOLDER));
            fs::remove_dir(folder).map_err(|error| Diagnostic::io("remove the folder", folder, &error))?;
        }
        Ok(())
    }

    /// A folder and all that it holds, outermost first, each with its target. Finds clashes before anything changes.
    fn survey(self, from: &Path, to: &Path) -> Result<Vec<(Kind, PathBuf, PathBuf)>> {
        let walk = walkdir::WalkDir::new(from).into_iter().filter_entry(|entry| entry.file_name() != STAGING_FOLDER);
        walk.map(|entry| {
            self.cancellation.check()?;
            let entry = entry.map_err(|error| self.failure(from, to)(error.into()))?;
            let (kind, target) = match entry.path().strip_prefix(from).ok().filter(|_| entry.depth() > 0) {
                None => (Kind::Folder, to.to_owned()),
                Some(inner) if entry.file_type().is_dir() => (Kind::Folder, to.join(inner)),
                Some(inner) if entry.file_type().is_symlink() => (Kind::Link, to.join(inner)),
                Some(inner) => (Kind::File, to.join(inner)),
            };
            if kind != Kind::Folder {
                self.check_target(entry.path(), &target)?;
            }
            Ok((kind, entry.into_path(), target))
        })
        .collect()
    }

    /// Checks that nothing is at `to`, or else a file that may be replaced.
    fn check_target(self, from: &Path, to: &Path) -> Result<()> {
        let failed = self.failure(from, to);
        match fs::symlink_metadata(to) {
            Err(_) => Ok(()),
            Ok(_) if is_same(from, to) => Err(failed(io::Error::other("they are the same file"))),
            Ok(_) if !self.overwrite => Err(failed(io::Error::other("the destination already exists"))
                .help("to replace it, set `overwrite: true`, or OverwriteDestinationFile in a .dtsx")),
            Ok(_) if to.exists() && !to.is_file() => Err(failed(io::Error::other("the destination is not a file"))),
            Ok(_) => staging::writable(to).map(drop).map_err(failed),
        }
    }

    /// Renames, unless the two are on different file systems.
    fn renamed(self, from: &Path, to: &Path) -> io::Result<bool> {
        match rename(from, to, self.overwrite) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => Ok(false),
            result => result.and_then(|()| sync_parent(to)).and_then(|()| sync_parent(from)).map(|()| true),
        }
    }

    fn remove_source(self, from: &Path) -> Result<()> {
        let removed = if self.removes_source { fs::remove_file(from).and_then(|()| sync_parent(from)) } else { Ok(()) };
        removed
            .map_err(|error| Diagnostic::io("remove", from, &error).help("it has been copied, and is in both places"))
    }

    fn failure(self, from: &Path, to: &Path) -> impl Fn(io::Error) -> Diagnostic {
        let verb = if self.removes_source { "move" } else { "copy" };
        move |error| Diagnostic::io(&format!("{verb} {} to", from.display()), to, &error)
    }
}

fn sync_parent(path: &Path) -> io::Result<()> {
    sync_folder(path::folder(path))
}

/// Where the system can, the look for a file at `to` and the rename are one step, so parallel tasks cannot both pass.
fn rename(from: &Path, to: &Path, overwrite: bool) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    if !overwrite {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;
        match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
            result => return Ok(result?),
        }
    }
    if !overwrite && fs::symlink_metadata(to).is_ok() {
        Err(ErrorKind::AlreadyExists.into())
    } else {
        fs::rename(from, to)
    }
}

/// Paths cannot tell: one file may be reached through two mounts.
#[cfg(unix)]
fn is_same(one: &Path, other: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |path| fs::metadata(path).ok().map(|facts| (facts.dev(), facts.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

#[cfg(windows)]
fn is_same(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

fn copy_link(from: &Path, to: &Path) -> io::Result<()> {
    #[cfg(unix)]
    use std::os::unix::fs::symlink;
    #[cfg(windows)]
    use std::os::windows::fs::symlink_file as symlink;
    let leads_to = fs::read_link(from)?;
    // Whatever is there may be replaced, or the survey would have refused it.
    let _ = fs::remove_file(to);
    symlink(leads_to, to).and_then(|()| sync_parent(to))
}

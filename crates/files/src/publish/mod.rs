//! Writes a file so that a failed or killed run leaves the old one as it was.
//!
//! The new bytes go to a hidden folder beside the file. When the flow has succeeded they are renamed into place, or
//! added to the end under a journal. Pipes and devices are written directly, and an object is uploaded.

mod append;
mod batch;
mod copy;
mod parts;
mod path;
mod publication;
mod staging;
mod text;
mod transfer;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_host::{Host, Launch};
use rowmill_model::ObjectUrl;

pub use self::append::{Seam, half_appended, undo_append};
pub use self::batch::Batch;
pub use self::copy::copy_stored;
pub use self::parts::Target;
pub use self::publication::{Publishable, publish_at_end};
pub use self::staging::Staged;
pub use self::text::{Block, TextFile};
pub use self::transfer::Transfer;
use crate::local;
use crate::objects::{Object, Sending, Upload};
use crate::reservation::{Reservation, Use};

/// How a file is to be written.
#[derive(Debug, Clone, Copy)]
pub struct Mode {
    pub append: bool,
    pub create_folders: bool,
    /// In place, with no staging.
    pub direct: bool,
}

impl Mode {
    /// Refuses what cannot be done to an object. A component calls it as it is bound, so that no task runs first.
    pub fn check(self, path: &str) -> Result<()> {
        let (what, help) = match self {
            _ if !matches!(ObjectUrl::parse(path), Ok(Some(_))) => return Ok(()),
            Self { append: true, .. } => ("appended to", "overwrite it, or give each load an object of its own"),
            Self { direct: true, .. } => ("written in place", "leave out `direct`"),
            _ => return Ok(()),
        };
        Err(Diagnostic::error("url-path", format!("{path} is an object, which cannot be {what}")).help(help))
    }
}

/// Gives a file these bytes, or else leaves it as it was.
pub fn replace_file(path: &Path, bytes: &[u8], host: &dyn Host) -> Result<()> {
    replace_with(path, host, |file| file.write(bytes, 0))
}

fn replace_with(path: &Path, host: &dyn Host, fill: impl FnOnce(&OutputFile) -> Result<()>) -> Result<()> {
    let file = OutputFile::create(path, Mode { append: false, create_folders: false, direct: false })?;
    fill(&file)?;
    file.sync()?;
    file.publish(&Seam { skip: 0, row_end: Vec::new(), finished: Vec::new(), codec: None }, host).map(drop)
}

/// Opens a file to be written with no staging, which two runs at once would garble.
fn open_in_place(target: &Path, appends: bool) -> io::Result<File> {
    let file = File::options().create(true).truncate(false).read(appends).write(true).append(appends).open(target)?;
    // Where there are no locks, runs are not kept apart.
    if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
        return Err(io::Error::other("another run is writing it"));
    }
    if appends { append::recover(&file, target) } else { append::forget(target).and_then(|()| file.set_len(0)) }?;
    Ok(file)
}

/// A file being written. Dropping it unpublished throws away what was staged.
pub struct OutputFile {
    /// The path as the user gave it.
    pub path: PathBuf,
    append: bool,
    route: Route,
    /// A pipe or a device has none.
    reservation: Option<Reservation>,
    /// Whether a write has failed.
    damaged: AtomicBool,
}

enum Route {
    /// The staged file, and the one whose place it takes.
    Staged(Staged, PathBuf),
    Direct(File),
    Object(Arc<Upload>),
}

impl OutputFile {
    /// Begins a file or an object. [`Self::sync`] must follow the last write.
    pub fn open(path: &Path, mode: Mode, launch: &mut Launch) -> Result<Self> {
        let Some(object) = Object::at(path, &**launch.host)? else {
            if mode.direct || path::is_stream(path) {
                launch.host.before_change()?;
            }
            let output = Self::create(path, mode)?;
            // Rows that are added in place stay if the flow fails, so a resumed run would add them again.
            if mode.direct && mode.append && output.reservation.is_some() {
                launch.host.before_commit(&path.to_string_lossy())?;
            }
            return Ok(output);
        };
        mode.check(&path.to_string_lossy())?;
        let reservation = Some(Reservation::new(path.to_owned(), Use::Replace)?);
        let file = launch.workspace.buffer_folders.file();
        let file = file.map_err(|error| Diagnostic::io("make a temporary file for", path, &error))?;
        let upload = Arc::new(Upload::begin(object, file)?);
        launch.on_success(Sending(upload.clone()));
        let (route, damaged) = (Route::Object(upload), AtomicBool::new(false));
        Ok(Self { path: path.to_owned(), append: false, route, reservation, damaged })
    }

    /// Begins a file on this machine.
    pub fn create(path: &Path, mode: Mode) -> Result<Self> {
        let failed = |error| Diagnostic::io("write", path, &error);
        let folder = path::folder(path);
        if mode.create_folders {
            fs::create_dir_all(folder).map_err(|error| Diagnostic::io("make the folder", folder, &error))?;
        }
        let (route, reservation) = if let Some(stream) = path::standard_stream(path) {
            (Route::Direct(stream.map_err(failed)?), None)
        } else if path::is_stream(path) {
            (Route::Direct(File::options().append(true).open(path).map_err(failed)?), None)
        } else {
            let target = path::resolve(path).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => {
                    failed(error).help(format!("the folder {} does not exist", folder.display()))
                }
                _ => failed(error),
            })?;
            let staged = if mode.append { Use::Append } else { Use::Replace };
            let reservation = Reservation::new(target.clone(), if mode.direct { Use::InPlace } else { staged })?;
            let route = if mode.direct {
                open_in_place(&target, mode.append).map(Route::Direct)
            } else {
                Staged::beside(&target).map(|staged| Route::Staged(staged, target))
            };
            (route.map_err(failed)?, Some(reservation))
        };
        let damaged = AtomicBool::new(false);
        Ok(Self { path: path.to_owned(), append: mode.append, route, reservation, damaged })
    }

    /// Writes what comes before the rows, and returns the offset of the first row.
    pub fn begin(&self, prelude: &[u8], seam: &Seam) -> Result<u64> {
        let mut bytes = prelude.to_vec();
        if let Route::Direct(file) = &self.route
            && self.append
            && file.metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
        {
            // On a share, the lock keeps out any other handle. One that was inherited is not open for reading.
            let readable = if self.reservation.is_some() { file.try_clone() } else { File::open(&self.path) };
            let joint = readable.and_then(|file| seam.join(&file, &self.path));
            let (bridge, skip) = joint.map_err(|error| self.failed(&error))?;
            bytes = [&bridge, &prelude[skip..]].concat();
        }
        self.write(&bytes, 0).map(|()| bytes.len() as u64)
    }

    /// The staged file, for a writer that needs to seek in it.
    pub fn staged(&self) -> Option<&Staged> {
        if let Route::Staged(staged, _) = &self.route { Some(staged) } else { None }
    }

    /// Whether [`Self::write`] may be called in any order.
    pub fn is_seekable(&self) -> bool {
        !matches!(self.route, Route::Direct(_))
    }

    pub fn write(&self, bytes: &[u8], offset: u64) -> Result<()> {
        match &self.route {
            Route::Staged(staged, _) => local::write_at(staged.file(), bytes, offset),
            Route::Direct(file) => { file }.write_all(bytes),
            Route::Object(upload) => local::write_at(&upload.file, bytes, offset),
        }
        .map_err(|error| self.failed(&error))
    }

    /// Puts what was written on the disk, so that little can fail once files begin to be published.
    pub fn sync(&self) -> Result<()> {
        match &self.route {
            Route::Staged(staged, _) if !self.append => staged.file().sync_all(),
            Route::Direct(file) if file.metadata().is_ok_and(|found| found.is_file()) => file.sync_all(),
            Route::Object(upload) => {
                upload.is_whole.store(true, Relaxed);
                Ok(())
            }
            _ => Ok(()),
        }
        .map_err(|error| self.failed(&error))
    }

    /// Makes the synced bytes the file's. Returns whether an append had to finish the file's last line first.
    pub fn publish(&self, seam: &Seam, host: &dyn Host) -> Result<bool> {
        match &self.route {
            Route::Staged(staged, target) if self.append => {
                append::append(staged.file(), target, seam, append::telling(host, target))
            }
            Route::Staged(staged, target) => {
                append::forget(target).and_then(|()| staged.replace(target)).map(|()| false)
            }
            Route::Direct(_) => Ok(false),
            Route::Object(upload) => return upload.publish().map(|()| false),
        }
        .map_err(|error| self.failed(&error))
    }

    /// Whether every write so far has succeeded.
    pub fn is_intact(&self) -> bool {
        !self.damaged.load(Relaxed)
    }

    /// Records that what has been written is not whole.
    pub fn spoil(&self) {
        self.damaged.store(true, Relaxed);
    }

    fn failed(&self, error: &io::Error) -> Diagnostic {
        self.spoil();
        Diagnostic::io("write", &self.path, error)
    }
}

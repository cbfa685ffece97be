//! Fails a flow whose source file changes under it, since the rows that were read may be a part or a mixture.
//!
//! A file that is removed, or whose name another takes, has not changed: what is open is still read whole.

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_host::{Effect, Launch};

use crate::{local, publish};

/// The files that a source has opened, as they were then. They are looked at again before anything is committed.
#[derive(Clone, Default)]
pub struct Watch(Arc<Mutex<Vec<(PathBuf, Metadata)>>>);

impl Watch {
    pub fn new(launch: &mut Launch) -> Self {
        let watch = Self::default();
        launch.on_success(Verdict { watch: watch.clone(), warn: Box::new(launch.warner()) });
        watch
    }

    /// Watches a file that is about to be opened. Anything else is left to whatever opens it.
    pub fn add(&self, path: &Path) -> Result<()> {
        let Some(facts) = look(path) else { return Ok(()) };
        if let Some(whole) = publish::half_appended(path) {
            return Err(Diagnostic::error("file-changed", format!("{} ends in an unfinished append", path.display()))
                .help(format!(
                    "wait for the run that appends to it, or resume that run. Only its first {whole} bytes are whole"
                )));
        }
        self.0.lock().push((path.to_owned(), facts));
        Ok(())
    }

    /// Forgets the files, and gives the first that has changed.
    fn end(&self) -> Option<PathBuf> {
        let has_changed = |(path, then): &(PathBuf, Metadata)| look(path).is_some_and(|now| differs(then, &now));
        std::mem::take(&mut *self.0.lock()).into_iter().find(has_changed).map(|(path, _)| path)
    }
}

/// The facts of a regular file. Until it is opened, NFS gives those that it has kept, which may be a minute old.
fn look(path: &Path) -> Option<Metadata> {
    local::regular(path).and_then(|_| File::open(path)?.metadata()).ok()
}

/// Whether one file has been written between two looks at it.
pub fn differs(then: &Metadata, now: &Metadata) -> bool {
    // The number of a file that has been removed goes to the next that is made.
    #[cfg(unix)]
    let identity = |facts: &Metadata| (std::os::unix::fs::MetadataExt::ino(facts), facts.created().ok());
    #[cfg(not(unix))]
    let identity = |facts: &Metadata| facts.created().ok();
    // The files of /proc claim to be empty, and their times move.
    let is_touched = now.len() > 0 && now.modified().ok() != then.modified().ok();
    identity(then) == identity(now) && (now.len() != then.len() || is_touched)
}

pub fn changed(path: &Path) -> Diagnostic {
    Diagnostic::error("file-changed", format!("{} changed while it was read", path.display()))
        .help("run the package again when nothing is writing the file")
}

struct Verdict {
    watch: Watch,
    warn: Box<dyn Fn(Diagnostic) + Send>,
}

impl Effect for Verdict {
    fn prepare(&self) -> Result<()> {
        self.watch.end().map_or(Ok(()), |path| Err(changed(&path)))
    }

    fn commit(self: Box<Self>) -> Result<()> {
        Ok(())
    }

    fn acts_outside(&self) -> bool {
        false
    }

    /// The flow's own error may only say that the file is damaged.
    fn salvage(self: Box<Self>) -> Result<()> {
        if let Some(path) = self.watch.end() {
            let message = format!("{} changed while it was read, which may be why the flow failed", path.display());
            (self.warn)(Diagnostic::warning("file-changed", message));
        }
        Ok(())
    }
}

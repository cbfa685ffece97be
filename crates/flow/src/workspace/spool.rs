//! Compressed blocks of bytes in temporary files.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_types::Texts;

use super::{Workspace, private_file};
use crate::positioned;

/// A file takes blocks until it is this long. Its space is free again once all of them have been dropped.
const FILE_BYTES: u64 = 256 << 20;

/// Writes blocks to a file in each of the workspace's folders in turn. No file is made until one is needed.
///
/// The files have no name, so only this process can read them, and they are gone when it ends in any way.
#[derive(Debug)]
pub struct Spool {
    workspace: Arc<Workspace>,
    files: Mutex<Vec<Option<Arc<SpoolFile>>>>,
}

#[derive(Debug)]
struct SpoolFile {
    file: File,
    folder: PathBuf,
    len: AtomicU64,
}

/// A block on disk.
#[derive(Debug, Clone)]
pub struct Spooled {
    file: Arc<SpoolFile>,
    offset: u64,
    stored_len: usize,
    len: usize,
}

impl Spool {
    /// A spool for one operator.
    pub fn new(workspace: &Arc<Workspace>) -> Self {
        Self { workspace: workspace.clone(), files: Mutex::new(vec![None; workspace.buffer_folders.paths().len()]) }
    }

    /// Writes a block. Any number of threads may do so at once.
    pub fn write(&self, bytes: &[u8]) -> Result<Spooled> {
        let (stored, file) = (lz4_flex::block::compress(bytes), self.file()?);
        let offset = file.len.fetch_add(stored.len() as u64, Relaxed);
        positioned::write_at(&file.file, &stored, offset).map_err(|error| failed(&file.folder, &error))?;
        self.workspace.buffers_spooled.fetch_add(1, Relaxed);
        self.workspace.bytes_spooled.fetch_add(stored.len() as u64, Relaxed);
        Ok(Spooled { file, offset, stored_len: stored.len(), len: bytes.len() })
    }

    fn file(&self) -> Result<Arc<SpoolFile>> {
        let (folders, mut files) = (&self.workspace.buffer_folders, self.files.lock());
        let turn = folders.next();
        if let Some(file) = files[turn].as_ref().filter(|file| file.len.load(Relaxed) < FILE_BYTES) {
            return Ok(file.clone());
        }
        let folder = folders.paths()[turn].clone();
        let file = private_file(&folder).map_err(|error| failed(&folder, &error))?;
        Ok(files[turn].insert(Arc::new(SpoolFile { file, folder, len: AtomicU64::new(0) })).clone())
    }
}

impl Spooled {
    /// The block's bytes, with room to become [`Texts`].
    pub fn read(&self) -> Result<Vec<u8>> {
        let (mut stored, mut bytes) = (vec![0; self.stored_len], vec![0; self.len + Texts::PADDING]);
        positioned::read_at(&self.file.file, &mut stored, self.offset)
            .and_then(|()| lz4_flex::block::decompress_into(&stored, &mut bytes).map_err(io::Error::other))
            .map_err(|error| Diagnostic::io("read rows back from", &self.file.folder, &error))?;
        bytes.truncate(self.len);
        Ok(bytes)
    }
}

fn failed(folder: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::io("spool rows to", folder, error)
        .help("give a folder with room as --temp-dir or BufferTempStoragePath, or raise --memory")
}

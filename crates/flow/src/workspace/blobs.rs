//! Temporary files of BLOB values.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_types::{Blob, BlobFile, Column, DataType, NullBuffer, TextsBuilder};

use super::{Workspace, private_file};
use crate::positioned;

/// A file takes values until it is this long. That doubles with every few files in use, so that they stay few.
const FILE_BYTES: u64 = 64 << 20;
const FILES_PER_DOUBLING: u64 = 4;

/// The files that have room and no writer, with their lengths. Only their values keep them open.
#[derive(Debug, Default)]
pub(super) struct IdleFiles(Mutex<Vec<(Weak<TempFile>, u64)>>);

/// It has no name, so only this process can read it, and it is gone when the process ends in any way.
#[derive(Debug)]
struct TempFile {
    file: File,
    folder: PathBuf,
    workspace: Arc<Workspace>,
}

impl BlobFile for TempFile {
    fn read_at(&self, bytes: &mut [u8], offset: u64) -> Result<()> {
        self.workspace.blob_bytes_read.fetch_add(bytes.len() as u64, Relaxed);
        positioned::read_at(&self.file, bytes, offset)
            .map_err(|error| Diagnostic::io("read a BLOB back from", &self.folder, &error))
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        self.workspace.blob_files_in_use.fetch_sub(1, Relaxed);
    }
}

/// The end of a file, which one writer has to itself.
struct Tail {
    file: Arc<TempFile>,
    /// Where the value starts.
    start: u64,
    end: u64,
}

impl Tail {
    fn take(workspace: &Arc<Workspace>) -> Result<Self> {
        let idle = || workspace.idle_blob_files.0.lock().pop();
        if let Some((file, end)) = std::iter::from_fn(idle).find_map(|(file, end)| Some((file.upgrade()?, end))) {
            return Ok(Self { file, start: end, end });
        }
        let folder = workspace.blob_folders.paths()[workspace.blob_folders.next()].clone();
        let file = private_file(&folder).map_err(|error| failed(&folder, &error))?;
        workspace.blob_files_in_use.fetch_add(1, Relaxed);
        Ok(Self { file: Arc::new(TempFile { file, folder, workspace: workspace.clone() }), start: 0, end: 0 })
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let TempFile { file, folder, workspace } = &*self.file;
        positioned::write_at(file, bytes, self.end).map_err(|error| failed(folder, &error))?;
        workspace.blob_bytes_written.fetch_add(bytes.len() as u64, Relaxed);
        self.end += bytes.len() as u64;
        Ok(())
    }
}

impl Drop for Tail {
    fn drop(&mut self) {
        let workspace = &self.file.workspace;
        if self.end < FILE_BYTES << (workspace.blob_files_in_use.load(Relaxed) / FILES_PER_DOUBLING).min(24) {
            workspace.idle_blob_files.0.lock().push((Arc::downgrade(&self.file), self.end));
        }
    }
}

fn failed(folder: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::io("keep a BLOB in", folder, error).help("give a folder with room as --temp-dir or BLOBTempStoragePath")
}

/// Builds a BLOB column from values of any size. Those that do not fit its room in memory go to files.
pub struct BlobBuilder<'a> {
    workspace: &'a Arc<Workspace>,
    room: usize,
    texts: TextsBuilder,
    blobs: Vec<Option<Blob>>,
    valid: Vec<bool>,
    /// The value being built, until it has a file.
    value: Vec<u8>,
    tail: Option<Tail>,
}

impl<'a> BlobBuilder<'a> {
    /// A builder that keeps up to `room` bytes in memory.
    pub fn new(workspace: &'a Arc<Workspace>, room: usize) -> Self {
        let (texts, blobs, valid, value) = Default::default();
        Self { workspace, room, texts, blobs, valid, value, tail: None }
    }

    /// Adds to the value being built. Text is UTF-8.
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        if self.tail.is_none() && self.texts.total_len() + self.value.len() + bytes.len() > self.room {
            self.tail.insert(Tail::take(self.workspace)?).write(&std::mem::take(&mut self.value))?;
        }
        match &mut self.tail {
            Some(tail) => tail.write(bytes)?,
            None => self.value.extend_from_slice(bytes),
        }
        Ok(())
    }

    /// Ends the value being built. One that is not `valid` becomes NULL.
    pub fn end_value(&mut self, valid: bool) {
        let tail = self.tail.take().filter(|_| valid);
        self.blobs.push(tail.map(|tail| Blob::new(tail.file.clone(), tail.start, tail.end - tail.start)));
        self.texts.push(if valid { &self.value } else { &[] });
        self.valid.push(valid);
        self.value.clear();
    }

    /// The values, as a column of this BLOB type.
    pub fn finish(mut self, data_type: DataType) -> Column {
        let column = Column::new(data_type, self.texts.finish()).with_nulls(Some(NullBuffer::from(self.valid)));
        column.with_blobs(|row| self.blobs[row].take())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Buffer, Folders, Memory, Store};
    use rowmill_types::ColumnId;

    #[test]
    fn values_share_a_file_that_lasts_as_long_as_their_rows_even_in_the_spool() {
        let workspace = Workspace::new(Memory::new(Some(0), 1), Folders::new(Vec::new()), Folders::new(Vec::new()));
        // The first is what a handle to the second would be packed as.
        let values = [[0, 0, 30].map(u64::to_le_bytes).concat(), vec![7; 30], Vec::new(), vec![0xff; 500]];
        let mut builder = BlobBuilder::new(&workspace, 24);
        for value in &values {
            builder.append(value).unwrap();
            builder.end_value(true);
        }
        let buffer = Buffer::of(4, [(ColumnId(1), builder.finish(DataType::Image))]);
        let held = Store::new(&workspace).hold(&buffer).unwrap();
        drop(buffer);
        assert_eq!((workspace.buffers_spooled.load(Relaxed), workspace.blob_files_in_use.load(Relaxed)), (1, 1));

        let loaded = held.load().unwrap().column(ColumnId(1)).unwrap().loaded().clean().unwrap();
        assert_eq!(loaded.texts().unwrap().iter().collect::<Vec<_>>(), values);
        assert_eq!((workspace.blob_bytes_written.load(Relaxed), workspace.blob_bytes_read.load(Relaxed)), (530, 530));
        drop(held);
        assert_eq!(workspace.blob_files_in_use.load(Relaxed), 0);
    }
}

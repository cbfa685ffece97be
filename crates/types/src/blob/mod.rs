//! BLOB values that lie in a file, and the columns that hold some.
//!
//! Such a column has [`Values::Blobs`] and no [`Column::texts`], so code that knows only bytes in memory cannot take a
//! handle for a value. It moves the column as it is, reads it with [`Column::stream`], or asks for [`Column::loaded`].

mod load;

use std::fmt::Debug;
use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};

pub use self::load::{LOAD_LIMIT, with_loaded};
use crate::{CodePage, Column, DataType, Texts, Values};

/// Where the bytes of BLOBs lie. They never change.
pub trait BlobFile: Debug + Send + Sync {
    /// Fills `bytes` from `offset`.
    fn read_at(&self, bytes: &mut [u8], offset: u64) -> Result<()>;
}

/// One value in a file, which lasts as long as a handle to any of its values. Text is UTF-8, as it is in memory.
#[derive(Debug, Clone)]
pub struct Blob {
    pub(crate) file: Arc<dyn BlobFile>,
    pub(crate) offset: u64,
    pub(crate) size: u64,
}

impl Blob {
    /// The most bytes that are handled at a time.
    pub const CHUNK: usize = 256 << 10;

    /// The `size` bytes at `offset`.
    pub fn new(file: Arc<dyn BlobFile>, offset: u64, size: u64) -> Self {
        Self { file, offset, size }
    }

    /// Its bytes in the file.
    pub fn size(&self) -> u64 {
        self.size
    }

    fn stream(&self, data_type: DataType, mut take: impl FnMut(Texts) -> Result<()>) -> Result<()> {
        let mut done = 0;
        while done < self.size {
            let bytes = self.read(done, Self::CHUNK, data_type)?;
            done += bytes.len() as u64;
            take(Texts::from_iter([bytes]))?;
        }
        Ok(())
    }

    /// The code units that text takes in a code page, and the first character that the code page lacks.
    pub fn measure(&self, code_page: CodePage) -> Result<(u64, Option<char>)> {
        let (mut units, mut lacking) = (0, None);
        self.stream(DataType::NText, |text| {
            let mut width = |c: char| {
                let width = code_page.width(c);
                lacking = lacking.or(width.is_none().then_some(c));
                width.unwrap_or(1)
            };
            units += if text.is_ascii() { text.total_len() } else { text.str(0).chars().map(&mut width).sum() } as u64;
            Ok(())
        })?;
        Ok((units, lacking))
    }

    /// Up to `most` bytes from `start`, less a character that they would cut.
    fn read(&self, start: u64, most: usize, data_type: DataType) -> Result<Vec<u8>> {
        let mut bytes = vec![0; (self.size - start).min(most as u64) as usize];
        self.file.read_at(&mut bytes, self.offset + start)?;
        if let Some(error) = data_type.is_text().then(|| simdutf8::compat::from_utf8(&bytes).err()).flatten() {
            if error.valid_up_to() == 0 {
                return Err(Diagnostic::internal("the text of a BLOB is not UTF-8"));
            }
            bytes.truncate(error.valid_up_to());
        }
        Ok(bytes)
    }

    /// Its first `most` bytes. Loading them leaves out a character that they cut.
    pub(crate) fn head(&self, most: u64) -> Self {
        Self { size: self.size.min(most), ..self.clone() }
    }
}

/// The values of a BLOB column, some of which lie in files.
#[derive(Debug, Clone)]
pub struct Blobs {
    /// The values in memory. The others are empty here.
    pub(crate) texts: Texts,
    /// For each row, one more than the position of its handle, or 0 if it has none.
    pub(crate) slots: Arc<[u32]>,
    pub(crate) handles: Arc<[Blob]>,
}

impl Column {
    /// Whether some values may lie in files.
    pub fn has_blobs(&self) -> bool {
        matches!(self.values(), Values::Blobs(_))
    }

    /// A row's value, if it lies in a file.
    pub fn blob(&self, row: usize) -> Option<&Blob> {
        let Values::Blobs(blobs) = self.values() else { return None };
        blobs.handles.get((blobs.slots[row] as usize).checked_sub(1)?).filter(|_| !self.is_null(row))
    }

    /// Gives `take` a row's text or bytes in parts, each as one value. Text is cut between characters.
    pub fn stream(&self, row: usize, mut take: impl FnMut(Texts) -> Result<()>) -> Result<()> {
        match self.blob(row) {
            Some(blob) => blob.stream(self.data_type(), take),
            None => {
                self.without_blobs().texts().map_or(Ok(()), |texts| take(texts.with_spans(vec![texts.spans()[row]])))
            }
        }
    }

    /// The same column with an empty value for each that lies in a file. [`Self::with_blobs`] puts them back.
    #[must_use]
    pub fn without_blobs(&self) -> Self {
        let Values::Blobs(blobs) = self.values() else { return self.clone() };
        Self::new(self.data_type(), blobs.texts.clone()).with_nulls(self.nulls().cloned())
    }

    /// This BLOB column, which is all in memory, with the value that `blob` gives a row in place of its empty one.
    #[must_use]
    pub fn with_blobs(self, mut blob: impl FnMut(usize) -> Option<Blob>) -> Self {
        let mut handles = Vec::new();
        let slot = |row| {
            blob(row).map_or(0, |blob| {
                handles.push(blob);
                handles.len() as u32
            })
        };
        let slots = (0..self.len()).map(slot).collect();
        if handles.is_empty() {
            return self;
        }
        let texts = self.texts().filter(|_| self.data_type().is_blob()).expect("it is a BLOB column in memory").clone();
        let values = Values::Blobs(Blobs { texts, slots, handles: handles.into() });
        Self::new(self.data_type(), values).with_nulls(self.nulls().cloned())
    }
}

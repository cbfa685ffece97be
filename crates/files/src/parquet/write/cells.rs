//! The values that wait for their page. BLOBs stay in their files until then, so only a batch of them is in memory.

use rowmill_diagnostic::Result;
use rowmill_types::{Blob, Column};

use super::columns::FileColumn;
use super::plain::Plain;
use crate::parquet::mapping::Mapping;

/// Some rows of one column.
pub enum Cells {
    Encoded(Plain),
    InFiles(Column),
}

/// The same rows of every column.
pub type Run = Vec<Cells>;

impl Cells {
    /// Takes a column, or gives the first row whose timestamp the mapping cannot hold.
    pub fn new(column: &Column, mapping: &Mapping) -> Result<Self, usize> {
        if column.has_blobs() {
            // The values that are in memory must not pin the piece that they came from.
            let in_memory = column.without_blobs().compact();
            return Ok(Self::InFiles(in_memory.with_blobs(|row| column.blob(row).cloned())));
        }
        Plain::encode(column, mapping).map(Self::Encoded)
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Encoded(plain) => plain.rows,
            Self::InFiles(column) => column.len(),
        }
    }

    /// The memory that it takes by the time its page is made.
    pub fn footprint(&self) -> usize {
        let values = match self {
            Self::Encoded(plain) => plain.bytes.capacity(),
            Self::InFiles(column) => {
                column.footprint() + (0..column.len()).map(|row| in_file(column, row)).sum::<usize>()
            }
        };
        size_of::<Self>() + values
    }

    /// Keeps the first `rows` rows, and returns the others.
    pub fn split_off(&mut self, rows: usize, mapping: &Mapping) -> Self {
        match self {
            Self::Encoded(plain) => Self::Encoded(plain.split_off(rows, mapping.form)),
            Self::InFiles(column) => {
                let all: Vec<u32> = (0..column.len() as u32).collect();
                let others = column.take(&all[rows..]);
                *column = column.take(&all[..rows]);
                Self::InFiles(others)
            }
        }
    }

    pub fn into_plain(self, of: &FileColumn) -> Result<Plain> {
        match self {
            Self::Encoded(plain) => Ok(plain),
            Self::InFiles(column) => {
                let loaded = column.loaded().clean().map_err(|failure| failure.diagnostic(of.name()))?;
                Plain::encode(&loaded, &of.mapping).map_err(|_| super::internal("a BLOB was refused"))
            }
        }
    }
}

/// The bytes of a row's value that lie in a file.
pub fn in_file(column: &Column, row: usize) -> usize {
    column.blob(row).map_or(0, |blob| blob.size() as usize)
}

/// Cuts rows into runs that each have one row, or else little in files.
pub fn runs<'a>(rows: &'a [u32], columns: &[&Column]) -> impl Iterator<Item = &'a [u32]> {
    let in_files: Vec<&Column> = columns.iter().copied().filter(|column| column.has_blobs()).collect();
    let size = move |row: u32| in_files.iter().map(|column| in_file(column, row as usize)).sum::<usize>();
    let mut rest = rows;
    std::iter::from_fn(move || {
        let mut bytes = size(*rest.first()?);
        let more = rest[1..].iter().take_while(|&&row| {
            bytes += size(row);
            bytes <= Blob::CHUNK
        });
        rest.split_off(..1 + more.count())
    })
}

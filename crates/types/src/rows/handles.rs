//! How a packed row refers to a value that lies in a file.

use std::sync::Arc;

use parking_lot::RwLock;

use crate::{Blob, BlobFile, Column, Texts, TextsBuilder};

/// What stands for the length of such a value. No value in memory is this long, so none is taken for a handle.
pub const MARK: u32 = u32::MAX;
/// The bytes of a handle: the number of its file, its offset and its size.
pub const BYTES: u32 = 24;

/// The files that packed rows refer to, which stay open while their codec lives.
#[derive(Debug, Clone, Default)]
pub struct Handles(Arc<RwLock<Vec<Arc<dyn BlobFile>>>>);

impl Handles {
    /// Whether no handle has been packed.
    pub fn is_empty(&self) -> bool {
        self.0.read().is_empty()
    }

    /// A column with a handle's bytes for each value that lies in a file.
    pub fn encode(&self, column: &Column) -> Column {
        let rest = column.without_blobs();
        let Some(texts) = rest.texts().filter(|_| column.has_blobs()) else { return rest };
        let (mut files, mut values) = (self.0.write(), TextsBuilder::default());
        for row in 0..column.len() {
            let Some(Blob { file, offset, size }) = column.blob(row) else {
                values.push(texts.get(row));
                continue;
            };
            let number = files.iter().rposition(|known| Arc::ptr_eq(known, file)).unwrap_or_else(|| {
                files.push(file.clone());
                files.len() - 1
            });
            values.push([number as u64, *offset, *size].map(u64::to_le_bytes).as_flattened());
        }
        Column::new(column.data_type(), values.finish()).with_nulls(column.nulls().cloned())
    }

    /// The reverse of [`Self::encode`], given which rows hold a handle.
    pub fn decode(&self, column: &Column, texts: &Texts, is_handle: impl Fn(usize) -> bool) -> Column {
        let (files, mut spans) = (self.0.read(), texts.spans().to_vec());
        spans.iter_mut().enumerate().filter(|(row, _)| is_handle(*row)).for_each(|(_, span)| span.len = 0);
        let rest = Column::new(column.data_type(), texts.with_spans(spans)).with_nulls(column.nulls().cloned());
        rest.with_blobs(|row| {
            let word = |at: usize| u64::from_le_bytes(texts.get(row).as_chunks().0[at]);
            is_handle(row).then(|| Blob::new(files[word(0) as usize].clone(), word(1), word(2)))
        })
    }
}

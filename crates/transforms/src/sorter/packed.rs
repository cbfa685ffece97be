//! The format that suits any keys and columns: each row is packed behind its encoded key.

use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Store, Tuning};
use rowmill_types::{Column, DataType, RowCodec, Span, Texts, TextsBuilder, prefetch};

use super::order::Rows;
use super::{Format, Part, Sorter};

/// What sorting takes for each row, besides the row.
const BYTES_PER_ROW: usize = 64;

/// What a sorter does with rows whose keys are equal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ties {
    /// They keep their order.
    Keep,
    /// They keep their order, and come out in one slice. There should be few of them.
    Together,
    /// Only the first is kept.
    Drop,
}

/// Some consecutive rows of the result.
pub struct Sorted {
    pub keys: Texts,
    pub columns: Vec<Column>,
}

pub struct Packed {
    codec: RowCodec,
    ties: Ties,
}

impl Sorter {
    /// A sorter for rows of these types. `share` is how many sorters draw on the store at once.
    pub fn new(
        types: impl IntoIterator<Item = DataType>,
        ties: Ties,
        store: Arc<Store>,
        share: usize,
        tuning: &Tuning,
    ) -> Self {
        let codec = RowCodec::new([DataType::Image].into_iter().chain(types));
        Self::of(Packed { codec, ties }, store, share, tuning)
    }

    /// Packs rows behind their keys, which needs no order.
    pub fn pack(&self, keys: Texts, columns: impl IntoIterator<Item = Column>) -> Result<Texts> {
        let (len, codec) = (keys.len(), &self.format.codec);
        let columns: Vec<Column> = [Column::new(DataType::Image, keys)].into_iter().chain(columns).collect();
        if codec.packed_len(&columns, len) > Texts::MAX_BYTES / 2 {
            return Err(
                Diagnostic::error("limit", "one buffer has over 2 GB to sort").help("lower DefaultBufferMaxRows")
            );
        }
        Ok(codec.pack(&columns, len))
    }
}

impl Packed {
    fn rows<'a>(&'a self, parts: &'a [Part<Self>]) -> Rows<'a> {
        let mut rows = Rows::new(&self.codec, parts.iter().map(|(range, _)| range.len()).sum());
        parts.iter().for_each(|(range, block)| rows.extend(block, range.clone()));
        rows
    }

    fn key<'a>(&self, row: &'a [u8]) -> &'a [u8] {
        &row[self.codec.first(row, Span::default()).range()]
    }
}

impl Format for Packed {
    type Block = Texts;
    type Digit = u8;
    type Output = Sorted;

    const MAX_BATCH: usize = 16 << 20;

    fn whole_keys(&self) -> bool {
        self.ties != Ties::Keep
    }

    fn len(block: &Texts) -> usize {
        block.len()
    }

    fn footprint(block: &Texts) -> usize {
        block.footprint()
    }

    fn bytes_per_row(&self) -> usize {
        BYTES_PER_ROW
    }

    fn bytes(block: &Texts) -> &[u8] {
        block.unpadded()
    }

    fn block(bytes: Vec<u8>) -> Texts {
        RowCodec::rows_in(bytes)
    }

    fn fetch(block: &Texts) {
        block.spans().iter().step_by(8).for_each(prefetch);
        block.bytes().iter().step_by(64).for_each(prefetch);
    }

    fn count_before(&self, block: &Texts, key: &[u8], with_ties: bool) -> usize {
        let own = |row| &block.bytes()[self.codec.first(block.bytes(), row).range()];
        block.spans().partition_point(|&row| if with_ties { own(row) <= key } else { own(row) < key })
    }

    fn write(&self, parts: &[Part<Self>], size: usize, mut keep: impl FnMut(&[u8], Texts) -> Result<()>) -> Result<()> {
        let (rows, whole_keys) = (self.rows(parts), self.whole_keys());
        let mut rows = rows.sorted(self.ties == Ties::Drop).peekable();
        while let Some(first) = rows.next() {
            let mut block = TextsBuilder::with_capacity(size / first.len() + 1, size.max(first.len()));
            block.push(first);
            let mut last = first;
            while let Some(row) = rows
                .next_if(|row| block.total_len() + row.len() <= size || (whole_keys && self.key(row) == self.key(last)))
            {
                block.push(row);
                last = row;
            }
            keep(self.key(first), block.finish_binary())?;
        }
        Ok(())
    }

    fn output(&self, parts: &[Part<Self>]) -> Result<Sorted> {
        let rows = self.rows(parts);
        let (count, bytes) = rows.size();
        let mut packed = TextsBuilder::with_capacity(count, bytes);
        rows.sorted(self.ties == Ties::Drop).for_each(|row| packed.push(row));
        let mut columns = self.codec.unpack(&packed.finish_binary());
        let keys =
            columns.remove(0).texts().cloned().ok_or_else(|| Diagnostic::internal("sorted rows have no keys"))?;
        Ok(Sorted { keys, columns })
    }
}

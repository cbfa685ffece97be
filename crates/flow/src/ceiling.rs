//! Cuts the rows that start a tree into buffers under the ceilings that a package sets.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Buffer, Tuning};

/// What set the size of a tree's buffers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Sizing {
    /// The component at its start, which sizes them for the processor's cache.
    #[default]
    Natural,
    /// The ceiling on rows.
    MaxRows,
    /// The ceiling on bytes.
    MaxBytes,
}

/// The runs of rows to make buffers of, from a root's outputs, and the ceiling that cut them. A row that is over the
/// ceiling on bytes by itself travels alone.
pub fn cut(produced: &[Option<Buffer>], tuning: &Tuning) -> (Vec<Range<usize>>, Sizing) {
    let len = produced.iter().flatten().map(Buffer::len).max().unwrap_or(0);
    let (max_rows, max_bytes) = (tuning.max_rows.unwrap_or(usize::MAX).max(1), tuning.max_bytes.unwrap_or(usize::MAX));
    // Only a buffer that holds too much memory is weighed row by row.
    let is_heavy = |buffer: &&Buffer| tuning.max_bytes.is_some_and(|most| Footprint::of([*buffer]).bytes > most);
    let offsets: Vec<Vec<usize>> = produced.iter().flatten().filter(is_heavy).map(row_offsets).collect();
    let (mut runs, mut sizing, mut start) = (Vec::new(), Sizing::Natural, 0_usize);
    while start < len {
        let fit = |offsets: &Vec<usize>| {
            let first = *offsets.get(start)?;
            let over = offsets.partition_point(|offset| offset.saturating_sub(first) <= max_bytes);
            (over < offsets.len()).then(|| (over - 1).max(start + 1))
        };
        let by_bytes = offsets.iter().filter_map(fit).map(|end| (end, Sizing::MaxBytes));
        let by_rows = (start.saturating_add(max_rows), Sizing::MaxRows);
        let (end, cause) = by_bytes.chain([by_rows]).fold((len, Sizing::Natural), Ord::min);
        runs.push(start..end);
        (start, sizing) = (end, sizing.max(cause));
    }
    (runs, sizing)
}

/// The real bytes of the rows before each row, and then of them all.
fn row_offsets(buffer: &Buffer) -> Vec<usize> {
    let fixed = buffer.columns().map(|(_, column)| column.data_type().layout().width()).sum();
    let mut offsets = vec![fixed; buffer.len() + 1];
    for texts in buffer.columns().filter_map(|(_, column)| column.texts()) {
        offsets.iter_mut().zip(texts.spans()).for_each(|(bytes, span)| *bytes += span.len as usize);
    }
    offsets.iter_mut().fold(0, |before, bytes| before + std::mem::replace(bytes, before));
    offsets
}

/// The memory that some buffers hold, found without looking at a row.
#[derive(Debug, Clone, Copy)]
pub struct Footprint {
    /// All of it.
    pub bytes: usize,
    /// The blocks that their text points into.
    pub blocks: usize,
    /// The part of it that those take.
    pub block_bytes: usize,
}

impl Footprint {
    pub fn of<'a>(buffers: impl IntoIterator<Item = &'a Buffer>) -> Self {
        let (mut values, mut blocks) = (0, Vec::new());
        for (_, column) in buffers.into_iter().flat_map(Buffer::columns) {
            values += column.len() * column.data_type().layout().width();
            blocks.extend(column.texts().map(|texts| (texts.bytes().as_ptr(), texts.bytes().len())));
        }
        blocks.sort_unstable();
        blocks.dedup();
        let block_bytes = blocks.iter().map(|(_, len)| len).sum();
        Self { bytes: values + block_bytes, blocks: blocks.len(), block_bytes }
    }
}

#[cfg(test)]
mod tests {
    use rowmill_types::{Column, ColumnId, DataType, Texts};

    use super::*;

    /// Rows that take 8 bytes for a number, 8 for a span, and these lengths of text.
    fn rows(lengths: &[usize]) -> Option<Buffer> {
        let texts: Texts = lengths.iter().map(|&len| "x".repeat(len)).collect();
        let columns = [Column::zeros(DataType::I4, lengths.len()), Column::new(DataType::STRING, texts)];
        Some(Buffer::of(lengths.len(), [0, 1].map(ColumnId).into_iter().zip(columns)))
    }

    fn ends(produced: &[Option<Buffer>], max_rows: Option<usize>, max_bytes: Option<usize>) -> (Vec<usize>, Sizing) {
        let (runs, sizing) = cut(produced, &Tuning { max_rows, max_bytes, ..Tuning::default() });
        (runs.iter().map(|run| run.end).collect(), sizing)
    }

    #[test]
    fn a_ceiling_that_is_not_reached_cuts_nothing() {
        let produced = [rows(&[4, 4, 4]), None];
        assert_eq!(ends(&produced, None, None), (vec![3], Sizing::Natural));
        assert_eq!(ends(&produced, Some(3), Some(60)), (vec![3], Sizing::Natural));
    }

    #[test]
    fn rows_count_by_their_own_lengths_and_one_over_the_ceiling_goes_alone() {
        let produced = [rows(&[4, 4, 4, 500, 14, 14, 0])];
        assert_eq!(ends(&produced, None, Some(60)), (vec![3, 4, 6, 7], Sizing::MaxBytes));
        assert_eq!(ends(&produced, Some(2), Some(600)), (vec![2, 4, 6, 7], Sizing::MaxRows));
    }

    #[test]
    fn every_output_is_kept_under_the_ceiling() {
        let produced = [rows(&[24, 24]), rows(&[4; 6])];
        assert_eq!(ends(&produced, None, Some(60)), (vec![1, 4, 6], Sizing::MaxBytes));
    }
}

//! The sorter's format for the parts of groups whose keys are numbers, dates and the like.
//!
//! Such a key can be read back from the integers that it sorts by, so it is kept once, and neighbours in a sorted
//! block differ in few bytes. Parts of one group are joined wherever they meet, so a run has each key once.

mod sheet;
mod strips;

use std::sync::Arc;

use rowmill_diagnostic::Result;
use rowmill_types::{Column, DataType, prefetch};

use self::sheet::{Block, Sheet};
use super::parts::Groups;
use super::plan::Cell;
use crate::sorter::{Format, Part};

pub struct Numeric {
    keys: Vec<DataType>,
    cells: Vec<Cell>,
    key_strips: usize,
}

impl Numeric {
    /// The format, if it suits these keys.
    pub fn new(keys: Vec<DataType>, cells: &[Cell]) -> Option<Self> {
        let key_strips = keys.iter().copied().map(strips::per_key).sum::<Option<usize>>()?;
        Some(Self { keys, cells: cells.to_vec(), key_strips })
    }

    /// A block of `len` parts, from their key columns and cells.
    pub fn pack(len: usize, keys: &[Column], cells: impl Iterator<Item = Vec<i128>>) -> Block {
        let mut strips = Vec::new();
        keys.iter().for_each(|key| strips::add_key(key, &mut strips));
        cells.for_each(|cells| strips::add_cells(&cells, &mut strips));
        Sheet { len, strips }.block(0..len)
    }

    fn strips(&self) -> usize {
        self.key_strips + strips::PER_CELL * self.cells.len()
    }

    /// One row for each group, in order.
    fn joined(&self, parts: &[Part<Self>]) -> Result<Sheet> {
        let mut sheet = Sheet::read(parts, self.strips());
        sheet.sort(self.key_strips);
        let changes = sheet.changes(self.key_strips);
        if !changes.contains(&false) {
            return Ok(sheet);
        }
        let (mut starts, mut len) = (vec![0; sheet.len + 1], 0);
        for (row, changes) in changes.into_iter().enumerate() {
            starts[len] = row as u32;
            len += usize::from(changes);
        }
        starts.truncate(len);
        let mut parts = sheet.strips.split_off(self.key_strips).into_iter();
        sheet.strips.iter_mut().for_each(|strip| strip.take(starts.iter().map(|&row| row as usize)));
        for cell in &self.cells {
            let cells = cell.fold.join(strips::cells(sheet.len, &mut parts), &starts, &cell.name)?;
            strips::add_cells(&cells, &mut sheet.strips);
        }
        Ok(Sheet { len, ..sheet })
    }
}

impl Format for Numeric {
    type Block = Block;
    type Digit = i64;
    type Output = Groups;

    /// A strip is put in order within a core's own cache.
    const MAX_BATCH: usize = 8 << 20;

    fn whole_keys(&self) -> bool {
        true
    }

    fn len(block: &Block) -> usize {
        block.len()
    }

    fn footprint(block: &Block) -> usize {
        // A block can be so small that what the sorter keeps beside it counts.
        block.0.capacity() + 256
    }

    fn bytes_per_row(&self) -> usize {
        // The strips at full width, and what joining one cell takes.
        8 * self.strips() + 64
    }

    fn bytes(block: &Block) -> &[u8] {
        &block.0
    }

    fn block(bytes: Vec<u8>) -> Block {
        Block(Arc::new(bytes))
    }

    fn fetch(block: &Block) {
        block.0.iter().step_by(64).for_each(prefetch);
    }

    fn count_before(&self, block: &Block, key: &[i64], with_ties: bool) -> usize {
        let (mut low, mut high) = (0, block.len());
        while low < high {
            let middle = low.midpoint(high);
            let order = (0..key.len()).map(|strip| block.get(strip, middle)).cmp(key.iter().copied());
            (low, high) =
                if order.is_lt() || (with_ties && order.is_eq()) { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    fn write(
        &self,
        parts: &[Part<Self>],
        size: usize,
        mut keep: impl FnMut(&[i64], Block) -> Result<()>,
    ) -> Result<()> {
        let (sheet, rows) = (self.joined(parts)?, size.div_ceil(8 * self.strips().max(1)));
        (0..sheet.len).step_by(rows).try_for_each(|start| {
            let key: Vec<i64> = sheet.strips[..self.key_strips].iter().map(|strip| strip.get(start)).collect();
            keep(&key, sheet.block(start..sheet.len.min(start + rows)))
        })
    }

    fn output(&self, parts: &[Part<Self>]) -> Result<Groups> {
        let Sheet { len, strips } = self.joined(parts)?;
        let mut strips = strips.into_iter();
        let keys = self.keys.iter().map(|&key| strips::key(key, len, &mut strips)).collect();
        Ok(Groups { len, keys, cells: self.cells.iter().map(|_| strips::cells(len, &mut strips)).collect() })
    }
}

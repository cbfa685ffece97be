//! One worker's groups so far: the cells of each, and the values of its keys.

use rowmill_flow::Charge;
use rowmill_types::Column;

use super::cell::{Cells, Width};
use crate::key_table::{Added, Key, KeyTable};

pub struct Table {
    /// Each cell's first word, and its width.
    cells: Vec<(usize, Width)>,
    groups: KeyTable,
    /// The groups in parts, each with the values of their key columns.
    parts: Vec<(Vec<u32>, Vec<Column>)>,
    part_bytes: usize,
    /// The rows that it has found groups for.
    pub rows_taken: usize,
    pub charge: Charge,
}

impl Table {
    /// A table that is ready for `expected` groups with cells of these widths.
    pub fn new(widths: &[Width], expected: usize, charge: Charge) -> Self {
        let (mut blank, mut cells) = (Vec::new(), Vec::new());
        for &width in widths {
            cells.push((blank.len(), width));
            blank.extend(width.empty());
        }
        Self { cells, groups: KeyTable::new(blank, expected), parts: Vec::new(), part_bytes: 0, rows_taken: 0, charge }
    }

    /// The memory that it holds, and would hold while it next grows or is emptied.
    pub fn footprint(&self) -> usize {
        self.groups.footprint() + self.part_bytes
    }

    /// Finds each row's group, which is made if it is new. `keys` are the encoded values of `columns`.
    pub fn add(&mut self, bytes: &[u8], keys: &[Key], columns: &[Column]) -> Added {
        self.rows_taken += keys.len();
        let added = self.groups.add(bytes, keys);
        if !added.new.is_empty() {
            let groups: Vec<u32> = added.new.iter().map(|&row| added.entries[row as usize]).collect();
            let values: Vec<Column> = columns.iter().map(|column| column.take(&added.new).compact()).collect();
            self.part_bytes += size_of_val(&groups[..]) + values.iter().map(Column::footprint).sum::<usize>();
            self.parts.push((groups, values));
        }
        added
    }

    /// The number of groups.
    pub fn len(&self) -> usize {
        self.groups.len()
    }

    /// One cell of each of these groups.
    pub fn cells<'a>(&'a mut self, cell: usize, groups: &'a [u32]) -> Cells<'a> {
        let (first, width) = self.cells[cell];
        Cells { words: self.groups.words_mut().get_mut(first..).unwrap_or_default(), stride: 1, width, groups }
    }

    /// The groups in parts: their number, their key columns, and a column for each of their cells.
    pub fn into_parts(self) -> impl Iterator<Item = (usize, Vec<Column>, Vec<Column>)> {
        let Self { cells, groups, parts, charge, .. } = self;
        let words = groups.into_words();
        parts.into_iter().map(move |(groups, keys)| {
            let _held = &charge;
            let column = |&(first, width): &(usize, Width)| width.column(&words[first..], &groups);
            (groups.len(), keys, cells.iter().map(column).collect())
        })
    }
}

//! One worker's groups so far: the cells of each, and the values of its keys.

use rowmill_diagnostic::Result;
use rowmill_flow::Charge;
use rowmill_types::Column;

use crate::key_table::{Added, Key, KeyTable};
use crate::pages::Pages;

pub struct Table {
    groups: KeyTable,
    /// The groups in parts, each with the values of their key columns.
    parts: Vec<(Vec<u32>, Vec<Column>)>,
    part_bytes: usize,
    /// The rows that it has found groups for.
    pub rows_taken: usize,
    pub charge: Charge,
}

impl Table {
    /// A table that is ready for `expected` groups, whose cells start as the words `blank`.
    pub fn new(blank: Vec<u64>, expected: usize, charge: Charge) -> Self {
        Self { groups: KeyTable::new(blank, expected), parts: Vec::new(), part_bytes: 0, rows_taken: 0, charge }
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

    /// The words in which the cells lie.
    pub fn words_mut(&mut self) -> &mut Pages {
        self.groups.words_mut()
    }

    /// Gives `take` the groups in parts: their key columns, the words, and each group's entry among those.
    pub fn empty(self, mut take: impl FnMut(&[Column], &Pages, &[u32]) -> Result<()>) -> Result<()> {
        let words = self.groups.into_words();
        self.parts.into_iter().try_for_each(|(groups, keys)| take(&keys, &words, &groups))
    }
}

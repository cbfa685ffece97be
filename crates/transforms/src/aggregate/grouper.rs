//! Groups rows on every core, within the memory budget.
//!
//! Each worker folds rows into a table of its own. A table that outgrows the budget or gains nothing, and every table
//! at the end, is emptied into a sorter, which brings the parts of each group together. So groups come out in the
//! order of their keys, at any budget and thread count. While tables gain nothing, most rows go straight to the sorter.

use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::Result;
use rowmill_flow::{Store, Tuning};
use rowmill_types::{Column, Conventions, DataType, KeyEncoder, SortKey};

use super::cell::{Cells, WIDE, Width};
use super::census::Census;
use super::parts::{Groups, Parts};
use super::plan::Cell;
use super::table::Table;
use crate::key_table::{Added, hashed};
use crate::pages::Pages;
use crate::sorter::{Ties, Work};

/// A larger table is mostly misses of the cache, and sorting is then the quicker way to group.
const MAX_TABLE: usize = 256 << 20;
/// After a table has gained nothing, this many times its rows pass by before another is tried.
const PASSING: usize = 16;

/// As a plain number, one instant at two offsets is two keys.
fn exact_type(key: DataType) -> DataType {
    if matches!(key, DataType::DbTimestampOffset { .. }) { WIDE } else { key }
}

pub struct Grouper {
    /// Tells keys apart exactly, which is quicker than by the flags. The sorter joins what the flags make equal.
    exact: KeyEncoder,
    hasher: foldhash::fast::RandomState,
    /// Each cell's first word among those of a group, and its width.
    cells: Vec<(usize, Width)>,
    /// The words of a group that has had no rows.
    blank: Vec<u64>,
    store: Arc<Store>,
    table_bytes: usize,
    parts: Parts,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    idle: Vec<Table>,
    /// Tables that are to be emptied, and how many are being so.
    spent: Vec<Table>,
    emptying: usize,
    ended: bool,
    census: Census,
    /// The groups that the next table is likely to get.
    expected: usize,
    /// The rows that are yet to pass the tables by.
    passing: usize,
}

/// The groups of some rows.
pub struct Found<'a> {
    cells: &'a [(usize, Width)],
    words: &'a mut Pages,
    groups: &'a [u32],
}

impl Found<'_> {
    /// One cell of each row's group.
    pub fn cells(&mut self, cell: usize) -> Cells<'_> {
        let (first, width) = self.cells[cell];
        Cells { words: self.words, first, width, groups: self.groups }
    }
}

impl Grouper {
    /// `share` is how many groupers draw on the store.
    pub fn new(
        keys: &[SortKey<DataType>],
        cells: &[Cell],
        ties: Ties,
        conventions: Conventions,
        store: &Arc<Store>,
        share: usize,
        tuning: &Tuning,
    ) -> Self {
        let (mut blank, mut places) = (Vec::new(), Vec::new());
        for cell in cells {
            places.push((blank.len(), cell.width));
            blank.extend(cell.width.empty());
        }
        Self {
            exact: KeyEncoder::exact(keys.iter().map(|key| exact_type(key.column))),
            hasher: Default::default(),
            cells: places,
            blank,
            store: store.clone(),
            table_bytes: (store.account.allowance() / share / 2 / tuning.threads.max(1)).min(MAX_TABLE),
            parts: Parts::new(keys, cells, ties, conventions, store.clone(), 2 * share, tuning),
            state: Mutex::default(),
        }
    }

    /// Finds the groups of `len` rows with these keys, and lets `fold` work on their cells.
    pub fn add(&self, keys: &[Column], len: usize, fold: impl FnOnce(Found) -> Result<()>) -> Result<()> {
        let Some(mut table) = self.table(len) else {
            let (mut words, groups) = Pages::repeat(&self.blank, len);
            fold(Found { cells: &self.cells, words: &mut words, groups: &groups })?;
            return self.push(keys, &words, &groups);
        };
        let encoded = self.exact.encode(keys, len);
        let hashed = hashed(&encoded, &self.hasher);
        let Added { entries, new } = table.add(encoded.bytes(), &hashed, keys);
        fold(Found { cells: &self.cells, words: table.words_mut(), groups: &entries })?;
        let sampled: Vec<u64> =
            new.iter().map(|&row| hashed[row as usize].hash).filter(|&hash| Census::samples(hash)).collect();
        let footprint = table.footprint();
        table.charge.set(footprint);
        let mut state = self.state.lock();
        state.census.note(&sampled);
        if footprint > self.table_bytes || table.rows_taken >= 1 << 30 {
            state.expected = 0;
            state.spent.push(table);
        } else if state.census.gives_up_on(&table) {
            state.expected = table.len();
            state.passing = if self.parts.joins_early() { PASSING * table.len() } else { 0 };
            state.spent.push(table);
        } else {
            state.idle.push(table);
        }
        Ok(())
    }

    /// A table that no other worker has, unless these rows are to pass by.
    fn table(&self, rows: usize) -> Option<Table> {
        let mut state = self.state.lock();
        if state.passing > 0 {
            state.passing = state.passing.saturating_sub(rows);
            return None;
        }
        let (idle, expected) = (state.idle.pop(), state.expected);
        drop(state);
        idle.or_else(|| Some(Table::new(self.blank.clone(), expected, self.store.account.charge(0))))
    }

    pub fn is_full(&self) -> bool {
        !self.state.lock().spent.is_empty() || self.parts.is_full()
    }

    /// Says that no more rows will come.
    pub fn end(&self) {
        let mut state = self.state.lock();
        let idle = std::mem::take(&mut state.idle);
        state.spent.extend(idle);
        state.ended = true;
    }

    pub fn work(&self) -> Work<'_, Groups> {
        let mut state = self.state.lock();
        if state.ended && state.spent.is_empty() && state.emptying == 0 {
            self.parts.end();
        }
        match self.parts.work() {
            Work::Starved if let Some(table) = state.spent.pop() => {
                state.emptying += 1;
                Work::Chore(Box::new(|| self.empty(table).map(|()| self.state.lock().emptying -= 1)))
            }
            work => work,
        }
    }

    fn empty(&self, table: Table) -> Result<()> {
        table.empty(|keys, words, groups| {
            self.push(keys, words, groups)?;
            // Sorting at once keeps a table from standing twice in memory.
            if self.parts.is_full()
                && let Work::Chore(sort) = self.parts.work()
            {
                sort()?;
            }
            Ok(())
        })
    }

    /// Hands on the groups that have these keys, and these entries among the words.
    fn push(&self, keys: &[Column], words: &Pages, groups: &[u32]) -> Result<()> {
        let cells = |&(first, width): &(usize, Width)| Cells { words, first, width, groups };
        self.parts.push(groups.len(), keys, self.cells.iter().map(cells))
    }
}

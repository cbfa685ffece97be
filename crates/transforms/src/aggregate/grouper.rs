//! Groups rows on every core, within the memory budget.
//!
//! Each worker folds rows into a table of its own. A table that outgrows the budget or gains nothing, and every table
//! at the end, is emptied into a sorter, which brings the parts of each group together. So groups come out in the
//! order of their keys, at any budget and thread count.

use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::Result;
use rowmill_flow::{Store, Tuning};
use rowmill_types::{Column, Conventions, DataType, KeyEncoder, SortKey};

use super::cell::{WIDE, Width};
use super::census::Census;
use super::table::Table;
use crate::key_table::{Added, hashed};
use crate::sorter::{Sorter, Ties, Work};

/// A larger table is mostly misses of the cache, and sorting is then the quicker way to group.
const MAX_TABLE: usize = 256 << 20;

/// As a plain number, one instant at two offsets is two keys.
fn exact_type(key: DataType) -> DataType {
    if matches!(key, DataType::DbTimestampOffset { .. }) { WIDE } else { key }
}

pub struct Grouper {
    /// Tells keys apart exactly, which is quicker than by the flags. The sorter joins what the flags make equal.
    exact: KeyEncoder,
    order: KeyEncoder,
    hasher: foldhash::fast::RandomState,
    cells: Vec<Width>,
    store: Arc<Store>,
    table_bytes: usize,
    sorter: Sorter,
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
}

impl Grouper {
    /// `share` is how many groupers draw on the store.
    pub fn new(
        keys: &[SortKey<DataType>],
        cells: &[Width],
        ties: Ties,
        conventions: Conventions,
        store: &Arc<Store>,
        share: usize,
        tuning: &Tuning,
    ) -> Self {
        let types = keys.iter().map(|key| key.column);
        Self {
            exact: KeyEncoder::exact(types.clone().map(exact_type)),
            hasher: Default::default(),
            cells: cells.to_vec(),
            order: KeyEncoder::new(keys.iter().copied(), conventions),
            store: store.clone(),
            table_bytes: (store.account.allowance() / share / 2 / tuning.threads.max(1)).min(MAX_TABLE),
            sorter: Sorter::new(
                types.chain(cells.iter().map(|width| width.data_type())),
                ties,
                store.clone(),
                2 * share,
                tuning,
            ),
            state: Mutex::default(),
        }
    }

    /// Finds the groups of `len` rows with these keys, and lets `fold` work on their cells.
    pub fn add(&self, keys: &[Column], len: usize, fold: impl FnOnce(&mut Table, &[u32]) -> Result<()>) -> Result<()> {
        let encoded = self.exact.encode(keys, len);
        let (hashed, mut table) = (hashed(&encoded, &self.hasher), self.table());
        let Added { entries, new } = table.add(encoded.bytes(), &hashed, keys);
        fold(&mut table, &entries)?;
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
            state.spent.push(table);
        } else {
            state.idle.push(table);
        }
        Ok(())
    }

    /// A table that no other worker has.
    fn table(&self) -> Table {
        let mut state = self.state.lock();
        let (idle, expected) = (state.idle.pop(), state.expected);
        drop(state);
        idle.unwrap_or_else(|| Table::new(&self.cells, expected, self.store.account.charge(0)))
    }

    pub fn is_full(&self) -> bool {
        !self.state.lock().spent.is_empty() || self.sorter.is_full()
    }

    /// Says that no more rows will come.
    pub fn end(&self) {
        let mut state = self.state.lock();
        let idle = std::mem::take(&mut state.idle);
        state.spent.extend(idle);
        state.ended = true;
    }

    /// The rows are the parts of the groups: key columns, and then cells.
    pub fn work(&self) -> Work<'_> {
        let mut state = self.state.lock();
        if state.ended && state.spent.is_empty() && state.emptying == 0 {
            self.sorter.end();
        }
        match self.sorter.work() {
            Work::Starved if let Some(table) = state.spent.pop() => {
                state.emptying += 1;
                Work::Chore(Box::new(|| self.empty(table).map(|()| self.state.lock().emptying -= 1)))
            }
            work => work,
        }
    }

    fn empty(&self, table: Table) -> Result<()> {
        for (len, keys, cells) in table.into_parts() {
            let order = self.order.encode(&keys, len);
            self.sorter.push(self.sorter.pack(order, keys.into_iter().chain(cells))?);
            // Sorting at once keeps a table from standing twice in memory.
            if self.sorter.is_full()
                && let Work::Chore(sort) = self.sorter.work()
            {
                sort()?;
            }
        }
        Ok(())
    }
}

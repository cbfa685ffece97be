//! Groups rows on every core, within the memory budget.
//!
//! Each worker folds rows into a table of its own. A table that outgrows the budget, and every table at the end, is
//! emptied into a sorter, which brings the parts of each group together. So groups come out in the order of their
//! keys, at any budget and thread count.

use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::Result;
use rowmill_flow::{Store, Tuning};
use rowmill_types::{Column, Conventions, DataType, KeyEncoder, SortKey};

use super::cell::Width;
use super::table::{Shape, Table};
use crate::sorter::{Sorter, Ties, Work};

/// The type in which cells pass through the sorter.
const CELL: DataType = DataType::Numeric { precision: 38, scale: 0 };
/// A larger table is mostly misses of the cache, and sorting is then the quicker way to group.
const MAX_TABLE: usize = 256 << 20;

/// As a plain number, one instant at two offsets is two keys.
fn exact_type(key: DataType) -> DataType {
    if matches!(key, DataType::DbTimestampOffset { .. }) { CELL } else { key }
}

pub struct Grouper {
    /// Tells keys apart exactly, which is quicker than by the flags. The sorter joins what the flags make equal.
    exact: KeyEncoder,
    order: KeyEncoder,
    shape: Shape,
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
        let exact = KeyEncoder::exact(types.clone().map(exact_type));
        Self {
            shape: Shape::new(exact.fixed_len(), cells.iter().copied()),
            exact,
            order: KeyEncoder::new(keys.iter().copied(), conventions),
            store: store.clone(),
            table_bytes: (store.account.allowance() / share / 2 / tuning.threads.max(1)).min(MAX_TABLE),
            sorter: Sorter::new(
                types.chain(std::iter::repeat_n(CELL, cells.len())),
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
        let idle = self.state.lock().idle.pop();
        let mut table = idle.unwrap_or_else(|| Table::new(self.shape.clone(), self.store.account.charge(0)));
        let groups = table.groups(&self.exact.encode(keys, len), keys);
        fold(&mut table, &groups)?;
        let footprint = table.footprint();
        table.charge.set(footprint);
        let mut state = self.state.lock();
        if footprint <= self.table_bytes && table.rows_taken < 1 << 30 {
            state.idle.push(table)
        } else {
            state.spent.push(table)
        }
        Ok(())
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
            self.sorter.push(
                self.sorter
                    .pack(order, keys.into_iter().chain(cells.into_iter().map(|cells| Column::new(CELL, cells))))?,
            );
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

//! Collects reference rows: in memory if they all fit in the budget, and else all on disk.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Charge, Held, Store, Workspace};
use rowmill_host::{Cache, CacheRows};
use rowmill_types::{Column, ColumnId, DataType, NO_ROW, Texts};

/// A cache in the making. Its steps are those of a sink.
pub struct Filling {
    types: Vec<DataType>,
    store: Store,
    spooling: AtomicBool,
    state: Mutex<State>,
}

/// Some consecutive rows.
pub enum Part {
    Loaded(Vec<Column>),
    Spooled(Held),
}

struct State {
    /// The parts so far are all in one of these.
    loaded: Vec<Vec<Column>>,
    spooled: Vec<Held>,
    /// The memory of each column's loaded parts.
    bytes: Vec<usize>,
    rows: usize,
    charge: Charge,
}

impl State {
    fn new(columns: usize, store: &Store) -> Self {
        let charge = store.account.charge(0);
        Self { loaded: Vec::new(), spooled: Vec::new(), bytes: vec![0; columns], rows: 0, charge }
    }

    /// Counts a part in, and returns whether all can still become whole columns in memory.
    fn admit(&mut self, part: &[Column]) -> bool {
        self.rows += part.first().map_or(0, Column::len);
        self.bytes.iter_mut().zip(part).for_each(|(bytes, column)| *bytes += column.footprint());
        let addressable =
            |(&bytes, column): (&usize, &Column)| column.data_type().length().is_none() || bytes <= Texts::MAX_BYTES;
        // The columns are joined up one at a time, so only one is ever there twice.
        let peak = self.bytes.iter().sum::<usize>() + self.bytes.iter().max().unwrap_or(&0);
        self.rows < NO_ROW as usize
            && self.bytes.iter().zip(part).all(addressable)
            && self.charge.try_cover_generously(peak)
    }
}

impl Filling {
    pub fn new(types: Vec<DataType>, workspace: &Arc<Workspace>) -> Self {
        let store = Store::new(workspace);
        Self { state: Mutex::new(State::new(types.len(), &store)), types, store, spooling: AtomicBool::new(false) }
    }

    pub fn prepare(&self, columns: Vec<Column>) -> Result<Part> {
        Ok(match self.spooling.load(Relaxed) {
            true => Part::Spooled(self.spill(columns)?),
            false => Part::Loaded(columns.iter().map(Column::compact).collect()),
        })
    }

    pub fn accept(&self, part: Part) -> Result<()> {
        let mut state = self.state.lock();
        match part {
            Part::Spooled(held) => state.spooled.push(held),
            Part::Loaded(columns) => {
                let fits = !self.spooling.load(Relaxed) && state.admit(&columns);
                state.loaded.push(columns);
                if !fits {
                    self.spooling.store(true, Relaxed);
                    for columns in std::mem::take(&mut state.loaded) {
                        state.spooled.push(self.spill(columns)?);
                    }
                    state.charge.set(0);
                }
            }
        }
        Ok(())
    }

    pub fn finish(&self, unique: bool) -> Result<Cache> {
        let State { loaded, spooled, mut charge, .. } =
            std::mem::replace(&mut *self.state.lock(), State::new(self.types.len(), &self.store));
        if !spooled.is_empty() {
            return Ok(Cache::new(self.types.clone(), CacheRows::Spooled(spooled), unique));
        }
        let mut parts: Vec<_> = loaded.into_iter().map(Vec::into_iter).collect();
        let join = |&data_type: &DataType| {
            let whole = Column::concat(data_type, &parts.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>());
            whole.ok_or_else(|| Diagnostic::internal("a cache took more text than a column holds"))
        };
        let columns: Vec<Column> = self.types.iter().map(join).collect::<Result<_>>()?;
        charge.set(columns.iter().map(Column::footprint).sum());
        Ok(Cache::new(self.types.clone(), CacheRows::Loaded(columns, charge), unique))
    }

    fn spill(&self, columns: Vec<Column>) -> Result<Held> {
        self.store.spill(&Buffer::of(columns.first().map_or(0, Column::len), (0..).map(ColumnId).zip(columns)))
    }
}

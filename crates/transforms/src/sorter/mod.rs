//! Sorts any number of rows on every core, within the memory budget. Sort and Aggregate are both made of it.
//!
//! Rows are packed behind their keys, and gathered into batches. Each batch is sorted into a run, whose blocks stay
//! in memory or are spooled. The runs' merged order is then cut into slices, which any worker can sort by itself.
//! The sorter has no thread: it hands out [`Work`] for its component's source to give to the engine.

mod order;
mod radix;
mod run;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Charge, Claim, Outputs, Store, Tuning};
use rowmill_types::{Column, DataType, RowCodec, Texts, TextsBuilder};

use self::order::Rows;
use self::run::{Merger, Run, Slice};

/// What sorting takes for each row, besides the row.
const BYTES_PER_ROW: usize = 64;
/// Larger batches would make fewer runs, but sort outside the caches.
const MAX_BATCH: usize = 16 << 20;
const MAX_FAN_IN: usize = 1024;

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

/// What a sorter has for a worker to do.
pub enum Work<'a> {
    /// Something that gives no rows.
    Chore(Box<dyn FnOnce() -> Result<()> + Send + 'a>),
    /// The next rows in order.
    Rows(Box<dyn FnOnce() -> Result<Sorted> + Send + 'a>),
    /// Nothing until more rows have come, or a chore has ended.
    Starved,
    /// All the rows have been handed out.
    Done,
}

impl<'a> Work<'a> {
    /// The same as a source's answer, in which `emit` sends the rows.
    pub fn claim(self, emit: impl FnOnce(Sorted, &mut Outputs) -> Result<()> + Send + 'a) -> Claim<'a> {
        match self {
            Self::Chore(chore) => Claim::Piece(Box::new(|_| chore())),
            Self::Rows(rows) => Claim::Piece(Box::new(|out| emit(rows()?, out))),
            Self::Starved => Claim::Starved,
            Self::Done => Claim::Done,
        }
    }
}

/// Some consecutive rows of the result.
pub struct Sorted {
    pub keys: Texts,
    pub columns: Vec<Column>,
}

pub struct Sorter {
    codec: RowCodec,
    ties: Ties,
    store: Arc<Store>,
    batch_bytes: usize,
    block_bytes: usize,
    /// The most runs that are merged at once. Each has a block in memory meanwhile.
    fan_in: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    filling: Vec<Texts>,
    filled_bytes: usize,
    unsorted: VecDeque<Vec<Texts>>,
    /// The parts of the runs that are being made, by run and by part.
    parts: BTreeMap<(usize, usize), Run>,
    numbered: usize,
    chores: usize,
    ended: bool,
    /// The merges under way, each with the number of the run that it makes. The last of all makes none.
    merges: VecDeque<(Option<usize>, Merger)>,
    finishing: bool,
    working_memory: Option<Charge>,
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
        let allowance = store.account.allowance() / share.max(1);
        // One batch fills, one waits, and each worker sorts one. The rest of the allowance is for runs to stay in.
        let batch_bytes =
            (allowance * 2 / 3 / (tuning.threads + 2)).clamp(tuning.piece_bytes, MAX_BATCH.max(tuning.piece_bytes));
        let block_bytes = (batch_bytes / 16).clamp(1, (32 << 10) - Texts::PADDING);
        let fan_in = (allowance * 2 / 3 / block_bytes / (tuning.threads + 2)).clamp(4, MAX_FAN_IN);
        let codec = RowCodec::new([DataType::Image].into_iter().chain(types));
        Self { codec, ties, store, batch_bytes, block_bytes, fan_in, state: Mutex::default() }
    }

    /// Packs rows behind their keys, which needs no order.
    pub fn pack(&self, keys: Texts, columns: impl IntoIterator<Item = Column>) -> Result<Texts> {
        let len = keys.len();
        let columns: Vec<Column> = [Column::new(DataType::Image, keys)].into_iter().chain(columns).collect();
        if self.codec.packed_len(&columns, len) > Texts::MAX_BYTES / 2 {
            return Err(
                Diagnostic::error("limit", "one buffer has over 2 GB to sort").help("lower DefaultBufferMaxRows")
            );
        }
        Ok(self.codec.pack(&columns, len))
    }

    /// Takes packed rows. Their order among the calls is the one that ties keep.
    pub fn push(&self, rows: Texts) {
        let mut state = self.state.lock();
        state.filled_bytes += rows.footprint() + BYTES_PER_ROW * rows.len();
        state.filling.push(rows);
        if state.filled_bytes >= self.batch_bytes {
            state.close_batch();
            let working = self.store.account.allowance().min(self.fan_in * self.block_bytes).max(4 * self.batch_bytes);
            state.working_memory.get_or_insert_with(|| self.store.account.charge(working));
        }
    }

    /// Whether its input should rest until a batch has been sorted.
    pub fn is_full(&self) -> bool {
        !self.state.lock().unsorted.is_empty()
    }

    /// Says that no more rows will come.
    pub fn end(&self) {
        let mut state = self.state.lock();
        state.close_batch();
        state.ended = true;
    }

    pub fn work(&self) -> Work<'_> {
        let mut state = self.state.lock();
        if let Some(batch) = state.unsorted.pop_front() {
            state.numbered += 1;
            return self.chore((state.numbered, 0), &mut state, move || {
                let mut rows = Rows::new(&self.codec, batch.iter().map(Texts::len).sum());
                batch.iter().for_each(|part| rows.extend(part, 0..part.len()));
                self.write(&rows)
            });
        }
        loop {
            while let Some((run, merger)) = state.merges.front_mut() {
                match (*run, merger.next()) {
                    (None, Some(slice)) => return Work::Rows(Box::new(move || self.unpack(&slice))),
                    (Some(run), Some(slice)) => {
                        state.numbered += 1;
                        return self.chore((run, state.numbered), &mut state, move || {
                            slice.with_rows(&self.codec, |rows| self.write(rows))?
                        });
                    }
                    (_, None) => drop(state.merges.pop_front()),
                }
            }
            match state.finishing {
                true => {
                    state.working_memory = None;
                    return Work::Done;
                }
                false if !state.ended || state.chores > 0 => return Work::Starved,
                false => self.plan_merges(&mut state),
            }
        }
    }

    /// Work that makes a part of a run.
    fn chore<'a>(
        &'a self,
        part: (usize, usize),
        state: &mut State,
        make: impl FnOnce() -> Result<Run> + Send + 'a,
    ) -> Work<'a> {
        state.chores += 1;
        Work::Chore(Box::new(move || {
            let blocks = make()?;
            let mut state = self.state.lock();
            state.parts.insert(part, blocks);
            state.chores -= 1;
            Ok(())
        }))
    }

    /// Plans the last merge if the runs are few enough, and else merges of neighbours into longer runs.
    fn plan_merges(&self, state: &mut State) {
        let mut runs: BTreeMap<usize, Run> = BTreeMap::new();
        std::mem::take(&mut state.parts)
            .into_iter()
            .for_each(|((run, _), blocks)| runs.entry(run).or_default().extend(blocks));
        state.finishing = runs.len() <= self.fan_in;
        let mut runs = runs.into_values().peekable();
        while runs.peek().is_some() {
            let merger = Merger::new(runs.by_ref().take(self.fan_in).collect(), 8, self.ties != Ties::Keep);
            state.merges.push_back(((!state.finishing).then_some(state.merges.len()), merger));
        }
    }

    fn write(&self, rows: &Rows) -> Result<Run> {
        run::write(
            rows.sorted(self.ties == Ties::Drop),
            self.block_bytes,
            self.ties != Ties::Keep,
            &self.codec,
            &self.store,
        )
    }

    fn unpack(&self, slice: &Slice) -> Result<Sorted> {
        let packed = slice.with_rows(&self.codec, |rows| {
            let (count, bytes) = rows.size();
            let mut packed = TextsBuilder::with_capacity(count, bytes);
            rows.sorted(self.ties == Ties::Drop).for_each(|row| packed.push(row));
            packed.finish_binary()
        })?;
        let mut columns = self.codec.unpack(&packed);
        let keys =
            columns.remove(0).texts().cloned().ok_or_else(|| Diagnostic::internal("sorted rows have no keys"))?;
        Ok(Sorted { keys, columns })
    }
}

impl State {
    fn close_batch(&mut self) {
        if !self.filling.is_empty() {
            self.unsorted.push_back(std::mem::take(&mut self.filling));
            self.filled_bytes = 0;
        }
    }
}

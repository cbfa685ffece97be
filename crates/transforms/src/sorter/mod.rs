//! Sorts any number of rows on every core, within the memory budget. Sort and Aggregate are both made of it.
//!
//! Rows come in blocks of some [`Format`], and are gathered into batches. Each batch is sorted into a run, whose blocks
//! stay in memory or are spooled. The runs' merged order is then cut into slices, which any worker can sort by itself.
//! The sorter has no thread: it hands out [`Work`] for its component's source to give to the engine.

mod format;
mod order;
mod packed;
mod run;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::Result;
use rowmill_flow::{Charge, Claim, Outputs, Store, Tuning};
use rowmill_types::Texts;

pub use self::format::{Format, Part};
use self::packed::Packed;
pub use self::packed::{Sorted, Ties};
use self::run::{Merger, Run};

const MAX_FAN_IN: usize = 1024;

/// What a sorter has for a worker to do.
pub enum Work<'a, T = Sorted> {
    /// Something that gives no rows.
    Chore(Box<dyn FnOnce() -> Result<()> + Send + 'a>),
    /// The next rows in order.
    Rows(Box<dyn FnOnce() -> Result<T> + Send + 'a>),
    /// Nothing until more rows have come, or a chore has ended.
    Starved,
    /// All the rows have been handed out.
    Done,
}

impl<'a, T: 'a> Work<'a, T> {
    /// The same work, with a further step for its rows.
    pub fn and_then<U>(self, step: impl FnOnce(T) -> Result<U> + Send + 'a) -> Work<'a, U> {
        match self {
            Self::Chore(chore) => Work::Chore(chore),
            Self::Rows(rows) => Work::Rows(Box::new(|| step(rows()?))),
            Self::Starved => Work::Starved,
            Self::Done => Work::Done,
        }
    }

    /// The same as a source's answer, in which `emit` sends the rows.
    pub fn claim(self, emit: impl FnOnce(T, &mut Outputs) -> Result<()> + Send + 'a) -> Claim<'a> {
        match self {
            Self::Chore(chore) => Claim::Piece(Box::new(|_| chore())),
            Self::Rows(rows) => Claim::Piece(Box::new(|out| emit(rows()?, out))),
            Self::Starved => Claim::Starved,
            Self::Done => Claim::Done,
        }
    }
}

pub struct Sorter<F: Format = Packed> {
    format: F,
    store: Arc<Store>,
    batch_bytes: usize,
    block_bytes: usize,
    /// The most runs that are merged at once. Each has a block in memory meanwhile.
    fan_in: usize,
    state: Mutex<State<F>>,
}

struct State<F: Format> {
    filling: Vec<Part<F>>,
    filled_bytes: usize,
    unsorted: VecDeque<Vec<Part<F>>>,
    /// The parts of the runs that are being made, by run and by part.
    parts: BTreeMap<(usize, usize), Run<F>>,
    numbered: usize,
    chores: usize,
    ended: bool,
    /// The merges under way, each with the number of the run that it makes. The last of all makes none.
    merges: VecDeque<(Option<usize>, Merger<F>)>,
    finishing: bool,
    working_memory: Option<Charge>,
}

impl<F: Format> Sorter<F> {
    /// A sorter for rows in this format. `share` is how many sorters draw on the store at once.
    pub fn of(format: F, store: Arc<Store>, share: usize, tuning: &Tuning) -> Self {
        let allowance = store.account.allowance() / share.max(1);
        // One batch fills, one waits, and each worker sorts one. The rest of the allowance is for runs to stay in.
        let batch_bytes =
            (allowance * 2 / 3 / (tuning.threads + 2)).clamp(tuning.piece_bytes, F::MAX_BATCH.max(tuning.piece_bytes));
        let block_bytes = (batch_bytes / 16).clamp(1, (32 << 10) - Texts::PADDING);
        let fan_in = (allowance * 2 / 3 / block_bytes / (tuning.threads + 2)).clamp(4, MAX_FAN_IN);
        let state = State {
            filling: Vec::new(),
            filled_bytes: 0,
            unsorted: VecDeque::new(),
            parts: BTreeMap::new(),
            numbered: 0,
            chores: 0,
            ended: false,
            merges: VecDeque::new(),
            finishing: false,
            working_memory: None,
        };
        Self { format, store, batch_bytes, block_bytes, fan_in, state: state.into() }
    }

    /// Takes rows. Their order among the calls is the one that ties keep.
    pub fn push(&self, rows: F::Block) {
        let mut state = self.state.lock();
        state.filled_bytes += F::footprint(&rows) + self.format.bytes_per_row() * F::len(&rows);
        state.filling.push((0..F::len(&rows), rows));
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

    pub fn work(&self) -> Work<'_, F::Output> {
        let mut state = self.state.lock();
        if let Some(batch) = state.unsorted.pop_front() {
            state.numbered += 1;
            return self.chore((state.numbered, 0), &mut state, move || self.write(&batch));
        }
        loop {
            while let Some((run, merger)) = state.merges.front_mut() {
                match (*run, merger.next()) {
                    (None, Some(slice)) => {
                        return Work::Rows(Box::new(move || self.format.output(&slice.parts(&self.format)?)));
                    }
                    (Some(run), Some(slice)) => {
                        state.numbered += 1;
                        return self
                            .chore((run, state.numbered), &mut state, move || self.write(&slice.parts(&self.format)?));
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
        state: &mut State<F>,
        make: impl FnOnce() -> Result<Run<F>> + Send + 'a,
    ) -> Work<'a, F::Output> {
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
    fn plan_merges(&self, state: &mut State<F>) {
        let mut runs: BTreeMap<usize, Run<F>> = BTreeMap::new();
        std::mem::take(&mut state.parts)
            .into_iter()
            .for_each(|((run, _), blocks)| runs.entry(run).or_default().extend(blocks));
        state.finishing = runs.len() <= self.fan_in;
        let mut runs = runs.into_values().peekable();
        while runs.peek().is_some() {
            let merger = Merger::new(runs.by_ref().take(self.fan_in).collect(), 8, self.format.whole_keys());
            state.merges.push_back(((!state.finishing).then_some(state.merges.len()), merger));
        }
    }

    fn write(&self, parts: &[Part<F>]) -> Result<Run<F>> {
        run::write(&self.format, parts, self.block_bytes, &self.store)
    }
}

impl<F: Format> State<F> {
    fn close_batch(&mut self) {
        if !self.filling.is_empty() {
            self.unsorted.push_back(std::mem::take(&mut self.filling));
            self.filled_bytes = 0;
        }
    }
}

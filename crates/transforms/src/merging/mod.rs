//! What Merge and Merge Join share: two sorted inputs, walked in step.
//!
//! Keys are encoded and checked as buffers arrive, in parallel. Only the walk is serial, and it does no more than
//! list row numbers; the columns are gathered by whichever worker took that step.

mod input;

use std::cmp::Ordering;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Claim, Input, Operator, Relay, Source, Store};
use rowmill_host::{Binder, Launch};
use rowmill_types::{Cast, Column, ColumnId, DataType, Field, KeyEncoder, SortKey, Texts};

use self::input::Lane;
use crate::sort::key_column;

/// The columns in which a batch carries its keys. No column of a package has such an id.
const KEYS: ColumnId = ColumnId(u32::MAX);
const HEADS: ColumnId = ColumnId(u32::MAX - 1);

/// The most rows that one step gives.
pub const STEP_ROWS: usize = 4096;

/// The keys that two inputs are both sorted on.
pub struct Keys {
    /// Each key, with its column on each input.
    pub pairs: Vec<SortKey<[Field; 2]>>,
    /// What gives both columns of a key one type.
    casts: Vec<Cast>,
    encoder: KeyEncoder,
}

impl Keys {
    /// The first `count` keys of the inputs' orders, or all that both have.
    pub fn bind(count: Option<usize>, binder: &Binder) -> Result<Self> {
        let [left, right] = binder.inputs else { return Err(Diagnostic::internal("a merge without two inputs")) };
        let count = count.unwrap_or(left.order.len().min(right.order.len())).max(1);
        if let Some((side, _)) =
            [("first", left), ("second", right)].into_iter().find(|(_, input)| input.order.len() < count)
        {
            let keys = if count > 1 { format!(" on {count} keys") } else { String::new() };
            return Err(Diagnostic::error("not-sorted", format!("the {side} input is not known to be sorted{keys}"))
                .help("sort it first, or state the order that it has: `sorted_by` in the text format, IsSorted in a .dtsx"));
        }
        let (mut pairs, mut casts) = (Vec::new(), Vec::new());
        for (one, other) in left.order.iter().zip(&right.order).take(count) {
            let (first, second) = (key_column(left.by_id(one.column)?)?, key_column(right.by_id(other.column)?)?);
            let mismatch = |how: String| {
                Diagnostic::error("type-mismatch", format!("the keys {} and {} {how}", first.name, second.name))
            };
            let common = first.data_type.widen(second.data_type);
            let common = common.ok_or_else(|| mismatch(format!("are {} and {}", first.data_type, second.data_type)))?;
            if one.descending != other.descending || (common.is_text() && one.flags != other.flags) {
                return Err(mismatch("are not sorted in the same way".into())
                    .help("give both the same direction and comparison flags"));
            }
            pairs.push(one.on([first.clone(), second.clone()]));
            casts.push(Cast::new(common, binder.conventions()));
        }
        let encoder =
            KeyEncoder::new(pairs.iter().zip(&casts).map(|(key, cast)| key.on(cast.to)), binder.conventions());
        Ok(Self { pairs, casts, encoder })
    }

    /// The key columns of one input.
    pub fn ids(&self, input: usize) -> impl Iterator<Item = ColumnId> {
        self.pairs.iter().map(move |key| key.column[input].id)
    }
}

/// Some consecutive rows of one input, all selected.
pub struct Batch {
    pub buffer: Buffer,
    keys: Texts,
    heads: Column,
}

impl Batch {
    pub fn new(buffer: Buffer) -> Result<Arc<Self>> {
        let keys = buffer.column(KEYS)?.texts().cloned().ok_or_else(|| Diagnostic::internal("a batch has no keys"))?;
        Ok(Arc::new(Self { keys, heads: buffer.column(HEADS)?.clone(), buffer }))
    }

    pub fn len(&self) -> usize {
        self.buffer.len()
    }

    #[inline]
    pub fn keys(&self) -> KeyList<'_> {
        KeyList { heads: self.heads.slice().unwrap_or_default(), whole: &self.keys }
    }
}

/// A batch's keys. Their first sixteen bytes stand as numbers, which decide all but the ties of longer keys.
#[derive(Clone, Copy)]
pub struct KeyList<'a> {
    heads: &'a [i128],
    whole: &'a Texts,
}

impl KeyList<'_> {
    fn heads_of(keys: &Texts) -> Column {
        let heads: Vec<i128> = keys.spans().iter().map(|&key| KeyEncoder::head(keys.bytes(), key) as i128).collect();
        Column::new(DataType::Guid, heads)
    }

    #[inline(always)]
    pub fn compare(&self, row: usize, other: &Self, other_row: usize) -> Ordering {
        let by_heads = (self.heads[row] as u128).cmp(&(other.heads[other_row] as u128));
        match by_heads.is_eq() && self.whole.spans()[row].len > 16 {
            true => self.whole.get(row).cmp(other.whole.get(other_row)),
            false => by_heads,
        }
    }
}

/// A place in one input.
#[derive(Default)]
pub struct Cursor {
    /// The batch in hand. It is `None` once the input has ended.
    pub batch: Option<Arc<Batch>>,
    pub row: usize,
}

/// The two inputs, as a walk sees them.
pub struct Inputs {
    lanes: [Arc<Lane>; 2],
    pub store: Arc<Store>,
}

impl Inputs {
    /// Moves a cursor that has passed its batch on to the next, and returns whether that, or the end, has come.
    pub fn refill(&self, input: usize, cursor: &mut Cursor) -> Result<bool> {
        if cursor.batch.as_ref().is_some_and(|batch| cursor.row < batch.len()) {
            return Ok(true);
        }
        let Some(next) = self.lanes[input].next() else { return Ok(false) };
        *cursor = Cursor { batch: next.map(|held| Batch::new(held.load()?)).transpose()?, row: 0 };
        Ok(true)
    }
}

/// What one step of a walk came to.
pub enum Step<T> {
    /// These rows.
    Rows(T),
    /// It cannot go on until an input does.
    Starved,
    Done,
}

/// A component that walks two sorted inputs.
pub trait Walk: Send + Sync + 'static {
    /// Where the walk has got to.
    type Position: Default + Send;
    /// The numbers of some rows.
    type Rows;

    /// What an input's buffer becomes before it waits.
    fn adapt(&self, input: usize, buffer: Buffer) -> Result<Buffer>;

    /// Takes one step. Steps are taken one at a time.
    fn step(&self, position: &mut Self::Position, inputs: &Inputs) -> Result<Step<Self::Rows>>;

    /// Gathers a step's columns, on any worker.
    fn gather(&self, rows: Self::Rows) -> Result<Buffer>;
}

/// What becomes of an input that is not in its claimed order.
pub enum Disorder {
    Fail,
    Warn(Box<dyn Fn(Diagnostic) + Send + Sync>),
}

pub fn operator<W: Walk>(walk: W, keys: Keys, disorder: Disorder, launch: &Launch) -> Operator {
    let store = Arc::new(Store::new(launch.workspace));
    let shared = Arc::new(input::Shared { keys, disorder, arrivals: AtomicU64::new(1) });
    let lanes = [0, 1].map(|input| Arc::new(Lane::new(input, shared.clone(), store.clone(), launch.tuning.window())));
    let (relay, steps, starved_at, done) = Default::default();
    let walker = Arc::new(Walker { walk, inputs: Inputs { lanes, store }, shared, relay, steps, starved_at, done });
    let sinks = (0..2).map(|input| Input::new(Arc::new(input::Entrance { walker: walker.clone(), input })));
    Operator::Asynchronous(sinks.collect(), walker)
}

struct Walker<W: Walk> {
    walk: W,
    inputs: Inputs,
    shared: Arc<input::Shared>,
    relay: Relay<W::Position>,
    steps: AtomicU64,
    /// How many buffers and ends had arrived when a step last found too few.
    starved_at: AtomicU64,
    done: AtomicBool,
}

impl<W: Walk> Source for Walker<W> {
    fn claim(&self) -> Claim<'_> {
        if self.done.load(SeqCst) {
            return Claim::Done;
        } else if self.starved_at.load(SeqCst) == self.shared.arrivals.load(SeqCst) {
            return Claim::Starved;
        }
        let leg = self.relay.leg(self.steps.fetch_add(1, SeqCst));
        Claim::Piece(Box::new(move |out| {
            let rows = leg.run(|position| {
                let arrivals = self.shared.arrivals.load(SeqCst);
                match self.walk.step(position, &self.inputs)? {
                    Step::Rows(rows) => return Ok(Some(rows)),
                    Step::Starved => self.starved_at.store(arrivals, SeqCst),
                    Step::Done => self.done.store(true, SeqCst),
                }
                Ok::<_, Diagnostic>(None)
            })?;
            rows.into_iter().try_for_each(|rows| self.walk.gather(rows).map(|buffer| out.send(0, buffer)))
        }))
    }
}

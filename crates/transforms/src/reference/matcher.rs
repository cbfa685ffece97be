//! Matches an input with a reference of any size, within the budget, and keeps the order of both.
//!
//! The input's buffers wait on disk, while their keys are sorted together with the reference rows. A walk lists the
//! pairs, and a second sort puts those back in the input's order, where they meet its buffers again. Sorting costs
//! the same however the keys are spread, and only the walk is serial.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::task::Poll;

use parking_lot::Mutex;
use rowmill_diagnostic::Result;
use rowmill_flow::{Buffer, Claim, Held, Job, Outputs, Queue, Store, Tuning, Workspace};
use rowmill_host::Cache;
use rowmill_model::components::JoinKind;
use rowmill_types::{Column, NO_ROW, RowCodec};

use super::ahead::{Next, Slices};
use super::keys::{Keys, OPAQUE, Probe, encode, part_and_row, position};
use super::walk::{Pairing, Pairs, Role, Walk, packed_rows, tagged};
use crate::sorter::{Sorted, Sorter, Ties};

/// Some consecutive pairs.
pub struct Matches {
    /// The buffer that their input rows are in. Reference rows without a match come last, and have none.
    pub input: Option<Buffer>,
    /// The fetched columns of their reference rows.
    pub reference: Vec<Column>,
    /// Each pair's row in the one and in the other, or [`NO_ROW`].
    pub rows: [Vec<u32>; 2],
}

pub struct Matcher {
    input: Arc<Queue>,
    keys: Keys,
    cache: Arc<Cache>,
    fetched: Vec<usize>,
    codec: RowCodec,
    pairing: Pairing,
    store: Arc<Store>,
    by_key: Slices,
    by_position: Slices,
    state: Mutex<State>,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Phase {
    #[default]
    Entering,
    Walking,
    Emitting,
}

#[derive(Default)]
struct State {
    phase: Phase,
    /// The parts of the input and of the reference that have been handed to workers, and how many are still there.
    input_parts: usize,
    reference_parts: usize,
    entering: usize,
    /// The input's buffers by part, until their pairs have passed.
    waiting: BTreeMap<usize, Arc<Held>>,
    /// The walk, unless a worker has it.
    walk: Option<Walk>,
    /// The slice of pairs in hand, and the first that has not been handed out.
    pairs: Option<(Arc<Sorted>, usize)>,
}

impl Matcher {
    /// A matcher that brings in the `fetched` columns of the cache.
    pub fn new(
        input: Arc<Queue>,
        keys: Keys,
        cache: Arc<Cache>,
        fetched: Vec<usize>,
        pairing: Pairing,
        workspace: &Arc<Workspace>,
        tuning: &Tuning,
    ) -> Self {
        let (store, codec) =
            (Arc::new(Store::new(workspace)), RowCodec::new(fetched.iter().map(|&at| cache.types[at])));
        let [by_key, by_position] =
            [(); 2].map(|()| Slices::new(Sorter::new([OPAQUE], Ties::Keep, store.clone(), 2, tuning), tuning));
        let state = Mutex::new(State { walk: Some(Walk::new(pairing, tuning.piece_bytes)), ..State::default() });
        Self { input, keys, cache, fetched, codec, pairing, store, by_key, by_position, state }
    }

    /// A source's answer, in which `emit` sends the rows.
    pub fn claim<'a>(&'a self, emit: impl FnOnce(Matches, &mut Outputs) -> Result<()> + Send + 'a) -> Claim<'a> {
        let state = &mut *self.state.lock();
        if state.phase == Phase::Entering
            && let Some(job) = self.by_key.chore().or_else(|| self.enter(state))
        {
            return Claim::Piece(job);
        }
        match state.phase {
            Phase::Entering => Claim::Starved,
            // Pairs are sorted before more are listed, so that they cannot pile up.
            Phase::Walking => {
                self.by_position.chore().or_else(|| self.walk(state)).map_or(Claim::Starved, Claim::Piece)
            }
            Phase::Emitting => self.emit(state, emit),
        }
    }

    /// The job that gives the first sorter the next part. The reference goes last, so that of several matchers in a
    /// row, only those that rows have reached take memory.
    fn enter(&self, state: &mut State) -> Option<Job<'_>> {
        let Poll::Ready(input) = self.input.pop() else { return None };
        let needs_reference = state.input_parts > 0 || self.pairing == Pairing::All(JoinKind::Full);
        let parts = match input {
            Some(_) => &mut state.input_parts,
            None if needs_reference && state.reference_parts < self.cache.parts() => &mut state.reference_parts,
            None => {
                if state.entering == 0 {
                    self.by_key.sorter.end();
                    state.phase = Phase::Walking;
                }
                return None;
            }
        };
        let part = std::mem::replace(parts, *parts + 1);
        state.entering += 1;
        Some(Box::new(move |_| {
            match input {
                Some(held) => self.enter_input(part, &held.load()?)?,
                None => self.enter_reference(part)?,
            }
            self.state.lock().entering -= 1;
            Ok(())
        }))
    }

    fn enter_input(&self, part: usize, buffer: &Buffer) -> Result<()> {
        let (Probe { columns, hopeless }, len) = (self.keys.probe(buffer, Some(buffer.rows()))?, buffer.rows().len());
        let mut roles = vec![Role::Input; len];
        hopeless.into_iter().for_each(|row| roles[row] = Role::Hopeless);
        let keys = tagged(&encode(&columns), |row| (roles[row], position(part, row)));
        self.by_key.sorter.push(self.by_key.sorter.pack(keys, [Column::zeros(OPAQUE, len)])?);
        let held = Arc::new(self.store.spill(buffer)?);
        self.state.lock().waiting.insert(part, held);
        Ok(())
    }

    fn enter_reference(&self, part: usize) -> Result<()> {
        let columns = self.cache.part(part)?;
        let keys = encode(self.keys.columns.iter().map(|key| &columns[key.reference]));
        let rows = self.codec.pack(&self.fetched.iter().map(|&at| columns[at].clone()).collect::<Vec<_>>(), keys.len());
        let keys = tagged(&keys, |row| (Role::Reference, position(part, row)));
        self.by_key.sorter.push(self.by_key.sorter.pack(keys, [Column::new(OPAQUE, rows)])?);
        Ok(())
    }

    /// The job that takes the walk's next step, or else one that prepares for it.
    fn walk(&self, state: &mut State) -> Option<Job<'_>> {
        let Some(walk) = &mut state.walk else { return self.by_key.chore() };
        if walk.is_hungry() {
            match self.by_key.next() {
                Next::Ready(slice) => walk.feed(Some(slice)),
                Next::Done => walk.feed(None),
                Next::Chore(job) => return Some(job),
                Next::Starved => return None,
            }
        }
        let (mut walk, sorter) = (state.walk.take()?, &self.by_position.sorter);
        Some(Box::new(move |_| {
            let Pairs { keys, rows } = walk.step(&self.store.spool)?;
            if keys.total_len() > 0 {
                sorter.push(sorter.pack(keys.finish_binary(), [Column::new(OPAQUE, rows.finish_binary())])?);
            }
            if walk.has_ended() {
                sorter.end();
                self.state.lock().phase = Phase::Emitting;
            } else {
                self.state.lock().walk = Some(walk);
            }
            Ok(())
        }))
    }

    /// Hands out the next pairs that are in one slice, and whose input rows are in one buffer.
    fn emit<'a>(
        &'a self,
        state: &mut State,
        emit: impl FnOnce(Matches, &mut Outputs) -> Result<()> + Send + 'a,
    ) -> Claim<'a> {
        let (slice, start) = loop {
            if let Some(rest) = state.pairs.take().filter(|(slice, start)| *start < slice.keys.len()) {
                break rest;
            }
            match self.by_position.next() {
                Next::Ready(slice) => state.pairs = Some((Arc::new(slice), 0)),
                Next::Chore(job) => return Claim::Piece(job),
                Next::Starved => return Claim::Starved,
                Next::Done => {
                    state.waiting.clear();
                    return Claim::Done;
                }
            }
        };
        let part_of = |key: &[u8]| part_and_row(Pairs::input(key)).0;
        let part = part_of(slice.keys.get(start));
        let end = slice.keys.spans().partition_point(|key| part_of(&slice.keys.bytes()[key.range()]) <= part);
        while let Some(passed) = state.waiting.first_entry().filter(|first| *first.key() < part) {
            passed.remove();
        }
        let input = state.waiting.get(&part).cloned();
        state.pairs = Some((slice.clone(), end));
        Claim::Piece(Box::new(move |out| emit(self.unpack(input.as_deref(), &slice, start..end)?, out)))
    }

    fn unpack(&self, input: Option<&Held>, slice: &Sorted, pairs: Range<usize>) -> Result<Matches> {
        let (packed, mut present) = (packed_rows(slice)?, Vec::with_capacity(pairs.len()));
        // The row of an absent position is `NO_ROW`.
        let own = pairs.clone().map(|pair| part_and_row(Pairs::input(slice.keys.get(pair))).1).collect();
        let mut partners = vec![NO_ROW; pairs.len()];
        for (partner, &row) in partners.iter_mut().zip(&packed.spans()[pairs]).filter(|(_, row)| row.len > 0) {
            *partner = present.len() as u32;
            present.push(row);
        }
        let reference = self.codec.unpack(&packed.with_spans(present));
        Ok(Matches { input: input.map(Held::load).transpose()?, reference, rows: [own, partners] })
    }
}

//! A join whose right input is in memory, behind an index.
//!
//! Where no right key repeats, each left buffer gives one buffer. Otherwise its pairs are counted first, and are then
//! handed out in steps of a bounded size.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::task::Poll;

use parking_lot::Mutex;
use rowmill_diagnostic::Result;
use rowmill_flow::{Buffer, Charge, Claim, Held, Memory, Outputs, Queue, Tuning};
use rowmill_host::{Cache, CacheIndex};
use rowmill_model::components::JoinKind;
use rowmill_types::{Column, KeyIndex, NO_ROW};

use super::Bound;
use crate::merging::STEP_ROWS;
use crate::reference::Ahead;

pub struct Loaded {
    right: Buffer,
    index: Arc<CacheIndex>,
    groups: Option<Groups>,
    /// For a full join, whether each right row has been paired.
    paired: Vec<AtomicBool>,
    /// The jobs that may still pair some.
    pairing: AtomicUsize,
    counted: Ahead<Counted>,
    state: Mutex<State>,
    _memory: (Arc<Cache>, Charge),
}

#[derive(Default)]
struct State {
    /// The left buffer in hand, and the first of its pairs that has not been handed out.
    counted: Option<(Arc<Counted>, u64)>,
    /// The first right row that has not been searched for unpaired ones.
    right_row: usize,
}

/// The right rows of each key, in their order.
struct Groups {
    /// Where the rows start of the key that each row is the first of, and then their end.
    starts: Vec<u32>,
    rows: Vec<u32>,
}

impl Groups {
    fn new(index: &KeyIndex, keys: &[Column], rows: &[u32]) -> Self {
        let find = |rows: &[u32]| {
            let found = index.find(&keys.iter().map(|key| key.take(rows)).collect::<Vec<_>>());
            // A NaN does not equal itself.
            found.into_iter().zip(rows).map(|(first, &row)| first.min(row)).collect::<Vec<_>>()
        };
        let mut firsts = Vec::with_capacity(rows.len());
        firsts.extend(rows.chunks(STEP_ROWS).flat_map(find));
        let (mut starts, mut total) = (vec![0; rows.len() + 1], 0);
        firsts.iter().for_each(|&first| starts[first as usize] += 1);
        for end in &mut starts {
            total += *end;
            *end = total;
        }
        // Filling each key's rows from the back turns its end into its start.
        let mut grouped = vec![0; rows.len()];
        for (&row, &first) in rows.iter().zip(&firsts).rev() {
            starts[first as usize] -= 1;
            grouped[starts[first as usize] as usize] = row;
        }
        Self { starts, rows: grouped }
    }

    /// What a left row is paired with, given its first match.
    fn partners(&self, first: u32, kind: JoinKind) -> &[u32] {
        match first {
            NO_ROW if kind == JoinKind::Inner => &[],
            NO_ROW => &[NO_ROW],
            _ => &self.rows[self.starts[first as usize] as usize..self.starts[first as usize + 1] as usize],
        }
    }
}

/// A left buffer whose pairs have been counted.
struct Counted {
    buffer: Buffer,
    found: Vec<u32>,
    /// For each selected row, the number of pairs up to and including its own.
    ends: Vec<u64>,
}

impl Counted {
    fn new(held: &Held, bound: &Bound, index: &KeyIndex, groups: &Groups) -> Result<Self> {
        let (buffer, mut total) = (held.load()?, 0);
        let found = bound.keys.find(index, &buffer)?;
        let end = |&row: &u32| {
            total += groups.partners(found[row as usize], bound.kind).len() as u64;
            total
        };
        Ok(Self { ends: buffer.rows().iter().map(end).collect(), buffer, found })
    }

    fn total(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }

    /// The left and right rows of some of its pairs.
    fn list(&self, pairs: Range<u64>, groups: &Groups, kind: JoinKind) -> [Vec<u32>; 2] {
        let (len, first) = ((pairs.end - pairs.start) as usize, self.ends.partition_point(|&end| end <= pairs.start));
        let mut passed = (pairs.start - first.checked_sub(1).map_or(0, |before| self.ends[before])) as usize;
        let (mut left, mut right) = (Vec::with_capacity(len), Vec::with_capacity(len));
        for &row in &self.buffer.rows()[first..] {
            let partners = &groups.partners(self.found[row as usize], kind)[std::mem::take(&mut passed)..];
            right.extend(partners.iter().take(len - right.len()));
            left.resize(right.len(), row);
            if right.len() == len {
                break;
            }
        }
        [left, right]
    }
}

impl Loaded {
    /// The join, if all that it needs fits in the budget.
    pub fn new(bound: &Bound, cache: Arc<Cache>, memory: &Arc<Memory>, tuning: &Tuning) -> Option<Self> {
        let (columns, index) = (cache.columns()?, cache.index(&bound.keys.references(), memory)?);
        let (len, repeats) = (columns.first()?.len(), index.keys.first_duplicate().is_some());
        // A selection and a flag for each row, and the three lists that make the groups.
        let mut charge = memory.account().charge(0);
        charge.try_cover_generously(len * if repeats { 17 } else { 5 }).then_some(())?;
        let right = Buffer::of(len, bound.kept.iter().copied().zip(columns.iter().cloned()));
        let groups = repeats.then(|| Groups::new(&index.keys, &columns[..bound.keys.columns.len()], right.rows()));
        let flags = if bound.kind == JoinKind::Full { len } else { 0 };
        let paired = std::iter::repeat_with(AtomicBool::default).take(flags).collect();
        let (pairing, state) = Default::default();
        let counted = Ahead::new(tuning);
        Some(Self { right, index, groups, paired, pairing, counted, state, _memory: (cache, charge) })
    }

    pub fn claim<'a>(&'a self, bound: &'a Bound, left: &Queue) -> Claim<'a> {
        let mut state = self.state.lock();
        if let Some(groups) = &self.groups {
            while let Some((counted, start)) = state.counted.take().or_else(|| Some((self.counted.take()?.into(), 0))) {
                // A buffer is cut only if it has grown by much.
                let end = counted.total().min(start + STEP_ROWS.max(2 * counted.ends.len()) as u64);
                state.counted = (end < counted.total()).then(|| (counted.clone(), end));
                if start < end {
                    return self.piece(bound, move || {
                        Ok((counted.buffer.clone(), counted.list(start..end, groups, bound.kind)))
                    });
                }
            }
        }
        match (if self.counted.has_room() { left.pop() } else { Poll::Pending }, &self.groups) {
            (Poll::Ready(Some(held)), None) => self.piece(bound, move || self.pair_once(bound, held.load()?)),
            (Poll::Ready(Some(held)), Some(groups)) => {
                Claim::Piece(self.counted.job(move || Counted::new(&held, bound, &self.index.keys, groups)))
            }
            (Poll::Ready(None), _) if self.counted.is_empty() && self.pairing.load(Ordering::Acquire) == 0 => {
                let rows = state.right_row..self.paired.len().min(state.right_row + STEP_ROWS);
                state.right_row = rows.end;
                if rows.is_empty() {
                    Claim::Done
                } else {
                    Claim::Piece(Box::new(|out| self.unpaired(bound, rows, out)))
                }
            }
            _ => Claim::Starved,
        }
    }

    /// The pairs of a left buffer, where no right key repeats.
    fn pair_once(&self, bound: &Bound, buffer: Buffer) -> Result<(Buffer, [Vec<u32>; 2])> {
        let (found, mut left) = (bound.keys.find(&self.index.keys, &buffer)?, buffer.rows().to_vec());
        if bound.kind == JoinKind::Inner {
            left.retain(|&row| found[row as usize] != NO_ROW);
        }
        let right =
            if left.len() == found.len() { found } else { left.iter().map(|&row| found[row as usize]).collect() };
        Ok((buffer, [left, right]))
    }

    /// The piece that sends the pairs that `list` gives.
    fn piece<'a>(
        &'a self,
        bound: &'a Bound,
        list: impl FnOnce() -> Result<(Buffer, [Vec<u32>; 2])> + Send + 'a,
    ) -> Claim<'a> {
        self.pairing.fetch_add(1, Ordering::Relaxed);
        Claim::Piece(Box::new(move |out| {
            let (buffer, [left, right]) = list()?;
            // Reading a flag first keeps the workers from passing its cache line to and fro.
            let flags = right.iter().filter_map(|&row| self.paired.get(row as usize));
            flags.filter(|flag| !flag.load(Ordering::Relaxed)).for_each(|flag| flag.store(true, Ordering::Relaxed));
            self.pairing.fetch_sub(1, Ordering::Release);
            out.send(0, bound.columns.gather([(Some(&buffer), &left), (Some(&self.right), &right)])?);
            Ok(())
        }))
    }

    /// Sends those of these right rows that no left row has matched.
    fn unpaired(&self, bound: &Bound, rows: Range<usize>, out: &mut Outputs) -> Result<()> {
        let right: Vec<u32> =
            rows.filter(|&row| !self.paired[row].load(Ordering::Relaxed)).map(|row| row as u32).collect();
        out.send(0, bound.columns.gather([(None, &vec![NO_ROW; right.len()]), (Some(&self.right), &right)])?);
        Ok(())
    }
}

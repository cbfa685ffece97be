//! Merge Join: joins two sorted inputs. Each left row is followed by its matches in their order.
//!
//! SSIS trusts the claimed order, and loses matches in silence where it is wrong. Here that fails the flow.

use std::cmp::Ordering;
use std::sync::Arc;

use rowmill_diagnostic::Result;
use rowmill_flow::{Buffer, Held, Operator};
use rowmill_host::{Binder, Launch, Stage};
use rowmill_model::components::{self, JoinKind};
use rowmill_types::{ColumnId, Field, NO_ROW, NullBuffer};

use crate::join_columns::JoinColumns;
use crate::merging::{self, Batch, Cursor, Disorder, Inputs, Keys, STEP_ROWS, Step, Walk};

/// Binds the component.
pub fn bind(settings: &components::MergeJoin, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let (keys, shape) = (Keys::bind(settings.key_count, binder)?, &settings.shape);
    let pairs: Vec<[&Field; 2]> = keys.pairs.iter().map(|key| key.column.each_ref()).collect();
    let columns = JoinColumns::bind(shape, &pairs, binder)?;
    // A left key that is NULL for the rows of the right alone is out of order.
    let ordered = keys.pairs.iter().filter(|_| shape.kind != JoinKind::Full || shape.columns.is_none());
    binder.outputs[0].order =
        ordered.map_while(|key| columns.passing(0, key.column[0].id).map(|column| key.on(column))).collect();
    let unmatchable = if shape.nulls_equal { Vec::new() } else { keys.ids(0).collect() };
    Ok(Box::new(Bound { keys, join: MergeJoin { kind: shape.kind, columns, unmatchable } }))
}

struct Bound {
    keys: Keys,
    join: MergeJoin,
}

impl Stage for Bound {
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.join.columns.retain(wanted);
        (0..2).flat_map(|input| self.join.columns.reads(input).chain(self.keys.ids(input))).collect()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        Ok(merging::operator(self.join, self.keys, Disorder::Fail, launch))
    }
}

struct MergeJoin {
    kind: JoinKind,
    columns: JoinColumns,
    /// The left key columns in which a NULL matches nothing.
    unmatchable: Vec<ColumnId>,
}

#[derive(Default)]
struct Position {
    left: Cursor,
    /// The first right row that the left row in hand, or a later one, could match.
    right: Cursor,
    /// Whether the key at `right` has been matched.
    matched: bool,
    /// A matched key whose right rows reach the end of a batch, and may go on.
    group: Option<Group>,
}

/// All the right rows with one key, where they are not known to lie in one batch.
struct Group {
    /// The rows in each batch. The first batch stays loaded, and the others draw on the budget.
    first: (Arc<Batch>, std::ops::Range<usize>),
    others: Vec<Held>,
    complete: bool,
    /// How many of the parts the left row in hand has been paired with.
    paired: usize,
}

/// Rows of a left batch paired with rows of a right one.
struct Pairs {
    batches: [Option<Arc<Batch>>; 2],
    rows: [Vec<u32>; 2],
}

impl Pairs {
    fn new(left: Option<&Arc<Batch>>, right: Option<&Arc<Batch>>) -> Self {
        Self {
            batches: [left.cloned(), right.cloned()],
            rows: [Vec::with_capacity(STEP_ROWS), Vec::with_capacity(STEP_ROWS)],
        }
    }

    #[inline(always)]
    fn push(&mut self, left: u32, right: u32) {
        self.rows[0].push(left);
        self.rows[1].push(right);
    }

    fn has_room(&self) -> bool {
        self.rows[0].len() < STEP_ROWS
    }
}

impl Walk for MergeJoin {
    type Position = Position;
    type Rows = Pairs;

    fn adapt(&self, input: usize, buffer: Buffer) -> Result<Buffer> {
        let ids: Vec<ColumnId> =
            self.columns.reads(input).chain(self.unmatchable.iter().copied().filter(|_| input == 0)).collect();
        Ok(Buffer::of(buffer.rows().len(), ids.iter().copied().zip(buffer.selected(&ids)?)))
    }

    fn step(&self, at: &mut Position, inputs: &Inputs) -> Result<Step<Pairs>> {
        loop {
            if !inputs.refill(0, &mut at.left)? || !inputs.refill(1, &mut at.right)? {
                return Ok(Step::Starved);
            }
            let pairs = match (at.left.batch.clone(), at.right.batch.clone()) {
                _ if at.group.is_some() => Self::in_group(at, inputs)?,
                (Some(left), Some(right)) => Some(self.in_batches(at, &left, &right)?),
                (Some(left), None) => self.rest(0, &left, &mut at.left, self.kind != JoinKind::Inner),
                (None, Some(right)) if at.matched => {
                    (at.right.row, at.matched) = (end_of_key(&right, at.right.row), false);
                    None
                }
                (None, Some(right)) => self.rest(1, &right, &mut at.right, self.kind == JoinKind::Full),
                (None, None) => return Ok(Step::Done),
            };
            if let Some(pairs) = pairs.filter(|pairs| !pairs.rows[0].is_empty()) {
                return Ok(Step::Rows(pairs));
            }
        }
    }

    fn gather(&self, Pairs { batches, rows }: Pairs) -> Result<Buffer> {
        self.columns.gather([0, 1].map(|input| (batches[input].as_ref().map(|batch| &batch.buffer), &rows[input][..])))
    }
}

/// The row after the last that has the key of `row`.
#[inline(always)]
fn end_of_key(batch: &Batch, row: usize) -> usize {
    let keys = batch.keys();
    (row + 1..batch.len()).find(|&later| keys.compare(row, &keys, later).is_ne()).unwrap_or(batch.len())
}

impl MergeJoin {
    /// Walks two batches until one ends, or a matched key reaches the end of the right one.
    fn in_batches(&self, at: &mut Position, left: &Arc<Batch>, right: &Arc<Batch>) -> Result<Pairs> {
        let nulls = self.unmatchable.iter().map(|&id| left.buffer.column(id)).collect::<Result<Vec<_>>>()?;
        let nulls = nulls.into_iter().fold(None, |all, column| NullBuffer::union(all.as_ref(), column.nulls()));
        let (left_keys, right_keys, mut pairs) = (left.keys(), right.keys(), Pairs::new(Some(left), Some(right)));
        let (mut row, mut first, mut matched) = (at.left.row, at.right.row, at.matched);
        let mut end = end_of_key(right, first);
        while row < left.len() && pairs.has_room() {
            match left_keys.compare(row, &right_keys, first) {
                Ordering::Greater => {
                    if self.kind == JoinKind::Full && !matched {
                        (first..end).for_each(|unmatched| pairs.push(NO_ROW, unmatched as u32));
                    }
                    (first, matched) = (end, false);
                    if first == right.len() {
                        break;
                    }
                    end = end_of_key(right, first);
                    continue;
                }
                Ordering::Equal if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) => {
                    if end == right.len() {
                        at.group = Some(Group {
                            first: (right.clone(), first..end),
                            others: Vec::new(),
                            complete: false,
                            paired: 0,
                        });
                        (first, matched) = (end, false);
                        break;
                    }
                    (first..end).for_each(|partner| pairs.push(row as u32, partner as u32));
                    matched = true;
                }
                _ if self.kind == JoinKind::Inner => {}
                _ => pairs.push(row as u32, NO_ROW),
            }
            row += 1;
        }
        (at.left.row, at.right.row, at.matched) = (row, first, matched);
        Ok(pairs)
    }

    /// Collects the rest of the group's right rows, and then pairs them with each left row that has their key.
    fn in_group(at: &mut Position, inputs: &Inputs) -> Result<Option<Pairs>> {
        let Some(group) = &mut at.group else { return Ok(None) };
        let (first, range) = (&group.first.0, group.first.1.clone());
        let has_key = |batch: &Batch, row: usize| {
            row < batch.len() && batch.keys().compare(row, &first.keys(), range.start).is_eq()
        };
        if !group.complete {
            match at.right.batch.as_ref().filter(|right| has_key(right, 0)) {
                Some(right) => {
                    at.right.row = end_of_key(right, 0);
                    group
                        .others
                        .push(inputs.store.hold(&right.buffer.clone().select((0..at.right.row as u32).collect()))?);
                    group.complete = at.right.row < right.len();
                }
                None => group.complete = true,
            }
            return Ok(None);
        }
        let Some(left) = at.left.batch.as_ref().filter(|left| has_key(left, at.left.row)) else {
            at.group = None;
            return Ok(None);
        };
        let (part, partners) = match group.paired.checked_sub(1) {
            None => (first.clone(), range.clone()),
            Some(other) => Batch::new(group.others[other].load()?).map(|batch| (batch.clone(), 0..batch.len()))?,
        };
        let mut pairs = Pairs::new(Some(left), Some(&part));
        loop {
            partners.clone().for_each(|partner| pairs.push(at.left.row as u32, partner as u32));
            group.paired = (group.paired + 1) % (group.others.len() + 1);
            at.left.row += usize::from(group.paired == 0);
            if !group.others.is_empty() || !pairs.has_room() || !has_key(left, at.left.row) {
                return Ok(Some(pairs));
            }
        }
    }

    /// The rest of a batch whose other input has ended.
    fn rest(&self, input: usize, batch: &Arc<Batch>, cursor: &mut Cursor, kept: bool) -> Option<Pairs> {
        let rows = std::mem::replace(&mut cursor.row, batch.len()) as u32..batch.len() as u32;
        let mut pairs = Pairs { batches: [None, None], rows: [vec![NO_ROW; rows.len()], vec![NO_ROW; rows.len()]] };
        (pairs.batches[input], pairs.rows[input]) = (Some(batch.clone()), rows.collect());
        kept.then_some(pairs)
    }
}

//! Merge: interleaves two sorted inputs. It loses no row if they are out of order, so it only warns of that.

use std::sync::Arc;

use rowmill_diagnostic::Result;
use rowmill_flow::{Buffer, Operator};
use rowmill_host::{Binder, Launch, Stage};
use rowmill_model::components;
use rowmill_types::{Column, ColumnId, Field, NO_ROW};

use crate::computed_columns::ComputedColumns;
use crate::merging::{self, Batch, Cursor, Disorder, Inputs, Keys, Step, Walk};
use crate::union_all;

/// Binds the component.
pub fn bind(settings: &components::Merge, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let keys = Keys::bind(None, binder)?;
    let inputs = union_all::map_inputs(settings.columns.as_deref(), binder)?;
    // A column is in order only if the keys of both inputs fill it.
    let shared = |[left, right]: &[Field; 2]| {
        inputs[0].filled_from(left.id).find(|&column| inputs[1].filled_from(right.id).any(|other| other == column))
    };
    let order = keys.pairs.iter().map_while(|key| shared(&key.column).map(|column| key.on(column)));
    binder.outputs[0].order = order.collect();
    Ok(Box::new(Bound { keys, merge: Merge { inputs } }))
}

struct Bound {
    keys: Keys,
    merge: Merge,
}

impl Stage for Bound {
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.merge.inputs.iter_mut().for_each(|input| input.retain(wanted));
        let mapped = self.merge.inputs.iter_mut().flat_map(|input| input.reads(wanted));
        mapped.chain(self.keys.ids(0)).chain(self.keys.ids(1)).collect()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        Ok(merging::operator(self.merge, self.keys, Disorder::Warn(Box::new(launch.warner())), launch))
    }
}

struct Merge {
    inputs: Vec<ComputedColumns>,
}

/// For each input that has any: its batch, and its row at each place of the output or else [`NO_ROW`].
type Interleaved = Vec<(Arc<Batch>, Vec<u32>)>;

impl Walk for Merge {
    type Position = [Cursor; 2];
    type Rows = Interleaved;

    fn adapt(&self, input: usize, buffer: Buffer) -> Result<Buffer> {
        self.inputs[input].project(&buffer)
    }

    fn step(&self, [left, right]: &mut [Cursor; 2], inputs: &Inputs) -> Result<Step<Interleaved>> {
        if !inputs.refill(0, left)? || !inputs.refill(1, right)? {
            return Ok(Step::Starved);
        }
        let (Some(first), Some(second)) = (left.batch.clone(), right.batch.clone()) else {
            let rest = |cursor: &mut Cursor| {
                let batch = cursor.batch.clone()?;
                let rows = (std::mem::replace(&mut cursor.row, batch.len()) as u32..batch.len() as u32).collect();
                Some(Step::Rows(vec![(batch, rows)]))
            };
            return Ok(rest(left).or_else(|| rest(right)).unwrap_or(Step::Done));
        };
        let (left_keys, right_keys, mut lefts, mut rights) = (first.keys(), second.keys(), Vec::new(), Vec::new());
        while left.row < first.len() && right.row < second.len() {
            let take_left = left_keys.compare(left.row, &right_keys, right.row).is_le();
            lefts.push(if take_left { left.row as u32 } else { NO_ROW });
            rights.push(if take_left { NO_ROW } else { right.row as u32 });
            (left.row, right.row) = (left.row + usize::from(take_left), right.row + usize::from(!take_left));
        }
        Ok(Step::Rows(vec![(first, lefts), (second, rights)]))
    }

    fn gather(&self, parts: Interleaved) -> Result<Buffer> {
        let len = parts[0].1.len();
        let seconds: Vec<u32> = (0..len as u32).filter(|&at| parts[0].1[at as usize] == NO_ROW).collect();
        let column = |id: ColumnId| {
            let take = |(batch, rows): &(Arc<Batch>, Vec<u32>)| {
                batch.buffer.column(id).map(|column| column.take_or_null(rows))
            };
            let first: Column = take(&parts[0])?;
            Ok((
                id,
                parts
                    .get(1)
                    .map(take)
                    .transpose()?
                    .map_or_else(|| first.clone(), |second| first.overlay(&second, &seconds)),
            ))
        };
        Ok(Buffer::of(len, self.inputs[0].ids().map(column).collect::<Result<Vec<_>>>()?))
    }
}

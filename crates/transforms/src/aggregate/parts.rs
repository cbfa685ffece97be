//! Brings the parts of each group together, in the order of the keys.

use std::sync::Arc;

use rowmill_diagnostic::Result;
use rowmill_flow::{Store, Tuning};
use rowmill_types::{Column, Conventions, DataType, KeyEncoder, SortKey, calendar};

use super::cell::{Cells, cells_of};
use super::numeric::Numeric;
use super::plan::Cell;
use crate::pages::Pages;
use crate::sorter::{Sorted, Sorter, Ties, Work};

/// Some consecutive whole groups.
pub struct Groups {
    pub len: usize,
    pub keys: Vec<Column>,
    /// The values of each cell.
    pub cells: Vec<Vec<i128>>,
}

pub enum Parts {
    Numeric(Sorter<Numeric>),
    /// For text and for instants with offsets, where one key can be written in several ways.
    Spelled(Sorter, KeyEncoder, Vec<Cell>),
}

impl Parts {
    /// `share` is how many sorters draw on the store.
    pub fn new(
        keys: &[SortKey<DataType>],
        cells: &[Cell],
        ties: Ties,
        conventions: Conventions,
        store: Arc<Store>,
        share: usize,
        tuning: &Tuning,
    ) -> Self {
        let types = keys.iter().map(|key| key.column);
        if let Some(format) = Numeric::new(types.clone().collect(), cells) {
            return Self::Numeric(Sorter::of(format, store, share, tuning));
        }
        let sorter =
            Sorter::new(types.chain(cells.iter().map(|cell| cell.width.data_type())), ties, store, share, tuning);
        Self::Spelled(sorter, KeyEncoder::new(keys.iter().copied(), conventions), cells.to_vec())
    }

    /// Whether a group may come in any number of parts. If not, it should come in few.
    pub fn joins_early(&self) -> bool {
        matches!(self, Self::Numeric(_))
    }

    /// Takes `len` parts.
    pub fn push<'a>(
        &self,
        len: usize,
        keys: &[Column],
        cells: impl Iterator<Item = Cells<'a, &'a Pages>>,
    ) -> Result<()> {
        match self {
            Self::Numeric(sorter) => sorter.push(Numeric::pack(len, keys, cells.map(|cells| cells.values()))),
            Self::Spelled(sorter, order, _) => {
                let columns = keys.iter().cloned().chain(cells.map(|cells| cells.column()));
                sorter.push(sorter.pack(order.encode(keys, len), columns)?);
            }
        }
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        match self {
            Self::Numeric(sorter) => sorter.is_full(),
            Self::Spelled(sorter, ..) => sorter.is_full(),
        }
    }

    /// Says that no more parts will come.
    pub fn end(&self) {
        match self {
            Self::Numeric(sorter) => sorter.end(),
            Self::Spelled(sorter, ..) => sorter.end(),
        }
    }

    pub fn work(&self) -> Work<'_, Groups> {
        match self {
            Self::Numeric(sorter) => sorter.work(),
            Self::Spelled(sorter, _, cells) => sorter.work().and_then(|sorted| join(sorted, cells)),
        }
    }
}

/// Joins the parts of each group, which are neighbours.
fn join(Sorted { keys, columns }: Sorted, cells: &[Cell]) -> Result<Groups> {
    let (key_columns, parts) = columns.split_at(columns.len() - cells.len());
    let spelling = |row: u32| {
        key_columns
            .iter()
            .filter(|key| key.data_type().is_text())
            .filter_map(Column::texts)
            .map(move |texts| texts.get(row as usize))
    };
    let offsets = |row: u32| {
        key_columns
            .iter()
            .filter(move |key| {
                matches!(key.data_type(), DataType::DbTimestampOffset { .. }) && !key.is_null(row as usize)
            })
            .filter_map(Column::slice::<i128>)
            .map(move |values| calendar::unzoned(values[row as usize]).1)
    };
    let is_less =
        |row, other| spelling(row).cmp(spelling(other)).then_with(|| offsets(row).cmp(offsets(other))).is_lt();
    let (mut starts, mut leaders) = (Vec::new(), Vec::<u32>::new());
    for row in 0..keys.len() as u32 {
        match leaders.last_mut().filter(|leader| keys.get(**leader as usize) == keys.get(row as usize)) {
            // Of the spellings and offsets that make one key, the least is shown, whichever worker met it.
            Some(leader) if is_less(row, *leader) => *leader = row,
            Some(_) => {}
            None => {
                starts.push(row);
                leaders.push(row);
            }
        }
    }
    let join = |(cell, parts): (&Cell, &Column)| cell.fold.join(cells_of(parts), &starts, &cell.name);
    Ok(Groups {
        len: leaders.len(),
        keys: key_columns.iter().map(|key| key.take(&leaders)).collect(),
        cells: cells.iter().zip(parts).map(join).collect::<Result<_>>()?,
    })
}

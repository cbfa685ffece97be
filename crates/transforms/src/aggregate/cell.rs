//! The running value of one aggregate in one group. Every kind fits 128 bits, and two can be combined into one.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_types::{Column, Values, ordered_bits};

/// The cell of a group that has had no value.
pub const EMPTY: i128 = i128::MIN;

/// How values and cells are combined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    /// Adds one for each value.
    Count,
    Sum,
    /// A float and the error of its additions, so that the order of the rows all but never shows in the result.
    FloatSum,
    Minimum,
    Maximum,
}

/// The cell of each row's group, among cells that lie `stride` apart.
pub struct Cells<'a> {
    pub cells: &'a mut [i128],
    pub stride: usize,
    pub groups: &'a [u32],
}

fn float_cell(sum: f64, error: f64) -> i128 {
    // Without the addition, a sum of -0.0 would look like an empty cell.
    (u128::from((sum + 0.0).to_bits()) << 64 | u128::from(error.to_bits())) as i128
}

fn float_parts(cell: i128) -> (f64, f64) {
    (f64::from_bits((cell >> 64) as u64), f64::from_bits(cell as u64))
}

/// The value of a [`Fold::FloatSum`] cell.
pub fn float_sum(cell: i128) -> f64 {
    float_parts(cell).0 + float_parts(cell).1
}

impl Fold {
    /// Folds in a column's values, or a value for every row if there is no column.
    pub fn add_values(self, column: Option<&Column>, cells: Cells, name: &str) -> Result<()> {
        match (self, column.map(Column::values)) {
            (Self::Count, _) | (_, None | Some(Values::Bytes(_))) => {
                self.add(std::iter::repeat(1), column, cells, name)
            }
            (_, Some(Values::Int(values))) => self.add(values.iter().map(|&value| value.into()), column, cells, name),
            (_, Some(Values::Wide(values))) => self.add(values.iter().copied(), column, cells, name),
            (Self::FloatSum, Some(Values::Float(values))) => {
                self.add(values.iter().map(|&value| float_cell(value, 0.0)), column, cells, name)
            }
            (_, Some(Values::Float(values))) => {
                self.add(values.iter().map(|&value| ordered_bits(value).into()), column, cells, name)
            }
        }
    }

    /// Folds in other cells of the same kind.
    pub fn add_cells(self, others: &[i128], cells: Cells, name: &str) -> Result<()> {
        let (groups, others): (Vec<u32>, Vec<i128>) =
            cells.groups.iter().zip(others).filter(|(_, cell)| **cell != EMPTY).unzip();
        self.add(others.into_iter(), None, Cells { groups: &groups, ..cells }, name)
    }

    #[inline(always)]
    fn add(self, values: impl Iterator<Item = i128>, column: Option<&Column>, cells: Cells, name: &str) -> Result<()> {
        let mut overflowed = false;
        match self {
            Self::Count | Self::Sum => each(values, column, cells, |cell, value| {
                let (sum, wrapped) = cell.overflowing_add(value);
                overflowed |= wrapped | (sum == EMPTY);
                sum
            }),
            Self::Minimum => each(values, column, cells, i128::min),
            Self::Maximum => each(values, column, cells, i128::max),
            Self::FloatSum => each(values, column, cells, |cell, value| {
                let ((left, left_error), (right, right_error)) = (float_parts(cell), float_parts(value));
                let sum = left + right;
                let taken = sum - left;
                float_cell(sum, left_error + right_error + ((left - (sum - taken)) + (right - taken)))
            }),
        }
        match overflowed {
            true => Err(Diagnostic::error("overflow", format!("the sum in {name} has more than 38 digits"))
                .help("sum it as a float")),
            false => Ok(()),
        }
    }
}

#[inline(always)]
fn each(
    values: impl Iterator<Item = i128>,
    column: Option<&Column>,
    cells: Cells,
    mut combine: impl FnMut(i128, i128) -> i128,
) {
    let Cells { cells, stride, groups } = cells;
    let mut fold = |(&group, value): (&u32, i128)| {
        let cell = &mut cells[group as usize * stride];
        *cell = if *cell == EMPTY { value } else { combine(*cell, value) };
    };
    match column.and_then(Column::nulls) {
        None => groups.iter().zip(values).for_each(fold),
        Some(nulls) => {
            groups.iter().zip(values).zip(nulls.iter()).filter(|(_, valid)| *valid).for_each(|(row, _)| fold(row))
        }
    }
}

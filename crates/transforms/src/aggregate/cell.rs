//! The running value of one aggregate in one group. Every kind fits 128 bits, and two can be combined into one.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_types::{Column, DataType, Layout, Values, ordered_bits};

use crate::pages::Pages;

/// The cell of a group that has had no value.
pub const EMPTY: i128 = i128::MIN;

/// The type in which a cell of two words passes through a sorter.
pub const WIDE: DataType = DataType::Numeric { precision: 38, scale: 0 };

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

/// The words that a cell takes in a table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    /// One, for a count, or for a sum or an extreme of values of up to 18 digits that cannot outgrow it.
    Narrow,
    Wide,
}

impl Width {
    /// The narrowest that can fold values of this type.
    pub fn of(fold: Fold, values: DataType) -> Self {
        // The least 64-bit integer stands for an empty cell. A table takes fewer than 2^31 rows, so a sum
        // of 32-bit values stays in range.
        let narrow = match fold {
            Fold::Count => true,
            Fold::Sum => {
                values.precision().is_some_and(|digits| digits < 10) || matches!(values, DataType::I4 | DataType::UI4)
            }
            Fold::Minimum | Fold::Maximum => {
                values.layout() == Layout::Int && !matches!(values, DataType::I8 | DataType::Cy)
            }
            Fold::FloatSum => false,
        };
        if narrow { Self::Narrow } else { Self::Wide }
    }

    /// The words of an empty cell.
    pub fn empty(self) -> &'static [u64] {
        if self == Self::Narrow { &[1 << 63] } else { &[1 << 63, 0] }
    }

    /// The type of a column of such cells.
    pub fn data_type(self) -> DataType {
        if self == Self::Narrow { DataType::I8 } else { WIDE }
    }

    /// The cell that starts with these words.
    #[inline(always)]
    pub fn read(self, words: &[u64]) -> i128 {
        match self {
            Self::Narrow if words[0] == 1 << 63 => EMPTY,
            Self::Narrow => (words[0] as i64).into(),
            Self::Wide => (u128::from(words[0]) << 64 | u128::from(words[1])) as i128,
        }
    }
}

/// The cells in a column that [`Cells::column`] made.
pub fn cells_of(column: &Column) -> Vec<i128> {
    match column.slice::<i64>() {
        Some(narrow) => narrow.iter().map(|&word| Width::Narrow.read(&[word as u64])).collect(),
        None => column.slice::<i128>().unwrap_or_default().to_vec(),
    }
}

/// One cell of each of some groups, which are entries among `words`.
pub struct Cells<'a, W = &'a mut Pages> {
    pub words: W,
    /// The cell's first word in an entry.
    pub first: usize,
    pub width: Width,
    pub groups: &'a [u32],
}

impl Cells<'_, &Pages> {
    pub fn values(&self) -> Vec<i128> {
        self.groups.iter().map(|&group| self.width.read(&self.words.at(group)[self.first..])).collect()
    }

    /// The same in the type of their width.
    pub fn column(&self) -> Column {
        let narrow = self.groups.iter().map(|&group| self.words.at(group)[self.first] as i64);
        match self.width {
            Width::Narrow => Column::new(DataType::I8, Vec::from_iter(narrow)),
            Width::Wide => Column::new(WIDE, self.values()),
        }
    }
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
            (Self::Count, _) | (_, None | Some(Values::Bytes(_) | Values::Blobs(_))) => {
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

    /// The cells of whole groups, from the cells of their parts and the first part of each.
    pub fn join(self, mut cells: Vec<i128>, starts: &[u32], name: &str) -> Result<Vec<i128>> {
        if cells.len() > starts.len() {
            self.apply(Neighbours { cells: &mut cells, starts }, name)?;
            cells.truncate(starts.len());
        }
        Ok(cells)
    }

    #[inline(always)]
    fn add(self, values: impl Iterator<Item = i128>, column: Option<&Column>, cells: Cells, name: &str) -> Result<()> {
        self.apply(Rows { values, column, cells }, name)
    }

    #[inline(always)]
    fn apply(self, pairs: impl Pairs, name: &str) -> Result<()> {
        let mut overflowed = false;
        match self {
            Self::Count | Self::Sum => pairs.each(|cell, value| {
                let (sum, wrapped) = cell.overflowing_add(value);
                overflowed |= wrapped | (sum == EMPTY);
                sum
            }),
            Self::Minimum => pairs.each(i128::min),
            Self::Maximum => pairs.each(i128::max),
            Self::FloatSum => pairs.each(|cell, value| {
                let ((left, left_error), (right, right_error)) = (float_parts(cell), float_parts(value));
                let sum = left + right;
                let taken = sum - left;
                float_cell(sum, left_error + right_error + ((left - (sum - taken)) + (right - taken)))
            }),
        }
        if overflowed { Err(sum_overflow(name)) } else { Ok(()) }
    }
}

/// The error of an exact sum that no exact type holds. It is added up exactly whatever the result's type.
pub fn sum_overflow(name: &str) -> Diagnostic {
    Diagnostic::error("overflow", format!("the sum in {name} has more than 38 digits"))
        .help("convert the column to a float first")
}

/// Cells, and what is to be folded into them.
trait Pairs {
    /// `combine` never gets an empty cell.
    fn each(self, combine: impl FnMut(i128, i128) -> i128);
}

/// The parts of groups. The whole groups take the first places.
struct Neighbours<'a> {
    cells: &'a mut [i128],
    starts: &'a [u32],
}

impl Pairs for Neighbours<'_> {
    #[inline(always)]
    fn each(self, mut combine: impl FnMut(i128, i128) -> i128) {
        let Self { cells, starts } = self;
        for (group, &start) in starts.iter().enumerate() {
            let end = starts.get(group + 1).map_or(cells.len(), |&end| end as usize);
            let parts = cells[start as usize..end].iter().copied().filter(|&part| part != EMPTY);
            cells[group] = parts.reduce(&mut combine).unwrap_or(EMPTY);
        }
    }
}

/// A value for each row, unless the column is NULL there, and the cell of each row's group.
struct Rows<'a, 'b, V> {
    values: V,
    column: Option<&'a Column>,
    cells: Cells<'b>,
}

impl<V: Iterator<Item = i128>> Pairs for Rows<'_, '_, V> {
    #[inline(always)]
    fn each(self, mut combine: impl FnMut(i128, i128) -> i128) {
        let Self { values, column, cells: Cells { words, first, width, groups } } = self;
        let rows = groups.iter().copied().zip(values);
        match width {
            Width::Narrow => valid(rows, column, |(group, value)| {
                let word = &mut words.at_mut(group)[first];
                let cell = *word as i64;
                *word = if cell == i64::MIN { value } else { combine(cell.into(), value) } as u64;
            }),
            Width::Wide => valid(rows, column, |(group, value)| {
                let words = &mut words.at_mut(group)[first..first + 2];
                let cell = Width::Wide.read(words);
                let cell = if cell == EMPTY { value } else { combine(cell, value) };
                words.copy_from_slice(&[(cell >> 64) as u64, cell as u64]);
            }),
        }
    }
}

/// Visits the rows in which the column, if there is one, is not NULL.
#[inline(always)]
fn valid<T>(rows: impl Iterator<Item = T>, column: Option<&Column>, mut visit: impl FnMut(T)) {
    match column.and_then(Column::nulls) {
        None => rows.for_each(visit),
        Some(nulls) => rows.zip(nulls.iter()).filter(|(_, valid)| *valid).for_each(|(row, _)| visit(row)),
    }
}

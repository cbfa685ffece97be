//! The running value of one aggregate in one group. Every kind fits 128 bits, and two can be combined into one.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_types::{Column, DataType, Layout, Values, ordered_bits};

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

    /// The cells that start at these words.
    pub fn column(self, words: &[u64], starts: &[u32]) -> Column {
        let starts = starts.iter().map(|&start| start as usize);
        match self {
            Self::Narrow => Column::new(DataType::I8, Vec::from_iter(starts.map(|start| words[start] as i64))),
            Self::Wide => Column::new(WIDE, Vec::from_iter(starts.map(|start| Self::Wide.read(&words[start..])))),
        }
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

/// The cells in a column that [`Width::column`] made.
pub fn cells_of(column: &Column) -> Vec<i128> {
    match column.slice::<i64>() {
        Some(narrow) => narrow.iter().map(|&word| Width::Narrow.read(&[word as u64])).collect(),
        None => column.slice::<i128>().unwrap_or_default().to_vec(),
    }
}

/// The cell of each row's group, among cells that lie `stride` words apart.
pub struct Cells<'a> {
    pub words: &'a mut [u64],
    pub stride: usize,
    pub width: Width,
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

    /// The cells of `count` whole groups, from the cells of their parts and the group of each part.
    pub fn join(self, parts: Vec<i128>, groups: &[u32], count: usize, name: &str) -> Result<Vec<i128>> {
        if parts.len() == count {
            return Ok(parts);
        }
        let (groups, parts): (Vec<u32>, Vec<i128>) =
            groups.iter().copied().zip(parts).filter(|(_, cell)| *cell != EMPTY).unzip();
        let (mut words, width) = (Width::Wide.empty().repeat(count), Width::Wide);
        self.add(parts.into_iter(), None, Cells { words: &mut words, stride: 2, width, groups: &groups }, name)?;
        Ok(words.chunks_exact(2).map(|cell| width.read(cell)).collect())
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
        if overflowed { Err(sum_overflow(name)) } else { Ok(()) }
    }
}

/// The error of an exact sum that no exact type holds. It is added up exactly whatever the result's type.
pub fn sum_overflow(name: &str) -> Diagnostic {
    Diagnostic::error("overflow", format!("the sum in {name} has more than 38 digits"))
        .help("convert the column to a float first")
}

#[inline(always)]
fn each(
    values: impl Iterator<Item = i128>,
    column: Option<&Column>,
    cells: Cells,
    mut combine: impl FnMut(i128, i128) -> i128,
) {
    let Cells { words, stride, width, groups } = cells;
    let rows = groups.iter().map(|&group| group as usize * stride).zip(values);
    match width {
        Width::Narrow => valid(rows, column, |(at, value)| {
            let cell = words[at] as i64;
            words[at] = if cell == i64::MIN { value } else { combine(cell.into(), value) } as u64;
        }),
        Width::Wide => valid(rows, column, |(at, value)| {
            let words = &mut words[at..at + 2];
            let cell = Width::Wide.read(words);
            let cell = if cell == EMPTY { value } else { combine(cell, value) };
            words.copy_from_slice(&[(cell >> 64) as u64, cell as u64]);
        }),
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

//! Binds one output of an Aggregate: its keys, the cells that its groups need, and how each column is finished.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_host::Binder;
use rowmill_model::components::{AggregateColumn, Operation};
use rowmill_types::{
    BooleanBuffer, Cast, Column, ColumnId, Conventions, DataType, Failure, Fault, Field, Layout, NullBuffer, Rounding,
    Schema, SortKey, decimal, from_ordered_bits,
};

use super::cell::{EMPTY, Fold, Width, float_sum, sum_overflow};
use crate::sort::key_column;

/// What one output groups by and computes.
pub struct Plan {
    pub keys: Vec<SortKey<Field>>,
    pub cells: Vec<Cell>,
    pub columns: Vec<Finisher>,
    pub conventions: Conventions,
}

/// One running value of each group.
#[derive(Clone)]
pub struct Cell {
    pub fold: Fold,
    pub width: Width,
    pub feed: Feed,
    /// The output column that it is for.
    pub name: String,
}

/// What is folded into a cell.
#[derive(Clone, PartialEq)]
pub enum Feed {
    Rows,
    Values(ColumnId),
    DistinctValues(SortKey<Field>),
}

/// Makes an output column from a key or from cells.
pub struct Finisher {
    pub field: Field,
    operation: Operation,
    source: DataType,
    /// The position of its key or its cell, and of the count of an average.
    at: (usize, usize),
}

impl Plan {
    pub fn bind(columns: &[AggregateColumn], binder: &mut Binder) -> Result<(Self, Schema)> {
        let mut plan =
            Self { keys: Vec::new(), cells: Vec::new(), columns: Vec::new(), conventions: binder.conventions() };
        let mut schema = Schema::default();
        for AggregateColumn { operation, source, flags, column } in columns {
            let source = source
                .as_ref()
                .filter(|_| *operation != Operation::CountAll)
                .map(|source| binder.column(source))
                .transpose()?;
            let refuse = |reason: String| Diagnostic::error("type-mismatch", reason).at(column.place.clone());
            let from = source.map_or(DataType::Null, |source| source.data_type);
            let mut cell = |fold: Fold, feed: Feed| {
                let same = plan.cells.iter().position(|cell| cell.fold == fold && cell.feed == feed);
                plan.cells.extend(same.is_none().then(|| Cell {
                    fold,
                    width: Width::of(fold, from),
                    feed,
                    name: column.name.clone(),
                }));
                same.unwrap_or(plan.cells.len() - 1)
            };
            let key = |source| {
                Ok::<_, Diagnostic>(SortKey { column: key_column(source)?.clone(), descending: false, flags: *flags })
            };
            let sum = if from.is_float() { Fold::FloatSum } else { Fold::Sum };
            let (natural, at) = match (operation, source) {
                (Operation::CountAll, _) => (DataType::I8, (cell(Fold::Count, Feed::Rows), 0)),
                (_, None) => return Err(refuse(format!("{} has no column to aggregate", column.name))),
                (Operation::GroupBy, Some(source)) => {
                    plan.keys.push(key(source)?);
                    (from, (plan.keys.len() - 1, 0))
                }
                (Operation::Count, Some(source)) => (DataType::I8, (cell(Fold::Count, Feed::Values(source.id)), 0)),
                (Operation::CountDistinct, Some(source)) => {
                    (DataType::I8, (cell(Fold::Count, Feed::DistinctValues(key(source)?)), 0))
                }
                (Operation::Sum, Some(source)) if from.is_number() => {
                    (sum_type(from), (cell(sum, Feed::Values(source.id)), 0))
                }
                (Operation::Average, Some(source)) if from.is_number() => (
                    average_type(from),
                    (cell(sum, Feed::Values(source.id)), cell(Fold::Count, Feed::Values(source.id))),
                ),
                (Operation::Minimum | Operation::Maximum, Some(source))
                    if from.is_number() || from.is_temporal() || from == DataType::Bool =>
                {
                    (
                        from,
                        (
                            cell(
                                if *operation == Operation::Minimum { Fold::Minimum } else { Fold::Maximum },
                                Feed::Values(source.id),
                            ),
                            0,
                        ),
                    )
                }
                (Operation::Sum | Operation::Average, Some(source)) => {
                    return Err(refuse(format!("a sum or an average needs a number, and {} is {from}", source.name)));
                }
                (_, Some(source)) => {
                    return Err(refuse(format!(
                        "a minimum or a maximum needs a number, a date or a time, and {} is {from}",
                        source.name
                    )));
                }
            };
            let field = binder.add_to(&mut schema, column, natural);
            binder.cast(natural, &field, &column.place)?;
            plan.columns.push(Finisher { field, operation: *operation, source: from, at });
        }
        Ok((plan, schema))
    }

    /// The input columns that it reads.
    pub fn reads(&self) -> impl Iterator<Item = ColumnId> {
        let fed = self.cells.iter().filter_map(|cell| match &cell.feed {
            Feed::Rows => None,
            Feed::Values(id) => Some(*id),
            Feed::DistinctValues(key) => Some(key.column.id),
        });
        self.keys.iter().map(|key| key.column.id).chain(fed)
    }
}

fn sum_type(from: DataType) -> DataType {
    match from {
        DataType::UI8 | DataType::Cy => from,
        _ if from.is_float() => DataType::R8,
        _ if from.is_integer() => DataType::I8,
        _ => DataType::Numeric { precision: 38, scale: from.scale() },
    }
}

fn average_type(from: DataType) -> DataType {
    let room = 38 - (from.precision().unwrap_or(0) - from.scale());
    if from.is_decimal() {
        DataType::Numeric { precision: 38, scale: from.scale().max(6).min(room) }
    } else {
        DataType::R8
    }
}

/// `sum / count` times ten to the power `shift`, rounded once, or `None` if that overflows.
fn mean(sum: i128, count: i128, shift: i32, rounding: Rounding) -> Option<i128> {
    if shift == 0 {
        return Some(decimal::divide(sum, count, rounding));
    }
    // The whole part and the rest are scaled apart, so that a large sum does not overflow on the way.
    let (whole, rest) = (sum / count, sum % count);
    if shift > 0 {
        let scaled = |value| decimal::shift(value, shift, rounding);
        return scaled(whole)?.checked_add(decimal::divide(scaled(rest)?, count, rounding));
    }
    // With a rest, what looks like a half is more than that.
    decimal::shift(
        whole,
        shift,
        if rest != 0 && rounding == Rounding::HalfEven { Rounding::HalfAway } else { rounding },
    )
}

impl Finisher {
    /// The column, from the keys and the cells of whole groups.
    pub fn finish(&self, keys: &[Column], cells: &[Vec<i128>], conventions: Conventions) -> Result<Column> {
        let (to, name) = (self.field.data_type, &self.field.name);
        let own = || cells[self.at.0].iter().map(|&cell| if cell == EMPTY { 0 } else { cell });
        let exact = |scale| DataType::Numeric { precision: 38, scale };
        let counts = || cells[self.at.1].iter().map(|&count| count.max(1));
        let fits = |value: i128| value.unsigned_abs() < decimal::POWERS[38].unsigned_abs();
        let floats = |values: Vec<f64>| match values.iter().all(|value| value.is_finite()) {
            true => Ok(Column::new(DataType::R8, values)),
            false => Err(Diagnostic::error("overflow", format!("the sum in {name} is too large for a float"))
                .help("convert the column to a larger unit first, by dividing it")),
        };
        let column = match (self.operation, self.source.layout()) {
            // Both zeros are one group, which shows 0 whichever came first.
            (Operation::GroupBy, _) if let Some(values) = keys[self.at.0].slice::<f64>() => {
                Column::new(self.source, values.iter().map(|value| value + 0.0).collect::<Vec<_>>())
                    .with_nulls(keys[self.at.0].nulls().cloned())
            }
            (Operation::GroupBy, _) => keys[self.at.0].clone(),
            (Operation::Count | Operation::CountAll | Operation::CountDistinct, _) => {
                Column::new(DataType::I8, own().map(|count| count as i64).collect::<Vec<_>>())
            }
            (Operation::Sum, Layout::Float) => floats(own().map(float_sum).collect())?,
            (Operation::Average, Layout::Float) => {
                floats(own().zip(counts()).map(|(sum, count)| float_sum(sum) / count as f64).collect())?
            }
            (Operation::Sum, _) => {
                if !own().all(fits) {
                    return Err(sum_overflow(name));
                }
                Column::new(exact(self.source.scale()), own().collect::<Vec<_>>())
            }
            (Operation::Average, _) if to.is_exact() => {
                let shift = i32::from(to.scale()) - i32::from(self.source.scale());
                let rounding = conventions.rounding.into_type(to);
                let mean = |(sum, count)| mean(sum, count, shift, rounding).filter(|&mean| fits(mean));
                let means: Option<Vec<i128>> = own().zip(counts()).map(mean).collect();
                Column::new(
                    exact(to.scale()),
                    means.ok_or_else(|| Failure::new(0, Fault::Overflow(to), "the average").diagnostic(name))?,
                )
            }
            (Operation::Average, _) => floats(
                own()
                    .zip(counts())
                    .map(|(sum, count)| decimal::to_float(sum, self.source.scale()) / count as f64)
                    .collect(),
            )?,
            (_, Layout::Float) => {
                Column::new(self.source, own().map(|bits| from_ordered_bits(bits as i64)).collect::<Vec<_>>())
            }
            (_, Layout::Wide) => Column::new(self.source, own().collect::<Vec<_>>()),
            (..) => Column::new(self.source, own().map(|value| value as i64).collect::<Vec<_>>()),
        };
        let column = match self.operation {
            Operation::GroupBy | Operation::Count | Operation::CountAll | Operation::CountDistinct => column,
            _ => {
                let cells = &cells[self.at.0];
                column.with_nulls(Some(NullBuffer::new(BooleanBuffer::collect_bool(cells.len(), |at| {
                    cells[at] != EMPTY
                }))))
            }
        };
        Cast::new(to, conventions).apply(&column).clean().map_err(|mut failure| {
            failure.value = format!("{} in {name}", failure.value).into();
            failure.diagnostic(name)
        })
    }
}

//! Casts among Booleans, exact numbers and floats.

use crate::decimal::{self, POWERS, significant_digits};
use crate::{Column, Computed, DataType, Fault, Layout, Miss, Native, Rounding, Values, vectorized};

/// `value` if the exact type `to` holds it. `None` stands for a value too large for any type.
#[inline]
pub fn fit(value: Option<i128>, to: DataType) -> Result<i128, Fault> {
    fit_range(value, to.range().unwrap_or_default(), to)
}

#[inline(always)]
fn fit_range(value: Option<i128>, (least, most): (i128, i128), to: DataType) -> Result<i128, Fault> {
    match value {
        Some(value) if (value >= least) & (value <= most) => Ok(value),
        Some(..0) if to.is_unsigned() => Err(Fault::SignMismatch(to)),
        _ => Err(Fault::Overflow(to)),
    }
}

#[inline(always)]
fn map<I: Copy, T: Native>(column: &Column, values: &[I], to: DataType, f: impl Fn(I) -> Result<T, Fault>) -> Computed {
    let kernel = |&value: &I| f(value).map_err(Miss::Fault);
    Computed::map(to, values.iter(), column.nulls().cloned(), kernel, |row| column.quote(row))
}

/// Maps values to an exact type in either of its layouts, checking its range.
#[inline(always)]
fn to_exact<I: Copy>(column: &Column, values: &[I], to: DataType, f: impl Fn(I) -> Option<i128>) -> Computed {
    let range = to.range().unwrap_or_default();
    match to.layout() {
        Layout::Wide => map(column, values, to, |value| fit_range(f(value), range, to)),
        _ => map(column, values, to, |value| fit_range(f(value), range, to).map(|value| value as i64)),
    }
}

fn narrow_float(value: f64, to: DataType) -> Result<f64, Fault> {
    let value = if to == DataType::R4 { f64::from(value as f32) } else { value };
    if value.is_finite() { Ok(value) } else { Err(Fault::Overflow(to)) }
}

pub fn cast(column: &Column, to: DataType, rounding: Rounding) -> Computed {
    let from = column.data_type();
    let rounding = rounding.into_type(to);
    match column.values() {
        // True is -1, which in an unsigned type is every bit set.
        Values::Int(values) if from == DataType::Bool && to.is_unsigned() => {
            to_exact(column, values, to, |value| Some(to.range()?.1 * i128::from(value)))
        }
        Values::Int(values) if from == DataType::Bool => {
            let signed: Vec<i64> = values.iter().map(|value| -value).collect();
            cast(&Column::new(DataType::I8, signed).with_nulls(column.nulls().cloned()), to, rounding)
        }
        Values::Int(values) if to.layout() == Layout::Int && from.scale() == to.scale() && all_fit(values, to) => {
            column.retyped(to).into()
        }
        Values::Int(values) => from_exact(column, values, to, rounding),
        Values::Wide(values) => from_exact(column, values, to, rounding),
        Values::Float(values) => from_float(column, values, to, rounding),
        Values::Bytes(_) | Values::Blobs(_) => Column::null(to, column.len()).into(),
    }
}

fn all_fit(values: &[i64], to: DataType) -> bool {
    to.range().is_some_and(|(least, most)| {
        let (least, most) = (least as i64, most as i64);
        vectorized!(values.iter().fold(true, |fit, &value| fit & (value >= least) & (value <= most)))
    })
}

fn from_exact<I: Copy + Into<i128>>(column: &Column, values: &[I], to: DataType, rounding: Rounding) -> Computed {
    let scale = column.data_type().scale();
    match i32::from(to.scale()) - i32::from(scale) {
        _ if to == DataType::Bool => map(column, values, to, |value| Ok(i64::from(value.into() != 0))),
        _ if to.is_float() => map(column, values, to, |value| narrow_float(decimal::to_float(value.into(), scale), to)),
        0 => to_exact(column, values, to, |value| Some(value.into())),
        shift => {
            let power = POWERS[shift.unsigned_abs() as usize];
            match shift > 0 {
                true => to_exact(column, values, to, |value| decimal::multiply(value.into(), power)),
                false => to_exact(column, values, to, |value| Some(decimal::divide(value.into(), power, rounding))),
            }
        }
    }
}

fn from_float(column: &Column, values: &[f64], to: DataType, rounding: Rounding) -> Computed {
    match to {
        DataType::Bool => map(column, values, to, |value| Ok(i64::from(value != 0.0))),
        _ if to.is_float() => map(column, values, to, |value| narrow_float(value, to)),
        _ if to.is_integer() => to_exact(column, values, to, |value| {
            let whole = if rounding == Rounding::HalfAway { value.round() } else { value.round_ties_even() };
            whole.is_finite().then(|| if whole.abs() < 9e18 { i128::from(whole as i64) } else { whole as i128 })
        }),
        _ => {
            // As in OLE Automation, only the digits that the float is sure of count, so 0.29 is not cut to 0.28.
            let count = if column.data_type() == DataType::R4 { 7 } else { 15 };
            to_exact(column, values, to, |value| {
                if value == 0.0 || !value.is_finite() {
                    return value.is_finite().then_some(0);
                }
                let (digits, first) = significant_digits(value.abs(), count);
                let signed = if value < 0.0 { -i128::from(digits) } else { i128::from(digits) };
                decimal::shift(signed, first + 1 - count as i32 + i32::from(to.scale()), rounding)
            })
        }
    }
}

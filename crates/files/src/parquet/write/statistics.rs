//! The least and greatest value of a column chunk, by which readers skip it.

use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::file::statistics::{Statistics, ValueStatistics};

use super::plain;
use crate::parquet::mapping::Form;

/// The most bytes of a bound.
const LONGEST: usize = 64;

/// The least and the greatest of some plain values, plainly encoded, so that the bounds of bounds are those of all.
/// A long value is cut, but stays longer than [`LONGEST`].
pub fn bounds(values: &[u8], form: Form) -> Vec<u8> {
    let found = match form {
        Form::Boolean | Form::Uuid => extremes(values, form, |value| value),
        Form::Int32 => extremes(values, form, |value| i32::from_le_bytes(array(value))),
        Form::UInt32 => extremes(values, form, |value| u32::from_le_bytes(array(value))),
        Form::Int64 => extremes(values, form, |value| i64::from_le_bytes(array(value))),
        Form::UInt64 => extremes(values, form, |value| u64::from_le_bytes(array(value))),
        Form::Float => extremes(values, form, |value| total_order(f32::from_le_bytes(array(value)).into())),
        Form::Double => extremes(values, form, |value| total_order(f64::from_le_bytes(array(value)))),
        Form::Decimal => extremes(values, form, |value| i128::from_be_bytes(array(value))),
        // The first byte decides most comparisons.
        Form::Bytes => extremes(values, form, |value| (value.get(4).copied(), &value[4..])),
    };
    let cut = |value: &[u8]| match form {
        Form::Bytes if value.len() > 4 + LONGEST => {
            [&(LONGEST as u32 + 1).to_le_bytes(), &value[4..=4 + LONGEST]].concat()
        }
        _ => value.to_vec(),
    };
    found.into_iter().flatten().flat_map(cut).collect()
}

#[inline(always)]
fn extremes<'a, K: Ord + Copy>(values: &'a [u8], form: Form, key: impl Fn(&'a [u8]) -> K) -> Option<[&'a [u8]; 2]> {
    let mut found = None;
    plain::each(
        values,
        form,
        #[inline(always)]
        |value| {
            let candidate = (key(value), value);
            let [least, greatest] = found.get_or_insert([candidate; 2]);
            if candidate.0 < least.0 {
                *least = candidate;
            } else if candidate.0 > greatest.0 {
                *greatest = candidate;
            }
        },
    );
    found.map(|pair| pair.map(|(_, value)| value))
}

fn array<const N: usize>(value: &[u8]) -> [u8; N] {
    value.try_into().unwrap_or([0; N])
}

/// IEEE 754's total order, in which a NaN lies beyond every number.
fn total_order(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

/// The statistics of a chunk with these [`bounds`].
pub fn of(bounds: &[u8], form: Form, nulls: u64) -> Statistics {
    let mut pair = Vec::new();
    plain::each(bounds, form, |value| pair.push(value));
    match form {
        Form::Boolean => Statistics::Boolean(exact(&pair, nulls, |value| value == [1])),
        Form::Int32 | Form::UInt32 => Statistics::Int32(exact(&pair, nulls, |value| i32::from_le_bytes(array(value)))),
        Form::Int64 | Form::UInt64 => Statistics::Int64(exact(&pair, nulls, |value| i64::from_le_bytes(array(value)))),
        Form::Float => Statistics::Float(floats(&pair, nulls, |value| f32::from_le_bytes(array(value)))),
        Form::Double => Statistics::Double(floats(&pair, nulls, |value| f64::from_le_bytes(array(value)))),
        Form::Decimal | Form::Uuid => {
            Statistics::FixedLenByteArray(exact(&pair, nulls, |value| FixedLenByteArray::from(value.to_vec())))
        }
        Form::Bytes => Statistics::ByteArray(shortened(&pair, nulls)),
    }
}

fn exact<T>(pair: &[&[u8]], nulls: u64, decode: impl Fn(&[u8]) -> T) -> ValueStatistics<T> {
    let bound = |at: usize| pair.get(at).map(|value| decode(value));
    ValueStatistics::new(bound(0), bound(1), None, Some(nulls), false)
}

/// A chunk with a NaN gets no bounds.
fn floats<T: Into<f64>>(pair: &[&[u8]], nulls: u64, decode: impl Fn(&[u8]) -> T) -> ValueStatistics<T> {
    match pair.iter().any(|value| decode(value).into().is_nan()) {
        true => exact(&[], nulls, decode),
        false => exact(pair, nulls, decode).with_nan_count(Some(0)),
    }
}

/// A long bound ends at an ASCII character, so that text stays UTF-8. In the upper one, that character is raised.
fn shortened(pair: &[&[u8]], nulls: u64) -> ValueStatistics<ByteArray> {
    let bound = |at: usize| {
        let mut value = pair.get(at)?[4..].to_vec();
        let is_exact = value.len() <= LONGEST;
        if !is_exact {
            let last = value[..LONGEST].iter().rposition(|&byte| byte < 0x7f)?;
            value.truncate(last + 1);
            value[last] += u8::from(at == 1);
        }
        Some((ByteArray::from(value), is_exact))
    };
    match bound(0).zip(bound(1)) {
        Some((least, greatest)) => ValueStatistics::new(Some(least.0), Some(greatest.0), None, Some(nulls), false)
            .with_min_is_exact(least.1)
            .with_max_is_exact(greatest.1),
        None => ValueStatistics::new(None, None, None, Some(nulls), false),
    }
}

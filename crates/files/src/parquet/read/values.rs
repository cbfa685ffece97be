//! Turns stored values into those of an SSIS type, failing the rows that the type cannot hold.

use parquet::basic::TimeUnit;
use rowmill_types::calendar::{self, DAY, FIRST_DAY, LAST_DAY};
use rowmill_types::{
    Cast, Column, Computed, Conventions, DataType, Failure, Fault, Layout, Miss, NullBuffer, Span, Texts, Values,
};

use super::file::Found;
use crate::parquet::mapping::Meaning;

/// The values of a column in the type of `cast`.
pub fn convert(stored: &Column, found: Found, cast: &Cast) -> Computed {
    let mut computed = interpret(stored, found.meaning);
    // A recorded length is no reason to fail a row that fits the declared one.
    if found.data_type.length().is_none() {
        computed = computed.then(|values| Cast::new(found.data_type, Conventions::CONVENTIONAL).apply(values));
    }
    computed.then(|values| cast.apply(values))
}

fn interpret(stored: &Column, Meaning { data_type: to, unit }: Meaning) -> Computed {
    let nanoseconds = |count: i128| (i64::try_from(count.div_euclid(100)).ok(), count % 100 != 0);
    match (stored.values(), unit) {
        _ if to == DataType::Null => Column::null(to, stored.len()).into(),
        (Values::Wide(counts), _) => times(stored, counts.iter().map(|&count| nanoseconds(count)), to),
        (Values::Int(counts), Some(unit)) => {
            let ticks = |&count: &i64| match unit {
                TimeUnit::MILLIS => (count.checked_mul(10_000), false),
                TimeUnit::MICROS => (count.checked_mul(10), false),
                TimeUnit::NANOS => (Some(count.div_euclid(100)), count % 100 != 0),
            };
            times(stored, counts.iter().map(ticks), to)
        }
        (Values::Int(values), None) => match to {
            DataType::Bool | DataType::I4 | DataType::I8 => stored.retyped(to).into(),
            DataType::UI4 => exact(stored, values.iter().map(|&value| Some((value as u32).into())), to),
            DataType::UI8 => exact(stored, values.iter().map(|&value| Some((value as u64).into())), to),
            _ => exact(stored, values.iter().map(|&value| Some(value.into())), to),
        },
        // SSIS has no NaN and no infinity.
        (Values::Float(values), _) => {
            let finite = |&value: &f64| if value.is_finite() { Ok(value) } else { Err(Fault::Overflow(to).into()) };
            Computed::map(to, values.iter(), stored.nulls().cloned(), finite, |row| values[row].to_string())
        }
        (Values::Bytes(texts), _) if to.is_text() => text(stored, texts, to),
        (Values::Bytes(texts), _) if !to.is_binary() => exact(stored, texts.iter().map(big_endian), to),
        (Values::Bytes(_) | Values::Blobs(_), _) => stored.retyped(to).into(),
    }
}

/// A number with a sign in any number of bytes, the highest first.
fn big_endian(bytes: &[u8]) -> Option<i128> {
    let sign = -i128::from(bytes.first()? >> 7);
    let (high, low) = bytes.split_at(bytes.len().saturating_sub(16));
    let value = low.iter().fold(sign, |value, &byte| value << 8 | i128::from(byte));
    (high.iter().all(|&byte| byte == sign as u8) && (value < 0) == (sign < 0)).then_some(value)
}

/// Integers, decimals, dates and GUIDs. `None` is a value too large for any of them.
#[inline(always)]
fn exact(stored: &Column, values: impl ExactSizeIterator<Item = Option<i128>>, to: DataType) -> Computed {
    let (least, most) = match to {
        DataType::DbDate => (FIRST_DAY.into(), LAST_DAY.into()),
        _ => to.range().unwrap_or((i128::MIN, i128::MAX)),
    };
    let fit =
        |value: Option<i128>| value.filter(|value| (least..=most).contains(value)).ok_or(Fault::Overflow(to).into());
    store(stored, values, to, fit)
}

/// Times and timestamps, each as its ticks and whether it had something finer.
#[inline(always)]
fn times(stored: &Column, values: impl ExactSizeIterator<Item = (Option<i64>, bool)>, to: DataType) -> Computed {
    let range = if to.has_date() { FIRST_DAY * DAY..(LAST_DAY + 1) * DAY } else { 0..DAY };
    let is_zoned = matches!(to, DataType::DbTimestampOffset { .. });
    store(stored, values, to, |(ticks, is_finer)| {
        let ticks = ticks.filter(|ticks| range.contains(ticks)).ok_or(Fault::Overflow(to))?;
        let value = if is_zoned { calendar::zoned(ticks, 0) } else { ticks.into() };
        if is_finer { Err(Miss::Cut(value, Fault::FractionCut(to))) } else { Ok(value) }
    })
}

/// Runs a kernel, and keeps its values in the layout of `to`.
#[inline(always)]
fn store<I>(
    stored: &Column,
    values: impl ExactSizeIterator<Item = I>,
    to: DataType,
    kernel: impl Fn(I) -> Result<i128, Miss<i128>>,
) -> Computed {
    let (nulls, quote) = (stored.nulls().cloned(), |row| format!("the stored value {}", stored.quote(row)));
    if to.layout() == Layout::Wide {
        return Computed::map(to, values, nulls, kernel, quote);
    }
    let narrow = |value| kernel(value).map(|value| value as i64).map_err(|miss| miss.map(|value| value as i64));
    Computed::map(to, values, nulls, narrow, quote)
}

/// Text, which must be UTF-8.
fn text(stored: &Column, texts: &Texts, to: DataType) -> Computed {
    let is_text = |value: &[u8]| simdutf8::basic::from_utf8(value).is_ok();
    if texts.is_ascii() || texts.iter().all(is_text) {
        return stored.retyped(to).into();
    }
    let valid: NullBuffer = texts.iter().map(is_text).collect();
    let spans = texts.spans().iter().zip(&valid).map(|(&span, valid)| if valid { span } else { Span::default() });
    let invalid = (0..texts.len()).filter(|&row| valid.is_null(row));
    Computed {
        column: Column::new(to, texts.with_spans(spans.collect()))
            .with_nulls(NullBuffer::union(stored.nulls(), Some(&valid))),
        failures: invalid.map(|row| Failure::new(row, Fault::Invalid(to), stored.quote(row))).collect(),
    }
}

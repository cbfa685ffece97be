//! Values in Parquet's plain encoding, which is all that the later steps know of them.

use parquet::basic::TimeUnit;
use rowmill_types::{Column, Conventions, NullBuffer, Printer, Texts, Values};

use crate::parquet::mapping::{Form, Mapping};

/// Some rows of one column.
pub struct Plain {
    /// The values that are not NULL. A Boolean has a whole byte until it reaches its page.
    pub bytes: Vec<u8>,
    pub rows: usize,
    pub nulls: Option<NullBuffer>,
}

impl Plain {
    /// Encodes a column that is all in memory, or gives the first row whose timestamp the mapping cannot hold.
    pub fn encode(column: &Column, mapping: &Mapping) -> Result<Self, usize> {
        let present: Option<Vec<u32>> =
            column.nulls().map(|nulls| nulls.valid_indices().map(|row| row as u32).collect());
        let dense = present.as_ref().map_or_else(|| column.clone(), |rows| column.take(rows));
        let bytes = match (dense.values(), mapping.form, mapping.unit()) {
            (Values::Int(ticks), _, Some(unit)) => {
                in_unit(ticks, unit).map_err(|at| present.map_or(at, |rows| rows[at] as usize))?
            }
            (Values::Bytes(texts), ..) => with_lengths(texts),
            (Values::Blobs(_), ..) => return Err(0),
            (_, Form::Bytes, _) => with_lengths(&Printer::new(Conventions::CONVENTIONAL).texts(&dense)),
            (Values::Int(values), Form::Boolean, _) => fixed(values, |value| [value as u8]),
            (Values::Int(values), Form::Int32 | Form::UInt32, _) => fixed(values, |value| (value as u32).to_le_bytes()),
            (Values::Int(values), Form::Decimal, _) => fixed(values, |value| i128::from(value).to_be_bytes()),
            (Values::Int(values), ..) => fixed(values, i64::to_le_bytes),
            (Values::Wide(values), Form::UInt64, _) => fixed(values, |value| (value as u64).to_le_bytes()),
            (Values::Wide(values), ..) => fixed(values, i128::to_be_bytes),
            (Values::Float(values), Form::Float, _) => fixed(values, |value| (value as f32).to_le_bytes()),
            (Values::Float(values), ..) => fixed(values, f64::to_le_bytes),
        };
        Ok(Self { bytes, rows: column.len(), nulls: column.nulls().cloned() })
    }

    /// The number of NULLs.
    pub fn null_count(&self) -> usize {
        self.nulls.as_ref().map_or(0, NullBuffer::null_count)
    }

    /// Keeps the first `rows` rows, and returns the others.
    pub fn split_off(&mut self, rows: usize, form: Form) -> Self {
        let others = std::mem::replace(&mut self.rows, rows) - rows;
        let nulls = self.nulls.as_ref().map(|nulls| nulls.slice(rows, others));
        self.nulls = self.nulls.as_ref().map(|nulls| nulls.slice(0, rows));
        let (mut left, mut end) = (rows - self.null_count(), 0);
        each(&self.bytes, form, |value| {
            end += if left > 0 { value.len() } else { 0 };
            left = left.saturating_sub(1);
        });
        Self { bytes: self.bytes.split_off(end), rows: others, nulls }
    }
}

/// Visits the bytes of each value, with its length if it has one. Each width gets a loop of its own.
#[inline(always)]
pub fn each<'a>(mut bytes: &'a [u8], form: Form, mut visit: impl FnMut(&'a [u8])) {
    match form {
        Form::Boolean => bytes.chunks(1).for_each(visit),
        Form::Int32 | Form::UInt32 | Form::Float => bytes.as_chunks::<4>().0.iter().for_each(|value| visit(value)),
        Form::Int64 | Form::UInt64 | Form::Double => bytes.as_chunks::<8>().0.iter().for_each(|value| visit(value)),
        Form::Decimal | Form::Uuid => bytes.as_chunks::<16>().0.iter().for_each(|value| visit(value)),
        Form::Bytes => {
            while let Some(len) = bytes.first_chunk() {
                let (value, rest) = bytes.split_at(4 + u32::from_le_bytes(*len) as usize);
                visit(value);
                bytes = rest;
            }
        }
    }
}

fn fixed<T: Copy, const N: usize>(values: &[T], encode: impl Fn(T) -> [u8; N]) -> Vec<u8> {
    values.iter().map(|&value| encode(value)).collect::<Vec<_>>().into_flattened()
}

/// Ticks as a count of another unit, or the position of the first that it cannot hold.
fn in_unit(ticks: &[i64], unit: TimeUnit) -> Result<Vec<u8>, usize> {
    let count = |ticks: i64| match unit {
        TimeUnit::NANOS => ticks.checked_mul(100),
        TimeUnit::MICROS => (ticks % 10 == 0).then_some(ticks / 10),
        TimeUnit::MILLIS => (ticks % 10_000 == 0).then_some(ticks / 10_000),
    };
    match ticks.iter().position(|&ticks| count(ticks).is_none()) {
        Some(at) => Err(at),
        None => Ok(fixed(ticks, |ticks| count(ticks).unwrap_or_default().to_le_bytes())),
    }
}

fn with_lengths(texts: &Texts) -> Vec<u8> {
    const SHORT: usize = 48;
    let (source, len) = (texts.bytes(), texts.total_len() + 4 * texts.len());
    let (mut bytes, mut at) = (vec![0; len + SHORT], 0);
    for span in texts.spans() {
        bytes[at..at + 4].copy_from_slice(&span.len.to_le_bytes());
        at += 4;
        // Texts are padded, so a short value takes one copy of a fixed size.
        match span.len as usize {
            ..=SHORT => bytes[at..at + SHORT].copy_from_slice(&source[span.start as usize..][..SHORT]),
            long => bytes[at..at + long].copy_from_slice(&source[span.range()]),
        }
        at += span.len as usize;
    }
    bytes.truncate(len);
    bytes
}

//! Columns into the rows of a COPY, and into parameters.

use bytes::{BufMut, BytesMut};
use rowmill_diagnostic::Diagnostic;
use rowmill_types::decimal::POWERS;
use rowmill_types::{Column, Conventions, DataType, Printer, Texts, Values, calendar};
use tokio_postgres::types::{Format, IsNull, ToSql, Type, to_sql_checked};

use super::types::{EPOCH, EPOCH_DAY};
use crate::convert::in_microseconds;
use crate::{Refusal, Rows, codes};

/// The start and the end of a binary COPY.
pub const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
pub const TRAILER: &[u8] = b"\xff\xff";

/// Refuses the first row with a NUL in its text, which the server has no way to store.
pub fn refuse_nul(rows: &Rows) -> Result<(), Refusal> {
    let first = |column: &Column| {
        let texts = column.texts().filter(|_| column.data_type().is_text())?;
        memchr::memchr(0, texts.unpadded())?;
        let row = (0..rows.len).find(|&row| !column.is_null(row) && texts.get(row).contains(&0))?;
        Some((row, column.quote(row)))
    };
    let Some((row, value)) = rows.columns.iter().filter_map(first).min() else { return Ok(()) };
    let message = format!("{value} has a NUL character, which PostgreSQL cannot store in text");
    Err(Refusal { problem: Diagnostic::error(codes::REFUSED_ROW, message), row: Some(row as u64) })
}

/// A column, ready to be written value by value.
enum Cells<'a> {
    Bool(&'a [i64]),
    I2(&'a [i64]),
    /// With what to take off.
    I4(&'a [i64], i64),
    I8(&'a [i64]),
    /// Ticks, with those of the epoch.
    Micros(&'a [i64], i64),
    Instant(&'a [i128]),
    R4(&'a [f64]),
    R8(&'a [f64]),
    Number(&'a [i64], u8),
    WideNumber(&'a [i128], u8),
    Guid(&'a [i128]),
    Bytes(&'a Texts),
}

impl<'a> Cells<'a> {
    /// `is_numeric` is whether the table's column is a NUMERIC, which every exact number can fill.
    fn new(column: &'a Column, is_numeric: bool) -> Option<Self> {
        Some(match (column.values(), column.data_type()) {
            (Values::Int(values), exact) if is_numeric && exact.is_exact() => Self::Number(values, exact.scale()),
            (Values::Wide(values), exact) if is_numeric && exact.is_exact() => Self::WideNumber(values, exact.scale()),
            _ if is_numeric => return None,
            (Values::Int(values), DataType::Bool) => Self::Bool(values),
            (Values::Int(values), DataType::I2) => Self::I2(values),
            (Values::Int(values), DataType::I4) => Self::I4(values, 0),
            (Values::Int(values), DataType::I8) => Self::I8(values),
            (Values::Int(values), DataType::DbDate) => Self::I4(values, EPOCH_DAY),
            (Values::Int(values), DataType::DbTime2 { .. }) => Self::Micros(values, 0),
            (Values::Int(values), DataType::DbTimestamp2 { .. }) => Self::Micros(values, EPOCH),
            (Values::Wide(values), DataType::DbTimestampOffset { .. }) => Self::Instant(values),
            (Values::Wide(values), DataType::Guid) => Self::Guid(values),
            (Values::Float(values), DataType::R4) => Self::R4(values),
            (Values::Float(values), _) => Self::R8(values),
            (Values::Bytes(texts), _) => Self::Bytes(texts),
            _ => return None,
        })
    }

    #[inline(always)]
    fn write(&self, row: usize, out: &mut Vec<u8>) {
        #[inline(always)]
        fn put<const N: usize>(bytes: [u8; N], out: &mut Vec<u8>) {
            out.extend_from_slice(&(N as u32).to_be_bytes());
            out.extend_from_slice(&bytes);
        }
        match *self {
            Self::Bool(values) => put([u8::from(values[row] != 0)], out),
            Self::I2(values) => put((values[row] as i16).to_be_bytes(), out),
            Self::I4(values, less) => put(((values[row] - less) as i32).to_be_bytes(), out),
            Self::I8(values) => put(values[row].to_be_bytes(), out),
            Self::Micros(values, epoch) => put((values[row] - epoch).div_euclid(10).to_be_bytes(), out),
            Self::Instant(values) => put((calendar::unzoned(values[row]).0 - EPOCH).div_euclid(10).to_be_bytes(), out),
            Self::R4(values) => put((values[row] as f32).to_be_bytes(), out),
            Self::R8(values) => put(values[row].to_be_bytes(), out),
            Self::Number(values, scale) => number(values[row].into(), scale, out),
            Self::WideNumber(values, scale) => number(values[row], scale, out),
            Self::Guid(values) => put(values[row].to_be_bytes(), out),
            Self::Bytes(texts) => {
                out.extend_from_slice(&texts.spans()[row].len.to_be_bytes());
                out.extend_from_slice(texts.get(row));
            }
        }
    }
}

/// Writes a NUMERIC: digits in base 10,000, with the point between two of them.
#[inline(always)]
fn number(value: i128, scale: u8, out: &mut Vec<u8>) {
    // Most values fit 64 bits, where division is several times as fast.
    let divide = |value: u128, by: u64| match u64::try_from(value) {
        Ok(value) => (u128::from(value / by), (value % by) as u16),
        Err(_) => (value / u128::from(by), (value % u128::from(by)) as u16),
    };
    let (mut digits, mut count, mut rest) = ([0_u16; 11], 0, value.unsigned_abs());
    if let odd @ 1.. = usize::from(scale % 4) {
        (rest, digits[0]) = divide(rest, POWERS[odd] as u64);
        (digits[0], count) = (digits[0] * POWERS[4 - odd] as u16, 1);
    }
    while rest > 0 {
        (rest, digits[count]) = divide(rest, 10_000);
        count += 1;
    }
    let weight = count as i16 - 1 - i16::from(scale.div_ceil(4));
    out.extend_from_slice(&(8 + 2 * count as u32).to_be_bytes());
    let head = [count as u16, weight as u16, if value < 0 { 0x4000 } else { 0 }, scale.into()];
    out.extend_from_slice(head.map(u16::to_be_bytes).as_flattened());
    digits[..count].iter().rev().for_each(|digit| out.extend_from_slice(&digit.to_be_bytes()));
}

/// The rows in binary, unless a column has no binary form here. `numeric` says which of the table's are NUMERIC.
pub fn binary(rows: &Rows, numeric: &[bool]) -> Option<Vec<u8>> {
    let cells = |(column, &is_numeric)| Cells::new(column, is_numeric).map(|cells| (cells, column.nulls()));
    let columns: Vec<_> = rows.columns.iter().zip(numeric).map(cells).collect::<Option<_>>()?;
    let size = |column: &Column| column.texts().map_or(16 * rows.len, |texts| texts.total_len() + 4 * rows.len);
    let mut out = Vec::with_capacity(2 * rows.len + rows.columns.iter().map(size).sum::<usize>());
    for row in 0..rows.len {
        out.extend_from_slice(&(columns.len() as u16).to_be_bytes());
        for (cells, nulls) in &columns {
            match nulls {
                Some(nulls) if nulls.is_null(row) => out.extend_from_slice(&[0xff; 4]),
                _ => cells.write(row, &mut out),
            }
        }
    }
    Some(out)
}

/// The rows in COPY's text format.
pub fn text(rows: &Rows) -> Vec<u8> {
    let (columns, mut out) = (rows.columns.iter().map(Printed::new).collect::<Vec<_>>(), Vec::new());
    for row in 0..rows.len {
        for (at, column) in columns.iter().enumerate() {
            match column.value(row).0 {
                None => out.extend_from_slice(b"\\N"),
                Some((prefix, text)) => prefix.iter().chain(text).for_each(|&byte| match byte {
                    b'\\' => out.extend_from_slice(b"\\\\"),
                    b'\n' => out.extend_from_slice(b"\\n"),
                    b'\r' => out.extend_from_slice(b"\\r"),
                    b'\t' => out.extend_from_slice(b"\\t"),
                    _ => out.push(byte),
                }),
            }
            out.push(if at + 1 == columns.len() { b'\n' } else { b'\t' });
        }
    }
    out
}

/// A column as text that the server reads.
pub struct Printed<'a>(&'a Column, Texts);

/// One of its values: what stands before its text, and that text.
#[derive(Debug)]
pub struct Value<'a>(Option<(&'static [u8], &'a [u8])>);

impl<'a> Printed<'a> {
    pub fn new(column: &'a Column) -> Self {
        // 0 and 1 suit a Boolean and a number alike.
        let plain =
            if column.data_type() == DataType::Bool { column.retyped(DataType::I4) } else { in_microseconds(column) };
        Self(column, Printer::new(Conventions::CONVENTIONAL).texts(&plain))
    }

    pub fn value(&self, row: usize) -> Value<'_> {
        let prefix: &[u8] = if self.0.data_type().is_binary() { b"\\x" } else { b"" };
        Value((!self.0.is_null(row)).then(|| (prefix, self.1.get(row))))
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        let Some((prefix, text)) = self.0 else { return Ok(IsNull::Yes) };
        out.put_slice(prefix);
        out.put_slice(text);
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

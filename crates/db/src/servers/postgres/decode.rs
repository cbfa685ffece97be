//! Binary values into columns.

use std::fmt::Write;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_types::calendar::{self, DAY, FIRST_DAY, LAST_DAY};
use rowmill_types::decimal::{self, POWERS};
use rowmill_types::{Column, Conventions, DataType, Printer, Texts};

use super::types::{self, EPOCH, EPOCH_DAY};
use crate::{ColumnBuilder, Rows, codes};

/// The rows of a result so far.
pub struct Decoder {
    fields: Vec<Field>,
    len: usize,
    /// The bytes that they came in.
    pub bytes: usize,
}

struct Field {
    builder: ColumnBuilder,
    form: Form,
    /// The rows whose values our type does not hold, with their text.
    odd: Vec<(usize, String)>,
}

/// What a column's bytes are, besides what its type says.
#[derive(Clone, Copy)]
enum Form {
    Plain,
    /// Text after this many bytes.
    Text(usize),
    /// A number of no stated scale, which becomes text so that it loses no digit.
    Number,
}

impl Decoder {
    /// A decoder for these columns. Those that are not [`types::is_readable`] must come as text.
    pub fn new(columns: &[tokio_postgres::Column]) -> Self {
        let field = |column: &tokio_postgres::Column| {
            let data_type = types::data_type(column.type_().oid(), column.type_modifier());
            let form = match data_type {
                None => Form::Number,
                Some(text) if text.is_text() => Form::Text(types::text_offset(column.type_()).unwrap_or(0)),
                Some(_) => Form::Plain,
            };
            Field { builder: ColumnBuilder::new(data_type.unwrap_or(DataType::STRING)), form, odd: Vec::new() }
        };
        Self { fields: columns.iter().map(field).collect(), len: 0, bytes: 0 }
    }

    /// Adds a row, given a way to each of its values.
    #[inline(always)]
    pub fn row<'a>(&mut self, mut value: impl FnMut(usize) -> Option<Option<&'a [u8]>>) -> Result<()> {
        for (at, field) in self.fields.iter_mut().enumerate() {
            match value(at).ok_or_else(garbled)? {
                Some(bytes) => {
                    self.bytes += bytes.len() + 4;
                    field.add(bytes, self.len).ok_or_else(garbled)?
                }
                None => {
                    self.bytes += 4;
                    field.builder.null()
                }
            }
        }
        self.len += 1;
        Ok(())
    }

    /// The rows so far, if there are any.
    pub fn finish(&mut self) -> Option<Rows> {
        self.bytes = 0;
        let len = std::mem::take(&mut self.len);
        (len > 0).then(|| Rows { columns: self.fields.iter_mut().map(Field::finish).collect(), len })
    }
}

#[cold]
fn garbled() -> Diagnostic {
    Diagnostic::error(codes::SQL, "the server sent a row that is not in the form that it had announced")
}

impl Field {
    #[inline(always)]
    fn add(&mut self, bytes: &[u8], row: usize) -> Option<()> {
        let builder = &mut self.builder;
        let micros = || bytes.try_into().ok().map(i64::from_be_bytes);
        match (self.form, builder.data_type()) {
            (Form::Text(offset), _) => builder.bytes(bytes.get(offset..)?),
            (Form::Number, _) => builder.bytes(Number::read(bytes)?.text().as_bytes()),
            (_, DataType::Bool) => builder.int(i64::from(*bytes.first()? != 0)),
            (_, DataType::I2) => builder.int(i16::from_be_bytes(bytes.try_into().ok()?).into()),
            (_, DataType::I4) => builder.int(i32::from_be_bytes(bytes.try_into().ok()?).into()),
            (_, DataType::I8) => builder.int(micros()?),
            (_, DataType::R4) => self.add_float(row, f32::from_be_bytes(bytes.try_into().ok()?).into()),
            (_, DataType::R8) => self.add_float(row, f64::from_be_bytes(bytes.try_into().ok()?)),
            (_, DataType::Guid) => builder.wide(i128::from_be_bytes(bytes.try_into().ok()?)),
            (_, DataType::Numeric { scale, .. }) => match Number::read(bytes)?.scaled(scale) {
                Some(value) => builder.wide(value),
                None => self.add_odd(row, Number::read(bytes)?.text()),
            },
            (_, DataType::DbDate) => match i64::from(i32::from_be_bytes(bytes.try_into().ok()?)) + EPOCH_DAY {
                day @ FIRST_DAY..=LAST_DAY => builder.int(day),
                day => self.add_odd(row, beyond(day < FIRST_DAY)),
            },
            (_, DataType::DbTime2 { .. }) => match micros()?.saturating_mul(10) {
                ticks @ 0..DAY => builder.int(ticks),
                _ => self.add_odd(row, "24:00:00".to_owned()),
            },
            (_, stamp @ (DataType::DbTimestamp2 { .. } | DataType::DbTimestampOffset { .. })) => {
                match micros()?.saturating_mul(10).saturating_add(EPOCH) {
                    ticks if !(FIRST_DAY * DAY..(LAST_DAY + 1) * DAY).contains(&ticks) => {
                        self.add_odd(row, beyond(ticks < 0))
                    }
                    ticks if matches!(stamp, DataType::DbTimestamp2 { .. }) => builder.int(ticks),
                    ticks => builder.wide(calendar::zoned(ticks, 0)),
                }
            }
            _ => builder.bytes(bytes),
        }
        Some(())
    }

    /// Our floats have no infinity and no NaN.
    #[inline(always)]
    fn add_float(&mut self, row: usize, value: f64) {
        match value.is_finite() {
            true => self.builder.float(value),
            false => self.add_odd(row, value.to_string().replace("inf", "Infinity")),
        }
    }

    #[cold]
    fn add_odd(&mut self, row: usize, text: String) {
        self.builder.null();
        self.odd.push((row, text));
    }

    fn finish(&mut self) -> Column {
        let column = self.builder.finish();
        if self.odd.is_empty() {
            return column;
        }
        let printer = Printer::new(Conventions::CONVENTIONAL);
        let mut values: Vec<Option<String>> = (0..column.len()).map(|row| printer.string(&column, row)).collect();
        self.odd.drain(..).for_each(|(row, text)| values[row] = Some(text));
        let texts: Texts = values.iter().map(|value| value.as_deref().unwrap_or_default()).collect();
        Column::new(DataType::STRING, texts).with_nulls(Some(values.iter().map(Option::is_some).collect()))
    }
}

/// What stands for a date outside the years 1 to 9999, which is nearly always one of the server's two infinities.
fn beyond(is_early: bool) -> String {
    if is_early { "-infinity, or before the year 1" } else { "infinity, or after the year 9999" }.to_owned()
}

/// A NUMERIC: digits in base 10,000, of which the first is worth that to the power `weight`.
struct Number<'a> {
    digits: &'a [[u8; 2]],
    weight: i32,
    sign: u16,
    scale: usize,
}

impl<'a> Number<'a> {
    const NEGATIVE: u16 = 0x4000;

    #[inline(always)]
    fn read(bytes: &'a [u8]) -> Option<Self> {
        let (&[_, weight, sign, scale], digits) = bytes.as_chunks().0.split_first_chunk()?;
        let (weight, scale) = (i16::from_be_bytes(weight).into(), u16::from_be_bytes(scale).into());
        Some(Self { digits, weight, sign: u16::from_be_bytes(sign), scale })
    }

    /// The number without its point, if it is finite and its column's scale holds it.
    #[inline(always)]
    fn scaled(&self, scale: u8) -> Option<i128> {
        let Some((&last, digits)) = self.digits.split_last() else { return (self.sign == 0).then_some(0) };
        let mut value = 0;
        for &digit in digits {
            value = decimal::multiply(value, 10_000)?.checked_add(u16::from_be_bytes(digit).into())?;
        }
        // The last digit may reach past the scale, with zeros that 128 bits would have no room for.
        let (last, shift) = (u16::from_be_bytes(last), 4 * (self.weight - digits.len() as i32) + i32::from(scale));
        let value = match usize::try_from(shift) {
            Ok(shift) => {
                decimal::multiply(decimal::multiply(value, 10_000)?.checked_add(last.into())?, *POWERS.get(shift)?)?
            }
            Err(_) => {
                let cut = *[1, 10, 100, 1000].get(shift.unsigned_abs() as usize)?;
                decimal::multiply(value, (10_000 / cut).into())?.checked_add((last / cut).into())?
            }
        };
        Some(if self.sign == Self::NEGATIVE { -value } else { value })
    }

    /// The number as the server prints it.
    fn text(&self) -> String {
        let mut text = match self.sign {
            0 => String::new(),
            Self::NEGATIVE => "-".to_owned(),
            0xd000 => return "Infinity".to_owned(),
            0xf000 => return "-Infinity".to_owned(),
            _ => return "NaN".to_owned(),
        };
        let digit = |power: i32| {
            usize::try_from(self.weight - power)
                .ok()
                .and_then(|at| self.digits.get(at))
                .map_or(0, |&digit| u16::from_be_bytes(digit))
        };
        _ = write!(text, "{}", digit(self.weight.max(0)));
        (0..self.weight).rev().for_each(|power| _ = write!(text, "{:04}", digit(power)));
        let end = text.len() + self.scale + usize::from(self.scale > 0);
        text.push('.');
        (1..=self.scale.div_ceil(4) as i32).for_each(|place| _ = write!(text, "{:04}", digit(-place)));
        text.truncate(end);
        text
    }
}

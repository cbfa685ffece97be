//! The rows of a result into columns: a block at a time, or one by one where a value may be of any length.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_tsql::Dialect;
use rowmill_types::{Cast, Column, Conventions, DataType};

use super::buffer::{Buffer, Cut, Form};
use super::statement::Statement;
use super::types;
use crate::{ColumnBuilder, Described, Receiver, Rows, codes};

/// The most bytes of a block's slots.
const BLOCK_BYTES: usize = 4 << 20;

/// Gives the present result to a receiver.
pub fn read(
    statement: &mut Statement,
    columns: &[Described],
    dialect: Dialect,
    receiver: &mut dyn Receiver,
) -> Result<()> {
    receiver.begin(columns)?;
    let form = |column: &Described| match types::form(column.data_type) {
        // MariaDB's driver counts a surrogate pair as one unit, and so would cut the text.
        (Form::Utf16, size) if dialect == Dialect::MySql => (Form::Utf8, size),
        other => other,
    };
    let (forms, sizes): (Vec<Form>, Vec<_>) = columns.iter().map(form).unzip();
    let mut decoders: Vec<Decoder> =
        columns.iter().zip(&forms).map(|(column, &form)| Decoder::new(column, form)).collect();
    let (limit, mut value) = (receiver.batch_bytes(), Vec::new());
    let sizes: Option<Vec<usize>> = sizes.into_iter().collect();
    if let Some(sizes) = &sizes {
        let width: usize = sizes.iter().map(|size| size + 8).sum();
        let rows = (limit / (16 * columns.len())).min(BLOCK_BYTES / width).max(1);
        statement
            .bind_columns(forms.iter().zip(sizes).map(|(&form, &size)| Buffer::new(form, size, rows)).collect())?;
    }
    loop {
        let (mut len, mut bytes) = (0, 0);
        let has_more = if sizes.is_some() {
            let (buffers, rows) = statement.fetch_block()?;
            decoders.iter_mut().zip(buffers).try_for_each(|(decoder, buffer)| decoder.extend(buffer, rows))?;
            len = rows;
            rows > 0
        } else {
            statement.fetch_rows(|row| {
                for (position, decoder) in decoders.iter_mut().enumerate() {
                    decoder.push(row.get(position, decoder.form, &mut value))?;
                    bytes += 8 + value.len();
                }
                len += 1;
                Ok(bytes < limit)
            })?
        };
        if len > 0 {
            receiver.take(Rows { columns: decoders.iter_mut().map(Decoder::finish).collect(), len })?;
        }
        if !has_more {
            return Ok(());
        }
    }
}

/// Collects one column's values as the driver gives them.
pub struct Decoder<'a> {
    column: &'a Described,
    form: Form,
    builder: ColumnBuilder,
    text: String,
}

impl<'a> Decoder<'a> {
    pub fn new(column: &'a Described, form: Form) -> Self {
        let data_type = match form {
            Form::Narrow | Form::Utf16 | Form::Utf8 => DataType::STRING,
            Form::Binary => DataType::Bytes { length: DataType::UNLIMITED },
            Form::Double => DataType::R8,
        };
        Self { column, form, builder: ColumnBuilder::new(data_type), text: String::new() }
    }

    fn fault(&self, what: &str, help: &str) -> Diagnostic {
        Diagnostic::error(codes::SQL, format!("the column {} holds {what}", self.column.name)).help(help)
    }

    /// Adds the first rows of a buffer.
    pub fn extend(&mut self, buffer: &Buffer, rows: usize) -> Result<()> {
        (0..rows).try_for_each(|row| match buffer.get(row) {
            Ok(value) => self.push(value),
            Err(Cut) => {
                Err(self.fault("a longer value than the driver said it could", "CAST it to a type for long values"))
            }
        })
    }

    fn push(&mut self, value: Option<&[u8]>) -> Result<()> {
        match (value, self.form) {
            (None, _) => self.builder.null(),
            (Some(bytes), Form::Narrow | Form::Utf8) if str::from_utf8(bytes).is_err() => {
                return Err(self.fault("text that is not UTF-8", "mend the value, or read it as bytes"));
            }
            (Some(bytes), Form::Narrow | Form::Utf8 | Form::Binary) => self.builder.bytes(bytes),
            (Some(bytes), Form::Double) => match f64::from_ne_bytes(bytes.try_into().unwrap_or_default()) {
                float if float.is_finite() => self.builder.float(float),
                float => {
                    return Err(self.fault(&format!("{float}, which is not a number"), "make it NULL in the query"));
                }
            },
            (Some(bytes), Form::Utf16) => {
                self.text.clear();
                for c in char::decode_utf16(bytes.as_chunks().0.iter().map(|&unit| u16::from_ne_bytes(unit))) {
                    let c =
                        c.map_err(|_| self.fault("half of a surrogate pair", "mend the value, or read it as bytes"))?;
                    self.text.push(c);
                }
                self.builder.bytes(self.text.as_bytes());
            }
        }
        Ok(())
    }

    /// The rows so far: in the column's own type if that holds them all exactly, and else as they came.
    pub fn finish(&mut self) -> Column {
        let given = self.builder.finish();
        let Some(data_type) = self.column.data_type.filter(|data_type| data_type.length().is_none()) else {
            return given;
        };
        // A cast would round these.
        let is_finer = |text: &[u8]| {
            let fraction = memchr::memchr(b'.', text).map(|point| &text[point + 1..]).unwrap_or_default();
            fraction.iter().skip(data_type.scale().into()).any(|&digit| digit != b'0')
        };
        if data_type.is_exact() && given.texts().is_some_and(|texts| texts.iter().any(is_finer)) {
            return given;
        }
        Cast::new(data_type, Conventions::CONVENTIONAL).apply(&given).clean().unwrap_or(given)
    }
}

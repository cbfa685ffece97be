//! Our columns as the values of SQLite's parameters.

use std::cell::OnceCell;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_types::{Column, Conventions, DataType, Printer, Texts, Values};
use rusqlite::types::ValueRef;
use rusqlite::{Error, Statement};

use super::exact::{self, REAL_DIGITS};

/// One column, ready to be bound a row at a time.
pub struct Binding<'a> {
    column: &'a Column,
    /// Whether a decimal goes as text even where a number would hold it.
    pub as_text: bool,
    printed: OnceCell<Texts>,
}

impl Binding<'_> {
    /// A row's value. A decimal that no number holds exactly is text.
    #[inline]
    pub fn value(&self, row: usize) -> ValueRef<'_> {
        let data_type = self.column.data_type();
        let decimal = |digits: i128| if self.as_text { None } else { exact::as_number(digits, data_type.scale()) };
        let plain = match self.column.values() {
            _ if self.column.is_null(row) => Some(ValueRef::Null),
            Values::Bytes(texts) if data_type.is_text() => Some(ValueRef::Text(texts.get(row))),
            Values::Bytes(texts) => Some(ValueRef::Blob(texts.get(row))),
            Values::Float(values) => Some(ValueRef::Real(values[row])),
            Values::Int(values) if data_type.is_decimal() => decimal(values[row].into()),
            Values::Int(values) if !data_type.is_temporal() => Some(ValueRef::Integer(values[row])),
            Values::Wide(values) if data_type.is_exact() => decimal(values[row]),
            _ => None,
        };
        plain.unwrap_or_else(|| self.text(row))
    }

    fn text(&self, row: usize) -> ValueRef<'_> {
        ValueRef::Text(self.printed().get(row))
    }

    /// Timestamps have a space before the time, as SQLite's own do, so that the two compare.
    fn printed(&self) -> &Texts {
        let is_guid = self.column.data_type() == DataType::Guid;
        let printer = if is_guid { Printer::new(Conventions::CONVENTIONAL) } else { Printer::DISPLAY };
        self.printed.get_or_init(|| printer.texts(self.column))
    }

    /// Whether its values are integers or decimals.
    pub fn is_exact(&self) -> bool {
        self.column.data_type().is_exact()
    }

    /// Whether the type has values that no number holds exactly.
    pub fn may_be_long(&self) -> bool {
        let data_type = self.column.data_type();
        data_type != DataType::I8 && data_type.precision().is_some_and(|digits| usize::from(digits) > REAL_DIGITS)
    }

    /// The digits of a row's value, if it is a decimal that no number holds exactly.
    pub fn long_decimal(&self, row: usize) -> Option<&str> {
        let is_long = self.may_be_long() && matches!(self.value(row), ValueRef::Text(_));
        is_long.then(|| self.printed().str(row))
    }
}

/// The columns of some rows.
pub struct Bindings<'a>(pub Vec<Binding<'a>>);

impl<'a> Bindings<'a> {
    pub fn new(columns: impl IntoIterator<Item = &'a Column>) -> Result<Self> {
        let binding = |column: &'a Column| match column.has_blobs() {
            true => Err(Diagnostic::internal("a BLOB in a file was given to a session")),
            false => Ok(Binding { column, as_text: false, printed: OnceCell::new() }),
        };
        columns.into_iter().map(binding).collect::<Result<_>>().map(Self)
    }

    /// Gives a statement as much of a row as it has parameters for, and the `spelled` ones as text.
    pub fn bind_parameters(&self, statement: &mut Statement, row: usize, spelled: &[usize]) -> rusqlite::Result<()> {
        let needed = statement.parameter_count();
        let bindings = self.0.get(..needed).ok_or(Error::InvalidParameterCount(self.0.len(), needed))?;
        bindings.iter().enumerate().try_for_each(|(at, binding)| {
            let value = if spelled.contains(&at) { binding.text(row) } else { binding.value(row) };
            statement.raw_bind_parameter(at + 1, value)
        })
    }

    /// Gives a statement these rows, one after another.
    pub fn bind_rows(&self, statement: &mut Statement, rows: std::ops::Range<usize>) -> rusqlite::Result<()> {
        for (first, binding) in (1..).zip(&self.0) {
            for (at, row) in (first..usize::MAX).step_by(self.0.len()).zip(rows.clone()) {
                statement.raw_bind_parameter(at, binding.value(row))?;
            }
        }
        Ok(())
    }
}

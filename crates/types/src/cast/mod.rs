//! The one caster: any type into any other that SSIS allows, failing single rows rather than whole columns.

mod blob;
pub(crate) mod number;
pub(crate) mod temporal;
mod text;

use crate::{Column, Computed, Conventions, DataType, Failure, Fault, Printer, parse};

/// What an empty field means when it is read as a type other than text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Blank {
    /// A row error, as in a cast.
    Invalid,
    /// NULL. So is a field of nothing but spaces.
    Null,
    /// Zero, false or the zero date, as in a Flat File Source that does not retain NULLs.
    Zero,
}

/// A conversion to one type.
#[derive(Debug, Clone, Copy)]
pub struct Cast {
    /// The type of the result.
    pub to: DataType,
    /// The locale, notation and rounding.
    pub conventions: Conventions,
    /// Whether text is read by SSIS's fast parse in place of the locale's rules.
    pub fast_parse: bool,
    /// What empty text means.
    pub blank: Blank,
}

impl Cast {
    /// A plain cast.
    pub fn new(to: DataType, conventions: Conventions) -> Self {
        Self { to, conventions, fast_parse: false, blank: Blank::Invalid }
    }

    /// Whether values of one type can be cast to the other at all.
    pub fn is_possible(from: DataType, to: DataType) -> bool {
        let numeric = |data_type: DataType| data_type.is_number() || data_type == DataType::Bool;
        let either = |one: fn(DataType) -> bool, other: fn(DataType) -> bool| {
            (one(from) && other(to)) || (other(from) && one(to))
        };
        match (from, to) {
            (DataType::Null, _) => true,
            (_, DataType::Null) => false,
            _ if from.is_text() || to.is_text() || from.same_kind(to) => true,
            (DataType::DbDate, DataType::DbTime | DataType::DbTime2 { .. }) => false,
            _ => {
                (numeric(from) && numeric(to))
                    || either(DataType::is_temporal, DataType::is_temporal)
                    || either(DataType::is_binary, DataType::is_binary)
                    || either(DataType::is_number, DataType::has_date)
                    || either(DataType::is_binary, |other| other == DataType::Guid || other.is_integer())
            }
        }
    }

    /// Converts every row. Where [`Self::is_possible`] says no, every row that is not NULL fails.
    pub fn apply(&self, column: &Column) -> Computed {
        let (from, to) = (column.data_type(), self.to);
        match column.texts() {
            _ if from == to => column.clone().into(),
            _ if from == DataType::Null => Column::null(to, column.len()).into(),
            _ if !Self::is_possible(from, to) => {
                let rows = (0..column.len()).filter(|&row| !column.is_null(row));
                let failures = rows.map(|row| Failure::new(row, Fault::Invalid(to), column.quote(row))).collect();
                Computed { column: Column::null(to, column.len()), failures }
            }
            _ if column.has_blobs() => blob::cast(column, self),
            Some(texts) if from.is_text() == to.is_text() && (to.is_text() || to.is_binary()) => {
                text::fit(column, texts, to)
            }
            Some(texts) if from.is_text() => parse::parse(column, texts, self),
            _ if to.is_text() => text::fit_printed(column, Printer::new(self.conventions).texts(column), to),
            Some(texts) => text::from_bytes(column, texts, to),
            None if to.is_binary() => Self::new(to, self.conventions).apply(&text::to_bytes(column)),
            None if from.is_temporal() || to.is_temporal() => temporal::cast(column, self),
            None => number::cast(column, to, self.conventions.rounding),
        }
    }

    /// One value read from text, or the reason that it cannot be. `subject` names what the value is for.
    pub fn value(&self, text: &str, subject: &str) -> Result<Column, String> {
        self.apply(&Column::text(text)).clean().map_err(|failure| failure.message(subject))
    }
}

//! Turns the cells of a column, which may be of several kinds, into values of one type.

use std::fmt::Write;
use std::sync::Arc;

use rowmill_diagnostic::Result;
use rowmill_types::{
    Blank, BooleanBuffer, Cast, Column, Computed, Conventions, DataType, Failure, Fault, Miss, Notation, NullBuffer,
    Texts, TextsBuilder,
};

use super::cells::{Cells, Value, too_large};
use super::ordinary::Ordinary;
use crate::excel::serial::Epoch;
use crate::ordinary::Spelling;

/// The most text that one column of one piece may come to, once its shared strings are written out.
const MAX_TEXT_MEGABYTES: usize = 512;

const TIMESTAMP: DataType = DataType::DbTimestamp2 { scale: 7 };
const TIME: DataType = DataType::DbTime2 { scale: 7 };

/// Whose rules a table is read by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    /// Those of SSIS's Excel driver.
    Driver,
    /// Those of the text format.
    Conventional,
}

/// What a cell holds, as far as a conversion cares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Number,
    Date,
    Timestamp,
    Time,
    Bool,
    Text,
    Error,
    Uncalculated,
    Blank,
}

impl Kind {
    const ALL: [Self; 8] = [
        Self::Number,
        Self::Date,
        Self::Timestamp,
        Self::Time,
        Self::Bool,
        Self::Text,
        Self::Error,
        Self::Uncalculated,
    ];

    #[inline]
    pub fn of(value: Value) -> Self {
        match value {
            Value::Number(_) => Self::Number,
            Value::Serial(0.0..1.0) => Self::Time,
            Value::Serial(serial) if serial == serial as i64 as f64 => Self::Date,
            Value::Serial(_) => Self::Timestamp,
            Value::Bool(_) => Self::Bool,
            Value::Shared(_) | Value::Text(_) => Self::Text,
            Value::Error(_) => Self::Error,
            Value::Uncalculated => Self::Uncalculated,
            Value::Blank => Self::Blank,
        }
    }

    /// The type that holds such cells.
    pub fn data_type(self, rules: Rules) -> DataType {
        match self {
            Self::Number => DataType::R8,
            Self::Date | Self::Timestamp | Self::Time if rules == Rules::Driver => DataType::Date,
            Self::Date => DataType::DbDate,
            Self::Timestamp => TIMESTAMP,
            Self::Time => TIME,
            Self::Bool => DataType::Bool,
            _ => DataType::STRING,
        }
    }

    /// Whether the driver makes such a cell NULL in a column of this type, though it has a value.
    fn is_foreign_to(self, to: DataType) -> bool {
        match self {
            Self::Text => !to.is_text(),
            Self::Bool => to != DataType::Bool,
            _ => !to.is_number() && !to.is_temporal(),
        }
    }
}

/// What the cells of a workbook are read with.
#[derive(Clone)]
pub struct Reading {
    pub rules: Rules,
    pub conventions: Conventions,
    pub epoch: Epoch,
    pub shared: Texts,
    pub ordinary: Option<Arc<Ordinary>>,
}

/// The type that a column's cells are to have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Target {
    pub to: DataType,
    /// Whether the type was only seen in the first rows, so that nobody has asked for a conversion.
    pub is_inferred: bool,
    /// The listed column whose format and markers apply.
    pub listed: Option<usize>,
}

impl Target {
    pub fn declared(to: DataType) -> Self {
        Self { to, is_inferred: false, listed: None }
    }

    pub fn inferred(to: DataType) -> Self {
        Self { to, is_inferred: true, listed: None }
    }
}

pub struct Converted {
    pub computed: Computed,
    /// How many cells have a value that the driver would have dropped.
    pub rescued: usize,
}

impl Reading {
    /// Converts one column's values, whose text lies in `cells`.
    pub fn convert(&self, values: &[Value], cells: &Cells, target: Target) -> Result<Converted> {
        let mut kinds: Vec<Kind> = values.iter().map(|&value| Kind::of(value)).collect();
        for marker in self.spelling(target).into_iter().flat_map(Spelling::nulls).filter_map(|own| own.parse().ok()) {
            let marked = kinds.iter_mut().zip(values).filter(|(_, value)| **value == Value::Number(marker));
            marked.for_each(|(kind, _)| *kind = Kind::Blank);
        }
        let mut present = kinds.iter().fold(0_u32, |present, &kind| present | 1 << kind as u32);
        if self.rules == Rules::Driver {
            present &= !(1 << Kind::Error as u32);
        }
        let (mut whole, mut failures, mut rescued) = (None::<Column>, Vec::new(), 0);
        for kind in Kind::ALL.into_iter().filter(|&kind| present & 1 << kind as u32 != 0) {
            let rows = BooleanBuffer::collect_bool(kinds.len(), |row| kinds[row] == kind);
            let mut part = self.part(kind, values, NullBuffer::new(rows.clone()), cells, target)?;
            if kind.is_foreign_to(target.to) {
                rescued += values.len() - part.column.nulls().map_or(0, NullBuffer::null_count);
            }
            failures.append(&mut part.failures);
            whole = Some(match whole {
                Some(whole) => whole.overlay(&part.column, &rows.set_indices_u32().collect::<Vec<_>>()),
                None => part.column,
            });
        }
        failures.sort_by_key(|failure| failure.row);
        let column = whole.unwrap_or_else(|| Column::null(target.to, values.len()));
        Ok(Converted { computed: Computed { column, failures }, rescued })
    }

    fn spelling(&self, target: Target) -> Option<&Spelling> {
        self.ordinary.as_ref().map(|ordinary| ordinary.spelling(target.listed))
    }

    /// Converts the values of one kind, which are the valid `rows`.
    fn part(&self, kind: Kind, values: &[Value], rows: NullBuffer, cells: &Cells, target: Target) -> Result<Computed> {
        let (Target { to, is_inferred, .. }, spelling) = (target, self.spelling(target));
        let cast = Cast { blank: Blank::Null, ..Cast::new(to, self.conventions) };
        let numbers = || values.iter().map(|&value| number(value));
        let floats = |floats: Vec<f64>| Column::new(DataType::R8, floats).with_nulls(Some(rows.clone()));
        let (own, is_strict) = (kind.data_type(self.rules), self.rules == Rules::Conventional);
        let is_misfit =
            is_strict && is_inferred && !to.is_text() && own != to && (own, to) != (DataType::DbDate, TIMESTAMP);
        Ok(match kind {
            Kind::Text | Kind::Error | Kind::Blank => {
                let texts = self.texts(values, cells)?;
                let texts = if self.ordinary.as_ref().is_some_and(|own| own.trim) {
                    texts.trimmed::<true, true>()
                } else {
                    texts
                };
                let column = Column::new(DataType::STRING, texts).with_nulls(Some(rows));
                match spelling {
                    Some(spelling) => spelling.read(column, &cast),
                    None => cast.apply(&column),
                }
            }
            // A date such as 20240131 is a number to Excel.
            Kind::Number if let Some(spelling) = spelling.filter(|own| own.has_format() && to.is_temporal()) => {
                let digits = Cast::new(DataType::STRING, Conventions::CONVENTIONAL).apply(&floats(numbers().collect()));
                spelling.read(digits.column, &cast)
            }
            Kind::Uncalculated => refuse(&rows, to, |_| "a formula that was saved without its result".to_owned()),
            Kind::Bool => {
                let flags: Vec<i64> = values.iter().map(|&value| i64::from(value == Value::Bool(true))).collect();
                let flags = Column::new(DataType::Bool, flags).with_nulls(Some(rows.clone()));
                if is_strict && to.is_number() { refuse(&rows, to, |row| flags.quote(row)) } else { cast.apply(&flags) }
            }
            Kind::Number if is_misfit => {
                let numbers = floats(numbers().collect());
                refuse(&rows, to, |row| numbers.quote(row))
            }
            _ if is_misfit => {
                let moments = self.moments(values, rows.clone(), own, to).column;
                refuse(&rows, to, |row| moments.quote(row))
            }
            Kind::Number if to.is_text() => {
                let (mut digits, notation) = (String::new(), Notation::Conventional);
                let shown = floats(numbers().map(|number| as_shown(number, &mut digits)).collect());
                Cast::new(to, Conventions { notation, ..self.conventions }).apply(&shown)
            }
            _ if to.is_text() => self.moments(values, rows, own, to).then(|moments| cast.apply(moments)),
            _ if to.is_temporal() => self.moments(values, rows, DataType::Date, to).then(|moments| cast.apply(moments)),
            _ if is_strict && to.is_integer() => {
                let (all, mut digits) = (floats(numbers().collect()), String::new());
                let whole = |number: f64| match as_shown(number, &mut digits) {
                    shown if shown == shown.trunc() => Ok(shown),
                    _ => Err(Miss::Fault(Fault::Invalid(to))),
                };
                Computed::map(DataType::R8, numbers(), Some(rows), whole, |row| all.quote(row))
                    .then(|own| cast.apply(own))
            }
            _ => cast.apply(&floats(numbers().collect())),
        })
    }

    fn texts(&self, values: &[Value], cells: &Cells) -> Result<Texts> {
        let mut texts = TextsBuilder::with_capacity(values.len(), 16 * values.len());
        for &value in values {
            let shared = if let Value::Shared(at) = value { self.shared.spans().get(at as usize) } else { None };
            match shared {
                Some(&span) => texts.append_span(&self.shared, span),
                None => texts.append(cells.text_of(value, &self.shared)?),
            }
            texts.end_value();
            if texts.total_len() > MAX_TEXT_MEGABYTES << 20 {
                return Err(too_large(format!("one column of one piece has over {MAX_TEXT_MEGABYTES} MB of text")));
            }
        }
        Ok(texts.finish())
    }

    /// The numbers of days as values of the type `own`, on their way to `to`.
    fn moments(&self, values: &[Value], rows: NullBuffer, own: DataType, to: DataType) -> Computed {
        let ticks = |&value: &Value| self.epoch.ticks(number(value)).ok_or(Miss::Fault(Fault::Invalid(to)));
        let quote = |row: usize| format!("the day number {}", number(values[row]));
        Computed::map(DataType::Date, values.iter(), Some(rows), ticks, quote)
            .then(|instants| Cast::new(own, self.conventions).apply(instants))
    }
}

#[inline]
fn number(value: Value) -> f64 {
    if let Value::Number(number) | Value::Serial(number) = value { number } else { 0.0 }
}

/// A number in the 15 digits that Excel shows, so that 0.1 + 0.2 is 0.3.
fn as_shown(number: f64, digits: &mut String) -> f64 {
    if number == number as i64 as f64 {
        return number;
    }
    digits.clear();
    write!(digits, "{number:.14e}").ok().and_then(|()| digits.parse().ok()).unwrap_or(number)
}

/// Fails each of the valid `rows`.
fn refuse(rows: &NullBuffer, to: DataType, quote: impl Fn(usize) -> String) -> Computed {
    let failures = rows.valid_indices().map(|row| Failure::new(row, Fault::Invalid(to), quote(row))).collect();
    Computed { column: Column::null(to, rows.len()), failures }
}

//! Rows that a kernel could not compute, and why.

use arrow_buffer::{BooleanBufferBuilder, NullBuffer};
use rowmill_diagnostic::Diagnostic;
use rowmill_diagnostic::words::plural;

use crate::{CodePage, Column, DataType, LOAD_LIMIT, Locale, Native};

/// Why a row failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The value cannot be read as this type.
    Invalid(DataType),
    /// The same for a value in a file, where a setting of the reader may help.
    Unread(DataType, Cure),
    /// A row of a file seems to hold the totals of the others.
    Totals,
    /// The value is outside this type's range.
    Overflow(DataType),
    /// The value is negative, and this type is unsigned.
    SignMismatch(DataType),
    /// The text is a date only if day and month are taken in an order that is not this locale's.
    AmbiguousDate(Locale),
    /// The text is a number only if a separator is taken otherwise than in this locale.
    AmbiguousNumber(Locale),
    /// The value has this length, which is more than this type holds.
    TooLong(u32, DataType),
    /// The code page has no such character.
    Unmappable(char, CodePage),
    /// The seconds have more digits than this type holds.
    FractionCut(DataType),
    /// A divisor is zero.
    DivideByZero,
    /// An operator's result does not fit this type.
    ArithmeticOverflow(DataType),
    /// A function refuses an argument. The text is the rule, as in "SQRT needs a number that is not negative".
    Argument(&'static str),
    /// A condition is NULL.
    NullCondition,
    /// A lookup found no row.
    NoMatch,
    /// A column of a key is NULL.
    NullKey,
    /// A pivot has no column for the row's pivot key.
    UnknownPivotKey,
    /// An earlier row of the set has the same pivot key. The failure's value names both.
    RepeatedPivotKey,
    /// A database would not take the row. The failure's value is its message.
    Refused,
    /// A row has the first number of fields, and should have the second.
    FieldCount(u32, u32),
    /// A row is not the JSON that it should be. The failure's value says why.
    BadJson,
    /// A row lacks a value that it must have.
    Absent,
    /// A row breaks a rule that the package asserts. The failure's value says how.
    BrokenRule,
    /// The file that a row names cannot be used. The failure's value says why.
    File(FileFault),
    /// More than [`LOAD_LIMIT`] bytes of BLOBs would have to be in memory.
    TooLargeToLoad,
    /// A BLOB cannot be read from its temporary file.
    LostBlob,
}

/// The setting that may make a file's value readable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cure {
    /// The value looks like a marker for NULL.
    Nulls,
    /// The column has no format.
    Format,
    /// The column has a format, and the value another.
    OtherFormat,
}

/// What is wrong with a file that a row names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileFault {
    /// The name is NULL or empty.
    Unnamed,
    /// It, or its folder, is not there.
    Missing,
    /// It is there, and must not be.
    Exists,
    /// It cannot be opened.
    Unopenable,
    /// It cannot be read as its column's type.
    Unreadable,
    /// It lacks the byte-order mark that it should have.
    Unmarked,
}

impl Fault {
    /// Whether the row is sound, and only cannot be handled here. No disposition may lose such a row.
    pub fn is_fatal(self) -> bool {
        matches!(self, Self::TooLargeToLoad | Self::LostBlob)
    }

    /// Whether the truncation disposition applies rather than the error disposition. The cut value is kept.
    pub fn is_truncation(self) -> bool {
        matches!(self, Self::TooLong(..) | Self::Unmappable(..) | Self::FractionCut(_))
    }

    /// Whether SSIS would have guessed a value. Turning such a row into a NULL would lose data in silence.
    pub fn is_ambiguity(self) -> bool {
        matches!(self, Self::AmbiguousDate(_) | Self::AmbiguousNumber(_))
    }

    /// The code of its diagnostic.
    pub fn code(self) -> &'static str {
        match self {
            Self::Invalid(_) | Self::Unread(..) => "conversion",
            Self::Totals => "totals-row",
            Self::Overflow(_) | Self::SignMismatch(_) | Self::ArithmeticOverflow(_) => "overflow",
            Self::AmbiguousDate(_) => "ambiguous-date",
            Self::AmbiguousNumber(_) => "ambiguous-number",
            Self::TooLong(..) | Self::Unmappable(..) | Self::FractionCut(_) => "truncation",
            Self::DivideByZero => "division-by-zero",
            Self::Argument(_) => "bad-argument",
            Self::NullCondition => "null-condition",
            Self::NoMatch => "no-match",
            Self::NullKey => "null-key",
            Self::UnknownPivotKey => "unknown-pivot-key",
            Self::RepeatedPivotKey => "repeated-pivot-key",
            Self::Refused => "refused-row",
            Self::FieldCount(..) => "field-count",
            Self::BadJson => "bad-json",
            Self::BrokenRule => "assertion",
            Self::Absent => "missing-value",
            Self::File(FileFault::Unnamed) => "no-path",
            Self::File(FileFault::Missing) => "not-found",
            Self::File(FileFault::Exists) => "file-exists",
            Self::File(_) | Self::LostBlob => "io",
            Self::TooLargeToLoad => "limit",
        }
    }
}

/// One failed row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    /// The row's position in its column.
    pub row: u32,
    /// Why it failed.
    pub fault: Fault,
    /// The value at fault as [`Column::quote`] shows it, or nothing.
    pub value: Box<str>,
}

impl Failure {
    /// The failure of a row.
    pub fn new(row: usize, fault: Fault, value: impl Into<Box<str>>) -> Self {
        Self { row: row as u32, fault, value: value.into() }
    }

    /// The error for a value on its way into `subject`.
    pub fn diagnostic(&self, subject: &str) -> Diagnostic {
        Diagnostic::error(self.fault.code(), self.message(subject)).help(self.remedy(subject))
    }

    /// What went wrong, for a value on its way into `subject`, a column or a variable.
    pub fn message(&self, subject: &str) -> String {
        let value = if self.value.is_empty() { "the value" } else { &self.value };
        let given = if self.value.is_empty() { String::new() } else { format!(": {value}") };
        match self.fault {
            Fault::Unread(to, Cure::OtherFormat) => format!("{value} is not {} in the format of {subject}", noun(to)),
            Fault::Invalid(to) | Fault::Unread(to, _) => format!("{value} is not {} ({to})", noun(to)),
            Fault::Totals => format!("this row seems to hold totals, and not data{given}"),
            Fault::Overflow(to) => format!("{value} is outside the range of {to}"),
            Fault::SignMismatch(to) => format!("{value} is negative, and {to} has no sign"),
            Fault::AmbiguousDate(locale) => format!("{value} is not a date {}", locale.date_rule()),
            Fault::AmbiguousNumber(locale) => format!("{value} is not a number {}", locale.number_rule()),
            Fault::TooLong(length, to) => {
                let wide = to.code_page().map_or(to.is_binary(), |code_page| !code_page.is_single_byte());
                let (unit, most) = (if wide { "bytes" } else { "characters" }, to.length().unwrap_or_default());
                format!("{value} has {length} {unit}, and {subject} holds {most}")
            }
            Fault::Unmappable(c, code_page) => format!("{value} has the character {c:?}, which {code_page} lacks"),
            Fault::FractionCut(to) => format!("{value} has more digits in its seconds than {to} holds"),
            Fault::DivideByZero => format!("division by zero in {subject}"),
            Fault::ArithmeticOverflow(to) => format!("a result in {subject} does not fit {to}{given}"),
            Fault::Argument(rule) => format!("{rule}{given}"),
            Fault::NullCondition => format!("the condition of {subject} is NULL"),
            Fault::NoMatch => format!("no reference row matches{}", given.trim_start_matches(':')),
            Fault::NullKey => format!("the key {subject} is NULL"),
            Fault::UnknownPivotKey => format!("the pivot has no column for {value}"),
            Fault::RepeatedPivotKey => format!("a second row has the pivot key {value}"),
            Fault::File(_) | Fault::Refused => value.into(),
            Fault::BadJson | Fault::BrokenRule => value.into(),
            Fault::Absent => format!("the row has no {value}, which {subject} requires"),
            Fault::LostBlob => format!("a BLOB for {subject} cannot be read from its temporary file{given}"),
            Fault::TooLargeToLoad => {
                format!("{subject} needs BLOBs in memory, and {value} is over the limit of {} MB", LOAD_LIMIT >> 20)
            }
            Fault::FieldCount(found, expected) => {
                format!("the row has {found} field{}, not {expected}{given}", plural(found as u64))
            }
        }
    }

    /// What to change so that the row would pass.
    pub fn remedy(&self, subject: &str) -> String {
        match self.fault {
            Fault::Invalid(_) => format!("correct the value or the type of {subject}"),
            Fault::Overflow(_) | Fault::SignMismatch(_) => format!("give {subject} a wider type"),
            Fault::Unread(_, Cure::Nulls) => format!("if it stands for no value, set `nulls: [{}]`", self.value),
            Fault::Unread(to, Cure::Format) => {
                format!("correct the value or the type of {subject}, or give it a `format` such as {}", formats(to))
            }
            Fault::Unread(_, Cure::OtherFormat) => format!("correct the value or the `format` of {subject}"),
            Fault::Totals => "set `totals: skip` to leave it out, or `totals: keep` to read it".into(),
            Fault::AmbiguousDate(_) | Fault::AmbiguousNumber(_) => format!(
                "set the locale that the data was written in, or give the reader's column a `format` such as {}",
                formats(if matches!(self.fault, Fault::AmbiguousDate(_)) { DataType::DbDate } else { DataType::R8 })
            ),
            Fault::TooLong(..) | Fault::FractionCut(_) => format!("widen {subject}"),
            Fault::Unmappable(..) => "use Unicode, or a code page that has the character".into(),
            Fault::DivideByZero => "test the divisor first, as in `b == 0 ? 0 : a / b`".into(),
            Fault::ArithmeticOverflow(_) => "cast an operand to a wider type".into(),
            Fault::Argument(_) => "test the argument first, with `? :`".into(),
            Fault::NullCondition => "test for NULL first, with ISNULL or REPLACENULL".into(),
            Fault::NullKey => format!("give {subject} a value"),
            Fault::UnknownPivotKey => {
                "add a column for it, or set `ignore_other_keys` or, in a .dtsx, PassThroughUnmatchedPivotKeys".into()
            }
            Fault::RepeatedPivotKey => "aggregate the rows before the pivot".into(),
            Fault::Refused | Fault::BrokenRule => "correct the row".into(),
            Fault::NoMatch => "add the key to the reference data".into(),
            Fault::File(FileFault::Exists) => {
                "set `if_exists` in the text format, or AllowAppend or ForceTruncate in a .dtsx".into()
            }
            Fault::File(FileFault::Unreadable | FileFault::Unmarked) => {
                format!("check the file, and the type of {subject}")
            }
            Fault::File(_) => format!("check the path in {subject}"),
            Fault::TooLargeToLoad => {
                "cast the value to a type with a length first; for many values, lower DefaultBufferMaxRows".into()
            }
            Fault::BadJson => "correct the JSON".into(),
            Fault::Absent => format!("correct the row, or take `required` from {subject}"),
            Fault::LostBlob => "give a sound folder as --temp-dir or BLOBTempStoragePath".into(),
            Fault::FieldCount(..) => {
                "check the delimiter and the columns, and quote fields that hold the delimiter".into()
            }
        }
    }
}

/// Examples of a column's `format`.
fn formats(data_type: DataType) -> &'static str {
    match data_type {
        DataType::Bool => "yes/no",
        DataType::DbDate => "dd/MM/yyyy or MM/dd/yyyy",
        _ if data_type.has_date() => "'dd/MM/yyyy HH:mm'",
        _ if data_type.is_temporal() => "HH.mm",
        _ => "'#,##0.00' or '#.##0,00'",
    }
}

fn noun(data_type: DataType) -> &'static str {
    match data_type {
        DataType::Bool => "true or false",
        DataType::DbDate => "a date",
        DataType::Guid => "a GUID",
        _ if data_type.is_integer() => "a whole number",
        _ if data_type.is_number() => "a number",
        _ if data_type.has_date() => "a date and time",
        _ if data_type.is_temporal() => "a time",
        _ if data_type.is_binary() => "hexadecimal bytes",
        _ => "text",
    }
}

/// Why a row has no clean value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Miss<T> {
    /// The result is NULL, which is no failure.
    Null,
    /// The row fails, and is NULL if that is ignored.
    Fault(Fault),
    /// The row is truncated, and has this value if that is ignored.
    Cut(T, Fault),
}

impl<T> Miss<T> {
    /// The same miss for another type of value.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Miss<U> {
        match self {
            Self::Null => Miss::Null,
            Self::Fault(fault) => Miss::Fault(fault),
            Self::Cut(value, fault) => Miss::Cut(convert(value), fault),
        }
    }
}

impl<T> From<Fault> for Miss<T> {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// A kernel's result: a value for every row, and the rows that failed.
///
/// A failed row is NULL, and a truncated one holds the cut value. That is just what ignoring the failure should give.
#[derive(Debug, Clone)]
pub struct Computed {
    /// The values.
    pub column: Column,
    /// The failures. Those of one row stand in the order that they arose.
    pub failures: Vec<Failure>,
}

impl From<Column> for Computed {
    fn from(column: Column) -> Self {
        Self { column, failures: Vec::new() }
    }
}

impl Computed {
    /// Runs `kernel` on each input. Rows that are NULL in `nulls` stay NULL and never fail.
    /// `quote` gives the value at fault in a failed row.
    #[inline(always)]
    pub fn map<I, T: Native>(
        data_type: DataType,
        inputs: impl ExactSizeIterator<Item = I>,
        nulls: Option<NullBuffer>,
        mut kernel: impl FnMut(I) -> Result<T, Miss<T>>,
        quote: impl Fn(usize) -> String,
    ) -> Self {
        let mut misses = Misses { len: inputs.len(), before: nulls, validity: None, failures: Vec::new() };
        let values: Vec<T> = inputs
            .enumerate()
            .map(|(row, input)| kernel(input).unwrap_or_else(|miss| misses.note(row, miss, &quote)))
            .collect();
        misses.finish(Column::new(data_type, values))
    }

    /// Like [`Self::map`] for just the rows of `values` that hold `hole`, which a faster kernel could not compute.
    #[inline(always)]
    pub fn patch<T: Native>(
        data_type: DataType,
        mut values: Vec<T>,
        hole: T,
        nulls: Option<NullBuffer>,
        mut kernel: impl FnMut(usize) -> Result<T, Miss<T>>,
        quote: impl Fn(usize) -> String,
    ) -> Self {
        let mut misses = Misses { len: values.len(), before: nulls, validity: None, failures: Vec::new() };
        for (index, chunk) in values.chunks_mut(256).enumerate() {
            if crate::vectorized!(chunk.iter().fold(false, |any, value| any | (*value == hole))) {
                for (row, value) in (index * 256..).zip(chunk).filter(|(_, value)| **value == hole) {
                    *value = kernel(row).unwrap_or_else(|miss| misses.note(row, miss, &quote));
                }
            }
        }
        misses.finish(Column::new(data_type, values))
    }

    /// Runs a further kernel on the values, and keeps the failures of both.
    #[must_use]
    pub fn then(mut self, kernel: impl FnOnce(&Column) -> Self) -> Self {
        let next = kernel(&self.column);
        self.failures.extend(next.failures);
        Self { column: next.column, failures: self.failures }
    }

    /// The values if no row failed, else the first failure.
    pub fn clean(self) -> Result<Column, Failure> {
        self.failures.into_iter().next().map_or(Ok(self.column), Err)
    }
}

struct Misses {
    len: usize,
    before: Option<NullBuffer>,
    validity: Option<BooleanBufferBuilder>,
    failures: Vec<Failure>,
}

impl Misses {
    fn finish(self, column: Column) -> Computed {
        let nulls = self.validity.map(|mut validity| NullBuffer::new(validity.finish()));
        Computed {
            column: column.with_nulls(NullBuffer::union(self.before.as_ref(), nulls.as_ref())),
            failures: self.failures,
        }
    }

    #[cold]
    #[inline(never)]
    fn note<T: Native>(&mut self, row: usize, miss: Miss<T>, quote: &dyn Fn(usize) -> String) -> T {
        if self.before.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return T::default();
        }
        if let Miss::Fault(fault) | Miss::Cut(_, fault) = miss {
            self.failures.push(Failure::new(row, fault, quote(row)));
        }
        if let Miss::Cut(value, _) = miss {
            return value;
        }
        let all_valid = || {
            let mut validity = BooleanBufferBuilder::new(self.len);
            validity.append_n(self.len, true);
            validity
        };
        self.validity.get_or_insert_with(all_valid).set_bit(row, false);
        T::default()
    }
}

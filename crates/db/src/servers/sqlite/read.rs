//! Rows into columns. Any value may stand in any of SQLite's columns, so each keeps a type that holds it exactly.

use std::ffi::CStr;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_types::decimal::POWERS;
use rowmill_types::{Column, DataType};
use rusqlite::types::ValueRef;
use rusqlite::{Statement, ffi};

use super::exact::{Exact, REAL_DIGITS};
use super::{Sqlite, types};
use crate::{ColumnBuilder, Described, Receiver, Rows, codes};

const BYTES: DataType = DataType::Bytes { length: DataType::UNLIMITED };

impl Sqlite {
    /// Fails if the library would panic at a column of an open statement. It does not tell which of those is its own.
    pub(super) fn check_names(&self) -> Result<()> {
        // SAFETY: only this thread uses the connection, so the statements and their texts last while they are read.
        // SQLite ends each text with a zero.
        let foreign = unsafe {
            let after = |statement| {
                Some(ffi::sqlite3_next_stmt(self.connection.handle(), statement)).filter(|next| !next.is_null())
            };
            std::iter::successors(after(std::ptr::null_mut()), |&statement| after(statement))
                .flat_map(|statement| (0..ffi::sqlite3_column_count(statement)).map(move |at| (statement, at)))
                .flat_map(|(statement, at)| {
                    [ffi::sqlite3_column_name(statement, at), ffi::sqlite3_column_decltype(statement, at)]
                })
                .filter(|text| !text.is_null())
                .map(|text| CStr::from_ptr(text))
                .find(|text| text.to_str().is_err())
                .map(|text| text.to_string_lossy().into_owned())
        };
        foreign.map_or(Ok(()), |text| {
            // A statement that was kept would have every later one refused.
            self.connection.flush_prepared_statement_cache();
            Err(Diagnostic::error(codes::SQL, format!("a column's name or type, `{text}`, is not UTF-8"))
                .help("declare the column again in UTF-8, or leave it out of the query"))
        })
    }

    /// The columns of a statement. Those of expressions have no type.
    pub(super) fn columns(&self, statement: &Statement) -> Result<Vec<Described>> {
        self.check_names()?;
        // A CAST to a declared type can garble a value: one to DATE keeps only the year.
        let described = |column: rusqlite::Column| Described {
            name: column.name().to_owned(),
            data_type: column.decl_type().and_then(types::data_type),
            sql_type: None,
        };
        Ok(statement.columns().map(described).collect())
    }

    pub(super) fn read(&self, statement: &mut Statement, receiver: &mut dyn Receiver) -> Result<()> {
        let columns = self.columns(statement)?;
        receiver.begin(&columns)?;
        self.waits.restart()?;
        let mut collectors: Vec<Collector> = columns.iter().map(Collector::new).collect();
        let (mut rows, limit) = (statement.raw_query(), receiver.batch_bytes());
        let (mut len, mut bytes) = (0, 0);
        while let Some(row) = self.checked(rows.next())? {
            for (at, collector) in collectors.iter_mut().enumerate() {
                let value = self.checked(row.get_ref(at))?;
                bytes += 8 + if let ValueRef::Text(bytes) | ValueRef::Blob(bytes) = value { bytes.len() } else { 0 };
                if collector.push(value, len)? == Fit::Loose && !std::mem::replace(&mut collector.has_warned, true) {
                    self.waits.warn(collector.warning(value));
                }
            }
            len += 1;
            if bytes >= limit {
                deliver(&mut collectors, len, receiver)?;
                self.waits.restart()?;
                (len, bytes) = (0, 0);
            }
        }
        deliver(&mut collectors, len, receiver)
    }
}

/// Hands over the rows so far, cut wherever a column changes its type.
fn deliver(collectors: &mut [Collector], len: usize, receiver: &mut dyn Receiver) -> Result<()> {
    let mut cuts = vec![len];
    for collector in collectors.iter_mut() {
        collector.end_run(len);
        cuts.extend(collector.runs.iter().map(|run| run.0));
    }
    cuts.sort_unstable();
    cuts.dedup();
    for (&start, &end) in cuts.iter().zip(&cuts[1..]) {
        let columns = collectors.iter().map(|collector| collector.rows(start, end)).collect();
        receiver.take(Rows { columns, len: end - start })?;
    }
    collectors.iter_mut().for_each(|collector| collector.runs.clear());
    Ok(())
}

/// Whether a cast to the declared type would drop a part of a value, and not fail.
#[derive(PartialEq)]
enum Fit {
    Sound,
    Loose,
}

/// The values of one column, in runs of one type.
struct Collector<'a> {
    name: &'a str,
    declared: DataType,
    /// The least and greatest digits of that type, if it is exact.
    range: Option<(i128, i128)>,
    builder: ColumnBuilder,
    /// Each finished run, after the number of its first row.
    runs: Vec<(usize, Column)>,
    has_warned: bool,
}

impl<'a> Collector<'a> {
    fn new(column: &'a Described) -> Self {
        let declared = column.data_type.unwrap_or(DataType::Null);
        let builder = ColumnBuilder::new(column.data_type.unwrap_or(DataType::STRING));
        Self { name: &column.name, declared, range: declared.range(), builder, runs: Vec::new(), has_warned: false }
    }

    fn end_run(&mut self, end: usize) {
        let column = self.builder.finish();
        if !column.is_empty() {
            self.runs.push((end - column.len(), column));
        }
    }

    /// The builder for a value of this type in this row.
    #[inline(always)]
    fn of(&mut self, data_type: DataType, row: usize) -> &mut ColumnBuilder {
        if self.builder.data_type() != data_type {
            self.begin_run(data_type, row);
        }
        &mut self.builder
    }

    #[cold]
    fn begin_run(&mut self, data_type: DataType, row: usize) {
        self.end_run(row);
        self.builder = ColumnBuilder::new(data_type);
    }

    /// Rows that lie within one run.
    fn rows(&self, start: usize, end: usize) -> Column {
        let (first, column) = &self.runs[self.runs.partition_point(|run| run.0 <= start) - 1];
        match column.len() == end - start {
            true => column.clone(),
            false => column.take(&(start - first..end - first).map(|row| row as u32).collect::<Vec<_>>()),
        }
    }

    #[inline]
    fn push(&mut self, value: ValueRef, row: usize) -> Result<Fit> {
        let declared = self.declared;
        if let Some(digits) = self.range.and_then(|range| digits(value, declared, range)) {
            self.of(declared, row).wide(digits);
            return Ok(Fit::Sound);
        }
        let is_loose = match value {
            ValueRef::Null => {
                self.builder.null();
                false
            }
            ValueRef::Text(text) => {
                if !text.is_ascii() && simdutf8::basic::from_utf8(text).is_err() {
                    let message = format!("the column {} holds text that is not UTF-8", self.name);
                    return Err(Diagnostic::error(codes::SQL, message).help("mend it, or select `CAST(… AS BLOB)`"));
                }
                self.of(DataType::STRING, row).bytes(text);
                declared == DataType::DbDate && has_time(text)
            }
            ValueRef::Blob(bytes) => {
                self.of(BYTES, row).bytes(bytes);
                declared.is_text() || declared.is_integer()
            }
            // It may count seconds or Julian days, and a cast would take it for days since 1899. As text it fails.
            ValueRef::Integer(_) | ValueRef::Real(_) if declared.is_temporal() => {
                self.of(DataType::STRING, row).bytes(show(value).as_bytes());
                false
            }
            ValueRef::Integer(integer) => {
                let is_short = i128::from(integer).abs() < POWERS[REAL_DIGITS];
                match integer {
                    0 | 1 if declared == DataType::Bool => self.of(declared, row).int(integer),
                    // Whole and fractional values take turns in a column of sums, which should still be one run.
                    _ if is_short && self.builder.data_type() == DataType::R8 => self.builder.float(integer as f64),
                    _ => self.of(DataType::I8, row).int(integer),
                }
                declared == DataType::Bool && !(-1..=1).contains(&integer)
            }
            ValueRef::Real(real) if !real.is_finite() => {
                self.of(DataType::STRING, row).bytes(show(value).as_bytes());
                false
            }
            ValueRef::Real(real) => {
                let is_single = declared == DataType::R4 && f64::from(real as f32) == real;
                self.of(if is_single { declared } else { DataType::R8 }, row).float(real);
                declared == DataType::Bool || (declared.is_integer() && real.fract() != 0.0)
            }
        };
        Ok(if is_loose { Fit::Loose } else { Fit::Sound })
    }

    fn warning(&self, value: ValueRef) -> Diagnostic {
        let message = format!("the column {} is declared as {}, and holds {}", self.name, self.declared, show(value));
        Diagnostic::warning("loose-value", message)
            .help("read it as a type that holds the whole value, or correct the table")
    }
}

fn show(value: ValueRef) -> String {
    match value {
        ValueRef::Null => "NULL".to_owned(),
        ValueRef::Integer(integer) => integer.to_string(),
        ValueRef::Real(real) => real.to_string(),
        ValueRef::Text(text) => Column::text(&String::from_utf8_lossy(text)).quote(0),
        ValueRef::Blob(bytes) => format!("{} bytes", bytes.len()),
    }
}

/// Whether ISO text has a time other than midnight.
fn has_time(text: &[u8]) -> bool {
    text.get(10..).is_some_and(|time| time.contains(&b':') && time.iter().any(|byte| (b'1'..=b'9').contains(byte)))
}

/// A value without its point, if an exact type with this range holds it.
#[inline]
fn digits(value: ValueRef, data_type: DataType, (least, most): (i128, i128)) -> Option<i128> {
    let scale = data_type.scale();
    let unit = POWERS[usize::from(scale)];
    let digits = match value {
        ValueRef::Integer(integer) => rowmill_types::decimal::multiply(integer.into(), unit)?,
        ValueRef::Real(real) => {
            let scaled = real * i64::try_from(unit).map_or_else(|_| unit as f64, |unit| unit as f64);
            // Arithmetic on REALs leaves a value a hair off, and cutting 0.2999999999999545 must not give 0.29.
            let hair = (scaled.abs() * 1e-15).max(1e-5);
            match scaled.abs() < 1e14 {
                true => ((scaled - scaled.round()).abs() <= hair).then_some((scaled.round() as i64).into())?,
                false => Exact::parse(format!("{real:e}").as_bytes())?.at_scale(scale)?,
            }
        }
        ValueRef::Text(text) => Exact::parse(text)?.at_scale(scale)?,
        ValueRef::Null | ValueRef::Blob(_) => return None,
    };
    (least..=most).contains(&digits).then_some(digits)
}

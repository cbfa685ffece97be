//! Our columns as arrays of parameters, and the statements that take many rows of them.

use std::ops::Range;
use std::time::Duration;

use odbc_api::sys::SqlDataType as Kind;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_tsql::{Dialect, Sql};
use rowmill_types::{Column, Conventions, DataType, Printer, Texts};

use super::buffer::{Buffer, Form};
use super::statement::{Argument, Statement};
use super::{Odbc, render, types};
use crate::convert::in_microseconds;
use crate::servers::postgres;
use crate::{Filling, Load, Parameter, Refusal, Rows, TableColumn, Watch, codes};

/// The most rows of one array, and the most bytes unless one row has more.
const ARRAY_ROWS: usize = 2000;
const ARRAY_BYTES: usize = 4 << 20;
/// The most markers of an INSERT of many rows.
const MARKERS: usize = 2000;
/// The characters that an output parameter has room for.
const OUTPUT_LENGTH: usize = 4000;

/// A column on its way to a driver.
struct Encoder<'a> {
    column: &'a Column,
    dialect: Dialect,
    form: Form,
    /// Its values as text, or its bytes. Floats have none.
    texts: Option<Texts>,
}

impl<'a> Encoder<'a> {
    fn new(column: &'a Column, dialect: Dialect) -> Result<Self> {
        let (data_type, has_microseconds) =
            (column.data_type(), matches!(dialect, Dialect::PostgreSql | Dialect::MySql));
        let texts = match column.texts() {
            _ if column.has_blobs() => return Err(Diagnostic::internal("a BLOB in a file was given to a session")),
            Some(texts) => Some(texts.clone()),
            None if data_type.is_float() => None,
            None if data_type == DataType::Bool => Some(Printer::DISPLAY.texts(&column.retyped(DataType::I4))),
            None if data_type == DataType::Guid => Some(Printer::new(Conventions::CONVENTIONAL).texts(column)),
            None if has_microseconds => Some(Printer::DISPLAY.texts(&in_microseconds(column))),
            None => Some(Printer::DISPLAY.texts(column)),
        };
        let form = match types::form(Some(data_type)).0 {
            // MariaDB's driver miscounts surrogate pairs, and its narrow text is UTF-8.
            Form::Utf16 if dialect == Dialect::MySql => Form::Narrow,
            form => form,
        };
        Ok(Self { column, dialect, form, texts })
    }

    /// One for each column of some rows.
    fn all(rows: &'a Rows, dialect: Dialect) -> Result<Vec<Self>, Refusal> {
        // Its driver would end the text there, and say nothing.
        if dialect == Dialect::PostgreSql {
            postgres::refuse_nul(rows)?;
        }
        Ok(rows.columns.iter().map(|column| Self::new(column, dialect)).collect::<Result<_>>()?)
    }

    /// At least the bytes that a row takes in its form.
    fn size(&self, row: usize) -> usize {
        let length = self.texts.as_ref().map_or(8, |texts| texts.get(row).len());
        if self.form == Form::Utf16 { 2 * length } else { length }
    }

    /// Some rows as the values of one marker.
    fn argument(&self, rows: Range<usize>, is_output: bool) -> Argument {
        let least = if is_output && self.form != Form::Double { 2 * OUTPUT_LENGTH } else { 0 };
        let longest = rows.clone().map(|row| self.size(row)).fold(least, usize::max);
        let (mut values, mut units) = (Buffer::new(self.form, longest, rows.len()), Vec::new());
        let mut length = if is_output { OUTPUT_LENGTH } else { 1 };
        for (slot, row) in rows.enumerate().filter(|&(_, row)| !self.column.is_null(row)) {
            units.clear();
            match (&self.texts, self.column.slice::<f64>()) {
                (Some(texts), _) if self.form == Form::Utf16 => {
                    units.extend(texts.str(row).encode_utf16().flat_map(u16::to_ne_bytes))
                }
                (Some(texts), _) => units.extend_from_slice(texts.get(row)),
                (None, floats) => units.extend(floats.into_iter().flat_map(|floats| floats[row].to_ne_bytes())),
            }
            length = length.max(if self.form == Form::Utf16 { units.len() / 2 } else { units.len() });
            values.set(slot, &units);
        }
        let (sql_type, size, digits) = self.sql_type(length);
        Argument { values, sql_type, size, digits, is_output }
    }

    /// The SQL type of its values, with its size and digits, where the longest has this length.
    fn sql_type(&self, length: usize) -> (Kind, usize, i16) {
        let data_type = self.column.data_type();
        let (precision, scale) = (usize::from(data_type.precision().unwrap_or_default()), data_type.scale());
        match data_type {
            // MariaDB's driver crashes on an array of bits that are given as text.
            DataType::Bool if self.dialect == Dialect::MySql => (Kind::INTEGER, 10, 0),
            DataType::Bool => (Kind::EXT_BIT, 1, 0),
            DataType::I1 | DataType::UI1 | DataType::I2 | DataType::UI2 | DataType::I4 => (Kind::INTEGER, 10, 0),
            // Oracle's driver has no BIGINT.
            DataType::UI4 | DataType::I8 if self.dialect != Dialect::Standard => (Kind::EXT_BIG_INT, 19, 0),
            _ if data_type.is_exact() => (Kind::DECIMAL, precision, scale.into()),
            DataType::R4 => (Kind::REAL, 7, 0),
            DataType::R8 => (Kind::DOUBLE, 15, 0),
            DataType::DbDate => (Kind::DATE, 10, 0),
            // ODBC has no time with a fraction and no offset, but servers read both from text.
            DataType::DbTimestampOffset { .. } => (Kind::VARCHAR, length, 0),
            _ if data_type.has_date() => (Kind::TIMESTAMP, 19 + usize::from(scale + scale.min(1)), scale.into()),
            _ if data_type.is_text() && length <= 4000 => (Kind::EXT_W_VARCHAR, length, 0),
            _ if data_type.is_text() => (Kind::EXT_W_LONG_VARCHAR, length, 0),
            _ if data_type.is_binary() && length <= 8000 => (Kind::EXT_VAR_BINARY, length, 0),
            _ if data_type.is_binary() => (Kind::EXT_LONG_VAR_BINARY, length, 0),
            _ => (Kind::VARCHAR, length, 0),
        }
    }
}

/// The parameter of each marker of a statement.
fn by_marker<'e, T>(sql: &Sql, parameters: &'e [T]) -> Result<Vec<&'e T>> {
    let missing =
        || Diagnostic::error(codes::SQL, format!("the statement needs more than {} parameters", parameters.len()));
    sql.parameters().map(|position| parameters.get(position).ok_or_else(missing)).collect()
}

/// The end of the array that starts at this row. Every slot of a marker is as wide as its longest value.
fn array_end(encoders: &[&Encoder], start: usize, len: usize) -> usize {
    let most = len.min(start + if encoders.is_empty() { 1 } else { ARRAY_ROWS });
    let mut widths = vec![0; encoders.len()];
    let overflows = |&row: &usize| {
        widths.iter_mut().zip(encoders).for_each(|(width, encoder)| *width = encoder.size(row).max(*width));
        row > start && widths.iter().sum::<usize>() * (row + 1 - start) > ARRAY_BYTES
    };
    (start..most).find(overflows).unwrap_or(most)
}

impl Odbc {
    /// A statement that has the values for these markers.
    pub(super) fn bound<'a>(&'a self, sql: &Sql, parameters: &[Parameter], watch: &'a Watch) -> Result<Statement<'a>> {
        let row = Rows { columns: parameters.iter().map(|parameter| parameter.value.clone()).collect(), len: 1 };
        let encoders = Encoder::all(&row, self.dialect).map_err(|refusal| refusal.problem)?;
        let markers = by_marker(sql, &encoders)?.into_iter().zip(by_marker(sql, parameters)?);
        let mut statement = Statement::new(&self.connection, watch)?;
        statement.bind_arguments(
            markers.map(|(encoder, parameter)| encoder.argument(0..1, parameter.is_output)).collect(),
        )?;
        Ok(statement)
    }

    pub(super) fn repeat(&self, sql: &Sql, rows: &Rows, watch: &Watch) -> Result<(), Refusal> {
        let encoders = Encoder::all(rows, self.dialect)?;
        let (encoders, text, mut start) = (by_marker(sql, &encoders)?, render(sql), 0);
        while start < rows.len {
            watch.waited(Duration::ZERO)?;
            let end = array_end(&encoders, start, rows.len);
            let mut statement = Statement::new(&self.connection, watch)?;
            statement.bind_arguments(encoders.iter().map(|encoder| encoder.argument(start..end, false)).collect())?;
            statement.execute_all(&text)?;
            start = end;
        }
        Ok(())
    }

    pub(super) fn insert(
        &self,
        load: &Load,
        batches: &mut dyn Iterator<Item = Result<Rows>>,
        watch: &Watch,
    ) -> Result<(), Refusal> {
        let columns: Vec<&TableColumn> = load.columns.iter().map(|&at| &load.table.columns[at]).collect();
        let (table, identity) =
            (self.dialect.table(&load.table.name), columns.iter().find(|column| column.filling == Filling::Identity));
        let mut insert_all = || {
            let mut done = 0;
            for rows in &mut *batches {
                let rows = rows?;
                let (head, row) = self.insert_sql(&table, &columns, &rows, load.settings.keep_nulls);
                let counted = |refusal: Refusal| Refusal { row: refusal.row.map(|row| done + row), ..refusal };
                self.insert_rows(&head, &row, &rows, watch).map_err(counted)?;
                done += rows.len as u64;
            }
            Ok(())
        };
        match (identity, self.dialect) {
            (Some(_), Dialect::SqlServer) => {
                self.execute(&format!("SET IDENTITY_INSERT {table} ON"), watch)?;
                let result = insert_all();
                let ended = self.execute(&format!("SET IDENTITY_INSERT {table} OFF"), &Watch::brief());
                result.and(ended.map_err(Refusal::from))
            }
            (Some(column), Dialect::PostgreSql) => {
                insert_all()?;
                let (sql, parameters) = postgres::reseeding(load, column);
                Ok(self.bound(&sql, &parameters, watch)?.execute(&render(&sql))?)
            }
            _ => insert_all(),
        }
    }

    fn insert_rows(&self, head: &str, row: &Sql, rows: &Rows, watch: &Watch) -> Result<(), Refusal> {
        // The drivers of these servers make a statement of each row of an array, which is far slower than a list of rows.
        if rows.columns.is_empty() || !matches!(self.dialect, Dialect::PostgreSql | Dialect::MySql | Dialect::Sqlite) {
            return self.repeat(Sql::new(head).append(row, 0), rows, watch);
        }
        let encoders = Encoder::all(rows, self.dialect)?;
        let (encoders, row, mut start) = (by_marker(row, &encoders)?, render(row), 0);
        while start < rows.len {
            watch.waited(Duration::ZERO)?;
            let end = array_end(&encoders, start, rows.len.min(start + (MARKERS / encoders.len()).max(1)));
            let values =
                (start..end).flat_map(|at| encoders.iter().map(move |encoder| encoder.argument(at..at + 1, false)));
            let mut statement = Statement::new(&self.connection, watch)?;
            statement.bind_arguments(values.collect())?;
            statement.execute(&format!("{head}{}", vec![&*row; end - start].join(",")))?;
            start = end;
        }
        Ok(())
    }

    /// An INSERT up to its values, and the values of a row.
    fn insert_sql(&self, table: &str, columns: &[&TableColumn], rows: &Rows, keeps_nulls: bool) -> (String, Sql) {
        if columns.is_empty() && self.dialect != Dialect::MySql {
            return (format!("INSERT INTO {table} DEFAULT VALUES"), Sql::default());
        }
        let names: Vec<String> = columns.iter().map(|column| self.dialect.quote(&column.name)).collect();
        let has_identity = columns.iter().any(|column| column.filling == Filling::Identity);
        let overriding =
            if has_identity && self.dialect == Dialect::PostgreSql { " OVERRIDING SYSTEM VALUE" } else { "" };
        let mut row = Sql::new("(");
        for (position, (column, values)) in columns.iter().zip(&rows.columns).enumerate() {
            row.push(if position > 0 { "," } else { "" });
            match column.default.as_ref().filter(|_| !keeps_nulls && values.nulls().is_some()) {
                Some(default) => row.push("COALESCE(").parameter(position).push(&format!(", {default})")),
                None => row.parameter(position),
            };
        }
        row.push(")");
        (format!("INSERT INTO {table} ({}){overriding} VALUES ", names.join(", ")), row)
    }
}

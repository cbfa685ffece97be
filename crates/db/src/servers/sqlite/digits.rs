//! Keeps the digits of a decimal parameter, though only SQLite knows which kind of column it is bound for.

use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_tsql::{Dialect, TableName};
use rusqlite::hooks::Action;
use rusqlite::types::ValueRef;

use super::Sqlite;
use super::bind::Bindings;
use super::exact::{Exact, REAL_DIGITS};
use super::types::{self, Affinity};
use crate::codes;

/// The table and the rowid of each row that was inserted or updated.
pub type Written = Arc<Mutex<Vec<(TableName, i64)>>>;

/// The refusal of a long decimal on its way into a column that would round it.
pub fn too_many_digits(value: &str, column: &str) -> Diagnostic {
    let message = format!("{value} has more than {REAL_DIGITS} digits, which is all that SQLite keeps in {column}");
    Diagnostic::error(codes::REFUSED_ROW, message)
        .help("declare the column as exact text, as in `DECIMAL_TEXT(28,13) COLLATE decimal`")
}

impl Sqlite {
    /// The positions of the decimals in a row that must go as text: those that no number holds, and the few whose REAL
    /// would get further digits on its way into a column of text.
    pub(super) fn spelled(&self, values: &Bindings, row: usize) -> Result<Vec<usize>> {
        let prints_exactly = |real: f64| {
            let printed = |row: &rusqlite::Row| Ok(Exact::of(row.get_ref(0)?));
            let printed = self.connection.prepare_cached("SELECT CAST(? AS TEXT)")?.query_row([real], printed)?;
            Ok(printed.zip(Exact::behind(real)).is_some_and(|(printed, own)| printed.compare(own).is_eq()))
        };
        let mut spelled = Vec::new();
        for (at, binding) in values.0.iter().enumerate().filter(|(_, binding)| binding.is_exact()) {
            match binding.value(row) {
                ValueRef::Real(real) if self.checked(prints_exactly(real))? => {}
                ValueRef::Real(_) | ValueRef::Text(_) => spelled.push(at),
                _ => {}
            }
        }
        Ok(spelled)
    }

    /// Notes the rows that are written while the result lives, if any of these parameters is a long decimal.
    pub(super) fn log_writes(&mut self, values: &Bindings, rows: usize) -> Result<Written> {
        let written = Written::default();
        if values.0.iter().any(|binding| (0..rows).any(|row| binding.long_decimal(row).is_some())) {
            let log = Arc::downgrade(&written);
            let hooked = self.connection.update_hook(Some(move |action, schema: &str, table: &str, rowid| {
                if let Some(log) = log.upgrade().filter(|_| action != Action::SQLITE_DELETE) {
                    log.lock().push((TableName(vec![schema.to_owned(), table.to_owned()]), rowid));
                }
            }));
            self.checked(hooked)?;
        }
        Ok(written)
    }

    /// Runs a statement with a row of parameters, and undoes it if the rows that it wrote hold one of them rounded.
    pub(super) fn keeping_digits<T>(
        &self,
        written: &Written,
        values: &Bindings,
        row: usize,
        run: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let long: Vec<&str> = values.0.iter().filter_map(|binding| binding.long_decimal(row)).collect();
        if long.is_empty() {
            return run();
        }
        written.lock().clear();
        self.execute("SAVEPOINT rowmill_digits")?;
        let result = run().and_then(|result| {
            for (table, rowid) in std::mem::take(&mut *written.lock()) {
                self.checked(self.rounded(&table, rowid, &long))?.map_or(Ok(()), Err)?;
            }
            Ok(result)
        });
        if !self.connection.is_autocommit() {
            let undo = if result.is_ok() { "" } else { "ROLLBACK TO rowmill_digits;" };
            self.execute(&format!("{undo} RELEASE rowmill_digits"))?;
        }
        result
    }

    /// The refusal of the first of these decimals that a row holds rounded, in a column that was meant to hold more.
    fn rounded(&self, table: &TableName, rowid: i64, long: &[&str]) -> rusqlite::Result<Option<Diagnostic>> {
        let sql = format!("SELECT * FROM {} WHERE _rowid_ = ?", Dialect::Sqlite.table(table));
        let mut statement = self.connection.prepare_cached(&sql)?;
        if let Err(problem) = self.check_names() {
            statement.discard();
            return Ok(Some(problem));
        }
        let at_risk = |declared: &str| {
            let digits = types::data_type(declared).and_then(|data_type| data_type.precision());
            Affinity::of(declared).rounds_decimals() && digits.is_none_or(|digits| usize::from(digits) > REAL_DIGITS)
        };
        let columns = statement.columns().enumerate().filter(|(_, column)| column.decl_type().is_some_and(at_risk));
        let columns: Vec<(usize, String)> = columns.map(|(at, column)| (at, column.name().to_owned())).collect();
        let mut rows = statement.query([rowid])?;
        let Some(row) = rows.next()? else { return Ok(None) };
        for (at, name) in columns {
            let stored = match row.get_ref(at)? {
                ValueRef::Real(real) => real,
                ValueRef::Integer(integer) => integer as f64,
                _ => continue,
            };
            if let Some(value) = long.iter().find(|value| value.parse() == Ok(stored)) {
                return Ok(Some(too_many_digits(value, &name)));
            }
        }
        Ok(None)
    }
}

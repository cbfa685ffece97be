//! Writes many rows: a load, or a statement for each row.

use std::ops::Range;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_tsql::{Dialect, Sql};
use rusqlite::Statement;

use super::Sqlite;
use super::bind::Bindings;
use super::digits::too_many_digits;
use super::types::Affinity;
use crate::{Load, Refusal, Rows, TableColumn, codes};

/// About how many values one INSERT of a load takes. More gain nothing, and take longer to prepare.
const VALUES: usize = 512;

/// Runs a statement to its end, whatever rows it gives.
pub fn finish(statement: &mut Statement) -> rusqlite::Result<()> {
    let mut rows = statement.raw_query();
    while rows.next()?.is_some() {}
    Ok(())
}

/// The INSERT of a load for this many rows.
fn insert_sql(load: &Load, columns: &[&TableColumn], rows: usize) -> String {
    let table = Dialect::Sqlite.table(&load.table.name);
    if columns.is_empty() {
        return format!("INSERT INTO {table} DEFAULT VALUES");
    }
    let value = |column: &&TableColumn| match &column.default {
        Some(default) if !load.settings.keep_nulls => format!("coalesce(?, {default}\n)"),
        _ => "?".to_owned(),
    };
    let names: Vec<String> = columns.iter().map(|column| Dialect::Sqlite.quote(&column.name)).collect();
    let row = format!("({})", columns.iter().map(value).collect::<Vec<_>>().join(","));
    format!("INSERT INTO {table} ({}) VALUES {}", names.join(","), vec![row; rows].join(","))
}

/// Has decimals go as the columns need them, and gives the first row with one that its column would round.
fn suit(values: &mut Bindings, columns: &[&TableColumn], len: usize) -> Option<(usize, Diagnostic)> {
    let mut first: Option<(usize, Diagnostic)> = None;
    for (binding, column) in values.0.iter_mut().zip(columns) {
        let affinity = Affinity::of(&column.sql_type);
        binding.as_text = affinity == Affinity::Text;
        if affinity.rounds_decimals() && binding.may_be_long() {
            let end = first.as_ref().map_or(len, |first| first.0);
            let long = (0..end).find_map(|row| Some((row, too_many_digits(binding.long_decimal(row)?, &column.name))));
            first = long.or(first);
        }
    }
    first
}

impl Sqlite {
    pub(super) fn insert(&self, load: &Load, batches: &mut dyn Iterator<Item = Result<Rows>>) -> Result<(), Refusal> {
        let columns: Vec<&TableColumn> = load.columns.iter().map(|&at| &load.table.columns[at]).collect();
        // What a trigger did for a refused statement may stay, so its rows could not be tried again one by one.
        let at_once = if columns.is_empty() || load.table.has_triggers { 1 } else { VALUES.div_ceil(columns.len()) };
        let prepare = |rows| self.checked(self.connection.prepare_cached(&insert_sql(load, &columns, rows)));
        let (mut one, mut many, mut done) = (prepare(1)?, prepare(at_once)?, 0);
        for rows in batches {
            let rows = rows?;
            self.waits.restart()?;
            let mut values = Bindings::new(&rows.columns)?;
            let rounded = suit(&mut values, &columns, rows.len);
            let insert = |statement: &mut Statement, rows: Range<usize>| {
                self.checked(values.bind_rows(statement, rows).and_then(|()| finish(statement)))
            };
            let len = rounded.as_ref().map_or(rows.len, |rounded| rounded.0);
            for start in (0..len).step_by(at_once) {
                let some = start..len.min(start + at_once);
                if some.len() == at_once && at_once > 1 {
                    let before = self.connection.total_changes();
                    let Err(problem) = insert(&mut many, some.clone()) else { continue };
                    // ON CONFLICT FAIL keeps the rows before the one at fault.
                    let refusal = self.refusal(problem, done + start as u64 + self.connection.total_changes() - before);
                    if refusal.row != Some(done + start as u64) {
                        return Err(refusal);
                    }
                }
                for row in some {
                    insert(&mut one, row..row + 1).map_err(|problem| self.refusal(problem, done + row as u64))?;
                }
            }
            if let Some((row, problem)) = rounded {
                return Err(self.refusal(problem, done + row as u64));
            }
            done += rows.len as u64;
        }
        Ok(())
    }

    pub(super) fn repeat(&mut self, sql: &Sql, parameters: &Rows) -> Result<(), Refusal> {
        let values = Bindings::new(&parameters.columns)?;
        let written = self.log_writes(&values, parameters.len)?;
        let prepare = |spelled: &[usize]| match self.connection.prepare_cached(&self.text_to_run(sql, spelled)?) {
            Err(rusqlite::Error::MultipleStatement) => Ok(None),
            other => self.checked(other).map(Some),
        };
        let (mut statement, mut prepared_for) = (prepare(&[])?, Vec::new());
        for row in 0..parameters.len {
            self.waits.restart()?;
            let spelled = self.spelled(&values, row)?;
            if spelled != prepared_for {
                (statement, prepared_for) = (prepare(&spelled)?, spelled);
            }
            let run = || match &mut statement {
                Some(statement) => {
                    self.checked(values.bind_parameters(statement, row, &prepared_for).and_then(|()| finish(statement)))
                }
                None => self.run_batch(sql, &values, row, None).map(drop),
            };
            self.keeping_digits(&written, &values, row, run).map_err(|problem| self.refusal(problem, row as u64))?;
        }
        Ok(())
    }

    fn refusal(&self, mut problem: Diagnostic, row: u64) -> Refusal {
        // After ON CONFLICT ROLLBACK there is no transaction in which the other rows could be taken.
        if problem.code == codes::REFUSED_ROW && self.connection.is_autocommit() {
            problem.code = codes::SQL;
            problem.message.push_str(", and the transaction was rolled back");
        }
        Refusal { row: (problem.code == codes::REFUSED_ROW).then_some(row), problem }
    }
}

//! Sends a destination's rows to its table: as few statements as its settings and its company allow.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Desk, Held, Outputs, Places, Store};
use rowmill_model::Dispositions;
use rowmill_model::components::{FastLoad, TableDestination};
use rowmill_tsql::{Dialect, Sql};

use super::fit::{Fit, Misfit, in_buffer};
use super::intake::{Intake, Taken};
use super::upsert::Upserter;
use crate::{Connection, Filling, FlowLink, Load, Refusal, Rows, Use};

/// The rows of a full row group. A smaller batch than a tenth of it would go to the delta store.
const COLUMNSTORE_BATCH: usize = 1 << 20;
/// The rows that an upsert stages at once.
const UPSERT_BATCH: usize = 250_000;
/// How many streamed rows can still be named if the server refuses one. PostgreSQL tells of that only at the end of
/// its statement, and spends some milliseconds on starting the next.
const TRACED_ROWS: usize = 1 << 21;
/// How many buffers of a batch are kept as they came, and so can name the line of a row that the server refuses.
const KEPT_BUFFERS: usize = 64;

/// How rows become statements.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pace {
    /// They go out as they come. That holds the session, and cannot be repeated.
    Stream,
    /// A statement takes the rows that are there, so that none is held back from a lookup or a command.
    Eager,
    /// A statement waits for all its rows, which are spooled if need be.
    Gather,
}

pub struct Writer<'a> {
    link: FlowLink,
    fit: Arc<Fit>,
    rules: FastLoad,
    /// The statement for one row, where the table needs one for each.
    insert: Option<Sql>,
    upserter: Option<Upserter>,
    pace: Pace,
    /// The most rows in a statement.
    most: usize,
    commit_size: Option<usize>,
    store: Store,
    desk: &'a Desk<'a>,
    intake: Intake<'a>,
}

/// One buffer of a statement that may have to be repeated.
struct Part {
    input: Held,
    /// Its rows in the table's types, unless they have to be worked out again from a spooled input.
    fitted: Option<Rows>,
    /// The positions of the rows that fit, and the number of such rows in the parts before it.
    good: Vec<u32>,
    before: usize,
}

impl Part {
    /// Its rows at these positions, in the table's types.
    fn take(&self, rows: &[u32], fit: &Fit) -> Result<Rows> {
        match &self.fitted {
            Some(fitted) => Ok(fitted.take(rows)),
            None => Ok(fit.apply(&self.input.load()?)?.0.take(rows)),
        }
    }

    /// Those that it has of some ascending positions among all the rows that fit.
    fn some(&self, wanted: &[u32], fit: &Fit) -> Option<Result<Rows>> {
        let [from, to] =
            [0, self.good.len()].map(|at| wanted.partition_point(|&row| (row as usize) < self.before + at));
        let own = wanted[from..to].iter().map(|&row| self.good[row as usize - self.before]);
        (from < to).then(|| self.take(&Vec::from_iter(own), fit))
    }
}

impl<'a> Writer<'a> {
    pub fn new(
        link: FlowLink,
        fit: Fit,
        upserter: Option<Upserter>,
        settings: &TableDestination,
        store: Store,
        desk: &'a Desk<'a>,
    ) -> Self {
        let fit = Arc::new(fit);
        let (table, rules, uses) = (&fit.table, settings.rules(), link.uses());
        let is_sql_server = fit.dialect == Dialect::SqlServer;
        let by_row = match settings.is_fast_load {
            true => table.is_view && !is_sql_server,
            false => table.is_view || table.has_triggers || table.refers_to_itself,
        };
        // Each of these would see where one statement ends and the next begins.
        let fires = table.has_triggers && (rules.options.fire_triggers || !is_sql_server);
        let is_whole = !by_row && (table.is_columnstore || table.refers_to_itself || fires);
        // Some servers take a load as many statements, so a child that comes before its parent has to be tried again.
        let goes_on =
            settings.dispositions != Dispositions::default() || settings.max_errors > 0 || table.refers_to_itself;
        let is_watched = uses.iter().any(|usage| matches!(usage, Use::Lookup));
        let most = if table.is_columnstore { COLUMNSTORE_BATCH } else { usize::MAX };
        let (pace, most) = match &upserter {
            Some(upserter) if upserter.takes_all() => (Pace::Gather, usize::MAX),
            Some(_) => (if is_watched { Pace::Eager } else { Pace::Gather }, UPSERT_BATCH),
            None if uses.len() == 1 && !goes_on && !by_row => {
                (Pace::Stream, if is_whole || is_sql_server { most } else { TRACED_ROWS })
            }
            None => (if is_whole && !is_watched { Pace::Gather } else { Pace::Eager }, most),
        };
        Self {
            link,
            insert: by_row.then(|| insert(&fit, &rules)),
            rules,
            upserter,
            pace,
            most,
            commit_size: settings.commit_size(),
            store,
            desk,
            intake: Intake::new(desk, fit.clone(), settings),
            fit,
        }
    }

    pub fn run(mut self) -> Result<()> {
        let mut until_commit = self.commit_size.unwrap_or(usize::MAX);
        while self.intake.has_rows()? {
            let most = until_commit.min(self.most);
            let mut room = most;
            match self.pace {
                Pace::Stream => self.stream(&mut room)?,
                Pace::Eager | Pace::Gather => self.batch(&mut room)?,
            }
            until_commit -= most - room;
            if let Some(size) = self.commit_size.filter(|_| until_commit == 0) {
                self.link.commit_batch()?;
                until_commit = size;
            }
        }
        Ok(())
    }

    /// Sends one statement's rows as they come.
    fn stream(&mut self, room: &mut usize) -> Result<()> {
        let Self { link, fit, rules, desk, intake, .. } = self;
        link.load(&fit.table.name, |connection| {
            // The places of the latest buffers' rows, each with the number of rows before them.
            let (mut recent, mut sent) = (VecDeque::<(usize, Option<Places>)>::new(), 0);
            let mut next = || -> Result<Option<Rows>> {
                let Some(Taken { buffer, rows, .. }) = intake.take(room)? else { return Ok(None) };
                recent.drain(..recent.partition_point(|(before, _)| before + TRACED_ROWS < sent));
                recent.push_back((sent, buffer.places()));
                sent += rows.len;
                // No other component needs the session, so waiting for the workers is safe.
                desk.send(report(fit.clone(), rows.len, None)).map(|()| Some(rows))
            };
            let mut rows = std::iter::from_fn(|| next().transpose());
            let load = Load { table: &fit.table, columns: &fit.columns, settings: rules };
            let Err(refusal) = connection.session.load(&load, &mut rows, &connection.watch) else { return Ok(sent) };
            if !refusal.is_of_row() {
                return Err(refusal.problem);
            }
            let place = refusal.row.map(|row| row as usize).filter(|&row| row < sent).and_then(|row| {
                let (before, places) = recent.iter().rfind(|(before, _)| *before <= row)?;
                Some(places.as_ref()?.of(row - before))
            });
            Err(fit.error(&fit.refused(0, &refusal.problem), &Buffer::new(1)).at(place))
        })
    }

    /// Collects one statement's rows, and writes all that the server takes.
    fn batch(&mut self, room: &mut usize) -> Result<()> {
        let (mut parts, mut misfits, mut len) = (Vec::<Part>::new(), Vec::<Vec<Misfit>>::new(), 0);
        while (parts.is_empty() || self.pace == Pace::Gather || (self.intake.is_ready() && parts.len() < KEPT_BUFFERS))
            && let Some(Taken { buffer, rows, misfits: own }) = self.intake.take(room)?
        {
            let fits = |row: &u32| own.binary_search_by_key(row, |(_, failure)| failure.row).is_err();
            let good: Vec<u32> = (0..rows.len as u32).filter(fits).collect();
            let (input, fitted) = if parts.len() < KEPT_BUFFERS {
                (buffer.into(), Some(rows))
            } else {
                (self.store.hold(&buffer)?, None)
            };
            let before = len;
            len += good.len();
            parts.push(Part { input, fitted, good, before });
            misfits.push(own);
        }
        let (fit, mut written) = (&self.fit, vec![0; parts.len()]);
        parts.iter().zip(&mut written).for_each(|(part, written)| *written = part.good.len());
        self.link.load(&fit.table.name, |connection| {
            let refused = |row: usize, reason: Diagnostic| {
                let at = parts.partition_point(|part| part.before + part.good.len() <= row);
                let misfit = fit.refused(parts[at].good[row - parts[at].before] as usize, &reason);
                if fit.is_fatal(&misfit) {
                    return Err(fit.error(&misfit, &parts[at].input.load()?));
                }
                written[at] -= 1;
                misfits[at].push(misfit);
                Ok(())
            };
            let send = |connection: &mut Connection, rows| self.send(&parts, rows, connection);
            let rows = |wanted: Vec<u32>| parts.iter().filter_map(move |part| part.some(&wanted, fit));
            match &self.upserter {
                Some(upserter) => upserter.write((fit, &self.rules), len, rows, connection, refused)?,
                None if fit.table.refers_to_itself && self.insert.is_none() => {
                    connection.isolate_related(len, send, refused)?
                }
                None => connection.isolate(len, send, refused)?,
            }
            Ok(written.iter().sum())
        })?;
        for ((part, misfits), &rows) in parts.into_iter().zip(misfits).zip(&written) {
            self.desk.send(report(fit.clone(), rows, (!misfits.is_empty()).then_some((part.input, misfits))))?;
        }
        Ok(())
    }

    /// Sends some of the rows that fit.
    fn send(&self, parts: &[Part], wanted: Range<usize>, connection: &mut Connection) -> Result<(), Refusal> {
        let rows_of = |part: &Part| {
            let [from, to] = [wanted.start, wanted.end].map(|at| at.saturating_sub(part.before).min(part.good.len()));
            (from < to).then(|| part.take(&part.good[from..to], &self.fit))
        };
        let (mut all, Connection { session, watch, .. }) = (parts.iter().filter_map(rows_of), connection);
        let load = Load { table: &self.fit.table, columns: &self.fit.columns, settings: &self.rules };
        let Some(insert) = &self.insert else { return session.load(&load, &mut all, watch) };
        all.try_fold(0, |before: u64, rows| {
            let rows = rows?;
            let moved = |refusal: Refusal| Refusal { row: refusal.row.map(|row| before + row), ..refusal };
            session.run_each(insert, &rows, watch).map(|()| before + rows.len as u64).map_err(moved)
        })?;
        // An INSERT leaves PostgreSQL's counters behind the values that it gives, and a load moves them past.
        if self.fit.dialect == Dialect::PostgreSql && !self.fit.table.is_view {
            session.load(&load, &mut std::iter::empty(), watch)?;
        }
        Ok(())
    }
}

/// The job that counts written rows, and redirects or counts the others.
fn report(
    fit: Arc<Fit>,
    written: usize,
    others: Option<(Held, Vec<Misfit>)>,
) -> impl FnOnce(&mut Outputs) -> Result<()> + Send + 'static {
    move |out| {
        out.wrote(written);
        let Some((input, misfits)) = others else { return Ok(()) };
        let buffer = input.load()?;
        let mut checks: Vec<_> = fit.guards.iter().map(|guard| (guard, Vec::new())).collect();
        misfits.iter().for_each(|(guard, failure)| checks[*guard].1.push(in_buffer(failure, &buffer)));
        out.dispose(buffer, &checks);
        Ok(())
    }
}

/// The INSERT of one row.
fn insert(fit: &Fit, rules: &FastLoad) -> Sql {
    let (dialect, columns) = (fit.dialect, || fit.columns.iter().map(|&at| &fit.table.columns[at]));
    let names: Vec<String> = columns().map(|column| dialect.quote(&column.name)).collect();
    let gives_identity = columns().any(|column| column.filling == Filling::Identity);
    let overriding = if gives_identity && dialect == Dialect::PostgreSql { " OVERRIDING SYSTEM VALUE" } else { "" };
    let table = dialect.table(&fit.table.name);
    let mut sql = Sql::new(format!("INSERT INTO {table} ({}){overriding} VALUES (", names.join(", ")));
    for (at, column) in columns().enumerate() {
        sql.push(if at > 0 { ", " } else { "" });
        match column.default.as_ref().filter(|_| !rules.keep_nulls) {
            Some(default) => sql.push("COALESCE(").parameter(at).push(&format!(", {default})")),
            None => sql.parameter(at),
        };
    }
    sql.push(")");
    sql
}

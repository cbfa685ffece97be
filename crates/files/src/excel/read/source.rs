//! Excel Source.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rowmill_diagnostic::Result;
use rowmill_flow::{Folders, Guard, Kind, Operator, Outputs};
use rowmill_host::{Access, Binder, Departure, Host, Launch, Stage, formula};
use rowmill_model::components::{ExcelRows, ExcelSource, QueryColumn, Tolerance};
use rowmill_model::{Name, NewColumn, Rowset, RowsetAccess};
use rowmill_types::{Cast, Column, ColumnId, Conventions, DataType, Field};

use super::book::Workbook;
use super::convert::{Rules, Target};
use super::ordinary::Ordinary;
use super::select::{Batch, Selection, Wanted};
use super::sql::{self, Query};
use super::table::{self, Options};
use crate::excel::{Area, MAX_COLUMNS, TableName};
use crate::watch::Watch;

/// Binds the component. It looks at the workbook only if a column's type is not declared.
pub fn bind(settings: &ExcelSource, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let ExcelSource { query: source, rows, .. } = settings;
    let (excel, conventions) =
        (crate::excel::connection(&source.connection, Access::Read, binder)?, binder.conventions());
    let (rules, (query, parameters)) = match rows {
        ExcelRows::Driver { .. } => (Rules::Driver, query(&source.rowset, binder.host, conventions)?),
        ExcelRows::Cells { sheet, range, .. } => (Rules::Conventional, (cells(sheet, range).into(), Vec::new())),
    };
    let ordinary = Ordinary::of(settings, conventions.locale)?.map(Arc::new);
    let options = Options { rules, conventions, header: excel.header, mixed_as_text: excel.mixed_as_text, ordinary };
    let takes_all = source.columns.is_none();
    let error_code = rowmill_host::source_error_code;
    let sender = Sender {
        reads: Vec::new(),
        rejected: Vec::new(),
        row: Guard { subject: "the row".into(), column: None, dispositions: source.dispositions, error_code },
        takes_all: takes_all && settings.rules.extra_columns != Some(Tolerance::Ignore),
    };
    let mut bound = Bound { path: excel.path.into(), query, parameters, options, wanted: Vec::new(), sender };
    let mut listed = source.columns.clone().unwrap_or_default();
    let mut wanted = Vec::new();
    for (at, QueryColumn { field, column, .. }) in
        listed.iter().chain(source.rejected_columns.iter().flatten()).enumerate()
    {
        let (field, to) = match rows {
            ExcelRows::Driver { recorded } => {
                let recorded = recorded.iter().find(|(name, _)| *name == field.text).map(|column| column.1);
                // Text is read whole, and measured against the output's column.
                let to = recorded.or(column.data_type).map(|own| if own.is_text() { DataType::STRING } else { own });
                (field.text.clone(), to)
            }
            _ if excel.header || table::numbered(&field.text).is_some() => (field.text.clone(), column.data_type),
            _ => (format!("F{}", at + 1), column.data_type),
        };
        wanted.push(Wanted { field, target: to.map(|to| Target { listed: Some(at), ..Target::declared(to) }) });
    }
    if takes_all || wanted.iter().any(|wanted| wanted.target.is_none()) {
        if let Some(problem) = binder.problems.pop() {
            return Err(problem);
        }
        let mut book = unwritten(&bound.path, binder.host)?;
        if let (true, ExcelRows::Cells { range, .. }) = (takes_all, rows) {
            table::Table::open(&mut book, &bound.query.parts[0].table, &bound.options)?
                .check_header(!range.is_empty())?;
        }
        let selection = bound.open(book, (!takes_all).then_some(&wanted[..]))?;
        if takes_all {
            for (name, _) in &selection.columns {
                let column = NewColumn { id: None, name: name.clone(), data_type: None, place: None };
                let field = Name { text: name.clone(), place: None };
                listed.push(QueryColumn { field, column, dispositions: source.dispositions });
                wanted.push(Wanted { field: name.clone(), target: None });
            }
        }
        for (at, (wanted, &(_, to))) in wanted.iter_mut().zip(&selection.columns).enumerate() {
            wanted.target.get_or_insert(Target { listed: Some(at), ..Target::inferred(to) });
        }
    }
    let mut rejected = std::mem::take(&mut binder.rejected);
    for (at, (column, wanted)) in listed.iter().chain(source.rejected_columns.iter().flatten()).zip(wanted).enumerate()
    {
        let natural = wanted.target.map_or(DataType::STRING, |target| target.to);
        let (Field { id, name, data_type, .. }, reads) = match at < listed.len() {
            true => (binder.add(&column.column, natural), &mut bound.sender.reads),
            false => (binder.add_to(&mut rejected, &column.column, natural), &mut bound.sender.rejected),
        };
        let guard = Guard { subject: name, column: Some(id), dispositions: column.dispositions, error_code };
        // A column of the error output has the value of its twin.
        let twin = bound.wanted.iter().position(|own| own.field == wanted.field).filter(|_| at >= listed.len());
        reads.push(Read { at: twin.unwrap_or(bound.wanted.len()), id, cast: Cast::new(data_type, conventions), guard });
        bound.wanted.extend(twin.is_none().then_some(wanted));
    }
    binder.rejected = if source.rejected_columns.is_some() { rejected } else { binder.outputs[0].clone() };
    Ok(Box::new(bound))
}

/// Opens a workbook while binding, when an earlier task may not have written it yet.
fn unwritten(path: &Path, host: &dyn Host) -> Result<Workbook> {
    Workbook::fetch(path, host, &Folders::new(Vec::new())).map_err(|error| match error.code {
        "not-found" => error.help(crate::DECLARE_OR_DELAY),
        _ => error,
    })
}

/// The query that a rowset stands for at this moment, and the values of its parameters.
fn query(rowset: &Rowset, host: &dyn Host, conventions: Conventions) -> Result<(Query, Vec<Column>)> {
    let query = match rowset.access {
        RowsetAccess::Table => TableName::parse(&rowset.table)?.into(),
        RowsetAccess::TableVariable => TableName::parse(&host.read_text(&rowset.table_variable)?)?.into(),
        RowsetAccess::Query => sql::parse(&rowset.query.text)?,
        RowsetAccess::QueryVariable => sql::parse(&host.read_text(&rowset.query_variable)?)?,
    };
    let arguments = rowset.query.arguments.iter().take(query.parameters);
    let parameters = arguments.map(|argument| formula::argument(argument, host, conventions));
    let parameters = parameters.collect::<Result<Vec<_>>>()?;
    query.check(&parameters).map(|()| (query, parameters))
}

/// The table that the text format's `sheet` and `range` name. A range of one cell is the table's top left corner.
fn cells(sheet: &str, range: &str) -> TableName {
    let (name, is_corner) = (sheet.to_owned(), !range.contains(':'));
    match Area::parse(range).filter(|area| !is_corner || area.last_row.is_some()) {
        Some(area) if is_corner => {
            TableName::Sheet { name, area: Some(Area { last_row: None, last_column: MAX_COLUMNS - 1, ..area }) }
        }
        area if area.is_some() || range.is_empty() => TableName::Sheet { name, area },
        _ => TableName::Named { sheet: Some(name).filter(|name| !name.is_empty()), name: range.to_owned() },
    }
}

struct Bound {
    path: PathBuf,
    query: Query,
    parameters: Vec<Column>,
    options: Options,
    wanted: Vec<Wanted>,
    sender: Sender,
}

impl Bound {
    fn open(&self, book: Workbook, wanted: Option<&[Wanted]>) -> Result<Selection> {
        Selection::new(book, &self.query, &self.parameters, wanted, &self.options)
    }
}

/// A column of the result, and the column that it becomes.
struct Read {
    /// Its position among the wanted ones.
    at: usize,
    id: ColumnId,
    cast: Cast,
    guard: Guard,
}

/// Turns batches into buffers.
struct Sender {
    reads: Vec<Read>,
    /// The columns that only the error output has.
    rejected: Vec<Read>,
    /// Decides about a row of totals.
    row: Guard,
    /// Whether no columns are listed, so that every cell is expected to come out.
    takes_all: bool,
}

impl Sender {
    fn send(&self, batch: Batch, out: &mut Outputs) {
        let cast = |read: &Read| batch.columns[read.at].clone().then(|column| read.cast.apply(column));
        let (mut buffer, mut checks) = (batch.buffer.clone(), vec![(&self.row, batch.totals.clone())]);
        for read in &self.reads {
            let mut computed = cast(read);
            buffer.drop_unselected(&mut computed.failures);
            buffer.set(read.id, computed.column);
            checks.push((&read.guard, computed.failures));
        }
        if checks.iter().any(|(_, failures)| !failures.is_empty()) {
            self.rejected.iter().for_each(|read| buffer.set(read.id, cast(read).column));
        }
        if let Some((row, problem)) = batch.stray.clone().filter(|_| self.takes_all) {
            out.fail(row, problem);
        }
        let buffer = out.dispose(buffer, &checks);
        out.send(0, buffer);
    }
}

impl Stage for Bound {
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.sender.rejected.retain(|read| wanted.binary_search(&read.id).is_ok());
        Vec::new()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        Watch::new(launch).add(&self.path)?;
        let mut book = Workbook::fetch(&self.path, &**launch.host, &launch.workspace.buffer_folders)?;
        let account = launch.workspace.memory.account();
        let strings = account.charge(book.shared_strings(usize::MAX)?.footprint());
        let mut selection = self.open(book, Some(&self.wanted))?;
        selection.warnings().cloned().for_each(launch.warner());
        let (sender, host, bytes) = (Arc::new(self.sender), launch.host.clone(), launch.tuning.piece_bytes);
        Ok(Operator::outside(Kind::Source, launch.workspace, &launch.tuning, move |desk| {
            let (_strings, mut sorted) = (strings, account.charge(0));
            let trailing = selection.run(bytes, Some(&mut sorted), &mut |work| {
                let (sender, host) = (sender.clone(), host.clone());
                desk.send(move |out| work().inspect(|batch| batch.report(&*host)).map(|batch| sender.send(batch, out)))
            })?;
            if trailing > 0 {
                host.departed(Departure::TrailingEmptyLines, trailing.into());
            }
            Ok(())
        }))
    }
}

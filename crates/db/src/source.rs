//! The OLE DB, ADO.NET and ODBC Sources.
//!
//! A source has a session of its own, and its rows flow as they come. Where it cannot have one, or reads what its flow
//! changes, it first takes all its rows, spooling them if they are many.

use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Guard, Kind, Operator, Outputs, Store};
use rowmill_host::{Binder, Divisible, Host, KeyRange, Launch, Share, Stage, source_error_code as error_code};
use rowmill_model::components::{QueryColumn, QuerySource};
use rowmill_model::{Disposition, Name, NewColumn};
use rowmill_tsql::Sql;
use rowmill_types::{Cast, Column, ColumnId, Computed, DataType};

use crate::convert::Inbound;
use crate::recorded::RecordedColumn;
use crate::table::find_column;
use crate::{BoundRowset, Connection, Databases, Described, FlowLink, Receiver, Reply, Rows, codes, slices};

/// Binds the component.
pub fn bind(settings: &QuerySource, binder: &mut Binder, databases: &Databases) -> Result<Box<dyn Stage>> {
    let link = databases.link(&settings.connection, binder)?;
    let rowset = BoundRowset::new(&settings.rowset, binder.host, binder.conventions())?;
    let settings = &QuerySource { columns: declared(settings, binder), ..settings.clone() };
    let is_typed = |columns: &&Vec<QueryColumn>| columns.iter().all(|column| column.column.data_type.is_some());
    let columns = match settings.columns.as_ref().filter(is_typed) {
        Some(columns) => {
            // Only a plain query is sure to describe itself: a procedure may first make what it reads.
            if rowset.tables().is_some() {
                let look = |connection: &mut Connection| typed(settings, &describe(&rowset, connection)?).map(drop);
                databases.verify(&link.link, binder, look);
            }
            columns.clone()
        }
        None => typed(settings, &link.link.inspect(|connection| describe(&rowset, connection))?)?,
    };
    let mut read = |column: &QueryColumn, is_rejected: bool| {
        let mut schema = std::mem::take(if is_rejected { &mut binder.rejected } else { &mut binder.outputs[0] });
        let field = binder.add_to(&mut schema, &column.column, DataType::STRING);
        *(if is_rejected { &mut binder.rejected } else { &mut binder.outputs[0] }) = schema;
        let guard =
            Guard { subject: field.name, column: Some(field.id), dispositions: column.dispositions, error_code };
        Read { field: column.field.clone(), at: 0, id: field.id, data_type: field.data_type, guard }
    };
    let reads: Vec<Read> = columns.iter().map(|column| read(column, false)).collect();
    let rejected = settings.rejected_columns.iter().flatten().map(|column| read(column, true)).collect();
    if settings.rejected_columns.is_none() {
        binder.rejected = binder.outputs[0].clone();
    }
    if let (Some(recorded), BoundRowset::Table(table)) = (link.link.recorded(), &rowset) {
        let column =
            |read: &Read| RecordedColumn { name: read.field.text.clone(), data_type: read.data_type, is_filled: None };
        recorded.add(&link.link, table, reads.iter().map(column).collect());
    }
    let decoder = Decoder { reads, rejected, inbound: Inbound::new(&link.link, binder.conventions().rounding) };
    databases.expect_reading(&link, &rowset);
    Ok(Box::new(Bound { link, rowset, keys: None, timeout: settings.timeout, decoder }))
}

/// The columns that a table or a query has now.
pub(crate) fn describe(rowset: &BoundRowset, connection: &mut Connection) -> Result<Vec<Described>> {
    match rowset {
        BoundRowset::Query(query) => connection.describe(query),
        BoundRowset::Table(name) => {
            let columns = connection.table(name)?.columns.into_iter();
            Ok(columns
                .map(|column| Described { name: column.name, data_type: column.data_type, sql_type: None })
                .collect())
        }
    }
}

/// The listed columns, or else all, with the server's type for each that has none.
fn typed(settings: &QuerySource, described: &[Described]) -> Result<Vec<QueryColumn>> {
    if described.is_empty() {
        return Err(no_result());
    }
    let as_it_is = |column: &Described| named(&column.name, settings);
    let mut columns = settings.columns.clone().unwrap_or_else(|| described.iter().map(as_it_is).collect());
    let mut names = foldhash::HashSet::default();
    let is_twin = |column: &&Described| column.name.is_empty() || !names.insert(column.name.to_lowercase());
    if let Some(twin) = described.iter().find(is_twin).filter(|_| settings.columns.is_none()) {
        let message = format!("the name `{}` does not tell one column of the result from the others", twin.name);
        return Err(Diagnostic::error("duplicate", message).help("give each a name of its own, with AS"));
    }
    for column in &mut columns {
        let found = &described[find_column(described.iter().map(|own| &*own.name), &column.field, "the result")?];
        if let Some((from, to)) = found.data_type.zip(column.column.data_type)
            && !Cast::is_possible(from, to)
        {
            let message = format!("the column `{}` is {from}, which cannot be read as {to}", found.name);
            let problem = Diagnostic::error(codes::CHANGED_COLUMN, message).at(column.field.place.clone());
            return Err(problem.help("change its type in the package, or cast it in a query"));
        }
        column.column.data_type = column.column.data_type.or(found.data_type);
    }
    Ok(columns)
}

/// The columns that it lists. An override has those of the component that it replaces, and their types.
fn declared(settings: &QuerySource, binder: &Binder) -> Option<Vec<QueryColumn>> {
    let overridden = Vec::from_iter(binder.overridden().iter().map(|old| named(&old.name, settings)));
    let mut columns = settings.columns.clone().or(Some(overridden).filter(|columns| !columns.is_empty()))?;
    columns.iter_mut().for_each(|own| own.column.data_type = binder.declared_type(&own.column));
    Some(columns)
}

fn named(name: &str, settings: &QuerySource) -> QueryColumn {
    QueryColumn {
        field: Name { text: name.to_owned(), place: None },
        column: NewColumn { id: None, name: name.to_owned(), data_type: None, place: None },
        dispositions: settings.dispositions,
    }
}

fn no_result() -> Diagnostic {
    Diagnostic::error(codes::SQL, "the SQL gives no result to read").help("end it with a SELECT")
}

/// A column of the result, and the column that it becomes.
#[derive(Clone)]
struct Read {
    field: Name,
    /// Its position among the fields that are taken from the result.
    at: usize,
    id: ColumnId,
    data_type: DataType,
    guard: Guard,
}

/// Turns a server's rows into buffers.
struct Decoder {
    reads: Vec<Read>,
    /// The columns that only the error output has.
    rejected: Vec<Read>,
    inbound: Inbound,
}

impl Decoder {
    fn send(&self, rows: &Rows, out: &mut Outputs) {
        let cast = |read: &Read| self.inbound.cast(&rows.columns[read.at], read.data_type);
        let (mut buffer, mut checks) = (Buffer::new(rows.len), Vec::new());
        for read in &self.reads {
            let Computed { column, failures } = cast(read);
            buffer.set(read.id, column);
            checks.push((&read.guard, failures));
        }
        if checks.iter().any(|(_, failures)| !failures.is_empty()) {
            self.rejected.iter().for_each(|read| buffer.set(read.id, cast(read).column));
        }
        let buffer = out.dispose(buffer, &checks);
        out.send(0, buffer);
    }
}

struct Bound {
    link: FlowLink,
    rowset: BoundRowset,
    keys: Option<KeyRange>,
    timeout: u32,
    decoder: Decoder,
}

impl Stage for Bound {
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId> {
        let is_wanted = |read: &Read| wanted.binary_search(&read.id).is_ok();
        let sorts_rows = |Guard { dispositions, .. }: &Guard| {
            [dispositions.error, dispositions.truncation].contains(&Disposition::Redirect)
        };
        self.decoder.reads.retain(|read| is_wanted(read) || sorts_rows(&read.guard));
        self.decoder.rejected.retain(is_wanted);
        Vec::new()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let Self { link, rowset, keys, timeout, mut decoder } = *self;
        let mut fields: Vec<Name> = Vec::new();
        for read in decoder.reads.iter_mut().chain(&mut decoder.rejected) {
            read.at = fields.iter().position(|field| field.text == read.field.text).unwrap_or(fields.len());
            fields.extend((read.at == fields.len()).then(|| read.field.clone()));
        }
        let (decoder, reading) =
            (Arc::new(decoder), Reading { rowset, keys, fields, bytes: launch.tuning.piece_bytes });
        let job = move |rows: Rows| {
            let decoder = decoder.clone();
            move |out: &mut Outputs| {
                decoder.send(&rows, out);
                Ok(())
            }
        };
        // A reader holds up its own flow's writers, or those of a flow that copies between the same files the other way.
        let blocks_writers = link.link.server.has_one_writer() && link.locks_a_database();
        if !link.is_lasting() && !blocks_writers && !link.may_change(reading.rowset.tables().as_deref())? {
            return Ok(Operator::outside(Kind::Source, launch.workspace, &launch.tuning, move |desk| {
                let link = link.at(desk, timeout).link;
                link.with(timeout, |connection| reading.run(connection, &mut |rows| desk.send(job(rows))))
            }));
        }
        let (store, mut held) = (Store::new(launch.workspace), Vec::new());
        link.read(|connection| {
            connection.watch = connection.watch.within(timeout);
            reading.run(connection, &mut |Rows { mut columns, len }| {
                // Rows with no columns would leave no trace of their number.
                columns.extend(columns.is_empty().then(|| Column::zeros(DataType::Bool, len)));
                store.hold(&Buffer::of(len, (0..).map(ColumnId).zip(columns))).map(|rows| held.push(rows))
            })
        })?;
        Ok(Operator::outside(Kind::Source, launch.workspace, &launch.tuning, move |desk| {
            held.into_iter().try_for_each(|rows| {
                let rows = rows.load()?;
                desk.send(job(Rows { len: rows.len(), columns: rows.columns().map(|(_, all)| all.clone()).collect() }))
            })
        }))
    }

    fn divisible(&mut self) -> Option<&mut dyn Divisible> {
        Some(self)
    }
}

impl Divisible for Bound {
    fn way(&self) -> Result<&'static str, &'static str> {
        match self.rowset {
            BoundRowset::Table(_) => Ok("is divided by ranges of its table's key, if that turns out to be an integer"),
            BoundRowset::Query(_) => Err("reads a query, and only a table has a key to divide by"),
        }
    }

    fn divide(&self, count: usize, _host: &dyn Host) -> Result<Vec<Share>> {
        let table = self.rowset.clone().into_table()?;
        let ranges = self.link.link.with(self.timeout, |connection| slices::key_ranges(&table, count, connection))?;
        Ok(ranges.into_iter().map(Share::Keys).collect())
    }

    fn take(&mut self, share: Share) {
        if let Share::Keys(range) = share {
            self.keys = Some(range);
        }
    }
}

/// The reading of some fields of a table or a query.
pub struct Reading {
    /// What is read.
    pub rowset: BoundRowset,
    /// The rows of a table that a slice keeps to.
    pub keys: Option<KeyRange>,
    /// The fields, which are all that is selected from a table.
    pub fields: Vec<Name>,
    /// About how many bytes are taken at a time.
    pub bytes: usize,
}

impl Reading {
    /// Gives `take` the rows, with a column for each field, in whatever types the server has them.
    pub fn run(&self, connection: &mut Connection, take: &mut dyn FnMut(Rows) -> Result<()>) -> Result<()> {
        self.pick(take, |picker| match &self.rowset {
            BoundRowset::Query(query) => connection.run(query, Some(picker)),
            BoundRowset::Table(name) => {
                let (table, dialect) = (connection.table(name)?, connection.dialect());
                let column = |field| Ok(dialect.quote(&table.columns[crate::needed_column(&table, field)?].name));
                let list = self.fields.iter().map(column).collect::<Result<Vec<_>>>()?.join(", ");
                let list = if list.is_empty() { "1" } else { &list };
                let filter = self.keys.as_ref().map(|range| slices::filter(range, dialect)).unwrap_or_default();
                let sql = Sql::new(format!("SELECT {list} FROM {}{filter}", dialect.table(&table.name)));
                connection.session.run(&sql, &[], Some(picker), &connection.watch)
            }
        })
    }

    /// The same for the result that `run` gives a receiver.
    pub fn pick(
        &self,
        take: &mut dyn FnMut(Rows) -> Result<()>,
        run: impl FnOnce(&mut dyn Receiver) -> Result<Reply>,
    ) -> Result<()> {
        let mut picker = Picker { reading: self, positions: None, take };
        run(&mut picker)?;
        picker.positions.map(drop).ok_or_else(no_result)
    }
}

/// Picks the fields out of a result.
struct Picker<'a> {
    reading: &'a Reading,
    positions: Option<Vec<usize>>,
    take: &'a mut dyn FnMut(Rows) -> Result<()>,
}

impl Receiver for Picker<'_> {
    fn batch_bytes(&self) -> usize {
        self.reading.bytes
    }

    fn begin(&mut self, columns: &[Described]) -> Result<()> {
        let find = |field| find_column(columns.iter().map(|column| &*column.name), field, "the result");
        self.positions = Some(self.reading.fields.iter().map(find).collect::<Result<_>>()?);
        Ok(())
    }

    fn take(&mut self, rows: Rows) -> Result<()> {
        let columns = self.positions.iter().flatten().map(|&at| rows.columns[at].clone()).collect();
        if rows.len == 0 { Ok(()) } else { (self.take)(Rows { columns, len: rows.len }) }
    }
}

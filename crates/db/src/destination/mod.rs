//! The OLE DB, ADO.NET, ODBC and SQL Server Destinations, and upserts.

mod fit;
mod intake;
mod upsert;
mod writer;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Kind, Operator, Store};
use rowmill_host::{Binder, Divisible, Host, Launch, Share, Stage};
use rowmill_model::components::{ExternalColumn, TableDestination, Upsert};
use rowmill_model::{ColumnRef, Name};
use rowmill_tsql::TableName;
use rowmill_types::{ColumnId, Conventions, DataType, Field};

use self::fit::Fit;
use self::upsert::{Plan, Upserter};
use self::writer::Writer;
use crate::recorded::RecordedColumn;
use crate::{BoundRowset, Connection, Databases, FlowLink, Use};

/// Binds the component.
pub fn bind(settings: &TableDestination, binder: &mut Binder, databases: &Databases) -> Result<Box<dyn Stage>> {
    bind_any(settings, None, binder, databases)
}

/// Binds one that updates the rows whose keys are there.
pub fn bind_upsert(settings: &Upsert, binder: &mut Binder, databases: &Databases) -> Result<Box<dyn Stage>> {
    bind_any(&settings.destination, Some(settings), binder, databases)
}

fn bind_any(
    settings: &TableDestination,
    upsert: Option<&Upsert>,
    binder: &mut Binder,
    databases: &Databases,
) -> Result<Box<dyn Stage>> {
    let link = databases.link(&settings.connection, binder)?;
    let table = BoundRowset::new(&settings.rowset, binder.host, binder.conventions())?.into_table()?;
    let as_it_is = |field: &Field| ExternalColumn {
        name: Name { text: field.name.clone(), place: None },
        source: Some(ColumnRef::Id(field.id)),
        data_type: None,
    };
    let listed = settings.columns.clone().unwrap_or_else(|| binder.input().fields.iter().map(as_it_is).collect());
    let (mut mappings, mut recorded) = (Vec::new(), Vec::new());
    for ExternalColumn { name, source, data_type } in listed {
        let source = source.map(|source| binder.column(&source)).transpose()?;
        let known = data_type.or(source.map(|source| source.data_type)).unwrap_or(DataType::STRING);
        recorded.push(RecordedColumn { name: name.text.clone(), data_type: known, is_filled: Some(source.is_some()) });
        mappings.extend(source.map(|source| Mapping { name, source: source.clone(), recorded: known }));
    }
    if mappings.is_empty() {
        return Err(Diagnostic::error("no-columns", "there is no column to write").help("map at least one"));
    }
    let plan = upsert.map(|upsert| Plan::bind(upsert, &mappings, binder)).transpose()?;
    match (link.link.recorded(), plan.as_ref().map(|plan| plan.record(&mut recorded))) {
        (Some(all), Some(keys)) => all.add_keyed(&link.link, &table, recorded, keys),
        (Some(all), None) => all.add(&link.link, &table, recorded),
        (None, _) => {}
    }
    link.declare(Use::Write { tables: Some(vec![table.clone()]), in_batches: settings.commit_size().is_some() });
    let bound = Bound { link, table, mappings, plan, settings: settings.clone(), conventions: binder.conventions() };
    databases.verify(&bound.link.link, binder, |connection| bound.fit(connection).map(drop));
    Ok(Box::new(bound))
}

/// An input column, and the table's column that it fills.
struct Mapping {
    name: Name,
    source: Field,
    /// The type that the package records for that column, or else the input's.
    recorded: DataType,
}

struct Bound {
    link: FlowLink,
    table: TableName,
    mappings: Vec<Mapping>,
    plan: Option<Plan>,
    settings: TableDestination,
    conventions: Conventions,
}

impl Bound {
    fn fit(&self, connection: &mut Connection) -> Result<(Fit, Option<Upserter>)> {
        let table = connection.table(&self.table)?;
        let mut fit = Fit::new(table, &self.mappings, &self.settings, self.conventions, connection.dialect())?;
        let upserter = self.plan.as_ref().map(|plan| plan.fit(&mut fit)).transpose()?;
        Ok((fit, upserter))
    }
}

impl Stage for Bound {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.mappings.iter().map(|mapping| mapping.source.id).collect()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let ((fit, upserter), store) =
            (self.link.read(|connection| self.fit(connection))?, Store::new(launch.workspace));
        Ok(Operator::outside(Kind::Writer, launch.workspace, &launch.tuning, move |desk| {
            Writer::new(self.link.at(desk, self.settings.timeout), fit, upserter, &self.settings, store, desk).run()
        }))
    }

    fn divisible(&mut self) -> Option<&mut dyn Divisible> {
        Some(self)
    }
}

impl Divisible for Bound {
    fn way(&self) -> Result<&'static str, &'static str> {
        match &self.settings {
            _ if self.plan.is_some() => Err("updates rows by key, which depends on their order"),
            own if own.first_row.or(own.last_row).is_some() || own.max_errors > 0 => {
                Err("counts its rows or its errors")
            }
            _ => Ok("loads each slice by itself"),
        }
    }

    /// A table that is to be created is created now, and not by every slice at once.
    fn divide(&self, count: usize, _host: &dyn Host) -> Result<Vec<Share>> {
        self.link.link.with(self.settings.timeout, |connection| self.fit(connection)).map(|_| vec![Share::Same; count])
    }
}

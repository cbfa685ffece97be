//! The OLE DB, ADO.NET, ODBC and SQL Server Destinations.

mod fit;
mod intake;
mod writer;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Kind, Operator, Store};
use rowmill_host::{Binder, Launch, Stage};
use rowmill_model::components::{ExternalColumn, TableDestination};
use rowmill_model::{ColumnRef, Name};
use rowmill_tsql::TableName;
use rowmill_types::{ColumnId, Conventions, DataType, Field};

use self::fit::Fit;
use self::writer::Writer;
use crate::recorded::RecordedColumn;
use crate::{BoundRowset, Connection, Databases, FlowLink, Use};

/// Binds the component.
pub fn bind(settings: &TableDestination, binder: &mut Binder, databases: &Databases) -> Result<Box<dyn Stage>> {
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
    link.link.recorded().into_iter().zip([recorded]).for_each(|(all, columns)| all.add(&link.link, &table, columns));
    link.declare(Use::Write { tables: Some(vec![table.clone()]), in_batches: settings.commit_size().is_some() });
    let bound = Bound { link, table, mappings, settings: settings.clone(), conventions: binder.conventions() };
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
    settings: TableDestination,
    conventions: Conventions,
}

impl Bound {
    fn fit(&self, connection: &mut Connection) -> Result<Fit> {
        Fit::new(connection.table(&self.table)?, &self.mappings, &self.settings, self.conventions, connection.dialect())
    }
}

impl Stage for Bound {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.mappings.iter().map(|mapping| mapping.source.id).collect()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let (fit, store) = (self.link.read(|connection| self.fit(connection))?, Store::new(launch.workspace));
        Ok(Operator::outside(Kind::Writer, launch.workspace, &launch.tuning, move |desk| {
            Writer::new(self.link.at(desk, self.settings.timeout), fit, &self.settings, store, desk).run()
        }))
    }
}

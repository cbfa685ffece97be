//! Reads the components that use a database.

use rowmill_model::components::{ExternalColumn, OleDbDestination};
use rowmill_model::{ComponentKind, Dispositions};

use super::component::{Saved, dispositions};
use crate::data_type;
use crate::obstacle::{Obstacle, Read};

const DESTINATION_SETTINGS: [&str; 8] = [
    "AccessMode",
    "OpenRowset",
    "OpenRowsetVariable",
    "CommandTimeout",
    "FastLoadKeepIdentity",
    "FastLoadKeepNulls",
    "FastLoadOptions",
    "FastLoadMaxInsertCommitSize",
];

pub fn ole_db_destination(saved: &mut Saved) -> Read<ComponentKind> {
    saved.has_outputs(0)?;
    if saved.element.number("AccessMode")? == Some(2) {
        return Err(Obstacle::Use("that writes through a SQL command"));
    }
    let mut destination = OleDbDestination { is_fast_load: false, ..OleDbDestination::new(saved.connection()?) };
    saved.element.apply(&DESTINATION_SETTINGS, &mut destination)?;
    if let Some(input) = saved.element.list("inputs", "input").next() {
        // A truncation is an error like any other here, and has no disposition of its own.
        let error = dispositions(input)?.error;
        destination.dispositions = Dispositions { error, truncation: error };
    }
    destination.columns = Some(table_columns(saved)?);
    Ok(ComponentKind::OleDbDestination(destination))
}

/// The recorded columns of the table, each with the input column that is mapped to it.
fn table_columns(saved: &Saved) -> Read<Vec<ExternalColumn>> {
    let inputs = saved.element.list("inputs", "input");
    let recorded = inputs.flat_map(|input| input.list("externalMetadataColumns", "externalMetadataColumn"));
    let columns = recorded.map(|column| {
        Ok(ExternalColumn {
            name: column.reference(column.name()),
            source: None,
            data_type: data_type::declared(column)?,
        })
    });
    let (mut columns, external): (Vec<_>, _) = (columns.collect::<Read<_>>()?, saved.external_columns());
    for input in saved.input_columns() {
        let (name, source) = (external.name_for(input)?, Some(saved.upstream(input)));
        match columns.iter_mut().find(|column| column.name.text == name) {
            Some(column) if column.source.is_some() => {
                return Err(input.flaw(format!("two columns are mapped to `{name}`")));
            }
            Some(column) => column.source = source,
            None => columns.push(ExternalColumn { name: input.reference(&name), source, data_type: None }),
        }
    }
    Ok(columns)
}

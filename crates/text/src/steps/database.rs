//! The steps that use a database.

use rowmill_model::components::{ExternalColumn, OleDbDestination};
use rowmill_model::{ColumnRef, ComponentKind, Name};

use super::{Step, origin};
use crate::yaml::{Fields, Node};

pub fn write_table<'a>(node: Node<'a>, step: &mut Step<'_, 'a>) -> ComponentKind {
    step.outputs.names.clear();
    let dispositions = step.can_fail_rows(false);
    let mut fields = step.settings(node, "table");
    let connection = fields.require("connection").and_then(|name| step.connections.database(name));
    fields.require("table");
    ComponentKind::OleDbDestination(OleDbDestination {
        table: fields.property(("table", "OpenRowset"), step.computed, Node::text).unwrap_or_default(),
        columns: external_columns(&mut fields),
        dispositions,
        ..OleDbDestination::new(connection.unwrap_or(Name { text: String::new(), place: None }))
    })
}

/// The `columns` of a destination that keeps types.
pub fn external_columns(fields: &mut Fields) -> Option<Vec<ExternalColumn>> {
    let column = |(name, node): (Name, Node)| {
        let mut column = node.fields_or("a column", "from");
        let source = Some(ColumnRef::Name(origin(&name, &mut column)));
        ExternalColumn { name, source, data_type: column.read("type", Node::data_type) }
    };
    fields.get("columns").map(|list| list.some_entries("column").into_iter().map(column).collect())
}

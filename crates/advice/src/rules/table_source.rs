//! A source in table mode.

use rowmill_model::RowsetAccess;

use crate::flow::Part;
use crate::query::Source;
use crate::words::{counted, table};
use crate::{Advice, OnRowmill};

rule! {
    /// Finds an OLE DB, ADO.NET or ODBC Source that names a table or a view in place of a query.
    ///
    /// ## Why it matters
    ///
    /// SSIS opens the whole table. The server reads every column, even one that is unchecked in the editor, and so cannot
    /// use an index that covers the rest.
    ///
    /// ## What to change
    ///
    /// Choose the access mode *SQL command*, with the query in the finding. It names the columns that the flow depends on:
    /// those that are stored or computed with, that redirect rows, or that the source claims to be sorted by. Take the
    /// others off any component that still passes them on.
    ///
    /// There is no query if a variable or an expression names the table, or if the connection is not SQL Server's.
    ///
    /// ## On Rowmill
    ///
    /// Nothing need change. From a table, [it selects only the columns that the flow uses](databases.md#sources).
    "table-source", "A source in table mode", only_for_ssis: true, Component(check)
}

fn check(part: Part) -> Option<Advice> {
    let source = Source::of(part)?;
    let rowset = &source.settings.rowset;
    if !matches!(rowset.access, RowsetAccess::Table | RowsetAccess::TableVariable) || source.columns().is_empty() {
        return None;
    }
    let (verb, used) = match source.used() {
        Some(used) => ("the flow uses", used),
        None => ("the source passes on", source.columns().iter().map(|own| &*own.field.text).collect()),
    };
    let all = counted(used.len() + source.unused(&used).len(), "column");
    let message = format!("this opens all of {}: {all}, of which {verb} {}", table(rowset), used.len());
    let on_rowmill = OnRowmill::Handled("it selects only the columns that the flow uses".into());
    let advice = Advice::new(&RULE, message, "use a SQL command that names the columns", on_rowmill);
    Some(advice.with_query(source.narrowed(&used)))
}

//! A source that claims an order, and does not ask its server for one.

use rowmill_model::{ColumnRef, RowsetAccess};

use crate::flow::Part;
use crate::query::Source;
use crate::words::{listed, table};
use crate::{Advice, OnRowmill};

rule! {
    /// Finds a database source with IsSorted, or `sorted_by` in the text format, that reads a table, or a query with no
    /// ORDER BY of its own. One inside a subquery, a view or a window orders no result.
    ///
    /// ## Why it matters
    ///
    /// IsSorted sorts nothing. The rows may come in order for years, until the server chooses another index or a parallel
    /// plan. In SSIS a Merge Join then loses matches, with no error.
    ///
    /// ## What to change
    ///
    /// End the query with an ORDER BY on the keys. For SQL Server the finding has that query, written as
    /// [`sort-in-source`](#sort-in-source) writes one. On PostgreSQL add `NULLS FIRST` to each ascending key and
    /// `NULLS LAST` to each descending one, and in the text format order text with `COLLATE "C"`.
    ///
    /// A procedure, a script of several statements and a computed query are taken on trust.
    ///
    /// ## On Rowmill
    ///
    /// Make the change. Rowmill checks the claim as the rows arrive, so a Merge Join fails and a Merge warns, but it does
    /// not sort them.
    "unordered-source", "An order claimed with no ORDER BY", only_for_ssis: false, Component(check)
}

fn check(part: Part) -> Option<Advice> {
    let source = Source::of(part).filter(|_| !part.component.sorted_by.is_empty())?;
    let rowset = &source.settings.rowset;
    let fault = match rowset.access {
        RowsetAccess::Table | RowsetAccess::TableVariable => format!("reads {} with no ORDER BY", table(rowset)),
        _ if part.is_fixed(rowset) && rowmill_tsql::is_unordered_query(&rowset.query.text) => {
            "its query has no ORDER BY".to_owned()
        }
        _ => return None,
    };
    let keys = part.component.sorted_by.iter().filter_map(|key| match &key.column {
        ColumnRef::Name(name) => Some(&name.text),
        id => source.column(id).map(|own| &own.column.name),
    });
    let message = format!("this claims to be sorted by {}, and {fault}", listed(keys));
    let on_rowmill = OnRowmill::Applies("rows out of order fail a Merge Join, and make a Merge warn".into());
    let names = Vec::from_iter(source.columns().iter().map(|own| &*own.field.text));
    Some(Advice::new(&RULE, message, "order the rows in the query", on_rowmill).with_query(source.narrowed(&names)))
}

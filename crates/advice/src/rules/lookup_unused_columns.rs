//! A Lookup that caches columns which it does not use.

use rowmill_model::ComponentKind;
use rowmill_model::components::Caching;
use rowmill_plan::ssis_width;

use crate::flow::Part;
use crate::query::Select;
use crate::words::{counted, listed, number};
use crate::{Advice, OnRowmill};

rule! {
    /// Finds a Lookup with a full cache whose table or query has columns that it neither matches nor brings in.
    ///
    /// ## Why it matters
    ///
    /// The whole reference is read before the first row flows, and SSIS holds it in memory, which it cannot spool.
    ///
    /// ## What to change
    ///
    /// Choose *Use results of an SQL query*, with the query in the finding. Where keys repeat, the first row wins, and
    /// a narrower query may give another first; only an ORDER BY settles that. There is no query if yours has one
    /// already, has a WITH or is computed, or if the connection is not SQL Server's.
    ///
    /// ## On Rowmill
    ///
    /// It [caches only the columns in use](lookups.md#lookup), and spools what outgrows the memory. But the server still
    /// sends the others, so the change shortens the wait there too.
    "lookup-unused-columns", "A Lookup that caches unused columns", only_for_ssis: true, Component(check)
}

fn check(part: Part) -> Option<Advice> {
    let ComponentKind::Lookup(lookup) = &part.component.kind else { return None };
    let reference = lookup.database.as_ref().filter(|own| own.caching == Caching::Full && !lookup.keys.is_empty())?;
    let names = lookup.keys.iter().map(|(_, name)| name).chain(lookup.columns.iter().map(|own| &own.reference));
    let used = Vec::from_iter(names.map(|name| &*name.text));
    let is_used = |name: &str| used.iter().any(|own| rowmill_diagnostic::words::is_same_name(own, name));
    let unused = Vec::from_iter(reference.columns.iter().filter(|(name, _)| !is_used(name)));
    if unused.is_empty() {
        return None;
    }
    let message = format!(
        "it has no use for {} of the {} of its reference, which take up to {} bytes of each row: {}",
        unused.len(),
        counted(reference.columns.len(), "column"),
        number(unused.iter().map(|(_, data_type)| ssis_width(*data_type)).sum()),
        listed(unused.iter().map(|(name, _)| name))
    );
    let on_rowmill = OnRowmill::Applies("it does not cache them, but the server still sends them".into());
    let query = Select::of(part, &lookup.connection, &reference.rowset).and_then(|select| select.picking(used).text());
    Some(Advice::new(&RULE, message, "select only the others", on_rowmill).with_query(query))
}

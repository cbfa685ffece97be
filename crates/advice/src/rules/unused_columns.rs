//! A source with columns that nothing uses.

use rowmill_model::{ComponentKind, RowsetAccess};
use rowmill_plan::ssis_width;

use crate::flow::Part;
use crate::query::{Source, redirects};
use crate::words::{counted, listed, number};
use crate::{Advice, OnRowmill};

rule! {
    /// Finds a query, a flat file or a workbook with columns that no destination, expression or key depends on. A table
    /// is left to [`table-source`](#table-source).
    ///
    /// ## Why it matters
    ///
    /// Each is fetched or parsed for every row. In SSIS, one that is checked in the source's editor also has its full
    /// width reserved in every row of the buffer.
    ///
    /// ## What to change
    ///
    /// Take them out of the query, or uncheck them in a file's source, and take them off any component that only passes
    /// them on. A value that does not fit such a column then no longer fails the flow. A column that redirects rows
    /// counts as used.
    ///
    /// The query in the finding nests your own, so it gives the same rows even under DISTINCT or UNION. There is none if
    /// yours has parameters, a WITH or an ORDER BY, or is computed.
    ///
    /// ## On Rowmill
    ///
    /// It carries no such column past the source. But a query is sent as it is written, and a file's columns are still
    /// converted, since they may fail a row. So the change saves time there too.
    "unused-columns", "A source with unused columns", only_for_ssis: true, Component(check)
}

fn check(part: Part) -> Option<Advice> {
    let columns = match &part.component.kind {
        _ if !part.has_known_readers() => return None,
        ComponentKind::QuerySource(_) => return of_query(Source::of(part)?),
        ComponentKind::FlatFileSource(own) => {
            Vec::from_iter(own.columns.iter().map(|own| (&own.column, own.dispositions)))
        }
        // Its error output has columns of its own, which need those of the first.
        ComponentKind::ExcelSource(own) if part.outputs().count() == 1 => {
            own.query.columns.iter().flatten().map(|own| (&own.column, own.dispositions)).collect()
        }
        _ => return None,
    };
    let unused = columns.iter().filter(|(own, dispositions)| !part.is_read(own.id) && !redirects(*dispositions));
    let unused = Vec::from_iter(unused.map(|(column, _)| *column));
    let bytes: u64 = unused.iter().filter_map(|column| column.data_type).map(ssis_width).sum();
    let message = format!(
        "nothing uses {} of its {}, which take {} bytes of each row in SSIS: {}",
        unused.len(),
        counted(columns.len(), "column"),
        number(bytes),
        listed(unused.iter().map(|column| &column.name))
    );
    let on_rowmill = OnRowmill::Applies("it drops them at once, but still converts them".into());
    // A source of no columns gives no rows to count.
    (1..columns.len())
        .contains(&unused.len())
        .then(|| Advice::new(&RULE, message, "uncheck them in the source", on_rowmill))
}

fn of_query(source: Source) -> Option<Advice> {
    let used = source.used().filter(|used| !used.is_empty())?;
    let unused = source.unused(&used);
    if unused.is_empty() || !matches!(source.settings.rowset.access, RowsetAccess::Query | RowsetAccess::QueryVariable)
    {
        return None;
    }
    let all = counted(used.len() + unused.len(), "column");
    let message = format!("nothing uses {} of the {all} of its query: {}", unused.len(), listed(&unused));
    let on_rowmill = OnRowmill::Applies("it drops them at once, but the server still sends them".into());
    Some(Advice::new(&RULE, message, "select only the others", on_rowmill).with_query(source.narrowed(&used)))
}

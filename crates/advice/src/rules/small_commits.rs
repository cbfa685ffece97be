//! A commit size that leaves the rows of a columnstore index in its delta store.

use rowmill_model::ComponentKind;
use rowmill_plan::SsisBuffer;

use crate::flow::Part;
use crate::words::{number, table};
use crate::{Advice, OnRowmill};

rule! {
    /// Finds a bulk load into SQL Server with a commit size, whose batches have fewer than 102,400 rows. Advice connects
    /// to nothing, so it cannot tell whether the table has a clustered columnstore index. If it has none, nothing is wrong.
    ///
    /// ## Why it matters
    ///
    /// Only a batch of at least 102,400 rows is compressed straight into a row group. A smaller one goes to the delta
    /// store, where it is fully logged and slow to query until it is moved. With a commit size, SSIS also ends a batch
    /// with each buffer, so a large size alone does not help.
    ///
    /// ## What to change
    ///
    /// Set *Maximum insert commit size* to 0, or `commit_size` in the text format, for one commit at the end. To keep
    /// batches, set it to 1048576, a full row group. For SSIS then set DefaultBufferMaxRows to the same, with
    /// AutoAdjustBufferSize.
    ///
    /// ## On Rowmill
    ///
    /// Its [batches](databases.md#destinations) do not depend on the buffers, so a commit size of 102,400 or more needs
    /// no change. It keeps to a smaller one.
    "small-commits", "A commit size too small for a columnstore index", only_for_ssis: false, Component(check)
}

/// The fewest rows that a bulk load compresses at once.
const ROW_GROUP: u64 = 102_400;

fn check(part: Part) -> Option<Advice> {
    let ComponentKind::TableDestination(settings) = &part.component.kind else { return None };
    let (size, database) = (settings.commit_size()? as u64, part.flow.subject.database(&settings.connection)?);
    // A second try at rejected rows has small batches on purpose.
    if rowmill_db::server_name(database).is_none() || part.takes_rejects() {
        return None;
    }
    let buffer = buffer(part).map(|own| own.rows).filter(|&rows| rows < size && part.flow.is_saved_by_ssis());
    let batches = match buffer {
        Some(rows) => {
            format!("SSIS commits each buffer of {} rows, though the commit size is {}", number(rows), number(size))
        }
        None => format!("the commit size is {} rows", number(size)),
    };
    let message = format!(
        "{batches}: if {} has a clustered columnstore index, batches under {} rows stay in its delta store",
        table(&settings.rowset),
        number(ROW_GROUP)
    );
    let on_rowmill = match size < ROW_GROUP {
        true => OnRowmill::Applies("it keeps to the commit size".into()),
        false => OnRowmill::Handled("its batches do not end with the buffers".into()),
    };
    let change = "for such a table, set the commit size to 0";
    (buffer.unwrap_or(size) < ROW_GROUP).then(|| Advice::new(&RULE, message, change, on_rowmill))
}

/// The type of buffer that brings a component its rows in SSIS.
fn buffer(part: Part<'_>) -> Option<&SsisBuffer> {
    let (plan, (node, _)) = (part.flow.plan?, part.planned()?);
    let into = |node: usize| plan.paths.iter().find(|path| path.to == node).map(|path| path.from);
    let mut upstream = std::iter::successors(into(node), |edge| into(edge.node));
    upstream.find_map(|edge| part.flow.buffers().find(|buffer| buffer.from == edge))
}

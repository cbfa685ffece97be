//! An OLE DB Command.

use rowmill_db::command::is_one_at_a_time;
use rowmill_model::ComponentKind;

use crate::flow::Part;
use crate::{Advice, OnRowmill};

rule! {
    /// Finds each OLE DB Command.
    ///
    /// ## Why it matters
    ///
    /// SSIS sends its statement for one row, and waits for the answer before the next. At a millisecond each, a million
    /// rows take over a quarter of an hour.
    ///
    /// ## What to change
    ///
    /// Load the rows into a staging table with fast load, and follow the flow with an Execute SQL Task that joins that
    /// table in one UPDATE, DELETE or MERGE. If a key can come twice, first keep only its last row.
    ///
    /// ## On Rowmill
    ///
    /// It [stages or pipelines](databases.md#a-statement-for-each-row) the statement by itself, and the finding says
    /// which. A procedure call still takes one row at a time, so make the change for that.
    "ole-db-command", "A statement for each row", only_for_ssis: true, Component(check)
}

fn check(part: Part) -> Option<Advice> {
    let ComponentKind::OleDbCommand(settings) = &part.component.kind else { return None };
    let method = part.planned().and_then(|(_, planned)| planned.method.as_ref());
    // The way for another server is known only once it has its target.
    let method = method.filter(|_| part.flow.subject.speaks_tsql(&settings.connection));
    let on_rowmill = match (is_one_at_a_time(settings), method) {
        (true, _) => OnRowmill::Applies("this statement runs for one row at a time".into()),
        (false, Some(method)) => OnRowmill::Handled(format!("it {method}")),
        (false, None) => OnRowmill::Handled("it batches such statements, as far as the server allows".into()),
    };
    let message = "SSIS makes a round trip to the server for each row".to_owned();
    Some(Advice::new(
        &RULE,
        message,
        "load the rows into a staging table, and apply them with one statement",
        on_rowmill,
    ))
}

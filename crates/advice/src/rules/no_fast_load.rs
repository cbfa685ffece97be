//! A destination without fast load.

use rowmill_model::connections::Interface;
use rowmill_model::{ComponentKind, Dispositions};

use crate::flow::Part;
use crate::words::table;
use crate::{Advice, OnRowmill};

rule! {
    /// Finds an OLE DB Destination for SQL Server without fast load, and an ADO.NET Destination with
    /// UseBulkInsertWhenPossible off. One that takes another destination's rejected rows is passed over, since that is
    /// how SSIS finds the bad rows of a batch. So is the ODBC Destination.
    ///
    /// ## Why it matters
    ///
    /// SSIS sends an INSERT for each row, and each is logged and committed alone.
    ///
    /// ## What to change
    ///
    /// Choose *Table or view - fast load*. To keep the same results, check *Keep nulls* and *Check constraints*, and add
    /// FIRE_TRIGGERS to FastLoadOptions. A row that the server refuses then takes its whole batch with it, so to redirect
    /// single rows, send the error output to a second destination without fast load.
    ///
    /// ## On Rowmill
    ///
    /// Nothing need change. It [loads in bulk under INSERT's rules](databases.md#destinations), unless the table is a
    /// view, has triggers or refers to itself.
    "no-fast-load", "A destination without fast load", only_for_ssis: true, Component(check)
}

fn check(part: Part) -> Option<Advice> {
    let ComponentKind::TableDestination(settings) = &part.component.kind else { return None };
    let database = part.flow.subject.database(&settings.connection).filter(|own| own.speaks_tsql)?;
    let is_second_try = part.takes_rejects()
        && part
            .inputs()
            .any(|path| matches!(part.flow.part(path.from).component.kind, ComponentKind::TableDestination(_)));
    let change = match database.interface {
        _ if settings.is_fast_load || is_second_try => return None,
        Interface::OleDb if !database.is_managed => {
            "choose fast load, with Keep nulls, Check constraints and FIRE_TRIGGERS"
        }
        // It has no bulk load that redirects rows.
        Interface::AdoNet if settings.dispositions == Dispositions::default() => {
            "set UseBulkInsertWhenPossible, if the table needs no triggers fired and no constraints checked"
        }
        _ => return None,
    };
    let message = format!("SSIS inserts into {} one row at a time", table(&settings.rowset));
    let reason = "it loads in bulk, unless the table is a view, has triggers or refers to itself";
    Some(Advice::new(&RULE, message, change, OnRowmill::Handled(reason.into())))
}

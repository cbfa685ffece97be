//! A SQL Server Destination whose server is another machine.

use rowmill_model::{ComponentKind, Value};
use rowmill_types::Printer;

use crate::flow::Part;
use crate::{Advice, OnRowmill};

rule! {
    /// Finds a SQL Server Destination whose connection, as it is saved, names a server other than the local machine or
    /// the one that the package was made on.
    ///
    /// ## Why it matters
    ///
    /// It hands rows to the server through shared memory. So in SSIS it fails unless the package runs on the server's own
    /// machine.
    ///
    /// ## What to change
    ///
    /// Replace it with an OLE DB Destination with fast load and the same options, which works from anywhere.
    ///
    /// ## On Rowmill
    ///
    /// Nothing need change. It is [an ordinary bulk load](databases.md#destinations) over the network.
    "remote-sql-server-destination", "A SQL Server Destination on a remote server", only_for_ssis: true, Component(check)
}

fn check(part: Part) -> Option<Advice> {
    let ComponentKind::TableDestination(settings) = &part.component.kind else { return None };
    let subject = part.flow.subject;
    let server =
        rowmill_db::server_name(subject.database(&settings.connection).filter(|_| settings.is_local_in_ssis)?)?;
    let host = server.split(['\\', ',']).next().unwrap_or_default();
    let maker =
        subject.saved.facts.iter().find(|fact| fact.name == "CreatorComputerName").and_then(|fact| match &fact.value {
            Value::Scalar(name) => Printer::DISPLAY.string(name, 0),
            _ => None,
        });
    let is_makers = maker.is_some_and(|maker| host.split('.').next() == Some(&maker.to_lowercase()));
    // A pipe's path has no host before its first backslash.
    if is_makers || ["", "localhost", "::1", "(localdb)"].contains(&host) || host.starts_with("127.") {
        return None;
    }
    let message = format!("in SSIS this works only if the package runs on `{host}` itself");
    let on_rowmill = OnRowmill::Handled("it loads any server over the network".into());
    Some(Advice::new(&RULE, message, "use an OLE DB Destination with fast load", on_rowmill))
}

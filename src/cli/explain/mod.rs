//! `rowmill explain`.

mod drawing;
pub mod json;
mod text;

use rowmill::Diagnostic;
use rowmill_flow::Kind;

use super::setup::Setup;
use super::{Exit, Format, complain, say};

/// Show how each data flow will run: its execution trees, its buffers, and what is copied or dropped
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    setup: Setup,
    /// Who the explanation is for
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn main(arguments: Arguments) -> Exit {
    let plan = match arguments.setup.load(complain) {
        Ok((package, options)) => rowmill::explain(package, options),
        Err(exit) => return exit,
    };
    match arguments.format {
        Format::Text => say(text::render(&plan)),
        Format::Json => say(json::package(&plan)),
    }
    let blocks = |problem: &Diagnostic| problem.is_error() && !rowmill::needs_setting(problem);
    let complete = plan.flows.iter().all(|flow| flow.explanation.is_ok()) && !plan.problems.iter().any(blocks);
    if complete { Exit::Success } else { Exit::Failed }
}

/// SSIS's word for what a component does. `starts_tree` tells a union that has to queue from one that does not.
fn kind_name(kind: Kind, starts_tree: bool) -> &'static str {
    match kind {
        Kind::Source => "source",
        Kind::Union if starts_tree => "partly blocking",
        Kind::Row | Kind::RowUnlessSpooled | Kind::Multicast | Kind::Union => "row",
        Kind::Serial => "serial",
        Kind::PartlyBlocking => "partly blocking",
        Kind::SpooledRow | Kind::Blocking => "blocking",
        Kind::Destination | Kind::Writer => "destination",
    }
}

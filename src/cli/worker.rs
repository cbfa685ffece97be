//! `rowmill worker`.

use std::path::PathBuf;

use rowmill::{Diagnostic, Options, Shelf};
use rowmill_flow::Memory;

use super::environment::Choice;
use super::password::Password;
use super::run::Resources;
use super::{Exit, cluster, complain};

/// Run the packages, passes and slices that `run --on` sends through a Temporal server
#[derive(clap::Args)]
pub struct Arguments {
    /// The folder of the packages that it may run
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// The server, as HOST:PORT or temporal://HOST:PORT/NAMESPACE?queue=NAME
    #[arg(long, value_name = "ADDRESS")]
    temporal: String,
    /// The most whole packages that it runs at once
    #[arg(long, value_name = "N", default_value = "4", value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// The most slices, passes or child packages that it runs at once, at each depth
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..))]
    units: u16,
    #[command(flatten)]
    resources: Resources,
    #[command(flatten)]
    password: Password,
    #[command(flatten)]
    environment: Choice,
}

pub fn main(arguments: Arguments) -> Exit {
    let mut options = Options::default();
    arguments.resources.limit(&mut options);
    // Its units share this as they share its threads.
    options.budget = Some(Memory::new(options.memory, options.engine.tuning.threads));
    let work = || {
        let shelf = Shelf::new(&arguments.folder, arguments.password.loader()?, arguments.environment.file())?;
        cluster::work(&arguments.temporal, [arguments.runs, arguments.units].map(usize::from), shelf, options)
    };
    work().inspect_err(complain).map_or_else(|problem| exit_for(&problem), |()| Exit::Success)
}

/// The exit code for what keeps a command from using its cluster.
pub fn exit_for(problem: &Diagnostic) -> Exit {
    if problem.code == "cluster" { Exit::Failed } else { Exit::Usage }
}

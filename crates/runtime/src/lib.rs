//! Runs packages: validates them, keeps their variables, and runs their tasks in the order of their constraints.
//!
//! The runtime prints nothing. It tells an [`Observer`] what happens.

mod activity;
mod answer;
mod assumptions;
mod checkpoint;
mod configurations;
mod connections;
mod context;
mod control;
mod data_flow;
mod environment;
mod events;
mod explain;
mod file_connection;
mod hosting;
mod logging;
mod net;
mod overrides;
mod package;
mod paths;
mod pipeline_events;
mod probe;
mod property_path;
pub mod remote;
mod review;
mod run;
mod secrets;
mod sight;
mod slips;
mod system;
mod targets;
mod tasks;
mod trial;
mod validate;
mod variables;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

pub use configurations::apply_configuration;
pub use environment::{apply_environment, hide_secrets};
pub use events::{Event, FlowSummary, LiveFlow, Moment, Observer, Summary, Voice};
pub use explain::{FlowPlan, PackagePlan, explain};
pub use overrides::Overrides;
pub use paths::local_path;
pub use pipeline_events::PipelineEvent;
pub use probe::taps::{Tapped, TappedTable, Taps};
pub use review::{Offer, Offers, SqlStatement, Treatment};
use rowmill_db::codes;
use rowmill_diagnostic::{Diagnostic, Severity};
use rowmill_flow::Engine;
pub use rowmill_host::{Mode, Remark};
use rowmill_model::test::{Rows, Test};
use rowmill_model::{ConfiguredValue, Loaded, Outcome, Package, Script};
pub use rowmill_script::Scripts;
use rowmill_tsql::review::MISSING_PROCEDURE;
pub use sight::Sight;
pub use trial::Note;
pub use trial::testing::{Shortfall, Verdict, test};

use crate::run::Run;
use crate::validate::Depth;

/// How to run a package.
#[derive(Clone, Default)]
pub struct Options {
    /// Each connection that is given a target, and that target. It wins over whatever the package says. The name
    /// may be that of a child's connection, or `*` for each whose SQL is T-SQL.
    pub connections: Vec<(String, String)>,
    /// How this machine differs from the packages' own. The first package must have been through [`apply_environment`].
    pub environment: rowmill_model::Environment,
    /// The memory that the run may use, in bytes. The default is half of what the machine or its container allows.
    pub memory: Option<usize>,
    /// A budget that it shares with other runs, in place of `memory`.
    pub budget: Option<Arc<rowmill_flow::Memory>>,
    /// Where a flow that names no folders of its own keeps temporary files. The default is the system's folder.
    pub temp_folders: Vec<PathBuf>,
    /// Whether to go on from where the last run of the package with these arguments failed, if it did.
    pub resume: bool,
    /// The checkpoint file, in place of the package's own or one in `state_folder`.
    pub checkpoint: Option<PathBuf>,
    /// Where Rowmill keeps what lasts from run to run. Without it, only a named checkpoint file is kept.
    pub state_folder: Option<PathBuf>,
    /// Whether a missing table is created, when it is first needed, from the columns that a package records.
    pub create_tables: bool,
    /// Whether a warning from validation refuses the package, as an error does.
    pub warn_as_error: bool,
    /// Whether the run is real, a rehearsal or diverted.
    pub mode: Mode,
    /// The rows to show or save.
    pub taps: Taps,
    /// What is given the rows of each component's first output, in place of any taps.
    pub watcher: Option<Arc<dyn rowmill_plan::Receiver + Send + Sync>>,
    /// The one task or container to run. Such a run neither reads nor writes a checkpoint.
    pub only: Option<String>,
    /// The test that this is the run of, which [`test`] sets.
    pub test: Option<Arc<Test>>,
    /// What a check compiles scripts with, which many checks may share. Without it, a check only looks for an SDK.
    pub compiler: Option<Arc<Scripts>>,
    /// What loads child packages.
    pub loader: Option<Arc<dyn Loader>>,
    /// What runs the data flows.
    pub engine: Engine,
}

/// Loads packages. The runtime knows no format.
pub trait Loader: Send + Sync {
    /// Loads the package in this file.
    fn load(&self, file: &Path) -> Loaded;

    /// Reads an XML configuration file.
    fn configuration(&self, file: &Path) -> Result<Vec<ConfiguredValue>, Diagnostic>;

    /// Reads a file of a test's rows.
    fn rows(&self, _file: &Path) -> Result<Rows, Diagnostic> {
        Err(Diagnostic::error("unsupported", "this run cannot read files of rows"))
    }
}

/// Runs a package. Nothing is changed unless the whole of it passes validation first.
pub fn run(package: Package, options: Options, observer: Arc<dyn Observer>) -> Summary {
    let (start, name, run) = (Instant::now(), package.root.name.clone(), Run::real_or_not(options, observer));
    let mask: Arc<dyn rowmill_flow::Mask> = run.secrets.clone();
    run.observer.event(Event::RunStarted(&mask));
    let (outcome, checkpoint) = execute_and_close(package, &run);
    run.summary(name, outcome, start.elapsed(), checkpoint)
}

/// Also gives the checkpoint that is left to go on from.
fn execute_and_close(package: Package, run: &Arc<Run>) -> (Outcome, Option<PathBuf>) {
    let outcome = execute(package, run);
    let checkpoint = run.checkpoint().close(outcome).unwrap_or_else(|mut problem| {
        problem.severity = Severity::Warning;
        run.observer.event(Event::Problem(&problem));
        None
    });
    (outcome, checkpoint)
}

fn execute(package: Package, run: &Arc<Run>) -> Outcome {
    let (outcome, shortfall) = (package::execute(package, run, None), run.trial.diversion.shortfall());
    run.scripts.close();
    shortfall.iter().for_each(|problem| run.observer.event(Event::Problem(problem)));
    match outcome {
        Outcome::Success | Outcome::Completion if shortfall.is_some() => Outcome::Failure,
        Outcome::Success if run.trial.rehearsal.has_failed.load(std::sync::atomic::Ordering::SeqCst) => {
            Outcome::Failure
        }
        outcome => outcome,
    }
}

/// Validates a package as a run would, also looking whether its files are there, and changes nothing.
pub fn validate(package: Package, options: Options) -> Vec<Diagnostic> {
    inspect(package, options, Depth::Validate).problems
}

/// Everything that would stop a package from running, as far as can be told without looking at its data.
pub fn check(package: Package, options: Options) -> PackagePlan {
    inspect(package, options, Depth::Check)
}

/// A [`check`] that then shows each task and container that may run, but not those of the package's children.
pub fn check_and_show(package: Package, options: Options, see: &mut dyn FnMut(&Sight)) -> PackagePlan {
    inspect_and(package, options, Depth::Check, |context| sight::show(context, see))
}

fn inspect(package: Package, options: Options, depth: Depth) -> PackagePlan {
    inspect_and(package, options, depth, |_| {})
}

fn inspect_and(package: Package, options: Options, depth: Depth, then: impl FnOnce(&context::Context)) -> PackagePlan {
    let run = Run::new(options, Arc::new(|_: Event| {}), depth == Depth::Validate);
    let (context, problems) = configurations::enter(package, &run, None, depth == Depth::Explain);
    let mut plan = validate::package(&context, depth);
    then(&context);
    run.scripts.close();
    plan.problems.splice(..0, problems);
    plan
}

/// Whether a problem is mended by giving a setting, such as a path or a parameter, with no change to the package.
pub fn needs_setting(problem: &Diagnostic) -> bool {
    ["no-password", "no-path", "empty-path", "windows-path", "missing-value"].contains(&problem.code)
        || [codes::NO_HOST, codes::NO_SERVER, codes::NEEDS_TARGET].contains(&problem.code)
        || [codes::BAD_PROCEDURES, MISSING_PROCEDURE, Script::NEEDS_DOTNET].contains(&problem.code)
        || problem.code == rowmill_files::excel::write::OLD_FORMAT
}

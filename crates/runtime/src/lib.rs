//! Runs packages: validates them, keeps their variables, and runs their tasks in the order of their constraints.
//!
//! The runtime prints nothing. It tells an [`Observer`] what happens.

mod container;
mod context;
mod data_flow;
mod events;
mod explain;
mod overrides;
mod pipeline_events;
mod system;
mod validate;
mod variables;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

pub use events::{Event, FlowSummary, Observer, Summary};
pub use explain::{FlowPlan, PackagePlan, explain};
pub use overrides::Overrides;
pub use pipeline_events::PipelineEvent;
use rowmill_diagnostic::Diagnostic;
use rowmill_flow::Engine;
use rowmill_model::{Outcome, Package};

use crate::context::{Context, Run};
use crate::validate::Depth;

/// How to run a package.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Each connection that is given a target, and that target. It wins over whatever the package says.
    pub connections: Vec<(String, String)>,
    /// The memory that the run may use, in bytes. The default is half of what the machine or its container allows.
    pub memory: Option<usize>,
    /// Where a flow that names no folders of its own keeps temporary files. The default is the system's folder.
    pub temp_folders: Vec<PathBuf>,
    /// What runs the data flows.
    pub engine: Engine,
}

/// Runs a package. Nothing is changed unless the whole of it passes validation first.
pub fn run(package: Package, options: Options, observer: Arc<dyn Observer>) -> Summary {
    let start = Instant::now();
    let run = Run::new(package, options, observer);
    let problems = validate::package(&run, Depth::BeforeRun).problems;
    let refused = problems.iter().any(Diagnostic::is_error);
    problems.into_iter().for_each(|problem| run.report(problem));
    let outcome =
        if refused { Outcome::Failure } else { container::execute(&run.package.root, &Context::outermost(&run)) };
    run.summary(outcome, start.elapsed())
}

/// Everything that would stop a package from running, as far as can be told without any I/O.
pub fn check(package: Package, options: Options) -> Vec<Diagnostic> {
    validate::package(&Run::new(package, options, Arc::new(|_: Event| {})), Depth::Check).problems
}

/// Whether a problem is mended by giving a setting, such as a path or a parameter, with no change to the package.
pub fn needs_setting(problem: &Diagnostic) -> bool {
    ["no-path", "windows-path", "missing-value"].contains(&problem.code)
}

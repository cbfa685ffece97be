//! One execution of a package, whether it is the one that was asked for or a child.

use std::sync::{Arc, OnceLock};

use rowmill_diagnostic::Diagnostic;
use rowmill_flow::{Cancellation, Seats};
use rowmill_model::{Outcome, Package};

use crate::context::Context;
use crate::control::raise::Occurrence;
use crate::logging::{self, Log};
use crate::probe::{only, taps};
use crate::run::Run;
use crate::trial::testing;
use crate::validate::{self, Depth};
use crate::{Event, checkpoint, configurations, control};

/// A package that is being run or validated.
pub struct Instance {
    pub saved: Package,
    /// The most tasks that run at once, and their places.
    pub max_concurrent: usize,
    pub seats: Seats,
    /// What its retained sessions hold.
    pub retained: checkpoint::Retained,
    /// What its scripts have set on its connections.
    pub changed: crate::connections::Changes,
    /// The logs of its providers by name, once it runs.
    pub logs: OnceLock<Vec<(String, Arc<Log>)>>,
}

impl Instance {
    pub fn new(saved: Package, run: &Run) -> Arc<Self> {
        let max_concurrent = saved.max_concurrent.unwrap_or(run.options.engine.tuning.threads + 2);
        Arc::new(Self {
            saved,
            max_concurrent,
            seats: Seats::new(max_concurrent),
            retained: Default::default(),
            changed: Default::default(),
            logs: OnceLock::new(),
        })
    }
}

/// Validates a package and then runs it. `caller` is the task that runs it, if it is a child.
pub fn execute(package: Package, run: &Arc<Run>, caller: Option<&Context>) -> Outcome {
    let (context, mut problems) = configurations::enter(package, run, caller, false);
    match caller.map_or_else(|| only::choose(&context), |_| Ok(())) {
        Ok(()) => {
            let found = validate::package(&context, Depth::BeforeRun);
            run.remote.get().iter().for_each(|remote| remote.note_paths(found.paths.clone()));
            problems.extend(found.problems);
        }
        Err(problem) => problems.push(problem),
    }
    problems.retain(|problem| !context.excuses(problem));
    match context.test() {
        _ if caller.is_some() => {}
        Some(test) => problems = testing::problems(test, run, problems),
        None if problems.iter().any(Diagnostic::is_error) => {}
        None => problems.extend(taps::problems(run)),
    }
    if run.is_real() {
        problems.extend(logging::open(&context));
    }
    context.log_start();
    let computed = if caller.is_none() { context.scope.computed_parameters() } else { Vec::new() };
    run.observer.event(Event::PackageValidated(context.task(), &context.package.saved, &computed));
    let show = |problem: &Diagnostic| {
        run.observer.event(Event::Problem(problem));
        // No handler of a refused package runs, but its logs and its caller must learn of the errors.
        let occurrence = Occurrence::of_problem(problem);
        context.log(occurrence.kind.name(), occurrence.code(), &occurrence.message);
        caller.iter().for_each(|caller| caller.raise(&occurrence));
    };
    // Validation may have been waiting for a server when the run was stopped.
    let was_cancelled = problems.extract_if(.., |problem| problem.code == Cancellation::CODE).count() > 0;
    problems.iter().for_each(show);
    let outcome = if was_cancelled {
        Outcome::Cancelled
    } else if problems.iter().any(Diagnostic::is_error) {
        Outcome::Failure
    } else if let Err(error) = open(&context, caller.is_none()) {
        show(&context.locate(error));
        Outcome::Failure
    } else {
        let _waiting = context.effort.delegate();
        control::execute(&context.package.saved.root, &context)
    };
    let outcome = control::transaction::close_retained(outcome, &context);
    context.log_end(outcome);
    if caller.is_none() {
        logging::close(&context);
        testing::check_variables(&context);
    }
    outcome
}

/// Opens what a valid package keeps its record in: a checkpoint, or the folder of a diverted run.
fn open(context: &Context, is_first: bool) -> Result<(), Diagnostic> {
    if is_first {
        taps::prepare(&context.run)?;
    }
    match context.run.is_real() {
        _ if context.test().is_some() => Ok(()),
        // The checkpoint is the whole run's, which must still be able to go on from it.
        true if context.run.options.only.is_some() => Ok(()),
        true => checkpoint::open(context, is_first),
        false if is_first => crate::trial::diversion::prepare(&context.run.options.mode),
        false => Ok(()),
    }
}

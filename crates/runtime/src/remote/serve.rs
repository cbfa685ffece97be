//! Runs a unit on the worker that has been given it.

use std::sync::Arc;
use std::time::Duration;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Cancellation;
use rowmill_model::{Executable, ExecutableKind, Outcome, Package, Task};

use super::unit::{Ending, Report, Step, Unit, Work, digest};
use super::{Cluster, Outbox, Remote};
use crate::checkpoint::Standing;
use crate::context::Context;
use crate::control::container;
use crate::run::Run;
use crate::tasks::execute_package;
use crate::{Event, Observer, Options, configurations, data_flow, logging, package};

/// Runs a unit, given what loading its launch came to. Units that it sends on go to `cluster`. The outbox then has its
/// last bulletin.
pub fn serve(
    unit: &Unit,
    loaded: Result<(Package, Options), Vec<Diagnostic>>,
    cluster: Arc<dyn Cluster>,
    outbox: &Arc<Outbox>,
) -> Outcome {
    let (flows, counters, departures, variables, tallies) = Default::default();
    let mut ending = Ending { outcome: Outcome::Failure, flows, counters, departures, variables, tallies };
    let ran = loaded.and_then(|(package, mut options)| {
        (options.connections, options.create_tables) = (unit.launch.connections.clone(), unit.launch.create_tables);
        options.engine.cancellation = outbox.cancellation.clone();
        let (run, remote) = (
            Run::new(options, outbox.clone(), true),
            Remote::new(cluster, unit.launch.clone(), unit.level + 1, &package),
        );
        outbox.open(run.secrets.clone(), remote.folder.clone());
        let slice = if let Work::Slice(slice) = &unit.work { Some(slice.clone()) } else { None };
        run.remote.get_or_init(|| Remote { outbox: Some(outbox.clone()), slice, ..remote });
        let ran = begin(unit, package, &run, &mut ending);
        let summary = run.summary(String::new(), ending.outcome, Duration::ZERO, None);
        (ending.flows, ending.counters, ending.departures) = (summary.flows, summary.counters, summary.departures);
        ran.map_err(|problem| vec![problem])
    });
    // A unit that could not file must not pass for one that somebody cancelled.
    let failure =
        outbox.failure.get().filter(|own| ending.outcome == Outcome::Cancelled && own.code != Cancellation::CODE);
    if failure.is_some() {
        (ending.outcome, ending.tallies) = (Outcome::Failure, Vec::new());
    }
    for problem in ran.err().iter().flatten().chain(failure) {
        outbox.event(Event::Problem(problem));
    }
    ending.tallies =
        if ending.tallies.is_empty() { vec![(1, false, false); unit.steps.len() + 1] } else { ending.tallies };
    let outcome = ending.outcome;
    outbox.add(Report::Ended(Box::new(ending)));
    outcome
}

fn begin(unit: &Unit, mut package: Package, run: &Arc<Run>, ending: &mut Ending) -> Result<()> {
    unit.launch.apply(&mut package)?;
    if let Work::Package = unit.work {
        check(&package, unit.digests.first())?;
        run.options.lacks_password(&package).map_or(Ok(()), Err)?;
        ending.outcome = crate::execute_and_close(package, run).0;
        return Ok(());
    }
    let mut descent = Descent { unit, ending };
    let entered = descent.package(package, run, None, &unit.steps);
    run.scripts.close();
    entered
}

fn check(package: &Package, expected: Option<&String>) -> Result<()> {
    if expected == Some(&digest(package)) { Ok(()) } else { Err(differs(package)) }
}

fn differs(package: &Package) -> Diagnostic {
    let message = format!("a worker's {} is not the one that the run began with", package.file.display());
    Diagnostic::error("other-package", message).help("give every worker the same version of it")
}

/// The way from the first package down to a unit.
struct Descent<'a> {
    unit: &'a Unit,
    ending: &'a mut Ending,
}

impl Descent<'_> {
    fn package(&mut self, package: Package, run: &Arc<Run>, caller: Option<&Context>, steps: &[Step]) -> Result<()> {
        check(&package, self.unit.digests.get(caller.map_or(0, |caller| caller.packages().count())))?;
        // The warnings were shown when the package began.
        let (context, problems) = configurations::enter(package, run, caller, false);
        problems.into_iter().find(Diagnostic::is_error).map_or(Ok(()), Err)?;
        context.scope.restore(&self.unit.variables)?;
        if !context.is_slice() {
            logging::open(&context).into_iter().find(Diagnostic::is_error).map_or(Ok(()), Err)?;
        }
        let done = self.inside(&context.package.saved.root, &context, steps);
        context.sessions.close_retained();
        if caller.is_none() {
            logging::close(&context);
        }
        done
    }

    fn inside(&mut self, executable: &Executable, context: &Context, steps: &[Step]) -> Result<()> {
        context.scope.restore(&self.unit.variables)?;
        let configured = context.configured(executable);
        configured.iter().for_each(|own| context.logging.lock().enabled = own.logging.enabled);
        let (children, astray) = (executable.kind.container(), || differs(&context.package.saved));
        let child = |own: &Executable| match &own.kind {
            ExecutableKind::Task(Task::ExecutePackage(task)) => execute_package::child(task, context, true),
            _ => Err(astray()),
        };
        let result = match (steps, &self.unit.work) {
            ([Step::Enter(name), rest @ ..], _) => {
                let inner =
                    children.and_then(|all| all.children.iter().find(|own| own.name == *name)).ok_or_else(astray)?;
                return self.inside(inner, &context.enter(inner, Standing::Plain), rest);
            }
            ([Step::Pass(has_own), rest @ ..], _) => {
                return self.inside(executable, &context.pass(0, has_own.then_some(executable)), rest);
            }
            ([Step::Call, rest @ ..], _) => {
                return self.package(child(&*configured?)?, &context.run, Some(context), rest);
            }
            _ if context.scope.carried().len() != self.unit.variables.len() => return Err(astray()),
            ([], Work::Pass) => container::run(children.ok_or_else(astray)?, context),
            ([], Work::Child) => {
                configured.and_then(|own| child(&own)).map(|child| package::execute(child, &context.run, Some(context)))
            }
            ([], _) => configured.and_then(|own| match &own.kind {
                ExecutableKind::DataFlow(flow) => Ok(data_flow::execute(flow, context)),
                _ => Err(astray()),
            }),
        };
        self.ending.outcome = result.unwrap_or_else(|error| context.fail(error));
        (self.ending.variables, self.ending.tallies) = (context.scope.returned(self.unit.shared), context.tallies());
        Ok(())
    }
}

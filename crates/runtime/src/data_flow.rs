//! The Data Flow Task: plans a flow, runs it, and then makes or drops its changes.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use rowmill_db::Databases;
use rowmill_diagnostic::words::counted;
use rowmill_diagnostic::{Diagnostic, Result, Severity};
use rowmill_flow::{Cancellation, Engine, Folders, Graph, Guard, Meter, Phase, Role, Workspace};
use rowmill_host::{Access, Departure, Effect, Host, Remark};
use rowmill_model::{Component, ComponentKind, DataFlow, EventKind, Outcome};
use rowmill_plan::{Explanation, Plan, Shape, Started};

use crate::context::Context;
use crate::control::raise::Occurrence;
use crate::remote::slices;
use crate::trial::diversion::might_write;
use crate::{Event, FlowSummary, LiveFlow, pipeline_events};

/// Plans a flow to run now.
pub fn draft(flow: &DataFlow, databases: &Databases, context: &Context) -> (Option<Plan>, Vec<Diagnostic>) {
    let (conventions, tuning) = (context.scope.conventions, context.run.options.engine.tuning);
    Plan::draft(flow, Arc::new(context.clone()), databases, conventions, tuning, context, context.fixtures())
}

/// Runs a flow, and reports its errors.
pub fn execute(flow: &DataFlow, context: &Context) -> Outcome {
    let (start, engine) = (Instant::now(), &context.run.options.engine);
    let (host, workspace): (Arc<dyn Host>, _) = (Arc::new(context.clone()), workspace_for(flow, context));
    let databases = Arc::new(context.databases(false));
    let (mut plan, mut problems) = draft(flow, &databases, context);
    // What keeps a flow from being planned at all is never excused, or the flow would pass untried.
    problems.retain(|problem| plan.is_none() || !context.excuses(problem));
    if let Some(plan) = plan.as_mut().filter(|_| problems.is_empty()) {
        match prepare(flow, plan, &databases, &workspace, context) {
            Ok(Some(outcome)) => return outcome,
            Ok(None) => {}
            Err(problem) => problems.push(problem),
        }
    }
    crate::connections::seat_scripts(flow, &databases, context);
    let open = || if context.is_sealed() { Ok(()) } else { databases.open() };
    // A script raises events from its start on.
    context.defer_changes();
    let started = (plan.filter(|_| problems.is_empty()).ok_or(problems))
        .and_then(|plan| open().and_then(|()| plan.start(&host, &workspace)).map_err(|error| vec![error]));
    let Started { shape, operators, effects, meter } = match started {
        Ok(started) => started,
        Err(problems) => {
            context.deferring_changes(|| databases.release());
            if problems.iter().any(|problem| problem.code == Cancellation::CODE) {
                return Outcome::Cancelled;
            }
            problems.into_iter().for_each(|problem| context.report(problem));
            return Outcome::Failure;
        }
    };
    context.remark_on(Remark::Ran, None, "");
    let running = Running { start, ..Running::begin(&shape, meter.clone(), &workspace, context) };
    let (cancellation, mask) = (context.cancellation.clone(), Some(context.run.secrets.clone() as _));
    let result = Engine { tuning: shape.tuning, cancellation, mask, forgives: context.rehearses(), ..engine.clone() }
        .run(&shape.graph, operators, &workspace, &meter);
    // The flow of a task, such as Bulk Insert, is not the user's to change.
    let result = if context.own_connection.is_some() { result.map_err(Guard::without_redirection) } else { result };
    let failed_on = result.as_ref().err().map(|error| error.code);
    let outcome = context.deferring_changes(|| conclude(result, effects, &databases, &shape.graph, &meter, context));
    // As in SSIS, a script's FireError fails the task without stopping its flow.
    if outcome == Outcome::Success && context.has_failed() {
        context.forbid_retries();
        let message = "this task fails, but its flow ran to the end: outside a transaction, what it wrote stays";
        context.warn(Diagnostic::warning("committed", message).help("take that out before the flow runs again"));
    }
    failed_on.into_iter().for_each(|code| count_ambiguity(code, 1, context));
    running.end(outcome, &shape.graph, context)
}

/// Does what a cluster needs before a flow starts. It gives an outcome if the flow's work is done elsewhere.
fn prepare(
    flow: &DataFlow,
    plan: &mut Plan,
    databases: &Databases,
    workspace: &Arc<Workspace>,
    context: &Context,
) -> Result<Option<Outcome>> {
    let acts_at_once =
        |own: &Component| matches!(own.kind, ComponentKind::ScriptComponent(_)) || might_write(own, context).is_some();
    if context.may_be_sent_again() && flow.components.iter().any(acts_at_once) {
        context.before_change()?;
    }
    match slices::narrow(plan, databases, context)? {
        true => Ok(Some(Outcome::Success)),
        false => Ok(slices::execute(flow, plan, databases, workspace, context)),
    }
}

/// A flow whose rows are moving, here or in slices.
pub struct Running {
    pub live: LiveFlow,
    start: Instant,
    /// Its plan, if anything takes its pipeline events.
    plan: Option<Explanation>,
}

impl Running {
    pub fn begin(shape: &Shape, meter: Arc<Meter>, workspace: &Arc<Workspace>, context: &Context) -> Self {
        let live = LiveFlow { meter, taps: shape.taps, workspace: workspace.clone() };
        context.run.observer.event(Event::FlowStarted(context.task(), shape, &live));
        let plan = (context.run.observer.wants_pipeline_events() || context.has_logs()).then(|| shape.explain());
        if let Some(plan) = &plan {
            pipeline_events::raise(pipeline_events::of_start(workspace), plan, context);
            context.log_starts_of_rows(plan);
        }
        Self { live, start: Instant::now(), plan }
    }

    pub fn end(self, outcome: Outcome, graph: &Graph, context: &Context) -> Outcome {
        let Self { live, start, plan } = self;
        plan.iter().for_each(|plan| {
            pipeline_events::raise(pipeline_events::of_end(plan, &live.meter.report()), plan, context)
        });
        context.run.counters.lock().add(&live.meter, &live.workspace);
        let (task, components) = (context.task().to_vec(), live.report());
        let summary = FlowSummary { task, outcome, runs: 1, elapsed: start.elapsed(), components };
        // The figures of slices are looked at once they have been added up.
        if !context.is_slice() {
            let rejects = summary.components.iter().flat_map(|component| &component.rejects);
            rejects.for_each(|reject| count_ambiguity(reject.reason, reject.rows, context));
            if outcome == Outcome::Success {
                plan.iter().for_each(|plan| context.log_ends_of_rows(plan));
                announce_rows(&summary, context);
                warn_of_lost_rows(&summary, graph, context);
            }
        }
        context.run.observer.event(Event::FlowEnded(&summary, &live));
        context.run.add_flow(summary);
        outcome
    }
}

/// Counts failed rows as departures, if SSIS would have guessed at their values.
fn count_ambiguity(code: &str, rows: u64, context: &Context) {
    let ambiguities = [Departure::AmbiguousDate, Departure::AmbiguousNumber].into_iter();
    ambiguities.filter(|departure| departure.name() == code).for_each(|departure| context.departed(departure, rows));
}

/// Raises OnInformation for each destination, as SSIS does at the end of a flow.
fn announce_rows(summary: &FlowSummary, context: &Context) {
    for destination in summary.components.iter().filter(|component| component.role == Role::Destination) {
        let message = format!("\"{}\" wrote {} rows.", destination.name, destination.rows_written());
        context.raise(&Occurrence { message, ..Occurrence::of(EventKind::Information) });
    }
}

/// Counts the rows that were redirected to an error output with no path. SSIS drops them too, and the flow succeeds.
fn warn_of_lost_rows(summary: &FlowSummary, graph: &Graph, context: &Context) {
    // Made-up rows are no loss, and the flow of a task, such as Bulk Insert, is not the user's to change.
    if context.rehearses() || context.own_connection.is_some() {
        return;
    }
    for (component, node) in summary.components.iter().zip(&graph.nodes) {
        let outputs = component.outputs.iter().zip(&node.outputs);
        let unread = outputs.filter(|(own, output)| output.error_columns.is_some() && own.readers.is_empty());
        let lost = unread.map(|(own, _)| own.rows).sum();
        if lost > 0 {
            let message = format!("the flow dropped {} sent to an error output that has no path", counted(lost, "row"));
            let warning = Diagnostic::warning("lost-error-rows", message).within(&component.name);
            context.warn(warning.help("send that output to a file or a table, or let the component fail"));
        }
    }
}

/// The flow's own temporary folders, or else the run's. An unmapped folder from Windows means nothing on another system.
fn workspace_for(flow: &DataFlow, context: &Context) -> Arc<Workspace> {
    let folders = |setting: &Option<String>| {
        let given = setting.iter().flat_map(|paths| paths.split(';')).map(str::trim).filter(|path| !path.is_empty());
        let usable = |path| {
            let unused = |mut problem: Diagnostic| {
                problem.message += ", so it is not used as a temporary folder";
                problem.severity = Severity::Warning;
                context.report(problem);
            };
            context.local_path(path, Access::Other).map_err(unused).ok()
        };
        let own: Vec<PathBuf> = given.filter(|_| !context.is_sealed()).filter_map(usable).collect();
        Folders::new(if own.is_empty() { context.run.options.temp_folders.clone() } else { own })
    };
    Workspace::new(context.run.memory.clone(), folders(&flow.buffer_temp_path), folders(&flow.blob_temp_path))
}

/// Makes a flow's changes, or drops them: first the run's own state, then tables, and then files. A slice commits
/// its tables last.
fn conclude(
    result: Result<()>,
    effects: Vec<(usize, Box<dyn Effect>)>,
    databases: &Databases,
    graph: &Graph,
    meter: &Meter,
    context: &Context,
) -> Outcome {
    let prepare = |(node, effect): &(usize, Box<dyn Effect>)| {
        let prepared = meter.time(*node, Phase::PostExecute, || effect.prepare());
        prepared.map_err(|error: Diagnostic| error.within(&graph.nodes[*node].name))
    };
    let result = result.and_then(|()| effects.iter().try_for_each(prepare));
    let (outside, own): (Vec<_>, Vec<_>) = effects.into_iter().partition(|(_, effect)| effect.acts_outside());
    context.note(|deeds| deeds.acted_outside |= !outside.is_empty() || databases.are_written());
    // A flow that has failed still publishes its rejects, unless its unit has been given up.
    let allowed = match context.is_slice() {
        true => context.before_slice_commits(),
        false if outside.is_empty() => Ok(()),
        false => context.before_change(),
    };
    let (outside, result) = (if allowed.is_ok() { outside } else { Vec::new() }, result.and(allowed));
    // An error's handlers may need the locks that the flow has.
    let fail = |error| {
        databases.release();
        context.fail(error)
    };
    let apply = |outcome, (node, effect): (usize, Box<dyn Effect>)| {
        let done = meter.time(node, Phase::PostExecute, || match outcome {
            Outcome::Success => effect.commit(),
            Outcome::Cancelled => Ok(()),
            _ => effect.salvage(),
        });
        done.map_or_else(|error| fail(error.within(&graph.nodes[node].name)), |()| outcome)
    };
    let mut outcome = own.into_iter().fold(result.map_or_else(fail, |()| Outcome::Success), apply);
    let commit = |outcome| {
        let committed = if outcome == Outcome::Success { databases.commit() } else { Ok(()) };
        databases.release();
        committed.map_or_else(fail, |()| outcome)
    };
    if !context.is_slice() {
        outcome = commit(outcome);
    }
    let (mut is_published, mut outside) = (false, outside.into_iter().peekable());
    while let Some(effect) = outside.next_if(|_| outcome == Outcome::Success) {
        outcome = apply(outcome, effect);
        is_published |= outcome == Outcome::Success;
    }
    let outcome = outside.fold(outcome, apply);
    let outcome = if context.is_slice() { commit(outcome) } else { outcome };
    if is_published && outcome != Outcome::Success {
        context.forbid_retries();
        let message = "this task fails, but the files of the destinations before that one may have been written";
        context.warn(Diagnostic::warning("committed", message).help("--resume takes back what it appended"));
    }
    if outcome != Outcome::Success {
        for warning in databases.committed() {
            context.forbid_retries();
            context.warn(warning);
        }
    }
    outcome
}

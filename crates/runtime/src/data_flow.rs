//! The Data Flow Task: plans a flow, runs it, and then makes or drops its changes.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use rowmill_db::Databases;
use rowmill_diagnostic::words::counted;
use rowmill_diagnostic::{Diagnostic, Result, Severity};
use rowmill_flow::{Cancellation, Engine, Folders, Graph, Guard, Meter, Phase, Role, Workspace};
use rowmill_host::{Access, Departure, Effect, Host, Remark};
use rowmill_model::{DataFlow, EventKind, Outcome};
use rowmill_plan::{Plan, Started};

use crate::context::Context;
use crate::control::raise::Occurrence;
use crate::{Event, FlowSummary, LiveFlow, pipeline_events};

/// Runs a flow, and reports its errors.
pub fn execute(flow: &DataFlow, context: &Context) -> Outcome {
    let (start, engine) = (Instant::now(), &context.run.options.engine);
    let (host, workspace): (Arc<dyn Host>, _) = (Arc::new(context.clone()), workspace_for(flow, context));
    let databases = Arc::new(context.databases(false));
    let (plan, mut problems) = Plan::draft(
        flow,
        Arc::new(context.clone()),
        &databases,
        context.scope.conventions,
        engine.tuning,
        context,
        context.fixtures(),
    );
    // What keeps a flow from being planned at all is never excused, or the flow would pass untried.
    problems.retain(|problem| plan.is_none() || !context.excuses(problem));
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
    let live = LiveFlow { meter: meter.clone(), taps: shape.taps, workspace: workspace.clone() };
    context.run.observer.event(Event::FlowStarted(context.task(), &shape, &live));
    let explanation = (context.run.observer.wants_pipeline_events() || context.has_logs()).then(|| shape.explain());
    explanation.iter().for_each(|plan| pipeline_events::before(plan, &workspace, context));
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
    explanation.iter().for_each(|plan| pipeline_events::after(plan, &meter, context));
    context.run.counters.lock().add(&meter, &workspace);
    let summary = FlowSummary {
        task: context.task().to_vec(),
        outcome,
        runs: 1,
        elapsed: start.elapsed(),
        components: live.report(),
    };
    let rejects =
        summary.components.iter().flat_map(|component| &component.rejects).map(|reject| (reject.reason, reject.rows));
    for (reason, rows) in rejects.chain(failed_on.map(|code| (code, 1))) {
        let ambiguities = [Departure::AmbiguousDate, Departure::AmbiguousNumber];
        ambiguities
            .into_iter()
            .filter(|departure| departure.name() == reason)
            .for_each(|departure| context.departed(departure, rows));
    }
    if outcome == Outcome::Success {
        explanation.iter().for_each(|plan| context.log_ends_of_rows(plan));
        announce_rows(&summary, context);
        warn_of_lost_rows(&summary, &shape.graph, context);
    }
    context.run.observer.event(Event::FlowEnded(&summary, &live));
    context.run.add_flow(summary);
    outcome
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

/// Makes a flow's changes, or drops them: first the run's own state, then tables, and then files.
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
    if outcome == Outcome::Success {
        outcome = databases.commit().map_or_else(fail, |()| outcome);
    }
    databases.release();
    let (mut is_published, mut outside) = (false, outside.into_iter().peekable());
    while let Some(effect) = outside.next_if(|_| outcome == Outcome::Success) {
        outcome = apply(outcome, effect);
        is_published |= outcome == Outcome::Success;
    }
    let outcome = outside.fold(outcome, apply);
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

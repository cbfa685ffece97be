//! The Data Flow Task: plans a flow, runs it, and then makes or drops its changes.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Engine, Folders, Meter, Workspace};
use rowmill_host::{Departure, Effect, Host};
use rowmill_model::{DataFlow, Outcome};
use rowmill_plan::{Plan, Started};

use crate::container::fail;
use crate::context::Context;
use crate::{Event, FlowSummary};

/// Runs a flow, and reports its errors.
pub fn execute(flow: &DataFlow, context: &Context) -> Outcome {
    let (start, engine) = (Instant::now(), engine_for(flow, context));
    let (host, workspace): (Arc<dyn Host>, _) = (Arc::new(context.clone()), workspace_for(flow, context));
    let started = Plan::new(flow, context, context.scope.conventions, engine.tuning.rewrites)
        .and_then(|plan| plan.start(&host, engine.tuning, &workspace).map_err(|error| vec![error]));
    let Started { graph, operators, effects } = match started {
        Ok(started) => started,
        Err(problems) => return problems.into_iter().fold(Outcome::Failure, |_, problem| fail(problem, context)),
    };
    let meter = Arc::new(Meter::new(&graph, &operators));
    context.run.observer.event(Event::FlowStarted(context.task(), &meter));
    let result = engine.run(&graph, operators, &workspace, &meter);
    let failed_on = result.as_ref().err().map(|error| error.code);
    let outcome = conclude(result, effects, context);
    let summary =
        FlowSummary { task: context.task().to_vec(), outcome, elapsed: start.elapsed(), components: meter.report() };
    let rejects =
        summary.components.iter().flat_map(|component| &component.rejects).map(|reject| (reject.reason, reject.rows));
    for (reason, rows) in rejects.chain(failed_on.map(|code| (code, 1))) {
        let ambiguities = [Departure::AmbiguousDate, Departure::AmbiguousNumber];
        ambiguities
            .into_iter()
            .filter(|departure| departure.name() == reason)
            .for_each(|departure| context.departed(departure, rows));
    }
    context.run.observer.event(Event::FlowEnded(&summary));
    context.run.flows.lock().push(summary);
    outcome
}

/// The run's engine under the ceilings that the flow sets.
fn engine_for(flow: &DataFlow, context: &Context) -> Engine {
    let mut engine = context.run.options.engine.clone();
    let tuning = &mut engine.tuning;
    tuning.max_rows = tuning.max_rows.into_iter().chain(flow.buffer_max_rows.map(|rows| rows as usize)).min();
    if let Some(size) = flow.buffer_size.filter(|_| !flow.auto_adjust_buffer_size) {
        tuning.piece_bytes = tuning.piece_bytes.min(size.max(1) as usize);
    }
    engine
}

/// The flow's own temporary folders, or else the run's. A folder from Windows means nothing on another system.
fn workspace_for(flow: &DataFlow, context: &Context) -> Arc<Workspace> {
    let folders = |setting: &Option<String>| {
        let given = setting.iter().flat_map(|paths| paths.split(';')).map(str::trim).filter(|path| !path.is_empty());
        let (foreign, own): (Vec<&str>, Vec<&str>) = given.partition(|path| rowmill_host::is_foreign_path(path));
        for path in foreign {
            context.report(Diagnostic::warning(
                "windows-path",
                format!("the temporary folder {path} is a Windows path, and is not used"),
            ));
        }
        let own: Vec<PathBuf> = own.into_iter().map(PathBuf::from).collect();
        Folders::new(if own.is_empty() { context.run.options.temp_folders.clone() } else { own })
    };
    Workspace::new(context.run.memory.clone(), folders(&flow.buffer_temp_path), folders(&flow.blob_temp_path))
}

fn conclude(result: Result<()>, effects: Vec<(String, Box<dyn Effect>)>, context: &Context) -> Outcome {
    let mut outcome = result.map_or_else(|error| fail(error, context), |()| Outcome::Success);
    for (component, effect) in effects {
        let done = match outcome {
            Outcome::Success => effect.commit(),
            Outcome::Cancelled => Ok(()),
            _ => effect.salvage(),
        };
        outcome = done.map_or_else(|error| fail(error.within(&component), context), |()| outcome);
    }
    outcome
}

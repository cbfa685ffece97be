//! Runs a data flow as slices, and what a slice does otherwise than a whole flow.
//!
//! A slice publishes its files before it commits its table, and that commit has the slice's marker. So a slice whose
//! marker is there is wholly done, and any other can be run again.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use parking_lot::Mutex;
use rowmill_db::{Databases, Markers};
use rowmill_diagnostic::{Diagnostic, Result, Severity};
use rowmill_flow::{Meter, Workspace};
use rowmill_host::{Access, Host, Share};
use rowmill_model::{ComponentKind, DataFlow, Outcome};
use rowmill_plan::Plan;
use rowmill_types::{Column, DataType};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::replay::Replay;
use super::send::until_ended;
use super::unit::{Unit, Work};
use super::{Outbox, Remote};
use crate::context::Context;
use crate::control::loops::spawn;
use crate::data_flow::Running;
use crate::{Event, LiveFlow};

/// The most slices of a flow that wait for workers or run at once.
const MOST_AT_ONCE: usize = 256;

#[derive(Clone, Serialize, Deserialize)]
pub struct Slice {
    number: usize,
    shares: Vec<Share>,
    /// The load that its marker names and the database that has it, if it has one.
    marker: Option<(u128, String)>,
}

impl Context {
    fn slice(&self) -> Option<&Slice> {
        self.run.remote.get()?.slice.as_ref()
    }

    /// Whether this run is a slice, whose events are raised where its flow was divided.
    pub fn is_slice(&self) -> bool {
        self.slice().is_some()
    }

    /// Whether a commit to this database has a slice's marker, and so needs no other guard.
    pub fn is_marked_in(&self, database: &str) -> bool {
        self.slice().and_then(|slice| slice.marker.as_ref()).is_some_and(|marker| marker.1 == database)
    }

    /// Before a slice changes anything, files its figures, which a later try that finds its marker will not have. That
    /// also stops a worker that has been given up.
    pub fn before_slice_commits(&self) -> Result<()> {
        self.outbox().map_or(Ok(()), Outbox::file)
    }
}

/// Keeps a flow to this run's slice, if it is one. It returns whether an earlier try has already loaded that.
pub fn narrow(plan: &mut Plan, databases: &Databases, context: &Context) -> Result<bool> {
    let Some(slice) = context.slice() else { return Ok(false) };
    plan.take(&slice.shares)?;
    let Some((load, database)) = &slice.marker else { return Ok(false) };
    let markers = Markers::of(databases, Uuid::from_u128(*load)).filter(|own| own.database() == database);
    let elsewhere = || {
        Diagnostic::error("other-package", format!("a worker would load another database than {database}"))
            .help("give every worker the same target for the connection")
    };
    markers.ok_or_else(elsewhere)?.is_loaded_else_mark(slice.number)
}

/// One slice, as the run that has divided its flow sees it.
pub struct Part<'a> {
    pub live: &'a LiveFlow,
    pub position: (usize, usize),
    context: &'a Context,
    /// The warnings of all the slices, each of which is shown once.
    warned: &'a Mutex<BTreeSet<String>>,
    errors: Mutex<Vec<Diagnostic>>,
}

impl Part<'_> {
    pub fn take(&self, problem: Diagnostic) {
        if problem.is_error() {
            self.errors.lock().push(problem);
        } else if self.warned.lock().insert(problem.to_string()) {
            self.context.run.observer.event(Event::Problem(&problem));
            self.context.warnings.lock().push(problem);
        }
    }
}

/// Runs a flow as slices, if that has been asked for and can be done.
pub fn execute(
    flow: &DataFlow,
    plan: &mut Plan,
    databases: &Databases,
    workspace: &Arc<Workspace>,
    context: &Context,
) -> Option<Outcome> {
    let remote = context.sender()?;
    let asked = |task: Option<&String>| remote.launch.slices.iter().rfind(|own| own.0.as_ref() == task);
    let &(_, count) = asked(Some(&context.name)).or(asked(None)).filter(|own| own.1 > 1)?;
    let probe = context.validating();
    if !context.can_send(|| drop(crate::data_flow::draft(flow, &probe.databases(false), &probe))) {
        return None;
    }
    let accesses = probe.accesses.iter().flat_map(|own| own.lock().clone());
    let mut written = accesses.filter(|(_, access)| *access == Access::Write).map(|(path, _)| path);
    if let Some(path) = written.find(|path| remote.shared_files.lock().contains(path)) {
        context.keep(&format!("something else uses {}, and would not find its parts", path.display()));
        return None;
    }
    let load = Uuid::new_v4();
    let markers = Markers::of(databases, load);
    let divided = plan.divide(count, context, databases).and_then(|all| {
        let has_secret = context.run.secrets.are_in(&Column::text(&format!("{all:?}")));
        if has_secret { Err(rowmill_host::undivided("the name of a file holds a secret")) } else { Ok(all) }
    });
    let slices = divided.inspect_err(|problem| context.keep(&problem.message)).ok()?;
    let markers = markers.filter(|markers| {
        let unmarked = |mut problem: Diagnostic| {
            problem.message = format!("a slice that is lost as it commits cannot be tried again: {}", problem.message);
            problem.severity = Severity::Warning;
            context.warn(problem);
        };
        markers.provide().map_err(unmarked).is_ok()
    });
    if let Err(problem) = context.before_change() {
        return Some(context.fail(problem));
    }
    let (count, marker) = (slices.len(), markers.as_ref().map(|own| (load.as_u128(), own.database().to_owned())));
    let unit = |(at, shares)| {
        let slice = Slice { number: at + 1, shares, marker: marker.clone() };
        context.unit(&format!("slice {} of {count} of", at + 1), Work::Slice(slice), remote)
    };
    let running = Running::begin(&plan.shape, Arc::new(Meter::new(&plan.shape.graph)), workspace, context);
    let mut outcome =
        run_all(&Vec::from_iter(slices.into_iter().enumerate().map(unit)), &running.live, markers, remote, context);
    if outcome == Outcome::Success {
        let finished = plan.tidy(count, context).and_then(|()| count_rows(flow, &running.live, context));
        outcome = finished.map_or_else(|problem| context.fail(problem), |()| outcome);
    }
    Some(running.end(outcome, &plan.shape.graph, context))
}

/// Runs the slices until one fails. Of several failures, the earliest slice's is reported.
fn run_all(units: &[Unit], live: &LiveFlow, markers: Option<Markers>, remote: &Remote, context: &Context) -> Outcome {
    let (next, has_failed, warned) = (AtomicUsize::new(0), AtomicBool::new(false), Mutex::default());
    let results = Mutex::new(vec![(Outcome::Cancelled, Vec::new()); units.len()]);
    let work = || {
        while let Some((at, unit)) = Some(next.fetch_add(1, SeqCst)).and_then(|at| Some((at, units.get(at)?))) {
            let part = Part { live, position: (at, units.len()), context, warned: &warned, errors: Mutex::default() };
            let replay = || {
                part.errors.lock().clear();
                Replay::new(&context.run, remote, None, Some(&part))
            };
            let stop = || has_failed.load(SeqCst) || context.cancellation.check().is_err();
            let result = match until_ended(unit, &stop, replay) {
                Ok(ending) => {
                    (ending.map_or(Outcome::Cancelled, |own| own.outcome), std::mem::take(&mut *part.errors.lock()))
                }
                Err(problem) if problem.code == "worker-lost" => (
                    Outcome::Failure,
                    vec![context.locate(problem.help("see whether the rows of that slice are there"))],
                ),
                Err(problem) => (Outcome::Failure, vec![context.locate(problem)]),
            };
            has_failed.fetch_or(result.0 != Outcome::Success, SeqCst);
            results.lock()[at] = result;
        }
    };
    thread::scope(|scope| {
        (1..units.len().min(MOST_AT_ONCE)).for_each(|_| spawn(scope, work));
        work();
    });
    let results = results.into_inner();
    // A slice may have committed, and then been lost or cancelled before it could say so.
    let marked = markers.and_then(|markers| markers.clear().ok()).unwrap_or_default();
    if results.iter().all(|own| own.0 == Outcome::Success) {
        return Outcome::Success;
    }
    let numbered = (1..).map(|number| number.to_string()).zip(&results);
    let done = numbered.filter(|(number, own)| own.0 == Outcome::Success || marked.contains(number));
    let done = Vec::from_iter(done.map(|(number, _)| number));
    let mut failures = results.iter().filter(|own| own.0 == Outcome::Failure);
    let failure = failures.next();
    let in_doubt = failures.flat_map(|own| &own.1).filter(|problem| problem.code == "worker-lost");
    for problem in failure.iter().flat_map(|own| &own.1).chain(in_doubt) {
        context.run.observer.event(Event::Problem(problem));
        context.raise_problem(problem);
    }
    if !done.is_empty() {
        context.forbid_retries();
        let message =
            format!("of {} slices these are done, and what they wrote stays: {}", results.len(), done.join(", "));
        context.warn(
            Diagnostic::warning("committed", message)
                .help("take their rows out of any table before the flow runs again"),
        );
    }
    failure.map_or_else(|| context.follow(Outcome::Cancelled), |_| Outcome::Failure)
}

/// Gives each Row Count's variable the rows of all the slices.
fn count_rows(flow: &DataFlow, live: &LiveFlow, context: &Context) -> Result<()> {
    for report in live.report() {
        if let Some(ComponentKind::RowCount(own)) =
            flow.components.iter().find(|own| own.name == report.name).map(|own| &own.kind)
        {
            context.assign(&own.variable.text, &Column::int(DataType::I8, report.rows_in as i64), true)?;
        }
    }
    Ok(())
}

//! The control flow: runs one task or container, with its events, its tries and its result.

pub mod container;
pub mod enumerators;
pub mod execution_value;
pub mod loops;
mod nodes;
pub mod raise;
pub mod schema_rowsets;
pub mod transaction;

use std::time::{Duration, Instant};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Cancellation;
use rowmill_host::Host;
use rowmill_model::{EventKind, Executable, ExecutableKind, Outcome, Task, TransactionOption};

use self::raise::Occurrence;
use crate::context::Context;
use crate::tasks::{self, Reach};
use crate::{Event, checkpoint, data_flow, remote, trial};

/// The longest wait between two tries.
const MAX_RETRY_DELAY: Duration = Duration::from_secs(3600);

/// Runs a task or a container in the context that was entered for it, and reports its errors.
pub fn execute(executable: &Executable, context: &Context) -> Outcome {
    let (mut policy, option) = match context.configured(executable) {
        // Assumed: an expression on Disable is read only now.
        Ok(configured) if configured.disabled && (executable.disabled || !context.rehearses()) => {
            return Outcome::Success;
        }
        Ok(configured) => {
            context.logging.lock().enabled = configured.logging.enabled;
            (configured.failure.clone(), configured.transaction.option)
        }
        // It is tried again, and reported, after OnPreExecute has had its chance.
        Err(_) => (executable.failure.clone(), executable.transaction.option),
    };
    let context = &if option == TransactionOption::NotSupported { context.within(None) } else { context.clone() };
    if context.rehearses() {
        (policy.retries, policy.forced) = (0, None);
    } else if context.test().is_some() {
        // Another try would only repeat the rows.
        policy.retries = 0;
    }
    context.limit_errors(policy.max_errors);
    if let Some(outcome) = checkpoint::replay(context).unwrap_or_else(|error| Some(context.fail(error))) {
        return outcome;
    }
    let is_task = executable.kind.container().is_none();
    let _seat = is_task.then(|| context.take_seat());
    if context.cancellation.check().is_err() {
        return Outcome::Cancelled;
    }
    let _working = is_task.then(|| context.run.activity.begin(context.effort.clone()));
    let start = Instant::now();
    context.run.observer.event(Event::TaskStarted(context.task()));
    // Assumed: OnQueryCancel is raised once, and so is OnProgress.
    [EventKind::ExecStatusChanged, EventKind::QueryCancel, EventKind::PreExecute]
        .into_iter()
        .for_each(|kind| context.raise(&Occurrence::of(kind)));
    let (mut outcome, mut delay) = (Outcome::Cancelled, policy.retry_delay);
    for retries_left in (0..=policy.retries).rev() {
        outcome = attempt(executable, &context.attempt(policy.timeout, retries_left > 0), policy.timeout);
        if outcome != Outcome::Failure || retries_left == 0 {
            break;
        }
        if !context.may_retry() {
            context.report(Diagnostic::error("retry", "it is not tried again, since it had committed rows"));
            break;
        }
        context.report(Diagnostic::warning("retry", format!("trying again in {delay:?}; tries left: {retries_left}")));
        context.run.observer.event(Event::TryFailed(context.task(), delay));
        let _pausing = context.run.activity.begin(Default::default());
        if context.cancellation.sleep(delay).is_err() {
            outcome = Outcome::Cancelled;
            break;
        }
        delay = delay.saturating_mul(2).min(MAX_RETRY_DELAY.max(delay));
    }
    if outcome != Outcome::Cancelled {
        let failed = outcome == Outcome::Failure || context.has_failed();
        outcome = policy.forced.unwrap_or(if failed { Outcome::Failure } else { Outcome::Success });
        if is_task {
            context.raise(&Occurrence::of(if outcome == Outcome::Failure {
                EventKind::TaskFailed
            } else {
                EventKind::Progress
            }));
        }
        [EventKind::PostExecute, EventKind::ExecStatusChanged]
            .into_iter()
            .for_each(|kind| context.raise(&Occurrence::of(kind)));
        context.visit_handlers();
        if outcome == Outcome::Failure {
            context.spread_failure(&policy);
        } else if let Err(error) = checkpoint::record(executable, outcome, context) {
            outcome = context.fail(error);
        }
    }
    checkpoint::conclude(context);
    context.run.observer.event(Event::TaskEnded(context.task(), outcome, start.elapsed(), context.is_forgiven()));
    outcome
}

/// One try. The property expressions are evaluated afresh for it.
fn attempt(executable: &Executable, context: &Context, timeout: Option<Duration>) -> Outcome {
    let outcome = match context.configured(executable) {
        Ok(executable) => transaction::around(&executable, context, |context| work(&executable, context)),
        Err(error) => context.fail(error),
    };
    match (outcome, timeout) {
        (Outcome::Cancelled, Some(timeout)) if context.cancellation.has_expired() => {
            context.fail(Diagnostic::error("timeout", format!("it was stopped after its time-out of {timeout:?}")))
        }
        (outcome, _) => outcome,
    }
}

/// What a try does inside its transaction.
fn work(executable: &Executable, context: &Context) -> Outcome {
    let result = perform(executable, context);
    context.raise_warnings();
    // The value is stored even after a failure, since that is when a handler or a constraint wants it.
    let stored = execution_value::store(executable, context);
    match result.and_then(|outcome| stored.map(|()| outcome)).unwrap_or_else(|error| context.fail(error)) {
        Outcome::Success if context.has_failed() => Outcome::Failure,
        outcome => outcome,
    }
}

fn perform(executable: &Executable, context: &Context) -> Result<Outcome> {
    context.cancellation.check()?;
    context.raise(&Occurrence::of(EventKind::PreValidate));
    if let ExecutableKind::Task(task) = &executable.kind {
        trial::validate(task, context)?;
        trial::testing::check_results(task, executable.value_to.as_ref(), context)?;
    }
    context.raise(&Occurrence::of(EventKind::PostValidate));
    match &executable.kind {
        ExecutableKind::Sequence(children) => container::run(children, context),
        ExecutableKind::ForLoop(settings, children) => loops::for_loop(settings, children, context),
        ExecutableKind::Foreach(settings, children) => loops::foreach(settings, children, executable, context),
        ExecutableKind::DataFlow(flow) if context.diverts() && !trial::diversion::admits(flow, context) => {
            Ok(Outcome::Success)
        }
        ExecutableKind::DataFlow(flow) => Ok(data_flow::execute(flow, context)),
        ExecutableKind::Task(Task::ExecutePackage(_)) if let Some(result) = remote::child(executable, context) => {
            result
        }
        ExecutableKind::Task(task) => {
            if context.may_be_sent_again() && tasks::behaviour(task).reach(context) == Reach::Changes {
                context.before_change()?;
            }
            trial::perform(task, context)
        }
        ExecutableKind::Unsupported(unsupported, _) => Err(unsupported.refusal(&executable.name)),
    }
}

impl Context {
    /// Reports the error that ended a task, and returns how the task ended.
    pub fn fail(&self, error: Diagnostic) -> Outcome {
        if error.code == Cancellation::CODE {
            return Outcome::Cancelled;
        } else if self.rehearses() && self.excuses(&error) {
            return Outcome::Success;
        }
        self.report(error);
        Outcome::Failure
    }
}

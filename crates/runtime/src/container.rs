//! Runs an executable, and a container's children in the order of their precedence constraints.

use std::time::Instant;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Cancellation;
use rowmill_model::{Condition, Constraint, Container, Executable, ExecutableKind, Outcome};

use crate::context::Context;
use crate::{Event, data_flow};

/// Runs a task or a container, and reports its errors.
pub fn execute(executable: &Executable, outer: &Context) -> Outcome {
    let (context, start) = (outer.enter(executable), Instant::now());
    let configured = context.configured(executable);
    if configured.as_ref().is_ok_and(|executable| executable.disabled) {
        return Outcome::Success;
    }
    context.run.observer.event(Event::TaskStarted(context.task()));
    let result =
        context.run.options.engine.cancellation.check().and(configured).and_then(|executable| match &executable.kind {
            ExecutableKind::Sequence(container) => children(container, &context),
            ExecutableKind::DataFlow(flow) => Ok(data_flow::execute(flow, &context)),
            ExecutableKind::Unsupported(unsupported, _) => Err(unsupported.refusal(&executable.name)),
        });
    let outcome = result.unwrap_or_else(|error| fail(error, &context));
    context.run.observer.event(Event::TaskEnded(context.task(), outcome, start.elapsed()));
    outcome
}

/// Reports the error that ended a task, and returns how the task ended.
pub fn fail(error: Diagnostic, context: &Context) -> Outcome {
    if error.code == Cancellation::CODE {
        return Outcome::Cancelled;
    }
    context.report(error);
    Outcome::Failure
}

/// The children's positions, each after all that it waits for and otherwise as written.
pub fn order(container: &Container) -> Result<Vec<usize>> {
    let mut waits = vec![Some(0); container.children.len()];
    container
        .constraints
        .iter()
        .for_each(|constraint| waits[constraint.to] = waits[constraint.to].map(|count| count + 1));
    let mut order = Vec::new();
    while let Some(next) = waits.iter().position(|&count| count == Some(0)) {
        order.push(next);
        waits[next] = None;
        for constraint in container.constraints.iter().filter(|constraint| constraint.from == next) {
            waits[constraint.to] = waits[constraint.to].map(|count| count - 1);
        }
    }
    match waits.iter().position(Option::is_some).map(|stuck| &container.children[stuck]) {
        None => Ok(order),
        Some(stuck) => {
            Err(Diagnostic::error("cycle", format!("the constraints that lead to `{}` form a cycle", stuck.name))
                .at(stuck.place.clone()))
        }
    }
}

fn children(container: &Container, context: &Context) -> Result<Outcome> {
    let mut outcomes = vec![None; container.children.len()];
    for child in order(container)? {
        let constraints: Vec<&Constraint> =
            container.constraints.iter().filter(|constraint| constraint.to == child).collect();
        let holds = |constraint: &&Constraint| holds(&constraint.condition, outcomes[constraint.from], context);
        let verdicts: Vec<bool> = constraints.iter().map(holds).collect::<Result<_>>()?;
        let all = constraints.iter().all(|constraint| constraint.all);
        if if all { !verdicts.contains(&false) } else { verdicts.contains(&true) } {
            outcomes[child] = Some(execute(&container.children[child], context));
        }
        if outcomes[child] == Some(Outcome::Cancelled) {
            return Ok(Outcome::Cancelled);
        }
    }
    Ok(if outcomes.contains(&Some(Outcome::Failure)) { Outcome::Failure } else { Outcome::Success })
}

/// Whether a constraint holds. One from an executable that never ran does not.
fn holds(condition: &Condition, outcome: Option<Outcome>, context: &Context) -> Result<bool> {
    let Some(outcome) = outcome else { return Ok(false) };
    let ended = |wanted: &Outcome| *wanted == outcome || *wanted == Outcome::Completion;
    Ok(match condition {
        Condition::Outcome(wanted) => ended(wanted),
        Condition::Expression(formula) => context.scope.condition(formula)?,
        Condition::Both(wanted, formula) => ended(wanted) && context.scope.condition(formula)?,
        Condition::Either(wanted, formula) => ended(wanted) || context.scope.condition(formula)?,
    })
}

//! The For Loop and the Foreach Loop. Reaching its MaximumErrorCount ends a loop after the pass in hand.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, Scope};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::{Container, Enumerator, Executable, ForLoop, Foreach, Name, Outcome, Part, Value};
use rowmill_types::Column;

use super::{container, enumerators};
use crate::checkpoint;
use crate::context::Context;
use crate::remote::Passes;
use crate::tasks::expression::perform;
use crate::trial::rehearsal;

/// Containers nest, and each level takes some stack.
pub const STACK: usize = 16 << 20;

/// Runs `work` on a new thread, or on this one if the system has none to give.
pub fn spawn<'scope>(scope: &'scope Scope<'scope, '_>, work: impl FnOnce() + Send + 'scope) {
    let work = Arc::new(Mutex::new(Some(work)));
    let run = move || work.lock().ok().and_then(|mut work| work.take()).map_or((), |work| work());
    if thread::Builder::new().name("task".into()).stack_size(STACK).spawn_scoped(scope, run.clone()).is_err() {
        run();
    }
}

pub fn for_loop(settings: &ForLoop, children: &Container, context: &Context) -> Result<Outcome> {
    context.excusing(settings.init.iter().try_for_each(|init| perform(None, init, context, true)))?;
    for pass in 0.. {
        let goes_on = || match pass {
            0 if context.rehearses() => context.scope.check_condition(&settings.condition).map(|()| true),
            // What would end the loop may be among the tasks that are left out.
            1 if context.only_child(children).is_some() => Ok(false),
            rehearsal::PASSES if context.rehearses() => Ok(false),
            _ => context.scope.condition(&settings.condition),
        };
        if context.has_failed() || !goes_on()? {
            break;
        }
        container::run(children, &context.pass(pass, None))?;
        settings.step.iter().try_for_each(|step| perform(None, step, context, true))?;
    }
    Ok(Outcome::Success)
}

pub fn foreach(
    settings: &Foreach,
    children: &Container,
    executable: &Executable,
    context: &Context,
) -> Result<Outcome> {
    let items = match context.given_items(&settings.enumerator)? {
        Some(items) => items,
        None if context.rehearses() => rehearsal::items(&settings.enumerator, context)?,
        None => checkpoint::items(context, || enumerators::items(&settings.enumerator, context))?,
    };
    if items.is_empty() && context.rehearses() {
        return rehearsal::made_up_pass(settings, children, context);
    }
    // A tap has the passes in their order.
    let most = if context.run.options.taps.is_empty() { items.len().max(1) } else { 1 };
    let (next, workers) = (AtomicUsize::new(0), settings.parallel.clamp(1, most));
    let sender = (settings.parallel > 1).then(|| Passes::of(executable, children, context)).flatten();
    let work = || {
        while !context.has_failed() && context.cancellation.check().is_ok() {
            let number = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(number) else { break };
            let pass = context.pass(number, (settings.parallel > 1).then_some(executable));
            let run = |()| {
                sender
                    .as_ref()
                    .and_then(|own| own.run(number, &pass))
                    .unwrap_or_else(|| container::run(children, &pass))
            };
            if let Err(error) = map(settings, number, item, &pass).and_then(run) {
                pass.fail(error);
            }
        }
    };
    thread::scope(|scope| {
        (1..workers).for_each(|_| spawn(scope, work));
        work();
    });
    context.cancellation.check().map(|()| Outcome::Success)
}

fn map(settings: &Foreach, number: usize, item: &[Column], pass: &Context) -> Result<()> {
    settings.mappings.iter().try_for_each(|(variable, index)| {
        let missing = || {
            Diagnostic::error(
                "bad-mapping",
                format!("{} is mapped to value {index}, and an item has {}", variable.text, item.len()),
            )
        };
        let assigned = whole(&settings.enumerator, number, (variable, *index), pass).and_then(|whole| {
            let value = whole.or_else(|| item.get(*index).cloned().map(Value::Scalar));
            pass.store(&variable.text, value.ok_or_else(missing)?)
        });
        pass.excusing(assigned.map_err(|error| error.at(variable.place.clone())))
    })
}

/// What a mapping takes in place of a single value: a table, or for an Object variable the item of a script's list.
fn whole(enumerator: &Enumerator, number: usize, mapping: (&Name, usize), pass: &Context) -> Result<Option<Value>> {
    let (from, part) = match (enumerator, mapping) {
        (Enumerator::Tables(from), (_, 0)) => (from, Part::Table(number)),
        (Enumerator::Rows(from), (to, 0)) if pass.scope.check_rows(&to.text).is_ok() => (from, Part::Item(number)),
        _ => return Ok(None),
    };
    let own = match pass.scope.value(&from.text)? {
        Value::Held(object) => object.part(part, &|| pass.cancellation.check())?,
        _ => None,
    };
    match (own, part) {
        (None, Part::Table(at)) => {
            Ok(pass.scope.tables(&from.text, &pass.cancellation)?.into_iter().nth(at).map(Value::Rows))
        }
        (own, _) => Ok(own),
    }
}

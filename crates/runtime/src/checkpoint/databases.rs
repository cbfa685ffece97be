//! What a checkpoint knows of databases: commits that are in doubt, transactions, and what retained sessions hold.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;
use rowmill_db::Connection;
use rowmill_diagnostic::{Diagnostic, Result, Severity};
use rowmill_host::Host;
use rowmill_model::{Executable, ExecutableKind, Task};

use super::journal::Record;
use super::{Checkpoint, Deeds, PASS, Urgency, gone, write, write_if_committed};
use crate::Event;
use crate::context::{Context, Role};

/// Changes what is noted of a task's own work. The tasks of its handlers are never skipped, so they have none.
fn own_deeds<R>(context: &Context, change: impl FnOnce(&mut Deeds) -> R) -> Option<R> {
    let executable = context.ancestry().find(|context| !matches!(context.role, Role::Attempt { .. }))?;
    let deeds = context.deeds.as_ref().filter(|_| executable.role == Role::Task && context.key().is_some())?;
    Some(change(&mut deeds.lock()))
}

/// Records that changes are about to be committed. Until it is recorded as done, the task is in doubt.
pub fn before_commit(database: &str, context: &Context) -> Result<()> {
    if !context.is_marked_in(database) {
        context.before_change()?;
    }
    context.note(|deeds| deeds.acted_outside = true);
    let database = context.run.secrets.hide(database);
    let is_new = own_deeds(context, |deeds| {
        deeds.is_settled = false;
        deeds.committing.insert(database.clone())
    });
    let Some(task) = context.key().filter(|_| is_new != Some(false)) else { return Ok(()) };
    write(&Record::Committing { task: task.to_owned(), database }, Urgency::Durable, context)
}

/// Records that an executable is in no doubt. If that cannot be written, it only stays in doubt.
pub fn settle(context: &Context) {
    own_deeds(context, |deeds| deeds.committing.clear());
    _ = context.key().map(|task| write(&Record::Settled { task: task.to_owned() }, Urgency::Now, context));
}

/// Settles a task that has seen how its statements ended, once it has had its chance to be recorded as done.
pub fn conclude(context: &Context) {
    if own_deeds(context, |deeds| deeds.is_settled) == Some(true) {
        settle(context);
    }
}

/// What has been done inside a transaction.
#[derive(Default)]
pub struct Uncommitted {
    records: Mutex<Vec<Record>>,
    /// The tasks and loops that a further try would not repeat.
    remembered: Mutex<Vec<String>>,
}

impl Uncommitted {
    pub(super) fn add(&self, record: Record) {
        self.records.lock().push(record);
    }

    pub(super) fn remember(&self, task: &str) {
        self.remembered.lock().push(task.to_owned());
    }
}

/// Records all that was done `inside` the transaction which an executable has committed.
pub fn committed(executable: &Executable, inside: &Context, context: &Context) -> Result<()> {
    let mut records = inside.uncommitted.iter().flat_map(|own| std::mem::take(&mut *own.records.lock()));
    records.try_for_each(|record| write(&record, Urgency::Later, context))?;
    let has_tasks = executable.kind.container().is_some()
        || matches!(executable.kind, ExecutableKind::Task(Task::ExecutePackage(_)));
    // A task is in doubt until its own record, and what will run again stays so.
    if has_tasks && !context.is_provisional {
        settle(context);
    }
    Ok(())
}

/// Forgets all that was done `inside` a transaction.
pub fn rolled_back(inside: &Context) {
    let past = &mut *inside.run.checkpoint().past.lock();
    for task in inside.uncommitted.iter().flat_map(|own| std::mem::take(&mut *own.remembered.lock())) {
        past.done.remove(&task);
        past.items.remove(&task);
    }
}

/// What the retained sessions of a package hold, by the name of their connection.
#[derive(Default)]
pub struct Retained(Mutex<BTreeMap<String, Held>>);

#[derive(Default)]
struct Held {
    /// The temporary tables that its SQL has named.
    named: BTreeSet<String>,
    /// The tasks that have left something on it since it last held nothing.
    tasks: Vec<String>,
}

impl Retained {
    /// Looks at what a task's script has left on the session, which the task still has.
    pub fn look(&self, script: &str, has_succeeded: bool, connection: &mut Connection, context: &Context) {
        let name = &connection.link.name;
        let named: Vec<String> = {
            let mut all = self.0.lock();
            let held = all.entry(name.clone()).or_default();
            held.named.extend(rowmill_tsql::temporary_tables(script));
            if !has_succeeded {
                // It will run again, and need what was there before it. So that is never released.
                held.tasks.retain(|_| context.is_forgiven());
                return;
            }
            held.named.iter().cloned().collect()
        };
        let what = connection.held(&named).unwrap_or_else(|_| Some("whatever it left".to_owned()));
        let mut all = self.0.lock();
        let held = all.entry(name.clone()).or_default();
        let record = match (what, context.key()) {
            (None, _) => Record::Released { tasks: std::mem::take(held).tasks },
            (Some(_), None) => return,
            (Some(what), Some(task)) => {
                held.tasks.push(task.to_owned());
                Record::Holding {
                    task: task.to_owned(),
                    what: context.run.secrets.hide(&format!("{what} on `{name}`")),
                }
            }
        };
        if !matches!(&record, Record::Released { tasks } if tasks.is_empty()) {
            own_deeds(context, |deeds| deeds.retained.push(record));
        }
    }
}

/// Records that a package has ended well, and so has no more use for what its retained sessions held.
pub fn release_all(context: &Context) {
    let held = std::mem::take(&mut *context.package.retained.0.lock());
    let tasks: Vec<String> = held.into_values().flat_map(|held| held.tasks).collect();
    // Without the record, a run is only refused that could have gone on.
    _ = (!tasks.is_empty()).then(|| write_if_committed(Record::Released { tasks }, Urgency::Now, context));
}

/// What a stopped run had begun in databases, and not seen through: each task with its database, or with what it left.
#[derive(Default)]
pub(super) struct Unfinished<'a> {
    committing: Vec<(&'a String, &'a String)>,
    holding: Vec<(&'a String, &'a String)>,
}

impl<'a> Unfinished<'a> {
    pub fn of(records: &'a [Record]) -> Self {
        let mut found = Self::default();
        for record in records {
            match record {
                Record::Committing { task, database } => found.committing.push((task, database)),
                Record::Done { task, .. } | Record::Settled { task } => found.committing.retain(|own| own.0 != task),
                Record::Holding { task, what } => found.holding.push((task, what)),
                Record::Released { tasks } => found.holding.retain(|own| !tasks.contains(own.0)),
                _ => {}
            }
        }
        found
    }

    /// Refuses to go on if there is any. With SSIS's own checkpoints a task starts again whatever it had committed.
    pub fn check(&self, checkpoint: &Checkpoint, context: &Context) -> Result<()> {
        self.holding.first().map_or(Ok(()), |(task, what)| Err(gone(task, what)))?;
        for &(task, database) in &self.committing {
            let name = if task.is_empty() { context.name.clone() } else { task.replace(PASS, " #") };
            let message =
                format!("`{name}` is in doubt: it may have committed changes to {database}, and would run again");
            let mut problem = Diagnostic::error("in-doubt", message);
            if !checkpoint.declared {
                return Err(problem.help(
                    "take its changes back and remove its `committing` lines from the checkpoint, or run without --resume",
                ));
            }
            problem.severity = Severity::Warning;
            context.run.observer.event(Event::Problem(&problem));
            checkpoint.write(&Record::Settled { task: task.clone() }, Urgency::Now)?;
        }
        Ok(())
    }
}

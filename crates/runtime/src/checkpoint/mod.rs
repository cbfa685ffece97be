//! Checkpoints: what a run has done, so that a later one can go on from where it failed.
//!
//! A resumed run goes through the package from the start. A task that is recorded as done is not run, and only sets
//! the variables that it set before; a loop takes the items that it had before. So the run reaches the failed task,
//! or the failed pass of a loop, in the same state.

mod databases;
mod journal;
mod store;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_host::{Access, Growth, Host};
use rowmill_model::{CheckpointUsage, Executable, ExecutableKind, Outcome, Task, Value};
use rowmill_types::Column;

use self::databases::Unfinished;
pub use self::databases::{
    Retained, Uncommitted, before_commit, committed, conclude, release_all, rolled_back, settle,
};
pub use self::journal::Stored;
use self::journal::{Journal, Record};
use crate::context::{Context, Role};
use crate::{Event, system, tasks};

/// What a task has done that a checkpoint must know.
#[derive(Default)]
pub struct Deeds {
    /// The variables that it set, in order.
    pub sets: Vec<(String, Stored)>,
    /// Whether it wrote a file or the like.
    pub acted_outside: bool,
    /// What it left in memory that is not saved, and that running it again would bring back.
    pub renewable: Option<String>,
    /// What it left in memory that is not saved, and is gone with the process.
    pub lost: Option<String>,
    /// The databases that it is on record as committing to.
    committing: BTreeSet<String>,
    /// Whether it has seen how its statements ended, and so is not in doubt even if it fails.
    pub is_settled: bool,
    /// What it has changed about the things that retained sessions hold.
    retained: Vec<Record>,
}

/// What a resumed run makes of a task that has succeeded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It is skipped.
    Plain,
    /// It came after a failed task, which will run again. So does it, once what it appended has been taken back.
    Provisional,
    /// Only a failure leads to it. What it did stays, and it runs again if the failure recurs.
    Alert,
}

/// The checkpoint of a run.
#[derive(Default)]
pub struct Checkpoint {
    journal: Mutex<Option<Journal>>,
    /// Whether the package asked for the file. Loops then start again.
    declared: bool,
    /// Whether the run fails if it cannot be written: the file was named, or the run goes on from it.
    is_needed: bool,
    /// What is not to be done again: what the resumed run did, and what a try that may be repeated has done.
    past: Mutex<Past>,
}

#[derive(Default)]
struct Past {
    done: HashMap<String, Vec<(String, Stored)>>,
    items: HashMap<String, Vec<Vec<Stored>>>,
    outlines: HashMap<String, String>,
}

/// Starts a package. The first of a run finds the checkpoint, and each must have the tasks that it had.
pub fn open(context: &Context, is_first: bool) -> Result<()> {
    if is_first {
        let checkpoint = Checkpoint::open(context)?;
        context.run.checkpoint.get_or_init(|| checkpoint);
    }
    let checkpoint = context.run.checkpoint();
    let Some(task) = context.key().filter(|_| !checkpoint.declared) else { return Ok(()) };
    let digest = store::outline(&context.package.saved.root);
    let earlier = checkpoint.past.lock().outlines.get(task).cloned();
    match earlier {
        None => write(&Record::Outline { task: task.to_owned(), digest }, Urgency::Later, context),
        Some(earlier) if earlier == digest => Ok(()),
        Some(_) => {
            Err(Diagnostic::error("checkpoint", "tasks have been added, removed or renamed since the run stopped")
                .help("put them back to go on, or start from the beginning without --resume"))
        }
    }
}

impl Checkpoint {
    /// Finds the run's checkpoint. If the run resumes from it, what a killed task had appended is taken back.
    fn open(context: &Context) -> Result<Self> {
        let (package, options) = (&context.package.saved, &context.run.options);
        let mut configured = Cow::Borrowed(package);
        let mut computed =
            package.root.expressions.iter().filter(|expression| system::is_package_property(&expression.property));
        computed.try_for_each(|expression| context.apply(expression, configured.to_mut()))?;
        let settings = &configured.checkpoints;
        let is_there = |file: &String| context.local_path(file, Access::Other).is_ok_and(|path| path.exists());
        let declared = options.checkpoint.is_none()
            && match settings.usage {
                CheckpointUsage::Never => settings.save,
                // Without SaveCheckpoints it must leave no file, or its next run would go on from that unasked.
                CheckpointUsage::IfExists => settings.save || settings.file.as_ref().is_some_and(is_there),
                CheckpointUsage::Always => true,
            };
        let path = match (&options.checkpoint, &settings.file) {
            (Some(path), _) => Some(path.clone()),
            (None, Some(file)) if declared => Some(context.local_path(file, Access::Other)?),
            (None, None) if declared => {
                return Err(Diagnostic::error(
                    "checkpoint",
                    "the package uses checkpoints, and has no CheckpointFileName",
                ));
            }
            _ => store::default_file(package, options),
        };
        let Some(path) = path else { return Ok(Self::default()) };
        let (named, resumes) = (
            declared || options.checkpoint.is_some(),
            options.resume || (declared && settings.usage != CheckpointUsage::Never),
        );
        if !path.exists() {
            if declared && settings.usage == CheckpointUsage::Always {
                return Err(Diagnostic::error(
                    "checkpoint",
                    format!("CheckpointUsage is Always, and there is no checkpoint at {}", path.display()),
                ));
            } else if let Some(other) = (resumes && !named).then(|| store::sibling(&path)).flatten() {
                return Err(Diagnostic::error(
                    "checkpoint",
                    "the unfinished run of this package had other arguments, or began in another folder",
                )
                .help(format!(
                    "go on from it with --checkpoint {}, or remove that file to give it up",
                    other.display()
                )));
            }
        }
        let stopped = store::age(&path);
        let (journal, records) =
            match Journal::open(path, package.root.id.as_ref().unwrap_or(&package.root.name), resumes) {
                // A run that has not asked for a checkpoint does not fail for the lack of one.
                Err(_) if !named && !resumes => return Ok(Self::default()),
                opened => opened?,
            };
        let checkpoint = Self {
            journal: Mutex::new(Some(journal)),
            declared: declared && !options.resume,
            is_needed: named || !records.is_empty(),
            ..Self::default()
        };
        if named {
            // A file that cannot be made, or that a second run wants too, must refuse the run before it changes anything.
            checkpoint.flush(Urgency::Now)?;
        }
        checkpoint.restore(records, context)?;
        if let Some(age) = stopped.filter(|_| !checkpoint.past.lock().done.is_empty()) {
            let (hours, minutes) = (age.as_secs() / 3600, age.as_secs() / 60 % 60);
            let message =
                format!("going on from a run that stopped {hours} h {minutes} min ago; what it finished is skipped");
            context.run.observer.event(Event::Problem(&Diagnostic::warning("resumed", message)));
        }
        Ok(checkpoint)
    }

    fn restore(&self, records: Vec<Record>, context: &Context) -> Result<()> {
        Unfinished::of(&records).check(self, context)?;
        let past = &mut *self.past.lock();
        let mut appends: Vec<(String, PathBuf, Growth)> = Vec::new();
        for record in records {
            match record {
                Record::Start { .. } => {}
                Record::Committing { .. }
                | Record::Settled { .. }
                | Record::Holding { .. }
                | Record::Released { .. } => {}
                Record::Items { task, items } => drop(past.items.insert(task, items)),
                Record::Outline { task, digest } => drop(past.outlines.insert(task, digest)),
                Record::Append { task, file, from, to, mark } => appends.push((task, file, Growth { from, to, mark })),
                Record::Undone { task } => appends.retain(|(own, ..)| *own != task),
                Record::Done { task, lost: Some(lost), .. } => return Err(gone(&task, &lost)),
                Record::Done { task, sets, .. } => {
                    appends.retain(|(own, ..)| *own != task);
                    past.done.insert(task, sets);
                }
            }
        }
        if self.declared {
            // SSIS starts a loop again unless all of it was done.
            let whole = |task: &str| task.match_indices(PASS).all(|(at, _)| past.done.contains_key(&task[..at]));
            let kept: Vec<String> = past.done.keys().filter(|task| whole(task)).cloned().collect();
            past.items.retain(|task, _| past.done.contains_key(task) && whole(task));
            past.done = kept.into_iter().filter_map(|task| past.done.remove_entry(&task)).collect();
        }
        for (task, file, growth) in appends.into_iter().rev() {
            undo_append(&task, &file, growth)?;
            self.write(&Record::Undone { task }, Urgency::Durable)?;
        }
        Ok(())
    }

    fn write(&self, record: &Record, urgency: Urgency) -> Result<()> {
        self.journal.lock().iter_mut().filter(|journal| !journal.is_given_up()).for_each(|journal| journal.add(record));
        self.flush(urgency)
    }

    fn flush(&self, urgency: Urgency) -> Result<()> {
        let mut slot = self.journal.lock();
        let Some(journal) = slot.as_mut().filter(|journal| !journal.is_given_up()) else { return Ok(()) };
        if urgency == Urgency::Later && !journal.is_behind() {
            return Ok(());
        }
        let Err(error) = journal.flush(urgency == Urgency::Durable) else { return Ok(()) };
        let mut problem = Diagnostic::io("write the checkpoint", &journal.path, &error);
        if !self.is_needed {
            journal.give_up();
            problem.severity = rowmill_diagnostic::Severity::Warning;
            problem = problem.help("this run cannot be resumed; give it a place with --checkpoint FILE");
        }
        Err(problem)
    }

    /// Whether there is one.
    pub fn is_kept(&self) -> bool {
        self.journal.lock().is_some()
    }

    /// Removes the file after a success, and else returns it if there is something to go on from.
    pub fn close(&self, outcome: Outcome) -> Result<Option<PathBuf>> {
        let Some(mut journal) = self.journal.lock().take() else { return Ok(None) };
        let result = match outcome {
            Outcome::Success | Outcome::Completion => journal.remove(),
            _ if journal.is_given_up() => return Ok(None),
            _ if journal.exists() => journal.flush(true),
            _ => Ok(()),
        };
        if journal.exists() && journal.path.parent().is_some_and(|folder| folder.ends_with("rowmill/checkpoints")) {
            store::sweep(&journal.path);
        }
        result.map_err(|error| Diagnostic::io("write the checkpoint", &journal.path, &error))?;
        Ok(journal.exists().then_some(journal.path))
    }
}

/// Stands between a loop's name and the number of a pass. No task's name has it.
pub const PASS: &str = "\u{1f}";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Urgency {
    /// Losing it only repeats work that changed nothing.
    Later,
    Now,
    Durable,
}

/// The refusal to skip a task, since something that it left is gone.
fn gone(task: &str, what: &str) -> Diagnostic {
    let message = format!("the run cannot go on past `{}`, because {what} is gone", task.replace(PASS, " #"));
    Diagnostic::error("checkpoint", message).help("start from the beginning, without --resume or the checkpoint file")
}

/// Cuts a file back to its length before a task that was stopped, or failed, after appending to it.
fn undo_append(task: &str, file: &Path, growth: Growth) -> Result<()> {
    let Growth { from, to, .. } = growth;
    rowmill_files::undo_append(file, growth)
        .map_err(|error| Diagnostic::io("cut back", file, &error))?
        .then_some(())
        .ok_or_else(|| {
            let message = format!(
                "`{}` is in doubt: it was stopped while appending to {}, which has changed since",
                task.replace(PASS, " #"),
                file.display()
            );
            Diagnostic::error("in-doubt", message)
                .help(format!("its rows would be bytes {from} to {to}; check the file, then run without --resume"))
        })
}

/// Writes a record. A checkpoint that nobody asked for only warns if it cannot.
fn write(record: &Record, urgency: Urgency, context: &Context) -> Result<()> {
    match context.run.checkpoint().write(record, urgency) {
        Err(warning) if !warning.is_error() => context.report(warning),
        result => result?,
    }
    Ok(())
}

/// The same for a record that holds only if the transaction around its task commits.
fn write_if_committed(record: Record, urgency: Urgency, context: &Context) -> Result<()> {
    match &context.uncommitted {
        Some(uncommitted) => uncommitted.add(record),
        None => write(&record, urgency, context)?,
    }
    Ok(())
}

/// If a task was done in the run that is being resumed, sets its variables and returns its outcome.
pub fn replay(context: &Context) -> Result<Option<Outcome>> {
    let sets = context
        .key()
        .filter(|_| context.role == Role::Task)
        .and_then(|key| context.run.checkpoint().past.lock().done.get(key).cloned());
    let Some(sets) = sets else { return Ok(None) };
    sets.iter()
        .try_for_each(|(variable, value)| context.scope.assign(variable, Value::Scalar(value.value()?)).map(drop))?;
    context.run.observer.event(Event::TaskSkipped(context.task()));
    Ok(Some(Outcome::Success))
}

/// Records a task or a loop that has ended well.
pub fn record(executable: &Executable, outcome: Outcome, context: &Context) -> Result<()> {
    let (Some(task), Outcome::Success) = (context.key().map(str::to_owned), outcome) else { return Ok(()) };
    let take = |deeds: &Arc<Mutex<Deeds>>| {
        let deeds = &mut *deeds.lock();
        std::mem::replace(deeds, Deeds { is_settled: deeds.is_settled, ..Deeds::default() })
    };
    let Deeds { sets, mut acted_outside, renewable, lost, retained, .. } =
        context.deeds.as_ref().filter(|_| context.role == Role::Task).map(take).unwrap_or_default();
    match &executable.kind {
        ExecutableKind::Task(task) => acted_outside |= tasks::behaviour(task).acts_outside(),
        ExecutableKind::DataFlow(_) | ExecutableKind::ForLoop(..) | ExecutableKind::Foreach(..) => {}
        ExecutableKind::Sequence(_) | ExecutableKind::Unsupported(..) => return Ok(()),
    }
    if context.is_forgiven() {
        context.run.checkpoint().past.lock().done.insert(task.clone(), sets.clone());
        context.uncommitted.iter().for_each(|uncommitted| uncommitted.remember(&task));
    }
    // A child package is gone through again, task by task. So is a task that only filled a cache or set a secret.
    let calls = matches!(executable.kind, ExecutableKind::Task(Task::ExecutePackage(_)));
    if calls || context.is_provisional || (renewable.is_some() && !acted_outside) {
        return Ok(());
    }
    let urgency = if acted_outside || !sets.is_empty() { Urgency::Now } else { Urgency::Later };
    retained.into_iter().try_for_each(|record| write_if_committed(record, Urgency::Later, context))?;
    write_if_committed(Record::Done { task, sets, lost: lost.or(renewable) }, urgency, context)
}

/// The items of a loop: those that it had in the run that is being resumed, or else what `list` gives.
pub fn items(context: &Context, list: impl FnOnce() -> Result<Vec<Vec<Column>>>) -> Result<Vec<Vec<Column>>> {
    let Some(task) = context.key() else { return list() };
    if let Some(items) = context.run.checkpoint().past.lock().items.get(task) {
        return items.iter().map(|item| item.iter().map(Stored::value).collect()).collect();
    }
    let items = list()?;
    let stored: Vec<Vec<Stored>> = items.iter().map(|item| item.iter().map(Stored::of).collect()).collect();
    if context.is_forgiven() {
        context.run.checkpoint().past.lock().items.insert(task.to_owned(), stored.clone());
        context.uncommitted.iter().for_each(|uncommitted| uncommitted.remember(task));
    }
    if items.iter().flatten().any(|value| context.run.secrets.are_in_variable("", value)) {
        return withhold(task, "its list of items", context).map(|()| items);
    }
    write_if_committed(Record::Items { task: task.to_owned(), items: stored }, Urgency::Later, context).map(|()| items)
}

/// Records that a task is about to append to a file, so that a resumed run does not add its rows twice.
pub fn before_append(file: &Path, Growth { from, to, mark }: Growth, context: &Context) -> Result<()> {
    let Some(task) = context.key() else { return Ok(()) };
    if context.run.secrets.are_in(&Column::text(&file.to_string_lossy())) {
        return withhold(task, "the name of its file", context);
    }
    write(&Record::Append { task: task.to_owned(), file: file.to_owned(), from, to, mark }, Urgency::Durable, context)
}

/// Records that something which a resumed run would need cannot be written down.
fn withhold(task: &str, what: &str, context: &Context) -> Result<()> {
    let lost = Some(format!("{what}, which holds a secret,"));
    write(&Record::Done { task: task.to_owned(), sets: Vec::new(), lost }, Urgency::Now, context)
}

//! A diverted run: where its rows go, which flows it may run, and which of its reads lack the changes that it withheld.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rowmill_db::{BoundRowset, Link};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_host::{Access, Host, Mode, Remark};
use rowmill_model::components::{Caching, CommandValue, Upsert};
use rowmill_model::{Component, ComponentKind, DataFlow, Name, ObjectUrl, Rowset, Task};
use rowmill_tsql::TableName;

use crate::context::Context;
use crate::tasks;

#[derive(Default)]
pub struct State {
    /// How many files each destination's folder has been given, by its path in lower case.
    files: Mutex<BTreeMap<String, usize>>,
    /// What a real run might have changed by now, and by which task or component.
    withheld: Mutex<Vec<(Store, String)>>,
    /// The data flows that could not be run.
    omitted: Mutex<BTreeSet<String>>,
}

impl State {
    /// The error of a run that has left out a data flow. It comes last, so that the other flows still give their rows.
    pub fn shortfall(&self) -> Option<Diagnostic> {
        let names = Vec::from_iter(self.omitted.lock().iter().map(|name| format!("`{name}`")));
        let message = format!("the folder lacks the rows of {}, which could not be run", names.join(" and "));
        (!names.is_empty()).then(|| Diagnostic::error("incomplete", message))
    }
}

/// Something that is read or changed.
#[derive(Clone, PartialEq)]
enum Store {
    /// A database, and its tables if those are known.
    Database(String, Option<Vec<TableName>>),
    Path(PathBuf),
    /// What a program may change.
    Anything,
}

/// A component's use of a database.
struct Use {
    link: Link,
    tables: Option<Vec<TableName>>,
    /// The SQL that it sends to read.
    queries: Vec<String>,
    moment: Moment,
}

/// When in its flow a component uses its database.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Moment {
    ReadsFirst,
    Writes,
    ReadsMeanwhile,
}

/// Makes the run's folder.
pub fn prepare(mode: &Mode) -> Result<()> {
    let Mode::Diverted(folder) = mode else { return Ok(()) };
    new_folder(folder, "--divert")
}

/// Makes the folder that an option names. Files of an earlier run would be taken for part of this one.
pub fn new_folder(folder: &Path, option: &str) -> Result<()> {
    if ObjectUrl::is_one(&folder.to_string_lossy()) {
        return Err(Diagnostic::error("url-path", format!("{option} needs a folder on this machine, and not a URL")));
    }
    let entries = std::fs::create_dir_all(folder).and_then(|()| folder.read_dir());
    match entries.map_err(|error| Diagnostic::io("make the folder", folder, &error))?.next() {
        None => Ok(()),
        Some(_) => Err(Diagnostic::error("file-exists", format!("the folder {} is not empty", folder.display()))
            .help(format!("give {option} a new folder, or empty this one"))),
    }
}

/// A path that has a folder for each of these names, whatever characters they hold.
pub fn relative_path(names: &[String]) -> PathBuf {
    let safe = |name: &String| if name.is_empty() { "%".to_owned() } else { rowmill_files::parquet::escape(name) };
    names.iter().map(safe).collect()
}

impl Context {
    pub fn diverts(&self) -> bool {
        matches!(self.run.options.mode, Mode::Diverted(_))
    }

    /// The next file in the folder of one of this flow's destinations.
    pub fn diverted_file(&self, component: &str) -> Result<PathBuf> {
        let Mode::Diverted(root) = &self.run.options.mode else {
            return Err(Diagnostic::internal("a run is not diverted"));
        };
        let folder = root.join(relative_path(&[self.task(), &[component.to_owned()]].concat()));
        self.remark_on(Remark::Diverted, Some(component), &folder.to_string_lossy());
        let mut files = self.run.trial.diversion.files.lock();
        let count = files.entry(folder.to_string_lossy().to_lowercase()).or_default();
        *count += 1;
        Ok(folder.join(format!("{count:08}.parquet")))
    }

    /// Follows what a running task reads, and what its diverted destinations do not write.
    pub fn follow_path(&self, path: &Path, access: Access) {
        if self.diverts() && self.accesses.is_none() {
            match access {
                Access::Write => self.withhold(store_at(path), None),
                Access::Read | Access::Other => self.check_read(&store_at(path), None),
            }
        }
    }

    fn withhold(&self, store: Store, component: Option<&str>) {
        let names = Vec::from_iter(self.task().iter().map(String::as_str).chain(component));
        let (change, mut withheld) = ((store, names.join(" › ")), self.run.trial.diversion.withheld.lock());
        if !withheld.contains(&change) {
            withheld.push(change);
        }
    }

    fn check_read(&self, read: &Store, component: Option<&str>) {
        let withheld = self.run.trial.diversion.withheld.lock();
        let meetings = Vec::from_iter(withheld.iter().filter_map(|(store, by)| Some((meeting(read, store)?, by))));
        // The nearest cause is enough to look into.
        if let Some(((is_sure, what), by)) = meetings.iter().max_by_key(|((is_sure, _), _)| *is_sure) {
            let verb = if *is_sure { "would" } else { "might" };
            self.remark_on(Remark::Stale, component, &format!("it reads {what}, which `{by}` {verb} have changed"));
        }
    }
}

fn store_at(path: &Path) -> Store {
    let absolute = std::path::absolute(path).ok().filter(|_| !ObjectUrl::is_one(&path.to_string_lossy()));
    Store::Path(absolute.unwrap_or_else(|| path.to_owned()))
}

/// Whether a change is known to be to what is read, and what that is. It is `None` if the two cannot meet.
fn meeting(read: &Store, changed: &Store) -> Option<(bool, String)> {
    match (read, changed) {
        (Store::Database(own, tables), Store::Database(other, changed)) if own == other => {
            let same = |table: &&TableName| {
                changed.iter().flatten().any(|own| own.table().eq_ignore_ascii_case(table.table()))
            };
            // Through a view or a trigger, any table may stand for any other.
            Some(tables.iter().flatten().find(same).map_or((false, own.clone()), |table| (true, table.to_string())))
        }
        (Store::Path(own), Store::Path(other)) if own.starts_with(other) || other.starts_with(own) => {
            Some((own == other, own.display().to_string()))
        }
        (Store::Database(own, _), Store::Anything) => Some((false, own.clone())),
        (Store::Path(own), Store::Anything) => Some((false, own.display().to_string())),
        _ => None,
    }
}

/// Notes what a task reads, or what it might have changed if it is left out.
pub fn follow_task(task: &Task, is_left_out: bool, context: &Context) {
    let (behaviour, asking) = (tasks::behaviour(task), context.validating());
    let mut stores = Vec::from_iter(
        behaviour
            .sql(&asking)
            .map(|(link, script)| Store::Database(link.database().to_owned(), rowmill_tsql::tables(&script.text))),
    );
    if !is_left_out {
        return stores.iter().for_each(|store| context.check_read(store, None));
    }
    match task {
        Task::SendMail(_) | Task::Maintenance(_) => {}
        Task::BulkInsert(task) => {
            let own = using(&task.destination.connection, &task.destination.rowset, Moment::Writes, &asking);
            stores.extend(own.map(|own| own.store()));
        }
        Task::StorageCopy(task) => {
            stores.extend(tasks::storage_copy::folders(task, &asking).map(|(_, to)| store_at(&to)))
        }
        Task::ExecuteProcess(_) | Task::ScriptTask(_) => stores.push(Store::Anything),
        _ => {
            _ = behaviour.validate(&asking);
            let paths = asking.accesses.iter().flat_map(|accesses| accesses.lock().clone());
            // What these read stays as it is, unlike a file that is moved or deleted.
            let keeps_inputs = matches!(task, Task::ExecuteSql(_) | Task::WebService(_) | Task::XmlTask(_));
            let changed = paths.filter(|(_, access)| *access == Access::Write || !keeps_inputs);
            stores.extend(changed.map(|(path, _)| store_at(&path)));
        }
    }
    stores.into_iter().for_each(|store| context.withhold(store, None));
    for variable in behaviour.results() {
        context.remark_on(Remark::Stale, None, &format!("{variable} keeps the value that it had"));
    }
}

/// Why a flow cannot run, if some of the SQL or the code that gives it rows might also write.
pub fn obstacle(flow: &DataFlow, context: &Context) -> Option<String> {
    let mut components = flow.components.iter().filter(|component| context.diverts() && !context.is_given(component));
    components.find_map(|component| might_write(component, context))
}

/// Says so if a component that is there to read may also change something.
pub fn might_write(component: &Component, context: &Context) -> Option<String> {
    let only_reads = |own: &Use| own.queries.iter().all(|query| own.link.only_reads(query, true));
    let what = match &component.kind {
        ComponentKind::ScriptComponent(script) if !script.outputs.is_empty() => "script",
        _ => usage(component, context).filter(|own| !only_reads(own)).map(|_| "SQL")?,
    };
    Some(format!("the {what} of `{}` might change something", component.name))
}

/// Notes what a flow reads and would change, and returns whether it may run.
pub fn admits(flow: &DataFlow, context: &Context) -> bool {
    let (obstacle, asking) = (obstacle(flow, context), context.validating());
    let mut uses = Vec::from_iter(flow.components.iter().filter_map(|own| Some((own, usage(own, &asking)?))));
    uses.sort_by_key(|(_, own)| own.moment);
    for (component, own) in uses {
        let name = Some(&*component.name);
        match (own.moment, &obstacle) {
            (Moment::Writes, _) => context.withhold(own.store(), name),
            (_, Some(_)) => context.withhold(Store::Database(own.link.database().to_owned(), None), name),
            (_, None) => context.check_read(&own.store(), name),
        }
        if let (ComponentKind::OleDbCommand(command), None) = (&component.kind, &obstacle) {
            let has_outputs = command.parameters.iter().any(|own| matches!(own.value, Some(CommandValue::Output(_))));
            let outputs = if has_outputs { ", so its output parameters set no column" } else { "" };
            context.remark_on(Remark::LeftOut, name, &format!("its SQL was not sent{outputs}"));
        }
    }
    let Some(reason) = obstacle else { return true };
    if context.test().is_some() {
        let problem = rowmill_model::test::Test::mistake(format!("this flow cannot be run, since {reason}"));
        context.report(problem.help("allow that with `real: everything`"));
        return false;
    }
    context.remark_on(Remark::LeftOut, None, &reason);
    context.run.trial.diversion.omitted.lock().insert(context.task().join(" › "));
    let warning = Diagnostic::warning("not-diverted", format!("this flow is not run, since {reason}"));
    context.warn(warning.help("to compare its rows, override that component with a query or a step that only reads"));
    false
}

impl Use {
    fn store(&self) -> Store {
        Store::Database(self.link.database().to_owned(), self.tables.clone())
    }
}

fn using(connection: &Name, rowset: &Rowset, moment: Moment, context: &Context) -> Option<Use> {
    let rowset = BoundRowset::new(rowset, context, context.scope.conventions).ok()?;
    let queries = match &rowset {
        BoundRowset::Query(query) if moment != Moment::Writes => vec![query.text.clone()],
        _ => Vec::new(),
    };
    Some(Use { link: context.link(connection).ok()?, tables: rowset.tables(), queries, moment })
}

/// It is `None` for a component that uses no database, or that cannot be bound.
fn usage(component: &Component, context: &Context) -> Option<Use> {
    let reference = |connection, reference: &rowmill_model::components::DatabaseReference| {
        let is_cached = reference.caching == Caching::Full;
        let moment = if is_cached { Moment::ReadsFirst } else { Moment::ReadsMeanwhile };
        let mut own = using(connection, &reference.rowset, moment, context)?;
        own.queries.extend(reference.keyed_query.clone().filter(|_| !is_cached));
        own.queries.extend(reference.condition.iter().map(|condition| format!("SELECT 1 WHERE {condition}")));
        Some(own)
    };
    let own = match &component.kind {
        ComponentKind::QuerySource(own) => using(&own.connection, &own.rowset, Moment::ReadsFirst, context)?,
        ComponentKind::Lookup(own) => reference(&own.connection, own.database.as_ref()?)?,
        ComponentKind::SlowlyChangingDimension(own) => reference(&own.connection, &own.reference)?,
        ComponentKind::TableDestination(own) | ComponentKind::Upsert(Upsert { destination: own, .. }) => {
            using(&own.connection, &own.rowset, Moment::Writes, context)?
        }
        ComponentKind::OleDbCommand(own) => {
            let (link, tables) = (context.link(&own.connection).ok()?, rowmill_tsql::tables(&own.sql));
            Use { link, tables, queries: Vec::new(), moment: Moment::Writes }
        }
        _ => return None,
    };
    Some(Use { link: own.link.speaking(component.speaks_tsql), ..own })
}

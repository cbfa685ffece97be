//! A package as the rules see it, and the run of the rules over it.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use rowmill_model::connections::Database;
use rowmill_model::{Connection, ConnectionKind, Executable, ExecutableKind, Name, Package, Task, TextSource};
use rowmill_plan::Explanation;
use rowmill_tsql::TableName;

use crate::flow::Flow;
use crate::rules::Check;
use crate::{Advice, RULES};

/// A package to give advice on.
pub struct Subject<'a> {
    /// The package as it was loaded, so that no password or server of an environment file is taken for its own.
    pub saved: &'a Package,
    /// Its tasks, with the overrides in their places.
    pub root: &'a Executable,
    /// The plan of each flow that has one, by the names of its containers and its own.
    pub plans: Vec<(&'a [String], &'a Explanation)>,
    /// Whether it was opened with a password, so that its sensitive values may have been encrypted.
    pub was_unlocked: bool,
    /// The saved connections, by their names in lower case.
    connections: BTreeMap<String, &'a Connection>,
}

/// A task or a container, and where it stands.
#[derive(Clone)]
pub struct Located<'a> {
    pub executable: &'a Executable,
    /// What is around it, from the package inwards.
    pub outer: Vec<&'a Executable>,
    /// The names of its containers and its own, as messages give them.
    pub names: Vec<&'a str>,
    created: OnceCell<Vec<TableName>>,
}

impl<'a> Located<'a> {
    fn new(executable: &'a Executable, outer: Vec<&'a Executable>, names: Vec<&'a str>) -> Self {
        Self { executable, outer, names, created: OnceCell::new() }
    }

    /// The tables and views that it creates on a connection, if it is an Execute SQL Task that holds its own text.
    pub fn creates(&self, connection: &Name) -> &[TableName] {
        let ExecutableKind::Task(Task::ExecuteSql(sql)) = &self.executable.kind else { return &[] };
        match &sql.source {
            TextSource::Direct(text) if sql.connection.text == connection.text => {
                self.created.get_or_init(|| rowmill_tsql::created_tables(text))
            }
            _ => &[],
        }
    }

    /// The package, the containers around it, and itself.
    pub fn chain(&self) -> impl Iterator<Item = &'a Executable> {
        self.outer.iter().copied().chain([self.executable])
    }

    pub fn is_enabled(&self) -> bool {
        self.chain().all(|own| !own.disabled)
    }
}

/// A package and all that is in it, handlers included.
pub fn executables(root: &Executable) -> Vec<Located<'_>> {
    let (mut all, mut waiting) = (Vec::new(), vec![Located::new(root, Vec::new(), Vec::new())]);
    while let Some(next) = waiting.pop() {
        let children = next.executable.kind.container().into_iter().flat_map(|container| &container.children);
        let handlers = next.executable.handlers.iter().map(|handler| (&handler.body, handler.event.name()));
        for (executable, name) in children.map(|child| (child, &*child.name)).chain(handlers).rev() {
            let names = [&next.names[..], &[name]].concat();
            waiting.push(Located::new(executable, next.chain().collect(), names));
        }
        all.push(next);
    }
    all
}

impl<'a> Subject<'a> {
    /// A package with the fields of these names.
    pub fn new(
        saved: &'a Package,
        root: &'a Executable,
        plans: Vec<(&'a [String], &'a Explanation)>,
        was_unlocked: bool,
    ) -> Self {
        // Of two namesakes, the first counts.
        let connections = saved.connections.iter().rev().map(|own| (own.name.to_lowercase(), own)).collect();
        Self { saved, root, plans, was_unlocked, connections }
    }

    /// What every rule finds, but for those that are `off`, rule by rule.
    pub fn advice(&self, off: &[String]) -> Vec<Advice> {
        let tasks = Vec::from_iter(executables(self.root).into_iter().filter(Located::is_enabled));
        let flows = Vec::from_iter(tasks.iter().filter_map(|task| {
            let ExecutableKind::DataFlow(model) = &task.executable.kind else { return None };
            let plan = self.plans.iter().find(|(names, _)| **names == *task.names).map(|(_, plan)| *plan);
            Some(Flow { subject: self, tasks: &tasks, task, model, plan })
        }));
        let mut found = Vec::new();
        for rule in RULES.iter().filter(|rule| !off.iter().any(|name| name == rule.name)) {
            let flows = flows.iter().filter(|flow| !rule.is_only_for_ssis || flow.is_saved_by_ssis());
            match rule.check {
                Check::Package(check) => found.extend(check(self)),
                Check::Flow(check) => found.extend(flows.flat_map(check)),
                Check::Component(check) => {
                    found.extend(flows.flat_map(Flow::parts).filter_map(|part| Some(part.place(check(part)?))))
                }
            }
        }
        let file = self.saved.file.file_name().unwrap_or_default().to_string_lossy();
        for advice in &mut found {
            advice.finding.package = Some(file.to_string());
            advice.query.take_if(|query| self.may_hold_secret(query));
        }
        found
    }

    fn may_hold_secret(&self, sql: &str) -> bool {
        rowmill_diagnostic::has_password(sql)
            || rowmill_tsql::without_passwords(sql, "").is_some()
            || self.saved.secrets.iter().any(|secret| sql.contains(&secret.0))
    }

    pub(crate) fn connection(&self, name: &str) -> Option<&'a Connection> {
        self.connections.get(&name.to_lowercase()).copied()
    }

    pub(crate) fn database(&self, name: &Name) -> Option<&'a Database> {
        match &self.connection(&name.text)?.kind {
            ConnectionKind::Database(database) => Some(database),
            _ => None,
        }
    }

    /// Whether a connection was saved for SQL Server.
    pub(crate) fn speaks_tsql(&self, name: &Name) -> bool {
        self.database(name).is_some_and(|database| database.speaks_tsql)
    }
}

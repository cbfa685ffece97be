//! A task that is validated before what it needs has been made.

use std::ptr;

use rowmill_diagnostic::words::is_same_name;
use rowmill_model::connections::FileUsage;
use rowmill_model::tasks::{FileSystem, LocationKind};
use rowmill_model::{ComponentKind, ConnectionKind, Container, ExecutableKind, RowsetAccess, Task};
use rowmill_tsql::TableName;

use crate::flow::{Flow, Part};
use crate::subject::Located;
use crate::{Advice, OnRowmill};

rule! {
    /// Finds a task without DelayValidation, on itself or a container around it, that needs something which is there
    /// only once the package is under way:
    ///
    /// | Task | Needs |
    /// |---|---|
    /// | A data flow | A table or a view that an earlier Execute SQL Task creates on the same connection |
    /// | A data flow | A workbook whose path comes from the Foreach Loop around it |
    /// | A copy, a move or a rename | A file that an earlier data flow writes |
    ///
    /// A component with ValidateExternalMetadata off is passed over. An empty path that only a loop fills is a finding of
    /// `check` itself.
    ///
    /// ## Why it matters
    ///
    /// Every task is validated before the first one runs. So the package works while what its last run left is still
    /// there, and fails on a new server, or once that has been cleared away.
    ///
    /// ## What to change
    ///
    /// Set DelayValidation on the task.
    ///
    /// ## On Rowmill
    ///
    /// Make the change for a table or a file, since it [validates as SSIS does](databases.md#missing-tables). A workbook
    /// is opened only when its flow runs.
    "delay-validation", "A missing DelayValidation", only_for_ssis: true, Flow(check)
}

fn check(flow: &Flow) -> Vec<Advice> {
    let mut found = Vec::from_iter(readers_of_its_files(flow));
    if !is_delayed(flow.task) {
        let mut parts = flow.parts().filter(|part| part.component.validates_externally);
        found.extend(parts.find_map(|part| Some(part.place(new_table(part).or_else(|| looped_workbook(part))?))));
    }
    found
}

fn is_delayed(task: &Located) -> bool {
    task.chain().any(|own| own.delay_validation)
}

fn advice(message: String, task: &Located, on_rowmill: OnRowmill) -> Advice {
    Advice::new(&RULE, message, format!("set DelayValidation on `{}`", task.executable.name), on_rowmill)
}

fn new_table(part: Part) -> Option<Advice> {
    let (connection, rowset) = match &part.component.kind {
        ComponentKind::QuerySource(own) => (&own.connection, &own.rowset),
        ComponentKind::TableDestination(own) => (&own.connection, &own.rowset),
        ComponentKind::Lookup(own) => (&own.connection, &own.database.as_ref()?.rowset),
        _ => return None,
    };
    if !part.flow.subject.speaks_tsql(connection) || !part.is_fixed(rowset) {
        return None;
    }
    let made = part.flow.tasks.iter().flat_map(|task| task.creates(connection).iter().map(move |own| (task, own)));
    let made = Some(Vec::from_iter(made)).filter(|made| !made.is_empty())?;
    let needed = match rowset.access {
        RowsetAccess::Table => vec![TableName::parse(&rowset.table).ok()?],
        _ => rowmill_tsql::tables(&rowset.query.text)?,
    };
    let is_same = |one: &TableName, other: &TableName| {
        is_same_name(one.table(), other.table())
            && is_same_name(one.schema().unwrap_or("dbo"), other.schema().unwrap_or("dbo"))
    };
    // The order of tasks is the costly question, so it comes last.
    let (maker, table) = made
        .into_iter()
        .find(|(maker, table)| needed.iter().any(|own| is_same(own, table)) && precedes(maker, part.flow.task))?;
    let message =
        format!("`{table}` must be there when the package starts, though `{}` creates it", maker.executable.name);
    Some(advice(message, part.flow.task, OnRowmill::Applies("it looks for the table as early".into())))
}

fn looped_workbook(part: Part) -> Option<Advice> {
    let ComponentKind::ExcelSource(source) = &part.component.kind else { return None };
    let connection = part.flow.subject.connection(&source.query.connection.text)?;
    let (variable, container) = part.flow.task.outer.iter().find_map(|outer| {
        let ExecutableKind::Foreach(settings, _) = &outer.kind else { return None };
        let is_used =
            |name: &&str| connection.expressions.iter().any(|own| own.formula.text.contains(&format!("@[{name}]")));
        Some((settings.mappings.iter().map(|(name, _)| &*name.text).find(is_used)?, &outer.name))
    })?;
    let message =
        format!("SSIS opens the workbook that the saved value of `{variable}` names, before `{container}` sets it");
    Some(advice(message, part.flow.task, OnRowmill::Handled("it opens a workbook only when its flow runs".into())))
}

/// The later File System Tasks that claim that a file which this flow writes is there already.
fn readers_of_its_files<'a>(flow: &'a Flow) -> impl Iterator<Item = Advice> + 'a {
    let fixed =
        |name: &str| flow.subject.connection(name).filter(|own| own.expressions.is_empty()).map(|own| &own.kind);
    let writes = move |path: &str| {
        flow.model.components.iter().any(|component| match &component.kind {
            ComponentKind::FlatFileDestination(own) => {
                matches!(fixed(&own.connection.text), Some(ConnectionKind::FlatFile(file)) if file.path.eq_ignore_ascii_case(path))
            }
            _ => false,
        })
    };
    flow.tasks.iter().filter_map(move |task| {
        let ExecutableKind::Task(Task::FileSystem(FileSystem { operation, source, .. })) = &task.executable.kind else {
            return None;
        };
        let ConnectionKind::File(file) = fixed(&source.text).filter(|_| source.kind == LocationKind::Connection)?
        else {
            return None;
        };
        if !operation.has_destination()
            || file.usage != FileUsage::ExistingFile
            || is_delayed(task)
            || !writes(&file.path)
            || !precedes(flow.task, task)
        {
            return None;
        }
        let writer = &flow.task.executable.name;
        let message =
            format!("the file of `{}` must be there when the package starts, though `{writer}` writes it", source.text);
        let advice = advice(message, task, OnRowmill::Applies("it looks for the file as early".into()));
        Some(advice.at(&task.executable.place, task.names.iter().copied()))
    })
}

/// Whether constraints make one task end before another starts.
fn precedes(first: &Located, second: &Located) -> bool {
    let shared = first.chain().zip(second.chain()).take_while(|(one, other)| ptr::eq(*one, *other)).count();
    let Some(container) = shared.checked_sub(1).and_then(|at| first.outer.get(at)?.kind.container()) else {
        return false;
    };
    let position = |task: &Located| {
        let own = task.chain().nth(shared)?;
        container.children.iter().position(|child| ptr::eq(child, own))
    };
    position(first).zip(position(second)).is_some_and(|(from, to)| leads(container, from, to))
}

fn leads(container: &Container, from: usize, to: usize) -> bool {
    let mut following = vec![Vec::new(); container.children.len()];
    container.constraints.iter().for_each(|constraint| following[constraint.from].push(constraint.to));
    let (mut seen, mut waiting) = (vec![false; following.len()], vec![from]);
    while let Some(at) = waiting.pop() {
        waiting.extend(following[at].iter().filter(|&&next| !std::mem::replace(&mut seen[next], true)));
    }
    seen[to]
}

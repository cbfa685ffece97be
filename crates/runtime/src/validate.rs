//! Finds every problem of a package before any of it runs, and on request keeps the plans that it made.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rowmill_db::codes;
use rowmill_diagnostic::Diagnostic;
use rowmill_host::{Access, Host};
use rowmill_model::tasks::PackageSource;
use rowmill_model::{
    Container, DataFlow, EventHandler, Executable, ExecutableKind, Task, TransactionOption, Value, Variable,
};
use rowmill_plan::Plan;
use rowmill_tsql::UNTRANSLATED;
use rowmill_types::{Column, DataType};

use crate::context::Context;
use crate::control::raise::Occurrence;
use crate::control::{execution_value, transaction};
use crate::review::Gathered;
use crate::tasks::{self, expression};
use crate::{FlowPlan, PackagePlan, configurations, needs_setting, slips, trial, variables};

/// The most calls of one child package that are followed. Where each package calls the next twice, they double at
/// every level. A run validates each of the others when it comes to it.
const MOST_VISITS: usize = 256;

/// What a validation is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// A run. A task whose validation is delayed stops it now only by being unsupported.
    BeforeRun,
    /// The same for its own sake, so that a missing file is always an error.
    Validate,
    /// A report that opens no data, and also tells the settings that a delayed task will need.
    Check,
    /// The same report, with the plan of each data flow.
    Explain,
}

/// Validates the package that `context` is inside.
pub fn package(context: &Context, depth: Depth) -> PackagePlan {
    let root = &context.package.saved.root;
    let found = PackagePlan { package: root.name.clone(), ..PackagePlan::default() };
    let sql = Gathered::new(context.run.is_real() && matches!(depth, Depth::BeforeRun | Depth::Validate));
    let mut validator = Validator::new(depth, found, sql);
    validator.found.offers.add_package(&context.package.saved, &context.run.options);
    validator.found.problems.extend(context.run.options.lacks_password(&context.package.saved));
    validator.found.problems.extend(unset(root).map(|problem| context.locate(problem)));
    validator.found.problems.extend(crate::logging::problems(context));
    validator.executable(root, context, false);
    let Validator { mut found, sql, has_unknown_child, .. } = validator;
    if depth == Depth::Check {
        found.problems.extend(context.lacking_logins());
        let servers = context.run.servers.lock();
        let unmapped = servers.iter().filter(|(.., is_mapped)| !is_mapped);
        found.servers.extend(unmapped.map(|(_, server, _)| context.run.secrets.hide(server)));
    }
    if has_unknown_child {
        found.offers.allow_any_target();
    }
    let (statements, refusals) = sql.review(&mut found.offers).unwrap_or_else(|stop| (Vec::new(), vec![stop]));
    // Looking at a component's query has met its first refusal too, and had no remedy for it.
    let is_reviewed = |problem: &Diagnostic| refusals.iter().any(|own| own.is_error() && own.within == problem.within);
    found.problems.retain(|problem| ![UNTRANSLATED, codes::SQL].contains(&problem.code) || !is_reviewed(problem));
    let mut problems = [distinct(found.problems), refusals].concat();
    // A check may be of many packages, and a child has been looked at with its parent.
    if depth != Depth::Check && context.packages().count() == 1 {
        problems.extend(found.offers.0.values().flatten().cloned());
    }
    if context.run.options.warn_as_error {
        problems.iter_mut().for_each(|problem| problem.severity = rowmill_diagnostic::Severity::Error);
    }
    PackagePlan { problems, statements, ..found }
}

/// Goes through one executable, only so that the variables which it uses are looked up.
pub fn part(executable: &Executable, context: &Context) {
    Validator::new(Depth::BeforeRun, PackagePlan::default(), Gathered::new(false))
        .executable(executable, context, true);
}

/// The same for the handlers that an event from here would reach.
pub fn handlers_around(context: &Context) {
    let mut validator = Validator::new(Depth::BeforeRun, PackagePlan::default(), Gathered::new(false));
    context.ancestry().for_each(|owner| validator.handlers(&owner.handlers, owner, true));
}

/// Each problem once. One missing parameter or unsupported connection is met by every part that uses it.
fn distinct(mut problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = BTreeSet::new();
    problems.retain(|problem| seen.insert((problem.message.clone(), problem.place.as_ref().map(ToString::to_string))));
    problems
}

struct Validator {
    depth: Depth,
    found: PackagePlan,
    sql: Gathered,
    /// Whether some child package is chosen only when its task runs.
    has_unknown_child: bool,
    /// Whether this is a part of a child package that will be validated as soon as that is called.
    is_validated_on_call: bool,
    /// The files and folders that the tasks so far make, each with its task.
    created: Vec<(PathBuf, String)>,
    /// How many calls of each child package have been met.
    visits: BTreeMap<PathBuf, usize>,
    /// The caches whose columns are not known, since the flows that fill them have mistakes.
    unfilled: Vec<String>,
    /// How many tasks and loops come before this one, and how many loops it is inside.
    tasks: usize,
    loops: usize,
}

impl Validator {
    fn new(depth: Depth, found: PackagePlan, sql: Gathered) -> Self {
        Self {
            depth,
            found,
            sql,
            created: Vec::new(),
            visits: BTreeMap::new(),
            unfilled: Vec::new(),
            tasks: 0,
            loops: 0,
            has_unknown_child: false,
            is_validated_on_call: false,
        }
    }

    fn executable(&mut self, saved: &Executable, context: &Context, delayed: bool) {
        let context = &context.validating();
        let (configured, delayed) = (context.configured(saved), delayed || saved.delay_validation);
        let executable = configured.as_deref().unwrap_or(saved);
        if executable.disabled && !may_wake(saved) {
            self.found.disabled.push(context.task().to_vec());
            return;
        }
        context.run.probes.catalog(executable, context);
        let delayed = delayed || executable.disabled;
        let was_validated_on_call = self.is_validated_on_call;
        self.is_validated_on_call &= !saved.delay_validation && !executable.disabled;
        let is_report = matches!(self.depth, Depth::Check | Depth::Explain);
        // A report changes nothing, so its transactions only learn which databases would join them.
        let started = transaction::started_by(executable, context).filter(|_| is_report);
        let is_apart = started.is_some() || executable.transaction.option == TransactionOption::NotSupported;
        let context = &if is_apart { context.within(started.clone()) } else { context.clone() };
        let mut problems: Vec<Diagnostic> =
            executable.unsupported.iter().map(|unsupported| unsupported.refusal(&saved.name)).collect();
        problems.extend(configured.as_ref().err().cloned());
        if self.depth != Depth::Explain {
            self.sql.add(executable, &context.validating(), delayed);
        }
        problems.extend(self.settings(executable, context, delayed));
        // A loop or an earlier task usually sets the name of a flow's file, and SSIS only warns that it is empty now.
        problems.retain(|problem| problem.code != "empty-path" || self.tasks == 0);
        problems.extend(execution_value::validate(executable, context).err());
        problems.extend(self.files(executable, context));
        if !context.package.saved.needs_files_early && problems.iter().any(Diagnostic::is_error) {
            problems.extend(slips::in_expressions(executable, &problems, context));
            // A setting whose expression has a mistake has no value.
            let is_echo = |problem: &Diagnostic| ["no-path", "empty-path", "not-found"].contains(&problem.code);
            problems.retain(|problem| configured.is_ok() || !is_echo(problem));
        }
        if matches!(&executable.kind, ExecutableKind::Task(task) if context.diverts() && context.leaves_out(task)) {
            problems.retain(|problem| !trial::is_moot(problem));
        }
        problems.extend(
            executable.kind.container().into_iter().flat_map(|children| constraint_problems(children, context)),
        );
        // The text format computes most settings from what earlier tasks set, and has no design-time values.
        let premature = |problem: &Diagnostic| {
            !context.package.saved.needs_files_early
                && (depends_on_values(problem) || is_about_schema(problem))
                && self.tasks > 0
        };
        let counts = |problem: &Diagnostic| {
            let settled = ["unsupported", "cycle", codes::NO_HOST, codes::NEEDS_TARGET, codes::BAD_PROCEDURES]
                .contains(&problem.code)
                || problem.code == rowmill_model::Script::NEEDS_DOTNET
                || is_report && [rowmill_model::Script::DOES_NOT_COMPILE, rowmill_script::HOST].contains(&problem.code);
            let fails_call = self.is_validated_on_call
                && (problem.code == rowmill_model::Script::DOES_NOT_COMPILE
                    || self.depth == Depth::Check && is_structural(problem, saved));
            settled || fails_call || !(delayed || premature(problem)) || (is_report && needs_setting(problem))
        };
        let problems: Vec<Diagnostic> =
            problems.into_iter().filter(counts).map(|problem| context.locate(problem)).collect();
        let hides_columns = |problem: &Diagnostic| problem.is_error() || problem.code == codes::NOT_ASKED;
        if let (ExecutableKind::DataFlow(flow), true) = (&executable.kind, problems.iter().any(hides_columns)) {
            self.unfilled.extend(slips::caches_filled(flow));
        }
        self.found.problems.extend(problems);
        self.tasks += usize::from(!matches!(executable.kind, ExecutableKind::Sequence(_)));
        if let Some(children) = executable.kind.container() {
            let looping = usize::from(!matches!(executable.kind, ExecutableKind::Sequence(_)));
            self.loops += looping;
            // In the order of the run, so that a cache or a file is known to be made before it is used.
            let all = || children.order().unwrap_or_else(|_| (0..children.children.len()).collect());
            for child in context.only_child(children).map_or_else(all, |child| vec![child]) {
                self.executable(
                    &children.children[child],
                    &context.enter(&children.children[child], crate::checkpoint::Standing::Plain),
                    delayed,
                );
            }
            self.loops -= looping;
        }
        self.handlers(&executable.handlers, context, delayed);
        self.is_validated_on_call = was_validated_on_call;
        let caveat = started.and_then(|transaction| transaction::caveat(&transaction));
        self.found.problems.extend(caveat.map(|warning| context.locate(warning.at(executable.place.clone()))));
    }

    fn handlers(&mut self, handlers: &[EventHandler], context: &Context, delayed: bool) {
        for handler in handlers {
            let changed = Variable::new(Variable::USER, "", Value::Object);
            let variables = Occurrence { variable: Some(&changed), ..Occurrence::of(handler.event) }.variables(context);
            self.executable(&handler.body, &context.enter_handler(handler, variables), delayed);
        }
    }

    /// The problems with what an executable is set to do.
    fn settings(&mut self, executable: &Executable, context: &Context, delayed: bool) -> Vec<Diagnostic> {
        match &executable.kind {
            ExecutableKind::Sequence(_) => Vec::new(),
            ExecutableKind::Unsupported(unsupported, _) => vec![unsupported.refusal(&executable.name)],
            // To learn its columns, a server may have to run the SQL.
            ExecutableKind::DataFlow(flow) if trial::diversion::obstacle(flow, context).is_some() => Vec::new(),
            ExecutableKind::DataFlow(flow) => self.data_flow(flow, executable, context, delayed),
            ExecutableKind::ForLoop(settings, _) => {
                let assignments = settings
                    .init
                    .iter()
                    .chain(&settings.step)
                    .map(|formula| expression::perform(None, formula, context, false));
                assignments
                    .chain([context.scope.check_condition(&settings.condition)])
                    .filter_map(Result::err)
                    .collect()
            }
            ExecutableKind::Foreach(settings, _) => {
                let check = |(variable, _): &(rowmill_model::Name, _)| {
                    context
                        .assign(&variable.text, &Column::null(DataType::Null, 1), false)
                        .err()
                        .map(|error| error.at(variable.place.clone()))
                };
                settings
                    .mappings
                    .iter()
                    .filter_map(check)
                    .chain(crate::control::enumerators::validate(&settings.enumerator, context).err())
                    .collect()
            }
            ExecutableKind::Task(task) => {
                let mut problems: Vec<Diagnostic> =
                    tasks::behaviour(task).validate(context).err().into_iter().collect();
                if let (Task::ExecutePackage(task), true) = (task, problems.is_empty()) {
                    problems.extend(self.child(task, executable, context));
                }
                problems.into_iter().map(|problem| problem.at(executable.place.clone())).collect()
            }
        }
    }

    /// SSIS validates a child only when it is called. But what can never run should stop the parent before it starts.
    fn child(
        &mut self,
        task: &rowmill_model::tasks::ExecutePackage,
        executable: &Executable,
        context: &Context,
    ) -> Option<Diagnostic> {
        // Which package it calls, and whether it comes back to this one, may depend on what the run computes.
        let guarded = !executable.expressions.is_empty();
        self.has_unknown_child |= guarded;
        if self.depth == Depth::Check && context.packages().count() == 1 {
            self.found.calls.push(tasks::execute_package::call(task, &executable.expressions, context));
        }
        match tasks::execute_package::child(task, context, false) {
            Ok(child) => {
                self.found.offers.add_package(&child, &context.run.options);
                let (inside, problems) =
                    configurations::enter(child, &context.run, Some(context), self.depth == Depth::Explain);
                // The rest may pass once earlier tasks have run, and are reported when the child starts.
                let lasting = |problem: &Diagnostic| ["unsupported", "windows-path"].contains(&problem.code);
                self.found.problems.extend(problems.into_iter().filter(lasting));
                task.parameters.iter().for_each(|(name, _)| inside.scope.expect_change(&name.text));
                let outer = std::mem::replace(&mut self.is_validated_on_call, !guarded);
                let visits = self.visits.entry(inside.package.saved.file.clone()).or_default();
                *visits += 1;
                if *visits <= MOST_VISITS {
                    self.executable(&inside.package.saved.root, &inside, true);
                }
                self.is_validated_on_call = outer;
                let unbound = unset(&inside.package.saved.root).next().filter(|_| !guarded);
                unbound.map(|problem| problem.help("give it one in the task that calls its package"))
            }
            // No earlier task makes a package of the project, so delaying its call does not help.
            Err(problem)
                if self.depth == Depth::Check && !guarded && matches!(task.source, PackageSource::Beside(_)) =>
            {
                self.has_unknown_child = true;
                self.found.problems.push(context.locate(problem.at(executable.place.clone())));
                None
            }
            Err(problem) => {
                self.has_unknown_child = true;
                Some(problem).filter(|problem| !guarded || needs_setting(problem))
            }
        }
    }

    /// The files that a task reads and that are not there. Also notes those that it makes.
    fn files(&mut self, executable: &Executable, context: &Context) -> Vec<Diagnostic> {
        let accesses =
            context.accesses.as_ref().map(|accesses| std::mem::take(&mut *accesses.lock())).unwrap_or_default();
        // As in SSIS, a data flow finds out only when it opens the file.
        let strict = context.package.saved.needs_files_early && matches!(executable.kind, ExecutableKind::Task(_));
        let mut problems = Vec::new();
        let looks = matches!(self.depth, Depth::BeforeRun | Depth::Validate);
        for (path, _) in accesses
            .iter()
            .filter(|(path, access)| looks && *access == Access::Read && matches!(path.try_exists(), Ok(false)))
        {
            let mut problem = Diagnostic::error("not-found", format!("{} does not exist", path.display()))
                .at(executable.place.clone());
            match (self.created.iter().find(|(made, _)| path.starts_with(made)), strict) {
                (Some((_, maker)), true) => {
                    problem.message += &format!(" yet: the earlier task `{maker}` makes it");
                    problem = problem
                        .help("set DelayValidation on this task, so that it is validated only when it is about to run");
                }
                (None, true) if self.tasks > 0 => {
                    problem = problem.help("if an earlier task makes it, set DelayValidation on this task")
                }
                (None, true) => {}
                // In a loop its name is likely to be computed.
                (None, false) if self.depth == Depth::Validate && self.loops == 0 => {
                    if self.tasks > 0 {
                        problem = problem.help("if an earlier task makes it, set DelayValidation on this task");
                    }
                }
                (_, false) => continue,
            }
            problems.push(problem);
        }
        // A step after one with a mistake is bound twice.
        self.found.paths.extend(BTreeSet::from_iter(accesses.iter().map(|(path, _)| path.clone())));
        self.created.extend(
            accesses
                .into_iter()
                .filter(|(_, access)| *access == Access::Write)
                .map(|(path, _)| (path, executable.name.clone())),
        );
        problems
    }

    /// Plans a flow, and returns the problems that are not kept with its plan.
    fn data_flow(&mut self, flow: &DataFlow, task: &Executable, context: &Context, delayed: bool) -> Vec<Diagnostic> {
        let tuning = context.run.options.engine.tuning;
        let databases = context
            .databases(context.run.connects && !delayed && matches!(self.depth, Depth::BeforeRun | Depth::Validate));
        let (plan, mut problems) = Plan::draft(
            flow,
            std::sync::Arc::new(context.clone()),
            &databases,
            context.scope.conventions,
            tuning,
            context,
            context.fixtures(),
        );
        for problem in problems.iter_mut().filter(|problem| self.tasks > 0 && is_about_schema(problem)) {
            let hint = "if an earlier task makes it, set DelayValidation on this task";
            problem.help = Some(problem.help.as_ref().map_or(hint.to_owned(), |help| format!("{help}; {hint}")));
        }
        problems.retain(|problem| !slips::is_about_cache(problem, flow, &self.unfilled));
        if self.depth == Depth::Explain
            || self.depth == Depth::Check && plan.is_some() && context.packages().count() == 1
        {
            let obstacles = || distinct(problems.drain(..).map(|found| context.locate(found)).collect());
            self.found.flows.push(FlowPlan {
                task: context.task().to_vec(),
                computed: task.expressions.iter().map(|expression| expression.property.clone()).collect(),
                explanation: plan.map(|plan| plan.shape.explain()).ok_or_else(obstacles),
            });
        }
        problems
    }
}

/// Whether an expression may enable it by the time that its turn comes.
pub fn may_wake(executable: &Executable) -> bool {
    executable.expressions.iter().any(|expression| expression.property.eq_ignore_ascii_case("Disable"))
}

/// Whether a problem could go away once variables have other values.
fn depends_on_values(problem: &Diagnostic) -> bool {
    ["no-path", "bad-property", "bad-argument", "conversion", "division-by-zero"].contains(&problem.code)
}

/// Whether a problem stays whatever values a parent gives its child.
fn is_structural(problem: &Diagnostic, task: &Executable) -> bool {
    let computes_connection = || task.expressions.iter().any(|own| own.property.to_lowercase().contains("connection"));
    ["syntax", "unknown-variable", "unknown-column", "no-columns", "no-input"].contains(&problem.code)
        || problem.code == "unknown-connection" && !computes_connection()
}

/// Whether a problem could go away once some SQL has run.
fn is_about_schema(problem: &Diagnostic) -> bool {
    [codes::MISSING_TABLE, codes::CHANGED_COLUMN].contains(&problem.code)
}

/// The error of each required parameter that has no value. A missing secret matters only where it is read.
fn unset(package: &Executable) -> impl Iterator<Item = Diagnostic> {
    let is_unset = |variable: &&Variable| matches!(variable.value, Value::Missing(_)) && !variable.sensitive;
    package.variables.iter().filter(is_unset).map(variables::missing)
}

pub fn constraint_problems(container: &Container, context: &Context) -> Vec<Diagnostic> {
    let formulas = container.constraints.iter().filter_map(|constraint| constraint.condition.formula());
    let mistakes = formulas.filter_map(|formula| context.scope.check_condition(formula).err());
    container.order().err().into_iter().chain(mistakes).collect()
}

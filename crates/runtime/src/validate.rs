//! Finds every problem of a package before any of it runs, and on request keeps the plans that it made.

use std::sync::Arc;

use rowmill_diagnostic::Diagnostic;
use rowmill_model::{Condition, Container, DataFlow, Executable, ExecutableKind, Value};
use rowmill_plan::Plan;

use crate::context::{Context, Run};
use crate::{FlowPlan, PackagePlan, container, needs_setting, variables};

/// What a validation is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// A run. A task whose validation is delayed stops it now only by being unsupported.
    BeforeRun,
    /// A report, which also tells the settings that such a task will need.
    Check,
    /// The same report, with the plan of each data flow.
    Explain,
}

pub fn package(run: &Arc<Run>, depth: Depth) -> PackagePlan {
    let found = PackagePlan { package: run.package.root.name.clone(), ..PackagePlan::default() };
    let (mut validator, mut context) = (Validator { depth, found }, Context::outermost(run));
    context.lenient = depth == Depth::Explain;
    let unset =
        |variable: &&rowmill_model::Variable| matches!(variable.value, Value::Missing(_)) && !variable.sensitive;
    validator.found.problems.extend(run.package.root.variables.iter().filter(unset).map(variables::missing));
    validator.executable(&run.package.root, &context, false);
    PackagePlan { problems: distinct(validator.found.problems, run), ..validator.found }
}

/// Each problem once. One missing parameter or unsupported connection is met by every part that uses it.
fn distinct(mut problems: Vec<Diagnostic>, run: &Run) -> Vec<Diagnostic> {
    let mut seen = std::collections::BTreeSet::new();
    problems.retain(|problem| seen.insert((problem.message.clone(), problem.place.as_ref().map(ToString::to_string))));
    problems.into_iter().map(|problem| run.sign(problem)).collect()
}

struct Validator {
    depth: Depth,
    found: PackagePlan,
}

impl Validator {
    fn executable(&mut self, saved: &Executable, outer: &Context, delayed: bool) {
        let context = outer.enter(saved);
        let (configured, delayed) = (context.configured(saved), delayed || saved.delay_validation);
        let executable = configured.as_deref().unwrap_or(saved);
        // An expression may enable it by the time that its turn comes.
        let may_wake = saved.expressions.iter().any(|expression| expression.property.eq_ignore_ascii_case("Disable"));
        if executable.disabled && !may_wake {
            self.found.disabled.push(context.task().to_vec());
            return;
        }
        let (delayed, mut problems) = (delayed || executable.disabled, Vec::new());
        problems.extend(executable.unsupported.iter().map(|unsupported| unsupported.refusal(&saved.name)));
        let children = match &executable.kind {
            ExecutableKind::Sequence(container) => Some(container),
            ExecutableKind::Unsupported(unsupported, container) => {
                problems.push(unsupported.refusal(&saved.name));
                Some(container)
            }
            ExecutableKind::DataFlow(flow) => {
                problems.extend(self.data_flow(flow, saved, &context));
                None
            }
        };
        if !matches!(saved.kind, ExecutableKind::Unsupported(..)) {
            problems.extend(configured.as_ref().err().cloned());
        }
        problems.extend(children.into_iter().flat_map(|container| constraint_problems(container, &context)));
        let counts = |problem: &Diagnostic| {
            !delayed
                || ["unsupported", "cycle"].contains(&problem.code)
                || (self.depth != Depth::BeforeRun && needs_setting(problem))
        };
        let problems: Vec<Diagnostic> =
            problems.into_iter().filter(counts).map(|problem| context.locate(problem)).collect();
        self.found.problems.extend(problems);
        if let Some(container) = children {
            // In the order of the run, so that a cache is declared before it is used.
            let order = container::order(container).unwrap_or_else(|_| (0..container.children.len()).collect());
            order.into_iter().for_each(|child| self.executable(&container.children[child], &context, delayed));
        }
    }

    /// Plans a flow, and returns the problems that are not kept with its plan.
    fn data_flow(&mut self, flow: &DataFlow, task: &Executable, context: &Context) -> Vec<Diagnostic> {
        let tuning = context.run.options.engine.tuning;
        let (plan, mut problems) = Plan::draft(flow, context, context.scope.conventions, tuning);
        if self.depth == Depth::Explain {
            let obstacles = || distinct(problems.drain(..).map(|found| context.locate(found)).collect(), &context.run);
            self.found.flows.push(FlowPlan {
                task: context.task().to_vec(),
                computed: task.expressions.iter().map(|expression| expression.property.clone()).collect(),
                explanation: plan.map(|plan| plan.shape.explain()).ok_or_else(obstacles),
            });
        }
        problems
    }
}

fn constraint_problems(container: &Container, context: &Context) -> Vec<Diagnostic> {
    let formulas = container.constraints.iter().filter_map(|constraint| match &constraint.condition {
        Condition::Outcome(_) => None,
        Condition::Expression(formula) | Condition::Both(_, formula) | Condition::Either(_, formula) => Some(formula),
    });
    let mistakes = formulas.filter_map(|formula| context.scope.compile(formula).err());
    container::order(container).err().into_iter().chain(mistakes).collect()
}

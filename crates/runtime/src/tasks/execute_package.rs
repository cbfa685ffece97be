//! Execute Package Task: runs a child package, which shares the run's threads, memory and checkpoint.

use std::path::PathBuf;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_host::{Access, Host};
use rowmill_model::paths::is_same_file;
use rowmill_model::tasks::{Call, ExecutePackage, PackageSource};
use rowmill_model::{Outcome, Package, PropertyExpression, Value};
use rowmill_types::Column;

use super::{Behaviour, Reach};
use crate::context::Context;
use crate::variables::{coerce, tracing_sensitive};
use crate::{overrides, package};

/// The deepest that packages may call each other.
const MAX_DEPTH: usize = 32;

impl Behaviour for ExecutePackage {
    fn validate(&self, context: &Context) -> Result<()> {
        self.parameters.iter().try_for_each(|(_, formula)| context.scope.compile(formula).map(drop))
    }

    fn run(&self, context: &Context) -> Result<Outcome> {
        Ok(package::execute(child(self, context, true)?, &context.run, Some(context)))
    }

    /// The child's own tasks are recorded one by one.
    fn acts_outside(&self) -> bool {
        false
    }

    fn reach(&self, _context: &Context) -> Reach {
        Reach::Inside
    }
}

fn file(task: &ExecutePackage, context: &Context) -> Result<PathBuf> {
    match &task.source {
        PackageSource::Beside(name) => Ok(context.package.saved.file.with_file_name("").join(name)),
        PackageSource::File(connection) if context.is_sealed() => {
            context.project_path(&context.connection_text(connection)?)
        }
        PackageSource::File(connection) => context.connection_path(connection, Access::Read),
        PackageSource::Stored(path) => context.run.options.environment.package_file(path),
    }
}

/// What a task, which has these property expressions, would call now.
pub fn call(task: &ExecutePackage, expressions: &[PropertyExpression], context: &Context) -> Call {
    let chooses = |own: &PropertyExpression| ["packagename", "connection"].contains(&&*own.property.to_lowercase());
    let (name, is_computed) = match &task.source {
        PackageSource::Beside(name) | PackageSource::Stored(name) => (name.clone(), false),
        PackageSource::File(connection) => {
            (context.connection_text(connection).unwrap_or_default(), context.is_computed(&connection.text))
        }
    };
    Call {
        task: context.task().to_vec(),
        file: file(task, context).ok().filter(|_| !name.is_empty()),
        name: context.run.secrets.hide(&name),
        is_computed: is_computed || expressions.iter().any(chooses),
    }
}

/// The child package. Its parameters are set if `bind` is, and else only checked.
pub fn child(task: &ExecutePackage, context: &Context, bind: bool) -> Result<Package> {
    let parent = &context.package.saved;
    let mut child = context.run.load(&file(task, context)?)?;
    let callers: Vec<&Package> = context.packages().map(|caller| &caller.saved).collect();
    let same = |caller: &&Package| is_same_file(&caller.file, &child.file) && caller.root.name == child.root.name;
    if callers.iter().any(same) || callers.len() >= MAX_DEPTH {
        let names = callers.iter().rev().copied().chain([&child]).map(|package| package.root.name.as_str());
        let message = format!(
            "packages call each other in a cycle, or over {MAX_DEPTH} deep: {}",
            names.collect::<Vec<_>>().join(" → ")
        );
        return Err(Diagnostic::error("cycle", message));
    }
    if matches!(task.source, PackageSource::Beside(_)) {
        overrides::inherit_project_parameters(&mut child, parent);
    }
    for (name, formula) in &task.parameters {
        let unknown = || Ok((Column::null(context.scope.compile(formula)?.data_type(), 1), false));
        // SSIS lets an ordinary variable hand on a connection string. Its password stays hidden in the child too.
        let (value, secret) = if bind { tracing_sensitive(|| context.scope.evaluate(formula)) } else { unknown() }?;
        let parameter = overrides::parameter(&mut child, &name.text).map_err(|error| error.at(name.place.clone()))?;
        if secret && !parameter.sensitive {
            return Err(Diagnostic::error(
                "secret",
                format!("a secret cannot be given to {}, which is not sensitive", name.text),
            )
            .at(name.place.clone()));
        }
        (parameter.value, parameter.expression) =
            (Value::Scalar(coerce(&value, parameter, context.scope.conventions)?), None);
    }
    Ok(child)
}

//! Finds the providers that a package uses, checks them, and opens their files.

use std::collections::btree_map::Entry;
use std::path::PathBuf;
use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_host::{Access, Host};
use rowmill_model::{Executable, LogProvider, Name, Package};

use super::LogFile;
use crate::context::Context;

/// The problems with the logs of the package that `context` is inside.
pub fn problems(context: &Context) -> Vec<Diagnostic> {
    let (package, mut problems) = (&context.package.saved, Vec::new());
    let known = || package.logs.iter().map(|log| &log.name);
    for name in selections(package).into_iter().filter(|name| known().all(|own| *own != name.text)) {
        let problem = Diagnostic::error("unknown-name", format!("no log is called `{}`", name.text));
        problems.push(problem.at(name.place.clone()).suggest(&name.text, known()));
    }
    for provider in used(package) {
        let problem = match &provider.format {
            Ok(_) => path(provider, context).err(),
            Err(kind) => Some(
                Diagnostic::warning("log-provider", format!("logging to {kind} is not supported: `{}`", provider.name))
                    .help("its entries are not written; use a text or an XML log"),
            ),
        };
        problems.extend(problem.map(|problem| problem.at(provider.place.clone())));
    }
    problems.into_iter().map(|problem| context.locate(problem)).collect()
}

/// Opens the logs in which [`problems`] finds none, and returns why any could not be opened.
pub fn open(context: &Context) -> Vec<Diagnostic> {
    let (mut opened, mut problems) = (Vec::new(), Vec::new());
    for provider in used(&context.package.saved) {
        let Ok(format) = provider.format else { continue };
        let Ok(path) = path(provider, context) else { continue };
        let file = match context.run.logs.lock().entry(path) {
            Entry::Occupied(shared) => Ok(shared.get().clone()),
            Entry::Vacant(free) => LogFile::open(free.key(), format).map(|file| free.insert(Arc::new(file)).clone()),
        };
        match file {
            Ok(file) => opened.push((provider.name.clone(), file)),
            Err(problem) => problems.push(context.locate(problem.at(provider.place.clone()))),
        }
    }
    context.package.logs.get_or_init(|| opened);
    problems
}

fn path(saved: &LogProvider, context: &Context) -> Result<PathBuf> {
    let mut provider = saved.clone();
    saved.expressions.iter().try_for_each(|expression| context.apply(expression, &mut provider))?;
    if provider.may_be_path && context.package.saved.connections.iter().all(|own| own.name != provider.target) {
        return context.local_path(&provider.target, Access::Other);
    }
    context.connection_path(&Name { text: provider.target, place: provider.place }, Access::Other)
}

fn used(package: &Package) -> impl Iterator<Item = &LogProvider> {
    let selected = selections(package);
    package.logs.iter().filter(move |log| selected.iter().any(|name| name.text == log.name))
}

/// The providers that something may log to.
fn selections(package: &Package) -> Vec<&Name> {
    fn visit<'a>(executable: &'a Executable, enabled: Option<bool>, outer: &'a [Name], found: &mut Vec<&'a Name>) {
        let is_computed = executable.expressions.iter().any(|own| own.property.eq_ignore_ascii_case("LoggingMode"));
        let own = &executable.logging.providers;
        let providers = if own.is_empty() || !(enabled.is_some() || is_computed) { outer } else { own };
        if enabled == Some(true) || is_computed {
            found.extend(providers);
        }
        let children = executable.kind.container().into_iter().flat_map(|container| &container.children);
        for inner in children.chain(executable.handlers.iter().map(|handler| &handler.body)) {
            visit(inner, inner.logging.enabled, providers, found);
        }
    }
    let mut found = Vec::new();
    visit(&package.root, package.root.logging.enabled.or(Some(true)), &[], &mut found);
    found
}

//! Finds the providers that a package uses, checks them, and opens and closes their logs.

use std::collections::btree_map::Entry;
use std::path::PathBuf;
use std::sync::Arc;

use rowmill_db::Link;
use rowmill_diagnostic::{Diagnostic, Result, Severity};
use rowmill_host::{Access, Host};
use rowmill_model::{Executable, LogFormat, LogProvider, Name, Package};

use super::{Log, LogFile, table};
use crate::Event;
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
            Ok(_) => target(provider, context).err(),
            Err(kind) => Some(
                Diagnostic::warning("log-provider", format!("logging to {kind} is not supported: `{}`", provider.name))
                    .help("its entries are not written; use a text, an XML or a SQL Server log"),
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
        let Ok(target) = target(provider, context) else { continue };
        let (key, start): (_, &dyn Fn() -> Result<Log>) = match &target {
            Target::File(path) => (path.into(), &|| LogFile::open(path, format == LogFormat::Xml).map(Log::File)),
            Target::Table(link) => (link.database().into(), &|| table::open(link).map(Log::Table)),
        };
        let log = match context.run.logs.lock().entry(key) {
            Entry::Occupied(shared) => Ok(shared.get().clone()),
            Entry::Vacant(free) => start().map(|log| free.insert(Arc::new(log)).clone()),
        };
        match log {
            Ok(log) => opened.push((provider.name.clone(), log)),
            Err(problem) => problems.push(context.locate(problem.at(provider.place.clone()))),
        }
    }
    context.package.logs.get_or_init(|| opened);
    problems
}

/// Waits for the entries of tables, when the outermost package has ended and so has no lock that is in their way.
pub fn close(context: &Context) {
    for log in std::mem::take(&mut *context.run.logs.lock()).into_values() {
        if let Log::Table(appender) = &*log
            && let Err(mut problem) = appender.finish()
        {
            problem.message = format!("some entries were not written to sysssislog: {}", problem.message);
            problem.severity = Severity::Warning;
            context.run.observer.event(Event::Problem(&context.locate(problem)));
        }
    }
}

/// Where a provider writes.
enum Target {
    File(PathBuf),
    Table(Box<Link>),
}

fn target(saved: &LogProvider, context: &Context) -> Result<Target> {
    let mut provider = saved.clone();
    saved.expressions.iter().try_for_each(|expression| context.apply(expression, &mut provider))?;
    let name = Name { text: provider.target, place: provider.place };
    if provider.format == Ok(LogFormat::Table) {
        return context.link(&name).map(|link| Target::Table(Box::new(link)));
    }
    if provider.may_be_path && context.package.saved.connections.iter().all(|own| own.name != name.text) {
        return context.local_path(&name.text, Access::Other).map(Target::File);
    }
    context.connection_path(&name, Access::Other).map(Target::File)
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

//! Applies package configurations.
//!
//! SSIS applies a package's own configurations once more after the command line, so they win over it. Only that last
//! pass is made here, so a configuration that the command line moves is not also read from its saved place.

mod table;

use std::path::Path;
use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result, Severity};
use rowmill_model::{
    Concealed, Configuration, ConfigurationSource, ConfiguredValue, Formula, Package, PropertyExpression,
};
use rowmill_types::Printer;

use crate::context::Context;
use crate::run::Run;
use crate::{Overrides, assumptions, system};

/// The faults of a configuration file that SSIS only warns of.
const UNREADABLE: [&str; 4] = ["not-found", "io", "malformed-xml", "bad-configuration"];
/// The faults of a path that names nothing. One file often serves many packages, so SSIS only warns of these too.
const NAMES_NOTHING: [&str; 2] = ["unknown-path", "unknown-connection"];

/// Gives a package the values of a configuration, and returns the problems.
pub fn apply_configuration(package: &mut Package, values: Vec<ConfiguredValue>) -> Vec<Diagnostic> {
    let set = |ConfiguredValue { path, value, place }| {
        let mut problem = package.set_path(&path, &value).err().map(|problem| problem.at(place));
        if holds_password(&path, &value) {
            problem.iter_mut().for_each(|problem| problem.message = problem.message.replace(&value, "***"));
            package.secrets.push(Concealed(value));
        }
        problem.map(|problem| lenient(problem, &NAMES_NOTHING))
    };
    values.into_iter().filter_map(set).collect()
}

fn holds_password(path: &str, value: &str) -> bool {
    let (path, value) = (path.to_lowercase(), value.to_lowercase());
    let is_named_so = rowmill_diagnostic::PASSWORD_WORDS
        .iter()
        .any(|word| path.contains(word) || value.contains(&format!("{word}=")));
    is_named_so && !value.is_empty()
}

fn lenient(mut problem: Diagnostic, codes: &[&str]) -> Diagnostic {
    if codes.contains(&problem.code) {
        problem.severity = Severity::Warning;
    }
    problem
}

/// The context inside a package that has been given its own configurations, and their problems.
pub fn enter(
    mut package: Package,
    run: &Arc<Run>,
    caller: Option<&Context>,
    lenient: bool,
) -> (Context, Vec<Diagnostic>) {
    let mut configurations = std::mem::take(&mut package.configurations);
    let mut problems = Vec::new();
    let keep_secrets = |package: &Package| package.secrets.iter().for_each(|secret| run.secrets.add(&secret.0));
    keep_secrets(&package);
    crate::trial::rehearsal::fill_parameters(&mut package, run);
    if !configurations.is_empty() {
        // Parent variables come last. The rest keep the order of the list.
        configurations.sort_by_key(|configuration| matches!(configuration.source, ConfigurationSource::Parent(_)));
        let mut failed = Vec::new();
        for configuration in &configurations {
            // An earlier configuration may have said where the database of this one is.
            let so_far = Context::of_package(package.clone(), run, caller, lenient);
            let found = fetch(configuration, &so_far, caller)
                .map_or_else(|problem| vec![problem], |values| apply_configuration(&mut package, values));
            so_far.sessions.close_retained();
            keep_secrets(&package);
            failed.extend((!found.is_empty()).then_some(configuration.name.as_str()));
            problems.extend(found.into_iter().map(|mut problem| {
                problem.message = format!("configuration `{}`: {}", configuration.name, problem.message);
                problem.at(configuration.place.clone())
            }));
        }
        package.facts.push(system::text("FailedConfigurations", &failed.join(assumptions::NAME_SEPARATOR)));
    }
    let is_limit = |own: &&PropertyExpression| own.property.eq_ignore_ascii_case("MaxConcurrentExecutables");
    if let Some(limit) = package.root.expressions.iter().find(is_limit).cloned() {
        // It is needed before anything starts.
        problems.extend(Context::of_package(package.clone(), run, caller, lenient).apply(&limit, &mut package).err());
    }
    let context = Context::of_package(package, run, caller, lenient);
    let problems = problems.into_iter().map(|problem| context.locate(problem)).collect();
    (context, problems)
}

fn fetch(configuration: &Configuration, context: &Context, caller: Option<&Context>) -> Result<Vec<ConfiguredValue>> {
    let location = &configuration.location;
    let location = match configuration.source {
        // The setting is named for what the package saves, even if that is the variable that names the key.
        ConfigurationSource::Registry(_) => location.clone(),
        _ if configuration.indirect => environment_variable(location)?,
        _ => location.clone(),
    };
    let (path, value) = match &configuration.source {
        ConfigurationSource::File => {
            let file = context.project_path(&location)?;
            return read(&file, &context.run).map_err(|problem| lenient(problem, &UNREADABLE));
        }
        ConfigurationSource::Table => return table::read(&location, context),
        ConfigurationSource::Environment(path) => (path, environment_variable(&location)?),
        ConfigurationSource::Registry(path) => (path, registry_value(&location, path)?),
        ConfigurationSource::Parent(path) => (path, parent_variable(&location, caller)?),
    };
    Ok(vec![ConfiguredValue { path: path.clone(), value, place: None }])
}

fn read(file: &Path, run: &Run) -> Result<Vec<ConfiguredValue>> {
    let loader = run.options.loader.as_ref();
    loader
        .ok_or_else(|| Diagnostic::error("unsupported", "this run cannot read configuration files"))?
        .configuration(file)
}

/// As on Windows, its name may be in any case.
fn environment_variable(name: &str) -> Result<String> {
    let named = std::env::vars_os().filter(|(own, _)| own.eq_ignore_ascii_case(name));
    let (_, value) = named
        .min_by_key(|(own, _)| own != name)
        .ok_or_else(|| Diagnostic::warning("not-configured", format!("the environment variable {name} is not set")))?;
    Ok(value.to_string_lossy().into_owned())
}

/// SSIS only warns of a missing key. But here every key is missing, and the saved value is the designer's.
fn registry_value(key: &str, path: &str) -> Result<String> {
    let name = format!("ROWMILL_REGISTRY_{}", key.to_uppercase().replace(|c: char| !c.is_alphanumeric(), "_"));
    environment_variable(&name).map_err(|_| {
        Diagnostic::error("missing-value", format!("its value is in the Windows registry, and {name} is not set"))
            .help(format!("set that environment variable to the value for {path}"))
    })
}

fn parent_variable(name: &str, caller: Option<&Context>) -> Result<String> {
    let caller = caller.ok_or_else(|| {
        Diagnostic::warning("not-configured", format!("there is no parent package to take {name} from"))
    })?;
    let value = caller.scope.evaluate(&Formula::new(format!("@[{name}]"), None));
    let value = value.map_err(|problem| lenient(problem, &["unknown-variable"]))?;
    Ok(Printer::DISPLAY.string(&value, 0).unwrap_or_default())
}

//! Does to a package what dtexec's options ask.

use rowmill::{Environment, Overrides, Package};
use rowmill_diagnostic::{Diagnostic, Result, Severity};
use rowmill_model::{ConfiguredValue, LogFormat, LogProvider, Value};
use rowmill_types::Printer;

use super::options::Step;
use crate::cli::Exit;

impl Step {
    /// Applies it, and returns the problems of a configuration, which may be only warnings.
    pub fn apply(&self, package: &mut Package, environment: &Environment) -> Result<Vec<Diagnostic>> {
        match self {
            Self::Set { path, value } if path.starts_with('$') => package.set_parameter(path, value)?,
            Self::Set { path, value } => set(package, path, value)?,
            Self::Parameter { name, value } => parameter(package, name, value)?,
            Self::Connection { name, value } => connection(package, name, "ConnectionString", value)?,
            Self::ConfigFile(file) => {
                let values = rowmill::read_configuration(&rowmill::local_path(file, environment)?)?;
                return Ok(rowmill::apply_configuration(package, values));
            }
            Self::Logger { class, target } => package.add_log(LogProvider::format_of(class), target.clone(), false),
            Self::VerboseLog(file) => {
                let name = || format!("{}.log", package.file.file_stem().unwrap_or_default().to_string_lossy());
                package.add_log(Ok(LogFormat::Text), file.clone().unwrap_or_else(name), true);
            }
            Self::Verify { fact, value } => verify(package, fact, value)?,
        }
        Ok(Vec::new())
    }

    /// The exit code if it cannot be applied.
    pub fn failure(&self) -> Exit {
        match self {
            Self::ConfigFile(_) => Exit::NotLoadable,
            Self::Verify { .. } => Exit::Failed,
            _ => Exit::BadCommand,
        }
    }
}

/// Sets a property as a configuration does, which keeps its passwords secret. But the path must name something.
fn set(package: &mut Package, path: &str, value: &str) -> Result<()> {
    let value = ConfiguredValue { path: path.to_owned(), value: value.to_owned(), place: None };
    rowmill::apply_configuration(package, vec![value]).pop().map_or(Ok(()), |mut problem| {
        problem.severity = Severity::Error;
        Err(problem)
    })
}

/// Sets `name(Type)`. The parameter's own type decides how the value is read.
fn parameter(package: &mut Package, name: &str, value: &str) -> Result<()> {
    let name = name.strip_suffix(')').and_then(|name| name.rsplit_once('(')).map_or(name, |(name, _)| name);
    let bare = rowmill_host::split_name(name).1;
    match bare.strip_prefix("CM.").and_then(|rest| rest.rsplit_once('.')) {
        // These steer the catalog's own logging, and whether its caller waits.
        _ if name.to_ascii_lowercase().starts_with("$serveroption::") => Ok(()),
        Some((manager, property)) => connection(package, manager, property, value),
        None => package.set_parameter(name, value),
    }
}

fn connection(package: &mut Package, name: &str, property: &str, value: &str) -> Result<()> {
    set(package, &format!("\\Package.Connections[{name}].Properties[{property}]"), value)
}

fn verify(package: &Package, fact: &str, expected: &str) -> Result<()> {
    let found = match package.facts.iter().find(|own| own.name == fact).map(|own| &own.value) {
        _ if fact == "PackageID" => package.root.id.clone(),
        Some(Value::Scalar(value)) => Printer::DISPLAY.string(value, 0),
        _ => None,
    };
    let plain = |text: &str| text.trim_matches(['{', '}', ' ']).to_ascii_lowercase();
    if found.as_deref().is_some_and(|found| plain(found) == plain(expected)) {
        return Ok(());
    }
    let found = found.as_deref().unwrap_or("missing");
    Err(Diagnostic::error("wrong-version", format!("the package's {fact} is {found}, not {expected}")))
}

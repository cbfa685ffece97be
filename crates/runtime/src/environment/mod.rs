//! Gives a package what the environment file says of it.

mod replace;

use rowmill_diagnostic::{Diagnostic, Result, Severity};
use rowmill_model::environment::Setting;
use rowmill_model::{Concealed, Environment, Executable, Name, Package, Properties, PropertyValue, Value};

use crate::overrides::{self, Overrides};

/// Changes a package that has just been loaded, so that whatever is set afterwards wins. Gives any warnings.
///
/// One file serves many packages, so a name that this package lacks is no mistake.
pub fn apply_environment(package: &mut Package, environment: &Environment) -> Result<Vec<Diagnostic>> {
    replace::all(package, &environment.overrides)?;
    hide_secrets(&mut package.root, environment);
    let mut warnings = Vec::new();
    // One package's own values win, and so does a part of a connection string over the whole.
    let mut given = Vec::from_iter(&environment.parameters);
    given.sort_by_key(|(name, _)| (name.text.contains('\\'), !name.text.ends_with(".ConnectionString")));
    for (name, setting) in given {
        let own = match name.text.split_once('\\') {
            Some((owner, own)) if package.is_called(owner) => own,
            _ => &name.text,
        };
        if let Some((connection, property)) = own.strip_prefix("CM.").and_then(|rest| rest.rsplit_once('.')) {
            warnings.extend(set_connection(package, connection, property, (name, setting))?);
            continue;
        }
        let Ok(parameter) = overrides::parameter(package, own) else { continue };
        parameter.hide_if(setting.is_secret());
        match setting.fetch(name) {
            Ok(value) => package.set_parameter(own, &value).map_err(|error| error.at(name.place.clone()))?,
            // The command line may still give it. The saved value must not stand in.
            Err(mut problem) => {
                if let Value::Scalar(saved) = &parameter.value {
                    (parameter.value, parameter.expression) = (Value::Missing(saved.data_type()), None);
                }
                problem.severity = Severity::Warning;
                warnings.push(problem);
            }
        }
    }
    Ok(warnings)
}

/// Sets a property of a connection, which SSISDB treats as a parameter. Gives a warning if the value cannot be had.
fn set_connection(
    package: &mut Package,
    connection: &str,
    property: &str,
    (name, setting): (&Name, &Setting),
) -> Result<Option<Diagnostic>> {
    let Ok(exact) = package.connection_name(connection) else { return Ok(None) };
    let fetched = setting.fetch(name);
    package.secrets.extend(fetched.iter().filter(|_| setting.is_secret()).cloned().map(Concealed));
    // The saved target must not stand in, though the command line may still give one.
    let (property, value) = fetched.as_ref().map_or(("ConnectionString", ""), |value| (property, value));
    for own in package.connections.iter_mut().filter(|own| own.name == exact) {
        own.set(property, PropertyValue(value)).map_err(|error| error.diagnostic(property).at(name.place.clone()))?;
    }
    Ok(fetched.err().map(|mut problem| {
        problem.severity = Severity::Warning;
        problem
    }))
}

/// Marks the variables that are listed in `secret_variables`.
pub fn hide_secrets(executable: &mut Executable, environment: &Environment) {
    for variable in &mut executable.variables {
        let names = [variable.name.to_lowercase(), variable.qualified_name().to_lowercase()];
        variable.hide_if(environment.secret_variables.iter().any(|name| names.contains(&name.text.to_lowercase())));
    }
    inside(executable).for_each(|(_, inner)| hide_secrets(inner, environment));
}

/// The children and the handlers of an executable, by name.
pub fn inside(executable: &mut Executable) -> impl Iterator<Item = (String, &mut Executable)> {
    let children = executable.kind.container_mut().into_iter().flat_map(|container| &mut container.children);
    let handlers = std::sync::Arc::make_mut(&mut executable.handlers).iter_mut();
    let children = children.map(|child| (child.name.clone(), child));
    children.chain(handlers.map(|handler| (handler.event.name().to_owned(), &mut handler.body)))
}

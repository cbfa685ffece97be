//! Gives a package what the environment file says of it.

mod replace;

use rowmill_diagnostic::{Diagnostic, Result, Severity};
use rowmill_model::{Environment, Executable, Package, Value};

use crate::overrides::{self, Overrides};

/// Changes a package that has just been loaded, so that whatever is set afterwards wins. Gives any warnings.
///
/// One file serves many packages, so a name that this package lacks is no mistake.
pub fn apply_environment(package: &mut Package, environment: &Environment) -> Result<Vec<Diagnostic>> {
    replace::all(package, &environment.overrides)?;
    hide_secrets(&mut package.root, environment);
    let mut warnings = Vec::new();
    for (name, setting) in &environment.parameters {
        let Ok(parameter) = overrides::parameter(package, &name.text) else { continue };
        parameter.sensitive |= setting.is_secret();
        match setting.fetch(name) {
            Ok(value) => package.set_parameter(&name.text, &value).map_err(|error| error.at(name.place.clone()))?,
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

fn hide_secrets(executable: &mut Executable, environment: &Environment) {
    for variable in &mut executable.variables {
        let names = [variable.name.to_lowercase(), variable.qualified_name().to_lowercase()];
        variable.sensitive |= environment.secret_variables.iter().any(|name| names.contains(&name.text.to_lowercase()));
    }
    inside(executable).for_each(|(_, inner)| hide_secrets(inner, environment));
}

/// The children and the handlers of an executable, by name.
fn inside(executable: &mut Executable) -> impl Iterator<Item = (String, &mut Executable)> {
    let children = executable.kind.container_mut().into_iter().flat_map(|container| &mut container.children);
    let handlers = std::sync::Arc::make_mut(&mut executable.handlers).iter_mut();
    let children = children.map(|child| (child.name.clone(), child));
    children.chain(handlers.map(|handler| (handler.event.name().to_owned(), &mut handler.body)))
}

//! Reads the manifest of an .ispac, which holds the values that the project was built with.

use rowmill_diagnostic::Result;
use rowmill_model::{Package, Properties, PropertyValue, Value, Variable};

use crate::variable;
use crate::xml::Element;

/// Gives `package` the manifest's values for its parameters and its connection strings.
pub fn apply(manifest: Element, package: &mut Package) -> Result<()> {
    let name = package.file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let Some(deployment) = manifest.child("DeploymentInfo") else { return Ok(()) };
    let own = deployment.list("PackageInfo", "PackageMetaData").filter(|own| own.name().to_lowercase() == name);
    let shared = deployment.list("ProjectConnectionParameters", "Parameter").map(|saved| (saved, true));
    let own = own.flat_map(|own| own.list("Parameters", "Parameter")).map(|saved| (saved, false));
    for (saved, is_shared) in shared.chain(own) {
        if let Some(property) = saved.name().strip_prefix("CM.") {
            connection_string(saved, property, is_shared, package)?;
            continue;
        }
        let is_it = |own: &&mut Variable| own.namespace == Variable::PACKAGE && own.name == saved.name();
        if let (Some(parameter), Some(_)) = (package.root.variables.iter_mut().find(is_it), saved.property("Value")) {
            let built = variable::project_parameter(saved)
                .map_err(|obstacle| obstacle.unsupported("A parameter", saved.place()).refusal(saved.name()))?;
            if !matches!(built.value, Value::Missing(_)) {
                parameter.value = built.value;
            }
        }
    }
    Ok(())
}

/// The other properties of a connection only repeat what its own XML says.
fn connection_string(saved: Element, property: &str, is_shared: bool, package: &mut Package) -> Result<()> {
    const TARGET: &str = "ConnectionString";
    let (Some((name, TARGET)), Some(value)) = (property.rsplit_once('.'), saved.setting("Value")) else {
        return Ok(());
    };
    let Some(connection) = package.connections.iter_mut().find(|connection| connection.name == name) else {
        return Ok(());
    };
    // A connection of the package hides one of the project that has the same name.
    let is_own =
        connection.place.as_ref().is_some_and(|place| place.to_string().starts_with(&*package.file.to_string_lossy()));
    if is_shared && is_own {
        return Ok(());
    }
    connection.set(TARGET, PropertyValue(value)).map_err(|error| error.diagnostic(TARGET).at(saved.place()))
}

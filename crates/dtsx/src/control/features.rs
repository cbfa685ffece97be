//! Finds the features of an executable that would change what a run does, and that the model lacks.

use rowmill_model::Unsupported;

use crate::obstacle::Read;
use crate::variable::execution_value_target;
use crate::xml::Element;

/// What `executable` has switched on and cannot have.
pub fn lacking(executable: Element) -> Read<Option<Unsupported>> {
    let forces_value = executable.flag("ForceExecValue")? && execution_value_target(executable).is_some();
    Ok(forces_value.then(|| Unsupported { what: "ForceExecutionValue".to_owned(), place: Some(executable.place()) }))
}

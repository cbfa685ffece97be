//! Finds the features of an executable that would change what a run does, and that the model lacks.

use rowmill_model::Unsupported;

use crate::obstacle::Read;
use crate::variable::execution_value_target;
use crate::xml::Element;

/// What `executable` has switched on and cannot have.
pub fn lacking(executable: Element) -> Read<Vec<Unsupported>> {
    let settings = [
        ("TransactionOption Required", executable.number("TransactionOption")? == Some(2)),
        ("ForceExecutionValue", executable.flag("ForceExecValue")? && execution_value_target(executable).is_some()),
    ];
    let lacked = settings.into_iter().filter(|setting| setting.1);
    Ok(lacked.map(|(what, _)| Unsupported { what: what.to_owned(), place: Some(executable.place()) }).collect())
}

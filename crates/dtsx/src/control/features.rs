//! Finds the features of an executable that would change what a run does, and that the model lacks.

use rowmill_model::Unsupported;

use crate::obstacle::Read;
use crate::xml::Element;

/// What `executable` has switched on and cannot have.
pub fn lacking(executable: Element) -> Read<Vec<Unsupported>> {
    let mut found = Vec::new();
    let mut lack = |what: String, at: Element| found.push(Unsupported { what, place: Some(at.place()) });

    if let Some(options) = executable.child("LoggingOptions")
        && is_logged(executable, options)?
    {
        lack("Logging to a log provider".to_owned(), options);
    }

    let settings = [
        ("TransactionOption Required", executable.number("TransactionOption")? == Some(2)),
        ("ExecValueVariable", executable.setting("ExecValueVariable").is_some_and(|name| name != "<none>")),
    ];
    for (what, _) in settings.into_iter().filter(|setting| setting.1) {
        lack(what.to_owned(), executable);
    }
    Ok(found)
}

/// Whether logging starts here, to a provider that is selected here or further out.
fn is_logged(executable: Element, options: Element) -> Read<bool> {
    const AS_PARENT: u32 = 0;
    const ON: u32 = 1;
    let is_on = match options.number("LoggingMode")?.unwrap_or(AS_PARENT) {
        // A container is reported where its parent is. A package cannot know its parent.
        AS_PARENT => executable.ancestors().nth(1).is_none(),
        mode => mode == ON,
    };
    let selects = |options: Element| options.list("SelectedLogProviders", "SelectedLogProvider").next().is_some();
    Ok(is_on && executable.ancestors().filter_map(|owner| owner.child("LoggingOptions")).any(selects))
}

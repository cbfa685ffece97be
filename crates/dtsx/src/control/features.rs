//! Finds the features of an executable that would change what a run does, and that the model lacks.

use rowmill_model::{PropertyValue, Unsupported};

use super::children;
use crate::obstacle::Read;
use crate::xml::Element;

/// What `executable` has switched on and cannot have.
pub fn lacking(executable: Element) -> Read<Vec<Unsupported>> {
    let mut found = Vec::new();
    let mut lack = |what: String, at: Element| found.push(Unsupported { what, place: Some(at.place()) });

    if !executable.flag("DisableEventHandlers")? {
        for handler in executable.list("EventHandlers", "EventHandler") {
            if has_effect(handler)? {
                let event = handler.attribute("EventName").or(handler.attribute("CreationName")).unwrap_or("an event");
                lack(format!("An event handler for {event}"), handler);
            }
        }
    }
    if executable.flag("EnableConfig")? {
        for configuration in executable.list("Configurations", "Configuration") {
            lack(format!("The package configuration {}", configuration.label()), configuration);
        }
    }
    if let Some(options) = executable.child("LoggingOptions")
        && is_logged(executable, options)?
    {
        lack("Logging to a log provider".to_owned(), options);
    }

    let differs = |name: &str, usual: i64| Ok(executable.number::<i64>(name)?.is_some_and(|value| value != usual));
    let settings = [
        ("Restarting from checkpoints", executable.flag("SaveCheckpoints")? || differs("CheckpointUsage", 0)?),
        ("TransactionOption Required", executable.number("TransactionOption")? == Some(2)),
        ("ForceExecutionResult", differs("ForceExecutionResult", -1)?),
        ("ExecValueVariable", executable.setting("ExecValueVariable").is_some_and(|name| name != "<none>")),
        // A task that fails has failed whatever its limit. Only a container can outlast the errors inside it.
        ("A MaximumErrorCount other than 1", differs("MaxErrorCount", 1)? && has_enabled_child(executable)),
    ];
    for (what, _) in settings.into_iter().filter(|setting| setting.1) {
        lack(what.to_owned(), executable);
    }
    Ok(found)
}

fn has_enabled_child(container: Element) -> bool {
    children(container).any(|child| !matches!(child.flag("Disabled"), Ok(true)) || has_expression(child, "Disable"))
}

fn has_expression(owner: Element, property: &str) -> bool {
    owner.children("PropertyExpression").any(|expression| expression.name().eq_ignore_ascii_case(property))
}

/// Even with no tasks, a handler that turns `Propagate` off shields its containers from errors.
fn has_effect(handler: Element) -> Read<bool> {
    let propagate = handler.list("Variables", "Variable").find(|variable| variable.name() == "Propagate");
    let saved = propagate.and_then(|variable| variable.child("VariableValue"));
    let shields = saved.is_some_and(|saved| PropertyValue(saved.text()).boolean() == Ok(false));
    let is_enabled = !handler.flag("Disabled")? || has_expression(handler, "Disable");
    Ok(is_enabled && (shields || has_enabled_child(handler)))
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

//! SSIS's property paths, such as `\Package\Task.Variables[User::V].Properties[Value]`.
//!
//! `\` enters a child, and `.` a collection or a property. A name in the exact case wins over one in another.

use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::{
    Executable, ExecutableKind, Formula, Package, Properties, PropertyError, PropertyValue, Value, Variable,
};
use rowmill_types::{Column, Conventions, Locale};

use crate::Overrides;
use crate::variables::coerce;

/// Sets what `path` names.
pub fn set(package: &mut Package, path: &str, text: &str) -> Result<()> {
    set_from_root(package, path.trim(), PropertyValue(text)).map_err(|mut problem| {
        problem.message = format!("{path}: {}", problem.message);
        problem
    })
}

/// The variable or parameter whose value a path sets, if that is all that it sets.
pub fn variable_valued_by(path: &str) -> Option<&str> {
    let mut members = path.rmatch_indices('.').map(|(at, _)| path[at..].trim_end());
    let (name, rest) = members.find_map(|own| member(own, "Variables").or_else(|| member(own, "Parameters")))?;
    (rest.is_empty() || property(rest)?.eq_ignore_ascii_case("Value")).then_some(name)
}

fn set_from_root(package: &mut Package, path: &str, value: PropertyValue) -> Result<()> {
    let rest = after(path.strip_prefix('\\').unwrap_or(path), "Package").ok_or_else(malformed)?;
    if let Some((name, rest)) = member(rest, "Connections") {
        let name = package.connection_name(name)?;
        let mut named = package.connections.iter_mut().filter(|connection| connection.name == name);
        return named.try_for_each(|connection| set_property(connection, rest, value));
    }
    if let Some((name, rest)) = member(rest, "LogProviders") {
        let provider = package.logs.iter_mut().find(|provider| provider.name.eq_ignore_ascii_case(name));
        return set_property(provider.ok_or_else(|| unknown("log provider", name))?, rest, value);
    }
    if let Some((name, rest)) = member(rest, "Configurations") {
        let found = package.configurations.iter_mut().find(|own| own.name.eq_ignore_ascii_case(name));
        return set_property(found.ok_or_else(|| unknown("configuration", name))?, rest, value);
    }
    if property(rest).is_some() {
        return set_property(package, rest, value);
    }
    // A path's value means the same in every locale.
    set_inside(&mut package.root, rest, value, Conventions { locale: Locale::NEUTRAL, ..package.conventions })
}

fn set_inside(owner: &mut Executable, path: &str, value: PropertyValue, conventions: Conventions) -> Result<()> {
    if let Some(inner) = path.strip_prefix('\\') {
        if let ExecutableKind::DataFlow(flow) = &mut owner.kind {
            let (component, rest) = child(&mut flow.components, |component| &component.name, inner, "component")?;
            return set_property(component, rest, value);
        }
        let children = owner.kind.container_mut().map(|container| &mut container.children[..]).unwrap_or_default();
        let (child, rest) = child(children, |child| &child.name, inner, "task or container")?;
        return set_inside(child, rest, value, conventions);
    }
    if let Some((name, rest)) = member(path, "Variables").or_else(|| member(path, "Parameters")) {
        // dtexec's way to set a parameter names no property.
        let property = if rest.is_empty() { "Value" } else { property(rest).ok_or_else(malformed)? };
        let variable = variable(owner, name)?;
        if property.eq_ignore_ascii_case("Value") {
            variable.value = Value::Scalar(coerce(&Column::text(value.0), variable, conventions)?);
            if variable.is_parameter() {
                variable.expression = None;
            }
            return Ok(());
        }
        return set_in_variable(variable, property, value).map_err(|error| error.diagnostic(property));
    }
    if let Some((event, rest)) = member(path, "EventHandlers") {
        let handlers = Arc::make_mut(&mut owner.handlers);
        let known: Vec<_> = handlers.iter().map(|handler| handler.event.name()).collect();
        let handler = handlers.iter_mut().find(|handler| handler.event.name().eq_ignore_ascii_case(event));
        let handler = handler.ok_or_else(|| unknown("event handler", event).suggest(event, known))?;
        return set_inside(&mut handler.body, rest, value, conventions);
    }
    set_property(owner, after(path, ".ForEachEnumerator").unwrap_or(path), value)
}

fn set_property(owner: &mut dyn Properties, path: &str, value: PropertyValue) -> Result<()> {
    let name = property(path).ok_or_else(malformed)?;
    owner.set(name, value).map_err(|error| error.diagnostic(name))
}

/// The properties besides its value. A configuration that was exported whole sets them all.
fn set_in_variable(variable: &mut Variable, property: &str, value: PropertyValue) -> Result<(), PropertyError> {
    match property.to_ascii_lowercase().as_str() {
        "includeindebugdump" => {}
        "description" => variable.description = value.text(),
        "name" => variable.name = value.text(),
        "namespace" => variable.namespace = value.text(),
        "readonly" => variable.read_only = value.boolean()?,
        "raisechangedevent" => variable.raises_event = value.boolean()?,
        "evaluateasexpression" => {
            let formula = variable.expression.take().unwrap_or_else(|| Formula::new("", variable.place.clone()));
            variable.expression = value.boolean()?.then_some(formula);
        }
        // Without EvaluateAsExpression, an expression has no effect.
        "expression" => {
            variable.expression = variable.expression.take().and(value.optional()).map(|text| Formula::new(text, None))
        }
        _ => return Err(PropertyError::Unknown),
    }
    Ok(())
}

fn variable<'a>(owner: &'a mut Executable, name: &str) -> Result<&'a mut Variable> {
    let (namespace, bare) = rowmill_host::split_name(name);
    let position = |same: fn(&str, &str) -> bool| {
        let matching = owner.variables.iter().enumerate().filter(|(_, own)| {
            same(&own.name, bare) && namespace.is_none_or(|namespace| same(&own.namespace, namespace))
        });
        // A bare name is a variable's before a parameter's, and the package's before the project's.
        matching.min_by_key(|(_, own)| (own.is_parameter(), &own.namespace)).map(|(at, _)| at)
    };
    let at = position(|a, b| a == b).or_else(|| position(str::eq_ignore_ascii_case)).ok_or_else(|| {
        unknown("variable or parameter", name).suggest(name, owner.variables.iter().map(Variable::qualified_name))
    })?;
    Ok(&mut owner.variables[at])
}

/// The child whose name starts `path`, and the rest. The text format allows dots in a name, so the longest wins.
fn child<'c, 'p, T>(
    children: &'c mut [T],
    name: fn(&T) -> &String,
    path: &'p str,
    noun: &str,
) -> Result<(&'c mut T, &'p str)> {
    let starting = children.iter().map(name).enumerate().filter_map(|(at, name)| {
        let rest = after(path, name).filter(|rest| rest.starts_with(['\\', '.']))?;
        Some((rest.len(), !path.starts_with(name), at, rest))
    });
    let (.., at, rest) = starting.min().ok_or_else(|| match path.split_once(['\\', '.']) {
        Some((wanted, _)) => unknown(noun, wanted).suggest(wanted, children.iter().map(name)),
        None => malformed(),
    })?;
    Ok((&mut children[at], rest))
}

/// What follows `prefix`, in any case.
fn after<'a>(path: &'a str, prefix: &str) -> Option<&'a str> {
    path.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// The name in `.Collection[name]`, and the rest.
fn member<'a>(path: &'a str, collection: &str) -> Option<(&'a str, &'a str)> {
    let inner = after(path.strip_prefix('.')?, collection)?.strip_prefix('[')?;
    let end =
        inner.find("].").into_iter().chain(inner.find("]\\")).chain(inner.strip_suffix(']').map(str::len)).min()?;
    Some((&inner[..end], &inner[end + 1..]))
}

/// The name in `.Name` or `.Properties[Name]`, if that is all of the path.
fn property(path: &str) -> Option<&str> {
    let long = after(path, ".Properties[").and_then(|rest| rest.strip_suffix(']'));
    long.or_else(|| path.strip_prefix('.').filter(|name| !name.is_empty() && !name.contains(['.', '\\', '['])))
}

fn unknown(noun: &str, name: &str) -> Diagnostic {
    Diagnostic::error("unknown-path", format!("there is no {noun} `{name}` there"))
}

fn malformed() -> Diagnostic {
    Diagnostic::error("bad-path", "this is not the path of a property")
        .help(r"write it like \Package.Variables[User::Name].Value or \Package\Task.Properties[Disable]")
}

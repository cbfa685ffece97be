//! Expands containers, handlers and the tasks that steer a run.
//!
//! | Element | Is |
//! |---|---|
//! | `<sequence>`, `<for>` | A Sequence Container, a For Loop |
//! | `<foreach as>` | A Foreach Loop. Its first child holds the enumerator's settings, and `as` lists the variables to set |
//! | `<handler event propagate>` | An event handler of the element around it |
//! | `<set name to>` | An Expression Task |
//! | `<call name package>` | An Execute Package Task, with a `<bind parameter to>` for each binding |
//! | `<task name class>` | A task of the class `Microsoft.CLASS`. Its first child holds its settings |
//! | `<show name value>` | A data flow that reads `one.csv`, and writes the expression's value to `out.csv` for each row |
//! | `<var name type value>` | A variable, with the number of its type, which by default is String's |
//!
//! Tasks and containers take `name` and `after`, as a flow does, and `on` for the constraint's `Value`. Whatever
//! its container, the refId of each is `Package\NAME`. Capitalised attributes are SSIS's own.

use super::{constraint, executable, task};
use crate::xml::Xml;

pub fn has(tag: &str) -> bool {
    ["sequence", "for", "foreach", "handler", "set", "call", "task", "show", "var"].contains(&tag)
}

/// Adds to `parts` what `part` stands for, and the connections that it needs.
pub fn expand(mut part: Xml, parts: &mut Vec<Xml>) {
    if let Some(before) = part.take("after") {
        let outcome = part.take("on").map(|value| ("Value".to_owned(), value));
        parts.push(constraint(&before, &part.name()).or_all(outcome));
    }
    let whole = match part.tag.as_str() {
        "flow" => task(part, parts),
        "show" => task(show(part), parts),
        "var" => variable(part),
        "handler" => {
            let event = part.take("event").expect("a handler has an event");
            let rises = part.take("propagate").unwrap_or_else(|| "-1".to_owned());
            let propagate = Xml::new("var").or("name", "Propagate").or("Namespace", "System").or("type", 11);
            fill(Xml::new("EventHandler").or("EventName", event), part.with([propagate.or("value", rises)]), parts)
        }
        "task" => {
            let class = format!("Microsoft.{}", part.take("class").expect("a task has a class"));
            let name = part.take("name").expect("a task has a name");
            let settings = vec![part.children.remove(0)];
            fill(executable(&format!("Package\\{name}"), &name, &class).with_list("ObjectData", settings), part, parts)
        }
        _ => {
            let (class, settings) = settings(&mut part);
            let name = part.take("name").expect("a task has a name");
            fill(executable(&format!("Package\\{name}"), &name, class).with(settings), part, parts)
        }
    };
    parts.push(whole);
}

/// A task's or a container's class, and the elements that are peculiar to it.
fn settings(part: &mut Xml) -> (&'static str, Vec<Xml>) {
    let data = |settings| Xml::new("ObjectData").with([settings]);
    let text = |tag, text: Option<String>| Xml { text: text.expect("the attribute is there"), ..Xml::new(tag) };
    match part.tag.as_str() {
        "sequence" => ("STOCK:SEQUENCE", Vec::new()),
        "for" => ("STOCK:FORLOOP", Vec::new()),
        "foreach" => {
            let mut settings = part.children.remove(0);
            let enumerator = Xml::new("ForEachEnumerator").with(settings.take_children("PropertyExpression"));
            let variables = part.take("as").expect("a loop sets variables");
            let mapping =
                |(name, index)| Xml::new("ForEachVariableMapping").or("VariableName", name).or("ValueIndex", index);
            let mappings = Xml::new("ForEachVariableMappings").with(variables.split(", ").zip(0..).map(mapping));
            ("STOCK:FOREACHLOOP", vec![enumerator.with([data(settings)]), mappings])
        }
        "set" => {
            let expression = part.take("to").expect("there is an assignment");
            ("Microsoft.ExpressionTask", vec![data(Xml::new("ExpressionTask").or("Expression", expression))])
        }
        _ => {
            let bindings = part.take_children("bind").into_iter().map(|mut bind| {
                let ends = [
                    text("ParameterName", bind.take("parameter")),
                    text("BindedVariableOrParameterName", bind.take("to")),
                ];
                Xml::new("ParameterAssignment").with(ends)
            });
            let child =
                [text("UseProjectReference", Some("True".to_owned())), text("PackageName", part.take("package"))];
            ("Microsoft.ExecutePackageTask", vec![data(Xml::new("ExecutePackageTask").with(child).with(bindings))])
        }
    }
}

/// Gives `owner` the attributes and the children of `part`. Connections go to `outer`.
fn fill(mut owner: Xml, part: Xml, outer: &mut Vec<Xml>) -> Xml {
    let mut inner = Xml::new("parts");
    for child in part.children {
        if has(&child.tag) || child.tag == "flow" {
            expand(child, &mut inner.children);
        } else {
            inner.children.push(child);
        }
    }
    outer.extend(inner.take_children("ConnectionManager"));
    for tag in ["Variable", "Executable", "PrecedenceConstraint", "EventHandler"] {
        owner = owner.with_list(&format!("{tag}s"), inner.take_children(tag));
    }
    owner.or_all(part.attributes).with(inner.children)
}

fn variable(mut var: Xml) -> Xml {
    let value = Xml { text: var.take("value").unwrap_or_default(), ..Xml::new("VariableValue") };
    let value = value.or("DataType", var.take("type").unwrap_or_else(|| "8".to_owned()));
    let name = var.take("name").expect("a variable has a name");
    Xml::new("Variable").or("ObjectName", name).or_all(var.attributes).or("Namespace", "User").with([value])
}

fn show(mut show: Xml) -> Xml {
    let (name, value) = (show.name(), show.take("value").expect("there is a value to show"));
    let column = Xml::new("outputColumn").or("name", "shown").or("type", "wstr(400)").or("Expression", value);
    let write = Xml::new("write").or("name", format!("{name} out")).or("file", "out.csv").or("columns", "shown");
    show.with([
        Xml::new("read").or("name", format!("{name} in")).or("file", "one.csv").or("columns", "id i4"),
        Xml::new("component")
            .or("name", "Derive")
            .or("class", "DerivedColumn")
            .with([Xml::new("output").with([column])]),
        write,
    ])
}

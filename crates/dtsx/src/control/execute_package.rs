//! Reads the Execute Package Task, which saves each setting as an element of its own.

use rowmill_model::tasks::{ExecutePackage, PackageSource};
use rowmill_model::{ConnectionKind, ExecutableKind, Formula, Name, PropertyValue, Task};

use crate::connections::Connections;
use crate::obstacle::{Obstacle, Read};
use crate::xml::Element;

pub fn read(element: Element, connections: &Connections) -> Read<ExecutableKind> {
    let saved = element.list("ObjectData", "ExecutePackageTask").next().ok_or(Obstacle::Use("with no settings"))?;
    let source = match PropertyValue(text(saved, "UseProjectReference")).boolean() {
        Ok(true) => PackageSource::Beside(text(saved, "PackageName").to_owned()),
        _ => external(saved, connections)?,
    };
    let parameters = saved.children("ParameterAssignment").map(binding).collect();
    Ok(ExecutableKind::Task(Task::ExecutePackage(ExecutePackage { source, parameters })))
}

/// A child outside the project. The connection of one in msdb is a database's, which is never opened.
fn external(saved: Element, connections: &Connections) -> Read<PackageSource> {
    let (reference, name) = (text(saved, "Connection"), text(saved, "PackageName"));
    let is_file =
        connections.find(reference).is_some_and(|connection| matches!(connection.kind, ConnectionKind::File(_)));
    if is_file || name.is_empty() {
        let references: &[&str] = if reference.is_empty() { &[] } else { &[reference] };
        return connections.resolve(saved, references).map(PackageSource::File);
    }
    Ok(PackageSource::Stored(name.to_owned()))
}

fn binding(saved: Element) -> (Name, Formula) {
    let value = saved.formula(format!("@[{}]", text(saved, "BindedVariableOrParameterName")));
    (saved.reference(text(saved, "ParameterName")), value)
}

fn text<'a>(owner: Element<'a>, tag: &'static str) -> &'a str {
    owner.child(tag).map_or("", Element::text)
}

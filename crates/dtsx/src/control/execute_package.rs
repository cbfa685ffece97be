//! Reads the Execute Package Task, which saves each setting as an element of its own.

use rowmill_model::tasks::{ExecutePackage, PackageSource};
use rowmill_model::{ExecutableKind, Formula, Name, PropertyValue, Task};

use crate::connections::Connections;
use crate::obstacle::{Obstacle, Read};
use crate::xml::Element;

pub fn read(element: Element, _: &Connections) -> Read<ExecutableKind> {
    let saved = element.list("ObjectData", "ExecutePackageTask").next().ok_or(Obstacle::Use("with no settings"))?;
    let source = match PropertyValue(text(saved, "UseProjectReference")).boolean() {
        Ok(true) => PackageSource::Beside(text(saved, "PackageName").to_owned()),
        _ => return Err(Obstacle::Use("through a connection")),
    };
    let parameters = saved.children("ParameterAssignment").map(binding).collect();
    Ok(ExecutableKind::Task(Task::ExecutePackage(ExecutePackage { source, parameters })))
}

fn binding(saved: Element) -> (Name, Formula) {
    let value = saved.formula(format!("@[{}]", text(saved, "BindedVariableOrParameterName")));
    (saved.reference(text(saved, "ParameterName")), value)
}

fn text<'a>(owner: Element<'a>, tag: &'static str) -> &'a str {
    owner.child(tag).map_or("", Element::text)
}

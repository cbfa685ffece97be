//! Reads the File System Task and the Execute Process Task.

use rowmill_model::tasks::{ExecuteProcess, FileSystem, LocationKind};
use rowmill_model::{ExecutableKind, Properties, Task};

use crate::connections::Connections;
use crate::obstacle::Read;
use crate::xml::Element;

pub fn file_system(element: Element, connections: &Connections) -> Read<ExecutableKind> {
    const SAVED: [(&str, &str); 7] = [
        ("TaskOperationType", "Operation"),
        ("TaskSourcePath", "Source"),
        ("TaskIsSourceVariable", "IsSourcePathVariable"),
        ("TaskDestinationPath", "Destination"),
        ("TaskIsDestinationVariable", "IsDestinationPathVariable"),
        ("TaskOverwriteDestFile", "OverwriteDestinationFile"),
        ("TaskFileAttributes", "Attributes"),
    ];
    let (data, mut task) = (settings(element, "FileSystemData")?, FileSystem::default());
    for (saved, property) in SAVED {
        data.parsed(saved, |value| task.set(property, value))?;
    }
    for (location, is_used) in [(&mut task.source, true), (&mut task.destination, task.operation.has_destination())] {
        if location.kind == LocationKind::Connection && !location.text.is_empty() {
            match connections.resolve(data, &[&location.text]) {
                Ok(name) => location.text = name.text,
                Err(obstacle) if is_used => return Err(obstacle),
                // The designer keeps the destination of an operation that was chosen before.
                Err(_) => {}
            }
        }
    }
    Ok(ExecutableKind::Task(Task::FileSystem(task)))
}

pub fn execute_process(element: Element, _: &Connections) -> Read<ExecutableKind> {
    const SAVED: [&str; 9] = [
        "Executable",
        "Arguments",
        "WorkingDirectory",
        "StandardInputVariable",
        "StandardOutputVariable",
        "StandardErrorVariable",
        "SuccessValue",
        "FailTaskIfReturnCodeIsNotSuccessValue",
        "TimeOut",
    ];
    let (data, mut task) = (settings(element, "ExecuteProcessData")?, ExecuteProcess::default());
    data.apply(&SAVED, &mut task)?;
    data.parsed("TerminateAfterTimeout", |value| task.set("TerminateProcessAfterTimeOut", value))?;
    Ok(ExecutableKind::Task(Task::ExecuteProcess(task)))
}

/// The element that holds what is peculiar to a task.
pub fn settings<'a>(task: Element<'a>, tag: &'static str) -> Read<Element<'a>> {
    task.list("ObjectData", tag).next().ok_or_else(|| task.flaw("it has no settings"))
}

//! Reads the Expression Task.

use rowmill_model::tasks::ExpressionTask;
use rowmill_model::{ExecutableKind, Task};

use crate::connections::Connections;
use crate::obstacle::{Obstacle, Read};
use crate::xml::Element;

pub fn read(element: Element, _: &Connections) -> Read<ExecutableKind> {
    let saved = element.list("ObjectData", "ExpressionTask").next().ok_or(Obstacle::Use("with no settings"))?;
    let steps = vec![(None, saved.formula(saved.required("Expression")?))];
    Ok(ExecutableKind::Task(Task::ExpressionTask(ExpressionTask { steps })))
}

//! Reads the tasks that work on a database.

use rowmill_model::tasks::{BulkInsert, Direction, ExecuteSql, SqlParameter};
use rowmill_model::{ExecutableKind, Properties, Task, TextSource};

use super::system_tasks::settings;
use crate::connections::Connections;
use crate::obstacle::{Obstacle, Read};
use crate::xml::Element;

pub fn execute_sql(element: Element, connections: &Connections) -> Read<ExecutableKind> {
    const SAVED: [(&str, &str); 4] = [
        ("IsStoredProc", "IsStoredProcedure"),
        ("ResultType", "ResultSetType"),
        ("TypeConversionMode", "TypeConversionMode"),
        ("TimeOut", "TimeOut"),
    ];
    let data = settings(element, "SqlTaskData")?;
    let text = data.attribute("SqlStatementSource").unwrap_or_default();
    let source = match data.attribute("SqlStmtSourceType").unwrap_or("DirectInput") {
        "DirectInput" => TextSource::Direct(text.to_owned()),
        "Variable" => TextSource::Variable(data.reference(text)),
        "FileConnection" => TextSource::Connection(connections.resolve(data, &[text])?),
        other => return Err(data.flaw(format!("SqlStmtSourceType cannot be {other}"))),
    };
    let mut task = ExecuteSql::new(connections.resolve(data, data.attribute("Connection").as_slice())?, source);
    for (saved, property) in SAVED {
        data.parsed(saved, |value| task.set(property, value))?;
    }
    if matches!(task.source, TextSource::Connection(_)) {
        data.apply(&["CodePage"], &mut task)?;
    }
    task.parameters = data.children("ParameterBinding").map(parameter).collect::<Read<_>>()?;
    for saved in data.children("ResultBinding") {
        let variable = saved.reference(saved.required("DtsVariableName")?);
        task.bindings.push((saved.required("ResultName")?.to_owned(), variable));
    }
    Ok(ExecutableKind::Task(Task::ExecuteSql(task)))
}

fn parameter(saved: Element) -> Read<SqlParameter> {
    let variable = saved.required("DtsVariableName")?;
    let direction = match saved.attribute("ParameterDirection").unwrap_or("Input") {
        "Input" => Direction::Input(saved.formula(format!("@[{variable}]"))),
        "Output" => Direction::Output(saved.reference(variable)),
        "ReturnValue" => Direction::ReturnValue(saved.reference(variable)),
        other => return Err(saved.flaw(format!("ParameterDirection cannot be {other}"))),
    };
    Ok(SqlParameter {
        name: saved.required("ParameterName")?.trim().to_owned(),
        direction,
        declared: saved.number("DataType")?,
        size: saved.number::<i32>("ParameterSize")?.filter(|&size| size > 0).map(i32::unsigned_abs),
    })
}

pub fn bulk_insert(element: Element, connections: &Connections) -> Read<ExecutableKind> {
    #[rustfmt::skip]
    const SAVED: [&str; 15] = [
        "DestinationTableName", "FieldTerminator", "RowTerminator", "CodePage", "DataFileType", "FirstRow", "LastRow",
        "MaximumErrors", "BatchSize", "KeepIdentity", "KeepNulls", "TableLock", "CheckConstraints", "FireTriggers",
        "SortedData",
    ];
    let data = settings(element, "BulkInsertTaskData")?;
    if data.flag("UseFormatFile")? {
        return Err(Obstacle::Use("with a format file"));
    } else if data.attribute("DataFileType").is_some_and(|kind| kind.ends_with("Native")) {
        return Err(Obstacle::Use("of native data"));
    }
    let connection = |name| connections.resolve(data, data.attribute(name).as_slice());
    let mut task = BulkInsert::new(connection("DestinationConnectionName")?);
    task.source.text = connection("SourceConnectionName")?.text;
    data.apply(&SAVED, &mut task)?;
    Ok(ExecutableKind::Task(Task::BulkInsert(task)))
}

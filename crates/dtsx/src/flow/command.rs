//! Reads the OLE DB Command.

use rowmill_model::components::{CommandParameter, CommandValue, OleDbCommand};
use rowmill_model::{ComponentKind, Dispositions};

use super::component::{Saved, dispositions};
use crate::data_type;
use crate::obstacle::Read;

/// The bit of DBParamInfoFlags that marks an output parameter.
const IS_OUTPUT: u32 = 2;

pub fn ole_db_command(saved: &mut Saved) -> Read<ComponentKind> {
    saved.has_outputs(1)?;
    let input = saved.element.list("inputs", "input").next();
    // A truncation is an error like any other here, and has no disposition of its own.
    let error = input.map(dispositions).transpose()?.unwrap_or_default().error;
    let mut command = OleDbCommand {
        connection: saved.connection()?,
        sql: String::new(),
        marker_names: None,
        parameters: parameters(saved)?,
        timeout: 0,
        dispositions: Dispositions { error, truncation: error },
    };
    saved.element.apply(&["SqlCommand", "CommandTimeout"], &mut command)?;
    Ok(ComponentKind::OleDbCommand(command))
}

/// The external columns. Those of a procedure have its names and are saved in order; others are numbered.
fn parameters(saved: &Saved) -> Read<Vec<CommandParameter>> {
    let inputs = saved.element.list("inputs", "input");
    let recorded = inputs.flat_map(|input| input.list("externalMetadataColumns", "externalMetadataColumn"));
    let external = saved.external_columns();
    let mapped = saved.input_columns().map(|input| Ok((external.name_for(input)?, input))).collect::<Read<Vec<_>>>()?;
    let mut parameters = Vec::new();
    for column in recorded {
        let mut inputs = mapped.iter().filter(|(name, _)| name == column.name()).map(|&(_, input)| input);
        let source = inputs.next().map(|input| saved.upstream(input));
        if let Some(second) = inputs.next() {
            return Err(second.flaw(format!("two columns are mapped to `{}`", column.name())));
        }
        // The designer lists a procedure's return value whether or not the call asks for it.
        if source.is_none() && column.name().eq_ignore_ascii_case("@RETURN_VALUE") {
            continue;
        }
        let is_output = column.number::<u32>("DBParamInfoFlags")?.is_some_and(|flags| flags & IS_OUTPUT != 0);
        parameters.push(CommandParameter {
            name: column.reference(column.name()),
            value: source.map(if is_output { CommandValue::Output } else { CommandValue::Column }),
            data_type: data_type::declared(column)?,
        });
    }
    let number = |parameter: &CommandParameter| parameter.name.text.strip_prefix("Param_")?.parse::<u32>().ok();
    if parameters.iter().all(|parameter| number(parameter).is_some()) {
        parameters.sort_by_key(number);
    }
    Ok(parameters)
}

//! The component that runs SQL for each row.

use rowmill_types::DataType;

use crate::{ColumnRef, Dispositions, Formula, Name, Properties, PropertyError, PropertyValue};

/// OLE DB Command.
#[derive(Debug, Clone)]
pub struct OleDbCommand {
    /// The connection.
    pub connection: Name,
    /// SqlCommand.
    pub sql: String,
    /// The name of each parameter's marker, if those are not `?`.
    pub marker_names: Option<Vec<String>>,
    /// Its parameters, in the order of their markers.
    pub parameters: Vec<CommandParameter>,
    /// CommandTimeout, in seconds. 0 is unlimited.
    pub timeout: u32,
    /// What happens to a row whose statement fails.
    pub dispositions: Dispositions,
}

/// A parameter of an [`OleDbCommand`].
#[derive(Debug, Clone)]
pub struct CommandParameter {
    /// What messages call it.
    pub name: Name,
    /// What it is given, if anything is mapped to it.
    pub value: Option<CommandValue>,
    /// The type that it is sent as, unless that follows from its value.
    pub data_type: Option<DataType>,
}

/// What a [`CommandParameter`] is given.
#[derive(Debug, Clone)]
pub enum CommandValue {
    /// A column.
    Column(ColumnRef),
    /// A column, which then takes the value that the statement leaves in the parameter.
    Output(ColumnRef),
    /// An expression over the row.
    Formula(Formula),
}

impl Properties for OleDbCommand {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        match name.to_ascii_lowercase().as_str() {
            "sqlcommand" => self.sql = value.text(),
            "commandtimeout" => self.timeout = value.number()?,
            // Text is sent decoded.
            "defaultcodepage" => {}
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

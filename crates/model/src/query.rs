//! SQL with its parameters, and the ways to name rows in a database.

use crate::{Formula, Name, Properties, PropertyError, PropertyValue};

/// SQL, and what its parameters are given.
#[derive(Debug, Clone, Default)]
pub struct Query {
    /// The text. Its markers are `@name` if the arguments have names, and otherwise `?`.
    pub text: String,
    /// The arguments.
    pub arguments: Vec<Argument>,
}

/// What one parameter is given.
#[derive(Debug, Clone)]
pub struct Argument {
    /// The name of its marker, without the `@`.
    pub name: Option<String>,
    /// Its value.
    pub value: ArgumentValue,
}

impl Argument {
    /// How the name of a marker starts if it stands for a `${…}` of the text format.
    pub const EMBEDDED: &str = "rowmill_";
}

/// Where an [`Argument`] comes from.
#[derive(Debug, Clone)]
pub enum ArgumentValue {
    /// An expression.
    Formula(Formula),
    /// The variable or parameter with this GUID.
    VariableId(Name),
}

/// A table or a query, each written out or held by a variable.
#[derive(Debug, Clone, Default)]
pub struct Rowset {
    /// Which of the four it is.
    pub access: RowsetAccess,
    /// OpenRowset: the table as SQL names it, as in `[dbo].[Sales]`.
    pub table: String,
    /// OpenRowsetVariable: a variable that holds such a name.
    pub table_variable: String,
    /// SqlCommand.
    pub query: Query,
    /// SqlCommandVariable: a variable that holds the query's text.
    pub query_variable: String,
}

/// The setting of a [`Rowset`] that counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is a field of the rowset")]
pub enum RowsetAccess {
    #[default]
    Table,
    TableVariable,
    Query,
    QueryVariable,
}

impl Properties for Rowset {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        match name.to_ascii_lowercase().as_str() {
            "openrowset" | "tableorviewname" | "tablename" | "bulkinserttablename" => self.table = value.text(),
            "openrowsetvariable" => self.table_variable = value.text(),
            "sqlcommand" => self.query.text = value.text(),
            "sqlcommandvariable" => self.query_variable = value.text(),
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

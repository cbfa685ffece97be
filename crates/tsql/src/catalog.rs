//! What translation asks of a server.

use rowmill_diagnostic::Result;
use rowmill_types::DataType;

use crate::token::same;
use crate::{Dialect, TableName};

/// The names that a server knows.
pub trait Catalog {
    /// The table or view that a package means by this name, in any case, with or without `dbo` and a database.
    fn table(&mut self, name: &TableName) -> Result<Option<Spelling>>;

    /// How the server spells this schema, or on SQLite this attached database, if it has one.
    fn schema(&mut self, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

/// A table as the server spells it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spelling {
    /// Its name.
    pub name: TableName,
    /// The name of each column, and its type by the server's type map.
    pub columns: Vec<(String, Option<DataType>)>,
}

/// The name to give a table that is not there yet, so that the package's name for it will find it.
pub fn new_table(name: &TableName, dialect: Dialect, catalog: &mut dyn Catalog) -> Result<TableName> {
    if dialect == Dialect::SqlServer {
        return Ok(name.clone());
    }
    let table = fold(name.table(), dialect);
    let Some(schema) = name.schema() else { return Ok(TableName(vec![table])) };
    Ok(TableName(match catalog.schema(schema)? {
        Some(schema) => vec![schema, table],
        None if same(schema, "dbo") => vec![table],
        None if dialect == Dialect::Sqlite && !same(schema, "main") && !same(schema, "temp") => {
            vec![format!("{schema}.{table}")]
        }
        None => vec![fold(schema, dialect), table],
    }))
}

/// The spelling of a name that the catalog does not know: PostgreSQL's own for a name without quotes.
pub(crate) fn fold(name: &str, dialect: Dialect) -> String {
    if dialect == Dialect::PostgreSql { name.to_lowercase() } else { name.to_owned() }
}

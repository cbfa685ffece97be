//! An index that lasts as long as a command on SQLite.
//!
//! There a statement costs no round trip, so staging gains nothing, unless each has to search the whole table for its key.

use rowmill_diagnostic::Result;
use rowmill_tsql::{Dialect, Keyed, Role, Sql, TableName};
use rowmill_types::Printer;

use crate::{Connection, Parameter, Rows, Table};

/// Its name in SQL.
pub struct KeyIndex(String);

impl KeyIndex {
    /// Indexes the key, if SQLite would scan the table for it.
    pub fn new(
        keyed: &Keyed,
        table: &Table,
        sql: &Sql,
        parameters: &[Parameter],
        connection: &mut Connection,
    ) -> Result<Option<Self>> {
        let keys = keyed.uses.iter().filter(|one| one.role == Role::Key);
        let keys: Option<Vec<String>> =
            keys.map(|key| Some(Dialect::Sqlite.quote(&table.columns[table.column(&key.column)?].name))).collect();
        let Some(keys) = keys.filter(|_| !table.is_view && !table.has_triggers) else { return Ok(None) };
        let mut plan: Vec<Rows> = Vec::new();
        connection.session.run(
            Sql::new("EXPLAIN QUERY PLAN ").append(sql, 0),
            parameters,
            Some(&mut plan),
            &connection.watch,
        )?;
        let first_step = plan.first().and_then(|steps| Printer::DISPLAY.string(steps.columns.last()?, 0));
        if !first_step.is_some_and(|step| step.starts_with("SCAN")) {
            return Ok(None);
        }
        let name = table.name.schema().map(String::from).into_iter().chain([crate::staging::own_name("key")]);
        let (name, on) = (Dialect::Sqlite.table(&TableName(name.collect())), Dialect::Sqlite.quote(table.name.table()));
        connection.execute(format!("CREATE INDEX {name} ON {on} ({})", keys.join(", ")))?;
        Ok(Some(Self(name)))
    }

    pub fn remove(self, connection: &mut Connection) -> Result<()> {
        connection.execute(format!("DROP INDEX {}", self.0)).map(drop)
    }
}

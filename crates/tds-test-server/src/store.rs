//! SQLite, with SQL Server's collation, functions, catalog views and errors.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Error};

use crate::tokens::{self, object};
use crate::types::Type;
use crate::values::{convert, moment, scaled};
use crate::{DATABASE, Result, Shared, Stop, USER};

/// What the name of a clustered columnstore index starts with.
pub const COLUMNSTORE: &str = "columnstore ";

/// A table outside `dbo` has its schema and a dot before its name. A filter is said to read every column, and no check
/// or module is listed.
const CATALOG: &str = "
    CREATE TEMP VIEW `sys.all` AS SELECT * FROM sqlite_schema UNION ALL SELECT * FROM sqlite_temp_schema;
    CREATE TEMP VIEW `sys.objects` AS
        SELECT hash(name) AS object_id, substr(name, instr(name, '.') + 1) COLLATE folded AS name, name AS whole,
            coalesce(nullif(substr(name, 0, instr(name, '.')), ''), 'dbo') AS schema_id,
            iif(type = 'table', 'U', 'V') AS type
        FROM `sys.all` WHERE type IN ('table', 'view') AND name NOT LIKE 'sys.%';
    CREATE TEMP VIEW `sys.tables` AS SELECT * FROM `sys.objects` WHERE type = 'U';
    CREATE TEMP VIEW `sys.schemas` AS SELECT DISTINCT schema_id, schema_id AS name FROM `sys.objects`;
    CREATE TEMP VIEW `sys.triggers` AS
        SELECT name, hash(tbl_name) AS parent_id, 0 AS is_disabled FROM `sys.all` WHERE type = 'trigger';
    CREATE TEMP VIEW `sys.foreign_keys` AS
        SELECT object_id AS parent_object_id, hash(`table`) AS referenced_object_id,
            on_delete <> 'NO ACTION' AS delete_referential_action
        FROM `sys.tables`, pragma_foreign_key_list(whole);
    CREATE TEMP VIEW `sys.indexes` AS
        SELECT object_id, i.name, seq + 1 AS index_id, iif(i.name LIKE 'columnstore %', 5, 2) AS type,
            `unique` AS is_unique, partial AS has_filter, 0 AS is_disabled,
            (SELECT group_concat(quotename(name)) FROM pragma_table_xinfo(whole) WHERE partial) AS filter_definition
        FROM `sys.tables`, pragma_index_list(whole) i;
    CREATE TEMP VIEW `sys.index_columns` AS
        SELECT object_id, index_id, cid + 1 AS column_id, seqno + 1 AS key_ordinal, 0 AS is_included_column
        FROM `sys.indexes` i, pragma_index_info(i.name);
    CREATE TEMP VIEW `sys.columns` AS
        SELECT object_id, c.name, cid + 1 AS column_id, NOT (`notnull` OR pk) AS is_nullable, hidden > 0 AS is_computed,
            coalesce(dflt_value LIKE 'identity(%', 0) AS is_identity, '(' || dflt_value || ')' AS definition,
            iif(dflt_value NOT LIKE 'identity(%', hash(whole || '.' || c.name), 0) AS default_object_id
        FROM `sys.tables`, pragma_table_xinfo(whole) c;
    CREATE TEMP VIEW `sys.default_constraints` AS
        SELECT default_object_id AS object_id, definition FROM `sys.columns` WHERE default_object_id <> 0;
    CREATE TEMP VIEW `sys.check_constraints` AS SELECT 0 AS parent_object_id, '' AS definition WHERE 0;
    CREATE TEMP VIEW `sys.sql_modules` AS SELECT 0 AS object_id, '' AS definition, 0 AS is_schema_bound WHERE 0;
    CREATE TEMP VIEW `sys.dm_exec_requests` AS
        SELECT value AS session_id, writer() AS blocking_session_id FROM json_each(waiting());
    CREATE TEMP VIEW `sys.dm_exec_sessions` AS
        SELECT writer() AS session_id, suser_name() AS login_name, 'a test' AS program_name;";

fn connect(shared: &Shared) -> rusqlite::Result<Connection> {
    Connection::open(shared.folder.path().join("tables.db"))
}

/// Makes the database.
pub fn create(shared: &Shared) -> rusqlite::Result<()> {
    connect(shared)?.execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")
}

/// A session's connection to the database.
pub fn open(shared: &Arc<Shared>) -> Result<Connection> {
    let store = connect(shared)?;
    let folded = |text: &str| text.trim_end_matches(' ').to_lowercase();
    store.create_collation("folded", move |one, other| folded(one).cmp(&folded(other)))?;
    store.create_collation("moment", |one, other| moment(one).map(|own| own.0).cmp(&moment(other).map(|own| own.0)))?;
    store.create_collation("number", |one, other| {
        let scale = (0..=38).rev().find(|&scale| scaled(one, scale).and(scaled(other, scale)).is_some()).unwrap_or(0);
        scaled(one, scale).cmp(&scaled(other, scale))
    })?;
    let define = |name: &str, count, is_pure, body: fn(&Context, &Shared) -> Result<Value>| {
        let flags = if is_pure { FunctionFlags::SQLITE_DETERMINISTIC } else { FunctionFlags::SQLITE_UTF8 };
        let shared = AssertUnwindSafe(shared.clone());
        store.create_scalar_function(name, count, flags, move |call| {
            body(call, &shared).map_err(|stop| match stop {
                Stop::Error(number, message) => Error::UserFunctionError(format!("{number}:{message}").into()),
                _ => Error::InvalidQuery,
            })
        })
    };
    define("convert", 2, true, |call, _| convert(call.get_raw(0), Type::of(&call.get::<String>(1)?)))?;
    define("divisor", 1, true, |call, _| match call.get_raw(0) {
        ValueRef::Integer(0) | ValueRef::Real(0.0) => {
            Err(Stop::Error(8134, "Divide by zero error encountered.".into()))
        }
        _ => Ok(call.get(0)?),
    })?;
    define("hash", 1, true, |call, _| Ok(hash(&call.get::<String>(0)?).into()))?;
    define("hash_of_name", -1, true, |call, _| Ok(hash(&object(&tokens::read(&call.get::<String>(0)?)?).0).into()))?;
    define("db_id", 1, true, |call, _| {
        let name = call.get::<String>(0)?;
        Ok([DATABASE, "tempdb"].iter().any(|known| known.eq_ignore_ascii_case(&name)).then_some(5).into())
    })?;
    define("quotename", 1, true, |call, _| Ok(format!("[{}]", call.get::<String>(0)?.replace(']', "]]")).into()))?;
    define("db_name", 0, true, |_, _| Ok(DATABASE.to_owned().into()))?;
    define("suser_name", 0, true, |_, _| Ok(USER.to_owned().into()))?;
    define("newid", 0, false, |_, _| Ok(format!("{:X}", uuid::Uuid::new_v4()).into()))?;
    define("identity", 3, false, |call, shared| {
        let (counter, seed, step) = (call.get::<u32>(0)? as usize, call.get::<i64>(1)?, call.get::<i64>(2)?);
        let last = &mut shared.state.lock().identities[counter];
        Ok((*last.insert(last.map_or(seed, |last| last + step))).into())
    })?;
    define("writer", 0, false, |_, shared| Ok(shared.state.lock().writer.into()))?;
    define("waiting", 0, false, |_, shared| Ok(format!("{:?}", shared.state.lock().waiting).into()))?;
    store.execute_batch("PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON")?;
    store.execute_batch(CATALOG)?;
    Ok(store)
}

/// The id of an object.
fn hash(name: &str) -> i64 {
    let mut hasher = DefaultHasher::new();
    name.to_lowercase().hash(&mut hasher);
    (hasher.finish() >> 33) as i64 | 1
}

/// A column of a table or a view.
pub struct StoredColumn {
    pub name: String,
    pub is_nullable: bool,
    pub is_computed: bool,
    /// SQLite's expression for its default.
    pub default: Option<String>,
}

impl StoredColumn {
    /// The number of its counter, if it is an identity column.
    pub fn counter(&self) -> Option<usize> {
        self.default.as_ref()?.strip_prefix("identity(")?.split(',').next()?.parse().ok()
    }
}

/// The columns of a table, which must exist.
pub fn columns(store: &Connection, table: &str) -> Result<Vec<StoredColumn>> {
    let query = "SELECT c.name, NOT (`notnull` OR pk), hidden > 0, dflt_value
        FROM `sys.all` t, pragma_table_xinfo(t.name) c WHERE t.name = ? COLLATE folded";
    let column = |row: &rusqlite::Row| {
        Ok(StoredColumn { name: row.get(0)?, is_nullable: row.get(1)?, is_computed: row.get(2)?, default: row.get(3)? })
    };
    let columns = store.prepare_cached(query)?.query_map([table], column)?.collect::<Result<Vec<_>, _>>()?;
    if columns.is_empty() { Err(missing(table)) } else { Ok(columns) }
}

fn missing(table: &str) -> Stop {
    Stop::Error(208, format!("Invalid object name '{}'.", table.trim_start_matches("main.")))
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        let message = match error {
            Error::SqlInputError { msg, .. } => msg,
            other => other.to_string(),
        };
        let (kind, detail) = message.split_once(':').map_or((&*message, ""), |(kind, detail)| (kind, detail.trim()));
        let (number, message) = match kind {
            "no such table" | "no such view" => return missing(detail),
            "no such column" => (207, format!("Invalid column name '{detail}'.")),
            "UNIQUE constraint failed" => {
                (2627, format!("Violation of a key. Cannot insert duplicate key in {detail}."))
            }
            "NOT NULL constraint failed" => (515, format!("Cannot insert the value NULL into column {detail}.")),
            "CHECK constraint failed" => (547, format!("The statement conflicted with the CHECK constraint {detail}.")),
            "FOREIGN KEY constraint failed" => (547, "The statement conflicted with a FOREIGN KEY constraint.".into()),
            _ if kind.ends_with("already exists") => (2714, format!("There is already such an object: {message}.")),
            _ => {
                kind.parse().map_or_else(|_| (102, format!("Incorrect syntax: {message}.")), |own| (own, detail.into()))
            }
        };
        Self::Error(number, message)
    }
}

//! When one statement for many rows does just what one for each row would.
//!
//! A keyed statement reads and changes only the rows that have its key. If no key changes, and nothing ties one row of
//! the table to another, statements with different keys cannot affect each other, so their order does not matter.

use rowmill_diagnostic::Result;
use rowmill_tsql::{Dialect, Keyed, Role, Sql};
use rowmill_types::{Cast, Column, Conventions, DataType};

use crate::{Connection, Filling, Parameter, Table, TableColumn};

/// Gives the name of each column whose change may tie rows together, `*` if any change may, and `-` if a DELETE may.
const POSTGRESQL_TIES: &str = "
    WITH t AS (SELECT oid, relkind, relrowsecurity, relhassubclass FROM pg_class WHERE oid = CAST(CAST(? AS text) AS regclass))
    SELECT CAST(a.attname AS text) FROM t JOIN pg_attribute a ON a.attrelid = t.oid JOIN pg_index i ON i.indrelid = t.oid
    WHERE (i.indisunique OR i.indisexclusion) AND (a.attnum = ANY (i.indkey) OR EXISTS (SELECT FROM pg_depend d
        WHERE d.classid = CAST('pg_class' AS regclass) AND d.objid = i.indexrelid
        AND d.refobjid = t.oid AND d.refobjsubid = a.attnum))
    UNION SELECT '*' FROM t WHERE relkind <> 'r' OR relrowsecurity OR relhassubclass
    UNION SELECT '*' FROM t JOIN pg_constraint c ON c.conrelid = t.oid JOIN pg_depend d ON d.objid = c.oid
    WHERE c.contype = 'c' AND d.refclassid = CAST('pg_proc' AS regclass)
    UNION SELECT '-' FROM t JOIN pg_constraint c ON c.confrelid = t.oid WHERE c.confdeltype NOT IN ('a', 'r')";

/// The same. A view or a policy that is bound to the table may hold an index or a filter over it.
const SQL_SERVER_TIES: &str = "
    DECLARE @t int = OBJECT_ID(?);
    SELECT c.name FROM sys.columns c JOIN sys.indexes i ON i.object_id = c.object_id
    WHERE c.object_id = @t AND i.is_unique = 1 AND (CHARINDEX(QUOTENAME(c.name), i.filter_definition) > 0
        OR EXISTS (SELECT 1 FROM sys.index_columns k WHERE k.object_id = @t AND k.index_id = i.index_id
            AND k.column_id = c.column_id AND k.is_included_column = 0))
    UNION SELECT '*' WHERE @t IS NULL
    UNION SELECT '*' FROM sys.check_constraints WHERE parent_object_id = @t AND CHARINDEX('].[', definition) > 0
    UNION SELECT '*' FROM sys.sql_modules m JOIN sys.indexes i ON i.object_id = m.object_id
    JOIN sys.objects o ON o.object_id = @t WHERE m.is_schema_bound = 1 AND CHARINDEX(o.name, m.definition) > 0
    UNION SELECT '-' FROM sys.foreign_keys WHERE referenced_object_id = @t AND delete_referential_action <> 0";

/// Whether the statement changes none of its own keys. This much needs no server.
pub fn keeps_keys(keyed: &Keyed) -> bool {
    let is_set = |column: &str| keyed.set.iter().any(|set| set.to_lowercase() == column.to_lowercase());
    !keyed.uses.iter().any(|one| one.role == Role::Key && is_set(&one.column))
}

/// The column that each marker meets, if the statements for different keys are independent.
pub fn independent(keyed: &Keyed, table: &Table, connection: &mut Connection) -> Result<Option<Vec<TableColumn>>> {
    let dialect = connection.dialect();
    let ties = match dialect {
        Dialect::PostgreSql => POSTGRESQL_TIES,
        Dialect::SqlServer => SQL_SERVER_TIES,
        _ => return Ok(None),
    };
    if !keeps_keys(keyed) || table.is_view || table.has_triggers || table.refers_to_itself {
        return Ok(None);
    }
    let (before, after) = ties.split_once('?').unwrap_or_default();
    // Each database of SQL Server has catalog views of its own.
    let views = table.name.database().map_or("sys.".into(), |database| format!("{}.sys.", dialect.quote(database)));
    let name = Parameter::from(Column::text(&dialect.table(&table.name)));
    let ties = connection.texts(Sql::new(before).parameter(0).push(&after.replace("sys.", &views)), &[name])?;
    let column = |name: &str| table.column(name).map(|at| &table.columns[at]);
    let is_free = |name: &String| column(name).is_some_and(|column| !ties.contains(&column.name));
    let is_tie = |tie: &String| match tie.as_str() {
        "*" => true,
        "-" => keyed.set.is_empty(),
        // A computed column changes with those that it reads.
        name => !keyed.set.is_empty() && column(name).is_none_or(|column| column.filling == Filling::Computed),
    };
    if ties.iter().any(is_tie) || !keyed.set.iter().all(is_free) {
        return Ok(None);
    }
    Ok(keyed.uses.iter().map(|one| column(&one.column).filter(|column| can_stage(column, one.role)).cloned()).collect())
}

/// Whether a column holds the values of its mapped type as they are, and compares them as a parameter would.
fn can_stage(column: &TableColumn, role: Role) -> bool {
    let sql_type = column.sql_type.to_lowercase();
    let Some(data_type) = column.data_type.filter(|_| column.filling != Filling::Computed) else { return false };
    // Types that we lack are mapped to text or to a finer type, and may round what they are given.
    if data_type.is_text() && !sql_type.contains("char") && !sql_type.contains("text") || sql_type == "smalldatetime" {
        return false;
    }
    match role {
        Role::Value => true,
        Role::Step => data_type.is_exact(),
        Role::Key => !data_type.is_float() && data_type != DataType::DbTimestamp,
    }
}

/// Whether the server may take keys for equal that differ for us, as by a collation.
pub fn has_loose_equality(data_type: DataType) -> bool {
    !data_type.is_exact() && !matches!(data_type, DataType::DbDate | DataType::Guid | DataType::Bool)
}

/// Parameters in the type of the column that they meet, unless the server would have to round, cut or interpret one.
pub fn exactly(values: &Column, to: DataType, role: Role, dialect: Dialect) -> Option<Column> {
    let from = values.data_type();
    if from == to {
        return Some(values.clone());
    }
    let is_alike = from.same_kind(to)
        || from.is_exact() && to.is_exact()
        || from.is_binary() && to.is_binary()
        // SQL Server compares by other rules once either side is Unicode.
        || from.is_text() && to.is_text() && (role != Role::Key || to.code_page().is_none())
        // The way back shows that the text is the one spelling which every server reads alike.
        || from.is_text() && role != Role::Step && (to.is_exact() || to == DataType::DbDate)
        // SQL Server would first round it to 1/300 of a second.
        || dialect == Dialect::PostgreSql && from == DataType::DbTimestamp && matches!(to, DataType::DbTimestamp2 { .. });
    if !is_alike || !Cast::is_possible(from, to) || !Cast::is_possible(to, from) {
        return None;
    }
    let cast = |column: &Column, to| Cast::new(to, Conventions::CONVENTIONAL).apply(column).clean().ok();
    let converted = cast(values, to)?;
    let back = cast(&converted, from)?;
    (0..values.len()).all(|row| back.equals(row, values, row)).then_some(converted)
}

//! Runs a keyed statement for many rows at once, by joining it to a temporary table of their parameters.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::components::FastLoad;
use rowmill_tsql::{Dialect, Keyed, Role, Sql, TableName};
use rowmill_types::{Column, KeyIndex};

use super::proof;
use crate::{Connection, Load, Rows, Table, TableColumn, codes};

/// Fewer rows than this are sooner pipelined than staged.
pub const FEWEST_ROWS: usize = 50;

/// A keyed statement whose rows are independent, and the table that stages them.
pub struct Staging {
    keyed: Keyed,
    /// It has a column for each marker, of the type and collation of the one that the marker meets.
    table: Table,
    /// The table's name in SQL.
    name: String,
    /// Whether it has failed only for the values of rows so far.
    pub works: bool,
}

impl Staging {
    /// Makes the table, if the statement can be staged.
    pub fn new(keyed: &Keyed, target: &Table, connection: &mut Connection) -> Result<Option<Self>> {
        let Some(columns) = proof::independent(keyed, target, connection)? else { return Ok(None) };
        let (dialect, name) = (connection.dialect(), super::own_name("staged"));
        let (name, into) = match dialect {
            Dialect::SqlServer => (format!("#{name}"), "INTO"),
            _ => (name, "INTO TEMPORARY"),
        };
        let copy = |(at, own): (usize, &TableColumn)| format!("t.{} AS {}", dialect.quote(&own.name), column(at));
        let list = columns.iter().enumerate().map(copy).collect::<Vec<_>>().join(", ");
        // Through an outer join, SQL Server copies neither IDENTITY nor NOT NULL.
        let source = format!("(SELECT 1 AS one) d LEFT JOIN {} t ON 1 = 0", dialect.table(&target.name));
        connection.execute(format!("SELECT {list} {into} {name} FROM {source} WHERE 1 = 0"))?;
        let table = connection.find_table(&TableName(vec![name.clone()]))?;
        let table = table.filter(|table| table.columns.len() == columns.len());
        let table = table.ok_or_else(|| Diagnostic::error(codes::MISSING_TABLE, format!("{name} was not made")))?;
        Ok(Some(Self { keyed: keyed.clone(), table, name, works: true }))
    }

    /// Runs the statement for most of the rows, and gives the others, which must follow in their order.
    /// After an error, the caller undoes it all.
    pub fn run(&self, parameters: &Rows, connection: &mut Connection) -> Result<Vec<u32>> {
        let mut rest: Vec<u32> = (0..parameters.len as u32).collect();
        let Some(columns) = self.converted(parameters, connection.dialect()) else { return Ok(rest) };
        // Each round has the first row that is left of each key. So every row of the table is changed as often, and in
        // the same order, as it would be one statement at a time.
        let mut is_first_round = true;
        while let Some((round, later)) = self.first_of_each_key(&columns, &rest) {
            self.fill(
                Rows { columns: columns.iter().map(|all| all.take(&round)).collect(), len: round.len() },
                connection,
            )?;
            // The first round has every key.
            if std::mem::take(&mut is_first_round) && self.has_equal_keys(connection)? {
                break;
            }
            connection.execute(self.keyed.joined(&self.name, column))?;
            rest = later;
        }
        Ok(rest)
    }

    /// Drops the table, since its session may be retained.
    pub fn remove(self, connection: &mut Connection) -> Result<()> {
        connection.execute(format!("DROP TABLE {}", self.name)).map(drop)
    }

    /// The table's columns for these parameters, if it can hold them all exactly.
    fn converted(&self, parameters: &Rows, dialect: Dialect) -> Option<Vec<Column>> {
        let pairs = self.keyed.uses.iter().zip(&self.table.columns);
        pairs
            .map(|(one, column)| {
                proof::exactly(parameters.columns.get(one.parameter)?, column.data_type?, one.role, dialect)
            })
            .collect()
    }

    /// The positions of the table's columns that hold keys.
    fn keys(&self) -> impl Iterator<Item = usize> {
        self.keyed.uses.iter().enumerate().filter(|(_, one)| one.role == Role::Key).map(|(at, _)| at)
    }

    /// Parts rows into the first of each key and the others, if the first are enough for a round.
    fn first_of_each_key(&self, columns: &[Column], rows: &[u32]) -> Option<(Vec<u32>, Vec<u32>)> {
        let keys: Vec<Column> = self.keys().map(|at| columns[at].take(rows)).collect();
        let firsts = KeyIndex::new(keys.clone(), |_| true)?.find(&keys);
        let (mut round, mut later) = (Vec::new(), Vec::new());
        for ((at, first), &row) in (0..).zip(firsts).zip(rows) {
            if first == at { round.push(row) } else { later.push(row) }
        }
        (round.len() >= FEWEST_ROWS).then_some((round, later))
    }

    fn fill(&self, rows: Rows, connection: &mut Connection) -> Result<()> {
        connection.execute(format!("TRUNCATE TABLE {}", self.name))?;
        let (columns, settings) =
            (Vec::from_iter(0..rows.columns.len()), FastLoad { keep_nulls: true, ..FastLoad::default() });
        let load = Load { table: &self.table, columns: &columns, settings: &settings };
        connection
            .session
            .load(&load, &mut std::iter::once(Ok(rows)), &connection.watch)
            .map_err(|refusal| refusal.problem)?;
        // PostgreSQL gathers no statistics on a temporary table by itself.
        if connection.dialect() == Dialect::PostgreSql {
            let keys = self.keys().map(column).collect::<Vec<_>>().join(", ");
            connection.execute(format!("ANALYZE {} ({keys})", self.name))?;
        }
        Ok(())
    }

    /// Whether the server takes two of the staged keys for one.
    fn has_equal_keys(&self, connection: &mut Connection) -> Result<bool> {
        if !self.keys().any(|at| self.table.columns[at].data_type.is_none_or(proof::has_loose_equality)) {
            return Ok(false);
        }
        let keys = self.keys().map(column).collect::<Vec<_>>().join(", ");
        let sql =
            format!("SELECT 'equal' WHERE EXISTS (SELECT 1 FROM {} GROUP BY {keys} HAVING COUNT(*) > 1)", self.name);
        Ok(!connection.texts(&Sql::new(sql), &[])?.is_empty())
    }
}

/// The name of the column for a marker. It must be none of the target's, whose names stand unqualified beside it.
fn column(marker: usize) -> String {
    format!("rowmill_parameter_{marker}")
}

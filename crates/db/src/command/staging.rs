//! Runs a keyed statement for many rows at once, by joining it to a temporary table of their parameters.

use rowmill_diagnostic::Result;
use rowmill_tsql::{Dialect, Keyed, Role, Sql};
use rowmill_types::{Column, KeyIndex};

use super::proof;
use crate::staging::StagingTable;
use crate::{Connection, Rows, Table};

/// Fewer rows than this are sooner pipelined than staged.
pub const FEWEST_ROWS: usize = 50;

/// A keyed statement whose rows are independent, and the table that stages them.
pub struct Staging {
    keyed: Keyed,
    /// It has a column for each marker, of the type and collation of the one that the marker meets.
    stage: StagingTable,
    /// Whether it has failed only for the values of rows so far.
    pub works: bool,
}

impl Staging {
    /// Makes the table, if the statement can be staged.
    pub fn new(keyed: &Keyed, target: &Table, connection: &mut Connection) -> Result<Option<Self>> {
        let Some(columns) = proof::independent(keyed, target, connection)? else { return Ok(None) };
        let stage = StagingTable::new(target, &columns, false, connection)?;
        Ok(Some(Self { keyed: keyed.clone(), stage, works: true }))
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
            connection.execute(self.keyed.joined(&self.stage.name, StagingTable::column))?;
            rest = later;
        }
        Ok(rest)
    }

    /// Drops the table, since its session may be retained.
    pub fn remove(self, connection: &mut Connection) -> Result<()> {
        self.stage.remove(connection)
    }

    /// The table's columns for these parameters, if it can hold them all exactly.
    fn converted(&self, parameters: &Rows, dialect: Dialect) -> Option<Vec<Column>> {
        let pairs = self.keyed.uses.iter().zip(&self.stage.table.columns);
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
        self.stage.clear(connection)?;
        self.stage.load(std::iter::once(Ok(rows)), connection).map_err(|refusal| refusal.problem)?;
        self.stage.analyze(self.keys(), connection)
    }

    /// Whether the server takes two of the staged keys for one.
    fn has_equal_keys(&self, connection: &mut Connection) -> Result<bool> {
        if !self.keys().any(|at| self.stage.table.columns[at].data_type.is_none_or(proof::has_loose_equality)) {
            return Ok(false);
        }
        let keys = self.keys().map(StagingTable::column).collect::<Vec<_>>().join(", ");
        let sql = format!(
            "SELECT 'equal' WHERE EXISTS (SELECT 1 FROM {} GROUP BY {keys} HAVING COUNT(*) > 1)",
            self.stage.name
        );
        Ok(!connection.texts(&Sql::new(sql), &[])?.is_empty())
    }
}

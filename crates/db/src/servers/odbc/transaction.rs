//! Transactions through the driver, and savepoints in each server's own words.

use odbc_api::sys::CompletionType;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_tsql::Dialect;

use super::{Odbc, Pending};
use crate::servers::{GRACE, in_doubt};
use crate::{Isolation, Step, Watch, codes};

/// Who began the transaction that is open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transaction {
    None,
    /// We did, in place of this isolation level if we set one.
    Ours(Option<usize>),
    /// A statement did.
    Written,
}

impl Transaction {
    /// What is open after a statement. ODBC has no way to ask, so its words tell.
    pub fn after(self, statement: &str) -> Self {
        let words = statement.split(|c: char| c.is_whitespace() || c == ';').filter(|word| !word.is_empty());
        let words: Vec<String> = words.take(3).map(str::to_ascii_lowercase).collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match (self, &words[..]) {
            (Self::None, ["begin"] | ["begin" | "start", "transaction" | "tran" | "work" | "isolation", ..]) => {
                Self::Written
            }
            (Self::Written, ["commit" | "rollback" | "end", rest @ ..]) if !rest.contains(&"to") => Self::None,
            _ => self,
        }
    }
}

impl Odbc {
    pub(super) fn step(&mut self, step: Step, watch: &Watch) -> Result<()> {
        let (save, undo, release) = match self.dialect {
            Dialect::SqlServer => {
                ("IF @@TRANCOUNT = 0 BEGIN TRANSACTION; SAVE TRANSACTION", "ROLLBACK TRANSACTION", None)
            }
            // Oracle has no RELEASE, and a name may be used again without it.
            Dialect::Standard => ("SAVEPOINT", "ROLLBACK TO SAVEPOINT", None),
            _ => ("SAVEPOINT", "ROLLBACK TO SAVEPOINT", Some("RELEASE SAVEPOINT")),
        };
        let (commands, number) = match step {
            Step::Begin(isolation) => return self.begin(isolation, watch),
            Step::Commit => return self.commit(watch),
            Step::Rollback => return self.end(CompletionType::Rollback, watch),
            Step::Save(number) => ([Some(save), None], number),
            Step::Undo(number) => ([Some(undo), release], number),
            Step::Keep(number) => ([release, None], number),
        };
        commands
            .into_iter()
            .flatten()
            .try_for_each(|command| self.execute(&format!("{command} rowmill_{number}"), watch))
    }

    fn begin(&mut self, isolation: Option<Isolation>, watch: &Watch) -> Result<()> {
        // ODBC numbers the levels by bits. Few servers of other kinds have more than two of them.
        let level = isolation.map(|isolation| match (isolation, self.dialect) {
            (Isolation::ReadUncommitted, Dialect::SqlServer | Dialect::MySql) => 1,
            (Isolation::ReadUncommitted | Isolation::ReadCommitted, _) => 2,
            (Isolation::Snapshot, Dialect::SqlServer) | (Isolation::Serializable, _) | (_, Dialect::Standard) => 8,
            (Isolation::RepeatableRead | Isolation::Snapshot, _) => 4,
        });
        let replaced = level.map(|level| self.connection.replace_isolation(level)).transpose()?;
        self.connection.set_autocommit(false)?;
        self.transaction = Transaction::Ours(replaced);
        if self.dialect == Dialect::PostgreSql { self.execute("SAVEPOINT rowmill", watch) } else { Ok(()) }
    }

    fn commit(&mut self, watch: &Watch) -> Result<()> {
        // After an error, PostgreSQL or its driver may have rolled back, and both would still accept a commit.
        if self.dialect == Dialect::PostgreSql && matches!(self.transaction, Transaction::Ours(_)) {
            self.execute("RELEASE SAVEPOINT rowmill", watch).map_err(|problem| match problem.code {
                codes::SQL => {
                    Diagnostic::error(codes::SQL, "the transaction has ended, or was rolled back after an error")
                }
                _ => problem,
            })?;
        }
        self.end(CompletionType::Commit, watch)
    }

    fn commit_in_driver(&mut self, watch: &Watch) -> Result<()> {
        let connection = self.connection.clone();
        let commit = Pending::start(move || connection.end_transaction(CompletionType::Commit));
        let answer = commit.wait(watch).or_else(|ended| commit.wait(&Watch::default().within(GRACE)).or(Err(ended)));
        match answer {
            Ok(Err(lost)) if lost.code == codes::CONNECTION_LOST => Err(in_doubt(&lost)),
            Ok(answer) => answer,
            Err(ended) => {
                self.connection.abandon();
                self.transaction = Transaction::None;
                Err(in_doubt(&ended))
            }
        }
    }

    fn end(&mut self, how: CompletionType, watch: &Watch) -> Result<()> {
        match self.transaction {
            Transaction::None => {}
            Transaction::Written => {
                self.execute(if how == CompletionType::Commit { "COMMIT" } else { "ROLLBACK" }, watch)?
            }
            Transaction::Ours(replaced) => {
                match how {
                    CompletionType::Commit => self.commit_in_driver(watch)?,
                    CompletionType::Rollback => self.connection.end_transaction(how)?,
                }
                self.connection.set_autocommit(true)?;
                replaced.map(|level| self.connection.replace_isolation(level)).transpose()?;
            }
        }
        self.transaction = Transaction::None;
        Ok(())
    }
}

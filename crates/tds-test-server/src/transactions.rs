//! Transactions, savepoints, and the one lock that writers share.

use std::time::{Duration, Instant};

use crate::channel::Output;
use crate::reply::Change;
use crate::session::Session;
use crate::tokens::{Token, has};
use crate::{Result, Stop};

/// What the client knows a transaction by.
const DESCRIPTOR: [u8; 8] = [1, 0, 0, 0, 0, 0, 0, 0];

/// The transaction of a session. SQLite's own begins only with the first write, so that it need not upgrade a lock.
#[derive(Default)]
pub struct Transaction {
    /// `@@TRANCOUNT`.
    pub depth: usize,
    /// The name of the outermost BEGIN.
    name: Option<String>,
    /// SQLite knows each savepoint by its position.
    savepoints: Vec<String>,
}

impl Session {
    /// Runs a BEGIN, a COMMIT, a ROLLBACK or a SAVE.
    pub fn transact(&mut self, tokens: &[Token]) -> Result<()> {
        let name = tokens.get(2).and_then(Token::name).map(str::to_lowercase);
        let own = &mut self.transaction;
        if has(tokens, 0, "begin") {
            own.depth += 1;
            if own.depth == 1 {
                own.name = name;
                self.reply.change(Change::Begin, Vec::new().counted(1, &DESCRIPTOR).counted(1, &[]));
            }
        } else if own.depth == 0 {
            return Err(Stop::Error(3902, "The request has no corresponding BEGIN TRANSACTION.".to_owned()));
        } else if has(tokens, 0, "save") {
            own.savepoints.extend(name);
            if !self.store.is_autocommit() {
                self.store.execute_batch(&format!("SAVEPOINT s{}", own.savepoints.len() - 1))?;
            }
        } else if has(tokens, 0, "commit") && own.depth > 1 {
            own.depth -= 1;
        } else if has(tokens, 0, "commit") {
            self.end_transaction(Change::Commit)?;
        } else if let Some(name) = name.filter(|name| Some(name) != own.name.as_ref()) {
            let unknown =
                || Stop::Error(6401, format!("Cannot roll back {name}. No savepoint of that name was found."));
            let position = own.savepoints.iter().rposition(|known| *known == name).ok_or_else(unknown)?;
            own.savepoints.truncate(position + 1);
            if !self.store.is_autocommit() {
                self.store.execute_batch(&format!("ROLLBACK TO s{position}"))?;
            }
        } else {
            self.end_transaction(Change::Rollback)?;
        }
        Ok(())
    }

    /// Commits or rolls back the transaction, if there is one.
    pub fn end_transaction(&mut self, how: Change) -> Result<()> {
        if !self.store.is_autocommit() {
            self.store.execute_batch(if matches!(how, Change::Commit) { "COMMIT" } else { "ROLLBACK" })?;
        }
        if std::mem::take(&mut self.transaction).depth > 0 {
            self.reply.change(how, Vec::new().counted(1, &[]).counted(1, &DESCRIPTOR));
        }
        self.unlock();
        Ok(())
    }

    /// Waits for the right to write, which lasts to the end of the transaction or else of the statement.
    pub fn lock(&mut self) -> Result<()> {
        let (shared, id) = (self.shared.clone(), self.id);
        shared.state.lock().waiting.push(id);
        let taken = self.wait_until(|| *shared.state.lock().writer.get_or_insert(id) == id);
        shared.state.lock().waiting.retain(|&waiting| waiting != id);
        taken?;
        if self.transaction.depth > 0 && self.store.is_autocommit() {
            let savepoints = (0..self.transaction.savepoints.len()).map(|position| format!("SAVEPOINT s{position};"));
            self.store.execute_batch(&format!("BEGIN IMMEDIATE; {}", savepoints.collect::<String>()))?;
        }
        Ok(())
    }

    /// Lets others write, unless a transaction is open.
    pub fn unlock(&mut self) {
        self.shared.state.lock().writer.take_if(|&mut writer| writer == self.id && self.store.is_autocommit());
    }

    /// Lets time pass, as WAITFOR does.
    pub fn pause(&self, time: Duration) -> Result<()> {
        let start = Instant::now();
        self.wait_until(|| start.elapsed() >= time)
    }

    /// Waits, unless the client speaks. In the midst of a request it can only be asking for its end.
    fn wait_until(&self, mut is_over: impl FnMut() -> bool) -> Result<()> {
        while !is_over() {
            self.socket.set_read_timeout(Some(Duration::from_millis(5)))?;
            let has_spoken = self.socket.peek(&mut [0]).is_ok();
            self.socket.set_read_timeout(None)?;
            if has_spoken {
                return Err(Stop::Abort);
            }
        }
        Ok(())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        drop(self.end_transaction(Change::Rollback));
    }
}

//! Tries work under a savepoint, and so picks out the rows that a server refuses.

use std::ops::Range;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_tsql::{Dialect, Sql};

use crate::{Connection, Refusal, Reply, Step, Watch, codes};

/// The savepoint of one attempt. A flow inside a package's transaction has the one before it.
const ATTEMPT: u32 = 2;

impl Connection<'_> {
    /// Runs a statement whose failure leaves an open transaction usable, as on SQL Server. PostgreSQL needs a savepoint.
    pub fn alone(&mut self, sql: &Sql, run: impl FnOnce(&mut Self) -> Result<Reply>) -> Result<Reply> {
        if self.dialect() != Dialect::PostgreSql
            || !self.session.in_transaction(&self.watch)?
            || rowmill_tsql::steers_transaction(&sql.render(|_| String::new()))
        {
            return run(self);
        }
        self.session.transact(Step::Save(ATTEMPT), &self.watch)?;
        let reply = run(self).inspect_err(|_| drop(self.session.transact(Step::Undo(ATTEMPT), &Watch::brief())))?;
        self.session.transact(Step::Keep(ATTEMPT), &self.watch).map(|()| reply)
    }

    /// Does some work inside an open transaction, and takes it back if a row is refused.
    pub fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Refusal>) -> Result<(), Refusal> {
        self.session.transact(Step::Save(ATTEMPT), &self.watch)?;
        let Err(mut refusal) = work(self) else { return Ok(self.session.transact(Step::Keep(ATTEMPT), &self.watch)?) };
        if refusal.is_of_row()
            && let Err(problem) = self.session.transact(Step::Undo(ATTEMPT), &self.watch)
        {
            if problem.code != codes::SQL {
                return Err(problem.into());
            }
            refusal.problem.code = codes::SQL;
            refusal.problem.message += "; that ended the whole transaction, so the other rows cannot go on";
        }
        Err(refusal)
    }

    /// Sends `len` rows, in order and in few statements, but for those that the server refuses. Each of those goes to
    /// `refused`, in order, with the server's reason. `send` is given ranges of the rows, some more than once.
    pub fn isolate(
        &mut self,
        len: usize,
        mut send: impl FnMut(&mut Self, Range<usize>) -> Result<(), Refusal>,
        mut refused: impl FnMut(usize, Diagnostic) -> Result<()>,
    ) -> Result<()> {
        let mut left: Vec<Range<usize>> = std::iter::once(0..len).collect();
        while let Some(Range { start, end }) = left.pop() {
            if start == end {
                continue;
            }
            let Err(refusal) = self.attempt(|connection| send(connection, start..end)) else { continue };
            let suspect = refusal.row.map(|row| start + row as usize).filter(|&row| row < end);
            match suspect {
                _ if !refusal.is_of_row() => return Err(refusal.problem),
                _ if end - start == 1 => refused(start, refusal.problem)?,
                // What follows is halved too, or each of many bad rows would cost sending all the rest.
                Some(row) => {
                    let middle = (row + 1).midpoint(end);
                    left.extend([middle..end, row + 1..middle, row..row + 1, start..row]);
                }
                None => left.extend([start.midpoint(end)..end, start..start.midpoint(end)]),
            }
        }
        Ok(())
    }

    /// The same for rows that may need later ones, as a child needs its parent. Those that are refused are tried
    /// again, backwards and forwards in turn, for as long as that gets any in.
    pub fn isolate_related(
        &mut self,
        len: usize,
        mut send: impl FnMut(&mut Self, Range<usize>) -> Result<(), Refusal>,
        mut refused: impl FnMut(usize, Diagnostic) -> Result<()>,
    ) -> Result<()> {
        let (mut left, mut tried) = (Vec::new(), len);
        self.isolate(len, &mut send, |row, reason| {
            left.push((row, reason));
            Ok(())
        })?;
        while left.len() < tried {
            tried = left.len();
            for (row, _) in std::mem::take(&mut left).into_iter().rev() {
                match self.attempt(|connection| send(connection, row..row + 1)) {
                    Ok(()) => {}
                    Err(refusal) if refusal.is_of_row() => left.push((row, refusal.problem)),
                    Err(refusal) => return Err(refusal.problem),
                }
            }
        }
        left.sort_by_key(|&(row, _)| row);
        left.into_iter().try_for_each(|(row, reason)| refused(row, reason))
    }
}

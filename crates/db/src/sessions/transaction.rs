//! The transaction of a container whose TransactionOption is Required.

use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};

use super::Pin;
use crate::{Isolation, Session, Step, Watch, codes};

/// One session in each database that the container's tasks use. There is no coordinator: they commit in turn.
pub struct Transaction {
    isolation: Option<Isolation>,
    members: Mutex<Vec<Member>>,
}

struct Member {
    identity: String,
    pin: Arc<Pin>,
    has_begun: bool,
}

impl Transaction {
    /// A transaction that no database has joined yet.
    pub fn new(isolation: Option<Isolation>) -> Self {
        Self { isolation, members: Mutex::default() }
    }

    /// The place of its session in a database, which is the retained one if that is the first to ask.
    pub(super) fn pin(&self, identity: &str, retained: Option<Arc<Pin>>) -> Arc<Pin> {
        let mut members = self.members.lock();
        if let Some(member) = members.iter().find(|member| member.identity == identity) {
            return member.pin.clone();
        }
        let pin = retained.unwrap_or_default();
        members.push(Member { identity: identity.to_owned(), pin: pin.clone(), has_begun: false });
        pin
    }

    /// Begins it on that session, or sees that it is still open there.
    pub(super) fn join(&self, identity: &str, session: &mut dyn Session, watch: &Watch) -> Result<()> {
        let is_own = |member: &&mut Member| member.identity == identity;
        if self.members.lock().iter_mut().find(is_own).is_some_and(|member| member.has_begun) {
            return still_open(identity, session, watch);
        }
        session.transact(Step::Begin(self.isolation), watch)?;
        self.members.lock().iter_mut().filter(is_own).for_each(|member| member.has_begun = true);
        Ok(())
    }

    /// Commits each database in turn. After a failure the rest are rolled back, and the error names those before it.
    pub fn commit(&self, watch: &Watch) -> Result<()> {
        let mut committed = Vec::new();
        while let Some(Member { identity, pin, .. }) = self.next_member() {
            let commit = |session: &mut dyn Session| {
                still_open(&identity, session, watch).and_then(|()| session.transact(Step::Commit, watch))
            };
            if let Err(mut problem) =
                pin.lease(watch, || Err(ended(&identity))).and_then(|mut lease| commit(&mut *lease))
            {
                self.members.lock().push(Member { identity, pin, has_begun: true });
                self.roll_back();
                if !committed.is_empty() {
                    problem.message += &format!("; the transaction had been committed in {}", committed.join(" and "));
                }
                return Err(problem);
            }
            committed.push(identity);
        }
        Ok(())
    }

    /// Rolls each database back. A server that cannot be told does so by itself when the session closes.
    pub fn roll_back(&self) {
        let watch = Watch::brief();
        while let Some(Member { identity, pin, .. }) = self.next_member() {
            let lease = pin.lease(&watch, || Err(ended(&identity)));
            _ = lease.and_then(|mut lease| lease.transact(Step::Rollback, &watch));
        }
    }

    fn next_member(&self) -> Option<Member> {
        let mut members = self.members.lock();
        members.retain(|member| member.has_begun);
        (!members.is_empty()).then(|| members.remove(0))
    }
}

fn still_open(identity: &str, session: &mut dyn Session, watch: &Watch) -> Result<()> {
    if session.in_transaction(watch)? { Ok(()) } else { Err(ended(identity)) }
}

fn ended(identity: &str) -> Diagnostic {
    Diagnostic::error(codes::SQL, format!("the transaction in {identity} was ended by a statement or by the server"))
        .help("take COMMIT and ROLLBACK out of the tasks inside it")
}

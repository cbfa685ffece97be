//! The transaction of a container whose TransactionOption is Required.

use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};

use super::Pin;
use super::lease::Owner;
use crate::{Isolation, Session, Step, Watch, codes};

/// One session in each database that the container's tasks use. There is no coordinator: they commit in turn.
pub struct Transaction {
    pub(super) owner: Owner,
    isolation: Option<Isolation>,
    members: Mutex<Vec<Member>>,
}

struct Member {
    identity: String,
    pin: Arc<Pin>,
    has_begun: bool,
}

impl Transaction {
    /// A container's transaction, which no database has joined yet.
    pub fn new(container: &str, isolation: Option<Isolation>) -> Self {
        Self { owner: container.into(), isolation, members: Mutex::default() }
    }

    /// The databases that its tasks have named so far.
    pub fn databases(&self) -> Vec<String> {
        self.members.lock().iter().map(|member| member.identity.clone()).collect()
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
        if session.in_transaction(watch)? {
            let message =
                format!("the transaction of `{}` cannot begin: its retained session has one open", self.owner);
            return Err(Diagnostic::error(codes::SQL, message).help("use either BEGIN TRAN or TransactionOption"));
        }
        session.transact(Step::Begin(self.isolation), watch)?;
        self.members.lock().iter_mut().filter(is_own).for_each(|member| member.has_begun = true);
        Ok(())
    }

    /// Commits each database in turn. After a failure the rest are rolled back, and the error names those before it.
    pub fn commit(&self, watch: &Watch) -> Result<()> {
        let (members, mut committed) = (self.begun(), Vec::new());
        let lease = |(identity, pin): &(String, Arc<Pin>)| pin.lease(Some(&self.owner), watch, || Err(ended(identity)));
        // Nothing is committed if it is known already that some of it cannot be.
        let ready = members.iter().try_for_each(|member| still_open(&member.0, &mut *lease(member)?, watch));
        let commit = |member| lease(member)?.transact(Step::Commit, watch).map(|()| committed.push(member.0.as_str()));
        let result = ready.and_then(|()| members.iter().try_for_each(commit));
        self.members.lock().iter_mut().for_each(|member| member.has_begun &= !committed.contains(&&*member.identity));
        self.roll_back();
        result.map_err(|mut problem| {
            if !committed.is_empty() {
                problem.code = codes::PARTLY_COMMITTED;
                problem.message += &format!("; the transaction had been committed in {}", committed.join(" and "));
            }
            problem
        })
    }

    /// Rolls each database back, and lets its session go. A server that cannot be told does so when the session closes.
    pub fn roll_back(&self) {
        let watch = Watch::brief();
        for (identity, pin) in self.begun() {
            let lease = pin.lease(Some(&self.owner), &watch, || Err(ended(&identity)));
            _ = lease.and_then(|mut lease| lease.transact(Step::Rollback, &watch));
        }
        std::mem::take(&mut *self.members.lock()).iter().for_each(|member| member.pin.release(&self.owner));
    }

    fn begun(&self) -> Vec<(String, Arc<Pin>)> {
        let members = self.members.lock();
        members.iter().filter(|member| member.has_begun).map(|own| (own.identity.clone(), own.pin.clone())).collect()
    }
}

fn still_open(identity: &str, session: &mut dyn Session, watch: &Watch) -> Result<()> {
    if session.in_transaction(watch)? { Ok(()) } else { Err(ended(identity)) }
}

fn ended(identity: &str) -> Diagnostic {
    Diagnostic::error(codes::SQL, format!("the transaction in {identity} was ended by a statement or by the server"))
        .help("take COMMIT and ROLLBACK out of the tasks inside it")
}

//! Lends sessions, and takes them back.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use rowmill_diagnostic::{Diagnostic, Result};

use crate::{Session, Step, Watch, codes};

/// Firewalls and servers drop idle connections without a word, so only a recent one is used again.
const FRESH: Duration = Duration::from_secs(30);
/// No server restarts in less time. A session that has been idle for longer is tried before it is lent.
const UNTRIED: Duration = Duration::from_millis(500);

/// Sessions that no task has.
#[derive(Default)]
pub struct Pool(Mutex<Vec<Idle>>);

/// One of them, after its database and the time that it came back.
type Idle = (String, Instant, Box<dyn Session>);

/// The place of one session that is never replaced, since what it holds would be lost in silence.
#[derive(Default)]
pub struct Pin {
    state: Mutex<Pinned>,
    returned: Condvar,
}

#[derive(Default)]
struct Pinned {
    is_lent: bool,
    /// The session, if it has been opened and is not lent.
    session: Option<Box<dyn Session>>,
    /// The transaction that it is kept for.
    owner: Option<Owner>,
}

/// The name of the container that started a transaction. Its address tells one transaction from another.
pub type Owner = Arc<str>;

/// A session, which goes back when this is dropped.
pub struct Lease {
    session: Option<Box<dyn Session>>,
    home: Home,
}

enum Home {
    Pool(Arc<Pool>, String),
    Pin(Arc<Pin>),
}

impl Pool {
    pub fn lease(
        self: &Arc<Self>,
        identity: &str,
        connect: impl FnOnce() -> Result<Box<dyn Session>>,
    ) -> Result<Lease> {
        let mut idle = self.0.lock();
        idle.retain(|(_, since, _)| since.elapsed() < FRESH);
        let found = idle.iter().rposition(|(own, ..)| own == identity).map(|at| idle.remove(at));
        drop(idle);
        let found = found.and_then(|(_, since, mut session)| {
            (since.elapsed() < UNTRIED || session.reset(&Watch::brief())).then_some(session)
        });
        Ok(Lease {
            session: Some(found.map_or_else(connect, Ok)?),
            home: Home::Pool(self.clone(), identity.to_owned()),
        })
    }
}

impl Pin {
    /// Waits for the session. A task that is in no transaction, or in another, waits until its transaction has ended.
    pub fn lease(
        self: &Arc<Self>,
        owner: Option<&Owner>,
        watch: &Watch,
        connect: impl FnOnce() -> Result<Box<dyn Session>>,
    ) -> Result<Lease> {
        let mut state = self.state.lock();
        loop {
            let other = state.owner.as_ref().filter(|own| owner.is_none_or(|owner| !Arc::ptr_eq(own, owner)));
            if !state.is_lent && other.is_none() {
                break;
            }
            watch.cancellation.check()?;
            let is_stuck = watch.is_stuck.as_ref().is_some_and(|is_stuck| is_stuck());
            if let Some(other) = other.filter(|_| is_stuck && !state.is_lent) {
                let message =
                    format!("it would wait for ever for its retained session, which the transaction of `{other}` has");
                return Err(Diagnostic::error(codes::DEADLOCK, message)
                    .help("let the task join that transaction, or give it a connection of its own"));
            }
            self.returned.wait_for(&mut state, Watch::POLL);
        }
        (state.is_lent, state.owner) = (true, owner.cloned());
        let mut lease = Lease { session: state.session.take(), home: Home::Pin(self.clone()) };
        drop(state);
        lease.session = Some(lease.session.take().map_or_else(connect, Ok)?);
        Ok(lease)
    }

    /// Frees it for others, if this transaction has it.
    pub fn release(&self, owner: &Owner) {
        self.state.lock().owner.take_if(|own| Arc::ptr_eq(own, owner));
        self.returned.notify_all();
    }

    /// If no task has it and a transaction is open on it, the container that started that, if one did.
    pub fn idle_transaction(&self) -> Option<Option<Owner>> {
        let mut state = self.state.lock();
        state.session.as_mut()?.in_transaction(&Watch::brief()).ok()?.then(|| state.owner.clone())
    }

    /// Closes the session unless a container's transaction has it, and says whether that rolled anything back.
    pub fn close(&self) -> bool {
        let mut state = self.state.lock();
        let is_free = state.owner.is_none();
        let Some(mut session) = state.session.take_if(|_| is_free) else { return false };
        let was_open = matches!(session.in_transaction(&Watch::brief()), Ok(true));
        if was_open {
            // The server frees its locks sooner if it is told.
            _ = session.transact(Step::Rollback, &Watch::brief());
        }
        was_open
    }
}

impl Deref for Lease {
    type Target = dyn Session;

    fn deref(&self) -> &Self::Target {
        self.session.as_deref().expect("a lease is handed out with its session")
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.session.as_deref_mut().expect("a lease is handed out with its session")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        match (&mut self.home, self.session.take()) {
            (Home::Pin(pin), session) => {
                let mut state = pin.state.lock();
                (state.is_lent, state.session) = (false, session);
                pin.returned.notify_all();
            }
            (Home::Pool(pool, identity), Some(mut session)) => {
                let watch = Watch::brief();
                if matches!(session.in_transaction(&watch), Ok(false)) && session.reset(&watch) {
                    pool.0.lock().push((std::mem::take(identity), Instant::now(), session));
                }
            }
            (Home::Pool(..), None) => {}
        }
    }
}

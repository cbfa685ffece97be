//! Lends sessions, and takes them back.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use rowmill_diagnostic::Result;

use crate::{Session, Watch};

/// Firewalls and servers drop idle connections without a word, so only a recent one is used again.
const FRESH: Duration = Duration::from_secs(30);

/// Sessions that no task has.
#[derive(Default)]
pub struct Pool(Mutex<Vec<Idle>>);

/// One of them, after its database and the time that it came back.
type Idle = (String, Instant, Box<dyn Session>);

/// The place of one session that is never replaced, since what it holds would be lost in silence.
#[derive(Default)]
pub struct Pin {
    /// Whether it is lent, and otherwise the session if it has been opened.
    state: Mutex<(bool, Option<Box<dyn Session>>)>,
    returned: Condvar,
}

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
        let found = idle.iter().rposition(|(own, ..)| own == identity).map(|at| idle.remove(at).2);
        drop(idle);
        Ok(Lease {
            session: Some(found.map_or_else(connect, Ok)?),
            home: Home::Pool(self.clone(), identity.to_owned()),
        })
    }
}

impl Pin {
    pub fn lease(self: &Arc<Self>, watch: &Watch, connect: impl FnOnce() -> Result<Box<dyn Session>>) -> Result<Lease> {
        let mut state = self.state.lock();
        while state.0 {
            watch.cancellation.check()?;
            self.returned.wait_for(&mut state, Watch::POLL);
        }
        state.0 = true;
        let mut lease = Lease { session: state.1.take(), home: Home::Pin(self.clone()) };
        drop(state);
        lease.session = Some(lease.session.take().map_or_else(connect, Ok)?);
        Ok(lease)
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
                *pin.state.lock() = (false, session);
                pin.returned.notify_one();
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

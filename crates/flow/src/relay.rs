//! State that passes from each piece of a source to the next.

use parking_lot::{Condvar, Mutex, MutexGuard};

/// State that the jobs of a source take in turn, such as where the previous piece ended.
///
/// A job waits for its turn, so it should do what it can beforehand, and little during the turn.
#[derive(Default)]
pub struct Relay<T> {
    state: Mutex<(u64, T)>,
    passed: Condvar,
}

/// One job's turn at a [`Relay`]. Dropping it unused passes the state on as it is.
pub struct Leg<'a, T> {
    relay: &'a Relay<T>,
    number: u64,
}

impl<T> Relay<T> {
    /// A relay whose first leg gets `state`.
    pub fn new(state: T) -> Self {
        Self { state: Mutex::new((0, state)), passed: Condvar::new() }
    }

    /// The leg with this number. Legs are numbered from 0, and each must be taken once.
    pub fn leg(&self, number: u64) -> Leg<'_, T> {
        Leg { relay: self, number }
    }
}

impl<T> Leg<'_, T> {
    /// Waits for the earlier legs, then works on the state.
    pub fn run<R>(self, work: impl FnOnce(&mut T) -> R) -> R {
        let mut state = self.wait();
        let result = work(&mut state.1);
        // Passed on under the same lock, the turn finds a job that was spinning on that lock still awake.
        self.pass(state);
        std::mem::forget(self);
        result
    }

    fn pass(&self, mut state: MutexGuard<(u64, T)>) {
        state.0 += 1;
        drop(state);
        self.relay.passed.notify_all();
    }

    fn wait(&self) -> MutexGuard<'_, (u64, T)> {
        let mut state = self.relay.state.lock();
        self.relay.passed.wait_while(&mut state, |(turn, _)| *turn != self.number);
        state
    }
}

impl<T> Drop for Leg<'_, T> {
    fn drop(&mut self) {
        self.pass(self.wait());
    }
}

//! Tells when no task of a run can go on, so that a wait for the run's own lock does not last for ever.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A task that is held up says so many times within this.
const STALL: Duration = Duration::from_millis(500);
/// No task is at work between the end of one and the start of the next, which never takes this long.
const CALM: Duration = Duration::from_secs(2);

/// The tasks that have started and not ended, and when that last changed.
pub struct Activity(Mutex<(Vec<Arc<Effort>>, Instant)>);

/// How one task is getting on.
#[derive(Default)]
pub struct Effort {
    stalled: Mutex<Option<Instant>>,
    /// The number of handlers and child packages that it waits for.
    delegates: AtomicU32,
}

/// Does something when it is dropped.
struct Until<F: FnMut()>(F);

impl<F: FnMut()> Drop for Until<F> {
    fn drop(&mut self) {
        self.0();
    }
}

impl Activity {
    pub fn new() -> Self {
        Self(Mutex::new((Vec::new(), Instant::now())))
    }

    /// Counts a task as at work until the result is dropped.
    pub fn begin(&self, effort: Arc<Effort>) -> impl Sized {
        let change = |how: &dyn Fn(&mut Vec<Arc<Effort>>)| {
            let (efforts, changed) = &mut *self.0.lock();
            how(efforts);
            *changed = Instant::now();
        };
        change(&|efforts| efforts.push(effort.clone()));
        Until(move || change(&|efforts| efforts.retain(|own| !Arc::ptr_eq(own, &effort))))
    }

    /// Notes that a task is held up by another session, and says whether every task is.
    pub fn stall(&self, effort: &Effort) -> bool {
        *effort.stalled.lock() = Some(Instant::now());
        let (efforts, changed) = &*self.0.lock();
        let waits = |own: &Arc<Effort>| {
            own.delegates.load(SeqCst) > 0 || own.stalled.lock().is_some_and(|since| since.elapsed() < STALL)
        };
        changed.elapsed() > CALM && efforts.iter().all(waits)
    }
}

impl Effort {
    /// Says that the task only waits for other tasks, until the result is dropped.
    pub fn delegate(&self) -> impl Sized {
        self.delegates.fetch_add(1, SeqCst);
        Until(|| _ = self.delegates.fetch_sub(1, SeqCst))
    }
}

//! A request to stop, and a time by which to have stopped.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rowmill_diagnostic::{Diagnostic, Result};

/// Tells work when to stop. Work looks at it between its steps.
#[derive(Debug, Clone, Default)]
pub struct Cancellation {
    /// Set by whoever wants the whole run to stop, such as a signal handler.
    pub requested: Arc<AtomicBool>,
    /// The deadline of this work, and the earliest of the work around it.
    own: Option<Instant>,
    inherited: Option<Instant>,
}

impl Cancellation {
    /// The code of the error that cancelled work ends with.
    pub const CODE: &str = "cancelled";
    /// How often work that waits should look.
    pub const POLL: Duration = Duration::from_millis(50);

    /// Stops the whole run.
    pub fn request(&self) {
        self.requested.store(true, Relaxed);
    }

    /// The same for some work that must also end within `timeout` from now.
    #[must_use]
    pub fn within(&self, timeout: Option<Duration>) -> Self {
        let own = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Self { requested: self.requested.clone(), own, inherited: self.own.into_iter().chain(self.inherited).min() }
    }

    fn is_stopped_from_outside(&self) -> bool {
        self.requested.load(Relaxed) || self.inherited.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Whether this work's own time is up, and nothing else has stopped it.
    pub fn has_expired(&self) -> bool {
        self.own.is_some_and(|deadline| Instant::now() >= deadline) && !self.is_stopped_from_outside()
    }

    /// An error once the work should stop.
    pub fn check(&self) -> Result<()> {
        let stopped = self.has_expired() || self.is_stopped_from_outside();
        if stopped { Err(Diagnostic::error(Self::CODE, "the run was cancelled")) } else { Ok(()) }
    }

    /// Waits, unless the work should stop first.
    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let start = Instant::now();
        while let Some(left) = duration.checked_sub(start.elapsed()) {
            self.check()?;
            std::thread::sleep(left.min(Self::POLL));
        }
        self.check()
    }
}

//! Keeps an eye on a wait for a server: ends it when it should end, and reports a long one for a lock.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Cancellation;

use crate::codes;

/// How long a lock is waited for before that is reported, and again after each report.
const PATIENCE: Duration = Duration::from_secs(5);

type Shared<F> = Option<Arc<F>>;

/// What a session tells of its waits. The default one lets them last, and reports nothing.
#[derive(Clone, Default)]
pub struct Watch {
    /// Stops the wait with the run, or with its task.
    pub cancellation: Cancellation,
    /// The longest that one wait may last.
    pub timeout: Option<Duration>,
    /// Takes warnings.
    pub warn: Shared<dyn Fn(Diagnostic) + Send + Sync>,
    /// Hears that the task is held up by another session, and says whether all the rest of the run is too.
    pub is_stuck: Shared<dyn Fn() -> bool + Send + Sync>,
    /// Gives an error if a lock that is waited for will never be free.
    pub(crate) deadlock: Shared<dyn Fn() -> Result<()> + Send + Sync>,
    /// Gives an error once the flow has no more use for the answer.
    pub(crate) wanted: Shared<dyn Fn() -> Result<()> + Send + Sync>,
    /// Asks the server who holds the lock that the session waits for, if it waits for one.
    pub(crate) blocker: Shared<dyn Fn() -> Option<String> + Send + Sync>,
    /// How many times [`PATIENCE`] the present wait will have lasted when it is next looked into.
    next_look: Arc<AtomicU64>,
}

impl Watch {
    /// How often a session that waits should say so.
    pub const POLL: Duration = Cancellation::POLL;

    /// One for tidying up, which goes on after a cancellation but must not hold up the end of a run.
    pub fn brief() -> Self {
        Self::default().within(1)
    }

    /// The same with a time-out in seconds, as packages give it. 0 is none.
    #[must_use]
    pub fn within(&self, seconds: u32) -> Self {
        Self { timeout: (seconds > 0).then(|| Duration::from_secs(seconds.into())), ..self.clone() }
    }

    /// Says that one wait for the server has lasted this long. An error means that it should end.
    pub fn waited(&self, time: Duration) -> Result<()> {
        self.look(time, || self.blocker.as_ref().and_then(|ask| ask()))
    }

    /// The same for a wait that is known to be for a lock, which `holder` has.
    pub fn blocked(&self, time: Duration, holder: &str) -> Result<()> {
        self.deadlock.as_ref().map_or(Ok(()), |deadlock| deadlock())?;
        self.look(time, || Some(holder.to_owned()))
    }

    fn look(&self, time: Duration, holder: impl FnOnce() -> Option<String>) -> Result<()> {
        self.cancellation.check()?;
        self.wanted.as_ref().map_or(Ok(()), |wanted| wanted())?;
        if let Some(limit) = self.timeout.filter(|&limit| time >= limit) {
            let cause = holder().map(|holder| format!(": it waited for a lock held by {holder}")).unwrap_or_default();
            let message = format!("the server did not answer within {} s{cause}", limit.as_secs());
            return Err(Diagnostic::error(codes::TIMEOUT, message).help("raise the time-out; 0 waits for ever"));
        }
        let lasted = time.as_secs() / PATIENCE.as_secs();
        if lasted == 0 {
            self.next_look.store(1, Relaxed);
        } else if lasted >= self.next_look.load(Relaxed) {
            self.next_look.store(lasted * 4, Relaxed);
            if let Some((warn, holder)) = self.warn.as_ref().and_then(|warn| Some((warn, holder()?))) {
                let message = format!("waiting for a lock for {} s now; it is held by {holder}", time.as_secs());
                warn(Diagnostic::warning("lock-wait", message).help("the run goes on once that transaction ends"));
            }
        }
        Ok(())
    }

    /// Waits for a future of an asynchronous driver, inside its runtime. On an error the future has been dropped.
    pub async fn over<T>(&self, future: impl Future<Output = T>) -> Result<T> {
        let (mut future, start) = (pin!(future), Instant::now());
        loop {
            match tokio::time::timeout(Self::POLL, &mut future).await {
                Ok(value) => return Ok(value),
                Err(_) => self.waited(start.elapsed())?,
            }
        }
    }
}

//! What signals do to a run: Ctrl-C and SIGTERM stop it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use rowmill_flow::Cancellation;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::Exit;

/// How long a run has to clean up. One that waits on a pipe or a dead share is then ended, which loses nothing.
pub const GRACE: Duration = Duration::from_millis(1500);
/// The same on a cluster, where the request is passed from worker to worker. It still reaches them if the process ends.
pub const CLUSTER_GRACE: Duration = Duration::from_secs(10);
/// One request can come as two signals: `timeout` sends one to the process, and another to its group.
const ECHO: Duration = Duration::from_millis(100);

/// The first signal asks the run to stop and clean up. A second ends the process at once.
pub fn cancel(cancellation: &Cancellation) {
    cancel_or(cancellation, GRACE, || {});
}

/// The same, with something to do if the run does not stop in time, just before the process is ended.
pub fn cancel_or(cancellation: &Cancellation, grace: Duration, give_up: impl FnOnce() + Send + 'static) {
    let (requested, is_heard) = (cancellation.requested.clone(), Arc::new(AtomicBool::new(false)));
    for signal in [SIGINT, SIGTERM] {
        // Without the handlers a signal kills the process, which loses nothing either.
        let _ = signal_hook::flag::register_conditional_shutdown(signal, Exit::Cancelled as i32, is_heard.clone())
            .and_then(|_| signal_hook::flag::register(signal, requested.clone()));
    }
    let _ = std::thread::Builder::new().spawn(move || {
        while !requested.load(Relaxed) {
            std::thread::sleep(Cancellation::POLL);
        }
        std::thread::sleep(ECHO);
        is_heard.store(true, Relaxed);
        std::thread::sleep(grace - ECHO);
        give_up();
        signal_hook::low_level::exit(Exit::Cancelled as i32)
    });
}

/// Has a write past the limit on the size of files fail, as on a full disk. It would otherwise kill the process.
pub fn survive_large_files() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}

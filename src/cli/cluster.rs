//! The commands' way to Temporal, in a build that has it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rowmill::remote::{self, Cluster, Outbox, Unit};
use rowmill::{Diagnostic, Options, Shelf};
use rowmill_cluster::{Address, Key, Room, Temporal};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::{Exit, complain, printable, say, summary};

fn open(address: &str) -> Result<(Temporal, String, bool), Diagnostic> {
    let address: Address =
        address.parse().map_err(|why| Diagnostic::error("usage", format!("the cluster's address: {why}")))?;
    let (name, temporal) =
        (address.to_string(), Temporal::connect(address, Key::find(super::state_folder().as_deref())?)?);
    temporal.has_workers().map(|has_workers| (temporal, name, has_workers))
}

/// Gives `run` the cluster at an address.
pub fn with<R>(
    address: &str,
    warn: impl Fn(&Diagnostic),
    run: impl FnOnce(Arc<dyn Cluster>) -> R,
) -> Result<R, Diagnostic> {
    let (temporal, name, has_workers) = open(address)?;
    if !has_workers {
        warn(
            &Diagnostic::warning("no-workers", format!("no worker is on {name}, so the run waits for one"))
                .help("start one with `rowmill worker`"),
        );
    }
    Ok(run(temporal.cluster()))
}

/// Works for it until a signal comes.
pub fn work(address: &str, [runs, units]: [usize; 2], shelf: Shelf, options: Options) -> Result<(), Diagnostic> {
    let (temporal, name, _) = open(address)?;
    let serve = move |unit: &Unit, cluster, outbox: &Arc<Outbox>| {
        say(printable(&format!("started: {}", unit.title)));
        let loaded =
            shelf.open(&unit.launch, options.clone()).inspect_err(|problems| problems.iter().for_each(complain));
        say(printable(&format!("{}: {}", summary::outcome(remote::serve(unit, loaded, cluster, outbox)), unit.title)));
    };
    let stop = Arc::<AtomicBool>::default();
    for signal in [SIGINT, SIGTERM] {
        // The second ends the process at once, and its units count as lost.
        _ = flag::register_conditional_shutdown(signal, Exit::Cancelled as i32, stop.clone())
            .and_then(|_| flag::register(signal, stop.clone()));
    }
    say(format!("Working on {name}."));
    temporal.work(Room { runs, units }, Arc::new(serve), &stop)
}

//! Runs parts of a package on other machines. It knows no way to reach them: that is a [`Cluster`]'s.
//!
//! A **unit** is a whole package, a child package, a pass of a parallel loop, or a slice of a flow. Its worker builds
//! the frames around it again, with copies of their variables, so handlers and logs work there as they would here.
//! Its events come back in [`Bulletin`]s and are told to this run's observer.

mod outbox;
mod replay;
mod send;
mod serve;
pub(crate) mod slices;
mod unit;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use rowmill_diagnostic::Result;
use rowmill_model::{Outcome, Package};

pub use self::outbox::{Line, Outbox};
pub(crate) use self::send::{Passes, child};
pub use self::serve::serve;
use self::unit::Work;
pub use self::unit::{Bulletin, Launch, Unit};
use crate::context::Context;
use crate::run::Run;
use crate::{Event, Observer, Options, Summary};

/// How many units may be inside each other. The last sends none on.
pub const LEVELS: usize = 4;

/// What finds a worker for a unit.
pub trait Cluster: Send + Sync {
    /// Tries a unit once, and gives `hear` its bulletins, each perhaps several times. It is cancelled once `stop` holds.
    fn run(&self, unit: &Unit, stop: &dyn Fn() -> bool, hear: &mut dyn FnMut(Bulletin) -> Result<()>) -> Result<Fate>;
}

/// What became of one try of a unit.
pub enum Fate {
    /// Its last bulletin says.
    Ended,
    /// It was cancelled, and did not answer.
    Cancelled,
    /// The worker of this name fell silent. It can no longer file a bulletin.
    Lost(String),
}

/// A run's place in a cluster.
pub(crate) struct Remote {
    cluster: Arc<dyn Cluster>,
    launch: Launch,
    /// That of the units that it sends.
    level: usize,
    /// The folder of the first package, which children are named from.
    folder: PathBuf,
    outbox: Option<Arc<Outbox>>,
    slice: Option<slices::Slice>,
    /// The tasks that have been said to stay here.
    kept: Mutex<BTreeSet<Vec<String>>>,
    /// The files that validation has found more than one use of.
    shared_files: Mutex<BTreeSet<PathBuf>>,
    /// The child packages that have run elsewhere, for the observer.
    children: Mutex<BTreeMap<PathBuf, Option<Arc<Package>>>>,
}

impl Remote {
    fn new(cluster: Arc<dyn Cluster>, launch: Launch, level: usize, package: &Package) -> Self {
        let (folder, (kept, shared_files, children)) = (package.file.with_file_name(""), Default::default());
        Self { cluster, launch, level, folder, outbox: None, slice: None, kept, shared_files, children }
    }

    /// Takes the path of each use of a file in a package.
    pub fn note_paths(&self, mut paths: Vec<PathBuf>) {
        paths.sort();
        self.shared_files.lock().extend(paths.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0].clone()));
    }
}

/// Has a cluster run a package, which is loaded here only to show how that goes.
pub fn run(
    package: Package,
    options: Options,
    launch: Launch,
    cluster: Arc<dyn Cluster>,
    observer: Arc<dyn Observer>,
) -> Summary {
    let (start, run) = (Instant::now(), Run::new(options, observer, false));
    let mask: Arc<dyn rowmill_flow::Mask> = run.secrets.clone();
    run.observer.event(Event::RunStarted(&mask));
    let remote = run.remote.get_or_init(|| Remote::new(cluster, launch, 0, &package));
    let unit = Unit::new(package.root.name.clone(), Work::Package, remote, [&package]);
    let stop = || run.options.engine.cancellation.check().is_err();
    let ended = send::until_ended(&unit, &stop, || replay::Replay::new(&run, remote, Some(&package), None));
    let outcome =
        ended.map(|ending| ending.map_or(Outcome::Cancelled, |ending| ending.outcome)).unwrap_or_else(|problem| {
            run.observer.event(Event::Problem(&problem));
            Outcome::Failure
        });
    run.summary(package.root.name, outcome, start.elapsed(), None)
}

impl Context {
    /// Whether this run is a unit that may yet be tried again.
    pub(crate) fn may_be_sent_again(&self) -> bool {
        self.outbox().is_some_and(Outbox::allows_retries)
    }

    pub(crate) fn outbox(&self) -> Option<&Outbox> {
        self.run.remote.get()?.outbox.as_deref()
    }
}

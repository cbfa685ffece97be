//! What all the packages and tasks of one run share.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Counters, Memory};
use rowmill_host::{Cache, CacheShape, Departure};
use rowmill_model::{Outcome, Package};
use rowmill_script::Scripts;

use crate::activity::Activity;
use crate::checkpoint::Checkpoint;
use crate::probe::{Probes, taps};
use crate::secrets::Secrets;
use crate::{Event, FlowSummary, Observer, Options, Summary, Voice};

/// One run of a package and its children.
pub struct Run {
    pub options: Options,
    pub observer: Arc<dyn Observer>,
    /// Whether it may connect to databases, which a mere report does not.
    pub connects: bool,
    pub memory: Arc<Memory>,
    pub secrets: Arc<Secrets>,
    pub counters: Mutex<Counters>,
    /// Caches by the GUID of their connection if it has one, so that a project's is shared by its packages.
    pub cache_shapes: Mutex<BTreeMap<String, CacheShape>>,
    pub caches: Mutex<BTreeMap<String, Arc<Cache>>>,
    pub departures: Mutex<BTreeMap<Departure, u64>>,
    pub checkpoint: OnceLock<Checkpoint>,
    pub(crate) remote: OnceLock<crate::remote::Remote>,
    pub scripts: Scripts,
    pub activity: Activity,
    pub trial: crate::trial::Trial,
    pub probes: Probes,
    /// Held by an Expression Task while it runs.
    pub assigning: Mutex<()>,
    /// The open logs. Packages that name the same file or database share it.
    pub logs: Mutex<BTreeMap<OsString, Arc<crate::logging::Log>>>,
    /// Each connection, the SQL Server that it names, and whether that is mapped. Only a report notes them.
    pub servers: Mutex<BTreeSet<(String, String, bool)>>,
    flows: Mutex<Vec<FlowSummary>>,
    children: Mutex<BTreeMap<PathBuf, Package>>,
}

impl Run {
    pub fn new(options: Options, observer: Arc<dyn Observer>, connects: bool) -> Arc<Self> {
        let (counters, cache_shapes, caches, departures, checkpoint, flows, children) = Default::default();
        options.environment.time_zone.iter().for_each(rowmill_types::calendar::Zone::make_local);
        let memory =
            options.budget.clone().unwrap_or_else(|| Memory::new(options.memory, options.engine.tuning.threads));
        let secrets = Arc::<Secrets>::default();
        let (mask, listener) = (secrets.clone(), observer.clone());
        let scripts = Scripts::new(move |line| listener.event(Event::Said(&[], Voice::Console, &mask.hide(line))));
        Arc::new(Self {
            probes: Probes { taps: taps::State::new(&options, &secrets), ..Probes::default() },
            options,
            observer,
            connects,
            memory,
            secrets,
            counters,
            cache_shapes,
            caches,
            departures,
            checkpoint,
            remote: OnceLock::new(),
            scripts,
            activity: Activity::new(),
            trial: Default::default(),
            assigning: Mutex::default(),
            logs: Mutex::default(),
            servers: Mutex::default(),
            flows,
            children,
        })
    }

    /// A run that executes its packages, in the mode of its options.
    pub fn real_or_not(options: Options, observer: Arc<dyn Observer>) -> Arc<Self> {
        let connects = options.mode != rowmill_host::Mode::Rehearsal;
        Self::new(options, observer, connects)
    }

    pub fn checkpoint(&self) -> &Checkpoint {
        self.checkpoint.get_or_init(Checkpoint::default)
    }

    /// A child package. Each is read once.
    pub fn load(&self, file: &Path) -> Result<Package> {
        if let Some(package) = self.children.lock().get(file) {
            return Ok(package.clone());
        }
        let loader = self
            .options
            .loader
            .as_ref()
            .ok_or_else(|| Diagnostic::error("unsupported", "this run cannot load child packages"))?;
        let loaded = loader.load(file);
        let (errors, warnings): (Vec<_>, Vec<_>) = loaded.diagnostics.into_iter().partition(Diagnostic::is_error);
        let is_moot =
            |warning: &&Diagnostic| loaded.package.as_ref().is_some_and(|own| self.options.makes_moot(warning, own));
        warnings
            .iter()
            .filter(|warning| !is_moot(warning))
            .for_each(|warning| self.observer.event(Event::Problem(warning)));
        let mut package = errors
            .into_iter()
            .next()
            .map_or(loaded.package.ok_or_else(|| Diagnostic::internal("no package was loaded")), Err)?;
        self.options.lacks_password(&package).map_or(Ok(()), Err)?;
        let warnings = crate::apply_environment(&mut package, &self.options.environment)?;
        warnings.iter().for_each(|warning| self.observer.event(Event::Problem(warning)));
        Ok(self.children.lock().entry(file.to_owned()).or_insert(package).clone())
    }

    /// Adds a run of a flow to the summary. The passes of a loop are added up.
    pub fn add_flow(&self, flow: FlowSummary) {
        FlowSummary::add_to(&mut self.flows.lock(), flow);
    }

    pub fn summary(
        &self,
        package: String,
        outcome: Outcome,
        elapsed: Duration,
        checkpoint: Option<PathBuf>,
    ) -> Summary {
        let departures = self.departures.lock().iter().map(|(&departure, &times)| (departure, times)).collect();
        Summary {
            package,
            outcome,
            elapsed,
            flows: self.flows.lock().clone(),
            counters: *self.counters.lock(),
            departures,
            checkpoint,
            mode: self.options.mode.clone(),
            notes: self.trial.notes.lock().clone(),
            taps: taps::close(self),
        }
    }
}

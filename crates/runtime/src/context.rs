//! What the tasks of a run share, and one task's view of it, which is the [`Host`] of its components.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_expr::Variables;
use rowmill_flow::{Counters, Memory};
use rowmill_host::{Cache, CacheShape, Departure, Host};
use rowmill_model::{
    ConnectionKind, Executable, Name, Outcome, Package, Properties, PropertyExpression, PropertyValue,
};
use rowmill_types::Column;

use crate::variables::Scope;
use crate::{Event, FlowSummary, Observer, Options, Summary, needs_setting, system};

/// One run of a package.
pub struct Run {
    pub package: Package,
    pub options: Options,
    pub observer: Arc<dyn Observer>,
    pub memory: Arc<Memory>,
    pub flows: Mutex<Vec<FlowSummary>>,
    pub counters: Mutex<Counters>,
    system: Arc<Scope>,
    cache_shapes: Mutex<BTreeMap<String, CacheShape>>,
    caches: Mutex<BTreeMap<String, Arc<Cache>>>,
    departures: Mutex<BTreeMap<Departure, u64>>,
}

impl Run {
    pub fn new(package: Package, options: Options, observer: Arc<dyn Observer>) -> Arc<Self> {
        let system = Scope::new(None, system::of_package(&package), package.conventions);
        let (flows, counters, cache_shapes, caches, departures) = Default::default();
        let memory = Memory::new(options.memory, options.engine.tuning.threads);
        Arc::new(Self { package, options, observer, memory, flows, counters, system, cache_shapes, caches, departures })
    }

    /// Names the package in a problem.
    pub fn sign(&self, problem: Diagnostic) -> Diagnostic {
        problem.in_package(&self.package.file.file_name().unwrap_or_default().to_string_lossy())
    }

    pub fn report(&self, problem: Diagnostic) {
        self.observer.event(Event::Problem(&self.sign(problem)));
    }

    pub fn summary(&self, outcome: Outcome, elapsed: Duration) -> Summary {
        let departures = self.departures.lock().iter().map(|(&departure, &times)| (departure, times)).collect();
        Summary {
            package: self.package.root.name.clone(),
            outcome,
            elapsed,
            flows: self.flows.lock().clone(),
            counters: *self.counters.lock(),
            departures,
        }
    }
}

/// A run as one task or container sees it.
#[derive(Clone)]
pub struct Context {
    pub run: Arc<Run>,
    pub scope: Arc<Scope>,
    /// The package's name, those of the containers, and the task's own.
    names: Vec<String>,
    /// Whether a property keeps its saved value when its expression needs a parameter that has none.
    pub lenient: bool,
}

impl Context {
    /// The context around the package.
    pub fn outermost(run: &Arc<Run>) -> Self {
        Self { run: run.clone(), scope: run.system.clone(), names: Vec::new(), lenient: false }
    }

    /// The context inside an executable, with its variables at their first values.
    pub fn enter(&self, executable: &Executable) -> Self {
        let conventions = self.scope.conventions.in_locale(executable.locale);
        let variables =
            executable.variables.iter().cloned().chain(system::of_executable(executable, conventions.locale));
        let names = self.names.iter().chain([&executable.name]).cloned().collect();
        let scope = Scope::new(Some(self.scope.clone()), variables, conventions);
        Self { run: self.run.clone(), scope, names, lenient: self.lenient }
    }

    /// The task's name after those of its containers. The package itself has none.
    pub fn task(&self) -> &[String] {
        self.names.get(1..).unwrap_or_default()
    }

    /// Names the task in a problem.
    pub fn locate(&self, problem: Diagnostic) -> Diagnostic {
        self.task().iter().rev().fold(problem, |problem, name| problem.within(name))
    }

    pub fn report(&self, problem: Diagnostic) {
        self.run.report(self.locate(problem));
    }

    /// An executable with its property expressions applied.
    pub fn configured<'a>(&self, executable: &'a Executable) -> Result<Cow<'a, Executable>> {
        let mut configured = Cow::Borrowed(executable);
        executable.expressions.iter().try_for_each(|expression| self.apply(expression, configured.to_mut()))?;
        Ok(configured)
    }

    fn apply(
        &self,
        PropertyExpression { property, formula }: &PropertyExpression,
        owner: &mut dyn Properties,
    ) -> Result<()> {
        let value = match self.scope.property(formula) {
            Err(problem) if self.lenient && needs_setting(&problem) => return Ok(()),
            value => value?,
        };
        owner.set(property, PropertyValue(&value)).map_err(|error| error.diagnostic(property).at(formula.place.clone()))
    }
}

impl Variables for Context {
    fn read(&self, namespace: Option<&str>, name: &str) -> Result<Column> {
        self.scope.read(namespace, name)
    }
}

impl Host for Context {
    fn assign(&self, variable: &str, value: &Column, store: bool) -> Result<()> {
        self.scope.assign(variable, value, store)
    }

    fn connection(&self, name: &Name) -> Result<ConnectionKind> {
        const TARGET: &str = "ConnectionString";
        let connections = &self.run.package.connections;
        let saved = connections.iter().find(|connection| connection.name == name.text).ok_or_else(|| {
            Diagnostic::error("unknown-connection", format!("there is no connection `{}`", name.text))
                .at(name.place.clone())
                .suggest(&name.text, connections.iter().map(|connection| &connection.name))
        })?;
        if let ConnectionKind::Unsupported(unsupported) = &saved.kind {
            return Err(unsupported.refusal(&saved.name));
        }
        let target = self.run.options.connections.iter().rfind(|(overridden, _)| *overridden == saved.name);
        let mut connection = saved.clone();
        let applies =
            |expression: &&PropertyExpression| target.is_none() || !expression.property.eq_ignore_ascii_case(TARGET);
        saved.expressions.iter().filter(applies).try_for_each(|expression| self.apply(expression, &mut connection))?;
        if let Some((_, target)) = target {
            connection.set(TARGET, PropertyValue(target)).map_err(|error| error.diagnostic(TARGET))?;
        }
        Ok(connection.kind)
    }

    fn cache_shape(&self, connection: &str) -> Option<CacheShape> {
        self.run.cache_shapes.lock().get(connection).cloned()
    }

    fn declare_cache(&self, connection: &str, shape: CacheShape) {
        self.run.cache_shapes.lock().insert(connection.to_owned(), shape);
    }

    fn cache(&self, connection: &str) -> Option<Arc<Cache>> {
        self.run.caches.lock().get(connection).cloned()
    }

    fn fill_cache(&self, connection: &str, cache: Arc<Cache>) {
        self.run.caches.lock().insert(connection.to_owned(), cache);
    }

    fn warn(&self, warning: Diagnostic) {
        self.report(warning);
    }

    fn departed(&self, departure: Departure, times: u64) {
        *self.run.departures.lock().entry(departure).or_default() += times;
    }
}

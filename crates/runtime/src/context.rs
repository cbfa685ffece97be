//! A run as one execution of a task or a container sees it.

use std::borrow::Cow;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use rowmill_db::{Databases, Sessions, Transaction};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Cancellation, Seat};
use rowmill_host::Access;
use rowmill_model::{
    Connection, EventHandler, Executable, FailurePolicy, Package, Properties, PropertyExpression, PropertyValue, Value,
    Variable,
};
use rowmill_types::Conventions;

use crate::activity::Effort;
use crate::checkpoint::{Deeds, PASS, Standing, Uncommitted};
use crate::package::Instance;
use crate::run::Run;
use crate::variables::{Scope, Storage};
use crate::{needs_setting, system};

/// A frame, and through it all those around it. It is the host of a task's components.
#[derive(Clone)]
pub struct Context(Arc<Frame>);

type Deferred = Box<dyn FnOnce() + Send>;
type Accesses = Vec<(PathBuf, Access)>;

/// What a frame stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Package,
    Container,
    Task,
    Handler,
    /// One pass of the loop around it.
    Pass,
    /// One try of the executable around it, which is forgiven if another will follow.
    Attempt {
        forgiven: bool,
    },
}

#[derive(Clone)]
pub struct Frame {
    pub run: Arc<Run>,
    pub package: Arc<Instance>,
    pub scope: Arc<Scope>,
    pub cancellation: Cancellation,
    pub sessions: Sessions,
    /// The records that wait for the transaction that it is in.
    pub uncommitted: Option<Arc<Uncommitted>>,
    /// How its task, or the nearest one around it, is getting on.
    pub effort: Arc<Effort>,
    /// A connection that the task has made for a flow of its own.
    pub own_connection: Option<Arc<Connection>>,
    /// The file that a test gives the source which is being bound.
    pub given_file: Option<Arc<std::path::Path>>,
    pub role: Role,
    pub name: String,
    pub id: String,
    pub description: String,
    pub handlers: Arc<Vec<EventHandler>>,
    /// Its own logging options. An expression may change their mode when it starts.
    pub logging: Arc<Mutex<rowmill_model::Logging>>,
    /// What the task has done. The tasks of its handlers add to it.
    pub deeds: Option<Arc<Mutex<Deeds>>>,
    /// Whether it is, or is inside, a task whose standing is provisional.
    pub is_provisional: bool,
    /// What the task has given as its execution value.
    pub execution_value: Arc<Mutex<Option<Value>>>,
    /// The warnings of a task. Their handlers run when it has ended, and not on a data flow's workers.
    pub warnings: Arc<Mutex<Vec<Diagnostic>>>,
    /// While a flow still has its sessions, what raises the changes that it has made to variables.
    pub changes: Arc<Mutex<Option<Vec<Deferred>>>>,
    /// While its data flow runs, the databases whose sessions a Script Component shares.
    pub flow: Arc<Mutex<Weak<Databases>>>,
    /// During validation, the files that the task has asked for.
    pub accesses: Option<Arc<Mutex<Accesses>>>,
    /// Whether a property keeps its saved value when its expression needs a parameter that has none.
    lenient: bool,
    outer: Option<Context>,
    storage: Arc<Storage>,
    tally: Arc<Tally>,
    /// The names of the containers, and the task's own. The outermost package has none.
    names: Vec<String>,
    /// What a checkpoint calls it, unless it is never to be skipped.
    key: Option<String>,
}

/// How near an executable is to failing.
#[derive(Default)]
struct Tally {
    errors: AtomicU32,
    max_errors: AtomicU32,
    /// Whether something inside it has failed it outright.
    doomed: AtomicBool,
    /// Whether a flow inside it has failed after committing rows.
    has_committed: AtomicBool,
}

impl Deref for Context {
    type Target = Frame;

    fn deref(&self) -> &Frame {
        &self.0
    }
}

impl Context {
    /// The context inside a package. A child sees the variables of the task that calls it.
    pub fn of_package(package: Package, run: &Arc<Run>, caller: Option<&Self>, lenient: bool) -> Self {
        let (package, storage) = (Instance::new(package, run), Arc::new(Storage::default()));
        let (saved, outer) = (&package.saved, caller.map(|caller| caller.scope.clone()));
        let facts = Scope::outermost(outer, system::of_package(saved), saved.conventions, run.secrets.clone());
        let sessions = if run.connects { Sessions::new } else { Sessions::of_report };
        let around = Frame {
            run: run.clone(),
            package: package.clone(),
            scope: facts,
            cancellation: caller.map_or(&run.options.engine.cancellation, |caller| &caller.cancellation).clone(),
            sessions: caller
                .map_or_else(|| sessions(run.options.create_tables), |caller| caller.sessions.for_package()),
            uncommitted: caller.and_then(|caller| caller.uncommitted.clone()),
            effort: caller.map(|caller| caller.effort.clone()).unwrap_or_default(),
            own_connection: None,
            given_file: None,
            role: Role::Package,
            name: String::new(),
            id: String::new(),
            description: String::new(),
            handlers: Arc::default(),
            logging: Arc::default(),
            deeds: None,
            is_provisional: caller.is_some_and(|caller| caller.is_provisional),
            execution_value: Arc::default(),
            warnings: Arc::default(),
            changes: Arc::default(),
            flow: Arc::default(),
            accesses: None,
            lenient,
            outer: caller.cloned(),
            storage,
            tally: Arc::default(),
            names: caller.map(|caller| caller.names.clone()).unwrap_or_default(),
            key: caller.map_or(Some(String::new()), |caller| caller.key.clone()),
        };
        Self(Arc::new(around.holding(&saved.root, Vec::new())))
    }

    /// A frame inside this one that is still just like it.
    fn inner(&self, role: Role) -> Frame {
        Frame { role, outer: Some(self.clone()), handlers: Arc::default(), ..Frame::clone(self) }
    }

    /// The context inside a child.
    pub fn enter(&self, executable: &Executable, standing: Standing) -> Self {
        let role = if executable.kind.container().is_some() { Role::Container } else { Role::Task };
        let mut frame = self.inner(role).holding(executable, Vec::new());
        frame.names.push(executable.name.clone());
        frame.is_provisional |= standing == Standing::Provisional;
        // A backslash in a name is doubled, or the task could be taken for one inside a container.
        let extended = |key| format!("{key}\\{}", executable.name.replace('\\', "\\\\"));
        frame.key = frame.key.filter(|_| standing != Standing::Alert).map(extended);
        if role == Role::Task {
            frame.effort = Arc::default();
            frame.deeds = frame.key.as_ref().map(|_| Arc::default()).or(frame.deeds);
        }
        Self(Arc::new(frame))
    }

    /// The context inside one of this executable's handlers, with the system variables of an event.
    pub fn enter_handler(&self, handler: &EventHandler, variables: Vec<Variable>) -> Self {
        let mut frame = Frame { key: None, ..self.inner(Role::Handler) }.holding(&handler.body, variables);
        frame.names.push(handler.event.name().to_owned());
        Self(Arc::new(frame))
    }

    /// The context of one pass of a loop. Given the loop, the pass has its own copy of every variable in it.
    pub fn pass(&self, number: usize, own: Option<&Executable>) -> Self {
        let mut frame =
            Frame { key: self.key.as_ref().map(|key| format!("{key}{PASS}{number}")), ..self.inner(Role::Pass) };
        if let Some(executable) = own {
            frame.storage = Arc::new(Storage::new(&executable.variables));
            frame.scope = self.scope.inner(&frame.storage, Vec::new(), self.scope.conventions);
        }
        Self(Arc::new(frame))
    }

    /// The context of one try.
    pub fn attempt(&self, timeout: Option<Duration>, forgiven: bool) -> Self {
        if timeout.is_none() && !forgiven {
            return self.clone();
        }
        let tally = Arc::new(Tally { max_errors: self.tally.max_errors.load(SeqCst).into(), ..Tally::default() });
        Self(Arc::new(Frame {
            tally,
            cancellation: self.cancellation.within(timeout),
            ..self.inner(Role::Attempt { forgiven })
        }))
    }

    /// The same context inside a new transaction, or outside any.
    pub fn within(&self, transaction: Option<Arc<Transaction>>) -> Self {
        let mut frame = Frame { uncommitted: transaction.as_ref().map(|_| Arc::default()), ..Frame::clone(self) };
        frame.sessions.transaction = transaction;
        Self(Arc::new(frame))
    }

    /// The context of a flow that the task makes itself. It is a frame of its own, so that handlers are not in it.
    pub fn with_own(&self, connection: Connection, conventions: Conventions) -> Self {
        let scope = self.scope.inner(&Storage::default(), Vec::new(), conventions);
        let (own_connection, frame) = (Some(Arc::new(connection)), self.inner(Role::Attempt { forgiven: false }));
        Self(Arc::new(Frame { scope, own_connection, tally: Arc::default(), ..frame }))
    }

    /// The same context for binding a source that a test gives a file.
    pub fn with_given_file(&self, file: &std::path::Path) -> Self {
        Self(Arc::new(Frame { given_file: Some(file.into()), ..Frame::clone(self) }))
    }

    /// The same context, noting the files that are asked for.
    pub fn validating(&self) -> Self {
        Self(Arc::new(Frame { accesses: Some(Arc::default()), deeds: None, ..Frame::clone(self) }))
    }

    /// This frame, and each around it.
    pub fn ancestry(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |context| context.outer.as_ref())
    }

    /// This frame's package, and each that called it.
    pub fn packages(&self) -> impl Iterator<Item = &Instance> {
        self.ancestry().filter(|context| context.role == Role::Package).map(|context| &*context.package)
    }

    pub fn task(&self) -> &[String] {
        &self.names
    }

    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// Waits until the package runs fewer tasks than it may. A handler works in the place of the event's source.
    pub fn take_seat(&self) -> Option<Seat<'_>> {
        let mut within_package = self.ancestry().take_while(|context| context.role != Role::Package);
        within_package.all(|context| context.role != Role::Handler).then(|| self.package.seats.queue().sit())
    }

    pub fn limit_errors(&self, max_errors: u32) {
        self.tally.max_errors.store(max_errors, SeqCst);
    }

    pub fn count_error(&self) {
        // A pass shares the tally of its loop.
        self.tally.errors.fetch_add(u32::from(self.role != Role::Pass), SeqCst);
    }

    pub fn has_errors(&self) -> bool {
        self.tally.errors.load(SeqCst) > 0
    }

    /// Whether it has reached its MaximumErrorCount, or has been failed from inside.
    pub fn has_failed(&self) -> bool {
        let Tally { errors, max_errors, doomed, .. } = &*self.tally;
        doomed.load(SeqCst) || (1..=errors.load(SeqCst)).contains(&max_errors.load(SeqCst))
    }

    /// Notes that this flow has failed after committing rows, which another try of anything around it would load twice.
    pub fn forbid_retries(&self) {
        self.ancestry().for_each(|context| context.tally.has_committed.store(true, SeqCst));
    }

    pub fn may_retry(&self) -> bool {
        !self.tally.has_committed.load(SeqCst)
    }

    /// The errors of each executable around it, whether that is doomed, and whether it has committed rows.
    pub fn tallies(&self) -> Vec<(u32, bool, bool)> {
        let tallies = self.ancestry().filter(|context| !matches!(context.role, Role::Pass | Role::Attempt { .. }));
        let read = |Tally { errors, doomed, has_committed, .. }: &Tally| {
            (errors.load(SeqCst), doomed.load(SeqCst), has_committed.load(SeqCst))
        };
        tallies.map(|context| read(&context.tally)).collect()
    }

    /// Adds those of the same frames on another worker. A try shares the figures of its executable.
    pub fn add_tallies(&self, mut tallies: &[(u32, bool, bool)]) {
        for context in self.ancestry().filter(|context| context.role != Role::Pass) {
            let [(errors, doomed, has_committed), outer @ ..] = tallies else { return };
            context.tally.errors.fetch_add(*errors, SeqCst);
            context.tally.doomed.fetch_or(*doomed, SeqCst);
            context.tally.has_committed.fetch_or(*has_committed, SeqCst);
            tallies = if matches!(context.role, Role::Attempt { .. }) { tallies } else { outer };
        }
    }

    /// Applies FailParentOnFailure and FailPackageOnFailure. A try that will be repeated takes the package's place.
    pub fn spread_failure(&self, policy: &FailurePolicy) {
        let parent = self.outer.as_ref().filter(|_| policy.fails_parent);
        let is_top = |context: &&Self| matches!(context.role, Role::Package | Role::Attempt { forgiven: true });
        let package = self.ancestry().find(is_top).filter(|_| policy.fails_package);
        parent.into_iter().chain(package).for_each(|context| context.tally.doomed.store(true, SeqCst));
    }

    /// Names the task and its package in a problem, and hides any secret in it.
    pub fn locate(&self, problem: Diagnostic) -> Diagnostic {
        let callers =
            self.ancestry().find(|context| context.role == Role::Package).map_or(0, |package| package.names.len());
        let problem = self.names[callers..].iter().rev().fold(problem, |problem, name| problem.within(name));
        self.run
            .secrets
            .hide_in(problem)
            .in_package(&self.package.saved.file.file_name().unwrap_or_default().to_string_lossy())
    }

    /// An executable with its property expressions applied.
    pub fn configured<'a>(&self, executable: &'a Executable) -> Result<Cow<'a, Executable>> {
        let mut configured = Cow::Borrowed(executable);
        let own = |expression: &&PropertyExpression| {
            self.role != Role::Package || !system::is_package_property(&expression.property)
        };
        executable
            .expressions
            .iter()
            .filter(own)
            .try_for_each(|expression| self.apply(expression, configured.to_mut()))?;
        Ok(configured)
    }

    /// Sets a property from its expression.
    pub fn apply(
        &self,
        PropertyExpression { property, formula }: &PropertyExpression,
        owner: &mut dyn Properties,
    ) -> Result<()> {
        let value = match self.scope.property(formula) {
            Err(problem) if (self.lenient && needs_setting(&problem)) || self.excuses(&problem) => return Ok(()),
            value => value?,
        };
        if property.to_ascii_lowercase().contains("password") {
            self.run.secrets.add(&value);
        }
        let set = owner.set(property, PropertyValue(&value));
        self.excusing(set.map_err(|error| error.diagnostic(property).at(formula.place.clone())))
    }
}

impl Frame {
    /// This frame made into that of an executable, with further system variables.
    fn holding(self, executable: &Executable, mut variables: Vec<Variable>) -> Self {
        let conventions = self.scope.conventions.in_locale(executable.locale);
        let storage = self.storage.of(executable, self.role == Role::Handler);
        variables.extend(system::of_executable(executable, &self.id, conventions.locale));
        Self {
            scope: self.scope.inner(&storage, variables, conventions),
            name: executable.name.clone(),
            id: executable.id.clone().unwrap_or_default(),
            description: executable.description.clone(),
            handlers: executable.handlers.clone(),
            logging: Arc::new(Mutex::new(executable.logging.clone())),
            storage,
            tally: Arc::default(),
            execution_value: Arc::default(),
            warnings: Arc::default(),
            changes: Arc::default(),
            flow: Arc::default(),
            ..self
        }
    }
}

//! What the runtime offers to a task's components.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rowmill_db::{Databases, Link, Watch};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_expr::Variables;
use rowmill_host::{Access, Cache, CacheShape, Departure, Host, Mode, Remark};
use rowmill_model::connections::PathForm;
use rowmill_model::{ConnectionKind, EventKind, Name, Value};
use rowmill_types::{Column, Printer};

use crate::checkpoint::{self, Deeds, Stored};
use crate::context::Context;
use crate::control::raise::Occurrence;
use crate::remote::Outbox;

impl Variables for Context {
    fn read(&self, namespace: Option<&str>, name: &str) -> Result<Column> {
        self.scope.read(namespace, name)
    }
}

impl Context {
    /// Notes something that the task did, if a checkpoint is to know of it.
    pub fn note(&self, deed: impl FnOnce(&mut Deeds)) {
        self.deeds.iter().zip([deed]).for_each(|(deeds, deed)| deed(&mut deeds.lock()));
    }

    /// Sets a variable, and raises OnVariableValueChanged in the container that owns it.
    pub fn store(&self, name: &str, value: Value) -> Result<()> {
        let change = self.scope.assign(name, value)?;
        let name = change.variable.qualified_name();
        let outlasts_handlers =
            || match self.ancestry().filter(|context| context.role == crate::context::Role::Handler).last() {
                Some(handler) => handler.ancestry().skip(1).any(|context| std::ptr::eq(&*context.scope, change.owner)),
                None => true,
            };
        let is_secret = |value| change.variable.sensitive || self.run.secrets.are_in_variable(&name, value);
        let is_secret = matches!(&change.value, Value::Scalar(value) if is_secret(value));
        self.note(|deeds| match &change.value {
            _ if is_secret => deeds.renewable = Some(format!("the secret in {name}")),
            Value::Scalar(value) if outlasts_handlers() => deeds.sets.push((name, Stored::of(value))),
            Value::Scalar(_) => {}
            _ => deeds.lost = Some(format!("the object in {name}")),
        });
        // Assumed: setting the value that it has is no change.
        if change.variable.raises_event && change.differs {
            let owner =
                self.ancestry().filter(|context| std::ptr::eq(&*context.scope, change.owner)).last().unwrap_or(self);
            let message = match &change.value {
                Value::Scalar(value) => Printer::DISPLAY.string(value, 0).unwrap_or_default(),
                _ => String::new(),
            };
            let (owner, variable) = (owner.clone(), change.variable.clone());
            self.when_free(move || {
                let changed = Occurrence::of(EventKind::VariableValueChanged);
                owner.raise(&Occurrence { message, variable: Some(&variable), ..changed })
            });
        }
        Ok(())
    }

    /// Raises an event at once, or inside [`Self::deferring_changes`] when that ends.
    pub fn when_free(&self, raise: impl FnOnce() + Send + 'static) {
        let mut deferred = self.changes.lock();
        match &mut *deferred {
            Some(deferred) => deferred.push(Box::new(raise)),
            None => {
                drop(deferred);
                raise();
            }
        }
    }

    /// Starts early what the next [`Self::deferring_changes`] ends.
    pub fn defer_changes(&self) {
        self.changes.lock().get_or_insert_default();
    }

    /// Does some work with a session in hand, and only then raises its changes to variables, whose handlers may need that.
    pub fn deferring_changes<R>(&self, work: impl FnOnce() -> R) -> R {
        self.defer_changes();
        let result = work();
        let deferred = self.changes.lock().take();
        deferred.into_iter().flatten().for_each(|raise| raise());
        result
    }

    /// What watches this task's waits for a database.
    pub fn watch(&self) -> Watch {
        let (mut watch, context) = (Watch::default(), self.clone());
        watch.cancellation = self.cancellation.clone();
        let (run, effort) = (self.run.clone(), self.effort.clone());
        watch.is_stuck = Some(Arc::new(move || run.activity.stall(&effort)));
        watch.warn = Some(Arc::new(move |warning| context.warn(warning)));
        watch
    }

    /// A database connection as it is at this moment.
    pub fn link(&self, name: &Name) -> Result<Link> {
        self.sessions.link(name, self, &self.watch())
    }

    /// The databases of a flow that is about to be bound. With `verifies`, binding looks at their tables.
    pub fn databases(&self, verifies: bool) -> Databases {
        Databases::new(self.sessions.clone(), Arc::new(self.clone()), self.watch(), verifies)
    }

    /// What the run calls a cache.
    fn cache_key(&self, connection: &str) -> String {
        let package = &self.package.saved;
        let id = package.connections.iter().find(|own| own.name == connection).and_then(|own| own.id.clone());
        format!("{}/{connection}", id.unwrap_or_else(|| package.file.display().to_string()))
    }
}

impl Host for Context {
    fn assign(&self, variable: &str, value: &Column, store: bool) -> Result<()> {
        if store {
            self.store(variable, Value::Scalar(value.clone()))
        } else {
            self.scope.check_assignment(variable, Value::Scalar(value.clone()))
        }
    }

    fn assign_rows(&self, variable: &str, rows: Vec<(String, Column)>, store: bool) -> Result<()> {
        if store {
            self.store(variable, Value::Rows(rows))
        } else {
            self.scope.check_assignment(variable, Value::Rows(rows))
        }
    }

    fn connection(&self, name: &Name) -> Result<ConnectionKind> {
        if let Some(own) = self.own_connection.as_ref().filter(|own| own.name == name.text) {
            return Ok(own.kind.clone());
        }
        let connections = &self.package.saved.connections;
        let saved = connections.iter().find(|connection| connection.name == name.text).ok_or_else(|| {
            Diagnostic::error("unknown-connection", format!("there is no connection `{}`", name.text))
                .at(name.place.clone())
                .suggest(&name.text, connections.iter().map(|connection| &connection.name))
        })?;
        if let ConnectionKind::Unsupported(unsupported) = &saved.kind {
            return Err(unsupported.refusal(&saved.name));
        }
        let mut kind = self.resolved(saved)?;
        match (&mut kind, self.given_file.as_ref().map(|file| file.to_string_lossy().into_owned())) {
            (ConnectionKind::FlatFile(own), Some(file)) => (own.path, own.path_form) = (file, PathForm::Plain),
            (ConnectionKind::Excel(own), Some(file)) => own.path = file,
            _ => {}
        }
        Ok(kind)
    }

    fn capture(&self, program: &rowmill_model::tasks::ExecuteProcess, output: Option<std::fs::File>) -> Result<()> {
        if output.is_some() {
            self.before_change()?;
            let text = format!("the program {}, which nothing keeps from making changes", program.program);
            self.remark_on(Remark::Ran, None, &text);
        }
        crate::tasks::execute_process::capture(program, output, self)
    }

    fn is_computed(&self, connection: &str) -> bool {
        let own = self.package.saved.connections.iter().filter(|own| own.name == connection);
        let is_path = |property: &str| {
            ["ConnectionString", "ExcelFilePath"].iter().any(|name| name.eq_ignore_ascii_case(property))
        };
        own.flat_map(|own| &own.expressions).any(|expression| is_path(&expression.property))
    }

    fn read_by_id(&self, id: &str) -> Option<Result<Column>> {
        self.scope.with_id(id).map(|variable| self.read(Some(&variable.namespace), &variable.name))
    }

    fn keep_secret(&self, secret: &str) {
        self.run.secrets.add(secret);
    }

    fn before_commit(&self, database: &str) -> Result<()> {
        checkpoint::before_commit(database, self)
    }

    fn before_change(&self) -> Result<()> {
        self.outbox().map_or(Ok(()), Outbox::forbid_retries)
    }

    fn local_path(&self, path: &str, access: Access) -> Result<PathBuf> {
        if let Some(file) = &self.given_file {
            return Ok(file.to_path_buf());
        }
        let local = self.project_path(path).or_else(|problem| self.excusing(Err(problem)).map(|()| path.into()))?;
        let local = self.granted(local, access);
        self.accesses.iter().for_each(|accesses| accesses.lock().push((local.clone(), access)));
        Ok(local)
    }

    fn location(&self, path: &str, access: Access) -> Result<PathBuf> {
        match crate::paths::object_url(path, &self.run.options.environment)? {
            Some(url) if self.given_file.is_none() => Ok(self.granted(url.to_string().into(), access)),
            _ => self.local_path(path, access),
        }
    }

    fn cancellation(&self) -> rowmill_flow::Cancellation {
        self.cancellation.clone()
    }

    fn before_append(&self, file: &Path, growth: rowmill_host::Growth) -> Result<()> {
        checkpoint::before_append(file, growth, self)
    }

    fn cache_shape(&self, connection: &str) -> Option<CacheShape> {
        self.run.cache_shapes.lock().get(&self.cache_key(connection)).cloned()
    }

    fn declare_cache(&self, connection: &str, shape: CacheShape) {
        self.run.cache_shapes.lock().insert(self.cache_key(connection), shape);
    }

    fn cache(&self, connection: &str) -> Option<Arc<Cache>> {
        self.run.caches.lock().get(&self.cache_key(connection)).cloned()
    }

    fn fill_cache(&self, connection: &str, cache: Arc<Cache>) {
        self.note(|deeds| deeds.renewable = Some(format!("the cache `{connection}`")));
        self.run.caches.lock().insert(self.cache_key(connection), cache);
    }

    fn warn(&self, warning: Diagnostic) {
        if self.excuses(&warning) {
            return;
        }
        let warning = self.locate(warning);
        self.run.observer.event(crate::Event::Problem(&warning));
        self.warnings.lock().push(warning);
    }

    fn mode(&self) -> &Mode {
        &self.run.options.mode
    }

    fn remark(&self, kind: Remark, component: &str, text: String) {
        // Validation binds components too, and starts none.
        if self.accesses.is_none() {
            self.remark_on(kind, Some(component), &text);
        }
    }

    fn diversion(&self, component: &str) -> Result<PathBuf> {
        self.diverted_file(component)
    }

    fn departs(&self, departure: Departure) -> bool {
        !self.run.options.environment.like_ssis.iter().any(|name| name.text == departure.name())
    }

    fn departed(&self, departure: Departure, times: u64) {
        *self.run.departures.lock().entry(departure).or_default() += times;
    }
}

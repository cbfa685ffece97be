//! The databases of one data flow.
//!
//! A flow has one session in each, which its writers and uncached lookups share, so that it cannot wait for its own
//! locks. What they change is one transaction, or a savepoint inside one that is already open.

use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Desk;
use rowmill_host::{Binder, Host};
use rowmill_model::Name;
use rowmill_tsql::TableName;

use crate::{BoundRowset, Connection, Lease, Link, Sessions, Step, Watch, codes};

const SAVEPOINT: u32 = 1;

/// The databases that the components of one flow have named.
pub struct Databases {
    sessions: Sessions,
    host: Arc<dyn Host>,
    watch: Watch,
    /// Whether binding also looks at tables and queries whose columns the package records.
    verifies: bool,
    seats: Mutex<Vec<Arc<Seat>>>,
    uses: Arc<Mutex<Vec<(Link, Use)>>>,
    /// What its sources and references read.
    readings: Mutex<Vec<(FlowLink, BoundRowset)>>,
}

/// What a component does in a database while the flow runs.
#[derive(Debug, Clone)]
pub enum Use {
    /// It changes these tables, or unknown ones. Only a load can commit in batches.
    Write {
        /// The tables.
        tables: Option<Vec<TableName>>,
        /// Whether it has a commit size.
        in_batches: bool,
    },
    /// It asks the server about rows as they come.
    Lookup,
}

/// The flow's session in one database.
struct Seat {
    host: Arc<dyn Host>,
    state: Mutex<State>,
}

struct State {
    link: Link,
    lease: Option<Lease>,
    /// The steps that keep and take back the flow's changes, once it has begun to make any.
    ending: Option<[Step; 2]>,
    /// The rows loaded into each table: those that are committed, and the others.
    loaded: Vec<(String, [u64; 2])>,
    /// Why a change has failed. What it left half done must not be committed with another component's batch.
    failure: Option<Diagnostic>,
    /// How many times it has been taken to make changes.
    writes: u64,
}

impl Databases {
    /// The databases of a flow that is about to be bound.
    pub fn new(sessions: Sessions, host: Arc<dyn Host>, watch: Watch, verifies: bool) -> Self {
        Self {
            sessions,
            host,
            watch,
            verifies,
            seats: Mutex::default(),
            uses: Arc::default(),
            readings: Mutex::default(),
        }
    }

    /// The connection that a component names. It does not connect yet.
    pub fn link(&self, name: &Name, binder: &Binder) -> Result<FlowLink> {
        let (host, component) = (self.host.clone(), binder.component.name.clone());
        let mut watch = self.watch.clone();
        watch.warn = Some(Arc::new(move |warning| host.warn(warning.within(&component))));
        let link = self.sessions.link(name, binder.host, &watch)?.speaking(binder.component.speaks_tsql);
        Ok(self.seat(link, &binder.component.name))
    }

    /// The flow's session for a connection that is resolved.
    pub fn seat(&self, link: Link, component: &str) -> FlowLink {
        let has_one_writer = link.server.has_one_writer();
        let fits = |seat: &&Arc<Seat>| {
            let own = &seat.state.lock().link;
            own.identity == link.identity
                && (has_one_writer || own.pin.as_ref().map(Arc::as_ptr) == link.pin.as_ref().map(Arc::as_ptr))
        };
        let mut seats = self.seats.lock();
        let seat = seats.iter().find(fits).cloned().unwrap_or_else(|| {
            let state =
                State { link: link.clone(), lease: None, ending: None, loaded: Vec::new(), failure: None, writes: 0 };
            seats.push(Arc::new(Seat { host: self.host.clone(), state: Mutex::new(state) }));
            seats[seats.len() - 1].clone()
        });
        // A lasting session may have the database's one lock already, so it has to serve every connection to it.
        let mut state = seat.state.lock();
        if link.is_lasting() && !state.link.is_lasting() {
            state.link = link.clone();
        }
        drop(state);
        FlowLink { link, component: component.to_owned(), seat, uses: self.uses.clone() }
    }

    /// Says, after binding, that a script may read and change any table in the databases that are chosen.
    pub fn expect_script(&self, is_chosen: impl Fn(&Link) -> bool) {
        let links = Vec::from_iter(self.seats.lock().iter().map(|seat| seat.state.lock().link.clone()));
        for link in links.into_iter().filter(is_chosen) {
            let write = Use::Write { tables: None, in_batches: false };
            self.uses.lock().extend([(link.clone(), Use::Lookup), (link, write)]);
        }
    }

    /// Lets a component that is being bound look at the server, if this is the time to and it does not object.
    pub fn verify(&self, link: &Link, binder: &mut Binder, look: impl FnOnce(&mut Connection) -> Result<()>) {
        if self.verifies && binder.component.validates_externally {
            // A missing table is no problem where it will be created.
            let counts = |problem: &Diagnostic| problem.code != codes::MISSING_TABLE || link.recorded().is_none();
            binder.problems.extend(link.inspect(look).err().filter(counts));
        }
    }

    /// Takes the lasting sessions before any component starts, and then the locks of whole databases if it needs
    /// several. Every flow takes them in the same order, so no two wait for each other.
    pub fn open(&self) -> Result<()> {
        let mut seats = self.seats.lock().clone();
        seats.sort_by_key(|seat| seat.state.lock().link.pin.as_ref().map(Arc::as_ptr));
        let mut states = Vec::from_iter(seats.iter().map(|seat| seat.state.lock()));
        states.iter_mut().filter(|state| state.link.is_lasting()).try_for_each(|state| state.session().map(drop))?;
        let uses = self.uses.lock().clone();
        let is_written = |link: &Link| {
            uses.iter().any(|(own, usage)| own.identity == link.identity && matches!(usage, Use::Write { .. }))
        };
        states.retain(|state| state.link.server.has_one_writer() && is_written(&state.link));
        if states.len() < 2 {
            return Ok(());
        }
        states.sort_by(|one, other| one.link.identity.cmp(&other.link.identity));
        states.iter_mut().try_for_each(|state| {
            let watch = state.link.watch.clone();
            state.begin(&watch)
        })
    }

    /// Whether the flow may change any.
    pub fn are_written(&self) -> bool {
        self.uses.lock().iter().any(|(_, usage)| matches!(usage, Use::Write { .. }))
    }

    pub(crate) fn expect_reading(&self, link: &FlowLink, rowset: &BoundRowset) {
        self.readings.lock().push((link.clone(), rowset.clone()));
    }

    /// The first component that may read what the flow changes. Without `asks`, that goes by the tables' names alone.
    pub fn reader_of_changes(&self, asks: bool) -> Result<Option<String>> {
        for (link, rowset) in self.readings.lock().iter() {
            let read = rowset.tables();
            let clashes = |usage: &Use| match (usage, &read) {
                (Use::Write { tables: Some(written), .. }, Some(read)) => {
                    written.iter().any(|one| read.iter().any(|other| is_named_alike(one, other)))
                }
                (usage, _) => matches!(usage, Use::Write { .. }),
            };
            if if asks { link.may_change(read.as_deref())? } else { link.uses().iter().any(clashes) } {
                return Ok(Some(link.component.clone()));
            }
        }
        Ok(None)
    }

    /// The way to the database that the flow changes, if that is one, and in one transaction.
    pub(crate) fn only_transaction(&self) -> Option<FlowLink> {
        let uses = self.uses.lock().clone();
        let mut writes = uses.into_iter().filter(|(_, usage)| matches!(usage, Use::Write { .. })).peekable();
        let first = writes.peek()?.0.clone();
        let is_one = writes.all(|(link, usage)| {
            link.identity == first.identity && matches!(usage, Use::Write { in_batches: false, .. })
        });
        is_one.then(|| self.seat(first, "the slice's marker"))
    }

    /// Commits each in turn, after the flow has succeeded.
    pub fn commit(&self) -> Result<()> {
        self.seats.lock().iter().try_for_each(|seat| seat.commit(&mut seat.state.lock(), &self.watch))
    }

    /// Takes back what is not committed, and lets the sessions go. A flow that has failed ends so before its error is
    /// raised, since a handler may need the same locks.
    pub fn release(&self) {
        for seat in self.seats.lock().iter() {
            let mut state = seat.state.lock();
            if let (Some([_, undo]), Some(mut lease)) = (state.ending.take(), state.lease.take()) {
                // It is a change too: a script's savepoint is gone with it.
                state.writes += 1;
                let watch = Watch::brief();
                // A server that cannot be told rolls back by itself when the session closes.
                _ = lease.transact(undo, &watch).or_else(|_| lease.transact(Step::Rollback, &watch));
            }
        }
    }

    /// A warning for each table that keeps rows of this flow, for when it has failed.
    pub fn committed(&self) -> Vec<Diagnostic> {
        let seats = self.seats.lock();
        let loaded = seats.iter().flat_map(|seat| seat.state.lock().loaded.clone());
        let warning = |(table, [rows, _]): (String, [u64; 2])| {
            Diagnostic::warning("committed", format!("{rows} rows had been committed to `{table}`, and stay there"))
                .help("take them out before the flow runs again")
        };
        loaded.filter(|(_, [rows, _])| *rows > 0).map(warning).collect()
    }
}

impl Drop for Databases {
    fn drop(&mut self) {
        self.release();
    }
}

impl State {
    fn session(&mut self) -> Result<&mut Lease> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let lease = self.lease.take().map_or_else(|| self.link.lease(), Ok)?;
        Ok(self.lease.insert(lease))
    }

    /// Begins the flow's changes, unless it has.
    fn begin(&mut self, watch: &Watch) -> Result<()> {
        if self.ending.is_none() {
            let session = self.session()?;
            let (begin, ending) = match session.in_transaction(watch)? {
                true => (Step::Save(SAVEPOINT), [Step::Keep(SAVEPOINT), Step::Undo(SAVEPOINT)]),
                false => (Step::Begin(None), [Step::Commit, Step::Rollback]),
            };
            session.transact(begin, watch)?;
            self.ending = Some(ending);
        }
        Ok(())
    }
}

impl Seat {
    fn commit(&self, state: &mut State, watch: &Watch) -> Result<()> {
        state.failure.clone().map_or(Ok(()), Err)?;
        let (Some([keep, _]), Some(lease)) = (state.ending, &mut state.lease) else { return Ok(()) };
        if keep == Step::Commit {
            self.host.before_commit(&state.link.identity)?;
        }
        lease.transact(keep, watch)?;
        state.ending = None;
        if keep == Step::Commit {
            state.loaded.iter_mut().for_each(|(_, rows)| *rows = [rows[0] + rows[1], 0]);
        }
        Ok(())
    }
}

/// A component's way to its database.
#[derive(Clone)]
pub struct FlowLink {
    /// The connection. While the flow is only being bound, this is the way to a session.
    pub link: Link,
    component: String,
    seat: Arc<Seat>,
    uses: Arc<Mutex<Vec<(Link, Use)>>>,
}

impl FlowLink {
    /// Says, while binding, what the component will do with the flow's session.
    pub fn declare(&self, usage: Use) {
        self.uses.lock().push((self.link.clone(), usage));
    }

    /// All that has been declared for this database.
    pub fn uses(&self) -> Vec<Use> {
        let uses = self.uses.lock();
        uses.iter().filter(|(own, _)| own.identity == self.link.identity).map(|(_, usage)| usage.clone()).collect()
    }

    /// Whether the flow changes any database that has one lock for all its tables.
    pub(crate) fn locks_a_database(&self) -> bool {
        self.uses.lock().iter().any(|(own, usage)| own.server.has_one_writer() && matches!(usage, Use::Write { .. }))
    }

    /// The same on the component's own thread, where a wait ends when the flow does, or after `timeout` seconds.
    #[must_use]
    pub fn at(&self, desk: &Desk, timeout: u32) -> Self {
        let mut own = self.clone();
        own.link.watch = own.link.watch.within(timeout);
        own.link.watch.wanted = Some(Arc::new(desk.wanted()));
        own
    }

    /// Whether the flow's session there is all that the component may use.
    pub fn is_lasting(&self) -> bool {
        self.seat.state.lock().link.is_lasting()
    }

    /// Reads with the flow's session, once the component has started. Others wait meanwhile.
    pub fn read<R>(&self, work: impl FnOnce(&mut Connection) -> Result<R>) -> Result<R> {
        work(&mut Connection::new(&self.link, &mut **self.seat.state.lock().session()?, self.link.watch.clone()))
    }

    /// The same for changes, which last only if the flow succeeds. After an error the session serves no one.
    pub fn write<R>(&self, work: impl FnOnce(&mut Connection) -> Result<R>) -> Result<R> {
        self.change(&mut self.seat.state.lock(), work)
    }

    /// The same for work that loads a table and returns its number of rows, for the report of what was committed.
    pub(crate) fn load(&self, table: &TableName, work: impl FnOnce(&mut Connection) -> Result<usize>) -> Result<()> {
        let (mut state, table) = (self.seat.state.lock(), table.to_string());
        let rows = self.change(&mut state, work)? as u64;
        match state.loaded.iter_mut().find(|(own, _)| *own == table) {
            Some((_, [_, pending])) => *pending += rows,
            None => state.loaded.push((table, [0, rows])),
        }
        Ok(())
    }

    fn change<R>(&self, state: &mut State, work: impl FnOnce(&mut Connection) -> Result<R>) -> Result<R> {
        let watch = &self.link.watch;
        state.writes += 1;
        state.begin(watch)?;
        let result = work(&mut Connection::new(&self.link, &mut **state.session()?, watch.clone()));
        state.failure = result.as_ref().err().cloned().map(|mut problem| {
            problem.message = format!("`{}` has failed in the same session: {}", self.component, problem.message);
            problem
        });
        result
    }

    /// Reads or changes for a component that deals with errors itself, so that one stops the others only if it has
    /// ended the flow's transaction. `work` is told [`Self::writes`], which counts it if it `changes`.
    pub fn attempt<R>(&self, changes: bool, work: impl FnOnce(&mut Connection, u64) -> Result<R>) -> Result<R> {
        let (mut state, watch) = (self.seat.state.lock(), &self.link.watch);
        if changes {
            state.writes += 1;
            state.begin(watch)?;
        }
        let (writes, has_begun) = (state.writes, state.ending.is_some());
        let session = state.session()?;
        let result = work(&mut Connection::new(&self.link, &mut **session, watch.clone()), writes);
        if let Err(problem) = &result
            && has_begun
            && !matches!(session.in_transaction(&Watch::brief()), Ok(true))
        {
            let mut problem = problem.clone();
            problem.message = format!("a script has ended the flow's transaction: {}", problem.message);
            state.failure = Some(problem);
        }
        result
    }

    /// How many times any component has taken the session to make changes.
    pub(crate) fn writes(&self) -> u64 {
        self.seat.state.lock().writes
    }

    /// Commits a batch, unless that would also commit the changes of a component that has not asked for batches.
    pub(crate) fn commit_batch(&self) -> Result<()> {
        let objects = self.uses().iter().any(|usage| matches!(usage, Use::Write { in_batches: false, .. }));
        if objects { Ok(()) } else { self.seat.commit(&mut self.seat.state.lock(), &self.link.watch) }
    }

    /// Whether the flow may change what is read from these tables, or from unknown ones. Ask once it has started.
    pub fn may_change(&self, read: Option<&[TableName]>) -> Result<bool> {
        let written = self.uses().into_iter().filter_map(|usage| match usage {
            Use::Write { tables, .. } => Some(tables),
            Use::Lookup => None,
        });
        let (written, read) = match (written.collect::<Option<Vec<_>>>(), read) {
            (Some(none), _) if none.is_empty() => return Ok(false),
            (Some(written), Some(read)) => (written.concat(), read),
            _ => return Ok(true),
        };
        self.read(|connection| {
            let mut find = |names: &[TableName]| -> Result<Vec<_>> {
                names.iter().filter_map(|name| connection.find_table(name).transpose()).collect()
            };
            let (read, written) = (find(read)?, find(&written)?);
            let clash = |one: &crate::Table, other: &crate::Table| {
                let schemas = one.name.schema().zip(other.name.schema());
                is_named_alike(&one.name, &other.name)
                    && schemas.is_none_or(|(one, other)| one.eq_ignore_ascii_case(other))
            };
            Ok(read.iter().any(|table| table.is_view || written.iter().any(|other| clash(table, other)))
                || written.iter().any(|table| table.is_view || table.has_triggers))
        })
    }
}

fn is_named_alike(one: &TableName, other: &TableName) -> bool {
    one.table().to_lowercase() == other.table().to_lowercase()
}

impl Link {
    /// Looks at the server while a flow is only being bound, when nothing may be created.
    pub fn inspect<R>(&self, look: impl FnOnce(&mut Connection) -> Result<R>) -> Result<R> {
        if self.server.is_absent() && self.mode != rowmill_host::Mode::Rehearsal {
            let message = format!("the database {} does not exist, so it has no tables", self.identity);
            return Err(Diagnostic::error(codes::MISSING_TABLE, message)
                .help("check its path, create its tables, or run with --create-tables"));
        }
        self.without_creating().asking(look)
    }
}

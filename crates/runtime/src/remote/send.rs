//! Decides whether some work can leave this worker, sends it, and takes in how it ended.

use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result, names_password};
use rowmill_host::Host;
use rowmill_model::{ConnectionKind, Container, Executable, Outcome};

use super::replay::Replay;
use super::unit::{Ending, Step, Unit, Work};
use super::{Fate, LEVELS, Remote};
use crate::checkpoint::Standing;
use crate::context::{Context, Role};
use crate::package::Instance;
use crate::variables::Carried;
use crate::{Event, validate};

/// The most workers that a unit is given to.
const TRIES: usize = 3;

/// Tries a unit until a worker sees it through, while that can do nothing twice. It has no ending if it was cancelled.
pub fn until_ended<'a>(
    unit: &Unit,
    stop: &dyn Fn() -> bool,
    replay: impl Fn() -> Replay<'a>,
) -> Result<Option<Box<Ending>>> {
    let mut tries = 0;
    loop {
        let mut replay = replay();
        let cluster = replay.run.remote.get().map(|remote| remote.cluster.clone());
        let fate = cluster
            .filter(|_| !stop())
            .map_or(Ok(Fate::Cancelled), |cluster| cluster.run(unit, stop, &mut |bulletin| replay.hear(bulletin)));
        tries += 1;
        let (account, is_retried) =
            (replay.account(), matches!(fate, Ok(Fate::Lost(_))) && replay.allows_retries && tries < TRIES);
        let unheard = if matches!(fate, Ok(Fate::Cancelled)) { Outcome::Cancelled } else { Outcome::Failure };
        replay.close(replay.ending.as_ref().map_or(unheard, |ending| ending.outcome), is_retried);
        let lost = match fate? {
            Fate::Lost(worker) if replay.ending.is_none() => {
                format!("the worker {worker} was lost while it ran {}", unit.title)
            }
            _ => return Ok(replay.ending),
        };
        if !replay.allows_retries {
            let message = format!("{lost}, which is not tried again, since it had begun to change things");
            return Err(Diagnostic::error("worker-lost", message).help(account));
        } else if !is_retried {
            return Err(Diagnostic::error("worker-lost", format!("{lost}, as were the {} before it", TRIES - 1))
                .help("see whether the workers run out of memory"));
        }
        replay
            .run
            .observer
            .event(Event::Problem(&Diagnostic::warning("worker-lost", format!("{lost}, so that is tried again"))));
    }
}

impl Context {
    /// The run's place in a cluster, if units may be sent from here.
    pub(super) fn sender(&self) -> Option<&Remote> {
        let is_plain = self.own_connection.is_none() && self.ancestry().all(|own| own.role != Role::Handler);
        self.run.remote.get().filter(|remote| is_plain && remote.level < LEVELS && remote.slice.is_none())
    }

    /// Whether the work that `validate` goes through can be done elsewhere. If not, the user is told why.
    pub(super) fn can_send(&self, validate: impl FnOnce()) -> bool {
        let retains = |package: &Instance| {
            package
                .saved
                .connections
                .iter()
                .any(|own| matches!(&own.kind, ConnectionKind::Database(own) if own.retain_same_connection))
        };
        let ties = [
            (self.sessions.transaction.is_some(), "it is inside a transaction"),
            (self.is_forgiven(), "it is inside something that has retries"),
            (self.run.checkpoint().is_kept(), "the package keeps a checkpoint"),
            (self.packages().any(retains), "a connection is retained"),
            (self.packages().any(|package| package.changed.are_any()), "a script has changed a connection"),
            (!self.run.cache_shapes.lock().is_empty(), "the run fills a cache"),
        ];
        self.note_passwords();
        // A worker binds the parameters of each child on its way again.
        let caller = self.ancestry().skip_while(|own| own.role != Role::Package).nth(1);
        let bound = || {
            Some(format!("its package may have been given {}, which holds a secret", caller?.scope.withheld_secret()?))
        };
        let tie = ties.iter().find(|tie| tie.0).map(|tie| tie.1.to_owned()).or_else(bound);
        tie.or_else(|| self.scope.ties(validate)).inspect(|reason| self.keep(reason)).is_none()
    }

    /// Makes a secret of what feeds a connection's password, which a local run learns only when it connects.
    pub(super) fn note_passwords(&self) {
        let expressions =
            self.packages().flat_map(|package| &package.saved.connections).flat_map(|own| &own.expressions);
        let passwords = expressions.filter(|own| names_password(&own.property));
        passwords.for_each(|own| self.scope.note_as_secret(&own.formula));
    }

    /// Says, once for each task, why it runs on this worker.
    pub(super) fn keep(&self, reason: &str) {
        if self.run.remote.get().is_some_and(|remote| remote.kept.lock().insert(self.task().to_vec())) {
            self.show(Diagnostic::warning("not-spread", format!("this runs on one worker, since {reason}")));
        }
    }

    /// The unit for some work in this frame.
    pub(super) fn unit(&self, what: &str, work: Work, remote: &Remote) -> Unit {
        self.note_passwords();
        let mut frames = Vec::from_iter(self.ancestry());
        frames.reverse();
        let step = |pair: &[&Self]| match pair[1].role {
            Role::Package => Some(Step::Call),
            Role::Container | Role::Task => Some(Step::Enter(pair[1].name.clone())),
            Role::Pass => Some(Step::Pass(!Arc::ptr_eq(&pair[0].scope, &pair[1].scope))),
            Role::Handler | Role::Attempt { .. } => None,
        };
        let packages = frames.iter().filter(|own| own.role == Role::Package).map(|own| &own.package.saved);
        let (title, variables) = (format!("{what} `{}`", self.task().join(" › ")), self.scope.carried());
        let steps = frames.windows(2).filter_map(step).collect();
        Unit { steps, shared: variables.len(), variables, ..Unit::new(title, work, remote, packages) }
    }

    /// Runs a child or a pass elsewhere. Its errors have been raised there, and are counted here.
    fn send(&self, unit: &Unit, remote: &Remote) -> Result<Outcome> {
        self.before_change()?;
        let stop = || self.cancellation.check().is_err();
        let ending = until_ended(unit, &stop, || Replay::new(&self.run, remote, None, None))?;
        if let Some(ending) = &ending {
            self.add_tallies(&ending.tallies);
            let _alone = self.run.assigning.lock();
            self.scope.take_back(&ending.variables, &unit.variables)?;
        }
        Ok(self.follow(ending.map_or(Outcome::Cancelled, |ending| ending.outcome)))
    }

    /// A unit that a handler or an operator has cancelled cancels the whole run.
    pub(super) fn follow(&self, outcome: Outcome) -> Outcome {
        if outcome == Outcome::Cancelled && self.cancellation.check().is_ok() {
            self.cancellation.request();
        }
        outcome
    }
}

/// Runs the package that a task calls on another worker, if it can.
pub fn child(task: &Executable, context: &Context) -> Option<Result<Outcome>> {
    let remote = context.sender()?;
    let validate = || {
        validate::part(task, context);
        validate::handlers_around(context);
    };
    context.can_send(validate).then(|| context.send(&context.unit("the child package of", Work::Child, remote), remote))
}

/// Sends the passes of a parallel loop to other workers.
pub struct Passes<'a> {
    remote: &'a Remote,
    /// How many variables are outside the loop.
    shared: usize,
}

impl<'a> Passes<'a> {
    pub fn of(own: &Executable, children: &Container, context: &'a Context) -> Option<Self> {
        let remote = context.sender()?;
        let validate = || {
            let pass = context.pass(0, Some(own));
            children.children.iter().for_each(|child| validate::part(child, &pass.enter(child, Standing::Plain)));
            validate::constraint_problems(children, &pass);
            validate::handlers_around(context);
        };
        context.can_send(validate).then(|| Self { remote, shared: context.scope.carried().len() })
    }

    /// Runs a pass that has its item, unless that cannot travel.
    pub fn run(&self, number: usize, pass: &Context) -> Option<Result<Outcome>> {
        let unit =
            Unit { shared: self.shared, ..pass.unit(&format!("pass {} of", number + 1), Work::Pass, self.remote) };
        if unit.variables[self.shared..].contains(&Carried::Withheld) {
            pass.keep("its item is a secret, a table or an object");
            return None;
        }
        Some(pass.send(&unit, self.remote))
    }
}

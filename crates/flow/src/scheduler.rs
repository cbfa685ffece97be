//! Decides which piece each worker carries next.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Scope};

use parking_lot::{Condvar, Mutex, MutexGuard};
use rowmill_diagnostic::{Diagnostic, Result};
use serde::{Deserialize, Serialize};

use crate::desk::Post;
use crate::operator::Job;
use crate::piece::Carrier;
use crate::tree::{self, Start, Tree};
use crate::{Cancellation, Claim, Graph, Meter, Operator, Seats, Workspace};

/// How a flow is run. None of it changes the rows, which the test cases prove by varying all of it.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Tuning {
    /// The most workers.
    pub threads: usize,
    /// The bytes of input in a piece. A piece and all that is made of it should fit in a core's cache.
    pub piece_bytes: usize,
    /// The most rows in a buffer, if there is a ceiling.
    pub max_rows: Option<usize>,
    /// The most real bytes in a buffer as it starts its tree, if there is a ceiling.
    pub max_bytes: Option<usize>,
    /// Whether unread columns are dropped, and unions stay inside their tree where they can.
    pub rewrites: bool,
}

impl Default for Tuning {
    fn default() -> Self {
        let threads = thread::available_parallelism().map_or(1, usize::from);
        // Not a whole number of pages: some processors copy five times as slowly between addresses that lie just
        // apart within their pages, and every piece would lie as the first did.
        Self { threads, piece_bytes: 250_000, max_rows: None, max_bytes: None, rewrites: true }
    }
}

impl Tuning {
    /// How far a tree may run ahead of its oldest unfinished piece.
    pub fn window(&self) -> usize {
        4 * self.threads.max(1)
    }
}

/// Runs data flows. Clones share their threads.
#[derive(Debug, Clone, Default)]
pub struct Engine {
    /// How.
    pub tuning: Tuning,
    /// Stops it between pieces.
    pub cancellation: Cancellation,
    /// Keeps the flows that run at once to `tuning.threads` pieces between them.
    pub seats: Arc<OnceLock<Seats>>,
    /// What keeps secrets out of error rows.
    pub mask: Option<Arc<dyn crate::Mask>>,
    /// Whether a row that would fail its flow is counted and goes on, as made-up rows do.
    pub forgives: bool,
}

impl Engine {
    /// Runs a flow to its end, with one operator for each node. Of several failures, the earliest row's is returned.
    pub fn run(
        &self,
        graph: &Graph,
        operators: Vec<Operator>,
        workspace: &Arc<Workspace>,
        meter: &Meter,
    ) -> Result<()> {
        let trees = tree::grow(graph, operators, &self.tuning, workspace);
        // Rows that are under way move before new ones are read, which keeps queues short and caches warm.
        let mut priority: Vec<usize> = (0..trees.len()).collect();
        priority.sort_by_key(|&at| if trees[at].start == Start::Source { at as isize } else { -(at as isize) - 1 });
        let state = State { trees: trees.iter().map(|_| Progress::default()).collect(), ..State::default() };
        let carrier = Carrier::new(graph, meter, workspace, self);
        let run =
            Run { engine: self, carrier, trees: &trees, priority, state: Mutex::new(state), changed: Condvar::new() };
        thread::scope(|scope| {
            trees.iter().for_each(|tree| run.attend(tree, meter, scope));
            run.work(scope);
            run.posts().for_each(|(_, post)| post.abandon());
        });
        let state = run.state.into_inner();
        match state.failure {
            Some((_, error)) => Err(error),
            None if state.trees.iter().all(|tree| tree.phase == Phase::Finished) => Ok(()),
            None => self.cancellation.check().and(Err(Diagnostic::internal("a data flow stalled"))),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Reading,
    Exhausted,
    Finishing,
    Finished,
}

#[derive(Default)]
struct Progress {
    phase: Phase,
    next_piece: u64,
    in_flight: BTreeSet<u64>,
}

#[derive(Default)]
struct State {
    trees: Vec<Progress>,
    /// The failure to report. Rows in a later tree have passed the earlier ones, so they are the earlier rows.
    failure: Option<((Reverse<usize>, u64), Diagnostic)>,
    helpers: usize,
    busy: usize,
    idle: usize,
    claimed: u64,
}

struct Run<'a> {
    engine: &'a Engine,
    carrier: Carrier<'a>,
    trees: &'a [Tree],
    priority: Vec<usize>,
    state: Mutex<State>,
    changed: Condvar,
}

/// A tree, and one of its pieces or else its finish.
type Task<'a> = (usize, Option<(u64, Job<'a>)>);

impl<'a> Run<'a> {
    /// Starts the thread of a tree's source, if it has one.
    fn attend<'scope>(&'scope self, tree: &'a Tree, meter: &'a Meter, scope: &'scope Scope<'scope, '_>) {
        let Some(post) = &tree.post else { return };
        let ring = || {
            let _between_looks = self.state.lock();
            self.changed.notify_one();
        };
        let work = move || meter.spent(tree.root, crate::Phase::ProcessInput, post.attend(&ring));
        if let Err(error) = thread::Builder::new().name("outside".into()).spawn_scoped(scope, work) {
            post.end(Err(Diagnostic::error("io", format!("cannot start a thread: {error}"))));
        }
    }

    fn posts(&self) -> impl DoubleEndedIterator<Item = (usize, &'a Post)> {
        self.trees.iter().enumerate().filter_map(|(at, tree)| Some((at, tree.post.as_deref()?)))
    }

    fn work<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let mut state = self.state.lock();
        loop {
            // This is asked first: a thread that stops working afterwards has left a piece, or rings.
            let mut outside = self.posts().any(|(_, post)| post.is_working());
            let Some((tree, piece)) = self.next_task(&mut state, &mut outside) else {
                let stopped = state.failure.is_some() || self.engine.cancellation.check().is_err();
                if state.busy == 0 && (stopped || !outside) {
                    self.changed.notify_all();
                    return;
                }
                state.idle += 1;
                self.changed.wait(&mut state);
                state.idle -= 1;
                continue;
            };
            state.busy += 1;
            state.claimed += u64::from(piece.is_some());
            // Threads start only once there is more than one piece, so a small flow costs none.
            let hire = state.claimed > 1 && state.idle == 0 && state.helpers + 1 < self.engine.tuning.threads;
            state.helpers += usize::from(hire);
            if state.idle > 0 {
                self.changed.notify_one();
            }
            let number = piece.as_ref().map(|(number, _)| *number);
            // Seats are taken in the order of the claims, so no piece holds one while it waits for a piece without.
            let ticket = self.engine.seats.get_or_init(|| Seats::new(self.engine.tuning.threads)).queue();
            let result = MutexGuard::unlocked(&mut state, || {
                if hire {
                    // Without the thread the flow is slower, and no less right.
                    let _ = thread::Builder::new().name("worker".into()).spawn_scoped(scope, || self.work(scope));
                }
                let _seat = ticket.sit();
                self.perform(&self.trees[tree], piece)
            });
            state.busy -= 1;
            match number {
                Some(number) => drop(state.trees[tree].in_flight.remove(&number)),
                None => state.trees[tree].phase = Phase::Finished,
            }
            let rank = (Reverse(tree), number.unwrap_or(u64::MAX));
            if let Err(error) = result
                && state.failure.as_ref().is_none_or(|(earliest, _)| rank < *earliest)
            {
                state.failure = Some((rank, error));
            }
        }
    }

    fn perform(&self, tree: &Tree, piece: Option<(u64, Job)>) -> Result<()> {
        let work = || match piece {
            Some((number, job)) => self.carrier.carry(tree, number, job),
            None => self.carrier.finish(tree),
        };
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Diagnostic::internal("a worker panicked")))
    }

    /// `outside` is whether a component's own thread is at work, and so may yet move the flow on.
    fn next_task(&self, state: &mut State, outside: &mut bool) -> Option<Task<'a>> {
        self.engine.cancellation.check().ok()?;
        if let Some(((Reverse(failed), _), _)) = state.failure {
            // Rows that were queued before the failure still reach their error files.
            let queued = |&&at: &&usize| at > failed && self.trees[at].start == Start::Queue;
            return self.priority.iter().filter(queued).find_map(|&at| self.piece(at, state));
        }
        let mut held = Vec::new();
        for &at in &self.priority {
            let tree = &self.trees[at];
            if state.trees[at].phase == Phase::Reading {
                let waits = tree.after.iter().any(|&other| state.trees[other].phase != Phase::Finished);
                if waits || tree.ends.iter().any(|end| end.sink.0.is_full()) {
                    held.push(at);
                } else if let Some(task) = self.piece(at, state) {
                    return Some(task);
                }
            }
            if let Some(task) = Self::finish(at, state) {
                return Some(task);
            }
        }
        if *outside {
            return None;
        }
        let Some((resting, post)) = self.posts().rfind(|(_, post)| post.awaits_rest()) else {
            return self.force(held, state);
        };
        held.retain(|&at| at > resting && self.trees[at].start != Start::Source);
        let task = self.force(held, state);
        if task.is_none() && state.busy == 0 {
            post.rested();
            *outside = true;
        }
        task
    }

    /// A task of one of the trees that are held back.
    fn force(&self, mut held: Vec<usize>, state: &mut State) -> Option<Task<'a>> {
        // Nothing else can move, as when a flow splits and later merges, so a queue has to grow. The likeliest tree
        // to end the wait is one that also feeds a sink with room.
        held.sort_by_key(|&at| self.trees[at].ends.iter().all(|end| end.sink.0.is_full()));
        held.into_iter().find_map(|at| {
            let alone = state.busy == state.trees[at].in_flight.len();
            alone.then(|| self.piece(at, state).or_else(|| Self::finish(at, state)))?
        })
    }

    fn piece(&self, at: usize, state: &mut State) -> Option<Task<'a>> {
        let progress = &mut state.trees[at];
        let ahead = progress.in_flight.first().map_or(0, |oldest| progress.next_piece - oldest);
        if progress.phase != Phase::Reading || ahead >= self.engine.tuning.window() as u64 {
            return None;
        }
        match self.trees[at].source.claim() {
            Claim::Piece(job) => {
                progress.in_flight.insert(progress.next_piece);
                progress.next_piece += 1;
                return Some((at, Some((progress.next_piece - 1, job))));
            }
            Claim::Starved => {}
            Claim::Done => progress.phase = Phase::Exhausted,
        }
        None
    }

    fn finish(at: usize, state: &mut State) -> Option<Task<'a>> {
        let progress = &mut state.trees[at];
        (progress.phase == Phase::Exhausted && progress.in_flight.is_empty()).then(|| {
            progress.phase = Phase::Finishing;
            (at, None)
        })
    }
}

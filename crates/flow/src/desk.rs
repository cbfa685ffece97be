//! Components that wait for something outside the process, such as a database.
//!
//! A worker must never wait for that: it holds a seat, which the flow that has the awaited lock may need. So such a
//! component gets a thread of its own, and trades buffers with the workers through two bounded queues.

use std::cell::Cell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use rowmill_diagnostic::{Diagnostic, Result};

use crate::operator::Job;
use crate::{Backlog, Buffer, Cancellation, Claim, Kind, Operator, Outputs, Sink, Source, Store, Tuning, Workspace};

type Work = Box<dyn FnOnce(&Desk) -> Result<()> + Send>;

impl Operator {
    /// A [`Kind::Source`], [`Kind::Serial`] or [`Kind::Writer`] whose `work` runs on a thread of its own.
    /// An error from it fails the flow after all that it has sent.
    pub fn outside(
        kind: Kind,
        workspace: &Arc<Workspace>,
        tuning: &Tuning,
        work: impl FnOnce(&Desk) -> Result<()> + Send + 'static,
    ) -> Self {
        let state = State {
            input: Backlog::new(Arc::new(Store::new(workspace)), tuning.window()),
            input_ended: kind == Kind::Source,
            output: VecDeque::new(),
            wait: Wait::Nothing,
            abandoned: false,
        };
        let (state, work) = (Mutex::new(state), Mutex::new(Some(Box::new(work) as Work)));
        Self::Outside(Arc::new(Post { kind, state, changed: Condvar::new(), capacity: tuning.window(), work }))
    }
}

/// The queues between such a component and the workers.
pub struct Post {
    pub(crate) kind: Kind,
    state: Mutex<State>,
    changed: Condvar,
    capacity: usize,
    work: Mutex<Option<Work>>,
}

struct State {
    input: Backlog,
    input_ended: bool,
    output: VecDeque<Job<'static>>,
    wait: Wait,
    abandoned: bool,
}

/// What the component's thread waits for from the flow.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wait {
    Nothing,
    Input,
    Room,
    Rest,
    /// It has ended.
    Over,
}

impl Post {
    /// Whether its thread will get on without the workers' help, and then call for them.
    pub(crate) fn is_working(&self) -> bool {
        self.can_go_on(&self.state.lock())
    }

    fn can_go_on(&self, state: &State) -> bool {
        match state.wait {
            Wait::Nothing => true,
            Wait::Input => state.input_ended || !state.input.is_empty(),
            Wait::Room => state.output.len() < self.capacity,
            Wait::Rest | Wait::Over => false,
        }
    }

    /// Whether it has handed everything over, and waits for the flow to come to rest.
    pub(crate) fn awaits_rest(&self) -> bool {
        let state = self.state.lock();
        state.wait == Wait::Rest && state.output.is_empty()
    }

    /// Tells it that the flow has.
    pub(crate) fn rested(&self) {
        self.change(|state| state.wait = Wait::Nothing);
    }

    /// Tells it that the flow has ended.
    pub(crate) fn abandon(&self) {
        self.change(|state| state.abandoned = true);
    }

    fn change<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let result = change(&mut self.state.lock());
        self.changed.notify_one();
        result
    }

    /// Does the component's work, and returns how long it was busy. `ring` wakes a worker.
    pub(crate) fn attend(self: &Arc<Self>, ring: &dyn Fn()) -> Duration {
        let (start, desk, work) =
            (Instant::now(), Desk { post: self, ring, idle: Cell::default() }, self.work.lock().take());
        let result = catch_unwind(AssertUnwindSafe(|| work.map_or(Ok(()), |work| work(&desk))));
        self.end(result.unwrap_or_else(|_| Err(Diagnostic::internal("a component's thread panicked"))));
        ring();
        start.elapsed().saturating_sub(desk.idle.get())
    }

    /// Marks the end of the component's work.
    pub(crate) fn end(&self, result: Result<()>) {
        let mut state = self.state.lock();
        state.output.extend(result.err().map(|error| Box::new(|_: &mut Outputs| Err(error)) as Job));
        state.wait = Wait::Over;
    }
}

impl Source for Post {
    fn claim(&self) -> Claim<'_> {
        self.change(|state| match state.output.pop_front() {
            Some(job) => Claim::Piece(job),
            None if state.wait == Wait::Over => Claim::Done,
            None => Claim::Starved,
        })
    }
}

impl Sink for Post {
    type Part = Buffer;

    fn prepare(&self, buffer: Buffer) -> Result<Buffer> {
        Ok(buffer)
    }

    fn accept(&self, buffer: Buffer) -> Result<Option<Buffer>> {
        self.change(|state| state.input.push(buffer)).map(|()| None)
    }

    fn finish(&self) -> Result<()> {
        self.change(|state| state.input_ended = true);
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.state.lock().input.is_full()
    }
}

/// The flow as a component's own thread sees it. Every call gives an error once the flow has failed.
///
/// A call may wait for other components, so none is made while holding what they need, such as a shared session.
pub struct Desk<'a> {
    post: &'a Arc<Post>,
    ring: &'a dyn Fn(),
    idle: Cell<Duration>,
}

impl Desk<'_> {
    /// Waits for the next buffer, in the order of the rows. It is `None` after the last.
    pub fn next(&self) -> Result<Option<Buffer>> {
        let held = self.wait_for(Wait::Input)?.input.pop();
        (self.ring)();
        held.map(|held| held.load()).transpose()
    }

    /// Whether [`Self::next`] has a buffer without waiting.
    pub fn has_more(&self) -> bool {
        !self.post.state.lock().input.is_empty()
    }

    /// Hands the workers a piece, once there is room. Its outputs are disjoint selections of one buffer.
    pub fn send(&self, job: impl FnOnce(&mut Outputs) -> Result<()> + Send + 'static) -> Result<()> {
        self.wait_for(Wait::Room)?.output.push_back(Box::new(job));
        (self.ring)();
        Ok(())
    }

    /// Waits until all that it has sent has gone as far as it can, and the components there have nothing left to do.
    pub fn settle(&self) -> Result<()> {
        self.wait_for(Wait::Rest).map(drop)
    }

    /// A check, for long waits elsewhere, that gives an error once the flow has failed.
    pub fn wanted(&self) -> impl Fn() -> Result<()> + Send + Sync + use<> {
        let post = Arc::downgrade(self.post);
        move || if post.upgrade().is_some_and(|post| !post.state.lock().abandoned) { Ok(()) } else { Err(abandoned()) }
    }

    fn wait_for(&self, wait: Wait) -> Result<MutexGuard<'_, State>> {
        let mut state = self.post.state.lock();
        state.wait = wait;
        if !self.post.can_go_on(&state) {
            let start = Instant::now();
            MutexGuard::unlocked(&mut state, self.ring);
            self.post.changed.wait_while(&mut state, |state| !state.abandoned && !self.post.can_go_on(state));
            self.idle.set(self.idle.get() + start.elapsed());
        }
        state.wait = Wait::Nothing;
        if state.abandoned { Err(abandoned()) } else { Ok(state) }
    }
}

fn abandoned() -> Diagnostic {
    Diagnostic::error(Cancellation::CODE, "the data flow has ended")
}

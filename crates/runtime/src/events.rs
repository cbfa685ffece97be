//! What a run tells the outside.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use rowmill_diagnostic::Diagnostic;
use rowmill_flow::{ComponentReport, Counters, Mask, Meter, Workspace};
use rowmill_host::Departure;
use rowmill_model::{Outcome, Package};
use rowmill_plan::{Explanation, Shape};
use serde::{Deserialize, Serialize};

use crate::PipelineEvent;

/// Something that happened in a run. A task is named by its containers' names and then its own.
///
/// A pass of a task starts and ends on one [strand](Moment), which tells parallel passes apart.
#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    /// The run began. The mask hides its secrets, those that it has yet to meet too.
    RunStarted(&'a Arc<dyn Mask>),
    /// A package has its configurations and has been validated. A child has the names of the task that calls it.
    ///
    /// The first package has the present value of each computed parameter, by its qualified name, or `None` if that reads a secret.
    PackageValidated(&'a [String], &'a Package, &'a [(String, Option<String>)]),
    /// A task or a container began.
    TaskStarted(&'a [String]),
    /// A try of it failed, and another starts after this long.
    TryFailed(&'a [String], Duration),
    /// It ended so, after this long. The flag says that it is inside a try which will be repeated if it fails.
    TaskEnded(&'a [String], Outcome, Duration, bool),
    /// It was not run, because it had been done in the run that is being resumed, or in an earlier try.
    TaskSkipped(&'a [String]),
    /// Rows began to move in a data flow of this shape.
    FlowStarted(&'a [String], &'a Shape, &'a LiveFlow),
    /// One of SSIS's events, in a data flow that runs by this plan.
    Pipeline(&'a [String], &'a Explanation, PipelineEvent<'a>),
    /// A data flow that had started has ended.
    FlowEnded(&'a FlowSummary, &'a LiveFlow),
    /// An error or a warning.
    Problem(&'a Diagnostic),
    /// A script had this to say. Output that cannot be traced to one script has no task.
    Said(&'a [String], Voice, &'a str),
}

/// Where and when the event that an observer is being told of happened.
#[derive(Debug, Clone, Copy)]
pub struct Moment {
    /// Its thread, on whichever machine.
    pub strand: u64,
    /// How long ago, which is nothing unless it was on another machine.
    pub age: Duration,
}

thread_local! {
    static MOMENT: Cell<Moment> = Cell::new(Moment { strand: Moment::new_strand(), age: Duration::ZERO });
}

impl Moment {
    /// That of the event in hand.
    pub fn present() -> Self {
        MOMENT.get()
    }

    pub(crate) fn new_strand() -> u64 {
        static STRANDS: AtomicU64 = AtomicU64::new(0);
        STRANDS.fetch_add(1, Relaxed)
    }

    /// Makes it that of the events that `tell` tells of.
    pub(crate) fn during(self, tell: impl FnOnce()) {
        let own = MOMENT.replace(self);
        tell();
        MOMENT.set(own);
    }
}

/// One run of a data flow, which any thread may look at while its rows move. It equals only itself.
#[derive(Debug, Clone)]
pub struct LiveFlow {
    pub(crate) meter: Arc<Meter>,
    pub(crate) taps: usize,
    /// Its memory, and what it has spooled.
    pub workspace: Arc<Workspace>,
}

impl LiveFlow {
    /// Each component's figures at this moment.
    pub fn report(&self) -> Vec<ComponentReport> {
        crate::probe::taps::unseen(self.meter.report(), self.taps)
    }

    /// The most bytes that its buffers and the run's components have held since this was last asked.
    pub fn take_recent_memory(&self) -> u64 {
        self.meter.take_recent_memory(&self.workspace)
    }
}

impl PartialEq for LiveFlow {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.meter, &other.meter)
    }
}

/// How a script said something.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Voice {
    /// With FireInformation.
    Information,
    /// As a line on its console.
    Console,
}

/// Listens to a run. It is called on whichever thread the event happens on.
pub trait Observer: Send + Sync {
    /// Takes one event.
    fn event(&self, event: Event);

    /// Whether it has a use for [`Event::Pipeline`]. If not, those are not even worked out.
    fn wants_pipeline_events(&self) -> bool {
        true
    }
}

impl<F: Fn(Event) + Send + Sync> Observer for F {
    fn event(&self, event: Event) {
        self(event);
    }
}

/// What a data flow did, in one run or in all its runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FlowSummary {
    /// The names of its containers, and then its own.
    pub task: Vec<String>,
    /// How it ended.
    pub outcome: Outcome,
    /// How many times it ran.
    pub runs: u64,
    /// How long it took.
    pub elapsed: Duration,
    /// Each component's figures.
    pub components: Vec<ComponentReport>,
}

impl FlowSummary {
    /// Adds a run of a flow to its earlier ones in a list, or else to the list's end.
    pub(crate) fn add_to(flows: &mut Vec<Self>, flow: Self) {
        match flows.iter_mut().rfind(|own| own.task == flow.task && own.components.len() == flow.components.len()) {
            Some(earlier) => earlier.add(flow),
            None => flows.push(flow),
        }
    }

    /// Adds a later run. The outcome is that of the last run that did not succeed, if any did not.
    fn add(&mut self, later: Self) {
        (self.runs, self.elapsed) = (self.runs + later.runs, self.elapsed + later.elapsed);
        self.outcome = if later.outcome == Outcome::Success { self.outcome } else { later.outcome };
        self.components.iter_mut().zip(later.components).for_each(|(own, later)| own.add(later));
    }

    /// The rows that its sources read.
    pub fn rows_read(&self) -> u64 {
        self.components.iter().map(ComponentReport::rows_read).sum()
    }

    /// The rows that its destinations were given.
    pub fn rows_written(&self) -> u64 {
        self.components.iter().map(ComponentReport::rows_written).sum()
    }
}

/// What a whole run did.
#[derive(Debug, Clone)]
pub struct Summary {
    /// The package's name.
    pub package: String,
    /// How it ended.
    pub outcome: Outcome,
    /// How long it took.
    pub elapsed: Duration,
    /// The data flows that ran, in the order that they first ended. The passes of a loop are added up.
    pub flows: Vec<FlowSummary>,
    /// SSIS's counters, over all the flows.
    pub counters: Counters,
    /// How often Rowmill did otherwise than SSIS would have, by case.
    pub departures: Vec<(Departure, u64)>,
    /// The checkpoint that a later run can go on from, if it did not succeed and had done something.
    pub checkpoint: Option<std::path::PathBuf>,
    /// Whether it was real.
    pub mode: crate::Mode,
    /// If not, what it ran, left out and made up.
    pub notes: Vec<crate::Note>,
    /// What passed each tap.
    pub taps: Vec<crate::Tapped>,
}

//! What a run tells the outside.

use std::sync::Arc;
use std::time::Duration;

use rowmill_diagnostic::Diagnostic;
use rowmill_flow::{ComponentReport, Counters, Meter};
use rowmill_host::Departure;
use rowmill_model::Outcome;
use rowmill_plan::Explanation;

use crate::PipelineEvent;

/// Something that happened in a run. A task is named by its containers' names and then its own.
#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    /// A task or a container began.
    TaskStarted(&'a [String]),
    /// It ended so, after this long.
    TaskEnded(&'a [String], Outcome, Duration),
    /// Rows began to move in a data flow. The meter counts them as they do.
    FlowStarted(&'a [String], &'a Arc<Meter>),
    /// One of SSIS's events, in a data flow that runs by this plan.
    Pipeline(&'a [String], &'a Explanation, PipelineEvent<'a>),
    /// A data flow that had started has ended.
    FlowEnded(&'a FlowSummary),
    /// An error or a warning.
    Problem(&'a Diagnostic),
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

/// What one run of a data flow did.
#[derive(Debug, Clone)]
pub struct FlowSummary {
    /// The names of its containers, and then its own.
    pub task: Vec<String>,
    /// How it ended.
    pub outcome: Outcome,
    /// How long it took.
    pub elapsed: Duration,
    /// Each component's figures.
    pub components: Vec<ComponentReport>,
}

impl FlowSummary {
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
    /// The data flows that ran, in the order that they ended.
    pub flows: Vec<FlowSummary>,
    /// SSIS's counters, over all the flows.
    pub counters: Counters,
    /// How often Rowmill did otherwise than SSIS would have, by case.
    pub departures: Vec<(Departure, u64)>,
}

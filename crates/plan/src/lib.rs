//! Turns a Data Flow Task into a graph for the engine: binds each component's columns, checks the whole, and works
//! out which columns are read. Until a plan is started, its only I/O is to ask for a schema that is not declared.

mod bind;
mod buffers;
mod diversion;
mod explain;
pub mod fixtures;
mod hidden;
mod order;
mod prune;
mod registry;
mod rehearsal;
mod slicing;
mod tap;

use std::sync::Arc;
use std::time::Duration;

pub use buffers::{BufferSettings, ssis_width};
pub use explain::{ComponentPlan, Copies, Explanation, PathPlan, SsisBuffer, TreePlan};
pub use order::upstream_first;
pub use registry::usage;
pub use rehearsal::made_up_value;
use rowmill_db::Databases;
use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_flow::{Edge, Graph, Meter, Operator, Phase, Tuning, Workspace};
use rowmill_host::{Effect, Host, Launch, Mode, Stage};
use rowmill_model::DataFlow;
use rowmill_script::Surroundings;
use rowmill_types::{Conventions, Schema};
use serde::{Deserialize, Serialize};
pub use tap::{Point, Receiver, TAP, Taps};

/// A data flow that is ready to start.
pub struct Plan {
    /// Its shape.
    pub shape: Shape,
    /// Each component, its place, and how long it took to bind.
    stages: Vec<(Box<dyn Stage>, Option<Place>, Duration)>,
}

/// All of a plan but its components.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Shape {
    /// The graph.
    pub graph: Graph,
    /// The run's tuning, under the ceilings that the flow sets.
    pub tuning: Tuning,
    /// How many nodes at the end of the graph are taps.
    pub taps: usize,
    /// How each source and destination is divided among slices, or why the flow cannot be.
    pub slicing: Result<Vec<String>, String>,
    settings: BufferSettings,
    /// The columns of each output of each node.
    schemas: Vec<Vec<Schema>>,
}

/// A plan whose components have opened what they need.
pub struct Started {
    /// Its shape, with the kinds that the components turned out to be.
    pub shape: Shape,
    /// An operator for each node.
    pub operators: Vec<Operator>,
    /// What the components leave for the end of the flow, each with its node.
    pub effects: Vec<(usize, Box<dyn Effect>)>,
    /// Its counters.
    pub meter: Arc<Meter>,
}

impl Plan {
    /// Gives every problem of a flow, and its plan if they leave all its columns known, as an unset path does.
    pub fn draft(
        flow: &DataFlow,
        host: Arc<dyn Surroundings>,
        databases: &Databases,
        conventions: Conventions,
        tuning: Tuning,
        taps: &dyn Taps,
        fixtures: Option<&dyn fixtures::Fixtures>,
    ) -> (Option<Self>, Vec<Diagnostic>) {
        let refusals = Vec::from_iter(fixtures.iter().flat_map(|_| fixtures::refusals(flow, host.mode())));
        if !refusals.is_empty() {
            return (None, refusals);
        }
        let rewritten = match host.mode() {
            mode if fixtures.is_some() => fixtures::rewritten(flow, mode),
            Mode::Real => None,
            Mode::Diverted(_) => Some(diversion::tapped(flow)),
            Mode::Rehearsal => Some(rehearsal::Rehearsal::lenient(flow)),
        };
        let flow = rewritten.as_ref().unwrap_or(flow);
        let (mut bound, problems) = bind::bind(flow, &host, databases, conventions, taps, fixtures);
        if bound.len() < flow.components.len() {
            return (None, problems);
        }
        let taps = bound.len() - flow.components.len();
        prune::mark_wanted(&mut bound, tuning.rewrites);
        let slicing = slicing::ways(flow, &mut bound, databases);
        let parts = bound.into_iter().map(|bound| (bound.node, bound.schemas, (bound.stage, bound.place, bound.took)));
        let ((nodes, schemas, stages), settings) = (parts.collect(), BufferSettings::of(flow));
        let shape = Shape { graph: Graph { nodes }, tuning: settings.limit(tuning), taps, slicing, settings, schemas };
        (Some(Self { shape, stages }), problems)
    }

    /// Starts every component. Sources come first, so a missing file stops the flow before any other is touched.
    pub fn start(self, host: &Arc<dyn Host>, workspace: &Arc<Workspace>) -> Result<Started> {
        let Self { mut shape, stages } = self;
        let (meter, tuning) = (Arc::new(Meter::new(&shape.graph)), shape.tuning);
        let (mut operators, mut effects, mut rejects) = (Vec::new(), Vec::new(), Vec::<bool>::new());
        for (at, (stage, place, binding)) in stages.into_iter().enumerate() {
            let (nodes, node) = (&shape.graph.nodes, &shape.graph.nodes[at]);
            let is_rejects =
                |edge: &Edge| rejects[edge.node] || nodes[edge.node].outputs[edge.output].error_columns.is_some();
            let takes_rejects = !node.inputs.is_empty() && node.inputs.iter().all(is_rejects);
            let mut launch = Launch { host, name: &node.name, tuning, workspace, takes_rejects, effects: Vec::new() };
            meter.spent(at, Phase::Validate, binding);
            let started = meter.time(at, Phase::PreExecute, || stage.start(&mut launch));
            let operator = started.map_err(|error| error.at(place).within(&node.name))?;
            effects.extend(launch.effects.into_iter().map(|effect| (at, effect)));
            rejects.push(takes_rejects);
            shape.graph.nodes[at].kind = operator.kind(node.kind);
            operators.push(operator);
        }
        Ok(Started { shape, operators, effects, meter })
    }
}

impl Shape {
    /// How the flow runs.
    pub fn explain(&self) -> Explanation {
        Explanation::new(self)
    }
}

//! Turns a Data Flow Task into a graph for the engine: binds each component's columns, checks the whole, and works
//! out which columns are read. It does no I/O until a plan is started.

mod bind;
mod order;
mod prune;
mod registry;

use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_flow::{Graph, Operator, Tuning, Workspace};
use rowmill_host::{Effect, Host, Launch, Stage};
use rowmill_model::DataFlow;
use rowmill_types::Conventions;

/// A data flow that is ready to start.
pub struct Plan {
    /// Its shape.
    pub graph: Graph,
    stages: Vec<(Box<dyn Stage>, Option<Place>)>,
}

/// A plan whose components have opened what they need.
pub struct Started {
    /// Its shape.
    pub graph: Graph,
    /// An operator for each node.
    pub operators: Vec<Operator>,
    /// What the components leave for the end of the flow, each with its component's name.
    pub effects: Vec<(String, Box<dyn Effect>)>,
}

impl Plan {
    /// Plans a flow, or gives every problem that it has. `prune` drops the columns that nothing reads.
    pub fn new(
        flow: &DataFlow,
        host: &dyn Host,
        conventions: Conventions,
        prune: bool,
    ) -> Result<Self, Vec<Diagnostic>> {
        let mut bound = bind::bind(flow, host, conventions)?;
        prune::mark_wanted(&mut bound, prune);
        let (nodes, stages) = bound.into_iter().map(|bound| (bound.node, (bound.stage, bound.place))).unzip();
        Ok(Self { graph: Graph { nodes }, stages })
    }

    /// Starts every component. Sources come first, so a missing file stops the flow before any other is touched.
    pub fn start(self, host: &Arc<dyn Host>, tuning: Tuning, workspace: &Arc<Workspace>) -> Result<Started> {
        let (mut operators, mut effects, mut rejects) = (Vec::new(), Vec::new(), Vec::<bool>::new());
        for (node, (stage, place)) in self.graph.nodes.iter().zip(self.stages) {
            let is_rejects = |edge: &rowmill_flow::Edge| {
                rejects[edge.node] || edge.output + 1 == self.graph.nodes[edge.node].outputs.len()
            };
            let takes_rejects = !node.inputs.is_empty() && node.inputs.iter().all(is_rejects);
            let mut launch = Launch { host, name: &node.name, tuning, workspace, takes_rejects, effects: Vec::new() };
            operators.push(stage.start(&mut launch).map_err(|error| error.at(place).within(&node.name))?);
            effects.extend(launch.effects.into_iter().map(|effect| (node.name.clone(), effect)));
            rejects.push(takes_rejects);
        }
        Ok(Started { graph: self.graph, operators, effects })
    }
}

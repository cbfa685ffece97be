//! A data flow as the engine takes it: nodes, and the edges into them.

use rowmill_types::{ColumnId, DataType, ErrorField};
use serde::{Deserialize, Serialize};

/// The shape of a data flow. Every node comes after the nodes that feed it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Graph {
    /// The nodes.
    pub nodes: Vec<Node>,
}

/// A component's place in a [`Graph`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Node {
    /// Its name, for errors and counters.
    pub name: String,
    /// What it does with rows. When the graph is run, this must be the [`Operator::kind`](crate::Operator::kind).
    pub kind: Kind,
    /// How it does its work, in words, if it has several ways.
    pub method: Option<String>,
    /// What feeds each of its inputs.
    pub inputs: Vec<Edge>,
    /// Its outputs. The last is an error output, and a source of several tables has one more for each further table.
    pub outputs: Vec<Output>,
}

/// What a component does with rows, as far as can be told before it starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Brings them in.
    Source,
    /// Sends each to one output, inside its tree.
    Row,
    /// The same, unless what it refers to outgrows the memory budget. Then it starts a new tree.
    RowUnlessSpooled,
    /// What that turns out to be once it has started, if it does spool. It still sends each row to one output.
    SpooledRow,
    /// Sends each to one output, but must see them in order, and so starts a new tree behind a queue.
    Serial,
    /// Sends each to several outputs, inside its tree.
    Multicast,
    /// Passes on those of several inputs, inside its tree if it can.
    Union,
    /// Starts a new tree, and gives rows while it still takes them.
    PartlyBlocking,
    /// Starts a new tree once it has taken them all.
    Blocking,
    /// Takes them out.
    Destination,
    /// Takes them out on a thread of its own, and learns only later which were refused. Those start a new tree.
    Writer,
}

/// An output of a [`Node`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Output {
    /// Its name, for counters.
    pub name: String,
    /// The columns that are read downstream, sorted. The engine drops the others.
    pub wanted: Vec<ColumnId>,
    /// If it is an error output, the columns that the engine adds to it.
    pub error_columns: Option<Vec<(ErrorField, ColumnId, DataType)>>,
}

/// The output that feeds an input. One output may feed several inputs, which all get its rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edge {
    /// The position of the node.
    pub node: usize,
    /// The position among its outputs.
    pub output: usize,
}

impl Graph {
    /// The nodes and inputs that an output feeds.
    pub fn readers(&self, edge: Edge) -> impl Iterator<Item = (usize, usize)> {
        self.nodes.iter().enumerate().skip(edge.node).flat_map(move |(node, reader)| {
            reader
                .inputs
                .iter()
                .enumerate()
                .filter(move |(_, fed_by)| **fed_by == edge)
                .map(move |(input, _)| (node, input))
        })
    }
}

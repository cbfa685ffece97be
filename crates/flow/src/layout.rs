//! Cuts a graph into execution trees. It needs only the kinds of the nodes, so a flow can be explained unstarted.

use std::collections::BTreeSet;

use crate::{Edge, Graph, Kind};

/// Which node belongs to which execution tree.
#[derive(Debug, Clone)]
pub struct Layout {
    /// The trees, each after those that feed it.
    pub trees: Vec<Outline>,
    /// For each node, the tree that its outputs are in. An input is in the tree of the output that feeds it.
    pub homes: Vec<usize>,
}

/// A tree of a [`Layout`].
#[derive(Debug, Clone)]
pub struct Outline {
    /// The node that it starts at.
    pub root: usize,
    /// The trees that should end before this one starts, so that a union has its inputs in order.
    pub after: Vec<usize>,
}

/// A point where rows were copied to several edges, and the edge that was taken there.
type Fork = ((usize, Option<usize>), (usize, usize));

/// What is known of the rows that leave a node.
#[derive(Clone, Default)]
struct Trail {
    tree: usize,
    /// Every tree that they may have passed, this one included.
    trees: BTreeSet<usize>,
    /// The forks that they passed in this tree.
    forks: BTreeSet<Fork>,
    /// Whether the node's outputs may hold the same rows, or rows of different buffers.
    overlapping: bool,
}

impl Layout {
    /// Cuts a graph. With `rewrites`, a union stays inside its tree where it can.
    pub fn new(graph: &Graph, rewrites: bool) -> Self {
        let (mut trees, mut trails) = (Vec::<Outline>::new(), Vec::<Trail>::new());
        for (at, node) in graph.nodes.iter().enumerate() {
            let arrive = |(input, edge): (usize, &Edge)| {
                let mut trail = trails[edge.node].clone();
                let point = (edge.node, (!std::mem::take(&mut trail.overlapping)).then_some(edge.output));
                if point.1.is_none() || graph.readers(*edge).count() > 1 {
                    trail.forks.insert((point, (at, input)));
                }
                trail
            };
            let inputs: Vec<Trail> = node.inputs.iter().enumerate().map(arrive).collect();
            let tree = inputs.first().map_or(0, |first| first.tree);
            let mut trail = Trail { tree, overlapping: node.kind == Kind::Multicast, ..Trail::default() };
            for input in &inputs {
                trail.trees.extend(&input.trees);
                trail.forks.extend(&input.forks);
            }
            let starts_tree = match node.kind {
                Kind::Source | Kind::SpooledRow | Kind::Serial | Kind::PartlyBlocking | Kind::Blocking => true,
                Kind::Row | Kind::RowUnlessSpooled | Kind::Multicast | Kind::Destination => false,
                Kind::Writer => graph.readers(Edge { node: at, output: node.outputs.len() - 1 }).next().is_some(),
                Kind::Union if rewrites && are_disjoint(&inputs) => false,
                Kind::Union => {
                    order_inputs(&inputs, &mut trees);
                    true
                }
            };
            if starts_tree {
                trail.trees.insert(trees.len());
                let overlapping = !matches!(node.kind, Kind::SpooledRow | Kind::Serial);
                trail = Trail { tree: trees.len(), trees: trail.trees, forks: BTreeSet::new(), overlapping };
                trees.push(Outline { root: at, after: Vec::new() });
            }
            trails.push(trail);
        }
        Self { trees, homes: trails.iter().map(|trail| trail.tree).collect() }
    }

    /// Whether a tree starts at this node.
    pub fn is_root(&self, node: usize) -> bool {
        self.trees[self.homes[node]].root == node
    }
}

/// Whether the inputs are always different rows of one buffer: no two took different edges at one fork.
fn are_disjoint(inputs: &[Trail]) -> bool {
    let parted = |one: &Trail, other: &Trail| {
        one.forks.iter().any(|fork| other.forks.iter().any(|another| fork.0 == another.0 && fork.1 != another.1))
    };
    let clash =
        |(at, one): (usize, &Trail)| inputs[..at].iter().any(|other| one.tree != other.tree || parted(one, other));
    !inputs.is_empty() && !inputs.iter().enumerate().any(clash)
}

/// Makes each input wait for the earlier ones that have nothing upstream in common with it. That costs nothing,
/// since every tree has every core, and it gives the same file on every run.
fn order_inputs(inputs: &[Trail], trees: &mut [Outline]) {
    for (at, later) in inputs.iter().enumerate() {
        let independent = inputs[..at].iter().filter(|earlier| earlier.trees.is_disjoint(&later.trees));
        trees[later.tree].after.extend(independent.map(|earlier| earlier.tree));
    }
}

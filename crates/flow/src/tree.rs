//! Cuts a graph into execution trees.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::union::Queue;
use crate::{Backlog, Edge, Graph, Input, Operator, RowTransform, Source, Store, Tuning, Workspace};

/// A source, and everything that its rows pass until they reach sinks.
pub struct Tree {
    pub root: usize,
    pub source: Arc<dyn Source>,
    pub start: Start,
    pub steps: Vec<Step>,
    pub ends: Vec<End>,
    /// The trees that should end before this one starts, so that a union has its inputs in order.
    pub after: Vec<usize>,
    /// The last piece whose rows may reach a sink: the first that failed.
    pub last_piece: AtomicU64,
}

/// Where a tree's rows come from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Start {
    Queue,
    Asynchronous,
    Source,
}

/// One input of one node. A buffer waits in its slot until the node's turn.
#[derive(Clone, Copy)]
pub struct Slot {
    pub node: usize,
    pub input: usize,
}

/// The work of a node inside a tree.
pub struct Step {
    pub node: usize,
    pub action: Action,
}

pub enum Action {
    Transform(Box<dyn RowTransform>),
    /// Gives one input of a union the output's columns, and leaves it in its slot.
    Adapt(usize, Box<dyn RowTransform>),
    /// Joins the inputs of a union.
    Rejoin,
    /// Passes a destination's rows on, and leaves them in its slot too.
    Pass,
}

pub struct End {
    pub slot: Slot,
    pub sink: Input,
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

pub fn cut(graph: &Graph, operators: Vec<Operator>, tuning: &Tuning, workspace: &Arc<Workspace>) -> Vec<Tree> {
    let (mut trees, mut trails) = (Vec::<Tree>::new(), Vec::<Trail>::new());
    for (node, operator) in operators.into_iter().enumerate() {
        let arrive = |(input, edge): (usize, &Edge)| {
            let mut trail = trails[edge.node].clone();
            let point = (edge.node, (!std::mem::take(&mut trail.overlapping)).then_some(edge.output));
            if point.1.is_none() || graph.readers(*edge).count() > 1 {
                trail.forks.insert((point, (node, input)));
            }
            trail
        };
        let inputs: Vec<Trail> = graph.nodes[node].inputs.iter().enumerate().map(arrive).collect();
        let mut trail = Trail { tree: inputs.first().map_or(0, |first| first.tree), ..Trail::default() };
        for input in &inputs {
            trail.trees.extend(&input.trees);
            trail.forks.extend(&input.forks);
        }
        let mut step = |input: usize, action| trees[inputs[input].tree].steps.push(Step { node, action });
        let (sinks, start) = match operator {
            Operator::Source(source) => (Vec::new(), Some((source.into(), Start::Source))),
            Operator::Asynchronous(sinks, source) => (sinks, Some((source, Start::Asynchronous))),
            Operator::Row(transform) => {
                trail.overlapping = transform.copies_rows();
                step(0, Action::Transform(transform));
                (Vec::new(), None)
            }
            Operator::Destination(sink) => {
                step(0, Action::Pass);
                (vec![sink], None)
            }
            Operator::Union(adapters) => {
                adapters
                    .into_iter()
                    .enumerate()
                    .for_each(|(input, adapter)| step(input, Action::Adapt(input, adapter)));
                if tuning.rewrites && are_disjoint(&inputs) {
                    step(0, Action::Rejoin);
                    (Vec::new(), None)
                } else {
                    order_inputs(&inputs, &mut trees);
                    let queue =
                        Queue::new(inputs.len(), Backlog::new(Arc::new(Store::new(workspace)), tuning.window()));
                    let sinks = inputs.iter().map(|_| Input::new(queue.clone())).collect();
                    (sinks, Some((queue as Arc<dyn Source>, Start::Queue)))
                }
            }
        };
        for (input, sink) in sinks.into_iter().enumerate() {
            trees[inputs[input].tree].ends.push(End { slot: Slot { node, input }, sink });
        }
        if let Some((source, start)) = start {
            trail.trees.insert(trees.len());
            let overlapping = !Source::splits_one_buffer(&*source);
            trail = Trail { tree: trees.len(), trees: trail.trees, forks: BTreeSet::new(), overlapping };
            let (steps, ends, after) = Default::default();
            trees.push(Tree { root: node, source, start, steps, ends, after, last_piece: AtomicU64::new(u64::MAX) });
        }
        trails.push(trail);
    }
    trees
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
fn order_inputs(inputs: &[Trail], trees: &mut [Tree]) {
    for (at, later) in inputs.iter().enumerate() {
        let independent = inputs[..at].iter().filter(|earlier| earlier.trees.is_disjoint(&later.trees));
        trees[later.tree].after.extend(independent.map(|earlier| earlier.tree));
    }
}

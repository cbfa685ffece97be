//! Puts the operators of a flow into the execution trees of its layout.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::desk::Post;
use crate::union::Queue;
use crate::{Backlog, Graph, Input, Kind, Layout, Operator, RowTransform, Screen, Source, Store, Tuning, Workspace};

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
    /// Its source again, if that has a thread of its own.
    pub post: Option<Arc<Post>>,
}

impl Tree {
    fn new(root: usize, source: Arc<dyn Source>, start: Start, after: Vec<usize>) -> Self {
        let (steps, ends) = Default::default();
        Self { root, source, start, steps, ends, after, last_piece: AtomicU64::new(u64::MAX), post: None }
    }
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
    /// Leaves in its slot only what a destination admits.
    Admit(Arc<dyn Screen>),
}

pub struct End {
    pub slot: Slot,
    pub sink: Input,
}

pub fn grow(graph: &Graph, operators: Vec<Operator>, tuning: &Tuning, workspace: &Arc<Workspace>) -> Vec<Tree> {
    let (layout, mut trees) = (Layout::new(graph, tuning.rewrites), Vec::<Tree>::new());
    // No rows pass through the chores of a loader, or out of most writers, so the layout has no tree for them.
    let mut background = Vec::new();
    for (node, operator) in operators.into_iter().enumerate() {
        let inputs: Vec<usize> = graph.nodes[node].inputs.iter().map(|edge| layout.homes[edge.node]).collect();
        let mut step = |input: usize, action| trees[inputs[input]].steps.push(Step { node, action });
        let (sinks, start) = match operator {
            Operator::Source(source) => (Vec::new(), Some((source.into(), Start::Source))),
            Operator::Asynchronous(sinks, source) => (sinks, Some((source, Start::Asynchronous))),
            Operator::Row(transform) => {
                step(0, Action::Transform(transform));
                (Vec::new(), None)
            }
            Operator::Destination(sink) => {
                step(0, Action::Pass);
                (vec![sink], None)
            }
            Operator::Loader { screen, input, chores } => {
                step(0, Action::Admit(screen));
                background.push(Tree::new(node, chores, Start::Asynchronous, Vec::new()));
                (vec![input], None)
            }
            Operator::Outside(post) => {
                let start = if post.kind == Kind::Source { Start::Source } else { Start::Asynchronous };
                for &home in &inputs {
                    trees[home].ends.push(End { slot: Slot { node, input: 0 }, sink: Input::new(post.clone()) });
                }
                let tree = |after| Tree { post: Some(post.clone()), ..Tree::new(node, post.clone(), start, after) };
                match layout.is_root(node) {
                    true => trees.push(tree(layout.trees[trees.len()].after.clone())),
                    false => background.push(tree(Vec::new())),
                }
                continue;
            }
            Operator::Union(adapters) => {
                adapters
                    .into_iter()
                    .enumerate()
                    .for_each(|(input, adapter)| step(input, Action::Adapt(input, adapter)));
                if layout.is_root(node) {
                    let queue =
                        Queue::new(inputs.len(), Backlog::new(Arc::new(Store::new(workspace)), tuning.window()));
                    let sinks = inputs.iter().map(|_| Input::new(queue.clone())).collect();
                    (sinks, Some((queue as Arc<dyn Source>, Start::Queue)))
                } else {
                    step(0, Action::Rejoin);
                    (Vec::new(), None)
                }
            }
        };
        for (input, sink) in sinks.into_iter().enumerate() {
            trees[inputs[input]].ends.push(End { slot: Slot { node, input }, sink });
        }
        if let Some((source, start)) = start {
            trees.push(Tree::new(node, source, start, layout.trees[trees.len()].after.clone()));
        }
    }
    trees.append(&mut background);
    trees
}

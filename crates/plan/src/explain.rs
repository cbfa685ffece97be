//! Describes a plan as plain data, for `explain` and for the events of a run.

use std::collections::{BTreeMap, BTreeSet};

use rowmill_flow::{Edge, Graph, Kind, Layout, Tuning};
use rowmill_types::{ColumnId, Field, Schema};

use crate::Shape;
use crate::buffers::{BufferSettings, ssis_width};

/// How a data flow runs. Components and trees are referred to by their positions here.
#[derive(Debug, Clone)]
pub struct Explanation {
    /// What its package sets.
    pub settings: BufferSettings,
    /// How the engine runs it, under those settings.
    pub tuning: Tuning,
    /// Its components, each after those that feed it.
    pub components: Vec<ComponentPlan>,
    /// Its paths, by their upstream components and outputs.
    pub paths: Vec<PathPlan>,
    /// Its execution trees.
    pub trees: Vec<TreePlan>,
    /// How each source and destination is divided among slices, or why the flow cannot be.
    pub slicing: Result<Vec<String>, String>,
}

/// A component of an [`Explanation`].
#[derive(Debug, Clone)]
pub struct ComponentPlan {
    /// Its name.
    pub name: String,
    /// What it does with rows.
    pub kind: Kind,
    /// The tree that its outputs are in.
    pub tree: usize,
    /// The names of its outputs. The last is the error output.
    pub outputs: Vec<String>,
    /// Whether each of them is an error output.
    pub are_errors: Vec<bool>,
    /// What it copies.
    pub copies: Copies,
    /// How it does its work, if it has several ways.
    pub method: Option<String>,
}

/// What a component copies on the way from its inputs to its outputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Copies {
    /// Nothing.
    Nothing,
    /// The columns that differ between its inputs.
    DifferingColumns,
    /// The rows that have to wait for long.
    WaitingRows,
    /// The rows, if what it refers to is spooled.
    RowsIfSpooled,
    /// The rows.
    Rows,
}

/// A path of an [`Explanation`].
#[derive(Debug, Clone)]
pub struct PathPlan {
    /// The output that it leaves.
    pub from: Edge,
    /// The component that it enters.
    pub to: usize,
    /// The input that it enters.
    pub input: usize,
    /// The columns that it carries.
    pub columns: Vec<Field>,
    /// The columns that came this far, and that nothing reads from here on.
    pub dropped: Vec<Field>,
}

/// An execution tree of an [`Explanation`].
#[derive(Debug, Clone)]
pub struct TreePlan {
    /// The component that it starts at.
    pub root: usize,
    /// The components that its rows reach, the root first.
    pub components: Vec<usize>,
    /// The trees that it waits for, to keep the rows of a union in order.
    pub after: BTreeSet<usize>,
    /// The bytes of a row on its widest path, without the text and binary values.
    pub row_bytes: usize,
    /// Whether it carries such values, which take their real lengths on top.
    pub has_text: bool,
    /// The types of buffer that SSIS would use for the same paths.
    pub ssis: Vec<SsisBuffer>,
}

/// A type of buffer in SSIS. It has room for every column of an asynchronous output, and for every column that
/// synchronous components add after it, read or not.
#[derive(Debug, Clone)]
pub struct SsisBuffer {
    /// That output.
    pub from: Edge,
    /// Those columns.
    pub columns: Vec<Field>,
    /// The estimated bytes of a row.
    pub row_bytes: u64,
    /// The rows of a buffer.
    pub rows: u64,
}

impl Explanation {
    pub(crate) fn new(shape: &Shape) -> Self {
        let &Shape { ref graph, ref schemas, settings, tuning, .. } = shape;
        let (layout, paths) = (Layout::new(graph, tuning.rewrites), paths(graph, schemas));
        let components = graph.nodes.iter().enumerate().map(|(at, node)| ComponentPlan {
            name: node.name.clone(),
            kind: node.kind,
            method: node.method.clone(),
            tree: layout.homes[at],
            outputs: node.outputs.iter().map(|output| output.name.clone()).collect(),
            are_errors: node.outputs.iter().map(|output| output.error_columns.is_some()).collect(),
            copies: match node.kind {
                Kind::Source | Kind::Row | Kind::Multicast | Kind::Destination | Kind::Writer => Copies::Nothing,
                Kind::RowUnlessSpooled => Copies::RowsIfSpooled,
                Kind::Serial => Copies::WaitingRows,
                Kind::Union if layout.is_root(at) => Copies::WaitingRows,
                Kind::Union => Copies::DifferingColumns,
                Kind::SpooledRow | Kind::PartlyBlocking | Kind::Blocking => Copies::Rows,
            },
        });
        let ssis = ssis_buffers(graph, schemas, &settings);
        let trees = layout.trees.iter().enumerate().map(|(tree, outline)| {
            let own = || paths.iter().filter(|path| layout.homes[path.from.node] == tree);
            let width = |path: &PathPlan| path.columns.iter().map(|field| field.data_type.layout().width()).sum();
            TreePlan {
                root: outline.root,
                components: Vec::from_iter(own().map(|path| path.to).chain([outline.root]).collect::<BTreeSet<_>>()),
                after: outline.after.iter().copied().collect(),
                row_bytes: own().map(width).max().unwrap_or(0),
                has_text: own().flat_map(|path| &path.columns).any(|field| field.data_type.length().is_some()),
                ssis: ssis.iter().filter(|buffer| layout.homes[buffer.from.node] == tree).cloned().collect(),
            }
        });
        Self {
            settings,
            tuning,
            components: components.collect(),
            trees: trees.collect(),
            paths,
            slicing: shape.slicing.clone(),
        }
    }

    /// Whether a tree starts at this component.
    pub fn is_root(&self, component: usize) -> bool {
        self.trees[self.components[component].tree].root == component
    }
}

fn paths(graph: &Graph, schemas: &[Vec<Schema>]) -> Vec<PathPlan> {
    let is_wanted = |edge: Edge, id| graph.nodes[edge.node].outputs[edge.output].wanted.binary_search(&id).is_ok();
    let mut paths = Vec::new();
    for (to, node) in graph.nodes.iter().enumerate() {
        for (input, &from) in node.inputs.iter().enumerate() {
            let maker = &graph.nodes[from.node];
            let unread = |&edge: &Edge| {
                schemas[edge.node][edge.output].fields.iter().filter(move |field| !is_wanted(edge, field.id))
            };
            let (ids, names): (BTreeSet<ColumnId>, BTreeSet<&str>) =
                maker.inputs.iter().flat_map(unread).map(|field| (field.id, &*field.name)).collect();
            // An asynchronous component gives new ids to the columns that it passes on.
            let is_gone = |field: &Field| {
                ids.contains(&field.id) || field.component == maker.name && names.contains(&*field.name)
            };
            let fields = schemas[from.node][from.output].fields.iter().cloned();
            let (columns, mut dropped): (Vec<Field>, Vec<Field>) = fields.partition(|field| is_wanted(from, field.id));
            dropped.retain(|field| !is_gone(field));
            paths.push(PathPlan { from, to, input, columns, dropped });
        }
    }
    paths.sort_by_key(|path| path.from);
    paths
}

fn ssis_buffers(graph: &Graph, schemas: &[Vec<Schema>], settings: &BufferSettings) -> Vec<SsisBuffer> {
    // For each synchronous node, the output whose buffers it works in. A union is never synchronous in SSIS.
    let mut starts: Vec<Option<Edge>> = Vec::new();
    let mut held = BTreeMap::<Edge, BTreeMap<ColumnId, &Field>>::new();
    for node in &graph.nodes {
        for &edge in &node.inputs {
            let fields = &schemas[edge.node][edge.output].fields;
            let columns = held.entry(starts[edge.node].unwrap_or(edge)).or_default();
            columns.extend(fields.iter().map(|field| (field.id, field)));
        }
        let synchronous = !matches!(node.kind, Kind::Source | Kind::Union | Kind::PartlyBlocking | Kind::Blocking);
        starts.push(node.inputs.first().filter(|_| synchronous).map(|&edge| starts[edge.node].unwrap_or(edge)));
    }
    let buffer = |(from, columns): (Edge, BTreeMap<ColumnId, &Field>)| {
        let row_bytes = columns.values().map(|field| ssis_width(field.data_type)).sum();
        SsisBuffer {
            from,
            columns: columns.into_values().cloned().collect(),
            row_bytes,
            rows: settings.ssis_rows(row_bytes),
        }
    };
    held.into_iter().map(buffer).collect()
}

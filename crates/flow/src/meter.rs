//! Counts rows and time while a flow runs. Any thread may read it at any moment.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rowmill_types::Disposition;

use crate::{Edge, Graph, Operator};

/// What a component does with rows, as the totals count it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It brings them in.
    Source,
    /// It passes them on.
    Transformation,
    /// It takes them out.
    Destination,
}

/// A component's figures so far.
#[derive(Debug, Clone)]
pub struct ComponentReport {
    /// Its name.
    pub name: String,
    /// What it does with rows.
    pub role: Role,
    /// The rows that it was given.
    pub rows_in: u64,
    /// Its outputs. The last is the error output.
    pub outputs: Vec<OutputReport>,
    /// The time that workers spent in it, added up.
    pub busy: Duration,
    /// The part of its input that a source has read, from 0 to 1, if it knows.
    pub progress: Option<f64>,
    /// The failures that it ignored or redirected.
    pub rejects: Vec<RejectReport>,
}

/// An output's figures so far.
#[derive(Debug, Clone)]
pub struct OutputReport {
    /// Its name.
    pub name: String,
    /// The names of the components that it feeds.
    pub readers: Vec<String>,
    /// The rows sent to it.
    pub rows: u64,
}

/// The failures of one kind in one column.
#[derive(Debug, Clone)]
pub struct RejectReport {
    /// The column, or the case of a split.
    pub subject: String,
    /// The code of the fault, such as `truncation`.
    pub reason: &'static str,
    /// Whether the rows were redirected. Otherwise they went on.
    pub redirected: bool,
    /// How many there were.
    pub rows: u64,
}

/// The counters of one run of a flow.
#[derive(Debug)]
pub struct Meter {
    pub(crate) nodes: Vec<NodeMeter>,
}

#[derive(Debug)]
pub(crate) struct NodeMeter {
    blank: ComponentReport,
    pub rows_in: AtomicU64,
    pub rows_out: Vec<AtomicU64>,
    nanos: AtomicU64,
    /// In millionths, plus one so that 0 can mean unknown.
    progress: AtomicU64,
    rejects: Mutex<BTreeMap<(String, &'static str, bool), u64>>,
}

impl Meter {
    /// Counters at zero for a graph and its operators.
    pub fn new(graph: &Graph, operators: &[Operator]) -> Self {
        let meter = |(index, (node, operator)): (usize, (&crate::Node, &Operator))| {
            let role = match operator {
                Operator::Source(_) => Role::Source,
                Operator::Destination(_) => Role::Destination,
                _ => Role::Transformation,
            };
            let output = |(output, spec): (usize, &crate::Output)| OutputReport {
                name: spec.name.clone(),
                readers: graph
                    .readers(Edge { node: index, output })
                    .map(|(node, _)| graph.nodes[node].name.clone())
                    .collect(),
                rows: 0,
            };
            let (name, outputs) = (node.name.clone(), node.outputs.iter().enumerate().map(output).collect());
            let (busy, rejects) = (Duration::ZERO, Vec::new());
            NodeMeter {
                blank: ComponentReport { name, role, rows_in: 0, outputs, busy, progress: None, rejects },
                rows_in: AtomicU64::new(0),
                rows_out: node.outputs.iter().map(|_| AtomicU64::new(0)).collect(),
                nanos: AtomicU64::new(0),
                progress: AtomicU64::new(0),
                rejects: Mutex::default(),
            }
        };
        Self { nodes: graph.nodes.iter().zip(operators).enumerate().map(meter).collect() }
    }

    /// Each component's figures at this moment.
    pub fn report(&self) -> Vec<ComponentReport> {
        self.nodes.iter().map(NodeMeter::report).collect()
    }
}

impl NodeMeter {
    /// Runs `work` on this component's clock.
    pub fn time<R>(&self, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = work();
        self.nanos.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        result
    }

    pub fn advance(&self, fraction: f64) {
        self.progress.fetch_max((fraction.clamp(0.0, 1.0) * 1e6) as u64 + 1, Relaxed);
    }

    pub fn reject(&self, subject: &str, reason: &'static str, disposition: Disposition, rows: u64) {
        let key = (subject.to_owned(), reason, disposition == Disposition::Redirect);
        *self.rejects.lock().entry(key).or_default() += rows;
    }

    fn report(&self) -> ComponentReport {
        let mut report = self.blank.clone();
        report.rows_in = self.rows_in.load(Relaxed);
        report.outputs.iter_mut().zip(&self.rows_out).for_each(|(output, rows)| output.rows = rows.load(Relaxed));
        report.busy = Duration::from_nanos(self.nanos.load(Relaxed));
        report.progress = self.progress.load(Relaxed).checked_sub(1).map(|millionths| millionths as f64 / 1e6);
        for ((subject, reason, redirected), &rows) in self.rejects.lock().iter() {
            report.rejects.push(RejectReport { subject: subject.clone(), reason, redirected: *redirected, rows });
        }
        report
    }
}

impl ComponentReport {
    /// The rows that it brought into the flow, rejects included.
    pub fn rows_read(&self) -> u64 {
        if self.role == Role::Source { self.outputs.iter().map(|output| output.rows).sum() } else { 0 }
    }

    /// The rows that it took out of the flow.
    pub fn rows_written(&self) -> u64 {
        if self.role == Role::Destination { self.rows_in } else { 0 }
    }
}

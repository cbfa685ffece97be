//! Counts rows and time while a flow runs. Any thread may read it at any moment.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rowmill_diagnostic::wire;
use rowmill_types::Disposition;
use serde::{Deserialize, Serialize};

use crate::counters::Flight;
use crate::{Edge, Graph, Kind, Sizing};

/// What a component does with rows, as the totals count it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// It brings them in.
    Source,
    /// It passes them on.
    Transformation,
    /// It takes them out.
    Destination,
}

/// A part of a component's work, by SSIS's name for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Being bound to its columns.
    Validate,
    /// Opening what it needs.
    PreExecute,
    /// Taking rows.
    ProcessInput,
    /// Producing the rows that start a tree.
    PrimeOutput,
    /// Making its changes, such as publishing a file.
    PostExecute,
}

impl Phase {
    /// Every phase, in order.
    pub const ALL: [Self; 5] =
        [Self::Validate, Self::PreExecute, Self::ProcessInput, Self::PrimeOutput, Self::PostExecute];
}

/// A component's figures so far.
#[derive(Debug, Clone, Serialize, Deserialize)]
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
    /// Its time in each of [`Phase::ALL`].
    pub phases: [Duration; 5],
    /// If it starts a tree, the most rows in one of that tree's buffers.
    pub largest_buffer: usize,
    /// What set their size.
    pub sizing: Sizing,
    /// The part of its input that a source has read, from 0 to 1, if it knows.
    pub progress: Option<f64>,
    /// The failures that it ignored or redirected.
    pub rejects: Vec<RejectReport>,
}

/// An output's figures so far.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OutputReport {
    /// Its name.
    pub name: String,
    /// The names of the components that it feeds.
    pub readers: Vec<String>,
    /// The rows sent to it.
    pub rows: u64,
    /// The buffers that they were in.
    pub buffers: u64,
}

/// The failures of one kind in one column.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RejectReport {
    /// The column, or the case of a split.
    pub subject: String,
    /// The code of the fault, such as `truncation`.
    #[serde(deserialize_with = "wire::code")]
    pub reason: wire::Code,
    /// Whether the rows were redirected. Otherwise they went on.
    pub redirected: bool,
    /// How many there were.
    pub rows: u64,
}

/// The counters of one run of a flow.
#[derive(Debug)]
pub struct Meter {
    pub(crate) nodes: Vec<NodeMeter>,
    pub(crate) flight: Flight,
    /// The latest figures of each part of the flow that runs in another process.
    parts: Mutex<Vec<Vec<ComponentReport>>>,
}

#[derive(Debug)]
pub(crate) struct NodeMeter {
    blank: ComponentReport,
    pub rows_in: AtomicU64,
    /// The rows and the buffers of each output.
    sent: Vec<[AtomicU64; 2]>,
    nanos: [AtomicU64; 5],
    largest_buffer: Mutex<(usize, Sizing)>,
    /// In millionths, plus one so that 0 can mean unknown.
    progress: AtomicU64,
    rejects: Mutex<BTreeMap<(String, &'static str, bool), u64>>,
}

impl Meter {
    /// Counters at zero for a graph.
    pub fn new(graph: &Graph) -> Self {
        let meter = |(index, node): (usize, &crate::Node)| {
            let role = match node.kind {
                Kind::Source => Role::Source,
                Kind::Destination | Kind::Writer => Role::Destination,
                _ => Role::Transformation,
            };
            let output = |(output, spec): (usize, &crate::Output)| OutputReport {
                name: spec.name.clone(),
                readers: graph
                    .readers(Edge { node: index, output })
                    .map(|(node, _)| graph.nodes[node].name.clone())
                    .collect(),
                rows: 0,
                buffers: 0,
            };
            let (name, outputs) = (node.name.clone(), node.outputs.iter().enumerate().map(output).collect());
            let (rows_in, busy, phases, largest_buffer, sizing, progress, rejects) = Default::default();
            NodeMeter {
                blank: ComponentReport {
                    name,
                    role,
                    rows_in,
                    outputs,
                    busy,
                    phases,
                    largest_buffer,
                    sizing,
                    progress,
                    rejects,
                },
                rows_in: AtomicU64::new(0),
                sent: node.outputs.iter().map(|_| Default::default()).collect(),
                nanos: Default::default(),
                largest_buffer: Mutex::default(),
                progress: AtomicU64::new(0),
                rejects: Mutex::default(),
            }
        };
        Self {
            nodes: graph.nodes.iter().enumerate().map(meter).collect(),
            flight: Flight::default(),
            parts: Mutex::default(),
        }
    }

    /// Runs `work` on a node's clock.
    pub fn time<R>(&self, node: usize, phase: Phase, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = work();
        self.spent(node, phase, start.elapsed());
        result
    }

    /// Adds to a node's clock.
    pub fn spent(&self, node: usize, phase: Phase, time: Duration) {
        self.nodes[node].nanos[phase as usize].fetch_add(time.as_nanos() as u64, Relaxed);
    }

    /// Each component's figures at this moment.
    pub fn report(&self) -> Vec<ComponentReport> {
        let (mut reports, parts) = (Vec::from_iter(self.nodes.iter().map(NodeMeter::report)), self.parts.lock());
        for part in parts.iter() {
            for (own, other) in reports.iter_mut().zip(part) {
                let share = other.progress.map(|progress| progress / parts.len() as f64);
                own.progress = own.progress.into_iter().chain(share).reduce(|sum, share| sum + share);
                own.add(other.clone());
            }
        }
        reports
    }

    /// Takes the figures so far of part `at` among the `count` that run elsewhere, and the memory that it has held.
    pub fn mirror(&self, (at, count): (usize, usize), reports: Vec<ComponentReport>, memory: u64) {
        let mut parts = self.parts.lock();
        parts.resize(count.max(at + 1), Vec::new());
        parts[at] = reports;
        self.flight.recent_memory.fetch_max(memory, Relaxed);
    }
}

impl NodeMeter {
    pub fn sent(&self, output: usize, rows: usize) {
        let [all_rows, buffers] = &self.sent[output];
        all_rows.fetch_add(rows as u64, Relaxed);
        buffers.fetch_add(u64::from(rows > 0), Relaxed);
    }

    pub fn sized(&self, rows: usize, sizing: Sizing) {
        let mut largest = self.largest_buffer.lock();
        *largest = (largest.0.max(rows), largest.1.max(sizing));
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
        for (output, [rows, buffers]) in report.outputs.iter_mut().zip(&self.sent) {
            (output.rows, output.buffers) = (rows.load(Relaxed), buffers.load(Relaxed));
        }
        report.phases = self.nanos.each_ref().map(|nanos| Duration::from_nanos(nanos.load(Relaxed)));
        report.busy = report.phases[Phase::ProcessInput as usize] + report.phases[Phase::PrimeOutput as usize];
        (report.largest_buffer, report.sizing) = *self.largest_buffer.lock();
        report.progress = self.progress.load(Relaxed).checked_sub(1).map(|millionths| millionths as f64 / 1e6);
        for ((subject, reason, redirected), &rows) in self.rejects.lock().iter() {
            report.rejects.push(RejectReport { subject: subject.clone(), reason, redirected: *redirected, rows });
        }
        report
    }
}

impl ComponentReport {
    /// Adds the figures of another run of the same component.
    pub fn add(&mut self, other: Self) {
        (self.rows_in, self.busy) = (self.rows_in + other.rows_in, self.busy + other.busy);
        (self.largest_buffer, self.sizing) =
            (self.largest_buffer.max(other.largest_buffer), self.sizing.max(other.sizing));
        self.phases.iter_mut().zip(other.phases).for_each(|(own, other)| *own += other);
        for (own, other) in self.outputs.iter_mut().zip(other.outputs) {
            (own.rows, own.buffers) = (own.rows + other.rows, own.buffers + other.buffers);
        }
        for other in other.rejects {
            let same = |own: &&mut RejectReport| {
                (&own.subject, own.reason, own.redirected) == (&other.subject, other.reason, other.redirected)
            };
            match self.rejects.iter_mut().find(same) {
                Some(own) => own.rows += other.rows,
                None => self.rejects.push(other),
            }
        }
    }

    /// The rows that it brought into the flow, rejects included.
    pub fn rows_read(&self) -> u64 {
        if self.role == Role::Source { self.outputs.iter().map(|output| output.rows).sum() } else { 0 }
    }

    /// The rows that it took out of the flow.
    pub fn rows_written(&self) -> u64 {
        if self.role == Role::Destination { self.rows_in } else { 0 }
    }
}

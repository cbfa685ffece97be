//! Turns the events of a run into its [`Record`].

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, Hasher};
use std::path::Path;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use rowmill_diagnostic::Diagnostic;
use rowmill_model::Package;
use rowmill_model::paths;
use rowmill_plan::Shape;
use rowmill_runtime::{Event, Mode, Moment, Observer, Options, Summary};

use super::children::Children;
use super::flows::Flows;
use super::messages::{Messages, Stage};
use super::parameters::Parameters;
use super::samples::Samples;
use super::tasks::Tasks;
use super::{FlowRun, Head, Message, Record, State};
use crate::Chart;

/// Listens to a run, from before its package is loaded, and gives its record at any moment.
pub struct Recorder {
    start: Instant,
    notes: Mutex<Notes>,
}

#[derive(Default)]
struct Notes {
    head: Head,
    stage: Stage,
    chart: Chart,
    children: Children,
    /// A hash of the names of each flow whose trees are in the chart, and of its components'.
    planned: HashSet<u64>,
    parameters: Parameters,
    tasks: Tasks,
    flows: Flows,
    messages: Messages,
    samples: Samples,
}

/// The word for a mode.
pub fn mode_name(mode: &Mode) -> &'static str {
    match mode {
        Mode::Real => "real",
        Mode::Rehearsal => "rehearsal",
        Mode::Diverted(_) => "diverted",
    }
}

/// What a [`Head`] calls a package's file.
pub fn file_name(file: &Path) -> String {
    paths::real(file).to_string_lossy().into_owned()
}

impl Recorder {
    /// Begins the record of a run of the package that is looked for at this path.
    pub fn new(file: &Path, mode: &Mode) -> Self {
        let head = Head { mode: mode_name(mode).to_owned(), started: Timestamp::now(), ..Head::default() };
        let recorder = Self { start: Instant::now(), notes: Mutex::new(Notes { head, ..Notes::default() }) };
        recorder.locate(file);
        recorder
    }

    /// Names the run after a file, which is all that there is to go by until its package is loaded.
    pub fn locate(&self, file: &Path) {
        let (name, notes) = (file.file_stem().unwrap_or_default().to_string_lossy(), &mut *self.notes.lock());
        (notes.chart.root.name, notes.head.package, notes.head.file) = (name.to_string(), name.into(), file_name(file));
    }

    /// Takes the package that is about to run.
    pub fn loaded(&self, package: &Package, options: &Options) {
        let (chart, file, notes) = (Chart::of(package), file_name(&package.file), &mut *self.notes.lock());
        (notes.chart, notes.head.package, notes.head.file) = (chart, package.root.name.clone(), file);
        notes.flows.memory_budget = options.memory.unwrap_or(0) as u64;
    }

    /// Takes the run's number in the history.
    pub fn number(&self, id: i64) {
        self.notes.lock().head.id = Some(id);
    }

    /// Notes the memory and the spooling of this moment, and says how soon that is next of use.
    pub fn sample(&self) -> Duration {
        let notes = &mut *self.notes.lock();
        notes.sample(self.now());
        Duration::from_secs_f64(notes.samples.interval)
    }

    /// The run so far.
    pub fn snapshot(&self) -> Record {
        self.record(State::Running)
    }

    /// The record of the run that has ended so.
    pub fn finish(&self, summary: &Summary) -> Record {
        self.record(summary.outcome.into())
    }

    /// The record of a package that could not be run at all.
    pub fn refuse(&self) -> Record {
        self.record(State::Failed)
    }

    /// The record of a run that was cancelled, and whose tasks have not all stopped.
    pub fn interrupt(&self) -> Record {
        let mut record = self.snapshot();
        record.end_as(State::Cancelled);
        record
    }

    fn record(&self, state: State) -> Record {
        let notes = self.notes.lock();
        let (seconds, parameters, flows) = (self.now(), notes.parameters.clone(), notes.flows.runs());
        let total = |rows: fn(&FlowRun) -> u64| flows.iter().map(rows).sum();
        let (rows_read, rows_written) = (total(FlowRun::rows_read), total(FlowRun::rows_written));
        let mut record = Record {
            head: Head { seconds, state, rows_read, rows_written, ..notes.head.clone() },
            chart: notes.chart.clone(),
            parameters: Vec::new(),
            tasks: notes.tasks.runs(seconds),
            flows,
            messages: notes.messages.in_order(),
            messages_left_out: notes.messages.left_out,
            samples: notes.samples.kept.clone(),
            memory_budget: notes.flows.memory_budget,
        };
        // The search for secrets is the slow part, and holds up no task.
        drop(notes);
        record.parameters = parameters.shown();
        for Message { text, place, help, .. } in &mut record.messages {
            place.iter_mut().chain(help).chain([text]).for_each(|text| *text = parameters.hide(text));
        }
        record
    }

    fn now(&self) -> f64 {
        self.start.elapsed().saturating_sub(Moment::present().age).as_micros() as f64 / 1e6
    }
}

impl Notes {
    fn sample(&mut self, now: f64) {
        self.samples.add(self.flows.sample(now));
    }

    /// Puts a flow's execution trees in the chart, the first time that it runs.
    fn plan(&mut self, names: &[String], shape: &Shape) {
        let mut hasher = self.planned.hasher().build_hasher();
        names.iter().chain(shape.graph.nodes.iter().map(|node| &node.name)).for_each(|name| name.hash(&mut hasher));
        if self.planned.insert(hasher.finish()) {
            self.chart.plan(names, &shape.explain());
        }
    }

    /// The task that is running the child package in which a problem has arisen. Several may run the same at once.
    fn caller(&self, problem: &Diagnostic) -> &[String] {
        let callers = problem.package.iter().flat_map(|file_name| self.children.callers(file_name));
        let is_here = |caller: &&[String]| self.tasks.current().is_some_and(|task| task.starts_with(caller));
        callers.filter(|caller| self.tasks.is_running(caller)).max_by_key(is_here).unwrap_or_default()
    }
}

impl Observer for Recorder {
    fn wants_pipeline_events(&self) -> bool {
        false
    }

    fn event(&self, event: Event) {
        let notes = &mut *self.notes.lock();
        let now = self.now();
        match event {
            Event::RunStarted(mask) => (notes.stage, notes.parameters.mask) = (Stage::Validating, Some(mask.clone())),
            Event::PackageValidated([], package, computed) => notes.parameters.read(package, computed),
            Event::PackageValidated(caller, package, _) => notes.children.add(caller, package, &mut notes.chart),
            Event::TaskStarted([]) => notes.stage = Stage::Running,
            Event::TaskEnded([], ..) | Event::TryFailed([], _) | Event::Pipeline(..) => {}
            Event::TaskStarted(names) => notes.tasks.start(names, now),
            Event::TryFailed(names, delay) => notes.tasks.retry(names, now, delay.as_secs_f64()),
            Event::TaskEnded(names, outcome, _, is_forgiven) => {
                notes.tasks.end(names, now, outcome.into(), is_forgiven)
            }
            Event::TaskSkipped(names) => notes.tasks.skip(names),
            Event::FlowStarted(names, shape, live) => {
                notes.plan(names, shape);
                notes.flows.start(names, live);
            }
            Event::FlowEnded(summary, live) => {
                notes.sample(now);
                notes.flows.end(live, &summary.components);
            }
            Event::Problem(problem) => {
                let message = Message::of(now, notes.caller(problem), problem, notes.stage);
                notes.messages.add(message);
            }
            Event::Said(task, _, text) => notes.messages.add(Message::said(now, task, text)),
        }
    }
}

//! Gathers the events of a unit into bulletins.
//!
//! The newest reports ride on every heartbeat, which replaces the one before. When they are many, or when it matters
//! that they last, they are filed.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{
    AtomicBool,
    Ordering::{Relaxed, SeqCst},
};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Cancellation;

use super::unit::{Bulletin, Report, Timed};
use crate::secrets::Secrets;
use crate::{Event, LiveFlow, Moment, Observer};

/// The bytes of reports that are filed at once.
const FULL: usize = 256 << 10;
/// The most bytes of one message.
const LONGEST_TEXT: usize = 64 << 10;
/// The errors that are still told when there is room for nothing else.
const LAST_ERRORS: usize = 100;

/// A unit's way to the run that sent it.
pub trait Line: Send + Sync {
    /// Stores a bulletin for good, and says whether there is room for many more. It fails once the unit is given up.
    fn file(&self, bulletin: &Bulletin) -> Result<bool>;
}

/// The observer of a unit.
pub struct Outbox {
    line: Box<dyn Line>,
    /// What stops the unit.
    pub cancellation: Cancellation,
    start: Instant,
    /// The unit's first strand, its run's secrets, and the folder of its first package.
    run: OnceLock<(u64, Arc<Secrets>, PathBuf)>,
    tail: Mutex<Tail>,
    /// Held while a bulletin is filed, so that they arrive in order.
    filing: Mutex<()>,
    forbids_retries: AtomicBool,
    /// Why it has stopped the unit.
    pub(super) failure: OnceLock<Diagnostic>,
}

#[derive(Default)]
struct Tail {
    first: usize,
    reports: Vec<String>,
    bytes: usize,
    shapes: HashMap<String, usize>,
    flows: Vec<(usize, LiveFlow)>,
    flows_started: usize,
    /// How many errors have been told since the room ran out, if it has.
    last_errors: Option<usize>,
}

impl Outbox {
    /// An empty one.
    pub fn new(line: impl Line + 'static) -> Arc<Self> {
        let (cancellation, run, tail, filing, forbids_retries, failure) = Default::default();
        Arc::new(Self {
            line: Box::new(line),
            cancellation,
            start: Instant::now(),
            run,
            tail,
            filing,
            forbids_retries,
            failure,
        })
    }

    pub(super) fn open(&self, secrets: Arc<Secrets>, folder: PathBuf) {
        self.run.get_or_init(|| (Moment::present().strand, secrets, folder));
    }

    /// All that has not been filed.
    pub fn bulletin(&self) -> Bulletin {
        let tail = self.tail.lock();
        let live = tail.flows.iter().map(|(id, flow)| (*id, flow.report(), flow.take_recent_memory())).collect();
        Bulletin { clock: self.start.elapsed(), first: tail.first, reports: tail.reports.clone(), live }
    }

    /// Files it. A unit that cannot is stopped.
    pub(super) fn file(&self) -> Result<()> {
        let _turn = self.filing.lock();
        let bulletin = self.bulletin();
        let has_room = self.line.file(&bulletin).inspect_err(|problem| {
            self.failure.get_or_init(|| problem.clone());
            self.cancellation.request();
        })?;
        let tail = &mut *self.tail.lock();
        tail.bytes -= tail.reports.drain(..bulletin.reports.len()).map(|report| report.len()).sum::<usize>();
        tail.first += bulletin.reports.len();
        if !has_room && tail.last_errors.is_none() {
            tail.last_errors = Some(0);
            let message = "a unit has told as much as it may: from here on, it tells only its errors and its totals";
            self.push(tail, Report::Problem(Diagnostic::warning("limit", message)));
        }
        Ok(())
    }

    pub(super) fn allows_retries(&self) -> bool {
        !self.forbids_retries.load(SeqCst)
    }

    pub(crate) fn forbid_retries(&self) -> Result<()> {
        if self.allows_retries() {
            self.add(Report::NoRetries);
            self.file()?;
            self.forbids_retries.store(true, SeqCst);
        }
        Ok(())
    }

    pub(super) fn add(&self, report: Report) {
        self.push(&mut self.tail.lock(), report);
    }

    fn push(&self, tail: &mut Tail, report: Report) {
        let Moment { strand, age } = Moment::present();
        let strand = Some(strand).filter(|&strand| self.run.get().is_some_and(|run| run.0 != strand));
        // Only a path that is not UTF-8 has no JSON, and such a path cannot come from a package.
        if let Ok(json) = serde_json::to_string(&Timed(self.start.elapsed().saturating_sub(age), strand, report)) {
            tail.bytes += json.len();
            tail.reports.push(json);
        }
    }

    fn report(&self, event: Event, tail: &mut Tail) -> Option<Report> {
        let cut = |text: &mut String| text.truncate(text.floor_char_boundary(LONGEST_TEXT));
        Some(match event {
            Event::RunStarted(_) | Event::Pipeline(..) => return None,
            Event::PackageValidated(task, package, computed) => {
                let file = package.file.strip_prefix(&self.run.get()?.2).unwrap_or(&package.file);
                Report::PackageValidated(task.to_vec(), file.to_owned(), computed.to_vec())
            }
            Event::TaskStarted(task) => Report::TaskStarted(task.to_vec()),
            Event::TryFailed(task, delay) => Report::TryFailed(task.to_vec(), delay),
            Event::TaskEnded(task, outcome, time, is_forgiven) => {
                Report::TaskEnded(task.to_vec(), outcome, time, is_forgiven)
            }
            Event::TaskSkipped(task) => Report::TaskSkipped(task.to_vec()),
            Event::FlowStarted(task, own, live) => {
                let (id, known) = (tail.flows_started, tail.shapes.len());
                let shape = *tail.shapes.entry(serde_json::to_string(own).ok()?).or_insert(known);
                if shape == known {
                    self.push(tail, Report::Shape(Box::new(own.clone())));
                }
                tail.flows_started += 1;
                tail.flows.push((id, live.clone()));
                let folders =
                    [&live.workspace.buffer_folders, &live.workspace.blob_folders].map(|own| own.paths().to_vec());
                Report::FlowStarted { id, task: task.to_vec(), shape, folders }
            }
            Event::FlowEnded(summary, live) => {
                let (id, _) = tail.flows.extract_if(.., |(_, own)| own == live).next()?;
                let (memory, spooled) = (live.take_recent_memory(), live.workspace.bytes_spooled.load(Relaxed));
                Report::FlowEnded { id, summary: summary.clone(), memory, spooled }
            }
            Event::Problem(problem) => {
                let mut problem = self.run.get().iter().fold(problem.clone(), |problem, run| run.1.hide_in(problem));
                cut(&mut problem.message);
                Report::Problem(problem)
            }
            Event::Said(task, voice, text) => {
                let mut text = text.to_owned();
                cut(&mut text);
                Report::Said(task.to_vec(), voice, text)
            }
        })
    }
}

impl Observer for Outbox {
    fn wants_pipeline_events(&self) -> bool {
        false
    }

    fn event(&self, event: Event) {
        let mut tail = self.tail.lock();
        let is_told = match (&mut tail.last_errors, event) {
            (None, _) | (_, Event::FlowEnded(..)) => true,
            (Some(told), Event::Problem(problem)) if problem.is_error() => {
                *told += 1;
                *told <= LAST_ERRORS
            }
            _ => false,
        };
        if let Some(report) = is_told.then(|| self.report(event, &mut tail)).flatten() {
            self.push(&mut tail, report);
        }
        if tail.bytes >= FULL {
            drop(tail);
            _ = self.file();
        }
    }
}

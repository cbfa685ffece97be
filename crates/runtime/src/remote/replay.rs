//! Tells a run's observer what happens in one try of a unit, as if it happened here.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rowmill_diagnostic::words::counted;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{ComponentReport, Folders, Meter, Workspace};
use rowmill_model::{Outcome, Package};
use rowmill_plan::{Explanation, Shape};

use super::Remote;
use super::slices::Part;
use super::unit::{Bulletin, Ending, Report, Timed};
use crate::run::Run;
use crate::{Event, FlowSummary, LiveFlow, Moment, pipeline_events};

/// The most finished tasks that the message about a lost worker names.
const NAMED: usize = 12;

pub struct Replay<'a> {
    pub run: &'a Run,
    remote: &'a Remote,
    /// The first package, if it is the unit.
    package: Option<&'a Package>,
    /// What takes the figures and the problems, if it is a slice.
    part: Option<&'a Part<'a>>,
    /// When it began by this machine's clock, and its own clock at the latest bulletin.
    start: Option<Instant>,
    clock: Duration,
    heard: usize,
    strands: HashMap<Option<u64>, u64>,
    shapes: Vec<Shape>,
    flows: HashMap<usize, Flow>,
    /// The tasks that have not ended, each with its strand and its start.
    open: Vec<(Vec<String>, Option<u64>, Duration)>,
    /// The tasks that have succeeded, and how often.
    done: Vec<(Vec<String>, u64)>,
    ended_flows: Vec<FlowSummary>,
    pub allows_retries: bool,
    pub ending: Option<Box<Ending>>,
}

struct Flow {
    task: Vec<String>,
    live: LiveFlow,
    /// Its plan, if the observer wants its pipeline events.
    plan: Option<Explanation>,
}

impl<'a> Replay<'a> {
    pub fn new(run: &'a Run, remote: &'a Remote, package: Option<&'a Package>, part: Option<&'a Part<'a>>) -> Self {
        let (start, clock, heard, shapes, flows, open, done, ended_flows, ending) = Default::default();
        let strands = HashMap::from([(None, Moment::present().strand)]);
        Self {
            run,
            remote,
            package,
            part,
            start,
            clock,
            heard,
            strands,
            shapes,
            flows,
            open,
            done,
            ended_flows,
            allows_retries: true,
            ending,
        }
    }

    /// Takes what is new in a bulletin. One that has overtaken a filed one is dropped, since its reports will come again.
    pub fn hear(&mut self, bulletin: Bulletin) -> Result<()> {
        let Some(known) = self.heard.checked_sub(bulletin.first) else { return Ok(()) };
        let start =
            *self.start.get_or_insert_with(|| Instant::now().checked_sub(bulletin.clock).unwrap_or_else(Instant::now));
        for report in bulletin.reports.iter().skip(known) {
            let Timed(at, strand, report) =
                serde_json::from_str(report).map_err(|_| Diagnostic::internal("a worker's report cannot be read"))?;
            self.heard += 1;
            self.moment(strand, start.elapsed().saturating_sub(at)).during(|| self.take(report, strand, at));
        }
        if bulletin.clock > self.clock {
            self.clock = bulletin.clock;
            bulletin.live.into_iter().for_each(|(id, figures, memory)| self.mirror(id, figures, memory));
        }
        Ok(())
    }

    fn moment(&mut self, strand: Option<u64>, age: Duration) -> Moment {
        Moment { strand: *self.strands.entry(strand).or_insert_with(Moment::new_strand), age }
    }

    fn mirror(&self, id: usize, figures: Vec<ComponentReport>, memory: u64) {
        match (self.part, self.flows.get(&id)) {
            (Some(part), _) => part.live.meter.mirror(part.position, figures, memory),
            (None, Some(flow)) => flow.live.meter.mirror((0, 1), figures, memory),
            (None, None) => {}
        }
    }

    fn take(&mut self, report: Report, strand: Option<u64>, at: Duration) {
        let observer = &self.run.observer;
        match (report, self.part) {
            (Report::NoRetries, _) => self.allows_retries = false,
            (Report::Ended(ending), _) => self.ending = Some(ending),
            (Report::Problem(problem), Some(part)) => part.take(problem),
            (Report::FlowEnded { id, summary, memory, spooled }, part) => {
                self.mirror(id, summary.components.clone(), memory);
                let live = part.map(|part| part.live).or(self.flows.get(&id).map(|flow| &flow.live));
                live.iter().for_each(|live| _ = live.workspace.bytes_spooled.fetch_add(spooled, Relaxed));
                self.end_flow(id, summary);
            }
            (_, Some(_)) => {}
            (Report::PackageValidated(task, file, computed), _) => {
                let child = (!task.is_empty()).then(|| self.child(&file)).flatten();
                let package = if task.is_empty() { self.package } else { child.as_deref() };
                package.iter().for_each(|package| observer.event(Event::PackageValidated(&task, package, &computed)));
            }
            (Report::TaskStarted(task), _) => {
                observer.event(Event::TaskStarted(&task));
                self.open.push((task, strand, at));
            }
            (Report::TryFailed(task, delay), _) => observer.event(Event::TryFailed(&task, delay)),
            (Report::TaskEnded(task, outcome, time, is_forgiven), _) => {
                observer.event(Event::TaskEnded(&task, outcome, time, is_forgiven));
                let position = self.open.iter().rposition(|own| own.0 == task && own.1 == strand);
                position.into_iter().for_each(|position| drop(self.open.remove(position)));
                match self.done.iter_mut().rfind(|own| own.0 == task) {
                    _ if outcome != Outcome::Success => {}
                    Some((_, times)) => *times += 1,
                    None => self.done.push((task, 1)),
                }
            }
            (Report::TaskSkipped(task), _) => observer.event(Event::TaskSkipped(&task)),
            (Report::Shape(shape), _) => self.shapes.push(*shape),
            (Report::FlowStarted { id, task, shape, folders }, _) => {
                let (Some(shape), [buffers, blobs]) = (self.shapes.get(shape), folders.map(Folders::new)) else {
                    return;
                };
                let workspace = Workspace::new(self.run.memory.clone(), buffers, blobs);
                let live = LiveFlow { meter: Arc::new(Meter::new(&shape.graph)), taps: 0, workspace };
                observer.event(Event::FlowStarted(&task, shape, &live));
                let plan = observer.wants_pipeline_events().then(|| shape.explain());
                plan.iter().for_each(|plan| {
                    pipeline_events::of_start(&live.workspace)
                        .for_each(|own| observer.event(Event::Pipeline(&task, plan, own)))
                });
                self.flows.insert(id, Flow { task, live, plan });
            }
            (Report::Problem(problem), _) => observer.event(Event::Problem(&problem)),
            (Report::Said(task, voice, text), _) => observer.event(Event::Said(&task, voice, &text)),
        }
    }

    fn end_flow(&mut self, id: usize, summary: FlowSummary) {
        let Some(Flow { task, live, plan }) = self.flows.remove(&id) else { return };
        if let Some(plan) = &plan {
            pipeline_events::of_end(plan, &summary.components)
                .for_each(|own| self.run.observer.event(Event::Pipeline(&task, plan, own)));
        }
        self.run.observer.event(Event::FlowEnded(&summary, &live));
        FlowSummary::add_to(&mut self.ended_flows, summary);
    }

    /// This machine's copy of a child package, if it has one.
    fn child(&self, file: &Path) -> Option<Arc<Package>> {
        let load = || Some(Arc::new(self.run.options.loader.as_ref()?.load(&self.remote.folder.join(file)).package?));
        self.remote.children.lock().entry(file.to_owned()).or_insert_with(load).clone()
    }

    /// What is known of a unit whose worker was lost.
    pub fn account(&self) -> String {
        let named = |task: &[String]| format!("`{}`", task.join(" › "));
        let times = |(task, times): &(Vec<String>, u64)| match times {
            1 => named(task),
            _ => format!("{} {times} times", named(task)),
        };
        let mut done = Vec::from_iter(self.done.iter().rev().take(NAMED).rev().map(times));
        done.extend(
            self.done
                .len()
                .checked_sub(NAMED)
                .filter(|&more| more > 0)
                .map(|more| format!("{} before those", counted(more as u64, "task"))),
        );
        let is_innermost = |task: &&Vec<String>| {
            !task.is_empty() && !self.open.iter().any(|own| own.0.len() > task.len() && own.0.starts_with(task))
        };
        let open =
            Vec::from_iter(self.open.iter().map(|own| &own.0).filter(is_innermost).map(|task| named(task) + ", "));
        let done = if done.is_empty() { "nothing".to_owned() } else { done.join(", ") };
        format!("done: {done}. In doubt: {}whatever it began in its last second", open.concat())
    }

    /// Ends whatever the unit has left open, and adds its totals to the run's unless it is to be tried again.
    pub fn close(&mut self, outcome: Outcome, is_retried: bool) {
        for (id, task, live) in
            Vec::from_iter(self.flows.iter().map(|(id, own)| (*id, own.task.clone(), own.live.clone())))
        {
            if is_retried {
                live.meter.mirror((0, 1), Vec::new(), 0);
            }
            self.end_flow(
                id,
                FlowSummary { task, outcome, runs: 1, elapsed: Duration::ZERO, components: live.report() },
            );
        }
        while let Some((task, strand, from)) = self.open.pop() {
            let ended = Event::TaskEnded(&task, outcome, self.clock.saturating_sub(from), is_retried);
            self.moment(strand, Duration::ZERO).during(|| self.run.observer.event(ended));
        }
        let Some(ending) = &mut self.ending else {
            return self.ended_flows.drain(..).filter(|_| !is_retried).for_each(|flow| self.run.add_flow(flow));
        };
        match self.part {
            Some(_) => (ending.counters.rows_read, ending.counters.rows_written) = (0, 0),
            None => ending.flows.drain(..).for_each(|flow| self.run.add_flow(flow)),
        }
        self.run.counters.lock().merge(&ending.counters);
        ending
            .departures
            .iter()
            .for_each(|&(departure, times)| *self.run.departures.lock().entry(departure).or_default() += times);
    }
}

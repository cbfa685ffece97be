//! The runs that the page has started. Each is a process of its own, just as from a shell.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rowmill_host::process_group;

use super::order::Order;
use super::shelf::Contents;
use crate::Record;
use crate::record::stream::{Line, Request, Tap};
use crate::record::{Head, Level, Message, State};

/// How many runs may go on at once, and how many are remembered with their sample rows.
const MOST_RUNNING: usize = 8;
const KEPT: usize = 24;
/// How much of a path is shown: rows, and bytes of each value.
const TAP_ROWS: usize = 50;
const VALUE_BYTES: usize = 400;
/// The most bytes that are taken of one update, and of what a run says on standard error.
const UPDATE_BYTES: u64 = 64 << 20;
const COMPLAINT_BYTES: u64 = 16 << 10;

const POLL: Duration = Duration::from_millis(20);
/// How long the output of a run that has ended is waited for. A program that it started may hold that open.
const LINGERING: Duration = Duration::from_secs(2);

/// A run that the page has started.
pub struct Job {
    pub number: u64,
    /// What it was asked to do, without secrets.
    pub order: Order,
    /// Its package as that was then.
    pub contents: Arc<Contents>,
    /// Held while the process is signalled or reaped, so that no other process can have taken its id.
    child: Mutex<Child>,
    progress: Mutex<Progress>,
}

/// What is known of a [`Job`].
#[derive(Clone, Default)]
pub struct Progress {
    pub record: Arc<Record>,
    pub taps: Vec<Arc<Tap>>,
    pub is_cancelling: bool,
    is_over: bool,
}

#[derive(Default)]
pub struct Jobs(Mutex<Table>);

#[derive(Default)]
struct Table {
    /// The latest first.
    jobs: VecDeque<Arc<Job>>,
    started: u64,
    is_closed: bool,
}

impl Jobs {
    /// Starts `command`, a `rowmill run --stream`, and gives its number. `head` stands in until it reports.
    pub fn start(&self, mut command: Command, head: Head, order: Order, contents: Arc<Contents>) -> io::Result<u64> {
        let mut table = self.0.lock();
        if table.is_closed {
            return Err(io::Error::other("the server is stopping"));
        }
        if table.jobs.iter().filter(|job| !job.is_over()).count() >= MOST_RUNNING {
            return Err(io::Error::other(format!("{MOST_RUNNING} runs are going on; wait for one, or cancel it")));
        }
        let (kept, taps) = (order.without_secrets(&contents), order.taps.into_iter().map(|own| own.name).collect());
        let request =
            serde_json::to_string(&Request { parameters: order.parameters, taps, tap_rows: TAP_ROWS })? + "\n";
        command.args((!order.is_real).then_some("--rehearse"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // In the terminal's group it would get Ctrl-C and then our signal, and a second one ends it with no cleaning up.
        let child = process_group::spawn(&mut command, false)?;
        let record = Arc::new(Record { head, chart: contents.chart.clone(), ..Record::default() });
        let progress = Mutex::new(Progress { record, ..Progress::default() });
        table.started += 1;
        let job = Arc::new(Job { number: table.started, order: kept, contents, child: Mutex::new(child), progress });
        let watched = job.clone();
        thread::Builder::new().spawn(move || watched.watch(&request))?;
        table.jobs.push_front(job);
        if let Some(oldest) = table.jobs.iter().rposition(|job| job.is_over()).filter(|_| table.jobs.len() > KEPT) {
            table.jobs.remove(oldest);
        }
        Ok(table.started)
    }

    /// Those that are remembered, the latest first.
    pub fn all(&self) -> Vec<Arc<Job>> {
        self.0.lock().jobs.iter().cloned().collect()
    }

    /// Cancels every run and waits for its end. No further one starts.
    pub fn close(&self) {
        self.0.lock().is_closed = true;
        let jobs = self.all();
        jobs.iter().for_each(|job| job.cancel());
        while !jobs.iter().all(|job| job.is_over()) {
            thread::sleep(POLL);
        }
    }
}

impl Job {
    pub fn progress(&self) -> Progress {
        self.progress.lock().clone()
    }

    /// Whether its process is gone.
    pub fn is_over(&self) -> bool {
        self.progress.lock().is_over
    }

    /// Asks it to stop, once: a second signal would keep it from cleaning up.
    pub fn cancel(&self) {
        let mut child = self.child.lock();
        let was_asked = self.change(|progress| std::mem::replace(&mut progress.is_cancelling, true));
        if let (false, Ok(None)) = (was_asked, child.try_wait()) {
            process_group::stop(&mut child, false);
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut Progress) -> T) -> T {
        change(&mut self.progress.lock())
    }

    /// Gives the process its request, and follows it to its end.
    fn watch(self: Arc<Self>, request: &str) {
        let (input, output, errors) = {
            let mut child = self.child.lock();
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        };
        let job = self.clone();
        let updates = output.and_then(|output| thread::Builder::new().spawn(move || job.follow(output)).ok());
        let complaint = errors.and_then(|errors| thread::Builder::new().spawn(|| start_of(errors)).ok());
        // A run that does not read it has ended, and says why.
        let _ = input.map(|mut input| input.write_all(request.as_bytes()));
        let status = loop {
            let status = self.child.lock().try_wait().transpose();
            match status {
                Some(status) => break status,
                None => thread::sleep(POLL),
            }
        };
        updates.and_then(result);
        let complaint = complaint.and_then(result).unwrap_or_default();
        self.change(|progress| progress.end(status, &complaint));
    }

    fn follow(&self, output: impl Read) {
        let mut output = BufReader::new(output);
        loop {
            let mut line = Vec::new();
            if output.by_ref().take(UPDATE_BYTES).read_until(b'\n', &mut line).unwrap_or(0) == 0 {
                return;
            }
            match serde_json::from_slice(&line) {
                Ok(Line::Record(record)) => self.change(|progress| progress.record = record.into()),
                Ok(Line::Tapped(tap)) => self.change(|progress| progress.taps.push(cut(tap).into())),
                // It is a piece of an update that was too long. The page says which rows did not come.
                Err(_) => {}
            }
        }
    }
}

impl Progress {
    fn end(&mut self, status: io::Result<ExitStatus>, complaint: &str) {
        self.is_over = true;
        if self.record.head.state != State::Running {
            return;
        }
        let record = Arc::make_mut(&mut self.record);
        // It may have been stopped before it could listen, or have had to end itself.
        if self.is_cancelling {
            return record.end_as(State::Cancelled);
        }
        record.abandon();
        let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
        let text = format!("the run's process ended without a report ({status})\n{complaint}").trim_end().to_owned();
        record.messages.push(Message { at: record.head.seconds, level: Level::Error, text, ..Message::default() });
    }
}

/// What a thread gives, unless it lingers.
fn result<T>(thread: JoinHandle<T>) -> Option<T> {
    let start = Instant::now();
    while !thread.is_finished() && start.elapsed() < LINGERING {
        thread::sleep(POLL);
    }
    thread.is_finished().then(|| thread.join().ok()).flatten()
}

/// Reads a stream to its end, and keeps its start.
fn start_of(mut stream: impl Read) -> String {
    let mut start = Vec::new();
    let _ = stream.by_ref().take(COMPLAINT_BYTES).read_to_end(&mut start);
    let _ = io::copy(&mut stream, &mut io::sink());
    String::from_utf8_lossy(&start).into_owned()
}

fn cut(mut tap: Tap) -> Tap {
    let values = tap.tables.iter_mut().flat_map(|table| &mut table.rows).flatten().flatten();
    for value in values.filter(|value| value.len() > VALUE_BYTES) {
        *value = format!("{}…", &value[..value.floor_char_boundary(VALUE_BYTES)]);
    }
    tap
}

//! All that follows a run: the console, its record, the history, and the program that started it.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use rowmill::{Diagnostic, Event, Mode, Observer, Options, Package, Summary};
use rowmill_flow::Cancellation;
use rowmill_web::Record;
use rowmill_web::history::Keeper;
use rowmill_web::record::Recorder;
use rowmill_web::record::stream::Line;

use super::console::Console;
use super::history::Keeping;
use super::stream::Stream;
use super::{Exit, complain};

const BETWEEN_RECORDS: Duration = Duration::from_millis(200);

/// What is wanted of a run beside the console.
#[derive(Default)]
pub struct Wanted<'a> {
    /// Whether and where it is kept.
    pub history: Option<&'a Keeping>,
    pub stream: Option<Stream>,
    /// Whether its record is needed in any case.
    pub record: bool,
}

pub struct Watch {
    console: Console,
    recorder: Option<Arc<Recorder>>,
    keeper: Option<Keeper>,
    is_kept: AtomicBool,
    stream: Option<Stream>,
}

impl Watch {
    /// Begins to watch before the package in `file` is loaded, since a run that gets no further is kept too.
    pub fn new(console: Console, file: &Path, mode: &Mode, Wanted { history, stream, record }: Wanted) -> Arc<Self> {
        let history = history.and_then(|keeping| Some((keeping.file()?, keeping.keeps_rows())));
        let recorder = (record || history.is_some() || stream.is_some()).then(|| Arc::new(Recorder::new(file, mode)));
        let keeper =
            history.zip(recorder.clone()).map(|((file, keeps_rows), own)| Keeper::start(&file, own, keeps_rows));
        Arc::new(Self { console, recorder, keeper, is_kept: AtomicBool::new(false), stream })
    }

    /// Takes the file that the package has been found to be in.
    pub fn locate(&self, file: &Path) {
        self.recorder.iter().for_each(|recorder| recorder.locate(file));
    }

    /// Takes a problem that is shown whatever the console leaves out.
    pub fn insist(&self, problem: &Diagnostic) {
        self.recorder.iter().for_each(|recorder| recorder.event(Event::Problem(problem)));
        complain(problem);
    }

    pub fn loaded(&self, package: &Package, options: &Options) {
        self.recorder.iter().for_each(|recorder| recorder.loaded(package, options));
    }

    /// Follows the run that `work` makes, and cancels it if the stream has lost its reader.
    pub fn during<R>(&self, cancellation: &Cancellation, work: impl FnOnce() -> R) -> R {
        let shown = || self.console.showing_progress(work);
        let Some(recorder) = &self.recorder else { return shown() };
        let sampled = || repeating(recorder.sample(), || recorder.sample(), shown);
        let Some(stream) = &self.stream else { return sampled() };
        let send = || {
            stream.send(&Line::Record(recorder.snapshot().into())).unwrap_or_else(|_| cancellation.request());
            BETWEEN_RECORDS
        };
        repeating(Duration::ZERO, send, sampled)
    }

    /// Takes the end of the run, and gives its record if one is made.
    pub fn ended(&self, summary: Summary) -> Option<Record> {
        let record = self.recorder.as_ref().map(|recorder| self.keep(recorder.finish(&summary)));
        match &self.stream {
            Some(stream) => stream.end(summary.taps, record.clone()),
            None => self.console.ended(&summary),
        }
        record
    }

    /// The same when nothing was run.
    pub fn never_ran(&self, exit: Exit) -> (Exit, Option<Record>) {
        let record = self.recorder.as_ref().map(|recorder| self.keep(recorder.refuse()));
        self.stream.iter().for_each(|stream| stream.end(Vec::new(), record.clone()));
        self.console.never_ran(exit);
        (exit, record)
    }

    /// Keeps a run that was cancelled and has not stopped, which would otherwise pass for one that was killed.
    pub fn cut_short(&self) {
        self.recorder.iter().for_each(|recorder| drop(self.keep(recorder.interrupt())));
    }

    fn keep(&self, mut record: Record) -> Record {
        match self.keeper.as_ref().filter(|_| !self.is_kept.swap(true, SeqCst)).map(|keeper| keeper.finish(&record)) {
            Some(Ok(id)) => record.head.id = Some(id),
            Some(Err(warning)) => self.console.event(Event::Problem(&warning)),
            None => {}
        }
        record
    }
}

impl Observer for Watch {
    fn wants_pipeline_events(&self) -> bool {
        self.console.wants_pipeline_events()
    }

    fn event(&self, event: Event) {
        self.recorder.iter().for_each(|recorder| recorder.event(event));
        self.console.event(event);
    }
}

/// Does `work`, and meanwhile calls `step` on another thread: after `first`, and then as soon as it asks.
pub fn repeating<R>(first: Duration, step: impl Fn() -> Duration + Send, work: impl FnOnce() -> R) -> R {
    std::thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        // If the system has no thread to give, the work goes unwatched.
        _ = std::thread::Builder::new().spawn_scoped(scope, move || {
            let mut wait = first;
            while done.recv_timeout(wait) == Err(mpsc::RecvTimeoutError::Timeout) {
                wait = step();
            }
        });
        work()
    })
}

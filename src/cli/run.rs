//! `rowmill run`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rowmill::remote::{self, Launch};
use rowmill::{Diagnostic, Event, Mode, Observer, Options, Outcome, Package, Summary};
use rowmill_flow::Cancellation;
use rowmill_web::Record;

use super::console::{Console, Reporting};
use super::report::Report;
use super::setup::Setup;
use super::stream::Stream;
use super::watch::{Wanted, Watch};
use super::{Exit, Format, cluster, complain, signals, worker};

/// The options that only a local run has, or that are a worker's own.
const NOT_ON_A_CLUSTER: [&str; 13] = [
    "resume",
    "checkpoint",
    "validate",
    "rehearse",
    "divert",
    "only",
    "Tapping",
    "stream",
    "threads",
    "memory",
    "temp_folders",
    "env",
    "no_env",
];

/// Run a package
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    setup: Setup,
    /// Go on from where the last run with these arguments failed or was stopped
    #[arg(long)]
    resume: bool,
    /// Where to record what is done, for --resume [default: the package's own file, or one in the state folder]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Only validate the package and look for its files, changing nothing
    #[arg(long, conflicts_with = "resume")]
    validate: bool,
    /// Run on made-up rows, touching no file, server or program
    #[arg(long, conflicts_with_all = ["resume", "checkpoint", "validate", "create_tables"])]
    rehearse: bool,
    /// Read the real sources, but write each destination's rows to Parquet files in DIR, and change nothing else
    #[arg(long, value_name = "DIR", conflicts_with_all = ["resume", "checkpoint", "validate", "create_tables", "rehearse"])]
    divert: Option<PathBuf>,
    /// Run only this task or container, which is [CONTAINER/]TASK, and keep no checkpoint
    #[arg(long, value_name = "TASK", conflicts_with_all = ["resume", "checkpoint", "validate"])]
    only: Option<String>,
    #[command(flatten)]
    taps: super::taps::Tapping,
    /// Create a missing table, when it is first needed, from the columns that the package records
    #[arg(long)]
    create_tables: bool,
    #[command(flatten)]
    resources: Resources,
    /// Have the workers of a cluster run it: temporal://HOST:PORT/NAMESPACE?queue=NAME
    #[arg(long, value_name = "ADDRESS", conflicts_with_all = NOT_ON_A_CLUSTER)]
    on: Option<String>,
    /// On a cluster, divide each data flow that can be, or the one called TASK, among N units that write apart
    #[arg(long, value_name = "[TASK=]N", requires = "on", value_parser = slices)]
    slices: Vec<(Option<String>, usize)>,
    #[command(flatten)]
    history: super::history::Keeping,
    /// When the run ends, write a page with its diagrams, row counts, times and errors
    #[arg(long, value_name = "FILE.html", conflicts_with = "validate")]
    report: Option<PathBuf>,
    /// With json, print one event a line on standard output, the summary last
    #[arg(long, value_enum, default_value = "text", value_name = "FORMAT")]
    log_format: Format,
    /// Print only errors and warnings
    #[arg(long, short, conflicts_with = "log_format")]
    quiet: bool,
    /// Take a request on standard input and send the run's records on standard output, for `rowmill ui`
    #[arg(long, hide = true, conflicts_with_all = ["validate", "log_format"])]
    stream: bool,
    /// The bytes of input in a piece, for testing the engine
    #[arg(long, hide = true)]
    piece_bytes: Option<NonZeroUsize>,
    /// The most rows in a buffer, for testing the engine
    #[arg(long, hide = true)]
    buffer_rows: Option<NonZeroUsize>,
    /// Run each flow just as it is drawn, for testing the planner
    #[arg(long, hide = true)]
    no_rewrites: bool,
}

/// The arguments that say how much of the machine to use.
#[derive(clap::Args)]
pub struct Resources {
    /// The most threads that move rows [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The memory to stay within, such as 256MB or 4GB [default: half of the machine's or the container's]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<usize>,
    /// Where rows are spooled when that memory is spent; may be repeated [default: the system's folder]
    #[arg(long = "temp-dir", value_name = "DIR")]
    temp_folders: Vec<PathBuf>,
}

impl Resources {
    pub fn limit(&self, options: &mut Options) {
        (options.memory, options.temp_folders) = (self.memory, self.temp_folders.clone());
        options.engine.tuning.threads = self.threads.map_or(options.engine.tuning.threads, usize::from);
    }
}

pub fn main(mut arguments: Arguments) -> Exit {
    let mut taps = arguments.taps.taps();
    let stream = match arguments.stream.then(Stream::open).transpose() {
        Ok(opened) => opened.map(|(stream, request)| {
            arguments.setup.add_parameters(request.parameters);
            if !request.taps.is_empty() {
                (taps.paths, taps.shown) =
                    (request.taps.into_iter().map(|path| (path, None)).collect(), request.tap_rows);
            }
            stream
        }),
        Err(problem) => {
            complain(&problem);
            return Exit::Usage;
        }
    };
    let mode = match arguments.divert.clone() {
        Some(folder) => Mode::Diverted(folder),
        None if arguments.rehearse => Mode::Rehearsal,
        None => Mode::Real,
    };
    let reporting = Reporting { progress: !arguments.quiet && stream.is_none(), ..Reporting::default() };
    let wanted = Wanted {
        history: (!arguments.validate).then_some(&arguments.history),
        stream,
        record: arguments.report.is_some(),
    };
    let watch = Watch::new(Console::new(arguments.log_format, reporting), &arguments.setup.file(), &mode, wanted);
    let tell = |problem: &Diagnostic| watch.event(Event::Problem(problem));
    let (loaded, report) = match arguments.report.as_ref().map(|path| Report::load(path, &arguments.setup, tell)) {
        None => (arguments.setup.load(tell), None),
        Some(Ok((loaded, report))) => (loaded, Some(report)),
        Some(Err(refusal)) => {
            tell(&refusal);
            (Err(Exit::Usage), None)
        }
    };
    let (exit, record) = match loaded {
        Ok((package, mut options)) => {
            tune(&mut options, &arguments);
            (options.taps, options.only, options.mode) = (taps, arguments.only, mode);
            let launch = || Launch {
                create_tables: arguments.create_tables,
                slices: arguments.slices,
                ..arguments.setup.launch()
            };
            options.create_tables = arguments.create_tables;
            if arguments.validate {
                (validate(package, options, &watch), None)
            } else if let Some(address) = &arguments.on {
                send(package, options, launch(), address, &watch)
            } else {
                execute(package, options, &watch)
            }
        }
        Err(exit) => watch.never_ran(exit),
    };
    // The summary has been printed, and is the last of the events.
    if let Some(Err(warning)) = report.zip(record).map(|(report, record)| report.write(&record)) {
        complain(&warning);
    }
    exit
}

/// Runs a package that has its settings, and shows how it went. Gives its record too, if the watch makes one.
pub fn execute(package: Package, mut options: Options, watch: &Arc<Watch>) -> (Exit, Option<Record>) {
    watch.loaded(&package, &options);
    if let Some(refused) = refuse_locked(&package, &options, watch) {
        return refused;
    }
    options.state_folder = super::state_folder();
    let cancellation = options.engine.cancellation.clone();
    watched(&cancellation, signals::GRACE, watch, || rowmill::run(package, options, watch.clone()))
}

/// The same on a cluster.
fn send(
    package: Package,
    options: Options,
    launch: Launch,
    address: &str,
    watch: &Arc<Watch>,
) -> (Exit, Option<Record>) {
    watch.loaded(&package, &options);
    let (tell, cancellation) =
        (|problem: &Diagnostic| watch.event(Event::Problem(problem)), options.engine.cancellation.clone());
    let ran = launch.check(&package, &options).and_then(|()| {
        cluster::with(address, tell, |cluster| {
            watched(&cancellation, signals::CLUSTER_GRACE, watch, || {
                remote::run(package, options, launch, cluster, watch.clone())
            })
        })
    });
    ran.inspect_err(tell).unwrap_or_else(|problem| watch.never_ran(worker::exit_for(&problem)))
}

fn watched(
    cancellation: &Cancellation,
    grace: Duration,
    watch: &Arc<Watch>,
    run: impl FnOnce() -> Summary,
) -> (Exit, Option<Record>) {
    let stuck = Arc::downgrade(watch);
    signals::cancel_or(cancellation, grace, move || stuck.upgrade().iter().for_each(|watch| watch.cut_short()));
    let summary = watch.during(cancellation, run);
    let exit = match summary.outcome {
        Outcome::Success | Outcome::Completion => Exit::Success,
        Outcome::Failure => Exit::Failed,
        Outcome::Cancelled => Exit::Cancelled,
    };
    (exit, watch.ended(summary))
}

/// Validates it instead.
pub fn validate(package: Package, options: Options, watch: &Watch) -> Exit {
    if let Some((exit, _)) = refuse_locked(&package, &options, watch) {
        return exit;
    }
    let problems = rowmill::validate(package, options);
    problems.iter().for_each(|problem| watch.event(Event::Problem(problem)));
    watch.never_ran(if problems.iter().any(Diagnostic::is_error) { Exit::Failed } else { Exit::Success }).0
}

/// A package that lacks its password counts as one that cannot be loaded.
fn refuse_locked(package: &Package, options: &Options, watch: &Watch) -> Option<(Exit, Option<Record>)> {
    watch.event(Event::Problem(&options.lacks_password(package)?));
    Some(watch.never_ran(Exit::NotLoadable))
}

fn tune(options: &mut Options, arguments: &Arguments) {
    arguments.resources.limit(options);
    (options.resume, options.checkpoint) = (arguments.resume, arguments.checkpoint.clone());
    let tuning = &mut options.engine.tuning;
    tuning.piece_bytes = arguments.piece_bytes.map_or(tuning.piece_bytes, usize::from);
    tuning.max_rows = arguments.buffer_rows.map(usize::from);
    tuning.rewrites = !arguments.no_rewrites;
}

fn slices(text: &str) -> Result<(Option<String>, usize), &'static str> {
    let (task, count) = text.rsplit_once('=').map_or((None, text), |(task, count)| (Some(task.to_owned()), count));
    let count = count.parse().ok().filter(|count| (1..=9999).contains(count));
    count.map(|count| (task, count)).ok_or("expected a number from 1 to 9999, after any TASK=")
}

/// Reads a size in units of 1,024, as SSIS and Windows count them.
fn size(text: &str) -> Result<usize, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_ascii_uppercase().replace("IB", "B");
    let power = ["B", "KB", "MB", "GB", "TB"].iter().position(|known| unit == *known || unit == known[..1]);
    let bytes =
        number.trim().parse::<f64>().ok().zip(power).map(|(number, power)| number * 1024_f64.powi(power as i32));
    match bytes {
        Some(bytes) if bytes >= 1.0 => Ok(bytes as usize),
        None if text.parse::<f64>() != Ok(0.0) => Err("expected a number and a unit, such as 256MB or 4GB"),
        _ => Err("it must be above zero, such as 256MB or 4GB"),
    }
}

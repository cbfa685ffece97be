//! `rowmill run`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use rowmill::{Event, Observer, Options, Outcome};
use rowmill_flow::Cancellation;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::console::Console;
use super::setup::Setup;
use super::{Exit, Format, json, say, summary};

/// Run a package
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    setup: Setup,
    /// The most threads that move rows [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The memory to stay within, such as 256MB or 4GB [default: half of the machine's or the container's]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<usize>,
    /// Where rows are spooled when that memory is spent; may be repeated [default: the system's folder]
    #[arg(long = "temp-dir", value_name = "DIR")]
    temp_folders: Vec<PathBuf>,
    /// With json, print one event a line on standard output, the summary last
    #[arg(long, value_enum, default_value = "text", value_name = "FORMAT")]
    log_format: Format,
    /// Print only errors and warnings
    #[arg(long, short, conflicts_with = "log_format")]
    quiet: bool,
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

pub fn main(arguments: Arguments) -> Exit {
    let console = Arc::new(Console::new(arguments.log_format, arguments.quiet));
    let (package, mut options) = match arguments.setup.load(|problem| console.event(Event::Problem(problem))) {
        Ok(loaded) => loaded,
        Err(exit) => return exit,
    };
    tune(&mut options, &arguments);
    cancel_on_signal(&options.engine.cancellation);
    let summary = console.clone().showing_progress(|| rowmill::run(package, options, console));
    match arguments.log_format {
        Format::Json => say(json::summary(&summary)),
        Format::Text if !arguments.quiet => say(summary::render(&summary)),
        Format::Text => {}
    }
    match summary.outcome {
        Outcome::Success | Outcome::Completion => Exit::Success,
        Outcome::Failure => Exit::Failed,
        Outcome::Cancelled => Exit::Cancelled,
    }
}

fn tune(options: &mut Options, arguments: &Arguments) {
    (options.memory, options.temp_folders) = (arguments.memory, arguments.temp_folders.clone());
    let tuning = &mut options.engine.tuning;
    tuning.threads = arguments.threads.map_or(tuning.threads, usize::from);
    tuning.piece_bytes = arguments.piece_bytes.map_or(tuning.piece_bytes, usize::from);
    tuning.max_rows = arguments.buffer_rows.map(usize::from);
    tuning.rewrites = !arguments.no_rewrites;
}

/// Reads a size in units of 1,024, as SSIS and Windows count them.
fn size(text: &str) -> Result<usize, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_ascii_uppercase().replace("IB", "B");
    let power = ["B", "KB", "MB", "GB", "TB"].iter().position(|known| unit == *known || unit == known[..1]);
    let bytes =
        number.trim().parse::<f64>().ok().zip(power).map(|(number, power)| number * 1024_f64.powi(power as i32));
    bytes
        .filter(|&bytes| bytes >= 1.0)
        .map(|bytes| bytes as usize)
        .ok_or("expected a number and a unit, such as 256MB or 4GB")
}

/// The first signal asks the run to stop and clean up. A second ends the process at once.
fn cancel_on_signal(Cancellation(requested): &Cancellation) {
    for signal in [SIGINT, SIGTERM] {
        // Without the handlers a signal kills the process, which loses nothing either.
        let _ = signal_hook::flag::register_conditional_shutdown(signal, Exit::Cancelled as i32, requested.clone())
            .and_then(|_| signal_hook::flag::register(signal, requested.clone()));
    }
}

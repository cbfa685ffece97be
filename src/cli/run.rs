//! `rowmill run`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use rowmill::{Diagnostic, Event, Observer, Options, Outcome, Overrides, Package};
use rowmill_flow::Cancellation;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::console::Console;
use super::{Exit, Format, json, pair, say, summary};

/// Run a package
#[derive(clap::Args)]
pub struct Arguments {
    /// A .dtsx or .yaml file
    package: PathBuf,
    /// Set a parameter of the package or its project
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = pair)]
    parameters: Vec<(String, String)>,
    /// Point a connection at another file, whatever the package says
    #[arg(long = "connection", value_name = "NAME=TARGET", value_parser = pair)]
    connections: Vec<(String, String)>,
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
    let loaded = rowmill::load(&arguments.package);
    loaded.diagnostics.iter().for_each(|problem| console.event(Event::Problem(problem)));
    let Some(mut package) = loaded.package else {
        let absent = loaded.diagnostics.iter().any(|problem| problem.code == "not-found");
        return if absent { Exit::NotFound } else { Exit::NotLoadable };
    };
    let options = match options(&arguments, &mut package) {
        Ok(options) => options,
        Err(problem) => {
            console.event(Event::Problem(&problem));
            return Exit::Usage;
        }
    };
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

fn options(arguments: &Arguments, package: &mut Package) -> Result<Options, Diagnostic> {
    let mut options =
        Options { memory: arguments.memory, temp_folders: arguments.temp_folders.clone(), ..Options::default() };
    arguments.parameters.iter().try_for_each(|(name, value)| package.set_parameter(name, value))?;
    for (name, target) in &arguments.connections {
        options.connections.push((package.connection_name(name)?, target.clone()));
    }
    let tuning = &mut options.engine.tuning;
    tuning.threads = arguments.threads.map_or(tuning.threads, usize::from);
    tuning.piece_bytes = arguments.piece_bytes.map_or(tuning.piece_bytes, usize::from);
    tuning.max_rows = arguments.buffer_rows.map(usize::from);
    tuning.rewrites = !arguments.no_rewrites;
    Ok(options)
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

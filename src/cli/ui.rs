//! `rowmill ui`.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rowmill::{Diagnostic, Viewer};
use rowmill_flow::Cancellation;
use rowmill_web::history::History;
use rowmill_web::server::{Server, Site};
use signal_hook::consts as signal;

use super::environment::Choice;
use super::password::Password;
use super::{Exit, complain, counted, say};

#[cfg(unix)]
const STOPS: [i32; 3] = [signal::SIGINT, signal::SIGTERM, signal::SIGHUP];
#[cfg(windows)]
const STOPS: [i32; 3] = [signal::SIGINT, signal::SIGTERM, signal::SIGBREAK];

/// Browse, run and watch the packages of a folder in a web page, which is served to this machine alone
#[derive(clap::Args)]
pub struct Arguments {
    /// The folder of packages. The page reads nothing outside it
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// The port to listen on [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    environment: Choice,
    #[command(flatten)]
    password: Password,
    /// The history of runs [default: that of `rowmill history`]
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
}

pub fn main(arguments: Arguments) -> Exit {
    match serve(arguments) {
        Ok(()) => Exit::Success,
        Err(problem) => {
            complain(&problem);
            if problem.code == "not-found" { Exit::NotFound } else { Exit::Failed }
        }
    }
}

fn serve(Arguments { folder, port, environment, password, history }: Arguments) -> Result<(), Diagnostic> {
    let program = std::env::current_exe().map_err(|error| Diagnostic::io("find", "rowmill".as_ref(), &error))?;
    let is_stopped = Arc::<AtomicBool>::default();
    for signal in STOPS {
        signal_hook::flag::register(signal, is_stopped.clone())
            .map_err(|error| Diagnostic::error("io", format!("cannot listen for signals: {error}")))?;
    }
    let named = history.iter().map(|file| super::option("--history", file));
    let options = Vec::<OsString>::from_iter(environment.words().chain(password.words()).chain(named));
    let launcher = Box::new(move |package: &Path| {
        let mut command = Command::new(&program);
        command.args(["run", "--stream"]).arg(package).args(&options);
        command
    });
    let library = Box::new(Viewer { loader: password.loader()?, environment: environment.file() });
    let history = super::history::file(history).map(|file| History::open(&file)).transpose()?;
    let server = Server::start(Site { folder, library, launcher, history }, port.unwrap_or(0))?;
    say(server.url());
    tell("Open that address, and share it with no one: whoever has it can run packages as you. Ctrl-C stops.");
    while !is_stopped.load(Relaxed) {
        std::thread::sleep(Cancellation::POLL);
    }
    if server.running() > 0 {
        tell(&format!("Cancelling {}.", counted(server.running() as u64, "run")));
    }
    server.stop();
    Ok(())
}

fn tell(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

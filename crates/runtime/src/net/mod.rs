//! The protocols of the Send Mail, FTP and Web Service tasks.
//!
//! Their libraries block, and cannot be interrupted. So each exchange runs on a thread of its own, which a cancelled
//! task leaves behind, and which ends at its next block of data or at its time-out.

mod ftp;
pub mod http;
pub mod remote;
mod sftp;
pub mod smtp;

use std::error::Error;
use std::net::{TcpStream, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use native_tls::Certificate;
use rowmill_diagnostic::{Diagnostic, Result, Topic};
use rowmill_flow::Cancellation;
use rowmill_host::{Access, Host};
use rowmill_model::connections::{Protocol, Server};
use rowmill_model::tasks::{Location, LocationKind};
use rowmill_model::{ConnectionKind, Name};
use socket2::{SockRef, TcpKeepalive};

use crate::context::Context;
use crate::needs_setting;
use crate::tasks::variable_text;

const POLL: Duration = Duration::from_millis(20);
const RETRY_PAUSE: Duration = Duration::from_millis(200);
/// FTP's commands are silent for as long as a transfer lasts, and a firewall forgets a silent connection.
const KEEP_ALIVE: Duration = Duration::from_secs(60);
/// How the libraries open an error that quotes a server's answer.
const ANSWERS: [&str; 3] = ["Invalid response", "transient error", "permanent error"];
/// Their words for a time-out.
const SILENCES: [&str; 5] =
    ["timed out", "temporarily unavailable", "would block", "api timeout", "handshake process was interrupted"];

/// What an exchange with a server gives. [`Endpoint::exchange`] makes a diagnostic of its failure.
type Reply<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// A server, with the files that its settings name as this machine has them.
#[derive(Clone)]
pub struct Endpoint {
    pub server: Server,
    connection: String,
    ca_file: Option<PathBuf>,
    known_hosts: Option<PathBuf>,
    key_file: Option<PathBuf>,
    cancellation: Cancellation,
}

impl Endpoint {
    /// The server of a connection, which must speak one of `protocols`. From now on its password is a secret.
    pub fn of(name: &Name, protocols: &[Protocol], context: &Context) -> Result<Self> {
        let connection = name.text.clone();
        let kind = protocols.first().map_or("", |protocol| protocol.kind());
        let scheme = if protocols.contains(&Protocol::Http) { "https".to_owned() } else { kind.to_lowercase() };
        let problem = |code, what: &str| {
            Diagnostic::error(code, format!("the connection `{connection}` {what}")).at(name.place.clone())
        };
        let server = match context.connection(name)? {
            ConnectionKind::Server(server) if protocols.contains(&server.protocol) => server,
            _ => return Err(problem("wrong-connection", &format!("is not an {kind} connection"))),
        };
        context.run.secrets.add(server.password.expose());
        let give = format!("give it with --connection \"{connection}={scheme}://USER:PASSWORD@HOST\"");
        if server.host.is_empty() {
            return Err(problem("no-path", "names no server").about(Topic::SecretConnection, &connection).help(give));
        }
        if server.password_withheld && server.logs_in {
            return Err(problem("missing-value", "has an encrypted password, which cannot be read here")
                .about(Topic::SecretConnection, &connection)
                .help(give));
        }
        if [&server.host, &server.user, server.password.expose()].iter().any(|text| text.contains(['\r', '\n', '\0'])) {
            return Err(problem("bad-property", "has a line break or a NUL in its server, user or password"));
        }
        let local =
            |path: &Option<String>| path.as_ref().map(|path| context.local_path(path, Access::Read)).transpose();
        Ok(Self {
            ca_file: local(&server.ca_file)?,
            known_hosts: local(&server.known_hosts)?,
            key_file: local(&server.key_file)?,
            cancellation: context.cancellation.clone(),
            server,
            connection,
        })
    }

    /// Waits for `work`, unless the task is cancelled first. `action` follows "cannot" in a message.
    fn exchange<T: Send + 'static>(
        &self,
        action: &str,
        work: impl FnOnce(&Self) -> Reply<T> + Send + 'static,
    ) -> Result<T> {
        self.exchange_within(None, action, work)
    }

    /// The same for work that has a wait on which its library sets no time-out.
    fn exchange_within<T: Send + 'static>(
        &self,
        limit: Option<Duration>,
        action: &str,
        work: impl FnOnce(&Self) -> Reply<T> + Send + 'static,
    ) -> Result<T> {
        self.cancellation.check()?;
        let ((sender, receiver), endpoint, start) = (mpsc::channel(), self.clone(), Instant::now());
        let started = thread::Builder::new().spawn(move || drop(sender.send(work(&endpoint))));
        started.map_err(|error| self.failure(action, &error))?;
        loop {
            match receiver.recv_timeout(POLL) {
                Ok(Ok(value)) => return Ok(value),
                Ok(Err(error)) => return self.cancellation.check().and(Err(self.failure(action, &*error))),
                Err(RecvTimeoutError::Timeout) if limit.is_some_and(|limit| start.elapsed() > limit) => {
                    return Err(self.failure(action, &io::Error::from(io::ErrorKind::TimedOut)));
                }
                Err(RecvTimeoutError::Timeout) => self.cancellation.check()?,
                Err(RecvTimeoutError::Disconnected) => return Err(Diagnostic::internal("a network thread broke down")),
            }
        }
    }

    fn failure(&self, action: &str, error: &dyn Error) -> Diagnostic {
        let Self { server, connection, .. } = self;
        // The libraries give causes only as text, and a server's own words must not steer the terminal.
        let cause = error.to_string().replace(char::is_control, " ");
        let says = |words: &str| cause.to_lowercase().contains(words);
        let silence = format!("the server was silent for {} s", server.timeout);
        let is_answer = ANSWERS.iter().any(|opening| cause.starts_with(opening));
        let (cause, help) = if is_answer {
            (cause.trim(), None)
        } else if SILENCES.into_iter().any(says) {
            let help = match server.protocol {
                Protocol::Ftp => "raise the connection's `timeout`; behind a firewall, FTP needs `passive`",
                _ => "raise the connection's `timeout`",
            };
            (silence.as_str(), Some(help))
        } else if says("certificate verify") {
            (cause.trim(), Some("use the name in the server's certificate, and give a private authority as `ca_file`"))
        } else {
            (cause.trim(), None)
        };
        let message = format!("cannot {action} at {}:{} (`{connection}`): {cause}", server.host, server.port());
        help.into_iter().fold(Diagnostic::error("network", message), Diagnostic::help)
    }

    /// An error once the task has been cancelled, so that a thread which it left behind does no more.
    fn go_on(&self) -> io::Result<()> {
        self.cancellation.check().map_err(|_| io::Error::other("cancelled"))
    }

    fn timeout(&self) -> Option<Duration> {
        (self.server.timeout > 0).then(|| Duration::from_secs(self.server.timeout.into()))
    }

    /// Connects to the first of the server's addresses that answers.
    fn connect(&self) -> io::Result<TcpStream> {
        let mut failure = io::Error::other("the name has no address");
        for attempt in 0..=self.server.retries {
            thread::sleep(RETRY_PAUSE * attempt.min(1));
            for address in (self.server.host.as_str(), self.server.port()).to_socket_addrs()? {
                self.go_on()?;
                match open(address, self.timeout()) {
                    Ok(stream) => return Ok(stream),
                    Err(error) => failure = error,
                }
            }
        }
        Err(failure)
    }

    /// The authorities that are trusted besides the system's.
    fn authorities(&self) -> Reply<Vec<Certificate>> {
        let Some(file) = &self.ca_file else { return Ok(Vec::new()) };
        let pem = fs::read(file).map_err(|error| format!("{}: {error}", file.display()))?;
        let found = Certificate::stack_from_pem(&pem).ok().filter(|found| !found.is_empty());
        Ok(found.ok_or_else(|| format!("{} holds no PEM certificate", file.display()))?)
    }
}

fn open(address: std::net::SocketAddr, timeout: Option<Duration>) -> io::Result<TcpStream> {
    let stream =
        timeout.map_or_else(|| TcpStream::connect(address), |time| TcpStream::connect_timeout(&address, time))?;
    limit(&stream, timeout)?;
    SockRef::from(&stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEP_ALIVE))?;
    Ok(stream)
}

fn limit(stream: &TcpStream, timeout: Option<Duration>) -> io::Result<()> {
    stream.set_read_timeout(timeout).and(stream.set_write_timeout(timeout))
}

/// A task's server, and the rest of its settings. What the server lacks is reported unless the rest have a mistake that
/// nothing given to the run would mend.
pub fn both<T>(endpoint: Result<Endpoint>, rest: Result<T>) -> Result<(Endpoint, T)> {
    let waits = |problem: &Diagnostic| needs_setting(problem) || problem.code == "not-found";
    match rest {
        Err(mistake) if !waits(&mistake) && endpoint.as_ref().is_err_and(waits) => Err(mistake),
        rest => Ok((endpoint?, rest?)),
    }
}

/// The value of a setting, wherever it is held.
pub fn resolve(Location { text, kind }: &Location, context: &Context) -> Result<String> {
    match kind {
        LocationKind::Connection if !text.is_empty() => {
            context.connection_text(&Name { text: text.clone(), place: None })
        }
        LocationKind::Variable if !text.is_empty() => variable_text(text, context),
        _ => Ok(text.clone()),
    }
}

//! Reads a `postgresql://` URL, and logs in.

use std::future::poll_fn;
use std::net::IpAddr;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Poll, ready};
use std::time::Duration;

use native_tls::{Certificate, TlsConnector};
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use postgres_native_tls::TlsStream;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_tsql::Dialect;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Runtime;
use tokio::task::AbortHandle;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::tls::{MakeTlsConnect, TlsConnect};
use tokio_postgres::{AsyncMessage, Client, Config, Connection, Socket};

use super::{Postgres, Standing, errors, hosts};
use crate::{LocalPath, Server, Session, Watch, codes};

/// For each address, as in libpq.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long the reader of a large result lets rows pile up, once it has caught up with the server.
const NAP: Duration = Duration::from_micros(500);
/// A script may print without end, and only its task's log wants what it prints.
const MOST_NOTICES: usize = 1000;

/// The server that a URL names. It is libpq's form of URL.
pub fn server(url: &str, local_path: LocalPath) -> Result<Arc<dyn Server>> {
    let bad = |cause: &str| {
        Diagnostic::error(codes::BAD_TARGET, format!("the URL cannot be read: {cause}")).help(
            "write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for @ and %3F for ? in the password",
        )
    };
    let (base, query) = split_settings(url);
    // What is left of a password with a bare `@` in it must reach neither a name server nor a message.
    if base.matches('@').count() > 1 {
        return Err(bad("it has a second @"));
    }
    let may_hold_password = query.contains('@');
    // The driver would take all that stands before an `@` for the login.
    let query = query.replace('@', "%40");
    // It knows nothing of certificates, so those two settings are taken out for us.
    let (own, others): (Vec<&str>, Vec<&str>) =
        query.split('&').partition(|pair| pair.starts_with("sslmode=") || pair.starts_with("sslrootcert="));
    let setting = |key: &str| {
        own.iter()
            .rev()
            .find_map(|pair| pair.strip_prefix(key))
            .map(|value| percent_decode_str(value).decode_utf8_lossy())
    };
    let all = format!("{base}?{}", others.join("&")).parse();
    let mut config = all.and_then(|all| Ok(hosts::overrule(&all, &base.parse()?))).map_err(|error| {
        if may_hold_password {
            bad("what follows its ? is not a list of settings")
        } else {
            bad(&errors::cause(&error))
        }
    })?;
    hosts::fault(&config).map_or(Ok(()), |fault| Err(bad(fault)))?;
    // Anyone can get a certificate from one of the system's authorities, so only its name shows whose it is.
    let trusts_system = setting("sslrootcert=").is_some_and(|file| file == "system");
    let root = setting("sslrootcert=").filter(|_| !trusts_system).map(|file| local_path(&file)).transpose()?;
    let (mode, verifies, checks_name) = match setting("sslmode=").as_deref() {
        None | Some("require" | "verify-ca") if trusts_system => (SslMode::Require, true, true),
        None if config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback) => {
            (SslMode::Prefer, true, true)
        }
        None | Some("verify-full") => (SslMode::Require, true, true),
        Some("verify-ca") => (SslMode::Require, true, false),
        Some("require") => (SslMode::Require, root.is_some(), false),
        Some("prefer" | "allow") => (SslMode::Prefer, false, false),
        Some("disable") => (SslMode::Disable, false, false),
        Some(_) => return Err(bad("sslmode is not disable, prefer, require, verify-ca or verify-full")),
    };
    config.ssl_mode(mode);
    if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
        config.password(password);
    }
    if config.get_application_name().is_none() {
        config.application_name("rowmill");
    }
    // A peer that has vanished would otherwise be waited for through the night.
    if !others.iter().any(|pair| pair.starts_with("keepalives_idle=")) {
        config.keepalives_idle(Duration::from_secs(60));
    }
    Ok(Arc::new(Address {
        config,
        tls: Tls { root, verifies, checks_name, host: String::new(), built: Arc::default() },
    }))
}

/// A URL up to its settings, and those. They start at the first `?` that has a key after it, since a password may have one too.
fn split_settings(url: &str) -> (&str, &str) {
    let opens_with_key = |text: &str| {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '_');
        text.is_empty() || rest.len() < text.len() && rest.starts_with('=')
    };
    let mut splits = url.match_indices('?').map(|(at, _)| (&url[..at], &url[at + 1..]));
    splits.find(|(_, query)| opens_with_key(query)).unwrap_or((url, ""))
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

struct Address {
    config: Config,
    tls: Tls,
}

type Opened = (Client, Connection<Socket, TlsStream<Socket>>);

impl Address {
    /// Logs in at the first address that can be reached, and gives the settings for that one.
    async fn reach(&self, watch: &Watch) -> Result<(Opened, Config)> {
        let unreachable = |cause: &str| errors::unreachable(&self.identity(), cause);
        let timely = |problem: Diagnostic| match problem.code {
            codes::TIMEOUT => unreachable(&problem.message),
            _ => problem,
        };
        let mut failure = unreachable("its name has no address");
        let mut pass_over = |problem: Diagnostic| match problem.code {
            codes::UNREACHABLE => {
                failure = problem;
                Ok(())
            }
            _ => Err(problem),
        };
        for host in hosts::each(&self.config) {
            let found = watch.over(hosts::addresses(host)).await.map_err(timely);
            let found = found.and_then(|found| found.map_err(|error| unreachable(&error.to_string())));
            for config in found.or_else(|problem| pass_over(problem).map(|()| Vec::new()))? {
                let opened = watch.over(config.connect(self.tls.clone())).await.map_err(timely);
                match opened.and_then(|opened| opened.map_err(|error| errors::at_login(&self.identity(), &error))) {
                    Ok(opened) => return Ok((opened, config)),
                    Err(problem) => pass_over(problem)?,
                }
            }
        }
        Err(failure)
    }
}

/// What the server says unasked.
#[derive(Default)]
pub struct Heard {
    pub notices: Mutex<Vec<String>>,
    /// Whether a statement has set a `client_encoding` that the driver does not speak.
    pub is_recoded: AtomicBool,
}

/// Moves a connection's messages whenever the runtime runs. Aborting the task closes the connection.
fn drive(mut connection: Connection<Socket, TlsStream<Socket>>, heard: Arc<Heard>, runtime: &Runtime) -> AbortHandle {
    let task = poll_fn(move |context| {
        loop {
            let message = connection.poll_message(context);
            heard.is_recoded.store(connection.parameter("client_encoding").is_some_and(|own| own != "UTF8"), Relaxed);
            match (ready!(message), heard.notices.lock()) {
                (Some(Ok(AsyncMessage::Notice(notice))), mut notices) if notices.len() < MOST_NOTICES => {
                    notices.push(notice.message().to_owned());
                }
                (Some(Ok(_)), _) => {}
                _ => return Poll::Ready(()),
            }
        }
    });
    runtime.spawn(task).abort_handle()
}

impl Server for Address {
    fn dialect(&self) -> Option<Dialect> {
        Some(Dialect::PostgreSql)
    }

    fn identity(&self) -> String {
        let host = |host: &Host| match host {
            Host::Tcp(name) if name == "127.0.0.1" => "localhost".to_owned(),
            Host::Tcp(name) => name.to_lowercase(),
            #[cfg(unix)]
            Host::Unix(folder) => folder.display().to_string(),
        };
        let addresses = self.config.get_hostaddrs().iter().map(IpAddr::to_string);
        let hosts: Vec<String> = self.config.get_hosts().iter().map(host).chain(addresses).collect();
        let (user, port) = (self.config.get_user().unwrap_or_default(), hosts::port(&self.config));
        let (at, database) = (if user.is_empty() { "" } else { "@" }, self.config.get_dbname().unwrap_or(user));
        let options = self.config.get_options().map(|options| format!("?options={options}")).unwrap_or_default();
        format!("postgresql://{user}{at}{}:{port}/{database}{options}", hosts.join(","))
    }

    fn database_name(&self) -> Option<String> {
        self.config.get_dbname().or(self.config.get_user()).map(str::to_owned)
    }

    fn secrets(&self) -> Vec<String> {
        self.config.get_password().map(|password| String::from_utf8_lossy(password).into_owned()).into_iter().collect()
    }

    fn connect(&self, watch: &Watch) -> Result<Box<dyn Session>> {
        // The server sends 8 KB at a time, and waking a reader for each costs it a tenth of its time.
        let is_flowing = Arc::new(AtomicBool::new(false));
        let naps = is_flowing.clone();
        let nap = move || {
            if naps.load(Relaxed) {
                std::thread::sleep(NAP)
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().on_thread_park(nap).build();
        let runtime = runtime.map_err(|error| Diagnostic::error("io", format!("cannot open a connection: {error}")))?;
        let mut patient = watch.clone();
        patient.timeout = Some(self.config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT));
        let ((client, connection), config) = runtime.block_on(self.reach(&patient))?;
        let heard = Arc::<Heard>::default();
        let standing = Standing::Idle.into();
        let mut session = Postgres {
            client,
            connection: drive(connection, heard.clone(), &runtime),
            runtime,
            config,
            tls: self.tls.clone(),
            process: 0,
            heard,
            standing,
            is_flowing,
            tsql: Default::default(),
            sqlstate: None,
        };
        let process = session.simple("SELECT pg_catalog.pg_backend_pid()", &patient)?;
        session.process = process.first().and_then(|row| row.get(0)?.parse().ok()).unwrap_or_default();
        Ok(Box::new(session))
    }
}

/// How a server's certificate is checked. Loading the trusted ones takes longer than a small run, so that waits
/// until a server has offered TLS, and is done once for all its sessions and requests to cancel.
#[derive(Clone)]
pub struct Tls {
    root: Option<PathBuf>,
    verifies: bool,
    checks_name: bool,
    host: String,
    built: Arc<Mutex<Option<TlsConnector>>>,
}

pub type AnyError = Box<dyn std::error::Error + Send + Sync>;

impl Tls {
    pub fn for_host(&self, host: &str) -> Self {
        Self { host: host.to_owned(), ..self.clone() }
    }

    fn connector(&self) -> Result<TlsConnector, AnyError> {
        let mut built = self.built.lock();
        if let Some(connector) = &*built {
            return Ok(connector.clone());
        }
        let mut builder = TlsConnector::builder();
        builder.danger_accept_invalid_certs(!self.verifies).danger_accept_invalid_hostnames(!self.checks_name);
        if let Some(file) = &self.root {
            let pem = std::fs::read(file).map_err(|error| Diagnostic::io("read", file, &error).message.clone())?;
            builder.disable_built_in_roots(true);
            Certificate::stack_from_pem(&pem)?.into_iter().for_each(|root| _ = builder.add_root_certificate(root));
        }
        postgres_native_tls::set_postgresql_alpn(&mut builder);
        Ok(built.insert(builder.build()?).clone())
    }
}

impl MakeTlsConnect<Socket> for Tls {
    type Stream = TlsStream<Socket>;
    type TlsConnect = Self;
    type Error = AnyError;

    fn make_tls_connect(&mut self, host: &str) -> Result<Self, AnyError> {
        Ok(self.for_host(host))
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin + Send + 'static> TlsConnect<S> for Tls {
    type Stream = TlsStream<S>;
    type Error = AnyError;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Stream, AnyError>> + Send>>;

    fn connect(self, socket: S) -> Self::Future {
        Box::pin(async move {
            Ok(postgres_native_tls::TlsConnector::new(self.connector()?, &self.host).connect(socket).await?)
        })
    }
}

//! Where a cluster is: `temporal://HOST:PORT/NAMESPACE?queue=NAME&patience=SECONDS`.

use std::error::Error;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use rowmill_diagnostic::{Diagnostic, Result};
use temporalio_client::tonic::Status;
use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions};
use temporalio_common::envconfig::{LoadClientConfigProfileOptions, load_client_config_profile};
use url::Url;

use crate::problem;

const FORM: &str = "expected temporal://HOST[:PORT][/NAMESPACE][?queue=NAME&patience=SECONDS]";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// A Temporal server, and the workers there that are meant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    server: String,
    namespace: Option<String>,
    queue: String,
    /// How long a worker may be silent before it counts as lost.
    pub(crate) patience: Duration,
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let whole = if text.contains("://") { text.to_owned() } else { format!("temporal://{text}") };
        let url = Url::parse(&whole).ok().filter(|url| url.scheme() == "temporal").ok_or(FORM)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("it takes no login: put an API key in TEMPORAL_API_KEY");
        }
        let mut address = Self {
            server: format!("{}:{}", url.host_str().ok_or(FORM)?, url.port().unwrap_or(7233)),
            namespace: Some(url.path().trim_matches('/').to_owned()).filter(|name| !name.is_empty()),
            queue: "rowmill".to_owned(),
            patience: Duration::from_secs(30),
        };
        for (name, value) in url.query_pairs() {
            match (&*name, value.parse()) {
                ("queue", _) if !value.is_empty() => address.queue = value.into_owned(),
                ("patience", Ok(seconds @ 1..=86_400)) => address.patience = Duration::from_secs(seconds),
                _ => return Err(FORM),
            }
        }
        Ok(address)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the queue `{}` at {}", self.queue, self.server)
    }
}

impl Address {
    /// Each level of units has a queue, so those that wait for others never take those others' room.
    pub(crate) fn queue(&self, level: usize) -> String {
        format!("{}/{level}", self.queue)
    }

    pub(crate) async fn connect(&self) -> Result<Client> {
        let profile = load_client_config_profile(LoadClientConfigProfileOptions::default(), None);
        // The parser's message could quote the line of the API key.
        let mut profile =
            profile.map_err(|_| problem("Temporal's configuration file, or a TEMPORAL_ variable, cannot be read"))?;
        let namespace = self.namespace.clone().or(profile.namespace.take()).unwrap_or_else(|| "default".to_owned());
        profile.address = Some(self.server.clone());
        let mut options = ConnectionOptions::try_from(profile).map_err(|error| self.failure(&error))?;
        options.identity = format!("{}@{}", std::process::id(), whoami::hostname().unwrap_or_default());
        options.connect_timeout = Some(CONNECT_TIMEOUT);
        let connection = Connection::connect(options).await.map_err(|error| self.failure(&error))?;
        Client::new(connection, ClientOptions::new(namespace).build()).map_err(|error| self.failure(&error))
    }

    /// A failure to use it, by its innermost cause.
    pub(crate) fn failure(&self, error: &(dyn Error + 'static)) -> Diagnostic {
        let cause = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
        let cause =
            cause.downcast_ref::<Status>().map_or_else(|| cause.to_string(), |status| status.message().to_owned());
        problem(format!("cannot use Temporal at {}: {cause}", self.server))
            .help("check the address and the namespace, and TEMPORAL_TLS and TEMPORAL_API_KEY if the server needs them")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_has_defaults_and_no_unknown_parts() {
        let full: Address = "temporal://etl.example.com:7000/night?queue=big&patience=5".parse().expect("it is whole");
        assert_eq!(
            (full.to_string(), full.namespace.as_deref()),
            ("the queue `big` at etl.example.com:7000".into(), Some("night"))
        );
        assert_eq!("localhost".parse::<Address>(), "temporal://localhost:7233/?queue=rowmill&patience=30".parse());
        for wrong in ["http://localhost", "localhost?que=big", "localhost?patience=0", "me:key@localhost", ""] {
            assert!(wrong.parse::<Address>().is_err(), "{wrong}");
        }
    }
}

//! Asks the server to end a session's statement.
//!
//! The request goes over a connection of its own, which the server closes once it has signalled the session. The driver
//! does not wait for that, so a late signal could end the next statement. We do wait.

use tokio::io::{self, AsyncRead};
use tokio::net::TcpStream;
use tokio_postgres::config::Host;
use tokio_postgres::{CancelToken, Config};

use super::connect::{AnyError, Tls};
use super::hosts;

/// Sends the request for a session that was opened with `config`, which has one address.
pub async fn request(token: CancelToken, config: &Config, tls: &Tls) -> Result<(), AnyError> {
    let port = hosts::port(config);
    match (config.get_hosts(), config.get_hostaddrs()) {
        ([Host::Tcp(name)], &[address]) => {
            let socket = TcpStream::connect((address, port)).await?.into_std()?;
            let watched = TcpStream::from_std(socket.try_clone()?)?;
            token.cancel_query_raw(TcpStream::from_std(socket)?, tls.for_host(name)).await?;
            closed(watched).await
        }
        #[cfg(unix)]
        ([Host::Unix(folder)], []) => {
            let mut socket = tokio::net::UnixStream::connect(folder.join(format!(".s.PGSQL.{port}"))).await?;
            token.cancel_query_raw(&mut socket, tokio_postgres::NoTls).await?;
            closed(socket).await
        }
        _ => Err("the session has no one address".into()),
    }
}

async fn closed(mut socket: impl AsyncRead + Unpin) -> Result<(), AnyError> {
    Ok(io::copy(&mut socket, &mut io::sink()).await.map(drop)?)
}

//! Hands a message to a mail server.

use lettre::Message;
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{Certificate, SmtpConnection, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use rowmill_diagnostic::Result;
use rowmill_model::connections::Tls;

use super::{Endpoint, Reply};

/// The waits that open a session: to connect, for the handshake, for the greeting, and for the answer to ours.
const FIRST_WAITS: u32 = 4;

/// Sends a message to all of its recipients, or to none.
pub fn send(endpoint: &Endpoint, message: Message) -> Result<()> {
    // The library sets its time-out only after a handshake from the first byte.
    let limit = endpoint.timeout().filter(|_| endpoint.server.tls() == Tls::Implicit).map(|time| time * FIRST_WAITS);
    let mut session = endpoint.exchange_within(limit, "send mail", |endpoint| {
        let server = &endpoint.server;
        let implicit = (server.tls() == Tls::Implicit).then(|| tls(endpoint)).transpose()?;
        let address = (server.host.as_str(), server.port());
        Ok(SmtpConnection::connect(address, endpoint.timeout(), &ClientId::default(), implicit.as_ref(), None)?)
    })?;
    endpoint.exchange("send mail", move |endpoint| {
        let server = &endpoint.server;
        if server.tls() == Tls::Explicit {
            session.starttls(&tls(endpoint)?, &ClientId::default())?;
        }
        if !server.user.is_empty() {
            let login = Credentials::new(server.user.clone(), server.password.expose().to_owned());
            session.auth(&[Mechanism::Plain, Mechanism::Login], &login)?;
        }
        endpoint.go_on()?;
        session.send(message.envelope(), &message.formatted())?;
        // The server has taken the message, however it says goodbye.
        _ = session.quit();
        Ok(())
    })
}

fn tls(endpoint: &Endpoint) -> Reply<TlsParameters> {
    let server = &endpoint.server;
    let mut tls = TlsParameters::builder(server.host.clone()).dangerous_accept_invalid_certs(!server.verify);
    for authority in endpoint.authorities()? {
        tls = tls.add_root_certificate(Certificate::from_der(authority.to_der()?)?);
    }
    Ok(tls.build()?)
}

//! Hands a message to a mail server.

use lettre::Message;
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{Certificate, SmtpConnection, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use rowmill_diagnostic::Result;
use rowmill_model::connections::Tls;

use super::{Endpoint, Reply};

/// Sends a message to all of its recipients, or to none.
pub fn send(endpoint: &Endpoint, message: Message) -> Result<()> {
    endpoint.exchange("send mail", move |endpoint| {
        let (server, client) = (&endpoint.server, ClientId::default());
        let implicit = (server.tls() == Tls::Implicit).then(|| tls(endpoint)).transpose()?;
        let address = (server.host.as_str(), server.port());
        let mut session = SmtpConnection::connect(address, endpoint.timeout(), &client, implicit.as_ref(), None)?;
        if server.tls() == Tls::Explicit {
            session.starttls(&tls(endpoint)?, &client)?;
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

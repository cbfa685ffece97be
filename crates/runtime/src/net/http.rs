//! One HTTP request. It goes to the connection's own server and no other: through no proxy, and after no redirect.

use std::error::Error;
use std::io::Write;

use reqwest::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, Method, Response, StatusCode, Url};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::connections::{Server, Tls};

use super::{Endpoint, Reply};

/// An answer is held whole.
const MAX_MEGABYTES: u64 = 64;

pub struct Request {
    /// The address that the service's description gives.
    pub address: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

pub struct Answer {
    pub status: StatusCode,
    pub charset: Option<String>,
    pub body: Vec<u8>,
}

pub fn post(endpoint: &Endpoint, request: Request) -> Result<Answer> {
    let url = target(endpoint, &request.address)?;
    endpoint.exchange("call the service", move |endpoint| {
        wait(async { read(endpoint, send(endpoint, Method::POST, url, &request.headers, &request.body).await?).await })
    })
}

/// Writes what the connection's own URL gives, unless that is more than `megabytes`.
pub fn download<W: Write + Send + 'static>(endpoint: &Endpoint, mut to: W, megabytes: Option<u64>) -> Result<W> {
    endpoint.exchange("download", move |endpoint| {
        wait(async {
            let response = send(endpoint, Method::GET, own_url(&endpoint.server)?, &[], "").await?;
            if !response.status().is_success() {
                return Err(format!("it answered {}", response.status()).into());
            }
            copy(endpoint, response, &mut to, megabytes).await.map(|()| to)
        })
    })
}

fn wait<T>(work: impl Future<Output = Reply<T>>) -> Reply<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}

/// As a URL has it.
pub fn host(server: &Server) -> String {
    if server.host.contains(':') { format!("[{}]", server.host) } else { server.host.clone() }
}

fn own_url(server: &Server) -> Reply<Url> {
    let scheme = if server.tls() == Tls::Off { "http" } else { "https" };
    Ok(Url::parse(&format!("{scheme}://{}:{}{}", host(server), server.port(), server.resource.expose()))?)
}

/// The connection's URL. If that is only a server's, or is the WSDL's own, the path is the described one.
fn target(Endpoint { server, connection, .. }: &Endpoint, described: &str) -> Result<Url> {
    let problem = |what: String| {
        Diagnostic::error("bad-property", format!("the connection `{connection}` {what}"))
            .help(format!("give the service's own URL, with --connection \"{connection}=URL\""))
    };
    let (host, mut url) = (host(server), own_url(server).map_err(|error| problem(format!("has no URL ({error})")))?);
    let resource = server.resource.expose().to_ascii_lowercase();
    let is_description = ["?wsdl", "?singlewsdl", ".wsdl", "/wsdl"].iter().any(|end| resource.ends_with(end));
    if is_description || resource.len() <= 1 {
        let described = Url::parse(described).map_err(|_| problem("names no service, nor does the WSDL".into()))?;
        if is_description && (described.host(), described.port()) != (url.host(), url.port()) {
            let other = described.origin().ascii_serialization();
            return Err(problem(format!("names a WSDL at {host}, but the saved WSDL puts the service at {other}")));
        }
        url.set_path(described.path());
        url.set_query(described.query());
    }
    Ok(url)
}

async fn send(
    endpoint: &Endpoint,
    method: Method,
    url: Url,
    headers: &[(&str, String)],
    body: &str,
) -> Reply<Response> {
    let server = &endpoint.server;
    let mut client = Client::builder().tls_backend_native().http1_only().no_proxy().redirect(Policy::none());
    client = client.user_agent("rowmill").tls_danger_accept_invalid_certs(!server.verify);
    for authority in endpoint.authorities()? {
        client = client.tls_certs_merge([Certificate::from_der(&authority.to_der()?)?]);
    }
    if let Some(timeout) = endpoint.timeout() {
        client = client.connect_timeout(timeout).read_timeout(timeout);
    }
    let client = client.build().map_err(causes)?;
    let attempt = |logs_in: bool| {
        let request = client.request(method.clone(), url.clone()).body(body.to_owned());
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let user =
            if server.domain.is_empty() { server.user.clone() } else { format!("{}\\{}", server.domain, server.user) };
        if logs_in { request.basic_auth(user, Some(server.password.expose())) } else { request }.send()
    };
    // A password that was saved for Windows authentication must not cross in the clear unasked.
    let (has_login, is_encrypted) = (server.logs_in && !server.user.is_empty(), server.tls() != Tls::Off);
    let response = attempt(has_login && is_encrypted).await.map_err(causes)?;
    if response.status() != StatusCode::UNAUTHORIZED {
        return Ok(response);
    }
    let offers = response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|offer| offer.to_str().ok());
    let words = offers.flat_map(|offer| offer.split(',')).filter_map(|part| part.split_whitespace().next());
    let schemes: Vec<_> = words.filter(|word| !word.contains('=')).map(str::to_owned).collect();
    match schemes.iter().any(|scheme| scheme.eq_ignore_ascii_case("basic")) {
        true if has_login && !is_encrypted => {
            endpoint.go_on()?;
            Ok(attempt(true).await.map_err(causes)?)
        }
        false if !schemes.is_empty() => {
            Err(format!("it asks for a login by {}, and only Basic is supported", schemes.join(" or ")).into())
        }
        _ => Ok(response),
    }
}

async fn read(endpoint: &Endpoint, response: Response) -> Reply<Answer> {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    let kind = kind.to_ascii_lowercase();
    let charset = kind.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    let charset = charset.map(|name| name.trim_matches('"').to_owned());
    let mut answer = Answer { status: response.status(), charset, body: Vec::new() };
    copy(endpoint, response, &mut answer.body, Some(MAX_MEGABYTES)).await.map(|()| answer)
}

async fn copy(endpoint: &Endpoint, mut response: Response, to: &mut impl Write, megabytes: Option<u64>) -> Reply<()> {
    let (promised, mut received) = (response.content_length().unwrap_or(0), 0);
    loop {
        if let Some(most) = megabytes.filter(|most| promised.max(received) > most << 20) {
            return Err(format!("the answer is larger than {most} MB").into());
        }
        endpoint.go_on()?;
        let Some(chunk) = response.chunk().await.map_err(causes)? else { return Ok(()) };
        to.write_all(&chunk)?;
        received += chunk.len() as u64;
    }
}

/// An error with what led to it, and without its URL, whose query may hold a key.
fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

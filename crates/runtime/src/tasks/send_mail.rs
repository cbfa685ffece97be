//! Send Mail Task: makes a message in which no setting can add a header.

use std::fs;
use std::path::{Path, PathBuf};

use lettre::Message;
use lettre::message::header::{ContentTransferEncoding, ContentType, HeaderName, HeaderValue};
use lettre::message::{Attachment, Body, Mailbox, MessageBuilder, MultiPart, SinglePart};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_host::{Access, Host};
use rowmill_model::Outcome;
use rowmill_model::connections::Protocol;
use rowmill_model::tasks::{LocationKind, Priority, SendMail};
use rowmill_types::CodePage;

use super::Behaviour;
use crate::context::Context;
use crate::net::{self, Endpoint, smtp};

/// A message is made in memory, and servers take far less.
const MAX_MEGABYTES: u64 = 256;

/// A message whose files have not been read.
struct Draft {
    headers: MessageBuilder,
    text: String,
    text_file: Option<PathBuf>,
    attachments: Vec<PathBuf>,
}

impl Behaviour for SendMail {
    fn validate(&self, context: &Context) -> Result<()> {
        addressed(self, context).map(drop)
    }

    fn run(&self, context: &Context) -> Result<Outcome> {
        let (endpoint, Draft { headers, text, text_file, attachments }) = addressed(self, context)?;
        let sizes = attachments.iter().chain(&text_file).filter_map(|file| Some(fs::metadata(file).ok()?.len()));
        if sizes.fold(0, u64::saturating_add) > MAX_MEGABYTES << 20 {
            let problem = Diagnostic::error("limit", format!("the message is larger than {MAX_MEGABYTES} MB"));
            return Err(problem.help("send the files with an FTP Task"));
        }
        let text = SinglePart::plain(text_file.map_or(Ok(text), |file| CodePage::UTF_8.read_file(&file))?);
        let message: Result<Message, _> = if attachments.is_empty() {
            headers.singlepart(text)
        } else {
            let attach = |parts: MultiPart, file: &PathBuf| attachment(file).map(|part| parts.singlepart(part));
            headers.multipart(attachments.iter().try_fold(MultiPart::mixed().singlepart(text), attach)?)
        };
        let message = message.map_err(|error| bad(format!("the message cannot be made: {error}")))?;
        if endpoint.server.windows_login {
            let warning = Diagnostic::warning("windows-login", "mail is sent with no login, in place of Windows's");
            context.warn(warning.help(format!("to log in, give --connection \"{}=URL\"", self.connection.text)));
        }
        smtp::send(&endpoint, message).map(|()| Outcome::Success)
    }
}

fn addressed(mail: &SendMail, context: &Context) -> Result<(Endpoint, Draft)> {
    net::both(Endpoint::of(&mail.connection, &[Protocol::Smtp], context), draft(mail, context))
}

fn draft(mail: &SendMail, context: &Context) -> Result<Draft> {
    let text = net::resolve(&mail.body, context)?;
    let in_file = mail.body_in_file || mail.body.kind == LocationKind::Connection;
    if in_file && text.is_empty() {
        return Err(Diagnostic::error("no-path", "the file of the message has no path"));
    }
    let local = |path: &String| context.local_path(path, Access::Read);
    Ok(Draft {
        text_file: in_file.then(|| local(&text)).transpose()?,
        attachments: mail.attachments.iter().map(local).collect::<Result<_>>()?,
        headers: headers(mail)?,
        text,
    })
}

fn headers(mail: &SendMail) -> Result<MessageBuilder> {
    let [from] = <[Mailbox; 1]>::try_from(mailboxes("From", &mail.from)?)
        .map_err(|found| bad(format!("From needs one address, and has {}", found.len())))?;
    let (to, cc, bcc) = (mailboxes("To", &mail.to)?, mailboxes("Cc", &mail.cc)?, mailboxes("Bcc", &mail.bcc)?);
    if to.is_empty() && cc.is_empty() && bcc.is_empty() {
        return Err(bad("the message has no recipient").help("give an address in To, Cc or Bcc"));
    }
    let mut headers = Message::builder().message_id(None).from(from).subject(one_line(&mail.subject));
    headers = to.into_iter().fold(headers, MessageBuilder::to);
    headers = cc.into_iter().fold(headers, MessageBuilder::cc);
    headers = bcc.into_iter().fold(headers, MessageBuilder::bcc);
    let urgency: &[_] = match mail.priority {
        Priority::High => &[("X-Priority", "1"), ("Priority", "urgent"), ("Importance", "high")],
        Priority::Normal => &[],
        Priority::Low => &[("X-Priority", "5"), ("Priority", "non-urgent"), ("Importance", "low")],
    };
    Ok(urgency.iter().fold(headers, |headers, &(name, value)| {
        headers.raw_header(HeaderValue::new(HeaderName::new_from_ascii_str(name), value.to_owned()))
    }))
}

/// The addresses of a line, which are between semicolons or commas that are outside quotes.
fn mailboxes(header: &str, line: &str) -> Result<Vec<Mailbox>> {
    let mut quoted = false;
    let entries = line.split(|c| {
        quoted ^= c == '"';
        !quoted && matches!(c, ';' | ',')
    });
    let mailbox = |entry: &str| {
        entry.parse().ok().filter(|_| !entry.contains(char::is_control)).ok_or_else(|| {
            bad(format!("{entry:?} in {header} is not a mail address"))
                .help("write `name@example.com` or `Name <name@example.com>`, with `;` between addresses")
        })
    };
    entries.map(str::trim).filter(|entry| !entry.is_empty()).map(mailbox).collect()
}

/// A subject often quotes an error, whose line breaks should not stop the message.
fn one_line(text: &str) -> String {
    text.split(char::is_control).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).map_err(|error| Diagnostic::io("read", file, &error))
}

fn attachment(file: &Path) -> Result<SinglePart> {
    let name = one_line(&file.file_name().unwrap_or_default().to_string_lossy());
    // Any other encoding lets a server change the line ends.
    let body = Body::new_with_encoding(read(file)?, ContentTransferEncoding::Base64).ok();
    let (body, kind) = body
        .zip(ContentType::parse("application/octet-stream").ok())
        .ok_or_else(|| Diagnostic::internal("an attachment could not be encoded"))?;
    Ok(Attachment::new(name).body(body, kind))
}

fn bad(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("bad-property", message)
}

//! The Send Mail Task and the FTP Task.

use super::{Location, LocationKind};
use crate::{Name, Properties, PropertyError, PropertyValue};

/// Send Mail Task.
#[derive(Debug, Clone)]
pub struct SendMail {
    /// The SMTP connection.
    pub connection: Name,
    /// The sender.
    pub from: String,
    /// The recipients, between semicolons or commas.
    pub to: String,
    /// Those who get a copy.
    pub cc: String,
    /// Those who get a copy that the others are not told of.
    pub bcc: String,
    /// The subject.
    pub subject: String,
    /// The text, or the path of its file.
    pub body: Location,
    /// Whether `body` gives a path. A connection always does.
    pub body_in_file: bool,
    /// How urgent it is.
    pub priority: Priority,
    /// The paths of the files to attach.
    pub attachments: Vec<String>,
}

/// How urgent a message is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Priority {
    High,
    Normal,
    Low,
}

/// A setting that holds its own value, and is still empty.
fn written() -> Location {
    Location { kind: LocationKind::Path, text: String::new() }
}

impl SendMail {
    /// An empty message.
    pub fn new(connection: Name) -> Self {
        let (from, to, cc, bcc, subject, attachments) = Default::default();
        let body = written();
        Self {
            connection,
            from,
            to,
            cc,
            bcc,
            subject,
            body,
            body_in_file: false,
            priority: Priority::Normal,
            attachments,
        }
    }
}

impl Properties for SendMail {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        const SOURCES: [(&str, LocationKind); 3] = [
            ("DirectInput", LocationKind::Path),
            ("FileConnection", LocationKind::Connection),
            ("Variable", LocationKind::Variable),
        ];
        match name.to_ascii_lowercase().as_str() {
            "smtpconnection" => self.connection.text = value.text(),
            "fromline" => self.from = value.text(),
            "toline" => self.to = value.text(),
            "ccline" => self.cc = value.text(),
            "bccline" => self.bcc = value.text(),
            "subject" => self.subject = value.text(),
            "messagesource" => self.body.text = value.text(),
            "messagesourcetype" => self.body.kind = value.choice(&SOURCES)?,
            "priority" => {
                self.priority = match value.0.trim().to_ascii_lowercase().as_str() {
                    "high" | "1" => Priority::High,
                    "normal" | "3" => Priority::Normal,
                    "low" | "5" => Priority::Low,
                    _ => return Err(PropertyError::Invalid(format!("{:?} is not high, normal or low", value.0))),
                }
            }
            "fileattachments" => {
                let paths = value.0.split('|').map(str::trim).filter(|path| !path.is_empty());
                self.attachments = paths.map(str::to_owned).collect();
            }
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

/// FTP Task.
#[derive(Debug, Clone)]
pub struct Ftp {
    /// The FTP connection, which a local operation does not use.
    pub connection: Name,
    /// What to do.
    pub operation: FtpOperation,
    /// The files or the folder on this machine.
    pub local: Location,
    /// The files or the folder on the server.
    pub remote: Location,
    /// Whether a file that is at the destination is replaced, and a folder that is there will do.
    pub overwrite: bool,
    /// Whether files travel as text.
    pub ascii: bool,
    /// Whether a failed operation fails the task. If not, it is a warning.
    pub stop_on_failure: bool,
}

/// What an FTP Task does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are SSIS's names")]
pub enum FtpOperation {
    Send,
    Receive,
    DeleteLocal,
    DeleteRemote,
    MakeDirLocal,
    MakeDirRemote,
    RemoveDirLocal,
    RemoveDirRemote,
}

impl FtpOperation {
    /// Whether it has a local path.
    pub fn is_local(self) -> bool {
        !matches!(self, Self::DeleteRemote | Self::MakeDirRemote | Self::RemoveDirRemote)
    }

    /// Whether it has a remote path, and so a server.
    pub fn is_remote(self) -> bool {
        !matches!(self, Self::DeleteLocal | Self::MakeDirLocal | Self::RemoveDirLocal)
    }
}

impl Ftp {
    /// An operation that has no paths yet.
    pub fn new(connection: Name, operation: FtpOperation) -> Self {
        let (local, remote) = (written(), written());
        Self { connection, operation, local, remote, overwrite: false, ascii: false, stop_on_failure: true }
    }
}

impl Properties for Ftp {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        const OPERATIONS: [(&str, FtpOperation); 8] = [
            ("Send", FtpOperation::Send),
            ("Receive", FtpOperation::Receive),
            ("DeleteLocal", FtpOperation::DeleteLocal),
            ("DeleteRemote", FtpOperation::DeleteRemote),
            ("MakeDirLocal", FtpOperation::MakeDirLocal),
            ("MakeDirRemote", FtpOperation::MakeDirRemote),
            ("RemoveDirLocal", FtpOperation::RemoveDirLocal),
            ("RemoveDirRemote", FtpOperation::RemoveDirRemote),
        ];
        let variable_or = |other| value.boolean().map(|variable| if variable { LocationKind::Variable } else { other });
        match name.to_ascii_lowercase().as_str() {
            "connection" => self.connection.text = value.text(),
            "operation" => self.operation = value.choice(&OPERATIONS)?,
            "localpath" => self.local.text = value.text(),
            "remotepath" => self.remote.text = value.text(),
            "islocalpathvariable" => self.local.kind = variable_or(LocationKind::Connection)?,
            "isremotepathvariable" => self.remote.kind = variable_or(LocationKind::Path)?,
            "overwritedestination" => self.overwrite = value.boolean()?,
            "istransfertypeascii" => self.ascii = value.boolean()?,
            "stoponoperationfailure" => self.stop_on_failure = value.boolean()?,
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

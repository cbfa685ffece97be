//! Writes entries to a text or an XML log, which is whole after each one.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};

/// The fields of an entry, each with what a column filter calls it if it can be left out.
pub const FIELDS: [(&str, &str); 11] = [
    ("event", ""),
    ("computer", "Computer"),
    ("operator", "Operator"),
    ("source", "SourceName"),
    ("sourceid", "SourceID"),
    ("executionid", "ExecutionID"),
    ("starttime", ""),
    ("endtime", ""),
    ("datacode", ""),
    ("databytes", "DataBytes"),
    ("message", "MessageText"),
];

/// A value for each of [`FIELDS`].
pub type Entry<'a> = [&'a str; FIELDS.len()];

/// How far from the end of an XML log its closing tags are looked for.
const TAIL_BYTES: u64 = 256;

/// An open log file.
pub struct LogFile {
    path: PathBuf,
    is_xml: bool,
    /// Gone once a write has failed.
    file: Mutex<Option<File>>,
}

impl LogFile {
    /// Opens a log to add to it, and makes it if it is not there.
    pub fn open(path: &Path, is_xml: bool) -> Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let file = file.map_err(|error| Diagnostic::io("open the log", path, &error))?;
        let log = Self { path: path.to_owned(), is_xml, file: Mutex::new(Some(file)) };
        log.locked(|file| {
            let is_new = file.metadata()?.len() == 0;
            match is_xml {
                false if is_new => {
                    append(file, &format!("\u{feff}#Fields: {}\r\n", FIELDS.map(|(name, _)| name).join(",")))
                }
                false => Ok(()),
                true => {
                    if is_new {
                        put(
                            file,
                            0,
                            b"<?xml version=\"1.0\" encoding=\"utf-8\"?>\r\n<dtslogs>\r\n</dtslogs>\r\n",
                            &[],
                        )?;
                    }
                    insert(file, "<dtslog>\r\n</dtslog>\r\n", "</dtslogs>")
                }
            }
        })?;
        Ok(log)
    }

    /// Adds an entry. After one failure, the others are dropped.
    pub fn write(&self, entry: &Entry) -> Result<()> {
        self.locked(|file| match self.is_xml {
            false => append(file, &line(entry)),
            true => insert(file, &record(entry), "</dtslog>"),
        })
    }

    /// Other runs may be writing to the same log.
    fn locked(&self, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        let mut slot = self.file.lock();
        let Some(mut file) = slot.take() else { return Ok(()) };
        // Not every file system has locks.
        let is_locked = file.lock().is_ok();
        let written = write(&mut file).and_then(|()| if is_locked { file.unlock() } else { Ok(()) });
        *slot = written.is_ok().then_some(file);
        written.map_err(|error| Diagnostic::io("write the log", &self.path, &error))
    }
}

fn append(file: &mut File, text: &str) -> io::Result<()> {
    let end = file.seek(SeekFrom::End(0))?;
    put(file, end, &text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), &[])
}

/// Puts `text` before the last `tag`.
fn insert(file: &mut File, text: &str, tag: &str) -> io::Result<()> {
    let (start, mut tail) = (file.metadata()?.len().saturating_sub(TAIL_BYTES), Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.read_to_end(&mut tail)?;
    let at = tail.windows(tag.len()).rposition(|bytes| bytes == tag.as_bytes());
    let at = at.ok_or_else(|| io::Error::other("it holds something other than an XML log in UTF-8"))?;
    put(file, start + at as u64, text.as_bytes(), &tail[at..])
}

/// Writes `bytes` before the `tail` that the file has from `offset` on. If they do not fit, it is left as it was.
fn put(file: &mut File, offset: u64, bytes: &[u8], tail: &[u8]) -> io::Result<()> {
    let mut write = |bytes: &[u8]| file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes));
    let written = write(&[bytes, tail].concat());
    if written.is_err() {
        let _ = write(tail).and_then(|()| file.set_len(offset + tail.len() as u64));
    }
    written
}

/// As in SSIS, the message is not quoted: it is the rest of the line.
fn line([fields @ .., message]: &Entry) -> String {
    let field = |text: &&str| match visible(text) {
        text if text.contains([',', '"']) => format!("\"{}\",", text.replace('"', "\"\"")),
        text => text + ",",
    };
    format!("{}{}\r\n", fields.iter().map(field).collect::<String>(), visible(message))
}

fn record(entry: &Entry) -> String {
    let element = |((name, _), text): (&(&str, &str), &&str)| {
        format!("<{name}>{}</{name}>", visible(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
    };
    format!("<record>{}</record>\r\n", FIELDS.iter().zip(entry).map(element).collect::<String>())
}

/// Spells out what could start a forged entry, drive a terminal, or break XML.
fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}') {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown
}

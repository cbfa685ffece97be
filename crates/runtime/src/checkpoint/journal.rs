//! The checkpoint file: one JSON record a line, only ever added to, so that a kill can spoil at most its last line.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_types::{Cast, Column, Conventions, DataType, Printer, Sizes};
use serde::{Deserialize, Serialize};

/// The version of the format. A file of an earlier one must always open.
const VERSION: u32 = 1;

/// How every checkpoint begins.
const OPENING: &[u8] = br#"{"start":"#;

/// All that is left of a checkpoint that has been given up: its first byte, or a hole where it had none.
const STUMPS: [&[u8]; 2] = [b"{", b"\0"];

/// One line. A `task` is the names from the package down to it, with the number of each loop's pass.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    /// The first line.
    Start { version: u32, package: String },
    /// A package began, whose tasks had names with this digest.
    Outline { task: String, digest: String },
    /// A loop listed these items.
    Items { task: String, items: Vec<Vec<Stored>> },
    /// A task is about to make a file grow from one length to another.
    Append { task: String, file: PathBuf, from: u64, to: u64, mark: Option<u64> },
    /// What that task appended has been cut off again.
    Undone { task: String },
    /// A task or a container is about to commit changes to a database.
    Committing { task: String, database: String },
    /// That is no reason any more not to run it again.
    Settled { task: String },
    /// A task left this on a retained session.
    Holding { task: String, what: String },
    /// What these tasks left there was put to its use, and is gone.
    Released { tasks: Vec<String> },
    /// A task or a loop ended well, after setting these variables.
    Done {
        task: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        sets: Vec<(String, Stored)>,
        /// What it left in memory that a later process cannot have.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        lost: Option<String>,
    },
}

/// A value of one row: its type's name, its precision and its scale, and its text unless it is NULL.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Stored(String, u8, u8, Option<String>);

impl Stored {
    pub fn of(value: &Column) -> Self {
        let data_type = if value.data_type().is_text() { DataType::STRING } else { value.data_type() };
        Self(
            data_type.name().into(),
            data_type.precision().unwrap_or(0),
            data_type.scale(),
            Printer::DISPLAY.string(value, 0),
        )
    }

    pub fn value(&self) -> Result<Column> {
        let Self(name, precision, scale, text) = self;
        let sizes =
            Sizes { length: DataType::UNLIMITED, precision: (*precision).into(), scale: (*scale).into(), code_page: 0 };
        let read = DataType::named(name)
            .ok_or_else(|| format!("{name} is no type"))
            .and_then(|kind| kind.sized(sizes))
            .and_then(|to| match text {
                Some(text) => Cast::new(to, Conventions::CONVENTIONAL).value(text, "a variable"),
                None => Ok(Column::null(to, 1)),
            });
        read.map_err(|reason| {
            Diagnostic::error("checkpoint", format!("the checkpoint has a value that cannot be read: {reason}"))
        })
    }
}

/// A checkpoint file that this run may add to. It is made when it first has something worth keeping.
pub struct Journal {
    pub path: PathBuf,
    file: Option<File>,
    /// The length of its whole lines.
    length: u64,
    unwritten: Vec<u8>,
    is_given_up: bool,
}

impl Journal {
    /// Locks the file if there is one, and returns its records if `keep` is set. Otherwise it is emptied.
    pub fn open(path: PathBuf, package: &str, keep: bool) -> Result<(Self, Vec<Record>)> {
        let failed = |error| Diagnostic::io("use the checkpoint", &path, &error);
        let (mut bytes, mut records, mut whole) = (Vec::new(), Vec::new(), 0);
        let mut file = match File::options().read(true).write(true).open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            // The run that had it may have succeeded, and removed it, just before it was locked.
            opened => Some(opened.and_then(lock).map_err(failed)?).filter(|_| path.exists()),
        };
        if let Some(file) = &mut file {
            // A path given by mistake must not cost the user a file.
            Read::by_ref(file).take(OPENING.len() as u64).read_to_end(&mut bytes).map_err(failed)?;
            let is_stump = STUMPS.contains(&&bytes[..]);
            if !is_stump && !OPENING.starts_with(&bytes) {
                return Err(foreign(&path, 0));
            }
            if is_stump && keep {
                return Err(refuse(&path, 0, "the run that stopped could not record all that it did".into()));
            }
            if keep {
                file.read_to_end(&mut bytes).map_err(failed)?;
                whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
                records = parse(&bytes[..whole], &path, package)?;
            }
            file.set_len(whole as u64).map_err(failed)?;
        }
        let mut journal = Self { path, file, length: whole as u64, unwritten: Vec::new(), is_given_up: false };
        if records.is_empty() {
            journal.add(&Record::Start { version: VERSION, package: package.to_owned() });
        }
        Ok((journal, records))
    }

    /// Adds a record, to be written at the next flush.
    pub fn add(&mut self, record: &Record) {
        // Only a path that is not UTF-8 has no JSON, and such a path cannot come from a package.
        if let Ok(line) = serde_json::to_vec(record) {
            self.unwritten.extend(line.into_iter().chain([b'\n']));
        }
    }

    /// Whether so much is waiting that it should be written.
    pub fn is_behind(&self) -> bool {
        self.unwritten.len() > 1 << 20
    }

    /// Writes what was added, so that it survives the process. With `sync` it survives the machine too.
    /// After a failure, the next flush writes the same bytes over whatever part of them was written.
    pub fn flush(&mut self, sync: bool) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(create(&self.path)?),
        };
        file.seek(io::SeekFrom::Start(self.length))?;
        file.write_all(&self.unwritten)?;
        self.length += std::mem::take(&mut self.unwritten).len() as u64;
        if sync { file.sync_data() } else { Ok(()) }
    }

    /// Leaves a stump, which needs no room on a full disk. With a part of the records, or with no file at all,
    /// a resumed run would repeat work that was done.
    pub fn give_up(&mut self) {
        self.is_given_up = true;
        if self.file.as_ref().is_some_and(|file| file.set_len(1).is_err()) {
            let _ = self.remove();
        }
    }

    pub fn is_given_up(&self) -> bool {
        self.is_given_up
    }

    /// Whether there is a file.
    pub fn exists(&self) -> bool {
        self.file.is_some()
    }

    pub fn remove(&mut self) -> io::Result<()> {
        self.file.take().map_or(Ok(()), |_locked| fs::remove_file(&self.path))
    }
}

fn lock(file: File) -> io::Result<File> {
    match file.try_lock() {
        Err(fs::TryLockError::WouldBlock) => Err(in_use()),
        // Where there are no locks, runs are not kept apart.
        _ => Ok(file),
    }
}

fn in_use() -> io::Error {
    io::Error::new(io::ErrorKind::WouldBlock, "another run is using it")
}

/// Variables hold data, so the file is the user's alone.
fn create(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(in_use()),
        created => created.and_then(lock),
    }
}

fn refuse(path: &Path, line: usize, message: String) -> Diagnostic {
    Diagnostic::error("checkpoint", message)
        .at(Place::line(path.display(), line as u64 + 1))
        .help("remove the file to start from the beginning, or name another with --checkpoint")
}

fn foreign(path: &Path, line: usize) -> Diagnostic {
    refuse(path, line, "this is not a checkpoint that Rowmill wrote, or it is damaged".into())
}

fn parse(lines: &[u8], path: &Path, package: &str) -> Result<Vec<Record>> {
    let record = |(line, text): (usize, &[u8])| match serde_json::from_slice(text).map_err(|_| foreign(path, line))? {
        Record::Start { version, .. } if version > VERSION => {
            Err(refuse(path, line, format!("the checkpoint is of version {version}, from a later Rowmill")))
        }
        Record::Start { package: own, .. } if own != package => {
            Err(refuse(path, line, format!("the checkpoint is of another package, {own}")))
        }
        record if matches!(record, Record::Start { .. }) != (line == 0) => Err(foreign(path, line)),
        record => Ok(record),
    };
    lines.split_inclusive(|&byte| byte == b'\n').enumerate().map(record).collect()
}

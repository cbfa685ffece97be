//! The seam between components and everything around them.
//!
//! A component goes through three steps. It is **bound** to the columns of its inputs, with a [`Binder`], which does
//! no I/O but to ask for a schema. It is told which of its columns are read. Then it is **started** as a [`Stage`],
//! and gives the engine an operator. All that it needs from outside, it asks of the [`Host`].

mod binder;
mod cache;
pub mod command_line;
mod departure;
pub mod formula;
mod leniency;
mod mode;
pub mod process_group;
mod reference;
mod slice;
mod stage;

pub use binder::Binder;
pub use cache::{Cache, CacheFiles, CacheIndex, CacheRows, CacheShape, SaveCache};
pub use departure::Departure;
pub use leniency::Leniency;
pub use mode::{Mode, Remark};
pub use reference::{Found, Reference, References, Request};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_expr::Variables;
use rowmill_model::tasks::ExecuteProcess;
use rowmill_model::{ConnectionKind, Name};
use rowmill_types::{Column, Fault};
pub use slice::{Divisible, Extent, KeyRange, Share, undivided};
pub use stage::{Effect, InProcess, Launch, Stage};

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The hidden folder, beside a file, in which it is written before it takes its place.
pub const STAGING_FOLDER: &str = ".rowmill";

/// What a task does with a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// It fails unless the file or folder is there.
    Read,
    /// It makes the file or folder.
    Write,
    /// Neither.
    Other,
}

/// What an append does to a file.
#[derive(Debug, Clone, Copy)]
pub struct Growth {
    /// The file's length before.
    pub from: u64,
    /// Its length after.
    pub to: u64,
    /// A hash that tells the new bytes from as many of another append.
    pub mark: Option<u64>,
}

/// What the runtime offers to the components of one task.
pub trait Host: Variables + Send + Sync {
    /// Checks that a variable exists and could be set to `value`, and sets it if `store` is true.
    /// The name may have a namespace.
    fn assign(&self, variable: &str, value: &Column, store: bool) -> Result<()>;

    /// The same for rows, which only an Object variable can hold.
    fn assign_rows(&self, variable: &str, rows: Vec<(String, Column)>, store: bool) -> Result<()>;

    /// The value of the variable or parameter with this GUID, if there is one.
    fn read_by_id(&self, id: &str) -> Option<Result<Column>>;

    /// The value of a variable that must be text. The name may have a namespace.
    fn read_text(&self, variable: &str) -> Result<String> {
        let (namespace, name) = split_name(variable);
        let value = self.read(namespace, name)?;
        let texts = value.texts().filter(|_| value.data_type().is_text());
        let wrong =
            || Diagnostic::error("type-mismatch", format!("the variable `{name}` is not text, as it must be here"));
        Ok(texts.ok_or_else(wrong)?.str(0).to_owned())
    }

    /// Keeps this text out of every message, log and checkpoint of the run.
    fn keep_secret(&self, secret: &str);

    /// Says that changes to a database are about to be committed, after which the task cannot simply be run again.
    fn before_commit(&self, database: &str) -> Result<()>;

    /// Says that something is about to happen which must not happen twice, such as a write to a pipe. On a cluster it
    /// keeps the unit from being tried again, and fails if the unit has been given up already.
    fn before_change(&self) -> Result<()> {
        Ok(())
    }

    /// A path of the package as this machine has it. While binding, it also tells validation what will be needed.
    fn local_path(&self, path: &str, access: Access) -> Result<PathBuf>;

    /// The same for a component that can use an object too, whose URL it then is.
    fn location(&self, path: &str, access: Access) -> Result<PathBuf>;

    /// What tells the task to stop, for a component that waits.
    fn cancellation(&self) -> rowmill_flow::Cancellation;

    /// Says, before it happens, that a file will grow, so that a resumed run can undo it.
    fn before_append(&self, file: &Path, growth: Growth) -> Result<()>;

    /// Runs a program to its end, with its standard output going to a file. With no file, it only checks the settings.
    fn capture(&self, program: &ExecuteProcess, output: Option<File>) -> Result<()>;

    /// A connection's settings at this moment, with its expressions and the user's overrides applied.
    fn connection(&self, name: &Name) -> Result<ConnectionKind>;

    /// Whether an expression gives a connection its target, which may so be another by the time that it is used.
    fn is_computed(&self, connection: &str) -> bool;

    /// The columns that a Cache Transform, bound earlier, gives a cache connection.
    fn cache_shape(&self, connection: &str) -> Option<CacheShape>;

    /// Records them.
    fn declare_cache(&self, connection: &str, shape: CacheShape);

    /// The rows of a cache connection, once a flow has filled it.
    fn cache(&self, connection: &str) -> Option<Arc<Cache>>;

    /// Fills it.
    fn fill_cache(&self, connection: &str, cache: Arc<Cache>);

    /// Reports a problem that does not stop the run.
    fn warn(&self, warning: Diagnostic);

    /// Whether a departure is in force. The environment file can switch some off.
    fn departs(&self, _departure: Departure) -> bool {
        true
    }

    /// What the run may touch. Only the planner asks: it puts stand-ins in the places of components.
    fn mode(&self) -> &Mode {
        &Mode::Real
    }

    /// Adds a line about a component to the report of a run that is not real.
    fn remark(&self, _kind: Remark, _component: &str, _text: String) {}

    /// In a diverted run, a new file for the rows of a destination.
    fn diversion(&self, _component: &str) -> Result<PathBuf> {
        Err(Diagnostic::internal("this run is not diverted"))
    }

    /// Reports that Rowmill did otherwise than SSIS would have, this many times.
    fn departed(&self, departure: Departure, times: u64);
}

/// The ErrorCode of a value that an OLE DB or Excel Source cannot put in its column.
pub fn source_error_code(fault: Fault) -> u32 {
    match fault {
        _ if fault.is_truncation() => 0xC020_9073,
        Fault::SignMismatch(_) => 0xC020_9074,
        Fault::Overflow(_) => 0xC020_9075,
        _ => 0xC020_9072,
    }
}

/// The namespace, if there is one, and the name of a variable written as `User::Count` or `Count`.
pub fn split_name(variable: &str) -> (Option<&str>, &str) {
    variable.split_once("::").map_or((None, variable), |(namespace, name)| (Some(namespace), name))
}

/// Whether this is a Windows path on another system, where it would be one odd file name.
pub fn is_foreign_path(path: &str) -> bool {
    !cfg!(windows)
        && (matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic()) || path.contains('\\'))
}

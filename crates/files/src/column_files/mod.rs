//! Import Column and Export Column, which move BLOB values from and to the files that rows name.

mod export;
mod import;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

pub use export::bind as bind_export;
pub use import::bind as bind_import;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Guard};
use rowmill_host::{Access, Binder, Host};
use rowmill_model::{ColumnRef, Disposition, Dispositions};
use rowmill_types::{CodePage, ColumnId, Failure, Fault, Field, FileFault};

/// The byte-order mark of the files of DT_NTEXT.
const MARK: [u8; 2] = [0xff, 0xfe];

/// Why a row's file was not read or written.
enum Trouble {
    /// The row's disposition decides.
    Row(FileFault, String),
    /// The flow fails.
    Flow(Diagnostic),
}

impl From<Diagnostic> for Trouble {
    fn from(error: Diagnostic) -> Self {
        Self::Flow(error)
    }
}

impl Trouble {
    /// A file that cannot be opened. `action` completes "cannot …".
    fn opening(action: &str, path: &Path, error: &io::Error) -> Self {
        let fault = match error.kind() {
            ErrorKind::NotFound => FileFault::Missing,
            ErrorKind::AlreadyExists => FileFault::Exists,
            _ => FileFault::Unopenable,
        };
        Self::Row(fault, Diagnostic::io(action, path, error).message.clone())
    }

    fn failure(self, row: u32) -> Result<Failure> {
        match self {
            Self::Row(fault, message) => Ok(Failure::new(row as usize, Fault::File(fault), message)),
            Self::Flow(error) => Err(error),
        }
    }
}

/// The column that names each row's file.
struct Paths {
    id: ColumnId,
    guard: Guard,
}

impl Paths {
    fn bind(column: &ColumnRef, on_error: Disposition, error_code: fn(Fault) -> u32, binder: &Binder) -> Result<Self> {
        let field = binder.column(column)?;
        if !field.data_type.is_text() || field.data_type.is_blob() {
            let message = format!("{} is {}, which cannot name a file", field.name, field.data_type);
            return Err(Diagnostic::error("type-mismatch", message).help("convert it to DT_WSTR first"));
        }
        Ok(Self { id: field.id, guard: guard(field, on_error, error_code) })
    }

    /// A row's file. A path that means nothing on this machine fails the flow, whatever the disposition.
    fn get(&self, buffer: &Buffer, row: u32, host: &dyn Host) -> Result<PathBuf, Trouble> {
        let (column, name) = (buffer.column(self.id)?, &self.guard.subject);
        match column.texts().filter(|_| !column.is_null(row as usize)).map_or("", |texts| texts.str(row as usize)) {
            "" => Err(Trouble::Row(FileFault::Unnamed, format!("{name} names no file"))),
            path => host
                .local_path(path, Access::Other)
                .map_err(|error| error.at(buffer.place(row).map(|row| row.column(name))).into()),
        }
    }
}

fn guard(field: &Field, error: Disposition, error_code: fn(Fault) -> u32) -> Guard {
    let dispositions = Dispositions { error, ..Dispositions::default() };
    Guard { subject: field.name.clone(), column: Some(field.id), dispositions, error_code }
}

/// The encoding of the files of a BLOB column, if it holds text.
fn encoding(field: &Field) -> Result<Option<CodePage>> {
    if !field.data_type.is_blob() {
        return Err(Diagnostic::error("type-mismatch", format!("{} is {}, not a BLOB", field.name, field.data_type))
            .help("use DT_IMAGE, DT_TEXT or DT_NTEXT: `blob`, `long_text` or `long_utf16` in the text format"));
    }
    Ok(field.data_type.is_text().then(|| field.data_type.code_page().unwrap_or(CodePage::UTF_16)))
}

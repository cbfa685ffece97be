//! Parquet Source.
//!
//! A piece is some rows of one row group. A column chunk can only be decoded from its start, so the pieces of a group
//! take turns at each column, and different workers are at different columns or groups. Only the pages in use are
//! in memory, however large the groups are.

mod bombs;
mod cursor;
mod file;
mod hybrid;
mod reader;
mod strings;
mod values;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Guard, Operator};
use rowmill_host::{Access, Binder, Host, Launch, Stage};
use rowmill_model::NewColumn;
use rowmill_model::components::{ParquetColumn, ParquetSource};
use rowmill_model::fence::admit;
use rowmill_model::paths::has_extension;
use rowmill_types::{Cast, ColumnId};

pub use self::file::Footer;
use self::reader::Reader;
use crate::objects::Object;
use crate::watch::Watch;

/// Binds the component. It looks at the first file only if a column's type is not declared.
pub fn bind(settings: &ParquetSource, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let is_declared = |columns: &Vec<ParquetColumn>| columns.iter().all(|column| column.column.data_type.is_some());
    let path = crate::local::location(&settings.path, Access::Read, binder)?;
    let first =
        (!settings.columns.as_ref().is_some_and(is_declared)).then(|| first_file(&path, binder.host)).transpose()?;
    let as_it_is = |name: &str| ParquetColumn {
        field: name.to_owned(),
        column: NewColumn { id: None, name: name.to_owned(), data_type: None, place: None },
        dispositions: settings.dispositions,
    };
    let listed = settings.columns.clone();
    let listed = listed.unwrap_or_else(|| first.iter().flat_map(Footer::names).map(as_it_is).collect());
    let mut columns = Vec::new();
    for (at, ParquetColumn { field, column, dispositions }) in listed.into_iter().enumerate() {
        let found = first.as_ref().filter(|_| column.data_type.is_none()).map(|first| first.column(&field));
        let natural = found.transpose()?.map_or(rowmill_types::DataType::Null, |found| found.data_type);
        let made = binder.add(&column, natural);
        if binder.outputs.first().is_some_and(|output| output.fields.len() <= at) {
            return Err(Diagnostic::error("duplicate", format!("two columns are called `{}`, in any case", made.name))
                .help("list the `columns`, and give one another name with `from`"));
        }
        let error_code = crate::conversion_error_code;
        columns.push(SourceColumn {
            id: made.id,
            field,
            cast: Cast::new(made.data_type, binder.conventions()),
            guard: Guard { subject: made.name, column: Some(made.id), dispositions, error_code },
            is_inferred: column.data_type.is_none(),
            is_wanted: true,
        });
    }
    Ok(Box::new(Bound { path, columns, takes_all: settings.columns.is_none() }))
}

fn first_file(path: &Path, host: &dyn Host) -> Result<Footer> {
    let first = files(path, host).and_then(|files| Footer::read(&files[0], host));
    first.map_err(|error| match error.code {
        "not-found" => error.help(crate::DECLARE_OR_DELAY),
        _ => error,
    })
}

struct Bound {
    path: PathBuf,
    columns: Vec<SourceColumn>,
    /// Whether no columns are listed, so that all of them are expected to come out.
    takes_all: bool,
}

/// A column that the source makes.
struct SourceColumn {
    id: ColumnId,
    /// Its name in the files.
    field: String,
    cast: Cast,
    guard: Guard,
    /// Whether its type is that of the first file.
    is_inferred: bool,
    is_wanted: bool,
}

impl Stage for Bound {
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.columns.iter_mut().for_each(|column| column.is_wanted = wanted.binary_search(&column.id).is_ok());
        Vec::new()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let mut known: HashSet<String> = self.columns.iter().map(|column| column.field.to_lowercase()).collect();
        let warn = launch.warner();
        let warn_of_extras = |footer: &Footer| {
            for name in footer.names().filter(|name| self.takes_all && known.insert(name.to_lowercase())) {
                let message = format!("the column `{name}` is left out, since the first file does not have it");
                let help = "list the `columns` to leave it out without a warning, or read these files in another step";
                warn(Diagnostic::warning("extra-column", message).at(footer.place()).help(help));
            }
        };
        let (files, watch) = (files(&self.path, &**launch.host)?, Watch::new(launch));
        files.iter().try_for_each(|file| watch.add(file))?;
        let reader = Reader::new(&files, self.columns, launch, warn_of_extras)?;
        Ok(reader.into_operator(launch))
    }
}

/// The file itself, or at least one file of a folder.
fn files(path: &Path, host: &dyn Host) -> Result<Vec<PathBuf>> {
    let files = match Object::at(path, host)? {
        Some(folder) if path.to_string_lossy().ends_with('/') => {
            let (objects, folders) = folder.list(false)?;
            let names =
                objects.into_iter().map(|name| (name, false)).chain(folders.into_iter().map(|name| (name, true)));
            pick(path, names.map(|(name, is_folder)| (path.join(name), is_folder)))?
        }
        None if path.is_dir() => files_in(path)?,
        _ => vec![path.to_owned()],
    };
    if files.is_empty() {
        return Err(Diagnostic::error("not-found", format!("{} has no .parquet file", path.display())));
    }
    Ok(files)
}

/// The `.parquet` files of a folder in the order of their names. As other readers do, it passes over names that
/// begin with `.` or `_`, under which writers keep unfinished work.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let failed = |error| Diagnostic::io("read", folder, &error);
    let entry = |entry: std::fs::DirEntry| (entry.path(), entry.path().is_dir());
    let entries = std::fs::read_dir(admit(folder)?).map_err(failed)?.map(|found| found.map(entry).map_err(failed));
    pick(folder, entries.collect::<Result<Vec<_>>>()?)
}

/// The same from a folder's entries, each with whether it is a folder.
fn pick(folder: &Path, entries: impl IntoIterator<Item = (PathBuf, bool)>) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for (path, is_folder) in entries {
        if path.file_name().unwrap_or_default().to_string_lossy().starts_with(['.', '_']) {
            continue;
        }
        if is_folder {
            let message =
                format!("{} holds the folder {}, whose rows would be missed", folder.display(), path.display());
            return Err(Diagnostic::error("nested-folder", message).help("name a folder that has only files"));
        }
        if has_extension(&path, "parquet") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

//! Flat files: delimited, fixed width and ragged right.

mod dialect;
mod paths;
mod qualifiers;
mod read;
mod write;

pub use read::bind as bind_source;
pub(crate) use read::{Cutter, Driver, Lines, MAX_ROW, Parser, Piece, Pieces, within_cells};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_host::Binder;
use rowmill_model::connections::{FlatFile, Storage, StoredFile};
use rowmill_model::{ConnectionKind, Name};
pub use write::bind as bind_destination;

/// The settings of a flat-file connection, or of a component's own file in a store.
fn connection(name: &Name, stored: Option<&StoredFile>, binder: &mut Binder) -> Result<FlatFile> {
    if let Some(stored) = stored {
        return in_store(name, stored, binder);
    }
    match binder.host.connection(name)? {
        ConnectionKind::FlatFile(file) => Ok(file),
        _ => Err(Diagnostic::error("wrong-connection", format!("`{}` is not a flat-file connection", name.text))
            .at(name.place.clone())),
    }
}

/// The settings of a file in a store. It has no path if something stands in the way, which is left with the binder.
fn in_store(name: &Name, stored: &StoredFile, binder: &mut Binder) -> Result<FlatFile> {
    let names = Vec::from_iter(stored.container.as_deref().into_iter().chain([&*stored.file.path]));
    let path = Storage::locate(name, &binder.host.connection(name)?, &names).and_then(|path| {
        let unnamed = || Diagnostic::error("empty-path", "the name of the file or of its container is empty");
        if names.contains(&"") { Err(unnamed()) } else { Ok(path) }
    });
    let path = path.map_err(|problem| binder.problems.push(problem)).unwrap_or_default();
    Ok(FlatFile { path, ..stored.file.clone() })
}

/// The position of a field among a connection's columns.
fn position(file: &FlatFile, connection: &Name, field: &str) -> Result<usize> {
    let wanted = field.trim_start_matches('\u{feff}');
    file.columns.iter().position(|column| column.name.trim_start_matches('\u{feff}') == wanted).ok_or_else(|| {
        Diagnostic::error("unknown-column", format!("the connection `{}` has no column `{field}`", connection.text))
            .suggest(field, file.columns.iter().map(|column| &column.name))
    })
}

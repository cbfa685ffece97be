//! Connection managers.

mod file;
mod flat_file;

pub use file::{File, FileUsage};
pub use flat_file::{FileColumn, FlatFile, Format, HeaderMatch};
use rowmill_diagnostic::Place;
use rowmill_types::DataType;

use crate::{Properties, PropertyError, PropertyExpression, PropertyValue, Unsupported};

/// A connection manager.
#[derive(Debug, Clone)]
pub struct Connection {
    /// Its name, which is unique in its package.
    pub name: String,
    /// Its GUID in braces, if the format gives it one.
    pub id: Option<String>,
    /// Where it is written.
    pub place: Option<Place>,
    /// The properties that are computed each time that it is used.
    pub expressions: Vec<PropertyExpression>,
    /// What it connects to.
    pub kind: ConnectionKind,
}

/// What a connection connects to.
#[derive(Debug, Clone)]
pub enum ConnectionKind {
    /// A delimited or fixed-width file.
    FlatFile(FlatFile),
    /// The path of a file or a folder.
    File(File),
    /// Rows kept in memory for lookups.
    Cache(Cache),
    /// Something that Rowmill lacks. It matters only if an enabled task uses it.
    Unsupported(Unsupported),
}

/// A cache connection.
#[derive(Debug, Clone, Default)]
pub struct Cache {
    /// Each column's name and type. With none, the Cache Transform's input decides.
    pub columns: Vec<(String, DataType)>,
    /// The names of the index columns, in order. With none, each Lookup indexes the columns that it matches.
    pub keys: Vec<String>,
}

impl Properties for Connection {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        match &mut self.kind {
            _ if name.eq_ignore_ascii_case("Description") => Ok(()),
            ConnectionKind::FlatFile(file) => file.set(name, value),
            ConnectionKind::File(file) => file.set(name, value),
            ConnectionKind::Cache(_) => Err(PropertyError::Unknown),
            // The connection itself is reported, if it is used.
            ConnectionKind::Unsupported(_) => Ok(()),
        }
    }
}

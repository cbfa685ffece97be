//! Reads an OLE DB connection.

use rowmill_model::ConnectionKind;
use rowmill_model::connections::{Database, Secret};

use crate::obstacle::Read;
use crate::xml::Element;

pub fn read(settings: Element) -> Read<ConnectionKind> {
    Ok(ConnectionKind::Database(Database {
        target: Secret::new(settings.setting("ConnectionString").unwrap_or_default()),
        retain_same_connection: settings.flag("Retain")?,
        ..Database::default()
    }))
}

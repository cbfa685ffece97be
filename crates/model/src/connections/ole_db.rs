//! The OLE DB connection.

use std::collections::BTreeMap;
use std::fmt;

use crate::{Properties, PropertyError, PropertyValue};

/// The properties that each stand for one part of the connection string.
pub(super) const PARTS: [&str; 4] = ["ServerName", "InitialCatalog", "UserName", "Password"];

/// A connection to a database, or to what stands in for one.
#[derive(Debug, Clone, Default)]
pub struct OleDb {
    /// A connection string, or a target such as `parquet:DIR`.
    pub target: Secret,
    /// The parts of it that were set afterwards, by the name of their property.
    pub parts: BTreeMap<&'static str, Secret>,
    /// RetainSameConnection: whether the whole package shares one session.
    pub retain_same_connection: bool,
}

/// Text that may hold a password, and so cannot be printed.
#[derive(Clone, Default)]
pub struct Secret(String);

impl Secret {
    /// Hides this text.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// The text, which must reach no message.
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(secret)")
    }
}

impl Properties for OleDb {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        match name.to_ascii_lowercase().as_str() {
            "connectionstring" => (self.target, self.parts) = (Secret::new(value.0), BTreeMap::new()),
            "retainsameconnection" => self.retain_same_connection = value.boolean()?,
            _ => {
                let part = PARTS.into_iter().find(|part| part.eq_ignore_ascii_case(name));
                self.parts.insert(part.ok_or(PropertyError::Unknown)?, Secret::new(value.0));
            }
        }
        Ok(())
    }
}

//! The Parquet Source and Destination, which SSIS lacks.

use super::ExternalColumn;
use crate::{Dispositions, NewColumn, Properties, PropertyError, PropertyValue};

/// Parquet Source.
#[derive(Debug, Clone)]
pub struct ParquetSource {
    /// A file, or a folder of them.
    pub path: String,
    /// The columns to read. `None` reads all those of the first file.
    pub columns: Option<Vec<ParquetColumn>>,
    /// What happens to a row that fails in a column that is not listed.
    pub dispositions: Dispositions,
}

/// One column that a [`ParquetSource`] reads.
#[derive(Debug, Clone)]
pub struct ParquetColumn {
    /// Its name in the files.
    pub field: String,
    /// The column that it fills. Without a type, it takes that of the first file.
    pub column: NewColumn,
    /// What happens to a row that fails.
    pub dispositions: Dispositions,
}

impl Properties for ParquetSource {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        match name.to_ascii_lowercase().as_str() {
            "path" => self.path = value.text(),
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

/// Parquet Destination.
#[derive(Debug, Clone)]
pub struct ParquetDestination {
    /// The file.
    pub path: String,
    /// The file's columns. `None` writes every column of the input as it is.
    pub columns: Option<Vec<ExternalColumn>>,
    /// How pages are compressed.
    pub compression: Compression,
    /// How timestamps with seven digits are stored.
    pub timestamps: Timestamps,
    /// What happens to a row that does not fit a column's type.
    pub dispositions: Dispositions,
}

/// How the pages of a Parquet file are compressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants are the names of the codecs")]
pub enum Compression {
    Snappy,
    Zstd,
    Gzip,
    Lz4,
    None,
}

impl Compression {
    /// The name of each.
    pub const NAMES: [(&str, Self); 5] = [
        ("snappy", Self::Snappy),
        ("zstd", Self::Zstd),
        ("gzip", Self::Gzip),
        ("lz4", Self::Lz4),
        ("none", Self::None),
    ];
}

/// How DT_DBTIMESTAMP2(7) is stored. No Parquet timestamp has both its digits and its years.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Timestamps {
    /// In microseconds. A value whose seventh digit is not zero is refused.
    Micros,
    /// In nanoseconds. A value before 1678 or after 2261 may be refused.
    Nanos,
    /// As ISO 8601 text, which holds every value.
    Text,
}

impl Timestamps {
    /// The name of each. The first is the default.
    pub const NAMES: [(&str, Self); 3] = [("micros", Self::Micros), ("nanos", Self::Nanos), ("text", Self::Text)];
}

impl Properties for ParquetDestination {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        match name.to_ascii_lowercase().as_str() {
            "path" => self.path = value.text(),
            "compression" => self.compression = value.choice(&Compression::NAMES)?,
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

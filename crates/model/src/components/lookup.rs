//! Lookup, and the Cache Transform that fills its reference.

use crate::{ColumnRef, Disposition, Formula, Name, Properties, PropertyError, PropertyValue, Target};

/// Cache Transform: fills a cache connection with its rows, and passes them on.
#[derive(Debug, Clone)]
pub struct CacheTransform {
    /// The cache connection.
    pub connection: Name,
    /// Each column to keep, and its name in the cache. `None` keeps them all under their own names.
    pub columns: Option<Vec<(ColumnRef, String)>>,
    /// Whether a repeated key fails the flow. Otherwise the first row wins, with a warning.
    pub duplicates_are_errors: bool,
}

impl Properties for CacheTransform {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        match name.to_ascii_lowercase().as_str() {
            "treatduplicatekeysaserror" => self.duplicates_are_errors = value.boolean()?,
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

/// Lookup: joins each row to at most one reference row. Its outputs are the matches, then the misses.
#[derive(Debug, Clone)]
pub struct Lookup {
    /// The cache connection that holds the reference.
    pub connection: Name,
    /// Each key column, and the reference column that must equal it.
    pub keys: Vec<(ColumnRef, Name)>,
    /// The reference columns to bring in.
    pub columns: Vec<LookupColumn>,
    /// What happens to a row without a match.
    pub no_match: NoMatch,
    /// Whether a repeated key in the reference fails the flow. Otherwise the first row wins, with a warning.
    pub duplicates_are_errors: bool,
}

/// A reference column that a [`Lookup`] brings in.
#[derive(Debug, Clone)]
pub struct LookupColumn {
    /// Its name in the reference.
    pub reference: Name,
    /// Where it goes.
    pub target: Target,
    /// The value for a miss that is ignored, in place of NULL.
    pub otherwise: Option<Formula>,
    /// What happens to a row whose value does not fit.
    pub truncation: Disposition,
}

/// What a [`Lookup`] does with a row that has no match.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoMatch {
    /// It is a row error.
    Error(Disposition),
    /// It goes to the second output.
    Output,
}

impl Properties for Lookup {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        match name.to_ascii_lowercase().as_str() {
            "treatduplicatekeysaserror" => self.duplicates_are_errors = value.boolean()?,
            // A cache connection has no use for a query, though the designer keeps one.
            "sqlcommand" | "sqlcommandparam" => {}
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

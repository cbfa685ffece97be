//! Lookup, and the Cache Transform that fills its reference.

use rowmill_types::DataType;

use crate::{ColumnRef, Disposition, Formula, Name, Properties, PropertyError, PropertyValue, Rowset, Target};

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
    /// The cache connection or the database that holds the reference.
    pub connection: Name,
    /// The reference, if it is in a database.
    pub database: Option<DatabaseReference>,
    /// Each key column, and the reference column that must equal it.
    pub keys: Vec<(ColumnRef, Name)>,
    /// The reference columns to bring in.
    pub columns: Vec<LookupColumn>,
    /// What happens to a row without a match.
    pub no_match: NoMatch,
    /// Whether a repeated key in the reference fails the flow. Otherwise the first row wins, with a warning.
    pub duplicates_are_errors: bool,
}

/// The rows in a database that rows are looked up in.
#[derive(Debug, Clone)]
pub struct DatabaseReference {
    /// The table or the query.
    pub rowset: Rowset,
    /// SQL that narrows it down when the server searches it.
    pub condition: Option<String>,
    /// Its columns, as far as the package records them.
    pub columns: Vec<(String, DataType)>,
    /// CacheType.
    pub caching: Caching,
    /// SqlCommandParam, unless it is the designer's own: the query that finds the matches of one row.
    pub keyed_query: Option<String>,
    /// ParameterMap: the column for each `?` of that query. If there is none, they are the keys.
    pub parameters: Vec<ColumnRef>,
    /// MaxMemoryUsage: the size of a partial cache.
    pub megabytes: u32,
    /// NoMatchCachePercentage: how much of that is for keys without a match.
    pub miss_percentage: u32,
    /// The longest wait for the server, in seconds. 0 is unlimited.
    pub timeout: u32,
}

/// How much of a [`DatabaseReference`] is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caching {
    /// All of it, which is read first. Keys are compared exactly.
    Full,
    /// The server's latest answers.
    Partial,
    /// Nothing.
    None,
}

impl DatabaseReference {
    /// One with SSIS's defaults.
    pub fn new(rowset: Rowset, caching: Caching) -> Self {
        Self {
            rowset,
            condition: None,
            columns: Vec::new(),
            caching,
            keyed_query: None,
            parameters: Vec::new(),
            megabytes: 25,
            miss_percentage: 0,
            timeout: 0,
        }
    }
}

impl Properties for DatabaseReference {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        const CACHING: [(&str, Caching); 3] =
            [("Full", Caching::Full), ("Partial", Caching::Partial), ("None", Caching::None)];
        match name.to_ascii_lowercase().as_str() {
            "cachetype" => self.caching = value.choice(&CACHING)?,
            "sqlcommandparam" => self.keyed_query = value.optional(),
            "maxmemoryusage" | "maxmemoryusage64" => {
                self.megabytes = value.number::<u64>()?.try_into().unwrap_or(u32::MAX)
            }
            "nomatchcachepercentage" => self.miss_percentage = value.number()?,
            _ => self.rowset.set(name, value)?,
        }
        Ok(())
    }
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
        match (name.to_ascii_lowercase().as_str(), &mut self.database) {
            ("treatduplicatekeysaserror", _) => self.duplicates_are_errors = value.boolean()?,
            (_, Some(database)) => database.set(name, value)?,
            // A cache connection has no use for a query, though the designer keeps one.
            ("sqlcommand" | "sqlcommandparam", None) => {}
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

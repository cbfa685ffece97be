//! The rows of a cache connection.

use std::sync::{Arc, Mutex, PoisonError};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::Name;
use rowmill_types::{Column, DataType, KeyIndex};

/// The name and type of each column of a cache.
#[derive(Debug, Clone, Default)]
pub struct CacheShape(pub Vec<(String, DataType)>);

impl CacheShape {
    /// The position and type of a column. Case matters only where it tells two columns apart.
    pub fn find(&self, name: &Name) -> Result<(usize, DataType)> {
        let position = |same: fn(&str, &str) -> bool| self.0.iter().position(|(own, _)| same(own, &name.text));
        let found = position(|a, b| a == b).or_else(|| position(str::eq_ignore_ascii_case));
        found.map(|at| (at, self.0[at].1)).ok_or_else(|| {
            Diagnostic::error("unknown-column", format!("the cache has no column `{}`", name.text))
                .at(name.place.clone())
                .suggest(&name.text, self.0.iter().map(|(own, _)| own))
        })
    }
}

/// Reference rows, and the indexes that have been built over them.
#[derive(Debug)]
pub struct Cache {
    /// The columns, in the order of the cache's shape.
    pub columns: Vec<Column>,
    /// Whether a repeated key is an error in every index.
    pub unique: bool,
    indexes: Mutex<Vec<(Vec<usize>, Arc<KeyIndex>)>>,
}

impl Cache {
    /// A cache of these columns.
    pub fn new(columns: Vec<Column>, unique: bool) -> Self {
        Self { columns, unique, indexes: Mutex::default() }
    }

    /// The index on these columns, and whether it was built just now.
    pub fn index(&self, keys: &[usize]) -> (Arc<KeyIndex>, bool) {
        let mut indexes = self.indexes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, index)) = indexes.iter().find(|(own, _)| own == keys) {
            return (index.clone(), false);
        }
        let index = Arc::new(KeyIndex::new(keys.iter().map(|&key| self.columns[key].clone()).collect()));
        indexes.push((keys.to_vec(), index.clone()));
        (index, true)
    }
}

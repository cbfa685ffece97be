//! The seam between components and everything around them.
//!
//! A component goes through three steps. It is **bound** to the columns of its inputs, with a [`Binder`], which does
//! no I/O. It is told which of its columns are read. Then it is **started** as a [`Stage`], and gives the engine an
//! operator. All that it needs from outside, it asks of the [`Host`].

mod binder;
mod cache;
mod departure;
pub mod formula;
mod stage;

pub use binder::Binder;
pub use cache::{Cache, CacheIndex, CacheRows, CacheShape};
pub use departure::Departure;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_expr::Variables;
use rowmill_model::{ConnectionKind, Name};
use rowmill_types::Column;
pub use stage::{Effect, Launch, Stage};

use std::sync::Arc;

/// What the runtime offers to the components of one task.
pub trait Host: Variables + Send + Sync {
    /// Checks that a variable exists and could be set to `value`, and sets it if `store` is true.
    /// The name may have a namespace.
    fn assign(&self, variable: &str, value: &Column, store: bool) -> Result<()>;

    /// A connection's settings at this moment, with its expressions and the user's overrides applied.
    fn connection(&self, name: &Name) -> Result<ConnectionKind>;

    /// The columns that a Cache Transform, bound earlier, gives a cache connection.
    fn cache_shape(&self, connection: &str) -> Option<CacheShape>;

    /// Records them.
    fn declare_cache(&self, connection: &str, shape: CacheShape);

    /// The rows of a cache connection, once a flow has filled it.
    fn cache(&self, connection: &str) -> Option<Arc<Cache>>;

    /// Fills it.
    fn fill_cache(&self, connection: &str, cache: Arc<Cache>);

    /// Reports a problem that does not stop the run.
    fn warn(&self, warning: Diagnostic);

    /// Reports that Rowmill did otherwise than SSIS would have, this many times.
    fn departed(&self, departure: Departure, times: u64);
}

/// The namespace, if there is one, and the name of a variable written as `User::Count` or `Count`.
pub fn split_name(variable: &str) -> (Option<&str>, &str) {
    variable.split_once("::").map_or((None, variable), |(namespace, name)| (Some(namespace), name))
}

/// Whether this is a Windows path on another system, where it would be one odd file name.
pub fn is_foreign_path(path: &str) -> bool {
    !cfg!(windows)
        && (matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic()) || path.contains('\\'))
}

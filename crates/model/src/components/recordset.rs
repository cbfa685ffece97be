//! The Recordset Destination.

use crate::{ColumnRef, Name};

/// Recordset Destination: puts its rows in an Object variable, for a Foreach Loop to go through.
#[derive(Debug, Clone)]
pub struct RecordsetDestination {
    /// The variable, with or without its namespace.
    pub variable: Name,
    /// The columns to keep, in order, or `None` for all.
    pub columns: Option<Vec<ColumnRef>>,
}

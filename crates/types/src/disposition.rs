//! What becomes of a row that fails.

use serde::{Deserialize, Serialize};

/// What happens to a row that fails.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Disposition {
    /// The component fails.
    #[default]
    Fail,
    /// The row goes on, with a NULL or the cut value.
    Ignore,
    /// The row goes to the error output.
    Redirect,
}

/// What happens on an error, and what on a truncation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Dispositions {
    /// On an error.
    pub error: Disposition,
    /// On a truncation.
    pub truncation: Disposition,
}

/// What a column of an error output holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorField {
    /// SSIS's ErrorCode.
    Code,
    /// SSIS's ErrorColumn: the lineage id of the column at fault, or 0 for the whole row.
    Column,
    /// The name of that column, or NULL for the whole row.
    ColumnName,
    /// What went wrong, in words.
    Message,
    /// The line of the file that the row starts on, or NULL if it no longer comes from one.
    Line,
    /// The row as it stands in the file. Only a source has it.
    Row,
    /// What only the component that was saved could give, such as a value of the row. It is NULL under an override.
    Own,
}

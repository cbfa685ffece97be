//! How components name the columns that they read and make, and what they do with a failed row.

use rowmill_diagnostic::Place;
use rowmill_types::{ColumnId, DataType};

use crate::Name;

/// A column on a component's input.
#[derive(Debug, Clone)]
pub enum ColumnRef {
    /// By lineage id, as a .dtsx has it.
    Id(ColumnId),
    /// By name. Binding turns it into an id.
    Name(Name),
}

/// A column that a component makes.
#[derive(Debug, Clone)]
pub struct NewColumn {
    /// Its lineage id. A column without one gets one when it is bound, and takes the place of any of the same name.
    pub id: Option<ColumnId>,
    /// Its name.
    pub name: String,
    /// Its type, unless that follows from what fills it.
    pub data_type: Option<DataType>,
    /// Where it is written.
    pub place: Option<Place>,
}

/// Where a component puts a value.
#[derive(Debug, Clone)]
pub enum Target {
    /// In a new column.
    New(NewColumn),
    /// In a column of its input, which keeps its type.
    Replace(ColumnRef),
}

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
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
}

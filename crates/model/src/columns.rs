//! How components name the columns that they read and make.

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

//! The components that keep a table in step with their input, by key.

use super::{DatabaseReference, TableDestination};
use crate::{ColumnRef, Formula, Name, Properties, PropertyError, PropertyValue};

/// A destination that updates the rows whose keys are there, and inserts the others. SSIS has none.
#[derive(Debug, Clone)]
pub struct Upsert {
    /// The table, and what fills its columns.
    pub destination: TableDestination,
    /// The table's columns that tell its rows apart, or the members of a dimension.
    pub keys: Vec<Name>,
    /// How a dimension treats changes. Without it, every column is overwritten.
    pub dimension: Option<Box<Dimension>>,
}

/// The columns of a dimension, by their names in its table.
#[derive(Debug, Clone)]
pub struct Dimension {
    /// The counter that a new table gets.
    pub surrogate_key: Option<Name>,
    /// Those that are overwritten in every version of a member. `None` is all that have no other part.
    pub type_1: Option<Vec<Name>>,
    /// Those whose change begins a new version.
    pub type_2: Vec<Name>,
    /// The time that a version began.
    pub valid_from: Option<Name>,
    /// The time that it ended.
    pub valid_to: Option<Name>,
    /// Whether it is the latest.
    pub current_flag: Option<Name>,
    /// The time of this load's changes.
    pub as_of: Formula,
    /// The `valid_to` of a version that has not ended, in place of NULL.
    pub open_end: Option<Formula>,
}

impl Properties for Upsert {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        self.destination.set(name, value)
    }
}

/// Slowly Changing Dimension: sends each row to the output of its [`Change`]. Other components do the writing.
#[derive(Debug, Clone)]
pub struct SlowlyChangingDimension {
    /// The connection.
    pub connection: Name,
    /// The dimension, with the condition that its current rows meet.
    pub reference: DatabaseReference,
    /// Each input column that counts, its column in the dimension, and its part.
    pub columns: Vec<(ColumnRef, Name, Attribute)>,
    /// EnableInferredMember.
    pub has_inferred_members: bool,
    /// InferredMemberIndicator. Without one, a member is inferred if all its attributes are NULL.
    pub inferred_flag: Option<String>,
    /// FailOnFixedAttributeChange.
    pub fails_on_fixed_change: bool,
    /// FailOnLookupFailure: whether a new member fails the flow.
    pub fails_on_new: bool,
    /// IncomingRowChangeType: whether every row is taken for new, without a look at the dimension.
    pub all_are_new: bool,
    /// UpdateChangingAttributeHistory: whether a row with both kinds of change goes to both outputs.
    pub updates_history: bool,
}

/// The part that a column has in a [`SlowlyChangingDimension`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attribute {
    /// It is in the business key.
    Key,
    /// Type 1.
    Changing,
    /// Type 2.
    Historical,
    /// It should never change.
    Fixed,
}

/// The outputs of a [`SlowlyChangingDimension`], in their order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are SSIS's own")]
pub enum Change {
    Unchanged,
    New,
    Fixed,
    Changing,
    Historical,
    Inferred,
}

impl Change {
    /// The number of outputs.
    pub const COUNT: usize = 6;
}

impl SlowlyChangingDimension {
    /// One with every option off.
    pub fn new(connection: Name, reference: DatabaseReference, columns: Vec<(ColumnRef, Name, Attribute)>) -> Self {
        Self {
            connection,
            reference,
            columns,
            has_inferred_members: false,
            inferred_flag: None,
            fails_on_fixed_change: false,
            fails_on_new: false,
            all_are_new: false,
            updates_history: false,
        }
    }
}

impl Properties for SlowlyChangingDimension {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        match name.to_ascii_lowercase().as_str() {
            "currentrowwhere" => self.reference.condition = value.optional(),
            "enableinferredmember" => self.has_inferred_members = value.boolean()?,
            "inferredmemberindicator" => self.inferred_flag = value.optional(),
            "failonfixedattributechange" => self.fails_on_fixed_change = value.boolean()?,
            "failonlookupfailure" => self.fails_on_new = value.boolean()?,
            "incomingrowchangetype" => self.all_are_new = value.choice(&[("AllNew", true), ("Detect", false)])?,
            "updatechangingattributehistory" => self.updates_history = value.boolean()?,
            // Text arrives decoded.
            "defaultcodepage" => {}
            _ => self.reference.rowset.set(name, value)?,
        }
        Ok(())
    }
}

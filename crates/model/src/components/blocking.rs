//! The transformations that order, group or join rows, and so start a new execution tree.

use rowmill_types::{ComparisonFlags, SortKey};

use super::UnionColumn;
use crate::{ColumnRef, NewColumn, Properties, PropertyError, PropertyValue};

/// Sort: orders rows. Rows with equal keys keep their order, and NULL comes before every value.
#[derive(Debug, Clone)]
pub struct Sort {
    /// The keys, the most significant first.
    pub keys: Vec<SortKey<ColumnRef>>,
    /// Whether only the first of the rows with equal keys is kept.
    pub distinct: bool,
    /// Each column to pass on, and its column on the output. `None` passes them all as they are.
    pub columns: Option<Vec<(ColumnRef, NewColumn)>>,
}

impl Properties for Sort {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        match name.to_ascii_lowercase().as_str() {
            "eliminateduplicates" => self.distinct = value.boolean()?,
            // A hint that never slows a run.
            "maximumthreads" => {}
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

/// Aggregate: groups rows, in another way for each output.
#[derive(Debug, Clone)]
pub struct Aggregate {
    /// The columns of each output.
    pub outputs: Vec<Vec<AggregateColumn>>,
}

/// One column of an [`Aggregate`].
#[derive(Debug, Clone)]
pub struct AggregateColumn {
    /// What it holds.
    pub operation: Operation,
    /// The column that it is made from. [`Operation::CountAll`] needs none.
    pub source: Option<ColumnRef>,
    /// Which differences in text do not count, for a group or a distinct count.
    pub flags: ComparisonFlags,
    /// The output column.
    pub column: NewColumn,
}

/// What a column of an [`Aggregate`] holds. All but the first and the third leave NULLs out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are SQL's, in the order of SSIS's numbers")]
pub enum Operation {
    GroupBy,
    Count,
    CountAll,
    CountDistinct,
    Sum,
    Average,
    Minimum,
    Maximum,
}

/// Merge: interleaves two sorted inputs. Of rows with equal keys, the first input's come first.
#[derive(Debug, Clone)]
pub struct Merge {
    /// The output's columns. `None` matches the inputs' columns by name, and keeps them all.
    pub columns: Option<Vec<UnionColumn>>,
}

/// Merge Join: joins two inputs by the keys that they are sorted on.
#[derive(Debug, Clone)]
pub struct MergeJoin {
    /// How many of the sort keys are joined on. `None` is as many as both inputs have.
    pub key_count: Option<usize>,
    /// Which rows and columns come out.
    pub shape: JoinShape,
}

impl Properties for MergeJoin {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        const KINDS: [(&str, JoinKind); 3] =
            [("Full", JoinKind::Full), ("Left", JoinKind::Left), ("Inner", JoinKind::Inner)];
        match name.to_ascii_lowercase().as_str() {
            "jointype" => self.shape.kind = value.choice(&KINDS)?,
            "numkeycolumns" => self.key_count = Some(value.number()?),
            "treatnullsasequal" => self.shape.nulls_equal = value.boolean()?,
            // SSIS itself no longer reads it.
            "maxbuffersperinput" => {}
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

/// Joins two inputs in any order. Only the text format has it.
#[derive(Debug, Clone)]
pub struct Join {
    /// Each key column of the left input, and the one of the right that must equal it exactly.
    pub keys: Vec<(ColumnRef, ColumnRef)>,
    /// Which rows and columns come out.
    pub shape: JoinShape,
}

/// Which rows and columns come out of a join. Its first input is the left one.
#[derive(Debug, Clone)]
pub struct JoinShape {
    /// Which rows without a match are kept.
    pub kind: JoinKind,
    /// Whether NULL keys match each other.
    pub nulls_equal: bool,
    /// Each column to pass on: its input, itself, and its column on the output. `None` passes all of the left
    /// input's, whose keys are filled from the right where there is no left row, and the right input's other columns.
    pub columns: Option<Vec<(usize, ColumnRef, NewColumn)>>,
}

/// Which rows without a match a join keeps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JoinKind {
    /// None.
    Inner,
    /// Those of the left input.
    Left,
    /// Those of both.
    Full,
}

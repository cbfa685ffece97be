//! The names and types of the columns on a path.

use rowmill_diagnostic::words::is_same_name;
use rowmill_diagnostic::{Diagnostic, Result};
use serde::{Deserialize, Serialize};

use crate::{DataType, SortKey};

/// A column's lineage id, which is unique within its data flow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ColumnId(pub u32);

/// One column of a [`Schema`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// Its lineage id.
    pub id: ColumnId,
    /// Its name, which other columns may share.
    pub name: String,
    /// Its type.
    pub data_type: DataType,
    /// The name of the component that made it.
    pub component: String,
}

impl Field {
    /// Its name, after that of its component if another of these columns has the same.
    pub fn name_among(&self, fields: &[Self]) -> String {
        match fields.iter().any(|other| other.name == self.name && other.id != self.id) {
            true => format!("{}.{}", self.component, self.name),
            false => self.name.clone(),
        }
    }
}

/// The columns on a path, in order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    /// The columns.
    pub fields: Vec<Field>,
    /// The order that the rows are known, or claimed, to be in.
    #[serde(skip)]
    pub order: Vec<SortKey>,
}

impl Schema {
    /// The column with this lineage id.
    pub fn by_id(&self, id: ColumnId) -> Result<&Field> {
        self.fields.iter().find(|field| field.id == id).ok_or_else(|| {
            Diagnostic::error("unknown-column", format!("no column with lineage id {} reaches this component", id.0))
                .help("the column was removed upstream; open the package in its designer and map it again")
        })
    }

    /// The one column with this name, optionally among those that one component made. Case matters only where
    /// it tells two columns apart.
    pub fn by_name(&self, component: Option<&str>, name: &str) -> Result<&Field> {
        let candidates =
            || self.fields.iter().filter(|field| component.is_none_or(|made_by| field.component == made_by));
        let mut found: Vec<&Field> = candidates().filter(|field| field.name == name).collect();
        if found.is_empty() {
            found = candidates().filter(|field| is_same_name(&field.name, name)).collect();
        }
        match found[..] {
            [field] => Ok(field),
            [] => Err(Diagnostic::error("unknown-column", format!("there is no column `{name}` here"))
                .suggest(name, self.fields.iter().map(|field| &field.name))),
            [first, ..] => Err(Diagnostic::error("ambiguous-column", format!("several columns are called `{name}`"))
                .help(format!("name its component too, as in [{}].[{}]", first.component, first.name))),
        }
    }

    /// Every column's id.
    pub fn ids(&self) -> impl Iterator<Item = ColumnId> {
        self.fields.iter().map(|field| field.id)
    }
}

impl FromIterator<Field> for Schema {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        Self { fields: fields.into_iter().collect(), order: Vec::new() }
    }
}

//! Reads Slowly Changing Dimension.

use rowmill_model::components::{Attribute, Caching, Change, DatabaseReference, SlowlyChangingDimension};
use rowmill_model::{ComponentKind, Rowset, RowsetAccess};

use super::component::Saved;
use crate::obstacle::Read;

const SETTINGS: [&str; 8] = [
    "SqlCommand",
    "CurrentRowWhere",
    "EnableInferredMember",
    "InferredMemberIndicator",
    "FailOnFixedAttributeChange",
    "FailOnLookupFailure",
    "IncomingRowChangeType",
    "UpdateChangingAttributeHistory",
];

const COLUMN_TYPES: [(&str, Option<Attribute>); 5] = [
    ("Other", None),
    ("Key", Some(Attribute::Key)),
    ("ChangingAttribute", Some(Attribute::Changing)),
    ("HistoricalAttribute", Some(Attribute::Historical)),
    ("FixedAttribute", Some(Attribute::Fixed)),
];

pub fn slowly_changing(saved: &mut Saved) -> Read<ComponentKind> {
    saved.has_outputs(Change::COUNT)?;
    let (external, mut columns) = (saved.external_columns(), Vec::new());
    for column in saved.input_columns() {
        if let Some(part) = column.parsed("ColumnType", |value| value.choice(&COLUMN_TYPES))?.flatten() {
            columns.push((saved.upstream(column), column.reference(&external.name_for(column)?), part));
        }
    }
    let reference = DatabaseReference::new(Rowset { access: RowsetAccess::Query, ..Rowset::default() }, Caching::None);
    let mut dimension = SlowlyChangingDimension::new(saved.connection()?, reference, columns);
    saved.element.apply(&SETTINGS, &mut dimension)?;
    Ok(ComponentKind::SlowlyChangingDimension(dimension))
}

//! Copy Column: adds columns that share the values of others.

use rowmill_diagnostic::Result;
use rowmill_host::{Binder, Stage};
use rowmill_model::components::CopyColumn;

use crate::computed_columns::{ComputedColumn, ComputedColumns, Input};

/// Binds the component.
pub fn bind(settings: &CopyColumn, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let mut columns = Vec::new();
    for (source, copy) in &settings.copies {
        let source = binder.column(source)?;
        let field = binder.add(copy, source.data_type);
        let cast = binder.cast(source.data_type, &field, &copy.place)?;
        columns.push(ComputedColumn::plain(field, Input::Column(source.id), cast));
    }
    Ok(Box::new(ComputedColumns(columns)))
}

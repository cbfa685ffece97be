//! Audit: adds facts about the run, which system variables hold, as columns.

use rowmill_diagnostic::Result;
use rowmill_host::{Binder, Stage};
use rowmill_model::Variable;
use rowmill_model::components::{Audit, AuditItem};

use crate::computed_columns::{ComputedColumn, ComputedColumns, Input};

/// Binds the component.
pub fn bind(settings: &Audit, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let mut columns = Vec::new();
    for (item, column) in &settings.columns {
        let variable = AuditItem::ALL.iter().find(|(_, other)| other == item).map_or("", |(name, _)| name);
        let value = binder.host.read(Some(Variable::SYSTEM), variable)?;
        let field = binder.add(column, value.data_type());
        let cast = binder.cast(value.data_type(), &field, &column.place)?;
        columns.push(ComputedColumn::plain(field, Input::Constant(value), cast));
    }
    Ok(Box::new(ComputedColumns(columns)))
}

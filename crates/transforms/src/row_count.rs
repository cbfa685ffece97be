//! Row Count: sets a variable to the number of rows that passed, once the flow has succeeded.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use rowmill_diagnostic::Result;
use rowmill_flow::{Buffer, Operator, Outputs, RowTransform};
use rowmill_host::{Binder, Launch, Stage};
use rowmill_model::components;
use rowmill_types::{Column, ColumnId, DataType};

/// Binds the component.
pub fn bind(settings: &components::RowCount, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let variable = &settings.variable;
    binder
        .host
        .assign(&variable.text, &Column::int(DataType::I8, 0), false)
        .map_err(|error| error.at(variable.place.clone()))?;
    Ok(Box::new(RowCount { variable: variable.text.clone(), rows: Arc::default() }))
}

struct RowCount {
    variable: String,
    rows: Arc<AtomicI64>,
}

impl Stage for RowCount {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        Vec::new()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let (host, variable, rows) = (launch.host.clone(), self.variable.clone(), self.rows.clone());
        launch.on_success(rowmill_host::InProcess(move || {
            host.assign(&variable, &Column::int(DataType::I8, rows.load(Relaxed)), true)
        }));
        Ok(Operator::Row(self))
    }
}

impl RowTransform for RowCount {
    fn apply(&self, buffer: Buffer, out: &mut Outputs) -> Result<()> {
        self.rows.fetch_add(buffer.rows().len() as i64, Relaxed);
        out.send(0, buffer);
        Ok(())
    }
}

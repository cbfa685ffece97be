//! Recordset Destination: keeps its rows in memory, and gives them to a variable once the flow has succeeded.

use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Input, Operator, Sink};
use rowmill_host::{Binder, Host, InProcess, Launch, Stage};
use rowmill_model::components::RecordsetDestination;
use rowmill_types::{Column, ColumnId, Field};

/// Binds the component.
pub fn bind(settings: &RecordsetDestination, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let variable = &settings.variable;
    binder.host.assign_rows(&variable.text, Vec::new(), false).map_err(|error| error.at(variable.place.clone()))?;
    let fields = match &settings.columns {
        Some(columns) => columns.iter().map(|column| binder.column(column).cloned()).collect::<Result<_>>()?,
        None => binder.input().fields.clone(),
    };
    Ok(Box::new(Recordset { variable: variable.text.clone(), fields, parts: Mutex::default() }))
}

struct Recordset {
    variable: String,
    fields: Vec<Field>,
    parts: Mutex<Vec<Vec<Column>>>,
}

impl Recordset {
    fn ids(&self) -> Vec<ColumnId> {
        self.fields.iter().map(|field| field.id).collect()
    }

    fn assign(&self, host: &dyn Host) -> Result<()> {
        let mut parts: Vec<_> = self.parts.lock().drain(..).map(Vec::into_iter).collect();
        let join = |field: &Field| {
            let whole =
                Column::concat(field.data_type, &parts.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>());
            let too_much = || Diagnostic::error("limit", format!("{} has more text than a variable holds", field.name));
            Ok((field.name.clone(), whole.ok_or_else(too_much)?))
        };
        host.assign_rows(&self.variable, self.fields.iter().map(join).collect::<Result<_>>()?, true)
    }
}

impl Stage for Recordset {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.ids()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let recordset = Arc::<Self>::from(self);
        let (host, filled) = (launch.host.clone(), recordset.clone());
        launch.on_success(InProcess(move || filled.assign(&*host)));
        Ok(Operator::Destination(Input::new(recordset)))
    }
}

impl Sink for Recordset {
    type Part = Vec<Column>;

    fn prepare(&self, buffer: Buffer) -> Result<Self::Part> {
        // The rows outlive their flow, and so its pieces and its BLOB files.
        let keep = |(values, field): (&Column, &Field)| {
            values.loaded().clean().map(|loaded| loaded.compact()).map_err(|failure| failure.diagnostic(&field.name))
        };
        buffer.selected(&self.ids())?.iter().zip(&self.fields).map(keep).collect()
    }

    fn accept(&self, part: Self::Part) -> Result<Option<Self::Part>> {
        self.parts.lock().push(part);
        Ok(None)
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

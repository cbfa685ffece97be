//! Multicast: sends every row to each output. The outputs share the buffer.

use rowmill_diagnostic::Result;
use rowmill_flow::{Buffer, Operator, Outputs, RowTransform};
use rowmill_host::{Binder, Launch, Stage};
use rowmill_model::components;
use rowmill_types::ColumnId;

/// Binds the component.
pub fn bind(_: &components::Multicast, _: &mut Binder) -> Result<Box<dyn Stage>> {
    Ok(Box::new(Multicast))
}

struct Multicast;

impl Stage for Multicast {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        Vec::new()
    }

    fn start(self: Box<Self>, _: &mut Launch) -> Result<Operator> {
        Ok(Operator::Row(self))
    }
}

impl RowTransform for Multicast {
    fn apply(&self, buffer: Buffer, out: &mut Outputs) -> Result<()> {
        (0..out.count()).for_each(|output| out.send(output, buffer.clone()));
        Ok(())
    }

    fn copies_rows(&self) -> bool {
        true
    }
}

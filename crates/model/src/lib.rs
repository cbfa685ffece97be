//! What a package is, as typed data. Every format loads into this model, and everything else reads only the model.

mod columns;
pub mod components;
pub mod connections;
mod data_flow;
mod package;
mod properties;
mod variable;

pub use columns::{ColumnRef, NewColumn, Target};
pub use components::ComponentKind;
pub use connections::{Connection, ConnectionKind};
pub use data_flow::{Component, DataFlow, Path, Port};
pub use package::{
    Condition, Constraint, Container, Executable, ExecutableKind, Loaded, Name, Outcome, Package, Unsupported,
};
pub use properties::{Formula, Properties, PropertyError, PropertyExpression, PropertyValue};
pub use rowmill_types::{Disposition, Dispositions, ErrorField};
pub use variable::{Value, Variable};

//! What a package is, as typed data. Every format loads into this model, and everything else reads only the model.

mod columns;
pub mod components;
mod configuration;
pub mod connections;
mod data_flow;
pub mod environment;
mod executable;
pub mod fence;
mod logging;
mod loops;
mod mask;
mod object_url;
mod package;
pub mod paths;
mod properties;
mod query;
mod script;
pub mod tasks;
pub mod test;
mod transaction;
mod variable;

pub use columns::{ColumnRef, NewColumn, Target};
pub use components::ComponentKind;
pub use configuration::{Concealed, Configuration, ConfigurationSource, ConfiguredValue};
pub use connections::{Connection, ConnectionKind};
pub use data_flow::{Component, DataFlow, Lineage, Path, Port};
pub use environment::Environment;
pub use executable::{EventHandler, EventKind, Executable, ExecutableKind, FailurePolicy};
pub use logging::{LogFormat, LogProvider, Logging};
pub use loops::{Enumerator, FileNaming, Files, ForLoop, Foreach, Nodes, SchemaKind, SchemaRowset, TextSource};
pub use mask::Mask;
pub use object_url::ObjectUrl;
pub use package::{
    CheckpointUsage, Checkpoints, Condition, Constraint, Container, Loaded, Name, Outcome, Package, Unsupported,
};
pub use properties::{Formula, Properties, PropertyError, PropertyExpression, PropertyValue};
pub use query::{Argument, ArgumentValue, Query, Rowset, RowsetAccess};
pub use rowmill_types::{Disposition, Dispositions, ErrorField};
pub use script::{Language, Script, SourceFile};
pub use tasks::Task;
pub use transaction::{Isolation, Transacting, TransactionOption};
pub use variable::{Held, Part, Table, Value, Variable};

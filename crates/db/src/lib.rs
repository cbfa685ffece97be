//! Database connections, one module per server, and the components that use them.

mod builder;
pub mod codes;
mod create;
mod servers;
mod session;
mod table;
mod watch;

pub use builder::ColumnBuilder;
pub use create::column_type;
pub use servers::sqlserver::{is_on_server, override_settings};
pub use servers::{LocalPath, server};
pub use session::{Described, Isolation, Load, Parameter, Receiver, Refusal, Reply, Rows, Server, Session, Step};
pub use table::{Filling, Table, TableColumn};
pub use watch::Watch;

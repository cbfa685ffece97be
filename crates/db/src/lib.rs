//! Database connections, one module per server, and the components that use them.
//!
//! A [`Session`] is what every server offers. [`Sessions`] decides which one a task gets, through a [`Link`], and a
//! [`Connection`] puts it to work. The components of a data flow share theirs through [`Databases`].

mod appender;
mod attempts;
mod builder;
pub mod codes;
mod collations;
pub mod command;
mod connection;
mod convert;
pub mod destination;
mod flow;
mod interpreter;
mod query;
mod recorded;
mod reference;
pub mod review;
mod servers;
mod session;
mod sessions;
mod slices;
pub mod source;
mod staging;
mod table;
mod watch;

pub use appender::Appender;
pub use builder::ColumnBuilder;
pub use connection::Connection;
pub use convert::{Inbound, from_server, to_server};
pub use flow::{Databases, FlowLink, Use};
pub use interpreter::{Culprit, Interpreted, SessionState, error_number};
pub use query::{BoundQuery, BoundRowset};
pub use rowmill_tsql::column_type;
pub use rowmill_tsql::{Filling, Table, TableColumn};
pub use servers::sqlserver::{initial_catalog, is_on_server, override_settings, server_name};
pub use servers::{LocalPath, server, shown};
pub use session::{Described, Isolation, Load, Parameter, Receiver, Refusal, Reply, Rows, Server, Session, Step};
pub use sessions::{Lease, Link, Sessions, Transaction};
pub use slices::Markers;
pub use table::needed_column;
pub use watch::Watch;

//! T-SQL into other dialects, as a pure function of text and table schemas.
//!
//! A script is cut and rewritten as tokens, so that whatever we do not know reaches the server as it was written.
//! Questions about the whole meaning of a statement are put to a parser, and have no answer where that fails.

mod catalog;
mod dialect;
mod effects;
mod markers;
mod name;
mod parse;
mod shape;
mod split;
mod sql;
mod statement;
mod sums;
mod token;
mod translate;

pub use catalog::{Catalog, Spelling, new_table};
pub use dialect::Dialect;
pub use effects::{copies_through_client, only_reads, steers_transaction, temporary_tables};
pub use markers::{Markers, is_in_quotes};
pub use name::TableName;
pub use parse::tables;
pub use shape::{Keyed, Role, Shape, Use};
pub use split::batches;
pub use sql::Sql;
pub use statement::{Script, Statement, statements};
pub use sums::Sums;

//! T-SQL into other dialects, as a pure function of text and table schemas.

mod dialect;
mod name;
mod sql;

pub use dialect::Dialect;
pub use name::TableName;
pub use sql::Sql;

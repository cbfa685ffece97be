//! The kinds of SQL.

use crate::TableName;

/// The SQL that a server speaks, whichever driver reaches it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// T-SQL.
    SqlServer,
    /// PostgreSQL's.
    PostgreSql,
    /// SQLite's.
    Sqlite,
    /// MySQL's and MariaDB's.
    MySql,
    /// That of any other server, taken to follow the standard.
    Standard,
}

impl Dialect {
    /// A name, quoted so that the server takes it letter for letter.
    pub fn quote(self, name: &str) -> String {
        let (open, close) = match self {
            Self::SqlServer => ("[", "]"),
            // SQLite takes an unknown name in double quotes for a string.
            Self::MySql | Self::Sqlite => ("`", "`"),
            Self::PostgreSql | Self::Standard => ("\"", "\""),
        };
        format!("{open}{}{close}", name.replace(close, &close.repeat(2)))
    }

    /// A table's name, with each part quoted.
    pub fn table(self, name: &TableName) -> String {
        let part = |part: &String| if part.is_empty() { String::new() } else { self.quote(part) };
        name.0.iter().map(part).collect::<Vec<_>>().join(".")
    }
}

//! The kinds of server, and which of them a connection names.

mod hostless;
mod odbc;
mod postgres;
pub mod shown;
mod sqlite;
pub mod sqlserver;

use std::path::PathBuf;
use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::connections::Database;

use self::hostless::Hostless;
pub use self::postgres::routine;
use crate::{Server, codes};

/// Turns a package's path into this machine's.
pub type LocalPath<'a> = &'a dyn Fn(&str) -> Result<PathBuf>;

/// How many seconds a server has to answer once a wait for it should have ended.
const GRACE: u32 = 5;

/// The error for a commit that was sent and never answered.
fn in_doubt(cause: &Diagnostic) -> Diagnostic {
    let message = format!("the commit was not confirmed, and may have taken effect: {}", cause.message);
    Diagnostic::error(codes::CONNECTION_LOST, message).help("see whether the changes are there before running again")
}

/// Refuses SQL that a library in C would take to end at its NUL, and so run without the conditions after that.
fn whole(sql: &str) -> Result<&str> {
    match sql.contains('\0') {
        true => Err(Diagnostic::error(codes::SQL, "the SQL has a NUL character").help("give such text as a parameter")),
        false => Ok(sql),
    }
}

/// What a rehearsal has in place of a server whose target cannot be used.
pub(crate) fn unknown() -> Arc<dyn Server> {
    Arc::new(Hostless(rowmill_tsql::Dialect::SqlServer))
}

/// The server that a connection's settings name. No error quotes the target, which may hold a password.
pub fn server(settings: &Database, local_path: LocalPath) -> Result<Arc<dyn Server>> {
    if let Some(kind) = Hostless::of(settings.target.reveal()) {
        return if settings.is_only_checked { Ok(Arc::new(kind)) } else { Err(kind.refusal()) };
    }
    if let Some(file) = settings.target.reveal().strip_prefix("sqlite:") {
        return sqlite::server(file, local_path);
    }
    if ["postgresql://", "postgres://"].iter().any(|scheme| settings.target.reveal().starts_with(scheme)) {
        return postgres::server(settings.target.reveal(), local_path);
    }
    if settings.target.reveal().starts_with("parquet:") {
        return Err(Diagnostic::error(
            codes::BAD_TARGET,
            "a `parquet:` target is for destinations only, and runs no SQL",
        )
        .help("read a table's folder with `read_parquet: DIR/TABLE`, or give this connection a database"));
    }
    if let Some(server) = sqlserver::server(settings, local_path)? {
        return Ok(server);
    }
    if let Some(server) = odbc::server(settings)? {
        return Ok(server);
    }
    Err(Diagnostic::error(codes::BAD_TARGET, "the target is not that of a database")
        .help("give a connection string, `sqlite:FILE`, `postgresql://…`, `sqlserver://…` or `odbc:…`"))
}

//! The codes of what can go wrong with a database, which are the same on every server.

/// The server cannot be reached.
pub const UNREACHABLE: &str = "unreachable";
/// It refused the login, or has no such database.
pub const LOGIN: &str = "login";
/// Its certificate is not trusted, or it will not encrypt.
pub const CERTIFICATE: &str = "certificate";
/// The connection broke.
pub const CONNECTION_LOST: &str = "connection-lost";
/// A table is not there.
pub const MISSING_TABLE: &str = "missing-table";
/// A column is not there, or is not what the package needs.
pub const CHANGED_COLUMN: &str = "changed-column";
/// A row's values broke a constraint, could not be converted, or made a trigger or a procedure raise an error.
pub const REFUSED_ROW: &str = "refused-row";
/// The server took longer than the time-out.
pub const TIMEOUT: &str = "timeout";
/// A statement failed for another reason.
pub const SQL: &str = "sql";
/// A target or a connection string cannot be read.
pub const BAD_TARGET: &str = "bad-target";
/// A task waits for something that the run itself will never let go.
pub const DEADLOCK: &str = "deadlock";
/// A transaction over several databases was committed in only some.
pub const PARTLY_COMMITTED: &str = "partly-committed";
/// A target says only what kind of server it is.
pub const NO_HOST: &str = "no-host";
/// A connection string has no server's name in it, as yet.
pub const NO_SERVER: &str = "no-server";
/// A target is in a form that only Windows or Microsoft's drivers can use, and must be given in another.
pub const NEEDS_TARGET: &str = "needs-target";
/// A report has not asked for the columns of some SQL, since the server would have to run it.
pub const NOT_ASKED: &str = "not-asked";
/// A folder of procedures cannot be used.
pub const BAD_PROCEDURES: &str = "bad-procedures";

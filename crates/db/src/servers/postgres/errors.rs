//! The driver's errors as ours.

use std::error::Error as _;

use rowmill_diagnostic::Diagnostic;
use tokio_postgres::Error;
use tokio_postgres::error::DbError;

use crate::{Refusal, codes};

/// What lies under an error of the driver's own.
pub fn cause(error: &Error) -> String {
    let text = error.source().map_or_else(|| error.to_string(), ToString::to_string);
    text.split(" (os error").next().unwrap_or_default().to_owned()
}

pub fn unreachable(server: &str, cause: &str) -> Diagnostic {
    Diagnostic::error(codes::UNREACHABLE, format!("cannot reach {server}: {cause}"))
        .help("check the host and the port, and that the server is running")
}

/// The first two characters of an SQLSTATE.
fn class(code: &str) -> &str {
    code.get(..2).unwrap_or(code)
}

/// Why there is no session.
pub fn at_login(server: &str, error: &Error) -> Diagnostic {
    let cause = error.as_db_error().map_or_else(|| cause(error), |error| error.message().to_owned());
    let (is_io, kind) = (error.source().is_some_and(|source| source.is::<std::io::Error>()), error.to_string());
    match error.as_db_error().map(|error| class(error.code().code())) {
        // The driver tells its kinds of error apart only in words.
        None if kind.contains("TLS") => {
            Diagnostic::error(codes::CERTIFICATE, format!("{server} has no certificate that is trusted: {cause}")).help(
                "name the certificate of its authority with ?sslrootcert=FILE; \
                 ?sslmode=require encrypts without checking, and ?sslmode=disable does not encrypt",
            )
        }
        None if is_io || error.is_closed() => unreachable(server, &cause),
        Some("53" | "57" | "08") => unreachable(server, &cause),
        _ => Diagnostic::error(codes::LOGIN, format!("{server} refused the login: {cause}"))
            .help("check the user, the password and the name of the database; PGPASSWORD may hold the password"),
    }
}

/// Why a statement failed.
pub fn refusal(error: &Error) -> Refusal {
    let lost = |cause: &str| {
        Diagnostic::error(codes::CONNECTION_LOST, format!("the connection to the server was lost: {cause}"))
            .help("what was not committed is rolled back; see the server's log, and run again")
    };
    let Some(server) = error.as_db_error() else {
        let is_lost = error.is_closed() || error.source().is_some_and(|source| source.is::<std::io::Error>());
        return if is_lost { lost(&cause(error)) } else { Diagnostic::error(codes::SQL, cause(error)) }.into();
    };
    let message =
        server.detail().map_or_else(|| server.message().to_owned(), |detail| format!("{}: {detail}", server.message()));
    let mut problem = match server.code().code() {
        "42P01" | "3F000" => Diagnostic::error(codes::MISSING_TABLE, message).help("check its name, or create it"),
        "42703" => Diagnostic::error(codes::CHANGED_COLUMN, message).help("check its name, or add it to the table"),
        "P0001" => Diagnostic::error(codes::REFUSED_ROW, message),
        code if ["22", "23", "44"].contains(&class(code)) => Diagnostic::error(codes::REFUSED_ROW, message),
        code if code.starts_with("57P") || code.starts_with("08") && code != "08P01" => lost(&message),
        _ => Diagnostic::error(codes::SQL, message),
    };
    problem.help = server.hint().map(str::to_owned).or(problem.help.take());
    Refusal { problem, row: copied_row(server) }
}

/// The row that a COPY had come to, from a context such as `COPY sales, line 5, column day`, in any language.
fn copied_row(error: &DbError) -> Option<u64> {
    let context = error.where_()?.lines().rfind(|line| line.starts_with("COPY "))?;
    let number = context.split_once(", ")?.1.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?;
    number.parse::<u64>().ok()?.checked_sub(1)
}

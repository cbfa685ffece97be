//! A driver's diagnostic records in our terms, by their SQLSTATE.

use rowmill_diagnostic::Diagnostic;

use crate::codes;

/// One thing that a driver had to say.
pub struct Record {
    pub state: String,
    pub message: String,
}

impl Record {
    /// The message without the names, in brackets, of the programs that it came through.
    pub fn text(&self) -> &str {
        let mut text = self.message.trim();
        while let Some((_, rest)) = text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            text = rest.trim_start();
        }
        // psqlODBC adds its own words to the server's.
        let text = text.strip_suffix(";\nError while executing the query").unwrap_or(text);
        text.strip_prefix("ERROR: ").unwrap_or(text)
    }

    fn is_warning(&self) -> bool {
        self.state.starts_with("00") || self.state.starts_with("01")
    }
}

/// The state and the text of the first error.
fn cause(records: &[Record]) -> (&str, String) {
    match records.iter().find(|record| !record.is_warning()).or(records.first()) {
        Some(record) => (&record.state, record.text().split_whitespace().collect::<Vec<_>>().join(" ")),
        None => ("", "the ODBC driver failed, and did not say why".to_owned()),
    }
}

/// The error of a call on an open connection.
pub fn explain(records: &[Record]) -> Diagnostic {
    let (state, message) = cause(records);
    match (state, state.get(..2).unwrap_or_default()) {
        ("42S02" | "42P01" | "3F000", _) => {
            Diagnostic::error(codes::MISSING_TABLE, message).help("create the table, or correct its name")
        }
        ("42S22" | "42703", _) => {
            Diagnostic::error(codes::CHANGED_COLUMN, message).help("check its name, or add it to the table")
        }
        ("P0001" | "45000", _) | (_, "22" | "23" | "44") => Diagnostic::error(codes::REFUSED_ROW, message),
        ("57P01" | "57P02", _) | (_, "08") => lost(&message),
        ("HYT00" | "HYT01", _) => Diagnostic::error(codes::TIMEOUT, message).help("raise the driver's time-out"),
        _ => Diagnostic::error(codes::SQL, message),
    }
}

/// The error of a call that found the connection broken.
pub fn lost(cause: &str) -> Diagnostic {
    Diagnostic::error(codes::CONNECTION_LOST, format!("the connection was lost: {cause}"))
        .help("look at the server's log and the network, then run again")
}

/// The error of a login. Many drivers give one state for all of them, so the words count too.
pub fn explain_login(records: &[Record]) -> Diagnostic {
    let (state, message) = cause(records);
    let says = |words: &[&str]| words.iter().any(|word| message.to_lowercase().contains(word));
    let (code, help) = if state.starts_with("IM") || says(&["can't open lib"]) {
        let help = "install the driver, and name it in /etc/odbcinst.ini or by its path, as in `Driver=/opt/x/driver.so`; \
                    a DSN goes in /etc/odbc.ini or ~/.odbc.ini";
        (codes::BAD_TARGET, help)
    } else if says(&["certificate"]) {
        (codes::CERTIFICATE, "give the driver the certificate of the authority that signed the server's")
    } else if state.starts_with("28") || state == "08004" || says(&["password", "denied", "database \""]) {
        (codes::LOGIN, "check the user, the password and the database in the connection string or the DSN")
    } else {
        (codes::UNREACHABLE, "check the server and the port in the connection string or the DSN")
    };
    Diagnostic::error(code, format!("cannot connect through ODBC: {message}")).help(help)
}

//! `Dts.Connections`: what a script reads of a package's connection managers, and what it sets on them.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use rowmill_db::shown;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_host::{Access, Host};
use rowmill_model::connections::{ExcelVersion, FileUsage, Interface, Protocol, Secret, Server, Tls};
use rowmill_model::{Connection, ConnectionKind, Properties, PropertyValue};
use rowmill_script::wire::Message;
use rowmill_types::{Column, DataType};

use super::named;
use crate::Overrides;
use crate::context::Context;

/// The connections of a running package that its scripts have changed, by name.
#[derive(Default)]
pub struct Changes(Mutex<BTreeMap<String, Connection>>);

impl Changes {
    pub fn are_any(&self) -> bool {
        !self.0.lock().is_empty()
    }

    /// A connection as scripts have left it, before its expressions and the user's overrides.
    pub fn present(&self, saved: &Connection) -> Connection {
        self.0.lock().get(&saved.name).unwrap_or(saved).clone()
    }
}

fn saved<'a>(name: &str, context: &'a Context) -> Result<&'a Connection> {
    let package = &context.package.saved;
    let name = package.connection_name(name)?;
    package.connections.iter().find(|own| own.name == name).ok_or_else(super::closed)
}

/// The name, the ID and the CreationName of each.
pub fn list(context: &Context) -> Message {
    let all = &context.package.saved.connections;
    all.iter().fold(Message::new().int(all.len() as i64), |message, own| {
        message.text(&own.name).text(own.id.as_deref().unwrap_or_default()).text(creation_name(own))
    })
}

fn creation_name(connection: &Connection) -> &str {
    match &connection.kind {
        ConnectionKind::FlatFile(_) => "FLATFILE",
        ConnectionKind::Excel(_) => "EXCEL",
        ConnectionKind::File(_) => "FILE",
        ConnectionKind::Cache(_) => "CACHE",
        ConnectionKind::Server(server) => server.protocol.kind(),
        ConnectionKind::Storage(_) => "AzureStorage",
        ConnectionKind::Unsupported(unsupported) => &unsupported.what,
        ConnectionKind::Database(database) => match (database.interface, database.is_managed) {
            // The text format has one kind of database connection, and gives it no ID.
            _ if connection.id.is_none() => "ADO.NET:SQL",
            (Interface::AdoNet | Interface::Other, _) => "ADO.NET:SQL",
            (Interface::OleDb, true) => "ADO.NET:OLEDB",
            (Interface::Odbc, true) => "ADO.NET:ODBC",
            (Interface::OleDb, false) => "OLEDB",
            (Interface::Odbc, false) => "ODBC",
            (Interface::Ado, _) => "ADO",
        },
    }
}

/// What a script sees. For a database that is the package's own setting, whose form the script may depend on, and
/// which leads back to the connection when the script opens it.
fn seen(saved: &Connection, context: &Context) -> Result<ConnectionKind> {
    match &saved.kind {
        ConnectionKind::Database(_) => match context.evaluated(saved, None) {
            Ok(connection) => Ok(connection.kind),
            // A target makes the parameters of those expressions needless.
            Err(problem) => context.target(saved)?.map(|_| context.package.changed.present(saved).kind).ok_or(problem),
        },
        _ => context.resolved(saved),
    }
}

/// The package's database connections, each with what a script sees of it.
pub fn databases(context: &Context) -> impl Iterator<Item = (&Connection, rowmill_model::connections::Database)> {
    let all = context.package.saved.connections.iter().filter(|own| matches!(own.kind, ConnectionKind::Database(_)));
    all.filter_map(|saved| match seen(saved, context) {
        Ok(ConnectionKind::Database(database)) => Some((saved, database)),
        _ => None,
    })
}

pub fn connection_string(name: &str, context: &Context) -> Result<String> {
    let word = |flag: bool| if flag { "True" } else { "False" };
    Ok(match seen(saved(name, context)?, context)? {
        ConnectionKind::FlatFile(file) => file.path,
        ConnectionKind::File(file) => file.path,
        ConnectionKind::Cache(cache) => cache.file.unwrap_or_default(),
        ConnectionKind::Database(database) => shown::target(&database),
        ConnectionKind::Excel(excel) => {
            let (provider, version) = match excel.version {
                ExcelVersion::Xls => ("Jet.OLEDB.4.0", "8.0"),
                ExcelVersion::Xlsb => ("ACE.OLEDB.12.0", "12.0"),
                ExcelVersion::Xlsx => ("ACE.OLEDB.12.0", "12.0 XML"),
                ExcelVersion::Xlsm => ("ACE.OLEDB.12.0", "12.0 MACRO"),
            };
            let quoted = || format!("\"{}\"", excel.path.replace('"', "\"\""));
            let path = if excel.path.contains([';', '"']) { quoted() } else { excel.path.clone() };
            let (header, mixed) =
                (if excel.header { "YES" } else { "NO" }, if excel.mixed_as_text { ";IMEX=1" } else { "" });
            format!(
                "Provider=Microsoft.{provider};Data Source={path};Extended Properties=\"Excel {version};HDR={header}{mixed}\";"
            )
        }
        ConnectionKind::Server(server) => match server.protocol {
            Protocol::Smtp => format!(
                "SmtpServer={};UseWindowsAuthentication={};EnableSsl={};",
                address(&server, 25),
                word(server.windows_login),
                word(server.tls() != Tls::Off)
            ),
            Protocol::Ftp | Protocol::Sftp => address(&server, 0),
            Protocol::Http if server.tls() == Tls::Off => {
                format!("http://{}{}", address(&server, 80), server.resource.expose())
            }
            Protocol::Http => format!("https://{}{}", address(&server, 443), server.resource.expose()),
        },
        ConnectionKind::Storage(_) | ConnectionKind::Unsupported(_) => String::new(),
    })
}

/// A server's host, with its port unless that is the usual one.
fn address(server: &Server, usual: u16) -> String {
    let host = crate::net::http::host(server);
    if server.port() == usual { host } else { format!("{host}:{}", server.port()) }
}

/// The properties of a connection manager, as one row. A password is always empty.
pub fn properties(name: &str, context: &Context) -> Result<Vec<(String, Column)>> {
    let (text, flag) = (Column::text, |value: bool| Column::int(DataType::Bool, value.into()));
    let number = |value: u32| Column::int(DataType::I4, value.min(i32::MAX.unsigned_abs()).into());
    let optional = |value: Option<String>| text(&value.unwrap_or_default());
    let saved = saved(name, context)?;
    let common = [
        ("Name", text(&saved.name)),
        ("ID", optional(saved.id.clone())),
        ("CreationName", text(creation_name(saved))),
        ("ConnectionString", text(&connection_string(name, context)?)),
    ];
    let own = match seen(saved, context)? {
        ConnectionKind::Database(database) => {
            let parts =
                ["ServerName", "InitialCatalog", "UserName"].map(|name| (name, optional(shown::part(&database, name))));
            [&parts[..], &[("Password", text("")), ("RetainSameConnection", flag(database.retain_same_connection))]]
                .concat()
        }
        ConnectionKind::FlatFile(file) => vec![
            ("CodePage", number(file.code_page.number())),
            ("Unicode", flag(file.unicode)),
            ("HeaderRowsToSkip", number(file.header_rows_to_skip)),
            ("HeaderRowDelimiter", optional(file.header_row_delimiter)),
            ("ColumnNamesInFirstDataRow", flag(file.names_in_first_row)),
            ("DataRowsToSkip", number(file.data_rows_to_skip)),
            ("RowDelimiter", optional(file.row_delimiter)),
            ("TextQualifier", optional(file.qualifier)),
            ("AlwaysCheckForRowDelimiters", flag(file.always_check_for_row_delimiters)),
        ],
        ConnectionKind::File(file) => vec![("FileUsageType", number(file.usage as u32))],
        ConnectionKind::Excel(excel) => {
            vec![("ExcelFilePath", text(&excel.path)), ("FirstRowHasColumnName", flag(excel.header))]
        }
        ConnectionKind::Server(server) if server.protocol == Protocol::Smtp => vec![
            ("SmtpServer", text(&address(&server, 25))),
            ("UseWindowsAuthentication", flag(server.windows_login)),
            ("EnableSsl", flag(server.tls() != Tls::Off)),
        ],
        ConnectionKind::Server(server) => {
            let mut all = vec![
                ("ServerUserName", text(&server.user)),
                ("ServerPassword", text("")),
                ("Timeout", number(server.timeout)),
            ];
            all.extend(match server.protocol {
                Protocol::Http => vec![
                    ("ServerURL", text(&connection_string(name, context)?)),
                    ("ServerDomain", text(&server.domain)),
                    ("UseServerCredentials", flag(server.logs_in)),
                ],
                _ => vec![
                    ("ServerName", text(&server.host)),
                    ("ServerPort", number(server.port().into())),
                    ("UsePassiveMode", flag(server.passive)),
                    ("Retries", number(server.retries)),
                ],
            });
            all
        }
        ConnectionKind::Cache(_) | ConnectionKind::Storage(_) | ConnectionKind::Unsupported(_) => Vec::new(),
    };
    Ok(common.into_iter().chain(own).map(|(name, value)| (name.to_owned(), value)).collect())
}

/// Sets a property for the rest of the package's run.
pub fn set(name: &str, property: &str, value: &str, context: &Context) -> Result<()> {
    let saved = saved(name, context)?;
    if property.to_ascii_lowercase().contains("password") {
        context.keep_secret(value);
    }
    if context.target(saved)?.is_some_and(|target| saved.is_in_target(property, &target)) {
        let message =
            format!("the script sets the {property} of `{name}`, but the run gives that another target, which wins");
        context.warn(
            Diagnostic::warning("overridden", message)
                .help("to let the script choose, map `servers` or `paths` instead"),
        );
    }
    let mut changed = context.package.changed.0.lock();
    let before = changed.get(&saved.name).unwrap_or(saved);
    let mut after = before.clone();
    after.set(property, PropertyValue(value)).map_err(|error| error.diagnostic(property))?;
    // The string that the script has edited was shown without its password.
    if let (ConnectionKind::Database(before), ConnectionKind::Database(after)) = (&before.kind, &mut after.kind)
        && property.eq_ignore_ascii_case("ConnectionString")
    {
        let is_same = |part| shown::part(before, part) == shown::part(after, part);
        match (shown::part(after, "Password"), shown::part(before, "Password")) {
            (Some(password), _) => context.keep_secret(&password),
            (None, Some(password)) if is_same("ServerName") && is_same("UserName") => {
                after.parts.insert("Password", Secret::new(password));
            }
            _ => {}
        }
    }
    changed.insert(saved.name.clone(), after);
    context.note(|deeds| deeds.renewable = Some(format!("what a script set on the connection `{name}`")));
    Ok(())
}

/// Checks what AcquireConnection checks without connecting, and says what kind of thing it gives.
pub fn acquire(name: &str, context: &Context) -> Result<&'static str> {
    let saved = saved(name, context)?;
    let name = named(saved.name.clone());
    Ok(match context.connection(&name)? {
        ConnectionKind::File(file) if matches!(file.usage, FileUsage::ExistingFile | FileUsage::ExistingFolder) => {
            let path = context.connection_path(&name, Access::Read)?;
            std::fs::metadata(&path).map(|_| "text").map_err(|error| Diagnostic::io("find", &path, &error))?
        }
        ConnectionKind::Database(_) => match creation_name(saved) {
            "ADO.NET:SQL" => "sql",
            "ADO.NET:ODBC" | "ODBC" => "odbc",
            _ => "oledb",
        },
        ConnectionKind::Excel(_) => "oledb",
        ConnectionKind::Server(server) if server.protocol != Protocol::Smtp => "server",
        _ => "text",
    })
}

//! A password that anyone who has the package can read.

use rowmill_diagnostic::{Place, names_password};
use rowmill_model::connections::{Keywords, Syntax};
use rowmill_model::tasks::Arguments;
use rowmill_model::{
    ComponentKind, Connection, ConnectionKind, ExecutableKind, Script, Task, TextSource, Value, Variable,
};
use rowmill_types::Printer;

use crate::subject::executables;
use crate::{Advice, OnRowmill, Subject};

rule! {
    /// Finds a password in clear text, in a package or its project's files, even in a disabled task. The finding gives the
    /// place, and never the password.
    ///
    /// | In | What counts |
    /// |---|---|
    /// | A connection | Its password, or one in its connection string, URL or expression |
    /// | A variable or a parameter | Text under a name that ends in `password`, `passwd` or `pwd`, or a connection string or a URL with a password |
    /// | SQL, a script, a program's arguments | A connection string or a URL with a password, and `WITH PASSWORD =` in SQL |
    ///
    /// A value that is encrypted does not count, nor does one from the environment file. If `check` is given the package's
    /// password, it takes every sensitive value as having been encrypted.
    ///
    /// ## Why it matters
    ///
    /// Everyone who can read the file, its backups or its history has the password.
    ///
    /// ## What to change
    ///
    /// Change the password, and take it out of the package. In SSIS, use Windows authentication, or a sensitive parameter
    /// that the catalog fills.
    ///
    /// ## On Rowmill
    ///
    /// Make the change. [The environment file](environment.md) gives a server, a connection or a parameter its secret
    /// from an environment variable or a file.
    "saved-password", "A password in the package", only_for_ssis: false, Package(check)
}

fn check(subject: &Subject) -> Vec<Advice> {
    let mut found = Vec::new();
    let mut add = |holder: String, place: &Option<Place>, within: &[&str]| {
        let change = "change the password, and keep the new one outside the package";
        let on_rowmill = OnRowmill::Applies("the environment file can take it from a variable or a file".into());
        let advice = Advice::new(&RULE, format!("{holder} has a password in clear text"), change, on_rowmill);
        found.push(advice.at(place, within.iter().copied()));
    };
    for connection in subject.saved.connections.iter().filter(|own| is_in_connection(own, subject)) {
        add(format!("the connection `{}`", connection.name), &connection.place, &[]);
    }
    for task in executables(&subject.saved.root) {
        let (own, names) = (task.executable, &task.names);
        for variable in own.variables.iter().filter(|variable| is_in_variable(variable, subject)) {
            add(format!("`{}`", variable.qualified_name()), &variable.place, names);
        }
        if own.expressions.iter().any(|expression| is_spelt_out(&expression.formula.text)) || is_in_task(&own.kind) {
            add("this task".to_owned(), &own.place, names);
        }
        let ExecutableKind::DataFlow(flow) = &own.kind else { continue };
        for component in flow.components.iter().filter(|component| is_in_component(&component.kind)) {
            add("this component".to_owned(), &component.place, &[names, &[&*component.name][..]].concat());
        }
    }
    found
}

fn is_in_connection(connection: &Connection, subject: &Subject) -> bool {
    let is_clear = |value: &str| is_real(value) && !was_encrypted(value, subject);
    let is_saved = match &connection.kind {
        ConnectionKind::Database(database) => {
            let target = database.target.reveal();
            let keywords = Keywords::parse(target.strip_prefix("odbc:").unwrap_or(target), Syntax::OleDb);
            let in_target =
                keywords.is_ok_and(|own| own.get(&["Password", "PWD"]).is_some_and(is_real)) || is_spelt_out(target);
            in_target && !was_encrypted(target, subject)
                || database.parts.get("Password").is_some_and(|own| is_clear(own.reveal()))
        }
        ConnectionKind::Server(server) => is_clear(server.password.expose()),
        _ => false,
    };
    is_saved
        || connection.expressions.iter().any(|own| {
            let literal = own.formula.text.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            is_spelt_out(&own.formula.text)
                || names_password(&own.property) && literal.is_some_and(|text| is_real(text) && !text.contains('"'))
        })
}

fn is_in_variable(variable: &Variable, subject: &Subject) -> bool {
    let text = match &variable.value {
        Value::Scalar(value) if value.data_type().is_text() => Printer::DISPLAY.string(value, 0).unwrap_or_default(),
        _ => String::new(),
    };
    let is_saved = is_spelt_out(&text) || names_password(&variable.name) && is_real(&text);
    is_saved && !was_encrypted(&text, subject)
        || variable.expression.as_ref().is_some_and(|own| is_spelt_out(&own.text))
}

fn is_in_task(kind: &ExecutableKind) -> bool {
    match kind {
        ExecutableKind::Task(Task::ExecuteSql(task)) => {
            matches!(&task.source, TextSource::Direct(sql) if is_in_sql(sql))
        }
        ExecutableKind::Task(Task::ExecuteProcess(task)) => match &task.arguments {
            Arguments::Line(line) => is_spelt_out(line),
            Arguments::List(arguments) => arguments.iter().any(|argument| is_spelt_out(&argument.text)),
        },
        ExecutableKind::Task(Task::ScriptTask(task)) => is_in_script(&task.script),
        _ => false,
    }
}

fn is_in_component(kind: &ComponentKind) -> bool {
    match kind {
        ComponentKind::QuerySource(source) => is_in_sql(&source.rowset.query.text),
        ComponentKind::Lookup(lookup) => lookup.database.as_ref().is_some_and(|own| is_in_sql(&own.rowset.query.text)),
        ComponentKind::OleDbCommand(command) => is_in_sql(&command.sql),
        ComponentKind::ScriptComponent(component) => is_in_script(&component.script),
        _ => false,
    }
}

fn is_in_script(script: &Script) -> bool {
    script.files.iter().any(|file| is_spelt_out(&file.text))
}

fn is_in_sql(sql: &str) -> bool {
    let lower = sql.to_ascii_lowercase();
    let is_literal = |rest: &str| {
        let value = rest.trim_start().strip_prefix('=').map(|value| value.trim_start().trim_start_matches('n'));
        value.and_then(|value| value.strip_prefix('\'')).is_some_and(|value| !value.starts_with('\''))
    };
    is_spelt_out(sql) || lower.split("with password").skip(1).any(is_literal)
}

fn was_encrypted(value: &str, subject: &Subject) -> bool {
    subject.was_unlocked && subject.saved.secrets.iter().any(|secret| secret.0 == value)
}

/// Whether a value is more than a blank, a mask, or a slot that is filled later.
fn is_real(value: &str) -> bool {
    !value.trim().trim_matches('*').is_empty()
        && !["{0", "{1", "{2", "{3", "{4", "${", "$(", "<", "%"].iter().any(|slot| value.starts_with(slot))
}

/// Whether code or a value has a connection string or a URL in it whose password is written out, and not joined on.
fn is_spelt_out(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let is_end = |c: char| c.is_whitespace() || "\"';\\".contains(c);
    let in_string =
        ["password=", "pwd="].iter().flat_map(|keyword| lower.match_indices(keyword)).any(|(at, keyword)| {
            let value = lower[at + keyword.len()..].split(is_end).next().unwrap_or_default();
            lower[..at].trim_end_matches(' ').ends_with([';', '?', '&'])
                && is_real(value)
                && !value.starts_with(['{', '@'])
        });
    let has_login = |rest: &str| {
        let authority = rest.split(|c| is_end(c) || c == '/').next().unwrap_or_default();
        let password = authority.rsplit_once('@').and_then(|(login, _)| login.split_once(':'));
        password.is_some_and(|(_, password)| is_real(password) && !password.starts_with('{'))
    };
    in_string || lower.split("://").skip(1).any(has_login)
}

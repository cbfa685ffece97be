//! The environment file.

use std::path::{Path, PathBuf};

use rowmill_diagnostic::{Diagnostic, Place};
use rowmill_model::Name;
use rowmill_model::environment::{ConnectionSettings, Environment, PathMap, Setting};
use rowmill_types::calendar::Zone;

use crate::yaml::Node;
use crate::{porting, replacements};

/// The environment in `file`, whose relative paths start from `folder`.
pub fn read(file: &Path, folder: &Path, node: Node) -> Environment {
    let mut fields = node.fields("an environment file");
    fields.description();
    let mut entries = |key| fields.get(key).map(Node::entries).unwrap_or_default();
    let program = |(name, node): (Name, Node)| {
        let program = node.name().filter(|_| !is_blank(node))?.text;
        // A bare name is looked for in PATH.
        Some((name.text, if program.contains(['/', '\\']) { local(node, folder)? } else { program.into() }))
    };
    let setting =
        |(name, node): (Name, Node)| Some((Name { place: Some(node.line()), ..name }, setting(node, folder)?));
    let stored = |(name, node): (Name, _)| {
        (Name { text: format!("\\{}", name.text.trim_start_matches(['\\', '/'])), ..name }, node)
    };
    Environment {
        file: Some(file.to_owned()),
        paths: path_map(entries("paths"), folder),
        programs: entries("programs").into_iter().filter_map(program).collect(),
        packages: path_map(entries("packages").into_iter().map(stored).collect(), folder),
        servers: entries("servers").into_iter().map(|(name, node)| server(name, node, folder)).collect(),
        connections: entries("connections").into_iter().map(|(name, node)| connection(name, node, folder)).collect(),
        parameters: entries("parameters").into_iter().filter_map(setting).collect(),
        overrides: replacements::read(entries("overrides")),
        secret_variables: names(fields.get("secret_variables")),
        time_zone: fields.read("time_zone", |zone| zone.parse(Zone::named)),
        like_ssis: names(fields.get("like_ssis")),
    }
}

/// A problem that does not quote its line, if that is among the values, any of which may be a password.
pub fn unquoted(mut problem: Diagnostic) -> Diagnostic {
    if let Some(place @ Place::Source { source, .. }) = &problem.place
        && let (file, Some(line)) = place.position()
    {
        let above = source.text().lines().take(line as usize);
        let section = above.filter(|line| line.starts_with(|c: char| c.is_alphabetic() || c == '{')).last();
        if section.is_some_and(|line| ["parameters", "servers"].iter().any(|key| line.contains(key))) {
            problem.place = Some(Place::line(file, line));
        }
    }
    problem
}

/// A target alone, or a mapping that may have one.
fn connection(name: Name, node: Node, folder: &Path) -> (Name, ConnectionSettings) {
    let name = Name { place: Some(node.line()), ..name };
    if !node.is_map() || ["env", "file"].iter().any(|key| node.peek(key).is_some()) {
        return (name, ConnectionSettings { target: setting(node, folder), ..ConnectionSettings::default() });
    }
    let mut fields = node.fields("a connection");
    fields.description();
    let (target, speaks_tsql) =
        (fields.read("target", |target| setting(target, folder)), porting::dialect(&mut fields));
    let mut porting = porting::read(&mut fields, folder);
    porting
        .statements
        .extend(fields.get("statements").into_iter().flat_map(Node::items).filter_map(porting::statement));
    (name, ConnectionSettings { target, speaks_tsql, porting })
}

/// What stands in for a server, by the keywords of a connection string.
fn server(name: Name, node: Node, folder: &Path) -> (Name, Vec<(&'static str, Setting)>) {
    const KEYWORDS: [(&str, &str); 8] = [
        ("host", "Server"),
        ("user", "User"),
        ("password", "Password"),
        ("access_token", "Access Token"),
        ("server_spn", "Server SPN"),
        ("encrypt", "Encrypt"),
        ("trust_server_certificate", "Trust Server Certificate"),
        ("host_name_in_certificate", "Host Name In Certificate"),
    ];
    let mut fields = node.fields("a server");
    let given = |(key, keyword)| Some((keyword, setting(fields.get(key)?, folder)?));
    let mut settings: Vec<_> = KEYWORDS.into_iter().filter_map(given).collect();
    let certificate = fields.get("server_certificate").and_then(|file| local(file, folder));
    settings.extend(certificate.map(|file| ("Server Certificate", Setting::Plain(file.display().to_string()))));
    (Name { place: Some(node.line()), ..name }, settings)
}

/// One name, or a list of them.
pub fn names(list: Option<Node>) -> Vec<Name> {
    list.into_iter().flat_map(Node::items).filter(|item| !item.is_empty()).filter_map(Node::name).collect()
}

/// A path on this machine.
pub fn local(node: Node, folder: &Path) -> Option<PathBuf> {
    match node.text()? {
        path if path.is_empty() => node.refuse("this path is empty", "write `.` for the folder of this file"),
        path if !cfg!(windows) && path.contains('\\') => {
            node.refuse("this is a Windows path", "write the package's path first, and this machine's after the colon")
        }
        url if rowmill_model::ObjectUrl::is_one(&url) => Some(url.into()),
        path => Some(folder.join(path).components().collect()),
    }
}

fn path_map(entries: Vec<(Name, Node)>, folder: &Path) -> PathMap {
    let mut map = PathMap::default();
    for (name, node) in entries.into_iter().filter(|(_, node)| !is_blank(*node)) {
        let problem = match local(node, folder) {
            _ if name.text.contains(char::is_control) => {
                Diagnostic::error("bad-value", "between double quotes, a backslash starts an escape")
                    .help("put the path in single quotes")
            }
            Some(target) if !map.add(&name.text, target.clone()) => {
                Diagnostic::error("duplicate", format!("{} is listed twice", name.text))
            }
            _ => continue,
        };
        node.report(problem.at(name.place));
    }
    map
}

/// Whether a value is still a draft's. In quotes, the same word is text.
fn is_blank(node: Node) -> bool {
    node.bare() == Some(Environment::BLANK)
}

fn setting(node: Node, folder: &Path) -> Option<Setting> {
    if is_blank(node) {
        return Some(Setting::Blank);
    }
    if !node.is_map() {
        return node.raw().map(|value| Setting::Plain(value.to_owned()));
    }
    let mut fields = node.fields("a secret");
    match (fields.get("env"), fields.get("file")) {
        (Some(variable), None) => Some(Setting::Variable(variable.name()?.text)),
        (None, Some(file)) => local(file, folder).map(Setting::File),
        _ => node.refuse("a secret comes from one place", "write `{ env: NAME }` or `{ file: PATH }`"),
    }
}

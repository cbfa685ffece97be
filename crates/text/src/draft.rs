//! Writes the draft of an environment file.

use std::collections::BTreeSet;

use rowmill_diagnostic::Topic;
use rowmill_diagnostic::words::plural;
use rowmill_model::Environment;

use crate::write::{LONGEST_KEY, quoted};

const BLANK: &str = Environment::BLANK;

/// Each section, what its entries are about, and the comment above it.
const SECTIONS: [(&str, &[Topic], &str); 6] = [
    ("paths", &[Topic::Path], "The folder on this machine for each Windows folder."),
    ("programs", &[Topic::Program], "What runs in place of each Windows program."),
    ("packages", &[Topic::StoredPackages], "The folder of .dtsx files for each folder in msdb or SSISDB."),
    (
        "servers",
        &[Topic::Server, Topic::Login],
        "Each host is the packages' own, so change those that are different here. With no user, the login is theirs too.",
    ),
    ("connections", &[Topic::Connection, Topic::SecretConnection], "A file or a URL for each connection."),
    (
        "parameters",
        &[Topic::Parameter, Topic::SecretParameter],
        "A value here goes to every package that has the name, in place of the one that it saved.",
    ),
];

/// A setting that packages need.
pub struct Wanted<'a> {
    /// Its kind.
    pub topic: Topic,
    /// Its key.
    pub name: &'a str,
    /// How many need it.
    pub packages: usize,
}

/// An environment file with an entry to fill in for each of these, whose names differ within a section.
pub fn draft_environment(wanted: &[Wanted]) -> String {
    let mut text = format!(
        "# Replace each {BLANK}, and set each environment variable that is named after `env`.\n\
         # Until then, a package that needs the setting does not run. Folders may be relative to this file.\n"
    );
    let mut variables = BTreeSet::new();
    for (section, topics, comment) in SECTIONS {
        let mut entries = wanted.iter().filter(|own| topics.contains(&own.topic)).peekable();
        if entries.peek().is_some() {
            text += &format!("\n# {comment}\n{section}:\n");
        }
        for &Wanted { topic, name, packages } in entries {
            let mut secret = |suffix| format!("{{ env: {} }}", variable(name, suffix, &mut variables));
            let key = quoted(name);
            let value = match topic {
                Topic::Server => format!("{{ host: {key} }}"),
                Topic::Login => format!("{{ host: {key}, user: {BLANK}, password: {} }}", secret("_PASSWORD")),
                Topic::SecretConnection => secret("_URL"),
                Topic::SecretParameter => secret(""),
                _ => BLANK.to_owned(),
            };
            let entry = if key.len() > LONGEST_KEY { format!("? {key}\n  ") } else { key };
            text += &format!("  {entry}: {value}  # {packages} package{}\n", plural(packages as u64));
        }
    }
    if wanted.is_empty() { text + "{}\n" } else { text }
}

/// A name for the environment variable of a secret, which is not yet `taken`.
fn variable(owner: &str, suffix: &str, taken: &mut BTreeSet<String>) -> String {
    let bare = owner.rsplit("::").next().unwrap_or(owner);
    let words = bare.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let stem = Vec::from_iter(["ETL"].into_iter().chain(words)).join("_").to_ascii_uppercase() + suffix;
    let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
    names.find(|name| taken.insert(name.clone())).unwrap_or(stem)
}

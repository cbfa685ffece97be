//! The rules, one to a file. A rule's doc comment is its section of docs/advice.md.

use crate::flow::{Flow, Part};
use crate::{Advice, Subject};

/// Declares a file's `RULE`, and keeps the doc comment as its manual.
macro_rules! rule {
    ($(#[doc = $line:literal])* $name:literal, $title:literal, only_for_ssis: $only:literal, $check:expr) => {
        $(#[doc = $line])*
        pub static RULE: super::Rule = super::Rule {
            name: $name,
            title: $title,
            is_only_for_ssis: $only,
            comment: &[$($line),*],
            check: { use super::Check::*; $check },
        };
    };
}

mod aggregate_in_source;
mod default_buffers;
mod delay_validation;
mod lookup_unused_columns;
mod lost_error_rows;
mod no_fast_load;
mod ole_db_command;
mod rejoined_lookup;
mod remote_sql_server_destination;
mod saved_password;
mod small_commits;
mod sort_in_source;
mod table_source;
mod temp_folders;
mod unordered_source;
mod unused_columns;
mod wide_columns;

/// Every rule: first those about safety and results, then those about speed.
pub static RULES: &[&Rule] = &[
    &saved_password::RULE,
    &lost_error_rows::RULE,
    &unordered_source::RULE,
    &delay_validation::RULE,
    &remote_sql_server_destination::RULE,
    &ole_db_command::RULE,
    &no_fast_load::RULE,
    &small_commits::RULE,
    &sort_in_source::RULE,
    &aggregate_in_source::RULE,
    &rejoined_lookup::RULE,
    &lookup_unused_columns::RULE,
    &table_source::RULE,
    &unused_columns::RULE,
    &wide_columns::RULE,
    &default_buffers::RULE,
    &temp_folders::RULE,
];

/// One thing to look for in a package.
#[derive(Debug)]
pub struct Rule {
    /// A stable name in kebab case.
    pub name: &'static str,
    /// What it finds, in a few words.
    pub title: &'static str,
    /// Whether it is about SSIS's ways, and so passes over the text format.
    pub is_only_for_ssis: bool,
    comment: &'static [&'static str],
    pub(crate) check: Check,
}

/// What a rule looks at.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Check {
    /// The package. It places its advice itself.
    Package(fn(&Subject) -> Vec<Advice>),
    /// Each enabled data flow, likewise.
    Flow(fn(&Flow) -> Vec<Advice>),
    /// Each component of those, at which its advice is placed.
    Component(fn(Part) -> Option<Advice>),
}

impl Rule {
    /// Its manual, in Markdown.
    pub fn manual(&self) -> String {
        self.comment.iter().map(|line| format!("{}\n", line.strip_prefix(' ').unwrap_or(line))).collect()
    }
}

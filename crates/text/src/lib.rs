//! Reads the YAML text format into the model, and writes it. No other crate knows its shorthand and defaults.
//!
//! Each kind of task, step and connection is one line in a table and one function that reads its settings.
//! A reader reports a mistake and goes on, so that one load finds them all.

mod common;
mod configurations;
mod connections;
mod control;
mod data_type;
mod database;
mod draft;
mod environment;
mod file;
mod flow;
mod keys;
mod logging;
mod maintenance;
mod names;
mod network;
pub mod outline;
mod package;
mod porting;
mod project;
mod replacements;
mod script;
mod sql_tasks;
mod steps;
mod system_tasks;
mod tasks;
mod template;
mod test_file;
mod variables;
mod write;
mod xml;
mod yaml;

use std::path::Path;

use rowmill_diagnostic::Diagnostic;
use rowmill_model::{Environment, Loaded};

pub use crate::control::handlers::EVENTS;
pub use crate::draft::{Wanted, draft_environment};
pub use crate::names::Names;
pub use crate::write::{
    Map, Written, Yaml, is_secret_name, masked, quoted, safe_name, share, shown, shown_expression, spell_out,
    variables_of, within, write,
};

/// Loads the package that `file` holds, from its `bytes`.
pub fn load(file: &Path, bytes: Vec<u8>) -> Loaded {
    match yaml::Document::parse(file, bytes) {
        Ok(document) => {
            let package = package::read(file, document.root());
            Loaded { package, diagnostics: document.into_problems() }
        }
        Err(problem) => Loaded { package: None, diagnostics: vec![problem] },
    }
}

/// Loads the tests that `file` holds, from its `bytes`, or gives the mistakes in it.
pub fn load_tests(file: &Path, bytes: Vec<u8>) -> Result<Vec<rowmill_model::test::Test>, Vec<Diagnostic>> {
    let document = yaml::Document::parse(file, bytes).map_err(|problem| vec![problem])?;
    let tests = test_file::read(document.root());
    let problems = document.into_problems();
    if problems.iter().any(Diagnostic::is_error) { Err(problems) } else { Ok(tests) }
}

/// Loads the environment that `file` holds, from its `bytes`, or gives the mistakes in it.
pub fn load_environment(file: &Path, bytes: Vec<u8>) -> Result<Environment, Vec<Diagnostic>> {
    let document = yaml::Document::parse(file, bytes).map_err(|problem| vec![environment::unquoted(problem)])?;
    // A program may be started in another folder, and its arguments must still lead to the same files.
    let whole = std::path::absolute(file).map_err(|error| vec![Diagnostic::io("read", file, &error)])?;
    let environment = environment::read(file, whole.parent().unwrap_or(&whole), document.root());
    let problems = Vec::from_iter(document.into_problems().into_iter().map(environment::unquoted));
    if problems.iter().any(Diagnostic::is_error) { Err(problems) } else { Ok(environment) }
}

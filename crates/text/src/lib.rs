//! Reads the YAML text format into the model. No other crate knows its shorthand and defaults.
//!
//! Each kind of task, step and connection is one line in a table and one function that reads its settings.
//! A reader reports a mistake and goes on, so that one load finds them all.

mod connections;
mod data_type;
mod file;
mod flow;
mod names;
mod package;
mod steps;
mod tasks;
mod template;
mod variables;
mod yaml;

use std::path::Path;

use rowmill_model::Loaded;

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

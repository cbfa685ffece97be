//! Reads the YAML text format into the model. No other crate knows its shorthand and defaults.

use std::path::Path;

use rowmill_diagnostic::{Diagnostic, Place};
use rowmill_model::Loaded;

/// Loads the package that `file` holds, from its `bytes`.
pub fn load(file: &Path, bytes: Vec<u8>) -> Loaded {
    let problem = Diagnostic::error("not-a-package", format!("these {} bytes are not a package", bytes.len()));
    Loaded { package: None, diagnostics: vec![problem.at(Place::file(file.display()))] }
}

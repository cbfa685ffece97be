//! Reads Microsoft's package formats into the model.

use std::path::Path;

use rowmill_diagnostic::{Diagnostic, Place};
use rowmill_model::Loaded;

/// Loads the package whose file holds `bytes`.
pub fn load(file: &Path, bytes: Vec<u8>) -> Loaded {
    drop(bytes);
    let refusal = Diagnostic::error("unsupported", "this package format is not supported");
    Loaded { package: None, diagnostics: vec![refusal.at(Place::file(file.display()))] }
}

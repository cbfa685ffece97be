//! Rowmill as a library: load a package in either format, then check, explain or run it.
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! let package = rowmill::load("Package.dtsx".as_ref()).package.expect("a package");
//! let summary = rowmill::run(package, rowmill::Options::default(), Arc::new(|_: rowmill::Event| {}));
//! assert_eq!(summary.outcome, rowmill::Outcome::Success);
//! ```

mod environment;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use environment::{EnvironmentFile, load_environment};
pub use rowmill_diagnostic::Diagnostic;
use rowmill_diagnostic::Place;
pub use rowmill_model::{Environment, Loaded, Outcome, Package};
pub use rowmill_runtime::{
    Event, FlowPlan, FlowSummary, Loader, Observer, Options, Overrides, PackagePlan, PipelineEvent, Summary,
    apply_environment, check, explain, needs_setting, run, validate,
};

/// The largest package file.
const MAX_PACKAGE_BYTES: u64 = 256 << 20;

/// Whether a file's name says that it is in the text format.
pub fn is_text_format(file: &Path) -> bool {
    file.extension().is_some_and(|extension| ["yaml", "yml"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Loads a package: in the text format if its name ends in `.yaml` or `.yml`, and as a .dtsx otherwise.
/// If there is an error among the diagnostics, there is no package.
pub fn load(file: &Path) -> Loaded {
    let mut loaded = match read(file) {
        Ok(bytes) if is_text_format(file) => rowmill_text::load(file, bytes),
        Ok(bytes) => rowmill_dtsx::load(file, bytes),
        Err(error) => Loaded { package: None, diagnostics: vec![error] },
    };
    loaded.package.take_if(|_| loaded.diagnostics.iter().any(Diagnostic::is_error));
    loaded
}

/// Loads child packages from files, in either format.
pub struct FileLoader;

impl Loader for FileLoader {
    fn load(&self, file: &Path) -> Loaded {
        load(file)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let failed = |error| Diagnostic::io("read", path, &error);
    let file = File::open(path).map_err(failed)?;
    let (claimed, mut bytes) = (file.metadata().map_err(failed)?.len(), Vec::new());
    if claimed <= MAX_PACKAGE_BYTES {
        bytes.reserve(claimed as usize + 1);
        file.take(MAX_PACKAGE_BYTES + 1).read_to_end(&mut bytes).map_err(failed)?;
    }
    if claimed.max(bytes.len() as u64) > MAX_PACKAGE_BYTES {
        let message = format!("a package may have at most {} MB", MAX_PACKAGE_BYTES >> 20);
        return Err(Diagnostic::error("limit", message).at(Place::file(path.display())));
    }
    Ok(bytes)
}

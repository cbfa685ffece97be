//! Where the checkpoint of a package that names no file of its own is kept.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rowmill_model::{Package, Value};
use rowmill_types::Printer;
use uuid::Uuid;

use crate::Options;

/// How long the checkpoint of a run that nobody resumed is kept.
const RETENTION: Duration = Duration::from_secs(30 * 24 * 3600);

/// A name that is the same for the same parts, in every version of Rowmill.
fn digest(parts: impl IntoIterator<Item = String>) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, parts.into_iter().collect::<Vec<_>>().join("\0").as_bytes()).simple().to_string()
        [..16]
        .to_owned()
}

/// The file for this package with these arguments. Runs with others must not skip each other's work.
pub fn default_file(package: &Package, options: &Options) -> Option<PathBuf> {
    let file = package.file.canonicalize().unwrap_or_else(|_| package.file.clone());
    let open = package.root.variables.iter().filter(|variable| !variable.sensitive);
    let values = open.filter_map(|variable| match &variable.value {
        Value::Scalar(value) if variable.expression.is_none() => {
            Some(format!("{}={:?}", variable.name, Printer::DISPLAY.string(value, 0)))
        }
        _ => None,
    });
    let targets = options.connections.iter().map(|(name, target)| format!("{name}={target}"));
    let here = std::env::current_dir().unwrap_or_default().display().to_string();
    let name = format!(
        "{}-{}.jsonl",
        digest([file.display().to_string(), package.root.name.clone()]),
        digest(values.chain(targets).chain([here]))
    );
    Some(options.state_folder.as_ref()?.join("checkpoints").join(name))
}

fn neighbours(file: &Path) -> impl Iterator<Item = std::fs::DirEntry> + use<> {
    file.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten()
}

/// The newest checkpoint of the same package with other arguments.
pub fn sibling(file: &Path) -> Option<PathBuf> {
    let package = |file: &Path| Some(file.file_name()?.to_str()?.split_once('-')?.0.to_owned());
    let same = neighbours(file).filter(|other| package(&other.path()) == package(file));
    same.max_by_key(|other| other.metadata().and_then(|found| found.modified()).ok()).map(|other| other.path())
}

/// Removes the checkpoints beside this one that are too old to be wanted.
pub fn sweep(file: &Path) {
    let age = |other: &std::fs::DirEntry| other.metadata().ok()?.modified().ok()?.elapsed().ok();
    for old in neighbours(file).filter(|other| age(other).is_some_and(|age| age > RETENTION)) {
        // One that stays does no harm.
        let _ = std::fs::remove_file(old.path());
    }
}

//! What a path on this machine says about its file.

use std::path::{Path, PathBuf};

/// Whether a file's name ends so, in any case, as on Windows.
pub fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// One spelling for all the paths of a file: absolute, with links followed as far as the path exists.
/// An output that is yet to be written does not, and nor does a package inside an .ispac.
pub fn real(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let real = whole.ancestors().find_map(|start| {
        Some(start.canonicalize().ok()?.components().chain(whole.strip_prefix(start).ok()?.components()).collect())
    });
    real.unwrap_or(whole)
}

/// Whether two paths lead to one file, which need not exist.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    real(one) == real(other)
}

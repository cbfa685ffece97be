//! Finds the packages in files, folders and projects.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rowmill_advice::identity;
use rowmill_diagnostic::Diagnostic;
use rowmill_dtsx::{is_archive, project_files, read_file};
use rowmill_model::paths::has_extension;
use walkdir::{DirEntry, WalkDir};

use crate::loading::{is_text_format, packages_of};

/// A package, or else a folder that may hold some and cannot be listed.
pub type Found = (PathBuf, Option<Diagnostic>);

/// Each package once, in the order of `paths` and then of names. What cannot be read is kept, to be reported.
pub fn packages(paths: &[PathBuf]) -> Vec<Found> {
    search(paths, true)
}

/// The same, with or without what symbolic links lead to.
pub fn search(paths: &[PathBuf], follows_links: bool) -> Vec<Found> {
    let (mut found, mut folders, mut files) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for path in paths {
        if !path.is_dir() {
            found.extend(in_file(path));
            continue;
        }
        // Links may lead to one folder by many ways.
        let mut is_new = |folder: &Path| folder.canonicalize().map_or(true, |real| folders.insert(real));
        let is_searched =
            |entry: &DirEntry| !entry.file_type().is_dir() || !is_by_product(entry) && is_new(entry.path());
        let start = found.len();
        for entry in
            WalkDir::new(path).follow_links(follows_links).sort_by_file_name().into_iter().filter_entry(is_searched)
        {
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_wanted(entry.path()) => {
                    found.extend(in_file(entry.path()))
                }
                Ok(_) => {}
                Err(error) => found.extend(unlisted(&error, path)),
            }
        }
        // The packages of one folder stay together.
        found[start..].sort_by(|(one, _), (other, _)| (one.parent(), one).cmp(&(other.parent(), other)));
    }
    found.retain(|(path, _)| files.insert(identity(path)));
    found
}

/// Whether a folder holds only what tools keep there. A build copies every package into `obj` and `bin`.
fn is_by_product(folder: &DirEntry) -> bool {
    let is_called = |names: [&str; 2]| names.iter().any(|name| folder.file_name().eq_ignore_ascii_case(name));
    let is_in_project = || {
        let projects = project_files(&folder.path().with_file_name(""), |name| name.ends_with(".dtproj"));
        projects.is_ok_and(|projects| !projects.is_empty())
    };
    folder.depth() > 0 && (is_called([".git", ".vs"]) || is_called(["bin", "obj"]) && is_in_project())
}

/// Whether a file is a package or an .ispac.
pub fn is_wanted(file: &Path) -> bool {
    if !is_text_format(file) {
        return has_extension(file, "dtsx") || has_extension(file, "ispac");
    }
    // Most YAML files in a repository are something else. Without its zeros, a key in UTF-16 is the same in ASCII.
    let has_key = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).replace('\0', "").contains("rowmill:");
    read_file(file).map_or_else(|problem| problem.code == "io", has_key)
}

/// The packages of an .ispac or a .dtproj, or else the file itself.
fn in_file(file: &Path) -> Vec<Found> {
    let inside = match () {
        _ if is_archive(file) => packages_of(file).ok(),
        _ if has_extension(file, "dtproj") && file.is_file() => packages_of(&file.with_file_name("")).ok(),
        _ => None,
    };
    let files = inside.filter(|files| !files.is_empty()).unwrap_or_else(|| vec![file.to_owned()]);
    files.into_iter().map(|file| (file, None)).collect()
}

/// What to report of an error in a search. A link back to a folder above has no I/O error, and hides nothing.
fn unlisted(error: &walkdir::Error, root: &Path) -> Option<Found> {
    let (path, cause) = (error.path().unwrap_or(root), error.io_error()?);
    let is_broken_link = path.is_symlink() && cause.kind() != std::io::ErrorKind::PermissionDenied;
    (!is_broken_link || is_wanted(path)).then(|| (path.to_owned(), Some(Diagnostic::io("read", path, cause))))
}

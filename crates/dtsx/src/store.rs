//! The files of a project, which are in a folder or in an .ispac archive.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_model::fence::admit;
use rowmill_model::paths::has_extension;
use zip::ZipArchive;

/// The most bytes in one file.
const MAX_FILE_BYTES: u64 = 256 << 20;
/// The most bytes that are unpacked from an archive to load one package.
const MAX_UNPACKED_BYTES: u64 = 256 << 20;
const MAX_ENTRIES: usize = 10_000;

/// Whether a path names an .ispac file.
pub fn is_archive(path: &Path) -> bool {
    has_extension(path, "ispac") && !path.is_dir()
}

/// Reads a package, or a file that belongs to one.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let failed = |error| Diagnostic::io("read", path, &error);
    let file = File::open(admit(path)?).map_err(failed)?;
    let claimed = file.metadata().map_err(failed)?.len();
    read_at_most(file, claimed, MAX_FILE_BYTES).map_err(failed)?.ok_or_else(|| {
        let message = format!("a package may have at most {} MB", MAX_FILE_BYTES >> 20);
        Diagnostic::error("limit", message).at(Place::file(path.display()))
    })
}

/// All the bytes, unless there are more than `limit`, whatever size is claimed.
fn read_at_most(source: impl Read, claimed: u64, limit: u64) -> std::io::Result<Option<Vec<u8>>> {
    if claimed > limit {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(claimed as usize + 1);
    source.take(limit + 1).read_to_end(&mut bytes)?;
    Ok(Some(bytes).filter(|bytes| bytes.len() as u64 <= limit))
}

/// A project's files. The path of one in an archive is that of the archive, followed by its name.
pub struct Store {
    root: PathBuf,
    archive: Option<Archive>,
}

struct Archive {
    zip: ZipArchive<File>,
    /// The name of each entry, decoded.
    names: Vec<String>,
    bytes_left: u64,
}

impl Store {
    /// Opens a folder or an .ispac.
    pub fn open(root: &Path) -> Result<Self> {
        admit(root)?;
        let archive = is_archive(root).then(|| Archive::open(root)).transpose()?;
        Ok(Self { root: root.to_owned(), archive })
    }

    /// Whether it is an .ispac.
    pub fn is_archive(&self) -> bool {
        self.archive.is_some()
    }

    /// The files whose names, in lower case, are wanted.
    pub fn find(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
        let wanted = |name: &String| is_wanted(&name.to_lowercase());
        let mut paths: Vec<PathBuf> = match &self.archive {
            Some(archive) => {
                archive.names.iter().filter(|name| wanted(name)).map(|name| self.root.join(name)).collect()
            }
            None => {
                let entries = fs::read_dir(Path::new(".").join(&self.root)).into_iter().flatten().flatten();
                let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).filter(wanted);
                names.map(|name| self.root.join(name)).filter(|path| path.is_file()).collect()
            }
        };
        paths.sort();
        paths
    }

    /// Reads one of its files.
    pub fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        let Some(archive) = &mut self.archive else { return read_file(path) };
        let index = archive.names.iter().position(|name| self.root.join(name) == path);
        let index =
            index.ok_or_else(|| Diagnostic::error("not-found", format!("{} does not exist", path.display())))?;
        let entry = archive.zip.by_index(index).map_err(|error| damaged(path, error))?;
        let claimed = entry.size();
        let bytes = read_at_most(entry, claimed, archive.bytes_left).map_err(|error| damaged(path, error))?;
        let bytes =
            bytes.ok_or_else(|| over_limit(path, format!("unpacks to more than {} MB", MAX_UNPACKED_BYTES >> 20)))?;
        archive.bytes_left -= bytes.len() as u64;
        Ok(bytes)
    }
}

impl Archive {
    fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| Diagnostic::io("read", path, &error))?;
        let zip = ZipArchive::new(file).map_err(|error| damaged(path, error))?;
        if zip.len() > MAX_ENTRIES {
            return Err(over_limit(path, format!("has more than {MAX_ENTRIES} entries")));
        }
        let decode = |name: &str| {
            let name = percent_decode_str(name).decode_utf8_lossy();
            // A project is flat. A name that leads elsewhere is given to no file.
            if name.contains(['/', '\\']) { String::new() } else { name.into_owned() }
        };
        let names = zip.file_names().map(|name| name.map(|name| decode(&name))).collect::<Result<_, _>>();
        Ok(Self { names: names.map_err(|error| damaged(path, error))?, zip, bytes_left: MAX_UNPACKED_BYTES })
    }
}

fn damaged(path: &Path, error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("bad-project", format!("the .ispac cannot be unpacked: {error}"))
        .at(Place::file(path.display()))
        .help("build the project again, or run its packages from their folder")
}

fn over_limit(path: &Path, excess: String) -> Diagnostic {
    Diagnostic::error("limit", format!("the .ispac {excess}"))
        .at(Place::file(path.display()))
        .help("check that this is a project; if it is, split it into smaller ones")
}

#[cfg(test)]
mod tests {
    use super::read_at_most;

    #[test]
    fn a_size_that_is_understated_does_not_lift_the_limit() {
        assert_eq!(read_at_most(std::io::repeat(0), 1, 8).unwrap(), None);
        assert_eq!(read_at_most(&[7; 8][..], 1, 8).unwrap(), Some(vec![7; 8]));
    }
}

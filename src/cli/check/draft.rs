//! `--write-env`.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use rowmill::advice::{self, Need};
use rowmill::{Diagnostic, Environment, EnvironmentFile};

use crate::cli::{counted, printable};

/// Where the draft goes: to the file that is `named`, or else where all the packages in `paths` will find it.
pub fn place(named: Option<&Path>, paths: &[PathBuf]) -> Result<PathBuf, Diagnostic> {
    let folder = super::common_folder(paths).unwrap_or_default();
    let file = named.map_or_else(|| folder.join(Environment::FILE_NAME), Path::to_owned);
    let taken = match named {
        _ if file.symlink_metadata().is_ok() => Some(file.clone()),
        // A new one beneath it would hide it.
        None => EnvironmentFile::Nearest.find(&folder)?,
        Some(_) => None,
    };
    taken.map_or(Ok(file), |taken| {
        Err(Diagnostic::error("exists", format!("{} exists already, and is left as it is", taken.display()))
            .help("name a new file, as in `--write-env more.yaml`, and copy its entries over"))
    })
}

pub fn write(file: &Path, needs: &[Need]) -> Result<(), Diagnostic> {
    let (text, entries) = advice::draft(needs);
    // A part of a draft would be taken for the environment file, and keep the next draft out.
    let fill = |mut new: File| new.write_all(text.as_bytes()).inspect_err(|_| drop(std::fs::remove_file(file)));
    let written = File::create_new(file).and_then(fill);
    written.map_err(|error| Diagnostic::io("write", file, &error))?;
    let (file, entries) = (printable(&file.to_string_lossy()), counted(entries as u64, "setting"));
    let _ = writeln!(std::io::stderr(), "Drafted {file}, with {entries}. Fill it in, and check again.");
    Ok(())
}

//! File System Task.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf, is_separator};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_files::Transfer;
use rowmill_host::{Access, Host};
use rowmill_model::connections::FileUsage;
use rowmill_model::tasks::{FileOperation, FileSystem, Location, LocationKind};
use rowmill_model::{ConnectionKind, Name, Outcome};

use super::{Behaviour, variable_text};
use crate::context::Context;

/// A source or a destination.
struct End {
    /// As the package has it.
    written: String,
    local: PathBuf,
    /// Whether the package says that it is a folder.
    is_folder: bool,
}

impl Behaviour for FileSystem {
    fn validate(&self, context: &Context) -> Result<()> {
        source(self, context)?;
        self.operation.has_destination().then(|| destination(self, context)).transpose().map(drop)
    }

    fn run(&self, context: &Context) -> Result<Outcome> {
        use FileOperation::*;
        let source = source(self, context)?;
        let from = source.local.as_path();
        if source.written.contains(['*', '?']) && fs::symlink_metadata(from).is_err() {
            let message = format!("{} has a wildcard, and this task takes one path", source.written);
            return Err(Diagnostic::error("bad-argument", message).help("put the task in a loop over the files"));
        }
        if matches!(self.operation, DeleteFile | DeleteDirectory | DeleteDirectoryContent | MoveDirectory) {
            refuse_root(&source)?;
        }
        let removes_source = !matches!(self.operation, CopyFile | CopyDirectory);
        let transfer = Transfer { removes_source, overwrite: self.overwrite, cancellation: &context.cancellation };
        let doing = |action, result: io::Result<()>| result.map_err(|error| Diagnostic::io(action, from, &error));
        match self.operation {
            CopyFile | MoveFile | RenameFile => {
                transfer.file(from, &file_target(self.operation, from, destination(self, context)?)?)
            }
            CopyDirectory | MoveDirectory => transfer.folder(from, &destination(self, context)?.local),
            DeleteFile => doing("delete", unless_gone(fs::remove_file(from))),
            DeleteDirectory => doing("delete the folder", unless_gone(delete_folder(from))),
            DeleteDirectoryContent => doing("empty the folder", empty_folder(from)),
            CreateDirectory if !self.overwrite && from.is_dir() => {
                Err(Diagnostic::error("io", format!("the folder {} already exists", from.display()))
                    .help("to allow that, set `may_exist: true`, or UseDirectoryIfExists in the designer"))
            }
            CreateDirectory => doing("make the folder", fs::create_dir_all(from)),
            SetAttributes => {
                if self.windows_attributes {
                    let message = format!("Hidden, Archive and System are not set on {}", from.display());
                    context.report(Diagnostic::warning("attributes", message).help("only ReadOnly has an effect"));
                }
                doing("set the attributes of", set_read_only(from, self.read_only))
            }
        }?;
        Ok(Outcome::Success)
    }
}

fn source(task: &FileSystem, context: &Context) -> Result<End> {
    let access = match task.operation {
        FileOperation::CreateDirectory => Access::Write,
        FileOperation::DeleteFile | FileOperation::DeleteDirectory => Access::Other,
        _ => Access::Read,
    };
    end(&task.source, "source", access, context)
}

fn destination(task: &FileSystem, context: &Context) -> Result<End> {
    end(&task.destination, "destination", Access::Write, context)
}

fn end(Location { kind, text }: &Location, role: &str, access: Access, context: &Context) -> Result<End> {
    let (written, usage) = match kind {
        LocationKind::Variable if !text.is_empty() => (variable_text(text, context)?, None),
        LocationKind::Connection if !text.is_empty() => {
            let name = Name { text: text.clone(), place: None };
            match context.connection(&name)? {
                ConnectionKind::File(file) => (file.path, Some(file.usage)),
                _ => (context.connection_text(&name)?, None),
            }
        }
        _ => (text.clone(), None),
    };
    if written.trim().is_empty() {
        let giver = if text.trim().is_empty() { "the task".to_owned() } else { format!("`{text}`") };
        return Err(Diagnostic::error("no-path", format!("the {role} is empty: {giver} gives no path"))
            .help("give it one; if an earlier task does, set DelayValidation on this task"));
    }
    // A variable or a flat-file connection does not claim that its file is there before the package runs.
    let is_claimed =
        *kind == LocationKind::Path || matches!(usage, Some(FileUsage::ExistingFile | FileUsage::ExistingFolder));
    let local =
        context.local_path(&written, if access == Access::Read && !is_claimed { Access::Other } else { access })?;
    let is_folder = matches!(usage, Some(FileUsage::ExistingFolder | FileUsage::CreateFolder))
        || written.ends_with(|c| c == '\\' || is_separator(c));
    Ok(End { written, local, is_folder })
}

/// The path that a file will have. Assumed: a move names a folder, a rename names a file, and a copy names either.
fn file_target(operation: FileOperation, from: &Path, to: End) -> Result<PathBuf> {
    match (operation, to.local.is_dir()) {
        (FileOperation::RenameFile, _) => Ok(to.local),
        (FileOperation::CopyFile, false) if !to.is_folder => Ok(to.local),
        (_, true) => Ok(to.local.join(from.file_name().unwrap_or_default())),
        (_, false) => Err(Diagnostic::error("not-found", format!("there is no folder {}", to.local.display()))
            .help("make it first; to move a file to a new name, rename it")),
    }
}

/// Keeps a variable that was left empty, as in `@folder + "\\"`, from wiping a disk.
fn refuse_root(source: &End) -> Result<()> {
    if is_root(&source.written) || source.local.canonicalize().is_ok_and(|real| real.parent().is_none()) {
        let message = format!("`{}` is a root, or the working folder or one above it", source.written);
        return Err(
            Diagnostic::error("root-path", message).help("it is never deleted, emptied or moved; check the path")
        );
    }
    Ok(())
}

/// Whether a path, of Windows or of Unix, names nothing below its root, drive, share or starting folder.
fn is_root(path: &str) -> bool {
    let path = path.trim();
    let start = match path.as_bytes() {
        [b'\\', b'\\', ..] => 2,
        [drive, b':', ..] if drive.is_ascii_alphabetic() => 1,
        _ => 0,
    };
    let is_drive_relative = start == 1 && path.split(['/', '\\']).next().is_some_and(|first| first.len() > 2);
    let parts = path.split(['/', '\\']).map(str::trim).filter(|part| !matches!(*part, "" | "."));
    let step = |depth: usize, part| if part == ".." { depth.saturating_sub(1) } else { depth + 1 };
    parts.skip(if is_drive_relative { 0 } else { start }).fold(0, step) == 0
}

fn unless_gone(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn delete_folder(folder: &Path) -> io::Result<()> {
    // With a separator at its end, the path of a link would stand for the folder behind it.
    fs::remove_dir_all(folder.components().as_path())
}

fn empty_folder(folder: &Path) -> io::Result<()> {
    fs::read_dir(folder)?.try_for_each(|entry| {
        let entry = entry?;
        let path = entry.path();
        unless_gone(if entry.file_type()?.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) })
    })
}

fn set_read_only(path: &Path, read_only: bool) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        // Only the owner gains the right to write.
        permissions.set_mode(if read_only { permissions.mode() & !0o222 } else { permissions.mode() | 0o200 });
    }
    #[cfg(windows)]
    permissions.set_readonly(read_only);
    fs::set_permissions(path, permissions)
}

#[cfg(test)]
mod tests {
    use super::is_root;

    #[test]
    fn roots_are_told_from_what_is_below_them() {
        let unix = ["", " ", "/", "//", "/.", "/..", "/srv/..", ".", "./", "..", "../..", "in/.."];
        let windows = [r"\", "C:", r"C:\", "c:/", r"C:\ETL\..", r"\\files", r"\\files\drop\", r"\\files\drop\in\.."];
        unix.iter().chain(&windows).for_each(|path| assert!(is_root(path), "{path}"));
        for path in ["/srv", "in", "./in/", "../in", "/srv/../in", r"C:\ETL", "C:ETL", r"\\files\drop\in", "..."] {
            assert!(!is_root(path), "{path}");
        }
    }
}

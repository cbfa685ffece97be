//! The File System Task.

use crate::{Properties, PropertyError, PropertyValue};

/// File System Task: copies, moves, makes or deletes one file or folder.
#[derive(Debug, Clone, Default)]
pub struct FileSystem {
    /// What it does.
    pub operation: FileOperation,
    /// What it does it to.
    pub source: Location,
    /// Where a copy or a move goes.
    pub destination: Location,
    /// Whether a file may be replaced, or a folder to make may be there already.
    pub overwrite: bool,
    /// Whether setting attributes makes the source read-only, or else writable.
    pub read_only: bool,
    /// Whether it also sets Hidden, Archive or System.
    pub windows_attributes: bool,
}

/// What a File System Task does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are SSIS's operations")]
pub enum FileOperation {
    #[default]
    CopyFile,
    MoveFile,
    DeleteFile,
    RenameFile,
    SetAttributes,
    CreateDirectory,
    CopyDirectory,
    MoveDirectory,
    DeleteDirectory,
    DeleteDirectoryContent,
}

impl FileOperation {
    const ALL: [(&str, Self); 10] = [
        ("CopyFile", Self::CopyFile),
        ("MoveFile", Self::MoveFile),
        ("DeleteFile", Self::DeleteFile),
        ("RenameFile", Self::RenameFile),
        ("SetAttributes", Self::SetAttributes),
        ("CreateDirectory", Self::CreateDirectory),
        ("CopyDirectory", Self::CopyDirectory),
        ("MoveDirectory", Self::MoveDirectory),
        ("DeleteDirectory", Self::DeleteDirectory),
        ("DeleteDirectoryContent", Self::DeleteDirectoryContent),
    ];

    /// Whether it is a copy or a move.
    pub fn has_destination(self) -> bool {
        matches!(self, Self::CopyFile | Self::MoveFile | Self::RenameFile | Self::CopyDirectory | Self::MoveDirectory)
    }
}

/// Where a task gets a path, or the text of a message.
#[derive(Debug, Clone, Default)]
pub struct Location {
    /// What `text` is.
    pub kind: LocationKind,
    /// A name or a path. It is empty if none is chosen.
    pub text: String,
}

/// What the text of a [`Location`] is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum LocationKind {
    /// The name of a File or a flat-file connection.
    #[default]
    Connection,
    /// The name of a variable that holds the path.
    Variable,
    /// The path itself.
    Path,
}

impl Properties for FileSystem {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        let kind = |is_variable| if is_variable { LocationKind::Variable } else { LocationKind::Connection };
        match name.to_ascii_lowercase().as_str() {
            "operation" => self.operation = value.choice(&FileOperation::ALL)?,
            "source" => self.source.text = value.text(),
            "destination" => self.destination.text = value.text(),
            "issourcepathvariable" => self.source.kind = kind(value.boolean()?),
            "isdestinationpathvariable" => self.destination.kind = kind(value.boolean()?),
            "overwritedestinationfile" => self.overwrite = value.boolean()?,
            "readonly" => self.read_only = value.boolean()?,
            "attributes" => {
                (self.read_only, self.windows_attributes) = (false, false);
                for attribute in value.0.split([',', ' ']).filter(|attribute| !attribute.is_empty()) {
                    match attribute.to_ascii_lowercase().as_str() {
                        "normal" => {}
                        "readonly" => self.read_only = true,
                        "hidden" | "archive" | "system" => self.windows_attributes = true,
                        _ => return Err(PropertyError::Invalid(format!("{attribute:?} is not an attribute's name"))),
                    }
                }
            }
            // Only the designer shows it.
            "operationname" => {}
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

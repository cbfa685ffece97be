//! The File connection.

use crate::{Properties, PropertyError, PropertyValue};

/// A connection that is only the path of a file or a folder.
#[derive(Debug, Clone, Default)]
pub struct File {
    /// The path, as the package has it.
    pub path: String,
    /// What the path stands for.
    pub usage: FileUsage,
}

/// FileUsageType.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FileUsage {
    /// A file that is there.
    #[default]
    ExistingFile,
    /// A file to make.
    CreateFile,
    /// A folder that is there.
    ExistingFolder,
    /// A folder to make.
    CreateFolder,
}

impl Properties for File {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        const USAGES: [(&str, FileUsage); 4] = [
            ("FileExists", FileUsage::ExistingFile),
            ("CreateFile", FileUsage::CreateFile),
            ("FolderExists", FileUsage::ExistingFolder),
            ("CreateFolder", FileUsage::CreateFolder),
        ];
        match name.to_ascii_lowercase().as_str() {
            "connectionstring" => self.path = value.text(),
            "fileusagetype" => self.usage = value.choice(&USAGES)?,
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

//! The transformations that move BLOB values from and to the files that rows name.

use crate::{ColumnRef, Disposition, NewColumn};

/// Import Column: adds the contents of files as columns.
#[derive(Debug, Clone)]
pub struct ImportColumn {
    /// What it imports.
    pub imports: Vec<Import>,
}

/// One column of an [`ImportColumn`].
#[derive(Debug, Clone)]
pub struct Import {
    /// The column that names each row's file.
    pub path: ColumnRef,
    /// The contents, as DT_IMAGE unless it has another BLOB type.
    pub column: NewColumn,
    /// Whether a file for DT_NTEXT must start with a byte-order mark, which is then no part of the value.
    pub expect_bom: bool,
    /// What happens to a row whose file cannot be opened.
    pub on_open_error: Disposition,
    /// What happens to a row whose file cannot be read.
    pub on_read_error: Disposition,
}

/// Export Column: writes values to files, which appear when the flow has succeeded.
#[derive(Debug, Clone)]
pub struct ExportColumn {
    /// What it exports.
    pub exports: Vec<Export>,
}

/// One column of an [`ExportColumn`].
#[derive(Debug, Clone)]
pub struct Export {
    /// The column that names each row's file.
    pub path: ColumnRef,
    /// The BLOB column to write.
    pub data: ColumnRef,
    /// What happens if the file is there, or an earlier row has named it.
    pub if_exists: IfExists,
    /// Whether a new file of DT_NTEXT starts with a byte-order mark.
    pub write_bom: bool,
    /// Whether missing folders are made. In SSIS they are an error.
    pub create_folders: bool,
    /// What happens to a row whose file cannot be opened.
    pub on_open_error: Disposition,
}

/// What an [`Export`] does with a file that exists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfExists {
    /// It is a row error.
    Fail,
    /// AllowAppend.
    Append,
    /// ForceTruncate.
    Replace,
}

//! What no source settles about SSIS's control flow: working assumptions, kept here so that they can change.
//!
//! Those that are the shape of a function rather than a value are marked `Assumed:` where they apply, and all are
//! listed in `docs/ssis.md`.

use std::path::Path;

use rowmill_types::{Column, DataType};

/// Whether a constraint holds when its first executable never ran.
pub const SKIPPED_SOURCE_HOLDS: bool = false;

/// Whether an error that Propagate has stopped still counts against the containers further out.
pub const STOPPED_ERROR_COUNTS: bool = false;

/// The ErrorCode of every error: COM's E_FAIL.
pub const ERROR_CODE: i32 = 0x8000_4005_u32.cast_signed();

/// What stands between the names in `System::FailedConfigurations`.
pub const NAME_SEPARATOR: &str = ";";

/// What the files of a Foreach Loop are sorted by.
pub fn file_order(path: &Path) -> impl Ord + use<> {
    rowmill_model::Mask::order(path)
}

/// What a variable of this type holds once it is set to NULL.
pub fn null_in_variable(data_type: DataType) -> Column {
    Column::zeros(data_type, 1)
}

/// What SSIS puts around the XML result of an Execute SQL Task.
pub const XML_RESULT: [&str; 2] = ["<ROOT>", "</ROOT>"];

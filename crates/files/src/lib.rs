//! File sources and destinations.

pub mod column_files;
mod compression;
pub mod excel;
pub mod flat;
mod input;
pub mod json;
mod local;
mod objects;
mod ordinary;
mod panics;
pub mod parquet;
mod publish;
pub mod raw;
mod reservation;
mod watch;
pub mod xml;

pub use input::InputFile;
pub use objects::list_objects;
pub use ordinary::NULL_MARKERS;
pub use publish::{Staged, Transfer, copy_stored, replace_file, undo_append};
use rowmill_types::Fault;

/// The remedy for a file that is needed to know its columns, and is not there.
const DECLARE_OR_DELAY: &str =
    "if an earlier task writes it, list the `columns` with their types, or set `delay_validation: true` on this task";

/// The ErrorCode of a value that does not fit its column. Files that SSIS lacks take those of the Flat File Source.
pub fn conversion_error_code(fault: Fault) -> u32 {
    match fault {
        Fault::FieldCount(..) | Fault::BadJson | Fault::Absent | Fault::Totals => 0xC020_9083,
        _ if fault.is_truncation() => 0xC020_9085,
        Fault::SignMismatch(_) => 0xC020_9086,
        Fault::Overflow(_) => 0xC020_9087,
        _ => 0xC020_9084,
    }
}

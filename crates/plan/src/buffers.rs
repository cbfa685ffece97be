//! A flow's buffer settings: the ceilings that they are to us, and the buffers that SSIS would make of them.

use rowmill_flow::Tuning;
use rowmill_model::DataFlow;
use rowmill_types::DataType;
use serde::{Deserialize, Serialize};

/// The bounds of an SSIS buffer, in bytes.
const SSIS_SMALLEST: u64 = 64 << 10;
const SSIS_LARGEST: u64 = i32::MAX as u64;

/// The settings of a Data Flow Task. Those that its package leaves alone are `None`.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct BufferSettings {
    /// DefaultBufferMaxRows.
    pub max_rows: Option<u32>,
    /// DefaultBufferSize.
    pub size: Option<u32>,
    /// AutoAdjustBufferSize.
    pub auto_adjust: bool,
    /// EngineThreads, which never limits a run.
    pub engine_threads: Option<u32>,
}

impl BufferSettings {
    /// SSIS's default for DefaultBufferMaxRows.
    pub const SSIS_MAX_ROWS: u32 = 10_000;
    /// Its default for DefaultBufferSize.
    pub const SSIS_SIZE: u32 = 10 << 20;
    /// Its default for EngineThreads.
    pub const SSIS_ENGINE_THREADS: u32 = 10;

    /// A flow's settings.
    pub fn of(flow: &DataFlow) -> Self {
        Self {
            max_rows: flow.buffer_max_rows,
            size: flow.buffer_size,
            auto_adjust: flow.auto_adjust_buffer_size,
            engine_threads: flow.engine_threads,
        }
    }

    /// A run's tuning under the ceilings that these set.
    pub fn limit(&self, tuning: Tuning) -> Tuning {
        let lower = |own: Option<usize>, set: Option<u32>| own.into_iter().chain(set.map(|n| n.max(1) as usize)).min();
        let max_bytes = lower(tuning.max_bytes, self.size.filter(|_| !self.auto_adjust));
        // Text points into the piece that it was read from, so a larger piece would be held whole by each buffer.
        let piece_bytes = tuning.piece_bytes.min(max_bytes.unwrap_or(usize::MAX));
        Tuning { max_rows: lower(tuning.max_rows, self.max_rows), max_bytes, piece_bytes, ..tuning }
    }

    /// The rows that SSIS would put in a buffer, if each is this many bytes wide.
    pub fn ssis_rows(&self, width: u64) -> u64 {
        let wanted = u64::from(self.max_rows.unwrap_or(Self::SSIS_MAX_ROWS));
        let size = if self.auto_adjust { SSIS_LARGEST } else { self.size.unwrap_or(Self::SSIS_SIZE).into() };
        let bytes = wanted.saturating_mul(width.max(1)).min(size).clamp(SSIS_SMALLEST, SSIS_LARGEST);
        (bytes / width.max(1)).max(1)
    }
}

/// The bytes that SSIS reserves for a value: the most that its type can take, in OLE DB's form.
pub fn ssis_width(data_type: DataType) -> u64 {
    use DataType::*;
    // SSIS has no text or bytes without a length, so those count as the longest that it has.
    let declared = |length: u32, unit: u64| if length == DataType::UNLIMITED { 8000 } else { u64::from(length) * unit };
    match data_type {
        Null => 0,
        I1 | UI1 => 1,
        Bool | I2 | UI2 => 2,
        I4 | UI4 | R4 => 4,
        DbDate | DbTime => 6,
        I8 | UI8 | R8 | Cy | Date | FileTime => 8,
        DbTime2 { .. } => 12,
        Decimal { .. } | DbTimestamp | DbTimestamp2 { .. } | Guid => 16,
        Numeric { .. } => 19,
        DbTimestampOffset { .. } => 20,
        Bytes { length } | Str { length, .. } => declared(length, 1),
        WStr { length } => declared(length, 2),
        // A BLOB lies outside the row, which points to it.
        Image | Text { .. } | NText => 8,
    }
}

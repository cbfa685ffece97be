//! A data flow with the default buffer settings.

use rowmill_plan::BufferSettings;

use crate::flow::Flow;
use crate::words::{number, size};
use crate::{Advice, OnRowmill};

rule! {
    /// Finds a Data Flow Task that leaves DefaultBufferMaxRows, DefaultBufferSize and AutoAdjustBufferSize alone, where
    /// they do not suit its widest rows: 10 MB holds fewer than 5,000 of them, or 10,000 fill under a tenth of it.
    ///
    /// ## Why it matters
    ///
    /// Each buffer costs SSIS a fixed amount of work in every component, so a large load in small buffers is slow. For
    /// a flow of a few thousand rows it makes no difference. The finding's figures are [estimates](memory.md#ssiss-estimate).
    ///
    /// ## What to change
    ///
    /// Set AutoAdjustBufferSize, and DefaultBufferMaxRows to the number in the finding, which keeps a buffer within
    /// 100 MB. Before SQL Server 2016, set DefaultBufferSize to the size in the finding instead. Then measure, and watch
    /// the counter *Buffers spooled*: several buffers are in memory at once.
    ///
    /// ## On Rowmill
    ///
    /// Nothing need change. It sizes buffers by their real bytes, and takes these settings only as [ceilings](memory.md#buffers).
    "default-buffers", "Default buffer settings", only_for_ssis: true, Flow(check)
}

/// The largest buffer before SQL Server 2016.
const LARGEST: u64 = 100 << 20;

fn check(flow: &Flow) -> Vec<Advice> {
    Vec::from_iter(advice(flow).map(|advice| flow.place(advice)))
}

fn advice(flow: &Flow) -> Option<Advice> {
    let BufferSettings { max_rows, size: bytes, auto_adjust, .. } = BufferSettings::of(flow.model);
    // Older formats save the defaults.
    let is_default = max_rows.is_none_or(|rows| rows == BufferSettings::SSIS_MAX_ROWS)
        && bytes.is_none_or(|bytes| bytes == BufferSettings::SSIS_SIZE)
        && !auto_adjust
        && !flow.computes(&["DefaultBufferMaxRows", "DefaultBufferSize", "AutoAdjustBufferSize"]);
    let widest = flow.buffers().max_by_key(|buffer| buffer.row_bytes).filter(|own| is_default && own.row_bytes > 0)?;
    let (width, room, wanted) = (widest.row_bytes, u64::from(BufferSettings::SSIS_SIZE), flow.wanted_rows());
    let (fault, rows) = match widest.rows {
        rows if rows < wanted / 2 => (
            format!("holds {} rows of the {} asked for", number(rows), number(wanted)),
            (LARGEST / width).clamp(1, wanted),
        ),
        rows if rows * width < room / 10 => {
            (format!("stops at {} rows, or {} of its {}", number(rows), size(rows * width), size(room)), 10 * wanted)
        }
        _ => return None,
    };
    let message = format!("with the default settings and rows of {} bytes, a buffer in SSIS {fault}", number(width));
    let change =
        format!("set AutoAdjustBufferSize, and DefaultBufferMaxRows to {rows}, for buffers of {}", size(rows * width));
    let on_rowmill = OnRowmill::Handled("it sizes buffers by their real bytes".into());
    Some(Advice::new(&RULE, message, change, on_rowmill))
}

//! Columns that are declared too wide.

use std::cmp::Reverse;

use rowmill_flow::Kind;
use rowmill_plan::{SsisBuffer, ssis_width};
use rowmill_types::{DataType, Field};

use crate::flow::Flow;
use crate::words::{listed, number};
use crate::{Advice, OnRowmill};

rule! {
    /// Finds text and binary columns with a length of 1,000 or more, where a length of 255 would let a buffer hold at
    /// least twice the rows.
    ///
    /// ## Why it matters
    ///
    /// SSIS reserves a column's whole length in every row, whatever its values are. Ten columns of `DT_WSTR(4000)` leave
    /// 131 rows in a buffer of 10 MB, in place of 10,000. The finding's figures are [estimates](memory.md#ssiss-estimate).
    ///
    /// ## What to change
    ///
    /// Find the longest real value, and declare that length with some to spare: in the connection for a flat file, with
    /// a CAST in a query, or with a cast in a Derived Column. Advice reads no data, so 255 is only a yardstick. Mind
    /// that a CAST cuts a longer value without an error.
    ///
    /// ## On Rowmill
    ///
    /// Nothing need change. A declared length is a limit to check, and reserves no space.
    "wide-columns", "Columns declared too wide", only_for_ssis: true, Flow(check)
}

const WIDE: u32 = 1000;
const YARDSTICK: u32 = 255;

fn check(flow: &Flow) -> Vec<Advice> {
    flow.buffers().filter_map(|buffer| of_buffer(flow, buffer)).collect()
}

fn of_buffer(flow: &Flow, buffer: &SsisBuffer) -> Option<Advice> {
    let (plan, length) = (flow.plan?, |field: &Field| field.data_type.length().unwrap_or_default());
    let root = &plan.components[buffer.from.node];
    // A Sort or a union only repeats what was declared before it.
    let is_declared_here = |field: &Field| root.kind == Kind::Source || field.component != root.name;
    let is_wide = |field: &&Field| (WIDE..DataType::UNLIMITED).contains(&length(field)) && is_declared_here(field);
    let mut wide = Vec::from_iter(buffer.columns.iter().filter(is_wide));
    wide.sort_by_key(|field| Reverse(ssis_width(field.data_type)));
    let spare = |field: &&Field| {
        let bytes = ssis_width(field.data_type);
        bytes - bytes * u64::from(YARDSTICK) / u64::from(length(field))
    };
    let rows = plan.settings.ssis_rows(buffer.row_bytes - wide.iter().map(spare).sum::<u64>());
    let maker = wide.first().filter(|_| rows >= 2 * buffer.rows && buffer.rows < flow.wanted_rows())?;
    let message = format!(
        "SSIS fits {} rows of {} bytes in a buffer, and would fit {} if these had a length of {YARDSTICK}: {}",
        number(buffer.rows),
        number(buffer.row_bytes),
        number(rows),
        listed(wide.iter().map(|field| format!("{} {}", field.name, field.data_type)))
    );
    let on_rowmill = OnRowmill::Handled("a declared length reserves no space".into());
    let advice = Advice::new(&RULE, message, "declare the lengths that the data needs", on_rowmill);
    Some(flow.parts().find(|part| part.component.name == maker.component)?.place(advice))
}

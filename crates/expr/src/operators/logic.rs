//! `&&`, `||` and `!`, over true, false and NULL.

use rowmill_types::{BooleanBuffer, Column, DataType, NullBuffer};

use crate::call::{Bound, Call};
use crate::kernel::{self, ints};

/// `&&` or `||`. `DECISIVE` is the value of one operand that settles the result even if the other is NULL.
pub fn connective<const DECISIVE: i64>(call: Call) -> Bound {
    call.boolean(0)?;
    call.boolean(1)?;
    // Assumed: the right operand is not evaluated, and so cannot fail, where the left one settles the result.
    let call = call.guarded(|left, row, _| left.is_null(row) || ints(left)[row] != DECISIVE);
    call.finish(DataType::Bool, |operands| {
        let values =
            kernel::zip(ints(&operands[0]), ints(&operands[1]), |a, b| if DECISIVE == 0 { a & b } else { a | b });
        let nulls = kernel::nulls(operands).map(|both_known| {
            let settled = &holds(&operands[0], DECISIVE) | &holds(&operands[1], DECISIVE);
            NullBuffer::new(both_known.inner() | &settled)
        });
        Column::new(DataType::Bool, values).with_nulls(nulls).into()
    })
}

pub fn not(call: Call) -> Bound {
    call.boolean(0)?;
    call.finish(DataType::Bool, |operands| {
        kernel::strict(DataType::Bool, kernel::map(ints(&operands[0]), |value| value ^ 1), operands)
    })
}

/// The rows of a Boolean column that are not NULL and have this value.
pub fn holds(column: &Column, wanted: i64) -> BooleanBuffer {
    let values = ints(column);
    let equal = BooleanBuffer::collect_bool(values.len(), |row| values[row] == wanted);
    match column.nulls() {
        Some(nulls) => &equal & nulls.inner(),
        None => equal,
    }
}

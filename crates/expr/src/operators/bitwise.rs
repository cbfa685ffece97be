//! `&`, `|`, `^` and `~`.

use rowmill_types::DataType;

use crate::call::{Bound, Call};
use crate::kernel::{self, nulls, wide, with_exact};

pub fn binary(call: Call, combine: impl Fn(i128, i128) -> i128 + Send + Sync + 'static) -> Bound {
    let integer = |index| call.expect(index, "an integer", DataType::is_integer);
    let (left, right) = (integer(0)?, integer(1)?);
    let to = left.widen(right).filter(|_| left.is_unsigned() == right.is_unsigned());
    let to = to.ok_or_else(|| call.mismatch(left, right).help("make both signed, or both unsigned"))?;
    call.finish(to, move |operands| {
        with_exact!(operands[0], |left| with_exact!(operands[1], |right| {
            let combined = |(left, right)| Ok(combine(wide(left), wide(right)));
            kernel::exact(to, left.iter().zip(right), nulls(operands), combined, |_| String::new())
        }))
    })
}

pub fn complement(call: Call) -> Bound {
    let to = call.expect(0, "an integer", DataType::is_integer)?;
    let every_bit = to.range().filter(|_| to.is_unsigned()).map_or(-1, |(_, most)| most);
    call.finish(to, move |operands| {
        with_exact!(operands[0], |values| {
            kernel::exact(to, values.iter(), nulls(operands), |value| Ok(wide(value) ^ every_bit), |_| String::new())
        })
    })
}

//! `==`, `!=`, `<`, `>`, `<=` and `>=`.

use std::cmp::Ordering;

use rowmill_types::DataType::{self, Bool};
use rowmill_types::decimal::{self, POWERS};
use rowmill_types::{Collator, Column, ComparisonFlags, Span, Texts, calendar};

use crate::assumptions;
use crate::call::{Bound, Call};
use crate::kernel::{self, floats, strict, texts, wide, with_exact, word};

/// Whether a comparison holds, given the order of its operands.
pub trait Test: Fn(Ordering) -> bool + Copy + Send + Sync + 'static {}

impl<T: Fn(Ordering) -> bool + Copy + Send + Sync + 'static> Test for T {}

pub fn equality(call: Call, test: impl Test) -> Bound {
    let (left, right) = (call.data_type(0), call.data_type(1));
    if (left.is_text() && right.is_text()) || (left.is_binary() && right.is_binary()) {
        let negated = !test(Ordering::Equal);
        return call.finish(Bool, move |operands| {
            strict(Bool, same_bytes(texts(&operands[0]), texts(&operands[1]), negated), operands)
        });
    }
    match left == right && matches!(left, Bool | DataType::Guid) {
        true => scaled(call, [1, 1], test),
        false => quantities(call, test),
    }
}

pub fn order(call: Call, test: impl Test) -> Bound {
    let ordered = |data_type: DataType| {
        data_type.is_number() || data_type.is_temporal() || (data_type.is_text() && !data_type.is_blob())
    };
    let operand = |index| call.expect(index, "a number, a date or a string", ordered);
    if !(operand(0)?.is_text() & operand(1)?.is_text()) {
        return quantities(call, test);
    }
    // Assumed: text has the order that Sort gives it.
    let collator = Collator::new(call.conventions, ComparisonFlags::default());
    call.finish(Bool, move |operands| {
        let pairs = texts(&operands[0]).iter().zip(texts(&operands[1]).iter());
        strict(Bool, pairs.map(|(a, b)| i64::from(test(collator.compare(a, b)))).collect::<Vec<_>>(), operands)
    })
}

/// Compares two numbers, two dates or two times.
fn quantities(mut call: Call, test: impl Test) -> Bound {
    let (left, right) = (call.data_type(0), call.data_type(1));
    if left.is_temporal() && right.is_temporal() && left.has_date() == right.has_date() {
        for (index, data_type) in [left, right].into_iter().enumerate() {
            if let DataType::DbTimestampOffset { scale } = data_type {
                call.convert(index, DataType::DbTimestamp2 { scale })?;
            }
        }
        let unit = |own, other| if own == DataType::DbDate && own != other { calendar::DAY.into() } else { 1 };
        return scaled(call, [unit(left, right), unit(right, left)], test);
    }
    let common = (left.is_number() && right.is_number()).then(|| assumptions::common_number(left, right));
    let common = common.flatten().ok_or_else(|| call.mismatch(left, right))?;
    if common.is_exact() {
        let factor = |own: DataType, other: DataType| POWERS[usize::from(other.scale().saturating_sub(own.scale()))];
        return scaled(call, [factor(left, right), factor(right, left)], test);
    }
    call.convert(0, common)?;
    call.convert(1, common)?;
    call.finish(Bool, move |operands| {
        let holds = |a: f64, b: f64| i64::from(test((a > b).cmp(&(a < b))));
        strict(Bool, kernel::zip(floats(&operands[0]), floats(&operands[1]), holds), operands)
    })
}

/// Compares values that are held as integers, after multiplying each side by its factor. One factor is 1.
fn scaled(call: Call, factors: [i128; 2], test: impl Test) -> Bound {
    call.finish(Bool, move |operands| strict(Bool, compare_scaled(&operands[0], &operands[1], factors, test), operands))
}

fn compare_scaled(left: &Column, right: &Column, factors: [i128; 2], test: impl Test) -> Vec<i64> {
    if let (Some(left), Some(right), [1, 1]) = (left.slice::<i64>(), right.slice::<i64>(), factors) {
        return kernel::zip(left, right, |a, b| i64::from(test(a.cmp(&b))));
    }
    if let (Some(left), Some(right), [Ok(x), Ok(y)]) = (left.slice::<i64>(), right.slice(), factors.map(i64::try_from))
    {
        let times = |value: i64, factor: i64| i128::from(value) * i128::from(factor);
        return kernel::zip(left, right, |a, b| i64::from(test(times(a, x).cmp(&times(b, y)))));
    }
    // A product that overflows is beyond any value of the other side.
    let times = |value: i128, factor| decimal::multiply(value, factor).unwrap_or_else(|| value.signum() * i128::MAX);
    let holds = |a, b| i64::from(test(times(a, factors[0]).cmp(&times(b, factors[1]))));
    with_exact!(left, |left| with_exact!(right, |right| {
        left.iter().zip(right).map(|(a, b)| holds(wide(a), wide(b))).collect()
    }))
}

/// The length and the first word settle most rows, without a branch.
fn same_bytes(left: &Texts, right: &Texts, negated: bool) -> Vec<i64> {
    let (left_bytes, right_bytes) = (left.bytes(), right.bytes());
    let same = |(a, b): (&Span, &Span)| {
        let differences = word(left_bytes, a.start as usize) ^ word(right_bytes, b.start as usize);
        let alike = (a.len == b.len) & (differences.trailing_zeros() / 8 >= a.len.min(8));
        let same = if alike & (a.len > 8) { left_bytes[a.range()] == right_bytes[b.range()] } else { alike };
        i64::from(same != negated)
    };
    left.spans().iter().zip(right.spans()).map(same).collect()
}

//! Functions of numbers.

use rowmill_types::DataType::{self, R8};
use rowmill_types::decimal::{self, POWERS};
use rowmill_types::{Column, Computed, Fault, Rounding};

use crate::assumptions;
use crate::call::{Bound, Call};
use crate::kernel::{self, floats, ints, nulls, quote, strict, wide, with_exact};

pub fn abs(call: Call) -> Bound {
    let to = call.number(0)?;
    call.finish(to, move |operands| each(to, operands, |_, value| Ok(value.abs()), |_, value| Ok(value.abs())))
}

pub fn sign(call: Call) -> Bound {
    let float = call.number(0)?.is_float();
    call.finish(DataType::I4, move |operands| {
        let signs = match float {
            true => kernel::map(floats(&operands[0]), |value| i64::from(value > 0.0) - i64::from(value < 0.0)),
            false => with_exact!(operands[0], |values| values.iter().map(|v| wide(v).signum() as i64).collect()),
        };
        strict(DataType::I4, signs, operands)
    })
}

pub fn ceiling(call: Call) -> Bound {
    to_whole(call, 1, f64::ceil)
}

pub fn floor(call: Call) -> Bound {
    to_whole(call, -1, f64::floor)
}

/// The next whole number in `direction`, which is 1 or -1.
fn to_whole(call: Call, direction: i128, float: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Bound {
    let to = assumptions::rounded(call.number(0)?);
    let one = POWERS[usize::from(to.scale())];
    let exact = move |_, value| {
        let cut = decimal::divide(value, one, Rounding::Cut) * one;
        Ok(if (value - cut).signum() == direction { cut + direction * one } else { cut })
    };
    // Adding zero turns a negative zero into zero.
    call.finish(to, move |operands| each(to, operands, exact, |_, value| Ok(float(value) + 0.0)))
}

pub fn round(mut call: Call) -> Bound {
    let to = assumptions::rounded(call.number(0)?);
    call.count(1)?;
    let scale = usize::from(to.scale());
    call.finish(to, move |operands| {
        const NEGATIVE: Fault = Fault::Argument("ROUND needs a number of places that is not negative");
        let counts = ints(&operands[1]);
        let places = |row: usize| usize::try_from(counts[row]).map_err(|_| NEGATIVE);
        let exact = |row, value| {
            let unit = POWERS[scale.saturating_sub(places(row)?)];
            Ok(decimal::divide(value, unit, assumptions::ROUND) * unit)
        };
        each(to, operands, exact, |row, value| Ok(round_float(value, places(row)?)))
    })
}

fn round_float(value: f64, places: usize) -> f64 {
    /// From here up, a float has no fraction.
    const WHOLE: f64 = (1_u64 << 52) as f64;
    let power = 10_f64.powi(places.min(400) as i32);
    let scaled = value * power;
    let rounded = match assumptions::ROUND {
        Rounding::Cut => scaled.trunc(),
        Rounding::HalfAway => scaled.round(),
        Rounding::HalfEven => scaled.round_ties_even(),
    };
    if scaled.abs() < WHOLE { rounded / power + 0.0 } else { value }
}

/// Maps the row number and value of the first operand with the kernel for its kind of number.
#[inline(always)]
fn each(
    to: DataType,
    operands: &[Column],
    exact: impl Fn(usize, i128) -> Result<i128, Fault>,
    float: impl Fn(usize, f64) -> Result<f64, Fault>,
) -> Computed {
    let (nulls, quote) = (nulls(operands), |row| quote(operands, ", ", row));
    match operands[0].slice::<f64>() {
        Some(values) => kernel::float(to, values.iter().enumerate(), nulls, |(row, &value)| float(row, value), quote),
        None => with_exact!(operands[0], |values| {
            kernel::exact(to, values.iter().enumerate(), nulls, |(row, value)| exact(row, wide(value)), quote)
        }),
    }
}

/// A function of one number, computed as DT_R8.
pub fn real(mut call: Call, function: impl Fn(f64) -> Result<f64, Fault> + Send + Sync + 'static) -> Bound {
    call.number(0)?;
    call.convert(0, R8)?;
    call.finish(R8, move |operands| {
        let values = floats(&operands[0]).iter().copied();
        kernel::float(R8, values, nulls(operands), &function, |row| operands[0].quote(row))
    })
}

/// Assumed: zero or less fails. Microsoft's pages give both NULL and an error code for it.
pub fn logarithm(call: Call, function: fn(f64) -> f64) -> Bound {
    const DOMAIN: Fault = Fault::Argument("a logarithm needs a number above zero");
    real(call, move |value| if value > 0.0 { Ok(function(value)) } else { Err(DOMAIN) })
}

pub fn square_root(call: Call) -> Bound {
    const DOMAIN: Fault = Fault::Argument("SQRT needs a number that is not negative");
    real(call, |value| if value >= 0.0 { Ok(value.sqrt()) } else { Err(DOMAIN) })
}

pub fn power(mut call: Call) -> Bound {
    for index in 0..2 {
        call.number(index)?;
        call.convert(index, R8)?;
    }
    call.finish(R8, |operands| {
        let raise = |(&base, &power): (&f64, &f64)| match base.powf(power) {
            _ if base == 0.0 && power < 0.0 => Err(Fault::Argument("POWER cannot raise zero to a negative power")),
            value if value.is_nan() => Err(Fault::Argument("POWER needs a whole power for a negative number")),
            value => Ok(value),
        };
        let pairs = floats(&operands[0]).iter().zip(floats(&operands[1]));
        kernel::float(R8, pairs, nulls(operands), raise, |row| quote(operands, ", ", row))
    })
}

//! Arithmetic on exact numbers, which are held as integers without their point.

use crate::Rounding;

/// Ten to the powers 0 to 38.
pub const POWERS: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Ten to a power below 32, which is exact up to 22. It takes no table, so a loop over it can use vectors.
#[inline(always)]
pub(crate) fn float_power(power: u32) -> f64 {
    let part = |bit: u32, factor: f64| if power & bit == 0 { 1.0 } else { factor };
    part(1, 1e1) * part(2, 1e2) * (part(4, 1e4) * part(8, 1e8)) * part(16, 1e16)
}

/// `value` times ten to the power `shift`, or `None` if that overflows.
#[inline]
pub fn shift(value: i128, shift: i32, rounding: Rounding) -> Option<i128> {
    match POWERS.get(shift.unsigned_abs() as usize) {
        Some(&power) if shift >= 0 => multiply(value, power),
        Some(&power) => Some(divide(value, power, rounding)),
        None => (shift < 0 || value == 0).then_some(0),
    }
}

/// The product, or `None` if it overflows.
#[inline(always)]
pub fn multiply(left: i128, right: i128) -> Option<i128> {
    match (i64::try_from(left), i64::try_from(right)) {
        (Ok(left), Ok(right)) => Some(i128::from(left) * i128::from(right)),
        _ => left.checked_mul(right),
    }
}

/// The rounded quotient, for a divisor above zero.
#[inline]
pub fn divide(value: i128, divisor: i128, rounding: Rounding) -> i128 {
    // Most values fit 64 bits, where division is several times as fast.
    let quotient = match (i64::try_from(value), i64::try_from(divisor)) {
        (Ok(value), Ok(divisor)) => i128::from(value / divisor),
        _ => value / divisor,
    };
    let rest = (value - quotient * divisor).abs();
    let away = match rounding {
        Rounding::Cut => false,
        Rounding::HalfAway => rest >= divisor - rest,
        Rounding::HalfEven => rest > divisor - rest || (rest == divisor - rest && quotient & 1 == 1),
    };
    quotient + if away { value.signum() } else { 0 }
}

/// The float nearest to an exact number.
#[inline]
pub fn to_float(value: i128, scale: u8) -> f64 {
    // Both operands are exact, so the quotient is rounded only once.
    if value.unsigned_abs() < 1 << 53 && scale <= 18 {
        return value as i64 as f64 / POWERS[usize::from(scale)] as i64 as f64;
    }
    format!("{value}e-{scale}").parse().unwrap_or_default()
}

/// The first `count` significant digits (at most 17) of a finite float above zero, correctly rounded,
/// and the power of ten of the first of them.
#[inline(always)]
pub(crate) fn significant_digits(value: f64, count: u32) -> (u64, i32) {
    let bits = value.to_bits();
    let (mantissa, exponent) = (u128::from(bits & ((1 << 52) - 1) | 1 << 52), (bits >> 52) as i32 - 1075);
    // A float's leading bits are a little less than its logarithm. The decimal exponent is seldom one more than this.
    let estimate = ((((bits >> 42) as i64 - (1023 << 10) - 1) * 78_913) >> 28) as i32;
    for first in [estimate, estimate + 1] {
        let scale = count as i32 - 1 - first;
        let dropped = -(exponent + scale);
        if !(0..=27).contains(&scale) || !(1..128).contains(&dropped) {
            break;
        }
        let scaled = mantissa * (POWERS[scale as usize] >> scale) as u128;
        let digits = (scaled + (1 << (dropped - 1)) - 1 + (scaled >> dropped & 1)) >> dropped;
        if digits < POWERS[count as usize] as u128 {
            return (digits as u64, first);
        }
    }
    any_significant_digits(value, count)
}

#[cold]
fn any_significant_digits(value: f64, count: u32) -> (u64, i32) {
    let text = format!("{value:.*e}", count as usize - 1);
    let (digits, first) = text.split_once('e').unwrap_or_default();
    (digits.replace('.', "").parse().unwrap_or_default(), first.parse().unwrap_or_default())
}

//! Prints floats. Their digits are found, spelled and measured in vectors, and then copied to the lanes.

use super::number::EIGHT_DIGITS;
use super::{Printer, Target, put};
use crate::decimal::{float_power, significant_digits};
use crate::digits::{ZEROS, spell_all};
use crate::vectors::has_fused_multiply_add;
use crate::{DataType, Lanes, Notation, vectorized};

/// Where a lane's seventeen digits stand among the zeros that surround them.
const FIRST: usize = 20;

/// Stands for the power of ten of a float whose digits have not been found.
const UNKNOWN: i32 = i16::MIN as i32;

impl Printer {
    pub(super) fn floats(&self, values: &[f64], target: &mut Target) {
        vectorized!(match self.notation {
            Notation::Ssis => floats::<true>(values, self.locale.0.point, target),
            _ => floats::<false>(values, self.locale.0.point, target),
        });
    }
}

/// SSIS prints 17 significant digits, or 8 of a single, without trailing zeros. It uses the E form where the plain
/// one would need more than so many on either side of the point.
#[inline(always)]
fn floats<const SSIS: bool>(values: &[f64], point: u8, target: &mut Target) {
    let (values, single) = (target.gather(values, |value| value), target.column.data_type() == DataType::R4);
    let (count, widening) = if single { (8, 1_000_000_000) } else { (17, 1) };
    let (mut uppers, mut lows, mut powers) = ([0; Lanes::ROWS], [0; Lanes::ROWS], [UNKNOWN; Lanes::ROWS]);
    let is_slow = single || !has_fused_multiply_add();
    for lane in 0..if is_slow { 0 } else { Lanes::ROWS } {
        (uppers[lane], lows[lane], powers[lane]) = seventeen_digits::<SSIS>(values[lane].abs());
    }
    if (SSIS || is_slow) && powers.iter().fold(false, |any, &power| any | (power == UNKNOWN)) {
        for (lane, value) in values.iter().enumerate().take(target.rows.len()) {
            let (digits, power) = match value.abs() {
                0.0 => (0, 0),
                size if SSIS && powers[lane] == UNKNOWN && size.is_finite() => significant_digits(size, count as u32),
                _ => continue,
            };
            let digits = digits * widening;
            (uppers[lane], lows[lane]) = ((digits / EIGHT_DIGITS) as u32, (digits % EIGHT_DIGITS) as u32);
            powers[lane] = power;
        }
    }
    let mut firsts = [0; Lanes::ROWS];
    for (first, upper) in firsts.iter_mut().zip(&mut uppers) {
        (*first, *upper) = ((*upper / EIGHT_DIGITS as u32) as u8, *upper % EIGHT_DIGITS as u32);
    }
    let (highs, lows, mut texts) = (spell_all(&uppers), spell_all(&lows), [[b'0'; 64]; Lanes::ROWS]);
    for (lane, text) in texts.iter_mut().enumerate() {
        text[FIRST] = b'0' | firsts[lane];
        put(&(highs[lane] | ZEROS).to_le_bytes(), &mut text[FIRST + 1..]);
        put(&(lows[lane] | ZEROS).to_le_bytes(), &mut text[FIRST + 9..]);
    }
    let [mut minuses, mut starts, mut points, mut ends, mut lens] = [[0_u8; Lanes::ROWS]; 5];
    let mut exponents = [0; Lanes::ROWS];
    for lane in 0..Lanes::ROWS {
        let zeros = if lows[lane] == 0 { 64 + highs[lane].leading_zeros() } else { lows[lane].leading_zeros() };
        let (digits, power) = (17 - zeros as i32 / 8, powers[lane]);
        let plain = !SSIS || (power < count) & (digits - 1 - power <= count);
        let ((exponent, exponent_len), power) = if plain { ((0, 0), power) } else { (exponent(power), 0) };
        let minus = i32::from(if SSIS { values[lane] < 0.0 } else { values[lane].is_sign_negative() });
        let (whole, fraction) = (1 + power.max(0), (digits - 1 - power).max(0));
        let end = minus + whole + fraction + i32::from(fraction > 0);
        (minuses[lane], starts[lane], points[lane]) = (minus as u8, (FIRST as i32 + power.min(0)) as u8, whole as u8);
        (ends[lane], exponents[lane], lens[lane]) = (end as u8, exponent, (end + exponent_len) as u8);
    }
    target.each_lane(
        #[inline(always)]
        |lane, room| {
            if powers[lane] == UNKNOWN {
                return any(values[lane], single, point, room);
            }
            // The remainders change nothing, and spare checks of bounds.
            let (minus, start) = (usize::from(minuses[lane] % 2), usize::from(starts[lane] % 32));
            let whole = usize::from(points[lane] % 32);
            room[0] = b'-';
            put(&texts[lane][start..start + 32], &mut room[minus..]);
            room[minus + whole] = point;
            put(&texts[lane][(start + whole).min(40)..][..24], &mut room[minus + whole + 1..]);
            if SSIS {
                put(&exponents[lane].to_le_bytes(), &mut room[usize::from(ends[lane] % 32)..]);
            }
            lens[lane].into()
        },
    );
}

/// The characters from `E` on, as a word, and how many they are.
#[inline(always)]
fn exponent(power: i32) -> (u64, i32) {
    let (size, sign) = (power.unsigned_abs(), if power < 0 { b'-' } else { b'+' });
    let zeros = i32::from(size < 10) + i32::from(size < 100);
    let digits = ((size / 100) | (size / 10 % 10) << 8 | (size % 10) << 16 | ZEROS as u32) >> (8 * zeros);
    (u64::from(b'E') | u64::from(sign) << 8 | u64::from(digits) << 16, 5 - zeros)
}

/// The first nine and the last eight digits of a float, and the power of ten of the first, if it is zero or from 1e-5
/// up to 1e15. They are correctly rounded for `SSIS`, and else the fewest that tell it from all others, and then zeros.
///
/// A fused multiply-add gives exactly what a product's rounding lost. So it takes only floats, and no branch.
#[inline(always)]
fn seventeen_digits<const SSIS: bool>(size: f64) -> (u32, u32, i32) {
    // As in Giulietti's Schubfach, this power of ten makes the step between floats 1 or more and less than 10.
    let scale = ((1075 - (size.to_bits() >> 52) as i32) * 78_913 + (1 << 18) - 1) >> 18;
    let mut factor = float_power(scale as u32);
    let is_short = size.mul_add(factor, -1e16) < 0.0;
    factor *= if SSIS && is_short { 10.0 } else { 1.0 };
    // It is whole, and even wherever the rest could be a half.
    let product = size * factor;
    let rest = size.mul_add(factor, -product);
    let mut offset = rest.round_ties_even();
    if !SSIS {
        // At most one multiple of ten is within half a step, and none is just that far.
        let half_step = f64::from_bits(size.to_bits() & 0x7ff << 52) * (f64::EPSILON / 2.0) * factor;
        let past_ten = (product * 0.1).round_ties_even().mul_add(-10.0, product);
        let to_ten = ((past_ten + rest) * 0.1).round_ties_even() * 10.0 - past_ten;
        offset = if (to_ten - rest).abs() < half_step { to_ten } else { offset };
    }
    let is_short = if SSIS { is_short } else { product - 1e16 + offset < 0.0 };
    let (upper, widening) = ((product * 1e-8).floor(), if !SSIS && is_short { 10.0 } else { 1.0 });
    let low = (upper.mul_add(-1e8, product) + offset) * widening;
    let carry = ((low + 0.5) * 1e-8).floor();
    let whole = |number: f64| (number + 1.0 / f64::EPSILON).to_bits() as u32;
    match (1e-5..1e15).contains(&size) {
        true => (whole(upper * widening + carry), whole(low - carry * 1e8), 16 - scale - i32::from(is_short)),
        false => (0, 0, if size == 0.0 { 0 } else { UNKNOWN }),
    }
}

/// The shortest spelling of any float.
#[inline(never)]
fn any(value: f64, single: bool, point: u8, room: &mut [u8]) -> usize {
    let mut buffer = zmij::Buffer::new();
    let text = if single { buffer.format(value as f32) } else { buffer.format(value) };
    let len = put(text.strip_suffix(".0").unwrap_or(text).as_bytes(), room);
    if point != b'.' {
        room[..len].iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = point);
    }
    len
}

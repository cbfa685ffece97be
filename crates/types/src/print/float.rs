//! Prints floats. Their digits are found for all the lanes, spelled in vectors, and then laid out with few branches.

use super::number::{EIGHT_DIGITS, short_integer};
use super::{Printer, Target, put};
use crate::decimal::{POWERS, significant_digits};
use crate::digits::{ZEROS, spell, spell_all};
use crate::{DataType, Lanes, Notation, vectorized};

/// Where a lane's seventeen digits stand among the zeros that surround them.
const FIRST: usize = 20;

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
    let (mut highs, mut lows, mut powers) = ([0; Lanes::ROWS], [0; Lanes::ROWS], [None; Lanes::ROWS]);
    let mut texts = [[b'0'; 64]; Lanes::ROWS];
    for (lane, value) in values.iter().enumerate().take(target.rows.len()) {
        let (digits, power) = match value.abs() {
            0.0 => (0, 0),
            size if SSIS && size.is_finite() => {
                let (digits, power) = significant_digits(size, count as u32);
                (digits * widening, power)
            }
            size if !SSIS && !single && (1e-5..1e15).contains(&size) => shortest_digits(size),
            _ => continue,
        };
        let upper = (digits / EIGHT_DIGITS) as u32;
        texts[lane][FIRST] |= (upper / EIGHT_DIGITS as u32) as u8;
        (highs[lane], lows[lane]) = (upper % EIGHT_DIGITS as u32, (digits % EIGHT_DIGITS) as u32);
        powers[lane] = Some(power);
    }
    let (highs, lows, mut lens) = (spell_all(&highs), spell_all(&lows), [0; Lanes::ROWS]);
    for (lane, text) in texts.iter_mut().enumerate() {
        put(&(highs[lane] | ZEROS).to_le_bytes(), &mut text[FIRST + 1..]);
        put(&(lows[lane] | ZEROS).to_le_bytes(), &mut text[FIRST + 9..]);
        lens[lane] = 17 - (u128::from(highs[lane]) | u128::from(lows[lane]) << 64).leading_zeros() as i32 / 8;
    }
    target.each_lane(
        #[inline(always)]
        |lane, room| {
            let Some(power) = powers[lane] else { return any(values[lane], single, point, room) };
            let minus = usize::from(if SSIS { values[lane] < 0.0 } else { values[lane].is_sign_negative() });
            let plain = !SSIS || (power < count) & (lens[lane] - 1 - power <= count);
            room[0] = b'-';
            let len = minus + lay_out(&texts[lane], lens[lane], power * i32::from(plain), point, &mut room[minus..]);
            if !SSIS {
                return len;
            }
            put(if power < 0 { b"E-" } else { b"E+" }, &mut room[len..]);
            len + usize::from(!plain) * (2 + short_integer(spell(power.unsigned_abs()), &mut room[len + 2..]))
        },
    );
}

/// Writes `len` digits, of which the first has this power of ten (-17 to 16), with any point and zeros that they need.
#[inline(always)]
fn lay_out(text: &[u8; 64], len: i32, power: i32, point: u8, room: &mut [u8]) -> usize {
    let at = |offset: i32| FIRST.wrapping_add_signed(offset as isize);
    let (start, units_end, end) = (at(power.min(0)), at(power + 1), at(len));
    let whole = units_end - start;
    put(&text[start..start + 24], room);
    room[whole] = point;
    put(&text[units_end..units_end + 24], &mut room[whole + 1..]);
    whole + end.saturating_sub(units_end) + usize::from(end > units_end)
}

/// For each binary exponent from 0 down, the power of ten that makes the step between floats 1 or more and less than
/// 10, and that step exactly, with 60 bits after the point.
const STEPS: [(i32, u64); 70] = {
    let (mut steps, mut at, mut scale) = ([(0, 0); 70], 0, 0);
    while at < steps.len() {
        scale += (POWERS[scale] >> at == 0) as usize;
        steps[at] = (scale as i32, (((POWERS[scale] >> scale) as u64) << (60 + scale - at)));
        at += 1;
    }
    steps
};

/// The fewest digits that tell a float from 1e-5 up to 1e15 from all others, with zeros after them up to seventeen,
/// and the power of ten of the first. This is Giulietti's Schubfach, in the range where one word holds its factor.
#[inline(always)]
fn shortest_digits(size: f64) -> (u64, i32) {
    const ONE: u64 = 1 << 60;
    let (scale, step) = STEPS[1075 - (size.to_bits() >> 52) as usize];
    let scaled = u128::from(size.to_bits() & ((1 << 52) - 1) | 1 << 52) * u128::from(step);
    let (whole, fraction) = ((scaled >> 60) as u64, scaled as u64 % ONE);
    // At most one multiple of ten is within half a step, and none is just that far. Otherwise the nearest number serves.
    let past_ten = whole % 10 * ONE + fraction;
    let (down, up) = (past_ten < step / 2, past_ten + step / 2 > 10 * ONE);
    let (tens, nearest) = (whole / 10 + u64::from(up), whole + u64::from(fraction + whole % 2 > ONE / 2));
    let digits = std::hint::select_unpredictable(down | up, 10 * tens, nearest);
    let is_short = digits < EIGHT_DIGITS * EIGHT_DIGITS;
    (std::hint::select_unpredictable(is_short, 10 * digits, digits), 16 - scale - i32::from(is_short))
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

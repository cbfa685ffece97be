//! Prints exact numbers and floats.

use std::io::Write;

use super::{Printer, Target, put};
use crate::digits::{ZEROS, spell, spell_all};
use crate::{DataType, Lanes, Notation, Values, vectorized};

pub const EIGHT_DIGITS: u64 = 100_000_000;

/// How a decimal is laid out.
#[derive(Clone, Copy)]
struct Shape {
    scale: usize,
    point: u8,
    /// The digits before the point even if they are zero: 1, or 0 for SSIS's `.25`.
    least_whole: usize,
}

impl Printer {
    pub(super) fn exact(&self, target: &mut Target) {
        let (column, ssis) = (target.column, self.notation == Notation::Ssis);
        let (scale, currency) = (usize::from(column.data_type().scale()), column.data_type() == DataType::Cy);
        let shape =
            Shape { scale, point: self.locale.0.point, least_whole: usize::from(!ssis || currency || scale == 0) };
        vectorized!(match column.values() {
            Values::Int(values) if ssis && currency => target.each(values, |value, room| {
                let len = any(value.into(), shape, room);
                without_trailing_zeros(&room[..len], shape.point)
            }),
            Values::Int(values) => exact(values, |value| value, shape, target),
            Values::Wide(values) => exact(values, |value| value.try_into().unwrap_or(i64::MIN), shape, target),
            _ => {}
        });
    }
}

#[inline(always)]
fn exact<T: Copy + Into<i128>>(values: &[T], narrow: impl Fn(T) -> i64, shape: Shape, target: &mut Target) {
    if !all_at_once(&target.gather(values, narrow), shape, target) {
        target.each(values, |value, room| any(value.into(), shape, room));
    }
}

/// Prints a value in each lane if all have at most 16 digits, and returns whether they do.
/// The digits are worked out for all the lanes together, in vectors.
#[inline(always)]
fn all_at_once(values: &[i64; Lanes::ROWS], shape: Shape, target: &mut Target) -> bool {
    let (mut sizes, mut bits, mut signs) = ([0; Lanes::ROWS], 0, 0);
    for (size, value) in sizes.iter_mut().zip(values) {
        (*size, bits, signs) = (value.unsigned_abs() as u32, bits | value.unsigned_abs(), signs | value);
    }
    let short = bits < 1 << 32 && sizes.iter().fold(0, |largest, &size| size.max(largest)) < EIGHT_DIGITS as u32;
    if short && shape.scale < 8 {
        let digits = spell_all(&sizes);
        match (shape.scale, signs < 0) {
            (0, false) => target.each_lane(
                #[inline(always)]
                |lane, room| short_integer(digits[lane], room),
            ),
            (0, true) => target.each_lane(
                #[inline(always)]
                |lane, room| short_integer(digits[lane], signed(values[lane], room)) + minus(values[lane]),
            ),
            _ => target.each_lane(
                #[inline(always)]
                |lane, room| short_decimal(digits[lane], shape, signed(values[lane], room)) + minus(values[lane]),
            ),
        }
    } else if bits < 1 << 53 && shape.scale < 16 {
        let mut highs = [0; Lanes::ROWS];
        for ((high, low), value) in highs.iter_mut().zip(&mut sizes).zip(values) {
            (*high, *low) =
                ((value.unsigned_abs() / EIGHT_DIGITS) as u32, (value.unsigned_abs() % EIGHT_DIGITS) as u32);
        }
        let (highs, lows) = (spell_all(&highs), spell_all(&sizes));
        target.each_lane(
            #[inline(always)]
            |lane, room| long(highs[lane], lows[lane], shape, signed(values[lane], room)) + minus(values[lane]),
        );
    } else {
        return false;
    }
    true
}

#[inline(always)]
fn minus(value: i64) -> usize {
    usize::from(value < 0)
}

/// Writes the sign if there is one, and returns the room after it.
#[inline(always)]
fn signed(value: i64, room: &mut [u8]) -> &mut [u8] {
    room[0] = b'-';
    &mut room[minus(value)..]
}

/// Eight digit values without their leading zeros.
#[inline(always)]
fn short_integer(digits: u64, room: &mut [u8]) -> usize {
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    put(&((digits | ZEROS) >> (8 * zeros)).to_le_bytes(), room) - zeros
}

#[inline(always)]
fn integer(size: u64, room: &mut [u8]) -> usize {
    let eight = |size: u64| spell((size % EIGHT_DIGITS) as u32);
    let high = size / EIGHT_DIGITS;
    let len = match high {
        0 => return short_integer(eight(size), room),
        1..EIGHT_DIGITS => short_integer(eight(high), room),
        _ => {
            let len = short_integer(eight(high / EIGHT_DIGITS), room);
            len + put(&(eight(high) | ZEROS).to_le_bytes(), &mut room[len..])
        }
    };
    len + put(&(eight(size) | ZEROS).to_le_bytes(), &mut room[len..])
}

/// Eight digit values with a scale from 1 to 7.
#[inline(always)]
fn short_decimal(digits: u64, shape: Shape, room: &mut [u8]) -> usize {
    let whole_end = 8_usize.wrapping_sub(shape.scale) % 8;
    let zeros = (digits | 1 << (8 * (whole_end - shape.least_whole))).trailing_zeros() as usize / 8;
    let (text, whole) = (digits | ZEROS, whole_end.wrapping_sub(zeros) % 8);
    put(&(text >> (8 * zeros)).to_le_bytes(), room);
    put(&((text >> (8 * whole_end)) << 8 | u64::from(shape.point)).to_le_bytes(), &mut room[whole..]);
    9 - zeros
}

/// Sixteen digit values with a scale up to 15.
#[inline(always)]
fn long(high: u64, low: u64, shape: Shape, room: &mut [u8]) -> usize {
    let (digits, whole_end) = (u128::from(high) | u128::from(low) << 64, 16 - shape.scale % 16);
    let zeros = (digits.trailing_zeros() as usize / 8).min(whole_end - shape.least_whole) % 16;
    let text = digits | u128::from(ZEROS) << 64 | u128::from(ZEROS);
    put(&(text >> (8 * zeros)).to_le_bytes(), room);
    let fraction = (text >> (8 * whole_end - 8)) & !0xff | u128::from(shape.point);
    put(&fraction.to_le_bytes(), &mut room[whole_end.wrapping_sub(zeros) % 32..]);
    16 - zeros + usize::from(shape.scale > 0)
}

#[inline]
fn any(value: i128, shape: Shape, room: &mut [u8]) -> usize {
    match i64::try_from(value).map(|value| (value, value.unsigned_abs())) {
        Ok((value, size)) if shape.scale == 0 => minus(value) + integer(size, signed(value, room)),
        Ok((value, size)) if shape.scale < 16 && size < EIGHT_DIGITS * EIGHT_DIGITS => {
            let (high, low) = (spell((size / EIGHT_DIGITS) as u32), spell((size % EIGHT_DIGITS) as u32));
            minus(value) + long(high, low, shape, signed(value, room))
        }
        _ => huge(value, shape, room),
    }
}

#[inline(never)]
fn huge(value: i128, shape: Shape, room: &mut [u8]) -> usize {
    let (sign, width) = (if value < 0 { "-" } else { "" }, shape.scale + shape.least_whole);
    let len = formatted(room, format_args!("{sign}{:0width$}", value.unsigned_abs()));
    if shape.scale == 0 {
        return len;
    }
    room.copy_within(len - shape.scale..len, len - shape.scale + 1);
    room[len - shape.scale] = shape.point;
    len + 1
}

fn formatted(room: &mut [u8], text: std::fmt::Arguments) -> usize {
    let (before, mut rest) = (room.len(), room);
    // A lane has room for any number.
    let _ = rest.write_fmt(text);
    before - rest.len()
}

/// The length of a number that has a point, without the zeros and the point that end it.
fn without_trailing_zeros(text: &[u8], point: u8) -> usize {
    let len = text.len() - text.iter().rev().take_while(|&&byte| byte == b'0').count();
    len - usize::from(text[..len].ends_with(&[point]))
}

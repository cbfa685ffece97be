//! Prints exact numbers and floats.

use std::io::Write;

use super::{Printer, Target, put};
use crate::decimal::significant_digits;
use crate::digits::{ZEROS, spell};
use crate::{DataType, Notation, Values};

const EIGHT_DIGITS: u64 = 100_000_000;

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
        let values = match column.values() {
            Values::Int(values) => &values[..],
            Values::Wide(values) => return target.each(values, |value, room| any(value, shape, room)),
            _ => return,
        };
        let largest = target.rows.iter().fold(0, |largest, &row| values[row as usize].unsigned_abs().max(largest));
        match scale {
            _ if ssis && currency => target.each(values, |value, room| {
                let len = any(value.into(), shape, room);
                without_trailing_zeros(&room[..len], shape.point)
            }),
            0 if largest < 10 => {
                target.each(values, |value, room| signed(value, room, |size, room| put(&[b'0' + size as u8], room)))
            }
            0 if largest < EIGHT_DIGITS => target.each(values, |value, room| signed(value, room, short_integer)),
            0 => target.each(values, |value, room| signed(value, room, integer)),
            1..8 if largest < EIGHT_DIGITS => {
                target.each(values, |value, room| signed(value, room, |size, room| short_decimal(size, shape, room)));
            }
            _ => target.each(values, |value, room| any(value.into(), shape, room)),
        }
    }

    pub(super) fn float(&self, value: f64, data_type: DataType, room: &mut [u8]) -> usize {
        let (single, point) = (data_type == DataType::R4, self.locale.0.point);
        if self.notation == Notation::Ssis && value.is_finite() {
            let minus = usize::from(value < 0.0);
            room[0] = b'-';
            return minus + ssis_float(value.abs(), if single { 8 } else { 17 }, point, &mut room[minus..]);
        }
        let mut buffer = zmij::Buffer::new();
        let text = if single { buffer.format(value as f32) } else { buffer.format(value) };
        let len = put(text.strip_suffix(".0").unwrap_or(text).as_bytes(), room);
        if point != b'.' {
            room[..len].iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = point);
        }
        len
    }
}

#[inline(always)]
fn signed(value: i64, room: &mut [u8], write: impl Fn(u64, &mut [u8]) -> usize) -> usize {
    let minus = usize::from(value < 0);
    room[0] = b'-';
    minus + write(value.unsigned_abs(), &mut room[minus..])
}

/// A number below 100,000,000.
#[inline(always)]
fn short_integer(size: u64, room: &mut [u8]) -> usize {
    let digits = spell(size as u32);
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    put(&((digits | ZEROS) >> (8 * zeros)).to_le_bytes(), room) - zeros
}

#[inline(always)]
fn integer(size: u64, room: &mut [u8]) -> usize {
    let eight = |size: u64, room: &mut [u8]| put(&(spell((size % EIGHT_DIGITS) as u32) | ZEROS).to_le_bytes(), room);
    let high = size / EIGHT_DIGITS;
    let len = match high {
        0 => return short_integer(size, room),
        1..EIGHT_DIGITS => short_integer(high, room),
        _ => {
            let len = short_integer(high / EIGHT_DIGITS, room);
            len + eight(high, &mut room[len..])
        }
    };
    len + eight(size, &mut room[len..])
}

/// A number below 100,000,000 with a scale from 1 to 7.
#[inline(always)]
fn short_decimal(size: u64, shape: Shape, room: &mut [u8]) -> usize {
    let (digits, whole_end) = (spell(size as u32), 8 - shape.scale);
    let zeros = (digits.trailing_zeros() as usize / 8).min(whole_end - shape.least_whole);
    let (text, whole) = (digits | ZEROS, whole_end - zeros);
    put(&(text >> (8 * zeros)).to_le_bytes(), room);
    put(&((text >> (8 * whole_end)) << 8 | u64::from(shape.point)).to_le_bytes(), &mut room[whole..]);
    9 - zeros
}

/// A number below ten to the sixteenth with a scale from 1 to 15.
#[inline(always)]
fn long_decimal(size: u64, shape: Shape, room: &mut [u8]) -> usize {
    let (high, low) = (spell((size / EIGHT_DIGITS) as u32), spell((size % EIGHT_DIGITS) as u32));
    let (digits, whole_end) = (u128::from(high) | u128::from(low) << 64, 16 - shape.scale);
    let zeros = (digits.trailing_zeros() as usize / 8).min(whole_end - shape.least_whole);
    let (text, whole) = (digits | u128::from(ZEROS) << 64 | u128::from(ZEROS), whole_end - zeros);
    put(&(text >> (8 * zeros)).to_le_bytes(), room);
    put(&((text >> (8 * whole_end)) << 8 | u128::from(shape.point)).to_le_bytes(), &mut room[whole..]);
    17 - zeros
}

#[inline(always)]
fn any(value: i128, shape: Shape, room: &mut [u8]) -> usize {
    match i64::try_from(value) {
        Ok(value) if shape.scale == 0 => signed(value, room, integer),
        Ok(value) if shape.scale < 16 && value.unsigned_abs() < EIGHT_DIGITS * EIGHT_DIGITS => {
            signed(value, room, |size, room| long_decimal(size, shape, room))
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

/// `count` significant digits without trailing zeros, in E form where the plain form would need more than `count`
/// digits on either side of the point.
fn ssis_float(size: f64, count: u32, point: u8, room: &mut [u8]) -> usize {
    if size == 0.0 {
        return put(b"0", room);
    }
    let (number, first) = significant_digits(size, count);
    let mut digits = [b'0'; 64];
    let len = integer(number, &mut digits);
    let len = len - digits[..len].iter().rev().take_while(|&&digit| digit == b'0').count();
    let plain = first < count as i32 && len as i32 - 1 - first <= count as i32;
    if plain && first < 0 {
        let zeros = first.unsigned_abs() as usize + 1;
        put(&[b'0'; 24], room);
        room[1] = point;
        put(&digits[..24], &mut room[zeros..]);
        return zeros + len;
    }
    let whole = if plain { first as usize + 1 } else { 1 };
    put(&digits[..24], room);
    room[whole] = point;
    put(&digits[whole..whole + 24], &mut room[whole + 1..]);
    let len = if len > whole { len + 1 } else { whole };
    len + if plain { 0 } else { formatted(&mut room[len..], format_args!("E{first:+}")) }
}

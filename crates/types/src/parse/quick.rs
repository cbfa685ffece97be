//! The commonest spellings of numbers and dates, read eight bytes at a time with few branches.
//!
//! Each kernel gives `None` for anything else, and the full rules decide. Where it gives a value, so would they.

use crate::Span;
use crate::calendar::{self, SECOND};
use crate::digits::{ZEROS, align, pairs, strays, value, word};

const POWERS: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// The span without a leading minus, and the sign as 1 or -1.
#[inline(always)]
fn unsigned(bytes: &[u8], span: Span) -> (Span, i64) {
    let minus = u32::from((bytes.get(span.start as usize) == Some(&b'-')) & (span.len > 0));
    (Span { start: span.start + minus, len: span.len - minus }, 1 - 2 * i64::from(minus))
}

/// The number in `len` (0 to 8) digits at `at`, and the marks of any that is not a digit.
#[inline(always)]
fn group(bytes: &[u8], at: u32, len: u32) -> (u64, u64) {
    let digits = align(word(bytes, at as usize), len);
    (value(digits), strays(digits))
}

/// An optional minus and one to 24 digits.
#[inline(always)]
pub fn integer(bytes: &[u8], span: Span) -> Option<i128> {
    let (Span { start, len }, sign) = unsigned(bytes, span);
    if len.wrapping_sub(1) >= 24 {
        return None;
    }
    let (top_len, low_len) = (len.saturating_sub(16), len.min(8));
    let (low, low_strays) = group(bytes, start + len - low_len, low_len);
    let (high, high_strays) = group(bytes, start + top_len, len - low_len - top_len);
    let (top, top_strays) = group(bytes, start, top_len);
    let size = || i128::from(top * POWERS[8] + high) * i128::from(POWERS[8]) + i128::from(low);
    (low_strays | high_strays | top_strays == 0).then(|| i128::from(sign) * size())
}

/// An optional minus, digits, and optionally the point and up to `scale` (at most 8) more digits.
#[inline(always)]
pub fn decimal(bytes: &[u8], span: Span, scale: u32, point: u8) -> Option<i64> {
    let (Span { start, len }, sign) = unsigned(bytes, span);
    let whole_len = (strays(word(bytes, start as usize) ^ ZEROS).trailing_zeros() / 8).min(len);
    let pointed = (bytes.get((start + whole_len) as usize) == Some(&point)) & (whole_len < len);
    let fraction_len = len - whole_len - u32::from(pointed);
    if !((pointed | (fraction_len == 0)) & (fraction_len <= scale) & (whole_len + fraction_len > 0) & (scale <= 8)) {
        return long_decimal(&bytes[Span { start, len }.range()], scale, point).map(|value| sign * value);
    }
    let (whole, _) = group(bytes, start, whole_len);
    let (fraction, fraction_strays) = group(bytes, start + whole_len + 1, fraction_len);
    let units = whole * POWERS[scale as usize] + fraction * POWERS[(scale - fraction_len) as usize];
    (fraction_strays == 0).then_some(sign * units as i64)
}

/// Digits with an optional point, if the result fits 64 bits with no digit dropped.
#[inline(never)]
fn long_decimal(text: &[u8], scale: u32, point: u8) -> Option<i64> {
    let (whole, rest) = text.split_at(text.iter().position(|&byte| byte == point).unwrap_or(text.len()));
    let fraction = rest.get(1..).unwrap_or_default();
    let missing =
        scale.checked_sub(fraction.len() as u32).filter(|_| (1..=18).contains(&(whole.len() + fraction.len())))?;
    let push = |number: i64, digit: &u8| digit.is_ascii_digit().then(|| number * 10 + i64::from(digit - b'0'));
    fraction.iter().try_fold(whole.iter().try_fold(0, push)?, push)?.checked_mul(10_i64.checked_pow(missing)?)
}

/// The two-digit numbers in a word that has the shape `pattern`, in which each `0` stands for a digit.
#[inline(always)]
fn shaped(word: u64, pattern: &[u8; 8]) -> Option<[u8; 8]> {
    let marks = u64::from_le_bytes(pattern.map(|byte| if byte == b'0' { 0 } else { 0xff }));
    let digits = word ^ u64::from_le_bytes(*pattern);
    (strays(digits) | (digits & marks) == 0).then(|| pairs(digits).to_le_bytes())
}

/// `yyyy-mm-dd` at the start of the span, as days. The caller checks the span's length.
#[inline(always)]
pub fn date(bytes: &[u8], span: Span) -> Option<i64> {
    let head = shaped(word(bytes, span.start as usize), b"0000-00-")?;
    let tail = shaped(word(bytes, span.start as usize + 2), b"00-00-00")?;
    calendar::checked_days(u32::from(head[0]) * 100 + u32::from(head[2]), head[5].into(), tail[6].into())
}

/// `yyyy-mm-dd[ hh:mm:ss[.fffffff]]`, also with a `T`, as days and ticks since midnight.
#[inline(always)]
pub fn timestamp(bytes: &[u8], span: Span) -> Option<(i64, i64)> {
    let (start, days) = (span.start as usize, date(bytes, span)?);
    if span.len == 10 {
        return Some((days, 0));
    }
    let [hour, _, _, minute, _, _, second, _] = shaped(word(bytes, start + 11), b"00:00:00")?.map(i64::from);
    let fraction = match span.len {
        19 => 0,
        21..=27 if bytes.get(start + 19) == Some(&b'.') => {
            let (fraction, strays) = group(bytes, span.start + 20, span.len - 20);
            (strays == 0).then(|| fraction * POWERS[27 - span.len as usize])?
        }
        _ => return None,
    };
    let sound = matches!(bytes.get(start + 10), Some(b' ' | b'T')) & (hour < 24) & (minute < 60) & (second < 60);
    sound.then_some((days, ((hour * 60 + minute) * 60 + second) * SECOND + fraction as i64))
}

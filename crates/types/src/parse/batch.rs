//! Reads a column whose values all have one shape, eight values at a time.
//!
//! Each value's bytes are loaded as one or two words, and the rest is done on vectors of words with no branch.
//! A value of another shape comes out as [`DECLINED`], and is left to the slower kernels.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x8, i64x8, mask64x8, u8x64, u16x32, u32x8, u32x16, u64x8};

use crate::digits::{ZEROS, word};
use crate::locale::DateOrder;
use crate::{Texts, calendar};

/// Stands for a value that a kernel could not read. No kernel gives it as a result.
pub const DECLINED: i64 = i64::MIN;

/// The values that are loaded before any is read.
const BATCH: usize = 128;

/// The length of each of eight values, the word at its start, and a second word if the kernel asks for one.
#[derive(Clone, Copy)]
struct Words<S: Simd> {
    len: i64x8<S>,
    first: u64x8<S>,
    second: u64x8<S>,
}

/// Runs a kernel, which gives values and which of them are sound. `second` is the offset of a value's second word.
#[inline(always)]
fn run<S: Simd>(
    simd: S,
    texts: &Texts,
    second: impl Fn(u32) -> Option<u32>,
    kernel: impl Fn(Words<S>) -> (i64x8<S>, mask64x8<S>),
) -> Vec<i64> {
    let (bytes, mut values) = (texts.bytes(), Vec::with_capacity(texts.len()));
    let (mut lens, mut firsts, mut seconds, mut results) = ([0; BATCH], [0; BATCH], [0; BATCH], [0; BATCH]);
    for spans in texts.spans().chunks(BATCH) {
        for (at, span) in spans.iter().enumerate().take(BATCH) {
            (lens[at], firsts[at]) = (span.len.into(), word(bytes, span.start as usize));
            if let Some(offset) = second(span.len) {
                seconds[at] = word(bytes, span.start as usize + offset as usize);
            }
        }
        for at in (0..BATCH).step_by(8).take(spans.len().div_ceil(8)) {
            let (first, second) =
                (u64x8::from_slice(simd, &firsts[at..at + 8]), u64x8::from_slice(simd, &seconds[at..at + 8]));
            let (value, sound) = kernel(Words { len: i64x8::from_slice(simd, &lens[at..at + 8]), first, second });
            sound.select(value, i64x8::splat(simd, DECLINED)).store_slice(&mut results[at..at + 8]);
        }
        values.extend_from_slice(&results[..spans.len()]);
    }
    values
}

/// The first `len` (1 to 8) digit values, behind leading zeros.
#[inline(always)]
fn aligned<S: Simd>(digits: u64x8<S>, len: i64x8<S>) -> u64x8<S> {
    digits << ((-len << 3) & 63).bitcast::<u64x8<S>>()
}

/// Zero where every byte is a digit value.
#[inline(always)]
pub fn strays<S: Simd>(digits: u64x8<S>) -> u64x8<S> {
    digits.bitcast::<u8x64<S>>().saturating_sub(9).bitcast()
}

/// The four numbers of two digits in each word.
#[inline(always)]
fn pairs<S: Simd>(digits: u64x8<S>) -> u64x8<S> {
    ((digits.bitcast::<u16x32<S>>() * (10 << 8 | 1)) >> 8).bitcast()
}

/// The two numbers of four digits in each word of pairs.
#[inline(always)]
fn fours<S: Simd>(pairs: u64x8<S>) -> u64x8<S> {
    ((pairs.bitcast::<u32x16<S>>() * (100 << 16 | 1)) >> 16).bitcast()
}

/// The number that each word of digit values spells.
#[inline(always)]
pub fn value<S: Simd>(digits: u64x8<S>) -> u64x8<S> {
    let fours = fours(pairs(digits));
    (fours & 0xffff_ffff) * 10_000 + (fours >> 32)
}

/// Digits, with a fixed number of them after the point.
#[derive(Clone, Copy)]
pub struct Number {
    /// The digits after the point, up to 7. With none there is no point.
    pub fraction: u32,
    pub point: u8,
    /// Whether a minus and up to 16 characters are read, rather than up to 8. That takes twice as long.
    pub general: bool,
}

impl Number {
    /// The shape of a value.
    pub fn of(text: &[u8], point: u8) -> Self {
        let fraction = text.iter().rev().position(|&byte| byte == point).unwrap_or(0) as u32;
        Self { fraction, point, general: text.len() > 8 || text.first() == Some(&b'-') }
    }

    /// Each value without its point, if it lies from `least` to `most`.
    pub fn read(self, texts: &Texts, least: i64, most: i64) -> Vec<i64> {
        dispatch!(Level::new(), simd => self.read_with(simd, texts, least, most))
    }

    #[inline(always)]
    fn read_with<S: Simd>(self, simd: S, texts: &Texts, least: i64, most: i64) -> Vec<i64> {
        let shortest = i64::from(self.fraction) + 1;
        if !self.general {
            return run(
                simd,
                texts,
                |_| None,
                #[inline(always)]
                |Words { len, first, .. }| {
                    let (size, strays) = self.last_eight(aligned(first ^ ZEROS, len));
                    let value: i64x8<S> = size.bitcast();
                    (value, strays.simd_eq(0) & !(len.simd_lt(shortest) | len.simd_gt(8) | value.simd_gt(most)))
                },
            );
        }
        let power: u32 = if self.fraction == 0 { 100_000_000 } else { 10_000_000 };
        run(
            simd,
            texts,
            |len| Some(len.saturating_sub(8)),
            #[inline(always)]
            |Words { len, first, second }| {
                // A minus becomes a leading zero.
                let (minus, long) = ((first & 0xff).simd_eq(u64::from(b'-')), len.simd_gt(8));
                let head = aligned(minus.select((first ^ ZEROS) & !0xff, first ^ ZEROS), len);
                let (high, low) = (long.select(head, u64x8::splat(simd, 0)), long.select(second ^ ZEROS, head));
                let (low, low_strays) = self.last_eight(low);
                let size: i64x8<S> = ((value(high) & 0xffff_ffff) * u64::from(power) + low).bitcast();
                let value = minus.select(-size, size);
                let misfit = len.simd_lt(shortest) | len.simd_gt(16) | (minus & len.simd_eq(1));
                (value, (low_strays | strays(high)).simd_eq(0) & !(misfit | value.simd_lt(least) | value.simd_gt(most)))
            },
        )
    }

    /// The number in a value's last eight characters, and zero if they have this shape.
    #[inline(always)]
    fn last_eight<S: Simd>(self, digits: u64x8<S>) -> (u64x8<S>, u64x8<S>) {
        if self.fraction == 0 {
            return (value(digits), strays(digits));
        }
        // The point becomes a zero, and the digits before it move up over it.
        let at = 56 - 8 * self.fraction.min(7);
        let digits = digits ^ u64::from(self.point ^ b'0') << at;
        let whole = digits & ((1 << at) - 1);
        (value((digits ^ whole) | whole << 8), strays(digits) | (digits & 0xff << at))
    }
}

/// A date of ten characters, with four digits for the year and two each for the month and the day.
#[derive(Clone, Copy)]
pub struct Date {
    order: DateOrder,
    separator: u8,
}

impl Date {
    /// The shape that a value has if it is a date in this order, or one that starts with the year.
    pub fn of(text: &[u8], order: DateOrder) -> Option<Self> {
        match *text {
            [_, _, _, _, separator @ (b'-' | b'/' | b'.'), ..] => {
                Some(Self { order: DateOrder::YearMonthDay, separator })
            }
            [_, _, separator @ (b'-' | b'/' | b'.'), ..] if order != DateOrder::YearMonthDay => {
                Some(Self { order, separator })
            }
            _ => None,
        }
    }

    /// Each value as days. The 29th of February is declined, which keeps leap years out of the kernel.
    pub fn read(self, texts: &Texts) -> Vec<i64> {
        dispatch!(Level::new(), simd => run(simd, texts, |_| Some(2), #[inline(always)] |words| self.days(words)))
    }

    #[inline(always)]
    fn days<S: Simd>(self, Words { len, first, second }: Words<S>) -> (i64x8<S>, mask64x8<S>) {
        // The separators, and the digits as `yyyymmdd`.
        let (marks, text) = match self.order {
            DateOrder::YearMonthDay => {
                (first >> 32, (first & 0xffff_ffff) | (second << 8 & 0xffff << 32) | (second & 0xffff << 48))
            }
            DateOrder::MonthDayYear => (first >> 16, second >> 32 | (first & 0xffff) << 32 | (first >> 24) << 48),
            DateOrder::DayMonthYear => (first >> 16, second >> 32 | (first << 8 & 0xffff << 32) | first << 48),
        };
        let (digits, mark) = (text ^ ZEROS, u64::from(self.separator));
        let shaped = (strays(digits) | ((marks & 0xff00_00ff) ^ (mark | mark << 24))).simd_eq(0) & len.simd_eq(10);
        let (low, high) = pairs(digits).bitcast::<u32x16<S>>().split();
        let (year, date): (u32x8<S>, u32x8<S>) = low.deinterleave(high);
        let (year, month, day): (i32x8<S>, i32x8<S>, i32x8<S>) =
            (((year * (100 << 16 | 1)) >> 16).bitcast(), (date & 0xffff).bitcast(), (date >> 16).bitcast());
        // These are the steps of `calendar::days` and `calendar::checked_days`.
        let longest = month.simd_eq(2).select(i32x8::splat(len.simd, 28), (month ^ (month >> 3)) | 30);
        let unsound = year.simd_eq(0) | month.simd_eq(0) | month.simd_gt(12) | day.simd_eq(0) | day.simd_gt(longest);
        let early = month.simd_lt(3);
        let (year, month) = (early.select(year - 1, year), early.select(month + 12, month));
        let century = (year * 5243) >> 19;
        let days = ((year * 1461) >> 2) - century + (century >> 2) + ((month * 979 - 2919) >> 5) + day;
        let (low, high) = unsound.select(i32x8::splat(len.simd, -1), days).widen();
        let days = low.combine(high);
        (days + (calendar::days(1, 1, 1) - 307), shaped & days.simd_gt(0))
    }
}

/// A few values from all over a column, none of them empty.
pub fn sample(texts: &Texts) -> impl Iterator<Item = &[u8]> {
    let spans = texts.spans().iter().step_by(texts.len() / 12 + 1);
    spans.filter(|span| span.len > 0).map(|span| &texts.bytes()[span.range()])
}

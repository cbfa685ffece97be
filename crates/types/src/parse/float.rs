//! Reads a column of floats that have no exponent: their digits, and then their rounding, in vectors.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32, u8x64, u64x8};

use super::batch::{strays, value};
use crate::decimal::float_power;
use crate::vectors::has_fused_multiply_add;
use crate::{Span, Texts};

/// Stands for a value that is left to the slower kernels.
pub const DECLINED: f64 = f64::INFINITY;

/// The values that are loaded before any is read.
const BATCH: usize = 64;

/// The most digits after the point. A float holds the powers of ten up to this one exactly.
const MOST_FRACTION: u8 = 22;

/// Each value that is an optional minus and 22 digits at most, with any point, rounded to a single or a double.
pub fn read(texts: &Texts, point: u8, single: bool) -> Vec<f64> {
    if !has_fused_multiply_add() {
        return vec![DECLINED; texts.len()];
    }
    dispatch!(Level::new(), simd => read_with(simd, texts, point, single))
}

#[inline(always)]
fn read_with<S: Simd>(simd: S, texts: &Texts, point: u8, single: bool) -> Vec<f64> {
    let (bytes, mut values) = (texts.bytes(), Vec::with_capacity(texts.len()));
    let (mut digits, mut eights, mut sizes) = ([[0; 32]; BATCH], [[0; 4]; BATCH], [0.0; BATCH]);
    let (mut minuses, mut fractions) = ([false; BATCH], [0; BATCH]);
    for spans in texts.spans().chunks(BATCH) {
        for (at, &span) in spans.iter().enumerate().take(BATCH) {
            (minuses[at], fractions[at]) = load(simd, bytes, span, point, &mut digits[at]).unwrap_or((false, u8::MAX));
        }
        for (digits, eights) in
            digits.as_flattened().chunks_exact(64).zip(eights.as_flattened_mut().chunks_exact_mut(8))
        {
            let digits: u64x8<S> = u8x64::from_slice(simd, digits).bitcast();
            strays(digits).simd_eq(0).select(value(digits), u64x8::splat(simd, u64::MAX)).store_slice(eights);
        }
        for at in 0..BATCH {
            let [excess, top, high, low] = eights[at];
            let (size, is_sure) = quotient([top, high, low].map(|eight| f64::from(eight as i32)), fractions[at]);
            // A double that is halfway between two singles no longer tells which of them is nearer.
            let is_sure = is_sure & !(single & (size.to_bits() << 35 == 1 << 63));
            let size = if single { f64::from(size as f32) } else { size };
            let fits = (excess == 0) & (top < 1_000_000) & (high | low != u64::MAX) & (fractions[at] <= MOST_FRACTION);
            let value = f64::from_bits(size.to_bits() | u64::from(minuses[at]) << 63);
            sizes[at] = if fits & is_sure { value } else { DECLINED };
        }
        values.extend_from_slice(&sizes[..spans.len()]);
    }
    values
}

/// Puts a value's characters, but for its minus and its point, behind leading zeros as digit values. Returns whether
/// it has a minus, and how many characters follow the point.
#[inline(always)]
fn load<S: Simd>(simd: S, bytes: &[u8], span: Span, point: u8, digits: &mut [u8; 32]) -> Option<(bool, u8)> {
    let window: &[u8; 33] = bytes.get(..span.range().end)?.last_chunk()?;
    let minus = bytes.get(span.start as usize) == Some(&b'-');
    let len = Some(span.len.wrapping_sub(minus.into())).filter(|&len| len < 32)?;
    let (own, before) = (u8x32::from_slice(simd, &window[1..]), u8x32::from_slice(simd, &window[..32]));
    let points = own.simd_eq(point).to_bitmask() as u32 & !(u32::MAX >> len);
    let (after, count) = (points.leading_zeros() as u8, len as u8 - u8::from(points != 0));
    let from_end = u8x32::from_slice(simd, &std::array::from_fn::<u8, 32, _>(|at| 31 - at as u8));
    let closed_up = from_end.simd_lt(after).select(own, before) ^ b'0';
    from_end.simd_lt(count).select(closed_up, u8x32::splat(simd, 0)).store_slice(digits);
    (count > 0).then_some((minus, after % 32))
}

/// The number of three groups of eight digits over a power of ten, and whether that is surely the nearest float.
///
/// A fused multiply-add gives exactly what a product's rounding lost, so the quotient is known to about twice a float's
/// bits. That falls short only next to a tie.
#[inline(always)]
fn quotient([top, high, low]: [f64; 3], power: u8) -> (f64, bool) {
    let (upper, divisor) = (top * 1e8 + high, float_power(power.into()));
    let (units, reciprocal) = (upper.mul_add(1e8, low), 1.0 / divisor);
    let (lost, rough) = (upper.mul_add(1e8, -units) + low, units * reciprocal);
    let error = (rough.mul_add(-divisor, units) + lost) * reciprocal;
    let (one, other) = (error.mul_add(1.0 - 1e-9, rough), error.mul_add(1.0 + 1e-9, rough));
    (one, one == other)
}

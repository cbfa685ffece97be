//! Reads a column of floats that have no exponent: their digits in vectors, and then each rounded by one product.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32, u8x64, u64x8};

use super::batch::{strays, value};
use crate::{Span, Texts};

/// Stands for a value that is left to the slower kernels.
pub const DECLINED: f64 = f64::INFINITY;

/// The values that are loaded before any is read.
const BATCH: usize = 64;

/// Each value that is an optional minus and about nineteen digits at most, with any point, rounded to so many bits.
pub fn read(texts: &Texts, point: u8, bits: u32) -> Vec<f64> {
    dispatch!(Level::new(), simd => read_with(simd, texts, point, bits))
}

#[inline(always)]
fn read_with<S: Simd>(simd: S, texts: &Texts, point: u8, bits: u32) -> Vec<f64> {
    let (bytes, mut values) = (texts.bytes(), vec![DECLINED; texts.len()]);
    let (mut digits, mut shapes, mut eights) = ([[0; 32]; BATCH], [None; BATCH], [[0; 4]; BATCH]);
    for (spans, values) in texts.spans().chunks(BATCH).zip(values.chunks_mut(BATCH)) {
        for ((&span, digits), shape) in spans.iter().zip(&mut digits).zip(&mut shapes) {
            *shape = load(simd, bytes, span, point, digits);
        }
        for (digits, eights) in
            digits.as_flattened().chunks_exact(64).zip(eights.as_flattened_mut().chunks_exact_mut(8))
        {
            let digits: u64x8<S> = u8x64::from_slice(simd, digits).bitcast();
            strays(digits).simd_eq(0).select(value(digits), u64x8::splat(simd, u64::MAX)).store_slice(eights);
        }
        for ((value, shape), &[excess, top, high, low]) in values.iter_mut().zip(&shapes).zip(&eights) {
            if let Some((minus, fraction)) = *shape
                && (excess == 0) & (top < 1844) & (high | low != u64::MAX)
                && let Some(size) = quotient((top * 100_000_000 + high) * 100_000_000 + low, fraction, bits)
            {
                *value = f64::from_bits(size.to_bits() | u64::from(minus) << 63);
            }
        }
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

/// For each power of ten, a number of bits, and its reciprocal with 63 more than those after the point.
const RECIPROCALS: [(u32, u64); 20] = {
    let (mut table, mut at) = ([(0, 0); 20], 0);
    while at < table.len() {
        let power = 10_u64.pow(at as u32);
        let bits = 64 - (power - 1).leading_zeros();
        table[at] = (bits, ((1_u128 << (63 + bits)) / power as u128) as u64);
        at += 1;
    }
    table
};

/// `units` over a power of ten, as Eisel and Lemire find it. The product is too small by less than 4, which matters
/// only next to a tie.
#[inline(always)]
fn quotient(units: u64, power: u8, bits: u32) -> Option<f64> {
    let &(power_bits, reciprocal) = RECIPROCALS.get(usize::from(power))?;
    let product = ((u128::from(units.wrapping_shl(units.leading_zeros())) * u128::from(reciprocal)) >> 64) as u64;
    let (shift, dropped) = (1 - (product >> 63) as u32, 64 - bits);
    let (product, half) = (product << shift, 1 << (dropped - 1));
    let rest = product & (2 * half - 1);
    let mantissa = (product >> dropped) + u64::from(rest > half);
    let unit = f64::from_bits(u64::from(1024 + dropped - shift - units.leading_zeros() - power_bits) << 52);
    (half.wrapping_sub(rest) >= 4).then_some(mantissa as i64 as f64 * unit)
}

//! Doubles the qualifiers in a value, or makes them single again, where the qualifier is one byte.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};
use rowmill_types::vectors::{first, vector};

/// How far past the end of a value, and of its copy, the kernels may reach.
pub const REACH: usize = 64;

/// Each bit becomes the parity of the bits up to and including it.
#[inline(always)]
pub fn prefix_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, distance| bits ^ (bits << distance))
}

/// Whether the processor picks bytes out of a whole vector in one step.
#[inline(always)]
pub fn picks_at_once<S: Simd>() -> bool {
    size_of::<S::u8s>() == 64
}

/// Writes the bytes that have a bit in `kept`, and returns how many they are.
#[inline(always)]
fn pick<S: Simd>(bytes: u8x64<S>, kept: u64, room: &mut [u8]) -> usize {
    bytes.compress(mask8x64::from_bitmask(bytes.simd, kept)).store_slice(&mut room[..REACH]);
    kept.count_ones() as usize
}

/// Copies the first `len` bytes of `value` with each qualifier twice, and returns the copy's length.
#[inline(always)]
pub fn double<S: Simd>(simd: S, value: &[u8], len: usize, qualifier: u8, room: &mut [u8]) -> usize {
    const EVEN: u64 = u64::MAX / 3;
    let (mut from, mut to) = (0, 0);
    while from < len {
        let (bytes, left) = (vector(simd, value, from), (len - from).min(REACH));
        from += REACH;
        if !picks_at_once::<S>() && first(bytes.simd_eq(qualifier).to_bitmask(), left) == 0 {
            bytes.store_slice(&mut room[to..to + REACH]);
            to += left;
            continue;
        }
        let (low, high) = bytes.interleave(bytes);
        for (twice, len) in [(low, 2 * left), (high, (2 * left).saturating_sub(REACH))] {
            to += pick(twice, first(twice.simd_eq(qualifier).to_bitmask() | EVEN, len), &mut room[to..]);
        }
    }
    to
}

/// Copies the first `len` bytes of `value` without every second qualifier, and returns the copy's length.
#[inline(always)]
pub fn halve<S: Simd>(simd: S, value: &[u8], len: usize, qualifier: u8, room: &mut [u8]) -> usize {
    let (mut from, mut to, mut odd) = (0, 0, 0_u64);
    while from < len {
        let bytes = vector(simd, value, from);
        let qualifiers = bytes.simd_eq(qualifier).to_bitmask();
        odd = prefix_parity(qualifiers) ^ (odd >> 63).wrapping_neg();
        to += pick(bytes, first(!qualifiers | odd, len - from), &mut room[to..]);
        from += REACH;
    }
    to
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn both_ways_agree_with_replacing(single in "(a{0,70}|é|'{1,70}|'){0,6}", after in "['a]{64}") {
            let (doubled, mut room) = (single.replace('\'', "''"), [0; 1024]);
            for level in [Level::baseline(), Level::new()] {
                let [from_single, from_doubled] = [&single, &doubled].map(|value| format!("{value}{after}").into_bytes());
                let len = dispatch!(level, simd => double(simd, &from_single, single.len(), b'\'', &mut room));
                prop_assert_eq!(&room[..len], doubled.as_bytes());
                let len = dispatch!(level, simd => halve(simd, &from_doubled, doubled.len(), b'\'', &mut room));
                prop_assert_eq!(&room[..len], single.as_bytes());
            }
        }
    }
}

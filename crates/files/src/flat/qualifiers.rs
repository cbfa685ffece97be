//! Doubles the qualifiers in a value, or makes them single again, where the qualifier is one byte.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

/// How far past the end of a value, and of its copy, [`copy`] may reach.
pub const REACH: usize = 64;

/// Copies the first `len` bytes of `value` with `TO` qualifiers for every `FROM`, and returns the copy's length.
#[inline(always)]
pub fn copy<S: Simd, const FROM: usize, const TO: usize>(
    simd: S,
    value: &[u8],
    len: usize,
    qualifier: u8,
    room: &mut [u8],
) -> usize {
    let (mut from, mut to) = (0, 0);
    while from < len {
        let (vector, left) = (u8x64::from_slice(simd, &value[from..from + REACH]), (len - from).min(REACH));
        vector.store_slice(&mut room[to..to + REACH]);
        let run = left.min(vector.simd_eq(qualifier).to_bitmask().trailing_zeros() as usize);
        room[to + run..to + run + TO].fill(qualifier);
        let found = usize::from(run < left);
        (from, to) = (from + run + found * FROM, to + run + found * TO);
    }
    to
}

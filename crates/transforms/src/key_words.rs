//! Reads encoded keys a few words at a time, with no branch on their lengths.

/// The most words that are read at once. The padding of a column of keys covers them.
pub const WORDS: usize = 4;
/// The same in bytes.
pub const BYTES: usize = 8 * WORDS;

/// The first `N` words of `bytes`, the first byte being the lowest.
#[inline(always)]
fn load<const N: usize>(bytes: &[u8]) -> [u64; N] {
    let words = &bytes[..8 * N].as_chunks().0[..N];
    std::array::from_fn(|at| u64::from_le_bytes(words[at]))
}

/// `N` words in which the first `len` bytes are set.
#[inline(always)]
pub fn mask<const N: usize>(len: usize) -> [u64; N] {
    static MASKS: [[u8; BYTES]; 2] = [[0xff; BYTES], [0; BYTES]];
    load(&MASKS.as_flattened()[BYTES - len.min(BYTES)..])
}

/// The first `N` words of the `len` bytes that `from` starts with, padded with zeros.
#[inline(always)]
pub fn words<const N: usize>(from: &[u8], len: usize) -> [u64; N] {
    let (words, mask) = (load::<N>(from), mask::<N>(len));
    std::array::from_fn(|at| words[at] & mask[at])
}

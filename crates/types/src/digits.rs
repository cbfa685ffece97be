//! Reads and writes eight decimal digits at once in a 64-bit word. The first digit is the lowest byte.

/// Eight ASCII zeros.
pub const ZEROS: u64 = 0x3030_3030_3030_3030;

/// The eight bytes at `at`. Text is padded, so they are there.
#[inline(always)]
pub fn word(bytes: &[u8], at: usize) -> u64 {
    bytes.get(at..at + 8).and_then(|bytes| bytes.try_into().ok()).map_or(0, u64::from_le_bytes)
}

/// The first `len` (0 to 8) characters of `word` as digit values, behind leading zeros.
#[inline(always)]
pub fn align(word: u64, len: u32) -> u64 {
    (word ^ ZEROS).unbounded_shl(64_u32.wrapping_sub(len.wrapping_mul(8)))
}

/// The top bit of each byte that is not a digit value. A byte after one above 137 may be marked too.
#[inline(always)]
pub fn strays(digits: u64) -> u64 {
    (digits.wrapping_add(0x7676_7676_7676_7676) | digits) & 0x8080_8080_8080_8080
}

/// Each byte joined with the next into a number of two digits.
#[inline(always)]
pub fn pairs(digits: u64) -> u64 {
    digits.wrapping_mul(10).wrapping_add(digits >> 8)
}

/// The number that eight digit values spell.
#[inline(always)]
pub fn value(digits: u64) -> u64 {
    let twos = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The eight digit values of a number below 100,000,000.
#[inline(always)]
pub fn spell(value: u32) -> u64 {
    let fours = u64::from(value / 10_000) | u64::from(value % 10_000) << 32;
    let high = (fours.wrapping_mul(10_486) >> 20) & 0x0000_007f_0000_007f;
    spell_pairs(high | (fours.wrapping_sub(100 * high)) << 16)
}

/// The digit values of four numbers below 100, each in 16 bits.
#[inline(always)]
pub fn spell_pairs(twos: u64) -> u64 {
    let tens = (twos.wrapping_mul(103) >> 10) & 0x000f_000f_000f_000f;
    tens | (twos.wrapping_sub(10 * tens)) << 8
}

/// [`spell`] for many numbers at once. Each step fills whole vectors with the narrowest lanes that it can use.
#[inline(always)]
pub fn spell_all<const N: usize>(values: &[u32; N]) -> [u64; N] {
    let mut fours = [[0_u16; 2]; N];
    for (fours, value) in fours.iter_mut().zip(values) {
        *fours = [(value / 10_000) as u16, (value % 10_000) as u16];
    }
    spell_fours(&fours)
}

/// The digit values of pairs of numbers below 10,000.
#[inline(always)]
pub fn spell_fours<const N: usize>(fours: &[[u16; 2]; N]) -> [u64; N] {
    let mut twos = [[[0_u16; 2]; 2]; N];
    for (twos, four) in twos.as_flattened_mut().iter_mut().zip(fours.as_flattened()) {
        *twos = [four / 100, four % 100];
    }
    for two in twos.as_flattened_mut().as_flattened_mut() {
        *two = (*two / 10) | (*two % 10) << 8;
    }
    let mut digits = [0; N];
    for (digits, &[[a, b], [c, d]]) in digits.iter_mut().zip(&twos) {
        *digits = u64::from(a) | u64::from(b) << 16 | u64::from(c) << 32 | u64::from(d) << 48;
    }
    digits
}

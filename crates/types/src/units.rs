//! Counts text in UTF-16 units, as SSIS does.

/// The UTF-16 units of the character that this byte of UTF-8 starts, or 0 if it starts none.
#[inline(always)]
pub fn units_of_byte(byte: u8) -> usize {
    usize::from(byte & 0xc0 != 0x80) + usize::from(byte >= 0xf0)
}

/// The sum of [`units_of_byte`] over eight bytes.
#[inline(always)]
pub fn units_of_word(bytes: [u8; 8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let word = u64::from_le_bytes(bytes);
    let (starts, pairs) = (!word >> 7 | word >> 6, word >> 7 & word >> 6 & word >> 5 & word >> 4);
    (((starts & ONES) + (pairs & ONES)).wrapping_mul(ONES) >> 56) as usize
}

/// The length of text as SSIS counts it. `ascii` promises that it is ASCII.
#[inline(always)]
pub fn units(value: &[u8], ascii: bool) -> usize {
    if ascii {
        return value.len();
    }
    let (words, rest) = value.as_chunks();
    let Some(&last) = value.last_chunk() else { return rest.iter().map(|&byte| units_of_byte(byte)).sum() };
    // The bytes of the last word that are counted already become zeros, which count one each.
    let counted = 8 - rest.len();
    let last = u64::from_le_bytes(last).unbounded_shr(8 * counted as u32).to_le_bytes();
    words.iter().map(|&word| units_of_word(word)).sum::<usize>() + units_of_word(last) - counted
}

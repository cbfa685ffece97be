//! Sorts entries by their digits, which takes a few passes where comparing would take one for every bit.

/// The low bits of an entry, which hold the number of its row.
pub const ROW_BITS: u32 = 32;
/// So few entries are left to insertion.
const FEW: usize = 16;
/// The counts of a wider digit would crowd the nearest cache.
const MOST_BITS: u32 = 12;

/// Sorts entries whose row numbers ascend. `scratch` is at least as long.
pub fn sort(entries: &mut [u128], scratch: &mut [u128]) {
    if entries.is_sorted() {
        return;
    }
    if entries.len() > FEW {
        spread(entries, scratch);
    }
    for next in 1..entries.len() {
        let (entry, mut at) = (entries[next], next);
        while at > 0 && entries[at - 1] > entry {
            entries[at] = entries[at - 1];
            at -= 1;
        }
        entries[at] = entry;
    }
}

/// Brings each entry within [`FEW`] of its place, by the first digit in which any differ, and so on.
fn spread(entries: &mut [u128], scratch: &mut [u128]) {
    let differs = entries.iter().fold(0, |differs, entry| differs | (entry ^ entries[0]));
    if differs >> ROW_BITS == 0 {
        return;
    }
    let bits = MOST_BITS.min(entries.len().ilog2() + 1);
    let (shift, mut ends) = (differs.ilog2() + 1 - bits, vec![0_u32; 1 << bits]);
    let digit = |entry: u128| (entry >> shift) as usize & ((1 << bits) - 1);
    entries.iter().for_each(|&entry| ends[digit(entry)] += 1);
    let mut total = 0;
    ends.iter_mut().for_each(|count| total += std::mem::replace(count, total));
    for &entry in &*entries {
        let end = &mut ends[digit(entry)];
        scratch[*end as usize] = entry;
        *end += 1;
    }
    entries.copy_from_slice(&scratch[..entries.len()]);
    let mut start = 0;
    for end in ends.into_iter().map(|end| end as usize) {
        if end - start > FEW {
            spread(&mut entries[start..end], scratch);
        }
        start = end;
    }
}

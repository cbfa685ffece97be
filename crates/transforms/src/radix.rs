//! Sorts integers by their digits, which takes a few passes where comparing would take one for every bit.

use std::ops::{BitOr, BitXor, Shr};

/// So few entries are left to insertion.
const FEW: usize = 16;
/// The counts of a wider digit would crowd the nearest cache.
const MOST_BITS: u32 = 12;

/// An unsigned integer.
pub trait Entry:
    Copy + Ord + Default + Into<u128> + BitOr<Output = Self> + BitXor<Output = Self> + Shr<u32, Output = Self>
{
    /// Whether its bits are those of numbers, which use them all. The bytes of text take few of their values.
    const DENSE: bool;
}

impl Entry for u64 {
    const DENSE: bool = true;
}

impl Entry for u128 {
    const DENSE: bool = false;
}

/// One pass of a counting sort: calls `put` with each item in turn and its place in the order of the digits.
/// `ends` has a zero for each digit, and is left with the place where that digit's items end.
#[inline(always)]
pub fn distribute<T: Copy>(items: &[T], ends: &mut [u32], digit: impl Fn(T) -> usize, mut put: impl FnMut(T, usize)) {
    items.iter().for_each(|&item| ends[digit(item)] += 1);
    let mut total = 0;
    ends.iter_mut().for_each(|count| total += std::mem::replace(count, total));
    for &item in items {
        let end = &mut ends[digit(item)];
        let place = *end;
        *end += 1;
        put(item, place as usize);
    }
}

/// Sorts entries whose low `row_bits` ascend already. `scratch` is at least as long.
pub fn sort<T: Entry>(entries: &mut [T], scratch: &mut [T], row_bits: u32) {
    if entries.is_sorted() {
        return;
    }
    if entries.len() > FEW {
        spread(entries, scratch, row_bits);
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

/// Brings each entry within [`FEW`] of its place, by the first digits in which any differ, and so on.
fn spread<T: Entry>(entries: &mut [T], scratch: &mut [T], row_bits: u32) {
    let differs: u128 = entries.iter().fold(T::default(), |differs, &entry| differs | (entry ^ entries[0])).into();
    if differs >> row_bits == 0 {
        return;
    }
    match T::DENSE {
        true => by_two_digits(entries, scratch, row_bits, differs.ilog2() + 1),
        false => by_one_digit(entries, scratch, row_bits, differs.ilog2() + 1),
    }
}

/// Copies entries in the order of their `bits` above `shift`, and tells where each digit's end.
fn pass<T: Entry>(from: &[T], to: &mut [T], shift: u32, bits: u32) -> Vec<u32> {
    let (mut ends, digit) = (vec![0; 1 << bits], |entry: T| (entry >> shift).into() as usize & ((1 << bits) - 1));
    distribute(from, &mut ends, digit, |entry, place| to[place] = entry);
    ends
}

/// The entries agree from bit `top` up.
fn by_one_digit<T: Entry>(entries: &mut [T], scratch: &mut [T], row_bits: u32, top: u32) {
    let bits = MOST_BITS.min(entries.len().ilog2() + 1);
    let ends = pass(entries, scratch, top.saturating_sub(bits), bits);
    entries.copy_from_slice(&scratch[..entries.len()]);
    let mut start = 0;
    for end in ends.into_iter().map(|end| end as usize) {
        if end - start > FEW {
            spread(&mut entries[start..end], scratch, row_bits);
        }
        start = end;
    }
}

/// The two digits have several values for each entry, so that insertion seldom has to move one.
fn by_two_digits<T: Entry>(entries: &mut [T], scratch: &mut [T], row_bits: u32, top: u32) {
    let bits = MOST_BITS.min(entries.len().ilog2() / 2 + 3);
    let shift = top.saturating_sub(2 * bits);
    pass(entries, scratch, shift, bits);
    pass(&scratch[..entries.len()], entries, shift + bits, bits);
    let mut start = 0;
    while start + FEW < entries.len() {
        let first = entries[start];
        let ties = |entry: T| (entry ^ first) >> shift == T::default();
        if ties(entries[start + FEW]) {
            let len = entries[start..].iter().take_while(|&&entry| ties(entry)).count();
            spread(&mut entries[start..start + len], scratch, row_bits);
            start += len;
        } else {
            start += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    const ROW_BITS: u32 = 12;

    /// Numbers that differ only in a few stretches of their bits, so that many tie for one pass or for all.
    fn numbers() -> impl Strategy<Value = Vec<u128>> {
        let mask = vec((0..128_u32, 0..24_u32), 0..4)
            .prop_map(|stretches| stretches.iter().fold(0_u128, |mask, (at, len)| mask | ((1 << len) - 1) << at));
        (mask, any::<u128>(), vec(any::<u128>(), 0..1500))
            .prop_map(|(mask, base, numbers)| numbers.iter().map(|number| base ^ (number & mask)).collect())
    }

    fn check<T: Entry + std::fmt::Debug>(mut entries: Vec<T>) {
        let (mut expected, mut scratch) = (entries.clone(), entries.clone());
        expected.sort();
        sort(&mut entries, &mut scratch, ROW_BITS);
        assert_eq!(entries, expected);
    }

    proptest! {
        #![proptest_config(crate::seeded(100))]

        #[test]
        fn it_sorts_as_comparing_does(numbers in numbers()) {
            let entries: Vec<u128> = numbers.iter().zip(0..).map(|(number, row)| number << ROW_BITS | row).collect();
            check(entries.iter().map(|&entry| entry as u64).collect());
            check(entries);
        }

        #[test]
        fn a_pass_is_a_stable_sort_by_the_digit(items in vec(any::<u8>(), 0..200)) {
            let (mut ends, mut placed, mut expected) = ([0; 7], vec![0; items.len()], items.clone());
            distribute(&items, &mut ends, |item| usize::from(item % 7), |item, place| placed[place] = item);
            expected.sort_by_key(|item| item % 7);
            prop_assert_eq!(placed, expected);
            for (end, digit) in ends.into_iter().zip(0..) {
                prop_assert_eq!(end as usize, items.iter().filter(|&item| item % 7 <= digit).count());
            }
        }
    }
}

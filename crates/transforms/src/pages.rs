//! Entries of a few words each, in pages of one size.
//!
//! Fresh memory costs more than filling it does. A vector that doubles leaves behind as much as it holds, in sizes
//! that nothing asks for again. Pages never move, and any table can reuse those that another has freed.

/// The bytes of a page. The allocator wastes one in eight of twice this size.
pub const PAGE_BYTES: usize = 32 << 10;
const PAGE: usize = PAGE_BYTES / 8;

/// Words that are found by a number, the entry. Its owner keeps it under 2^30 words.
#[derive(Default)]
pub struct Pages {
    pages: Vec<Box<[u64]>>,
    /// The words that are taken in the last page.
    used: usize,
    words: usize,
}

impl Pages {
    /// `count` entries that each start as `blank`.
    pub fn repeat(blank: &[u64], count: usize) -> (Self, Vec<u32>) {
        let per_page = (PAGE / blank.len().max(1)).max(1);
        let (mut pages, mut entries) = (Self::default(), Vec::with_capacity(count));
        while entries.len() < count {
            let (first, here) = (pages.pages.len() * PAGE, per_page.min(count - entries.len()));
            entries.extend((0..here).map(|at| (first + at * blank.len()) as u32));
            pages.used = here * blank.len();
            pages.words += pages.used;
            pages.pages.push(blank.repeat(here).into());
        }
        (pages, entries)
    }

    /// The memory that it holds.
    pub fn footprint(&self) -> usize {
        8 * self.words
    }

    /// The words from an entry to the end of its page.
    #[inline(always)]
    pub fn at(&self, entry: u32) -> &[u64] {
        &self.pages[entry as usize / PAGE][entry as usize % PAGE..]
    }

    #[inline(always)]
    pub fn at_mut(&mut self, entry: u32) -> &mut [u64] {
        &mut self.pages[entry as usize / PAGE][entry as usize % PAGE..]
    }

    /// A new entry of `len` words. At least `spare` more follow it, which the next entry may take.
    #[inline(always)]
    pub fn push(&mut self, len: usize, spare: usize) -> u32 {
        if self.used >= PAGE || self.pages.last().is_none_or(|page| self.used + len + spare > page.len()) {
            self.turn(len + spare);
        }
        self.used += len;
        ((self.pages.len() - 1) * PAGE + self.used - len) as u32
    }

    /// The first pages are small, as most tables stay, and an entry that is longer than a page gets its own.
    #[cold]
    fn turn(&mut self, least: usize) {
        let size = self.words.clamp(PAGE / 64, PAGE).max(least);
        self.pages.push(vec![0; size].into());
        (self.used, self.words) = (0, self.words + size);
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn lengths() -> impl Strategy<Value = usize> {
        prop_oneof![4 => 0..40_usize, 1 => PAGE - 6..PAGE + 3, 1 => 0..2 * PAGE]
    }

    proptest! {
        #![proptest_config(crate::seeded(30))]

        #[test]
        fn entries_of_any_length_keep_their_words(
            first in lengths(),
            count in 0..9_usize,
            later in vec(lengths(), 0..30),
        ) {
            let (mut pages, entries) = Pages::repeat(&vec![u64::MAX; first], count);
            let mut entries: Vec<(u32, usize)> = entries.into_iter().map(|entry| (entry, first)).collect();
            prop_assert_eq!(entries.len(), count);
            prop_assert!(entries.iter().all(|&(entry, len)| pages.at(entry)[..len] == vec![u64::MAX; len]));
            for len in later {
                let entry = pages.push(len, 4);
                prop_assert!(pages.at(entry).len() >= len + 4);
                entries.push((entry, len));
            }
            entries.iter().zip(1..).for_each(|(&(entry, len), mark)| pages.at_mut(entry)[..len].fill(mark));
            for (&(entry, len), mark) in entries.iter().zip(1..) {
                prop_assert!(pages.at(entry)[..len] == vec![mark; len]);
            }
        }
    }
}

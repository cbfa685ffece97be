//! A hash table from encoded keys to a few words each, which Aggregate and the search for repeats share.
//!
//! With many keys the time goes on fetching them from memory. So an entry's words and its key lie together, and each
//! step runs over many keys, which lets the fetches overlap. No key begins another, so none needs its length kept.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use rowmill_types::simd::prelude::*;
use rowmill_types::simd::{Level, dispatch, u32x8};
use rowmill_types::{Span, Texts, prefetch};

use crate::key_words::{BYTES, WORDS, mask, words};
use crate::pages::{PAGE_BYTES, Pages};

/// The slots of a bucket, and how many of them may be taken on average.
const SLOTS: usize = 8;
const MOST_TAKEN: usize = 5;
/// The tag of a free slot, which is no key's.
const FREE: u32 = 0;
/// The buckets of a page.
const PAGE: usize = PAGE_BYTES / size_of::<Bucket>();
/// The keys that go through each step together. What was fetched for them stays in the nearest cache.
const STEP: usize = 192;

/// A key among some padded bytes. A table uses only the low half of its hash.
#[derive(Clone, Copy, Default)]
pub struct Key {
    span: Span,
    pub hash: u64,
}

impl Key {
    #[inline(always)]
    fn tag(&self) -> u32 {
        self.hash as u32 | 1
    }
}

/// The keys with their hashes. All that meet in one table need the same hasher.
pub fn hashed(keys: &Texts, hasher: &RandomState) -> Vec<Key> {
    let bytes = keys.bytes();
    let key = |&span: &Span| {
        let (from, len, mut state) = (&bytes[span.start as usize..], span.len as usize, hasher.build_hasher());
        let mut at = 0;
        loop {
            let [a, b, c, d] = words::<WORDS>(&from[at..], len - at).map(u128::from);
            state.write_u128(b << 64 | a);
            state.write_u128(d << 64 | c);
            at += BYTES;
            if at >= len {
                break;
            }
        }
        Key { span, hash: state.finish() }
    };
    keys.spans().iter().map(key).collect()
}

/// What became of some keys.
pub struct Added {
    /// Each key's entry among the words.
    pub entries: Vec<u32>,
    /// The positions of the keys that were new.
    pub new: Vec<u32>,
}

/// One line of the cache, which is searched without a branch. Its slots are taken from the first on, and a key that
/// finds none free goes on to the next bucket.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Bucket {
    tags: [u32; SLOTS],
    entries: [u32; SLOTS],
}

impl Bucket {
    /// A bit for each slot that has this tag.
    #[inline(always)]
    fn with<S: Simd>(&self, simd: S, tag: u32) -> u64 {
        u32x8::from_slice(simd, &self.tags).simd_eq(tag).to_bitmask()
    }
}

/// Buckets in the order of their tags, in pages for the same reason that entries are.
struct Buckets {
    pages: Vec<Box<[Bucket]>>,
    len: usize,
}

impl Buckets {
    /// `len` buckets with the slots of `old`. That takes one sweep, in which the new pages replace the old.
    fn new(len: usize, old: Vec<Box<[Bucket]>>) -> Self {
        let (mut new, mut taken) = (Self { pages: vec![Box::default(); len.div_ceil(PAGE)], len }, vec![0_u8; len]);
        for page in old {
            for Bucket { tags, entries } in &page {
                for (&tag, &entry) in tags.iter().zip(entries).take_while(|(tag, _)| **tag != FREE) {
                    let mut at = new.home(tag);
                    while usize::from(taken[at]) == SLOTS {
                        at = new.after(at);
                    }
                    new.make(at / PAGE);
                    new.set(at, taken[at].into(), tag, entry);
                    taken[at] += 1;
                }
            }
        }
        (0..new.pages.len()).for_each(|page| new.make(page));
        new
    }

    #[inline(always)]
    fn make(&mut self, page: usize) {
        if self.pages[page].is_empty() {
            self.pages[page] = vec![Bucket::default(); PAGE.min(self.len - page * PAGE)].into();
        }
    }

    #[inline(always)]
    fn home(&self, tag: u32) -> usize {
        ((u64::from(tag) * self.len as u64) >> 32) as usize
    }

    #[inline(always)]
    fn after(&self, at: usize) -> usize {
        if at + 1 == self.len { 0 } else { at + 1 }
    }

    #[inline(always)]
    fn get(&self, at: usize) -> &Bucket {
        &self.pages[at / PAGE][at % PAGE]
    }

    #[inline(always)]
    fn set(&mut self, at: usize, slot: usize, tag: u32, entry: u32) {
        let bucket = &mut self.pages[at / PAGE][at % PAGE];
        (bucket.tags[slot], bucket.entries[slot]) = (tag, entry);
    }

    #[inline(always)]
    fn fetch(&self, keys: &[Key]) {
        for key in keys {
            prefetch(self.get(self.home(key.tag())));
        }
    }
}

/// The table. Its owner keeps its footprint under 16 GB.
pub struct KeyTable {
    /// The words of a new entry.
    blank: Vec<u64>,
    buckets: Buckets,
    /// The entries, each followed by its key.
    words: Pages,
    len: usize,
}

impl KeyTable {
    /// A table with slots for `expected` keys.
    pub fn new(blank: Vec<u64>, expected: usize) -> Self {
        Self {
            blank,
            buckets: Buckets::new(expected / (MOST_TAKEN - 1) + 1, Vec::new()),
            words: Pages::default(),
            len: 0,
        }
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.len
    }

    /// The memory that it holds, and as much again for it to grow or be copied.
    pub fn footprint(&self) -> usize {
        2 * (size_of::<Bucket>() * self.buckets.len + self.words.footprint())
    }

    pub fn words_mut(&mut self) -> &mut Pages {
        &mut self.words
    }

    pub fn into_words(self) -> Pages {
        self.words
    }

    /// Finds each key's entry, which is made if it is new.
    pub fn add(&mut self, bytes: &[u8], keys: &[Key]) -> Added {
        let mut added = Added { entries: vec![0; keys.len()], new: Vec::with_capacity(keys.len()) };
        dispatch!(Level::new(), simd => match keys.iter().fold(0, |longest, key| key.span.len.max(longest)) {
            ..=8 => self.add_by::<_, 1>(simd, bytes, keys, &mut added),
            9..=16 => self.add_by::<_, 2>(simd, bytes, keys, &mut added),
            _ => self.add_by::<_, WORDS>(simd, bytes, keys, &mut added),
        });
        added
    }

    /// Whether each key is there.
    pub fn contains(&self, bytes: &[u8], keys: &[Key]) -> Vec<bool> {
        let mut found = vec![true; keys.len()];
        dispatch!(Level::new(), simd => for (keys, found) in keys.chunks(STEP).zip(found.chunks_mut(STEP)) {
            let mut missed = [0; STEP];
            self.buckets.fetch(keys);
            for &at in self.guess::<_, WORDS>(simd, bytes, keys, &[], &mut [0; STEP], &mut missed) {
                found[at as usize] = self.search::<_, WORDS>(simd, bytes, &keys[at as usize]).is_ok();
            }
        });
        found
    }

    /// Keys are compared `N` words at a time. Unless that is [`WORDS`], none is longer.
    #[inline(always)]
    fn add_by<S: Simd, const N: usize>(&mut self, simd: S, bytes: &[u8], keys: &[Key], added: &mut Added) {
        let (mut missed, mut later) = ([0; STEP], keys.chunks(STEP));
        self.buckets.fetch(later.next().unwrap_or_default());
        for (step, (keys, entries)) in keys.chunks(STEP).zip(added.entries.chunks_mut(STEP)).enumerate() {
            if self.len + keys.len() > MOST_TAKEN * self.buckets.len {
                let len = (2 * (self.len + keys.len())).div_ceil(MOST_TAKEN);
                self.buckets = Buckets::new(len, std::mem::take(&mut self.buckets.pages));
            }
            for &at in self.guess::<S, N>(simd, bytes, keys, later.next().unwrap_or_default(), entries, &mut missed) {
                let key = &keys[at as usize];
                entries[at as usize] = match self.search::<S, N>(simd, bytes, key) {
                    Ok(entry) => entry,
                    Err((bucket, slot)) => {
                        let entry = self.push::<N>(bytes, key.span);
                        self.buckets.set(bucket, slot, key.tag(), entry);
                        added.new.push((step * STEP) as u32 + at);
                        entry
                    }
                };
            }
        }
    }

    /// Tries for each key the first entry with its tag in its own bucket, and gives the positions of those for which
    /// that is wrong. Whether a key is new cannot be predicted, so nothing here branches on it.
    /// The buckets of the `next` keys are fetched meanwhile.
    #[inline(always)]
    fn guess<'a, S: Simd, const N: usize>(
        &self,
        simd: S,
        bytes: &[u8],
        keys: &[Key],
        next: &[Key],
        entries: &mut [u32],
        missed: &'a mut [u32; STEP],
    ) -> &'a [u32] {
        if self.len == 0 {
            *missed = std::array::from_fn(|at| at as u32);
            return &missed[..keys.len()];
        }
        for (key, entry) in keys.iter().zip(&mut *entries) {
            let bucket = self.buckets.get(self.buckets.home(key.tag()));
            let slots = bucket.with(simd, key.tag());
            // Without the tag, the guess is the table's first entry, which is in the cache.
            *entry =
                std::hint::select_unpredictable(slots == 0, 0, bucket.entries[slots.trailing_zeros() as usize % SLOTS]);
            let words = self.words.at(*entry);
            prefetch(&words[0]);
            prefetch(&words[self.blank.len() + N - 1]);
        }
        let mut count = 0;
        for (at, (key, &entry)) in keys.iter().zip(&*entries).enumerate() {
            self.buckets.fetch(next.get(at..=at).unwrap_or_default());
            missed[count] = at as u32;
            count += usize::from(!self.holds::<N>(entry, bytes, key.span));
        }
        &missed[..count]
    }

    /// The key's entry, or else the bucket and slot that are free for it.
    #[inline(always)]
    fn search<S: Simd, const N: usize>(&self, simd: S, bytes: &[u8], key: &Key) -> Result<u32, (usize, usize)> {
        let mut at = self.buckets.home(key.tag());
        loop {
            let bucket = self.buckets.get(at);
            let (mut slots, free) = (bucket.with(simd, key.tag()), bucket.with(simd, FREE));
            while slots != 0 {
                let entry = bucket.entries[slots.trailing_zeros() as usize];
                if self.holds::<N>(entry, bytes, key.span) {
                    return Ok(entry);
                }
                slots &= slots - 1;
            }
            if free != 0 {
                return Err((at, free.trailing_zeros() as usize));
            }
            at = self.buckets.after(at);
        }
    }

    #[inline(always)]
    fn holds<const N: usize>(&self, entry: u32, bytes: &[u8], key: Span) -> bool {
        let (stored, len) = (self.words.at(entry), key.len as usize);
        let mut at = 0;
        loop {
            let (own, mask) = (words::<N>(&bytes[key.start as usize + at..], len - at), mask::<N>(len - at));
            let stored = &stored[self.blank.len() + at / 8..][..N];
            let same = (0..N).fold(0, |differs, word| differs | ((stored[word] & mask[word]) ^ own[word])) == 0;
            at += 8 * N;
            if N < WORDS || at >= len || !same {
                return same;
            }
        }
    }

    #[inline(always)]
    fn push<const N: usize>(&mut self, bytes: &[u8], key: Span) -> u32 {
        let len = key.len as usize;
        let entry = self.words.push(self.blank.len() + len.div_ceil(8), WORDS);
        let (own, stored) = self.words.at_mut(entry).split_at_mut(self.blank.len());
        if !own.is_empty() {
            own.copy_from_slice(&self.blank);
        }
        let mut at = 0;
        while at < len {
            stored[at / 8..][..N].copy_from_slice(&words::<N>(&bytes[key.start as usize + at..], len - at));
            at += 8 * N;
        }
        self.len += 1;
        entry
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    /// A key that begins no other. Long ones share their first words, and the words are mostly zeros.
    fn key(number: u16, longest: usize) -> Vec<u8> {
        let mut key = vec![0; usize::from(number) % (longest - 2)];
        key.push(1);
        key.extend(number.to_le_bytes());
        key
    }

    proptest! {
        #![proptest_config(crate::seeded(40))]

        #[test]
        fn it_agrees_with_a_map_however_hashes_collide(
            batches in vec((vec(0..900_u16, 0..400), select(&[8, 16, 32, 90][..])), 1..5),
            // With few bits left, tags are equal, buckets overflow, and searches run off the table's end.
            lost_bits in select(&[0, 0xffff_0000, 0x0fff_ffff, u64::MAX][..]),
            blank in vec(any::<u64>(), 0..3),
            expected in prop_oneof![3 => 0..300_usize, 1 => Just(12_000)],
        ) {
            let (mut table, mut map) = (KeyTable::new(blank.clone(), expected), HashMap::new());
            let hasher = RandomState::default();
            for (numbers, longest) in batches {
                let texts: Texts = numbers.iter().map(|&number| key(number, longest)).collect();
                let mut keys = hashed(&texts, &hasher);
                keys.iter_mut().for_each(|key| key.hash |= lost_bits);
                let known: Vec<bool> = texts.iter().map(|key| map.contains_key(key)).collect();
                prop_assert_eq!(table.contains(texts.bytes(), &keys), known);

                let (added, mut new) = (table.add(texts.bytes(), &keys), Vec::new());
                for ((key, &entry), position) in texts.iter().zip(&added.entries).zip(0_u32..) {
                    let words = &mut table.words_mut().at_mut(entry)[..blank.len()];
                    let (first_entry, count) = map.entry(key.to_vec()).or_insert((entry, 0));
                    new.extend((*count == 0).then_some(position));
                    prop_assert_eq!(entry, *first_entry);
                    for (word, blank) in words.iter_mut().zip(&blank) {
                        prop_assert_eq!(*word, blank.wrapping_add(*count));
                        *word = word.wrapping_add(1);
                    }
                    *count += 1;
                }
                prop_assert_eq!((added.new, table.len()), (new, map.len()));
            }
        }
    }
}

//! A hash table from encoded keys to a few words each, which Aggregate and the search for repeats share.
//!
//! With many keys the time goes on fetching them from memory. So an entry's words and its key lie together, and each
//! step runs over many keys, which lets the fetches overlap. No key begins another, so none needs its length kept.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use rowmill_types::{NO_ROW, Span, Texts, prefetch};

use crate::key_words::{BYTES, WORDS, mask, words};

const FREE: u64 = u64::MAX;
/// How many keys ahead a fetch is started.
const AHEAD: usize = 24;

/// A key among some padded bytes. A table uses only the low half of its hash.
#[derive(Clone, Copy, Default)]
pub struct Key {
    span: Span,
    pub hash: u64,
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
    /// Each key's entry, which is where its words start.
    pub entries: Vec<u32>,
    /// The positions of the keys that were new.
    pub new: Vec<u32>,
}

/// The table. Its owner keeps it under 2^32 words.
pub struct KeyTable {
    /// The words of a new entry.
    blank: Vec<u64>,
    /// The low half of a key's hash, above its entry.
    slots: Vec<u64>,
    /// The entries, each followed by its key, and then some room.
    words: Vec<u64>,
    used: usize,
    len: usize,
}

impl KeyTable {
    /// A table with slots for `expected` keys.
    pub fn new(blank: Vec<u64>, expected: usize) -> Self {
        Self { blank, slots: vec![FREE; (2 * expected).next_power_of_two()], words: Vec::new(), used: 0, len: 0 }
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.len
    }

    /// The memory that it holds, and would hold while it next grows.
    pub fn footprint(&self) -> usize {
        2 * 8 * (self.slots.len() + self.words.capacity())
    }

    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }

    pub fn into_words(self) -> Vec<u64> {
        self.words
    }

    /// Finds each key's entry, which is made if it is new.
    pub fn add(&mut self, bytes: &[u8], keys: &[Key]) -> Added {
        self.reserve(keys.len());
        match keys.iter().map(|key| key.span.len).max().unwrap_or(0) {
            ..=8 => self.add_by::<1>(bytes, keys),
            9..=16 => self.add_by::<2>(bytes, keys),
            _ => self.add_by::<WORDS>(bytes, keys),
        }
    }

    /// Whether each key is there.
    pub fn contains(&self, bytes: &[u8], keys: &[Key]) -> Vec<bool> {
        let is_there = |(key, likely): (&Key, u32)| {
            let holds = |entry| self.holds::<WORDS>(entry, bytes, key.span);
            likely != NO_ROW && self.slots[self.search(key.hash as u32, holds)] != FREE
        };
        keys.iter().zip(self.likely::<WORDS>(keys)).map(is_there).collect()
    }

    /// Keys are compared `N` words at a time. Unless that is [`WORDS`], none is longer.
    fn add_by<const N: usize>(&mut self, bytes: &[u8], keys: &[Key]) -> Added {
        let (mut entries, mut new) = (self.likely::<N>(keys), Vec::new());
        for (position, (entry, key)) in entries.iter_mut().zip(keys).enumerate() {
            if *entry == NO_ROW || !self.holds::<N>(*entry, bytes, key.span) {
                let at = self.search(key.hash as u32, |entry| self.holds::<N>(entry, bytes, key.span));
                if self.slots[at] == FREE {
                    self.slots[at] = key.hash << 32 | self.used as u64;
                    self.push::<N>(bytes, key.span);
                    new.push(position as u32);
                }
                *entry = self.slots[at] as u32;
            }
        }
        Added { entries, new }
    }

    /// The first entry with each key's hash, or [`NO_ROW`]. Those entries are then on their way into the cache.
    #[inline(always)]
    fn likely<const N: usize>(&self, keys: &[Key]) -> Vec<u32> {
        let fetch = |key: &Key| prefetch(&self.slots[self.home(key.hash as u32)]);
        keys.iter().take(AHEAD).for_each(fetch);
        let likely = |(position, key): (usize, &Key)| {
            keys.get(position + AHEAD).into_iter().for_each(fetch);
            let entry = self.slots[self.search(key.hash as u32, |_| true)] as u32;
            if let Some(words) = self.words.get(entry as usize..).and_then(|words| words.get(..self.blank.len() + N)) {
                [words.first(), words.last()].into_iter().flatten().for_each(prefetch);
            }
            entry
        };
        keys.iter().enumerate().map(likely).collect()
    }

    #[inline(always)]
    fn home(&self, tag: u32) -> usize {
        tag as usize & (self.slots.len() - 1)
    }

    /// The first slot with this tag whose entry passes the test, or the free one where the search ends.
    #[inline(always)]
    fn search(&self, tag: u32, test: impl Fn(u32) -> bool) -> usize {
        let mut at = self.home(tag);
        while self.slots[at] != FREE && !((self.slots[at] >> 32) as u32 == tag && test(self.slots[at] as u32)) {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    #[inline(always)]
    fn holds<const N: usize>(&self, entry: u32, bytes: &[u8], key: Span) -> bool {
        let (stored, len) = (entry as usize + self.blank.len(), key.len as usize);
        let mut at = 0;
        loop {
            let (own, mask) = (words::<N>(&bytes[key.start as usize + at..], len - at), mask::<N>(len - at));
            let stored = &self.words[stored + at / 8..][..N];
            let same = (0..N).fold(0, |differs, word| differs | ((stored[word] & mask[word]) ^ own[word])) == 0;
            at += 8 * N;
            if N < WORDS || at >= len || !same {
                return same;
            }
        }
    }

    #[inline(always)]
    fn push<const N: usize>(&mut self, bytes: &[u8], key: Span) {
        let (stored, len) = (self.used + self.blank.len(), key.len as usize);
        let end = stored + len.div_ceil(8);
        if self.words.len() < end + WORDS {
            self.extend(end + WORDS);
        }
        if !self.blank.is_empty() {
            self.words[self.used..stored].copy_from_slice(&self.blank);
        }
        for at in (0..len).step_by(8 * N) {
            let own = words::<N>(&bytes[key.start as usize + at..], len - at);
            self.words[stored + at / 8..][..N].copy_from_slice(&own);
        }
        (self.used, self.len) = (end, self.len + 1);
    }

    /// Makes room for a few entries, so that no page is touched long before it is needed.
    #[cold]
    fn extend(&mut self, least: usize) {
        self.words.reserve(least - self.words.len());
        self.words.resize(self.words.capacity().min(least + 512), 0);
    }

    /// Keeps the slots at most half full after this many more keys.
    fn reserve(&mut self, more: usize) {
        let size = (2 * (self.len + more)).next_power_of_two();
        if size > self.slots.len() {
            let (mut taken, mut count) = (std::mem::replace(&mut self.slots, vec![FREE; size]), 0);
            // Half of them are free, so a branch on that would be mispredicted.
            for at in 0..taken.len() {
                taken[count] = taken[at];
                count += usize::from(taken[at] != FREE);
            }
            for &slot in &taken[..count] {
                let at = self.search((slot >> 32) as u32, |_| false);
                self.slots[at] = slot;
            }
        }
    }
}

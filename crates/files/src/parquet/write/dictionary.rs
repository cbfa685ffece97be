//! The distinct values of one column in one row group, which every worker shares.

use foldhash::HashMap;

use super::plain;
use crate::parquet::mapping::Form;

/// Stands for a value that has no index yet.
const MISSING: u32 = u32::MAX;
/// Indices have at most 16 bits. A larger table would save little, and miss the cache.
const MAX_ENTRIES: usize = 1 << 16;
/// What the tables take for an entry, besides its value.
const OVERHEAD: usize = 32;

#[derive(Default)]
pub struct Dictionary {
    /// The entries, plainly encoded.
    pub bytes: Vec<u8>,
    pub len: usize,
    /// Whether it has stopped paying, so that all later pages are plain.
    closed: bool,
    words: HashMap<u64, u32>,
    others: HashMap<Box<[u8]>, u32>,
}

impl Dictionary {
    /// The indices of the values as far as it has them, unless it is closed.
    pub fn look_up(&self, values: &[u8], count: usize, form: Form) -> Option<Vec<u32>> {
        if self.closed {
            return None;
        }
        let mut indices = Vec::with_capacity(count);
        plain::each(
            values,
            form,
            #[inline(always)]
            |value| indices.push(self.get(value).unwrap_or(MISSING)),
        );
        Some(indices)
    }

    /// Whether [`Self::complete`] would change anything.
    pub fn lacks_any(indices: &[u32]) -> bool {
        indices.contains(&MISSING)
    }

    /// Adds the values that [`Self::look_up`] missed. It closes instead if nearly all the values are new, or if it
    /// would take over `room` bytes.
    pub fn complete(&mut self, values: &[u8], form: Form, indices: &mut [u32], room: usize) {
        let (len, end) = (self.len, self.bytes.len());
        let most = MAX_ENTRIES.min(len + indices.len() - indices.len() / 8);
        let mut indices = indices.iter_mut();
        plain::each(values, form, |value| {
            if let Some(index) = indices.next().filter(|index| **index == MISSING && !self.closed) {
                *index = self.get(value).unwrap_or_else(|| self.add(value));
                self.closed = self.len > most || self.footprint() > room;
            }
        });
        if self.closed {
            *self = Self { bytes: self.bytes[..end].to_vec(), len, closed: true, ..Self::default() };
        }
    }

    /// The bits in an index, unless it is closed.
    pub fn width(&self) -> Option<u32> {
        (!self.closed).then(|| self.len.next_power_of_two().ilog2().max(1))
    }

    /// About the memory that it takes.
    pub fn footprint(&self) -> usize {
        2 * self.bytes.len() + OVERHEAD * (self.words.len() + self.others.len())
    }

    #[inline(always)]
    fn get(&self, value: &[u8]) -> Option<u32> {
        match word(value) {
            Some(word) => self.words.get(&word).copied(),
            None => self.others.get(value).copied(),
        }
    }

    fn add(&mut self, value: &[u8]) -> u32 {
        let index = self.len as u32;
        match word(value) {
            Some(word) => self.words.insert(word, index),
            None => self.others.insert(value.into(), index),
        };
        self.bytes.extend_from_slice(value);
        self.len += 1;
        index
    }
}

/// A value of four to eight bytes as a number. Those of one column differ in length only if they begin with it.
#[inline(always)]
fn word(value: &[u8]) -> Option<u64> {
    let (first, last) = value.first_chunk().zip(value.last_chunk()).filter(|_| value.len() <= 8)?;
    Some(u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << 32)
}

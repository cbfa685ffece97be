//! The partial cache: the server's latest answers, within a limit.

use std::sync::Arc;

use foldhash::HashMap;
use rowmill_diagnostic::Result;
use rowmill_flow::{Charge, Memory};
use rowmill_host::Found;
use rowmill_model::components::DatabaseReference;
use rowmill_types::{Column, DataType, NO_ROW, RowCodec, TextsBuilder};

use crate::reference::encode;

/// What an entry takes besides its bytes: its share of the table, and the allocator's waste.
const OVERHEAD: usize = 96;

pub struct Remembered {
    codec: RowCodec,
    matches: Shelf,
    misses: Shelf,
}

impl Remembered {
    /// An empty cache of rows of these types.
    pub fn new(types: &[DataType], settings: &DatabaseReference, memory: &Arc<Memory>) -> Self {
        let limit = (settings.megabytes as usize).saturating_mul(1 << 20);
        let of_misses = limit / 100 * settings.miss_percentage.min(100) as usize;
        let shelf =
            |limit| Shelf { generations: Default::default(), bytes: [0; 2], limit, charge: memory.account().charge(0) };
        Self {
            codec: RowCodec::new(types.iter().copied()),
            matches: shelf(limit - of_misses),
            misses: shelf(of_misses),
        }
    }

    /// Answers the keys that it knows, and has `ask` answer the others.
    pub fn find(&mut self, keys: &[Column], ask: impl FnOnce(&[Column]) -> Result<Found>) -> Result<Found> {
        let encoded = encode(keys);
        let (mut packed, mut rows, mut len) = (TextsBuilder::default(), vec![NO_ROW; encoded.len()], 0);
        let mut answer = |at: usize, row: &[u8]| {
            packed.push(row);
            (rows[at], len) = (len, len + 1);
        };
        let mut unknown = Vec::new();
        for (at, key) in encoded.iter().enumerate() {
            if !self.matches.recall(key, |row| answer(at, row)) && !self.misses.recall(key, |_| ()) {
                unknown.push(at as u32);
            }
        }
        if !unknown.is_empty() {
            let found = ask(&Vec::from_iter(keys.iter().map(|key| key.take(&unknown))))?;
            let new = self.codec.pack(&found.columns, found.len);
            for (at, row) in unknown.into_iter().map(|at| at as usize).zip(found.rows) {
                if row == NO_ROW {
                    self.misses.keep(encoded.get(at), &[]);
                } else {
                    answer(at, new.get(row as usize));
                    self.matches.keep(encoded.get(at), new.get(row as usize));
                }
            }
        }
        Ok(Found { columns: self.codec.unpack(&packed.finish_binary()), len: len as usize, rows })
    }

    pub fn forget(&mut self) {
        for shelf in [&mut self.matches, &mut self.misses] {
            shelf.age();
            shelf.age();
        }
    }
}

/// Encoded keys, and their packed rows.
type Entries = HashMap<Box<[u8]>, Box<[u8]>>;

/// Entries in a young and an old generation. One that is used becomes young, and the old ones go when room is needed.
struct Shelf {
    generations: [Entries; 2],
    bytes: [usize; 2],
    limit: usize,
    charge: Charge,
}

impl Shelf {
    /// Shows `see` the value of a key, and returns whether it has one.
    fn recall(&mut self, key: &[u8], see: impl FnOnce(&[u8])) -> bool {
        if let Some(value) = self.generations[0].get(key) {
            see(value);
            return true;
        }
        let Some(value) = self.generations[1].remove(key) else { return false };
        see(&value);
        self.keep(key, &value);
        true
    }

    fn keep(&mut self, key: &[u8], value: &[u8]) {
        let size = key.len() + value.len() + OVERHEAD;
        if size > self.limit / 2 || self.generations[0].contains_key(key) {
            return;
        }
        if self.bytes[0] + size > self.limit / 2 || !self.has_budget(size) {
            self.age();
        }
        if self.has_budget(size) {
            self.bytes[0] += size;
            self.generations[0].insert(key.into(), value.into());
        }
    }

    fn has_budget(&mut self, more: usize) -> bool {
        self.charge.try_cover(self.bytes[0] + self.bytes[1] + more)
    }

    fn age(&mut self) {
        self.generations = [HashMap::default(), std::mem::take(&mut self.generations[0])];
        self.bytes = [0, self.bytes[0]];
        self.charge.set(self.bytes[1]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shelf(limit: usize) -> Shelf {
        let charge = Memory::new(Some(1 << 30), 1).account().charge(0);
        Shelf { generations: Default::default(), bytes: [0; 2], limit, charge }
    }

    #[test]
    fn a_shelf_stays_within_its_limit_and_keeps_what_is_used() {
        let mut shelf = shelf(100 * (OVERHEAD + 8));
        for key in 0..10_000_u32 {
            shelf.keep(&key.to_be_bytes(), &key.to_le_bytes());
            assert!(shelf.recall(&[0; 4], |value| assert_eq!(value, [0; 4])));
            assert!(shelf.generations.iter().map(HashMap::len).sum::<usize>() <= 100);
        }
        assert!(!shelf.recall(&1_u32.to_be_bytes(), |_| ()));
    }

    #[test]
    fn a_shelf_without_room_keeps_nothing() {
        let mut shelf = shelf(0);
        shelf.keep(b"key", &[]);
        assert!(!shelf.recall(b"key", |_| ()));
    }
}

//! One worker's groups so far: a hash table from keys to rows of cells.

use std::hash::BuildHasher;

use rowmill_flow::Charge;
use rowmill_types::{Column, KeyEncoder, Span, Texts, prefetch};

use super::cell::{Cells, EMPTY};

const FREE: u64 = u64::MAX;
/// A key of up to this many bytes is held whole in the first cell of its group.
const SHORT: u32 = 16;
/// The bit of a tag that says that the key is longer.
const LONG: u64 = 1 << 32;

pub struct Table {
    /// Part of a key's hash, above its group's number.
    slots: Vec<u64>,
    /// For each group, its key or the key's span in `long_keys`, and then its cells.
    rows: Vec<i128>,
    stride: usize,
    long_keys: Vec<u8>,
    hasher: foldhash::fast::RandomState,
    /// The values of the groups' key columns, in parts, and the number of groups in each.
    keys: Vec<Vec<Column>>,
    key_counts: Vec<usize>,
    key_bytes: usize,
    pub charge: Charge,
}

impl Table {
    pub fn new(cells: usize, charge: Charge) -> Self {
        let (rows, long_keys, hasher, keys, key_counts) = Default::default();
        Self {
            slots: vec![FREE; 16],
            rows,
            stride: cells + 1,
            long_keys,
            hasher,
            keys,
            key_counts,
            key_bytes: 0,
            charge,
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len() / self.stride
    }

    /// The memory that it holds, and would hold while it next grows or is emptied.
    pub fn footprint(&self) -> usize {
        2 * (8 * self.slots.len() + 16 * self.rows.capacity() + self.long_keys.capacity()) + self.key_bytes
    }

    /// Each row's group, which is made if it is new. `keys` are the encoded values of `columns`.
    pub fn groups(&mut self, keys: &Texts, columns: &[Column]) -> Vec<u32> {
        self.reserve(keys.len());
        let (bytes, mask) = (keys.bytes(), self.slots.len() - 1);
        let describe = |&key: &Span| {
            let head = KeyEncoder::head(bytes, key);
            let hash = if key.len <= SHORT {
                self.hasher.hash_one(head) & !LONG
            } else {
                self.hasher.hash_one(&bytes[key.range()]) | LONG
            };
            (head as i128, hash >> 32)
        };
        let described: Vec<(i128, u64)> = keys.spans().iter().map(describe).collect();
        let home = |tag: u64| (tag >> 1) as usize & mask;
        let mut new_rows = Vec::new();
        let group_of = |(row, (&(head, tag), &key)): (usize, (&(i128, u64), &Span))| {
            // A slot is fetched well ahead, and then the cells that it points to.
            if let Some((near, far)) = described.get(row + 12).zip(described.get(row + 32)) {
                prefetch(&self.slots[home(far.1)]);
                let first = self.slots[home(near.1)] as u32 as usize * self.stride;
                [first, first + self.stride - 1].into_iter().filter_map(|at| self.rows.get(at)).for_each(prefetch);
            }
            let mut at = home(tag);
            while self.slots[at] != FREE {
                let group = self.slots[at] as u32;
                if self.slots[at] >> 32 == tag {
                    let stored = self.rows[group as usize * self.stride];
                    let long =
                        || self.long_keys[(stored >> 32) as usize..][..stored as u32 as usize] == bytes[key.range()];
                    if if key.len <= SHORT { stored == head } else { long() } {
                        return group;
                    }
                }
                at = (at + 1) & mask;
            }
            let group = (self.rows.len() / self.stride) as u32;
            self.slots[at] = tag << 32 | u64::from(group);
            self.rows.push(if key.len <= SHORT {
                head
            } else {
                (self.long_keys.len() as i128) << 32 | i128::from(key.len)
            });
            self.rows.extend(std::iter::repeat_n(EMPTY, self.stride - 1));
            if key.len > SHORT {
                self.long_keys.extend_from_slice(&bytes[key.range()]);
            }
            new_rows.push(row as u32);
            group
        };
        let groups = described.iter().zip(keys.spans()).enumerate().map(group_of).collect();
        if !new_rows.is_empty() {
            let part: Vec<Column> = columns.iter().map(|column| column.take(&new_rows).compact()).collect();
            self.key_bytes += part.iter().map(Column::footprint).sum::<usize>();
            self.keys.push(part);
            self.key_counts.push(new_rows.len());
        }
        groups
    }

    /// Keeps the slots at most half full after this many more groups.
    fn reserve(&mut self, more: usize) {
        let size = (2 * (self.len() + more)).next_power_of_two();
        if size > self.slots.len() {
            for slot in std::mem::replace(&mut self.slots, vec![FREE; size]).into_iter().filter(|&slot| slot != FREE) {
                let mut at = (slot >> 33) as usize & (size - 1);
                while self.slots[at] != FREE {
                    at = (at + 1) & (size - 1);
                }
                self.slots[at] = slot;
            }
        }
    }

    /// One cell of each of these groups.
    pub fn cells<'a>(&'a mut self, cell: usize, groups: &'a [u32]) -> Cells<'a> {
        Cells { cells: self.rows.get_mut(1 + cell..).unwrap_or_default(), stride: self.stride, groups }
    }

    /// The groups in parts: their number, their key columns, and a list for each of their cells.
    pub fn into_parts(self) -> impl Iterator<Item = (usize, Vec<Column>, Vec<Vec<i128>>)> {
        let (Self { rows, stride, keys, key_counts, charge, .. }, mut first) = (self, 0);
        key_counts.into_iter().zip(keys).map(move |(count, keys)| {
            let (_held, rows) = (&charge, &rows[first * stride..][..count * stride]);
            first += count;
            (count, keys, (1..stride).map(|cell| rows.chunks_exact(stride).map(|row| row[cell]).collect()).collect())
        })
    }
}

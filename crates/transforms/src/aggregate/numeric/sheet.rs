//! Rows as strips of 64-bit integers, and the same in as few bytes as their values need.

use std::ops::Range;
use std::sync::Arc;

use rowmill_types::{prefetch, vectorized};

/// One integer for each row.
pub enum Strip {
    /// The same for all, as most counts, marks of NULL and upper halves are.
    Same(i64),
    Each(Vec<i64>),
}

impl Strip {
    /// A strip that takes no memory if it can.
    pub fn of(values: impl Iterator<Item = i64> + Clone) -> Self {
        let first = values.clone().next().unwrap_or(0);
        if values.clone().all(|value| value == first) { Self::Same(first) } else { Self::Each(values.collect()) }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> i64 {
        match self {
            Self::Same(value) => *value,
            Self::Each(values) => values[row],
        }
    }

    /// The values, unless they are known to be all the same.
    pub fn varying(&self) -> Option<&[i64]> {
        if let Self::Each(values) = self { Some(values) } else { None }
    }

    /// Keeps these rows, in this order.
    pub fn take(&mut self, rows: impl Iterator<Item = usize>) {
        if let Self::Each(values) = self {
            // Fetching them from end to end is far quicker than missing the cache at each.
            values.iter().step_by(8).for_each(prefetch);
            *values = rows.map(|row| values[row]).collect();
        }
    }

    /// Its `len` values.
    pub fn into_vec(self, len: usize) -> Vec<i64> {
        match self {
            Self::Same(value) => vec![value; len],
            Self::Each(values) => values,
        }
    }
}

/// Strips of one length.
pub struct Sheet {
    pub len: usize,
    pub strips: Vec<Strip>,
}

/// A sheet as bytes: its length, three words for each strip that make a [`Narrow`], their values, and a spare word.
#[derive(Clone)]
pub struct Block(pub Arc<Vec<u8>>);

/// A strip of a block. Each value is its distance from the least, in `width` bytes.
struct Narrow<'a> {
    least: i64,
    width: usize,
    bytes: &'a [u8],
}

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(bytes[at..at + 8].as_chunks().0[0])
}

/// The least of some values, and the bits that the distance to the greatest takes.
#[inline(always)]
pub fn extent(values: impl Iterator<Item = i64>) -> (i64, u32) {
    let (mut least, mut most) = (i64::MAX, i64::MIN);
    for value in values {
        (least, most) = (least.min(value), most.max(value));
    }
    (least, u64::BITS - most.wrapping_sub(least).leading_zeros())
}

impl Narrow<'_> {
    #[inline(always)]
    fn get(&self, row: usize) -> i64 {
        let mask = !u64::MAX.unbounded_shl(8 * self.width as u32);
        self.least.wrapping_add((word(self.bytes, row * self.width) & mask) as i64)
    }
}

impl Block {
    pub fn len(&self) -> usize {
        word(&self.0, 0) as usize
    }

    pub fn get(&self, strip: usize, row: usize) -> i64 {
        self.strip(strip).get(row)
    }

    #[inline(always)]
    fn strip(&self, strip: usize) -> Narrow<'_> {
        let head = |at: usize| word(&self.0, 8 * (1 + 3 * strip + at));
        Narrow { least: head(0) as i64, width: head(1) as usize, bytes: &self.0[head(2) as usize..] }
    }
}

impl Sheet {
    /// These rows as a block.
    pub fn block(&self, rows: Range<usize>) -> Block {
        let (mut head, mut end) = (vec![rows.len() as u64], 8 * (1 + 3 * self.strips.len()));
        for strip in &self.strips {
            let (least, bits) = match strip {
                Strip::Same(value) => (*value, 0),
                Strip::Each(values) => vectorized!(extent(values[rows.clone()].iter().copied())),
            };
            head.extend([least as u64, bits.div_ceil(8).into(), end as u64]);
            end += bits.div_ceil(8) as usize * rows.len();
        }
        let mut bytes = vec![0; end + 8];
        bytes.as_chunks_mut().0.iter_mut().zip(&head).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        for (strip, &[least, width, start]) in self.strips.iter().zip(head[1..].as_chunks().0) {
            let Some(values) = strip.varying().filter(|_| width > 0) else { continue };
            // What a word writes past its value is overwritten by all that follows.
            for (row, &value) in values[rows.clone()].iter().enumerate() {
                let at = start as usize + row * width as usize;
                bytes[at..at + 8].copy_from_slice(&(value as u64).wrapping_sub(least).to_le_bytes());
            }
        }
        Block(Arc::new(bytes))
    }

    /// Some rows of each of some blocks that have this many strips.
    pub fn read(parts: &[(Range<usize>, Block)], strips: usize) -> Self {
        let len = parts.iter().map(|(rows, _)| rows.len()).sum();
        let strip = |at: usize| {
            let narrow = || parts.iter().map(move |(rows, block)| (rows.clone(), block.strip(at)));
            let first = narrow().next().map_or(0, |(_, strip)| strip.least);
            if narrow().all(|(_, strip)| strip.width == 0 && strip.least == first) {
                return Strip::Same(first);
            }
            let mut values = Vec::with_capacity(len);
            narrow().for_each(|(rows, strip)| values.extend(rows.map(move |row| strip.get(row))));
            Strip::Each(values)
        };
        Self { len, strips: (0..strips).map(strip).collect() }
    }

    /// Orders the rows by their first `keys` strips.
    ///
    /// Each row becomes one word: as many of the bits in which keys differ as fit, above the row's number. Only the
    /// rows that then tie are looked at again.
    pub fn sort(&mut self, keys: usize) {
        let keys: Vec<&[i64]> = self.strips[..keys].iter().filter_map(Strip::varying).collect();
        let row_bits = usize::BITS - self.len.leading_zeros();
        let row = |entry: u64| (entry & ((1 << row_bits) - 1)) as usize;
        let (mut entries, mut scratch) = (Vec::from_iter(0..self.len as u64), vec![0; self.len]);
        // Each range of entries agrees in the keys before its own.
        let mut pending = vec![(0..self.len, &keys[..])];
        while let Some((range, mut keys)) = pending.pop() {
            let (mut start, group, mut room) = (range.start, &mut entries[range], u64::BITS - row_bits);
            while let Some((values, rest)) = keys.split_first() {
                let (least, bits) = match group.len() == values.len() {
                    true => vectorized!(extent(values.iter().copied())),
                    false => extent(group.iter().map(|&entry| values[row(entry)])),
                };
                let cut = bits.saturating_sub(room);
                room -= bits - cut;
                if bits > cut {
                    let digits = |entry: u64| values[row(entry)].wrapping_sub(least) as u64 >> cut;
                    group.iter_mut().for_each(|entry| *entry |= digits(*entry) << (row_bits + room));
                }
                if cut > 0 {
                    break;
                }
                keys = rest;
            }
            crate::radix::sort(group, &mut scratch, row_bits);
            if keys.is_empty() {
                continue;
            }
            for ties in group.chunk_by_mut(|a, b| a >> row_bits == b >> row_bits) {
                if ties.len() > 1 {
                    ties.iter_mut().for_each(|entry| *entry = row(*entry) as u64);
                    pending.push((start..start + ties.len(), keys));
                }
                start += ties.len();
            }
        }
        drop(scratch);
        self.strips.iter_mut().for_each(|strip| strip.take(entries.iter().map(|&entry| row(entry))));
    }

    /// Whether each row differs from the one before in its first `keys` strips.
    pub fn changes(&self, keys: usize) -> Vec<bool> {
        let mut changes = vec![false; self.len];
        let Some((first, later)) = changes.split_first_mut() else { return changes };
        *first = true;
        for values in self.strips[..keys].iter().filter_map(Strip::varying) {
            vectorized!(for (changes, (before, own)) in later.iter_mut().zip(values.iter().zip(&values[1..])) {
                *changes |= before != own;
            });
        }
        changes
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    /// Rows whose values differ in a few of their highest and lowest bits, so that keys outgrow a word and still tie.
    fn rows() -> impl Strategy<Value = Vec<[i64; 4]>> {
        let mask = prop_oneof![
            Just(0),
            Just(-1),
            (0..3_u32, 0..20_u32).prop_map(|(high, low)| (!(u64::MAX >> high) | !(u64::MAX << low)) as i64)
        ];
        (vec((mask, any::<i64>()), 4), vec(any::<[i64; 4]>(), 1..300)).prop_map(|(shapes, rows)| {
            rows.iter().map(|row| std::array::from_fn(|at| (row[at] & shapes[at].0) ^ shapes[at].1)).collect()
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn rows_come_back_from_blocks_and_sort_as_arrays_do(
            mut rows in rows(),
            keys in 0..=4_usize,
            size in 1..200_usize,
        ) {
            let len = rows.len();
            let sheet = Sheet { len, strips: (0..4).map(|at| Strip::of(rows.iter().map(|row| row[at]))).collect() };
            let blocks = (0..len).step_by(size).map(|start| sheet.block(start..len.min(start + size)));
            let mut sheet = Sheet::read(&Vec::from_iter(blocks.map(|block| (0..block.len(), block))), 4);
            sheet.sort(keys);
            rows.sort_by(|a, b| a[..keys].cmp(&b[..keys]));
            let found = (0..len).map(|row| std::array::from_fn::<_, 4, _>(|at| sheet.strips[at].get(row)));
            prop_assert_eq!(&found.collect::<Vec<_>>(), &rows);
            let changes = (0..len).map(|row| row == 0 || rows[row][..keys] != rows[row - 1][..keys]);
            prop_assert_eq!(sheet.changes(keys), changes.collect::<Vec<_>>());
        }
    }
}

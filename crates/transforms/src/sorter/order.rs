//! Sorts packed rows in memory by the keys at their starts.

use rowmill_types::{RowCodec, Texts, prefetch};

use crate::key_words::{self, BYTES, WORDS};
use crate::radix;

/// The low bits of an entry, which hold the number of its row.
const ROW_BITS: u32 = 32;
/// The bytes of a key that stand beside a row's number in one `u128`.
const DIGEST: usize = 12;

/// A packed row, and where its key lies in it.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// From the row's start to the end of its block, which is padded.
    from: &'a [u8],
    len: u32,
    key_len: u32,
}

/// Rows in the order that they came in.
pub struct Rows<'a> {
    codec: &'a RowCodec,
    key_start: usize,
    rows: Vec<Row<'a>>,
}

impl<'a> Rows<'a> {
    pub fn new(codec: &'a RowCodec, capacity: usize) -> Self {
        Self { codec, key_start: 0, rows: Vec::with_capacity(capacity) }
    }

    pub fn extend(&mut self, block: &'a Texts, range: std::ops::Range<usize>) {
        let bytes = block.bytes();
        self.rows.extend(block.spans()[range].iter().map(|&row| {
            let key = self.codec.first(bytes, row);
            self.key_start = (key.start - row.start) as usize;
            Row { from: &bytes[row.start as usize..], len: row.len, key_len: key.len }
        }));
    }

    /// The number of rows, and their bytes.
    pub fn size(&self) -> (usize, usize) {
        (self.rows.len(), self.rows.iter().map(|row| row.len as usize).sum())
    }

    #[inline(always)]
    fn key(&self, row: &Row<'a>) -> &'a [u8] {
        &row.from[self.key_start..][..row.key_len as usize]
    }

    /// The rows' bytes in the order of their keys. Equal keys keep their order, or only the first if `distinct`.
    pub fn sorted(&self, distinct: bool) -> impl Iterator<Item = &'a [u8]> {
        let mut entries: Vec<u128> = (0..self.rows.len() as u128).collect();
        self.sort(&mut entries);
        let row = |entry: u128| &self.rows[entry as u32 as usize];
        if distinct {
            entries.dedup_by(|later, first| self.key(row(*later)) == self.key(row(*first)));
        }
        (0..entries.len()).map(move |at| {
            if let Some((&near, &far)) = entries.get(at + 8).zip(entries.get(at + 16)) {
                prefetch(row(far));
                row(near).from.iter().step_by(64).take(3).for_each(prefetch);
            }
            &row(entries[at]).from[..row(entries[at]).len as usize]
        })
    }

    /// Sorts entries whose low bits are the numbers of their rows.
    ///
    /// Keys waste most of their bytes on what all the rows share. So each entry gets the next bytes in which any keys
    /// differ, and sorts as a plain integer. Only the entries that then tie are looked at again.
    fn sort(&self, entries: &mut [u128]) {
        // Each range of entries has keys that agree in their first bytes, up to a depth.
        let (mut pending, mut scratch) = (vec![(0..entries.len(), 0)], vec![0; entries.len()]);
        while let Some((range, depth)) = pending.pop() {
            let (offset, group) = (range.start, &mut entries[range]);
            let row = |entry: u128| &self.rows[entry as u32 as usize];
            if group.len() <= 8 {
                group.sort_unstable_by_key(|&entry| (self.key(row(entry)), entry as u32));
                continue;
            }
            let (first, mut differs, mut longest) = (self.window(row(group[0]), depth), [0; WORDS], 0);
            for &entry in &*group {
                let window = self.window(row(entry), depth);
                differs = std::array::from_fn(|at| differs[at] | (window[at] ^ first[at]));
                longest = longest.max(row(entry).key_len as usize);
            }
            let differs = differs.map(u64::to_le_bytes);
            let mut places = (0..BYTES).filter(|&at| differs.as_flattened()[at] != 0);
            // The last byte of a window stands in where there are fewer places.
            let picks: [usize; DIGEST] = std::array::from_fn(|_| places.next().unwrap_or(BYTES - 1));
            let settled = depth + places.next().unwrap_or(BYTES);
            for entry in &mut *group {
                let window = self.window(row(*entry), depth).map(u64::to_le_bytes);
                let digest = |picks: &[usize]| {
                    picks.iter().fold(0_u64, |digest, &at| digest << 8 | u64::from(window.as_flattened()[at % BYTES]))
                };
                *entry = u128::from(digest(&picks[..8])) << 64
                    | u128::from(digest(&picks[8..]) << ROW_BITS | u64::from(*entry as u32));
            }
            radix::sort(group, &mut scratch, ROW_BITS);
            if settled >= longest {
                continue;
            }
            let mut start = offset;
            for ties in group.chunk_by(|a, b| a >> ROW_BITS == b >> ROW_BITS) {
                if ties.len() > 1 {
                    pending.push((start..start + ties.len(), settled));
                }
                start += ties.len();
            }
        }
    }

    /// The words of a key from `depth` on, padded with zeros.
    #[inline(always)]
    fn window(&self, row: &Row, depth: usize) -> [u64; WORDS] {
        let start = depth.min(row.key_len as usize);
        key_words::words(&row.from[self.key_start + start..], row.key_len as usize - start)
    }
}

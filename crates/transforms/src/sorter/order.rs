//! Sorts packed rows in memory by the keys at their starts.

use rowmill_types::{RowCodec, Texts, prefetch};

/// The bytes at the start of the keys that are searched for differences.
const REACH: usize = Texts::PADDING;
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
        let mut pending = vec![(0..entries.len(), 0)];
        while let Some((range, depth)) = pending.pop() {
            let (offset, group) = (range.start, &mut entries[range]);
            let row = |entry: u128| &self.rows[entry as u32 as usize];
            if group.len() <= 8 {
                group.sort_unstable_by_key(|&entry| (self.key(row(entry)), entry as u32));
                continue;
            }
            let longest = group.iter().map(|&entry| row(entry).key_len as usize).max().unwrap_or(0);
            let first = self.window(row(group[0]), depth);
            let mut differs = [0; REACH];
            for &entry in &*group {
                let window = self.window(row(entry), depth);
                differs
                    .iter_mut()
                    .zip(window.iter().zip(&first))
                    .for_each(|(differs, (own, first))| *differs |= own ^ first);
            }
            let places: Vec<usize> = (0..REACH).filter(|&at| differs[at] != 0).take(DIGEST + 1).collect();
            let settled = depth + places.get(DIGEST).copied().unwrap_or(REACH);
            // The last byte of a window stands in where there are fewer places.
            let picks: [usize; DIGEST] = std::array::from_fn(|at| places.get(at).copied().unwrap_or(REACH - 1));
            for entry in &mut *group {
                let window = self.window(row(*entry), depth);
                let digest = |picks: &[usize]| {
                    picks.iter().fold(0_u64, |digest, &at| digest << 8 | u64::from(window[at % REACH]))
                };
                *entry = u128::from(digest(&picks[..8])) << 64
                    | u128::from(digest(&picks[8..]) << 32 | u64::from(*entry as u32));
            }
            group.sort_unstable();
            let mut start = offset;
            for ties in group.chunk_by(|a, b| a >> 32 == b >> 32).filter(|_| settled < longest) {
                pending.extend((ties.len() > 1).then_some((start..start + ties.len(), settled)));
                start += ties.len();
            }
        }
    }

    /// The bytes of a key from `depth` on, padded with zeros.
    #[inline(always)]
    fn window(&self, row: &Row, depth: usize) -> [u8; REACH] {
        static MASKS: [[u8; REACH]; 2] = [[0xff; REACH], [0; REACH]];
        let start = depth.min(row.key_len as usize);
        let len = (row.key_len as usize - start).min(REACH);
        let (bytes, mask) =
            (&row.from[self.key_start + start..][..REACH], &MASKS.as_flattened()[REACH - len..][..REACH]);
        let mut window = [0; REACH];
        window.iter_mut().zip(bytes.iter().zip(mask)).for_each(|(out, (byte, mask))| *out = byte & mask);
        window
    }
}

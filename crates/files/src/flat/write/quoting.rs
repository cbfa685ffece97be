//! Writes text so that it reads back as one value, or notices that it will not.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32};
use memchr::memmem;
use rowmill_types::{Lanes, Suffix, Texts};

use crate::flat::dialect::{Dialect, starts_with};

/// What keeps a field's value apart from the delimiters around it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protection {
    /// Nothing.
    Bare,
    /// The layout puts qualifiers around every value.
    Enclosed { escape: bool },
    /// A value gets qualifiers if it needs them. An empty one does if it is `alone` in its row.
    AsNeeded { alone: bool },
}

/// Writes the text of one field.
pub struct Protector {
    protection: Protection,
    qualifier: Vec<u8>,
    delimiter: Vec<u8>,
    /// What would end the row for a reader.
    row_ends: Vec<Vec<u8>>,
    /// A value with none of these bytes is written as it is.
    suspects: Vec<u8>,
}

impl Protector {
    pub fn new(protection: Protection, delimiter: &[u8], dialect: &Dialect) -> Self {
        let row_ends = match dialect.row_end.bytes() {
            [] => Vec::new(),
            _ if dialect.row_end.is_line_end() => vec![vec![b'\r'], vec![b'\n']],
            other => vec![other.to_vec()],
        };
        let enclosed = matches!(protection, Protection::Enclosed { .. });
        let separators = row_ends.iter().map(Vec::as_slice).chain([delimiter]).filter(|_| !enclosed);
        let suspects = separators.chain([&dialect.qualifier[..]]).filter_map(|bytes| bytes.first().copied()).collect();
        Self { protection, qualifier: dialect.qualifier.clone(), delimiter: delimiter.to_vec(), row_ends, suspects }
    }

    /// Whether values that can hold only the bytes that `may_hold` allows still need to be examined.
    pub fn is_wary(&self, may_hold: impl Fn(u8) -> bool) -> bool {
        self.protection == Protection::AsNeeded { alone: true } || self.suspects.iter().any(|&byte| may_hold(byte))
    }

    /// The most bytes that a value of this length takes.
    pub fn room(&self, len: usize) -> usize {
        if self.protection == Protection::Bare { len } else { 2 * len + 2 * self.qualifier.len() }
    }

    /// Whether a reader would find the end of the row in this value.
    pub fn breaks_row(&self, value: &[u8]) -> bool {
        self.row_ends.iter().any(|end| holds(value, end))
    }

    /// Adds these rows to the lanes, and tells `ambiguous` of each that will not read back as it is.
    pub fn append(
        &self,
        texts: &Texts,
        rows: &[u32],
        lanes: &mut Lanes,
        suffix: &Suffix,
        ambiguous: &mut dyn FnMut(u32),
    ) {
        let mut careful = |row: u32, room: &mut [u8]| {
            let (len, sound) = self.write(texts.get(row as usize), room);
            (!sound).then(|| ambiguous(row));
            len
        };
        match self.suspects[..] {
            _ if self.protection == Protection::AsNeeded { alone: true } => {
                lanes.append(rows.iter().copied(), suffix, careful)
            }
            [only] => dispatch!(Level::new(), simd => copy(simd, [only], texts, rows, lanes, suffix, &mut careful)),
            ref several => {
                // No text has the byte 0xff.
                let suspects: [u8; 4] = std::array::from_fn(|at| several.get(at).copied().unwrap_or(0xff));
                dispatch!(Level::new(), simd => copy(simd, suspects, texts, rows, lanes, suffix, &mut careful));
            }
        }
    }

    /// Writes a value by the full rules. Returns its length, and whether it will read back as it is.
    fn write(&self, value: &[u8], room: &mut [u8]) -> (usize, bool) {
        let splits = || holds(value, &self.delimiter) || self.breaks_row(value) || self.overlaps_delimiter(value);
        let (enclose, escape, sound) = match self.protection {
            Protection::Bare => (false, false, !splits() && !starts_with(value, &self.qualifier)),
            Protection::Enclosed { escape } => (false, escape, escape || !holds(value, &self.qualifier)),
            Protection::AsNeeded { alone } => {
                ((alone && value.is_empty()) || splits() || holds(value, &self.qualifier), true, true)
            }
        };
        let mut len = 0;
        let mut put = |bytes: &[u8]| {
            room[len..len + bytes.len()].copy_from_slice(bytes);
            len += bytes.len();
        };
        let (quote, mut rest) = (if enclose { &self.qualifier[..] } else { &[] }, value);
        put(quote);
        while let Some(at) = find(rest, &self.qualifier).filter(|_| escape) {
            put(&rest[..at + self.qualifier.len()]);
            put(&self.qualifier);
            rest = &rest[at + self.qualifier.len()..];
        }
        put(rest);
        put(quote);
        (len, sound)
    }

    /// Whether the value ends with the start of a delimiter of several bytes, as `a|` does before `||`.
    fn overlaps_delimiter(&self, value: &[u8]) -> bool {
        (1..self.delimiter.len()).any(|len| value.ends_with(&self.delimiter[..len]))
    }
}

#[inline]
fn find(value: &[u8], needle: &[u8]) -> Option<usize> {
    match needle {
        [] => None,
        &[byte] => memchr::memchr(byte, value),
        _ => memmem::find(value, needle),
    }
}

#[inline]
fn holds(value: &[u8], needle: &[u8]) -> bool {
    find(value, needle).is_some()
}

/// Copies each value while looking for the suspects in it, and has `careful` write those in which there is one.
#[inline(always)]
fn copy<S: Simd, const N: usize>(
    simd: S,
    suspects: [u8; N],
    texts: &Texts,
    rows: &[u32],
    lanes: &mut Lanes,
    suffix: &Suffix,
    careful: &mut dyn FnMut(u32, &mut [u8]) -> usize,
) {
    let (bytes, spans) = (texts.bytes(), texts.spans());
    // Every value of the block is copied in the same number of steps, which a branch predictor can learn.
    let steps = rows.iter().fold(1, |longest, &row| spans[row as usize].len.max(longest)).min(64).div_ceil(32) as usize;
    lanes.append(
        rows.iter(),
        suffix,
        #[inline(always)]
        |&row, room| {
            let (start, len) = (spans[row as usize].start as usize, spans[row as usize].len as usize);
            let mut first = usize::MAX;
            for at in (0..steps.max(len.div_ceil(32))).map(|step| 32 * step) {
                let chunk = u8x32::from_slice(simd, &bytes[start + at..][..32]);
                chunk.store_slice(&mut room[at..][..32]);
                let mut found = chunk.simd_eq(suspects[0]);
                for &suspect in &suspects[1..] {
                    found |= chunk.simd_eq(suspect);
                }
                let found = found.to_bitmask();
                first = first.min(if found == 0 { usize::MAX } else { at + found.trailing_zeros() as usize });
            }
            if first < len { careful(row, room) } else { len }
        },
    );
}

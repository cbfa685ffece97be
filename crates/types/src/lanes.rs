//! Builds rows of text a column at a time.
//!
//! Each row has a lane with room for its longest possible text, and a cursor. A kernel visits every lane in one tight
//! loop and stores whole words, which may run past the value, since whatever comes next overwrites the excess.

use crate::{Span, Texts};

/// What follows a value in its row, such as a delimiter.
#[derive(Debug, Clone, Default)]
pub struct Suffix {
    head: [u8; 8],
    head_len: usize,
    tail: Vec<u8>,
}

impl Suffix {
    /// These bytes.
    pub fn new(bytes: &[u8]) -> Self {
        let (first, tail) = bytes.split_at(bytes.len().min(8));
        let mut head = [0; 8];
        head[..first.len()].copy_from_slice(first);
        Self { head, head_len: first.len(), tail: tail.to_vec() }
    }

    /// Its length in bytes.
    pub fn width(&self) -> usize {
        self.head_len + self.tail.len()
    }
}

/// Some rows of text under construction.
#[derive(Debug, Default)]
pub struct Lanes {
    bytes: Vec<u8>,
    cursors: Vec<usize>,
    stride: usize,
}

impl Lanes {
    /// The bytes past its value that a kernel may write.
    pub const SLACK: usize = 64;

    /// The most lanes. So few stay in the nearest cache while every column is added to them.
    pub const ROWS: usize = 64;

    /// Starts `rows` empty lanes that each hold `width` bytes.
    pub fn reset(&mut self, rows: usize, width: usize) {
        assert!(rows <= Self::ROWS);
        // An odd number of cache lines spreads the lanes over every set of the cache.
        self.stride = ((width + Self::SLACK).div_ceil(64) | 1) * 64;
        if self.bytes.len() < rows * self.stride {
            self.bytes = vec![0; rows * self.stride];
        }
        self.cursors.clear();
        self.cursors.extend((0..rows).map(|row| row * self.stride));
    }

    /// Adds a value and then `suffix` to each lane. `write` gets the input and the lane's free room, and returns
    /// the length of what it wrote.
    #[inline(always)]
    pub fn append<I>(
        &mut self,
        inputs: impl Iterator<Item = I>,
        suffix: &Suffix,
        mut write: impl FnMut(I, &mut [u8]) -> usize,
    ) {
        let (bytes, head, head_len) = (&mut self.bytes[..], suffix.head, suffix.head_len);
        for (cursor, input) in self.cursors.iter_mut().zip(inputs) {
            let (at, room) = (*cursor, &mut bytes[*cursor..]);
            let len = write(input, room);
            room[len..len + 8].copy_from_slice(&head);
            *cursor = at + len + head_len;
        }
        self.append_tail(suffix);
    }

    /// Adds the same value to every lane.
    pub fn append_to_all(&mut self, texts: &Texts, span: Span) {
        let (bytes, len) = (&mut self.bytes[..], span.len as usize);
        let short = texts.bytes()[span.start as usize..].first_chunk::<32>().copied().filter(|_| len <= 32);
        for cursor in &mut self.cursors {
            match short {
                Some(short) => bytes[*cursor..*cursor + short.len()].copy_from_slice(&short),
                None => bytes[*cursor..*cursor + len].copy_from_slice(&texts.bytes()[span.range()]),
            }
            *cursor += len;
        }
    }

    /// Like [`Self::append`] for values of under 32 bytes. A room of a fixed size needs no further bounds checks.
    #[inline(always)]
    pub(crate) fn append_short(&mut self, suffix: &Suffix, write: impl Fn(usize, &mut [u8; Self::SLACK]) -> usize) {
        let (bytes, head, head_len) = (&mut self.bytes[..], suffix.head, suffix.head_len);
        let Some(last) = bytes.len().checked_sub(Self::SLACK) else { return };
        for (lane, cursor) in self.cursors.iter_mut().take(Self::ROWS).enumerate() {
            let at = last.min(*cursor);
            let Some(room) = bytes[at..].first_chunk_mut() else { return };
            let len = write(lane, room) % 32;
            room[len..len + 8].copy_from_slice(&head);
            *cursor = at + len + head_len;
        }
        self.append_tail(suffix);
    }

    #[inline]
    fn append_tail(&mut self, suffix: &Suffix) {
        for cursor in self.cursors.iter_mut().take(if suffix.tail.is_empty() { 0 } else { usize::MAX }) {
            self.bytes[*cursor..*cursor + suffix.tail.len()].copy_from_slice(&suffix.tail);
            *cursor += suffix.tail.len();
        }
    }

    /// Each lane's text.
    pub fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.cursors.iter().enumerate().map(|(row, &end)| &self.bytes[row * self.stride..end])
    }

    /// Adds every lane's text to `out`.
    pub fn drain_into(&self, out: &mut Vec<u8>) {
        self.rows().for_each(|row| out.extend_from_slice(row));
    }

    /// Adds every lane's text to `bytes` as one value each.
    pub(crate) fn drain_values(&self, bytes: &mut Vec<u8>, spans: &mut Vec<Span>) {
        for (row, &end) in self.cursors.iter().enumerate() {
            let (start, at) = (row * self.stride, bytes.len());
            match self.bytes[start..].first_chunk::<32>() {
                Some(chunk) if end - start <= chunk.len() => bytes.extend_from_slice(chunk),
                _ => bytes.extend_from_slice(&self.bytes[start..end]),
            }
            bytes.truncate(at + end - start);
            spans.push(Span::between(at, bytes.len()));
        }
    }

    /// Copies a value into a lane's room, in whole vectors, and returns its length.
    #[inline(always)]
    pub fn copy(texts: &Texts, span: Span, room: &mut [u8]) -> usize {
        let (value, len) = (&texts.bytes()[span.start as usize..], span.len as usize);
        match len <= Self::SLACK {
            true => room[..Self::SLACK].copy_from_slice(&value[..Self::SLACK]),
            false => room[..len].copy_from_slice(&value[..len]),
        }
        len
    }
}

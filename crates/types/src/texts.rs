//! Text and binary values, as spans of shared bytes.

use std::sync::Arc;

use arrow_buffer::Buffer;

/// Where one value lies in the bytes of its [`Texts`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(C, align(8))]
pub struct Span {
    /// The offset of its first byte.
    pub start: u32,
    /// Its length in bytes.
    pub len: u32,
}

impl Span {
    /// The span from `start` up to `end`.
    #[inline]
    pub fn between(start: usize, end: usize) -> Self {
        Self { start: start as u32, len: (end - start) as u32 }
    }

    /// The bytes that it covers.
    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// A column's text or binary values. The columns read from one piece of a file all point into that piece, and
/// trimming or cutting a value only changes its span.
///
/// At least [`Texts::PADDING`] bytes follow every value, so a kernel may load a whole word or vector at any of them.
#[derive(Debug, Clone)]
pub struct Texts {
    bytes: Buffer,
    spans: Arc<Vec<Span>>,
    ascii: bool,
}

impl Texts {
    /// The bytes that can be read past the end of any value.
    pub const PADDING: usize = 64;
    /// The most bytes that one column of one buffer can point into.
    pub const MAX_BYTES: usize = u32::MAX as usize - Self::PADDING;

    /// Values that lie in `bytes`. `ascii` promises that none has a byte above 127; `false` is always safe.
    pub fn new(mut bytes: Vec<u8>, spans: Vec<Span>, ascii: bool) -> Self {
        assert!(bytes.len() <= Self::MAX_BYTES, "a column holds more text than its spans can address");
        bytes.extend_from_slice(&[0; Self::PADDING]);
        Self { bytes: Buffer::from_vec(bytes), spans: Arc::new(spans), ascii }
    }

    /// Other values in the same bytes. Unless all the bytes are ASCII, they must lie within the present values.
    #[must_use]
    pub fn with_spans(&self, spans: Vec<Span>) -> Self {
        Self { bytes: self.bytes.clone(), spans: Arc::new(spans), ascii: self.ascii }
    }

    /// The same values, which the caller knows to be all ASCII or does not.
    pub(crate) fn known_ascii(self, ascii: bool) -> Self {
        Self { ascii, ..self }
    }

    /// The memory that it holds on to.
    pub fn footprint(&self) -> usize {
        self.bytes.capacity() + size_of::<Span>() * self.spans.capacity()
    }

    /// The bytes that the spans point into, without the padding.
    pub fn unpadded(&self) -> &[u8] {
        &self.bytes[..self.bytes.len() - Self::PADDING]
    }

    /// The number of values.
    #[inline]
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The bytes that the spans point into, with the padding.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Each value's span.
    #[inline]
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// Whether every value is known to be ASCII. `false` means only that some may not be.
    #[inline]
    pub fn is_ascii(&self) -> bool {
        self.ascii
    }

    /// One value.
    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes()[self.spans[row].range()]
    }

    /// One value of a text type, which is always UTF-8.
    #[inline]
    pub fn str(&self, row: usize) -> &str {
        simdutf8::basic::from_utf8(self.get(row)).unwrap_or_default()
    }

    /// What [`Self::str`] gives, for a kernel that reads every row. Checking all the bytes at once is far quicker,
    /// unless these values are only a sliver of them.
    pub fn strs<'a>(&'a self) -> impl Fn(usize) -> &'a str {
        let whole = Some(self.unpadded()).filter(|bytes| bytes.len() / 256 < self.len());
        let whole = whole.and_then(|bytes| simdutf8::basic::from_utf8(bytes).ok());
        move |row| whole.and_then(|whole| whole.get(self.spans[row].range())).unwrap_or_else(|| self.str(row))
    }

    /// Every value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        let bytes = self.bytes();
        self.spans.iter().map(move |span| &bytes[span.range()])
    }

    /// The length of the longest value, in bytes.
    pub fn longest(&self) -> usize {
        crate::vectorized!(self.spans.iter().fold(0, |longest, span| longest.max(span.len))) as usize
    }

    /// The length of all the values together.
    pub fn total_len(&self) -> usize {
        self.spans.iter().map(|span| span.len as usize).sum()
    }

    /// Whether both point into the same bytes.
    pub fn shares_bytes(&self, other: &Self) -> bool {
        self.bytes.ptr_eq(&other.bytes)
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.shares_bytes(other) && Arc::ptr_eq(&self.spans, &other.spans)
    }
}

impl<T: AsRef<[u8]>> FromIterator<T> for Texts {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut builder = TextsBuilder::default();
        values.into_iter().for_each(|value| builder.push(value.as_ref()));
        builder.finish()
    }
}

/// Builds [`Texts`] value by value. The caller keeps the total under [`Texts::MAX_BYTES`].
#[derive(Debug, Default)]
pub struct TextsBuilder {
    bytes: Vec<u8>,
    spans: Vec<Span>,
    value_start: usize,
}

impl TextsBuilder {
    /// A builder with room for this many values and bytes.
    pub fn with_capacity(values: usize, bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes + Texts::PADDING), spans: Vec::with_capacity(values), value_start: 0 }
    }

    /// The bytes written so far.
    #[inline]
    pub fn total_len(&self) -> usize {
        self.bytes.len()
    }

    /// Adds to the value being built.
    #[inline]
    pub fn append(&mut self, part: &[u8]) {
        self.bytes.extend_from_slice(part);
    }

    /// Adds a character to the value being built.
    #[inline(always)]
    pub fn append_char(&mut self, c: char) {
        let mut encoded = [0; 4];
        let end = self.bytes.len() + c.encode_utf8(&mut encoded).len();
        self.bytes.extend_from_slice(&encoded);
        self.bytes.truncate(end);
    }

    /// Adds `part` to the value being built, `count` times.
    #[inline]
    pub fn append_repeated(&mut self, part: &[u8], count: usize) {
        match part {
            [] => {}
            &[byte] => self.bytes.resize(self.bytes.len() + count, byte),
            _ if count > 16 => self.append(&part.repeat(count)),
            _ => (0..count).for_each(|_| self.append(part)),
        }
    }

    /// Adds `span` of `texts` to the value being built.
    #[inline(always)]
    pub fn append_span(&mut self, texts: &Texts, span: Span) {
        self.append_first(&texts.bytes()[span.start as usize..], span.len as usize);
    }

    /// Adds the first `len` of some bytes to the value being built. A few take a single copy of a fixed size.
    #[inline(always)]
    pub fn append_first(&mut self, bytes: &[u8], len: usize) {
        const SHORT: usize = 48;
        match bytes.first_chunk::<SHORT>() {
            Some(chunk) if len <= SHORT => {
                let end = self.bytes.len() + len;
                self.bytes.extend_from_slice(chunk);
                self.bytes.truncate(end);
            }
            _ => self.append(&bytes[..len]),
        }
    }

    /// The number of the value being built.
    #[inline]
    pub fn row(&self) -> usize {
        self.spans.len()
    }

    /// Adds an earlier value again, without copying it.
    #[inline]
    pub fn push_again(&mut self, row: usize) {
        self.spans.push(self.spans[row]);
    }

    /// Ends the value being built.
    #[inline]
    pub fn end_value(&mut self) {
        self.spans.push(Span::between(self.value_start, self.bytes.len()));
        self.value_start = self.bytes.len();
    }

    /// Adds a whole value.
    #[inline]
    pub fn push(&mut self, value: &[u8]) {
        self.append(value);
        self.end_value();
    }

    /// Everything written so far, for a change that keeps its length.
    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    /// The values, without looking whether they are ASCII.
    pub fn finish_binary(self) -> Texts {
        Texts::new(self.bytes, self.spans, false)
    }

    /// The values.
    pub fn finish(self) -> Texts {
        let ascii = self.bytes.is_ascii();
        Texts::new(self.bytes, self.spans, ascii)
    }
}

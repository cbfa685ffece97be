//! Turns the key columns of each row into bytes that order, and are equal, as the rows' keys do.

use crate::rows::stored_size;
use crate::{
    Collator, Column, ColumnId, ComparisonFlags, Conventions, DataType, Lanes, Span, Texts, TextsBuilder, Values,
    calendar,
};

/// One column of an order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SortKey<C = ColumnId> {
    /// The column.
    pub column: C,
    /// Whether the greatest value comes first, and NULL last.
    pub descending: bool,
    /// Which differences in text do not count.
    pub flags: ComparisonFlags,
}

impl<C> SortKey<C> {
    /// The plain ascending order of a column.
    pub fn ascending(column: C) -> Self {
        Self { column, descending: false, flags: ComparisonFlags::default() }
    }

    /// The same order on another column.
    pub fn on<D>(&self, column: D) -> SortKey<D> {
        SortKey { column, descending: self.descending, flags: self.flags }
    }
}

/// Encodes keys. No encoded key begins another, so one that is padded with zeros is still itself.
#[derive(Debug, Clone)]
pub struct KeyEncoder {
    parts: Vec<Part>,
}

#[derive(Debug, Clone)]
struct Part {
    data_type: DataType,
    /// Every bit set for a descending order.
    flip: u8,
    collator: Option<Collator>,
}

impl KeyEncoder {
    /// An encoder for key columns of these types.
    pub fn new(keys: impl IntoIterator<Item = SortKey<DataType>>, conventions: Conventions) -> Self {
        let part = |SortKey { column: data_type, descending, flags }: SortKey<DataType>| {
            let bytewise = || Collator::new(Conventions::CONVENTIONAL, ComparisonFlags::default());
            let collator = if data_type.is_text() {
                Some(Collator::new(conventions, flags))
            } else {
                data_type.is_binary().then(bytewise)
            };
            Part { data_type, flip: if descending { 0xff } else { 0 }, collator }
        };
        Self { parts: keys.into_iter().map(part).collect() }
    }

    /// An encoder whose keys are equal only if the values are the same, and that is the quickest to tell.
    pub fn exact(types: impl IntoIterator<Item = DataType>) -> Self {
        Self::new(types.into_iter().map(SortKey::ascending), Conventions::CONVENTIONAL)
    }

    /// The key of each of the `len` rows of `columns`.
    pub fn encode(&self, columns: &[Column], len: usize) -> Texts {
        let variable: Vec<Option<Texts>> =
            self.parts.iter().zip(columns).map(|(part, column)| part.variable(column)).collect();
        if let [Some(only)] = &variable[..] {
            return only.clone();
        }
        // Each part of varying length, behind the bytes of the parts between it and the one before.
        let (mut varying, mut gap, mut total) = (Vec::new(), 0, 0);
        for (part, texts) in self.parts.iter().zip(&variable) {
            let size = 1 + stored_size(part.data_type);
            total += texts.as_ref().map_or(size * len, Texts::total_len);
            match texts {
                Some(texts) => varying.push((std::mem::take(&mut gap), texts)),
                None => gap += size,
            }
        }
        let (mut bytes, mut end) = (vec![0; total + Texts::PADDING], 0);
        // What a copy writes past its value is overwritten by all that follows.
        let begin = |row: usize| {
            let start = end as u32;
            for &(before, texts) in &varying {
                end += before + Lanes::copy(texts, texts.spans()[row], &mut bytes[end + before..]);
            }
            end += gap;
            Span { start, len: 0 }
        };
        let mut spans: Vec<Span> = (0..len).map(begin).collect();
        bytes.truncate(total);
        for ((part, column), texts) in self.parts.iter().zip(columns).zip(&variable) {
            match (texts, stored_size(part.data_type)) {
                (Some(texts), _) => spans.iter_mut().zip(texts.spans()).for_each(|(span, own)| span.len += own.len),
                (None, 1) => part.fixed::<1>(column, &mut bytes, &mut spans),
                (None, 2) => part.fixed::<2>(column, &mut bytes, &mut spans),
                (None, 4) => part.fixed::<4>(column, &mut bytes, &mut spans),
                (None, 8) => part.fixed::<8>(column, &mut bytes, &mut spans),
                (None, _) => part.fixed::<16>(column, &mut bytes, &mut spans),
            }
        }
        Texts::new(bytes, spans, false)
    }

    /// The first sixteen bytes of a key, padded with zeros, as a number that orders as they do.
    #[inline(always)]
    pub fn head(bytes: &[u8], key: Span) -> u128 {
        let head = bytes[key.start as usize..].first_chunk().map_or(0, |head| u128::from_be_bytes(*head));
        head & !u128::MAX.unbounded_shr(8 * key.len.min(16))
    }
}

impl Part {
    /// The part of each key, for text and bytes.
    fn variable(&self, column: &Column) -> Option<Texts> {
        assert!(!column.has_blobs(), "a BLOB is not a key");
        let (collator, texts) = (self.collator.as_ref()?, column.texts()?);
        if let Some(ignores_case) = collator.plain_case(texts).filter(|_| self.data_type.is_text()) {
            return Some(self.plain(column, texts, ignores_case));
        }
        let mut bytes = Vec::with_capacity(texts.total_len() * 9 / 8 + 6 * texts.len() + Texts::PADDING);
        let mut spans = Vec::with_capacity(texts.len());
        for (row, text) in texts.iter().enumerate() {
            let start = bytes.len();
            bytes.push(u8::from(!column.is_null(row)));
            if !column.is_null(row) {
                collator.write_key(text, &mut bytes);
            }
            spans.push(Span::between(start, bytes.len()));
        }
        if self.flip != 0 {
            bytes.iter_mut().for_each(|byte| *byte = !*byte);
        }
        Some(Texts::new(bytes, spans, false))
    }

    /// The same for text whose key is its own bytes, each one higher. They are copied first, and all raised at once.
    fn plain(&self, column: &Column, texts: &Texts, ignores_case: bool) -> Texts {
        let mut keys = TextsBuilder::with_capacity(texts.len(), texts.total_len() + 2 * texts.len());
        for (row, &span) in texts.spans().iter().enumerate() {
            if !column.is_null(row) {
                keys.append(&[0]);
                keys.append_span(texts, span);
            }
            keys.append(&[u8::MAX]);
            keys.end_value();
        }
        let (bytes, flip) = (keys.bytes_mut(), self.flip);
        if ignores_case {
            bytes.make_ascii_lowercase();
        }
        bytes.iter_mut().for_each(|byte| *byte = byte.wrapping_add(1) ^ flip);
        keys.finish_binary()
    }

    /// Adds a byte for NULL and `N` for the value to each key.
    fn fixed<const N: usize>(&self, column: &Column, bytes: &mut [u8], spans: &mut [Span]) {
        // Signed numbers order as bytes once their sign bit is flipped.
        let unsigned = self.data_type.is_unsigned() || self.data_type == DataType::Guid;
        let mask = (u128::from(!unsigned) << (8 * N - 1)) ^ if self.flip == 0 { 0 } else { u128::MAX };
        let mut write = |span: &mut Span, row: usize, value: u128| {
            let (room, present) = (&mut bytes[span.range().end..][..=N], !column.is_null(row));
            room[0] = u8::from(present) ^ self.flip;
            room[1..].copy_from_slice(&(if present { value ^ mask } else { 0 }).to_be_bytes()[16 - N..]);
            span.len += 1 + N as u32;
        };
        let rows = spans.iter_mut().enumerate();
        match column.values() {
            Values::Int(values) => {
                rows.zip(values.iter()).for_each(|((row, span), &value)| write(span, row, value as u128))
            }
            Values::Wide(values) => {
                // One instant is one key, whatever its offset.
                let zoned = matches!(self.data_type, DataType::DbTimestampOffset { .. });
                let instant = |value: i128| if zoned { calendar::unzoned(value).0.into() } else { value };
                rows.zip(values.iter()).for_each(|((row, span), &value)| write(span, row, instant(value) as u128));
            }
            Values::Float(values) => {
                rows.zip(values.iter()).for_each(|((row, span), &value)| write(span, row, ordered_bits(value) as u128))
            }
            Values::Bytes(_) | Values::Blobs(_) => {}
        }
    }
}

/// A float's bits as an integer that orders as the floats do. Both zeros give the same.
#[inline]
pub fn ordered_bits(value: f64) -> i64 {
    let bits = (value + 0.0).to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

/// The reverse of [`ordered_bits`].
#[inline]
pub fn from_ordered_bits(bits: i64) -> f64 {
    f64::from_bits((bits ^ ((bits >> 63) & i64::MAX)) as u64)
}

//! Packs the columns of each row together as bytes, which is how rows are sorted and spooled.
//!
//! A row is its length, a bit for each NULL, each value of fixed size or the length of each text, and then the texts.
//! Moving such a row touches one place in memory, where moving it in columns would touch one for each column.

mod handles;

use std::borrow::Cow;

use arrow_buffer::{BooleanBuffer, NullBuffer};

use self::handles::Handles;
use crate::{Blobs, Column, DataType, Layout, Span, Texts, Values};

/// The bytes that a value takes in a row or a key. For text, that is its length.
pub(crate) fn stored_size(data_type: DataType) -> usize {
    use DataType::*;
    match (data_type, data_type.layout()) {
        (Null | Bool | I1 | UI1, _) => 1,
        (I2 | UI2, _) => 2,
        (I4 | UI4 | DbDate | Numeric { precision: ..=9, .. }, _) | (_, Layout::Bytes) => 4,
        (_, Layout::Int | Layout::Float) => 8,
        (_, Layout::Wide) => 16,
    }
}

/// The offset of a row's bits. The first says that all its text is ASCII, and the others which values are NULL.
const BITS: usize = 4;

/// Packs and unpacks rows of some types. Rows with BLOBs must be unpacked by the codec that packed them, or a clone.
#[derive(Debug, Clone)]
pub struct RowCodec {
    /// Each column's type, and the offset of its value in a row.
    columns: Vec<(DataType, usize)>,
    /// The offset of the texts.
    fixed: usize,
    handles: Handles,
}

impl RowCodec {
    /// A codec for columns of these types.
    pub fn new(types: impl IntoIterator<Item = DataType>) -> Self {
        let mut columns: Vec<(DataType, usize)> = types.into_iter().map(|data_type| (data_type, 0)).collect();
        let mut fixed = BITS + (columns.len() + 1).div_ceil(8);
        for (data_type, offset) in &mut columns {
            (*offset, fixed) = (fixed, fixed + stored_size(*data_type));
        }
        Self { columns, fixed, handles: Handles::default() }
    }

    /// The bytes that `len` rows of these columns take. [`Self::pack`] needs them within [`Texts::MAX_BYTES`].
    pub fn packed_len(&self, columns: &[Column], len: usize) -> usize {
        let text = |column: &Column| match column.values() {
            Values::Bytes(texts) => texts.total_len(),
            Values::Blobs(blobs) => {
                blobs.texts.total_len() + (0..len).filter_map(|row| column.blob(row)).count() * handles::BYTES as usize
            }
            _ => 0,
        };
        self.fixed * len + columns.iter().map(text).sum::<usize>()
    }

    /// The `len` rows of `columns`, end to end.
    pub fn pack(&self, given: &[Column], len: usize) -> Texts {
        const SHORT: usize = 48;
        let columns: &[Column] = &match given.iter().any(Column::has_blobs) {
            true => given.iter().map(|column| self.handles.encode(column)).collect(),
            false => Cow::Borrowed(given),
        };
        let texts: Vec<(&[u8], &[Span])> =
            columns.iter().filter_map(Column::texts).map(|texts| (texts.bytes(), texts.spans())).collect();
        let total = self.packed_len(columns, len);
        let (mut bytes, mut spans, mut end) = (vec![0; total + Texts::PADDING], Vec::with_capacity(len), 0);
        let ascii =
            columns.iter().all(|column| !column.data_type().is_text() || column.texts().is_some_and(Texts::is_ascii));
        let bit_bytes = (columns.len() + 1).div_ceil(8);
        for row in 0..len {
            let start = end;
            end += self.fixed;
            // What a short copy writes past its value is overwritten by all that follows.
            for (source, span) in texts.iter().map(|(source, spans)| (source, spans[row])) {
                match span.len as usize <= SHORT {
                    true => bytes[end..end + SHORT].copy_from_slice(&source[span.start as usize..][..SHORT]),
                    false => bytes[end..end + span.len as usize].copy_from_slice(&source[span.range()]),
                }
                end += span.len as usize;
            }
            let head = &mut bytes[start..start + BITS + bit_bytes];
            head[..BITS].copy_from_slice(&((end - start) as u32).to_le_bytes());
            head[BITS..].iter_mut().enumerate().for_each(|(at, bits)| *bits = u8::from(at == 0 && ascii));
            spans.push(Span::between(start, end));
        }
        for (at, (column, &(data_type, offset))) in columns.iter().zip(&self.columns).enumerate() {
            let (room, rows) = (bytes.get_mut(offset..).unwrap_or_default(), &spans[..]);
            match (column.values(), stored_size(data_type)) {
                (Values::Int(values), 1) => store(room, rows, values, |value| [value as u8]),
                (Values::Int(values), 2) => store(room, rows, values, |value| (value as u16).to_le_bytes()),
                (Values::Int(values), 4) => store(room, rows, values, |value| (value as u32).to_le_bytes()),
                (Values::Int(values), _) => store(room, rows, values, i64::to_le_bytes),
                (Values::Wide(values), _) => store(room, rows, values, i128::to_le_bytes),
                (Values::Float(values), _) => store(room, rows, values, f64::to_le_bytes),
                (Values::Bytes(texts) | Values::Blobs(Blobs { texts, .. }), _) => {
                    store(room, rows, texts.spans(), |span| span.len.to_le_bytes());
                }
            }
            if given[at].has_blobs() {
                for (_, row) in rows.iter().enumerate().filter(|(row, _)| given[at].blob(*row).is_some()) {
                    store(room, &[*row], &[handles::MARK], u32::to_le_bytes);
                }
            }
            for row in column.nulls().map(|nulls| !nulls.inner()).iter().flat_map(BooleanBuffer::set_indices) {
                bytes[spans[row].start as usize + BITS + (at + 1) / 8] |= 1 << ((at + 1) % 8);
            }
        }
        bytes.truncate(total);
        Texts::new(bytes, spans, false)
    }

    /// Finds the rows in bytes that hold nothing else.
    pub fn rows_in(bytes: Vec<u8>) -> Texts {
        let (mut spans, mut start) = (Vec::new(), 0);
        while let Some(len) =
            bytes.get(start..).and_then(<[u8]>::first_chunk).map(|len| u32::from_le_bytes(*len)).filter(|&len| len > 0)
        {
            spans.push(Span { start: start as u32, len });
            start += len as usize;
        }
        Texts::new(bytes, spans, false)
    }

    /// The value of a row's first column, which must be text or bytes.
    #[inline(always)]
    pub fn first(&self, bytes: &[u8], row: Span) -> Span {
        Span { start: row.start + self.fixed as u32, len: u32::from_le_bytes(load(&bytes[self.columns[0].1..], row)) }
    }

    /// The columns of packed rows. Their text points into the rows.
    pub fn unpack(&self, packed: &Texts) -> Vec<Column> {
        let (bytes, rows) = (packed.bytes(), packed.spans());
        let bits = |at: usize| rows.iter().map(move |row| bytes[row.start as usize + BITS + at]);
        let ascii = bits(0).fold(1, |all, bits| all & bits) == 1;
        let any_null: Vec<u8> =
            (0..(self.columns.len() + 1).div_ceil(8)).map(|at| bits(at).fold(0, |any, bits| any | bits)).collect();
        let mut text_starts: Vec<u32> = rows.iter().map(|row| row.start + self.fixed as u32).collect();
        let column = |(at, &(data_type, offset)): (usize, &(DataType, usize))| {
            // Without rows, the bytes may end before the offset.
            let (room, unsigned) = (bytes.get(offset..).unwrap_or_default(), data_type.is_unsigned());
            let has_handles = data_type.is_blob() && !self.handles.is_empty();
            let values: Values = match (data_type.layout(), stored_size(data_type), unsigned) {
                (Layout::Int, 1, true) => fetch(room, rows, |bytes| i64::from(u8::from_le_bytes(bytes))).into(),
                (Layout::Int, 1, false) => fetch(room, rows, |bytes| i64::from(i8::from_le_bytes(bytes))).into(),
                (Layout::Int, 2, true) => fetch(room, rows, |bytes| i64::from(u16::from_le_bytes(bytes))).into(),
                (Layout::Int, 2, false) => fetch(room, rows, |bytes| i64::from(i16::from_le_bytes(bytes))).into(),
                (Layout::Int, 4, true) => fetch(room, rows, |bytes| i64::from(u32::from_le_bytes(bytes))).into(),
                (Layout::Int, 4, false) => fetch(room, rows, |bytes| i64::from(i32::from_le_bytes(bytes))).into(),
                (Layout::Int, ..) => fetch(room, rows, i64::from_le_bytes).into(),
                (Layout::Wide, ..) => fetch(room, rows, i128::from_le_bytes).into(),
                (Layout::Float, ..) => fetch(room, rows, f64::from_le_bytes).into(),
                (Layout::Bytes, ..) => {
                    let span = |(&row, start): (&Span, &mut u32)| {
                        let len = u32::from_le_bytes(load(room, row));
                        let len = if has_handles && len == handles::MARK { handles::BYTES } else { len };
                        Span { start: std::mem::replace(start, *start + len), len }
                    };
                    let spans = rows.iter().zip(&mut text_starts).map(span).collect();
                    packed.with_spans(spans).known_ascii(ascii && data_type.is_text()).into()
                }
            };
            let (byte, bit) = ((at + 1) / 8, 1 << ((at + 1) % 8));
            let valid = || {
                BooleanBuffer::collect_bool(rows.len(), |row| bytes[rows[row].start as usize + BITS + byte] & bit == 0)
            };
            let nulls = (any_null[byte] & bit != 0).then(valid).map(NullBuffer::new);
            let column = Column::new(data_type, values).with_nulls(nulls);
            let is_handle = |row: usize| u32::from_le_bytes(load(room, rows[row])) == handles::MARK;
            match column.texts().filter(|_| has_handles) {
                Some(texts) => self.handles.decode(&column, texts, is_handle),
                None => column,
            }
        };
        self.columns.iter().enumerate().map(column).collect()
    }
}

#[inline(always)]
fn store<T: Copy, const N: usize>(room: &mut [u8], rows: &[Span], values: &[T], bytes: impl Fn(T) -> [u8; N]) {
    rows.iter()
        .zip(values)
        .for_each(|(row, &value)| room[row.start as usize..row.start as usize + N].copy_from_slice(&bytes(value)));
}

#[inline(always)]
fn load<const N: usize>(room: &[u8], row: Span) -> [u8; N] {
    room.get(row.start as usize..row.start as usize + N).and_then(|bytes| bytes.try_into().ok()).unwrap_or([0; N])
}

#[inline(always)]
fn fetch<T, const N: usize>(room: &[u8], rows: &[Span], value: impl Fn([u8; N]) -> T) -> Vec<T> {
    rows.iter().map(|&row| value(load(room, row))).collect()
}

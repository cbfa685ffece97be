//! The one printer: typed values into text, for files, casts and messages alike.

mod float;
mod number;
pub(crate) mod pattern;
mod temporal;

use crate::{Blob, Column, Conventions, DataType, Lanes, Locale, Notation, Suffix, Texts, Values, vectorized};

/// Prints values in one notation and locale. NULL prints as nothing. BLOBs must be in memory.
#[derive(Debug, Clone, Copy)]
pub struct Printer {
    notation: Notation,
    locale: Locale,
}

impl Printer {
    /// The printer of messages.
    pub const DISPLAY: Self = Self { notation: Notation::Display, locale: Locale::NEUTRAL };

    /// A printer with these conventions.
    pub fn new(conventions: Conventions) -> Self {
        Self { notation: conventions.notation, locale: conventions.locale }
    }

    /// The most bytes that a value of this column takes.
    pub fn width(column: &Column) -> usize {
        match (column.texts(), column.data_type()) {
            (Some(texts), data_type) => texts.longest() * if data_type.is_binary() { 2 } else { 1 },
            (None, DataType::DbDate) => 10,
            (None, data_type) => data_type.precision().map_or(38, |digits| usize::from(digits) + 3),
        }
    }

    /// Whether a printed value of this type, which is not text, can hold `byte`.
    pub fn may_print(&self, data_type: DataType, byte: u8) -> bool {
        match byte {
            b',' | b'.' if data_type.is_number() => !data_type.is_integer() && byte == self.locale.0.point,
            b'.' | b'/' | b':' | b' ' => data_type.is_temporal(),
            _ => byte.is_ascii_alphanumeric() || b"+-{}".contains(&byte),
        }
    }

    /// Adds these ascending rows of `column`, each followed by `suffix`, to lanes that have [`Self::width`] bytes free for them.
    pub fn append(&self, column: &Column, rows: &[u32], lanes: &mut Lanes, suffix: &Suffix) {
        let (data_type, notation) = (column.data_type(), self.notation);
        let mut target = Target { column, rows, lanes, suffix };
        match column.values() {
            Values::Bytes(texts) if data_type.is_text() => {
                vectorized!(target.each(texts.spans(), |span, room| Lanes::copy(texts, span, room)));
            }
            Values::Bytes(texts) => target.each(texts.spans(), |span, room| hex(&texts.bytes()[span.range()], room)),
            Values::Blobs(_) => unreachable!("BLOBs are loaded or streamed to be printed"),
            Values::Float(values) => self.floats(values, &mut target),
            Values::Wide(values) if data_type == DataType::Guid => target.each(values, |guid, room| {
                let guid = uuid::Uuid::from_u128(guid as u128);
                match notation {
                    Notation::Conventional => guid.hyphenated().encode_lower(room).len(),
                    _ => guid.braced().encode_upper(room).len(),
                }
            }),
            Values::Int(values) if data_type == DataType::Bool => {
                let words =
                    if notation == Notation::Conventional { [b"false", b"true "] } else { [b"False", b"True "] };
                target.each(values, |value, room| put(words[usize::from(value != 0)], room) - usize::from(value != 0));
            }
            _ if data_type.is_temporal() => self.temporal(&mut target),
            _ => self.exact(&mut target),
        }
    }

    /// Every row as text.
    pub fn texts(&self, column: &Column) -> Texts {
        if let Some(texts) = column.texts().filter(|_| column.data_type().is_text() && column.nulls().is_none()) {
            return texts.clone();
        }
        let width = Self::width(column);
        let (mut bytes, mut spans, mut lanes) = (Vec::new(), Vec::with_capacity(column.len()), Lanes::default());
        let rows: Vec<u32> = (0..column.len() as u32).collect();
        for rows in rows.chunks(if width <= 256 { Lanes::ROWS } else { 1 }) {
            lanes.reset(rows.len(), width);
            self.append(column, rows, &mut lanes, &Suffix::default());
            lanes.drain_values(&mut bytes, &mut spans);
        }
        Texts::new(bytes, spans, !column.data_type().is_text())
    }

    /// One row as text, or `None` if it is NULL.
    pub fn string(&self, column: &Column, row: usize) -> Option<String> {
        (!column.is_null(row)).then(|| self.texts(&column.take(&[row as u32])).str(0).to_owned())
    }
}

/// Some rows of a column, and the lanes that they go to.
struct Target<'a> {
    column: &'a Column,
    rows: &'a [u32],
    lanes: &'a mut Lanes,
    suffix: &'a Suffix,
}

impl Target<'_> {
    /// The rows' values in the order of their lanes, for a kernel that works on them all at once.
    #[inline(always)]
    fn gather<T: Copy, U: Copy + Default>(&self, values: &[T], convert: impl Fn(T) -> U) -> [U; Lanes::ROWS] {
        let mut gathered = [U::default(); Lanes::ROWS];
        let outs = gathered.iter_mut();
        match (self.rows.first(), self.rows.last()) {
            (Some(&first), Some(&last)) if last.wrapping_sub(first) as usize + 1 == self.rows.len() => {
                outs.zip(&values[first as usize..=last as usize]).for_each(|(out, &value)| *out = convert(value));
            }
            _ => outs.zip(self.rows).for_each(|(out, &row)| *out = convert(values[row as usize])),
        }
        gathered
    }

    /// Adds a value of under 32 bytes to each lane, by the lane's number.
    #[inline(always)]
    fn each_lane(&mut self, write: impl Fn(usize, &mut [u8; Lanes::SLACK]) -> usize) {
        match self.column.nulls() {
            None => self.lanes.append_short(self.suffix, write),
            Some(nulls) => self.lanes.append_short(
                self.suffix,
                #[inline(always)]
                |lane, room| write(lane, room) * usize::from(nulls.is_valid(self.rows[lane] as usize)),
            ),
        }
    }

    #[inline(always)]
    fn each<T: Copy>(&mut self, values: &[T], write: impl Fn(T, &mut [u8]) -> usize) {
        let rows = self.rows.iter().map(|&row| row as usize);
        match self.column.nulls() {
            None => self.lanes.append(rows, self.suffix, |row, room| write(values[row], room)),
            Some(nulls) => self.lanes.append(rows, self.suffix, |row, room| match nulls.is_valid(row) {
                true => write(values[row], room),
                false => 0,
            }),
        }
    }
}

#[inline(always)]
fn put(text: &[u8], room: &mut [u8]) -> usize {
    room[..text.len()].copy_from_slice(text);
    text.len()
}

fn hex(bytes: &[u8], room: &mut [u8]) -> usize {
    for (pair, byte) in room.as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = [byte >> 4, byte & 15].map(|digit| b"0123456789ABCDEF"[usize::from(digit)]);
    }
    2 * bytes.len()
}

impl Column {
    /// One row as a message shows it: text in quotes with its control characters escaped, and cut if it is long.
    pub fn quote(&self, row: usize) -> String {
        const SHOWN: usize = 80;
        if self.has_blobs() {
            let size = |blob: &Blob| format!("{} bytes", blob.size());
            return self.blob(row).map_or_else(|| self.without_blobs().quote(row), size);
        }
        match self.texts().filter(|_| !self.is_null(row)) {
            Some(texts) if self.data_type().is_text() => {
                let text = texts.str(row);
                let end = text.floor_char_boundary(SHOWN);
                let (shown, rest) = (&text[..end], if end < text.len() { "…" } else { "" });
                match shown.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\') {
                    true => ["\"", shown, "\"", rest].concat(),
                    false => format!("{shown:?}{rest}"),
                }
            }
            Some(texts) if texts.get(row).len() > SHOWN => format!("{} bytes", texts.get(row).len()),
            _ => Printer::DISPLAY.string(self, row).unwrap_or_else(|| "NULL".into()),
        }
    }
}

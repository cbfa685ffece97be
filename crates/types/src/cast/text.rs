//! Casts into text and binary types, which check a length and a code page, and casts out of binary ones.

use arrow_buffer::NullBuffer;

use crate::digits::word;
use crate::{CodePage, Column, Computed, DataType, Failure, Fault, Miss, Span, Texts, Values};

/// Gives text or bytes the type `to`, sharing them unless a value must change.
pub fn fit(column: &Column, texts: &Texts, to: DataType) -> Computed {
    let from = column.data_type();
    let (limit, code_page) = (to.length().unwrap_or_default() as usize, to.code_page().unwrap_or(CodePage::UTF_16));
    // A value has no more characters than UTF-8 bytes, and outside UTF-16 only a few take more room than there.
    let plain = texts.is_ascii() || to.is_binary() || code_page.is_unicode();
    let mapped = plain || (from.code_page() == Some(code_page) && code_page.is_single_byte());
    let counts_units = || !texts.is_ascii() && to.is_text() && code_page != CodePage::UTF_8;
    let all_fit = || texts.longest() <= limit || (counts_units() && texts.most_units() <= limit);
    if mapped && (limit == DataType::UNLIMITED as usize || all_fit()) {
        return column.retyped(to).into();
    }
    let mut failures = Vec::new();
    let mut spans = Vec::new();
    for (row, &span) in texts.spans().iter().enumerate() {
        let ascii = || to.is_binary() || texts.is_ascii() || is_ascii(texts.bytes(), span);
        if (span.len as usize <= limit && (mapped || ascii())) || column.is_null(row) {
            continue;
        }
        let (kept, fault) = match ascii() {
            true => (limit, Some(Fault::TooLong(span.len, to))),
            false => measure(texts.str(row), limit, code_page, to),
        };
        if let Some(fault) = fault {
            if spans.is_empty() {
                spans = texts.spans().to_vec();
            }
            spans[row].len = kept as u32;
            failures.push(Failure::new(row, fault, column.quote(row)));
        }
    }
    let mut fitted = if spans.is_empty() { texts.clone() } else { texts.with_spans(spans) };
    if failures.iter().any(|failure| matches!(failure.fault, Fault::Unmappable(..))) {
        // Where the truncation is ignored, the character becomes `?`, as on Windows.
        let replace = |row| fitted.str(row).replace(|c| code_page.width(c).is_none(), "?");
        fitted = (0..fitted.len()).map(replace).collect();
    }
    Computed { column: Column::new(to, fitted).with_nulls(column.nulls().cloned()), failures }
}

#[inline]
fn is_ascii(bytes: &[u8], span: Span) -> bool {
    let (whole, rest) = (span.start as usize + span.len as usize / 8 * 8, span.len % 8);
    let high = (span.start as usize..whole).step_by(8).fold(0, |high, at| high | word(bytes, at));
    (high | (word(bytes, whole) & ((1 << (8 * rest)) - 1))) & 0x8080_8080_8080_8080 == 0
}

/// The bytes of `text` that fit in `limit` units of the code page, and what is wrong with the whole of it.
fn measure(text: &str, limit: usize, code_page: CodePage, to: DataType) -> (usize, Option<Fault>) {
    let (mut units, mut kept, mut lacking) = (0, 0, None);
    for (at, c) in text.char_indices() {
        let width = code_page.width(c);
        units += width.unwrap_or(1);
        if units <= limit {
            kept = at + c.len_utf8();
            lacking = lacking.or(width.is_none().then_some(Fault::Unmappable(c, code_page)));
        }
    }
    (kept, lacking.or((units > limit).then_some(Fault::TooLong(units as u32, to))))
}

/// Gives printed values the type `to`. A number cut short would be another number, so that is an error.
pub fn fit_printed(source: &Column, texts: Texts, to: DataType) -> Computed {
    let printed = Column::new(DataType::STRING, texts.clone()).with_nulls(source.nulls().cloned());
    let mut fitted = fit(&printed, &texts, to);
    if source.data_type().is_number() && !fitted.failures.is_empty() {
        let mut valid = vec![true; source.len()];
        for failure in &mut fitted.failures {
            (failure.fault, valid[failure.row as usize]) = (Fault::Overflow(to), false);
        }
        fitted.column = fitted.column.with_nulls(NullBuffer::union(source.nulls(), Some(&valid.into())));
    }
    fitted
}

/// The size of an integer or a GUID in memory.
fn byte_size(data_type: DataType) -> usize {
    data_type.range().map_or(16, |(least, most)| (most - least).ilog2() as usize / 8 + 1)
}

/// Integers and GUIDs as Windows lays them out in memory.
pub fn to_bytes(column: &Column) -> Column {
    let size = byte_size(column.data_type());
    let texts: Texts = match column.values() {
        Values::Wide(guids) if size == 16 => {
            guids.iter().map(|&guid| uuid::Uuid::from_u128(guid as u128).to_bytes_le()).collect()
        }
        Values::Wide(values) => values.iter().map(|&value| (value as u64).to_le_bytes()).collect(),
        Values::Int(values) => values.iter().map(|value| value.to_le_bytes()[..size].to_vec()).collect(),
        _ => (0..column.len()).map(|_| b"").collect(),
    };
    Column::new(DataType::Image, texts).with_nulls(column.nulls().cloned())
}

/// The reverse of [`to_bytes`].
pub fn from_bytes(column: &Column, texts: &Texts, to: DataType) -> Computed {
    let size = byte_size(to);
    let read = |bytes: &[u8]| {
        if bytes.len() > size || (to == DataType::Guid && bytes.len() < size) {
            return Err(Fault::Overflow(to));
        }
        let mut wide = [0; 16];
        wide[..bytes.len()].copy_from_slice(bytes);
        let unused = if to.is_unsigned() { 0 } else { 128 - 8 * size };
        Ok(match to {
            DataType::Guid => uuid::Uuid::from_bytes_le(wide).as_u128() as i128,
            _ => i128::from_le_bytes(wide) << unused >> unused,
        })
    };
    let (nulls, quote) = (column.nulls().cloned(), |row| column.quote(row));
    match to.layout() {
        crate::Layout::Wide => Computed::map(to, texts.iter(), nulls, |bytes| read(bytes).map_err(Miss::Fault), quote),
        _ => Computed::map(to, texts.iter(), nulls, |bytes| Ok(read(bytes)? as i64), quote),
    }
}

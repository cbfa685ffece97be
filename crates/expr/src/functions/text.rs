//! Functions that measure text or build new text.

use rowmill_types::units::units;
use rowmill_types::{Case, CodePage, Column, Computed, DataType, Fault, Miss, TextsBuilder};

use crate::call::{Bound, Call};
use crate::kernel::{self, ints, nulls, quote, texts, wide, with_exact};

/// [`kernel::build`] for a function that is NULL wherever an argument is.
#[inline(always)]
pub fn build(
    to: DataType,
    operands: &[Column],
    size: impl Fn(usize) -> Result<usize, Fault>,
    write: impl Fn(usize, &mut TextsBuilder),
) -> Computed {
    kernel::build(to, operands[0].len(), nulls(operands), size, write, |_| (), |row| quote(operands, ", ", row))
}

/// `+` on text or bytes.
pub fn concatenate(call: Call) -> Bound {
    let left = call.data_type(0);
    let right = match left.is_text() {
        true => call.expect(1, "text", DataType::is_text)?,
        false => call.expect(1, "bytes", DataType::is_binary)?,
    };
    let length = left.length().unwrap_or_default().saturating_add(right.length().unwrap_or_default());
    let to = match (left.is_text(), left.is_blob() || right.is_blob()) {
        (true, false) => DataType::WStr { length },
        (true, true) => DataType::NText,
        (false, false) => DataType::Bytes { length },
        (false, true) => DataType::Image,
    };
    call.finish(to, move |operands| {
        let (left, right) = (texts(&operands[0]), texts(&operands[1]));
        let (heads, tails) = (left.spans(), right.spans());
        let size = |row: usize| Ok(heads[row].len as usize + tails[row].len as usize);
        build(to, operands, size, |row, text| {
            text.append_span(left, heads[row]);
            text.append_span(right, tails[row]);
        })
    })
}

/// Counts UTF-16 units, but the bytes of a BLOB.
pub fn len(call: Call) -> Bound {
    let from = call.expect(0, "text or bytes", |data_type| data_type.length().is_some())?;
    call.finish_unloaded(DataType::I4, move |operands| {
        let in_memory = operands[0].without_blobs();
        let source = texts(&in_memory);
        let unit = if from == DataType::NText { 2 } else { 1 };
        let lengths: Vec<i64> = match from {
            _ if source.is_ascii() || from.is_binary() => {
                kernel::map(source.spans(), |span| unit * i64::from(span.len))
            }
            DataType::Text { code_page } => {
                let bytes = |row| source.str(row).chars().map(|c| code_page.width(c).unwrap_or(1) as i64).sum();
                (0..source.len()).map(bytes).collect()
            }
            _ => source.iter().map(|value| unit * units(value, false) as i64).collect(),
        };
        let quote = |row| operands[0].quote(row);
        if !operands[0].has_blobs() {
            return kernel::checked(DataType::I4, lengths, nulls(operands), quote);
        }
        let length = |row: usize| match operands[0].blob(row) {
            None => Ok(lengths[row].into()),
            Some(blob) if from.is_binary() => Ok(blob.size().into()),
            Some(blob) => match blob.measure(from.code_page().unwrap_or(CodePage::UTF_16)) {
                Ok((units, _)) => Ok(i128::from(unit) * i128::from(units)),
                Err(_) => Err(Fault::LostBlob),
            },
        };
        kernel::exact(DataType::I4, 0..lengths.len(), nulls(operands), length, quote)
    })
}

/// The first UTF-16 unit, or NULL for empty text.
pub fn code_point(call: Call) -> Bound {
    call.text(0)?;
    call.finish(DataType::UI2, |operands| {
        let source = texts(&operands[0]);
        let strs = source.strs();
        let first = |row| strs(row).encode_utf16().next().map(i64::from).ok_or(Miss::Null);
        Computed::map(DataType::UI2, 0..source.len(), nulls(operands), first, |_| String::new())
    })
}

/// UPPER or LOWER.
pub fn recase(call: Call, case: Case) -> Bound {
    let to = DataType::WStr { length: call.text(0)? };
    call.finish(to, move |operands| {
        let source = texts(&operands[0]);
        let spans = source.spans();
        let copy = |row: usize, text: &mut TextsBuilder| text.append_span(source, spans[row]);
        let size = |row: usize| Ok(spans[row].len as usize);
        let ascii = |bytes: &mut [u8]| case.change_ascii(bytes);
        let done = kernel::build(to, source.len(), nulls(operands), size, copy, ascii, |row| operands[0].quote(row));
        if texts(&done.column).is_ascii() {
            return done;
        }
        done.then(|column| recase_beyond_ascii(column, case))
    })
}

fn recase_beyond_ascii(column: &Column, case: Case) -> Computed {
    let source = texts(column);
    let strs = source.strs();
    // At worst, a character of two bytes becomes one of three.
    let size = |row| Ok(source.get(row).len() * 3 / 2);
    build(column.data_type(), std::slice::from_ref(column), size, |row, text| match source.get(row).is_ascii() {
        true => text.append_span(source, source.spans()[row]),
        false => strs(row).chars().for_each(|c| text.append_char(case.of(c))),
    })
}

pub fn reverse(call: Call) -> Bound {
    let to = DataType::WStr { length: call.text(0)? };
    call.finish(to, move |operands| {
        let source = texts(&operands[0]);
        let strs = source.strs();
        build(
            to,
            operands,
            |row| Ok(source.get(row).len()),
            |row, text| match source.is_ascii() {
                true => {
                    let start = text.total_len();
                    text.append_span(source, source.spans()[row]);
                    text.bytes_mut()[start..].reverse();
                }
                false => strs(row).chars().rev().for_each(|c| text.append_char(c)),
            },
        )
    })
}

pub fn replicate(mut call: Call) -> Bound {
    const NEGATIVE: Fault = Fault::Argument("REPLICATE needs a count that is not negative");
    let once = call.text(0)?;
    let times = call.count(1)?.and_then(|count| u32::try_from(count).ok()).filter(|_| once != DataType::UNLIMITED);
    let to = DataType::WStr { length: times.map_or(DataType::UNLIMITED, |times| once.saturating_mul(times)) };
    call.finish(to, move |operands| {
        let (source, counts) = (texts(&operands[0]), ints(&operands[1]));
        let size = |row: usize| {
            usize::try_from(counts[row]).map(|count| count.saturating_mul(source.get(row).len())).or(Err(NEGATIVE))
        };
        build(to, operands, size, |row, text| text.append_repeated(source.get(row), counts[row] as usize))
    })
}

/// LPAD or RPAD. Text that is long enough stays whole, since only a cast truncates.
pub fn pad<const LEFT: bool>(mut call: Call) -> Bound {
    const NEGATIVE: Fault = Fault::Argument("padding needs a length that is not negative");
    const FILL: Fault = Fault::Argument("padding needs one character to fill with");
    let own = call.text(0)?;
    let length = call.count(1)?.and_then(|length| u32::try_from(length).ok());
    let to = DataType::WStr { length: length.map_or(DataType::UNLIMITED, |length| length.max(own)) };
    (2..call.operands.len()).try_for_each(|fill| call.text(fill).map(drop))?;
    call.finish(to, move |operands| {
        let (source, lengths, fills) = (texts(&operands[0]), ints(&operands[1]), operands.get(2).map(texts));
        let fill = |row| fills.map_or(&b" "[..], |fills| fills.get(row));
        let lacking = |row: usize| (lengths[row] as usize).saturating_sub(units(source.get(row), source.is_ascii()));
        let size = |row: usize| match fill(row) {
            _ if lengths[row] < 0 => Err(NEGATIVE),
            fill if units(fill, false) != 1 => Err(FILL),
            fill => Ok(lacking(row).saturating_mul(fill.len()).saturating_add(source.get(row).len())),
        };
        build(to, operands, size, |row, text| {
            let (before, after) = if LEFT { (lacking(row), 0) } else { (0, lacking(row)) };
            text.append_repeated(fill(row), before);
            text.append_span(source, source.spans()[row]);
            text.append_repeated(fill(row), after);
        })
    })
}

pub fn hex(call: Call) -> Bound {
    let (least, most) = call.expect(0, "an integer", DataType::is_integer)?.range().unwrap_or_default();
    // Assumed: a negative number is in two's complement at the width of its type.
    let every_bit = most - least;
    let digits = |value: i128| value.checked_ilog2().unwrap_or_default() / 4 + 1;
    let to = DataType::WStr { length: digits(every_bit) };
    call.finish(to, move |operands| {
        with_exact!(operands[0], |values| {
            let bits = |row: usize| wide(&values[row]) & every_bit;
            build(
                to,
                operands,
                |row| Ok(digits(bits(row)) as usize),
                |row, text| {
                    let digit = |place: u32| b"0123456789ABCDEF"[(bits(row) >> (4 * place)) as usize & 15];
                    (0..digits(bits(row))).rev().for_each(|place| text.append(&[digit(place)]));
                },
            )
        })
    })
}

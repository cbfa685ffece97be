//! Functions that give a part of their text. They change spans and copy nothing.

use std::ops::Range;

use rowmill_types::units::{units, units_of_byte, units_of_word};
use rowmill_types::{DataType, Fault};

use crate::Mistake;
use crate::call::{Bound, Call};
use crate::kernel::{self, ints, strict, texts};

/// Removes U+0020, and no other space, from the start or the end.
pub fn trim<const START: bool, const END: bool>(call: Call) -> Bound {
    let to = DataType::WStr { length: call.text(0)? };
    call.finish(to, move |operands| strict(to, texts(&operands[0]).trimmed::<START, END>(), operands))
}

pub fn left(call: Call) -> Bound {
    one_end(call, "LEFT needs a count that is not negative", |_, _, _| 0)
}

pub fn right(call: Call) -> Bound {
    one_end(call, "RIGHT needs a count that is not negative", |value, ascii, count| {
        units(value, ascii).saturating_sub(count)
    })
}

/// `skip` gives the units before the part, from the value, whether it is known to be ASCII, and the count.
fn one_end(
    mut call: Call,
    rule: &'static str,
    skip: impl Fn(&[u8], bool, usize) -> usize + Send + Sync + 'static,
) -> Bound {
    let to = counted(&mut call, 1)?;
    call.finish(to, move |operands| {
        let (ascii, counts) = (texts(&operands[0]).is_ascii(), ints(&operands[1]));
        kernel::slice(to, operands, |row, value| {
            let count = usize::try_from(counts[row]).map_err(|_| Fault::Argument(rule))?;
            Ok(part(value, ascii, skip(value, ascii, count), count))
        })
    })
}

pub fn substring(mut call: Call) -> Bound {
    const START: Fault = Fault::Argument("SUBSTRING needs a start of 1 or more");
    const COUNT: Fault = Fault::Argument("SUBSTRING needs a length that is not negative");
    let to = counted(&mut call, 2)?;
    call.count(1)?;
    call.finish(to, move |operands| {
        let (ascii, starts, counts) = (texts(&operands[0]).is_ascii(), ints(&operands[1]), ints(&operands[2]));
        kernel::slice(to, operands, |row, value| {
            let skip = usize::try_from(starts[row].saturating_sub(1)).map_err(|_| START)?;
            Ok(part(value, ascii, skip, usize::try_from(counts[row]).map_err(|_| COUNT)?))
        })
    })
}

/// The type of a part of the first operand, whose length is the operand at `index`.
fn counted(call: &mut Call, index: usize) -> Result<DataType, Mistake> {
    let whole = call.text(0)?;
    let count = call.count(index)?.and_then(|count| u32::try_from(count).ok());
    Ok(DataType::WStr { length: count.unwrap_or(whole) })
}

/// The bytes of the `count` UTF-16 units after the first `skip`. A character that is only half inside is left out.
#[inline(always)]
fn part(value: &[u8], ascii: bool, skip: usize, count: usize) -> Range<usize> {
    let limit = skip.saturating_add(count);
    let end = limit.min(value.len());
    if ascii || value[..end].is_ascii() { skip.min(end)..end } else { wide_part(value, skip, limit) }
}

fn wide_part(value: &[u8], skip: usize, limit: usize) -> Range<usize> {
    let (start, passed) = whole_characters(value, skip);
    let end = start + whole_characters(&value[start..], limit - passed).0;
    // Only a character of two units, and so of four bytes, can lie across the start.
    (if passed < skip { end.min(start + 4) } else { start })..end
}

/// The bytes and the units of the first characters, as many as fit in `most` units.
#[inline(always)]
fn whole_characters(value: &[u8], most: usize) -> (usize, usize) {
    let (mut at, mut passed) = (0, 0);
    while let Some(more) = value[at..].first_chunk().map(|&word| units_of_word(word))
        && passed + more <= most
    {
        (at, passed) = (at + 8, passed + more);
    }
    while let Some(more) = value.get(at).map(|&byte| units_of_byte(byte))
        && passed + more <= most
    {
        (at, passed) = (at + 1, passed + more);
    }
    (at, passed)
}

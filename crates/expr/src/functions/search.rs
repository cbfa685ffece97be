//! Functions that search text: FINDSTRING, REPLACE, SPLITPART, TOKEN and TOKENCOUNT.
//!
//! Assumed: case counts, empty text is never found, and empty tokens are skipped.

use std::ops::Range;

use memchr::memmem::{self, Finder};
use rowmill_types::units::units;
use rowmill_types::{Column, Computed, DataType, Fault, TextsBuilder};

use super::text::build;
use crate::assumptions;
use crate::call::{Bound, Call};
use crate::kernel::{self, ints, nulls, quote, texts};

/// Finds the second operand, with a searcher that is built once if that is constant.
struct Search(Option<Finder<'static>>);

impl Search {
    fn new(call: &Call) -> Self {
        Self(call.constant(1).map(|needle| Finder::new(texts(needle).get(0)).into_owned()))
    }

    /// The offset of each occurrence. The search for the next one starts `step` bytes later.
    #[inline(always)]
    fn all(&self, value: &[u8], needle: &[u8], step: usize) -> impl Iterator<Item = usize> {
        let mut from = 0;
        std::iter::from_fn(move || {
            let rest = value.get(from..)?;
            let at = from
                + match (needle, &self.0) {
                    ([], _) => None,
                    (&[byte], _) => memchr::memchr(byte, rest),
                    (_, Some(finder)) => finder.find(rest),
                    (_, None) => memmem::find(rest, needle),
                }?;
            from = at + step;
            Some(at)
        })
    }
}

/// The number of occurrences before the one with this number.
fn skipped(occurrence: i64, rule: &'static str) -> Result<usize, Fault> {
    usize::try_from(occurrence.saturating_sub(1)).map_err(|_| Fault::Argument(rule))
}

pub fn find(mut call: Call) -> Bound {
    call.text(0)?;
    call.text(1)?;
    call.count(2)?;
    let search = Search::new(&call);
    call.finish(DataType::I4, move |operands| {
        let (source, needles) = (texts(&operands[0]), texts(&operands[1]));
        let position = |((value, needle), &occurrence): ((&[u8], &[u8]), &i64)| {
            let skip = skipped(occurrence, "FINDSTRING needs an occurrence of 1 or more")?;
            let step = if assumptions::OCCURRENCES_OVERLAP { 1 } else { needle.len() };
            let found = search.all(value, needle, step).nth(skip);
            Ok(found.map_or(0, |at| units(&value[..at], source.is_ascii()) as i128 + 1))
        };
        let rows = source.iter().zip(needles.iter()).zip(ints(&operands[2]));
        kernel::exact(DataType::I4, rows, nulls(operands), position, |row| quote(operands, ", ", row))
    })
}

pub fn replace(call: Call) -> Bound {
    /// Up to this many bytes, a row reserves what it would need if it held nothing but occurrences.
    const ROUGH: usize = 1024;
    let (whole, _, longest) = (call.text(0)?, call.text(1)?, call.text(2)?);
    let shortest = call.constant(1).map_or(1, |needle| units(texts(needle).get(0), false).max(1) as u32);
    let growth = if longest == DataType::UNLIMITED { longest } else { longest.div_ceil(shortest).max(1) };
    let to = DataType::WStr { length: whole.saturating_mul(growth) };
    let constant = |index| call.constant(index).map(|constant| texts(constant).get(0));
    if let (Some(&[old]), Some(&[new])) = (constant(1), constant(2)) {
        return call.finish(to, move |operands| replace_byte(to, operands, old, new));
    }
    let search = Search::new(&call);
    call.finish(to, move |operands| {
        let (source, needles, replacements) = (texts(&operands[0]), texts(&operands[1]), texts(&operands[2]));
        let size = |row| {
            let (value, needle) = (source.get(row), needles.get(row));
            let gain = replacements.get(row).len().saturating_sub(needle.len());
            let count = match value.len().saturating_mul(gain) <= ROUGH {
                true => value.len(),
                false => search.all(value, needle, needle.len()).count(),
            };
            Ok(count.saturating_mul(gain).saturating_add(value.len()))
        };
        build(to, operands, size, |row, text| {
            let (value, needle) = (source.get(row), needles.get(row));
            let mut copied = 0;
            for at in search.all(value, needle, needle.len()) {
                text.append(&value[copied..at]);
                text.append_span(replacements, replacements.spans()[row]);
                copied = at + needle.len();
            }
            text.append(&value[copied..]);
        })
    })
}

/// One ASCII character for another, which needs no search.
fn replace_byte(to: DataType, operands: &[Column], old: u8, new: u8) -> Computed {
    let source = texts(&operands[0]);
    let spans = source.spans();
    let size = |row: usize| Ok(spans[row].len as usize);
    let copy = |row: usize, text: &mut TextsBuilder| text.append_span(source, spans[row]);
    let swap = |bytes: &mut [u8]| bytes.iter_mut().for_each(|byte| *byte = if *byte == old { new } else { *byte });
    kernel::build(to, spans.len(), nulls(operands), size, copy, swap, |row| quote(operands, ", ", row))
}

/// Unlike TOKEN, it takes the separator whole, and counts empty parts. A negative number counts from the end.
pub fn split_part(mut call: Call) -> Bound {
    const ZERO: Fault = Fault::Argument("SPLITPART counts from 1, or from -1 at the end");
    let to = DataType::WStr { length: call.text(0)? };
    call.text(1)?;
    call.count(2)?;
    let search = Search::new(&call);
    call.finish(to, move |operands| {
        let (separators, numbers) = (texts(&operands[1]), ints(&operands[2]));
        kernel::slice(to, operands, |row, value| {
            let separator = separators.get(row);
            let ends = || search.all(value, separator, separator.len()).chain([value.len()]);
            let skip = match numbers[row] {
                0 => return Err(ZERO),
                number @ 1.. => number - 1,
                number => ends().count() as i64 + number,
            };
            let mut parts = ends().scan(0, |start, end| Some(std::mem::replace(start, end + separator.len())..end));
            Ok(usize::try_from(skip).ok().and_then(|skip| parts.nth(skip)).unwrap_or_default())
        })
    })
}

/// The bytes of each run of characters that are not among `delimiters`.
#[inline(always)]
fn tokens(value: &[u8], delimiters: &[u8]) -> impl Iterator<Item = Range<usize>> {
    // In UTF-8, the bytes of a whole character can only match a whole character.
    let delimiter_at = move |at: usize| match value[at] {
        byte @ ..0x80 => delimiters.contains(&byte).then_some(1),
        ..0xc0 => None,
        first => {
            let character = value.get(at..at + first.leading_ones() as usize)?;
            delimiters.windows(character.len()).any(|other| other == character).then_some(character.len())
        }
    };
    let mut at = 0;
    std::iter::from_fn(move || {
        while let Some(width) = (at < value.len()).then(|| delimiter_at(at))? {
            at += width;
        }
        let start = at;
        at = (start + 1..value.len()).find(|&at| delimiter_at(at).is_some()).unwrap_or(value.len());
        Some(start..at)
    })
}

pub fn token(mut call: Call) -> Bound {
    let to = DataType::WStr { length: call.text(0)? };
    call.text(1)?;
    call.count(2)?;
    call.finish(to, move |operands| {
        let (delimiters, occurrences) = (texts(&operands[1]), ints(&operands[2]));
        kernel::slice(to, operands, |row, value| {
            let skip = skipped(occurrences[row], "TOKEN needs an occurrence of 1 or more")?;
            Ok(tokens(value, delimiters.get(row)).nth(skip).unwrap_or_default())
        })
    })
}

/// Unlike other functions, it gives 0 for NULL.
pub fn token_count(call: Call) -> Bound {
    call.text(0)?;
    call.text(1)?;
    let ascii = call.constant(1).map(|delimiters| texts(delimiters).get(0)).filter(|delimiters| delimiters.is_ascii());
    let table: Option<[bool; 256]> = ascii.map(|ascii| std::array::from_fn(|byte| ascii.contains(&(byte as u8))));
    call.finish(DataType::I4, move |operands| {
        let (source, delimiters) = (texts(&operands[0]), texts(&operands[1]));
        let count = |row| match operands.iter().any(|operand| operand.is_null(row)) {
            true => 0,
            false if let Some(table) = &table => token_starts(source.get(row), table),
            false => tokens(source.get(row), delimiters.get(row)).count() as i64,
        };
        Column::new(DataType::I4, (0..source.len()).map(count).collect::<Vec<_>>()).into()
    })
}

/// The bytes that are no delimiter and stand first or after one. Counting them has no branch to mispredict.
fn token_starts(value: &[u8], is_delimiter: &[bool; 256]) -> i64 {
    let count = |(count, after), &byte: &u8| {
        let own = is_delimiter[usize::from(byte)];
        (count + i64::from(after & !own), own)
    };
    value.iter().fold((0, true), count).0
}

//! The scalar tokeniser: the rules of every dialect, one row at a time.

use memchr::{memchr, memchr2, memchr3};
use rowmill_types::Span;

use super::table::Flaw;
use crate::flat::dialect::{Dialect, FieldEnd, RowEnd, starts_with};

/// What stands at a position in the text.
#[derive(Debug, Clone, Copy)]
pub enum Scan {
    /// A row of this many whole fields, whose delimiter lies from `end` to `next`.
    Row { end: usize, next: usize, fields: usize },
    /// A row that goes on past the text.
    Unfinished,
    /// A row with a flaw in this field.
    Flawed(Flaw, usize),
}

/// What ends a field.
#[derive(Clone, Copy)]
struct Stop {
    at: usize,
    next: usize,
    ends_row: bool,
}

/// What may end the field in hand.
struct Ends<'a> {
    text: &'a [u8],
    delimiter: &'a [u8],
    row_end: &'a RowEnd,
    at_end: bool,
}

impl Ends<'_> {
    #[inline]
    fn at(&self, at: usize) -> Option<Stop> {
        let rest = &self.text[at..];
        let field = starts_with(rest, self.delimiter).then_some(self.delimiter.len());
        match (field, self.row_end.at(rest)) {
            (Some(len), row) if row.is_none_or(|row| row <= len) => Some(Stop { at, next: at + len, ends_row: false }),
            (_, Some(len)) => Some(Stop { at, next: at + len, ends_row: true }),
            _ => (rest.is_empty() && self.at_end).then_some(Stop { at, next: at, ends_row: true }),
        }
    }

    /// The first stop from `from` up to `limit`.
    #[inline]
    fn find(&self, mut from: usize, limit: usize) -> Option<Stop> {
        loop {
            let rest = &self.text[from..limit];
            let found = match (self.delimiter.first(), self.row_end.first_bytes()) {
                (Some(&first), Some([a, b])) => memchr3(first, a, b, rest),
                (None, Some([a, b])) => memchr2(a, b, rest),
                (Some(&first), None) => memchr(first, rest),
                (None, None) => None,
            };
            match found {
                Some(offset) if let Some(stop) = self.at(from + offset) => return Some(stop),
                Some(offset) => from += offset + 1,
                None => return self.at(limit).filter(|_| limit == self.text.len()),
            }
        }
    }
}

/// Reads the row at `start`, and gives `emit` each field's number, value, and whether it has doubled qualifiers.
#[inline]
pub fn row(
    text: &[u8],
    start: usize,
    dialect: &Dialect,
    at_end: bool,
    mut emit: impl FnMut(usize, Span, bool),
) -> Scan {
    let (last, mut at) = (dialect.fields.len() - 1, start);
    // After the last declared field, more of the same may follow.
    let surplus = match dialect.fields[last.saturating_sub(1)].end {
        FieldEnd::Delimiter(ref delimiter) => &delimiter[..],
        _ => &[],
    };
    for field in 0.. {
        let rule = &dialect.fields[field.min(last)];
        let row_end = if field >= last || dialect.always_check { &dialect.row_end } else { &RowEnd::None };
        let delimiter = match &rule.end {
            FieldEnd::Delimiter(delimiter) => &delimiter[..],
            FieldEnd::Row if dialect.strict => surplus,
            _ => &[],
        };
        let ends = Ends { text, delimiter, row_end, at_end };
        let (span, escaped, stop) = match rule.end {
            FieldEnd::Width(width) if field < last || dialect.row_end == RowEnd::None => {
                let (len, filled) = dialect.measure(&text[at..], width);
                let whole = Stop { at: at + len, next: at + len, ends_row: field == last };
                match ends.find(at, at + len).filter(|stop| stop.at < at + len || filled < width) {
                    Some(early) => (Span::between(at, early.at), false, early),
                    None if filled == width => (Span::between(at, at + len), false, whole),
                    None if at + len == text.len() => return Scan::Unfinished,
                    None => return Scan::Flawed(Flaw::SplitCharacter, field),
                }
            }
            _ if rule.qualified && starts_with(&text[at..], &dialect.qualifier) => {
                let Some((span, escaped)) = qualified(text, at, &dialect.qualifier) else {
                    return if at_end { Scan::Flawed(Flaw::UnclosedQualifier, field) } else { Scan::Unfinished };
                };
                let after = span.range().end + dialect.qualifier.len();
                let longest =
                    [delimiter, dialect.row_end.bytes(), &dialect.qualifier].map(<[u8]>::len).into_iter().max();
                match ends.at(after) {
                    Some(stop) => (span, escaped, stop),
                    None if !at_end && text.len() - after <= longest.unwrap_or_default() => return Scan::Unfinished,
                    None if starts_with(&text[after..], surplus) => return Scan::Flawed(Flaw::SurplusField, field),
                    None => return Scan::Flawed(Flaw::LoneQualifier, field),
                }
            }
            _ => match ends.find(at, text.len()) {
                Some(stop) => (Span::between(at, stop.at), false, stop),
                None => return Scan::Unfinished,
            },
        };
        emit(field, span, escaped);
        if stop.ends_row {
            // A record that the end of the file cuts short in its last field is short too.
            let cut_short = matches!(rule.end, FieldEnd::Width(width) if dialect.row_end == RowEnd::None
                && field == last && dialect.measure(&text[span.range()], width).1 < width);
            return Scan::Row { end: stop.at, next: stop.next, fields: field + usize::from(!cut_short) };
        }
        at = stop.next;
    }
    Scan::Unfinished
}

/// The value of the qualified field at `start`, if it closes, and whether it has doubled qualifiers.
#[inline]
fn qualified(text: &[u8], start: usize, qualifier: &[u8]) -> Option<(Span, bool)> {
    let (mut at, mut escaped) = (start + qualifier.len(), false);
    loop {
        at += memchr(*qualifier.first()?, &text[at..])?;
        if !starts_with(&text[at..], qualifier) {
            at += 1;
        } else if starts_with(&text[at + qualifier.len()..], qualifier) {
            (at, escaped) = (at + 2 * qualifier.len(), true);
        } else {
            return Some((Span::between(start + qualifier.len(), at), escaped));
        }
    }
}

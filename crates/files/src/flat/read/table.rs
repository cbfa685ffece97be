//! The rows and fields that a tokeniser finds in some text.

use fearless_simd::{Level, dispatch};
use rowmill_types::Span;

use super::scalar::{self, Scan};
use super::{fixed, vector};
use crate::flat::dialect::{Dialect, RowEnd};
use crate::flat::qualifiers::{self, REACH};

/// Why text cannot be split into rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flaw {
    /// A qualified field goes on after its closing qualifier.
    LoneQualifier,
    /// A qualified last field is followed by another field.
    SurplusField,
    /// The file ends inside a qualified field.
    UnclosedQualifier,
    /// A fixed-width field ends in the middle of a character.
    SplitCharacter,
    /// A header has more names than any table.
    WideHeader,
}

/// Rows and fields, as spans of the text that they were found in.
#[derive(Debug, Default, PartialEq)]
pub struct Table {
    /// Each row, without its delimiter.
    pub rows: Vec<Span>,
    /// For each field, its value in each row, inside any qualifiers. A missing field is empty.
    pub fields: Vec<Vec<Span>>,
    /// The row and the field of each value that has doubled qualifiers, in order.
    pub escaped: Vec<(usize, usize)>,
    /// Each row with too few or too many fields, and how many it has.
    pub irregular: Vec<(usize, usize)>,
    /// The bytes that the rows take. What follows is an unfinished row, empty lines, or a flawed row.
    pub consumed: usize,
    /// What is wrong with the row after the last, and in which field.
    pub flaw: Option<(Flaw, usize)>,
    /// Whether the file's end, not a delimiter, ended the last row.
    pub unterminated: bool,
    /// The row that the latest run of skipped empty lines comes before, and where the run starts.
    skipped: Option<(usize, usize)>,
}

impl Table {
    /// Splits text that starts with a row. `at_end` says that the file ends where the text does.
    pub fn split(text: &[u8], dialect: &Dialect, at_end: bool) -> Self {
        let table = Self::split_with(text, dialect, at_end, |text, dialect, table| {
            vector::split(text, dialect, table);
            fixed::split(text, dialect, at_end, table);
        });
        if cfg!(feature = "fuzzing") {
            assert_eq!(table, Self::split_with(text, dialect, at_end, |_, _, _| {}), "the tokenisers differ");
        }
        table
    }

    /// The same, with `head_start` taking as many rows as it can before the scalar tokeniser takes the rest.
    pub fn split_with(
        text: &[u8],
        dialect: &Dialect,
        at_end: bool,
        head_start: impl Fn(&[u8], &Dialect, &mut Self),
    ) -> Self {
        // DOS programs end a file with Ctrl-Z. One that ends a piece waits for the next, which may be empty.
        let text = text.strip_suffix(b"\x1a").unwrap_or(text);
        let mut table = Self { fields: vec![Vec::new(); dialect.fields.len()], ..Self::default() };
        head_start(text, dialect, &mut table);
        while table.consumed < text.len() && table.push_row(text, dialect, at_end) {}
        // Empty lines are rows only if another row follows, so they wait for the next piece.
        let only_line_ends = |row: &Span| text[row.range()].iter().all(|byte| b"\r\n".contains(byte));
        let blank = |row: &&Span| row.len == 0 || (dialect.row_end == RowEnd::None && only_line_ends(row));
        let kept = table.rows.len() - table.rows.iter().rev().take_while(blank).count();
        if let Some(first_blank) = table.rows.get(kept).filter(|_| table.flaw.is_none()) {
            (table.consumed, table.unterminated) = (first_blank.start as usize, false);
            table.truncate(kept);
        }
        if let Some((_, start)) = table.skipped.filter(|&(before, _)| before == kept && table.flaw.is_none()) {
            table.consumed = start;
        }
        table
    }

    /// Takes one more row with the scalar tokeniser, and returns whether there was a whole one.
    pub fn push_row(&mut self, text: &[u8], dialect: &Dialect, at_end: bool) -> bool {
        let (row, start) = (self.rows.len(), self.consumed);
        let scan = scalar::row(text, start, dialect, at_end, |field, span, escaped| {
            if let Some(values) = self.fields.get_mut(field) {
                values.push(span);
                self.escaped.extend(escaped.then_some((row, field)));
            }
        });
        match scan {
            Scan::Row { end, next, .. } if end == start && dialect.strict && self.fields.len() > 1 => {
                self.skipped = self.skipped.filter(|&(before, _)| before == row).or(Some((row, start)));
                self.consumed = next;
                self.truncate(row);
            }
            Scan::Row { end, next, fields } => {
                self.rows.push(Span::between(start, end));
                self.fields.iter_mut().skip(fields).for_each(|values| values.resize(row + 1, Span::between(end, end)));
                self.irregular.extend((fields != self.fields.len()).then_some((row, fields)));
                (self.consumed, self.unterminated) = (next, end == next && next == text.len() && at_end);
            }
            Scan::Unfinished => self.truncate(row),
            Scan::Flawed(flaw, field) => {
                self.flaw = Some((flaw, field));
                self.truncate(row);
            }
        }
        matches!(scan, Scan::Row { .. })
    }

    pub fn truncate(&mut self, rows: usize) {
        self.rows.truncate(rows);
        self.fields.iter_mut().for_each(|values| values.truncate(rows));
        for list in [&mut self.escaped, &mut self.irregular] {
            list.truncate(list.partition_point(|&(row, _)| row < rows));
        }
    }

    /// Adds a copy of each escaped value to `text`, with single qualifiers, and points the value there.
    pub fn unescape(&mut self, text: &mut Vec<u8>, qualifier: &[u8]) {
        if let (&[qualifier], false) = (qualifier, self.escaped.is_empty()) {
            return self.unescape_byte(text, qualifier);
        }
        let doubled = memchr::memmem::Finder::new(qualifier);
        for (row, field) in std::mem::take(&mut self.escaped) {
            let (mut rest, start) = (self.fields[field][row].range(), text.len());
            while let Some(at) = doubled.find(&text[rest.clone()]) {
                text.extend_from_within(rest.start..rest.start + at + qualifier.len());
                rest.start = (rest.start + at + 2 * qualifier.len()).min(rest.end);
            }
            text.extend_from_within(rest);
            self.fields[field][row] = Span::between(start, text.len());
        }
    }

    fn unescape_byte(&mut self, text: &mut Vec<u8>, qualifier: u8) {
        let (escaped, first) = (std::mem::take(&mut self.escaped), text.len() + REACH);
        let most: usize = escaped.iter().map(|&(row, field)| self.fields[field][row].len as usize).sum();
        text.reserve_exact(most + 2 * REACH);
        text.resize(first + most + REACH, 0);
        let ((values, room), mut end) = (text.split_at_mut(first), 0);
        dispatch!(Level::new(), simd => for &(row, field) in &escaped {
            let span = &mut self.fields[field][row];
            let value = &values[span.start as usize..];
            let len = qualifiers::halve(simd, value, span.len as usize, qualifier, &mut room[end..]);
            (*span, end) = (Span::between(first + end, first + end + len), end + len);
        });
        text.truncate(first + end);
    }
}

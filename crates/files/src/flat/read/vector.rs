//! The vector tokeniser, for the usual dialect: one delimiter of one byte, a qualifier of one byte, and line ends.
//!
//! One pass finds every delimiter outside qualifiers, 64 bytes at a time, with the widest vectors that the processor
//! has. Rows with the right number of fields are then cut a column at a time. Any other row goes to the scalar
//! tokeniser, which decides what is right.

use std::cell::RefCell;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use rowmill_types::Span;

use super::table::Table;
use crate::flat::dialect::{Dialect, FieldEnd, RowEnd};

/// The rows cut at a time. Their delimiters then stay in the first-level cache for all the columns.
const RUN: usize = 64;

#[derive(Clone, Copy)]
struct Syntax {
    delimiter: u8,
    qualifier: Option<u8>,
    /// The last byte of a row's end.
    terminator: u8,
    /// Whether a CR may come before it, and whether one must.
    may_return: bool,
    must_return: bool,
}

impl Syntax {
    fn of(dialect: &Dialect) -> Option<Self> {
        let (terminator, may_return, must_return) = match (&dialect.row_end, dialect.row_end.bytes()) {
            (RowEnd::Newline, _) => (b'\n', true, false),
            (_, b"\r\n") => (b'\n', true, true),
            (_, &[byte @ (b'\n' | b'\r')]) => (byte, false, false),
            _ => return None,
        };
        let delimiter = match (dialect.delimiter(), &dialect.fields[..]) {
            (Some(&[byte]), _) if !b"\r\n\0".contains(&byte) => byte,
            // No text has this byte.
            (None, [only]) if only.end == FieldEnd::Row => 0xff,
            _ => return None,
        };
        let qualified = dialect.fields.iter().filter(|field| field.qualified).count();
        let qualifier = match dialect.qualifier[..] {
            _ if qualified == 0 => None,
            [byte] if qualified == dialect.fields.len() && !b"\r\n\0".contains(&byte) => Some(byte),
            _ => return None,
        };
        Some(Self { delimiter, qualifier, terminator, may_return, must_return })
    }
}

/// Positions in the text, ascending. Each worker reuses its lists, which only grow.
#[derive(Default)]
struct Marks {
    /// The byte before the text, then every delimiter and terminator.
    fields: Positions,
    /// Every terminator.
    rows: Positions,
    /// The second of each doubled qualifier.
    doubled: Positions,
    /// Whether any field is qualified.
    quoted: bool,
}

#[derive(Default)]
struct Positions {
    room: Vec<u32>,
    len: usize,
}

impl Positions {
    /// Adds the position of each set bit. The first `USUAL` are written whether they are there or not, which is
    /// cheaper than a loop whose length cannot be predicted.
    #[inline(always)]
    fn add<const USUAL: usize>(&mut self, base: u32, mut bits: u64) {
        if self.room.len() < self.len + 64 + USUAL {
            self.room.resize(2 * self.len + 1024, 0);
        }
        let (mut at, count) = (self.len, bits.count_ones() as usize);
        loop {
            for position in &mut self.room[at..at + USUAL] {
                *position = base + bits.trailing_zeros();
                bits &= bits.wrapping_sub(1);
            }
            at += USUAL;
            if bits == 0 {
                break;
            }
        }
        self.len += count;
    }

    fn all(&self) -> &[u32] {
        &self.room[..self.len]
    }
}

/// Takes rows from the start of the text for as long as it can.
pub fn split(text: &[u8], dialect: &Dialect, table: &mut Table) {
    thread_local!(static MARKS: RefCell<Marks> = RefCell::default());
    if let Some(syntax) = Syntax::of(dialect) {
        MARKS.with_borrow_mut(|marks| {
            dispatch!(Level::new(), simd => scan(simd, text, syntax, marks));
            cut(text, dialect, syntax, marks, table);
        });
    }
}

/// Each bit becomes the parity of the bits up to and including it.
#[inline(always)]
fn prefix_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, distance| bits ^ (bits << distance))
}

/// The bits moved one place on, with the last bit of the previous block coming in.
#[inline(always)]
fn after(bits: u64, previous: u64) -> u64 {
    bits << 1 | previous >> 63
}

/// Marks the text up to its end, or to the first qualifier that breaks the rules.
#[inline(always)]
fn scan<S: Simd>(simd: S, text: &[u8], syntax: Syntax, marks: &mut Marks) {
    (marks.fields.len, marks.rows.len, marks.doubled.len, marks.quoted) = (0, 0, 0, false);
    marks.fields.add::<1>(u32::MAX, 1);
    let (blocks, rest) = text.as_chunks::<64>();
    let mut padded = [0; 64];
    padded[..rest.len()].copy_from_slice(rest);
    // The masks of the previous block. The text starts as if after a delimiter.
    let (mut was_stop, mut was_return, mut was_inside, mut was_closing, mut was_closed_return) =
        (1 << 63, 0, 0_u64, 0, 0);
    for index in 0..=blocks.len() {
        let (base, block) = (index as u32 * 64, u8x64::from_slice(simd, blocks.get(index).unwrap_or(&padded)));
        let returns = if syntax.may_return { block.simd_eq(b'\r').to_bitmask() } else { 0 };
        let mut rows = block.simd_eq(syntax.terminator).to_bitmask();
        if syntax.must_return {
            rows &= after(returns, was_return);
        }
        let mut stops = block.simd_eq(syntax.delimiter).to_bitmask() | rows;
        let mut broken = 0;
        if let Some(qualifier) = syntax.qualifier {
            let mut quotes = block.simd_eq(qualifier).to_bitmask();
            if marks.quoted || quotes != 0 {
                // A qualifier opens a field only at its start. Elsewhere it is data, and must not count.
                let (inside, closed) = loop {
                    let inside = prefix_parity(quotes) ^ (was_inside as i64 >> 63) as u64;
                    let closed = after(quotes & !inside, was_closing);
                    let stray = quotes & inside & !(after(stops & !inside, was_stop) | closed);
                    if stray == 0 {
                        break (inside, closed);
                    }
                    quotes ^= stray & stray.wrapping_neg();
                };
                broken = (closed & !(stops | quotes | returns)) | (after(closed & returns, was_closed_return) & !rows);
                let sound = !inside & !broken & broken.wrapping_sub(1);
                (stops, rows) = (stops & sound, rows & sound);
                if closed & quotes != 0 {
                    marks.doubled.add::<2>(base, closed & quotes);
                }
                (was_inside, was_closing, was_closed_return, marks.quoted) =
                    (inside, quotes & !inside, closed & returns, true);
            }
        }
        marks.fields.add::<14>(base, stops);
        marks.rows.add::<2>(base, rows);
        (was_stop, was_return) = (stops, returns);
        if broken != 0 {
            return;
        }
    }
}

fn cut(text: &[u8], dialect: &Dialect, syntax: Syntax, marks: &Marks, table: &mut Table) {
    let (stops, ends, width) = (marks.fields.all(), marks.rows.all(), dialect.fields.len());
    let qualifier = syntax.qualifier.filter(|_| marks.quoted);
    // Rows with too few fields cannot make the columns longer than the text is.
    table.fields.iter_mut().for_each(|values| values.reserve(ends.len().min(stops.len() / width) + 1));
    table.rows.reserve(ends.len() + 1);
    // `stops[first]` is the byte before row number `row`.
    let (mut row, mut first, mut doubled) = (0, 0, marks.doubled.all());
    while row < ends.len() {
        let regular = |&(at, end): &(usize, &u32)| stops.get(first + (at + 1) * width) == Some(end);
        let count = ends[row..].iter().take(RUN).enumerate().take_while(regular).count();
        if count == 0 {
            if !table.push_row(text, dialect, false) || table.consumed != ends[row] as usize + 1 {
                return;
            }
            first += stops[first + 1..].iter().take_while(|&&stop| stop <= ends[row]).count();
            doubled = &doubled[doubled.partition_point(|&at| at < ends[row])..];
            row += 1;
            continue;
        }
        let (run, base) = (&stops[first..=first + count * width], table.rows.len());
        let without_return = |start: u32, end: u32| {
            end - u32::from(
                syntax.may_return & (end > start) & (text.get((end as usize).wrapping_sub(1)) == Some(&b'\r')),
            )
        };
        table.rows.extend(run.windows(width + 1).step_by(width).map(|row| {
            let start = row[0].wrapping_add(1);
            Span { start, len: without_return(start, row[width]) - start }
        }));
        for (field, values) in table.fields.iter_mut().enumerate() {
            let bounds = run[..count * width].chunks_exact(width).map(|row| row[field].wrapping_add(1));
            if field + 1 < width {
                let ends = run[1..].chunks_exact(width).map(|row| row[field]);
                column(values, bounds.zip(ends), text, qualifier);
            } else {
                column(values, bounds.zip(table.rows[base..].iter().map(|row| row.start + row.len)), text, qualifier);
            }
        }
        let (within, later) = doubled.split_at(doubled.iter().take_while(|&&at| at < run[count * width]).count());
        for &at in within {
            let field = run[1..].partition_point(|&stop| stop < at);
            let value = (base + field / width, field % width);
            table.escaped.extend((table.escaped.last() != Some(&value)).then_some(value));
        }
        (row, first, doubled) = (row + count, first + count * width, later);
        table.consumed = stops[first] as usize + 1;
    }
}

#[inline(always)]
fn column(values: &mut Vec<Span>, bounds: impl Iterator<Item = (u32, u32)>, text: &[u8], qualifier: Option<u8>) {
    match qualifier {
        None => values.extend(bounds.map(|(start, end)| Span { start, len: end - start })),
        Some(qualifier) => values.extend(bounds.map(|(start, end)| {
            let quoted = u32::from(text[start as usize] == qualifier);
            Span { start: start + quoted, len: end - start - 2 * quoted }
        })),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rowmill_model::connections::{FileColumn, FlatFile};

    use super::*;

    fn dialect() -> impl Strategy<Value = Dialect> {
        let row_end = prop::sample::select(vec![None, Some("\n"), Some("\r\n"), Some("\r")]);
        (1..5_usize, row_end, any::<[bool; 3]>()).prop_map(|(width, row_end, [qualified, strict, always_check])| {
            let mut file = FlatFile::new("");
            file.columns = vec![FileColumn { name: "c".into(), delimiter: None, width: 0, qualified }; width];
            (file.qualifier, file.row_delimiter) = (Some("\"".into()), row_end.map(String::from));
            Dialect { strict, always_check, ..Dialect::new(&file).unwrap() }
        })
    }

    /// Mostly sound rows, so that the vector tokeniser gets far, with every kind of damage among them.
    fn text(dialect: &Dialect) -> impl Strategy<Value = String> + use<> {
        let field = prop_oneof![20 => "[a-c é]{0,9}", 8 => "\"([a-c,\r\n]|\"\"){0,30}\"", 2 => "a[a\"\r]{0,4}", 1 => "[a\",\r\n]{0,3}"];
        let end = match &dialect.row_end {
            RowEnd::Exactly(end) => String::from_utf8(end.clone()).unwrap(),
            _ => "\r?\n".into(),
        };
        let row = (prop::collection::vec(field, dialect.fields.len()), prop::string::string_regex(&end).unwrap());
        prop::collection::vec(row.prop_map(|(fields, end)| fields.join(",") + &end), 0..90)
            .prop_map(|rows| rows.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn finds_what_the_scalar_tokeniser_finds(
            (dialect, text) in dialect().prop_flat_map(|dialect| (Just(dialect.clone()), text(&dialect))),
            cut in 0..4_usize,
            at_end: bool,
        ) {
            let text = &text.as_bytes()[..text.floor_char_boundary(text.len().saturating_sub(cut))];
            prop_assert_eq!(Table::split(text, &dialect, at_end), Table::split_with(text, &dialect, at_end, |_, _, _| {}));
        }
    }
}

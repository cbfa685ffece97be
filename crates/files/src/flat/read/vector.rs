//! The vector tokeniser, for the usual dialect: one delimiter of one byte, a qualifier of one byte, and line ends.
//!
//! One pass finds every delimiter outside qualifiers, 64 bytes at a time, with the widest vectors that the processor
//! has. Rows with the right number of fields are then cut a column at a time. Any other row goes to the scalar
//! tokeniser, which decides what is right.

use std::cell::RefCell;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64, u32x8};
use rowmill_types::{Span, vectorized};

use super::table::Table;
use crate::flat::dialect::{Dialect, FieldEnd, RowEnd};

/// The rows cut at a time. Their delimiters then stay in the first-level cache for all the columns.
const RUN: usize = 64;

/// The blocks of 64 bytes whose masks are made before any is turned into positions.
const BLOCKS: usize = 64;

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
    /// For each block of 64 bytes, a bit for each qualifier that opens a field.
    openings: Vec<u64>,
}

#[derive(Default)]
struct Positions {
    room: Vec<u32>,
    len: usize,
}

/// The positions of the set bits of each byte.
static BIT_POSITIONS: [[u32; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut bits, mut at) = (byte as u8, 0);
        while bits != 0 {
            (table[byte][at], bits, at) = (bits.trailing_zeros(), bits & (bits - 1), at + 1);
        }
        byte += 1;
    }
    table
};

/// Adds the position of each set bit at `len`, eight bits to a store, with no branch.
#[inline(always)]
fn add_many<S: Simd>(simd: S, room: &mut [u32], len: &mut usize, base: u32, bits: u64) {
    let (room, mut count, mut base) = (&mut room[*len..*len + 64], 0, u32x8::splat(simd, base));
    for byte in bits.to_le_bytes() {
        (base + u32x8::from_slice(simd, &BIT_POSITIONS[usize::from(byte)])).store_slice(&mut room[count..count + 8]);
        (base, count) = (base + 8, count + byte.count_ones() as usize);
    }
    *len += count;
}

/// The same where there is seldom more than one.
#[inline(always)]
fn add_few<S: Simd>(simd: S, room: &mut [u32], len: &mut usize, base: u32, bits: u64) {
    if bits.count_ones() > 1 {
        return add_many(simd, room, len, base, bits);
    }
    room[*len] = base + bits.trailing_zeros();
    *len += usize::from(bits != 0);
}

impl Positions {
    /// Room for this many more.
    fn room(&mut self, more: usize) -> &mut [u32] {
        if self.room.len() < self.len + more {
            self.room.resize(2 * self.len + more, 0);
        }
        &mut self.room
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
            vectorized!(cut(text, dialect, syntax, marks, table));
        });
    }
}

/// Each bit becomes the parity of the bits up to and including it.
#[inline(always)]
fn prefix_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, distance| bits ^ (bits << distance))
}

/// The bits moved one place on. `carry` brings in the last bit of the previous block.
#[inline(always)]
fn after(bits: u64, carry: u64) -> u64 {
    bits.wrapping_mul(2).wrapping_add(carry)
}

/// The last bit of each mask of the previous block.
#[derive(Default)]
struct Previous {
    stops: u64,
    returns: u64,
    inside: u64,
    closing: u64,
    closed_returns: u64,
}

/// Marks the text up to its end, or to the first qualifier that breaks the rules.
#[inline(always)]
fn scan<S: Simd>(simd: S, text: &[u8], syntax: Syntax, marks: &mut Marks) {
    let (blocks, rest) = text.as_chunks::<64>();
    let mut padded = [[0; 64]];
    padded[0][..rest.len()].copy_from_slice(rest);
    (marks.fields.len, marks.rows.len, marks.doubled.len) = (1, 0, 0);
    marks.fields.room(1)[0] = u32::MAX;
    marks.openings.clear();
    // The text starts as if after a delimiter.
    let (mut previous, mut base) = (Previous { stops: 1, ..Previous::default() }, 0);
    for blocks in blocks.chunks(BLOCKS).chain([&padded[..]]) {
        // The loop is compiled again without the qualifier, and without CR, for the dialects that have none.
        let masks = |syntax: Syntax| Masks { base, syntax, blocks };
        let sound = match (syntax.qualifier.is_some(), syntax.may_return) {
            (true, true) => masks(syntax).scan::<S, true, true>(simd, &mut previous, marks),
            (true, false) => masks(syntax).scan::<S, true, false>(simd, &mut previous, marks),
            (false, _) => masks(syntax).scan::<S, false, true>(simd, &mut previous, marks),
        };
        if !sound {
            return;
        }
        base += 64 * blocks.len() as u32;
    }
}

/// Some blocks of the text, and the position of the first.
struct Masks<'a> {
    base: u32,
    syntax: Syntax,
    blocks: &'a [[u8; 64]],
}

impl Masks<'_> {
    /// Returns whether the qualifiers were all sound.
    #[inline(always)]
    fn scan<S: Simd, const QUALIFIED: bool, const RETURNS: bool>(
        self,
        simd: S,
        previous: &mut Previous,
        marks: &mut Marks,
    ) -> bool {
        let Self { base, syntax, blocks } = self;
        let (mut was, mut sound) = (std::mem::take(previous), true);
        let mut found = [[0; 3]; BLOCKS];
        let any_return = if syntax.must_return { 0 } else { u64::MAX };
        for ((index, block), found) in (0..).zip(blocks).zip(&mut found) {
            let block = u8x64::from_slice(simd, block);
            let returns = if RETURNS && syntax.may_return { block.simd_eq(b'\r').to_bitmask() } else { 0 };
            let mut rows = block.simd_eq(syntax.terminator).to_bitmask();
            if RETURNS {
                rows &= after(returns, was.returns) | any_return;
            }
            let stops = block.simd_eq(syntax.delimiter).to_bitmask() | rows;
            was.returns = returns >> 63;
            if !QUALIFIED {
                *found = [stops, rows, 0];
                continue;
            }
            let mut quotes = block.simd_eq(syntax.qualifier.unwrap_or_default()).to_bitmask();
            // A qualifier opens a field only at its start. Elsewhere it is data, and must not count.
            let (inside, starts, closed) = loop {
                let inside = prefix_parity(quotes) ^ was.inside.wrapping_neg();
                let (starts, closed) = (after(stops & !inside, was.stops), after(quotes & !inside, was.closing));
                let stray = quotes & inside & !(starts | closed);
                if stray == 0 {
                    break (inside, starts, closed);
                }
                quotes ^= stray & stray.wrapping_neg();
            };
            *found = [stops & !inside, rows & !inside, quotes & starts];
            let late_return = if RETURNS { after(closed & returns, was.closed_returns) & !rows } else { 0 };
            let unusual = (closed & !(stops | returns)) | late_return;
            (was.stops, was.inside, was.closing) = ((stops & !inside) >> 63, inside >> 63, (quotes & !inside) >> 63);
            was.closed_returns = (closed & returns) >> 63;
            if unusual != 0 {
                let (doubled, mut len) = (closed & quotes, marks.doubled.len);
                add_few(simd, marks.doubled.room(64), &mut len, base + 64 * index, doubled);
                marks.doubled.len = len;
                let broken = (unusual & !doubled) | late_return;
                if broken != 0 {
                    *found = found.map(|bits| bits & !broken & (broken - 1));
                    sound = false;
                    break;
                }
            }
        }
        let (mut field_count, mut row_count) = (marks.fields.len, marks.rows.len);
        let (fields, rows) = (marks.fields.room(64 * BLOCKS), marks.rows.room(64 * BLOCKS));
        for (index, found) in (0..).zip(&found[..blocks.len()]) {
            add_many(simd, fields, &mut field_count, base + 64 * index, found[0]);
            add_few(simd, rows, &mut row_count, base + 64 * index, found[1]);
        }
        marks.openings.extend(found[..blocks.len()].iter().map(|found| found[2]));
        (marks.fields.len, marks.rows.len, *previous) = (field_count, row_count, was);
        sound
    }
}

#[inline(always)]
fn cut(text: &[u8], dialect: &Dialect, syntax: Syntax, marks: &Marks, table: &mut Table) {
    let (stops, ends, width) = (marks.fields.all(), marks.rows.all(), dialect.fields.len());
    // Rows with too few fields cannot make the columns longer than the text is.
    table.fields.iter_mut().for_each(|values| values.reserve(ends.len().min(stops.len() / width) + 1));
    table.rows.reserve(ends.len() + 1);
    // `stops[first]` is the byte before row number `row`.
    let (mut row, mut first, mut doubled) = (0, 0, marks.doubled.all());
    let (mut likeliest, mut spans) = ((0..width).rev().collect::<Vec<_>>(), Vec::new());
    while row < ends.len() {
        let lasts = stops[first + 1..].chunks_exact(width).map(|row| row[width - 1]);
        let count = lasts.zip(&ends[row..]).take(RUN).take_while(|(stop, end)| stop == *end).count();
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
        let between = |before: u32, end: u32| Span {
            start: before.wrapping_add(1),
            len: end.wrapping_sub(before).wrapping_sub(1),
        };
        // Every field's span in the order of the text, which takes vectors, and then each column's share of them.
        spans.clear();
        spans.extend(run.iter().zip(&run[1..]).map(|(&before, &end)| between(before, end)));
        for fields in spans.chunks_exact_mut(width) {
            let last = &mut fields[width - 1];
            let end = last.start + last.len;
            last.len -= u32::from(
                syntax.may_return && (last.len > 0) & (text.get((end as usize).wrapping_sub(1)) == Some(&b'\r')),
            );
        }
        table.rows.extend(
            spans.chunks_exact(width).map(|row| Span::between(row[0].start as usize, row[width - 1].range().end)),
        );
        for (field, values) in table.fields.iter_mut().enumerate() {
            values.extend(spans.chunks_exact(width).map(|row| row[field]));
        }
        // Columns are searched for qualified values until all are found, starting with those that had some before.
        let mut unfound = count_bits(&marks.openings, run[0].wrapping_add(1) as usize, run[count * width] as usize);
        for at in 0..width {
            let Some(qualifier) = syntax.qualifier.filter(|_| unfound > 0) else { break };
            let found = unqualify(&mut table.fields[likeliest[at]][base..], text, qualifier);
            if found > 0 {
                likeliest.swap(at, at / 2);
            }
            unfound -= found;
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

/// The set bits at the positions from `start` up to `end`.
#[inline(always)]
fn count_bits(blocks: &[u64], start: usize, end: usize) -> u32 {
    let before = |at: usize| (blocks[at / 64] & ((1 << (at % 64)) - 1)).count_ones();
    blocks[start / 64..end / 64].iter().map(|block| block.count_ones()).sum::<u32>() + before(end) - before(start)
}

/// Moves each qualified value's span inside its qualifiers, and returns how many there were.
#[inline(always)]
fn unqualify(values: &mut [Span], text: &[u8], qualifier: u8) -> u32 {
    let unqualified = |span: &mut Span| {
        let qualified = u32::from(text[span.start as usize] == qualifier);
        *span = Span { start: span.start + qualified, len: span.len - 2 * qualified };
        qualified
    };
    values.iter_mut().map(unqualified).sum()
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

        #[test]
        fn doubled_qualifiers_become_single(dialect in dialect(), values in prop::collection::vec("(a{0,70}|é|\"){0,6}", 1..9)) {
            let dialect = dialect.uniform(b",", values.len());
            let fields: Vec<_> = values.iter().map(|value| format!("\"{}\"", value.replace('"', "\"\""))).collect();
            let mut text = fields.join(",").into_bytes();
            let mut table = Table::split(&text, &dialect, true);
            table.unescape(&mut text, b"\"");
            for (field, value) in table.fields.iter().zip(&values) {
                prop_assert_eq!(&text[field[0].range()], value.as_bytes());
            }
        }
    }
}

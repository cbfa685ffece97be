//! The vector tokeniser, for the usual dialect: one delimiter of one byte, a qualifier of one byte, and line ends.
//!
//! One pass finds every delimiter outside qualifiers, 64 bytes at a time, with the widest vectors that the processor
//! has. Rows with the right number of fields are then cut a column at a time. Any other row goes to the scalar
//! tokeniser, which decides what is right.

use std::cell::RefCell;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64, u8x64, u32x8};
use rowmill_types::{Span, vectorized};

use super::table::Table;
use crate::flat::dialect::{Dialect, FieldEnd, RowEnd};
use crate::flat::qualifiers::{picks_at_once, prefix_parity};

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
    /// Where in `fields` each field with doubled qualifiers ends.
    escaped: Positions,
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

/// Adds the position of each set bit at `len`, many to a store.
#[inline(always)]
fn add_many<S: Simd>(simd: S, room: &mut [u32], len: &mut usize, base: u32, bits: u64) {
    if picks_at_once::<S>() {
        let every = u8x64::from_slice(simd, &std::array::from_fn::<u8, 64, _>(|at| at as u8));
        let places: [u8; 64] = every.compress(mask8x64::from_bitmask(simd, bits)).into();
        let (room, count) = (&mut room[*len..*len + 64], bits.count_ones() as usize);
        (0..16).for_each(|at| room[at] = base + u32::from(places[at]));
        if count > 16 {
            (16..64).for_each(|at| room[at] = base + u32::from(places[at]));
        }
        *len += count;
        return;
    }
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
    if picks_at_once::<S>() || bits.count_ones() > 1 {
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

/// The bits moved one place on. The last of the `previous` block comes in.
#[inline(always)]
fn after(bits: u64, previous: u64) -> u64 {
    bits << 1 | previous >> 63
}

/// Marks the text up to its end, or to the first qualifier that breaks the rules.
#[inline(always)]
fn scan<S: Simd>(simd: S, text: &[u8], syntax: Syntax, marks: &mut Marks) {
    let (blocks, rest) = text.as_chunks::<64>();
    let mut padded = [[0; 64]];
    padded[0][..rest.len()].copy_from_slice(rest);
    (marks.fields.len, marks.rows.len, marks.escaped.len) = (1, 0, 0);
    marks.fields.room(1)[0] = u32::MAX;
    marks.openings.clear();
    let (mut bytes, mut found, mut base, mut is_escaped) = (Bytes::new(), Found::new(), 0, false);
    for blocks in blocks.chunks(BLOCKS).chain([&padded[..]]) {
        bytes.load(simd, blocks, syntax);
        if found.fill(&bytes) {
            bytes.forget_strays();
            found.fill(&bytes);
        }
        let is_sound = found.cut_at_flaw();
        let (before, mut field_count, mut row_count) = (marks.fields.len, marks.fields.len, marks.rows.len);
        let (fields, rows) = (marks.fields.room(64 * BLOCKS), marks.rows.room(64 * BLOCKS));
        for at in 0..found.len.min(BLOCKS) {
            add_many(simd, fields, &mut field_count, base, found.stops[at]);
            add_few(simd, rows, &mut row_count, base, found.rows[at]);
            base += 64;
        }
        (marks.fields.len, marks.rows.len) = (field_count, row_count);
        marks.openings.extend_from_slice(&found.openings[..found.len]);
        found.add_escaped(before as u32, &mut is_escaped, &mut marks.escaped);
        if !is_sound {
            return;
        }
    }
}

/// Where the bytes of the syntax are in some blocks, as a bit each. Each list starts with the block before those.
struct Bytes {
    len: usize,
    quotes: [u64; BLOCKS + 1],
    /// Delimiters and terminators.
    stops: [u64; BLOCKS + 1],
    rows: [u64; BLOCKS + 1],
    returns: [u64; BLOCKS + 1],
    /// All ones if the block ends between qualifiers. With this, no block need wait for the one before it.
    ends_inside: [u64; BLOCKS + 1],
}

/// What the bytes of one block mean.
struct Meaning {
    /// The bytes from an opening qualifier up to a closing one.
    inside: u64,
    /// The first byte of each field.
    starts: u64,
    /// The byte after each closing qualifier.
    closed: u64,
    /// A qualifier opens a field only at its start. These are data, and must not count.
    strays: u64,
}

impl Bytes {
    #[inline(always)]
    fn new() -> Self {
        let [quotes, mut stops, rows, returns, ends_inside] = [[0; BLOCKS + 1]; 5];
        // The text starts as if after a delimiter.
        stops[0] = 1 << 63;
        Self { len: 0, quotes, stops, rows, returns, ends_inside }
    }

    /// Goes on to the next blocks.
    #[inline(always)]
    fn load<S: Simd>(&mut self, simd: S, blocks: &[[u8; 64]], syntax: Syntax) {
        for list in [&mut self.quotes, &mut self.stops, &mut self.returns, &mut self.ends_inside] {
            list[0] = list[self.len];
        }
        self.len = blocks.len().min(BLOCKS);
        // No text has the byte 0xff.
        let (quote, cr) = (syntax.qualifier.unwrap_or(0xff), if syntax.may_return { b'\r' } else { 0xff });
        let any_return = if syntax.must_return { 0 } else { u64::MAX };
        let (mut previous, mut parity) = (self.returns[0], self.ends_inside[0]);
        for (at, block) in blocks[..self.len].iter().enumerate() {
            let block = u8x64::from_slice(simd, block);
            let (quotes, returns) = (block.simd_eq(quote).to_bitmask(), block.simd_eq(cr).to_bitmask());
            let rows = block.simd_eq(syntax.terminator).to_bitmask() & (after(returns, previous) | any_return);
            (previous, parity) = (returns, parity ^ u64::from(quotes.count_ones() % 2).wrapping_neg());
            (self.quotes[at + 1], self.returns[at + 1], self.ends_inside[at + 1]) = (quotes, returns, parity);
            (self.rows[at + 1], self.stops[at + 1]) = (rows, rows | block.simd_eq(syntax.delimiter).to_bitmask());
        }
    }

    /// The block that follows the one at `before`.
    #[inline(always)]
    fn meaning(&self, before: usize) -> Meaning {
        let (quotes, was_inside) = (self.quotes[before + 1], self.ends_inside[before]);
        let inside = prefix_parity(quotes) ^ was_inside;
        let starts = after(self.stops[before + 1] & !inside, self.stops[before] & !was_inside);
        let closed = after(quotes & !inside, self.quotes[before] & !was_inside);
        Meaning { inside, starts, closed, strays: quotes & inside & !(starts | closed) }
    }

    /// Each one changes the meaning of all that follows, so they go one by one.
    #[inline(always)]
    fn forget_strays(&mut self) {
        for before in 0..self.len {
            self.ends_inside[before + 1] = loop {
                let Meaning { inside, strays, .. } = self.meaning(before);
                if strays == 0 {
                    break (inside >> 63).wrapping_neg();
                }
                self.quotes[before + 1] ^= strays & strays.wrapping_neg();
            };
        }
    }
}

/// What some blocks hold outside qualifiers, as a bit each.
struct Found {
    len: usize,
    stops: [u64; BLOCKS],
    rows: [u64; BLOCKS],
    /// The qualifiers that open a field.
    openings: [u64; BLOCKS],
    /// The second of each doubled qualifier.
    doubled: [u64; BLOCKS],
    /// What may not follow a closing qualifier.
    flaws: [u64; BLOCKS],
}

impl Found {
    #[inline(always)]
    fn new() -> Self {
        let [stops, rows, openings, doubled, flaws] = [[0; BLOCKS]; 5];
        Self { len: 0, stops, rows, openings, doubled, flaws }
    }

    /// Takes the blocks side by side in vectors. Returns whether stray qualifiers have spoilt the result.
    #[inline(always)]
    fn fill(&mut self, bytes: &Bytes) -> bool {
        let mut any_strays = 0;
        self.len = bytes.len.min(BLOCKS);
        for at in 0..self.len {
            let Meaning { inside, starts, closed, strays } = bytes.meaning(at);
            let [quotes, stops, rows, returns] =
                [bytes.quotes[at + 1], bytes.stops[at + 1], bytes.rows[at + 1], bytes.returns[at + 1]];
            (self.stops[at], self.rows[at]) = (stops & !inside, rows & !inside);
            (self.openings[at], self.doubled[at]) = (quotes & starts, quotes & closed);
            let closed_return = bytes.quotes[at] << 1 & bytes.returns[at] & !bytes.ends_inside[at];
            self.flaws[at] = (closed & !(stops | returns | quotes)) | (after(closed & returns, closed_return) & !rows);
            any_strays |= strays;
        }
        any_strays != 0
    }

    /// Leaves out everything from the first flaw on, and returns whether there is none.
    #[inline(always)]
    fn cut_at_flaw(&mut self) -> bool {
        let flaws = &self.flaws[..self.len];
        let suspects = if flaws.iter().fold(0, |any, own| any | own) == 0 { &[] } else { flaws };
        let Some(at) = suspects.iter().position(|&own| own != 0) else { return true };
        for list in [&mut self.stops, &mut self.rows, &mut self.openings] {
            list[at] &= !flaws[at] & (flaws[at] - 1);
        }
        self.len = at + 1;
        false
    }

    /// Adds the number of each stop that ends a field with doubled qualifiers. The first stop here has `number`, and
    /// `is_escaped` tells whether the unfinished field has had any.
    #[inline(always)]
    fn add_escaped(&self, mut number: u32, is_escaped: &mut bool, escaped: &mut Positions) {
        let doubled = &self.doubled[..self.len];
        if !*is_escaped && doubled.iter().fold(0, |any, own| any | own) == 0 {
            return;
        }
        let (mut len, room) = (escaped.len, escaped.room(64 * BLOCKS));
        for (&stops, &doubled) in self.stops.iter().zip(doubled) {
            // Any bit that is added within a field carries as far as the stop after it.
            let (sum, carry) = (!stops).carrying_add(doubled, *is_escaped);
            let mut ends = sum & stops;
            loop {
                room[len] = number + (stops & !ends & ends.wrapping_sub(1)).count_ones();
                (len, ends) = (len + usize::from(ends != 0), ends & ends.wrapping_sub(1));
                if ends == 0 {
                    break;
                }
            }
            (number, *is_escaped) = (number + stops.count_ones(), carry);
        }
        escaped.len = len;
    }
}

#[inline(always)]
fn cut(text: &[u8], dialect: &Dialect, syntax: Syntax, marks: &Marks, table: &mut Table) {
    let (stops, ends, width) = (marks.fields.all(), marks.rows.all(), dialect.fields.len());
    // Rows with too few fields cannot make the columns longer than the text is.
    table.fields.iter_mut().for_each(|values| values.reserve(ends.len().min(stops.len() / width) + 1));
    table.rows.reserve(ends.len() + 1);
    // `stops[first]` is the byte before row number `row`.
    let (mut row, mut first, mut escaped) = (0, 0, marks.escaped.all());
    let (mut likeliest, mut spans) = ((0..width).rev().collect::<Vec<_>>(), Vec::new());
    while row < ends.len() {
        let lasts = stops[first + 1..].chunks_exact(width).map(|row| row[width - 1]);
        let count = lasts.zip(&ends[row..]).take(RUN).take_while(|(stop, end)| stop == *end).count();
        if count == 0 {
            if !table.push_row(text, dialect, false) || table.consumed != ends[row] as usize + 1 {
                return;
            }
            first += stops[first + 1..].iter().take_while(|&&stop| stop <= ends[row]).count();
            escaped = &escaped[escaped.partition_point(|&stop| stop as usize <= first)..];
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
        let (within, later) = escaped.split_at(escaped.partition_point(|&stop| stop as usize <= first + count * width));
        let numbers = within.iter().map(|&stop| stop - first as u32 - 1);
        table.escaped.extend(numbers.map(|at| (base + (at / width as u32) as usize, (at % width as u32) as usize)));
        (row, first, escaped) = (row + count, first + count * width, later);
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
        fn rows_may_lie_across_two_runs_of_blocks(
            dialect in dialect().prop_filter("qualified", |dialect| dialect.fields[0].qualified),
            fields in prop::collection::vec("a[a\"]{0,3}|\"([a,\r\n]|\"\"){0,9}\"|\"\"\"a{60,70}\"", 4),
            lead in 64 * BLOCKS - 50..64 * BLOCKS,
        ) {
            let end = if let RowEnd::Exactly(end) = &dialect.row_end { &end[..] } else { b"\r\n" };
            let row = [fields[..dialect.fields.len()].join(",").as_bytes(), end].concat();
            let first = "a".repeat(lead) + &",".repeat(dialect.fields.len() - 1);
            let text = [first.as_bytes(), end, &row, &row].concat();
            let mut table = Table::default();
            table.fields = vec![Vec::new(); dialect.fields.len()];
            split(&text, &dialect, &mut table);
            prop_assert_eq!(table, Table::split_with(&text, &dialect, false, |_, _, _| {}));
        }

        #[test]
        fn positions_are_those_of_the_set_bits(one: u64, other: u64, shift in 0..=64_u32) {
            for (level, bits) in [Level::baseline(), Level::new()].into_iter().flat_map(|level| [(level, one), (level, one & other)]) {
                let (bits, mut room, mut len) = (bits.unbounded_shl(shift), [0; 128], 0);
                dispatch!(level, simd => add_many(simd, &mut room, &mut len, 0, bits));
                dispatch!(level, simd => add_few(simd, &mut room, &mut len, 64, bits));
                prop_assert_eq!(&room[..len], Vec::from_iter((0..128).filter(|at| bits >> (at % 64) & 1 == 1)));
            }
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

//! Finds rows by the exact values of their key columns, a column of keys at a time.
//!
//! Each key becomes one 64-bit code. Where the indexed values leave room, the code is the key itself, packed, and a
//! small range of codes indexes a plain array. Otherwise it is a hash, and each match is confirmed on the columns.

use std::hash::BuildHasher;

use crate::digits::word;
use crate::{Column, Texts, Values, vectorized};

/// Stands for a row that is not there.
pub const NO_ROW: u32 = u32::MAX;

/// The code of a key that lies outside the packed ranges, and so matches nothing.
const OUTSIDE: u64 = u64::MAX;

/// How one key column is packed: as its distance from `least`, up to `span`, with NULL as the number after that.
#[derive(Debug, Clone, Copy)]
struct Packing {
    least: i64,
    span: u64,
}

#[derive(Debug)]
enum Coder {
    Packed(Vec<Packing>),
    Hashed(foldhash::quality::RandomState),
}

#[derive(Debug)]
enum Table {
    Array(Vec<u32>),
    Slots(Slots),
}

/// An open-addressed table. A slot is one word: as much of the code as there is room for, above the row.
#[derive(Debug)]
struct Slots {
    slots: Vec<u64>,
    row_bits: u32,
    seed: u64,
    /// Whether equal codes in the slots prove equal keys.
    exact: bool,
}

/// A free slot. No row has all its bits set.
const FREE: u64 = u64::MAX;

impl Slots {
    #[inline(always)]
    fn home(&self, code: u64) -> usize {
        let mixed = u128::from(code ^ self.seed) * 0x9e37_79b9_7f4a_7c15;
        let hash = ((mixed >> 64) as u64 ^ mixed as u64).wrapping_mul(self.seed | 1);
        ((u128::from(hash) * self.slots.len() as u128) >> 64) as usize
    }

    /// The row in a slot if the slot has this code, and else a number that no row has.
    #[inline(always)]
    fn row(&self, slot: u64, code: u64) -> u32 {
        let row = slot ^ (code << self.row_bits);
        if row < (1 << self.row_bits) - 1 { row as u32 } else { NO_ROW }
    }

    /// The slot from `at` on that holds this key, or the free one where it would go.
    #[inline(always)]
    fn search(&self, mut at: usize, code: u64, same: impl Fn(u32) -> bool) -> usize {
        loop {
            let row = self.row(self.slots[at], code);
            if self.slots[at] == FREE || (row != NO_ROW && same(row)) {
                return at;
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
    }

    /// The row of the first slot with each code.
    fn find(&self, codes: &[u64]) -> Vec<u32> {
        let homes: Vec<usize> = codes.iter().map(|&code| self.home(code)).collect();
        // The first look has no branch on what it finds, so the reads of many rows overlap.
        let (mut rows, mut unsettled, mut count) = (vec![NO_ROW; codes.len()], vec![0; codes.len()], 0);
        for (row, ((found, &home), &code)) in rows.iter_mut().zip(&homes).zip(codes).enumerate() {
            if let Some(ahead) = homes.get(row + 32).and_then(|&home| self.slots.get(home)) {
                prefetch(ahead);
            }
            *found = self.row(self.slots[home], code);
            unsettled[count] = row as u32;
            count += usize::from((*found == NO_ROW) & (self.slots[home] != FREE));
        }
        for row in unsettled[..count].iter().map(|&row| row as usize) {
            rows[row] = self.row(self.slots[self.search(homes[row], codes[row], |_| true)], codes[row]);
        }
        rows
    }
}

/// An index over the rows of some key columns. NULL equals NULL, and of equal keys the first row is found.
#[derive(Debug)]
pub struct KeyIndex {
    keys: Vec<Column>,
    coder: Coder,
    table: Table,
    first_duplicate: Option<u32>,
}

impl KeyIndex {
    /// Indexes the rows of `keys`, which are at least one column of fewer than [`NO_ROW`] rows.
    ///
    /// It tells `afford` the most bytes that it will hold before it takes them, and gives up if they are refused.
    pub fn new(keys: Vec<Column>, mut afford: impl FnMut(usize) -> bool) -> Option<Self> {
        let keys: Vec<Column> = keys.iter().map(Column::as_key).collect();
        let rows = keys.first().map_or(0, Column::len);
        // A word for each row's code, for a column's narrowed values, and for the codes that its NULLs go back to.
        let words = |key: &Column| 1 + usize::from(key.slice::<i64>().is_none()) + usize::from(key.nulls().is_some());
        let scratch = 8 * rows * keys.iter().map(words).max().unwrap_or(0);
        afford(scratch).then_some(())?;
        let packings: Option<Vec<Packing>> = keys.iter().map(packing).collect();
        let count = |packings: &[Packing]| {
            packings.iter().try_fold(1_u64, |count, packing| count.checked_mul(packing.span.checked_add(2)?))
        };
        let code_count = packings.as_deref().and_then(count);
        let coder =
            packings.filter(|_| code_count.is_some()).map_or_else(|| Coder::Hashed(Default::default()), Coder::Packed);
        // An array of up to this many entries is no larger than the table would be.
        let (entries, slots) = (code_count.filter(|&count| count <= 8 * rows as u64 + (1 << 14)), rows * 5 / 2 + 1);
        afford(scratch + entries.map_or(8 * slots, |count| 4 * (count as usize + 1))).then_some(())?;
        let codes = coder.codes(&keys);
        let table = match entries {
            // The last entry is for keys outside the ranges.
            Some(count) => Table::Array(vec![NO_ROW; count as usize + 1]),
            None => {
                let row_bits = (rows as u64 + 1).ilog2() + 1;
                // The code of a key outside the ranges must stay apart too.
                let exact = code_count.is_some_and(|count| count < u64::MAX >> row_bits);
                let seed = foldhash::quality::RandomState::default().hash_one(0_u8);
                Table::Slots(Slots { slots: vec![FREE; slots], row_bits, seed, exact })
            }
        };
        let mut index = Self { keys, coder, table, first_duplicate: None };
        index.fill(&codes);
        Some(index)
    }

    /// The memory that it holds on to, besides the key columns.
    pub fn footprint(&self) -> usize {
        match &self.table {
            Table::Array(rows) => size_of_val(&rows[..]),
            Table::Slots(table) => size_of_val(&table.slots[..]),
        }
    }

    fn fill(&mut self, codes: &[u64]) {
        let mut duplicate = NO_ROW;
        match &mut self.table {
            Table::Array(rows) => {
                for (row, &code) in (0..).zip(codes) {
                    if let Some(ahead) = codes.get(row as usize + 32).and_then(|&code| rows.get(code as usize)) {
                        prefetch(ahead);
                    }
                    let entry = &mut rows[code as usize];
                    duplicate = duplicate.min(if *entry == NO_ROW { NO_ROW } else { row });
                    *entry = row.min(*entry);
                }
            }
            Table::Slots(table) => {
                for (row, &code) in codes.iter().enumerate() {
                    if let Some(&ahead) = codes.get(row + 32) {
                        prefetch(&table.slots[table.home(ahead)]);
                    }
                    let same = |other: u32| table.exact || equal(&self.keys, other as usize, &self.keys, row);
                    match table.search(table.home(code), code, same) {
                        at if table.slots[at] == FREE => table.slots[at] = code << table.row_bits | row as u64,
                        _ => duplicate = duplicate.min(row as u32),
                    }
                }
            }
        }
        self.first_duplicate = (duplicate != NO_ROW).then_some(duplicate);
    }

    /// The first row whose key an earlier row has too.
    pub fn first_duplicate(&self) -> Option<u32> {
        self.first_duplicate
    }

    /// For each row of `keys`, which have the layouts of the indexed columns, its row here or [`NO_ROW`].
    pub fn find(&self, keys: &[Column]) -> Vec<u32> {
        let keys: &[Column] = &keys.iter().map(Column::as_key).collect::<Vec<_>>();
        let codes = self.coder.codes(keys);
        let table = match &self.table {
            Table::Slots(table) => table,
            Table::Array(rows) => return codes.iter().map(|&code| rows[(code as usize).min(rows.len() - 1)]).collect(),
        };
        let mut rows = table.find(&codes);
        if !table.exact {
            // Fetching the candidates' keys in a pass of its own lets those reads overlap too.
            let candidates: Vec<Column> = self.keys.iter().map(|key| key.take_or_null(&rows)).collect();
            let texts: Vec<&Texts> = candidates.iter().filter_map(Column::texts).collect();
            for (row, found) in rows.iter_mut().enumerate() {
                for texts in &texts {
                    // A comparison loads a whole vector, which may reach into the next line.
                    let ahead = texts.spans().get(row + 24).map(|span| &texts.bytes()[span.start as usize..]);
                    ahead.into_iter().flat_map(|bytes| [&bytes[0], &bytes[31]]).for_each(prefetch);
                }
                if *found != NO_ROW && !equal(&candidates, row, keys, row) {
                    let same = |other: u32| equal(&self.keys, other as usize, keys, row);
                    *found = table.row(table.slots[table.search(table.home(codes[row]), codes[row], same)], codes[row]);
                }
            }
        }
        rows
    }
}

/// Starts to bring a value into the cache.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch changes nothing that a program can observe.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::from_ref(value).cast());
    }
    let _ = value;
}

/// A column's values as 64-bit integers, where `i64::MIN` stands for any that has no such form.
fn narrowed(column: &Column) -> std::borrow::Cow<'_, [i64]> {
    // Text of up to seven bytes is those bytes below a set bit, which marks the length.
    let short = |texts: &Texts| {
        let mut values: Vec<i64> =
            texts.spans().iter().map(|span| word(texts.bytes(), span.start as usize) as i64).collect();
        vectorized!(for (value, span) in values.iter_mut().zip(texts.spans()) {
            let mark = 1 << (8 * (u64::from(span.len) % 8));
            *value = if span.len < 8 { *value & (mark - 1) | mark } else { i64::MIN };
        });
        values
    };
    match column.values() {
        Values::Int(values) => values[..].into(),
        Values::Wide(values) => values.iter().map(|&value| i64::try_from(value).unwrap_or(i64::MIN)).collect(),
        Values::Float(values) => values.iter().map(|value| (value + 0.0).to_bits() as i64).collect(),
        Values::Bytes(texts) => short(texts).into(),
        Values::Blobs(_) => unreachable!("BLOBs are loaded to be keys"),
    }
}

fn packing(column: &Column) -> Option<Packing> {
    let values = narrowed(column);
    let bounds = |(least, most): (i64, i64), &value: &i64| (least.min(value), most.max(value));
    let (least, most) = vectorized!(values.iter().fold((i64::MAX, i64::MIN), bounds));
    (least != i64::MIN).then(|| Packing { least, span: if values.is_empty() { 0 } else { most.abs_diff(least) } })
}

impl Coder {
    fn codes(&self, keys: &[Column]) -> Vec<u64> {
        let mut codes = vec![0_u64; keys.first().map_or(0, Column::len)];
        match self {
            Self::Packed(packings) => {
                for (column, &Packing { least, span }) in keys.iter().zip(packings) {
                    let pack = |code: u64, part: u64, most: u64| match (part > most) | (code == OUTSIDE) {
                        true => OUTSIDE,
                        false => code.wrapping_mul(span + 2).wrapping_add(part),
                    };
                    let (before, values) = (column.nulls().map(|nulls| (nulls, codes.clone())), narrowed(column));
                    vectorized!(for (code, value) in codes.iter_mut().zip(values.iter()) {
                        *code = pack(*code, value.wrapping_sub(least) as u64, span);
                    });
                    if let Some((nulls, before)) = before {
                        (!nulls.inner())
                            .set_indices()
                            .for_each(|row| codes[row] = pack(before[row], span + 1, span + 1));
                    }
                }
            }
            Self::Hashed(hasher) => {
                for column in keys {
                    for (row, code) in codes.iter_mut().enumerate() {
                        *code = match column.values() {
                            _ if column.is_null(row) => hasher.hash_one(*code),
                            Values::Int(values) => hasher.hash_one((*code, values[row])),
                            Values::Wide(values) => hasher.hash_one((*code, values[row])),
                            Values::Float(values) => hasher.hash_one((*code, (values[row] + 0.0).to_bits())),
                            Values::Bytes(texts) => hasher.hash_one((*code, texts.get(row))),
                            Values::Blobs(_) => unreachable!("BLOBs are loaded to be keys"),
                        };
                    }
                }
            }
        }
        codes
    }
}

#[inline]
fn equal(left: &[Column], left_row: usize, right: &[Column], right_row: usize) -> bool {
    left.iter().zip(right).all(|(left, right)| left.equals(left_row, right, right_row))
}

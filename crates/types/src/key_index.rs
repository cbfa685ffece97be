//! Finds rows by the exact values of their key columns, a column of keys at a time.
//!
//! Each key becomes one 64-bit code. Where the indexed values leave room, the code is the key itself, packed, and a
//! small range of codes indexes a plain array. Otherwise it is a hash, and each match is confirmed on the columns.

use std::hash::BuildHasher;

use crate::digits::word;
use crate::{Column, Span, Texts, Values, vectorized};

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

/// A slot of the open-addressed table. Packing it makes a table a quarter smaller, and so more of it is in cache.
#[derive(Debug, Clone, Copy)]
#[repr(C, packed(4))]
struct Slot {
    code: u64,
    row: u32,
}

#[derive(Debug)]
enum Table {
    Array(Vec<u32>),
    Slots { slots: Vec<Slot>, multiplier: u64 },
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
    pub fn new(keys: Vec<Column>) -> Self {
        let packings: Option<Vec<Packing>> = keys.iter().map(packing).collect();
        let count = |packings: &[Packing]| {
            packings.iter().try_fold(1_u64, |count, packing| count.checked_mul(packing.span.checked_add(2)?))
        };
        let code_count = packings.as_deref().and_then(count);
        let coder =
            packings.filter(|_| code_count.is_some()).map_or_else(|| Coder::Hashed(Default::default()), Coder::Packed);
        let codes = coder.codes(&keys);
        // An array of up to this many entries is no larger than the table would be.
        let table = match code_count.filter(|&count| count <= 8 * codes.len() as u64 + (1 << 14)) {
            Some(count) => Table::Array(vec![NO_ROW; count as usize]),
            None => Table::Slots {
                slots: vec![Slot { code: 0, row: NO_ROW }; codes.len() * 5 / 2 + 1],
                multiplier: foldhash::quality::RandomState::default().hash_one(0_u8) | 1,
            },
        };
        let mut index = Self { keys, coder, table, first_duplicate: None };
        index.fill(&codes);
        index
    }

    fn fill(&mut self, codes: &[u64]) {
        let exact = matches!(self.coder, Coder::Packed(_));
        for (row, &code) in codes.iter().enumerate() {
            let entry = match &mut self.table {
                Table::Array(rows) => {
                    let entry = &mut rows[code as usize];
                    *entry = (*entry).min(row as u32);
                    *entry
                }
                Table::Slots { slots, multiplier } => {
                    if let Some(&ahead) = codes.get(row + 16) {
                        prefetch(&slots[home(ahead, *multiplier, slots.len())]);
                    }
                    let same = |other: u32| exact || equal(&self.keys, other as usize, &self.keys, row);
                    let at = search(slots, home(code, *multiplier, slots.len()), code, same);
                    slots[at] = Slot { code, row: { slots[at].row }.min(row as u32) };
                    slots[at].row
                }
            };
            if entry != row as u32 {
                self.first_duplicate.get_or_insert(row as u32);
            }
        }
    }

    /// The first row whose key an earlier row has too.
    pub fn first_duplicate(&self) -> Option<u32> {
        self.first_duplicate
    }

    /// For each row of `keys`, which have the layouts of the indexed columns, its row here or [`NO_ROW`].
    pub fn find(&self, keys: &[Column]) -> Vec<u32> {
        let codes = self.coder.codes(keys);
        let (slots, multiplier) = match &self.table {
            Table::Array(rows) => {
                return codes.iter().map(|&code| rows.get(code as usize).map_or(NO_ROW, |&row| row)).collect();
            }
            Table::Slots { slots, multiplier } => (&slots[..], *multiplier),
        };
        let probe = |row: usize, same: &dyn Fn(u32) -> bool| {
            if let Some(&ahead) = codes.get(row + 16) {
                prefetch(&slots[home(ahead, multiplier, slots.len())]);
            }
            slots[search(slots, home(codes[row], multiplier, slots.len()), codes[row], same)].row
        };
        let mut rows: Vec<u32> = (0..codes.len()).map(|row| probe(row, &|_| true)).collect();
        if matches!(self.coder, Coder::Hashed(_)) {
            // Confirming in a pass of its own lets the reads of many rows overlap.
            for (row, found) in rows.iter_mut().enumerate().filter(|(_, found)| **found != NO_ROW) {
                let same = |other: u32| equal(&self.keys, other as usize, keys, row);
                if !same(*found) {
                    *found = probe(row, &same);
                }
            }
        }
        rows
    }
}

#[inline(always)]
fn home(code: u64, multiplier: u64, slots: usize) -> usize {
    let mixed = u128::from(code ^ multiplier.rotate_left(32)) * u128::from(multiplier);
    let hash = ((mixed >> 64) as u64 ^ mixed as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((u128::from(hash) * slots as u128) >> 64) as usize
}

/// The slot that holds this key, or the free one where it would go.
#[inline(always)]
fn search(slots: &[Slot], mut at: usize, code: u64, same: impl Fn(u32) -> bool) -> usize {
    loop {
        let slot = slots[at];
        if slot.row == NO_ROW || ({ slot.code } == code && same(slot.row)) {
            return at;
        }
        at = if at + 1 == slots.len() { 0 } else { at + 1 };
    }
}

#[inline(always)]
fn prefetch<T>(value: &T) {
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
    let short = |texts: &Texts, span: Span| {
        let mark = 1 << (8 * span.len.min(7));
        if span.len < 8 { (word(texts.bytes(), span.start as usize) & (mark - 1) | mark) as i64 } else { i64::MIN }
    };
    match column.values() {
        Values::Int(values) => values[..].into(),
        Values::Wide(values) => values.iter().map(|&value| i64::try_from(value).unwrap_or(i64::MIN)).collect(),
        Values::Float(values) => values.iter().map(|value| (value + 0.0).to_bits() as i64).collect(),
        Values::Bytes(texts) => texts.spans().iter().map(|&span| short(texts, span)).collect(),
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

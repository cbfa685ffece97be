//! Walks input and reference rows that are sorted together by key, and lists the pairs.
//!
//! Each key's reference rows come before its input rows. However many there are of either, a step lists a bounded
//! number of pairs, and holds one block of reference rows.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Spool, Spooled};
use rowmill_model::components::JoinKind;
use rowmill_types::{Texts, TextsBuilder};

use crate::sorter::Sorted;

/// The position of the missing half of a pair. It comes after every other.
pub const ABSENT: u64 = u64::MAX;

/// Which pairs are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pairing {
    /// Each input row once, with its first match if it has any.
    First,
    /// Every match, and the unmatched rows that this kind of join keeps.
    All(JoinKind),
}

/// What a sorted row is. It stands in the top bits of the position that ends the row's key.
#[derive(Clone, Copy)]
pub enum Role {
    Reference,
    Input,
    /// An input row that matches nothing, whatever its key.
    Hopeless,
}

const ROLE_SHIFT: u32 = 62;

/// Ends each key with its row's role and position, so that rows may reach the sorter in any order.
pub fn tagged(keys: &Texts, tag: impl Fn(usize) -> (Role, u64)) -> Texts {
    let mut tagged = TextsBuilder::with_capacity(keys.len(), keys.total_len() + 8 * keys.len());
    for (row, &key) in keys.spans().iter().enumerate() {
        let (role, position) = tag(row);
        tagged.append_span(keys, key);
        tagged.push(&((role as u64) << ROLE_SHIFT | position).to_be_bytes());
    }
    tagged.finish_binary()
}

fn untagged(tagged: &[u8]) -> Option<(&[u8], Role, u64)> {
    let (key, tag) = tagged.split_last_chunk().map(|(key, tag)| (key, u64::from_be_bytes(*tag)))?;
    let role = *[Role::Reference, Role::Input, Role::Hopeless].get((tag >> ROLE_SHIFT) as usize)?;
    Some((key, role, tag & ((1 << ROLE_SHIFT) - 1)))
}

/// The packed reference rows of a slice of either sorter. Where there is none, the value is empty.
pub fn packed_rows(slice: &Sorted) -> Result<&Texts> {
    slice.columns[0].texts().ok_or_else(|| Diagnostic::internal("a slice has no packed rows"))
}

/// Pairs, as rows for a sorter.
#[derive(Default)]
pub struct Pairs {
    /// The positions of each one's input row and reference row.
    pub keys: TextsBuilder,
    /// Its packed reference row.
    pub rows: TextsBuilder,
}

impl Pairs {
    fn push(&mut self, input: u64, reference: u64, row: &[u8]) {
        self.keys.push(&(u128::from(input) << 64 | u128::from(reference)).to_be_bytes());
        self.rows.push(row);
    }

    /// The position of the input row in a pair's key.
    pub fn input(key: &[u8]) -> u64 {
        key.first_chunk().map_or(ABSENT, |input| u64::from_be_bytes(*input))
    }
}

/// The reference rows of one key, in blocks. Each row is its position, its length and its bytes.
#[derive(Default)]
struct Group {
    spooled: Vec<Spooled>,
    last: Vec<u8>,
}

impl Group {
    fn is_empty(&self) -> bool {
        self.last.is_empty()
    }

    fn clear(&mut self) {
        self.spooled.clear();
        self.last.clear();
    }

    fn push(&mut self, position: u64, row: &[u8], block_bytes: usize, spool: &Spool) -> Result<()> {
        if self.last.len() >= block_bytes {
            self.spooled.push(spool.write(&self.last)?);
            self.last.clear();
        }
        self.last.extend(position.to_le_bytes());
        self.last.extend((row.len() as u32).to_le_bytes());
        self.last.extend_from_slice(row);
        Ok(())
    }

    /// Pairs the rows of one block with an input row, and returns whether more blocks follow.
    fn pair(&self, block: usize, input: u64, pairs: &mut Pairs) -> Result<bool> {
        let loaded = self.spooled.get(block).map(Spooled::read).transpose()?;
        let mut rest = &loaded.as_ref().unwrap_or(&self.last)[..];
        while let Some((position, after)) = rest.split_first_chunk()
            && let Some((len, after)) = after.split_first_chunk()
            && let Some((row, after)) = after.split_at_checked(u32::from_le_bytes(*len) as usize)
        {
            pairs.push(input, u64::from_le_bytes(*position), row);
            rest = after;
        }
        Ok(loaded.is_some())
    }
}

/// Where the walk has got to.
pub struct Walk {
    pairing: Pairing,
    step_bytes: usize,
    /// The slice in hand, or `None` after the last, and the next row in it.
    slice: Option<Sorted>,
    row: usize,
    key: Vec<u8>,
    group: Group,
    /// Whether the group has been listed, with a partner or without.
    listed: bool,
    /// The input row that the group is being paired with, and the next block.
    partner: Option<(u64, usize)>,
    /// Whether it has listed all that the slice in hand gives.
    hungry: bool,
}

impl Walk {
    pub fn new(pairing: Pairing, step_bytes: usize) -> Self {
        let (slice, row, key, group, listed, partner) = Default::default();
        Self { pairing, step_bytes: step_bytes.max(1), slice, row, key, group, listed, partner, hungry: true }
    }

    pub fn is_hungry(&self) -> bool {
        self.hungry
    }

    /// Gives it the next slice, or says that there are no more.
    pub fn feed(&mut self, slice: Option<Sorted>) {
        (self.slice, self.row, self.hungry) = (slice, 0, false);
    }

    /// Whether every pair has been listed, once it has been fed.
    pub fn has_ended(&self) -> bool {
        self.hungry && self.slice.is_none()
    }

    /// Lists the next pairs.
    pub fn step(&mut self, spool: &Spool) -> Result<Pairs> {
        let (mut pairs, packed) = (Pairs::default(), self.slice.as_ref().map(packed_rows).transpose()?);
        while !self.hungry && pairs.keys.total_len() + pairs.rows.total_len() < self.step_bytes {
            if let Some((input, block)) = self.partner {
                self.partner = self.group.pair(block, input, &mut pairs)?.then_some((input, block + 1));
                self.listed = true;
                continue;
            }
            let next = match &self.slice {
                Some(slice) if self.row == slice.keys.len() => {
                    self.hungry = true;
                    break;
                }
                Some(slice) => untagged(slice.keys.get(self.row)),
                None => None,
            };
            let same_key = next.is_some_and(|(key, ..)| key == self.key);
            if !same_key && !self.listed && !self.group.is_empty() && self.pairing == Pairing::All(JoinKind::Full) {
                self.partner = Some((ABSENT, 0));
                continue;
            }
            let Some(((key, role, position), packed)) = next.zip(packed) else {
                self.hungry = true;
                break;
            };
            if !same_key {
                key.clone_into(&mut self.key);
                self.group.clear();
                self.listed = false;
            }
            match role {
                Role::Reference if self.pairing == Pairing::First && !self.group.is_empty() => {}
                Role::Reference => self.group.push(position, packed.get(self.row), self.step_bytes, spool)?,
                Role::Input if !self.group.is_empty() => self.partner = Some((position, 0)),
                _ if self.pairing == Pairing::All(JoinKind::Inner) => {}
                _ => pairs.push(position, ABSENT, &[]),
            }
            self.row += 1;
        }
        Ok(pairs)
    }
}

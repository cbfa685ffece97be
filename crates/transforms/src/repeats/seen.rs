//! The keys so far, in memory.
//!
//! They are spread over several tables by a hash. Each table takes the buffers in order, so that workers follow
//! each other from table to table rather than wait for the whole. A table that grows can also reuse the memory that
//! others have just left, which spares the system from clearing new pages.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rowmill_flow::{Account, Charge, Leg, Relay};
use rowmill_host::Launch;
use rowmill_types::Texts;

use crate::key_table::{Key, KeyTable, hashed};
use crate::radix;

const TABLES: usize = 16;
/// Under this many bytes, no table can have more words than it can number.
const MOST_BYTES: u64 = 32 << 30;

pub struct Seen {
    tables: Vec<Relay<Table>>,
    hasher: foldhash::fast::RandomState,
    account: Account,
    bytes: AtomicUsize,
}

struct Table {
    keys: KeyTable,
    charged: usize,
    charge: Charge,
}

/// One buffer's turn at each table.
pub struct Visit<'a> {
    seen: &'a Seen,
    legs: Vec<Leg<'a, Table>>,
}

impl Seen {
    pub fn new(launch: &Launch) -> Self {
        let account = launch.workspace.memory.account();
        let table = |_| Relay::new(Table { keys: KeyTable::new(Vec::new(), 0), charged: 0, charge: account.charge(0) });
        let tables = (0..TABLES).map(table).collect();
        Self { tables, hasher: Default::default(), account, bytes: AtomicUsize::new(0) }
    }

    /// Whether it may take more keys. It leaves half of its allowance for sorting those that it may not.
    pub fn has_room(&self) -> bool {
        let bytes = self.bytes.load(Relaxed);
        bytes < self.account.allowance() / 2 && (bytes as u64) < MOST_BYTES
    }

    /// The visit of the buffer with this number. Each number from 0 must be taken once.
    pub fn visit(&self, number: u64) -> Visit<'_> {
        Visit { seen: self, legs: self.tables.iter().map(|table| table.leg(number)).collect() }
    }
}

impl Visit<'_> {
    /// Adds the keys, and tells for each whether it was there already.
    pub fn add(self, keys: &Texts) -> Vec<bool> {
        let bytes = &self.seen.bytes;
        self.each(keys, |table, own| {
            let mut known = vec![true; own.len()];
            table.keys.add(keys.bytes(), own).new.into_iter().for_each(|position| known[position as usize] = false);
            let footprint = table.keys.footprint();
            if footprint > table.charged {
                table.charge.set(footprint);
                bytes.fetch_add(footprint - std::mem::replace(&mut table.charged, footprint), Relaxed);
            }
            known
        })
    }

    /// Tells for each key whether it is there.
    pub fn find(self, keys: &Texts) -> Vec<bool> {
        self.each(keys, |table, own| table.keys.contains(keys.bytes(), own))
    }

    fn each(self, keys: &Texts, ask: impl Fn(&mut Table, &[Key]) -> Vec<bool>) -> Vec<bool> {
        let (keys, table) = (hashed(keys, &self.seen.hasher), |key: Key| (key.hash >> 32) as usize % TABLES);
        let (mut shares, mut places) = (vec![Key::default(); keys.len()], Vec::with_capacity(keys.len()));
        let mut ends = [0; TABLES];
        radix::distribute(&keys, &mut ends, table, |key, place| {
            shares[place] = key;
            places.push(place);
        });
        let mut known = Vec::with_capacity(keys.len());
        for (leg, end) in self.legs.into_iter().zip(ends) {
            let share = &shares[known.len()..end as usize];
            known.extend(leg.run(|table| ask(table, share)));
        }
        places.into_iter().map(|place| known[place]).collect()
    }
}

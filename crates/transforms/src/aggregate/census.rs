//! Tells when grouping in a table gains nothing, because keys hardly ever come twice.
//!
//! Small tables that are emptied early are then the quickest way to the sorter. They cannot see a key come back
//! after a long while, as in daily snapshots, so a sample of all the groups so far is kept.

use foldhash::HashSet;

use super::table::Table;

/// The groups that a table can hold within a core's cache.
const FEW: usize = 30_000;
/// One key in two to this power is in the sample.
const RARITY: u32 = 8;
const MOST_SAMPLED: usize = 1 << 15;
/// Grouping pays if at least one key in this many has come before.
const WORTHWHILE: usize = 20;

#[derive(Default)]
pub struct Census {
    sample: HashSet<u64>,
    /// How often a table has made a group of a sampled key, and how often another had done so before.
    made: usize,
    again: usize,
}

impl Census {
    /// Whether the key with this hash belongs in the sample.
    pub fn samples(hash: u64) -> bool {
        hash.leading_zeros() >= RARITY
    }

    /// Notes that a table has made groups of the sampled keys with these hashes.
    pub fn note(&mut self, hashes: &[u64]) {
        for &hash in hashes {
            self.made += 1;
            self.again += usize::from(self.sample.contains(&hash));
            if self.sample.len() < MOST_SAMPLED {
                self.sample.insert(hash);
            }
        }
    }

    /// Whether a table is better emptied than left to grow.
    pub fn gives_up_on(&self, table: &Table) -> bool {
        table.len() >= FEW
            && (table.rows_taken - table.len()) * WORTHWHILE < table.rows_taken
            && self.again * WORTHWHILE < self.made
    }
}

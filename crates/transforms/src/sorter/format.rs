//! What a sorter needs to know of the way that its rows lie in memory.

use std::ops::Range;

use rowmill_diagnostic::Result;

/// Some consecutive rows of a block.
pub type Part<F> = (Range<usize>, <F as Format>::Block);

/// Holds and orders rows. The sorter decides when, and what is spooled.
pub trait Format: Send + Sync + Sized + 'static {
    /// Some rows, which clones share.
    type Block: Clone + Send + Sync;
    /// Keys order as sequences of these.
    type Digit: Ord + Clone + Send + Sync;
    /// Some consecutive rows of the result.
    type Output;

    /// The most bytes that are sorted at once. More would make fewer runs, but sort outside the caches.
    const MAX_BATCH: usize;

    /// Whether equal keys must come out in one slice.
    fn whole_keys(&self) -> bool;

    /// The number of rows.
    fn len(block: &Self::Block) -> usize;

    /// The memory that a block holds.
    fn footprint(block: &Self::Block) -> usize;

    /// What sorting takes for each row, besides its block.
    fn bytes_per_row(&self) -> usize;

    /// What to spool.
    fn bytes(block: &Self::Block) -> &[u8];

    /// The reverse of [`Self::bytes`].
    fn block(bytes: Vec<u8>) -> Self::Block;

    /// Starts to bring a block into the cache.
    fn fetch(block: &Self::Block);

    /// How many rows of a sorted block have a lesser key, or `with_ties` no greater one.
    fn count_before(&self, block: &Self::Block, key: &[Self::Digit], with_ties: bool) -> usize;

    /// Sorts rows into blocks of about `size` bytes, and gives each to `keep` with its first key.
    /// With [`Self::whole_keys`], equal keys share a block.
    fn write(
        &self,
        parts: &[Part<Self>],
        size: usize,
        keep: impl FnMut(&[Self::Digit], Self::Block) -> Result<()>,
    ) -> Result<()>;

    /// Sorts rows for the result.
    fn output(&self, parts: &[Part<Self>]) -> Result<Self::Output>;
}

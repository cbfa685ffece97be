//! Sorted runs of rows, and the slices in which several are merged.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::Result;
use rowmill_flow::{Charge, Spooled, Store};

use super::{Format, Part};

/// Some consecutive rows of a run.
pub struct Block<F: Format> {
    first_key: Arc<[F::Digit]>,
    rows: Mutex<Content<F::Block>>,
}

enum Content<B> {
    Loaded(B, #[expect(dead_code, reason = "it is held for its drop")] Option<Charge>),
    Spooled(Spooled),
}

impl<F: Format> Block<F> {
    /// The rows. They are read once, and stay for as long as any slice needs the block.
    fn load(&self) -> Result<F::Block> {
        let mut content = self.rows.lock();
        match &*content {
            Content::Loaded(rows, _) => Ok(rows.clone()),
            Content::Spooled(block) => {
                let rows = F::block(block.read()?);
                *content = Content::Loaded(rows.clone(), None);
                Ok(rows)
            }
        }
    }
}

/// Rows in the order of their keys.
pub type Run<F> = Vec<Block<F>>;

/// Sorts rows into blocks of about `size` bytes, which stay in memory while the budget allows.
pub fn write<F: Format>(format: &F, parts: &[Part<F>], size: usize, store: &Store) -> Result<Run<F>> {
    let mut run = Vec::new();
    format.write(parts, size, |first_key, block| {
        let content = match store.account.try_charge(F::footprint(&block)) {
            Some(charge) => Content::Loaded(block, Some(charge)),
            None => Content::Spooled(store.spool.write(F::bytes(&block))?),
        };
        run.push(Block { first_key: first_key.into(), rows: Mutex::new(content) });
        Ok(())
    })?;
    Ok(run)
}

/// A place in the merged order: the start of a block of this run. Rows with this key in earlier blocks and earlier
/// runs are before it, unless equal keys must share a slice.
#[derive(Clone)]
struct Bound<D> {
    key: Arc<[D]>,
    run: usize,
}

/// Cuts the merged order of some runs into slices, by the first keys of their blocks alone.
pub struct Merger<F: Format> {
    /// The blocks that no slice has reached, each with its run, in the order of their first rows.
    blocks: VecDeque<(usize, Block<F>)>,
    /// For each run, the block that the last slice ended in.
    open: Vec<Option<Arc<Block<F>>>>,
    bound: Option<Bound<F::Digit>>,
    blocks_per_slice: usize,
    /// Whether equal keys must share a slice.
    whole_keys: bool,
}

type Blocks<F> = Vec<Arc<Block<F>>>;

/// The rows between two bounds.
pub struct Slice<F: Format> {
    /// Each run's blocks that may hold some, and whether the first was open already.
    runs: Vec<(usize, Blocks<F>, bool)>,
    from: Option<Bound<F::Digit>>,
    to: Option<Bound<F::Digit>>,
    whole_keys: bool,
}

impl<F: Format> Merger<F> {
    /// The runs are in the order of the input, which breaks ties.
    pub fn new(runs: Vec<Run<F>>, least_blocks: usize, whole_keys: bool) -> Self {
        // Each slice searches a block of every run, so it should bring in enough to make up for that.
        let (open, blocks_per_slice) = (vec![None; runs.len()], least_blocks.max(runs.len() / 2));
        let numbered = |(number, run): (usize, Run<F>)| run.into_iter().map(move |block| (number, block));
        let mut blocks: Vec<(usize, Block<F>)> = runs.into_iter().enumerate().flat_map(numbered).collect();
        blocks.sort_by(|(_, one), (_, other)| one.first_key.cmp(&other.first_key));
        Self { blocks: blocks.into(), open, bound: None, blocks_per_slice, whole_keys }
    }
}

impl<F: Format> Iterator for Merger<F> {
    type Item = Slice<F>;

    fn next(&mut self) -> Option<Slice<F>> {
        let count = Some(self.blocks_per_slice.min(self.blocks.len())).filter(|&count| count > 0)?;
        let opened =
            |(run, block): (usize, &Option<Arc<Block<F>>>)| (run, block.iter().cloned().collect(), block.is_some());
        let mut runs: Vec<(usize, Vec<_>, bool)> = self.open.iter().enumerate().map(opened).collect();
        for (run, block) in self.blocks.drain(..count) {
            runs[run].1.push(self.open[run].insert(Arc::new(block)).clone());
        }
        let to = self.blocks.front().map(|(run, block)| Bound { key: block.first_key.clone(), run: *run });
        match &to {
            // Every row before a run's next block is before the bound.
            Some(to) => self.open[to.run] = None,
            None => self.open.clear(),
        }
        Some(Slice { runs, from: std::mem::replace(&mut self.bound, to.clone()), to, whole_keys: self.whole_keys })
    }
}

impl<F: Format> Slice<F> {
    /// The slice's rows, run after run.
    pub fn parts(&self, format: &F) -> Result<Vec<Part<F>>> {
        let mut parts = Vec::new();
        for (run, blocks, was_open) in &self.runs {
            for (at, block) in blocks.iter().enumerate() {
                let (rows, is_new) = (block.load()?, at > 0 || !*was_open);
                // Fetching a block from end to end is far quicker than missing the cache at each step of a search.
                if is_new {
                    F::fetch(&rows);
                }
                let before = |bound: &Bound<F::Digit>| {
                    format.count_before(&rows, &bound.key, !self.whole_keys && *run <= bound.run)
                };
                // A block that a slice opens starts within it, and one that another follows ends within it.
                let start = self.from.as_ref().filter(|_| !is_new).map_or(0, before);
                let end = self.to.as_ref().filter(|_| at + 1 == blocks.len()).map_or(F::len(&rows), before);
                parts.push((start..end.max(start), rows));
            }
        }
        Ok(parts)
    }
}

//! Sorted runs of packed rows, and the slices in which several are merged.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::Result;
use rowmill_flow::{Charge, Spooled, Store};
use rowmill_types::{RowCodec, Span, Texts, TextsBuilder, prefetch};

use super::order::Rows;

/// Some consecutive rows of a run.
pub struct Block {
    first_key: Arc<[u8]>,
    rows: Mutex<Content>,
}

enum Content {
    Loaded(Texts, #[expect(dead_code, reason = "it is held for its drop")] Option<Charge>),
    Spooled(Spooled),
}

impl Block {
    /// The rows. They are read once, and stay for as long as any slice needs the block.
    fn load(&self) -> Result<Texts> {
        let mut content = self.rows.lock();
        match &*content {
            Content::Loaded(rows, _) => Ok(rows.clone()),
            Content::Spooled(block) => {
                let rows = RowCodec::rows_in(block.read()?);
                *content = Content::Loaded(rows.clone(), None);
                Ok(rows)
            }
        }
    }
}

/// Rows in the order of their keys.
pub type Run = Vec<Block>;

/// Cuts sorted rows into blocks of about `size` bytes, which stay in memory while the budget allows.
/// With `whole_keys`, equal keys share a block.
pub fn write<'a>(
    rows: impl Iterator<Item = &'a [u8]>,
    size: usize,
    whole_keys: bool,
    codec: &RowCodec,
    store: &Store,
) -> Result<Run> {
    let (mut rows, mut run) = (rows.peekable(), Vec::new());
    while let Some(first) = rows.next() {
        let mut block = TextsBuilder::with_capacity(size / first.len() + 1, size.max(first.len()));
        block.push(first);
        let (key, mut last) = (|row: &'a [u8]| &row[codec.first(row, Span::default()).range()], first);
        while let Some(row) =
            rows.next_if(|row| block.total_len() + row.len() <= size || (whole_keys && key(row) == key(last)))
        {
            block.push(row);
            last = row;
        }
        let block = block.finish_binary();
        let first_key = key(first).into();
        let content = match store.account.try_charge(block.footprint()) {
            Some(charge) => Content::Loaded(block, Some(charge)),
            None => Content::Spooled(store.spool.write(block.unpadded())?),
        };
        run.push(Block { first_key, rows: Mutex::new(content) });
    }
    Ok(run)
}

/// A place in the merged order: the start of a block of this run. Rows with this key in earlier blocks and earlier
/// runs are before it, unless equal keys must share a slice.
#[derive(Clone)]
struct Bound {
    key: Arc<[u8]>,
    run: usize,
}

/// Cuts the merged order of some runs into slices, by the first keys of their blocks alone.
pub struct Merger {
    /// The blocks that no slice has reached, each with its run, in the order of their first rows.
    blocks: VecDeque<(usize, Block)>,
    /// For each run, the block that the last slice ended in.
    open: Vec<Option<Arc<Block>>>,
    bound: Option<Bound>,
    blocks_per_slice: usize,
    /// Whether equal keys must share a slice.
    whole_keys: bool,
}

/// The rows between two bounds.
pub struct Slice {
    /// Each run's blocks that may hold some, and whether the first was open already.
    runs: Vec<(usize, Vec<Arc<Block>>, bool)>,
    from: Option<Bound>,
    to: Option<Bound>,
    whole_keys: bool,
}

impl Merger {
    /// The runs are in the order of the input, which breaks ties.
    pub fn new(runs: Vec<Run>, least_blocks: usize, whole_keys: bool) -> Self {
        // Each slice searches a block of every run, so it should bring in enough to make up for that.
        let (open, blocks_per_slice) = (vec![None; runs.len()], least_blocks.max(runs.len() / 2));
        let numbered = |(number, run): (usize, Run)| run.into_iter().map(move |block| (number, block));
        let mut blocks: Vec<(usize, Block)> = runs.into_iter().enumerate().flat_map(numbered).collect();
        blocks.sort_by(|(_, one), (_, other)| one.first_key.cmp(&other.first_key));
        Self { blocks: blocks.into(), open, bound: None, blocks_per_slice, whole_keys }
    }
}

impl Iterator for Merger {
    type Item = Slice;

    fn next(&mut self) -> Option<Slice> {
        let count = Some(self.blocks_per_slice.min(self.blocks.len())).filter(|&count| count > 0)?;
        let opened =
            |(run, block): (usize, &Option<Arc<Block>>)| (run, block.iter().cloned().collect(), block.is_some());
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

impl Slice {
    /// Gives `take` the slice's rows, run after run.
    pub fn with_rows<R>(&self, codec: &RowCodec, take: impl FnOnce(&Rows) -> R) -> Result<R> {
        let mut parts = Vec::new();
        for (run, blocks, was_open) in &self.runs {
            for (at, block) in blocks.iter().enumerate() {
                let (rows, is_new) = (block.load()?, at > 0 || !*was_open);
                // Fetching a block from end to end is far quicker than missing the cache at each step of a search.
                if is_new {
                    rows.spans().iter().step_by(8).for_each(prefetch);
                    rows.bytes().iter().step_by(64).for_each(prefetch);
                }
                let before = |bound: &Bound| {
                    let key = |row| &rows.bytes()[codec.first(rows.bytes(), row).range()];
                    let ties_first = !self.whole_keys && *run <= bound.run;
                    rows.spans().partition_point(|&row| {
                        if ties_first { *key(row) <= *bound.key } else { *key(row) < *bound.key }
                    })
                };
                // A block that a slice opens starts within it, and one that another follows ends within it.
                let start = self.from.as_ref().filter(|_| !is_new).map_or(0, before);
                let end = self.to.as_ref().filter(|_| at + 1 == blocks.len()).map_or(rows.len(), before);
                parts.push((start..end.max(start), rows));
            }
        }
        let mut rows = Rows::new(codec, parts.iter().map(|(range, _)| range.len()).sum());
        parts.iter().for_each(|(range, block)| rows.extend(block, range.clone()));
        Ok(take(&rows))
    }
}

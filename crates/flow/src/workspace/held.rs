//! Buffers that outlive their piece.

use std::collections::VecDeque;
use std::sync::Arc;

use rowmill_diagnostic::Result;
use rowmill_types::{Column, ColumnId, RowCodec, Texts};

use super::{Account, Charge, Spool, Spooled, Workspace};
use crate::Buffer;

/// One operator's share of a workspace.
#[derive(Debug)]
pub struct Store {
    /// Its memory.
    pub account: Account,
    /// Its files.
    pub spool: Spool,
}

/// A buffer that is being kept.
pub struct Held(Keeping);

enum Keeping {
    /// As it came, for a moment.
    Whole(Buffer),
    Packed(Shape, Texts, #[expect(dead_code, reason = "it is held for its drop")] Charge),
    Spooled(Shape, Spooled),
}

type Shape = (Vec<ColumnId>, RowCodec);

impl Store {
    /// A store with nothing in it.
    pub fn new(workspace: &Arc<Workspace>) -> Self {
        Self { account: workspace.memory.account(), spool: Spool::new(workspace) }
    }

    /// Keeps a copy of a buffer's selected rows, in memory if the budget allows and on disk if not. The copy pins no
    /// piece of a file, and so no longer knows the lines that its rows came from.
    pub fn hold(&self, buffer: &Buffer) -> Result<Held> {
        self.keep(buffer, |bytes| self.account.try_charge(bytes))
    }

    /// The same on disk, for rows that are known to be too many for the budget.
    pub fn spill(&self, buffer: &Buffer) -> Result<Held> {
        self.keep(buffer, |_| None)
    }

    fn keep(&self, buffer: &Buffer, charge: impl FnOnce(usize) -> Option<Charge>) -> Result<Held> {
        let ids: Vec<ColumnId> = buffer.columns().map(|(id, _)| id).collect();
        let columns = buffer.selected(&ids)?;
        let codec = RowCodec::new(columns.iter().map(Column::data_type));
        let rows = codec.pack(&columns, buffer.rows().len());
        Ok(Held(match charge(rows.footprint()) {
            Some(charge) => Keeping::Packed((ids, codec), rows, charge),
            None => Keeping::Spooled((ids, codec), self.spool.write(rows.unpadded())?),
        }))
    }
}

/// Keeps a buffer as it is, outside the budget. That suits only a few, for a moment.
impl From<Buffer> for Held {
    fn from(buffer: Buffer) -> Self {
        Self(Keeping::Whole(buffer))
    }
}

impl Held {
    /// The buffer. It can be loaded any number of times.
    pub fn load(&self) -> Result<Buffer> {
        let ((ids, codec), rows) = match &self.0 {
            Keeping::Whole(buffer) => return Ok(buffer.clone()),
            Keeping::Packed(shape, rows, _) => (shape, rows.clone()),
            Keeping::Spooled(shape, block) => (shape, RowCodec::rows_in(block.read()?)),
        };
        Ok(Buffer::of(rows.len(), ids.iter().copied().zip(codec.unpack(&rows))))
    }
}

/// Buffers that wait for another tree, first in and first out.
///
/// It should rest its input when it is full. But a flow that splits and later merges can only go on by filling it
/// further, and those buffers draw on the budget.
pub struct Backlog {
    store: Arc<Store>,
    capacity: usize,
    buffers: VecDeque<Held>,
}

impl Backlog {
    /// A backlog that is full with `capacity` buffers.
    pub fn new(store: Arc<Store>, capacity: usize) -> Self {
        Self { store, capacity, buffers: VecDeque::new() }
    }

    /// Adds a buffer.
    pub fn push(&mut self, buffer: Buffer) -> Result<()> {
        // The pieces that were in flight when it filled are still to come.
        let overflowing = self.buffers.len() >= 2 * self.capacity;
        self.buffers.push_back(if overflowing { self.store.hold(&buffer)? } else { buffer.into() });
        Ok(())
    }

    /// Takes the oldest buffer.
    pub fn pop(&mut self) -> Option<Held> {
        self.buffers.pop_front()
    }

    /// Whether it holds no buffer.
    pub fn is_empty(&self) -> bool {
        self.buffers.is_empty()
    }

    /// Whether its input should rest.
    pub fn is_full(&self) -> bool {
        self.buffers.len() >= self.capacity
    }
}

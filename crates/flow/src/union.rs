//! The two ways in which the rows of several inputs come together.

use std::sync::Arc;
use std::task::Poll;

use parking_lot::Mutex;
use rowmill_diagnostic::Result;

use crate::{Backlog, Buffer, Claim, Held, Sink, Source};

/// Joins disjoint selections of one buffer, which have the same column ids. Only columns that differ are copied.
pub fn rejoin(mut parts: Vec<Buffer>) -> Result<Option<Buffer>> {
    parts.sort_by_key(|part| part.rows().len());
    let Some(mut joined) = parts.pop() else { return Ok(None) };
    for part in parts {
        for (id, column) in part.columns() {
            let base = joined.column(id)?;
            if !base.is_same(column) {
                joined.set(id, base.overlay(column, part.rows()));
            }
        }
        let rows = merge(joined.rows(), part.rows());
        joined = joined.select(rows);
    }
    Ok(Some(joined))
}

/// The rows of both lists, ascending. The second is the shorter, so the first is copied in runs.
fn merge(mut many: &[u32], few: &[u32]) -> Vec<u32> {
    let mut rows = Vec::with_capacity(many.len() + few.len());
    for &row in few {
        // No more rows can come before this one than the gap since the last has room for.
        let gap = (row - rows.last().map_or(0, |last| last + 1)) as usize;
        let reach = &many[..gap.min(many.len())];
        let run =
            if reach.last().is_none_or(|&last| last < row) { reach.len() } else { reach.partition_point(|&r| r < row) };
        rows.extend_from_slice(&many[..run]);
        rows.push(row);
        many = &many[run..];
    }
    rows.extend_from_slice(many);
    rows
}

/// Carries buffers from the ends of some trees to the start of another, as they come.
pub struct Queue {
    state: Mutex<Queued>,
}

struct Queued {
    buffers: Backlog,
    open_inputs: usize,
}

impl Queue {
    /// A queue that is the sink of this many inputs.
    pub fn new(inputs: usize, buffers: Backlog) -> Arc<Self> {
        Arc::new(Self { state: Mutex::new(Queued { buffers, open_inputs: inputs }) })
    }

    /// Takes the oldest buffer. It is `None` after the last.
    pub fn pop(&self) -> Poll<Option<Held>> {
        let mut state = self.state.lock();
        match state.buffers.pop() {
            None if state.open_inputs > 0 => Poll::Pending,
            next => Poll::Ready(next),
        }
    }
}

impl Sink for Queue {
    type Part = Buffer;

    fn prepare(&self, buffer: Buffer) -> Result<Buffer> {
        Ok(buffer)
    }

    fn accept(&self, buffer: Buffer) -> Result<Option<Buffer>> {
        self.state.lock().buffers.push(buffer).map(|()| None)
    }

    fn finish(&self) -> Result<()> {
        self.state.lock().open_inputs -= 1;
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.state.lock().buffers.is_full()
    }
}

impl Source for Queue {
    fn claim(&self) -> Claim<'_> {
        match self.pop() {
            Poll::Ready(Some(held)) => Claim::Piece(Box::new(move |out| held.load().map(|buffer| out.send(0, buffer)))),
            Poll::Ready(None) => Claim::Done,
            Poll::Pending => Claim::Starved,
        }
    }
}

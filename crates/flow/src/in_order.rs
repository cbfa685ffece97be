//! Gives a sink its buffers in order without making any worker wait.
//!
//! A worker leaves its piece's parts here. If they are next in order it also serves them, and all that have
//! piled up behind them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Mutex, MutexGuard};
use rowmill_diagnostic::Result;

use crate::{Buffer, Sink};

/// A [`Sink`] with its type of part hidden.
pub trait AnySink: Send + Sync {
    /// Takes all the buffers of one piece. Every piece comes here once, even with none. Pieces after `last` are
    /// dropped, and a failure makes this piece the last.
    fn push(&self, piece: u64, buffers: Vec<Buffer>, last: &AtomicU64) -> Result<()>;
    fn finish(&self) -> Result<()>;
    fn is_full(&self) -> bool;
}

pub struct InOrder<S: Sink> {
    sink: Arc<S>,
    line: Mutex<Line<S::Part>>,
}

struct Line<T> {
    /// The piece that is being served, or else the one to serve next.
    next: u64,
    waiting: BTreeMap<u64, Vec<T>>,
}

impl<T> Line<T> {
    fn take_next(&mut self) -> Option<(u64, Vec<T>)> {
        self.waiting.remove_entry(&self.next)
    }
}

impl<S: Sink> InOrder<S> {
    pub fn new(sink: Arc<S>) -> Self {
        Self { sink, line: Mutex::new(Line { next: 0, waiting: BTreeMap::new() }) }
    }
}

impl<S: Sink> AnySink for InOrder<S> {
    fn push(&self, piece: u64, buffers: Vec<Buffer>, last: &AtomicU64) -> Result<()> {
        let mut parts = Vec::with_capacity(buffers.len());
        let mut result =
            buffers.into_iter().try_for_each(|buffer| self.sink.prepare(buffer).map(|part| parts.push(part)));
        if result.is_err() {
            last.fetch_min(piece, Ordering::SeqCst);
        }
        let (mut line, mut accepted) = (self.line.lock(), Vec::new());
        line.waiting.insert(piece, parts);
        while let Some((next, parts)) = line.take_next() {
            if next <= last.load(Ordering::SeqCst) {
                let accept = |part| self.sink.accept(part).map(|rest| accepted.extend(rest));
                if let Err(error) = MutexGuard::unlocked(&mut line, || parts.into_iter().try_for_each(accept)) {
                    last.fetch_min(next, Ordering::SeqCst);
                    result = Err(error);
                }
            }
            line.next += 1;
        }
        drop(line);
        accepted.into_iter().try_for_each(|part| self.sink.complete(part)).and(result)
    }

    fn finish(&self) -> Result<()> {
        self.sink.finish()
    }

    fn is_full(&self) -> bool {
        self.sink.is_full()
    }
}

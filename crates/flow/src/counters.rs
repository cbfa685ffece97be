//! SSIS's twelve performance counters, in terms of what this engine does.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use crate::ceiling::Footprint;
use crate::{ComponentReport, Meter, Workspace};

/// The counters of one flow or of several. One that rises and falls holds the most that it was at any moment.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counters {
    /// The bytes read back from BLOB files.
    pub blob_bytes_read: u64,
    /// The bytes written to them.
    pub blob_bytes_written: u64,
    /// The BLOB files.
    pub blob_files_in_use: u64,
    /// The bytes of the pieces in flight as they started their trees, and of the private buffers.
    pub buffer_memory: u64,
    /// The pieces in flight, and the private buffers.
    pub buffers_in_use: u64,
    /// The blocks of rows written to spool files.
    pub buffers_spooled: u64,
    /// Their bytes on disk, for which SSIS has no counter.
    pub bytes_spooled: u64,
    /// The bytes of the flat buffers.
    pub flat_buffer_memory: u64,
    /// The blocks that the text of the pieces in flight points into.
    pub flat_buffers_in_use: u64,
    /// The bytes that components have charged to the run's budget.
    pub private_buffer_memory: u64,
    /// The blocks and tables that those are charged for.
    pub private_buffers_in_use: u64,
    /// The rows that sources read.
    pub rows_read: u64,
    /// The rows that destinations were given.
    pub rows_written: u64,
}

impl Counters {
    /// Counts in a flow that has ended.
    pub fn add(&mut self, meter: &Meter, workspace: &Workspace) {
        let (components, flight, memory) = (meter.report(), &meter.flight, &workspace.memory);
        let (private_buffer_memory, private_buffers_in_use) = (memory.peak() as u64, memory.charges.peak());
        self.merge(&Self {
            blob_bytes_read: workspace.blob_bytes_read.load(Relaxed),
            blob_bytes_written: workspace.blob_bytes_written.load(Relaxed),
            blob_files_in_use: flight.most_blob_files.load(Relaxed),
            buffer_memory: flight.most_memory.load(Relaxed).max(private_buffer_memory),
            buffers_in_use: flight.most_buffers.load(Relaxed).max(private_buffers_in_use),
            buffers_spooled: workspace.buffers_spooled.load(Relaxed),
            bytes_spooled: workspace.bytes_spooled.load(Relaxed),
            flat_buffer_memory: flight.block_bytes.peak(),
            flat_buffers_in_use: flight.blocks.peak(),
            private_buffer_memory,
            private_buffers_in_use,
            rows_read: components.iter().map(ComponentReport::rows_read).sum(),
            rows_written: components.iter().map(ComponentReport::rows_written).sum(),
        });
    }

    /// Counts in other flows.
    pub fn merge(&mut self, other: &Self) {
        self.blob_bytes_read += other.blob_bytes_read;
        self.blob_bytes_written += other.blob_bytes_written;
        self.buffers_spooled += other.buffers_spooled;
        self.bytes_spooled += other.bytes_spooled;
        self.rows_read += other.rows_read;
        self.rows_written += other.rows_written;
        self.blob_files_in_use = self.blob_files_in_use.max(other.blob_files_in_use);
        self.buffer_memory = self.buffer_memory.max(other.buffer_memory);
        self.buffers_in_use = self.buffers_in_use.max(other.buffers_in_use);
        self.flat_buffer_memory = self.flat_buffer_memory.max(other.flat_buffer_memory);
        self.flat_buffers_in_use = self.flat_buffers_in_use.max(other.flat_buffers_in_use);
        self.private_buffer_memory = self.private_buffer_memory.max(other.private_buffer_memory);
        self.private_buffers_in_use = self.private_buffers_in_use.max(other.private_buffers_in_use);
    }

    /// The twelve, by SSIS's names.
    pub fn named(&self) -> [(&'static str, u64); 12] {
        [
            ("BLOB bytes read", self.blob_bytes_read),
            ("BLOB bytes written", self.blob_bytes_written),
            ("BLOB files in use", self.blob_files_in_use),
            ("Buffer memory", self.buffer_memory),
            ("Buffers in use", self.buffers_in_use),
            ("Buffers spooled", self.buffers_spooled),
            ("Flat buffer memory", self.flat_buffer_memory),
            ("Flat buffers in use", self.flat_buffers_in_use),
            ("Private buffer memory", self.private_buffer_memory),
            ("Private buffers in use", self.private_buffers_in_use),
            ("Rows read", self.rows_read),
            ("Rows written", self.rows_written),
        ]
    }
}

/// A level that rises and falls, and the highest that it has been.
#[derive(Debug, Default)]
pub(crate) struct Gauge {
    level: AtomicU64,
    peak: AtomicU64,
}

impl Gauge {
    pub fn raise(&self, by: usize) {
        self.peak.fetch_max(self.level.fetch_add(by as u64, Relaxed) + by as u64, Relaxed);
    }

    pub fn lower(&self, by: usize) {
        self.level.fetch_sub(by as u64, Relaxed);
    }

    pub fn level(&self) -> u64 {
        self.level.load(Relaxed)
    }

    pub fn peak(&self) -> u64 {
        self.peak.load(Relaxed)
    }
}

/// The pieces that workers are carrying.
#[derive(Debug, Default)]
pub(crate) struct Flight {
    pieces: Gauge,
    bytes: Gauge,
    blocks: Gauge,
    block_bytes: Gauge,
    most_memory: AtomicU64,
    /// The same since it was last taken.
    pub recent_memory: AtomicU64,
    most_buffers: AtomicU64,
    most_blob_files: AtomicU64,
}

impl Meter {
    /// The most bytes that the flow's pieces and the run's components have held since this was last asked.
    pub fn take_recent_memory(&self, workspace: &Workspace) -> u64 {
        self.flight.recent_memory.swap(0, Relaxed).max(self.flight.memory(workspace))
    }
}

impl Flight {
    fn memory(&self, workspace: &Workspace) -> u64 {
        self.bytes.level() + workspace.memory.used() as u64
    }

    /// Counts a piece for as long as `carry` takes.
    pub fn during<R>(&self, piece: Footprint, workspace: &Workspace, carry: impl FnOnce() -> R) -> R {
        let gauges = [&self.pieces, &self.bytes, &self.blocks, &self.block_bytes];
        let shares = gauges.into_iter().zip([1, piece.bytes, piece.blocks, piece.block_bytes]);
        shares.clone().for_each(|(gauge, share)| gauge.raise(share));
        let result = carry();
        // Sinks still hold the piece's rows here, along with what they have made of them.
        let memory = self.memory(workspace);
        self.most_memory.fetch_max(memory, Relaxed);
        self.recent_memory.fetch_max(memory, Relaxed);
        self.most_buffers.fetch_max(self.pieces.level() + workspace.memory.charges.level(), Relaxed);
        self.most_blob_files.fetch_max(workspace.blob_files_in_use.load(Relaxed), Relaxed);
        shares.for_each(|(gauge, share)| gauge.lower(share));
        result
    }
}

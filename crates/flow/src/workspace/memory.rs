//! The run's one memory budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What the program itself takes, and what the pieces in flight take for each thread. Neither grows with the data.
const BASE: usize = 12 << 20;
const PER_THREAD: usize = 4 << 20;

/// The limit on a system that does not tell its size.
const FALLBACK: usize = 1 << 30;

/// The memory that a run may use for everything that grows with its data.
#[derive(Debug)]
pub struct Memory {
    limit: usize,
    pool: usize,
    used: AtomicUsize,
    peak: AtomicUsize,
}

impl Memory {
    /// A budget that keeps a process with this many workers within about `limit` bytes.
    pub fn new(limit: usize, threads: usize) -> Arc<Self> {
        let pool = limit.saturating_sub(BASE + PER_THREAD * threads).max(limit / 4);
        Arc::new(Self { limit, pool, used: AtomicUsize::new(0), peak: AtomicUsize::new(0) })
    }

    /// Half of what the machine, or the container that the process is in, allows.
    pub fn default_limit() -> usize {
        let Ok(mut system) = sysinfo::System::new() else { return FALLBACK };
        system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
        let total = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory).min(system.total_memory());
        usize::try_from(total / 2).ok().filter(|&half| half > 0).unwrap_or(FALLBACK)
    }

    /// The limit that was set.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// The bytes that are charged now.
    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// The most that have been charged at once.
    pub fn peak(&self) -> usize {
        self.peak.load(Relaxed)
    }

    /// Opens one operator's account.
    pub fn account(self: &Arc<Self>) -> Account {
        Account(Arc::new(Balance { memory: self.clone(), used: AtomicUsize::new(0) }))
    }
}

/// What one operator has drawn from the budget.
#[derive(Debug, Clone)]
pub struct Account(Arc<Balance>);

#[derive(Debug)]
struct Balance {
    memory: Arc<Memory>,
    used: AtomicUsize,
}

impl Account {
    /// The most that it may hold now: three quarters of what the others leave. So every operator gets some, and the
    /// allocator has room for its own waste.
    pub fn allowance(&self) -> usize {
        let Balance { memory, used } = &*self.0;
        memory.pool.saturating_sub(memory.used().saturating_sub(used.load(Relaxed))) / 4 * 3
    }

    /// Charges bytes if they are within the allowance. If not, they should be spooled.
    pub fn try_charge(&self, bytes: usize) -> Option<Charge> {
        (self.0.used.load(Relaxed) + bytes <= self.allowance()).then(|| self.charge(bytes))
    }

    /// Charges bytes that the operator cannot work without.
    pub fn charge(&self, bytes: usize) -> Charge {
        let Balance { memory, used } = &*self.0;
        used.fetch_add(bytes, Relaxed);
        memory.peak.fetch_max(memory.used.fetch_add(bytes, Relaxed) + bytes, Relaxed);
        Charge { account: self.clone(), bytes }
    }
}

/// Bytes that are charged until this is dropped.
#[derive(Debug)]
pub struct Charge {
    account: Account,
    bytes: usize,
}

impl Charge {
    /// Changes the charge to `bytes`, whatever the allowance.
    pub fn set(&mut self, bytes: usize) {
        drop(std::mem::replace(self, self.account.charge(0)));
        *self = self.account.charge(bytes);
    }

    /// Raises the charge to `bytes` if that is within the allowance, and returns whether it now covers them.
    pub fn try_cover(&mut self, bytes: usize) -> bool {
        if let Some(mut more) = bytes.checked_sub(self.bytes).and_then(|more| self.account.try_charge(more)) {
            self.bytes += std::mem::take(&mut more.bytes);
        }
        self.bytes >= bytes
    }

    /// Like [`Self::try_cover`], but a sliver of the limit is granted even when the budget is spent. It is for things
    /// that are far slower on disk, however small.
    pub fn try_cover_generously(&mut self, bytes: usize) -> bool {
        if !self.try_cover(bytes) && bytes <= self.account.0.memory.limit / 128 {
            self.set(bytes);
        }
        self.bytes >= bytes
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.account.0.used.fetch_sub(self.bytes, Relaxed);
        self.account.0.memory.used.fetch_sub(self.bytes, Relaxed);
    }
}

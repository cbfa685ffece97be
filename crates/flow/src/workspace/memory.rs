//! The run's one memory budget.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::counters::Gauge;

/// What the program itself takes, and what the pieces in flight take for each thread. Neither grows with the data.
const BASE: usize = 12 << 20;
const PER_THREAD: usize = 4 << 20;

/// The limit on a system that does not tell its size.
const FALLBACK: usize = 1 << 30;

/// The memory that a run may use for everything that grows with its data.
#[derive(Debug)]
pub struct Memory {
    /// Asking the system takes longer than a small package does, so the default waits until it is needed.
    limit: OnceLock<usize>,
    threads: usize,
    bytes: Gauge,
    /// The charges that are being held.
    pub(crate) charges: Gauge,
}

impl Memory {
    /// A budget that keeps a process with this many workers within about `limit` bytes, or else the default limit.
    pub fn new(limit: Option<usize>, threads: usize) -> Arc<Self> {
        let limit = limit.map_or_else(OnceLock::new, OnceLock::from);
        Arc::new(Self { limit, threads, bytes: Gauge::default(), charges: Gauge::default() })
    }

    /// Half of what the machine allows, or the control group that the process is in: a container's or a service's.
    pub fn default_limit() -> usize {
        let Ok(mut system) = System::new() else { return FALLBACK };
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        let own = sysinfo::get_current_pid().ok().and_then(|pid| {
            let nothing = ProcessRefreshKind::nothing().without_tasks();
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
            system.process(pid)?.cgroup_limits()
        });
        let group = own.or_else(|| system.cgroup_limits()).map_or(u64::MAX, |limits| limits.total_memory);
        usize::try_from(group.min(system.total_memory()) / 2).ok().filter(|&half| half > 0).unwrap_or(FALLBACK)
    }

    /// The limit that was set, or else the default.
    pub fn limit(&self) -> usize {
        *self.limit.get_or_init(Self::default_limit)
    }

    /// The part of the limit that operators may draw on.
    fn pool(&self) -> usize {
        self.limit().saturating_sub(BASE + PER_THREAD * self.threads).max(self.limit() / 4)
    }

    /// The bytes that are charged now.
    pub fn used(&self) -> usize {
        self.bytes.level() as usize
    }

    /// The most that have been charged at once.
    pub fn peak(&self) -> usize {
        self.bytes.peak() as usize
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
        memory.pool().saturating_sub(memory.used().saturating_sub(used.load(Relaxed))) / 4 * 3
    }

    /// Charges bytes if they are within the allowance. If not, they should be spooled.
    pub fn try_charge(&self, bytes: usize) -> Option<Charge> {
        self.has_room(bytes).then(|| self.charge(bytes))
    }

    fn has_room(&self, bytes: usize) -> bool {
        self.0.used.load(Relaxed) + bytes <= self.allowance()
    }

    /// Charges bytes that the operator cannot work without.
    pub fn charge(&self, bytes: usize) -> Charge {
        let mut charge = Charge { account: self.clone(), bytes: 0 };
        self.0.memory.charges.raise(1);
        charge.grow(bytes);
        charge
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
        self.account.0.used.fetch_sub(self.bytes, Relaxed);
        self.account.0.memory.bytes.lower(std::mem::take(&mut self.bytes));
        self.grow(bytes);
    }

    /// Raises the charge to `bytes` if that is within the allowance, and returns whether it now covers them.
    pub fn try_cover(&mut self, bytes: usize) -> bool {
        if bytes > self.bytes && self.account.has_room(bytes - self.bytes) {
            self.grow(bytes - self.bytes);
        }
        self.bytes >= bytes
    }

    /// Like [`Self::try_cover`], but a sliver of the limit is granted even when the budget is spent. It is for things
    /// that are far slower on disk, however small.
    pub fn try_cover_generously(&mut self, bytes: usize) -> bool {
        if !self.try_cover(bytes) && bytes <= self.account.0.memory.limit() / 128 {
            self.set(bytes);
        }
        self.bytes >= bytes
    }

    fn grow(&mut self, by: usize) {
        self.account.0.used.fetch_add(by, Relaxed);
        self.account.0.memory.bytes.raise(by);
        self.bytes += by;
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.set(0);
        self.account.0.memory.charges.lower(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_system_is_asked_only_when_an_operator_draws_on_the_budget() {
        let memory = Memory::new(None, 2);
        let account = memory.account();
        assert_eq!((memory.peak(), memory.limit.get()), (0, None));
        assert!(account.try_charge(1).is_some() && memory.limit.get().is_some());
    }
}

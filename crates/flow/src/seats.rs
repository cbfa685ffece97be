//! A fixed number of places, which are given out in the order that they were asked for.

use parking_lot::{Condvar, Mutex};

/// Limits how many threads do something at once.
#[derive(Debug)]
pub struct Seats {
    /// The tickets that have been given out, and how many of them may sit.
    counts: Mutex<(u64, u64)>,
    freed: Condvar,
}

/// A place in the queue. It must be used.
#[must_use]
pub struct Ticket<'a>(&'a Seats, u64);

/// A place, which is free again when this is dropped.
pub struct Seat<'a>(&'a Seats);

impl Seats {
    /// This many places.
    pub fn new(count: usize) -> Self {
        Self { counts: Mutex::new((0, count.max(1) as u64)), freed: Condvar::new() }
    }

    /// Joins the queue, without waiting.
    pub fn queue(&self) -> Ticket<'_> {
        let mut counts = self.counts.lock();
        counts.0 += 1;
        Ticket(self, counts.0)
    }
}

impl<'a> Ticket<'a> {
    /// Waits for a place.
    pub fn sit(self) -> Seat<'a> {
        self.0.freed.wait_while(&mut self.0.counts.lock(), |(_, admitted)| *admitted < self.1);
        Seat(self.0)
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.0.counts.lock().1 += 1;
        self.0.freed.notify_all();
    }
}

//! Work that is done ahead on any worker, and whose results are then taken in order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rowmill_diagnostic::Result;
use rowmill_flow::{Job, Tuning};

use crate::sorter::{Sorted, Sorter, Work};

/// The results of some jobs. It lets a source cut one result into any number of pieces.
pub struct Ahead<T> {
    limit: usize,
    line: Mutex<Line<T>>,
}

struct Line<T> {
    started: usize,
    taken: usize,
    ready: BTreeMap<usize, T>,
}

impl<T: Send> Ahead<T> {
    pub fn new(tuning: &Tuning) -> Self {
        Self { limit: tuning.threads.max(1), line: Mutex::new(Line { started: 0, taken: 0, ready: BTreeMap::new() }) }
    }

    /// The number of jobs whose results have not been taken.
    fn len(&self) -> usize {
        let line = self.line.lock();
        line.started - line.taken
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn has_room(&self) -> bool {
        self.len() < self.limit
    }

    /// The job that makes the next result.
    pub fn job<'a>(&'a self, make: impl FnOnce() -> Result<T> + Send + 'a) -> Job<'a> {
        let mut line = self.line.lock();
        let number = line.started;
        line.started += 1;
        Box::new(move |_| make().map(|result| drop(self.line.lock().ready.insert(number, result))))
    }

    /// The next result, if it has been made.
    pub fn take(&self) -> Option<T> {
        let line = &mut *self.line.lock();
        line.ready.remove(&line.taken).inspect(|_| line.taken += 1)
    }
}

/// A sorter whose slices are sorted ahead.
pub struct Slices {
    pub sorter: Sorter,
    ahead: Ahead<Sorted>,
    all_started: AtomicBool,
}

/// What has to happen for a sorter's next slice.
pub enum Next<'a> {
    Ready(Sorted),
    Chore(Job<'a>),
    Starved,
    Done,
}

impl Slices {
    pub fn new(sorter: Sorter, tuning: &Tuning) -> Self {
        Self { sorter, ahead: Ahead::new(tuning), all_started: AtomicBool::new(false) }
    }

    /// Work that brings the slices nearer, if there is any.
    pub fn chore(&self) -> Option<Job<'_>> {
        match self.ahead.has_room().then(|| self.sorter.work())? {
            Work::Chore(chore) => return Some(Box::new(|_| chore())),
            Work::Rows(rows) => return Some(self.ahead.job(rows)),
            Work::Starved => {}
            Work::Done => self.all_started.store(true, Relaxed),
        }
        None
    }

    pub fn next(&self) -> Next<'_> {
        match self.ahead.take().map(Next::Ready).or_else(|| self.chore().map(Next::Chore)) {
            Some(next) => next,
            None if self.all_started.load(Relaxed) && self.ahead.is_empty() => Next::Done,
            None => Next::Starved,
        }
    }
}

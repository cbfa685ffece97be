//! Runs a transformation on one buffer at a time, in the order of the rows.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::Poll;

use crate::union::Queue;
use crate::{Backlog, Claim, Input, Operator, Relay, RowTransform, Source, Store, Tuning, Workspace};

impl Operator {
    /// A transformation whose outcome for a row depends on the rows before it. It starts a new tree.
    pub fn serial(transform: impl RowTransform + 'static, workspace: &Arc<Workspace>, tuning: &Tuning) -> Self {
        let queue = Queue::new(1, Backlog::new(Arc::new(Store::new(workspace)), tuning.window()));
        let serial = Serial { transform, queue: queue.clone(), turns: Relay::new(()), claimed: AtomicU64::new(0) };
        Self::Asynchronous(vec![Input::new(queue)], Arc::new(serial))
    }
}

struct Serial<T> {
    transform: T,
    queue: Arc<Queue>,
    turns: Relay<()>,
    claimed: AtomicU64,
}

impl<T: RowTransform> Source for Serial<T> {
    fn claim(&self) -> Claim<'_> {
        let held = match self.queue.pop() {
            Poll::Ready(Some(held)) => held,
            Poll::Ready(None) => return Claim::Done,
            Poll::Pending => return Claim::Starved,
        };
        let turn = self.turns.leg(self.claimed.fetch_add(1, Relaxed));
        Claim::Piece(Box::new(move |out| {
            held.load().and_then(|buffer| turn.run(|()| self.transform.apply(buffer, out)))
        }))
    }

    fn splits_one_buffer(&self) -> bool {
        !self.transform.copies_rows()
    }
}

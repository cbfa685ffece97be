//! Finds the rows whose key an earlier row has too, within the budget and in the order of the rows.
//!
//! Rows stream while their keys fit in memory. After that they wait on disk, and the keys that are new are sorted.

mod overflow;
mod seen;

use std::sync::{Arc, OnceLock};
use std::task::Poll;

use parking_lot::Mutex;
use rowmill_diagnostic::Result;
use rowmill_flow::{Buffer, Claim, Input, Operator, Outputs, Queue, Source, Tuning, Workspace};
use rowmill_host::Launch;
use rowmill_types::{ColumnId, Field, KeyEncoder, Texts};

use self::overflow::Overflow;
use self::seen::Seen;

/// What a component does about repeated keys.
pub trait Judge: Send + Sync + 'static {
    /// The columns of the key. Values are compared exactly, and NULL equals NULL.
    fn keys(&self) -> &[Field];

    /// The rows that take part. The others neither repeat a key nor hold one.
    fn candidates(&self, buffer: &Buffer) -> Result<Buffer> {
        Ok(buffer.clone())
    }

    /// Sends each row on. `repeats` has an entry for every row of the buffer, selected or not.
    fn send(&self, buffer: Buffer, repeats: &[bool], out: &mut Outputs) -> Result<()>;
}

/// The operator of a component of the kind [`rowmill_flow::Kind::Serial`].
pub fn operator(judge: impl Judge, launch: &Launch) -> Operator {
    let (input, encoder) =
        (crate::reference::queue(launch), KeyEncoder::exact(judge.keys().iter().map(|key| key.data_type)));
    let repeats = Repeats {
        input: input.clone(),
        ids: judge.keys().iter().map(|key| key.id).collect(),
        seen: Seen::new(launch),
        overflow: OnceLock::new(),
        claimed: Mutex::new(0),
        workspace: launch.workspace.clone(),
        tuning: launch.tuning,
        encoder,
        judge,
    };
    Operator::Asynchronous(vec![Input::new(input)], Arc::new(repeats))
}

struct Repeats<J> {
    judge: J,
    input: Arc<Queue>,
    ids: Vec<ColumnId>,
    encoder: KeyEncoder,
    seen: Seen,
    overflow: OnceLock<Overflow>,
    /// The buffers that have been handed to workers.
    claimed: Mutex<u64>,
    workspace: Arc<Workspace>,
    tuning: Tuning,
}

impl<J: Judge> Repeats<J> {
    /// The rows of a buffer that take part, and their keys.
    fn keys(&self, buffer: &Buffer) -> Result<(Buffer, Texts)> {
        let candidates = self.judge.candidates(buffer)?;
        let keys = self.encoder.encode(&candidates.selected(&self.ids)?, candidates.rows().len());
        Ok((candidates, keys))
    }
}

impl<J: Judge> Source for Repeats<J> {
    fn claim(&self) -> Claim<'_> {
        let mut claimed = self.claimed.lock();
        // Keys are sorted before more are taken, so that they cannot pile up.
        if let Some(chore) = self.overflow.get().and_then(Overflow::chore) {
            return Claim::Piece(chore);
        }
        let held = match (self.input.pop(), self.overflow.get()) {
            (Poll::Ready(Some(held)), _) => held,
            (Poll::Pending, _) => return Claim::Starved,
            (Poll::Ready(None), None) => return Claim::Done,
            (Poll::Ready(None), Some(overflow)) => {
                return overflow.drain(|buffer, repeats, out| self.judge.send(buffer, repeats, out));
            }
        };
        let visit = self.seen.visit(*claimed);
        *claimed += 1;
        if self.overflow.get().is_none() && self.seen.has_room() {
            return Claim::Piece(Box::new(move |out| {
                let buffer = held.load()?;
                let (candidates, keys) = self.keys(&buffer)?;
                let mut repeats = vec![false; buffer.len()];
                candidates.rows().iter().zip(visit.add(&keys)).for_each(|(&row, known)| repeats[row as usize] = known);
                self.judge.send(buffer, &repeats, out)
            }));
        }
        let entry = self.overflow.get_or_init(|| Overflow::new(&self.workspace, &self.tuning)).entry();
        Claim::Piece(Box::new(move |_| {
            let buffer = held.load()?;
            let (candidates, keys) = self.keys(&buffer)?;
            entry.fill(&buffer, candidates.rows(), &keys, &visit.find(&keys))
        }))
    }

    fn splits_one_buffer(&self) -> bool {
        true
    }
}

//! Takes a destination's input in exact numbers of rows, whatever the size of the buffers.

use rowmill_diagnostic::Result;
use rowmill_flow::{Buffer, Desk};

/// The rows of an input from a first to a last.
pub struct Intake<'a> {
    desk: &'a Desk<'a>,
    /// Rows that have come and have not been taken.
    waiting: Option<Buffer>,
    /// How many rows have come, and the positions of those to keep.
    seen: u64,
    kept: std::ops::Range<u64>,
}

impl<'a> Intake<'a> {
    /// `first` and `last` count from 1.
    pub fn new(desk: &'a Desk<'a>, first: Option<u64>, last: Option<u64>) -> Self {
        Self { desk, waiting: None, seen: 0, kept: first.unwrap_or(1).saturating_sub(1)..last.unwrap_or(u64::MAX) }
    }

    /// Waits for rows, and says whether any is left.
    pub fn has_rows(&mut self) -> Result<bool> {
        while self.waiting.is_none() {
            let Some(buffer) = self.desk.next()? else { return Ok(false) };
            let len = buffer.rows().len();
            let [from, to] =
                [self.kept.start, self.kept.end].map(|at| at.saturating_sub(self.seen).min(len as u64) as usize);
            self.seen += len as u64;
            self.waiting = (from < to).then(|| narrow(&buffer, from..to));
        }
        Ok(true)
    }

    /// Whether rows have come that [`Self::take`] would not have to wait for.
    pub fn is_ready(&self) -> bool {
        self.waiting.is_some() || self.desk.has_more()
    }

    /// The next rows, which are taken off `room`. It is `None` when there is no room, or no row.
    pub fn take(&mut self, room: &mut usize) -> Result<Option<Buffer>> {
        let Some(buffer) = (*room > 0 && self.has_rows()?).then(|| self.waiting.take()).flatten() else {
            return Ok(None);
        };
        let (len, taken) = (buffer.rows().len(), buffer.rows().len().min(*room));
        self.waiting = (taken < len).then(|| narrow(&buffer, taken..len));
        *room -= taken;
        Ok(Some(narrow(&buffer, 0..taken)))
    }
}

fn narrow(buffer: &Buffer, positions: std::ops::Range<usize>) -> Buffer {
    let rows = &buffer.rows()[positions];
    if rows.len() == buffer.rows().len() { buffer.clone() } else { buffer.clone().select(rows.to_vec()) }
}

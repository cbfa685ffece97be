//! Takes a destination's input in exact numbers of rows, whatever the size of the buffers, and fits them to its table.

use std::ops::Range;
use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Desk};
use rowmill_model::components::TableDestination;

use super::fit::{Fit, Misfit};
use crate::Rows;

/// The rows of an input from a first to a last, or to the first that fails the flow.
pub struct Intake<'a> {
    desk: &'a Desk<'a>,
    fit: Arc<Fit>,
    /// Rows that have come and have not been taken.
    waiting: Option<Buffer>,
    /// How many rows have come, and the positions of those to keep.
    seen: u64,
    kept: Range<u64>,
    /// How many rows that cannot be converted may be left out, and how many have been.
    max_errors: u64,
    errors: u64,
    /// The error of the row that fails the flow. It waits, since the server may yet refuse an earlier one.
    failure: Option<Diagnostic>,
}

/// Some rows of the input.
pub struct Taken {
    pub buffer: Buffer,
    /// The same in the table's types.
    pub rows: Rows,
    /// Those that do not fit, none of which fails the flow.
    pub misfits: Vec<Misfit>,
}

impl<'a> Intake<'a> {
    pub fn new(desk: &'a Desk<'a>, fit: Arc<Fit>, settings: &TableDestination) -> Self {
        let kept = settings.first_row.unwrap_or(1).saturating_sub(1)..settings.last_row.unwrap_or(u64::MAX);
        Self { desk, fit, waiting: None, seen: 0, kept, max_errors: settings.max_errors, errors: 0, failure: None }
    }

    /// Waits for rows, and says whether any is left. It is an error if the next one fails the flow.
    pub fn has_rows(&mut self) -> Result<bool> {
        self.failure.take().map_or(Ok(()), Err)?;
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

    /// The next rows, which are taken off `room`. It is `None` when there is no room, or no row that can be written.
    pub fn take(&mut self, room: &mut usize) -> Result<Option<Taken>> {
        let can_take = *room > 0 && self.failure.is_none() && self.has_rows()?;
        let Some(all) = self.waiting.take_if(|_| can_take) else { return Ok(None) };
        let (len, fitting) = (all.rows().len(), all.rows().len().min(*room));
        self.waiting = (fitting < len).then(|| narrow(&all, fitting..len));
        let mut buffer = narrow(&all, 0..fitting);
        let (mut rows, mut misfits) = self.fit.apply(&buffer)?;
        let fatal = misfits.iter().enumerate().find_map(|(at, misfit)| Some((at, self.verdict(misfit, &buffer)?)));
        if let Some((at, failure)) = fatal {
            // Without the later rows, an earlier one that refers to them would seem to be at fault.
            if self.fit.table.refers_to_itself {
                return Err(failure);
            }
            let end = misfits[at].1.row;
            misfits.truncate(at);
            (buffer, rows) = (narrow(&buffer, 0..end as usize), rows.take(&Vec::from_iter(0..end)));
            self.failure = Some(failure);
        }
        *room -= rows.len;
        Ok((rows.len > 0).then_some(Taken { buffer, rows, misfits }))
    }

    /// Counts a row that cannot be converted, and gives its error if it ends the load.
    fn verdict(&mut self, misfit: &Misfit, buffer: &Buffer) -> Option<Diagnostic> {
        self.errors += 1;
        match self.max_errors {
            _ if self.fit.is_fatal(misfit) => Some(self.fit.error(misfit, buffer)),
            most @ 1.. if self.errors > most => {
                let help = format!("{most} such rows may be left out, and this is one more");
                Some(self.fit.error(misfit, buffer).help(help))
            }
            _ => None,
        }
    }
}

fn narrow(buffer: &Buffer, positions: Range<usize>) -> Buffer {
    let rows = &buffer.rows()[positions];
    if rows.len() == buffer.rows().len() { buffer.clone() } else { buffer.clone().select(rows.to_vec()) }
}

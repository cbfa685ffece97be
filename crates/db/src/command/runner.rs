//! Takes a command's input in batches, and lets each row go on once its statement has run.

use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Desk, Outputs};
use rowmill_model::Disposition;
use rowmill_types::{Column, Fault};

use super::arguments::{Arguments, Misfit};
use super::sender::Sender;
use crate::{Connection, FlowLink, Rows, Use, codes};

/// A batch ends at this many buffers, or once its parameters have this many bytes.
const MOST_BUFFERS: usize = 64;
const MOST_BYTES: usize = 32 << 20;

pub struct Runner<'a> {
    link: FlowLink,
    arguments: Arc<Arguments>,
    sender: Sender,
    desk: &'a Desk<'a>,
    /// Whether a batch waits for more rows than have come.
    gathers: bool,
}

/// One buffer of a batch.
struct Part {
    input: Buffer,
    /// The rows that have their parameters.
    good: Vec<u32>,
    misfits: Vec<Misfit>,
    /// The output parameters of the rows that have run.
    received: Vec<(u32, Vec<Column>)>,
}

impl<'a> Runner<'a> {
    pub fn new(link: FlowLink, arguments: Arguments, sender: Sender, desk: &'a Desk<'a>) -> Self {
        // A lookup in the same database must not find that rows were held back.
        let gathers = sender.is_keyed() && !link.uses().iter().any(|usage| matches!(usage, Use::Lookup));
        Self { link, arguments: Arc::new(arguments), sender, desk, gathers }
    }

    pub fn run(mut self) -> Result<()> {
        loop {
            let (mut parts, parameters) = self.gather()?;
            if parts.is_empty() {
                return self.link.read(|connection| self.sender.finish(connection));
            }
            let link = self.link.clone();
            link.write(|connection| self.execute(&mut parts, &parameters, connection))?;
            for part in parts {
                let (error, arguments) = (self.error(&part), self.arguments.clone());
                self.desk.send(move |out| part.report(&arguments, out))?;
                error?;
            }
        }
    }

    /// The next buffers, and the parameters of their good rows. A row that fails the flow ends them.
    fn gather(&self) -> Result<(Vec<Part>, Rows)> {
        let (mut parts, mut parameters, mut bytes) = (Vec::new(), Vec::new(), 0);
        while let Some(input) = self.desk.next()? {
            let (all, misfits) = self.arguments.of(&input, self.sender.dialect)?;
            let end = misfits.iter().find(|misfit| self.is_fatal(misfit)).map(|(_, failure)| failure.row);
            let fits = |row: &u32| misfits.binary_search_by_key(row, |(_, failure)| failure.row).is_err();
            let good: Vec<u32> =
                input.rows().iter().copied().take_while(|&row| Some(row) != end).filter(fits).collect();
            let own = Rows { columns: all.take(&good).columns.iter().map(Column::compact).collect(), len: good.len() };
            bytes += own.columns.iter().map(Column::footprint).sum::<usize>();
            parameters.push(own);
            parts.push(Part { input, good, misfits, received: Vec::new() });
            let wants_more = self.gathers || self.sender.is_pipelined() && self.desk.has_more();
            if !wants_more || end.is_some() || parts.len() == MOST_BUFFERS || bytes >= MOST_BYTES {
                break;
            }
        }
        Ok((parts, self.arguments.gathered(&parameters)?))
    }

    /// Runs the statement for each good row, up to one that fails the flow.
    fn execute(&mut self, parts: &mut [Part], parameters: &Rows, connection: &mut Connection) -> Result<()> {
        let places = parts.iter().enumerate().flat_map(|(at, part)| part.good.iter().map(move |&row| (at, row)));
        let (places, arguments) = (Vec::from_iter(places), self.arguments.clone());
        let goes_on = arguments.guards.iter().all(|guard| guard.disposition(Fault::Refused) != Disposition::Fail);
        let mut has_failed = false;
        let done = self.sender.send(parameters, goes_on, connection, |position, outcome| {
            let (at, row) = places[position];
            match outcome
                .map_err(|reason| arguments.refused(row, &reason))
                .and_then(|values| arguments.received(&values, row))
            {
                Ok(values) => parts[at].received.push((row, values)),
                Err(misfit) => {
                    has_failed = is_fatal(&arguments, &misfit);
                    parts[at].misfits.push(misfit);
                }
            }
            if has_failed { Err(Diagnostic::error(codes::REFUSED_ROW, "a row has failed the flow")) } else { Ok(()) }
        });
        // Such a row is reported from its buffer, which knows its place.
        if has_failed { Ok(()) } else { done }
    }

    fn is_fatal(&self, misfit: &Misfit) -> bool {
        is_fatal(&self.arguments, misfit)
    }

    /// The error of the first row in a part that fails the flow.
    fn error(&self, part: &Part) -> Result<()> {
        let first = part.misfits.iter().filter(|misfit| self.is_fatal(misfit)).min_by_key(|(_, failure)| failure.row);
        first.map_or(Ok(()), |(guard, failure)| Err(self.arguments.guards[*guard].diagnostic(failure, &part.input)))
    }
}

fn is_fatal(arguments: &Arguments, (guard, failure): &Misfit) -> bool {
    arguments.guards[*guard].disposition(failure.fault) == Disposition::Fail
}

impl Part {
    /// Sends the rows on. One whose failure is ignored goes with the others, though its statement has had no effect.
    fn report(mut self, arguments: &Arguments, out: &mut Outputs) -> Result<()> {
        let mut checks: Vec<_> = arguments.guards.iter().map(|guard| (guard, Vec::new())).collect();
        self.misfits.sort_by_key(|(_, failure)| failure.row);
        self.misfits.into_iter().for_each(|(guard, failure)| checks[guard].1.push(failure));
        let mut buffer = out.dispose(self.input, &checks);
        arguments.put_back(&mut buffer, &self.received)?;
        out.send(0, buffer);
        Ok(())
    }
}

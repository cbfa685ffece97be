//! A Lookup whose reference is in a database.

use std::sync::Arc;

use rowmill_diagnostic::Result;
use rowmill_flow::{Buffer, Desk, Kind, Operator};
use rowmill_host::{Binder, Found, Launch, Reference, References, Request, Stage};
use rowmill_model::components::{self, Caching, DatabaseReference, LookupColumn};
use rowmill_model::{ColumnRef, Target};
use rowmill_types::{ColumnId, Field};

use super::remembered::Remembered;
use super::{Fetched, Lookup};
use crate::reference::{Filling, Keys, spread};

/// The most rows that are asked about at once while the flow writes the reference.
const MOST_AHEAD: usize = 1024;

pub fn bind(
    settings: &components::Lookup,
    database: &DatabaseReference,
    binder: &mut Binder,
    references: &dyn References,
) -> Result<Box<dyn Stage>> {
    let field = |column: &ColumnRef| binder.column(column).cloned();
    let fields: Vec<Field> = settings.keys.iter().map(|(column, _)| field(column)).collect::<Result<_>>()?;
    let has_parameters =
        database.caching != Caching::Full && database.keyed_query.is_some() && !database.parameters.is_empty();
    let sent =
        if has_parameters { database.parameters.iter().map(field).collect::<Result<_>>()? } else { fields.clone() };
    let wanted = |column: &LookupColumn| {
        let known = match &column.target {
            Target::New(new) => new.data_type,
            Target::Replace(old) => Some(field(old)?.data_type),
        };
        Ok((column.reference.clone(), known))
    };
    let request = Request {
        connection: &settings.connection,
        settings: database,
        keys: settings.keys.iter().map(|(_, name)| name.clone()).zip(fields).collect(),
        columns: settings.columns.iter().map(wanted).collect::<Result<_>>()?,
    };
    let reference = references.bind(request, binder)?;
    let method = match database.caching {
        Caching::Full => "reads its whole reference before any row flows",
        _ => "asks the server about many keys at once, or about each row in turn if the flow writes the reference",
    };
    binder.method = Some(method.into());
    let columns = settings.columns.iter().zip(reference.types().into_iter().enumerate());
    let columns = columns.map(|(column, place)| Fetched::bind(column, place, binder)).collect::<Result<_>>()?;
    let lookup = Lookup::new(settings, Keys::as_they_are(&sent), columns, reference.name());
    Ok(Box::new(Bound { lookup, reference, settings: database.clone(), key_count: settings.keys.len() }))
}

struct Bound {
    lookup: Lookup,
    reference: Box<dyn Reference>,
    settings: DatabaseReference,
    key_count: usize,
}

impl Stage for Bound {
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.lookup.reads(wanted)
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let Self { mut lookup, mut reference, settings, key_count } = *self;
        let types = reference.keep(&Vec::from_iter(lookup.columns.iter().map(|column| column.reference)));
        if settings.caching == Caching::Full {
            let filling = Filling::new(types, launch.workspace);
            reference.read(launch.tuning.piece_bytes, &mut |columns| filling.accept(filling.prepare(columns)?))?;
            lookup.columns.iter_mut().zip(key_count..).for_each(|(column, at)| column.reference = at);
            return lookup.on_cache(Arc::new(filling.finish(false)?), launch);
        }
        let is_written = reference.open()?;
        let remembered = (settings.caching == Caching::Partial)
            .then(|| Remembered::new(&types[key_count..], &settings, &launch.workspace.memory));
        let mut asking = Asking { lookup: Arc::new(lookup), reference, remembered };
        Ok(Operator::outside(Kind::Serial, launch.workspace, &launch.tuning, move |desk| match is_written {
            true => asking.row_by_row(desk),
            false => asking.in_batches(desk),
        }))
    }
}

/// A lookup that asks its server.
struct Asking {
    lookup: Arc<Lookup>,
    reference: Box<dyn Reference>,
    remembered: Option<Remembered>,
}

impl Asking {
    fn in_batches(&mut self, desk: &Desk) -> Result<()> {
        while let Some(buffer) = desk.next()? {
            let (Found { columns, rows, .. }, lookup) = (self.find(&buffer, buffer.rows(), desk)?, self.lookup.clone());
            desk.send(move |out| {
                let found = spread(buffer.rows(), rows, buffer.len());
                lookup.finish(buffer, &columns, &found, out)
            })?;
        }
        Ok(())
    }

    /// Lets each row come to rest before the next goes on, since it may write any key. An answer holds only until the
    /// flow writes, so the longer it has not, the further ahead the server is asked.
    fn row_by_row(&mut self, desk: &Desk) -> Result<()> {
        let (mut ahead, mut writes) = (1, self.reference.writes());
        while let Some(buffer) = desk.next()? {
            let mut rest = buffer.rows();
            while !rest.is_empty() {
                if std::mem::replace(&mut writes, self.reference.writes()) != writes {
                    self.remembered.iter_mut().for_each(Remembered::forget);
                    ahead = 1;
                }
                let asked = &rest[..ahead.min(rest.len())];
                let answer = Arc::new(self.find(&buffer, asked, desk)?);
                for (at, &row) in asked.iter().enumerate() {
                    let (one, lookup, answer) =
                        (buffer.slice(row as usize..row as usize + 1), self.lookup.clone(), answer.clone());
                    desk.send(move |out| lookup.finish(one, &answer.columns, &answer.rows[at..=at], out))?;
                    desk.settle()?;
                    rest = &rest[1..];
                    if self.reference.writes() != writes {
                        break;
                    }
                }
                ahead = MOST_AHEAD.min(2 * ahead);
            }
        }
        Ok(())
    }

    fn find(&mut self, buffer: &Buffer, rows: &[u32], desk: &Desk) -> Result<Found> {
        let keys = self.lookup.keys.probe(buffer, Some(rows))?.columns;
        match &mut self.remembered {
            Some(remembered) => remembered.find(&keys, |unknown| self.reference.find(unknown, desk)),
            None => self.reference.find(&keys, desk),
        }
    }
}

//! Lookup: joins each row to the first row of a cache that has the same key.
//!
//! Keys are compared exactly, as in SSIS's full cache: case and trailing spaces count, and NULL equals NULL.
//! It is a row transformation if the cache and its index fit in memory, and else takes all its input first.

use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Claim, Guard, Input, Operator, Outputs, RowTransform, Source};
use rowmill_host::{Binder, Cache, CacheIndex, CacheShape, Launch, Stage};
use rowmill_model::components::{self, LookupColumn, NoMatch};
use rowmill_model::{Disposition, Dispositions, Name};
use rowmill_types::{Cast, Column, ColumnId, Computed, DataType, Failure, Fault, NO_ROW};

use crate::cache_transform::declaration;
use crate::reference::{self, Key, Keys, Matcher, Matches, Pairing, check_duplicates};

/// Binds the component.
pub fn bind(settings: &components::Lookup, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let declared = declaration(&settings.connection, binder)?;
    let shape = Some(CacheShape(declared.columns)).filter(|shape| !shape.0.is_empty());
    let shape = shape
        .or_else(|| binder.host.cache_shape(&settings.connection.text))
        .ok_or_else(|| unfilled(&settings.connection))?;
    let mut keys = Vec::new();
    for (column, reference) in &settings.keys {
        let (field, (at, data_type)) = (binder.column(column)?, shape.find(reference)?);
        let other = format!("{} in the cache", reference.text);
        keys.push(Key::bind(field, at, data_type, &other, binder).map_err(|error| error.at(reference.place.clone()))?);
    }
    if keys.is_empty() {
        return Err(Diagnostic::error("no-key", "the lookup has no column to match on"));
    }
    // The order of the cache's own keys lets every lookup share the index that was built when it was filled.
    keys.sort_by_key(|key| declared.keys.iter().position(|name| *name == shape.0[key.reference].0));
    let columns = settings.columns.iter().map(|column| Fetched::bind(column, &shape, binder)).collect::<Result<_>>()?;
    let error = if let NoMatch::Error(disposition) = settings.no_match { disposition } else { Disposition::Fail };
    let dispositions = Dispositions { error, ..Dispositions::default() };
    let miss =
        Guard { subject: settings.connection.text.clone(), column: None, dispositions, error_code: |_| 0xC020_901E };
    Ok(Box::new(Bound { settings: settings.clone(), keys: Keys { columns: keys, nulls_equal: true }, columns, miss }))
}

fn unfilled(connection: &Name) -> Diagnostic {
    Diagnostic::error("empty-cache", format!("nothing has filled the cache `{}`", connection.text))
        .at(connection.place.clone())
        .help("fill it in a data flow that ends before this one starts")
}

/// A reference column to bring in.
struct Fetched {
    id: ColumnId,
    reference: usize,
    cast: Cast,
    /// Whether the reference's values all fit, so that nothing needs doing if the column is not read.
    fits: bool,
    otherwise: Option<Column>,
    guard: Guard,
}

impl Fetched {
    fn bind(column: &LookupColumn, shape: &CacheShape, binder: &mut Binder) -> Result<Self> {
        let (reference, data_type) = shape.find(&column.reference)?;
        let field = binder.target(&column.target, data_type)?;
        let otherwise = column.otherwise.as_ref().map(|formula| {
            let cast = binder.cast(DataType::Null, &field, &formula.place)?;
            let value = binder.constant(formula)?;
            cast.apply(&value).clean().map_err(|failure| failure.diagnostic(&field.name).at(formula.place.clone()))
        });
        let dispositions = Dispositions { error: Disposition::Fail, truncation: column.truncation };
        Ok(Self {
            id: field.id,
            reference,
            cast: binder.cast(data_type, &field, &column.reference.place)?,
            fits: data_type == field.data_type,
            otherwise: otherwise.transpose()?,
            guard: Guard { subject: field.name, column: Some(field.id), dispositions, error_code: |_| 0xC020_902A },
        })
    }
}

struct Bound {
    settings: components::Lookup,
    keys: Keys,
    columns: Vec<Fetched>,
    miss: Guard,
}

impl Stage for Bound {
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.columns.retain(|column| !column.fits || wanted.binary_search(&column.id).is_ok());
        self.keys.ids().collect()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let connection = &self.settings.connection;
        let cache = launch.host.cache(&connection.text).ok_or_else(|| unfilled(connection))?;
        let (keys, strict) = (self.keys.references(), self.settings.duplicates_are_errors);
        check_duplicates(&cache, &keys, strict, launch.workspace, &launch.tuning, &launch.warner())?;
        let fetched: Vec<usize> = self.columns.iter().map(|column| column.reference).collect();
        let lookup = Lookup { bound: *self, cache: cache.clone() };
        if let Some((columns, index)) = cache.columns().zip(cache.index(&keys, &launch.workspace.memory)) {
            let fetched = fetched.into_iter().map(|at| columns[at].clone()).collect();
            return Ok(Operator::Row(Box::new(Loaded { lookup, fetched, index })));
        }
        let (queue, keys) = (reference::queue(launch), lookup.bound.keys.clone());
        let matcher =
            Matcher::new(queue.clone(), keys, cache, fetched, Pairing::First, launch.workspace, &launch.tuning);
        Ok(Operator::Asynchronous(vec![Input::new(queue)], Arc::new(Spooled { lookup, matcher })))
    }
}

/// A lookup through an index in memory.
struct Loaded {
    lookup: Lookup,
    fetched: Vec<Column>,
    index: Arc<CacheIndex>,
}

impl RowTransform for Loaded {
    fn apply(&self, buffer: Buffer, out: &mut Outputs) -> Result<()> {
        let found = self.lookup.bound.keys.find(&self.index.keys, &buffer)?;
        self.lookup.finish(buffer, &self.fetched, &found, out)
    }
}

/// A lookup that has no room for one.
struct Spooled {
    lookup: Lookup,
    matcher: Matcher,
}

impl Source for Spooled {
    fn claim(&self) -> Claim<'_> {
        self.matcher.claim(|Matches { input, reference, rows: [own, partners] }, out| {
            let buffer = input.ok_or_else(|| Diagnostic::internal("a lookup was given unmatched reference rows"))?;
            let found = reference::spread(&own, partners, buffer.len());
            self.lookup.finish(buffer.select(own), &reference, &found, out)
        })
    }

    fn splits_one_buffer(&self) -> bool {
        true
    }
}

struct Lookup {
    bound: Bound,
    cache: Arc<Cache>,
}

impl Lookup {
    /// Sends a buffer's rows on. `found` has each one's row in the `reference` columns to bring in, or [`NO_ROW`].
    fn finish(&self, buffer: Buffer, reference: &[Column], found: &[u32], out: &mut Outputs) -> Result<()> {
        let buffer = match self.bound.settings.no_match {
            NoMatch::Error(Disposition::Ignore) => buffer,
            NoMatch::Output => {
                let (matched, missed) = buffer.partition(|row| found[row] != NO_ROW);
                out.send(1, missed);
                matched
            }
            NoMatch::Error(disposition) => {
                let mut misses = buffer.rows().iter().map(|&row| row as usize).filter(|&row| found[row] == NO_ROW);
                if disposition == Disposition::Fail {
                    misses
                        .next()
                        .into_iter()
                        .try_for_each(|row| self.explain(&buffer, row).map(|why| out.fail(row as u32, why)))?;
                    buffer
                } else {
                    let key = |row| if out.wants_messages() { self.key(&buffer, row) } else { Ok(String::new()) };
                    let failures =
                        misses.map(|row| Ok(Failure::new(row, Fault::NoMatch, key(row)?))).collect::<Result<_>>()?;
                    out.dispose(buffer, &[(&self.bound.miss, failures)])
                }
            }
        };
        let (mut values, mut checks) = (Vec::new(), Vec::new());
        for (fetched, reference) in self.bound.columns.iter().zip(reference) {
            let Computed { mut column, mut failures } = fetched.cast.apply(&reference.take_or_null(found));
            if let Some(otherwise) = &fetched.otherwise {
                let missed: Vec<u32> =
                    buffer.rows().iter().copied().filter(|&row| found[row as usize] == NO_ROW).collect();
                column = column.overlay(&otherwise.repeat(buffer.len()), &missed);
            }
            buffer.drop_unselected(&mut failures);
            values.push((fetched.id, column));
            checks.push((&fetched.guard, failures));
        }
        let mut buffer = out.dispose(buffer, &checks);
        values.into_iter().for_each(|(id, column)| buffer.set(id, column));
        out.send(0, buffer);
        Ok(())
    }

    /// A row's key, as messages show it.
    fn key(&self, buffer: &Buffer, row: usize) -> Result<String> {
        let part = |key: &Key| Ok(format!("{} = {}", key.name, buffer.column(key.id)?.quote(row)));
        Ok(self.bound.keys.columns.iter().map(part).collect::<Result<Vec<_>>>()?.join(", "))
    }

    /// The error for a miss that fails the flow. SSIS users expect a database's comparison, so a near miss is named.
    fn explain(&self, buffer: &Buffer, row: usize) -> Result<Diagnostic> {
        let message = format!("the cache `{}` has no row with {}", self.bound.miss.subject, self.key(buffer, row)?);
        let help = match self.near_miss(buffer, row)? {
            Some(key) => {
                format!("it has {key}, which differs only by case or spaces; apply UPPER and TRIM to both sides")
            }
            None => "add the key to the reference, or send misses to the no-match output or the error output".into(),
        };
        Ok(Diagnostic::error(Fault::NoMatch.code(), message).at(buffer.place(row as u32)).help(help))
    }

    /// The first key in the cache that differs from a row's only by the case of its text, or by spaces around it.
    fn near_miss(&self, buffer: &Buffer, row: usize) -> Result<Option<String>> {
        let folded = |column: &Column, row: usize| {
            let texts = column.texts().filter(|_| column.data_type().is_text() && !column.is_null(row))?;
            Some(texts.str(row).trim().to_lowercase())
        };
        let (keys, probe) = (self.bound.keys.references(), self.bound.keys.probe(buffer, Some(&[row as u32]))?);
        let texts: Vec<Option<String>> = probe.columns.iter().map(|column| folded(column, 0)).collect();
        if texts.iter().all(Option::is_none) || !probe.hopeless.is_empty() {
            return Ok(None);
        }
        for part in 0..self.cache.parts() {
            let columns = self.cache.part(part)?;
            let is_near = |&other: &usize| {
                keys.iter().zip(&probe.columns).zip(&texts).all(|((&key, own), text)| match text {
                    Some(_) => folded(&columns[key], other) == *text,
                    None => own.equals(0, &columns[key], other),
                })
            };
            if let Some(other) = (0..columns.first().map_or(0, Column::len)).find(is_near) {
                return Ok(Some(reference::quote(&columns, &keys, other)));
            }
        }
        Ok(None)
    }
}

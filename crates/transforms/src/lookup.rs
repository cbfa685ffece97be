//! Lookup: joins each row to the first row of a cache that has the same key.
//!
//! Keys are compared exactly, as in SSIS's full cache: case and trailing spaces count, and NULL equals NULL.

use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Guard, Operator, Outputs, RowTransform};
use rowmill_host::{Binder, Cache, CacheShape, Launch, Stage};
use rowmill_model::components::{self, LookupColumn, NoMatch};
use rowmill_model::{Disposition, Dispositions, Name};
use rowmill_types::{Cast, Column, ColumnId, Computed, DataType, Failure, Fault, Field, KeyIndex, NO_ROW};

use crate::cache_transform::{declaration, index};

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
        keys.push(Key {
            id: field.id,
            name: field.name.clone(),
            reference: at,
            cast: key_cast(field, reference, data_type, binder)?,
        });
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
    Ok(Box::new(Bound { settings: settings.clone(), keys, columns, miss }))
}

fn unfilled(connection: &Name) -> Diagnostic {
    Diagnostic::error("empty-cache", format!("nothing has filled the cache `{}`", connection.text))
        .at(connection.place.clone())
        .help("fill it in a data flow that ends before this one starts")
}

/// The cast that gives a key the form of its reference column, if it needs one.
fn key_cast(field: &Field, name: &Name, reference: DataType, binder: &Binder) -> Result<Option<Cast>> {
    let own = field.data_type;
    if own.widen(reference).is_none() {
        let message = format!("{} is {own}, and {} in the cache is {reference}", field.name, name.text);
        return Err(Diagnostic::error("type-mismatch", message)
            .at(name.place.clone())
            .help("convert one of them first"));
    }
    let alike = (own.length().is_some() && reference.length().is_some())
        || (own.is_exact() && own.layout() == reference.layout() && own.scale() == reference.scale());
    Ok((!alike && own != reference).then(|| Cast::new(reference, binder.conventions())))
}

struct Key {
    id: ColumnId,
    name: String,
    reference: usize,
    cast: Option<Cast>,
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
    keys: Vec<Key>,
    columns: Vec<Fetched>,
    miss: Guard,
}

impl Stage for Bound {
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.columns.retain(|column| !column.fits || wanted.binary_search(&column.id).is_ok());
        self.keys.iter().map(|key| key.id).collect()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let connection = &self.settings.connection;
        let cache = launch.host.cache(&connection.text).ok_or_else(|| unfilled(connection))?;
        let keys: Vec<usize> = self.keys.iter().map(|key| key.reference).collect();
        let index = index(&cache, &keys, self.settings.duplicates_are_errors, &launch.warner())?;
        Ok(Operator::Row(Box::new(Lookup { bound: *self, cache, index })))
    }
}

struct Lookup {
    bound: Bound,
    cache: Arc<Cache>,
    index: Arc<KeyIndex>,
}

impl RowTransform for Lookup {
    fn apply(&self, buffer: Buffer, out: &mut Outputs) -> Result<()> {
        let found = self.find(&buffer)?;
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
        for fetched in &self.bound.columns {
            let Computed { mut column, mut failures } =
                fetched.cast.apply(&self.cache.columns[fetched.reference].take_or_null(&found));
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
}

impl Lookup {
    /// The reference row of each of the buffer's rows, or [`NO_ROW`].
    fn find(&self, buffer: &Buffer) -> Result<Vec<u32>> {
        let (sparse, mut keys, mut changed) = (buffer.is_sparse(), Vec::new(), Vec::new());
        for key in &self.bound.keys {
            let own = if sparse { buffer.column(key.id)?.take(buffer.rows()) } else { buffer.column(key.id)?.clone() };
            keys.push(match key.cast {
                None => own,
                Some(cast) => {
                    // A key that does not survive the way to the reference's type and back is not in the reference.
                    let converted = cast.apply(&own).column;
                    let back = Cast::new(own.data_type(), cast.conventions).apply(&converted).column;
                    changed.extend((0..own.len()).filter(|&row| !own.equals(row, &back, row)));
                    converted
                }
            });
        }
        let mut found = self.index.find(&keys);
        changed.into_iter().for_each(|row| found[row] = NO_ROW);
        if !sparse {
            return Ok(found);
        }
        let mut spread = vec![NO_ROW; buffer.len()];
        buffer.rows().iter().zip(found).for_each(|(&row, found)| spread[row as usize] = found);
        Ok(spread)
    }

    /// A row's key, as messages show it.
    fn key(&self, buffer: &Buffer, row: usize) -> Result<String> {
        let part = |key: &Key| Ok(format!("{} = {}", key.name, buffer.column(key.id)?.quote(row)));
        Ok(self.bound.keys.iter().map(part).collect::<Result<Vec<_>>>()?.join(", "))
    }

    /// The error for a miss that fails the flow. SSIS users expect a database's comparison, so a near miss is named.
    fn explain(&self, buffer: &Buffer, row: usize) -> Result<Diagnostic> {
        let folded = |column: &Column, row: usize| match column.texts().filter(|_| column.data_type().is_text()) {
            Some(texts) if !column.is_null(row) => texts.str(row).trim().to_lowercase(),
            _ => column.quote(row),
        };
        let mut near: Vec<usize> = (0..self.cache.columns.first().map_or(0, Column::len)).collect();
        let mut textual = false;
        for key in &self.bound.keys {
            let (own, reference) = (buffer.column(key.id)?, &self.cache.columns[key.reference]);
            let wanted = folded(own, row);
            textual |= own.data_type().is_text();
            near.retain(|&other| {
                if own.data_type().is_text() {
                    folded(reference, other) == wanted
                } else {
                    own.equals(row, reference, other)
                }
            });
        }
        let message = format!("the cache `{}` has no row with {}", self.bound.miss.subject, self.key(buffer, row)?);
        let error = Diagnostic::error(Fault::NoMatch.code(), message).at(buffer.place(row as u32));
        Ok(match near.first().filter(|_| textual) {
            Some(&other) => {
                let key: Vec<String> =
                    self.bound.keys.iter().map(|key| self.cache.columns[key.reference].quote(other)).collect();
                error.help(format!(
                    "it has {}, which differs only by case or spaces; apply UPPER and TRIM to both sides",
                    key.join(", ")
                ))
            }
            None => {
                error.help("add the key to the reference, or send misses to the no-match output or the error output")
            }
        })
    }
}

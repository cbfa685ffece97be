//! Cache Transform: fills a cache connection with its rows, for the lookups of later flows.

use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Input, Operator, Sink};
use rowmill_host::{Binder, Cache, CacheShape, Launch, Stage};
use rowmill_model::{ConnectionKind, Name, components, connections};
use rowmill_types::{Cast, Column, ColumnId, DataType, Field, KeyIndex, NO_ROW};

/// Binds the component.
pub fn bind(settings: &components::CacheTransform, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let declared = declaration(&settings.connection, binder)?;
    let sources: Vec<(&Field, &String)> = match &settings.columns {
        Some(columns) => {
            columns.iter().map(|(column, name)| Ok((binder.column(column)?, name))).collect::<Result<_>>()?
        }
        None => binder.input().fields.iter().map(|field| (field, &field.name)).collect(),
    };
    let natural = || sources.iter().map(|(field, name)| ((*name).clone(), field.data_type)).collect();
    let shape = CacheShape(if declared.columns.is_empty() { natural() } else { declared.columns });
    let named = |text: &String| Name { text: text.clone(), place: settings.connection.place.clone() };
    let mut columns: Vec<_> =
        shape.0.iter().map(|(_, data_type)| (None, Cast::new(*data_type, binder.conventions()))).collect();
    for (source, name) in sources {
        let (at, data_type) = shape.find(&named(name))?;
        columns[at] = (Some(source.id), binder.cast(source.data_type, &Field { data_type, ..source.clone() }, &None)?);
    }
    let keys = declared.keys.iter().map(|key| Ok(shape.find(&named(key))?.0)).collect::<Result<_>>()?;
    binder.host.declare_cache(&settings.connection.text, shape.clone());
    Ok(Box::new(Bound { settings: settings.clone(), shape, columns, keys }))
}

/// The settings of a cache connection.
pub(crate) fn declaration(connection: &Name, binder: &Binder) -> Result<connections::Cache> {
    match binder.host.connection(connection)? {
        ConnectionKind::Cache(cache) => Ok(cache),
        _ => Err(Diagnostic::error("wrong-connection", format!("`{}` is not a cache connection", connection.text))
            .at(connection.place.clone())),
    }
}

/// The index of a cache on these columns. A repeated key is an error if `strict`, and else a warning, given once.
pub(crate) fn index(cache: &Cache, keys: &[usize], strict: bool, warn: &dyn Fn(Diagnostic)) -> Result<Arc<KeyIndex>> {
    let (index, new) = cache.index(keys);
    if let Some(row) = index.first_duplicate() {
        let key: Vec<String> = keys.iter().map(|&key| cache.columns[key].quote(row as usize)).collect();
        let message = format!("the reference has several rows with the key {}", key.join(", "));
        if strict || cache.unique {
            return Err(Diagnostic::error("duplicate-key", message).help("make the key unique, or allow duplicates"));
        } else if new {
            warn(Diagnostic::warning("duplicate-key", message).help("a lookup finds the first of them"));
        }
    }
    Ok(index)
}

struct Bound {
    settings: components::CacheTransform,
    shape: CacheShape,
    /// What fills each column of the cache. One that nothing fills is NULL.
    columns: Vec<(Option<ColumnId>, Cast)>,
    keys: Vec<usize>,
}

impl Stage for Bound {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.columns.iter().filter_map(|(source, _)| *source).collect()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let parts = Mutex::new(vec![Vec::new(); self.columns.len()]);
        let filler =
            Arc::new(Filler { bound: *self, parts, filled: Mutex::default(), warn: Box::new(launch.warner()) });
        let (host, shared) = (launch.host.clone(), filler.clone());
        launch.on_success(move || {
            shared
                .filled
                .lock()
                .take()
                .into_iter()
                .for_each(|cache| host.fill_cache(&shared.bound.settings.connection.text, cache));
            Ok(())
        });
        Ok(Operator::Destination(Input::new(filler)))
    }
}

struct Filler {
    bound: Bound,
    /// The parts of each column so far.
    parts: Mutex<Vec<Vec<Column>>>,
    filled: Mutex<Option<Arc<Cache>>>,
    warn: Box<dyn Fn(Diagnostic) + Send + Sync>,
}

impl Sink for Filler {
    type Part = Vec<Column>;

    fn prepare(&self, buffer: Buffer) -> Result<Vec<Column>> {
        let column = |((source, cast), (name, _)): (&(Option<ColumnId>, Cast), &(String, DataType))| {
            let Some(values) = buffer.selected(source.as_slice())?.pop() else {
                return Ok(Column::null(cast.to, buffer.rows().len()));
            };
            cast.apply(&values).clean().map(|column| column.compact()).map_err(|failure| {
                let place = buffer.place(buffer.rows()[failure.row as usize]).map(|row| row.column(name));
                failure.diagnostic(name).at(place)
            })
        };
        self.bound.columns.iter().zip(&self.bound.shape.0).map(column).collect()
    }

    fn accept(&self, part: Vec<Column>) -> Result<Option<Vec<Column>>> {
        self.parts.lock().iter_mut().zip(part).for_each(|(parts, column)| parts.push(column));
        Ok(None)
    }

    fn finish(&self) -> Result<()> {
        let Bound { settings, shape, keys, .. } = &self.bound;
        let join = |(parts, (name, data_type)): (Vec<Column>, &(String, DataType))| {
            let whole = Column::concat(*data_type, &parts).filter(|column| column.len() < NO_ROW as usize);
            whole.ok_or_else(|| {
                Diagnostic::error("limit", format!("{name} has over 4 GB of text or 4 billion rows in the cache"))
            })
        };
        let parts = std::mem::take(&mut *self.parts.lock());
        let cache = Cache::new(
            parts.into_iter().zip(&shape.0).map(join).collect::<Result<_>>()?,
            settings.duplicates_are_errors,
        );
        if !keys.is_empty() {
            index(&cache, keys, false, &self.warn)?;
        }
        *self.filled.lock() = Some(Arc::new(cache));
        Ok(())
    }
}

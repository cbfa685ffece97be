//! Sort: orders rows by their keys, and may keep only the first of each.

use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Claim, Input, Operator, Sink, Source, Store};
use rowmill_host::{Binder, Launch, Stage};
use rowmill_model::components;
use rowmill_types::{ColumnId, Field, KeyEncoder, Schema, SortKey, Texts};

use crate::sorter::{Sorted, Sorter, Ties};

/// Binds the component.
pub fn bind(settings: &components::Sort, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let key = |key: &SortKey<_>| Ok(key.on(key_column(binder.column(&key.column)?)?));
    let keys: Vec<SortKey<&Field>> = settings.keys.iter().map(key).collect::<Result<_>>()?;
    if keys.is_empty() {
        return Err(Diagnostic::error("no-key", "the sort has no key"));
    }
    let mut columns: Vec<(ColumnId, Field)> =
        binder.input().fields.iter().map(|field| (field.id, field.clone())).collect();
    if let Some(chosen) = &settings.columns {
        columns.clear();
        for (source, column) in chosen {
            let source = binder.column(source)?;
            columns.push((source.id, Field { data_type: source.data_type, ..binder.field(column, source.data_type) }));
        }
    }
    let passed = |key: &SortKey<&Field>| {
        columns.iter().find(|(source, _)| *source == key.column.id).map(|(_, field)| key.on(field.id))
    };
    let fields = columns.iter().map(|(_, field)| field.clone()).collect();
    binder.outputs.fill(Schema { fields, order: keys.iter().map_while(passed).collect() });
    Ok(Box::new(Bound {
        encoder: KeyEncoder::new(keys.iter().map(|key| key.on(key.column.data_type)), binder.conventions()),
        keys: keys.iter().map(|key| key.column.id).collect(),
        ties: if settings.distinct { Ties::Drop } else { Ties::Keep },
        columns,
    }))
}

/// A column that can be a key, which a BLOB cannot.
pub(crate) fn key_column(field: &Field) -> Result<&Field> {
    if field.data_type.is_blob() {
        let message = format!("{} is {}, which cannot be a key", field.name, field.data_type);
        return Err(Diagnostic::error("type-mismatch", message).help("convert it to a type with a length first"));
    }
    Ok(field)
}

struct Bound {
    keys: Vec<ColumnId>,
    encoder: KeyEncoder,
    ties: Ties,
    /// Each column that is passed on, and its column on the output.
    columns: Vec<(ColumnId, Field)>,
}

impl Stage for Bound {
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.columns.retain(|(_, field)| wanted.binary_search(&field.id).is_ok());
        self.columns.iter().map(|(source, _)| *source).chain(self.keys.iter().copied()).collect()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let (types, store) =
            (self.columns.iter().map(|(_, field)| field.data_type), Arc::new(Store::new(launch.workspace)));
        let sort = Arc::new(Sort { sorter: Sorter::new(types, self.ties, store, 1, &launch.tuning), bound: *self });
        Ok(Operator::Asynchronous(vec![Input::new(sort.clone())], sort))
    }
}

struct Sort {
    bound: Bound,
    sorter: Sorter,
}

impl Sink for Sort {
    type Part = Texts;

    fn prepare(&self, buffer: Buffer) -> Result<Texts> {
        let keys = self.bound.encoder.encode(&buffer.selected(&self.bound.keys)?, buffer.rows().len());
        let sources: Vec<ColumnId> = self.bound.columns.iter().map(|(source, _)| *source).collect();
        self.sorter.pack(keys, buffer.selected(&sources)?)
    }

    fn accept(&self, rows: Texts) -> Result<Option<Texts>> {
        self.sorter.push(rows);
        Ok(None)
    }

    fn finish(&self) -> Result<()> {
        self.sorter.end();
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.sorter.is_full()
    }
}

impl Source for Sort {
    fn claim(&self) -> Claim<'_> {
        self.sorter.work().claim(|Sorted { keys, columns }, out| {
            out.send(0, Buffer::of(keys.len(), self.bound.columns.iter().map(|(_, field)| field.id).zip(columns)));
            Ok(())
        })
    }
}

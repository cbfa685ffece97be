//! Union All: passes on the rows of all its inputs. It only maps each input's columns; the engine joins the rows.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Operator, RowTransform};
use rowmill_host::{Binder, Launch, Stage};
use rowmill_model::NewColumn;
use rowmill_model::components::{self, UnionColumn, UnionSources};
use rowmill_types::{Column, ColumnId, DataType, Field, Schema};

use crate::computed_columns::{ComputedColumn, ComputedColumns, Input};

/// An output column, and the column of each input that fills it.
type Mapping<'a> = (NewColumn, Vec<Option<&'a Field>>);

/// Binds the component.
pub fn bind(settings: &components::UnionAll, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    Ok(Box::new(UnionAll { inputs: map_inputs(settings.columns.as_deref(), binder)? }))
}

/// Makes the output's columns, and for each input what gives its buffers those columns.
pub(crate) fn map_inputs(columns: Option<&[UnionColumn]>, binder: &mut Binder) -> Result<Vec<ComputedColumns>> {
    let mappings = match columns {
        Some(columns) => columns.iter().map(|column| declared(column, binder.inputs)).collect::<Result<_>>()?,
        None => by_name(binder.inputs),
    };
    let mut inputs: Vec<ComputedColumns> = binder.inputs.iter().map(|_| ComputedColumns(Vec::new())).collect();
    binder.outputs.fill(Schema::default());
    for (column, sources) in mappings {
        let natural = column.data_type.map_or_else(|| common_type(&column, &sources), Ok)?;
        let field = binder.add(&column, natural);
        for (input, source) in inputs.iter_mut().zip(sources) {
            let cast = binder.cast(source.map_or(DataType::Null, |source| source.data_type), &field, &column.place)?;
            let filler =
                source.map_or_else(|| Input::Constant(Column::null(natural, 1)), |source| Input::Column(source.id));
            input.0.push(ComputedColumn::plain(field.clone(), filler, cast));
        }
    }
    Ok(inputs)
}

fn declared<'a>(column: &UnionColumn, inputs: &'a [Schema]) -> Result<Mapping<'a>> {
    let sources = match &column.sources {
        UnionSources::Listed(listed) => {
            let source =
                |(at, input)| listed.get(at).and_then(Option::as_ref).map(|source| Binder::column_in(input, source));
            inputs.iter().enumerate().map(source).map(Option::transpose).collect::<Result<_>>()?
        }
        UnionSources::Named(name) => {
            let found = || inputs.iter().map(|input| input.by_name(None, &name.text));
            if let Some(Err(nowhere)) = found().min_by_key(Result::is_err) {
                return Err(nowhere.at(name.place.clone()));
            }
            found().map(Result::ok).collect()
        }
    };
    Ok((column.column.clone(), sources))
}

fn by_name(inputs: &[Schema]) -> Vec<Mapping<'_>> {
    let mut mappings: Vec<Mapping> = Vec::new();
    for (at, field) in
        inputs.iter().enumerate().flat_map(|(at, input)| input.fields.iter().map(move |field| (at, field)))
    {
        let known = mappings.iter().position(|(column, _)| column.name.to_lowercase() == field.name.to_lowercase());
        let position = known.unwrap_or_else(|| {
            let column = NewColumn { id: None, name: field.name.clone(), data_type: None, place: None };
            mappings.push((column, vec![None; inputs.len()]));
            mappings.len() - 1
        });
        mappings[position].1[at] = Some(field);
    }
    mappings
}

fn common_type(column: &NewColumn, sources: &[Option<&Field>]) -> Result<DataType> {
    sources.iter().flatten().try_fold(DataType::Null, |so_far, source| {
        so_far.widen(source.data_type).ok_or_else(|| {
            let message = format!("{} is {so_far} on one input and {} on another", column.name, source.data_type);
            Diagnostic::error("type-mismatch", message).help("convert it on one of them first")
        })
    })
}

struct UnionAll {
    inputs: Vec<ComputedColumns>,
}

impl Stage for UnionAll {
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.inputs.iter_mut().for_each(|input| input.retain(wanted));
        self.inputs.iter_mut().flat_map(|input| input.reads(wanted)).collect()
    }

    fn start(self: Box<Self>, _: &mut Launch) -> Result<Operator> {
        Ok(Operator::Union(self.inputs.into_iter().map(|input| Box::new(input) as Box<dyn RowTransform>).collect()))
    }
}

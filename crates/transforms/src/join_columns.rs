//! The columns of a join's output, and how they are gathered from the rows that it pairs.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Buffer;
use rowmill_host::Binder;
use rowmill_model::NewColumn;
use rowmill_model::components::{JoinKind, JoinShape};
use rowmill_types::{Cast, Column, ColumnId, Field, NO_ROW, Schema};

pub struct JoinColumns(Vec<JoinColumn>);

struct JoinColumn {
    field: Field,
    cast: Cast,
    /// Its input, and its column there.
    source: (usize, ColumnId),
    /// The right input's key, which fills it where there is no left row.
    otherwise: Option<ColumnId>,
}

/// For one input: a buffer, if there is one, and its row in each pair or else [`NO_ROW`].
pub type Side<'a> = (Option<&'a Buffer>, &'a [u32]);

impl JoinColumns {
    /// Makes the output's columns. `keys` are the pairs of columns that are joined on.
    pub fn bind(shape: &JoinShape, keys: &[[&Field; 2]], binder: &mut Binder) -> Result<Self> {
        let inputs = binder.inputs;
        let mut chosen: Vec<(usize, &Field, NewColumn, Option<&Field>)> = Vec::new();
        match &shape.columns {
            Some(columns) => {
                for (input, source, column) in columns {
                    let schema = inputs.get(*input).ok_or_else(|| Diagnostic::internal("a join has two inputs"))?;
                    chosen.push((*input, Binder::column_in(schema, source)?, column.clone(), None));
                }
            }
            None => {
                let all = inputs
                    .iter()
                    .enumerate()
                    .flat_map(|(input, schema)| schema.fields.iter().map(move |field| (input, field)));
                for (input, field) in
                    all.filter(|(input, field)| *input == 0 || keys.iter().all(|[_, right]| right.id != field.id))
                {
                    if chosen.iter().any(|(_, other, ..)| other.name.to_lowercase() == field.name.to_lowercase()) {
                        return Err(Diagnostic::error(
                            "ambiguous-column",
                            format!("both inputs have a column `{}`", field.name),
                        )
                        .help("choose and name the output's columns with `columns`"));
                    }
                    let partner =
                        keys.iter().find(|[left, _]| shape.kind == JoinKind::Full && input == 0 && left.id == field.id);
                    let column = NewColumn { id: None, name: field.name.clone(), data_type: None, place: None };
                    chosen.push((input, field, column, partner.map(|[_, right]| *right)));
                }
            }
        }
        binder.outputs.fill(Schema::default());
        let mut columns = Vec::new();
        for (input, source, column, partner) in chosen {
            let natural =
                partner.and_then(|partner| source.data_type.widen(partner.data_type)).unwrap_or(source.data_type);
            let field = binder.add(&column, natural);
            let cast = binder.cast(source.data_type, &field, &column.place)?;
            columns.push(JoinColumn {
                field,
                cast,
                source: (input, source.id),
                otherwise: partner.map(|partner| partner.id),
            });
        }
        Ok(Self(columns))
    }

    /// The output column that always holds a column of this input, if there is one.
    pub fn passing(&self, input: usize, id: ColumnId) -> Option<ColumnId> {
        self.0.iter().find(|column| column.source == (input, id)).map(|column| column.field.id)
    }

    /// Forgets the columns that are not wanted.
    pub fn retain(&mut self, wanted: &[ColumnId]) {
        self.0.retain(|column| wanted.binary_search(&column.field.id).is_ok());
    }

    /// The columns that it reads from one input.
    pub fn reads(&self, input: usize) -> impl Iterator<Item = ColumnId> {
        let own = self.0.iter().filter(move |column| column.source.0 == input).map(|column| column.source.1);
        own.chain(self.0.iter().filter_map(move |column| column.otherwise.filter(|_| input == 1)))
    }

    /// The output's rows for these pairs.
    pub fn gather(&self, sides: [Side; 2]) -> Result<Buffer> {
        let len = sides[0].1.len();
        let whole =
            sides.map(|(buffer, rows)| buffer.is_some_and(|buffer| buffer.len() == len && buffer.rows() == rows));
        let column = |column: &JoinColumn| {
            let fetch = |input: usize, id| {
                let Some(buffer) = sides[input].0 else { return Ok(Column::null(column.cast.to, len)) };
                let all = buffer.column(id)?;
                let taken = if whole[input] { all.clone() } else { all.take_or_null(sides[input].1) };
                column.cast.apply(&taken).clean().map_err(|failure| failure.diagnostic(&column.field.name))
            };
            let mut values = fetch(column.source.0, column.source.1)?;
            if let Some(partner) = column.otherwise {
                let unmatched: Vec<u32> = (0..len as u32).filter(|&at| sides[0].1[at as usize] == NO_ROW).collect();
                values = values.overlay(&fetch(1, partner)?, &unmatched);
            }
            Ok((column.field.id, values))
        };
        Ok(Buffer::of(len, self.0.iter().map(column).collect::<Result<Vec<_>>>()?))
    }
}

//! The keys that an input is matched on, and the forms in which they are compared with a reference's.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Buffer;
use rowmill_host::Binder;
use rowmill_types::{Cast, Column, ColumnId, Computed, DataType, Field, KeyEncoder, KeyIndex, Layout, NO_ROW, Texts};

/// The type of bytes that only the engine reads.
pub const OPAQUE: DataType = DataType::Bytes { length: DataType::UNLIMITED };

/// A column of the input, and the column of the reference that must equal it.
#[derive(Clone)]
pub struct Key {
    pub id: ColumnId,
    pub name: String,
    pub reference: usize,
    /// What gives it the form of its reference column, if it has another.
    cast: Option<Cast>,
}

impl Key {
    /// Pairs a column with the reference's column at a position, which has the type `wanted`, and is called `other`.
    pub fn bind(field: &Field, reference: usize, wanted: DataType, other: &str, binder: &Binder) -> Result<Self> {
        let own = field.data_type;
        if own.widen(wanted).is_none() {
            let message = format!("{} is {own}, and {other} is {wanted}", field.name);
            return Err(Diagnostic::error("type-mismatch", message).help("convert one of them first"));
        }
        let alike = (own.length().is_some() && wanted.length().is_some())
            || (own.is_exact() && own.layout() == wanted.layout() && own.scale() == wanted.scale());
        let cast = (!alike && own != wanted).then(|| Cast::new(wanted, binder.conventions()));
        Ok(Self { id: field.id, name: field.name.clone(), reference, cast })
    }
}

#[derive(Clone)]
pub struct Keys {
    pub columns: Vec<Key>,
    pub nulls_equal: bool,
}

/// The keys of some input rows, in the form of the reference's.
pub struct Probe {
    pub columns: Vec<Column>,
    /// Those among them that match nothing, whatever they now hold.
    pub hopeless: Vec<usize>,
}

impl Keys {
    /// Keys that meet a reference's first columns, which have been given their types.
    pub fn as_they_are(fields: &[Field]) -> Self {
        let key =
            |(reference, field): (usize, &Field)| Key { id: field.id, name: field.name.clone(), reference, cast: None };
        Self { columns: fields.iter().enumerate().map(key).collect(), nulls_equal: true }
    }

    /// An input row's key, as messages show it.
    pub fn describe(&self, buffer: &Buffer, row: usize) -> Result<String> {
        let part = |key: &Key| Ok(format!("{} = {}", key.name, buffer.column(key.id)?.quote(row)));
        Ok(self.columns.iter().map(part).collect::<Result<Vec<_>>>()?.join(", "))
    }

    /// The key columns of the input.
    pub fn ids(&self) -> impl Iterator<Item = ColumnId> {
        self.columns.iter().map(|key| key.id)
    }

    /// The positions of the key columns in the reference.
    pub fn references(&self) -> Vec<usize> {
        self.columns.iter().map(|key| key.reference).collect()
    }

    /// The keys of these rows of a buffer, or else of all its rows.
    pub fn probe(&self, buffer: &Buffer, rows: Option<&[u32]>) -> Result<Probe> {
        let (mut columns, mut hopeless) = (Vec::new(), Vec::new());
        for key in &self.columns {
            let all = buffer.column(key.id)?;
            let Computed { column: own, failures } = rows.map_or_else(|| all.loaded(), |rows| all.take(rows).loaded());
            for failure in failures {
                let row = rows.map_or(failure.row, |rows| rows[failure.row as usize]);
                if buffer.rows().binary_search(&row).is_ok() {
                    return Err(failure.diagnostic(&key.name).at(buffer.place(row)));
                }
            }
            if let Some(nulls) = own.nulls().filter(|_| !self.nulls_equal) {
                hopeless.extend((!nulls.inner()).set_indices());
            }
            columns.push(match key.cast {
                None => own,
                Some(cast) => {
                    // A key that does not survive the way to the reference's type and back is not in the reference.
                    let converted = cast.apply(&own).column;
                    let back = Cast::new(own.data_type(), cast.conventions).apply(&converted).column;
                    let (own, back) = (own.as_key(), back.as_key());
                    hopeless.extend((0..own.len()).filter(|&row| !own.equals(row, &back, row)));
                    converted
                }
            });
        }
        Ok(Probe { columns, hopeless })
    }

    /// The first reference row with the key of each of the buffer's rows, or [`NO_ROW`].
    pub fn find(&self, index: &KeyIndex, buffer: &Buffer) -> Result<Vec<u32>> {
        let sparse = buffer.is_sparse();
        let Probe { columns, hopeless } = self.probe(buffer, sparse.then(|| buffer.rows()))?;
        let mut found = index.find(&columns);
        hopeless.into_iter().for_each(|row| found[row] = NO_ROW);
        Ok(if sparse { spread(buffer.rows(), found, buffer.len()) } else { found })
    }
}

/// A list of `len` rows that has these `partners` at `rows`, and [`NO_ROW`] elsewhere.
pub fn spread(rows: &[u32], partners: Vec<u32>, len: usize) -> Vec<u32> {
    let mut spread = vec![NO_ROW; len];
    rows.iter().zip(partners).for_each(|(&row, partner)| spread[row as usize] = partner);
    spread
}

/// A reference row's key, as messages show it.
pub fn quote(columns: &[Column], keys: &[usize], row: usize) -> String {
    keys.iter().map(|&key| columns[key].quote(row)).collect::<Vec<_>>().join(", ")
}

/// Keys for a sorter, which are equal just where a [`KeyIndex`] finds them so: it knows layouts, and not types.
pub fn encode<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Texts {
    let plain = |column: &Column| {
        column.as_key().retyped(match column.data_type().layout() {
            Layout::Int => DataType::I8,
            Layout::Wide => DataType::Guid,
            Layout::Float => DataType::R8,
            Layout::Bytes => OPAQUE,
        })
    };
    let columns: Vec<Column> = columns.into_iter().map(plain).collect();
    KeyEncoder::exact(columns.iter().map(Column::data_type)).encode(&columns, columns.first().map_or(0, Column::len))
}

/// A row's place in an input or a reference, which orders as the rows do. The top two bits are free.
pub fn position(part: usize, row: usize) -> u64 {
    (part as u64) << 32 | row as u64
}

/// The reverse of [`position`].
pub fn part_and_row(position: u64) -> (usize, u32) {
    ((position >> 32) as usize, position as u32)
}

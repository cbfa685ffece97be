//! Decodes a column chunk, some rows at a time, into our layouts.

use std::sync::Arc;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{DataType as Physical, Int96};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use rowmill_types::{BooleanBuffer, Column, DataType, NullBuffer};

use super::bombs::Pages;
use super::file::Handle;
use super::strings::{Joined, Strings};

/// The type of a column of INT96, which counts nanoseconds since 1970.
const NANOSECONDS: DataType = DataType::Numeric { precision: 38, scale: 0 };

pub struct Cursor {
    /// What reads byte arrays, until it meets a page that it leaves to the library, and the rows that it has read.
    strings: Option<(Strings, usize)>,
    library: ColumnReader,
}

impl Cursor {
    pub fn new(file: Arc<Handle>, chunk: &ColumnChunkMetaData) -> Result<Self> {
        let pages = || {
            SerializedPageReader::new(file.clone(), chunk, chunk.num_values() as usize, None).map(Pages).map(Box::new)
        };
        let (column, library) = (chunk.column_descr(), get_column_reader(chunk.column_descr_ptr(), pages()?));
        let strings = match library {
            ColumnReader::ByteArrayColumnReader(_) => Some((Strings::new(pages()?, column.max_def_level() == 1), 0)),
            _ => None,
        };
        Ok(Self { strings, library })
    }

    /// The next rows as they are stored. The column's type tells only its layout.
    pub fn read(&mut self, rows: usize) -> Result<Column> {
        let mut levels = Vec::new();
        let values = self.present(rows, &mut levels)?;
        if values.len() == rows {
            return Ok(values);
        }
        let nulls = NullBuffer::new(BooleanBuffer::collect_bool(rows, |row| levels[row] == 1));
        let present: Vec<u32> = nulls.valid_indices().map(|row| row as u32).collect();
        Ok(values.spread(&present, rows).with_nulls(Some(nulls)))
    }

    /// The values of the next rows that are not NULL. `levels` tells which those are.
    fn present(&mut self, rows: usize, levels: &mut Vec<i16>) -> Result<Column> {
        if let (Some((strings, done)), ColumnReader::ByteArrayColumnReader(library)) =
            (&mut self.strings, &mut self.library)
        {
            if let Some(values) = strings.read(rows, levels) {
                *done += rows;
                return Ok(values);
            }
            library.skip_records(*done)?;
            levels.clear();
            self.strings = None;
        }
        let wanted = (rows, levels);
        Ok(match &mut self.library {
            ColumnReader::BoolColumnReader(reader) => widened::<_, i64>(DataType::I8, next(reader, wanted)?),
            ColumnReader::Int32ColumnReader(reader) => widened::<_, i64>(DataType::I8, next(reader, wanted)?),
            ColumnReader::Int64ColumnReader(reader) => Column::new(DataType::I8, next(reader, wanted)?),
            ColumnReader::FloatColumnReader(reader) => widened::<_, f64>(DataType::R8, next(reader, wanted)?),
            ColumnReader::DoubleColumnReader(reader) => Column::new(DataType::R8, next(reader, wanted)?),
            ColumnReader::Int96ColumnReader(reader) => {
                Column::new(NANOSECONDS, next(reader, wanted)?.iter().map(nanoseconds).collect::<Vec<_>>())
            }
            ColumnReader::ByteArrayColumnReader(reader) => joined(next(reader, wanted)?.iter().map(|it| it.data()))?,
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                joined(next(reader, wanted)?.iter().map(|it| it.data()))?
            }
        })
    }
}

fn next<T: Physical>(reader: &mut ColumnReaderImpl<T>, (rows, levels): (usize, &mut Vec<i16>)) -> Result<Vec<T::T>> {
    let mut values = Vec::with_capacity(rows);
    match reader.read_records(rows, Some(levels), None, &mut values)? {
        (read, ..) if read == rows => Ok(values),
        _ => Err(ParquetError::EOF("a column has fewer rows than its row group".into())),
    }
}

fn widened<T, Wide: From<T> + rowmill_types::Native>(data_type: DataType, values: Vec<T>) -> Column {
    Column::new(data_type, values.into_iter().map(Wide::from).collect::<Vec<_>>())
}

fn nanoseconds(value: &Int96) -> i128 {
    const JULIAN_1970: i128 = 2_440_588;
    let [low, high, day] = [0, 1, 2].map(|at| value.data()[at]);
    let time = (u64::from(high) << 32 | u64::from(low)) as i64;
    (i128::from(day) - JULIAN_1970) * 86_400_000_000_000 + i128::from(time)
}

fn joined<'a>(mut values: impl ExactSizeIterator<Item = &'a [u8]>) -> Result<Column> {
    let mut joined = Joined::new(values.len());
    let added = values.try_for_each(|value| joined.push_shared(value, value.len()));
    added
        .map(|()| joined.finish())
        .ok_or_else(|| ParquetError::General("a few rows of one column hold over 4 GB".into()))
}

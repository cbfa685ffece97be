//! Decodes a column chunk, some rows at a time, into our layouts.

use std::sync::Arc;

use foldhash::HashMap;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{DataType as Physical, Int96};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use rowmill_types::{BooleanBuffer, Column, DataType, NullBuffer, Span, Texts};

use super::file::Handle;

/// The type of a column of INT96, which counts nanoseconds since 1970.
const NANOSECONDS: DataType = DataType::Numeric { precision: 38, scale: 0 };

pub struct Cursor(ColumnReader);

impl Cursor {
    pub fn new(file: Arc<Handle>, chunk: &ColumnChunkMetaData) -> Result<Self> {
        let pages = SerializedPageReader::new(file, chunk, chunk.num_values() as usize, None)?;
        Ok(Self(get_column_reader(chunk.column_descr_ptr(), Box::new(pages))))
    }

    /// The next rows as they are stored. The column's type tells only its layout.
    pub fn read(&mut self, rows: usize) -> Result<Column> {
        let mut levels = Vec::new();
        let wanted = (rows, &mut levels);
        let values = match &mut self.0 {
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
        };
        if values.len() == rows {
            return Ok(values);
        }
        let nulls = NullBuffer::new(BooleanBuffer::collect_bool(rows, |row| levels[row] == 1));
        let present: Vec<u32> = nulls.valid_indices().map(|row| row as u32).collect();
        Ok(values.spread(&present, rows).with_nulls(Some(nulls)))
    }
}

/// The values of the next rows that are not NULL. `levels` tells which those are.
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

fn joined<'a>(values: impl ExactSizeIterator<Item = &'a [u8]>) -> Result<Column> {
    // A long entry of a dictionary is copied once, however many rows have it.
    const LONG: usize = 256;
    let mut seen = HashMap::default();
    let (mut bytes, mut spans) = (Vec::new(), Vec::with_capacity(values.len()));
    for value in values {
        let mut span = Span::between(bytes.len(), bytes.len() + value.len());
        if value.len() >= LONG {
            span = *seen.entry(value.as_ptr_range()).or_insert(span);
        }
        if span.start as usize == bytes.len() {
            if bytes.len() + value.len() > Texts::MAX_BYTES {
                return Err(ParquetError::General("a few rows of one column hold over 4 GB".into()));
            }
            bytes.extend_from_slice(value);
        }
        spans.push(span);
    }
    let ascii = bytes.is_ascii();
    Ok(Column::new(DataType::Image, Texts::new(bytes, spans, ascii)))
}

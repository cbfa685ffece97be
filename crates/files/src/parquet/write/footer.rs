//! Gives each chunk its place in the file, and describes them all at its end.

use std::sync::Arc;

use parquet::basic::{CompressionCodec, Encoding};
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::schema::types::{SchemaDescriptor, Type};
use rowmill_diagnostic::Result;
use rowmill_model::components::Compression;

use super::chunk::Chunk;
use super::page::Page;
use super::{Columns, internal};
use crate::parquet::recorded;

/// What a file begins with.
pub const MAGIC: &[u8] = b"PAR1";

/// Pages that follow each other from an offset.
pub type Placed = (u64, Vec<Page>);

/// What is known of a file so far.
#[derive(Clone)]
pub struct Footer {
    schema: Arc<SchemaDescriptor>,
    types: KeyValue,
    codec: CompressionCodec,
    groups: Vec<RowGroupMetaData>,
    /// The offset after the last chunk.
    pub end: u64,
}

impl Footer {
    pub fn new(columns: &Columns, compression: Compression) -> Result<Self> {
        let fields = columns.iter().map(|column| column.mapping.column(column.name()).map(Arc::new));
        let root = Type::group_type_builder("schema").with_fields(fields.collect::<Result<_, _>>().map_err(internal)?);
        Ok(Self {
            schema: Arc::new(SchemaDescriptor::new(Arc::new(root.build().map_err(internal)?))),
            types: recorded::entry(columns.iter().map(|column| (column.name(), column.data_type()))),
            codec: match compression {
                Compression::None => CompressionCodec::UNCOMPRESSED,
                Compression::Snappy => CompressionCodec::SNAPPY,
                Compression::Zstd => CompressionCodec::ZSTD,
                Compression::Gzip => CompressionCodec::GZIP,
                Compression::Lz4 => CompressionCodec::LZ4_RAW,
            },
            groups: Vec::new(),
            end: MAGIC.len() as u64,
        })
    }

    /// The number of row groups that have their place.
    pub fn groups(&self) -> usize {
        self.groups.len()
    }

    /// Places the next row group.
    pub fn place(&mut self, chunks: Vec<Chunk>) -> Result<Vec<Placed>> {
        let mut group = RowGroupMetaData::builder(self.schema.clone()).set_file_offset(self.end as i64);
        let (mut placed, mut group_bytes) = (Vec::new(), 0);
        for (Chunk { pages, has_dictionary, rows, statistics }, column) in chunks.into_iter().zip(self.schema.columns())
        {
            let (start, len) = (self.end as i64, pages.iter().map(|page| page.len as i64).sum());
            let uncompressed_len = pages.iter().map(|page| page.uncompressed_len as i64).sum();
            let dictionary = pages.first().filter(|_| has_dictionary);
            let encodings =
                [Encoding::PLAIN, Encoding::RLE].into_iter().chain(dictionary.map(|_| Encoding::RLE_DICTIONARY));
            let chunk = ColumnChunkMetaData::builder(column.clone())
                .set_compression_codec(self.codec)
                .set_encodings(encodings.collect())
                .set_num_values(rows as i64)
                .set_total_compressed_size(len)
                .set_total_uncompressed_size(uncompressed_len)
                .set_dictionary_page_offset(dictionary.map(|_| start))
                .set_data_page_offset(start + dictionary.map_or(0, |page| page.len as i64))
                .set_statistics(statistics);
            group = group.add_column_metadata(chunk.build().map_err(internal)?).set_num_rows(rows as i64);
            group_bytes += uncompressed_len;
            placed.push((self.end, pages));
            self.end += len as u64;
        }
        self.groups.push(group.set_total_byte_size(group_bytes).build().map_err(internal)?);
        Ok(placed)
    }

    /// What ends the file.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        let rows = self.groups.iter().map(RowGroupMetaData::num_rows).sum();
        let writer = concat!("rowmill version ", env!("CARGO_PKG_VERSION")).to_owned();
        let file = FileMetaData::new(1, rows, Some(writer), Some(vec![self.types]), self.schema, None);
        let mut bytes = Vec::new();
        ParquetMetaDataWriter::new(&mut bytes, &ParquetMetaData::new(file, self.groups)).finish().map_err(internal)?;
        Ok(bytes)
    }
}

//! Compresses pages, and keeps them until their place in the file is known.

use std::borrow::Cow;
use std::io::Write;

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{self, CompressedPage, PageWriter};
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Charge, Spooled, Store};
use rowmill_model::components::Compression;

use super::internal;

/// A page's sizes have 31 bits, and compression may make it a fifth larger.
const MAX_BYTES: usize = 3 << 29;

/// What a page holds.
#[derive(Clone, Copy)]
pub enum Content {
    /// This many entries.
    Dictionary(usize),
    /// This many rows.
    Data(usize, Encoding),
}

/// A finished page with its header.
pub struct Page {
    kept: Kept,
    pub len: usize,
    pub uncompressed_len: usize,
}

enum Kept {
    InMemory(Vec<u8>, #[expect(dead_code, reason = "it is held for its drop")] Charge),
    Spooled(Spooled),
}

impl Page {
    pub fn new(content: Content, body: &[u8], compression: Compression, store: &Store) -> Result<Self> {
        if body.len() > MAX_BYTES {
            return Err(Diagnostic::error("limit", "a Parquet page cannot hold over 1.5 GB of one column")
                .help("keep values this large in files of their own"));
        }
        let buf = Bytes::from(compress(body, compression).map_err(internal)?);
        let mut bytes = Vec::with_capacity(buf.len() + 64);
        let page = match content {
            Content::Dictionary(entries) => page::Page::DictionaryPage {
                buf,
                num_values: entries as u32,
                encoding: Encoding::PLAIN,
                is_sorted: false,
            },
            Content::Data(rows, encoding) => page::Page::DataPage {
                buf,
                num_values: rows as u32,
                encoding,
                def_level_encoding: Encoding::RLE,
                rep_level_encoding: Encoding::RLE,
                statistics: None,
            },
        };
        let mut sink = TrackedWrite::new(&mut bytes);
        let sizes =
            SerializedPageWriter::new(&mut sink).write_page(CompressedPage::new(page, body.len())).map_err(internal)?;
        sink.into_inner().map_err(internal)?;
        let kept = match store.account.try_charge(bytes.capacity()) {
            Some(charge) => Kept::InMemory(bytes, charge),
            None => Kept::Spooled(store.spool.write(&bytes)?),
        };
        Ok(Self { kept, len: sizes.compressed_size, uncompressed_len: sizes.uncompressed_size })
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        match &self.kept {
            Kept::InMemory(bytes, _) => Ok(bytes.into()),
            Kept::Spooled(block) => block.read().map(Cow::Owned),
        }
    }
}

fn compress(body: &[u8], compression: Compression) -> std::io::Result<Vec<u8>> {
    match compression {
        Compression::None => Ok(body.to_vec()),
        Compression::Snappy => Ok(snap::raw::Encoder::new().compress_vec(body)?),
        Compression::Zstd => zstd::bulk::compress(body, zstd::DEFAULT_COMPRESSION_LEVEL),
        Compression::Lz4 => Ok(lz4_flex::block::compress(body)),
        Compression::Gzip => {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
            encoder.write_all(body).and_then(|()| encoder.finish())
        }
    }
}

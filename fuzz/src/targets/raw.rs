//! Reads a raw file.
//!
//! No change of bytes gets past a checksum. So an input that starts with `--` is records, each `--`, its kind, its
//! count of rows and its payload, which are compressed and sealed here.

use std::sync::LazyLock;

use rowmill_model::connections::FlatFile;
use rowmill_model::{Component, ComponentKind};
use rowmill_types::Conventions;

use super::source;

static SOURCE: LazyLock<Component> = LazyLock::new(|| source::component("{ read_raw: in }"));

pub fn run(input: &[u8]) {
    source::put(&if input.starts_with(b"--") { sealed(input) } else { input.to_vec() });
    let ComponentKind::RawFileSource(settings) = &SOURCE.kind else { unreachable!("it reads a raw file") };
    _ = source::read(&SOURCE, FlatFile::new(""), (Conventions::SSIS, 1 << 16), |binder| {
        rowmill_files::raw::bind_source(settings, binder)
    });
}

fn sealed(mut records: &[u8]) -> Vec<u8> {
    let (mut file, large) = (b"RowmRaw\n\x01\0\0\0".to_vec(), b"far");
    while let [_, _, kind, rows, rest @ ..] = records {
        let payload;
        (payload, records) = rest.split_at(rest.windows(2).position(|pair| pair == b"--").unwrap_or(rest.len()));
        let (stored, rows) = (lz4_flex::block::compress(payload), if *rows == 255 { u32::MAX } else { (*rows).into() });
        let head = [(*kind).into(), rows, stored.len() as u32, payload.len() as u32, large.len() as u32, 0];
        let head = head.map(u32::to_le_bytes).concat();
        let crc = crc32fast::hash(&[&head[..], &stored, large].concat());
        file.extend([&head[..], &crc.to_le_bytes(), &stored, large].concat());
    }
    file
}

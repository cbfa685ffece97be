//! Compresses one zip entry on several threads.
//!
//! Each chunk is deflated by itself and ends on a byte, so the chunks in their order are one valid stream.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::thread::{Scope, ScopedJoinHandle};

use flate2::Crc;
use rowmill_diagnostic::{Diagnostic, Result};
use zip::{ZipReadOptions, ZipWriter};

use crate::compression::{LAST_BLOCK, deflate};

const CHUNK_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Sums {
    crc: Crc,
    plain: u64,
    packed: u64,
}

impl Sums {
    fn add(&mut self, next: &Self) {
        self.crc.combine(&next.crc);
        (self.plain, self.packed) = (self.plain + next.plain, self.packed + next.packed);
    }
}

struct Chunk(Vec<u8>, Sums);

impl Chunk {
    fn of(plain: &[u8]) -> Result<Self> {
        let (bytes, crc) = deflate(plain).map_err(failed)?;
        let sums = Sums { crc, plain: plain.len() as u64, packed: bytes.len() as u64 };
        Ok(Self(bytes, sums))
    }
}

/// Takes an entry's text in order, but for its head, which comes last.
pub struct Deflater<'scope, 'env> {
    /// Text that is in no chunk yet. Call [`Self::relieve`] after adding to it.
    pub text: Vec<u8>,
    scope: &'scope Scope<'scope, 'env>,
    threads: usize,
    running: VecDeque<ScopedJoinHandle<'scope, Result<Chunk>>>,
    file: File,
    sums: Sums,
}

impl<'scope, 'env> Deflater<'scope, 'env> {
    /// The chunks wait in `file`, which is empty.
    pub fn new(scope: &'scope Scope<'scope, 'env>, threads: usize, file: File) -> Self {
        Self { text: Vec::new(), scope, threads, running: VecDeque::new(), file, sums: Sums::default() }
    }

    pub fn relieve(&mut self) -> Result<()> {
        if self.text.len() < CHUNK_BYTES { Ok(()) } else { self.cut() }
    }

    /// Adds text that is made on another thread.
    pub fn add(&mut self, make: impl FnOnce() -> Result<Vec<u8>> + Send + 'scope) -> Result<()> {
        self.cut().and_then(|()| self.start(make))
    }

    pub fn finish(mut self, head: &str) -> Result<Deflated> {
        self.cut().and_then(|()| self.wait_until(0))?;
        let Chunk(head, mut sums) = Chunk::of(head.as_bytes())?;
        sums.add(&self.sums);
        Ok(Deflated { head, rest: self.file, sums })
    }

    fn cut(&mut self) -> Result<()> {
        let text = std::mem::take(&mut self.text);
        if text.is_empty() { Ok(()) } else { self.start(|| Ok(text)) }
    }

    fn start(&mut self, make: impl FnOnce() -> Result<Vec<u8>> + Send + 'scope) -> Result<()> {
        self.wait_until(self.threads.saturating_sub(1))?;
        let started = std::thread::Builder::new().spawn_scoped(self.scope, || Chunk::of(&make()?));
        started.map(|thread| self.running.push_back(thread)).map_err(failed)
    }

    fn wait_until(&mut self, most: usize) -> Result<()> {
        for thread in self.running.drain(..self.running.len().saturating_sub(most)) {
            let Chunk(bytes, sums) = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            self.file.write_all(&bytes).map_err(failed)?;
            self.sums.add(&sums);
        }
        Ok(())
    }
}

/// A compressed entry.
pub struct Deflated {
    head: Vec<u8>,
    rest: File,
    sums: Sums,
}

impl Deflated {
    /// The library copies compressed bytes only from an entry that it has read, so they are shown to it as one.
    pub fn add_to(mut self, zip: &mut ZipWriter<impl Write + Seek>, name: &str) -> io::Result<()> {
        // A local header: version 2.0, sizes given apart, deflated, dated 1980-01-01, with a name of one letter.
        const HEADER: &[u8] = b"PK\x03\x04\x14\0\x08\0\x08\0\0\0\x21\0\0\0\0\0\0\0\0\0\0\0\0\0\x01\0\0\0x";
        self.rest.rewind()?;
        let rest = BufReader::with_capacity(CHUNK_BYTES, self.rest);
        let mut stream = HEADER.chain(&self.head[..]).chain(rest).chain(&LAST_BLOCK[..]);
        let options = ZipReadOptions::default()
            .override_compressed_size(self.sums.packed + LAST_BLOCK.len() as u64)
            .override_uncompressed_size(self.sums.plain)
            .override_crc(self.sums.crc.sum());
        let entry = zip::read::read_zipfile_from_stream_with_options(&mut stream, options)?;
        Ok(zip.raw_copy_file_rename(entry.ok_or(io::ErrorKind::InvalidData)?, name)?)
    }
}

fn failed(error: io::Error) -> Diagnostic {
    Diagnostic::error("io", format!("cannot write the sheet: {error}"))
}

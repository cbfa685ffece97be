//! Cuts a file's bytes into pieces that can be read and decoded apart.
//!
//! A cut is never inside a character, and almost always at the start of a row. When it is not, the source carries
//! the unfinished row over to the next piece, so a wrong guess costs time and nothing else.

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use memchr::memmem;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Relay;
use rowmill_types::{CodePage, Texts};

use crate::flat::dialect::Dialect;
use crate::{InputFile, local};

/// How far past its nominal place a cut looks for a row's end: a little at first, and then more.
const REACHES: [usize; 2] = [2 << 10, 64 << 10];

/// About the most values that a piece should make.
const MOST_CELLS: usize = 1 << 21;

/// Lowers the size of a piece for rows that leave most columns out, since each row takes room in every column.
/// `sample` is the start of the rows, and each has one `mark`.
pub fn within_cells(size: usize, sample: &[u8], mark: u8, columns: usize) -> usize {
    match sample.len().checked_div(memchr::memchr_iter(mark, sample).count()) {
        Some(row) => size.min((MOST_CELLS / columns.max(1)).max(64).saturating_mul(row)),
        None => size,
    }
}

/// Some of a file's bytes.
pub struct Piece {
    pub bytes: Vec<u8>,
    /// Whether the file ends here.
    pub last: bool,
}

/// Finds good places to cut.
pub struct Cutter {
    encoding: CodePage,
    /// The end of a row, in the file's encoding.
    marker: Vec<u8>,
    /// The bytes in a row, if they are fixed.
    record: Option<u64>,
    /// The qualifier and the delimiter, if each is one byte in the file.
    syntax: Option<(u8, u8)>,
}

impl Cutter {
    pub fn new(dialect: &Dialect, encoding: CodePage) -> Self {
        let row_end = String::from_utf8_lossy(dialect.row_end.bytes());
        let syntax = match (&dialect.qualifier[..], dialect.delimiter()) {
            (&[qualifier], Some(&[delimiter])) if encoding.unit() == 1 => Some((qualifier, delimiter)),
            _ => None,
        };
        let marker = encoding.encode(&row_end).unwrap_or_default().into_owned();
        let record = dialect.row_width().filter(|_| marker.is_empty()).map(|width| (width * encoding.unit()) as u64);
        Self { encoding, marker, record, syntax }
    }

    /// One that cuts after `row_end` wherever it stands, or else between any two characters.
    pub fn plain(row_end: &str, encoding: CodePage) -> Self {
        Self { encoding, marker: encoding.encode(row_end).unwrap_or_default().into_owned(), record: None, syntax: None }
    }

    /// Whether the start of a character can be told from the bytes near it. In the double-byte code pages it cannot.
    fn can_seek(&self) -> bool {
        self.encoding.is_unicode() || self.encoding.is_single_byte()
    }

    /// The end of the first row in `bytes`, which start with a code unit.
    fn first_row_end(&self, bytes: &[u8]) -> Option<usize> {
        let mut found = memmem::find_iter(bytes, &self.marker).filter(|at| at.is_multiple_of(self.encoding.unit()));
        found.next().filter(|_| !self.marker.is_empty()).map(|at| at + self.marker.len())
    }

    /// The same, passing over line breaks that the next qualifier shows to be inside a field, since it closes one.
    fn likely_row_end(&self, bytes: &[u8]) -> Option<usize> {
        let mut end = self.first_row_end(bytes)?;
        let Some((qualifier, delimiter)) = self.syntax else { return Some(end) };
        let separates = |byte: u8| [delimiter, b'\r', b'\n'].contains(&byte);
        let mut from = end;
        while let Some(at) = memchr::memchr(qualifier, &bytes[from..]).map(|at| from + at) {
            let run = bytes[at..].iter().take_while(|&&byte| byte == qualifier).count();
            from = at + run;
            match bytes.get(from) {
                _ if run % 2 == 0 => {}
                Some(&next) if separates(next) && !separates(bytes[at - 1]) => {
                    end = from + self.first_row_end(&bytes[from..])?;
                    from = end;
                }
                _ => break,
            }
        }
        Some(end)
    }

    /// Whether a character starts with these bytes.
    fn starts_character(&self, bytes: &[u8]) -> bool {
        match (self.encoding.number(), bytes) {
            (65001, [byte, ..]) => byte & 0xc0 != 0x80,
            (1200, [_, high, ..]) | (1201, [high, ..]) => high & 0xfc != 0xdc,
            _ => true,
        }
    }

    /// The last good place to cut a stream's bytes, which start with a character.
    fn last_cut(&self, bytes: &[u8]) -> usize {
        let unit = self.encoding.unit();
        if !self.can_seek() {
            // No byte below this one is ever part of a longer character.
            return memchr::memrchr(b'\n', bytes)
                .or_else(|| bytes.iter().rposition(|&byte| byte < 0x30))
                .map_or(0, |at| at + 1);
        }
        let mut ends = memmem::rfind_iter(bytes, &self.marker).filter(|at| at.is_multiple_of(unit));
        let row_end = ends.next().filter(|_| !self.marker.is_empty()).map(|at| at + self.marker.len());
        let starts = (0..bytes.len() / unit).rev().map(|at| at * unit);
        row_end
            .or_else(|| starts.take(4).find(|&at| self.starts_character(&bytes[at..])))
            .unwrap_or(bytes.len() / unit * unit)
    }
}

/// The bytes of a file after its head.
pub struct Pieces {
    input: InputFile,
    cutter: Cutter,
    size: usize,
    access: Access,
}

enum Access {
    /// Each worker reads its own piece of the bytes from `start` to `end`, in a file of `len` bytes.
    Parallel { start: u64, end: u64, len: u64 },
    /// Workers read in turn, and pass on the bytes after their cut.
    Serial { rest: Relay<Vec<u8>>, ended: AtomicBool },
}

impl Pieces {
    /// `read` are the bytes that have been read from the file already, and the rows start at `start` among them.
    pub fn new(input: InputFile, mut read: Vec<u8>, start: usize, cutter: Cutter, size: usize) -> io::Result<Self> {
        let size = size.next_multiple_of(cutter.encoding.unit());
        let len = input.file().map(File::metadata).transpose()?.map(|metadata| metadata.len());
        // The files of /proc claim to be empty.
        let access = if let Some(end) = len.filter(|&len| len >= read.len() as u64 && cutter.can_seek()) {
            Access::Parallel { start: start as u64, end, len: end }
        } else {
            Access::Serial { rest: Relay::new(read.split_off(start)), ended: AtomicBool::new(false) }
        };
        Ok(Self { input, cutter, size, access })
    }

    /// Keeps to these bytes, which start and end with a row. A file that is read in turn can only be left out.
    pub fn narrow(&mut self, bytes: std::ops::Range<u64>) {
        match &mut self.access {
            Access::Parallel { start, end, .. } => (*start, *end) = (bytes.start, bytes.end),
            Access::Serial { ended, .. } => *ended.get_mut() = true,
        }
    }

    pub fn is_stream(&self) -> bool {
        self.input.file().is_none()
    }

    fn file(&self) -> io::Result<&File> {
        self.input.file().ok_or_else(|| io::ErrorKind::NotSeekable.into())
    }

    /// The number of pieces, if it is known.
    pub fn count(&self) -> Option<u64> {
        let Access::Parallel { start, end, .. } = self.access else { return None };
        Some((end - start).div_ceil(self.size as u64).max(1))
    }

    /// Whether there may be a piece with this number. Each one that there may be must then be read.
    pub fn has(&self, number: u64) -> bool {
        match &self.access {
            Access::Serial { ended, .. } => !ended.load(Relaxed),
            Access::Parallel { .. } => self.count().is_some_and(|count| number < count),
        }
    }

    /// A piece, or `None` if a stream turns out to have ended before it.
    pub fn read(&self, number: u64) -> Result<Option<Piece>> {
        self.piece(number).map_err(|error| Diagnostic::io("read", &self.input.path, &error))
    }

    fn piece(&self, number: u64) -> io::Result<Option<Piece>> {
        match self.access {
            Access::Serial { ref rest, ref ended } => rest.leg(number).run(|rest| self.read_on(rest, ended)),
            Access::Parallel { start, end, len } => {
                let [from, to] = [number, number + 1].map(|number| self.cut(start, end, number * self.size as u64));
                let (from, to, last) = (from?, to?, !self.has(number + 1));
                let bytes = self.read_at(from, to.checked_sub(from).ok_or_else(changed)? as usize)?;
                if last && self.file()?.metadata()?.len() != len {
                    return Err(changed());
                }
                Ok(Some(Piece { bytes, last }))
            }
        }
    }

    fn read_at(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(len + Texts::PADDING);
        bytes.resize(len, 0);
        match local::read_at(self.file()?, &mut bytes, offset) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(changed()),
            result => result.map(|()| bytes),
        }
    }

    /// The cut for a nominal distance from `start`. The pieces on both sides work it out, and get the same.
    fn cut(&self, start: u64, end: u64, distance: u64) -> io::Result<u64> {
        let at = (start + distance.next_multiple_of(self.cutter.record.unwrap_or(1))).min(end);
        if distance == 0 || at == end {
            return Ok(at);
        }
        // A row end that lies across the nominal place counts, or the previous cut could come after this one.
        let behind = (self.cutter.marker.len().saturating_sub(self.cutter.encoding.unit()) as u64).min(at - start);
        let (from, mut ahead) = (at - behind, Vec::new());
        for reach in REACHES.into_iter().take(if self.cutter.marker.is_empty() { 1 } else { 2 }) {
            ahead = self.read_at(from, (end - from).min(behind + reach as u64) as usize)?;
            // A guess that reached past the next nominal place could put the cuts out of order.
            let found =
                if self.size >= reach { self.cutter.likely_row_end(&ahead) } else { self.cutter.first_row_end(&ahead) };
            if let Some(found) = found {
                return Ok(from + found as u64);
            }
        }
        let ahead = &ahead[behind as usize..];
        let mut starts = (0..ahead.len()).step_by(self.cutter.encoding.unit()).take(4);
        Ok(at
            + starts.find(|&start| self.cutter.starts_character(&ahead[start..])).unwrap_or(ahead.len().min(4)) as u64)
    }

    fn read_on(&self, rest: &mut Vec<u8>, ended: &AtomicBool) -> io::Result<Option<Piece>> {
        if ended.load(Relaxed) {
            return Ok(None);
        }
        let mut bytes = std::mem::take(rest);
        bytes.reserve(self.size + Texts::PADDING);
        let last = self.input.read_more(&mut bytes, self.size)?;
        if !last && bytes.len() <= super::MAX_ROW {
            *rest = bytes.split_off(self.cutter.last_cut(&bytes));
        }
        ended.store(last, Relaxed);
        Ok(Some(Piece { bytes, last }))
    }
}

fn changed() -> io::Error {
    io::Error::other("it changed while it was being read")
}

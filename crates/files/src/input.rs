//! Opens what a source reads: a file or an object, compressed or not.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Folders;
use rowmill_host::Host;
use rowmill_model::connections::Codec;
use rowmill_model::fence::admit;

use crate::compression;
use crate::objects::Object;
use crate::reservation::{Reservation, Use};

/// The bytes that a source reads, from their start.
pub struct InputFile {
    /// What messages call it.
    pub path: PathBuf,
    bytes: Bytes,
    _reservation: Option<Reservation>,
}

enum Bytes {
    File(File),
    Stream(Mutex<Box<dyn Read + Send>>),
}

impl InputFile {
    /// Opens a path that [`crate::local::resolve_any`] gave. `codec` says how it is compressed.
    pub fn open(path: &Path, codec: Option<Codec>, host: &dyn Host) -> Result<Self> {
        let failed = |error| Diagnostic::io("read", path, &error);
        let decoded = |stored: Box<dyn Read + Send>| match codec {
            Some(codec) => compression::decoder(codec, stored, path).map_err(failed),
            None => Ok(stored),
        };
        if let Some(object) = Object::at(path, host)? {
            return Ok(Self::stream(path, decoded(Box::new(object.version()?.download()))?));
        }
        let file = File::open(admit(path)?).map_err(failed)?;
        let reservation = Reservation::new(path.canonicalize().unwrap_or_else(|_| path.to_owned()), Use::Read)?;
        let is_regular = file.metadata().map_err(failed)?.is_file();
        // What is taken from a pipe cannot be read again.
        if !is_regular {
            host.before_change()?;
        }
        let bytes = if codec.is_none() && is_regular {
            Bytes::File(file)
        } else {
            Bytes::Stream(Mutex::new(decoded(Box::new(file))?))
        };
        Ok(Self { path: path.to_owned(), bytes, _reservation: Some(reservation) })
    }

    /// Bytes that come from elsewhere. An error that wraps a [`Diagnostic`] is reported as that.
    pub fn stream(name: &Path, bytes: Box<dyn Read + Send>) -> Self {
        Self { path: name.to_owned(), bytes: Bytes::Stream(Mutex::new(bytes)), _reservation: None }
    }

    /// The file, if any thread may read it at any offset. Otherwise it is a stream, which a worker must not wait for.
    pub fn file(&self) -> Option<&File> {
        if let Bytes::File(file) = &self.bytes { Some(file) } else { None }
    }

    /// The same bytes as a file, for a format that is not read in order. A stream is first saved to a temporary one.
    pub fn into_file(self, folders: &Folders) -> Result<File> {
        let mut stream = match self.bytes {
            Bytes::File(file) => return Ok(file),
            Bytes::Stream(stream) => stream.into_inner(),
        };
        let mut save = || {
            let mut copy = folders.file()?;
            io::copy(&mut stream, &mut copy)?;
            copy.rewind().map(|()| copy)
        };
        save().map_err(|error| Diagnostic::io("make a temporary copy of", &self.path, &error))
    }

    /// Adds the next `count` bytes to `bytes`. Returns whether there were fewer, since the input has ended.
    pub fn read_more(&self, bytes: &mut Vec<u8>, count: usize) -> io::Result<bool> {
        bytes.reserve(count);
        let read = match &self.bytes {
            Bytes::File(file) => file.take(count as u64).read_to_end(bytes),
            Bytes::Stream(stream) => read_stream(&mut *stream.lock(), bytes, count),
        };
        Ok(read? < count)
    }
}

/// Offers all the room at once. `read_to_end` begins with small reads, which slow a decompressor down.
fn read_stream(stream: &mut dyn Read, bytes: &mut Vec<u8>, count: usize) -> io::Result<usize> {
    let (start, mut read) = (bytes.len(), 0);
    bytes.resize(start + count, 0);
    let outcome = loop {
        match stream.read(&mut bytes[start + read..]) {
            Ok(more) if more == 0 || read + more == count => break Ok(read + more),
            Ok(more) => read += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => break Err(error),
        }
    };
    bytes.truncate(start + *outcome.as_ref().unwrap_or(&read));
    outcome
}

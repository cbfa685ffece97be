//! Opens a Parquet file, and finds its columns in its footer.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::TypePtr;
use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_flow::Folders;
use rowmill_host::Host;
use rowmill_model::fence::admit;
use rowmill_types::DataType;

use crate::local;
use crate::objects::{self, Object};
use crate::parquet::mapping::Meaning;
use crate::parquet::recorded::Recorded;

/// What a file says of itself.
pub struct Footer {
    pub version: Version,
    metadata: ParquetMetaData,
    recorded: Recorded,
}

/// A file as it was when its footer was read.
#[derive(Clone)]
pub struct Version {
    pub path: PathBuf,
    len: u64,
    modified: Option<SystemTime>,
    object: Option<Arc<objects::Version>>,
}

/// A column of a file.
#[derive(Clone, Copy)]
pub struct Found {
    /// The position of its chunk in each row group.
    pub leaf: usize,
    pub meaning: Meaning,
    /// The SSIS type that it was written from, or else the nearest.
    pub data_type: DataType,
}

impl Footer {
    pub fn read(path: &Path, host: &dyn Host) -> Result<Self> {
        let (handle, version) = match Object::at(path, host)? {
            Some(object) => Handle::footer_of(object.version()?, path)?,
            None => Handle::open(path)?,
        };
        let metadata = guarded(|| {
            super::bombs::check_depth(&handle)?;
            let metadata = ParquetMetaDataReader::new().parse_and_finish(&handle)?;
            check_counts(&metadata).map(|()| metadata)
        });
        let metadata = metadata.map_err(|error| error.at(Place::file(path.display())))?;
        Ok(Self { version, recorded: Recorded::of(metadata.file_metadata()), metadata })
    }

    pub fn place(&self) -> Place {
        Place::file(self.version.path.display())
    }

    pub fn groups(&self) -> &[RowGroupMetaData] {
        self.metadata.row_groups()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields().iter().map(|field| field.name())
    }

    /// The column with this name. Case matters only where it tells two columns apart.
    pub fn column(&self, name: &str) -> Result<Found> {
        let in_any_case = || self.names().position(|own| own.to_lowercase() == name.to_lowercase());
        let at = self.names().position(|own| own == name).or_else(in_any_case).ok_or_else(|| {
            let error = Diagnostic::error("unknown-column", format!("the file has no column `{name}`"));
            error.at(self.place()).suggest(name, self.names())
        })?;
        let (field, schema) = (&self.fields()[at], self.metadata.file_metadata().schema_descr());
        let meaning = Meaning::of(field).map_err(|what| {
            Diagnostic::error("parquet-type", format!("`{name}` is {what}, which no SSIS type can hold"))
                .at(self.place().column(name))
                .help("list the `columns` to read, and leave this one out")
        })?;
        let leaf = (0..schema.num_columns()).take_while(|&leaf| schema.get_column_root_idx(leaf) < at).count();
        Ok(Found {
            leaf,
            meaning,
            data_type: self.recorded.data_type(field.name(), meaning).unwrap_or(meaning.data_type),
        })
    }

    /// Refuses a column that there is no decompressor for.
    pub fn check_compression(&self, name: &str, found: Found) -> Result<()> {
        let unsupported = self.groups().iter().find_map(|group| match group.column(found.leaf).compression() {
            Compression::BROTLI(_) => Some("Brotli"),
            Compression::LZO => Some("LZO"),
            _ => None,
        });
        unsupported.map_or(Ok(()), |codec| {
            Err(Diagnostic::error("unsupported", format!("{codec} compression is not supported"))
                .at(self.place().column(name))
                .help("write the file again with snappy, zstd, gzip or lz4"))
        })
    }

    fn fields(&self) -> &[TypePtr] {
        self.metadata.file_metadata().schema().get_fields()
    }
}

/// Rows are counted in three places. Damage to one must not add or lose rows in silence.
fn check_counts(metadata: &ParquetMetaData) -> Result<(), ParquetError> {
    let (file, groups) = (metadata.file_metadata(), metadata.row_groups());
    let is_sound = |group: &RowGroupMetaData| {
        let mut flat = group.columns().iter().filter(|chunk| chunk.column_descr().max_rep_level() == 0);
        group.num_columns() == file.schema_descr().num_columns()
            && group.num_rows() >= 0
            && flat.all(|chunk| chunk.num_values() == group.num_rows())
    };
    let rows = groups.iter().try_fold(0_i64, |rows, group| rows.checked_add(group.num_rows()));
    match file.schema().is_group() && groups.iter().all(is_sound) && rows == Some(file.num_rows()) {
        true => Ok(()),
        false => Err(ParquetError::General("its counts of rows disagree".into())),
    }
}

/// Runs the library on bytes that may be damaged, some of which make it panic.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    let cause = match crate::panics::caught(work) {
        Some(Ok(value)) => return Ok(value),
        Some(Err(ParquetError::General(cause) | ParquetError::EOF(cause) | ParquetError::NYI(cause))) => cause,
        Some(Err(ParquetError::External(cause))) => cause.to_string(),
        Some(Err(other)) => other.to_string(),
        None => "its contents contradict each other".to_owned(),
    };
    Err(Diagnostic::error("bad-parquet", format!("cannot read the file as Parquet: {cause}"))
        .help("check that it is a whole Parquet file, not encrypted, and compressed with snappy, zstd, gzip, lz4 or not at all"))
}

impl Version {
    pub fn is_object(&self) -> bool {
        self.object.is_some()
    }

    /// A temporary file that has these ranges of an object, at their own offsets.
    pub fn fetch(&self, ranges: Vec<Range<u64>>, folders: &Folders) -> Result<Arc<Handle>> {
        let Some(object) = &self.object else { return self.open() };
        let file = folders.file().map_err(|error| Diagnostic::io("make a temporary copy of", &self.path, &error))?;
        object.copy_ranges(ranges, &file)?;
        let len = file.metadata().map_err(|error| Diagnostic::io("read", &self.path, &error))?.len();
        Ok(Arc::new(Handle { bytes: Held::File(Arc::new(file)), len }))
    }

    /// Opens the file again, since a folder may have more files than a process can keep open.
    pub fn open(&self) -> Result<Arc<Handle>> {
        let (handle, now) = Handle::open(&self.path)?;
        let is_same = (now.len, now.modified) == (self.len, self.modified);
        is_same.then(|| Arc::new(handle)).ok_or_else(|| crate::watch::changed(&self.path))
    }
}

/// An open file that any number of threads read at once. The library's own reader shares one position among them.
#[derive(Clone)]
pub struct Handle {
    bytes: Held,
    len: u64,
}

#[derive(Clone)]
enum Held {
    File(Arc<File>),
    /// Its last bytes.
    End(Bytes),
}

impl Handle {
    /// The end of an object, as far back as its footer goes.
    fn footer_of(object: objects::Version, path: &Path) -> Result<(Self, Version)> {
        let len = object.size();
        let last = |count: u64| {
            let mut bytes = Vec::new();
            let read = object.ranges(std::iter::once(len.saturating_sub(count)..len)).read_to_end(&mut bytes);
            read.map(|_| bytes).map_err(|error| Diagnostic::io("read", path, &error))
        };
        let mut end = last(64 << 10)?;
        if let [.., a, b, c, d, b'P', b'A', b'R', b'1'] = end[..] {
            let needed = u64::from(u32::from_le_bytes([a, b, c, d])) + 8;
            if (end.len() as u64 + 1..=len).contains(&needed) {
                end = last(needed)?;
            }
        }
        let version = Version { path: path.to_owned(), len, modified: None, object: Some(Arc::new(object)) };
        Ok((Self { bytes: Held::End(end.into()), len }, version))
    }

    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        match &self.bytes {
            Held::File(file) => local::read_at(file, bytes, offset),
            Held::End(end) => {
                let from = offset.checked_sub(self.len - end.len() as u64).and_then(|from| end.get(from as usize..));
                from.unwrap_or_default().read_exact(bytes)
            }
        }
    }

    fn open(path: &Path) -> Result<(Self, Version)> {
        let failed = |error| Diagnostic::io("read", path, &error);
        if !admit(path)?.metadata().map_err(failed)?.is_file() {
            return Err(failed(io::Error::other("it is not a regular file"))
                .help("Parquet is read from its end, so save it first"));
        }
        let file = File::open(path).map_err(failed)?;
        let metadata = file.metadata().map_err(failed)?;
        let version =
            Version { path: path.to_owned(), len: metadata.len(), modified: metadata.modified().ok(), object: None };
        Ok((Self { bytes: Held::File(Arc::new(file)), len: version.len }, version))
    }
}

impl Length for Handle {
    fn len(&self) -> u64 {
        self.len
    }
}

impl ChunkReader for Handle {
    type T = BufReader<Tail>;

    /// Only the header of a page is read this way.
    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::with_capacity(512, Tail { handle: self.clone(), offset: start }))
    }

    fn get_bytes(&self, start: u64, len: usize) -> Result<Bytes, ParquetError> {
        if len as u64 > self.len.saturating_sub(start) {
            return Err(ParquetError::EOF("it ends too soon".into()));
        }
        let mut bytes = vec![0; len];
        self.read_at(&mut bytes, start)?;
        Ok(bytes.into())
    }
}

/// A file from an offset on.
pub struct Tail {
    handle: Handle,
    offset: u64,
}

impl Read for Tail {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let len = self.handle.len.saturating_sub(self.offset).min(bytes.len() as u64);
        self.handle.read_at(&mut bytes[..len as usize], self.offset)?;
        self.offset += len;
        Ok(len as usize)
    }
}

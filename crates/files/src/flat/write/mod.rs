//! Flat File Destination.
//!
//! Each worker prints, encodes and compresses its own buffers. Only the offsets are handed out in order; the writes are not.

mod blobs;
mod layout;
mod quoting;

use std::borrow::Cow;
use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_flow::{Buffer, Input, Operator, Sink};
use rowmill_host::{Binder, Departure, Divisible, Effect, Host, Launch, Stage};
use rowmill_model::components::FlatFileDestination;
use rowmill_model::connections::{FileColumn, FlatFile, Format};
use rowmill_types::{CodePage, Column, ColumnId, DataType, Failure, Fault, Printer};

use self::layout::{Layout, Printed};
use super::dialect::Dialect;
use crate::publish::{Block, Mode, Seam, Target, TextFile};

/// Binds the component.
pub fn bind(settings: &FlatFileDestination, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let mut file = super::connection(&settings.connection, settings.stored.as_deref(), binder)?;
    if settings.stored.is_none() || !file.path.is_empty() {
        super::paths::resolve_one(&settings.connection.text, &mut file, binder)?;
    }
    let mut sources = vec![None; file.columns.len()];
    match &settings.columns {
        Some(columns) => {
            for (column, field) in columns {
                sources[super::position(&file, &settings.connection, field)?] = Some(binder.column(column)?.id);
            }
        }
        None => {
            let column = |name: &String| FileColumn { name: name.clone(), delimiter: None, width: 0, qualified: true };
            file.columns = binder.input().fields.iter().map(|field| column(&field.name)).collect();
            sources = binder.input().ids().map(Some).collect();
        }
    }
    let printer = Printer::new(binder.conventions_in(file.locale));
    let width: u64 = file.columns.iter().map(|column| u64::from(column.width)).sum();
    if file.format != Format::Delimited && width > super::MAX_ROW as u64 {
        let message = format!("the widths make a row longer than {} MB", super::MAX_ROW >> 20);
        return Err(Diagnostic::error("limit", message));
    }
    let layout = Layout::new(&file, Dialect::new(&file)?, settings.quoting, printer);
    let mode = Mode { append: !settings.overwrite, create_folders: settings.create_folders, direct: settings.direct };
    binder.problems.extend(mode.check(&file.path).err());
    let target = Target { path: file.path.clone().into(), mode };
    Ok(Box::new(Bound { settings: settings.clone(), file, target, sources, layout }))
}

struct Bound {
    settings: FlatFileDestination,
    file: FlatFile,
    target: Target,
    /// What fills each field. One that nothing fills is empty.
    sources: Vec<Option<ColumnId>>,
    layout: Layout,
}

impl Stage for Bound {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.sources.iter().flatten().copied().collect()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let (prelude, mut seam) = self.prelude()?;
        if !launch.host.departs(Departure::UnfinishedLine) {
            seam.finished.clear();
        }
        let file = TextFile::create(&self.target.path, self.target.mode, &prelude, seam, launch)?;
        let writer = Arc::new(Writer { bound: *self, file, ambiguous: Mutex::default() });
        let (host, warn) = (launch.host.clone(), Box::new(launch.warner()));
        launch.on_success(Publication { writer: writer.clone(), takes_rejects: launch.takes_rejects, host, warn });
        Ok(Operator::Destination(Input::new(writer)))
    }

    fn divisible(&mut self) -> Option<&mut dyn Divisible> {
        Some(&mut self.target)
    }
}

impl Bound {
    /// What comes before the rows, and how much of that an append leaves out.
    fn prelude(&self) -> Result<(Vec<u8>, Seam)> {
        let encoding = self.file.encoding();
        let encode = |text: &[u8]| {
            encoding.encode(&String::from_utf8_lossy(text)).map(Cow::into_owned).map_err(|c| {
                Diagnostic::error(
                    "truncation",
                    format!("the header or a delimiter has the character {c:?}, which {encoding} lacks"),
                )
            })
        };
        let marked = encoding.unit() == 2 || (self.file.byte_order_mark && encoding == CodePage::UTF_8);
        let mut bytes = if marked { encode("\u{feff}".as_bytes())? } else { Vec::new() };
        let mark = bytes.len();
        bytes.extend(encode(self.settings.header.as_deref().unwrap_or_default().as_bytes())?);
        if self.file.names_in_first_row {
            bytes.extend(encode(&self.layout.names(&self.file))?);
        }
        let row_end = &self.layout.dialect.row_end;
        let finished = if row_end.bytes() == b"\r\n" { b"\n" } else { row_end.bytes() };
        let skip = if self.settings.repeat_header { mark } else { bytes.len() };
        let codec = self.file.compression.codec(&self.file.path);
        Ok((bytes, Seam { skip, row_end: encode(row_end.bytes())?, finished: encode(finished)?, codec }))
    }

    /// Prints and encodes these rows of the fields from `first` on. `place` tells where a row stands in its source.
    fn print(
        &self,
        columns: &[Column],
        first: usize,
        rows: &[u32],
        place: impl Fn(u32) -> Option<Place>,
    ) -> Result<Part<Vec<u8>>> {
        let error = |(failure, field): (Failure, usize)| self.error(&failure, field, place(failure.row));
        let Printed { mut bytes, ambiguous } = self.layout.print(columns, first, rows).map_err(error)?;
        if self.file.encoding() != CodePage::UTF_8 {
            let text =
                simdutf8::basic::from_utf8(&bytes).map_err(|_| Diagnostic::internal("printed text is not UTF-8"))?;
            let lacking = |c| error(self.unmappable(c, columns, first, rows));
            if let Cow::Owned(encoded) = self.file.encoding().encode(text).map_err(lacking)? {
                bytes = encoded;
            }
        }
        let ambiguous = ambiguous.iter().min().map(|&(row, field)| {
            let value = columns[field - first].quote(row as usize);
            (ambiguous.len() as u64, Ambiguity { value, field, place: place(row) })
        });
        Ok(Part { text: bytes, ambiguous })
    }

    fn error(&self, failure: &Failure, field: usize, row: Option<Place>) -> Diagnostic {
        let name = &self.file.columns[field].name;
        failure.diagnostic(name).at(row.map(|row| row.column(name)))
    }

    /// The first value that has a character which the code page lacks, and its field.
    fn unmappable(&self, lacking: char, columns: &[Column], first: usize, rows: &[u32]) -> (Failure, usize) {
        let has = |column: &Column, row: usize| {
            let texts = column.texts().filter(|_| column.data_type().is_text() && !column.is_null(row));
            texts.is_some_and(|texts| texts.str(row).contains(lacking))
        };
        let mut rows = rows.iter().map(|&row| row as usize);
        let (row, at) =
            rows.find_map(|row| Some((row, columns.iter().position(|column| has(column, row))?))).unwrap_or_default();
        let value = columns.get(at).map(|column| column.quote(row)).unwrap_or_default();
        (Failure::new(row, Fault::Unmappable(lacking, self.file.encoding()), value), first + at)
    }
}

struct Writer {
    bound: Bound,
    file: TextFile,
    /// How many values make the file ambiguous, and the first of them.
    ambiguous: Mutex<(u64, Option<Ambiguity>)>,
}

/// A value that a reader could take for more than one.
struct Ambiguity {
    value: String,
    field: usize,
    place: Option<Place>,
}

struct Part<T> {
    text: T,
    ambiguous: Option<(u64, Ambiguity)>,
}

/// A buffer on its way to the file.
enum Pending {
    Printed(Part<Block>),
    /// With what fills each field. Its text may be of any size, so it is printed only as it is written.
    WithBlobs(Buffer, Vec<Column>),
}

impl Writer {
    /// Counts a part's ambiguous values, in the order of the rows.
    fn note(&self, ambiguous: Option<(u64, Ambiguity)>) {
        if let Some((count, first)) = ambiguous {
            let mut so_far = self.ambiguous.lock();
            so_far.0 += count;
            so_far.1.get_or_insert(first);
        }
    }
}

impl Sink for Writer {
    type Part = Pending;

    fn prepare(&self, buffer: Buffer) -> Result<Pending> {
        let column = |source: &Option<ColumnId>| match source {
            Some(id) => buffer.column(*id).cloned(),
            None => Ok(Column::null(DataType::STRING, buffer.len())),
        };
        let columns: Vec<Column> = self.bound.sources.iter().map(column).collect::<Result<_>>()?;
        if columns.iter().any(Column::has_blobs) {
            return Ok(Pending::WithBlobs(buffer, columns));
        }
        let Part { text, ambiguous } = self.bound.print(&columns, 0, buffer.rows(), |row| buffer.place(row))?;
        Ok(Pending::Printed(Part { text: self.file.pack(text)?, ambiguous }))
    }

    fn accept(&self, mut pending: Pending) -> Result<Option<Pending>> {
        if let Pending::Printed(part) = &mut pending {
            self.note(part.ambiguous.take());
            self.file.place(&mut part.text);
            if self.file.output.is_seekable() {
                return Ok(Some(pending));
            }
        }
        self.complete(pending).map(|()| None)
    }

    fn complete(&self, pending: Pending) -> Result<()> {
        match pending {
            Pending::Printed(part) => self.file.write(&part.text),
            // A failure may leave half a row, which must not be salvaged.
            Pending::WithBlobs(buffer, columns) => {
                self.stream(&buffer, &columns).inspect_err(|_| self.file.output.spoil())
            }
        }
    }

    fn finish(&self) -> Result<()> {
        self.file.close(&[])
    }
}

struct Publication {
    writer: Arc<Writer>,
    takes_rejects: bool,
    host: Arc<dyn Host>,
    warn: Box<dyn Fn(Diagnostic) + Send>,
}

impl Effect for Publication {
    fn commit(self: Box<Self>) -> Result<()> {
        if self.writer.file.publish(&*self.host)? {
            self.host.departed(Departure::UnfinishedLine, 1);
        }
        if let (count, Some(Ambiguity { value, field, place })) = std::mem::take(&mut *self.writer.ambiguous.lock()) {
            let (file, name) = (self.writer.file.output.path.display(), &self.writer.bound.file.columns[field].name);
            let message = format!(
                "{file} may not read back as written: {count} of its values hold a delimiter or a qualifier, first {value}"
            );
            let warning = Diagnostic::warning("ambiguous-output", message).at(place.map(|row| row.column(name)));
            (self.warn)(warning.help(
                "set a `quote` and `quoting: as_needed` in the text format, or TextQualifier and EscapeQualifier in a .dtsx",
            ));
        }
        Ok(())
    }

    /// The rejects of a failed flow are what its owner needs to see.
    fn salvage(self: Box<Self>) -> Result<()> {
        if self.takes_rejects && self.writer.file.has_rows() {
            self.writer.file.close(&[]).and_then(|()| self.commit())?;
        }
        Ok(())
    }
}

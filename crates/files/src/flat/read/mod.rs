//! Flat File Source.
//!
//! Each worker reads, decodes and tokenises its own piece of the file, on the guess that the piece starts with a
//! row. The guess is confirmed, in order, before any component sees the rows.

mod columns;
mod driver;
mod extents;
mod fixed;
mod head;
mod header;
mod opening;
mod pieces;
mod rows;
mod scalar;
mod table;
mod unlisted;
mod vector;

use std::borrow::Cow;
use std::io::Seek;
use std::path::PathBuf;
use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_flow::{Kind, Operator, Outputs, Relay};
use rowmill_host::{Binder, Departure, Divisible, Extent, Host, Launch, Share, Stage};
use rowmill_model::components::{FlatFileSource, RowShape, Tolerance, Totals};
use rowmill_model::connections::{FlatFile, HeaderMatch};
use rowmill_model::tasks::ExecuteProcess;
use rowmill_types::{CodePage, ColumnId};

use self::columns::Columns;
pub use self::driver::{Driver, Parser};
use self::extents::{Earlier, Range};
use self::opening::Opening;
pub use self::pieces::{Cutter, Piece, Pieces, within_cells};
pub use self::rows::Lines;
use self::rows::Rows;
use self::table::Flaw;
use super::dialect::Dialect;
use super::paths::{self, Wanted};
use crate::InputFile;
use crate::ordinary::{Expected, Listed};
use crate::watch::Watch;

/// The longest row, so that an unclosed qualifier does not swallow a whole file.
pub const MAX_ROW: usize = 64 << 20;

/// Binds the component.
pub fn bind(settings: &FlatFileSource, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let mut file = super::connection(&settings.connection, settings.stored.as_deref(), binder)?;
    let (mut settings, mut paths) = (Cow::Borrowed(settings), Vec::new());
    match &settings.program {
        Some(program) => binder.problems.extend(binder.host.capture(program, None).err()),
        None if settings.stored.is_some() && file.path.is_empty() => {}
        None => paths = paths::resolve_all(&settings.connection.text, &file, binder),
    }
    if file.columns.is_empty() && settings.columns.is_empty() && file.header_match == HeaderMatch::Name {
        unlisted::add_columns(settings.to_mut(), &mut file, &paths, binder)?;
    }
    let dialect = Dialect { strict: settings.row_shape != RowShape::Lenient, ..Dialect::new(&file)? };
    let columns = Columns::bind(&settings, &file, binder)?;
    let listed = |field: &String| {
        let reader = settings.columns.iter().find(|column| column.field == *field);
        Listed {
            field: field.clone(),
            is_optional: settings.rules.is_optional(reader.map_or(field, |own| &own.column.name)),
        }
    };
    let expected = Expected::new(file.columns.iter().map(|column| listed(&column.name)).collect(), &settings.rules);
    Ok(Box::new(Files {
        paths,
        extents: None,
        program: settings.program.clone(),
        bound: Bound { file, dialect, columns, expected },
    }))
}

type Warn = Arc<dyn Fn(Diagnostic) + Send + Sync>;

#[derive(Clone)]
struct Bound {
    file: FlatFile,
    dialect: Dialect,
    columns: Columns,
    expected: Expected,
}

struct Files {
    paths: Vec<Wanted>,
    /// What a slice reads in their place.
    extents: Option<Vec<Extent>>,
    program: Option<ExecuteProcess>,
    bound: Bound,
}

impl Stage for Files {
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.bound.columns.retain(wanted);
        Vec::new()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let (host, warn, piece_bytes) =
            (launch.host.clone(), Arc::new(launch.warner()) as Warn, launch.tuning.piece_bytes);
        if let Some(program) = &self.program {
            let output = printed_by(program, launch)?;
            return Ok(self.bound.open(output, None, &host, &warn, piece_bytes)?.into_operator(launch));
        }
        let whole = |path| Extent { path, bytes: None, version: None };
        let files = match self.extents.clone() {
            Some(extents) => extents,
            None => paths::list(&self.paths, &*host)?.into_iter().map(whole).collect(),
        };
        let watch = Watch::new(launch);
        let open = move |extent: &Extent| {
            watch.add(extent.path.as_ref())?;
            let input = input(&extent.path, &self.bound.file, &*host)?;
            extents::check_version(extent)?;
            self.bound.clone().open(input, extent.bytes, &host, &warn, piece_bytes)
        };
        if let [only] = &files[..] {
            return Ok(open(only)?.into_operator(launch));
        }
        // The next files are opened while the workers read the last pieces of this one, so small ones keep them busy too.
        Ok(Operator::outside(Kind::Source, launch.workspace, &launch.tuning, move |desk| {
            let mut numbered = files.iter().enumerate();
            numbered.try_for_each(|(at, path)| open(path)?.hand_over((at, files.len()), desk))
        }))
    }

    fn divisible(&mut self) -> Option<&mut dyn Divisible> {
        Some(self)
    }
}

impl Divisible for Files {
    fn way(&self) -> Result<&'static str, &'static str> {
        if self.program.is_some() {
            Err("reads what a program prints")
        } else {
            Ok("is divided by files, and by ranges of plain files")
        }
    }

    fn divide(&self, count: usize, host: &dyn Host) -> Result<Vec<Share>> {
        let is_plain = |path: &str| self.bound.file.compression.codec(path).is_none();
        extents::divide(paths::list(&self.paths, host)?, count, is_plain)
    }

    fn take(&mut self, share: Share) {
        if let Share::Files(extents) = share {
            self.extents = Some(extents);
        }
    }
}

fn input(path: &str, file: &FlatFile, host: &dyn Host) -> Result<InputFile> {
    InputFile::open(path.as_ref(), file.compression.codec(path), host)
}

/// All that a program prints. No row is read before it is known to have succeeded.
fn printed_by(program: &ExecuteProcess, launch: &Launch) -> Result<InputFile> {
    let name = PathBuf::from(format!("the output of {}", program.program));
    let failed = |error| Diagnostic::io("keep", &name, &error);
    let mut output = launch.workspace.buffer_folders.file().map_err(failed)?;
    launch.host.capture(program, Some(output.try_clone().map_err(failed)?))?;
    output.rewind().map_err(failed)?;
    Ok(InputFile::stream(&name, Box::new(output)))
}

impl Bound {
    /// Reads the head of one file, of which a slice takes only some `bytes`.
    fn open(
        mut self,
        input: InputFile,
        bytes: Option<(u64, u64)>,
        host: &Arc<dyn Host>,
        warn: &Warn,
        piece_bytes: usize,
    ) -> Result<Driver<Reader>> {
        let path = input.path.clone();
        self.file.path = path.to_string_lossy().into_owned();
        self.columns.name_file(&self.file.path)?;
        let failed = |error| Diagnostic::io("read", &path, &error);
        let (Opening { mut head, encoding, offset, line }, read) =
            Opening::read(&input, &self.file, &self.dialect, &self.expected)?;
        if head.departures.contains(&Departure::HeaderOrder) && !host.departs(Departure::HeaderOrder) {
            head.departures.retain(|&departure| departure != Departure::HeaderOrder);
            head.positions.sort_unstable();
        }
        if bytes.is_some_and(|(from, _)| from > 0) {
            (head.departures, head.warnings) = Default::default();
        }
        head.departures.iter().for_each(|&departure| host.departed(departure, 1));
        head.warnings
            .into_iter()
            .filter(|own| !(self.columns.trim && own.code == header::KEPT_SPACES))
            .for_each(&**warn);
        let unnamed = if self.expected.extra == Tolerance::Fail { head.unnamed } else { Vec::new() };
        self.columns.arrange(&head.positions, unnamed, encoding);
        // Wide rows get larger pieces, so that the work done once a column stays small beside the rows.
        let size = piece_bytes * (head.dialect.fields.len() / 32).clamp(1, 8);
        let row_end = head.dialect.row_end.bytes().last().copied().unwrap_or(b'\n');
        let size = within_cells(size, &read[offset..], row_end, head.dialect.fields.len());
        let find = |(file, bytes)| Range::find(file, bytes, offset as u64, &head.dialect, encoding);
        let range = input.file().zip(bytes).map(find).transpose().map_err(failed)?.flatten();
        let mut pieces =
            Pieces::new(input, read, offset, Cutter::new(&head.dialect, encoding), size).map_err(failed)?;
        match (&range, bytes) {
            (Some(range), _) => pieces.narrow(range.bytes.clone()),
            // A file that turns out to have no sure places to cut is all the first range's.
            (None, Some((1.., _))) => pieces.narrow(0..0),
            (None, _) => {}
        }
        let reader = Reader {
            host: host.clone(),
            warn: warn.clone(),
            name: self.file.path.as_str().into(),
            encoding,
            dialect: head.dialect,
            columns: self.columns,
            ends_file: range.as_ref().is_none_or(|range| range.ends_file),
            earlier: range.map(|range| range.earlier).unwrap_or_default(),
            relay: Relay::new(Carried { line, ..Carried::default() }),
        };
        Ok(Driver::new(pieces, reader))
    }
}

struct Reader {
    host: Arc<dyn Host>,
    warn: Warn,
    name: Arc<str>,
    encoding: CodePage,
    dialect: Dialect,
    columns: Columns,
    /// Whether its last piece is the file's.
    ends_file: bool,
    earlier: Earlier,
    relay: Relay<Carried>,
}

/// What each piece tells the next.
#[derive(Default)]
struct Carried {
    /// The text after the last whole row.
    rest: Vec<u8>,
    /// The line that it starts on.
    line: u64,
    /// Its length when it was last tokenised.
    tried: usize,
    /// Whether any row so far had too few or too many fields.
    irregular: bool,
    /// The line of the first blank row, and how many there have been.
    blank: Option<(u64, usize)>,
}

impl Parser for Reader {
    fn parse(&self, number: u64, piece: Result<Option<Piece>>, out: &mut Outputs) -> Result<()> {
        let leg = self.relay.leg(number);
        let Some(Piece { bytes, last }) = piece? else { return Ok(()) };
        let ascii = self.encoding.unit() == 1 && bytes.is_ascii();
        let (text, valid) = if ascii { (bytes, true) } else { self.encoding.decode(bytes) };
        let guess = Rows::split(text, ascii, &self.dialect, last && self.ends_file && valid);
        let (mut rows, rest_len) = leg.run(|carried| self.confirm(guess, carried, last, valid));
        let place = || Place::line(&self.name, self.earlier.lines() + rows.first_line + rows.lines);
        let error = match rows.table.flaw {
            Some((flaw, field)) => Some(flaw_error(flaw).at(self.columns.place(place(), field))),
            None if !valid => Some(encoding_error(self.encoding).at(place())),
            None if last && !self.ends_file && rest_len > 0 => Some(flaw_error(Flaw::UnclosedQualifier).at(place())),
            None => (rest_len > MAX_ROW).then(|| long_row_error().at(place())),
        };
        error.into_iter().for_each(|error| out.fail(rows.table.rows.len() as u32, error));
        if last && self.ends_file && rest_len > 0 && valid && rows.table.flaw.is_none() {
            self.host.departed(Departure::TrailingEmptyLines, 1);
        }
        rows.truncated = rows.truncated && !self.dialect.strict && self.host.departs(Departure::TruncatedFile);
        if rows.truncated {
            self.host.departed(Departure::TruncatedFile, 1);
        }
        self.columns.send(rows, (self.name.clone(), self.earlier.clone()), &self.dialect, out);
        Ok(())
    }
}

impl Reader {
    /// Keeps the guess if the previous piece ended with a row, and else tokenises again from that row's start.
    /// Returns the rows, and the length of the text after them.
    fn confirm(&self, guess: Rows, carried: &mut Carried, last: bool, valid: bool) -> (Rows, usize) {
        let mut rows = guess;
        if !carried.rest.is_empty() {
            carried.rest.extend_from_slice(&rows.text);
            // Trying a very long row again only when it has doubled keeps the work linear.
            if !last && valid && (1 << 20..(2 * carried.tried).min(MAX_ROW)).contains(&carried.rest.len()) {
                return (Rows::split(Vec::new(), true, &self.dialect, false), 0);
            }
            rows =
                Rows::split(std::mem::take(&mut carried.rest), false, &self.dialect, last && self.ends_file && valid);
        }
        if self.columns.totals != Totals::Keep && (self.ends_file || !last) {
            rows.find_totals(&self.dialect, last || !valid);
        }
        rows.first_line = carried.line;
        carried.line += rows.lines;
        if let Some(&first) = rows.blank.first() {
            carried.blank.get_or_insert_with(|| (rows.line(first as usize, &self.dialect), 0)).1 += rows.blank.len();
        }
        if let Some((line, count)) = carried.blank.filter(|_| last) {
            (self.warn)(blank_rows_warning(count).at(Place::line(&self.name, self.earlier.lines() + line)));
        }
        carried.rest = rows.text.split_off(rows.table.consumed);
        carried.tried = carried.rest.len();
        let rest_len = carried.rest.len();
        if rows.table.flaw.is_some() || rest_len > MAX_ROW {
            carried.rest = Vec::new();
        }
        // A short last row with no line end, in a file whose other rows are all whole, is a file cut off.
        let short_end =
            |&(row, fields): &(usize, usize)| row + 1 == rows.table.rows.len() && fields < self.dialect.fields.len();
        rows.truncated =
            rows.table.unterminated && !carried.irregular && rows.table.irregular.first().is_some_and(short_end);
        carried.irregular |= !rows.table.irregular.is_empty();
        (rows, rest_len)
    }
}

fn encoding_error(encoding: CodePage) -> Diagnostic {
    Diagnostic::error("encoding", format!("the file is not valid {encoding}"))
        .help("set the encoding that it was saved in: `encoding` in the text format, CodePage or Unicode in a .dtsx")
}

fn blank_rows_warning(count: usize) -> Diagnostic {
    let (rows, were) = if count == 1 { ("row", "was") } else { ("rows", "were") };
    Diagnostic::warning("blank-rows", format!("{count} {rows} of nothing but delimiters or spaces {were} skipped"))
        .help("to read such rows as empty values, set `lenient: true`")
}

fn long_row_error() -> Diagnostic {
    Diagnostic::error("limit", format!("a row is longer than {} MB", MAX_ROW >> 20))
        .help("look for a qualifier that is never closed, or a wrong row delimiter")
}

fn flaw_error(flaw: Flaw) -> Diagnostic {
    let (code, message, help) = match flaw {
        Flaw::LoneQualifier => (
            "qualifier",
            "a qualified field goes on after its closing qualifier",
            "double each qualifier inside a field, or check the delimiter. If fields are never qualified, set `quote: none` \
             in the text format, or clear TextQualifier in a .dtsx",
        ),
        Flaw::SurplusField => {
            ("field-count", "the row has more fields than the file has columns", "declare the other columns")
        }
        Flaw::UnclosedQualifier => (
            "qualifier",
            "the file ends inside a qualified field",
            "check that the file is whole, and that each opening qualifier is closed",
        ),
        Flaw::WideHeader => {
            return Diagnostic::error("limit", format!("the header has more than {} fields", header::MAX_NAMES))
                .help("check the delimiters of fields and of rows");
        }
        Flaw::SplitCharacter => {
            ("width", "a fixed-width field ends inside a character", "check the widths and the encoding")
        }
    };
    Diagnostic::error(code, message).help(help)
}

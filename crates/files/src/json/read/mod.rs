//! JSON Source.
//!
//! Each worker reads and decodes its own piece of the file. The pieces take turns to find where their rows end, which
//! in JSON Lines is only a look at the last byte. Then each worker finds its own rows' values, and converts them.

mod columns;
mod framing;
mod scan;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_flow::{Buffer, Operator, Outputs, Relay};
use rowmill_host::{Access, Binder, Host, Launch, Stage};
use rowmill_model::NewColumn;
use rowmill_model::components::{JsonColumn, JsonPath, JsonSource, Tolerance};
use rowmill_types::{CodePage, ColumnId, Texts};

use self::columns::Columns;
use self::framing::{Framed, Framer, count_lines};
use self::scan::{Cells, MAX_KEYS, Tree};
use crate::flat::{Cutter, Driver, Lines, Parser, Piece, Pieces, within_cells};
use crate::ordinary::{list, tolerate};
use crate::watch::Watch;
use crate::{InputFile, compression, local};

/// The rows whose keys are the columns, if none are listed.
const SAMPLE_ROWS: usize = 1000;

/// Binds the component. It looks at the file only if no columns are listed.
pub fn bind(settings: &JsonSource, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let (path, listed) = match (local::location(&settings.file.path, Access::Read, binder), &settings.columns) {
        (Ok(path), Some(listed)) => (path, listed.clone()),
        (Err(problem), Some(listed)) => {
            binder.problems.push(problem);
            (PathBuf::new(), listed.clone())
        }
        (path, None) => {
            let path = path?;
            let listed = first_keys(settings, &path, binder.host)?;
            (path, listed)
        }
    };
    let columns = Columns::bind(&listed, settings, binder)?;
    if binder.outputs.first().is_some_and(|output| output.fields.len() < listed.len()) {
        return Err(Diagnostic::error("duplicate", "two columns have names that differ only in case")
            .help("list the `columns`, and give one another name with `from`"));
    }
    Ok(Box::new(Bound { settings: settings.clone(), path, columns }))
}

/// The file's pieces, its encoding, and what finds its rows.
fn open(
    settings: &JsonSource,
    path: &Path,
    size: usize,
    columns: usize,
    host: &dyn Host,
) -> Result<(Pieces, CodePage, Framer)> {
    let failed = |error| Diagnostic::io("read", path, &error);
    let (input, mut start) =
        (InputFile::open(path, settings.file.compression.codec(&settings.file.path), host)?, Vec::new());
    input.read_more(&mut start, 16 << 10).map_err(failed)?;
    compression::check_is_plain(&start, path)?;
    let (encoding, mark) = CodePage::from_mark(&start).unwrap_or((CodePage::UTF_8, 0));
    let has_lines = settings.file.has_lines();
    let cutter = Cutter::plain(if has_lines { "\n" } else { "" }, encoding);
    let size = within_cells(size, &start, b'{', columns);
    let pieces = Pieces::new(input, start, mark, cutter, size).map_err(failed)?;
    Ok((pieces, encoding, Framer::new(has_lines, settings.rows.as_ref())))
}

/// Decodes a piece, and leaves what needs its turn.
fn decode(Piece { bytes, last }: Piece, encoding: CodePage) -> impl FnOnce(&mut Framer) -> Framed {
    let (text, valid) = encoding.decode(bytes);
    let fault = (!valid).then(|| {
        Diagnostic::error("encoding", format!("the file is not valid {encoding}"))
            .help("save it as UTF-8, or as UTF-16 with a byte-order mark")
    });
    let line_ends = count_lines(&text);
    move |framer| framer.frame(text, line_ends, last, fault)
}

/// A text column for each key of the first rows.
fn first_keys(settings: &JsonSource, path: &Path, host: &dyn Host) -> Result<Vec<JsonColumn>> {
    const LIST: &str = "list the `columns`";
    // What is read from a pipe now would be missing from the load.
    if path.exists() {
        local::regular(path).map_err(|error| Diagnostic::io("find the columns of", path, &error).help(LIST))?;
    }
    let (pieces, encoding, mut framer) = open(settings, path, 64 << 10, 0, host).map_err(|error| match error.code {
        "not-found" => {
            error.help("if an earlier task writes it, list the `columns`, or set `delay_validation: true` on this task")
        }
        _ => error,
    })?;
    let (mut keys, mut left, mut flaw) = (Vec::<String>::new(), SAMPLE_ROWS, None);
    for number in (0..).take_while(|&number| pieces.has(number)) {
        let Some(piece) = pieces.read(number)? else { break };
        let mut framed = decode(piece, encoding)(&mut framer);
        let rows = framed.take_rows();
        let Cells { extras, failures, .. } = Tree::default().scan(&framed.text, &rows[..rows.len().min(left)], true);
        for key in extras {
            keys.extend((!keys.contains(&key)).then_some(key));
        }
        flaw = flaw.or(failures.first().map(|failure| failure.diagnostic("the row")));
        left = left.saturating_sub(rows.len());
        match framed.take_error(&path.to_string_lossy()) {
            _ if left == 0 || keys.len() > MAX_KEYS => break,
            Some(error) => return Err(error),
            None => {}
        }
    }
    if !(1..=MAX_KEYS).contains(&keys.len()) {
        let count = if keys.is_empty() { "no".into() } else { format!("over {MAX_KEYS}") };
        let error =
            Diagnostic::error("bad-json", format!("the first rows have {count} keys to make columns of")).help(LIST);
        return Err(flaw.filter(|_| keys.is_empty()).unwrap_or(error).at(Place::file(path.display())));
    }
    let column = |name: String| JsonColumn {
        path: JsonPath::key(&name),
        column: NewColumn { id: None, name, data_type: None, place: None },
        required: false,
        as_json: false,
        dispositions: settings.dispositions,
    };
    Ok(keys.into_iter().map(column).collect())
}

struct Bound {
    settings: JsonSource,
    path: PathBuf,
    columns: Columns,
}

impl Stage for Bound {
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.columns.retain(wanted);
        Vec::new()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        Watch::new(launch).add(&self.path)?;
        // Keys take most of the bytes, so a piece of this size has about as many values as one of a flat file.
        let (pieces, encoding, framer) =
            open(&self.settings, &self.path, 2 * launch.tuning.piece_bytes, self.columns.fields.len(), &**launch.host)?;
        let (rules, takes_all) = (&self.settings.rules, self.settings.columns.is_none());
        let reader = Reader {
            name: self.path.to_string_lossy().into(),
            encoding,
            takes_all,
            extra: rules.extra_columns.unwrap_or(if takes_all { Tolerance::Fail } else { Tolerance::Ignore }),
            missing: rules.missing_columns.unwrap_or(Tolerance::Warn),
            tally: Mutex::new(Tally { found: vec![false; self.columns.fields.len()], ..Tally::default() }),
            columns: self.columns,
            relay: Relay::new(framer),
            warn: Box::new(launch.warner()),
        };
        Ok(Driver::new(pieces, reader).into_operator(launch))
    }
}

struct Reader {
    name: Arc<str>,
    encoding: CodePage,
    columns: Columns,
    /// Whether no columns are listed, so that every key is expected to come out.
    takes_all: bool,
    extra: Tolerance,
    missing: Tolerance,
    relay: Relay<Framer>,
    tally: Mutex<Tally>,
    warn: Box<dyn Fn(Diagnostic) + Send + Sync>,
}

/// What the pieces have had so far, in any order.
#[derive(Default)]
struct Tally {
    done: u64,
    /// The number of pieces, once the last is known.
    total: Option<u64>,
    has_rows: bool,
    /// For each column, whether a row has had it.
    found: Vec<bool>,
    extras: HashSet<String>,
}

impl Parser for Reader {
    fn parse(&self, number: u64, piece: Result<Option<Piece>>, out: &mut Outputs) -> Result<()> {
        let leg = self.relay.leg(number);
        let Some(piece) = piece? else { return Ok(()) };
        let last = piece.last;
        let mut framed = leg.run(decode(piece, self.encoding));
        let rows = framed.take_rows();
        let cells = self.columns.tree.scan(&framed.text, &rows, self.extra != Tolerance::Ignore);
        let error =
            framed.take_error(&self.name).or_else(|| self.count(&cells, rows.len(), last.then_some(number + 1)).err());
        error.into_iter().for_each(|error| out.fail(rows.len() as u32, error));
        if !rows.is_empty() {
            let origin = |rows: Texts| Arc::new(Lines::of_text(self.name.clone(), rows, framed.first_line));
            self.columns.send(framed.text, rows, cells, |rows| Buffer::new(rows.len()).with_origin(origin(rows)), out);
        }
        Ok(())
    }
}

impl Reader {
    /// Notes what a piece has. A key that is missing is NULL, so after the last piece this tells of those that no
    /// row had, which may be misspelled.
    fn count(&self, cells: &Cells, rows: usize, total: Option<u64>) -> Result<()> {
        let (tally, place) = (&mut *self.tally.lock(), || Place::file(&self.name));
        tally.found.iter_mut().zip(self.columns.found(cells)).for_each(|(so_far, here)| *so_far |= here);
        (tally.done, tally.total) = (tally.done + 1, tally.total.or(total));
        tally.has_rows |= rows > cells.failures.len();
        let room = MAX_KEYS.saturating_sub(tally.extras.len());
        tally.extras.extend(cells.extras.iter().take(room).cloned());
        if tally.total != Some(tally.done) || !tally.has_rows {
            return Ok(());
        }
        let absent = || self.columns.fields.iter().zip(&tally.found).filter(|(_, found)| !**found).map(|own| own.0);
        if let Some(all) = list(absent().map(|field| &field.path)).filter(|_| !tally.found.contains(&true)) {
            return Err(Diagnostic::error("unknown-column", format!("no row has any of the columns: {all}"))
                .at(place())
                .help("check their names. If the rows are inside an object, say where with `rows`"));
        }
        let report = |verdict: Result<Option<Diagnostic>>| {
            verdict
                .map_err(|error| error.at(place()))
                .map(|own| own.into_iter().for_each(|own| (self.warn)(own.at(place()))))
        };
        if let Some(absent) = list(absent().filter(|field| !field.is_optional).map(|field| &field.path)) {
            let help = "check its name. If it may be left out, give it `optional: true`, or set `missing_columns`";
            report(tolerate(self.missing, "unknown-column", format!("no row has {absent}"), help))?;
        }
        let mut extras: Vec<&String> = tally.extras.iter().collect();
        extras.sort();
        let Some(extras) = list(extras.into_iter()) else { return Ok(()) };
        let message = match self.takes_all {
            true => format!("the first {SAMPLE_ROWS} rows gave the columns, and later ones also have {extras}"),
            false => format!("the rows also have {extras}"),
        };
        report(tolerate(
            self.extra,
            "extra-column",
            message,
            "list the `columns` to read, or set `extra_columns: ignore`",
        ))
    }
}

//! Finds the row of names in a delimited file, and from it the delimiter and the position of each column.

use std::cmp::Ordering;

use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_model::connections::{FlatFile, HeaderMatch};

use super::scalar::{self, Scan};
use super::table::{Flaw, Table};
use crate::flat::dialect::{Dialect, FieldEnd};
use crate::ordinary::{self, Binding, Expected, MAX_TITLE_ROWS, filled};

/// The delimiters that a header is tried with when the expected one does not split it.
const USUAL_DELIMITERS: [&str; 4] = [",", ";", "\t", "|"];

/// The most fields in a header.
pub const MAX_NAMES: usize = 100_000;

/// The code of a warning that `trim` makes moot.
pub const KEPT_SPACES: &str = "kept-spaces";

/// The position of a column that the file lacks.
pub const ABSENT: usize = usize::MAX;

/// What a header says about the rows after it.
pub struct Header {
    pub dialect: Dialect,
    /// For each of the connection's columns, its position among the fields, unless that is the declared one.
    pub positions: Option<Vec<usize>>,
    /// The bytes and the rows up to its end.
    pub len: usize,
    pub rows: u64,
    pub warnings: Vec<Diagnostic>,
    /// The fields that have no name, and that no column reads.
    pub unnamed: Vec<usize>,
}

/// The text in which a header is expected.
pub struct Search<'a> {
    pub text: &'a [u8],
    pub at_end: bool,
    /// The line that the text starts on.
    pub line: u64,
    pub file: &'a FlatFile,
    pub dialect: &'a Dialect,
    pub expected: &'a Expected,
}

/// One row, read as names.
struct Reading {
    /// Where it starts, and the lines above it.
    start: usize,
    above: usize,
    /// `None` where each column has its own.
    delimiter: Option<String>,
    scan: Scan,
    /// Empty unless the row is whole, or too wide.
    names: Vec<String>,
}

impl Search<'_> {
    /// The header, or `None` if the text is too little to tell.
    pub fn header(&self) -> Result<Option<Header>> {
        let first = self.best_reading(0, 0);
        if matches!(first.scan, Scan::Unfinished) {
            return Ok(None);
        }
        if self.has_every_name(&first) {
            return self.accept(first, None).map(Some);
        }
        let starts = self.line_starts();
        let readings = || starts.iter().enumerate().skip(1).map(|(above, &start)| self.best_reading(start, above));
        let (reading, warning) = match readings().find(|reading| self.has_every_name(reading)) {
            Some(lower) if self.by_name() => {
                let warning = self.pass_title(&starts[..lower.above], &lower)?;
                (lower, warning)
            }
            Some(lower) => {
                let warning = Diagnostic::warning("header-as-data", "these column names are read as a row of data");
                (first, Some(warning.at(self.place(&lower)).help(self.skip_remedy(&lower))))
            }
            None if self.by_name() && !self.at_end && starts.len() <= MAX_TITLE_ROWS + 1 => return Ok(None),
            None if self.by_name() => {
                // The first of the lines that have the most names.
                let count = |reading: &Reading| self.expected.count_in(&reading.names);
                let best = readings().fold(first, |best, next| if count(&next) > count(&best) { next } else { best });
                let warning = self.pass_title(&starts[..best.above], &best)?;
                (best, warning)
            }
            None => (first, None),
        };
        self.accept(reading, warning).map(Some)
    }

    /// The names in the first row, of a file that declares no columns. `None` if the text is too little to tell.
    pub fn names(&self) -> Result<Option<Vec<String>>> {
        let hinted = self.hinted_delimiter();
        let above = usize::from(hinted.is_some());
        let starts = self.line_starts();
        let start = starts.get(above).copied().unwrap_or(self.text.len());
        let delimiters = match self.file.delimiter.clone().or(hinted) {
            Some(given) => vec![given],
            None => USUAL_DELIMITERS.into_iter().rev().map(String::from).collect(),
        };
        let readings = delimiters.iter().map(|delimiter| self.read(start, above, Some(delimiter.clone())));
        let first = readings.max_by_key(|reading| reading.names.len());
        if let Some(Reading { scan: Scan::Flawed(flaw @ Flaw::WideHeader, _), .. }) = first {
            return Err(super::flaw_error(flaw).at(Place::line(&self.file.path, self.line)));
        }
        let lines = |delimiter: &Option<String>| {
            Vec::from_iter(starts.iter().skip(above).map(|&start| self.read(start, 0, delimiter.clone()).names))
        };
        let below_title = |delimiter: &String| {
            let mut lines = lines(&Some(delimiter.clone()));
            ordinary::find_header(&lines).map(|at| lines.swap_remove(at))
        };
        let has_gaps = |first: &&Reading| filled(&first.names) < first.names.len();
        if let Some(at) = first.as_ref().filter(has_gaps).and_then(|own| ordinary::rival_header(&lines(&own.delimiter)))
        {
            let remedy = format!("set `skip_rows: {}`", self.line - 1 + (above + at) as u64);
            return Err(ordinary::two_headers(remedy).at(Place::line(&self.file.path, self.line + above as u64)));
        }
        let is_title = first.as_ref().is_some_and(|first| filled(&first.names) <= 1);
        if is_title && !self.at_end && starts.len() <= MAX_TITLE_ROWS + 1 {
            return Ok(None);
        }
        if let Some(names) = delimiters.iter().filter(|_| is_title).filter_map(below_title).max_by_key(Vec::len) {
            return Ok(Some(names));
        }
        match first {
            Some(Reading { names, .. }) if names.len() == 1 && delimiters.iter().any(|own| self.is_table(own)) => {
                Err(Diagnostic::error("no-columns", "the first line has one field, and most below it have several")
                    .at(Place::line(&self.file.path, self.line))
                    .help("if it is a title, set `skip_rows`; otherwise list the `columns`"))
            }
            Some(Reading { scan: Scan::Row { .. }, names, .. }) => Ok(Some(names)),
            Some(Reading { scan: Scan::Flawed(flaw, _), .. }) => {
                Err(super::flaw_error(flaw).at(Place::line(&self.file.path, self.line)))
            }
            _ => Ok(None),
        }
    }

    /// Whether a delimiter splits most of the first lines into as many fields as each other.
    fn is_table(&self, delimiter: &str) -> bool {
        let lines = self.line_starts().into_iter().skip(1).filter(|&start| start < self.text.len());
        let counts = Vec::from_iter(lines.map(|start| self.read(start, 0, Some(delimiter.to_owned())).names.len()));
        let alike = |count: &usize| counts.iter().filter(|other| *other == count).count();
        counts.iter().filter(|count| **count > 1).map(alike).any(|alike| alike > 1 && 2 * alike > counts.len())
    }

    fn by_name(&self) -> bool {
        self.file.header_match == HeaderMatch::Name
    }

    fn place(&self, reading: &Reading) -> Place {
        Place::line(&self.file.path, self.line + reading.above as u64)
    }

    /// The delimiter to try first.
    fn expected_delimiter(&self) -> Option<String> {
        match self.dialect.delimiter() {
            Some(delimiter) => Some(String::from_utf8_lossy(delimiter).into_owned()),
            None => (self.by_name() && self.file.columns.len() == 1)
                .then(|| self.file.delimiter.as_deref().unwrap_or(",").into()),
        }
    }

    fn delimiter_is_declared(&self) -> bool {
        self.file.delimiter.is_some() || self.file.columns.iter().rev().skip(1).any(|column| column.delimiter.is_some())
    }

    /// The delimiter that Excel's `sep=;` line gives, if the text starts with one.
    fn hinted_delimiter(&self) -> Option<String> {
        let line = self.text.split(|byte| b"\r\n".contains(byte)).next()?;
        let hint = str::from_utf8(line).ok()?.trim_matches('"').strip_prefix("sep=")?;
        hint.chars().next().filter(|&first| hint.chars().all(|c| c == first)).map(String::from)
    }

    /// Where each line starts, up to the one after the last that could be the header.
    fn line_starts(&self) -> Vec<usize> {
        let end = self.dialect.row_end.bytes();
        let after = memchr::memmem::find_iter(self.text, end).map(|at| at + end.len());
        std::iter::once(0).chain(after).take(MAX_TITLE_ROWS + 2).collect()
    }

    fn read(&self, start: usize, above: usize, delimiter: Option<String>) -> Reading {
        let mut dialect = match &delimiter {
            Some(delimiter) => self.dialect.uniform(delimiter.as_bytes(), 2),
            None => self.dialect.clone(),
        };
        (dialect.strict, dialect.always_check) = (true, true);
        let qualifier = String::from_utf8_lossy(&self.dialect.qualifier);
        for field in &mut dialect.fields {
            field.qualified = !qualifier.is_empty() && !matches!(field.end, FieldEnd::Width(_));
        }
        let mut names = Vec::new();
        let mut scan = scalar::row(self.text, start, &dialect, self.at_end, |field, span, escaped| {
            if field <= MAX_NAMES {
                let name = String::from_utf8_lossy(&self.text[span.range()]);
                names.push(if escaped { name.replace(&qualifier.repeat(2), &qualifier) } else { name.into_owned() });
            }
        });
        if names.len() > MAX_NAMES {
            // The names stay, so that this reading is still the one with the most.
            scan = Scan::Flawed(Flaw::WideHeader, 0);
        } else if !matches!(scan, Scan::Row { .. }) {
            names.clear();
        }
        Reading { start, above, delimiter, scan, names }
    }

    /// The row at `start`, split by the delimiter that makes the most sense of it.
    fn best_reading(&self, start: usize, above: usize) -> Reading {
        let fits = |reading: &Reading| {
            if self.by_name() { self.has_every_name(reading) } else { reading.names.len() == self.file.columns.len() }
        };
        let mut best = self.read(start, above, self.expected_delimiter());
        if best.delimiter.is_some() && !fits(&best) && (self.by_name() || best.names.len() <= 1) {
            let others = USUAL_DELIMITERS.into_iter().map(String::from).chain(self.hinted_delimiter());
            // Where no delimiter fits, the one that gives the most names makes the clearest message.
            let merit = |reading: &Reading| (self.expected.count_in(&reading.names), reading.names.len());
            let better = others
                .map(|other| self.read(start, above, Some(other)))
                .filter(|other| fits(other) || (self.by_name() && merit(other) > merit(&best)))
                .max_by_key(|other| (fits(other), merit(other)));
            best = better.unwrap_or(best);
        }
        self.spaced(&best).unwrap_or(best)
    }

    /// The same row with a space as part of each delimiter, if the header and the rows after it are typed that way.
    fn spaced(&self, plain: &Reading) -> Option<Reading> {
        let delimiter = plain.delimiter.as_ref().filter(|_| self.by_name() && !self.delimiter_is_declared())?;
        let (wider, count) = (format!("{delimiter} "), plain.names.len());
        let misfits = |delimiter: &str| {
            let dialect = self.dialect.uniform(delimiter.as_bytes(), count);
            let table = Table::split(&self.text[plain.start..], &dialect, self.at_end);
            (table.flaw.is_some(), table.irregular.len())
        };
        // A qualified field straight after a delimiter would be cut by the wider one.
        let opening = [delimiter.as_bytes(), &self.dialect.qualifier].concat();
        let is_cut =
            opening.len() > delimiter.len() && memchr::memmem::find(&self.text[plain.start..], &opening).is_some();
        let on_tie = if is_cut { Ordering::Greater } else { Ordering::Less };
        Some(self.read(plain.start, plain.above, Some(wider.clone())))
            .filter(|spaced| count > 1 && spaced.names.len() == count && self.expected.count_in(&spaced.names) > 0)
            .filter(|_| misfits(&wider).cmp(&misfits(delimiter)).then(on_tie).is_lt())
    }

    fn has_every_name(&self, reading: &Reading) -> bool {
        self.expected.is_met_by(&named(&reading.names))
    }

    /// Checks that the lines at `starts`, above the header, are no rows of data. Returns a warning if they say anything.
    fn pass_title(&self, starts: &[usize], header: &Reading) -> Result<Option<Diagnostic>> {
        let lines = starts.iter().enumerate().skip(usize::from(self.hinted_delimiter().is_some()));
        let title: Vec<(Place, usize)> = lines
            .map(|(above, &start)| self.read(start, above, header.delimiter.clone()))
            .filter(|line| line.names.is_empty() || filled(&line.names) > 0)
            .map(|line| (self.place(&line), filled(&line.names)))
            .collect();
        let line = self.line + header.above as u64;
        ordinary::pass_title(&title, ("line", line), filled(&header.names), self.skip_remedy(header))
    }

    fn skip_remedy(&self, header: &Reading) -> String {
        let rows = self.line - 1 + header.above as u64;
        format!(
            "if the lines above the names are no data, set `skip_rows` in the text format, or HeaderRowsToSkip in a \
             .dtsx, to {rows}"
        )
    }

    fn accept(&self, reading: Reading, warning: Option<Diagnostic>) -> Result<Header> {
        let place = self.place(&reading);
        let mut header = self.bind(&reading).map_err(|error| error.at(place.clone()))?;
        header.warnings = header.warnings.into_iter().map(|own| own.at(place.clone())).collect();
        let (found, declared) = (reading.names.len(), header.dialect.fields.len());
        let message = format!("the header has {found} fields, and {declared} columns are declared");
        if self.by_name() && found > declared {
            return Err(Diagnostic::error("field-count", message).at(place).help("declare the other columns"));
        }
        let mismatch = (!self.by_name() && found != declared).then(|| {
            Diagnostic::warning("header-fields", message)
                .at(place)
                .help("columns are read by position, so check that the file still has the declared ones")
        });
        header.warnings.extend(warning.or(mismatch).into_iter().chain(self.kept_spaces(&reading, header.len)));
        Ok(header)
    }

    /// The warning for a file that has a space after each delimiter of its header, and after only some of the others.
    fn kept_spaces(&self, header: &Reading, end: usize) -> Option<Diagnostic> {
        let delimiter = header.delimiter.as_ref().filter(|_| self.by_name() && !self.delimiter_is_declared())?;
        let is_spaced = header.names.len() > 1 && header.names.iter().skip(1).all(|name| name.starts_with(' '));
        memchr::memmem::find(self.text.get(end..).filter(|_| is_spaced)?, format!("{delimiter} ").as_bytes())?;
        let warning =
            Diagnostic::warning(KEPT_SPACES, "only some delimiters have a space after them, so text keeps it");
        Some(
            warning
                .at(self.place(header))
                .help("set `trim: true` to drop such spaces, or the `delimiter` to keep them"),
        )
    }

    fn bind(&self, reading: &Reading) -> Result<Header> {
        if let (Some(found), Some(expected)) = (&reading.delimiter, self.expected_delimiter())
            && *found != expected
            && self.delimiter_is_declared()
        {
            let message = format!("the header is separated by {found:?}, and the declared delimiter is {expected:?}");
            let help = format!("set the delimiter to {found:?}, or save the file with {expected:?}");
            return Err(Diagnostic::error("wrong-delimiter", message).help(help));
        }
        let len = match reading.scan {
            Scan::Row { next, .. } => next,
            Scan::Flawed(flaw, _) => return Err(super::flaw_error(flaw)),
            Scan::Unfinished => return Err(Diagnostic::internal("an unfinished row was taken for the header")),
        };
        let mut dialect = self.dialect.clone();
        let is_unnamed = |at: usize| reading.names[at].trim().is_empty();
        let (positions, warnings, unnamed) = if self.by_name() {
            let Binding { positions, warnings } = self.expected.bind(&named(&reading.names), is_unnamed)?;
            let unnamed = (0..reading.names.len()).filter(|&at| is_unnamed(at) && !positions.contains(&Some(at)));
            (Some(positions.iter().map(|at| at.unwrap_or(ABSENT)).collect()), warnings, unnamed.collect())
        } else {
            (reordered(&reading.names, self.file), Vec::new(), Vec::new())
        };
        if let Some(delimiter) = &reading.delimiter {
            let count = if self.by_name() { reading.names.len() } else { dialect.fields.len() };
            dialect = self.dialect.uniform(delimiter.as_bytes(), count);
            for (column, rule) in self.dialect.fields.iter().enumerate() {
                if let Some(field) = dialect.fields.get_mut(positions.as_ref().map_or(column, |own| own[column])) {
                    field.qualified = rule.qualified;
                }
            }
        }
        Ok(Header { dialect, positions, len, rows: reading.above as u64 + 1, warnings, unnamed })
    }
}

/// The names of a header, with `F` and its number for a field that has none.
pub fn named(names: &[String]) -> Vec<String> {
    let name =
        |(at, name): (usize, &String)| if name.trim().is_empty() { format!("F{}", at + 1) } else { name.clone() };
    names.iter().enumerate().map(name).collect()
}

/// Each column's position, if the header has exactly the declared names in another order.
fn reordered(names: &[String], file: &FlatFile) -> Option<Vec<usize>> {
    let position = |declared: &str| names.iter().position(|name| name == declared.trim_start_matches('\u{feff}'));
    let positions: Vec<usize> = file.columns.iter().map(|column| position(&column.name)).collect::<Option<_>>()?;
    let mut sorted = positions.clone();
    sorted.sort_unstable();
    (sorted.iter().copied().eq(0..names.len()) && sorted != positions).then_some(positions)
}

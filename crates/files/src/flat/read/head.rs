//! Reads the start of a file: its line ends, the rows to skip, and the header that says where each column is.

use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_host::Departure;
use rowmill_model::connections::{FlatFile, Format, HeaderMatch};

use super::scalar::{self, Scan};
use super::table::Table;
use crate::flat::dialect::{Dialect, FieldEnd, RowEnd, starts_with};

/// The delimiters that a header is tried with when the expected one does not split it.
const USUAL_DELIMITERS: [&str; 4] = [",", ";", "\t", "|"];

/// What the start of a file says about the rest.
#[derive(Debug)]
pub struct Head {
    pub dialect: Dialect,
    /// For each of the connection's columns, its position among the fields.
    pub positions: Vec<usize>,
    /// The bytes of text before the first row of data.
    pub len: usize,
    /// The rows among them.
    pub rows: u64,
    pub departures: Vec<Departure>,
}

/// Reads the head from the first of the file's text, or returns `None` if that is too little.
pub fn read(text: &[u8], at_end: bool, file: &FlatFile, declared: &Dialect) -> Result<Option<Head>> {
    let positions = (0..file.columns.len()).collect();
    let mut head = Head { dialect: declared.clone(), positions, len: 0, rows: 0, departures: Vec::new() };
    if declared.row_end.is_line_end() && head.follow_line_ends(text, at_end).is_none() {
        return Ok(None);
    }
    let skipped_end = match file.header_row_delimiter.as_deref().map(|end| RowEnd::Exactly(end.into())) {
        Some(end) if !end.is_line_end() && !end.bytes().is_empty() => end,
        Some(_) if !head.dialect.row_end.is_line_end() => RowEnd::Newline,
        _ if head.dialect.row_end.bytes() == b"\r\n" => RowEnd::Newline,
        _ => head.dialect.row_end.clone(),
    };
    let lines = Dialect { row_end: skipped_end, qualifier: Vec::new(), ..head.dialect.clone() }.uniform(b"", 1);
    let skipped = if lines.row_end == RowEnd::None { head.dialect.clone() } else { lines };
    if head.skip(text, at_end, &skipped, file.header_rows_to_skip, file)?.is_none() {
        return Ok(None);
    }
    if file.names_in_first_row && head.read_names(text, at_end, file)?.is_none() {
        return Ok(None);
    }
    let rows = head.dialect.clone();
    Ok(head.skip(text, at_end, &rows, file.data_rows_to_skip, file)?.map(|()| head))
}

impl Head {
    /// Decides what ends the rows, once for the whole file.
    fn follow_line_ends(&mut self, text: &[u8], at_end: bool) -> Option<()> {
        let [both, feeds, returns] = line_ends(text, at_end, &self.dialect.qualifier);
        let exactly = |end: &[u8]| RowEnd::Exactly(end.to_vec());
        let irregular =
            |row_end| Table::split(text, &Dialect { row_end, ..self.dialect.clone() }, at_end).irregular.len();
        let found = match &self.dialect.row_end {
            _ if both + feeds + returns == 0 => return at_end.then_some(()),
            RowEnd::Exactly(end) if end == b"\r\n" && both > 0 => return Some(()),
            RowEnd::Exactly(end) if end == b"\n" && feeds > 0 && both == 0 => return Some(()),
            RowEnd::Exactly(end) if end == b"\r" && returns > 0 => return Some(()),
            _ if both + feeds == 0 => exactly(b"\r"),
            // Among CRLFs a bare LF is data, unless the rows make more sense with it as a line end.
            _ if both > 0 && feeds > 0 && irregular(exactly(b"\r\n")) < irregular(RowEnd::Newline) => exactly(b"\r\n"),
            _ => RowEnd::Newline,
        };
        if self.dialect.row_end != RowEnd::Newline {
            self.departures.push(Departure::LineEnds);
        }
        self.dialect.row_end = found;
        Some(())
    }

    fn skip(&mut self, text: &[u8], at_end: bool, dialect: &Dialect, rows: u32, file: &FlatFile) -> Result<Option<()>> {
        for _ in 0..rows {
            match scalar::row(text, self.len, dialect, at_end, |_, _, _| {}) {
                _ if at_end && self.len == text.len() => break,
                Scan::Row { next, .. } => (self.len, self.rows) = (next, self.rows + 1),
                Scan::Unfinished => return Ok(None),
                Scan::Flawed(flaw, _) => return Err(super::flaw_error(flaw).at(self.place(file))),
            }
        }
        Ok(Some(()))
    }

    fn place(&self, file: &FlatFile) -> Place {
        Place::line(&file.path, self.rows + 1)
    }

    fn read_names(&mut self, text: &[u8], at_end: bool, file: &FlatFile) -> Result<Option<()>> {
        let by_name = file.header_match == HeaderMatch::Name;
        while let Some(len) = self.dialect.row_end.at(&text[self.len..]).filter(|_| by_name) {
            (self.len, self.rows) = (self.len + len, self.rows + 1);
        }
        let rest = &text[self.len..];
        if file.format != Format::Delimited || (at_end && rest.trim_ascii().is_empty()) {
            return self.skip(text, at_end, &self.dialect.clone(), 1, file);
        }
        let own = match self.dialect.delimiter() {
            Some(delimiter) => Some(delimiter.to_vec()),
            None => (by_name && file.columns.len() == 1).then(|| file.delimiter.as_deref().unwrap_or(",").into()),
        };
        let split = |delimiter: Option<&[u8]>| {
            let dialect =
                delimiter.map_or_else(|| self.dialect.clone(), |delimiter| self.dialect.uniform(delimiter, 2));
            names(rest, at_end, Dialect { strict: true, always_check: true, ..dialect })
        };
        let fits = |names: &[String]| match by_name {
            true => file.columns.iter().all(|column| names.iter().any(|name| loosely_equal(name, &column.name))),
            false => names.len() == file.columns.len(),
        };
        let (mut scan, mut found) = split(own.as_deref());
        let mut delimiter = own.clone();
        let suspect = own.is_some() && !fits(&found) && (by_name || found.len() <= 1);
        let others =
            USUAL_DELIMITERS.into_iter().filter(|_| suspect).map(|other| (other, split(Some(other.as_bytes()))));
        // Where no delimiter fits, the one that gives the most names makes the clearest message.
        let better = |(_, (_, names)): &(_, (_, Vec<String>))| fits(names) || (by_name && names.len() > found.len());
        if let Some((other, result)) = others.filter(better).max_by_key(|(_, (_, names))| (fits(names), names.len())) {
            if file.delimiter.is_some() || file.columns.iter().rev().skip(1).any(|column| column.delimiter.is_some()) {
                let expected = String::from_utf8_lossy(own.as_deref().unwrap_or_default());
                let message =
                    format!("the header is separated by {other:?}, and the declared delimiter is {expected:?}");
                let help = format!("set the delimiter to {other:?}, or save the file with {expected:?}");
                return Err(Diagnostic::error("wrong-delimiter", message).at(self.place(file)).help(help));
            }
            ((scan, found), delimiter) = (result, Some(other.into()));
        }
        let next = match scan {
            Scan::Row { next, .. } => next,
            Scan::Unfinished => return Ok(None),
            Scan::Flawed(flaw, _) => return Err(super::flaw_error(flaw).at(self.place(file))),
        };
        if by_name {
            self.positions = by_names(&found, file).map_err(|error| error.at(self.place(file)))?;
            if let Some(delimiter) = delimiter {
                let declared = std::mem::take(&mut self.dialect.fields);
                self.dialect = self.dialect.uniform(&delimiter, found.len());
                declared
                    .iter()
                    .zip(&self.positions)
                    .for_each(|(rule, &at)| self.dialect.fields[at].qualified = rule.qualified);
            }
            if found.len() > self.dialect.fields.len() {
                let message = format!("the header has {} fields, not {}", found.len(), self.dialect.fields.len());
                return Err(Diagnostic::error("field-count", message).at(self.place(file)));
            }
        } else if let Some(positions) = reordered(&found, file) {
            self.positions = positions;
            self.departures.push(Departure::HeaderOrder);
        }
        (self.len, self.rows) = (self.len + next, self.rows + 1);
        Ok(Some(()))
    }
}

/// How many of the first line ends outside qualifiers are CRLF, LF and CR.
fn line_ends(text: &[u8], at_end: bool, qualifier: &[u8]) -> [usize; 3] {
    let (mut counts, mut inside) = ([0; 3], false);
    for at in memchr::memchr3_iter(b'\r', b'\n', *qualifier.first().unwrap_or(&b'\n'), text) {
        let before = at.checked_sub(1).map(|before| text[before]);
        match (text[at], text.get(at + 1)) {
            // The delimiter may not be known yet, but it is no letter, digit or space, so this is no inch mark.
            _ if starts_with(&text[at..], qualifier) => {
                inside = !inside
                    && before.is_none_or(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric() && byte != b' ');
            }
            _ if inside => {}
            (b'\n', _) => counts[usize::from(before != Some(b'\r'))] += 1,
            (b'\r', next) if next.map_or(at_end, |&next| next != b'\n') => counts[2] += 1,
            _ => {}
        }
        if counts.iter().sum::<usize>() == 1000 {
            break;
        }
    }
    counts
}

/// The first row of `text`, and its fields if it is whole.
fn names(text: &[u8], at_end: bool, mut dialect: Dialect) -> (Scan, Vec<String>) {
    let qualifier = String::from_utf8_lossy(&dialect.qualifier).into_owned();
    dialect
        .fields
        .iter_mut()
        .for_each(|field| field.qualified = !qualifier.is_empty() && !matches!(field.end, FieldEnd::Width(_)));
    let mut names = Vec::new();
    let scan = scalar::row(text, 0, &dialect, at_end, |_, span, escaped| {
        let name = String::from_utf8_lossy(&text[span.range()]);
        names.push(if escaped { name.replace(&qualifier.repeat(2), &qualifier) } else { name.into_owned() });
    });
    (scan, if matches!(scan, Scan::Row { .. }) { names } else { Vec::new() })
}

fn loosely_equal(name: &str, other: &str) -> bool {
    let letters = |name| str::chars(str::trim(name)).flat_map(char::to_lowercase);
    letters(name).eq(letters(other))
}

fn by_names(names: &[String], file: &FlatFile) -> Result<Vec<usize>> {
    let position = |column: &String| {
        let matching =
            |same: fn(&str, &str) -> bool| (0..names.len()).filter(|&at| same(&names[at], column)).collect::<Vec<_>>();
        match Some(matching(|a, b| a == b)).filter(|exact| !exact.is_empty()).unwrap_or_else(|| matching(loosely_equal))
            [..]
        {
            [at] => Ok(at),
            [] => {
                let shown: String = names.join(", ").chars().take(300).collect();
                Err(Diagnostic::error(
                    "missing-column",
                    format!("the header has no column `{column}`; it has: {shown}"),
                )
                .help("correct the name, skip any rows above the header, or say that the file has no header"))
            }
            _ => {
                Err(Diagnostic::error("ambiguous-column", format!("the header has several columns called `{column}`")))
            }
        }
    };
    file.columns.iter().map(|column| position(&column.name)).collect()
}

/// Each column's position, if the header has exactly the declared names in another order.
fn reordered(names: &[String], file: &FlatFile) -> Option<Vec<usize>> {
    let position = |declared: &str| names.iter().position(|name| name == declared.trim_start_matches('\u{feff}'));
    let positions: Vec<usize> = file.columns.iter().map(|column| position(&column.name)).collect::<Option<_>>()?;
    let mut sorted = positions.clone();
    sorted.sort_unstable();
    (sorted.iter().copied().eq(0..names.len()) && sorted != positions).then_some(positions)
}

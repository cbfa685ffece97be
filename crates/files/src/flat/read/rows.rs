//! The tokenised text of one piece, and where its rows stand in the file.

use std::sync::Arc;

use rowmill_flow::Origin;
use rowmill_types::{Column, DataType, Texts};

use super::extents::Earlier;
use super::table::Table;
use crate::flat::dialect::Dialect;
use crate::ordinary;

/// The rows of one piece.
pub struct Rows {
    pub text: Vec<u8>,
    pub ascii: bool,
    pub table: Table,
    /// The line of the first row, and the lines that the rows take.
    pub first_line: u64,
    pub lines: u64,
    /// The rows of nothing but delimiters or spaces, which a strict dialect leaves out.
    pub blank: Vec<u32>,
    /// Whether the file was cut off in the last row.
    pub truncated: bool,
    /// The last row of the file, if it seems to hold totals.
    pub totals: Option<usize>,
}

impl Rows {
    pub fn split(text: Vec<u8>, known_ascii: bool, dialect: &Dialect, at_end: bool) -> Self {
        let table = Table::split(&text, dialect, at_end);
        let lines = count_lines(&text[..table.consumed], table.rows.len(), dialect);
        let blank = blank_rows(&text, &table, dialect);
        Self {
            ascii: known_ascii || text.is_ascii(),
            text,
            table,
            first_line: 0,
            lines,
            blank,
            truncated: false,
            totals: None,
        }
    }

    /// Looks whether the last row that is not blank holds totals. That counts only at the end of the file, so until
    /// then such a row is left for the next piece.
    pub fn find_totals(&mut self, dialect: &Dialect, at_end: bool) {
        let last = (0..self.table.rows.len()).rfind(|&row| self.blank.binary_search(&(row as u32)).is_err());
        let cells =
            |row: usize| self.table.fields.iter().map(|field| &self.text[field[row].range()]).collect::<Vec<_>>();
        let totals = last.filter(|&row| self.table.flaw.is_none() && ordinary::is_totals(cells(row).into_iter()));
        match totals {
            Some(row) if !at_end => {
                self.table.consumed = self.table.rows[row].start as usize;
                self.table.truncate(row);
                self.blank.retain(|&blank| (blank as usize) < row);
                self.lines = count_lines(&self.text[..self.table.consumed], row, dialect);
            }
            _ => self.totals = totals,
        }
    }

    /// The byte to count for the line of a row, unless each row is one line.
    pub fn counted_line_end(&self, dialect: &Dialect) -> Option<u8> {
        line_end(dialect).filter(|_| self.lines + u64::from(self.table.unterminated) != self.table.rows.len() as u64)
    }

    /// The line that a row starts on.
    pub fn line(&self, row: usize, dialect: &Dialect) -> u64 {
        self.first_line + count_lines(&self.text[..self.table.rows[row].start as usize], row, dialect)
    }
}

/// The rows that spreadsheets leave where cells were once used, and that editors show as empty.
fn blank_rows(text: &[u8], table: &Table, dialect: &Dialect) -> Vec<u32> {
    if !dialect.strict || dialect.fields.len() == 1 {
        return Vec::new();
    }
    let delimiter = dialect.delimiter().unwrap_or_default();
    // A row with every field and no values has just this length, so no other row's text need be read.
    let bare = (delimiter.len() * (dialect.fields.len() - 1)) as u32;
    let shortest = table.rows.iter().fold(u32::MAX, |shortest, row| shortest.min(row.len));
    let all = if shortest <= bare { &table.rows[..] } else { &[] };
    let whole = all.iter().enumerate().filter(|(_, span)| span.len == bare).map(|(row, _)| row);
    let is_blank = |&row: &usize| {
        let mut rest = &text[table.rows[row].range()];
        while let Some(after) = rest.strip_prefix(delimiter).filter(|_| bare > 0).or_else(|| rest.strip_prefix(b" ")) {
            rest = after;
        }
        rest.trim_ascii().is_empty()
    };
    let irregular = table.irregular.iter().map(|&(row, _)| row);
    let mut rows: Vec<u32> = whole.chain(irregular).filter(is_blank).map(|row| row as u32).collect();
    rows.sort_unstable();
    rows.dedup();
    rows
}

/// The byte that ends a line as an editor shows the file. Where rows are not lines, each row counts as one.
fn line_end(dialect: &Dialect) -> Option<u8> {
    dialect.row_end.bytes().iter().copied().rfind(|byte| b"\r\n".contains(byte))
}

/// The lines in `text`, which holds this many rows.
pub fn count_lines(text: &[u8], rows: usize, dialect: &Dialect) -> u64 {
    line_end(dialect).map_or(rows, |end| memchr::memchr_iter(end, text).count()) as u64
}

/// Tells errors and error outputs where a piece's rows came from.
pub struct Lines {
    file: Arc<str>,
    rows: Texts,
    first: u64,
    line_end: Option<u8>,
    earlier: Earlier,
}

impl Lines {
    pub fn new(file: Arc<str>, rows: Texts, first: u64, line_end: Option<u8>, earlier: Earlier) -> Self {
        Self { file, rows, first, line_end, earlier }
    }

    /// For text whose lines end with LF or CRLF.
    pub fn of_text(file: Arc<str>, rows: Texts, first: u64) -> Self {
        Self::new(file, rows, first, Some(b'\n'), Earlier::default())
    }
}

impl Origin for Lines {
    fn file(&self) -> &str {
        &self.file
    }

    fn lines(&self, rows: &[u32]) -> Vec<u64> {
        let first = self.earlier.lines() + self.first;
        let (mut line, mut counted) = (first, 0);
        let line_of = |&row: &u32| {
            let Some(end) = self.line_end else { return first + u64::from(row) };
            let start = self.rows.spans()[row as usize].start as usize;
            line += memchr::memchr_iter(end, &self.rows.bytes()[counted..start]).count() as u64;
            counted = start;
            line
        };
        rows.iter().map(line_of).collect()
    }

    fn raw(&self, rows: &[u32]) -> Column {
        Column::new(DataType::STRING, self.rows.clone()).take(rows)
    }
}

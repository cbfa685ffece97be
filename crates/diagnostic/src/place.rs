//! Where a problem is: in the data, or in the text of a package or an expression.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// The text of a package or an expression, kept so that messages can point into it.
pub struct SourceText {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) quotable: bool,
    /// The offset of each line feed, once a line's number is asked for. A large package has thousands of findings.
    line_ends: OnceLock<Vec<usize>>,
}

impl SourceText {
    /// Text that people write. Messages quote its lines and underline the place.
    pub fn written(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), quotable: true, line_ends: OnceLock::new() })
    }

    /// Text that a program wrote. Messages give only its line numbers, since its lines may hold passwords.
    pub fn generated(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), quotable: false, line_ends: OnceLock::new() })
    }

    /// Other text under the same name.
    pub fn with_text(&self, text: String) -> Arc<Self> {
        Arc::new(Self { name: self.name.clone(), text, quotable: self.quotable, line_ends: OnceLock::new() })
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn line_at(&self, offset: usize) -> u64 {
        let ends = self.line_ends.get_or_init(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).collect());
        1 + ends.partition_point(|&end| end < offset) as u64
    }

    /// The place of these bytes of the text.
    pub fn place(self: &Arc<Self>, range: Range<usize>) -> Place {
        let start = self.text.floor_char_boundary(range.start);
        Place::Source { source: self.clone(), range: start..self.text.ceil_char_boundary(range.end).max(start) }
    }
}

impl fmt::Debug for SourceText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// Where a problem is.
#[derive(Debug, Clone)]
pub enum Place {
    /// In a file or a table.
    Data {
        /// Its name.
        file: String,
        /// The line, from 1.
        line: Option<u64>,
        /// The row, from 1, in data that has no lines.
        row: Option<u64>,
        /// The column's name.
        column: Option<String>,
    },
    /// In a package or an expression. Made by [`SourceText::place`].
    Source {
        /// The text.
        source: Arc<SourceText>,
        /// The bytes at fault.
        range: Range<usize>,
    },
}

impl Place {
    /// A whole file.
    pub fn file(file: impl fmt::Display) -> Self {
        Self::Data { file: file.to_string(), line: None, row: None, column: None }
    }

    /// A line of a file.
    pub fn line(file: impl fmt::Display, line: u64) -> Self {
        Self::Data { file: file.to_string(), line: Some(line), row: None, column: None }
    }

    /// A row of a file that has no lines.
    pub fn row(file: impl fmt::Display, row: u64) -> Self {
        Self::Data { file: file.to_string(), line: None, row: Some(row), column: None }
    }

    /// The same place in the data, narrowed to a column.
    #[must_use]
    pub fn column(mut self, name: &str) -> Self {
        if let Self::Data { column, .. } = &mut self {
            *column = Some(name.to_owned());
        }
        self
    }

    /// The name of its file, and its line if it has one.
    pub fn position(&self) -> (&str, Option<u64>) {
        match self {
            Self::Data { file, line, .. } => (file, *line),
            Self::Source { source, range } => (&source.name, Some(source.line_at(range.start))),
        }
    }

    /// The same place, holding on to no text that a message would not quote.
    #[must_use]
    pub fn detached(self) -> Self {
        match &self {
            Self::Source { source, range } if !source.quotable => Self::line(&source.name, source.line_at(range.start)),
            _ => self,
        }
    }

    /// The place of `part` of `text`, if `text` is written here and may be quoted.
    pub fn narrow(&self, text: &str, part: Range<usize>) -> Option<Self> {
        let Self::Source { source, range } = self else { return None };
        let written = source.text.get(range.clone()).filter(|_| source.quotable)?;
        let part = match written.find(text) {
            Some(start) => start + part.start..start + part.end,
            None => crate::respelled::find(written, text, part)?,
        };
        Some(source.place(range.start + part.start..range.start + part.end))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Data { file, line, row, column } => {
                f.write_str(file)?;
                line.iter().try_for_each(|line| write!(f, ", line {line}"))?;
                row.iter().try_for_each(|row| write!(f, ", row {row}"))?;
                column.iter().try_for_each(|column| write!(f, ", column {column}"))
            }
            Self::Source { source, range } => write!(f, "{}, line {}", source.name, source.line_at(range.start)),
        }
    }
}

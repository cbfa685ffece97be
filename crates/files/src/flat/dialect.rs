//! What ends each field and each row of a flat file.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::connections::{FlatFile, Format};
use rowmill_types::CodePage;

/// The layout of a file's rows, in terms of its text as UTF-8.
#[derive(Debug, Clone, PartialEq)]
pub struct Dialect {
    /// At least one.
    pub fields: Vec<FieldRule>,
    pub row_end: RowEnd,
    /// Empty if there is none.
    pub qualifier: Vec<u8>,
    /// Whether the end of a row is looked for in every field, not only in the last.
    pub always_check: bool,
    /// Whether surplus fields are counted rather than left in the last one, and empty lines are skipped.
    pub strict: bool,
    /// The encoding whose units the widths count, or `None` for characters.
    pub units: Option<CodePage>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FieldRule {
    pub end: FieldEnd,
    pub qualified: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum FieldEnd {
    /// Never empty.
    Delimiter(Vec<u8>),
    Width(usize),
    Row,
}

#[derive(Debug, Clone, PartialEq)]
pub enum RowEnd {
    /// Nothing: rows have a fixed width.
    None,
    /// LF, with or without a CR before it.
    Newline,
    /// Never empty.
    Exactly(Vec<u8>),
}

impl RowEnd {
    /// The bytes that every row end finishes with, which are also those to write.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::None => b"",
            Self::Newline => b"\n",
            Self::Exactly(bytes) => bytes,
        }
    }

    /// Whether it is one of the three line ends.
    pub fn is_line_end(&self) -> bool {
        matches!(self.bytes(), b"\n" | b"\r\n" | b"\r")
    }

    /// Its length, if `text` starts with it.
    #[inline]
    pub fn at(&self, text: &[u8]) -> Option<usize> {
        match (self, text) {
            (Self::Newline, [b'\n', ..]) => Some(1),
            (Self::Newline, [b'\r', b'\n', ..]) => Some(2),
            (Self::Exactly(bytes), _) => starts_with(text, bytes).then_some(bytes.len()),
            _ => None,
        }
    }

    /// The bytes that it can start with.
    pub fn first_bytes(&self) -> Option<[u8; 2]> {
        if *self == Self::Newline { Some(*b"\r\n") } else { self.bytes().first().map(|&first| [first; 2]) }
    }
}

/// Like [`slice::starts_with`], without a call for the few bytes of a delimiter. An empty one is never found.
#[inline]
pub fn starts_with(text: &[u8], delimiter: &[u8]) -> bool {
    !delimiter.is_empty() && text.len() >= delimiter.len() && text.iter().zip(delimiter).all(|(a, b)| a == b)
}

impl Dialect {
    /// The layout that a connection declares.
    pub fn new(file: &FlatFile) -> Result<Self> {
        let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty()).map(String::into_bytes);
        let last = file.columns.last().ok_or_else(|| Diagnostic::error("no-columns", "the file has no columns"))?;
        let qualifier = given(&file.qualifier).unwrap_or_default();
        let mut fields = Vec::new();
        for (at, column) in file.columns.iter().enumerate() {
            let end = match file.format {
                Format::Delimited | Format::RaggedRight if at + 1 == file.columns.len() => FieldEnd::Row,
                Format::Delimited => {
                    FieldEnd::Delimiter(given(&column.delimiter).or(given(&file.delimiter)).unwrap_or(vec![b',']))
                }
                _ if column.width > 0 => FieldEnd::Width(column.width as usize),
                _ => {
                    return Err(Diagnostic::error(
                        "no-width",
                        format!("the fixed-width column {} has no width", column.name),
                    ));
                }
            };
            if matches!(&end, FieldEnd::Delimiter(delimiter) if starts_with(delimiter, &qualifier) || starts_with(&qualifier, delimiter))
            {
                return Err(Diagnostic::error(
                    "bad-delimiter",
                    format!("the delimiter of {} is also the qualifier", column.name),
                ));
            }
            fields.push(FieldRule {
                end,
                qualified: column.qualified && !qualifier.is_empty() && file.format == Format::Delimited,
            });
        }
        let row_end = match file.format {
            Format::FixedWidth => given(&file.row_delimiter).map_or(RowEnd::None, RowEnd::Exactly),
            _ => given(&last.delimiter).or(given(&file.row_delimiter)).map_or(RowEnd::Newline, RowEnd::Exactly),
        };
        let units = (!file.widths_in_characters).then(|| file.encoding());
        Ok(Self {
            fields,
            row_end,
            qualifier,
            always_check: file.always_check_for_row_delimiters,
            strict: false,
            units,
        })
    }

    /// The delimiter, if every field but the last ends with the same one.
    pub fn delimiter(&self) -> Option<&[u8]> {
        let (_, others) = self.fields.split_last()?;
        let FieldEnd::Delimiter(first) = &others.first()?.end else { return None };
        others.iter().all(|field| field.end == others[0].end).then_some(first)
    }

    /// The same with this many fields, which all end with `delimiter`.
    pub fn uniform(&self, delimiter: &[u8], count: usize) -> Self {
        let rule = |end| FieldRule { end, qualified: !self.qualifier.is_empty() };
        let mut fields = vec![rule(FieldEnd::Delimiter(delimiter.to_vec())); count.saturating_sub(1)];
        fields.push(rule(FieldEnd::Row));
        Self { fields, ..self.clone() }
    }

    /// The width of a whole row, if every field has one.
    pub fn row_width(&self) -> Option<usize> {
        self.fields.iter().map(|field| if let FieldEnd::Width(width) = field.end { Some(width) } else { None }).sum()
    }

    /// The bytes at the start of `text` that fill at most `width`, and the width that they fill.
    #[inline]
    pub fn measure(&self, text: &[u8], width: usize) -> (usize, usize) {
        let head = &text[..width.min(text.len())];
        if head.is_ascii() {
            return (head.len(), head.len());
        }
        let (mut bytes, mut filled) = (0, 0);
        let reach = &text[..width.saturating_mul(4).min(text.len())];
        for c in reach.utf8_chunks().next().map_or("", |chunk| chunk.valid()).chars() {
            let own = self.units.and_then(|units| units.width(c)).unwrap_or(1);
            if filled + own > width {
                break;
            }
            (bytes, filled) = (bytes + c.len_utf8(), filled + own);
        }
        (bytes, filled)
    }
}

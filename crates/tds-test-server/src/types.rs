//! SQL Server's types, and how SQLite is made to keep them.

use std::fmt;

use crate::tokens::{Token, commas};

/// What the types of one kind have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    /// Bits, integers, decimals and money.
    Exact,
    Float,
    Moment,
    Guid,
    Narrow,
    Wide,
    Binary,
    Variant,
}

/// Each type's name, family, code on the wire, and width if it has only one.
const TYPES: [(&str, Family, u8, usize); 29] = [
    ("bit", Family::Exact, 0x68, 1),
    ("tinyint", Family::Exact, 0x26, 1),
    ("smallint", Family::Exact, 0x26, 2),
    ("int", Family::Exact, 0x26, 4),
    ("bigint", Family::Exact, 0x26, 8),
    ("smallmoney", Family::Exact, 0x6E, 4),
    ("money", Family::Exact, 0x6E, 8),
    ("decimal", Family::Exact, 0x6A, 0),
    ("numeric", Family::Exact, 0x6C, 0),
    ("real", Family::Float, 0x6D, 4),
    ("float", Family::Float, 0x6D, 8),
    ("smalldatetime", Family::Moment, 0x6F, 4),
    ("datetime", Family::Moment, 0x6F, 8),
    ("date", Family::Moment, 0x28, 0),
    ("time", Family::Moment, 0x29, 0),
    ("datetime2", Family::Moment, 0x2A, 0),
    ("datetimeoffset", Family::Moment, 0x2B, 0),
    ("uniqueidentifier", Family::Guid, 0x24, 16),
    ("char", Family::Narrow, 0xAF, 0),
    ("varchar", Family::Narrow, 0xA7, 0),
    ("text", Family::Narrow, 0x23, 0),
    ("nchar", Family::Wide, 0xEF, 0),
    ("nvarchar", Family::Wide, 0xE7, 0),
    ("ntext", Family::Wide, 0x63, 0),
    ("xml", Family::Wide, 0xF1, 0),
    ("binary", Family::Binary, 0xAD, 0),
    ("varbinary", Family::Binary, 0xA5, 0),
    ("image", Family::Binary, 0x22, 0),
    ("sql_variant", Family::Variant, 0x62, 0),
];

/// A type with its sizes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub name: &'static str,
    pub family: Family,
    pub code: u8,
    /// The most bytes, or 0 where there is no such number, as for `max`.
    pub width: usize,
    pub precision: u8,
    pub scale: u8,
}

/// A column of a result.
#[derive(Debug, Clone)]
pub struct Field {
    pub name: String,
    pub kind: Type,
    pub is_nullable: bool,
    pub is_identity: bool,
}

impl Field {
    pub fn new(name: &str, kind: Type) -> Self {
        Self { name: name.to_owned(), kind, is_nullable: true, is_identity: false }
    }
}

impl Type {
    fn find(is_it: impl Fn(&(&str, Family, u8, usize)) -> bool) -> Option<Self> {
        let &(name, family, code, width) = TYPES.iter().find(|entry| is_it(entry))?;
        let scale = match name {
            "money" | "smallmoney" => 4,
            "datetime" => 3,
            _ => 0,
        };
        Some(Self { name, family, code, width, precision: 0, scale })
    }

    /// The type with a code and, where several share that, a width.
    pub fn coded(code: u8, width: Option<usize>) -> Option<Self> {
        Self::find(|entry| entry.2 == code && width.is_none_or(|width| width == entry.3))
    }

    /// The type that opens some tokens, and what follows it.
    pub fn read(tokens: &[Token]) -> Option<(Self, &[Token])> {
        let name = match tokens.first()?.name()?.to_lowercase().as_str() {
            "integer" => "int".to_owned(),
            "sysname" => return Some((Self::of("nvarchar(128)"), &tokens[1..])),
            name => name.to_owned(),
        };
        let sizes = tokens.get(1).and_then(Token::group);
        let rest = &tokens[1 + usize::from(sizes.is_some())..];
        let sizes: Vec<_> = commas(sizes.unwrap_or_default()).map(|size| size[0].number().unwrap_or(0)).collect();
        Some((Self::find(|entry| entry.0 == name)?.sized(&sizes), rest))
    }

    /// The type that this crate spells so.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, sizes) = text.split_once('(').unwrap_or((text, ""));
        let sizes: Vec<_> = sizes.split_terminator([',', ')']).map(|size| size.parse().unwrap_or(0)).collect();
        Some(Self::find(|entry| entry.0 == name)?.sized(&sizes))
    }

    /// The same for a constant.
    pub fn of(text: &str) -> Self {
        Self::parse(text).expect("the name of a type")
    }

    fn sized(mut self, sizes: &[i64]) -> Self {
        let size = |at: usize, default| sizes.get(at).map_or(default, |&size| size as usize);
        if self.is_decimal() {
            (self.precision, self.scale) = (size(0, 18) as u8, size(1, 0) as u8);
        } else if self.has_scale() {
            self.scale = size(0, 7) as u8;
        } else if self.has_length() {
            self.width = size(0, 30) * self.unit();
        }
        self
    }

    pub fn is_decimal(self) -> bool {
        matches!(self.name, "decimal" | "numeric")
    }

    pub fn has_scale(self) -> bool {
        matches!(self.name, "time" | "datetime2" | "datetimeoffset")
    }

    pub fn has_length(self) -> bool {
        self.name.ends_with("char") || self.name.ends_with("binary")
    }

    /// Whether it is `text`, `ntext` or `image`.
    pub fn is_legacy(self) -> bool {
        matches!(self.name, "text" | "ntext" | "image")
    }

    /// The bytes in a character.
    pub fn unit(self) -> usize {
        if self.family == Family::Wide { 2 } else { 1 }
    }

    /// Whether a float or an integer of SQLite's could lose its digits, which are then kept as text.
    pub fn is_long(self) -> bool {
        self.name == "money" || self.precision > 15
    }

    /// Its declaration in SQLite: an affinity and its name as one word, and a collation.
    pub fn declaration(self) -> String {
        let (affinity, collation) = match self.family {
            Family::Exact if self.is_long() => ("TEXT", "number"),
            Family::Exact => ("NUMERIC", "binary"),
            Family::Float => ("REAL", "binary"),
            Family::Moment => ("TEXT", "moment"),
            Family::Guid | Family::Narrow | Family::Wide => ("TEXT", "folded"),
            Family::Binary | Family::Variant => ("BLOB", "binary"),
        };
        format!("\"{affinity} {self}\" COLLATE {collation}")
    }

    /// The type that [`Self::declaration`] gave a column.
    pub fn declared(declaration: &str) -> Option<Self> {
        Self::parse(declaration.split_once(' ')?.1)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            name if self.is_decimal() => write!(f, "{name}({},{})", self.precision, self.scale),
            name if self.has_scale() => write!(f, "{name}({})", self.scale),
            name if self.has_length() && self.width == 0 => write!(f, "{name}(max)"),
            name if self.has_length() => write!(f, "{name}({})", self.width / self.unit()),
            name => f.write_str(name),
        }
    }
}

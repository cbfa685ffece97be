//! The SSIS data types, and how each is held in a column.

use std::fmt;

use crate::CodePage;
use crate::decimal::POWERS;

/// An SSIS data type with its sizes. A length is a limit to check, never space to reserve.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the variants and their sizes are SSIS's own, DT_BOOL to DT_NTEXT")]
pub enum DataType {
    /// DT_NULL and DT_EMPTY, which have no value.
    Null,
    Bool,
    I1,
    I2,
    I4,
    I8,
    UI1,
    UI2,
    UI4,
    UI8,
    R4,
    R8,
    Cy,
    Decimal {
        scale: u8,
    },
    Numeric {
        precision: u8,
        scale: u8,
    },
    Date,
    DbDate,
    DbTime,
    DbTime2 {
        scale: u8,
    },
    DbTimestamp,
    DbTimestamp2 {
        scale: u8,
    },
    DbTimestampOffset {
        scale: u8,
    },
    FileTime,
    Guid,
    Bytes {
        length: u32,
    },
    /// The length counts bytes in the code page.
    Str {
        length: u32,
        code_page: CodePage,
    },
    /// The length counts UTF-16 units.
    WStr {
        length: u32,
    },
    Image,
    Text {
        code_page: CodePage,
    },
    NText,
}

/// How a type's values are held. Four layouts serve thirty types, so each kernel is written few times.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// `i64`: Booleans as 0 and 1, integers, exact numbers of up to 18 digits and DT_CY without their point,
    /// DT_DBDATE as days since 1970, and times and timestamps as ticks of 100 ns since midnight or since 1970.
    Int,
    /// `i128`: DT_UI8, longer exact numbers, GUIDs, and timestamps with an offset (see [`crate::calendar::zoned`]).
    Wide,
    /// `f64`: both float types. A DT_R4 holds only values that an `f32` can.
    Float,
    /// [`crate::Texts`]: text of every type as UTF-8, and binary values.
    Bytes,
}

impl Layout {
    /// The bytes that a value takes in a column. Text and binary values take their own lengths on top.
    pub fn width(self) -> usize {
        if self == Self::Wide { 16 } else { 8 }
    }
}

/// The sizes that a package may declare with a type. Each type takes those that it needs.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sizes {
    /// The most bytes or characters.
    pub length: u32,
    /// The most digits.
    pub precision: u32,
    /// The digits after the point.
    pub scale: u32,
    /// The number of a code page, or 0 for 1252.
    pub code_page: u32,
}

use DataType::*;
use serde::{Deserialize, Serialize};

/// Each type with placeholder sizes, its name and its numeric code.
const CATALOG: [(DataType, &str, u32); 31] = [
    (Null, "DT_NULL", 1),
    (Null, "DT_EMPTY", 0),
    (Bool, "DT_BOOL", 11),
    (I1, "DT_I1", 16),
    (I2, "DT_I2", 2),
    (I4, "DT_I4", 3),
    (I8, "DT_I8", 20),
    (UI1, "DT_UI1", 17),
    (UI2, "DT_UI2", 18),
    (UI4, "DT_UI4", 19),
    (UI8, "DT_UI8", 21),
    (R4, "DT_R4", 4),
    (R8, "DT_R8", 5),
    (Cy, "DT_CY", 6),
    (Decimal { scale: 0 }, "DT_DECIMAL", 14),
    (Numeric { precision: 18, scale: 0 }, "DT_NUMERIC", 131),
    (Date, "DT_DATE", 7),
    (DbDate, "DT_DBDATE", 133),
    (DbTime, "DT_DBTIME", 134),
    (DbTime2 { scale: 0 }, "DT_DBTIME2", 145),
    (DbTimestamp, "DT_DBTIMESTAMP", 135),
    (DbTimestamp2 { scale: 0 }, "DT_DBTIMESTAMP2", 304),
    (DbTimestampOffset { scale: 0 }, "DT_DBTIMESTAMPOFFSET", 146),
    (FileTime, "DT_FILETIME", 64),
    (Guid, "DT_GUID", 72),
    (Bytes { length: 0 }, "DT_BYTES", 128),
    (Str { length: 0, code_page: CodePage::WINDOWS_1252 }, "DT_STR", 129),
    (WStr { length: 0 }, "DT_WSTR", 130),
    (Image, "DT_IMAGE", 301),
    (Text { code_page: CodePage::WINDOWS_1252 }, "DT_TEXT", 302),
    (NText, "DT_NTEXT", 303),
];

impl DataType {
    /// The length of text or bytes that declare none.
    pub const UNLIMITED: u32 = u32::MAX;
    /// Text of any length.
    pub const STRING: Self = WStr { length: Self::UNLIMITED };

    /// The type with this name, as in `DT_I4`, in any case. Give it its sizes with [`Self::sized`].
    pub fn named(name: &str) -> Option<Self> {
        CATALOG.iter().find(|entry| entry.1.eq_ignore_ascii_case(name)).map(|entry| entry.0)
    }

    /// The type with this numeric code. Give it its sizes with [`Self::sized`].
    pub fn coded(code: u32) -> Option<Self> {
        CATALOG.iter().find(|entry| entry.2 == code).map(|entry| entry.0)
    }

    /// Every type's name.
    pub fn names() -> impl Iterator<Item = &'static str> {
        CATALOG.iter().map(|entry| entry.1)
    }

    /// The name without sizes, as in `DT_NUMERIC`.
    pub fn name(self) -> &'static str {
        CATALOG.iter().find(|entry| entry.0.same_kind(self)).map_or("", |entry| entry.1)
    }

    /// Its numeric code.
    pub fn code(self) -> u32 {
        CATALOG.iter().find(|entry| entry.0.same_kind(self)).map_or(0, |entry| entry.2)
    }

    /// Whether the two differ in their sizes at most.
    pub fn same_kind(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    /// This kind of type with the given sizes, or the reason that they are not allowed.
    pub fn sized(self, sizes: Sizes) -> Result<Self, String> {
        let within = |what: &str, value: u32, least: u32, most: u32| match (least..=most).contains(&value) {
            true => Ok(value as u8),
            false => Err(format!("the {what} of {} must be from {least} to {most}, not {value}", self.name())),
        };
        let scale = |most: u32| within("scale", sizes.scale, 0, most);
        let code_page =
            || if sizes.code_page == 0 { Ok(CodePage::WINDOWS_1252) } else { CodePage::new(sizes.code_page) };
        let length = sizes.length;
        Ok(match self {
            Decimal { .. } => Decimal { scale: scale(28)? },
            Numeric { .. } => {
                Numeric { precision: within("precision", sizes.precision, 1, 38)?, scale: scale(sizes.precision)? }
            }
            DbTime2 { .. } => DbTime2 { scale: scale(7)? },
            DbTimestamp2 { .. } => DbTimestamp2 { scale: scale(7)? },
            DbTimestampOffset { .. } => DbTimestampOffset { scale: scale(7)? },
            Bytes { .. } => Bytes { length },
            Str { .. } => Str { length, code_page: code_page()? },
            WStr { .. } => WStr { length },
            Text { .. } => Text { code_page: code_page()? },
            plain => plain,
        })
    }

    /// How values are held.
    pub fn layout(self) -> Layout {
        match self {
            R4 | R8 => Layout::Float,
            UI8 | Decimal { .. } | Numeric { precision: 19.., .. } | Guid | DbTimestampOffset { .. } => Layout::Wide,
            _ if self.is_text() || self.is_binary() => Layout::Bytes,
            _ => Layout::Int,
        }
    }

    /// DT_I1 to DT_UI8.
    pub fn is_integer(self) -> bool {
        matches!(self, I1 | I2 | I4 | I8) || self.is_unsigned()
    }

    /// DT_UI1 to DT_UI8.
    pub fn is_unsigned(self) -> bool {
        matches!(self, UI1 | UI2 | UI4 | UI8)
    }

    /// DT_CY, DT_DECIMAL and DT_NUMERIC.
    pub fn is_decimal(self) -> bool {
        matches!(self, Cy | Decimal { .. } | Numeric { .. })
    }

    /// Integers and decimals.
    pub fn is_exact(self) -> bool {
        self.is_integer() || self.is_decimal()
    }

    /// DT_R4 and DT_R8.
    pub fn is_float(self) -> bool {
        matches!(self, R4 | R8)
    }

    /// Exact numbers and floats.
    pub fn is_number(self) -> bool {
        self.is_exact() || self.is_float()
    }

    /// Dates, and timestamps of every kind.
    pub fn has_date(self) -> bool {
        matches!(self, Date | DbDate | DbTimestamp | DbTimestamp2 { .. } | DbTimestampOffset { .. } | FileTime)
    }

    /// Dates, times and timestamps.
    pub fn is_temporal(self) -> bool {
        self.has_date() || matches!(self, DbTime | DbTime2 { .. })
    }

    /// DT_STR, DT_WSTR, DT_TEXT and DT_NTEXT.
    pub fn is_text(self) -> bool {
        matches!(self, Str { .. } | WStr { .. } | Text { .. } | NText)
    }

    /// DT_BYTES and DT_IMAGE.
    pub fn is_binary(self) -> bool {
        matches!(self, Bytes { .. } | Image)
    }

    /// DT_TEXT, DT_NTEXT and DT_IMAGE.
    pub fn is_blob(self) -> bool {
        matches!(self, Text { .. } | NText | Image)
    }

    /// The most digits of an exact number.
    pub fn precision(self) -> Option<u8> {
        Some(match self {
            I1 | UI1 => 3,
            I2 | UI2 => 5,
            I4 | UI4 => 10,
            I8 | Cy => 19,
            UI8 => 20,
            Decimal { .. } => 29,
            Numeric { precision, .. } => precision,
            _ => return None,
        })
    }

    /// The digits after the point, of an exact number or of seconds.
    pub fn scale(self) -> u8 {
        match self {
            Cy => 4,
            Date | DbTimestamp | FileTime => 3,
            Decimal { scale } | Numeric { scale, .. } => scale,
            DbTime2 { scale } | DbTimestamp2 { scale } | DbTimestampOffset { scale } => scale,
            _ => 0,
        }
    }

    /// The least and greatest value of an exact number, without its point.
    pub fn range(self) -> Option<(i128, i128)> {
        let signed = |bits: u32| (-(1 << (bits - 1)), (1 << (bits - 1)) - 1);
        let symmetric = |bound: i128| (1 - bound, bound - 1);
        Some(match self {
            I1 => signed(8),
            I2 => signed(16),
            I4 => signed(32),
            I8 | Cy => signed(64),
            UI1 => (0, u8::MAX.into()),
            UI2 => (0, u16::MAX.into()),
            UI4 => (0, u32::MAX.into()),
            UI8 => (0, u64::MAX.into()),
            Decimal { .. } => symmetric(1 << 96),
            Numeric { precision, .. } => symmetric(*POWERS.get(usize::from(precision))?),
            _ => return None,
        })
    }

    /// The declared length of text or bytes; [`Self::UNLIMITED`] for a BLOB.
    pub fn length(self) -> Option<u32> {
        match self {
            Bytes { length } | Str { length, .. } | WStr { length } => Some(length),
            Image | Text { .. } | NText => Some(Self::UNLIMITED),
            _ => None,
        }
    }

    /// The type that holds text or bytes of this one at any length. Other types stay as they are.
    #[must_use]
    pub fn uncut(self) -> Self {
        match self {
            _ if self.is_text() => Self::STRING,
            _ if self.is_binary() => Bytes { length: Self::UNLIMITED },
            _ => self,
        }
    }

    /// The code page of DT_STR or DT_TEXT.
    pub fn code_page(self) -> Option<CodePage> {
        match self {
            Str { code_page, .. } | Text { code_page } => Some(code_page),
            _ => None,
        }
    }

    /// The narrowest type that holds every value of both without loss, if they are of one family.
    pub fn widen(self, other: Self) -> Option<Self> {
        let length = self.length().max(other.length()).unwrap_or_default();
        let scale = self.scale().max(other.scale());
        let both = |test: fn(Self) -> bool| test(self) && test(other);
        let holds = |wide: Self, narrow: Self| {
            wide.range().zip(narrow.range()).is_some_and(|(wide, narrow)| wide.0 <= narrow.0 && wide.1 >= narrow.1)
        };
        match (self, other) {
            _ if self == other => Some(self),
            (Null, only) | (only, Null) => Some(only),
            (Str { code_page, .. }, Str { code_page: other, .. }) if code_page == other => {
                Some(Str { length, code_page })
            }
            (DbTimestampOffset { .. }, DbTimestampOffset { .. }) => Some(DbTimestampOffset { scale }),
            (DbTimestampOffset { .. }, _) | (_, DbTimestampOffset { .. }) => None,
            _ if both(Self::is_text) => Some(if self.is_blob() || other.is_blob() { NText } else { WStr { length } }),
            _ if both(Self::is_binary) => {
                Some(if self.is_blob() || other.is_blob() { Image } else { Bytes { length } })
            }
            _ if both(Self::is_float) => Some(R8),
            _ if both(Self::has_date) => Some(DbTimestamp2 { scale }),
            (DbTime | DbTime2 { .. }, DbTime | DbTime2 { .. }) => Some(DbTime2 { scale }),
            _ if both(Self::is_exact) => {
                let integers = [self, other, I2, I4, I8].into_iter().filter(|_| both(Self::is_integer));
                let whole = (self.precision()? - self.scale()).max(other.precision()? - other.scale());
                let numeric = (whole + scale <= 38).then_some(Numeric { precision: whole + scale, scale });
                integers.into_iter().find(|&wide| holds(wide, self) && holds(wide, other)).or(numeric)
            }
            _ => None,
        }
    }
}

/// As a cast spells it: `DT_NUMERIC(10,2)`.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match *self {
            Numeric { precision, scale } => write!(f, "({precision},{scale})"),
            Decimal { scale } | DbTime2 { scale } | DbTimestamp2 { scale } | DbTimestampOffset { scale } => {
                write!(f, "({scale})")
            }
            Bytes { length } | WStr { length } if length != Self::UNLIMITED => write!(f, "({length})"),
            Str { length, code_page } => write!(f, "({length},{})", code_page.number()),
            Text { code_page } => write!(f, "({})", code_page.number()),
            _ => Ok(()),
        }
    }
}

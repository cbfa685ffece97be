//! The types of T-SQL, and which of them a target's column stands for.

use std::fmt;

use rowmill_types::DataType;

use crate::TableColumn;

/// The type that an expression would have on SQL Server.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants without a comment are T-SQL's own types")]
pub enum Type {
    /// The constant NULL.
    Null,
    /// Not known yet, since it comes from a table that the catalog lacks. The likeliest meaning is shown, and never run.
    Pending,
    /// One of the target's that T-SQL has no like of. It is passed along, and refused where its type would matter.
    Opaque,
    /// On PostgreSQL a `boolean`, and on SQLite 0 or 1.
    Bit,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Decimal {
        precision: u8,
        scale: u8,
    },
    /// A target's decimal that states no precision.
    AnyDecimal,
    SmallMoney,
    Money,
    Real,
    Float,
    /// `char`, `varchar`, `text` and their national forms. `max` is no length.
    Text {
        length: Option<u32>,
        is_national: bool,
        is_fixed: bool,
    },
    Date,
    Time {
        scale: u8,
    },
    SmallDateTime,
    DateTime,
    DateTime2 {
        scale: u8,
    },
    /// A target's timestamp, which may stand for any of the three before it.
    Timestamp {
        scale: u8,
    },
    DateTimeOffset {
        scale: u8,
    },
    Guid,
    Binary {
        length: Option<u32>,
    },
}

impl Type {
    /// `nvarchar(max)`.
    pub const TEXT: Self = Self::Text { length: None, is_national: true, is_fixed: false };

    /// The bytes that SQL Server gives a column of this type, or -1 for `max`.
    pub(crate) fn bytes(self) -> Option<i64> {
        let time = |scale: u8| [3, 3, 3, 4, 4].get(usize::from(scale)).copied().unwrap_or(5);
        Some(match self {
            Self::Bit | Self::TinyInt => 1,
            Self::SmallInt => 2,
            Self::Date => 3,
            Self::Int | Self::Real | Self::SmallMoney | Self::SmallDateTime => 4,
            Self::BigInt | Self::Float | Self::Money | Self::DateTime => 8,
            Self::Guid => 16,
            Self::Decimal { precision, .. } => {
                5 + 4 * [9, 19, 28].iter().filter(|&&most| precision > most).count() as i64
            }
            Self::Time { scale } => time(scale),
            Self::DateTime2 { scale } => time(scale) + 3,
            Self::DateTimeOffset { scale } => time(scale) + 5,
            Self::Text { length: Some(length), is_national: true, .. } => 2 * i64::from(length),
            Self::Text { length, .. } | Self::Binary { length } => length.map_or(-1, i64::from),
            Self::Null | Self::Pending | Self::Opaque | Self::AnyDecimal | Self::Timestamp { .. } => return None,
        })
    }

    /// The type with this name and these sizes. Text with no size has `usual_length`: 30 in a CAST, and otherwise 1.
    pub fn named(name: &str, sizes: &[String], usual_length: u32) -> Option<Self> {
        let size = |at: usize, usual: u8, range: std::ops::RangeInclusive<u8>| match sizes.get(at) {
            Some(size) => size.parse().ok().filter(|size| range.contains(size)),
            None => Some(usual),
        };
        let length = || match sizes {
            [] => Some(Some(usual_length)),
            [max] if max.eq_ignore_ascii_case("max") => Some(None),
            [length] => length.parse().ok().filter(|length| (1..=8000).contains(length)).map(Some),
            _ => None,
        };
        let text = |is_national, is_fixed| Some(Self::Text { length: length()?, is_national, is_fixed });
        Some(match name.to_ascii_lowercase().as_str() {
            "bit" => Self::Bit,
            "tinyint" => Self::TinyInt,
            "smallint" => Self::SmallInt,
            "int" | "integer" => Self::Int,
            "bigint" => Self::BigInt,
            "decimal" | "dec" | "numeric" => {
                let precision = size(0, 18, 1..=38)?;
                Self::Decimal { precision, scale: size(1, 0, 0..=precision)? }
            }
            "smallmoney" => Self::SmallMoney,
            "money" => Self::Money,
            "real" => Self::Real,
            "float" if size(0, 53, 1..=53)? <= 24 => Self::Real,
            "float" => Self::Float,
            "char" | "character" => text(false, true)?,
            "varchar" => text(false, false)?,
            "nchar" => text(true, true)?,
            "nvarchar" => text(true, false)?,
            "text" => Self::Text { length: None, is_national: false, is_fixed: false },
            "ntext" => Self::TEXT,
            "sysname" => Self::Text { length: Some(128), is_national: true, is_fixed: false },
            "date" => Self::Date,
            "time" => Self::Time { scale: size(0, 7, 0..=7)? },
            "smalldatetime" => Self::SmallDateTime,
            "datetime" => Self::DateTime,
            "datetime2" => Self::DateTime2 { scale: size(0, 7, 0..=7)? },
            "datetimeoffset" => Self::DateTimeOffset { scale: size(0, 7, 0..=7)? },
            "uniqueidentifier" => Self::Guid,
            "binary" | "varbinary" => Self::Binary { length: length()? },
            "image" => Self::Binary { length: None },
            _ => return None,
        })
    }

    /// The type in which SQL Server would get a value of ours.
    pub fn of(data_type: DataType) -> Self {
        let (scale, length) = (data_type.scale(), data_type.length().filter(|&length| length <= 8000));
        match data_type {
            DataType::Null => Self::Null,
            DataType::Bool => Self::Bit,
            DataType::UI1 => Self::TinyInt,
            DataType::I1 | DataType::I2 => Self::SmallInt,
            DataType::UI2 | DataType::I4 => Self::Int,
            DataType::UI4 | DataType::I8 => Self::BigInt,
            DataType::UI8 => Self::Decimal { precision: 20, scale },
            DataType::Decimal { .. } => Self::Decimal { precision: 29, scale },
            DataType::Numeric { precision, .. } => Self::Decimal { precision, scale },
            DataType::Cy => Self::Money,
            DataType::R4 => Self::Real,
            DataType::R8 => Self::Float,
            DataType::DbDate => Self::Date,
            DataType::DbTime | DataType::DbTime2 { .. } => Self::Time { scale },
            DataType::Date | DataType::DbTimestamp | DataType::FileTime => Self::DateTime,
            DataType::DbTimestamp2 { .. } => Self::DateTime2 { scale },
            DataType::DbTimestampOffset { .. } => Self::DateTimeOffset { scale },
            DataType::Guid => Self::Guid,
            DataType::Bytes { .. } | DataType::Image => Self::Binary { length },
            DataType::Str { .. } | DataType::Text { .. } => Self::Text { length, is_national: false, is_fixed: false },
            DataType::WStr { .. } | DataType::NText => Self::Text { length, is_national: true, is_fixed: false },
        }
    }

    /// The type that a target's column stands for.
    pub fn of_column(column: &TableColumn) -> Self {
        if let Some(ty) = column.tsql_type.as_deref().and_then(crate::notes::read_type) {
            return ty;
        }
        let declared = column.sql_type.to_ascii_lowercase();
        let name = declared.split('(').next().unwrap_or_default().split(" collate").next().unwrap_or_default().trim();
        match column.data_type.map(Self::of) {
            None if ["numeric", "decimal"].contains(&name) => Self::AnyDecimal,
            None => Self::Opaque,
            Some(Self::Money) if name == "smallmoney" => Self::SmallMoney,
            Some(Self::Text { length, .. }) if name.starts_with("ansi_") => {
                Self::Text { length, is_national: false, is_fixed: name == "ansi_char" }
            }
            Some(Self::DateTime2 { .. }) if name == "smalldatetime" => Self::SmallDateTime,
            Some(Self::DateTime2 { .. }) if declared == "datetime" => Self::DateTime,
            Some(Self::DateTime2 { scale }) if name != "datetime2" => Self::Timestamp { scale },
            // The back ends give as text whatever they have no type for.
            Some(Self::Text { length: None, .. })
                if !["char", "text", "clob"].iter().any(|part| name.contains(part)) =>
            {
                Self::Opaque
            }
            Some(Self::Text { length: length @ Some(_), is_national, .. }) => {
                Self::Text { length, is_national, is_fixed: ["character", "char", "nchar"].contains(&name) }
            }
            Some(other) => other,
        }
    }

    /// Our type that holds its values, if one is known to.
    pub fn data_type(self) -> Option<DataType> {
        Some(match self {
            Self::Null | Self::Pending | Self::Opaque | Self::AnyDecimal => return None,
            Self::Bit => DataType::Bool,
            Self::TinyInt => DataType::UI1,
            Self::SmallInt => DataType::I2,
            Self::Int => DataType::I4,
            Self::BigInt => DataType::I8,
            Self::Decimal { precision, scale } => DataType::Numeric { precision, scale },
            Self::SmallMoney | Self::Money => DataType::Cy,
            Self::Real => DataType::R4,
            Self::Float => DataType::R8,
            Self::Text { length, .. } => DataType::WStr { length: length.unwrap_or(DataType::UNLIMITED) },
            Self::Date => DataType::DbDate,
            Self::Time { scale } => DataType::DbTime2 { scale },
            Self::SmallDateTime => DataType::DbTimestamp2 { scale: 0 },
            Self::DateTime => DataType::DbTimestamp,
            Self::DateTime2 { scale } | Self::Timestamp { scale } => DataType::DbTimestamp2 { scale },
            Self::DateTimeOffset { scale } => DataType::DbTimestampOffset { scale },
            Self::Guid => DataType::Guid,
            Self::Binary { length } => DataType::Bytes { length: length.unwrap_or(DataType::UNLIMITED) },
        })
    }

    /// Whether it is one of the four integer types. `bit` is not.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::TinyInt | Self::SmallInt | Self::Int | Self::BigInt)
    }

    /// Whether it is a decimal or money.
    pub fn is_decimal(self) -> bool {
        matches!(self, Self::Decimal { .. } | Self::AnyDecimal | Self::SmallMoney | Self::Money)
    }

    /// Whether it is `real` or `float`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Real | Self::Float)
    }

    /// Whether it is an integer, a decimal or a float.
    pub fn is_number(self) -> bool {
        self.is_integer() || self.is_decimal() || self.is_float()
    }

    /// Whether it is text.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Text { .. })
    }

    /// Whether it has a date and a time of day, and no offset.
    pub fn is_timestamp(self) -> bool {
        matches!(self, Self::SmallDateTime | Self::DateTime | Self::DateTime2 { .. } | Self::Timestamp { .. })
    }

    /// Whether it has a date or a time of day.
    pub fn is_temporal(self) -> bool {
        self.is_timestamp() || matches!(self, Self::Date | Self::Time { .. } | Self::DateTimeOffset { .. })
    }
}

/// As T-SQL writes it, for messages.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = |length: Option<u32>| length.map_or("max".to_owned(), |length| length.to_string());
        match *self {
            Self::Null => f.write_str("NULL"),
            Self::Pending | Self::Opaque => f.write_str("a value of unknown type"),
            Self::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            Self::AnyDecimal => f.write_str("a decimal of unknown scale"),
            Self::Text { length, is_national, is_fixed } => {
                write!(
                    f,
                    "{}{}char({})",
                    if is_national { "n" } else { "" },
                    if is_fixed { "" } else { "var" },
                    size(length)
                )
            }
            Self::Time { .. } => f.write_str("time"),
            Self::DateTime2 { .. } => f.write_str("datetime2"),
            Self::Timestamp { .. } => f.write_str("a timestamp"),
            Self::DateTimeOffset { .. } => f.write_str("datetimeoffset"),
            Self::Guid => f.write_str("uniqueidentifier"),
            Self::Binary { length } => write!(f, "varbinary({})", size(length)),
            plain => f.write_str(&format!("{plain:?}").to_lowercase()),
        }
    }
}

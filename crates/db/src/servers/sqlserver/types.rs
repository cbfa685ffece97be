//! The type map, which is SSIS's, and how the server counts time.

use mssql_tds::datatypes::bulk_copy_metadata::{BulkCopyColumnMetadata, SqlDbType};
use mssql_tds::datatypes::column_values::SqlDateTime;
use mssql_tds::datatypes::sql_string::EncodingType;
use mssql_tds::query::metadata::ColumnMetadata;
use mssql_tds::token::tokens::SqlCollation;
use rowmill_types::calendar::{self, DAY, SECOND};
use rowmill_types::{CodePage, DataType};

use crate::Described;

/// The day from which `datetime` and `smalldatetime` count.
pub const DAY_ZERO: i64 = calendar::days(1900, 1, 1);
const MILLISECOND: i64 = SECOND / 1000;
/// The parts of a day in a `datetime`.
const THREE_HUNDREDTHS: i64 = 300 * 86_400;

/// A type of the server's.
#[derive(Debug, Clone, Copy)]
pub struct ServerType<'a> {
    /// Its name without sizes.
    pub name: &'a str,
    /// The most bytes, unless it is `max`.
    pub bytes: Option<u32>,
    pub precision: u8,
    pub scale: u8,
    pub collation: Option<SqlCollation>,
}

impl ServerType<'_> {
    /// The type of a result's column.
    pub fn of(column: &ColumnMetadata) -> Self {
        use SqlDbType::*;
        let column = BulkCopyColumnMetadata::from(column);
        let name = match column.sql_type {
            Bit => "bit",
            TinyInt => "tinyint",
            SmallInt => "smallint",
            Int => "int",
            BigInt => "bigint",
            Real => "real",
            Float => "float",
            Decimal => "decimal",
            Numeric => "numeric",
            Money => "money",
            SmallMoney => "smallmoney",
            Date => "date",
            Time => "time",
            DateTime => "datetime",
            SmallDateTime => "smalldatetime",
            DateTime2 => "datetime2",
            DateTimeOffset => "datetimeoffset",
            UniqueIdentifier => "uniqueidentifier",
            Char => "char",
            VarChar => "varchar",
            Text => "text",
            NChar => "nchar",
            NVarChar => "nvarchar",
            NText => "ntext",
            Binary => "binary",
            VarBinary | Udt => "varbinary",
            Image => "image",
            Xml => "xml",
            Json => "json",
            Vector => "vector",
            Variant => "sql_variant",
        };
        let bytes = u32::try_from(column.length).ok().filter(|_| !column.is_plp());
        Self { name, bytes, precision: column.precision, scale: column.scale, collation: column.collation }
    }

    /// What SSIS reads it as. A type that has no name here is a CLR type, which comes as bytes.
    pub fn data_type(&self) -> DataType {
        let (precision, scale) = (self.precision.clamp(1, 38), self.scale);
        match (self.name, self.bytes) {
            ("bit", _) => DataType::Bool,
            ("tinyint", _) => DataType::UI1,
            ("smallint", _) => DataType::I2,
            ("int", _) => DataType::I4,
            ("bigint", _) => DataType::I8,
            ("real", _) => DataType::R4,
            ("float", _) => DataType::R8,
            ("decimal" | "numeric", _) => DataType::Numeric { precision, scale: scale.min(precision) },
            ("money" | "smallmoney", _) => DataType::Cy,
            ("date", _) => DataType::DbDate,
            ("time", _) => DataType::DbTime2 { scale: scale.min(7) },
            ("datetime" | "smalldatetime", _) => DataType::DbTimestamp,
            ("datetime2", _) => DataType::DbTimestamp2 { scale: scale.min(7) },
            ("datetimeoffset", _) => DataType::DbTimestampOffset { scale: scale.min(7) },
            ("uniqueidentifier", _) => DataType::Guid,
            ("char" | "varchar", Some(length)) => DataType::Str { length, code_page: self.code_page() },
            ("char" | "varchar" | "text", _) => DataType::Text { code_page: self.code_page() },
            ("nchar" | "nvarchar" | "sysname", Some(bytes)) => DataType::WStr { length: bytes / 2 },
            ("nchar" | "nvarchar" | "ntext" | "xml" | "json" | "vector", _) => DataType::NText,
            ("sql_variant", _) => DataType::WStr { length: 8000 },
            ("binary" | "varbinary" | "timestamp", Some(length)) => DataType::Bytes { length },
            _ => DataType::Image,
        }
    }

    fn code_page(&self) -> CodePage {
        let encoding = self.collation.and_then(|collation| EncodingType::LcidBased(collation).resolved_encoding());
        let named = encoding.and_then(|encoding| CodePage::from_name(encoding.name().trim_start_matches("IBM")).ok());
        named.unwrap_or(CodePage::WINDOWS_1252)
    }

    /// What stands in the parentheses after its name.
    fn sizes(&self) -> Option<String> {
        let length = |unit: u32| self.bytes.map_or("max".to_owned(), |bytes| (bytes / unit).max(1).to_string());
        Some(match self.name {
            "char" | "varchar" | "binary" | "varbinary" => length(1),
            "nchar" | "nvarchar" => length(2),
            "decimal" | "numeric" => format!("{},{}", self.precision, self.scale),
            "time" | "datetime2" | "datetimeoffset" => self.scale.to_string(),
            _ => return None,
        })
    }

    /// As CREATE TABLE writes it.
    pub fn sql(&self) -> String {
        self.sizes().map_or_else(|| self.name.to_owned(), |sizes| format!("{}({sizes})", self.name))
    }

    /// A column of this type. A CAST without sizes would cut values to sizes of its own.
    pub fn described(&self, name: &str) -> Described {
        let sql_type = self.sizes().is_none().then(|| self.name.to_owned());
        Described { name: name.to_owned(), data_type: Some(self.data_type()), sql_type }
    }
}

/// The ticks of a `datetime`, to the millisecond as the server shows it.
pub fn from_datetime(value: &SqlDateTime) -> i64 {
    let day = (DAY_ZERO + i64::from(value.days)).clamp(calendar::FIRST_DAY, calendar::LAST_DAY);
    day * DAY + (i64::from(value.time) * 10 + 1) / 3 * MILLISECOND
}

/// The nearest `datetime`, if there is one.
pub fn to_datetime(ticks: i64) -> Option<SqlDateTime> {
    let time = (ticks.rem_euclid(DAY) * 300 + SECOND / 2) / SECOND;
    let day = ticks.div_euclid(DAY) + time / THREE_HUNDREDTHS;
    let value = SqlDateTime { days: (day - DAY_ZERO) as i32, time: (time % THREE_HUNDREDTHS) as u32 };
    (calendar::days(1753, 1, 1)..=calendar::LAST_DAY).contains(&day).then_some(value)
}

/// The days since the year 1, if the server has that day, and the ticks since midnight.
pub fn day_and_time(ticks: i64) -> Option<(u32, u64)> {
    let day = Some(ticks.div_euclid(DAY)).filter(|&day| day <= calendar::LAST_DAY)?;
    Some((u32::try_from(day - calendar::FIRST_DAY).ok()?, ticks.rem_euclid(DAY) as u64))
}

//! Values as the parameters of a statement.

use mssql_tds::datatypes::column_values::{SqlDate, SqlDateTime2, SqlDateTimeOffset, SqlMoney, SqlTime};
use mssql_tds::datatypes::decoder::DecimalParts;
use mssql_tds::datatypes::sql_string::{EncodingType, SqlString};
use mssql_tds::datatypes::sqltypes::SqlType;
use mssql_tds::message::parameters::rpc_parameters::{RpcParameter, RpcTypeMetadata, StatusFlags};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_types::calendar::{self, DAY};
use rowmill_types::{Column, DataType};

use super::types;
use crate::codes;

/// The most bytes of a type that is not `max`.
const SHORT: u16 = 8000;

/// The marker of the parameter at a position.
pub fn marker(position: usize) -> String {
    format!("@P{}", position + 1)
}

/// A column of values for one parameter, with a type that holds them all.
pub struct Binding<'a> {
    column: &'a Column,
    /// The type that is sent: the column's own, or a wider one.
    sent: DataType,
    is_output: bool,
}

impl<'a> Binding<'a> {
    /// Binds a column. An output has room for whatever the statement gives it.
    pub fn new(column: &'a Column, is_output: bool) -> Self {
        use DataType::*;
        let fits = |unit: usize| !is_output && column.texts().is_none_or(|own| own.longest() * unit <= SHORT.into());
        let is_ascii = || column.texts().is_none_or(|texts| texts.iter().all(<[u8]>::is_ascii));
        let sent = match column.data_type() {
            I1 => I2,
            UI2 => I4,
            UI4 => I8,
            // Compared with an `nvarchar`, a `varchar` column cannot use its index. ASCII is in every code page.
            own @ Str { .. } if fits(1) && is_ascii() => own,
            own if own.is_text() || own == Null => {
                if fits(2) {
                    DataType::STRING
                } else {
                    NText
                }
            }
            own if own.is_binary() => {
                if fits(1) {
                    Bytes { length: SHORT.into() }
                } else {
                    Image
                }
            }
            // A `datetime` of .003 seconds equals no `datetime2`, so it must go back as what it was.
            Date | DbTimestamp | FileTime if are_datetimes(column) => DbTimestamp,
            Date | DbTimestamp | FileTime => DbTimestamp2 { scale: 7 },
            own => own,
        };
        Self { column, sent, is_output }
    }

    /// Its type, as a declaration writes it.
    pub fn declaration(&self) -> String {
        use DataType::*;
        let scale = self.sent.scale();
        match self.sent {
            Bool => "bit".into(),
            UI1 => "tinyint".into(),
            I2 => "smallint".into(),
            I4 => "int".into(),
            I8 => "bigint".into(),
            R4 => "real".into(),
            R8 => "float".into(),
            Cy => "money".into(),
            UI8 | Decimal { .. } | Numeric { .. } => format!("numeric({},{scale})", self.precision()),
            DbDate => "date".into(),
            DbTime | DbTime2 { .. } => format!("time({scale})"),
            DbTimestamp => "datetime".into(),
            DbTimestamp2 { .. } => format!("datetime2({scale})"),
            DbTimestampOffset { .. } => format!("datetimeoffset({scale})"),
            Guid => "uniqueidentifier".into(),
            Bytes { .. } => "varbinary(8000)".into(),
            Image => "varbinary(max)".into(),
            Str { .. } => "varchar(8000)".into(),
            WStr { .. } => "nvarchar(4000)".into(),
            _ => "nvarchar(max)".into(),
        }
    }

    fn precision(&self) -> u8 {
        self.sent.precision().unwrap_or(38)
    }

    /// The parameter for one row.
    pub fn parameter(&self, row: usize, name: Option<String>) -> Result<RpcParameter> {
        let flags = if self.is_output { StatusFlags::BY_REF_VALUE } else { StatusFlags::NONE };
        let value = self.value(row).ok_or_else(|| {
            let message = format!("{} does not fit SQL Server's {}", self.column.quote(row), self.declaration());
            Diagnostic::error(codes::REFUSED_ROW, message)
        })?;
        // A NULL would otherwise have the driver's sizes, and not those of the other rows.
        let sizes = RpcTypeMetadata { precision: self.sent.precision(), scale: Some(self.sent.scale()) };
        Ok(RpcParameter::new(name, flags, value).with_type_metadata(sizes))
    }

    /// The value of a row, unless the server's type has none like it.
    fn value(&self, row: usize) -> Option<SqlType> {
        use DataType::*;
        fn checked<A, B>(value: Option<A>, convert: impl FnOnce(A) -> Option<B>) -> Option<Option<B>> {
            value.map_or(Some(None), |value| convert(value).map(Some))
        }
        let (column, scale) = (Some(self.column).filter(|column| !column.is_null(row)), self.sent.scale());
        let int = column.and_then(|column| column.slice::<i64>()).map(|values| values[row]);
        let wide = column.and_then(|column| column.slice::<i128>()).map(|values| values[row]);
        let float = column.and_then(|column| column.slice::<f64>()).map(|values| values[row]);
        let texts = column.and_then(Column::texts);
        let bytes = || texts.map(|texts| texts.get(row).to_vec());
        let text = || texts.map(|texts| SqlString::from_utf8_string(texts.str(row).to_owned()));
        let time = |ticks: u64| SqlTime { time_nanoseconds: ticks, scale };
        let timestamp =
            |ticks| types::day_and_time(ticks).map(|(days, ticks)| SqlDateTime2 { days, time: time(ticks) });
        Some(match self.sent {
            Bool => SqlType::Bit(int.map(|value| value != 0)),
            UI1 => SqlType::TinyInt(int.map(|value| value as u8)),
            I2 => SqlType::SmallInt(int.map(|value| value as i16)),
            I4 => SqlType::Int(int.map(|value| value as i32)),
            I8 => SqlType::BigInt(int),
            R4 => SqlType::Real(checked(float, |value| value.is_finite().then_some(value as f32))?),
            R8 => SqlType::Float(checked(float, |value| value.is_finite().then_some(value))?),
            Cy => SqlType::Money(int.map(|value| SqlMoney { lsb_part: value as i32, msb_part: (value >> 32) as i32 })),
            UI8 | Decimal { .. } | Numeric { .. } => {
                let parts = |value: i128| DecimalParts::new(value >= 0, self.precision(), scale, value.unsigned_abs());
                SqlType::Numeric(wide.or(int.map(i128::from)).map(parts))
            }
            DbDate => SqlType::Date(checked(int, |day| SqlDate::create(types::day_and_time(day * DAY)?.0).ok())?),
            DbTime | DbTime2 { .. } => SqlType::Time(int.map(|ticks| time(ticks as u64))),
            DbTimestamp => SqlType::DateTime(checked(int, types::to_datetime)?),
            DbTimestamp2 { .. } => SqlType::DateTime2(checked(int, timestamp)?),
            DbTimestampOffset { .. } => {
                SqlType::DateTimeOffset(checked(wide.map(calendar::unzoned), |(utc, offset)| {
                    Some(SqlDateTimeOffset { datetime2: timestamp(utc)?, offset })
                })?)
            }
            Guid => SqlType::Uuid(wide.map(|value| uuid::Uuid::from_u128(value as u128))),
            Bytes { .. } => SqlType::VarBinary(bytes(), SHORT),
            Image => SqlType::VarBinaryMax(bytes()),
            Str { .. } => SqlType::Varchar(bytes().map(|ascii| SqlString::new(ascii, EncodingType::Utf8)), SHORT),
            WStr { .. } => SqlType::NVarchar(text(), SHORT / 2),
            _ => SqlType::NVarcharMax(text()),
        })
    }
}

/// Whether a `datetime` holds each of these timestamps exactly.
fn are_datetimes(column: &Column) -> bool {
    let is_exact = |ticks| types::to_datetime(ticks).is_some_and(|value| types::from_datetime(&value) == ticks);
    let mut rows = column.slice::<i64>().unwrap_or_default().iter().enumerate();
    rows.all(|(row, &ticks)| column.is_null(row) || is_exact(ticks))
}

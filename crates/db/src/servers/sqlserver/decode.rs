//! Takes values from the driver's read buffer straight into columns.

use std::borrow::Cow;

use mssql_tds::datatypes::column_values::{
    SqlDate, SqlDateTime, SqlDateTime2, SqlDateTimeOffset, SqlMoney, SqlSmallDateTime, SqlSmallMoney, SqlTime, SqlXml,
};
use mssql_tds::datatypes::decoder::DecimalParts;
use mssql_tds::datatypes::row_writer::RowWriter;
use mssql_tds::datatypes::sql_json::SqlJson;
use mssql_tds::datatypes::sql_string::EncodingType;
use mssql_tds::datatypes::sql_vector::SqlVector;
use mssql_tds::encoding_rs::mem::convert_utf16_to_utf8;
use mssql_tds::query::metadata::ColumnMetadata;
use rowmill_types::calendar::{self, DAY, FIRST_DAY, LAST_DAY, MINUTE};
use rowmill_types::{Column, Conventions, DataType, Printer};

use super::types::{self, DAY_ZERO, ServerType};
use crate::{ColumnBuilder, Rows};

/// The rows of a result in the making.
pub struct Decoder {
    /// Each column, and whether it is a `sql_variant`, whose values of any type become text.
    columns: Vec<(ColumnBuilder, bool)>,
    rows: usize,
    /// The bytes of the text and binary values.
    bytes: usize,
    units: Vec<u16>,
    utf8: Vec<u8>,
}

impl Decoder {
    /// A decoder for rows of these columns.
    pub fn new(columns: &[ColumnMetadata]) -> Self {
        let column = |own: ServerType| (ColumnBuilder::new(own.data_type()), own.name == "sql_variant");
        let columns = columns.iter().map(ServerType::of).map(column).collect();
        Self { columns, rows: 0, bytes: 0, units: Vec::new(), utf8: Vec::new() }
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        self.bytes + self.rows * self.columns.len() * 8
    }

    /// The rows so far.
    pub fn finish(&mut self) -> Rows {
        self.bytes = 0;
        let columns = self.columns.iter_mut().map(|(column, _)| column.finish()).collect();
        Rows { columns, len: std::mem::take(&mut self.rows) }
    }

    /// Adds a value of this type, which is its column's unless that is a variant.
    #[inline]
    fn put(&mut self, column: usize, data_type: DataType, add: impl FnOnce(&mut ColumnBuilder)) {
        match &mut self.columns[column] {
            (builder, false) => add(builder),
            (builder, true) => {
                let mut value = ColumnBuilder::new(data_type);
                add(&mut value);
                put_printed(builder, &value.finish());
            }
        }
    }

    #[inline]
    fn int(&mut self, column: usize, data_type: DataType, value: impl Into<i64>) {
        self.put(column, data_type, |builder| builder.int(value.into()));
    }

    fn text(&mut self, column: usize, utf8: &[u8]) {
        self.bytes += utf8.len();
        self.columns[column].0.bytes(utf8);
    }

    fn utf16(&mut self, column: usize, bytes: &[u8]) {
        self.units.clear();
        self.units.extend(bytes.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)));
        self.utf8.resize(self.utf8.len().max(self.units.len() * 3), 0);
        let len = convert_utf16_to_utf8(&self.units, &mut self.utf8);
        self.bytes += len;
        self.columns[column].0.bytes(&self.utf8[..len]);
    }
}

#[cold]
fn put_printed(builder: &mut ColumnBuilder, value: &Column) {
    builder.bytes(Printer::new(Conventions::CONVENTIONAL).texts(value).get(0));
}

/// The driver's `time_nanoseconds` are ticks of 100 ns.
fn ticks(time: &SqlTime) -> i64 {
    time.time_nanoseconds.min(DAY as u64 - 1) as i64
}

fn day(since_year_one: u32) -> i64 {
    (FIRST_DAY + i64::from(since_year_one)).min(LAST_DAY)
}

fn timestamp(value: &SqlDateTime2) -> i64 {
    day(value.days) * DAY + ticks(&value.time)
}

impl RowWriter for Decoder {
    fn write_null(&mut self, column: usize) {
        self.columns[column].0.null();
    }

    fn write_bool(&mut self, column: usize, value: bool) {
        self.int(column, DataType::Bool, value);
    }

    fn write_u8(&mut self, column: usize, value: u8) {
        self.int(column, DataType::UI1, value);
    }

    fn write_i16(&mut self, column: usize, value: i16) {
        self.int(column, DataType::I2, value);
    }

    fn write_i32(&mut self, column: usize, value: i32) {
        self.int(column, DataType::I4, value);
    }

    fn write_i64(&mut self, column: usize, value: i64) {
        self.int(column, DataType::I8, value);
    }

    fn write_f32(&mut self, column: usize, value: f32) {
        self.put(column, DataType::R4, |builder| builder.float(value.into()));
    }

    fn write_f64(&mut self, column: usize, value: f64) {
        self.put(column, DataType::R8, |builder| builder.float(value));
    }

    fn write_string(&mut self, column: usize, bytes: Cow<'_, [u8]>, encoding: EncodingType) {
        if encoding == EncodingType::Utf16 {
            self.utf16(column, &bytes);
        } else if bytes.is_ascii() {
            self.text(column, &bytes);
        } else {
            let decoded = encoding.resolved_encoding().map(|encoding| encoding.decode_without_bom_handling(&bytes).0);
            self.text(column, decoded.unwrap_or_else(|| String::from_utf8_lossy(&bytes)).as_bytes());
        }
    }

    fn write_bytes(&mut self, column: usize, bytes: Cow<'_, [u8]>) {
        self.bytes += bytes.len();
        self.put(column, DataType::Bytes { length: DataType::UNLIMITED }, |builder| builder.bytes(&bytes));
    }

    fn write_decimal(&mut self, column: usize, value: DecimalParts) {
        let magnitude = value.magnitude() as i128;
        let number = if value.is_positive { magnitude } else { magnitude.wrapping_neg() };
        self.put(column, DataType::Numeric { precision: 38, scale: value.scale }, |builder| builder.wide(number));
    }

    fn write_numeric(&mut self, column: usize, value: DecimalParts) {
        self.write_decimal(column, value);
    }

    fn write_date(&mut self, column: usize, value: SqlDate) {
        self.int(column, DataType::DbDate, day(value.get_days()));
    }

    fn write_time(&mut self, column: usize, value: SqlTime) {
        self.int(column, DataType::DbTime2 { scale: value.scale }, ticks(&value));
    }

    fn write_datetime(&mut self, column: usize, value: SqlDateTime) {
        self.int(column, DataType::DbTimestamp, types::from_datetime(&value));
    }

    fn write_smalldatetime(&mut self, column: usize, value: SqlSmallDateTime) {
        let ticks = (DAY_ZERO + i64::from(value.days)) * DAY + i64::from(value.time) * MINUTE;
        self.int(column, DataType::DbTimestamp, ticks);
    }

    fn write_datetime2(&mut self, column: usize, value: SqlDateTime2) {
        self.int(column, DataType::DbTimestamp2 { scale: value.time.scale }, timestamp(&value));
    }

    fn write_datetimeoffset(&mut self, column: usize, value: SqlDateTimeOffset) {
        let zoned = calendar::zoned(timestamp(&value.datetime2), value.offset);
        let data_type = DataType::DbTimestampOffset { scale: value.datetime2.time.scale };
        self.put(column, data_type, |builder| builder.wide(zoned));
    }

    fn write_money(&mut self, column: usize, value: SqlMoney) {
        self.int(column, DataType::Cy, i64::from(value.msb_part) << 32 | i64::from(value.lsb_part as u32));
    }

    fn write_smallmoney(&mut self, column: usize, value: SqlSmallMoney) {
        self.int(column, DataType::Cy, value.int_val);
    }

    fn write_uuid(&mut self, column: usize, value: uuid::Uuid) {
        self.put(column, DataType::Guid, |builder| builder.wide(value.as_u128() as i128));
    }

    fn write_xml(&mut self, column: usize, value: SqlXml) {
        self.utf16(column, value.bytes.strip_prefix(&[0xFF, 0xFE]).unwrap_or(&value.bytes));
    }

    fn write_json(&mut self, column: usize, value: SqlJson) {
        self.write_string(column, value.bytes.into(), EncodingType::Utf8);
    }

    fn write_vector(&mut self, column: usize, value: SqlVector) {
        self.text(column, format!("{:?}", value.as_f32().unwrap_or_default()).as_bytes());
    }

    fn end_row(&mut self) {
        self.rows += 1;
    }
}

//! The type map.

use rowmill_types::DataType;
use rowmill_types::calendar::{self, DAY};
use tokio_postgres::Column;
use tokio_postgres::types::{Kind, Type};

use crate::Described;

/// The day from which the server counts, and its first tick.
pub const EPOCH_DAY: i64 = calendar::days(2000, 1, 1);
pub const EPOCH: i64 = EPOCH_DAY * DAY;

/// Our type for one of the server's with this modifier. Whatever has no counterpart is text, but for a number
/// of no stated scale, which has no one type.
pub fn data_type(oid: u32, modifier: i32) -> Option<DataType> {
    let scale = u8::try_from(modifier).unwrap_or(6);
    let size = u32::try_from(modifier - 4).ok();
    Some(match Type::from_oid(oid).unwrap_or(Type::TEXT) {
        Type::BOOL => DataType::Bool,
        Type::INT2 => DataType::I2,
        Type::INT4 => DataType::I4,
        Type::INT8 => DataType::I8,
        Type::FLOAT4 => DataType::R4,
        Type::FLOAT8 => DataType::R8,
        Type::NUMERIC => {
            let (precision, scale) = size.map(|size| (size >> 16, size & 0xffff))?;
            (scale <= precision && precision <= 38)
                .then_some(DataType::Numeric { precision: precision as u8, scale: scale as u8 })?
        }
        Type::DATE => DataType::DbDate,
        Type::TIME => DataType::DbTime2 { scale },
        Type::TIMESTAMP => DataType::DbTimestamp2 { scale },
        Type::TIMESTAMPTZ => DataType::DbTimestampOffset { scale },
        Type::UUID => DataType::Guid,
        Type::BYTEA => DataType::Bytes { length: DataType::UNLIMITED },
        Type::VARCHAR | Type::BPCHAR => DataType::WStr { length: size.unwrap_or(DataType::UNLIMITED) },
        _ => DataType::STRING,
    })
}

/// How many bytes stand before the text in the binary form of a type, if that form is its text.
pub fn text_offset(sql_type: &Type) -> Option<usize> {
    let is_text = matches!(*sql_type, Type::TEXT | Type::VARCHAR | Type::BPCHAR | Type::NAME | Type::JSON | Type::XML)
        || matches!(*sql_type, Type::UNKNOWN | Type::VOID)
        || matches!(sql_type.kind(), Kind::Enum(_))
        || sql_type.name() == "citext";
    if *sql_type == Type::JSONB { Some(1) } else { is_text.then_some(0) }
}

/// Whether we can read the binary form of a result's column.
pub fn is_readable(column: &Column) -> bool {
    data_type(column.type_().oid(), column.type_modifier()) != Some(DataType::STRING)
        || text_offset(column.type_()).is_some()
}

pub fn described(column: &Column) -> Described {
    let (own, quote) = (column.type_(), |name| rowmill_tsql::Dialect::PostgreSql.quote(name));
    Described {
        name: column.name().to_owned(),
        data_type: data_type(own.oid(), column.type_modifier()),
        sql_type: Some(format!("{}.{}", quote(own.schema()), quote(own.name()))),
    }
}

/// The type of a parameter. Text, Booleans and NULL are left for the server to work out from their place.
pub fn of_parameter(data_type: DataType) -> Type {
    match data_type {
        DataType::I1 | DataType::UI1 | DataType::I2 | DataType::UI2 | DataType::I4 => Type::INT4,
        DataType::UI4 | DataType::I8 => Type::INT8,
        DataType::R4 => Type::FLOAT4,
        DataType::R8 => Type::FLOAT8,
        DataType::DbDate => Type::DATE,
        DataType::DbTimestampOffset { .. } => Type::TIMESTAMPTZ,
        DataType::Guid => Type::UUID,
        _ if data_type.is_exact() => Type::NUMERIC,
        _ if data_type.has_date() => Type::TIMESTAMP,
        _ if data_type.is_temporal() => Type::TIME,
        _ if data_type.is_binary() => Type::BYTEA,
        _ => Type::UNKNOWN,
    }
}

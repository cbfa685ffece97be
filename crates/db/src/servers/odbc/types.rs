//! The type map, from what a driver reports of a column.

use odbc_api::sys::SqlDataType as Kind;
use rowmill_tsql::Dialect;
use rowmill_types::{DataType, Sizes};

use super::buffer::Form;
use crate::Described;

/// SQL Server's `time` and `datetimeoffset`.
const TIME2: Kind = Kind(-154);
const TIMESTAMP_OFFSET: Kind = Kind(-155);

/// The longest declared length that gets a slot in a block of rows.
const LONGEST_SLOT: u32 = 4000;

/// What a driver says of a column.
pub struct Reported {
    pub name: String,
    pub type_name: String,
    pub kind: Kind,
    pub size: usize,
    pub digits: i16,
    pub is_unsigned: bool,
    /// Whether a counter fills it.
    pub counts: bool,
}

impl Reported {
    /// Our type for it, unless the driver does not know of one that holds all its values.
    pub fn data_type(&self, dialect: Dialect) -> Option<DataType> {
        let (name, is_postgresql) = (self.type_name.to_ascii_lowercase(), dialect == Dialect::PostgreSql);
        let size = u32::try_from(self.size).ok().filter(|size| (1..1 << 30).contains(size));
        // psqlODBC makes up a length of 255 for text that has none, and (28,6) for a number.
        let is_made_up = is_postgresql && (size == Some(255) || !matches!(&*name, "varchar" | "bpchar" | "char"));
        let length = size.filter(|_| !is_made_up).unwrap_or(DataType::UNLIMITED);
        let scale = if is_postgresql { 6 } else { self.digits.clamp(0, 7) as u8 };
        let signed = |signed, unsigned| if self.is_unsigned { unsigned } else { signed };
        Some(match self.kind {
            _ if is_postgresql && name == "bool" => DataType::Bool,
            _ if is_postgresql && name == "timestamptz" => DataType::DbTimestampOffset { scale },
            Kind::NUMERIC | Kind::DECIMAL if is_postgresql && (self.size, self.digits) == (28, 6) => return None,
            // These are decimals, though their drivers call them floats.
            Kind::FLOAT | Kind::DOUBLE if matches!(&*name, "number" | "decfloat" | "money") => return None,
            Kind::NUMERIC | Kind::DECIMAL => {
                let sizes = Sizes { precision: size?, scale: self.digits.try_into().ok()?, ..Sizes::default() };
                DataType::Numeric { precision: 0, scale: 0 }.sized(sizes).ok()?
            }
            Kind::EXT_BIT => DataType::Bool,
            Kind::EXT_TINY_INT => signed(DataType::I1, DataType::UI1),
            Kind::SMALLINT => signed(DataType::I2, DataType::UI2),
            Kind::INTEGER => signed(DataType::I4, DataType::UI4),
            Kind::EXT_BIG_INT => signed(DataType::I8, DataType::UI8),
            Kind::REAL => DataType::R4,
            Kind::FLOAT | Kind::DOUBLE => DataType::R8,
            Kind::DATE => DataType::DbDate,
            Kind::TIME | TIME2 => DataType::DbTime2 { scale },
            Kind::TIMESTAMP => DataType::DbTimestamp2 { scale },
            TIMESTAMP_OFFSET => DataType::DbTimestampOffset { scale },
            Kind::EXT_GUID => DataType::Guid,
            Kind::EXT_BINARY | Kind::EXT_VAR_BINARY => DataType::Bytes { length },
            Kind::EXT_LONG_VAR_BINARY => DataType::Bytes { length: DataType::UNLIMITED },
            Kind::CHAR | Kind::VARCHAR | Kind::EXT_W_CHAR | Kind::EXT_W_VARCHAR => DataType::WStr { length },
            _ => DataType::STRING,
        })
    }

    pub fn described(&self, dialect: Dialect) -> Described {
        Described { name: self.name.clone(), data_type: self.data_type(dialect), sql_type: None }
    }

    /// Its type as CREATE TABLE would write it.
    pub fn sql_type(&self, dialect: Dialect) -> String {
        let name = &self.type_name;
        match self.data_type(dialect) {
            _ if name.contains(['(', ' ']) => name.clone(),
            Some(DataType::Numeric { precision, scale }) if !name.ends_with("money") => {
                format!("{name}({precision},{scale})")
            }
            Some(DataType::WStr { length } | DataType::Bytes { length }) if length != DataType::UNLIMITED => {
                format!("{name}({length})")
            }
            _ => name.clone(),
        }
    }
}

/// The form in which values of a type cross, and their most bytes in it unless they may be long.
pub fn form(data_type: Option<DataType>) -> (Form, Option<usize>) {
    let Some(data_type) = data_type else { return (Form::Narrow, None) };
    let length = data_type.length().filter(|&length| length <= LONGEST_SLOT).map(|length| length as usize);
    match data_type {
        // A server may count as one character what takes two units.
        _ if data_type.is_text() => (Form::Utf16, length.map(|length| 4 * length)),
        _ if data_type.is_binary() => (Form::Binary, length),
        _ if data_type.is_float() => (Form::Double, Some(8)),
        _ => (Form::Narrow, Some(47)),
    }
}

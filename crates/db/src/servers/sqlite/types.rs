//! The type map. SQLite keeps any value in any column, so the name of the declared type is all there is to go by.

use rowmill_types::{DataType, Sizes};

/// Our type for a declared one, unless that says too little.
pub fn data_type(declared: &str) -> Option<DataType> {
    let declared = declared.to_ascii_uppercase();
    let (name, sizes) = declared.split_once('(').unwrap_or((&declared, ""));
    let mut sizes = sizes.split([',', ')']).map(|size| size.trim().parse::<u32>().ok());
    let (first, second) = (sizes.next().flatten(), sizes.next().flatten());
    let length = first.filter(|&length| length > 0).unwrap_or(DataType::UNLIMITED);
    let scale = first.unwrap_or(7).min(7) as u8;
    Some(match name.trim() {
        "BIT" | "BOOL" | "BOOLEAN" => DataType::Bool,
        "TINYINT" => DataType::UI1,
        "SMALLINT" | "INT2" => DataType::I2,
        "INT" | "INT4" | "MEDIUMINT" => DataType::I4,
        "FLOAT4" => DataType::R4,
        "MONEY" | "SMALLMONEY" => DataType::Cy,
        "DECIMAL" | "DEC" | "NUMERIC" | "NUMBER" | "DECIMAL_TEXT" => {
            let sizes = Sizes { precision: first?, scale: second.unwrap_or(0), ..Sizes::default() };
            DataType::Numeric { precision: 0, scale: 0 }.sized(sizes).ok()?
        }
        "DATE" => DataType::DbDate,
        "TIME" => DataType::DbTime2 { scale },
        "DATETIME" | "DATETIME2" | "SMALLDATETIME" | "TIMESTAMP" => DataType::DbTimestamp2 { scale },
        "DATETIMEOFFSET" | "TIMESTAMPTZ" | "TIMESTAMP WITH TIME ZONE" => DataType::DbTimestampOffset { scale },
        "UNIQUEIDENTIFIER" | "UUID" | "GUID" => DataType::Guid,
        "BINARY" | "VARBINARY" | "IMAGE" | "BYTEA" => DataType::Bytes { length },
        name => match Affinity::of(name) {
            Affinity::Integer => DataType::I8,
            Affinity::Text => DataType::WStr { length },
            Affinity::Real => DataType::R8,
            Affinity::Blob if !name.is_empty() => DataType::Bytes { length },
            Affinity::Blob | Affinity::Numeric => return None,
        },
    })
}

/// What SQLite turns a column's values into, where it can.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Affinity {
    Integer,
    Text,
    /// It leaves them as they are.
    Blob,
    Real,
    Numeric,
}

impl Affinity {
    /// That of a declared type, by SQLite's rules.
    pub fn of(declared: &str) -> Self {
        let declared = declared.to_ascii_uppercase();
        let has = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
        match () {
            () if has(&["INT"]) => Self::Integer,
            () if has(&["CHAR", "CLOB", "TEXT"]) => Self::Text,
            () if has(&["BLOB"]) || declared.is_empty() => Self::Blob,
            () if has(&["REAL", "FLOA", "DOUB"]) => Self::Real,
            () => Self::Numeric,
        }
    }

    /// Whether the text of a decimal would lose digits in it, though it does not ask for floats.
    pub fn rounds_decimals(self) -> bool {
        matches!(self, Self::Integer | Self::Numeric)
    }
}

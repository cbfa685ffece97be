//! How each SSIS type is stored in Parquet, and what each Parquet type means in SSIS.

use parquet::basic::{ConvertedType, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::schema::types::Type;
use rowmill_model::components::Timestamps;
use rowmill_types::{DataType, Sizes};

/// How values are laid out in a page, and how they order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Boolean,
    Int32,
    UInt32,
    Int64,
    UInt64,
    Float,
    Double,
    /// Sixteen bytes with a sign, the highest first.
    Decimal,
    Uuid,
    /// A length in four bytes, and then that many.
    Bytes,
}

/// How one SSIS type is stored.
#[derive(Debug, Clone)]
pub struct Mapping {
    pub form: Form,
    logical: Option<LogicalType>,
}

impl Mapping {
    pub fn of(data_type: DataType, timestamps: Timestamps) -> Self {
        use DataType::*;
        let integer = |form, bits| (form, Some(LogicalType::integer(bits, !data_type.is_unsigned())));
        let timestamp = |unit| (Form::Int64, Some(LogicalType::timestamp(false, unit)));
        let text = (Form::Bytes, Some(LogicalType::String));
        let (form, logical) = match data_type {
            Null => (Form::Int32, Some(LogicalType::Unknown)),
            Bool => (Form::Boolean, None),
            I1 => integer(Form::Int32, 8),
            I2 => integer(Form::Int32, 16),
            I4 => (Form::Int32, None),
            I8 => (Form::Int64, None),
            UI1 => integer(Form::UInt32, 8),
            UI2 => integer(Form::UInt32, 16),
            UI4 => integer(Form::UInt32, 32),
            UI8 => integer(Form::UInt64, 64),
            R4 => (Form::Float, None),
            R8 => (Form::Double, None),
            Cy | Decimal { .. } | Numeric { .. } => {
                let precision = data_type.precision().unwrap_or_default();
                let form = match precision {
                    ..=9 => Form::Int32,
                    10..=18 => Form::Int64,
                    _ => Form::Decimal,
                };
                (form, Some(LogicalType::decimal(data_type.scale().into(), precision.into())))
            }
            DbDate => (Form::Int32, Some(LogicalType::Date)),
            DbTime2 { scale: 7 } => (Form::Int64, Some(LogicalType::time(false, TimeUnit::NANOS))),
            DbTime | DbTime2 { .. } => (Form::Int64, Some(LogicalType::time(false, TimeUnit::MICROS))),
            DbTimestamp2 { scale: 7 } if timestamps == Timestamps::Nanos => timestamp(TimeUnit::NANOS),
            DbTimestamp2 { scale: 7 } if timestamps == Timestamps::Text => text,
            Date | DbTimestamp | DbTimestamp2 { .. } | FileTime => timestamp(TimeUnit::MICROS),
            // No Parquet type keeps an offset.
            DbTimestampOffset { .. } => text,
            Guid => (Form::Uuid, Some(LogicalType::Uuid)),
            Bytes { .. } | Image => (Form::Bytes, None),
            Str { .. } | WStr { .. } | Text { .. } | NText => text,
        };
        Self { form, logical }
    }

    /// What a time or a timestamp counts.
    pub fn unit(&self) -> Option<TimeUnit> {
        match &self.logical {
            Some(LogicalType::Time(time) | LogicalType::Timestamp(time)) => Some(time.unit),
            _ => None,
        }
    }

    /// A column of this type in a file's schema.
    pub fn column(&self, name: &str) -> parquet::errors::Result<Type> {
        let of = |physical| Type::primitive_type_builder(name, physical).with_repetition(Repetition::OPTIONAL);
        let mut column = match self.form {
            Form::Boolean => of(Physical::BOOLEAN),
            Form::Int32 | Form::UInt32 => of(Physical::INT32),
            Form::Int64 | Form::UInt64 => of(Physical::INT64),
            Form::Float => of(Physical::FLOAT),
            Form::Double => of(Physical::DOUBLE),
            Form::Decimal | Form::Uuid => of(Physical::FIXED_LEN_BYTE_ARRAY).with_length(16),
            Form::Bytes => of(Physical::BYTE_ARRAY),
        };
        if let Some(LogicalType::Decimal(decimal)) = &self.logical {
            column = column.with_precision(decimal.precision).with_scale(decimal.scale);
        }
        column.with_logical_type(self.logical.clone()).build()
    }

    /// What a reader takes a column of this type for.
    pub fn meaning(&self) -> Option<Meaning> {
        Meaning::of(&self.column("").ok()?).ok()
    }
}

/// What the values of a Parquet column stand for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Meaning {
    /// The nearest SSIS type.
    pub data_type: DataType,
    /// What a time or a timestamp counts.
    pub unit: Option<TimeUnit>,
}

impl Meaning {
    /// The meaning of a top-level column, or else what it is that SSIS has no type for.
    pub fn of(column: &Type) -> Result<Self, String> {
        use DataType::*;
        let info = column.get_basic_info();
        if column.is_group() || (info.has_repetition() && info.repetition() == Repetition::REPEATED) {
            return Err("nested: a list, a map or a struct".into());
        }
        let timed = |unit, of_scale: fn(u8) -> DataType| {
            let scale = match unit {
                TimeUnit::MILLIS => 3,
                TimeUnit::MICROS => 6,
                TimeUnit::NANOS => 7,
            };
            Ok(Self { data_type: of_scale(scale), unit: Some(unit) })
        };
        let data_type = match (logical_type(column), column.get_physical_type()) {
            (Some(LogicalType::Unknown), _) => Null,
            (Some(LogicalType::String | LogicalType::Enum | LogicalType::Json), _) => DataType::STRING,
            (Some(LogicalType::Uuid), _) => Guid,
            (Some(LogicalType::Date), _) => DbDate,
            (Some(LogicalType::Time(time)), _) => return timed(time.unit, |scale| DbTime2 { scale }),
            (Some(LogicalType::Timestamp(time)), _) if time.is_adjusted_to_u_t_c => {
                return timed(time.unit, |scale| DbTimestampOffset { scale });
            }
            (Some(LogicalType::Timestamp(time)), _) => return timed(time.unit, |scale| DbTimestamp2 { scale }),
            (Some(LogicalType::Decimal(decimal)), _) => {
                let (precision, scale) = (decimal.precision as u32, decimal.scale as u32);
                let sized = Numeric { precision: 1, scale: 0 }.sized(Sizes { precision, scale, ..Sizes::default() });
                sized.map_err(|_| format!("a decimal of {precision} digits"))?
            }
            (Some(LogicalType::Integer(integer)), _) => {
                let sizes = if integer.is_signed { [I1, I2, I4, I8] } else { [UI1, UI2, UI4, UI8] };
                sizes[[8, 16, 32].iter().position(|&bits| bits == integer.bit_width).unwrap_or(3)]
            }
            (Some(LogicalType::Float16), _) => return Err("a 16-bit float".into()),
            _ if info.converted_type() == ConvertedType::INTERVAL => return Err("an interval".into()),
            (_, Physical::BOOLEAN) => Bool,
            (_, Physical::INT32) => I4,
            (_, Physical::INT64) => I8,
            (_, Physical::INT96) => return timed(TimeUnit::NANOS, |scale| DbTimestamp2 { scale }),
            (_, Physical::FLOAT) => R4,
            (_, Physical::DOUBLE) => R8,
            (_, Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Bytes { length: DataType::UNLIMITED },
        };
        Ok(Self { data_type, unit: None })
    }
}

/// A column's logical type, which older writers give only as a converted type.
fn logical_type(column: &Type) -> Option<LogicalType> {
    use ConvertedType::*;
    let info = column.get_basic_info();
    info.logical_type_ref().cloned().or_else(|| {
        Some(match info.converted_type() {
            UTF8 | ENUM | JSON => LogicalType::String,
            DECIMAL => LogicalType::decimal(column.get_scale(), column.get_precision()),
            DATE => LogicalType::Date,
            TIME_MILLIS => LogicalType::time(true, TimeUnit::MILLIS),
            TIME_MICROS => LogicalType::time(true, TimeUnit::MICROS),
            TIMESTAMP_MILLIS => LogicalType::timestamp(true, TimeUnit::MILLIS),
            TIMESTAMP_MICROS => LogicalType::timestamp(true, TimeUnit::MICROS),
            INT_8 => LogicalType::integer(8, true),
            INT_16 => LogicalType::integer(16, true),
            UINT_8 => LogicalType::integer(8, false),
            UINT_16 => LogicalType::integer(16, false),
            UINT_32 => LogicalType::integer(32, false),
            UINT_64 => LogicalType::integer(64, false),
            _ => return None,
        })
    })
}

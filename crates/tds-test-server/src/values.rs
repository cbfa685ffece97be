//! Values in their types, and as SQLite keeps them.

use jiff::civil::{Date, Time};
use jiff::{SignedDuration, Span};
use rusqlite::types::{Value, ValueRef};

use crate::types::{Family, Type};
use crate::{Result, Stop};

/// Ticks of 100 ns.
pub const SECOND: i64 = 10_000_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const DAY: i64 = 86_400 * SECOND;
/// 1900-01-01, in days since the year 1.
pub const DAY_ZERO: i64 = 693_595;
const FIRST_DAY: Date = jiff::civil::date(1, 1, 1);

/// A value that suits its type.
#[derive(Debug, Clone, PartialEq)]
pub enum Typed {
    Null,
    /// A number without its point.
    Exact(i128),
    Float(f64),
    /// Ticks since the year 1 in UTC, and an offset in minutes.
    Moment(i64, i16),
    Text(String),
    Bytes(Vec<u8>),
}

impl Typed {
    /// Converts a value as an assignment does.
    pub fn new(value: ValueRef, kind: Type) -> Result<Self> {
        let text = match value {
            ValueRef::Null => return Ok(Self::Null),
            ValueRef::Integer(number) if kind.family == Family::Exact && kind.scale == 0 => {
                return Self::Exact(number.into()).fitted(kind);
            }
            ValueRef::Integer(number) if kind.family == Family::Variant => return Ok(Self::Exact(number.into())),
            ValueRef::Real(number) if matches!(kind.family, Family::Float | Family::Variant) => {
                return Ok(Self::Float(number));
            }
            ValueRef::Blob(bytes) | ValueRef::Text(bytes) if kind.family == Family::Binary => {
                return Self::Bytes(bytes.to_vec()).fitted(kind);
            }
            ValueRef::Integer(number) => number.to_string(),
            ValueRef::Real(number) => number.to_string(),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        };
        let typed = match kind.family {
            Family::Exact if kind.name == "bit" && text.eq_ignore_ascii_case("true") => Some(Self::Exact(1)),
            Family::Exact if kind.name == "bit" && text.eq_ignore_ascii_case("false") => Some(Self::Exact(0)),
            Family::Exact => scaled(&text, kind.scale).map(Self::Exact),
            Family::Float => text.trim().parse().ok().map(Self::Float),
            Family::Moment => moment(&text).map(|(ticks, offset)| match kind.name {
                "datetimeoffset" => Self::Moment(ticks, offset),
                _ => Self::Moment(ticks + i64::from(offset) * MINUTE, 0),
            }),
            Family::Guid => text.parse::<uuid::Uuid>().ok().map(|id| Self::Text(format!("{id:X}"))),
            Family::Binary => None,
            Family::Narrow | Family::Wide | Family::Variant => Some(Self::Text(text.clone())),
        };
        let failed = || Stop::Error(245, format!("Conversion failed when converting the value '{text}' to {kind}."));
        typed.ok_or_else(failed)?.fitted(kind)
    }

    /// Rounds or pads a value to its type's sizes, unless it exceeds them.
    pub fn fitted(self, kind: Type) -> Result<Self> {
        let too_long = || Err(Stop::Error(8152, "String or binary data would be truncated.".to_owned()));
        let nearest = |ticks: i64, unit: i64| (ticks + unit / 2) / unit * unit;
        let is_padded = !kind.name.contains("var");
        Ok(match self {
            Self::Exact(number) if kind.name == "bit" => Self::Exact((number != 0).into()),
            Self::Exact(number) if kind.family == Family::Exact => {
                let fits = match kind.name {
                    "tinyint" => u8::try_from(number).is_ok(),
                    _ if kind.is_decimal() => number.unsigned_abs() < 10_u128.pow(kind.precision.into()),
                    _ => matches!(number >> (8 * kind.width - 1), 0 | -1),
                };
                let overflow = || Stop::Error(8115, format!("Arithmetic overflow error converting to {kind}."));
                fits.then_some(self).ok_or_else(overflow)?
            }
            Self::Moment(ticks, offset) => Self::Moment(
                match kind.name {
                    "date" => ticks / DAY * DAY,
                    "smalldatetime" => nearest(ticks, MINUTE),
                    "time" => nearest(ticks, 10_i64.pow(7 - u32::from(kind.scale))) % DAY,
                    _ => nearest(ticks, 10_i64.pow(7 - u32::from(kind.scale))),
                },
                offset,
            ),
            Self::Text(text) if kind.has_length() && kind.width > 0 => {
                let room = (kind.width / kind.unit()).checked_sub(text.encode_utf16().count());
                let Some(room) = room else { return too_long() };
                Self::Text(if is_padded { text + &" ".repeat(room) } else { text })
            }
            Self::Bytes(bytes) if kind.width > 0 && bytes.len() > kind.width => return too_long(),
            Self::Bytes(mut bytes) if kind.width > 0 && is_padded => {
                bytes.resize(kind.width, 0);
                Self::Bytes(bytes)
            }
            other => other,
        })
    }

    /// As SQLite keeps it.
    pub fn stored(self, kind: Type) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Exact(number) if kind.scale == 0 && !kind.is_long() => Value::Integer(number as i64),
            Self::Exact(number) => {
                let digits = format!("{:01$}", number.unsigned_abs(), usize::from(kind.scale) + 1);
                let (whole, fraction) = digits.split_at(digits.len() - usize::from(kind.scale));
                let text = format!("{}{whole}.{fraction}", if number < 0 { "-" } else { "" });
                let short = text.parse().ok().filter(|_| !kind.is_long());
                short.map_or_else(|| Value::Text(text.trim_end_matches('.').to_owned()), Value::Real)
            }
            Self::Float(number) => Value::Real(number),
            Self::Moment(ticks, offset) => {
                let local = ticks + i64::from(offset) * MINUTE;
                let day = FIRST_DAY.saturating_add(Span::new().days(local / DAY));
                let time = Time::MIN.wrapping_add(SignedDuration::from_nanos(local % DAY * 100));
                let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs());
                Value::Text(match kind.name {
                    "date" => day.to_string(),
                    "time" => time.to_string(),
                    "datetimeoffset" => format!("{day} {time} {sign}{:02}:{:02}", minutes / 60, minutes % 60),
                    _ => format!("{day} {time}"),
                })
            }
            Self::Text(text) => Value::Text(text),
            Self::Bytes(bytes) => Value::Blob(bytes),
        }
    }
}

/// A value in a type, as SQLite keeps it.
pub fn convert(value: ValueRef, kind: Type) -> Result<Value> {
    Typed::new(value, kind).map(|typed| typed.stored(kind))
}

/// A decimal number times ten to the power of `scale`, rounded.
pub fn scaled(text: &str, scale: u8) -> Option<i128> {
    let (digits, exponent) = text.trim().split_once(['e', 'E']).unwrap_or((text.trim(), "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let shift = exponent.parse::<i32>().ok()? + i32::from(scale) - fraction.len() as i32;
    let number: i128 = format!("{whole}{fraction}").parse().ok()?;
    match 10_i128.checked_pow(shift.unsigned_abs()) {
        power if shift >= 0 => number.checked_mul(power?),
        Some(power) => Some(number / power + number % power / (power / 2)),
        None => Some(0),
    }
}

/// The ticks in UTC and the offset of a date, a time, or both, in ISO form.
pub fn moment(text: &str) -> Option<(i64, i16)> {
    let (mut ticks, mut offset) = (DAY_ZERO * DAY, 0);
    for part in text.trim().split([' ', 'T']) {
        if let Some(size) = part.strip_prefix(['+', '-']) {
            let size: Time = size.parse().ok()?;
            offset =
                (i16::from(size.hour()) * 60 + i16::from(size.minute())) * if part.starts_with('-') { -1 } else { 1 };
        } else if part.contains(':') {
            ticks += (part.parse::<Time>().ok()?.duration_since(Time::MIN).as_nanos() / 100) as i64;
        } else {
            ticks = part.parse::<Date>().ok()?.duration_since(FIRST_DAY).as_secs() * SECOND;
        }
    }
    Some((ticks - i64::from(offset) * MINUTE, offset))
}

/// The type for a column of values that SQLite has computed.
pub fn infer<'a>(values: impl Iterator<Item = &'a Value>) -> Type {
    const BY_RANK: [&str; 6] = ["int", "bigint", "float", "nvarchar(4000)", "nvarchar(max)", "varbinary(max)"];
    let rank = |value: &Value| match value {
        Value::Null => 0,
        &Value::Integer(number) => usize::from(i32::try_from(number).is_err()),
        Value::Real(_) => 2,
        Value::Text(text) => 3 + usize::from(text.len() > 4000),
        Value::Blob(_) => 5,
    };
    Type::of(BY_RANK[values.map(rank).max().unwrap_or(0)])
}

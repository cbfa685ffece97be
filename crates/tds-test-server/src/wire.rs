//! Types and values on the wire, by the protocol's specification, [MS-TDS] 2.2.5.

use encoding_rs::WINDOWS_1252;

use crate::channel::{Input, Output, from_utf16, little_endian, utf16};
use crate::types::{Family, Type};
use crate::values::{DAY, DAY_ZERO, MINUTE, SECOND, Typed};
use crate::{Result, Stop};

/// SQL_Latin1_General_CP1_CI_AS.
pub const COLLATION: [u8; 5] = [0x09, 0x04, 0xD0, 0x00, 0x34];
const MAX: usize = 0xFFFF;

fn malformed(what: &str) -> Stop {
    Stop::Error(4002, format!("The incoming TDS stream is incorrect: {what}."))
}

fn has_collation(kind: Type) -> bool {
    matches!(kind.family, Family::Narrow | Family::Wide) && kind.name != "xml"
}

/// Whether values come in chunks.
fn is_chunked(kind: Type) -> bool {
    kind.name == "xml" || kind.has_length() && kind.width == 0
}

/// The ticks in a unit of a time, and its bytes.
fn time_unit(kind: Type) -> (i64, usize) {
    (10_i64.pow(7 - u32::from(kind.scale)), [3, 3, 3, 4, 4, 5, 5, 5][usize::from(kind.scale)])
}

pub fn write_type(kind: Type, out: &mut Vec<u8>) {
    out.number(1, kind.code);
    match kind.name {
        "date" => out,
        "xml" => out.number(1, 0),
        "sql_variant" => out.number(4, 8009),
        _ if kind.is_decimal() => out.bytes(&[17, kind.precision, kind.scale]),
        _ if kind.has_scale() => out.number(1, kind.scale),
        _ if kind.is_legacy() => out.number(4, i32::MAX),
        _ if kind.has_length() => out.number(2, if kind.width == 0 { MAX } else { kind.width }),
        _ => out.number(1, kind.width),
    }
    .bytes(if has_collation(kind) { &COLLATION } else { &[] });
}

pub fn read_type(input: &mut Input) -> Result<Type> {
    let code = input.number(1)? as u8;
    let mut kind = Type::coded(code, None).ok_or_else(|| malformed("unknown type"))?;
    match kind.name {
        "date" => {}
        "xml" => _ = input.take(1)?,
        _ if kind.is_decimal() => (kind.precision, kind.scale) = input.take(3).map(|sizes| (sizes[1], sizes[2]))?,
        _ if kind.has_scale() => kind.scale = (input.number(1)? as u8).min(7),
        _ if kind.is_legacy() || kind.family == Family::Variant => _ = input.take(4)?,
        _ if kind.has_length() => kind.width = input.number(2)? % MAX,
        _ => kind = Type::coded(code, Some(input.number(1)?)).ok_or_else(|| malformed("unknown width"))?,
    }
    input.take(if has_collation(kind) { COLLATION.len() } else { 0 })?;
    Ok(kind)
}

pub fn write_value(kind: Type, value: &Typed, out: &mut Vec<u8>) {
    let bytes = encode(kind, value);
    match bytes.as_deref() {
        None if is_chunked(kind) => out.number(8, -1),
        Some([]) if is_chunked(kind) => out.number(12, 0),
        Some(bytes) if is_chunked(kind) => {
            out.number(8, bytes.len());
            bytes.chunks(8000).fold(out, |out, chunk| out.counted(4, chunk)).number(4, 0)
        }
        None if kind.has_length() => out.number(2, MAX),
        Some(bytes) if kind.has_length() => out.counted(2, bytes),
        Some(bytes) if kind.is_legacy() => out.counted(1, &[0; 16]).number(8, 0).counted(4, bytes),
        bytes => out.counted(if kind.family == Family::Variant { 4 } else { 1 }, bytes.unwrap_or_default()),
    };
}

/// Reads a value of a row, or else of a parameter, which has no text pointer.
pub fn read_value(kind: Type, is_in_row: bool, input: &mut Input) -> Result<Typed> {
    let (width, null) = match () {
        () if is_chunked(kind) => (8, u64::MAX as usize),
        () if kind.has_length() => (2, MAX),
        () if kind.is_legacy() && !is_in_row => (4, u32::MAX as usize),
        () if kind.family == Family::Variant => (4, 0),
        () => (1, 0),
    };
    let mut length = input.number(width)?;
    if length == null {
        return Ok(Typed::Null);
    } else if is_chunked(kind) {
        let mut bytes = Vec::new();
        while let length @ 1.. = input.number(4)? {
            bytes.extend(input.take(length)?);
        }
        return decode(kind, &bytes);
    } else if kind.is_legacy() && is_in_row {
        input.take(length + 8)?;
        length = input.number(4)?;
    }
    decode(kind, input.take(length)?)
}

/// The bytes of a value without its length.
fn encode(kind: Type, value: &Typed) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    match *value {
        Typed::Null => return None,
        Typed::Exact(number) if kind.family == Family::Variant => out.bytes(&[0x7F, 0]).number(8, number),
        Typed::Float(number) if kind.family == Family::Variant => out.bytes(&[0x3E, 0]).number(8, number.to_bits()),
        Typed::Text(ref text) if kind.family == Family::Variant => {
            out.bytes(&[0xE7, 7]).bytes(&COLLATION).number(2, 8000).bytes(&utf16(text))
        }
        Typed::Exact(number) if kind.is_decimal() => out.number(1, number >= 0).number(16, number.abs()),
        Typed::Exact(number) if kind.name == "money" => out.number(4, number >> 32).number(4, number),
        Typed::Exact(number) => out.number(kind.width, number),
        Typed::Float(number) if kind.name == "real" => out.number(4, (number as f32).to_bits()),
        Typed::Float(number) => out.number(8, number.to_bits()),
        Typed::Moment(ticks, offset) => {
            let (day, time, (unit, width)) = (ticks / DAY, ticks % DAY, time_unit(kind));
            match kind.name {
                "smalldatetime" => out.number(2, day - DAY_ZERO).number(2, time / MINUTE),
                "datetime" => out.number(4, day - DAY_ZERO).number(4, (time * 300 + SECOND / 2) / SECOND),
                "date" => out.number(3, day),
                "time" => out.number(width, time / unit),
                "datetime2" => out.number(width, time / unit).number(3, day),
                _ => out.number(width, time / unit).number(3, day).number(2, offset),
            }
        }
        Typed::Text(ref text) => match kind.family {
            Family::Guid => out.bytes(&text.parse::<uuid::Uuid>().ok()?.to_bytes_le()),
            Family::Narrow => {
                let byte = |c: char| match WINDOWS_1252.encode(&c.to_string()) {
                    (bytes, _, false) => bytes[0],
                    _ => b'?',
                };
                out.bytes(&text.chars().map(|c| if c.is_ascii() { c as u8 } else { byte(c) }).collect::<Vec<_>>())
            }
            _ => out.bytes(&utf16(text)),
        },
        Typed::Bytes(ref bytes) => out.bytes(bytes),
    };
    Some(out)
}

fn decode(kind: Type, bytes: &[u8]) -> Result<Typed> {
    let (unit, time_width) = time_unit(Type { scale: kind.scale.min(7), ..kind });
    let is_right = match kind.name {
        "date" => bytes.len() == 3,
        "time" => bytes.len() == time_width,
        "datetime2" => bytes.len() == time_width + 3,
        "datetimeoffset" => bytes.len() == time_width + 5,
        "sql_variant" => bytes.len() >= 9 && bytes[0] == 0xE7,
        _ if kind.is_decimal() => [5, 9, 13, 17].contains(&bytes.len()),
        _ if kind.has_length() => {
            (kind.width == 0 || bytes.len() <= kind.width) && bytes.len().is_multiple_of(kind.unit())
        }
        _ => kind.width == 0 || bytes.len() == kind.width,
    };
    if !is_right {
        return Err(malformed(&format!("{} bytes for {kind}", bytes.len())));
    }
    let part = |start: usize, width: usize| little_endian(&bytes[start..start + width]) as i64;
    let signed = |start, width: usize| part(start, width) << (64 - 8 * width) >> (64 - 8 * width);
    let date_and_time = || part(time_width, 3) * DAY + part(0, time_width) * unit;
    Ok(match (kind.family, kind.name) {
        (_, "decimal" | "numeric") => Typed::Exact(little_endian(&bytes[1..]) as i128 * (2 * i128::from(bytes[0]) - 1)),
        (_, "money") => Typed::Exact((signed(0, 4) << 32 | part(4, 4)).into()),
        (_, "bit" | "tinyint") => Typed::Exact(bytes[0].into()),
        (Family::Exact, _) => Typed::Exact(signed(0, kind.width).into()),
        (_, "real") => Typed::Float(f32::from_bits(part(0, 4) as u32).into()),
        (Family::Float, _) => Typed::Float(f64::from_bits(part(0, 8) as u64)),
        (_, "smalldatetime") => Typed::Moment((DAY_ZERO + part(0, 2)) * DAY + part(2, 2) * MINUTE, 0),
        (_, "datetime") => {
            Typed::Moment((DAY_ZERO + signed(0, 4)) * DAY + part(4, 4) * SECOND / 300, 0).fitted(kind)?
        }
        (_, "date") => Typed::Moment(part(0, 3) * DAY, 0),
        (_, "time") => Typed::Moment(part(0, time_width) * unit, 0),
        (_, "datetime2") => Typed::Moment(date_and_time(), 0),
        (Family::Moment, _) => Typed::Moment(date_and_time(), signed(time_width + 3, 2) as i16),
        (Family::Guid, _) => {
            Typed::Text(format!("{:X}", uuid::Uuid::from_bytes_le(little_endian(bytes).to_le_bytes())))
        }
        (Family::Narrow, _) => Typed::Text(WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned()),
        (Family::Wide, _) => Typed::Text(from_utf16(bytes)),
        (Family::Variant, _) => Typed::Text(from_utf16(&bytes[9..])),
        (Family::Binary, _) => Typed::Bytes(bytes.to_vec()),
    })
}

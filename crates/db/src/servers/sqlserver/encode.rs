//! Rows as the bytes of a bulk load.

use mssql_tds::datatypes::bulk_copy_metadata::{BulkCopyColumnMetadata, SqlDbType};
use mssql_tds::datatypes::sql_string::encode_narrow;
use mssql_tds::token::tokens::SqlCollation;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_types::calendar::{self, DAY, MINUTE, SECOND};
use rowmill_types::{Column, Texts};

use super::types::{self, DAY_ZERO};
use crate::codes;

/// The token that starts each row.
pub const ROW: u8 = 0xD1;

/// One column of some rows, on its way to a column of the table.
pub struct Encoder<'a> {
    column: &'a Column,
    target: &'a BulkCopyColumnMetadata,
    values: Values<'a>,
    /// Whether a NULL is stored, or gives way to a default.
    takes_null: bool,
}

enum Values<'a> {
    Ints(&'a [i64]),
    Wides(&'a [i128]),
    Floats(&'a [f64]),
    Bytes(&'a Texts),
}

impl<'a> Encoder<'a> {
    /// An encoder of a column that has the target's type by the type map.
    pub fn new(column: &'a Column, target: &'a BulkCopyColumnMetadata, takes_null: bool) -> Result<Self> {
        let values = (column.slice().map(Values::Ints))
            .or(column.slice().map(Values::Wides))
            .or(column.slice().map(Values::Floats))
            .or(column.texts().map(Values::Bytes))
            .ok_or_else(|| Diagnostic::internal("a BLOB in a file reached a bulk load"))?;
        Ok(Self { column, target, values, takes_null })
    }

    /// Adds the value of a row.
    #[inline]
    pub fn put(&self, row: usize, out: &mut Vec<u8>) -> Result<()> {
        let done = match self.values {
            _ if self.column.is_null(row) => self.takes_null.then(|| self.null(out)),
            Values::Ints(values) => self.int(values[row], out),
            Values::Wides(values) => self.wide(values[row], out),
            Values::Floats(values) => self.float(values[row], out),
            Values::Bytes(texts) => self.bytes(texts, row, out),
        };
        done.ok_or_else(|| self.refusal(row))
    }

    #[cold]
    fn refusal(&self, row: usize) -> Diagnostic {
        let (name, sql_type) = (&self.target.column_name, self.target.get_sql_type_definition().unwrap_or_default());
        let message = match self.column.is_null(row) {
            true => format!("the column {name} does not allow NULL"),
            false => format!("{} does not fit the column {name}, which is {sql_type}", self.column.quote(row)),
        };
        Diagnostic::error(codes::REFUSED_ROW, message)
    }

    fn null(&self, out: &mut Vec<u8>) {
        use SqlDbType::*;
        out.extend_from_slice(match self.target.sql_type {
            _ if self.target.is_plp() => &[0xFF; 8],
            Char | VarChar | NChar | NVarChar | Binary | VarBinary => &[0xFF; 2],
            Variant => &[0; 4],
            _ => &[0],
        });
    }

    fn int(&self, value: i64, out: &mut Vec<u8>) -> Option<()> {
        let bits = u128::from(value as u64);
        let (bits, len) = match self.target.sql_type {
            SqlDbType::Bit | SqlDbType::TinyInt => (bits, 1),
            SqlDbType::SmallInt => (bits, 2),
            SqlDbType::Int => (bits, 4),
            SqlDbType::BigInt => (bits, 8),
            SqlDbType::Money => ((value as u64).rotate_left(32).into(), 8),
            SqlDbType::SmallMoney => i32::try_from(value).map(|_| (bits, 4)).ok()?,
            SqlDbType::Date => (types::day_and_time(value * DAY)?.0.into(), 3),
            SqlDbType::Time => self.time(value as u64),
            SqlDbType::DateTime2 => self.timestamp(value)?,
            SqlDbType::DateTime => {
                let value = types::to_datetime(value)?;
                (u128::from(value.days as u32) | u128::from(value.time) << 32, 8)
            }
            SqlDbType::SmallDateTime => {
                // The server rounds to a `datetime` first, so 29.999 seconds go up.
                let minutes = (value + 30 * SECOND + SECOND / 600).div_euclid(MINUTE);
                let day = u16::try_from(minutes.div_euclid(24 * 60) - DAY_ZERO).ok()?;
                (u128::from(day) | (minutes.rem_euclid(24 * 60) as u128) << 16, 4)
            }
            _ => return self.wide(value.into(), out),
        };
        put_sized(bits, len, out);
        Some(())
    }

    fn wide(&self, value: i128, out: &mut Vec<u8>) -> Option<()> {
        match self.target.sql_type {
            SqlDbType::Decimal | SqlDbType::Numeric => {
                // SqlClient sends the widest form whatever the precision, and Babelfish reads no other.
                out.extend_from_slice(&[17, u8::from(value >= 0)]);
                out.extend_from_slice(&value.unsigned_abs().to_le_bytes());
            }
            SqlDbType::UniqueIdentifier => {
                put_sized(u128::from_le_bytes(uuid::Uuid::from_u128(value as u128).to_bytes_le()), 16, out);
            }
            SqlDbType::DateTimeOffset => {
                let (utc, offset) = calendar::unzoned(value);
                let (bits, len) = self.timestamp(utc)?;
                put_sized(bits | u128::from(offset as u16) << (8 * len), len + 2, out);
            }
            _ => return None,
        }
        Some(())
    }

    fn float(&self, value: f64, out: &mut Vec<u8>) -> Option<()> {
        match self.target.sql_type {
            SqlDbType::Real if value.is_finite() => put_sized((value as f32).to_bits().into(), 4, out),
            SqlDbType::Float if value.is_finite() => put_sized(value.to_bits().into(), 8, out),
            _ => return None,
        }
        Some(())
    }

    /// A time of day in units of the target's scale, and its length.
    fn time(&self, ticks: u64) -> (u128, usize) {
        let scale = self.target.scale.min(7);
        ((ticks / calendar::resolution(scale) as u64).into(), [3, 3, 3, 4, 4, 5, 5, 5][usize::from(scale)])
    }

    fn timestamp(&self, ticks: i64) -> Option<(u128, usize)> {
        let (day, time) = types::day_and_time(ticks)?;
        let (time, len) = self.time(time);
        Some((time | u128::from(day) << (8 * len), len + 3))
    }

    fn bytes(&self, texts: &Texts, row: usize, out: &mut Vec<u8>) -> Option<()> {
        use SqlDbType::*;
        const UNKNOWN_LENGTH: [u8; 8] = (u64::MAX - 1).to_le_bytes();
        let value = |out: &mut Vec<u8>| self.value(texts, row, out);
        match self.target.sql_type {
            _ if self.target.is_plp() => {
                out.extend_from_slice(&UNKNOWN_LENGTH);
                // An empty chunk ends the value.
                if put_counted::<4>(i32::MAX, out, value)? > 0 {
                    out.extend_from_slice(&[0; 4]);
                }
            }
            Text | NText | Image => {
                // A text pointer and a timestamp, which the server ignores.
                out.push(16);
                out.extend_from_slice(&[0xFF; 24]);
                put_counted::<4>(i32::MAX, out, value)?;
            }
            Variant => {
                // An `nvarchar(4000)` of the server's default collation.
                const HEAD: [u8; 9] = [0xE7, 7, 0x09, 0x04, 0xD0, 0x00, 0x34, 0x40, 0x1F];
                put_counted::<4>(8009, out, |out| {
                    out.extend_from_slice(&HEAD);
                    value(out)
                })?;
            }
            Char | VarChar | NChar | NVarChar | Binary | VarBinary => {
                put_counted::<2>(self.target.length, out, value)?;
            }
            _ => return None,
        }
        Some(())
    }

    /// Adds text in the target's encoding, or binary bytes.
    fn value(&self, texts: &Texts, row: usize, out: &mut Vec<u8>) -> Option<()> {
        use SqlDbType::*;
        let bytes = texts.get(row);
        match self.target.sql_type {
            Binary | VarBinary | Image | Udt => out.extend_from_slice(bytes),
            Char | VarChar | Text if bytes.is_ascii() => out.extend_from_slice(bytes),
            Char | VarChar | Text => out.extend(narrow(texts.str(row), self.target.collation?)?),
            _ if bytes.is_ascii() => out.extend(bytes.iter().flat_map(|&byte| [byte, 0])),
            _ => out.extend(texts.str(row).encode_utf16().flat_map(u16::to_le_bytes)),
        }
        Some(())
    }
}

fn narrow(text: &str, collation: SqlCollation) -> Option<Vec<u8>> {
    Some(encode_narrow(text, collation)).filter(|encoded| !encoded.had_loss).map(|encoded| encoded.bytes)
}

/// Adds a length, and as many low bytes of a number.
#[inline]
fn put_sized(bits: u128, len: usize, out: &mut Vec<u8>) {
    out.push(len as u8);
    // A copy of a fixed size is cheaper than one of the right size.
    out.extend_from_slice(&bits.to_le_bytes());
    out.truncate(out.len() - 16 + len);
}

/// Adds a value of up to `most` bytes after its length in `N` bytes, and gives that length.
fn put_counted<const N: usize>(
    most: i32,
    out: &mut Vec<u8>,
    value: impl FnOnce(&mut Vec<u8>) -> Option<()>,
) -> Option<i32> {
    let start = out.len();
    out.extend_from_slice(&[0; N]);
    value(out)?;
    let len = i32::try_from(out.len() - start - N).ok().filter(|&len| len <= most)?;
    out[start..start + N].copy_from_slice(&len.to_le_bytes()[..N]);
    Some(len)
}

//! The values and types of number and string literals.

use std::ops::Range;

use rowmill_types::{Cast, Column, Conventions, DataType, Texts};

use crate::Mistake;

/// What follows `0x`, if the text starts so.
pub fn hex_digits(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

/// A number. Its suffix decides its type, whatever its size.
pub fn number(text: &str, part: &Range<usize>) -> Result<Column, Mistake> {
    let malformed = || Mistake::new("syntax", format!("`{text}` is not a number"), part);
    let lower = text.to_ascii_lowercase();
    let (digits, radix) = hex_digits(&lower).map_or((&*lower, 10), |digits| (digits, 16));
    let body = digits.trim_end_matches(|c| matches!(c, 'u' | 'l') || (c == 'f' && radix == 10));
    let whole = !body.is_empty() && body.chars().all(|c| c.is_digit(radix));
    let data_type = match &digits[body.len()..] {
        "" if whole => DataType::I4,
        "u" if whole => DataType::UI4,
        "l" if whole => DataType::I8,
        "ul" | "lu" if whole => DataType::UI8,
        _ if radix == 16 || body.parse::<f64>().is_err() => return Err(malformed()),
        "" if !body.contains('e') => return numeric(body, part),
        "" | "l" => DataType::R8,
        "f" => DataType::R4,
        _ => return Err(malformed()),
    };
    let value = match data_type.is_float() {
        true => body.parse().ok().filter(|value: &f64| value.is_finite()).map(|v| Column::new(DataType::R8, vec![v])),
        false => u64::from_str_radix(body, radix).ok().map(|v| Column::new(DataType::UI8, vec![i128::from(v)])),
    };
    value.and_then(|value| Cast::new(data_type, Conventions::SSIS).apply(&value).clean().ok()).ok_or_else(|| {
        Mistake::new("overflow", format!("{text} is outside the range of {data_type}"), part).help(match data_type {
            DataType::R4 | DataType::R8 => "the suffix F gives DT_R4, and L gives DT_R8",
            _ => "the suffix L gives DT_I8, UL gives DT_UI8, and a decimal point gives DT_NUMERIC",
        })
    })
}

/// Digits around a point. SSIS counts one leading zero in the precision: `0.02` is DT_NUMERIC(3,2).
fn numeric(text: &str, part: &Range<usize>) -> Result<Column, Mistake> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let significant = whole.trim_start_matches('0').len();
    let unscaled = format!("{whole}{fraction}").parse::<i128>().ok().filter(|_| significant + fraction.len() <= 38);
    let unscaled = unscaled.ok_or_else(|| {
        Mistake::new("overflow", format!("{text} has more than the 38 digits of DT_NUMERIC"), part)
            .help("the suffix L gives DT_R8")
    })?;
    let precision = (significant.max(whole.len().min(1)) + fraction.len()).min(38);
    let data_type = DataType::Numeric { precision: precision as u8, scale: fraction.len() as u8 };
    Ok(if precision <= 18 { Column::int(data_type, unscaled as i64) } else { Column::new(data_type, vec![unscaled]) })
}

/// The string whose opening quote is at `start`, and the offset after its closing quote.
pub fn string(source: &str, start: usize) -> Result<(Column, usize), Mistake> {
    let mut units: Vec<u16> = Vec::new();
    let mut at = start + 1;
    loop {
        let Some(plain) = source[at..].find(['"', '\\']) else {
            return Err(Mistake::new("syntax", "this string is never closed", &(start..source.len()))
                .help(r#"end it with `"`; a backslash before the closing quote must be written `\\`"#));
        };
        units.extend(source[at..at + plain].encode_utf16());
        at += plain;
        if source[at..].starts_with('"') {
            break;
        }
        let (unit, len) = escape(source, at)?;
        units.push(unit);
        at += len;
    }
    let text = String::from_utf16(&units).map_err(|_| {
        Mistake::new("syntax", "this string has half of a surrogate pair", &(start..at + 1))
            .help("write both halves, or the character itself")
    })?;
    let length = u32::try_from(units.len()).unwrap_or(DataType::UNLIMITED);
    Ok((Column::new(DataType::WStr { length }, Texts::from_iter([text])), at + 1))
}

/// The UTF-16 unit that the escape at `at` stands for, and the length of the escape.
fn escape(source: &str, at: usize) -> Result<(u16, usize), Mistake> {
    let part = at..source.ceil_char_boundary(at + 2);
    let byte = match &source[at + 1..part.end] {
        "a" => 7,
        "b" => 8,
        "t" => b'\t',
        "n" => b'\n',
        "v" => 11,
        "f" => 12,
        "r" => b'\r',
        "\"" => b'"',
        "\\" => b'\\',
        "x" => {
            let digits = source.get(at + 2..at + 6).filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()));
            let unit = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok()).filter(|&unit| unit != 0);
            let rule = "`\\x` takes four hexadecimal digits other than 0000";
            return unit.map(|unit| (unit, 6)).ok_or_else(|| Mistake::new("syntax", rule, &part));
        }
        _ => {
            return Err(Mistake::new("syntax", format!("`{}` is not an escape", &source[part.clone()]), &part)
                .help(r"write a backslash as `\\`"));
        }
    };
    Ok((byte.into(), 2))
}

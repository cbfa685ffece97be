//! The standard parse of numbers, which follows the locale: grouping, a currency sign, a sign on either side,
//! parentheses for a negative, and an exponent.

use super::{Cursor, small_number};
use crate::cast::number::fit;
use crate::{Conventions, DataType, Fault, Locale, Rounding, decimal};

/// A number as written.
struct Written<'a> {
    negative: bool,
    /// Digits, and any marks that group them.
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i32,
}

impl Written<'_> {
    fn digits(&self) -> impl Iterator<Item = u8> {
        self.whole.iter().chain(self.fraction).copied().filter(u8::is_ascii_digit)
    }
}

/// Takes what may stand around the digits, and returns the signs and parentheses among it.
fn affixes(cursor: &mut Cursor, locale: Locale) -> Option<Vec<u8>> {
    let mut signs = Vec::new();
    let mut currency = Some(locale.0.currency.as_bytes()).filter(|symbol| !symbol.is_empty());
    loop {
        if let Some(sign) = cursor.take(b"+-()") {
            signs.push(sign);
        } else if let Some(rest) = currency.and_then(|symbol| cursor.0.strip_prefix(symbol)) {
            (cursor.0, currency) = (rest, None);
        } else if !take_group(cursor, ' ') {
            return (signs.len() <= 1).then_some(signs);
        }
    }
}

fn take_group(cursor: &mut Cursor, group: char) -> bool {
    let spellings: &[&str] = match group {
        ' ' => &[" ", "\u{a0}", "\u{202f}"],
        '\'' | '’' => &["'", "’"],
        '.' => &["."],
        _ => &[","],
    };
    spellings.iter().find_map(|mark| cursor.0.strip_prefix(mark.as_bytes())).map(|rest| cursor.0 = rest).is_some()
}

fn scan(text: &[u8], locale: Locale) -> Option<Written<'_>> {
    let mut cursor = Cursor(text);
    let before = affixes(&mut cursor, locale)?;
    let start = cursor.0;
    let first = cursor.digits();
    // Groups have three digits, or two before the last as in India. SSIS ignores the marks, and reads 1,5 as 15.
    let (mut last, may_group) = (3, (1..=3).contains(&first.len()) && first[0] != b'0');
    while let Some(group) = locale.0.group.filter(|_| may_group) {
        let mut ahead = Cursor(cursor.0);
        match take_group(&mut ahead, group).then(|| ahead.digits().len()) {
            Some(len @ (2 | 3)) => (cursor, last) = (ahead, len),
            _ => break,
        }
    }
    let whole = &start[..start.len() - cursor.0.len()];
    let fraction = if cursor.take(&[locale.0.point]).is_some() { cursor.digits() } else { &[] };
    let mut exponent = 0;
    if cursor.take(b"eE").is_some() {
        let sign = if cursor.take(b"+-") == Some(b'-') { -1 } else { 1 };
        exponent = sign * small_number(Some(cursor.digits()).filter(|digits| (1..=6).contains(&digits.len()))?) as i32;
    }
    let negative = match (&before[..], &affixes(&mut cursor, locale)?[..]) {
        (b"" | b"+", b"") | (b"", b"+") => false,
        (b"-", b"") | (b"", b"-") | (b"(", b")") => true,
        _ => return None,
    };
    let sound = cursor.0.is_empty() && last == 3 && whole.len() + fraction.len() > 0;
    sound.then_some(Written { negative, whole, fraction, exponent })
}

fn read(text: &[u8], to: DataType, locale: Locale) -> Result<Written<'_>, Fault> {
    scan(text, locale).ok_or_else(|| {
        // Only text that is a number somewhere else points to the locale: at most one of each mark is a point.
        let count = |mark: u8| text.iter().filter(|&&byte| byte == mark).count();
        let numeric = text.iter().all(|byte| b"0123456789+-.,".contains(byte)) && text.iter().any(u8::is_ascii_digit);
        let (point, other) = if locale.0.point == b'.' { (b'.', b',') } else { (b',', b'.') };
        let grouped = count(point) > 1 && text.split(|&byte| byte == point).skip(1).all(|group| group.len() == 3);
        let signed_once = text.iter().skip(1).all(|byte| !b"+-".contains(byte));
        let elsewhere = numeric && signed_once && (count(other) > 0 || grouped);
        if elsewhere { Fault::AmbiguousNumber(locale) } else { Fault::Invalid(to) }
    })
}

/// An integer or a decimal, without its point. An integer refuses a fraction, which would be lost.
pub fn exact(text: &[u8], to: DataType, conventions: Conventions) -> Result<i128, Fault> {
    let written = read(text, to, conventions.locale)?;
    let shift = i64::from(to.scale()) + i64::from(written.exponent) - written.fraction.len() as i64;
    let kept = written.digits().count() as i64 + shift.min(0);
    let push = |number: i128, digit: u8| number.checked_mul(10)?.checked_add((digit - b'0').into());
    let units = written.digits().take(kept.max(0) as usize).try_fold(0, push).ok_or(Fault::Overflow(to))?;
    let mut dropped = written.digits().skip(kept.max(0) as usize);
    let next = if kept < 0 { 0 } else { dropped.next().map_or(0, |digit| digit - b'0') };
    let beyond = dropped.any(|digit| digit != b'0');
    if to.is_integer() && (next > 0 || beyond) {
        return Err(Fault::Invalid(to));
    }
    let up = match conventions.rounding {
        Rounding::Cut => false,
        Rounding::HalfAway => next >= 5,
        Rounding::HalfEven => next > 5 || (next == 5 && (beyond || units & 1 == 1)),
    };
    let units = decimal::shift(units.saturating_add(up.into()), shift.clamp(0, 100) as i32, Rounding::Cut);
    fit(units.map(|units| if written.negative { -units } else { units }), to)
}

/// A finite float in the plain spelling, with a point.
#[inline]
pub fn plain_float(text: &[u8], to: DataType) -> Option<f64> {
    let value =
        if to == DataType::R4 { fast_float2::parse::<f32, _>(text).map(f64::from) } else { fast_float2::parse(text) };
    value.ok().filter(|value| value.is_finite())
}

/// A float. SSIS has no infinity and no NaN.
pub fn float(text: &[u8], to: DataType, locale: Locale) -> Result<f64, Fault> {
    let written = read(text, to, locale)?;
    let mut plain = Vec::with_capacity(text.len() + 16);
    plain.extend(written.digits());
    plain.insert(plain.len() - written.fraction.len(), b'.');
    if written.exponent != 0 {
        plain.extend(format!("e{}", written.exponent).bytes());
    }
    let value = plain_float(&plain, to).ok_or(Fault::Overflow(to))?;
    Ok(if written.negative { -value } else { value })
}

/// The usual spellings of a Boolean.
#[inline]
pub fn truth(text: &[u8]) -> Option<i64> {
    match text {
        b"0" | b"1" => Some((text[0] - b'0').into()),
        _ if text.eq_ignore_ascii_case(b"true") => Some(1),
        _ => text.eq_ignore_ascii_case(b"false").then_some(0),
    }
}

/// `true`, `false`, or a number, which is true unless it is zero.
pub fn boolean(text: &[u8], locale: Locale) -> Result<i64, Fault> {
    let number = || scan(text, locale).map(|written| written.digits().any(|digit| digit != b'0').into());
    truth(text).or_else(number).ok_or(Fault::Invalid(DataType::Bool))
}

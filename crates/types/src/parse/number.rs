//! The standard parse of numbers, which follows the locale: grouping, a currency sign, a sign on either side,
//! parentheses for a negative, and an exponent.

use super::{Cursor, small_number};
use crate::cast::number::fit;
use crate::{Conventions, DataType, Fault, Locale, Rounding, decimal};

/// A number as written.
pub struct Written<'a> {
    negative: bool,
    /// Digits, and any marks that group them.
    whole: &'a [u8],
    fraction: &'a [u8],
    pub exponent: i32,
}

impl Written<'_> {
    fn digits(&self) -> impl Iterator<Item = u8> {
        self.whole.iter().chain(self.fraction).copied().filter(u8::is_ascii_digit)
    }

    /// Whether its point could as well be a mark for thousands.
    fn may_be_grouped(&self) -> bool {
        self.fraction.len() == 3 && (1..=3).contains(&self.whole.len()) && self.whole[0] != b'0'
    }

    /// Its value without the point. An integer refuses a fraction, which would be lost.
    #[inline]
    pub fn exact(&self, to: DataType, rounding: Rounding) -> Result<i128, Fault> {
        let shift = i64::from(to.scale()) + i64::from(self.exponent) - self.fraction.len() as i64;
        let kept = self.digits().count() as i64 + shift.min(0);
        let push = |number: i128, digit: u8| number.checked_mul(10)?.checked_add((digit - b'0').into());
        let units = self.digits().take(kept.max(0) as usize).try_fold(0, push).ok_or(Fault::Overflow(to))?;
        let mut dropped = self.digits().skip(kept.max(0) as usize);
        let next = if kept < 0 { 0 } else { dropped.next().map_or(0, |digit| digit - b'0') };
        let beyond = dropped.any(|digit| digit != b'0');
        if to.is_integer() && (next > 0 || beyond) {
            return Err(Fault::Invalid(to));
        }
        let up = match rounding {
            Rounding::Cut => false,
            Rounding::HalfAway => next >= 5,
            Rounding::HalfEven => next > 5 || (next == 5 && (beyond || units & 1 == 1)),
        };
        let units = decimal::shift(units.saturating_add(up.into()), shift.clamp(0, 100) as i32, Rounding::Cut);
        fit(units.map(|units| if self.negative { -units } else { units }), to)
    }

    #[inline]
    pub fn float(&self, to: DataType) -> Result<f64, Fault> {
        // The digits without their marks, and an exponent that puts the point back.
        let exponent = i64::from(self.exponent) - self.fraction.len() as i64;
        let places = (0..=exponent.unsigned_abs().checked_ilog10().unwrap_or(0)).rev();
        let power = places.map(|place| b'0' + (exponent.unsigned_abs() / 10_u64.pow(place) % 10) as u8);
        let spelled = self.digits().chain([b'e', if exponent < 0 { b'-' } else { b'+' }]).chain(power);
        let (mut short, mut long) = ([0; 64], Vec::new());
        let most = self.whole.len() + self.fraction.len() + 14;
        let room = if most <= short.len() {
            &mut short[..]
        } else {
            long.resize(most, 0);
            &mut long[..]
        };
        let mut len = 0;
        spelled.for_each(|byte| (room[len], len) = (byte, len + 1));
        let value = plain_float(&room[..len], to).ok_or(Fault::Overflow(to))?;
        Ok(if self.negative { -value } else { value })
    }
}

/// The marks that a number is read with.
#[derive(Clone, Copy)]
pub struct Marks<'a> {
    pub point: u8,
    pub group: Option<char>,
    pub currency: &'a str,
    /// A further minus sign, or nothing.
    pub minus: &'a str,
}

impl From<Locale> for Marks<'_> {
    fn from(locale @ Locale(spelling): Locale) -> Self {
        let minus = if locale.is_unstated() { "−" } else { "" };
        Self { point: spelling.point, group: spelling.group, currency: spelling.currency, minus }
    }
}

/// Takes what may stand on one side of the digits, and returns the sign or parenthesis among it.
fn affixes(cursor: &mut Cursor, marks: &mut Marks) -> Option<u8> {
    let mut sign = None;
    loop {
        if let Some(taken) = cursor.take(if sign.is_none() { b"+-()" } else { b"" }) {
            sign = Some(taken);
        } else if cursor.take_text(marks.currency) {
            marks.currency = "";
        } else if sign.is_none() && cursor.take_text(marks.minus) {
            sign = Some(b'-');
        } else if !cursor.take_space() {
            return sign;
        }
    }
}

fn take_group(cursor: &mut Cursor, group: char) -> bool {
    match group {
        ' ' => cursor.take_space(),
        '\'' => cursor.take_text("'") || cursor.take_text("’"),
        _ => cursor.take(&[group as u8]).is_some(),
    }
}

pub fn scan<'a>(text: &'a [u8], mut marks: Marks) -> Option<Written<'a>> {
    let mut cursor = Cursor(text);
    let before = affixes(&mut cursor, &mut marks);
    let start = cursor.0;
    let first = cursor.digits();
    // Groups have three digits, or two before the last as in India. SSIS ignores the marks, and reads 1,5 as 15.
    let (mut last, may_group) = (3, (1..=3).contains(&first.len()) && first[0] != b'0');
    while let Some(group) = marks.group.filter(|_| may_group) {
        let mut ahead = Cursor(cursor.0);
        match take_group(&mut ahead, group).then(|| ahead.digits().len()) {
            Some(len @ (2 | 3)) => (cursor, last) = (ahead, len),
            _ => break,
        }
    }
    let whole = &start[..start.len() - cursor.0.len()];
    let fraction = if cursor.take(&[marks.point]).is_some() { cursor.digits() } else { &[] };
    let mut exponent = 0;
    if cursor.take(b"eE").is_some() {
        let sign = if cursor.take(b"+-") == Some(b'-') { -1 } else { 1 };
        let digits = Some(cursor.digits()).filter(|digits| !digits.is_empty())?;
        // Nine digits are already far past the range of every type.
        exponent = sign * small_number(&digits[digits.iter().take_while(|&&digit| digit == b'0').count()..]) as i32;
    }
    let negative = match (before, affixes(&mut cursor, &mut marks)) {
        (None | Some(b'+'), None) | (None, Some(b'+')) => false,
        (Some(b'-'), None) | (None, Some(b'-')) | (Some(b'('), Some(b')')) => true,
        _ => return None,
    };
    let sound = cursor.0.is_empty() && last == 3 && whole.len() + fraction.len() > 0;
    sound.then_some(Written { negative, whole, fraction, exponent })
}

fn read(text: &[u8], to: DataType, locale: Locale) -> Result<Written<'_>, Fault> {
    scan(text, locale.into()).map_or_else(|| in_other_marks(text, to, locale), Ok)
}

/// Whether `1.234` is refused, since its point may as well be for thousands.
fn doubts_points(to: DataType, locale: Locale) -> bool {
    locale.is_unstated() && to.is_exact() && to.scale() < 3
}

/// Text that is no number in its locale. Where none is stated, it is read if only one mark can be for its decimals.
#[cold]
fn in_other_marks(text: &[u8], to: DataType, locale: Locale) -> Result<Written<'_>, Fault> {
    if !text.iter().any(u8::is_ascii_digit) {
        return Err(Fault::Invalid(to));
    }
    let with = |point, groups: [char; 3]| {
        let groups = &groups[..if locale.is_unstated() { 3 } else { 1 }];
        groups.iter().find_map(|&group| scan(text, Marks { point, group: Some(group), ..locale.into() }))
    };
    match (with(b'.', [',', ' ', '\'']), with(b',', ['.', ' ', '\''])) {
        (None, None) => Err(Fault::Invalid(to)),
        (Some(written), None) if locale.is_unstated() => Ok(written),
        (Some(written), Some(_)) if locale.is_unstated() && !text.contains(&b',') => Ok(written),
        // A file with decimal commas may have `1.234` in another row, which must not then pass for a small number.
        (None, Some(written)) if doubts_points(to, locale) => Ok(written),
        _ => Err(Fault::AmbiguousNumber(locale)),
    }
}

/// An integer or a decimal, without its point.
pub fn exact(text: &[u8], to: DataType, conventions: Conventions) -> Result<i128, Fault> {
    let written = read(text, to, conventions.locale)?;
    if doubts_points(to, conventions.locale)
        && written.may_be_grouped()
        && !text.contains(&b'e')
        && !text.contains(&b'E')
    {
        return Err(Fault::AmbiguousNumber(conventions.locale));
    }
    written.exact(to, conventions.rounding)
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
    read(text, to, locale)?.float(to)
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
    let number = || scan(text, locale.into()).map(|written| written.digits().any(|digit| digit != b'0').into());
    truth(text).or_else(number).ok_or(Fault::Invalid(DataType::Bool))
}

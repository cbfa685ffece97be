//! SSIS's fast parse: a strict subset for integers, dates and times that is the same in every locale.

use super::{Cursor, fraction};
use crate::calendar::{self, DAY, HOUR, MINUTE, SECOND};
use crate::cast::number::fit;
use crate::cast::temporal::Moment;
use crate::{DataType, Fault};

/// The text without the spaces and tabs around it.
pub fn trim(text: &[u8]) -> &[u8] {
    let blank = |byte: &u8| matches!(byte, b' ' | b'\t');
    let text = &text[text.iter().take_while(|byte| blank(byte)).count()..];
    &text[..text.len() - text.iter().rev().take_while(|byte| blank(byte)).count()]
}

/// A sign and digits. Nothing but blanks is zero.
pub fn integer(text: &[u8], to: DataType) -> Result<i128, Fault> {
    let mut cursor = Cursor(text);
    let sign = cursor.take(b"+-");
    let digits = cursor.digits();
    if !cursor.0.is_empty() || (sign.is_some() && digits.is_empty()) {
        return Err(Fault::Invalid(to));
    }
    let size =
        digits.iter().try_fold(0_i128, |number, digit| number.checked_mul(10)?.checked_add((digit - b'0').into()));
    fit(size.map(|size| if sign == Some(b'-') { -size } else { size }), to)
}

/// An ISO 8601 date, time, or date and time with a `T` between them, as the type asks.
pub fn moment(text: &[u8], to: DataType) -> Option<Moment> {
    let mut cursor = Cursor(text);
    let mut moment = Moment::default();
    if to.has_date() {
        let year = cursor.fixed(4)?;
        // Six digits are refused, since they are as likely to be `YYMMDD` as `YYYYMM`.
        let (month, day) = match cursor.take(b"-") {
            Some(_) => (cursor.fixed(2)?, if cursor.take(b"-").is_some() { cursor.fixed(2)? } else { 1 }),
            None => cursor.fixed(4).map_or((1, 1), |digits| (digits / 100, digits % 100)),
        };
        moment.days = Some(calendar::checked_days(year, month, day)?);
    }
    if !to.has_date() || cursor.take(b"T").is_some() {
        time(&mut cursor, &mut moment)?;
    }
    if !matches!(to, DataType::DbTimestampOffset { .. }) {
        moment.offset = None;
    }
    cursor.0.is_empty().then_some(moment)
}

fn time(cursor: &mut Cursor, moment: &mut Moment) -> Option<()> {
    let (mut ticks, mut unit) = (i64::from(cursor.fixed(2)?) * HOUR, HOUR);
    // A leap second is allowed.
    for (smaller, most) in [(MINUTE, 59), (SECOND, 60)] {
        let count = if cursor.take(b":").is_some() { Some(cursor.fixed(2)?) } else { cursor.fixed(2) };
        let Some(count) = count else { break };
        (ticks, unit) = (ticks + i64::from((count <= most).then_some(count)?) * smaller, smaller);
    }
    if cursor.take(b".,").is_some() {
        let (part, inexact) = fraction(Some(cursor.digits()).filter(|digits| !digits.is_empty())?, unit);
        (ticks, moment.inexact) = (ticks + part, inexact);
    }
    // 24:00:00 is the midnight that ends the day.
    moment.ticks = (ticks <= DAY).then_some(ticks % DAY)?;
    moment.days = moment.days.map(|days| days + ticks / DAY);
    cursor.zone(moment)
}

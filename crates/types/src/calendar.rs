//! The Gregorian calendar over days and ticks since 1970, for years 1 to 9999.

use std::sync::{PoisonError, RwLock};

use crate::DataType;

/// Ticks in a second. A tick is 100 ns, since nanoseconds in 64 bits cannot reach the years 1 and 9999.
pub const SECOND: i64 = 10_000_000;
/// Ticks in a minute.
pub const MINUTE: i64 = 60 * SECOND;
/// Ticks in an hour.
pub const HOUR: i64 = 60 * MINUTE;
/// Ticks in a day.
pub const DAY: i64 = 24 * HOUR;
/// 0001-01-01.
pub const FIRST_DAY: i64 = days(1, 1, 1);
/// 9999-12-31.
pub const LAST_DAY: i64 = days(9999, 12, 31);
/// 1899-12-30, from which SSIS counts days when it takes a number for a date.
pub const OLE_EPOCH: i64 = days(1899, 12, 30);

/// Days from 0000-03-01 to 1970-01-01. Counting from March puts the leap day last in its year.
const SHIFT: i64 = 719_468;

/// The days from 1970-01-01 to a valid date.
#[inline(always)]
pub const fn days(year: u32, month: u32, day: u32) -> i64 {
    let early = (month <= 2) as u32;
    let (year, month) = (year.wrapping_sub(early), month + 12 * early);
    let century = year / 100;
    let year_days = (year.wrapping_mul(1461) / 4).wrapping_sub(century).wrapping_add(century / 4);
    year_days.wrapping_add((979 * month).wrapping_sub(2919) / 32 + day) as i64 - 1 - SHIFT
}

/// The days from 1970-01-01 to this date, if it exists.
#[inline(always)]
pub fn checked_days(year: u32, month: u32, day: u32) -> Option<i64> {
    let leap_day = || (month, day) == (2, days_in_month(year, 2)) && exists_in_common_year(year, 2, 28);
    (exists_in_common_year(year, month, day) || leap_day()).then(|| days(year, month, day))
}

/// Whether this is a date other than the 29th of February.
#[inline(always)]
fn exists_in_common_year(year: u32, month: u32, day: u32) -> bool {
    // Months other than February have 30 or 31 days, by the low bit of this pattern.
    let longest = if month == 2 { 28 } else { 30 | (month ^ (month >> 3)) };
    (year.wrapping_sub(1) < 9999) & (month.wrapping_sub(1) < 12) & (day.wrapping_sub(1) < longest)
}

/// The number of days in a month.
#[inline]
pub fn days_in_month(year: u32, month: u32) -> u32 {
    match month {
        2 => 28 + u32::from(year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// The year, month and day of a day since 1970-01-01, by the method of Neri and Schneider.
#[inline(always)]
pub fn civil(days: i64) -> (u32, u32, u32) {
    let quarters = (days.wrapping_add(SHIFT) as u32).wrapping_mul(4) | 3;
    let (century, rest) = (quarters / 146_097, (quarters % 146_097) | 3);
    let (year, day_of_year) = (100 * century + rest / 1461, rest % 1461 / 4);
    let packed = 2141 * day_of_year + 197_913;
    let early = u32::from(day_of_year >= 306);
    (year + early, (packed >> 16) - 12 * early, (packed & 0xffff) / 2141 + 1)
}

/// The day of the week of a day since 1970-01-01, from 0 for Sunday.
#[inline]
pub fn weekday(days: i64) -> usize {
    (days + 4).rem_euclid(7) as usize
}

/// A DT_DBTIMESTAMPOFFSET value: the instant in UTC above the offset in minutes, so that values order by instant.
#[inline]
pub fn zoned(utc_ticks: i64, offset_minutes: i16) -> i128 {
    i128::from(utc_ticks) << 16 | i128::from(offset_minutes as u16)
}

/// The instant in UTC and the offset in minutes of a DT_DBTIMESTAMPOFFSET value.
#[inline]
pub fn unzoned(value: i128) -> (i64, i16) {
    ((value >> 16) as i64, value as i16)
}

/// The time now in UTC, in ticks.
pub fn utc_now() -> i64 {
    (jiff::Timestamp::now().as_nanosecond() / 100) as i64
}

/// The time now on the local clock, in ticks.
pub fn local_now() -> i64 {
    let zone = LOCAL_ZONE.read().unwrap_or_else(PoisonError::into_inner).clone();
    let offset = zone.unwrap_or_else(jiff::tz::TimeZone::system).to_offset(jiff::Timestamp::now());
    utc_now() + i64::from(offset.seconds()) * SECOND
}

/// The zone of the local clock, unless it is the machine's.
static LOCAL_ZONE: RwLock<Option<jiff::tz::TimeZone>> = RwLock::new(None);

/// A time zone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Zone(jiff::tz::TimeZone);

impl Zone {
    /// The zone with this IANA name.
    pub fn named(name: &str) -> Result<Self, String> {
        let unknown = |_| format!("this machine knows no time zone `{name}`; zones have names like Europe/Oslo");
        jiff::tz::TimeZone::get(name).map(Self).map_err(unknown)
    }

    /// Puts the local clock in this zone. Like `TZ`, that holds for the whole process.
    pub fn make_local(&self) {
        *LOCAL_ZONE.write().unwrap_or_else(PoisonError::into_inner) = Some(self.0.clone());
    }

    /// Puts the local clock back in the machine's zone.
    pub fn reset_local() {
        *LOCAL_ZONE.write().unwrap_or_else(PoisonError::into_inner) = None;
    }

    /// The IANA name of the zone of the local clock, unless it is the machine's.
    pub fn local_name() -> Option<String> {
        LOCAL_ZONE.read().unwrap_or_else(PoisonError::into_inner).as_ref()?.iana_name().map(str::to_owned)
    }
}

/// The ticks in the last digit of seconds that have this scale.
#[inline]
pub fn resolution(scale: u8) -> i64 {
    10_i64.pow(7_u32.saturating_sub(scale.into()))
}

/// A type's zero value in its layout, which for types with a date is [`OLE_EPOCH`].
pub(crate) fn zero(data_type: DataType) -> i128 {
    match data_type {
        DataType::DbDate => OLE_EPOCH.into(),
        DataType::DbTimestampOffset { .. } => zoned(OLE_EPOCH * DAY, 0),
        _ if data_type.has_date() => (OLE_EPOCH * DAY).into(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_day_agrees_with_jiff() {
        let mut date = jiff::civil::date(1, 1, 1);
        for number in FIRST_DAY..=LAST_DAY {
            let (year, month, day) = (date.year() as u32, date.month() as u32, date.day() as u32);
            assert_eq!(civil(number), (year, month, day));
            assert_eq!(checked_days(year, month, day), Some(number));
            date = date.tomorrow().unwrap_or(date);
            assert_eq!(checked_days(year, month, day + 1).is_some(), date.day() as u32 == day + 1);
        }
        assert_eq!(days(1970, 1, 1), 0);
    }
}

//! Casts among dates and times, and between them and numbers of days.

use crate::calendar::{self, DAY, FIRST_DAY, LAST_DAY, MINUTE, OLE_EPOCH};
use crate::{Cast, Column, Computed, DataType, Fault, Layout, Miss, Values};

/// A date, a time, or both, on its way into a type.
#[derive(Debug, Clone, Copy, Default)]
pub struct Moment {
    /// The date, on the clock of `offset`.
    pub days: Option<i64>,
    /// The time since midnight.
    pub ticks: i64,
    /// Minutes ahead of UTC.
    pub offset: Option<i16>,
    /// Whether something finer than a tick was dropped already.
    pub inexact: bool,
}

impl Moment {
    #[inline]
    fn at(ticks: i64) -> Self {
        Self { days: Some(ticks.div_euclid(DAY)), ticks: ticks.rem_euclid(DAY), ..Self::default() }
    }

    #[inline]
    fn utc(self) -> i64 {
        self.days.unwrap_or_default() * DAY + self.ticks - i64::from(self.offset.unwrap_or_default()) * MINUTE
    }

    /// The value in the layout of `to`. A type without an offset gets the time in UTC.
    #[inline]
    pub fn store(self, to: DataType) -> Result<i128, Miss<i128>> {
        let first = if to == DataType::FileTime { calendar::days(1601, 1, 1) } else { FIRST_DAY };
        let utc = self.utc();
        if !(first * DAY..(LAST_DAY + 1) * DAY).contains(&utc) || self.days > Some(LAST_DAY) {
            return Err(Fault::Overflow(to).into());
        }
        if to == DataType::DbDate {
            return Ok(utc.div_euclid(DAY).into());
        }
        let excess = if utc % calendar::SECOND == 0 { 0 } else { utc.rem_euclid(calendar::resolution(to.scale())) };
        let value = match to {
            DataType::DbTimestampOffset { .. } => calendar::zoned(utc - excess, self.offset.unwrap_or_default()),
            _ if to.has_date() => (utc - excess).into(),
            _ => (utc - excess).rem_euclid(DAY).into(),
        };
        if excess != 0 || self.inexact { Err(Miss::Cut(value, Fault::FractionCut(to))) } else { Ok(value) }
    }
}

/// An OLE Automation date: days since 1899-12-30, whose fraction is the time of day whatever the sign.
fn from_serial(serial: f64) -> Option<Moment> {
    let milliseconds = (serial.fract().abs() * 86_400_000.0).round() as i64;
    (serial.abs() < 4e6).then(|| Moment::at((serial.trunc() as i64 + OLE_EPOCH) * DAY + milliseconds * 10_000))
}

fn to_serial(moment: Moment) -> f64 {
    let utc = moment.utc();
    let (days, time) = ((utc.div_euclid(DAY) - OLE_EPOCH) as f64, utc.rem_euclid(DAY) as f64 / DAY as f64);
    if days < 0.0 { days - time } else { days + time }
}

/// The commonest casts, where no row can fail: between a date and a timestamp, and to a timestamp that cuts nothing.
fn plain(column: &Column, to: DataType) -> Option<Column> {
    let (from, values) = (column.data_type(), column.slice::<i64>()?);
    if !from.has_date() || !to.has_date() || to.layout() != Layout::Int || to == DataType::FileTime {
        return None;
    }
    let unit = calendar::resolution(to.scale());
    let values: Vec<i64> = match (from, to) {
        (DataType::DbDate, _) => values.iter().map(|days| days.wrapping_mul(DAY)).collect(),
        (_, DataType::DbDate) => values.iter().map(|ticks| ticks.div_euclid(DAY)).collect(),
        _ => return values.iter().all(|ticks| ticks % unit == 0).then(|| column.retyped(to)),
    };
    Some(Column::new(to, values).with_nulls(column.nulls().cloned()))
}

pub fn cast(column: &Column, cast: &Cast) -> Computed {
    let (from, to) = (column.data_type(), cast.to);
    if let Some(cast) = plain(column, to) {
        return cast.into();
    }
    match column.values() {
        Values::Float(serials) => convert(column, cast, serials.iter().map(|&serial| from_serial(serial))),
        _ if from.is_number() => {
            Cast::new(DataType::R8, cast.conventions).apply(column).then(|serials| cast.apply(serials))
        }
        Values::Wide(values) => {
            let moment = |&value: &i128| {
                let (utc, offset) = calendar::unzoned(value);
                Some(Moment { offset: Some(offset), ..Moment::at(utc + i64::from(offset) * MINUTE) })
            };
            convert(column, cast, values.iter().map(moment))
        }
        Values::Int(days) if from == DataType::DbDate => {
            convert(column, cast, days.iter().map(|&days| Some(Moment { days: Some(days), ..Moment::default() })))
        }
        Values::Int(ticks) => {
            // A time that gains a date gets today's.
            let today = if to.has_date() && !from.has_date() { calendar::local_now().div_euclid(DAY) * DAY } else { 0 };
            convert(column, cast, ticks.iter().map(|ticks| Some(Moment::at(today + ticks))))
        }
        Values::Bytes(_) | Values::Blobs(_) => Column::null(to, column.len()).into(),
    }
}

#[inline(always)]
fn convert(column: &Column, cast: &Cast, moments: impl ExactSizeIterator<Item = Option<Moment>>) -> Computed {
    let (to, nulls, quote) = (cast.to, column.nulls().cloned(), |row| column.quote(row));
    let store = |moment: Option<Moment>| moment.ok_or(Fault::Overflow(to))?.store(to);
    match to.layout() {
        _ if to.is_number() => {
            let serial = |moment: Option<Moment>| moment.map(to_serial).ok_or(Miss::Null);
            Computed::map(DataType::R8, moments, nulls, serial, quote).then(|serials| cast.apply(serials))
        }
        Layout::Wide => Computed::map(to, moments, nulls, store, quote),
        _ => {
            let narrow =
                |moment| store(moment).map(|value| value as i64).map_err(|miss| miss.map(|value| value as i64));
            Computed::map(to, moments, nulls, narrow, quote)
        }
    }
}

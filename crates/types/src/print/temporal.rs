//! Prints dates and times.

use super::{Printer, Target, put};
use crate::calendar::{self, DAY, MINUTE, SECOND};
use crate::digits::{ZEROS, spell, spell_fours, spell_pairs};
use crate::{DataType, Lanes, Notation, Values, vectorized};

impl Printer {
    pub(super) fn temporal(&self, target: &mut Target) {
        let (column, data_type) = (target.column, target.column.data_type());
        match column.values() {
            Values::Wide(values) => target.each(values, |value, room| {
                let (utc, offset) = calendar::unzoned(value);
                let mut len = self.timestamp(utc + i64::from(offset) * MINUTE, data_type, room);
                len += put(if self.notation == Notation::Conventional { b"" } else { b" " }, &mut room[len..]);
                let size = u64::from(offset.unsigned_abs());
                let [h1, h2, m1, m2, ..] = (spell_pairs((size / 60) | (size % 60) << 16) | ZEROS).to_le_bytes();
                len + put(&[if offset < 0 { b'-' } else { b'+' }, h1, h2, b':', m1, m2], &mut room[len..])
            }),
            Values::Int(values) => match data_type {
                DataType::DbDate => vectorized!({
                    let mut fours = [[0; 2]; Lanes::ROWS];
                    for (fours, days) in fours.iter_mut().zip(target.gather(values, |days| days as i32)) {
                        let (year, month, day) = calendar::civil(days.into());
                        *fours = [year as u16, (month * 100 + day) as u16];
                    }
                    let digits = spell_fours(&fours);
                    target.each_lane(
                        #[inline(always)]
                        |lane, room| dashed(digits[lane], room),
                    );
                }),
                DataType::Date if self.notation == Notation::Ssis => {
                    target.each(values, |ticks, room| self.local(ticks, room))
                }
                _ if data_type.has_date() => target.each(values, |ticks, room| self.timestamp(ticks, data_type, room)),
                _ => target.each(values, |ticks, room| self.time(ticks, data_type, room)),
            },
            _ => {}
        }
    }

    #[inline(always)]
    fn timestamp(&self, ticks: i64, data_type: DataType, room: &mut [u8]) -> usize {
        date(ticks.div_euclid(DAY), room);
        room[10] = if self.notation == Notation::Conventional { b'T' } else { b' ' };
        11 + self.time(ticks.rem_euclid(DAY), data_type, &mut room[11..])
    }

    #[inline(always)]
    fn time(&self, ticks: i64, data_type: DataType, room: &mut [u8]) -> usize {
        let (seconds, fraction) = ((ticks / SECOND) as u64, (ticks % SECOND) as u32);
        let twos = spell_pairs((seconds / 3600) | (seconds / 60 % 60) << 16 | (seconds % 60) << 32) | ZEROS;
        let [h1, h2, m1, m2, s1, s2, ..] = twos.to_le_bytes();
        put(&[h1, h2, b':', m1, m2, b':', s1, s2], room);
        let (digits, ssis) = (spell(fraction * 10), self.notation == Notation::Ssis);
        let shown = match data_type {
            _ if !ssis => 8 - digits.leading_zeros() as usize / 8,
            DataType::DbTimestamp => 9 * usize::from(fraction != 0),
            _ => data_type.scale().into(),
        };
        room[8] = if ssis && data_type == DataType::FileTime { b':' } else { b'.' };
        put(&(digits | ZEROS).to_le_bytes(), &mut room[9..]);
        room[17] = b'0';
        8 + usize::from(shown > 0) + shown
    }

    /// The locale's short date and time. Midnight is left out, and so is the date of a time on day zero.
    fn local(&self, ticks: i64, room: &mut [u8]) -> usize {
        let spelling = self.locale.0;
        let (days, seconds) = (ticks.div_euclid(DAY), ticks.rem_euclid(DAY) / SECOND);
        let ((year, month, day), hour) = (calendar::civil(days), (seconds / 3600) as u32);
        let number = |number: u32, least: usize, room: &mut [u8]| {
            let digits = spell(number);
            let zeros = (digits.trailing_zeros() as usize / 8).min(8 - least);
            put(&(digits | ZEROS).to_le_bytes()[zeros..], room)
        };
        let (mut len, dated) = (0, days != calendar::OLE_EPOCH);
        if dated {
            for part in spelling.date.as_bytes().chunk_by(u8::eq) {
                len += match part[0] {
                    b'y' => number(year, 4, &mut room[len..]),
                    b'M' => number(month, part.len(), &mut room[len..]),
                    b'd' => number(day, part.len(), &mut room[len..]),
                    _ => put(part, &mut room[len..]),
                };
            }
        }
        if seconds != 0 || !dated {
            len += put(if dated { b" " } else { b"" }, &mut room[len..]);
            let shown = if spelling.twelve_hours { (hour + 11) % 12 + 1 } else { hour };
            len += number(shown, 1 + usize::from(spelling.padded_hours), &mut room[len..]);
            for part in [seconds / 60 % 60, seconds % 60] {
                len += put(b":", &mut room[len..]);
                len += number(part as u32, 2, &mut room[len..]);
            }
            if spelling.twelve_hours {
                len += put(if hour < 12 { b" AM" } else { b" PM" }, &mut room[len..]);
            }
        }
        len
    }
}

#[inline(always)]
fn date(days: i64, room: &mut [u8]) -> usize {
    let (year, month, day) = calendar::civil(days);
    let twos = u64::from(year / 100) | u64::from(year % 100) << 16 | u64::from(month) << 32 | u64::from(day) << 48;
    dashed(spell_pairs(twos), room)
}

/// The digit values `yyyymmdd` as `yyyy-mm-dd`.
#[inline(always)]
fn dashed(digits: u64, room: &mut [u8]) -> usize {
    let text = digits | ZEROS;
    let dashes = u64::from_le_bytes(*b"\0\0\0\0-\0\0-");
    let head = (text & 0xffff_ffff) | (text & 0xffff_0000_0000) << 8 | dashes;
    put(&(u128::from(head) | u128::from(text >> 48) << 64).to_le_bytes(), room);
    10
}

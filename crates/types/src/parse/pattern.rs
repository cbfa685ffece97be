//! Reads dates and times by a pattern.

use super::{Cursor, Reader, fraction, small_number, temporal};
use crate::calendar::{self, HOUR, MINUTE, SECOND};
use crate::cast::temporal::Moment;
use crate::date_pattern::{Fixed, Pattern, Piece, names};
use crate::digits::{strays, word};
use crate::{Blank, Cast, Column, Computed, Conventions, DataType, Fault, Layout, Locale, Span};

/// The fields of [`Parts`], in order.
const PARTS: &str = "yMdHms";

/// The year, month, day, hour, minute and second.
type Parts = [u32; 6];

/// Reads text as one type of date or time, by a pattern of .NET.
#[derive(Debug, Clone)]
pub struct DateReader {
    pattern: Pattern,
    to: DataType,
    /// The names of months and of days in lower case, the longest first, each with its letter and its position.
    names: Vec<(char, String, usize)>,
}

impl DateReader {
    /// A reader that knows the months and days in English and in the locale, or what is wrong with the pattern.
    pub fn new(pattern: &str, to: DataType, locale: Locale) -> Result<Self, String> {
        let pattern = Pattern::new(pattern)?;
        if let Some(cause) = unreadable(&pattern, to) {
            return Err(pattern.refusal(&cause));
        }
        let mut lists = vec![('M', locale.0.months[1])];
        for locale in [locale, Locale::NEUTRAL] {
            lists.extend([('M', 3), ('M', 4), ('d', 3), ('d', 4)].map(|(of, count)| (of, names(of, count, locale))));
        }
        let mut names = Vec::new();
        for (letter, list) in lists {
            for (position, name) in list.iter().enumerate() {
                names.extend([*name, name.trim_end_matches('.')].map(|name| (letter, name.to_lowercase(), position)));
            }
        }
        names.sort_by_key(|name| std::cmp::Reverse(name.1.len()));
        names.dedup();
        Ok(Self { pattern, to, names })
    }

    /// The narrowest type that holds all that a pattern reads, or what is wrong with the pattern.
    pub fn natural_type(pattern: &str) -> Result<DataType, String> {
        let pattern = Pattern::new(pattern)?;
        let scale = pattern.fields().find(|field| "fF".contains(field.0)).map_or(0, |field| field.1 as u8);
        Ok(match (pattern.has("yMd"), pattern.has("Hhmsz")) {
            (true, false) => DataType::DbDate,
            (true, true) if pattern.has("z") || pattern.is_utc() => DataType::DbTimestampOffset { scale },
            (true, true) => DataType::DbTimestamp2 { scale },
            (false, _) => DataType::DbTime2 { scale },
        })
    }

    /// Reads each value of a text column. Spaces around a value do not count.
    pub fn read(&self, column: &Column, blank: Blank) -> Computed {
        let (to, zero) = (self.to, calendar::zero(self.to));
        let cast = Cast { blank, ..Cast::new(to, Conventions::SSIS) };
        let Some(texts) = column.texts() else {
            return Cast::new(DataType::STRING, Conventions::SSIS).apply(column).then(|text| self.read(text, blank));
        };
        let reader = Reader { column, written: texts, texts, cast: &cast };
        let quick = |span| placed(self.pattern.fixed.as_ref()?, texts.bytes(), span)?.store(to).ok();
        let full = |text: &[u8]| self.moment(text).ok_or(Fault::Invalid(to))?.store(to);
        let mut computed = match to.layout() {
            Layout::Wide => reader.run(zero, quick, full),
            _ => reader.run(
                zero as i64,
                |span| quick(span).map(|value| value as i64),
                |text| full(text).map(|value| value as i64).map_err(|miss| miss.map(|value| value as i64)),
            ),
        };
        for failure in &mut computed.failures {
            failure.value = format!("{}, read as {},", failure.value, self.pattern.text).into();
        }
        computed
    }

    fn moment(&self, text: &[u8]) -> Option<Moment> {
        let (mut cursor, mut moment, mut parts) = (Cursor(text), Moment::default(), [1970, 1, 1, 0, 0, 0]);
        let (mut weekday, mut half_day) = (None, 0);
        let pieces = &self.pattern.pieces;
        for (at, piece) in pieces.iter().enumerate() {
            let next = pieces.get(at + 1);
            let is_number = |at: usize| pieces.get(at).is_some_and(Piece::is_number);
            match *piece {
                Piece::Text(ref own) if own == " " => {
                    let is_further = at == 0 || pieces[at - 1] == *piece || next.is_none();
                    (cursor.take_space() || is_further).then_some(())?;
                    while cursor.take_space() {}
                }
                Piece::Text(ref own) => {
                    let is_optional = own == "." && matches!(next, Some(Piece::Field('F', _)));
                    // The abbreviation of a month may have taken the point that follows it.
                    let is_taken = own == "." && at > 0 && matches!(pieces[at - 1], Piece::Field('M' | 'd', 3));
                    let is_fraction = || cursor.0.first().is_some_and(u8::is_ascii_digit);
                    (!(is_optional && is_fraction()) && (cursor.take_text(own) || is_optional || is_taken))
                        .then_some(())?;
                }
                Piece::Field('y', 4) => parts[0] = cursor.fixed(4)?,
                Piece::Field('y', _) => parts[0] = temporal::full_year(cursor.fixed(2)?),
                Piece::Field('M', 3..) => parts[1] = self.name('M', &mut cursor)? as u32 + 1,
                Piece::Field('d', 3..) => weekday = Some(self.name('d', &mut cursor)?),
                Piece::Field(letter @ ('f' | 'F'), count) => {
                    let before = cursor.0;
                    let digits = if is_number(at + 1) {
                        cursor.fixed(count).map(|_| &before[..count])?
                    } else {
                        cursor.digits()
                    };
                    (letter == 'F' || !digits.is_empty()).then_some(())?;
                    (moment.ticks, moment.inexact) = fraction(digits, SECOND);
                }
                Piece::Field('t', _) => {
                    half_day = if cursor.take(b"AaPp")?.eq_ignore_ascii_case(&b'p') { 12 } else { 0 };
                    cursor.take(b"Mm")?;
                }
                Piece::Field('z', _) => cursor.zone(&mut moment).and(moment.offset).map(drop)?,
                Piece::Field(letter, count) => {
                    // Spreadsheets drop the leading zeros of a date, which is still clear between separators.
                    let stands_apart = !is_number(at + 1) && !is_number(at.wrapping_sub(1)) && !"ms".contains(letter);
                    let value = cursor.fixed(2).or_else(|| cursor.fixed(1).filter(|_| count == 1 || stands_apart))?;
                    match letter {
                        'h' => parts[3] = Some(value).filter(|hour| (1..=12).contains(hour))? % 12,
                        _ => parts[PARTS.find(letter)?] = value,
                    }
                }
            }
        }
        parts[3] += half_day;
        let agrees = |moment: &Moment| weekday.is_none() || weekday == moment.days.map(calendar::weekday);
        assembled(parts, moment).filter(|moment| cursor.0.is_empty() && agrees(moment))
    }

    /// Takes the name of a month or a day in any case, and gives its position.
    fn name(&self, letter: char, cursor: &mut Cursor) -> Option<usize> {
        self.names.iter().filter(|name| name.0 == letter).find_map(|(_, name, position)| {
            let (head, rest) = cursor.0.split_at_checked(name.len())?;
            let lowered = || std::str::from_utf8(head).is_ok_and(|head| head.to_lowercase() == *name);
            (head.eq_ignore_ascii_case(name.as_bytes()) || (!head.is_ascii() && lowered())).then(|| {
                cursor.0 = rest;
                *position
            })
        })
    }
}

/// Why no value of this type can be read by the pattern, if that is so.
fn unreadable(pattern: &Pattern, to: DataType) -> Option<String> {
    let part = |(letter, count): (char, usize)| match (letter, count) {
        ('d', 3..) => 'w',
        ('h', _) => 'H',
        ('F', _) => 'f',
        _ => letter,
    };
    let parts: String = pattern.fields().map(part).collect();
    if !to.is_temporal() {
        return Some(format!("is for dates and times, not {to}"));
    }
    if let Some((letter, _)) = pattern.fields().find(|&field| parts.matches(part(field)).count() > 1) {
        return Some(format!("has the part `{letter}` twice"));
    }
    let needs = [
        (to.has_date() || parts.contains('M'), 'y', "year, `yyyy`"),
        (parts.contains('d'), 'M', "month, `MM`"),
        (parts.contains('w') || (parts.contains('y') && parts.contains('H')), 'd', "day, `dd`"),
        (!to.has_date() || parts.contains(['m', 't', 'z']), 'H', "hour, `HH`"),
        (parts.contains('s'), 'm', "minute, `mm`"),
        (parts.contains('f'), 's', "second, `ss`"),
    ];
    if let Some((_, _, name)) = needs.iter().find(|&&(is_needed, part, _)| is_needed && !parts.contains(part)) {
        return Some(format!("lacks the {name}"));
    }
    pattern.pieces.windows(2).find_map(|pair| match pair[0] {
        Piece::Field(letter @ ('M' | 'd' | 'H' | 'h' | 'm' | 's'), 1) if pair[1].is_number() => {
            Some(format!("does not show where `{letter}` ends; write `{letter}{letter}`"))
        }
        Piece::Field('F', _) if pair[1].is_number() => Some("does not show where `F` ends; write `f`".into()),
        _ => None,
    })
}

/// A value that has every character where the pattern has it.
#[inline(always)]
fn placed(fixed: &Fixed, bytes: &[u8], span: Span) -> Option<Moment> {
    let text = bytes.get(span.start as usize..)?.first_chunk::<{ Fixed::MOST }>()?;
    let mut wrong = u64::from(span.len as usize != fixed.len);
    for at in (0..fixed.len).step_by(8) {
        let within = u64::MAX >> (8 * (at + 8).saturating_sub(fixed.len));
        let (differences, digits) = ((word(text, at) ^ word(&fixed.template, at)) & within, word(&fixed.digits, at));
        wrong |= strays(differences & digits) | (differences & !digits);
    }
    (wrong == 0).then_some(())?;
    let mut pairs = [19, 70, 1, 1, 0, 0, 0, 0];
    for &(at, part) in &fixed.pairs {
        pairs[part % 8] = u32::from(text[at % Fixed::MOST] & 15) * 10 + u32::from(text[(at + 1) % Fixed::MOST] & 15);
    }
    let [century, year, month, day, hour, minute, second, _] = pairs;
    let ticks = match &text[fixed.fraction.clone()] {
        [] => 0,
        digits => i64::from(small_number(digits)) * calendar::resolution(digits.len() as u8),
    };
    assembled([century * 100 + year, month, day, hour, minute, second], Moment { ticks, ..Moment::default() })
}

/// These parts, if there is such a time, with the fraction and the offset of `rest`.
#[inline(always)]
fn assembled([year, month, day, hour, minute, second]: Parts, rest: Moment) -> Option<Moment> {
    let days = calendar::checked_days(year, month, day).filter(|_| hour < 24 && minute < 60 && second < 60)?;
    let ticks = i64::from(hour) * HOUR + i64::from(minute) * MINUTE + i64::from(second) * SECOND;
    Some(Moment { days: Some(days), ticks: ticks + rest.ticks, ..rest })
}

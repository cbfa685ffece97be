//! Text into typed values. Each type tries its commonest spelling first, in vectors or a word at a time, and then the
//! full rules.

mod batch;
mod fast;
mod float;
mod format;
mod number;
pub(crate) mod pattern;
mod quick;
mod temporal;

use self::batch::DECLINED;
pub use self::format::ValueFormat;
use crate::calendar::{self, DAY};
use crate::cast::temporal::Moment;
use crate::{
    Blank, Cast, Column, Computed, DataType, Fault, Layout, Miss, Native, Span, Texts, TextsBuilder, vectorized,
};

/// Reads each value of a text column as `cast.to`, which is not a text type.
pub(crate) fn parse(column: &Column, texts: &Texts, cast: &Cast) -> Computed {
    let (to, bytes) = (cast.to, texts.bytes());
    let is_padded = batch::sample(texts).any(|text| matches!(text, [b' ', ..] | [.., b' ']));
    let trimmed = is_padded.then(|| texts.trimmed::<true, true>());
    let reader = Reader { column, written: texts, texts: trimmed.as_ref().unwrap_or(texts), cast };
    match to {
        _ if to.is_exact() => reader.exact(),
        _ if to.is_float() => {
            let point = cast.conventions.locale.0.point;
            let plain = |span: Span| if point == b'.' { number::plain_float(&bytes[span.range()], to) } else { None };
            let full = |text: &[u8]| Ok(number::float(text, to, cast.conventions.locale)?);
            reader.patch(float::read(reader.texts, point, to == DataType::R4), float::DECLINED, 0.0, plain, full)
        }
        _ if to.is_temporal() => reader.temporal(),
        _ if to.is_binary() => reader.hex(),
        DataType::Guid => {
            let guid = |text: &[u8]| uuid::Uuid::try_parse_ascii(text).ok().map(|guid| guid.as_u128() as i128);
            reader.run(0, |span| guid(&bytes[span.range()]), |text| Ok(guid(text).ok_or(Fault::Invalid(to))?))
        }
        _ => {
            let quick = |span: Span| number::truth(&bytes[span.range()]);
            reader.run(0, quick, |text| Ok(number::boolean(text, cast.conventions.locale)?))
        }
    }
}

/// A value, or why its text gives no clean one.
type Read<T> = Result<T, Miss<T>>;

struct Reader<'a> {
    column: &'a Column,
    written: &'a Texts,
    /// What the quick kernels read: the same, without their spaces if they are padded as in a fixed-width file.
    texts: &'a Texts,
    cast: &'a Cast,
}

impl Reader<'_> {
    /// Tries `quick` on each value, and gives those that it declines to `full` without their outer blanks.
    #[inline(always)]
    fn run<T: Native>(&self, zero: T, quick: impl Fn(Span) -> Option<T>, full: impl Fn(&[u8]) -> Read<T>) -> Computed {
        let kernel = |(row, &span): (usize, &Span)| match quick(span) {
            Some(value) => Ok(value),
            None => self.careful(row, zero, &full),
        };
        let spans = self.texts.spans().iter().enumerate();
        Computed::map(self.cast.to, spans, self.column.nulls().cloned(), kernel, |row| self.column.quote(row))
    }

    /// Like [`Self::run`], for just the values that a batch kernel declined.
    #[inline(always)]
    fn patch<T: Native>(
        &self,
        values: Vec<T>,
        declined: T,
        zero: T,
        quick: impl Fn(Span) -> Option<T>,
        full: impl Fn(&[u8]) -> Read<T>,
    ) -> Computed {
        let kernel = |row: usize| {
            let span = self.texts.spans()[row];
            Some(span).filter(|span| span.len > 0).and_then(&quick).map_or_else(|| self.careful(row, zero, &full), Ok)
        };
        Computed::patch(self.cast.to, values, declined, self.column.nulls().cloned(), kernel, |row| {
            self.column.quote(row)
        })
    }

    #[cold]
    #[inline(never)]
    fn careful<T>(&self, row: usize, zero: T, full: &dyn Fn(&[u8]) -> Read<T>) -> Read<T> {
        let text = self.written.get(row);
        let trimmed = if self.cast.fast_parse { fast::trim(text) } else { text.trim_ascii() };
        match self.cast.blank {
            Blank::Zero if text.is_empty() => Ok(zero),
            Blank::Null if trimmed.is_empty() => Err(Miss::Null),
            _ if text.is_empty() => Err(Fault::Invalid(self.cast.to).into()),
            _ => full(trimmed),
        }
    }

    fn exact(&self) -> Computed {
        let Cast { to, conventions, fast_parse, .. } = *self.cast;
        let full = |text: &[u8]| match fast_parse && to.is_integer() {
            true => fast::integer(text, to),
            false => number::exact(text, to, conventions),
        };
        let (least, most) = to.range().unwrap_or_default();
        let (bytes, scale, point) = (self.texts.bytes(), u32::from(to.scale()), conventions.locale.0.point);
        let quick = |span| {
            let value = match scale {
                0 => quick::integer(bytes, span),
                _ => quick::decimal(bytes, span, scale, point).map(i128::from),
            };
            value.filter(|value| (*value >= least) & (*value <= most))
        };
        let narrow = |span| quick(span).map(|value| value as i64);
        let (least, most) = (least.max(i64::MIN.into()) as i64, most.min(i64::MAX.into()) as i64);
        let shapes = || batch::sample(self.texts).map(|text| batch::Number::of(text, point));
        let shape = shapes().reduce(|all, one| batch::Number { general: all.general | one.general, ..all });
        let uniform = |shape: &batch::Number| {
            shape.fraction <= scale.min(7) && shapes().filter(|other| other.fraction != shape.fraction).count() <= 1
        };
        let values =
            shape.filter(uniform).and_then(|shape| {
                let power = 10_i64.checked_pow(scale - shape.fraction)?;
                let mut values = shape.read(self.texts, least / power, most / power);
                if power > 1 {
                    vectorized!(values.iter_mut().for_each(
                        |value| *value = if *value == DECLINED { DECLINED } else { value.wrapping_mul(power) }
                    ));
                }
                Some(values)
            });
        match (values, to.layout()) {
            (Some(values), Layout::Int) => self.patch(values, DECLINED, 0, narrow, |text| Ok(full(text)? as i64)),
            (None, Layout::Int) => self.run(0, narrow, |text| Ok(full(text)? as i64)),
            (values, _) => {
                let wide = values.map_or_else(
                    || vec![DECLINED.into(); self.texts.len()],
                    |v| v.into_iter().map(i128::from).collect(),
                );
                self.patch(wide, DECLINED.into(), 0, quick, |text| Ok(full(text)?))
            }
        }
    }

    fn temporal(&self) -> Computed {
        let Cast { to, conventions, fast_parse, .. } = *self.cast;
        let full = |text: &[u8]| {
            let moment = match fast_parse {
                true => fast::moment(text, to).ok_or(Fault::Invalid(to))?,
                false => temporal::moment(text, to, conventions.locale)?,
            };
            moment.store(to)
        };
        let (bytes, zero) = (self.texts.bytes(), calendar::zero(to));
        let narrow = |text: &[u8]| full(text).map(|value| value as i64).map_err(|miss| miss.map(|value| value as i64));
        let resolution = calendar::resolution(to.scale());
        let stamp = |span| {
            let (days, ticks) = quick::timestamp(bytes, span).filter(|_| !fast_parse)?;
            (ticks % calendar::SECOND == 0 || ticks % resolution == 0).then_some(days * DAY + ticks)
        };
        match to {
            DataType::DbDate => {
                let quick = |span| quick::date(bytes, span).filter(|_| span.len == 10);
                let shape = |text| batch::Date::of(text, conventions.locale.0.order).filter(|_| !fast_parse);
                match batch::sample(self.texts).find(|text| text.len() == 10).and_then(shape) {
                    Some(shape) => self.patch(shape.read(self.texts), DECLINED, zero as i64, quick, narrow),
                    None => self.run(zero as i64, quick, narrow),
                }
            }
            DataType::DbTimestampOffset { .. } => self.run(zero, |_| None, full),
            DataType::DbTimestamp | DataType::DbTimestamp2 { .. } | DataType::Date => {
                self.run(zero as i64, stamp, narrow)
            }
            _ => self.run(zero as i64, |_| None, narrow),
        }
    }

    fn hex(&self) -> Computed {
        let mut values = TextsBuilder::with_capacity(self.texts.len(), self.texts.total_len() / 2);
        let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
        let kernel = |text: &[u8]| {
            let text = text.trim_ascii();
            let (pairs, odd) = text.strip_prefix(b"0x").unwrap_or(text).as_chunks();
            let read = pairs.iter().try_for_each(|&[high, low]| {
                values.append(&[digit(high)? << 4 | digit(low)?]);
                Some(())
            });
            values.end_value();
            match read {
                _ if text.is_empty() && self.cast.blank == Blank::Null => Err(Miss::Null),
                Some(()) if odd.is_empty() => Ok(0_i64),
                _ => Err(Fault::Invalid(self.cast.to).into()),
            }
        };
        let nulls = self.column.nulls().cloned();
        let checked = Computed::map(DataType::I8, self.texts.iter(), nulls, kernel, |row| self.column.quote(row));
        let column = Column::new(DataType::Image, values.finish()).with_nulls(checked.column.nulls().cloned());
        Computed { column, failures: checked.failures }.then(|bytes| self.cast.apply(bytes))
    }
}

/// A position in text that is being read.
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    /// Takes the next byte if it is one of these.
    fn take(&mut self, any_of: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| any_of.contains(first))?;
        self.0 = rest;
        Some(first)
    }

    /// Takes this text if it is next, and not empty.
    fn take_text(&mut self, text: &str) -> bool {
        // Comparing with an empty text's dangling pointer takes some processors hundreds of cycles.
        let may_be_next = text.as_bytes().first().is_some_and(|first| self.0.first() == Some(first));
        may_be_next && self.0.strip_prefix(text.as_bytes()).map(|rest| self.0 = rest).is_some()
    }

    /// Takes a space, which may be a no-break one.
    fn take_space(&mut self) -> bool {
        self.take_text(" ") || self.take_text("\u{a0}") || self.take_text("\u{202f}")
    }

    fn take_while(&mut self, test: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|byte| test(byte)).count());
        self.0 = rest;
        taken
    }

    fn digits(&mut self) -> &'a [u8] {
        self.take_while(u8::is_ascii_digit)
    }

    /// Takes a number of exactly this many digits.
    fn fixed(&mut self, count: usize) -> Option<u32> {
        let (digits, rest) =
            self.0.split_at_checked(count).filter(|(digits, _)| digits.iter().all(u8::is_ascii_digit))?;
        self.0 = rest;
        Some(small_number(digits))
    }

    /// Takes `Z`, `±hh`, `±hhmm` or `±hh:mm` into `moment` if one is next. `None` means that it is malformed.
    fn zone(&mut self, moment: &mut Moment) -> Option<()> {
        if let Some(sign) = self.take(b"+-") {
            let hours = self.fixed(2).or_else(|| self.fixed(1))?;
            let minutes = if self.take(b":").is_some() { self.fixed(2)? } else { self.fixed(2).unwrap_or(0) };
            let offset = Some(hours * 60 + minutes).filter(|&offset| minutes < 60 && offset <= 14 * 60)? as i16;
            moment.offset = Some(if sign == b'-' { -offset } else { offset });
        } else if self.take(b"Z").is_some() {
            moment.offset = Some(0);
        }
        Some(())
    }
}

/// The number that up to nine digits spell.
fn small_number(digits: &[u8]) -> u32 {
    digits.iter().take(9).fold(0, |number, digit| number * 10 + u32::from(digit - b'0'))
}

/// The ticks in the fraction of `unit` that these digits spell, and whether any finer part was dropped.
fn fraction(digits: &[u8], unit: i64) -> (i64, bool) {
    let (kept, dropped) = digits.split_at(digits.len().min(9));
    let (scaled, power) = (i128::from(small_number(kept)) * i128::from(unit), crate::decimal::POWERS[kept.len()]);
    let ticks = crate::decimal::divide(scaled, power, crate::Rounding::Cut);
    (ticks as i64, ticks * power != scaled || dropped.iter().any(|&digit| digit != b'0'))
}

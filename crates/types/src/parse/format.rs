//! The `format` of a column in a file: a pattern for its dates or its numbers, or its words for true and false.

use super::Reader;
use super::number::{self, Marks};
use crate::{Cast, Column, Computed, Cure, DataType, DateReader, Fault, Layout, Locale};

/// How the values of one column are spelled.
#[derive(Debug, Clone)]
pub struct ValueFormat(Kind);

#[derive(Debug, Clone)]
enum Kind {
    Date(DateReader),
    Number(NumberPattern),
    /// The words for false and for true.
    Words([String; 2]),
}

impl ValueFormat {
    /// The format that `pattern` describes for values of the type `to`, or what is wrong with it.
    pub fn new(pattern: &str, to: DataType, locale: Locale) -> Result<Self, String> {
        Ok(Self(match to {
            DataType::Bool => match pattern.split('/').map(|word| word.trim().to_lowercase()).collect::<Vec<_>>()[..] {
                [ref yes, ref no] if yes != no => Kind::Words([no.clone(), yes.clone()]),
                _ => return Err(format!("`{pattern}` is not the words for true and for false, as in `yes/no`")),
            },
            _ if to.is_temporal() => Kind::Date(DateReader::new(pattern, to, locale)?),
            _ if to.is_number() => Kind::Number(NumberPattern::new(pattern)?),
            _ => return Err("only a number, a date, a time or a bool has a `format`".into()),
        }))
    }

    /// Reads a text column as `cast.to`, which is the type that the format was made for.
    pub fn read(&self, column: &Column, cast: &Cast) -> Computed {
        let Some(texts) = column.texts() else { return cast.apply(column) };
        let (reader, misfit) =
            (Reader { column, written: texts, texts, cast }, Fault::Unread(cast.to, Cure::OtherFormat));
        match &self.0 {
            Kind::Date(dates) => dates.read(column, cast.blank),
            Kind::Words(words) => {
                let is = |text: &[u8], word: &String| match text.is_ascii() {
                    true => text.eq_ignore_ascii_case(word.as_bytes()),
                    false => String::from_utf8_lossy(text).to_lowercase() == *word,
                };
                let find = |text: &[u8]| words.iter().position(|word| is(text, word)).map(|truth| truth as i64);
                reader.run(0, |span| find(&texts.bytes()[span.range()]), |text| Ok(find(text).ok_or(misfit)?))
            }
            Kind::Number(pattern) => {
                let (to, rounding) = (cast.to, cast.conventions.rounding);
                let exact = |text: &[u8]| pattern.scan(text).ok_or(misfit)?.exact(to, rounding);
                match to.layout() {
                    _ if to.is_float() => {
                        reader.run(0.0, |_| None, |text| Ok(pattern.scan(text).ok_or(misfit)?.float(to)?))
                    }
                    Layout::Int => reader.run(0, |_| None, |text| Ok(exact(text)? as i64)),
                    _ => reader.run(0, |_| None, |text| Ok(exact(text)?)),
                }
            }
        }
    }
}

/// A pattern such as `#,##0.00 €`. It gives the marks and the unit, and not the number of digits.
#[derive(Debug, Clone)]
struct NumberPattern {
    point: u8,
    group: Option<char>,
    unit: String,
}

impl NumberPattern {
    fn new(pattern: &str) -> Result<Self, String> {
        let wrong = || format!("`{pattern}` is not a format of numbers, such as `#,##0.00`, `#.##0,00 €` or `0.0%`");
        let is_digit = |c: char| matches!(c, '#' | '0');
        let (start, last) = pattern.find(is_digit).zip(pattern.rfind(is_digit)).ok_or_else(wrong)?;
        let unit = match (pattern[..start].trim(), pattern[last + 1..].trim()) {
            (unit, "") | ("", unit) if !unit.contains(|c: char| c.is_ascii_digit() || "+-();".contains(c)) => unit,
            _ => return Err(wrong()),
        };
        let body = pattern[start..=last].replace(['\u{a0}', '\u{202f}'], " ").replace('’', "'");
        let marks: Vec<char> = body.chars().filter(|&c| !is_digit(c)).collect();
        let runs: Vec<&str> = body.split(|c| !is_digit(c)).collect();
        let (group, point) = match (&marks[..], &runs[..]) {
            ([], _) => (None, None),
            (&[mark @ ('.' | ',')], &[whole, fraction]) if whole.ends_with('0') || fraction.len() != 3 => {
                (None, Some(mark))
            }
            (&[mark @ ('.' | ',')], &[_, run]) if run != "##0" => {
                return Err(format!(
                    "in `{pattern}` the mark may be for thousands or for decimals; write `#{mark}##0` or `0{mark}000`"
                ));
            }
            (&[first, .., last], _) if first != last => (Some(first), Some(last)),
            (&[first, ..], _) => (Some(first), None),
        };
        let groups = &marks[..marks.len() - usize::from(point.is_some())];
        let point = point.unwrap_or(if group == Some('.') { ',' } else { '.' });
        let is_sound = ".,".contains(point)
            && !unit.starts_with(['.', ','])
            && !runs.contains(&"")
            && groups.iter().all(|&mark| Some(mark) == group && ".,' ".contains(mark));
        if is_sound { Ok(Self { point: point as u8, group, unit: unit.to_owned() }) } else { Err(wrong()) }
    }

    fn scan<'a>(&self, text: &'a [u8]) -> Option<number::Written<'a>> {
        let mut written =
            number::scan(text, Marks { point: self.point, group: self.group, currency: &self.unit, minus: "−" })?;
        if self.unit == "%" {
            // Without the sign, 0.5 may be a half or half a percent.
            text.contains(&b'%').then_some(())?;
            written.exponent -= 2;
        }
        Some(written)
    }
}

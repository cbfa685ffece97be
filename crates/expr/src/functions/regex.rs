//! REGEXMATCH, REGEXEXTRACT and REGEXREPLACE. No pattern can make a search take exponential time.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, ThreadId};

use ::regex::{CaptureLocations, Regex};
use rowmill_types::{Column, Computed, DataType, Fault, Miss, Span, Texts, TextsBuilder};

use crate::Mistake;
use crate::call::{Bound, Call};
use crate::kernel::{self, MAX_TEXT, TOO_MUCH, ints, nulls, quote, texts};

const BAD_PATTERN: Fault = Fault::Argument("the pattern is not a regular expression");
const NO_GROUP: Fault = Fault::Argument("the pattern has no such group");
/// The most patterns from a column that are kept compiled.
const MOST_PATTERNS: usize = 64;

/// The second operand.
struct Patterns {
    constant: Option<Regex>,
    /// A regex is quickest on the thread that first used it, so each thread has a copy.
    copies: Mutex<HashMap<ThreadId, Arc<Regex>>>,
}

/// A pattern, and room for the groups of its match.
struct Searcher {
    regex: Arc<Regex>,
    groups: CaptureLocations,
}

/// The searchers for the rows of one buffer.
struct Searchers<'a> {
    patterns: &'a Texts,
    constant: Option<Searcher>,
    compiled: HashMap<&'a [u8], Option<Searcher>>,
}

impl Patterns {
    fn new(call: &Call) -> Result<Self, Mistake> {
        call.text(0)?;
        call.text(1)?;
        let refuse = |cause: &str| Mistake::new("bad-pattern", cause, &call.operands[1].part);
        let compile = |pattern: &Column| match texts(pattern).str(0) {
            pattern if pattern.contains('\u{8}') => {
                Err(refuse(r"in a string, `\b` is a backspace").help(r"write `\\b` for the edge of a word"))
            }
            pattern => Regex::new(pattern).map_err(|error| {
                let said = error.to_string();
                let cause = said.lines().last().unwrap_or_default().trim_start_matches("error: ");
                refuse(&format!("this is not a regular expression: {cause}"))
            }),
        };
        Ok(Self { constant: call.constant(1).map(compile).transpose()?, copies: Mutex::default() })
    }

    fn searchers<'a>(&self, operands: &'a [Column]) -> Searchers<'a> {
        let own = |regex: &Regex| {
            let mut copies = self.copies.lock().unwrap_or_else(PoisonError::into_inner);
            Searcher::new(copies.entry(thread::current().id()).or_insert_with(|| regex.clone().into()).clone())
        };
        Searchers { patterns: texts(&operands[1]), constant: self.constant.as_ref().map(own), compiled: HashMap::new() }
    }
}

impl Searchers<'_> {
    #[inline(always)]
    fn of(&mut self, row: usize) -> Result<&mut Searcher, Fault> {
        if let Some(searcher) = &mut self.constant {
            return Ok(searcher);
        }
        if self.compiled.len() > MOST_PATTERNS {
            self.compiled.clear();
        }
        let compile = || Regex::new(self.patterns.str(row)).ok().map(|regex| Searcher::new(regex.into()));
        self.compiled.entry(self.patterns.get(row)).or_insert_with(compile).as_mut().ok_or(BAD_PATTERN)
    }
}

impl Searcher {
    fn new(regex: Arc<Regex>) -> Self {
        Self { groups: regex.capture_locations(), regex }
    }

    /// The first match from `start` on. Finding its groups too is slower.
    #[inline(always)]
    fn find(&mut self, text: &str, start: usize, needs_groups: bool) -> Option<Range<usize>> {
        let found = match needs_groups {
            true => self.regex.captures_read_at(&mut self.groups, text, start),
            false => self.regex.find_at(text, start),
        };
        found.map(|found| found.range())
    }

    fn group(&self, group: usize) -> Option<Range<usize>> {
        self.groups.get(group).map(|(start, end)| start..end)
    }
}

/// Whether the pattern is found anywhere in the text.
pub fn is_match(call: Call) -> Bound {
    let patterns = Patterns::new(&call)?;
    call.finish(DataType::Bool, move |operands| {
        let (source, mut searchers) = (texts(&operands[0]), patterns.searchers(operands));
        let strs = source.strs();
        let test = |row| Ok(i64::from(searchers.of(row)?.regex.is_match(strs(row))));
        Computed::map(DataType::Bool, 0..source.len(), nulls(operands), test, |row| quote(operands, ", ", row))
    })
}

/// The first match or one of its groups, and NULL if there is none. It copies nothing.
pub fn extract(mut call: Call) -> Bound {
    let (patterns, to) = (Patterns::new(&call)?, DataType::WStr { length: call.text(0)? });
    let group = if call.operands.len() > 2 { call.count(2)? } else { None };
    if let Some((regex, group)) = patterns.constant.as_ref().zip(group)
        && !(0..regex.captures_len() as i64).contains(&group)
    {
        return Err(no_group(&group.to_string(), &call));
    }
    call.finish(to, move |operands| {
        let (source, mut searchers) = (texts(&operands[0]), patterns.searchers(operands));
        let (groups, mut spans, strs) = (operands.get(2).map(ints), source.spans().to_vec(), source.strs());
        let narrow = |(row, span): (usize, &mut Span)| {
            let (searcher, group) = (searchers.of(row)?, groups.map_or(0, |groups| groups[row]));
            let group = usize::try_from(group).ok().filter(|&group| group < searcher.groups.len()).ok_or(NO_GROUP)?;
            let whole = searcher.find(strs(row), 0, group > 0).ok_or(Miss::Null)?;
            let part = if group == 0 { whole } else { searcher.group(group).ok_or(Miss::Null)? };
            *span = Span::between(span.start as usize + part.start, span.start as usize + part.end);
            Ok(0_i64)
        };
        let quote = |row| quote(operands, ", ", row);
        let outcome = Computed::map(DataType::I8, spans.iter_mut().enumerate(), nulls(operands), narrow, quote);
        kernel::with_texts(outcome, to, source.with_spans(spans))
    })
}

fn no_group(name: &str, call: &Call) -> Mistake {
    Mistake::new("bad-pattern", format!("the pattern has no group `{name}`"), &call.operands[2].part)
        .help("groups are in parentheses, and count from 1")
}

/// A part of a replacement.
enum Part {
    Text(String),
    Group(usize),
}

/// The parts of a replacement, as .NET reads `$1`, `${name}` and `$$`, or else the group that the pattern lacks.
fn parts<'a>(mut replacement: &'a str, regex: &Regex) -> Result<Vec<Part>, &'a str> {
    let mut parts = Vec::new();
    while let Some((text, rest)) = replacement.split_once('$') {
        let digits = rest.len() - rest.trim_start_matches(|c: char| c.is_ascii_digit()).len();
        let braced = rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let Some((name, rest)) = braced.or((digits > 0).then(|| rest.split_at(digits))) else {
            parts.push(Part::Text(format!("{text}$")));
            replacement = rest.strip_prefix('$').unwrap_or(rest);
            continue;
        };
        let numbered = name.parse().ok().filter(|&group| group < regex.captures_len());
        let group = numbered.or_else(|| regex.capture_names().position(|known| known == Some(name))).ok_or(name)?;
        parts.extend([Part::Text(text.into()), Part::Group(group)]);
        replacement = rest;
    }
    parts.push(Part::Text(replacement.into()));
    parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
    Ok(parts)
}

/// Replaces every match.
pub fn replace(call: Call) -> Bound {
    let patterns = Patterns::new(&call)?;
    call.text(2)?;
    let check = |(regex, replacement): (&Regex, &Column)| {
        let replacement = texts(replacement).str(0);
        match (1..regex.captures_len()).find(|group| replacement.contains(&format!("\\{group}"))) {
            Some(group) => {
                Err(Mistake::new("bad-pattern", format!("`\\{group}` is not a group here"), &call.operands[2].part)
                    .help(format!("write `${group}`")))
            }
            None => parts(replacement, regex).map_err(|name| no_group(name, &call)),
        }
    };
    let constant = patterns.constant.as_ref().zip(call.constant(2)).map(check).transpose()?;
    call.finish(DataType::STRING, move |operands| {
        let (source, mut searchers, nulls) = (texts(&operands[0]), patterns.searchers(operands), nulls(operands));
        let mut built = TextsBuilder::with_capacity(source.len(), source.total_len().min(MAX_TEXT));
        let strs = source.strs();
        let mut write = |row: usize, built: &mut TextsBuilder| {
            let searcher = searchers.of(row)?;
            let own;
            let parts = match &constant {
                Some(parts) => parts,
                None => {
                    own = parts(texts(&operands[2]).str(row), &searcher.regex).or(Err(NO_GROUP))?;
                    &own
                }
            };
            replace_all(strs(row), searcher, parts, built)
        };
        let value = |row| {
            let is_null = nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
            let written = if is_null { Ok(()) } else { write(row, &mut built) };
            built.end_value();
            Ok(written.map(|()| 0_i64)?)
        };
        let quote = |row| quote(operands, ", ", row);
        let outcome = Computed::map(DataType::I8, 0..source.len(), nulls.clone(), value, quote);
        kernel::with_texts(outcome, DataType::STRING, built.finish())
    })
}

/// An empty match may follow another match, as in .NET.
fn replace_all(text: &str, searcher: &mut Searcher, parts: &[Part], built: &mut TextsBuilder) -> Result<(), Fault> {
    let mut append = |piece: &str| {
        (built.total_len() + piece.len() <= MAX_TEXT).then(|| built.append(piece.as_bytes())).ok_or(TOO_MUCH)
    };
    let needs_groups = parts.iter().any(|part| matches!(part, Part::Group(_)));
    let (mut copied, mut from) = (0, 0);
    while let Some(found) = (from <= text.len()).then(|| searcher.find(text, from, needs_groups)).flatten() {
        append(&text[copied..found.start])?;
        for part in parts {
            match part {
                Part::Text(own) => append(own)?,
                Part::Group(group) => append(&text[searcher.group(*group).unwrap_or_default()])?,
            }
        }
        copied = found.end;
        from = copied + if found.is_empty() { text[copied..].chars().next().map_or(1, char::len_utf8) } else { 0 };
    }
    append(&text[copied..])
}

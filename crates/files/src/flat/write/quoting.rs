//! Writes text so that it reads back as one value, or notices that it will not.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use memchr::memmem;
use rowmill_diagnostic::Result;
use rowmill_types::vectors::{any_marked, vector};
use rowmill_types::{Lanes, Suffix, Texts};

use crate::flat::dialect::{Dialect, starts_with};
use crate::flat::qualifiers;

/// What keeps a field's value apart from the delimiters around it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protection {
    /// Nothing.
    Bare,
    /// The layout puts qualifiers around every value.
    Enclosed { escape: bool },
    /// A value gets qualifiers if it needs them. An empty one does if it is `alone` in its row.
    AsNeeded { alone: bool },
}

/// A qualifier that is doubled, and whether it is also put around the value.
#[derive(Clone, Copy)]
struct Escaping {
    qualifier: u8,
    enclose: bool,
}

/// Takes a part of a value.
type Put<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// Writes the text of one field.
pub struct Protector {
    protection: Protection,
    qualifier: Vec<u8>,
    delimiter: Vec<u8>,
    /// What would end the row for a reader.
    row_ends: Vec<Vec<u8>>,
    /// A value with none of these bytes is written as it is.
    suspects: Vec<u8>,
}

impl Protector {
    pub fn new(protection: Protection, delimiter: &[u8], dialect: &Dialect) -> Self {
        let row_ends = match dialect.row_end.bytes() {
            [] => Vec::new(),
            _ if dialect.row_end.is_line_end() => vec![vec![b'\r'], vec![b'\n']],
            other => vec![other.to_vec()],
        };
        let enclosed = matches!(protection, Protection::Enclosed { .. });
        let separators = row_ends.iter().map(Vec::as_slice).chain([delimiter]).filter(|_| !enclosed);
        let suspects = separators.chain([&dialect.qualifier[..]]).filter_map(|bytes| bytes.first().copied()).collect();
        Self { protection, qualifier: dialect.qualifier.clone(), delimiter: delimiter.to_vec(), row_ends, suspects }
    }

    /// Whether values that can hold only the bytes that `may_hold` allows still need to be examined.
    pub fn is_wary(&self, may_hold: impl Fn(u8) -> bool) -> bool {
        self.protection == Protection::AsNeeded { alone: true } || self.suspects.iter().any(|&byte| may_hold(byte))
    }

    /// The most bytes that a value of this length takes.
    pub fn room(&self, len: usize) -> usize {
        if self.protection == Protection::Bare { len } else { 2 * len + 2 * self.qualifier.len() }
    }

    /// Whether a reader would find the end of the row in this value.
    pub fn breaks_row(&self, value: &[u8]) -> bool {
        self.row_ends.iter().any(|end| holds(value, end))
    }

    /// Adds these rows to the lanes, and tells `ambiguous` of each that will not read back as it is.
    /// With the texts comes the length of the longest.
    pub fn append(
        &self,
        texts: (&Texts, usize),
        rows: &[u32],
        lanes: &mut Lanes,
        suffix: &Suffix,
        ambiguous: &mut dyn FnMut(u32),
    ) {
        let mut careful = |row: u32, room: &mut [u8]| {
            let (len, sound) = self.write(texts.0.get(row as usize), room);
            (!sound).then(|| ambiguous(row));
            len
        };
        if self.protection == (Protection::AsNeeded { alone: true }) {
            return lanes.append(rows.iter().copied(), suffix, careful);
        }
        // No text has the byte 0xff.
        let rules = (std::array::from_fn(|at| self.suspects.get(at).copied().unwrap_or(0xff)), self.escaping());
        dispatch!(Level::new(), simd => copy(simd, rules, texts, rows, lanes, suffix, &mut careful));
    }

    /// How every value with a suspect is written, if that is always the same.
    fn escaping(&self) -> Option<Escaping> {
        let &[qualifier] = &self.qualifier[..] else { return None };
        let are_bytes = self.row_ends.iter().chain([&self.delimiter]).all(|separator| separator.len() == 1);
        match self.protection {
            Protection::Enclosed { escape: true } => Some(Escaping { qualifier, enclose: false }),
            Protection::AsNeeded { .. } if are_bytes => Some(Escaping { qualifier, enclose: true }),
            _ => None,
        }
    }

    /// Writes a value that `parts` gives a part at a time, twice over. Returns whether it will read back as it is.
    pub fn stream(&self, parts: impl Fn(Put) -> Result<()>, put: Put) -> Result<bool> {
        // The rules see only the two ends of a value and which separators it holds, so a short sketch can stand for it.
        let separators = || self.row_ends.iter().chain([&self.delimiter, &self.qualifier]);
        let reach = separators().map(Vec::len).max().unwrap_or_default();
        let (mut sketch, mut window, mut unseen) = (Vec::new(), Vec::new(), separators().collect::<Vec<_>>());
        parts(&mut |part| {
            window.drain(..window.len().saturating_sub(reach));
            window.extend_from_slice(part);
            sketch.extend(part.iter().take(if sketch.is_empty() { reach } else { 0 }));
            // No text has the byte 0xff, so it keeps what is joined from spelling a separator.
            let seen = unseen.extract_if(.., |separator| holds(&window, separator));
            seen.for_each(|separator| sketch.extend([0xff].iter().chain(separator)));
            Ok(())
        })?;
        sketch.extend([0xff].iter().chain(&window[window.len().saturating_sub(reach)..]));
        let (enclose, escape, sound) = self.rules(&sketch);
        let quote = if enclose { &self.qualifier[..] } else { &[] };
        put(quote)?;
        window.clear();
        parts(&mut |part| {
            // What is left of the last part has been written, but a qualifier may start in it.
            let (written, mut escaped) = (window.len(), Vec::with_capacity(part.len()));
            window.extend_from_slice(part);
            let rest = self.escape(&window, escape, |bytes| escaped.extend_from_slice(bytes));
            window.drain(..window.len() - rest.min(self.qualifier.len().saturating_sub(1)));
            put(&escaped[written..])
        })?;
        put(quote).map(|()| sound)
    }

    /// Whether a value gets qualifiers, whether those in it are doubled, and whether it will read back as it is.
    fn rules(&self, value: &[u8]) -> (bool, bool, bool) {
        let splits = || holds(value, &self.delimiter) || self.breaks_row(value) || self.overlaps_delimiter(value);
        match self.protection {
            Protection::Bare => (false, false, !splits() && !starts_with(value, &self.qualifier)),
            Protection::Enclosed { escape } => (false, escape, escape || !holds(value, &self.qualifier)),
            Protection::AsNeeded { alone } => {
                ((alone && value.is_empty()) || splits() || holds(value, &self.qualifier), true, true)
            }
        }
    }

    /// Writes a value, doubling its qualifiers if told to. Returns how many bytes follow the last that was doubled.
    #[inline]
    fn escape(&self, mut rest: &[u8], double: bool, mut put: impl FnMut(&[u8])) -> usize {
        while let Some(at) = find(rest, &self.qualifier).filter(|_| double) {
            put(&rest[..at + self.qualifier.len()]);
            put(&self.qualifier);
            rest = &rest[at + self.qualifier.len()..];
        }
        put(rest);
        rest.len()
    }

    /// Writes a value by the full rules. Returns its length, and whether it will read back as it is.
    fn write(&self, value: &[u8], room: &mut [u8]) -> (usize, bool) {
        let (enclose, escape, sound) = self.rules(value);
        let mut len = 0;
        let mut put = |bytes: &[u8]| {
            room[len..len + bytes.len()].copy_from_slice(bytes);
            len += bytes.len();
        };
        let quote = if enclose { &self.qualifier[..] } else { &[] };
        put(quote);
        self.escape(value, escape, &mut put);
        put(quote);
        (len, sound)
    }

    /// Whether the value ends with the start of a delimiter of several bytes, as `a|` does before `||`.
    fn overlaps_delimiter(&self, value: &[u8]) -> bool {
        (1..self.delimiter.len()).any(|len| value.ends_with(&self.delimiter[..len]))
    }
}

#[inline]
fn find(value: &[u8], needle: &[u8]) -> Option<usize> {
    match needle {
        [] => None,
        &[byte] => memchr::memchr(byte, value),
        _ => memmem::find(value, needle),
    }
}

#[inline]
fn holds(value: &[u8], needle: &[u8]) -> bool {
    find(value, needle).is_some()
}

/// Copies each value while looking for the suspects in it, and escapes those that have one, or has `careful` write them.
#[inline(always)]
fn copy<S: Simd>(
    simd: S,
    (suspects, escaping): ([u8; 4], Option<Escaping>),
    (texts, longest): (&Texts, usize),
    rows: &[u32],
    lanes: &mut Lanes,
    suffix: &Suffix,
    careful: &mut dyn FnMut(u32, &mut [u8]) -> usize,
) {
    let (bytes, spans) = (texts.bytes(), texts.spans());
    lanes.append(
        rows.iter(),
        suffix,
        #[inline(always)]
        |&row, room| {
            let (start, len) = (spans[row as usize].start as usize, spans[row as usize].len as usize);
            let value = &bytes[start..start + len + Texts::PADDING];
            let is_suspect = any_marked(
                len,
                longest,
                #[inline(always)]
                |at| {
                    let (chunk, [a, b, c, d]) = (vector(simd, value, at), suspects);
                    chunk.store_slice(&mut room[at..at + 64]);
                    (chunk.simd_eq(a) | chunk.simd_eq(b) | chunk.simd_eq(c) | chunk.simd_eq(d)).to_bitmask()
                },
            );
            match escaping {
                _ if !is_suspect => len,
                Some(Escaping { qualifier, enclose }) => {
                    let quote = usize::from(enclose);
                    room[0] = qualifier;
                    let len = qualifiers::double(simd, value, len, qualifier, &mut room[quote..]);
                    room[quote + len] = qualifier;
                    len + 2 * quote
                }
                None => careful(row, room),
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::flat::dialect::RowEnd;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn vectors_write_what_the_full_rules_do(
            values in prop::collection::vec("(a{0,70}|[é\",|\r\n]){0,5}", 1..6),
            protection in select(vec![Protection::Enclosed { escape: true }, Protection::Enclosed { escape: false }, Protection::AsNeeded { alone: false }]),
            delimiter in select(vec![",", "||"]),
        ) {
            let (row_end, qualifier) = (RowEnd::Newline, b"\"".to_vec());
            let dialect = Dialect { fields: Vec::new(), row_end, qualifier, always_check: true, strict: true, units: None };
            let (protector, texts) = (Protector::new(protection, delimiter.as_bytes(), &dialect), Texts::from_iter(&values));
            let (rows, mut lanes, mut ambiguous) = (Vec::from_iter(0..values.len() as u32), Lanes::default(), Vec::new());
            lanes.reset(rows.len(), protector.room(texts.longest()));
            protector.append((&texts, texts.longest()), &rows, &mut lanes, &Suffix::default(), &mut |row| ambiguous.push(row));
            for ((row, lane), value) in (0..).zip(lanes.rows()).zip(texts.iter()) {
                let mut room = [0; 512];
                let (len, sound) = protector.write(value, &mut room);
                prop_assert_eq!((lane, ambiguous.contains(&row)), (&room[..len], !sound));
            }
        }
    }

    #[test]
    fn a_value_in_parts_is_written_as_it_is_whole() {
        let protections =
            [Protection::Bare, Protection::Enclosed { escape: true }, Protection::AsNeeded { alone: false }];
        for (protection, number) in protections.into_iter().flat_map(|it| (0..4_usize.pow(6)).map(move |n| (it, n))) {
            let (qualifier, delimiter, row_ends) = (b"''".to_vec(), b"||".to_vec(), vec![b"\n".to_vec()]);
            let protector = Protector { protection, qualifier, delimiter, row_ends, suspects: Vec::new() };
            let value: Vec<u8> = (0..6).map(|at| b"a'|\n"[number >> (2 * at) & 3]).collect();
            let (mut whole, mut streamed) = ([0; 32], Vec::new());
            let (len, sound) = protector.write(&value, &mut whole);
            let mut put = |bytes: &[u8]| {
                streamed.extend_from_slice(bytes);
                Ok(())
            };
            assert_eq!(protector.stream(|take| value.chunks(3).try_for_each(take), &mut put).unwrap(), sound);
            assert_eq!(streamed, whole[..len]);
        }
    }
}

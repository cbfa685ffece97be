//! Divides flat files among the slices of a flow.
//!
//! Slices commit apart, so none can wait for another to confirm where it starts. A range therefore starts only where a
//! row must start in any sound file. The slices on both sides work that place out, and get the same.

use std::fs::File;
use std::io;
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use memchr::memmem;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_host::{Extent, Share};
use rowmill_model::ObjectUrl;
use rowmill_types::CodePage;

use super::MAX_ROW;
use crate::flat::dialect::{Dialect, FieldEnd};
use crate::{local, watch};

/// The bytes that are searched at a time.
const CHUNK: u64 = 256 << 10;

fn version(path: &str) -> Result<Option<(u64, SystemTime)>> {
    if ObjectUrl::parse(path)?.is_some() {
        return Ok(None);
    }
    // Until a file is opened, NFS gives the facts that it has kept.
    let facts = local::regular(path.as_ref()).and_then(|_| File::open(path)?.metadata());
    let version = facts.and_then(|facts| Ok(Some((facts.len(), facts.modified()?))));
    version.map_err(|error| Diagnostic::io("divide", path.as_ref(), &error))
}

/// Refuses a file that is no longer the one that was divided.
pub fn check_version(extent: &Extent) -> Result<()> {
    let is_same = extent.version.is_none() || extent.version == version(&extent.path)?;
    if is_same { Ok(()) } else { Err(watch::changed(extent.path.as_ref())) }
}

/// Up to `count` shares of about as many bytes, in the order of the files. Objects count as all of one size.
pub fn divide(paths: Vec<String>, count: usize, is_plain: impl Fn(&str) -> bool) -> Result<Vec<Share>> {
    let versions = paths.iter().map(|path| version(path)).collect::<Result<Vec<_>>>()?;
    let weight = |version: &Option<(u64, _)>| version.map_or(1, |(len, _)| len.max(1));
    let step = versions.iter().map(weight).sum::<u64>().div_ceil(count as u64);
    let (mut shares, mut start) = (vec![Vec::new(); count], 0);
    for (path, version) in paths.into_iter().zip(versions) {
        let end = start + weight(&version);
        let (first, last) = (start / step, (end - 1) / step);
        let mut add = |slice: u64, bytes| shares[slice as usize].push(Extent { path: path.clone(), bytes, version });
        if first < last && is_plain(&path) {
            (first..=last)
                .for_each(|at| add(at, Some(((at * step).max(start) - start, ((at + 1) * step).min(end) - start))));
        } else {
            add(start.midpoint(end) / step, None);
        }
        start = end;
    }
    Ok(shares.into_iter().filter(|share| !share.is_empty()).map(Share::Files).collect())
}

type Count = LazyLock<u64, Box<dyn FnOnce() -> u64 + Send>>;

/// The lines of data before a range. That takes reading them, so it is done only if a line's number is asked for.
#[derive(Clone, Default)]
pub struct Earlier(Option<Arc<Count>>);

impl Earlier {
    pub fn lines(&self) -> u64 {
        self.0.as_ref().map_or(0, |count| ***count)
    }
}

/// The bytes of a file that one slice reads.
pub struct Range {
    pub bytes: std::ops::Range<u64>,
    pub ends_file: bool,
    pub earlier: Earlier,
}

impl Range {
    /// The range for two offsets, in a file whose rows start at `first`, unless its rows cannot be told from the middle.
    pub fn find(
        file: &File,
        (from, to): (u64, u64),
        first: u64,
        dialect: &Dialect,
        encoding: CodePage,
    ) -> io::Result<Option<Self>> {
        let Some(syntax) = Syntax::of(dialect, encoding) else { return Ok(None) };
        let text = Text { file: file.try_clone()?, len: file.metadata()?.len() };
        let cut = |at: u64| if at <= first { Ok(first) } else { syntax.sure_row(&text, at) };
        let (bytes, line_end) = (cut(from)?..cut(to)?, syntax.row_end[syntax.row_end.len() - 1]);
        let (ends_file, before) = (bytes.end == text.len, first..bytes.start);
        let count: Count = LazyLock::new(Box::new(move || {
            let chunks =
                before.clone().step_by(CHUNK as usize).map_while(|at| text.read(at, CHUNK.min(before.end - at)).ok());
            chunks.map(|chunk| memchr::memchr_iter(line_end, &chunk).count() as u64).sum()
        }));
        Ok(Some(Self { bytes, ends_file, earlier: Earlier(Some(Arc::new(count))) }))
    }
}

struct Text {
    file: File,
    len: u64,
}

impl Text {
    /// Up to `count` bytes.
    fn read(&self, at: u64, count: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; count.min(self.len.saturating_sub(at)) as usize];
        local::read_at(&self.file, &mut bytes, at).map(|()| bytes)
    }

    /// The first place from `from` up to `limit` at which `find` succeeds. It may look at two bytes.
    fn find(&self, from: u64, limit: u64, find: impl Fn(&[u8]) -> Option<usize>) -> io::Result<Option<u64>> {
        let (mut at, mut size) = (from, 256);
        while at < limit.min(self.len) {
            if let Some(found) = find(&self.read(at, size + 1)?) {
                return Ok(Some(at + found as u64).filter(|&found| found < limit));
            }
            (at, size) = (at + size, (size * 2).min(CHUNK));
        }
        Ok(None)
    }
}

/// The bytes that decide where rows end, in an encoding that has them as ASCII does.
struct Syntax {
    row_end: Vec<u8>,
    qualifier: Option<u8>,
    /// The bytes of delimiters and of the ends of rows and files, one of which follows a closing qualifier.
    stops: Vec<u8>,
}

impl Syntax {
    fn of(dialect: &Dialect, encoding: CodePage) -> Option<Self> {
        let delimiters = dialect.fields.iter().filter_map(|field| match &field.end {
            FieldEnd::Delimiter(delimiter) => Some(&delimiter[..]),
            _ => None,
        });
        let all = Vec::from_iter(delimiters.clone().flatten().chain(&dialect.qualifier).copied());
        let marks = String::from_utf8([&all[..], b"\r\n"].concat()).ok().filter(|marks| marks.is_ascii())?;
        let is_plain = dialect.always_check
            && dialect.row_end.is_line_end()
            && dialect.qualifier.len() <= 1
            && !all.iter().any(|byte| b"\r\n".contains(byte))
            && (encoding == CodePage::UTF_8 || encoding.is_single_byte())
            && encoding.encode(&marks).is_ok_and(|stored| *stored == *marks.as_bytes());
        is_plain.then(|| Self {
            row_end: dialect.row_end.bytes().to_vec(),
            qualifier: dialect.qualifier.first().copied(),
            stops: delimiters.flatten().copied().chain(*b"\r\n\x1a").collect(),
        })
    }

    /// The first place after `at` where a row surely starts, or else the end of the file.
    fn sure_row(&self, text: &Text, mut at: u64) -> io::Result<u64> {
        while let Some(end) = text.find(at, text.len, |bytes| memmem::find(bytes, &self.row_end))? {
            at = end + self.row_end.len() as u64;
            // Whether empty lines are rows depends on what follows them, so they stay with that.
            let before = text.read(end.saturating_sub(2), end.min(2))?;
            let line = before.strip_suffix(b"\r").filter(|_| self.row_end == b"\n").unwrap_or(&before);
            // A row of totals is known by being the last that has values, so the next range must start with one.
            let next = text.read(at, 256)?;
            let mut next = next.iter().take_while(|byte| !b"\r\n".contains(byte));
            let has_value = next.any(|byte| !self.stops.contains(byte) && !byte.is_ascii_whitespace());
            if !has_value || line.last().is_none_or(|last| b"\r\n".contains(last)) {
                continue;
            }
            match self.possible_close(text, at)? {
                Some(after) => at = after,
                None => return Ok(at),
            }
        }
        Ok(text.len)
    }

    /// The end of the qualified field that `start` may be inside. Such a field ends at the first odd run of
    /// qualifiers, before a delimiter, and within the longest row.
    fn possible_close(&self, text: &Text, start: u64) -> io::Result<Option<u64>> {
        let (Some(qualifier), mut at) = (self.qualifier, start) else { return Ok(None) };
        while let Some(run) = text.find(at, start + MAX_ROW as u64, |bytes| memchr::memchr(qualifier, bytes))? {
            at =
                text.find(run, text.len, |bytes| bytes.iter().position(|&byte| byte != qualifier))?.unwrap_or(text.len);
            if (at - run) % 2 == 1 {
                return Ok(text.read(at, 1)?.first().is_none_or(|next| self.stops.contains(next)).then_some(at));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, cases: 64, ..Default::default() })]

        #[test]
        fn a_cut_is_always_the_start_of_a_row(rows in prop::collection::vec(prop::collection::vec("[a,\"\n]{0,5}", 2), 1..12)) {
            let field = |value: &String| match value.contains([',', '\n']) || value.starts_with('"') {
                true => format!("\"{}\"", value.replace('"', "\"\"")),
                false => value.clone(),
            };
            let (mut file, mut starts) = (tempfile::tempfile().unwrap(), vec![0]);
            for row in &rows {
                let line = format!("{},{}\n", field(&row[0]), field(&row[1]));
                file.write_all(line.as_bytes()).unwrap();
                starts.push(starts[starts.len() - 1] + line.len() as u64);
            }
            let text = Text { file, len: starts[rows.len()] };
            let syntax = Syntax { row_end: b"\n".into(), qualifier: Some(b'"'), stops: b",\r\n".into() };
            let cuts = Vec::from_iter((1..=text.len).map(|at| syntax.sure_row(&text, at).unwrap()));
            prop_assert!(cuts.is_sorted() && cuts.iter().all(|cut| starts.contains(cut)), "{cuts:?} among {starts:?}");
        }
    }
}

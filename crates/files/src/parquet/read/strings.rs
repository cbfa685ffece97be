//! Decodes byte arrays in the two usual encodings straight into a column, where the library counts a reference for each.
//!
//! It gives `None` for any other encoding and for damage, and the library decides.

use std::ops::Range;

use bytes::Bytes;
use foldhash::HashMap;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageReader};
use rowmill_types::{Column, DataType, Texts, TextsBuilder};

use super::hybrid::Hybrid;

/// The pages of a column chunk that is not nested.
pub struct Strings {
    pages: Box<dyn PageReader>,
    is_optional: bool,
    /// A page of plain values, and where each lies in it.
    dictionary: Option<(Bytes, Vec<Range<usize>>)>,
    /// The rest of the page in hand: the number of its rows, which are NULL, and the others' values.
    rows: usize,
    levels: Option<Hybrid>,
    values: Stored,
}

enum Stored {
    /// The page, and where the next value's length stands.
    Plain(Bytes, usize),
    Indices(Hybrid),
}

impl Strings {
    pub fn new(pages: Box<dyn PageReader>, is_optional: bool) -> Self {
        Self { pages, is_optional, dictionary: None, rows: 0, levels: None, values: Stored::Plain(Bytes::new(), 0) }
    }

    /// The values of the next rows that are not NULL. In an optional column, `levels` tells which those are.
    pub fn read(&mut self, mut rows: usize, levels: &mut Vec<i16>) -> Option<Column> {
        let (mut joined, mut numbers) = (Joined::new(rows), Vec::new());
        while rows > 0 {
            while self.rows == 0 {
                self.turn_page()?;
            }
            let mut count = rows.min(self.rows);
            (rows, self.rows) = (rows - count, self.rows - count);
            if let Some(stored) = &mut self.levels {
                stored.read(count, &mut numbers)?;
                levels.extend(numbers.iter().map(|&level| level as i16));
                count = numbers.iter().filter(|&&level| level == 1).count();
            }
            match &mut self.values {
                Stored::Plain(page, at) => (0..count).try_for_each(|_| {
                    let value = next_plain(page, at)?;
                    joined.push(&page[value.start..], value.len())
                })?,
                Stored::Indices(indices) => {
                    let (page, entries) = self.dictionary.as_ref()?;
                    indices.read(count, &mut numbers)?;
                    numbers.iter().try_for_each(|&index| {
                        let entry = entries.get(index as usize)?;
                        joined.push_shared(&page[entry.start..], entry.len())
                    })?;
                }
            }
        }
        Some(joined.finish())
    }

    fn turn_page(&mut self) -> Option<()> {
        let page = self.pages.get_next_page().ok()??;
        let (bytes, count) = (page.buffer(), page.num_values() as usize);
        let levels = match page {
            Page::DictionaryPage { encoding: Encoding::PLAIN | Encoding::PLAIN_DICTIONARY, .. } => {
                let mut at = 0;
                let entries = (0..count).map(|_| next_plain(bytes, &mut at)).collect::<Option<_>>()?;
                return self.dictionary.replace((bytes.clone(), entries)).is_none().then_some(());
            }
            Page::DataPage { .. } if !self.is_optional => 0..0,
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } => next_plain(bytes, &mut 0)?,
            Page::DataPageV2 { rep_levels_byte_len: 0, def_levels_byte_len: len, .. } => 0..len as usize,
            _ => return None,
        };
        let values = bytes.slice_ref(bytes.get(levels.end..)?);
        self.values = match page.encoding() {
            Encoding::PLAIN => Stored::Plain(values, 0),
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => {
                let width = values.first().copied().filter(|&width| width <= 32)?;
                Stored::Indices(Hybrid::new(values.slice(1..), width.into()))
            }
            _ => return None,
        };
        (self.rows, self.levels) = (count, self.is_optional.then(|| Hybrid::new(bytes.slice(levels), 1)));
        Some(())
    }
}

/// The bytes that follow their length, which stands at `at`. It moves past them.
#[inline(always)]
fn next_plain(page: &[u8], at: &mut usize) -> Option<Range<usize>> {
    let (len, rest) = page.get(*at..)?.split_first_chunk()?;
    let (start, len) = (*at + 4, rest.get(..u32::from_le_bytes(*len) as usize)?.len());
    *at = start + len;
    Some(start..*at)
}

/// Values that are copied into one column. Adding gives `None` once it can hold no more.
pub struct Joined {
    texts: TextsBuilder,
    /// The first row of each long value.
    long: HashMap<Range<*const u8>, usize>,
}

impl Joined {
    const LONG: usize = 256;

    pub fn new(rows: usize) -> Self {
        Self { texts: TextsBuilder::with_capacity(rows, 16 * rows), long: HashMap::default() }
    }

    /// Adds the first `len` of some bytes.
    #[inline(always)]
    fn push(&mut self, from: &[u8], len: usize) -> Option<()> {
        if self.texts.total_len() + len > Texts::MAX_BYTES {
            return None;
        }
        self.texts.append_first(from, len);
        self.texts.end_value();
        Some(())
    }

    /// The same for bytes that outlive the column's making. A long value is copied once, however many rows have it.
    #[inline(always)]
    pub fn push_shared(&mut self, from: &[u8], len: usize) -> Option<()> {
        if len >= Self::LONG {
            let first = *self.long.entry(from[..len].as_ptr_range()).or_insert(self.texts.row());
            if first != self.texts.row() {
                self.texts.push_again(first);
                return Some(());
            }
        }
        self.push(from, len)
    }

    pub fn finish(self) -> Column {
        Column::new(DataType::Image, self.texts.finish())
    }
}

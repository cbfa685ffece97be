//! Makes the pages of one column in one row group, on several workers at once.

use std::collections::BTreeMap;

use parking_lot::{Mutex, RwLock};
use parquet::basic::Encoding;
use parquet::file::statistics::Statistics;
use rowmill_diagnostic::Result;
use rowmill_flow::{Charge, Leg, Relay, Store};
use rowmill_model::components::Compression;

use super::dictionary::Dictionary;
use super::page::{Content, Page};
use super::plain::Plain;
use super::{hybrid, statistics};
use crate::parquet::mapping::Form;

/// What all the chunks of a file are made with.
pub struct Encoder {
    pub compression: Compression,
    pub store: Store,
    /// The most memory for one dictionary.
    pub dictionary_bytes: usize,
}

/// A chunk that is being made. Its pages use a dictionary for as long as that pays, and are plain from there on.
pub struct OpenChunk {
    form: Form,
    dictionary: RwLock<Dictionary>,
    /// Pages add to the dictionary in their order, so the file does not depend on the timing of the workers.
    turns: Relay<Option<Charge>>,
    made: Mutex<Made>,
}

#[derive(Default)]
struct Made {
    pages: BTreeMap<u64, Page>,
    rows: usize,
    nulls: usize,
    /// Those of the plain pages.
    bounds: Vec<u8>,
}

/// The right to make one page of a chunk. Later pages wait until it has been used or dropped.
pub struct Turn<'a> {
    chunk: &'a OpenChunk,
    number: u64,
    leg: Leg<'a, Option<Charge>>,
}

/// A whole chunk.
pub struct Chunk {
    /// The first is the dictionary, if there is one.
    pub pages: Vec<Page>,
    pub has_dictionary: bool,
    pub rows: usize,
    pub statistics: Statistics,
}

impl OpenChunk {
    pub fn new(form: Form) -> Self {
        Self { form, dictionary: RwLock::default(), turns: Relay::new(None), made: Mutex::default() }
    }

    /// Pages are numbered from 0, and each number must be taken once.
    pub fn turn(&self, number: u64) -> Turn<'_> {
        Turn { chunk: self, number, leg: self.turns.leg(number) }
    }

    /// Ends the chunk once all its pages are made.
    pub fn close(self, encoder: &Encoder) -> Result<Chunk> {
        let (form, dictionary, made) = (self.form, self.dictionary.into_inner(), self.made.into_inner());
        let has_dictionary = dictionary.len > 0;
        let first = has_dictionary.then(|| encoder.page(Content::Dictionary(dictionary.len), &dictionary.bytes));
        let pages = first.transpose()?.into_iter().chain(made.pages.into_values()).collect();
        let bounds = statistics::bounds(&[dictionary.bytes, made.bounds].concat(), form);
        Ok(Chunk {
            pages,
            has_dictionary,
            rows: made.rows,
            statistics: statistics::of(&bounds, form, made.nulls as u64),
        })
    }
}

impl Turn<'_> {
    /// Makes the page that holds these parts.
    pub fn make_page(self, parts: &[Plain], encoder: &Encoder) -> Result<()> {
        let (form, Self { chunk, number, leg }) = (self.chunk.form, self);
        let rows: usize = parts.iter().map(|part| part.rows).sum();
        let nulls: usize = parts.iter().map(Plain::null_count).sum();
        let mut body = levels(parts, rows, nulls);
        let start = body.len();
        body.reserve(parts.iter().map(|part| part.bytes.len()).sum());
        parts.iter().for_each(|part| body.extend_from_slice(&part.bytes));

        let values = &body[start..];
        let may_index = form != Form::Boolean && nulls < rows;
        let mut indices = may_index.then(|| chunk.dictionary.read().look_up(values, rows - nulls, form)).flatten();
        let lacks_any = indices.as_deref().is_some_and(Dictionary::lacks_any);
        let width = leg.run(|charge| {
            if let Some(indices) = indices.as_mut().filter(|_| lacks_any) {
                let mut dictionary = chunk.dictionary.write();
                dictionary.complete(values, form, indices, encoder.dictionary_bytes);
                *charge = Some(encoder.store.account.charge(dictionary.footprint()));
            }
            chunk.dictionary.read().width()
        });

        let (mut encoding, mut bounds) = (Encoding::PLAIN, Vec::new());
        if let Some((indices, width)) = indices.zip(width) {
            encoding = Encoding::RLE_DICTIONARY;
            body.truncate(start);
            body.push(width as u8);
            hybrid::encode(&indices, width, &mut body);
        } else {
            bounds = statistics::bounds(values, form);
        }
        if form == Form::Boolean {
            let bits: Vec<u32> = body.drain(start..).map(u32::from).collect();
            hybrid::pack(&bits, 1, &mut body);
        }
        let page = encoder.page(Content::Data(rows, encoding), &body)?;

        let mut made = chunk.made.lock();
        made.pages.insert(number, page);
        made.rows += rows;
        made.nulls += nulls;
        bounds.append(&mut made.bounds);
        made.bounds = statistics::bounds(&bounds, form);
        Ok(())
    }
}

impl Encoder {
    fn page(&self, content: Content, body: &[u8]) -> Result<Page> {
        Page::new(content, body, self.compression, &self.store)
    }
}

/// What opens a page: a bit for each row that says whether it has a value, after the length of those bits.
fn levels(parts: &[Plain], rows: usize, nulls: usize) -> Vec<u8> {
    let mut bytes = vec![0; 4];
    if nulls == 0 {
        hybrid::run(1, rows, 1, &mut bytes);
    } else {
        let mut levels = Vec::with_capacity(rows);
        for part in parts {
            match &part.nulls {
                Some(nulls) => levels.extend(nulls.iter().map(u32::from)),
                None => levels.resize(levels.len() + part.rows, 1),
            }
        }
        hybrid::encode(&levels, 1, &mut bytes);
    }
    let len = bytes.len() as u32 - 4;
    bytes[..4].copy_from_slice(&len.to_le_bytes());
    bytes
}

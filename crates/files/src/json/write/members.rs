//! Prints rows as JSON objects, a column at a time.

use std::cell::RefCell;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use jiter::Jiter;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Buffer;
use rowmill_host::Binder;
use rowmill_model::components::JsonDestination;
use rowmill_types::vectors::{any_marked, vector};
use rowmill_types::{
    Column, ColumnId, Conventions, DataType, Failure, Fault, Field, Lanes, Printer, Span, Suffix, Texts, TextsBuilder,
};

use crate::json::{cause, position};

/// The bytes that the lanes of the rows printed at a time may take.
const BLOCK_BYTES: usize = 128 << 10;

/// The members of each row.
pub struct Members {
    pub sources: Vec<ColumnId>,
    members: Vec<Member>,
    omit_nulls: bool,
}

struct Member {
    /// The name of its column.
    name: String,
    /// What comes before a value, by [`Member::opening`].
    openings: Texts,
    /// Whether its values stand between quotes.
    is_string: bool,
    as_json: bool,
}

impl Members {
    pub fn bind(settings: &JsonDestination, binder: &Binder) -> Result<Self> {
        let listed: Vec<(&str, &Field, bool)> = match &settings.members {
            None => binder.input().fields.iter().map(|field| (&*field.name, field, false)).collect(),
            Some(members) => (members.iter())
                .map(|member| Ok((&*member.key, binder.column(&member.source)?, member.as_json)))
                .collect::<Result<_>>()?,
        };
        let member = |(at, &(key, field, as_json)): (usize, &(&str, &Field, bool))| {
            if listed[..at].iter().any(|earlier| earlier.0 == key) {
                return Err(Diagnostic::error("duplicate", format!("two columns are called `{key}`"))
                    .help("list the `columns`, and give one another key"));
            }
            if as_json && !field.data_type.is_text() {
                return Err(Diagnostic::error(
                    "type-mismatch",
                    format!("{} is not text, so it holds no JSON", field.name),
                )
                .help("leave out `json`"));
            }
            let is_string = !as_json && !field.data_type.is_number() && field.data_type != DataType::Bool;
            let key = serde_json::Value::from(key);
            let value = format!("{key}:{}", if is_string { "\"" } else { "" });
            let nulls = if settings.omit_nulls {
                Default::default()
            } else {
                [",", ""].map(|comma| format!("{comma}{key}:null"))
            };
            let openings = [format!(",{value}"), value].into_iter().chain(nulls).collect();
            Ok(Member { name: field.name.clone(), openings, is_string, as_json })
        };
        let members = listed.iter().enumerate().map(member).collect::<Result<_>>()?;
        Ok(Self {
            sources: listed.iter().map(|(_, field, _)| field.id).collect(),
            members,
            omit_nulls: settings.omit_nulls,
        })
    }

    /// The buffer's rows, each followed by `end`, which closes the object.
    pub fn print(&self, buffer: &Buffer, end: &[u8]) -> Result<Vec<u8>> {
        thread_local!(static LANES: RefCell<Lanes> = RefCell::default());
        let spelled =
            self.members.iter().zip(buffer.selected(&self.sources)?).map(|(member, column)| member.spell(column));
        let spelled: Vec<_> = spelled.collect();
        let failures =
            spelled.iter().zip(&self.members).filter_map(|(column, member)| Some((column.as_ref().err()?, member)));
        if let Some((failure, member)) = failures.min_by_key(|(failure, _)| failure.row) {
            let place = buffer.place(buffer.rows()[failure.row as usize]).map(|row| row.column(&member.name));
            return Err(failure.diagnostic(&member.name).at(place));
        }
        let columns: Vec<Column> = spelled.into_iter().flatten().collect();
        let room = |(member, column): (&Member, &Column)| member.openings.longest() + Printer::width(column) + 1;
        let width = 1 + end.len() + self.members.iter().zip(&columns).map(room).sum::<usize>();
        let (rows, mut text): (Vec<u32>, _) = ((0..buffer.rows().len() as u32).collect(), Vec::new());
        let (start, end) = (Suffix::new(b"{"), Suffix::new(end));
        LANES.with_borrow_mut(|lanes| {
            for block in rows.chunks((BLOCK_BYTES / width).clamp(1, Lanes::ROWS)) {
                lanes.reset(block.len(), width);
                lanes.append(block.iter(), &start, |_, _| 0);
                let mut is_empty = [true; Lanes::ROWS];
                for (member, column) in self.members.iter().zip(&columns) {
                    member.append(column, block, lanes, &mut is_empty[..block.len()], self.omit_nulls);
                }
                lanes.append(block.iter(), &end, |_, _| 0);
                lanes.drain_into(&mut text);
                if block[0] == 0 {
                    text.reserve((text.len() / block.len()).min(1024) * (rows.len() - block.len()) * 9 / 8);
                }
            }
            if width > BLOCK_BYTES {
                *lanes = Lanes::default();
            }
        });
        Ok(text)
    }
}

impl Member {
    /// The key, with any comma before it, and any quote or `null` after it.
    #[inline(always)]
    fn opening(&self, is_first: bool, is_null: bool) -> Span {
        self.openings.spans()[2 * usize::from(is_null) + usize::from(is_first)]
    }

    /// `is_empty` tells for each lane whether it has no member yet.
    fn append(&self, column: &Column, rows: &[u32], lanes: &mut Lanes, is_empty: &mut [bool], omit_nulls: bool) {
        let (printer, nothing) = (Printer::new(Conventions::CONVENTIONAL), Suffix::default());
        if column.nulls().is_none() && is_empty.iter().fold(true, |alike, &own| alike & (own == is_empty[0])) {
            lanes.append_to_all(&self.openings, self.opening(is_empty[0], false));
            is_empty.fill(false);
        } else {
            lanes.append(rows.iter().zip(is_empty), &nothing, |(&row, is_empty), room| {
                let is_null = column.is_null(row as usize);
                let opening = self.opening(*is_empty, is_null);
                *is_empty &= is_null && omit_nulls;
                Lanes::copy(&self.openings, opening, room)
            });
        }
        match column.nulls() {
            _ if column.data_type() == DataType::Null => {}
            _ if !self.is_string => printer.append(column, rows, lanes, &nothing),
            None => printer.append(column, rows, lanes, &Suffix::new(b"\"")),
            Some(nulls) => {
                printer.append(column, rows, lanes, &nothing);
                lanes.append(rows.iter(), &nothing, |&row, room| {
                    room[0] = b'"';
                    usize::from(nulls.is_valid(row as usize))
                });
            }
        }
    }

    /// The same column with its text as JSON has it, or its first value that JSON cannot have.
    fn spell(&self, column: Column) -> Result<Column, Failure> {
        let column = if column.has_blobs() { column.loaded().clean()? } else { column };
        let rows = || (0..column.len()).filter(|&row| !column.is_null(row));
        if let Some(row) = column.slice::<f64>().and_then(|floats| rows().find(|&row| !floats[row].is_finite())) {
            return Err(Failure::new(row, Fault::BadJson, format!("JSON has no number for {}", column.quote(row))));
        }
        let Some(texts) = column.texts().filter(|_| column.data_type().is_text()) else { return Ok(column) };
        let special = dispatch!(Level::new(), simd => need_escapes(simd, texts));
        if !self.as_json && !special.iter().fold(false, |any, own| any | own) {
            return Ok(column);
        }
        let (mut spelled, mut quoted) =
            (TextsBuilder::with_capacity(texts.len(), texts.total_len() * 9 / 8), Vec::new());
        for (row, &span) in texts.spans().iter().enumerate() {
            if column.is_null(row) {
            } else if self.as_json {
                let (value, mut jiter) = (texts.get(row), Jiter::new(texts.get(row)));
                jiter.next_skip().and_then(|()| jiter.finish()).map_err(|error| {
                    let (at, why) = (position(value, error.index), cause(&error));
                    Failure::new(row, Fault::BadJson, format!("{} is not valid JSON at {at}, {why}", column.quote(row)))
                })?;
                // Line ends can stand only between tokens, and a row must stay on its line.
                value.split(|byte| matches!(byte, b'\n' | b'\r')).for_each(|line| spelled.append(line.trim_ascii()));
            } else if !special[row] {
                spelled.append_span(texts, span);
            } else {
                quoted.clear();
                let written = serde_json::to_writer(&mut quoted, texts.str(row));
                written.map_err(|error| Failure::new(row, Fault::BadJson, error.to_string()))?;
                spelled.append(&quoted[1..quoted.len() - 1]);
            }
            spelled.end_value();
        }
        Ok(Column::new(DataType::STRING, spelled.finish()).with_nulls(column.nulls().cloned()))
    }
}

/// Whether each value has a character that needs an escape.
#[inline(always)]
fn need_escapes<S: Simd>(simd: S, texts: &Texts) -> Vec<bool> {
    let (bytes, longest, mut special) = (texts.bytes(), texts.longest(), vec![false; texts.len()]);
    for (special, span) in special.iter_mut().zip(texts.spans()) {
        *special = any_marked(
            span.len as usize,
            longest,
            #[inline(always)]
            |at| {
                let chunk = vector(simd, bytes, span.start as usize + at);
                (chunk.simd_lt(b' ') | chunk.simd_eq(b'"') | chunk.simd_eq(b'\\')).to_bitmask()
            },
        );
    }
    special
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn finds_the_values_that_the_library_escapes(values in prop::collection::vec("(a{0,70}|[é \x7f]|[\"\\\\\x00\x1f]){0,4}", 1..6)) {
            let escaped = values.iter().map(|value| serde_json::to_string(value).unwrap().len() > value.len() + 2);
            let texts = Texts::from_iter(&values);
            prop_assert_eq!(dispatch!(Level::new(), simd => need_escapes(simd, &texts)), Vec::from_iter(escaped));
        }
    }
}

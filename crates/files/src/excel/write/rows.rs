//! Streams the rows that a sheet has, each with its markup, and looks up shared strings.

use std::io::{BufReader, Read, Take};
use std::ops::Range;

use quick_xml::escape::{escape, unescape};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, Writer};
use rowmill_diagnostic::Result;

use super::damaged;
use super::package::{HELD_BYTES, too_large};
use super::part::Part;
use crate::excel::{Area, MAX_COLUMNS, MAX_ROWS, cell_name};

pub struct Row {
    /// From 0.
    pub number: u32,
    /// Its start tag, which has its number.
    pub tag: BytesStart<'static>,
    pub cells: Vec<Cell>,
    markup: Vec<u8>,
    /// The values of its cells, still escaped.
    values: String,
}

#[derive(Default)]
pub struct Cell {
    pub column: u32,
    pub style: u32,
    pub content: Content,
    /// Whether its value is the position of a shared string.
    pub is_shared: bool,
    /// The cells that its formula serves, if there are others.
    pub serves: Option<Area>,
    markup: Range<usize>,
    value: Range<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Content {
    #[default]
    Empty,
    Constant,
    Formula,
}

impl Row {
    pub fn markup(&self, cell: &Cell) -> &[u8] {
        &self.markup[cell.markup.clone()]
    }

    pub fn value(&self, cell: &Cell) -> String {
        decode(&self.values[cell.value.clone()])
    }

    /// The style of the cells that it does not list, if it has one.
    pub fn style(&self) -> Option<u32> {
        let is_set = matches!(attribute(&self.tag, "customFormat").as_deref(), Some("1" | "true"));
        attribute(&self.tag, "s").filter(|_| is_set)?.parse().ok()
    }

    fn read(&mut self, events: &mut Events<impl Read>) -> Result<()> {
        loop {
            let (mut tag, is_empty) = match events.next()? {
                Event::End(_) => return Ok(()),
                Event::Start(tag) => (tag, false),
                Event::Empty(tag) => (tag, true),
                Event::Eof => return Err(damaged("its XML ends early")),
                _ => continue,
            };
            let next = self.cells.last().map_or(0, |last| last.column + 1);
            let (mut cell, mut is_placed) = (Cell { column: next, ..Cell::default() }, false);
            for attribute in tag.attributes().with_checks(false) {
                let attribute = attribute.map_err(damaged)?;
                match attribute.key.0 {
                    "r" => (cell.column, is_placed) = (column_of(&attribute.value), true),
                    "s" => cell.style = attribute.value.parse().unwrap_or(0),
                    "t" => cell.is_shared = attribute.value == "s",
                    _ => {}
                }
            }
            let is_cell = tag.local_name().into_inner() == "c";
            if is_cell && !(next..MAX_COLUMNS).contains(&cell.column) {
                return Err(damaged(format!("the cells of row {} are out of order", self.number + 1)));
            }
            // A cell that relies on its neighbour for its place would move with any change to the row.
            if !is_placed {
                tag.push_attribute(("r", &*cell_name(self.number, cell.column)));
            }
            (cell.markup.start, cell.value.start) = (self.markup.len(), self.values.len());
            copy(if is_empty { Event::Empty(tag) } else { Event::Start(tag) }, &mut self.markup)?;
            if !is_empty {
                events.rest(&mut cell, &mut self.markup, &mut self.values)?;
            }
            (cell.markup.end, cell.value.end) = (self.markup.len(), self.values.len());
            self.cells.extend(is_cell.then_some(cell));
        }
    }
}

struct Events<R> {
    reader: Reader<BufReader<Take<R>>>,
    buffer: Vec<u8>,
}

impl<R: Read> Events<R> {
    fn new(source: R) -> Self {
        Self { reader: Reader::from_reader(BufReader::new(source.take(HELD_BYTES))), buffer: Vec::new() }
    }

    /// Says that what has been read is no longer held.
    fn release(&mut self) {
        self.reader.get_mut().get_mut().set_limit(HELD_BYTES);
    }

    fn next(&mut self) -> Result<Event<'_>> {
        self.buffer.clear();
        match self.reader.read_event_into(&mut self.buffer) {
            _ if self.reader.get_ref().get_ref().limit() == 0 => Err(too_large("a row or a text of the workbook")),
            event => event.map_err(damaged),
        }
    }

    /// Reads to the end of a cell or a shared string.
    fn rest(&mut self, cell: &mut Cell, markup: &mut Vec<u8>, value: &mut String) -> Result<()> {
        let (mut depth, mut in_value, mut in_phonetics, start) = (1, false, false, value.len());
        while depth > 0 {
            let event = self.next()?;
            match &event {
                Event::Start(tag) | Event::Empty(tag) => {
                    let opens = matches!(event, Event::Start(_));
                    depth += usize::from(opens);
                    match tag.local_name().into_inner() {
                        "f" => {
                            cell.content = Content::Formula;
                            cell.serves = attribute(tag, "ref").and_then(|area| Area::parse(&area));
                        }
                        "is" if cell.content == Content::Empty => cell.content = Content::Constant,
                        "v" | "t" => in_value = opens && !in_phonetics,
                        "rPh" => in_phonetics = true,
                        _ => {}
                    }
                }
                Event::End(_) => (depth, in_value) = (depth - 1, false),
                Event::Text(text) if in_value => value.push_str(text),
                Event::CData(text) if in_value => value.push_str(&escape(&**text)),
                Event::GeneralRef(name) if in_value => value.extend(["&", name, ";"]),
                Event::Eof => return Err(damaged("its XML ends early")),
                _ => {}
            }
            copy(event, markup)?;
        }
        if cell.content == Content::Empty && value.len() > start {
            cell.content = Content::Constant;
        }
        Ok(())
    }
}

/// Gives `take` each row of a sheet, and returns the sheet without its rows.
pub fn read(sheet: impl Read, mut take: impl FnMut(&Row) -> Result<()>) -> Result<Part> {
    let (mut events, mut frame, mut in_rows, mut next) = (Events::new(sheet), Vec::new(), false, 0);
    let (cells, markup, values) = Default::default();
    let mut row = Row { number: 0, tag: BytesStart::new("row"), cells, markup, values };
    loop {
        let event = events.next()?;
        let is_empty = matches!(event, Event::Empty(_));
        match event {
            Event::Eof => return Part::parse(std::str::from_utf8(&frame).map_err(damaged)?),
            Event::Start(tag) | Event::Empty(tag) if in_rows => row.tag = tag.into_owned(),
            event => {
                in_rows &= !matches!(event, Event::End(_));
                let opens_rows = matches!(&event, Event::Start(tag) if tag.local_name().into_inner() == "sheetData");
                if !in_rows {
                    copy(event, &mut frame)?;
                }
                in_rows |= opens_rows;
                continue;
            }
        }
        row.number = match attribute(&row.tag, "r") {
            Some(number) => number.parse::<u32>().unwrap_or(0).wrapping_sub(1),
            None => {
                row.tag.push_attribute(("r", &*(next + 1).to_string()));
                next
            }
        };
        if !(next..MAX_ROWS).contains(&row.number) {
            return Err(damaged(format!("the rows after row {next} are out of order")));
        }
        next = row.number + 1;
        row.cells.clear();
        row.markup.clear();
        row.values.clear();
        if !is_empty {
            row.read(&mut events)?;
        }
        take(&row)?;
        events.release();
    }
}

/// Replaces each of these positions among the shared strings by its string.
pub fn look_up(strings: impl Read, mut wanted: Vec<&mut String>) -> Result<()> {
    let position_of = |text: &str| text.trim().parse::<usize>().ok();
    wanted.sort_by_key(|text| std::cmp::Reverse(position_of(text)));
    let (mut events, mut position) = (Events::new(strings), 0);
    while !wanted.is_empty() {
        let mut value = String::new();
        match events.next()? {
            Event::Start(tag) if tag.local_name().into_inner() == "si" => {
                events.rest(&mut Cell::default(), &mut Vec::new(), &mut value)?;
            }
            Event::Empty(tag) if tag.local_name().into_inner() == "si" => {}
            Event::Eof => return Err(damaged("a cell refers to a string that is not there")),
            _ => continue,
        }
        while let Some(text) = wanted.pop_if(|text| position_of(text) == Some(position)) {
            *text = decode(&value);
        }
        position += 1;
        events.release();
    }
    Ok(())
}

fn copy(event: Event, markup: &mut Vec<u8>) -> Result<()> {
    Writer::new(markup).write_event(event).map_err(damaged)
}

fn attribute<'a>(tag: &'a BytesStart, name: &str) -> Option<std::borrow::Cow<'a, str>> {
    tag.attributes().with_checks(false).flatten().find(|attribute| attribute.key.0 == name).map(|found| found.value)
}

/// The column of a cell such as `B7`, or one past the last.
fn column_of(cell: &str) -> u32 {
    let letters = cell.bytes().take_while(u8::is_ascii_alphabetic).take(4);
    letters.fold(0, |sum, letter| sum * 26 + u32::from(letter & 0x1F)).checked_sub(1).unwrap_or(MAX_COLUMNS)
}

/// Undoes XML's escapes, and Excel's `_xHHHH_`.
fn decode(escaped: &str) -> String {
    rowmill_types::unescape_units(&unescape(escaped).unwrap_or(escaped.into()))
}

//! The XML formats, .xlsx and .xlsm.
//!
//! A sheet is one deflated stream, so one thread inflates it and cuts it between rows. That thread parses only the last
//! row of each piece, which tells it where the next starts, and leaves the rest to the workers.

mod archive;
mod markup;
mod sheet;
mod strings;
mod styles;

use std::ops::ControlFlow;
use std::sync::Arc;

use rowmill_diagnostic::Result;
use rowmill_types::Texts;

pub use self::archive::{Archive, resolve};
use self::markup::attribute;
use self::sheet::{Parser, Position, Styles};
pub use self::styles::{is_built_in_date, shows_date};
use super::book::{Contents, Sheet, not_a_workbook};
use super::cells::{Cells, Piece, Take, damaged, hand_over};
use crate::excel::Area;
use crate::excel::serial::Epoch;

pub struct Xlsx {
    archive: Archive,
    /// The part of each sheet.
    sheets: Vec<String>,
    strings_part: Option<String>,
    /// The shared strings that have been read, and how many were asked for.
    strings: (Texts, usize),
    styles: Arc<Styles>,
}

/// Whole rows as XML.
pub struct Unparsed {
    xml: Vec<u8>,
    start: Position,
    styles: Arc<Styles>,
    /// The last of them, which has a cell.
    pub last_row: u32,
}

impl Unparsed {
    pub fn parse(self) -> Result<Cells> {
        let parser = Parser::run(&self.xml, &self.styles, self.start)?;
        if parser.position.has_ended {
            return Err(damaged("a sheet has rows after its end"));
        }
        Ok(parser.cells)
    }
}

impl Xlsx {
    /// Reads the part that lists the sheets, and the styles.
    pub fn open(mut archive: Archive, main: &str) -> Result<(Self, Contents)> {
        let links = archive.relationships(main)?;
        let (mut contents, mut sheets, mut local_names) = (Contents::default(), Vec::new(), Vec::new());
        let mut is_workbook = false;
        archive.walk(main, |element, reader| {
            let name = || attribute(element, "name").map(|name| name.unwrap_or_default().into_owned());
            match (element.local_name().as_ref(), reader) {
                ("workbook", _) => is_workbook = true,
                ("workbookPr", _) => {
                    contents.is_1904 |= matches!(attribute(element, "date1904")?.as_deref(), Some("1" | "true"));
                }
                ("sheet", _) => {
                    let id = attribute(element, "id")?.unwrap_or_default();
                    if let Some(link) = links.iter().find(|link| link.id == id && link.kind == "worksheet") {
                        let is_hidden = attribute(element, "state")?.is_some_and(|state| state != "visible");
                        contents.sheets.push(Sheet { name: name()?, is_hidden });
                        sheets.push(link.part.clone());
                    }
                }
                ("definedName", Some(reader)) => {
                    let (mut formula, is_local) = (String::new(), attribute(element, "localSheetId")?.is_some());
                    markup::text(reader, &mut formula)?;
                    if is_local { &mut local_names } else { &mut contents.names }.push((name()?, formula));
                }
                _ => {}
            }
            Ok(())
        })?;
        if !is_workbook {
            return Err(not_a_workbook("it is another kind of Office document"));
        }
        contents.names.append(&mut local_names);
        let part = |kind: &str| links.iter().find(|link| link.kind == kind).map(|link| link.part.clone());
        let dates = part("styles").map(|part| styles::read(&mut archive, &part)).transpose()?.unwrap_or_default();
        let styles = Arc::new(Styles { dates, epoch: Epoch { is_1904: contents.is_1904 } });
        let strings = (Texts::new(Vec::new(), Vec::new(), true), 0);
        Ok((Self { archive, sheets, strings_part: part("sharedStrings"), strings, styles }, contents))
    }

    /// At least the first `count` of the shared strings, or else all.
    pub fn shared_strings(&mut self, count: usize) -> Result<Texts> {
        if let Some(part) = self.strings_part.as_ref().filter(|_| count > self.strings.1) {
            self.strings = (strings::read(self.archive.open(part)?, count)?, count);
        }
        Ok(self.strings.0.clone())
    }

    /// Gives `take` the rows of a sheet, and returns the range that the sheet records as used.
    pub fn scan(&mut self, sheet: usize, bytes: usize, take: Take<Piece>) -> Result<Option<Area>> {
        let (mut position, mut flow) = (Position::default(), ControlFlow::Continue(()));
        // The part is read past its rows, since its checksum is at its end.
        markup::cut(self.archive.open(&self.sheets[sheet])?, "row", bytes, &mut |xml| {
            let start = position;
            flow = match last_row(&xml, &self.styles, start) {
                Some((last_row, end)) => {
                    position = end;
                    take(Piece::Unparsed(Unparsed { xml, start, styles: self.styles.clone(), last_row }))?
                }
                None => {
                    let mut parser = Parser::run(&xml, &self.styles, start)?;
                    position = parser.position;
                    hand_over(&mut parser.cells, take)?
                }
            };
            Ok(flow)
        })?;
        if position.has_ended || flow.is_break() { Ok(position.extent) } else { Err(markup::unfinished()) }
    }
}

/// The last row of a piece and the position after it, if that row alone tells them: it has a number and a cell, and
/// the piece is neither the sheet's first nor its last.
fn last_row(xml: &[u8], styles: &Styles, start: Position) -> Option<(u32, Position)> {
    start.row?;
    let tail = Parser::run(&xml[markup::last_start(xml, "row")?..], styles, start).ok()?;
    let tells = tail.position.is_numbered && !tail.position.has_ended;
    Some((tail.cells.list.last().filter(|_| tells)?.row, tail.position))
}

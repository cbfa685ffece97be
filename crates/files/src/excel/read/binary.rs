//! The binary formats, .xls and .xlsb, as calamine reads them.

use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;

use calamine::{Data, Dimensions, Reader, SheetType, SheetVisible, Xls, XlsError, XlsOptions, Xlsb, Xlsx, XlsxError};
use rowmill_diagnostic::{Diagnostic, Result};

use super::book::{Contents, Sheet};
use super::cells::{Cell, Cells, Piece, Take, Value, damaged, hand_over, too_large};
use crate::excel::{Area, MAX_COLUMNS, MAX_ROWS};

/// The most cells in the used ranges of all the sheets of an .xls file, which is as many as one full sheet has.
const XLS_CELLS: usize = 65_536 * 256;

type Input = BufReader<File>;

pub enum Binary {
    /// All its cells are in memory.
    Xls(Box<Xls<Input>>),
    Xlsb(Box<Xlsb<Input>>),
}

impl Binary {
    /// Opens a compound file, which is also what an encrypted .xlsx file is.
    pub fn xls(mut file: Input) -> Result<(Self, Contents)> {
        let mut options = XlsOptions::default();
        options.max_cells = XLS_CELLS;
        let is_encrypted = matches!(guarded(|| Xlsx::new(&mut file).err())?, Some(XlsxError::Password));
        match guarded(|| Xls::new_with_options(file, options))? {
            Ok(xls) if !is_encrypted => {
                let contents = contents(&xls, xls.has_1904_epoch());
                Ok((Self::Xls(Box::new(xls)), contents))
            }
            Err(XlsError::CellLimitExceeded { .. }) => {
                Err(too_large(format!("the sheets of the workbook span more than {XLS_CELLS} cells")))
            }
            Err(error) if !is_encrypted && !matches!(error, XlsError::Password) => Err(damaged(error)),
            _ => Err(Diagnostic::error("encrypted-workbook", "the workbook is encrypted")
                .help("open it in Excel, and save it without a password; SSIS cannot read it either")),
        }
    }

    pub fn xlsb(file: Input) -> Result<(Self, Contents)> {
        let xlsb = attempt(|| Xlsb::new(file))?;
        let contents = contents(&xlsb, xlsb.has_1904_epoch());
        Ok((Self::Xlsb(Box::new(xlsb)), contents))
    }

    /// Gives `take` the rows of a sheet, and returns the range that the sheet records as used.
    pub fn scan(&mut self, sheet: &str, bytes: usize, take: Take<Piece>) -> Result<Option<Area>> {
        match self {
            Self::Xls(xls) => {
                let range = attempt(|| xls.worksheet_range(sheet))?;
                let (top, left) = range.start().unwrap_or_default();
                let place = |(row, column, data): (usize, usize, &Data)| {
                    Ok((top + row as u32, left + column as u32, data.clone()))
                };
                gather(range.used_cells().map(place), bytes, take)?;
                Ok(range.end().map(|end| area(Dimensions { start: (top, left), end })))
            }
            Self::Xlsb(xlsb) => {
                let mut reader = attempt(|| xlsb.worksheet_cells_reader(sheet))?;
                let extent = area(reader.dimensions());
                let next = || {
                    let cell = attempt(|| reader.next_cell()).transpose()?;
                    Some(cell.map(|cell| {
                        let (row, column) = cell.get_position();
                        (row, column, cell.get_value().clone().into())
                    }))
                };
                gather(std::iter::from_fn(next), bytes, take)?;
                Ok(Some(extent).filter(|extent| extent.first_column.max(extent.last_column) < MAX_COLUMNS))
            }
        }
    }
}

fn guarded<T>(work: impl FnOnce() -> T) -> Result<T> {
    crate::panics::caught(work).ok_or_else(|| damaged("its contents contradict each other"))
}

fn attempt<T, E: Display>(work: impl FnOnce() -> Result<T, E>) -> Result<T> {
    guarded(work)?.map_err(damaged)
}

fn contents(reader: &impl Reader<Input>, is_1904: bool) -> Contents {
    let sheets = reader.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets = sheets.map(|own| Sheet { name: own.name.clone(), is_hidden: own.visible != SheetVisible::Visible });
    Contents { sheets: sheets.collect(), names: reader.defined_names().to_vec(), is_1904 }
}

fn area(Dimensions { start, end }: Dimensions) -> Area {
    Area { first_row: start.0, first_column: start.1, last_row: Some(end.0), last_column: end.1 }
}

/// Cuts cells into pieces of whole rows.
fn gather(all: impl Iterator<Item = Result<(u32, u32, Data)>>, bytes: usize, take: Take<Piece>) -> Result<()> {
    let (mut cells, mut last_row) = (Cells::default(), 0);
    for cell in all {
        let (row, column, data) = cell?;
        if row < last_row || row >= MAX_ROWS || column >= MAX_COLUMNS {
            return Err(damaged("a cell is out of its place"));
        }
        if row > last_row && cells.size() >= bytes && hand_over(&mut cells, take)?.is_break() {
            return Ok(());
        }
        last_row = row;
        let value = match data {
            Data::Empty => continue,
            Data::Int(number) => Value::Number(number as f64),
            Data::Float(number) => Value::Number(number),
            Data::DateTime(days) if days.is_duration() => Value::Number(days.as_f64()),
            Data::DateTime(serial) => Value::Serial(serial.as_f64()),
            Data::Bool(value) => Value::Bool(value),
            Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => Value::Text(cells.keep(&text)),
            Data::Error(error) => Value::Error(cells.keep(&error.to_string())),
        };
        cells.list.push(Cell { row, column, value });
    }
    hand_over(&mut cells, take).map(drop)
}

//! Lays rows out as the text of a flat file.

use std::cell::RefCell;

use rowmill_diagnostic::Result;
use rowmill_model::components::Quoting;
use rowmill_model::connections::{FlatFile, Format};
use rowmill_types::{Column, DataType, Failure, Fault, Lanes, Printer, Suffix, Texts};

use super::quoting::{Protection, Protector};
use crate::flat::dialect::{Dialect, FieldEnd};

/// The bytes that the lanes of the rows printed at a time may take.
const BLOCK_BYTES: usize = 128 << 10;

/// How each field of a row is written.
pub struct Layout {
    pub dialect: Dialect,
    printer: Printer,
    /// What comes before the first field.
    opening: Suffix,
    fields: Vec<FieldLayout>,
}

struct FieldLayout {
    protector: Protector,
    /// The width that it is padded to, if any.
    width: Option<usize>,
    /// Everything between its value and the next.
    suffix: Suffix,
    /// The same, as bytes.
    end: Vec<u8>,
}

/// The text of some rows.
pub struct Printed {
    pub bytes: Vec<u8>,
    /// The row and field of each value that a reader could take for more than one.
    pub ambiguous: Vec<(u32, usize)>,
}

impl Layout {
    pub fn new(file: &FlatFile, dialect: Dialect, quoting: Quoting, printer: Printer) -> Self {
        let enclosed =
            |at: usize| quoting != Quoting::AsNeeded && dialect.fields.get(at).is_some_and(|field| field.qualified);
        let quote = |at: usize| if enclosed(at) { &dialect.qualifier[..] } else { &[] };
        let last = dialect.fields.len() - 1;
        let field = |(at, rule): (usize, &crate::flat::dialect::FieldRule)| {
            let own = |at: usize| {
                if let FieldEnd::Delimiter(delimiter) = &dialect.fields[at].end { &delimiter[..] } else { &[] }
            };
            let protection = match quoting {
                Quoting::Declared { escape } if rule.qualified => Protection::Enclosed { escape },
                Quoting::AsNeeded if rule.qualified => Protection::AsNeeded { alone: last == 0 },
                _ => Protection::Bare,
            };
            // Most readers would split the last field at the others' delimiter too.
            let delimiter = if last == 0 && quoting == Quoting::AsNeeded {
                file.delimiter.as_deref().unwrap_or(",").as_bytes()
            } else {
                own(at.min(last.saturating_sub(1)))
            };
            let end = [quote(at), if at == last { dialect.row_end.bytes() } else { own(at) }, quote(at + 1)].concat();
            FieldLayout {
                protector: Protector::new(protection, delimiter, &dialect),
                width: Some(file.columns[at].width as usize)
                    .filter(|&width| width > 0 && file.format != Format::Delimited),
                suffix: Suffix::new(&end),
                end,
            }
        };
        let (opening, fields) = (Suffix::new(quote(0)), dialect.fields.iter().enumerate().map(field).collect());
        Self { dialect, printer, opening, fields }
    }

    /// The row of column names. A name that is wider than its field is cut.
    pub fn names(&self, file: &FlatFile) -> Vec<u8> {
        let name = |(column, field): (&rowmill_model::connections::FileColumn, &FieldLayout)| {
            let name = column.name.trim_start_matches('\u{feff}');
            Column::text(
                field
                    .width
                    .and_then(|width| name.get(..self.dialect.measure(name.as_bytes(), width).0))
                    .unwrap_or(name),
            )
        };
        let names: Vec<Column> = file.columns.iter().zip(&self.fields).map(name).collect();
        self.print(&names, 0, &[0]).map_or_else(|_| Vec::new(), |printed| printed.bytes)
    }

    /// Whether the one value of this column is for [`Self::stream`]. A small one is printed faster from memory.
    pub fn streams(&self, field: usize, value: &Column) -> bool {
        self.fields[field].width.is_none() && value.blob(0).is_some_and(|blob| blob.size() > BLOCK_BYTES as u64)
    }

    /// Gives `put` a value in parts, and what follows it. Returns whether it will read back as it is.
    pub fn stream(&self, field: usize, value: &Column, mut put: impl FnMut(&[u8]) -> Result<()>) -> Result<bool> {
        let FieldLayout { protector, end, .. } = &self.fields[field];
        let parts = |take: &mut dyn FnMut(&[u8]) -> Result<()>| {
            value.stream(0, |part| take(self.printer.texts(&Column::new(value.data_type(), part)).get(0)))
        };
        let sound = protector.stream(parts, &mut put)?;
        put(end).map(|()| sound)
    }

    /// Prints these rows of the fields from `first` on, as far as there are columns. Or gives the first value that is
    /// too long for its field, and that field.
    pub fn print(&self, columns: &[Column], first: usize, rows: &[u32]) -> Result<Printed, (Failure, usize)> {
        thread_local!(static LANES: RefCell<Lanes> = RefCell::default());
        let fields = &self.fields[first..first + columns.len()];
        // Text is examined as it is copied. So is any other value that needs padding, or could hold a delimiter.
        let as_text = |(column, field): (&Column, &FieldLayout)| {
            let data_type = column.data_type();
            let examined =
                field.width.is_some() || field.protector.is_wary(|byte| self.printer.may_print(data_type, byte));
            (data_type.is_text() || examined).then(|| self.printer.texts(column))
        };
        let texts: Vec<Option<Texts>> = columns.iter().zip(fields).map(as_text).collect();
        self.check_widths(&texts, first, rows)?;
        let longest = Vec::from_iter(texts.iter().map(|texts| texts.as_ref().map(Texts::longest)));
        let room = |((column, longest), field): ((&Column, &Option<usize>), &FieldLayout)| {
            let value = longest.map_or_else(|| Printer::width(column), |len| field.protector.room(len));
            value + field.width.unwrap_or(0) + field.suffix.width()
        };
        let width = self.opening.width() + columns.iter().zip(&longest).zip(fields).map(room).sum::<usize>();
        let mut printed = Printed { bytes: Vec::new(), ambiguous: Vec::new() };
        LANES.with_borrow_mut(|lanes| {
            for (index, block) in rows.chunks((BLOCK_BYTES / width.max(1)).clamp(1, Lanes::ROWS)).enumerate() {
                lanes.reset(block.len(), width);
                if first == 0 && self.opening.width() > 0 {
                    lanes.append(block.iter(), &self.opening, |_, _| 0);
                }
                for (at, field) in fields.iter().enumerate() {
                    let mut ambiguous = |row| printed.ambiguous.push((row, first + at));
                    match (texts[at].as_ref().zip(longest[at]), field.width) {
                        (None, _) => self.printer.append(&columns[at], block, lanes, &field.suffix),
                        (Some(texts), None) => {
                            field.protector.append(texts, block, lanes, &field.suffix, &mut ambiguous)
                        }
                        (Some((texts, _)), Some(width)) => lanes.append(block.iter(), &field.suffix, |&row, room| {
                            let (len, value) =
                                (Lanes::copy(texts, texts.spans()[row as usize], room), texts.get(row as usize));
                            field.protector.breaks_row(value).then(|| ambiguous(row));
                            let padding =
                                width - if texts.is_ascii() { len } else { self.dialect.measure(value, width).1 };
                            room[len..len + padding].fill(b' ');
                            len + padding
                        }),
                    }
                }
                if index == 0 {
                    let sample: usize = lanes.rows().map(<[u8]>::len).sum();
                    printed
                        .bytes
                        .reserve(sample + (sample / block.len()).min(1024) * (rows.len() - block.len()) * 9 / 8);
                }
                lanes.drain_into(&mut printed.bytes);
            }
            if width > BLOCK_BYTES {
                *lanes = Lanes::default();
            }
        });
        Ok(printed)
    }

    /// SSIS would cut a value to its fixed width in silence.
    fn check_widths(&self, texts: &[Option<Texts>], first: usize, rows: &[u32]) -> Result<(), (Failure, usize)> {
        let first_too_long = |(at, (texts, field)): (usize, (&Option<Texts>, &FieldLayout))| {
            let (texts, width) = (texts.as_ref()?, field.width?);
            let filled = |row: usize| self.dialect.measure(texts.get(row), usize::MAX).1;
            let suspects = if texts.longest() > width { rows } else { &[] };
            let row = suspects.iter().map(|&row| row as usize).find(|&row| filled(row) > width)?;
            let fault = Fault::TooLong(filled(row) as u32, DataType::WStr { length: width as u32 });
            Some((Failure::new(row, fault, Column::text(texts.str(row)).quote(0)), first + at))
        };
        let failures = texts.iter().zip(&self.fields[first..]).enumerate().filter_map(first_too_long);
        failures.min_by_key(|(failure, _)| failure.row).map_or(Ok(()), Err)
    }
}

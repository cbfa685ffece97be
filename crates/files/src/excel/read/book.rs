//! Opens a workbook by its content, and finds its sheets and named ranges.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_flow::Folders;
use rowmill_host::Host;
use rowmill_model::ObjectUrl;
use rowmill_model::fence::admit;
use rowmill_types::Texts;

use super::binary::Binary;
use super::cells::{Piece, Take, damaged};
use super::xlsx::{Archive, Xlsx};
use crate::InputFile;
use crate::excel::{Area, TableName, is_same_name};
use crate::reservation::{Reservation, Use};

/// An open workbook. Nothing that it links to is ever opened.
pub struct Workbook {
    /// What messages call it.
    pub name: String,
    pub contents: Contents,
    format: Format,
    _reservation: Reservation,
}

enum Format {
    Xlsx(Box<Xlsx>),
    Binary(Binary),
}

/// What a workbook says of itself.
#[derive(Default)]
pub struct Contents {
    /// The sheets that have cells, as charts do not.
    pub sheets: Vec<Sheet>,
    /// Each defined name and its formula. Those of the whole workbook come first, where the format tells.
    pub names: Vec<(String, String)>,
    /// Whether its dates count from 1904.
    pub is_1904: bool,
}

pub struct Sheet {
    pub name: String,
    pub is_hidden: bool,
}

impl Workbook {
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| Diagnostic::io("read", path, &error);
        Self::read(crate::local::regular(admit(path)?).and_then(|_| File::open(path)).map_err(failed)?, path)
    }

    /// The same for a path that may be the URL of an object, which is first copied to one of `folders`.
    pub fn fetch(path: &Path, host: &dyn Host, folders: &Folders) -> Result<Self> {
        if !ObjectUrl::is_one(&path.to_string_lossy()) {
            return Self::open(path);
        }
        Self::read(InputFile::open(path, None, host)?.into_file(folders)?, path)
    }

    fn read(mut file: File, path: &Path) -> Result<Self> {
        let failed = |error| Diagnostic::io("read", path, &error);
        let mut start = Vec::new();
        (&mut file).take(1024).read_to_end(&mut start).and_then(|_| file.rewind()).map_err(failed)?;
        let _reservation = Reservation::new(path.canonicalize().unwrap_or_else(|_| path.to_owned()), Use::Read)?;
        let name = path.display().to_string();
        let (format, contents) =
            Self::format(BufReader::new(file), &start).map_err(|error| error.at(Place::file(&name)))?;
        Ok(Self { name, contents, format, _reservation })
    }

    fn format(file: BufReader<File>, start: &[u8]) -> Result<(Format, Contents)> {
        let binary = |(binary, contents)| (Format::Binary(binary), contents);
        if start.starts_with(b"\xD0\xCF\x11\xE0") {
            return Binary::xls(file).map(binary);
        }
        if !start.starts_with(b"PK") {
            return Err(impostor(start));
        }
        let mut archive = Archive::new(file)?;
        match archive.workbook_part()? {
            part if part.ends_with(".bin") => Binary::xlsb(archive.into_checked_file()?).map(binary),
            part => Xlsx::open(archive, &part).map(|(xlsx, contents)| (Format::Xlsx(Box::new(xlsx)), contents)),
        }
    }

    pub fn place(&self) -> Place {
        Place::file(&self.name)
    }

    /// Gives `take` the rows of a sheet, about `bytes` at a time. Returns the range that the sheet records as used.
    pub fn scan(&mut self, sheet: usize, bytes: usize, take: Take<Piece>) -> Result<Option<Area>> {
        let extent = match &mut self.format {
            Format::Xlsx(xlsx) => xlsx.scan(sheet, bytes, take),
            Format::Binary(binary) => binary.scan(&self.contents.sheets[sheet].name, bytes, take),
        };
        // Writers that do not know the range give one cell.
        let is_known = |area: &Area| area.last_row != Some(area.first_row) || area.first_column != area.last_column;
        Ok(extent.map_err(|error| error.at(self.place()))?.filter(is_known))
    }

    /// At least the first `count` of the shared strings, or else all.
    pub fn shared_strings(&mut self, count: usize) -> Result<Texts> {
        match &mut self.format {
            Format::Xlsx(xlsx) => xlsx.shared_strings(count).map_err(|error| error.at(self.place())),
            Format::Binary(_) => Ok(Texts::new(Vec::new(), Vec::new(), true)),
        }
    }

    /// The sheet that a table is on, and its cells unless it is the whole sheet.
    pub fn locate(&self, table: &TableName) -> Result<(usize, Option<Area>)> {
        let missing = |what: &str, name: &str| {
            Diagnostic::error("missing-table", format!("the workbook has no {what} `{name}`")).at(self.place())
        };
        let sheets = &self.contents.sheets;
        match table {
            TableName::Sheet { name, area } if name.is_empty() => {
                let first = sheets.iter().position(|sheet| !sheet.is_hidden);
                Ok((first.ok_or_else(|| damaged("it shows no sheet with cells").at(self.place()))?, *area))
            }
            TableName::Sheet { name, area } => {
                let unknown = || missing("sheet", name).suggest(name, sheets.iter().map(|sheet| &sheet.name));
                Ok((self.sheet(name).ok_or_else(unknown)?, *area))
            }
            TableName::Named { sheet, name } => {
                let is_on = |at: usize| sheet.as_ref().is_none_or(|sheet| is_same_name(sheet, &sheets[at].name));
                let found = self.ranges().find(|&(own, at, _)| is_same_name(own, name) && is_on(at));
                found.map(|(_, at, area)| (at, Some(area))).ok_or_else(|| {
                    let problem = missing("range of its own cells called", name);
                    match self.sheet(name) {
                        Some(_) => problem.help(format!("that is a sheet, which the driver calls `[{name}$]`")),
                        None => problem.suggest(name, self.ranges().map(|range| range.0)),
                    }
                })
            }
        }
    }

    fn sheet(&self, name: &str) -> Option<usize> {
        let names = || self.contents.sheets.iter().map(|sheet| &sheet.name);
        names().position(|own| own == name).or_else(|| names().position(|own| is_same_name(own, name)))
    }

    /// The defined names that stand for one rectangle of cells, each with its sheet.
    pub fn ranges(&self) -> impl Iterator<Item = (&str, usize, Area)> {
        self.contents.names.iter().filter_map(|(name, formula)| {
            let (sheet, cells) = formula.trim_start_matches('=').rsplit_once('!')?;
            let quoted = sheet.strip_prefix('\'').and_then(|sheet| sheet.strip_suffix('\''));
            let sheet = self.sheet(&quoted.map_or_else(|| sheet.to_owned(), |sheet| sheet.replace("''", "'")))?;
            Some((name.trim_start_matches("_xlnm."), sheet, Area::parse(cells)?))
        })
    }
}

/// The error for a file that only has the name of a workbook.
fn impostor(start: &[u8]) -> Diagnostic {
    let text: Vec<u8> = start.iter().filter(|&&byte| byte != 0).map(u8::to_ascii_lowercase).collect();
    let has = |word: &str| memchr::memmem::find(&text, word.as_bytes()).is_some();
    let save = "open it in Excel, and save it as .xlsx";
    let (what, help) = match () {
        _ if start.is_empty() => ("it is empty", "check that whatever writes it has finished"),
        _ if has("urn:schemas-microsoft-com:office:spreadsheet") => ("it is an XML Spreadsheet 2003", save),
        _ if has("<html") || has("<table") || has("mime-version") => ("it is an HTML page", save),
        _ if text.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace()) => {
            ("it is text, such as CSV", "read it as a flat file, or save it as .xlsx")
        }
        _ => ("its format is not .xlsx, .xlsm, .xlsb or .xls", save),
    };
    not_a_workbook(what).help(help)
}

pub fn not_a_workbook(cause: &str) -> Diagnostic {
    Diagnostic::error("not-a-workbook", format!("the file is not an Excel workbook: {cause}"))
}

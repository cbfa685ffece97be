//! Reads workbooks: as a source, for a task's query, and for the names of their tables.
//!
//! A [`book::Workbook`] gives the cells of a sheet in pieces, whatever its format. A [`table::Table`] cuts those into
//! blocks of rows, and a [`select::Selection`] makes columns of each block.

mod binary;
mod book;
mod cells;
mod convert;
mod ordinary;
mod select;
mod source;
mod sql;
mod table;
mod xlsx;

use std::path::Path;

use rowmill_diagnostic::Result;
use rowmill_host::Host;
use rowmill_model::connections::Excel;
use rowmill_types::{Column, Conventions};
pub use source::bind as bind_source;

use self::book::Workbook;
use self::convert::Rules;
use self::select::Selection;
use self::table::Options;
pub(super) use self::table::{NAME_LENGTH, numbered};
pub(super) use self::xlsx::{Archive, is_built_in_date, resolve, shows_date};
use super::table_name::driver_character;

const PIECE_BYTES: usize = 256 << 10;

/// A SELECT on a workbook, as a task runs it.
pub struct Select(sql::Query);

impl Select {
    /// Reads one, and refuses what it cannot run.
    pub fn parse(text: &str) -> Result<Self> {
        sql::parse(text).map(Self)
    }

    /// Gives `take` the name and the values of each column, for some rows at a time, and at least once.
    /// The connection's path must be one of this machine.
    pub fn run(
        &self,
        excel: &Excel,
        parameters: &[Column],
        (host, conventions): (&dyn Host, Conventions),
        take: &mut dyn FnMut(Vec<(String, Column)>) -> Result<()>,
    ) -> Result<()> {
        self.0.check(parameters)?;
        let mut book = Workbook::open(Path::new(&excel.path))?;
        book.shared_strings(usize::MAX)?;
        let options = Options {
            rules: Rules::Driver,
            conventions,
            header: excel.header,
            mixed_as_text: excel.mixed_as_text,
            ordinary: None,
        };
        let mut selection = Selection::new(book, &self.0, parameters, None, &options)?;
        let (names, types): (Vec<_>, Vec<_>) = selection.columns.iter().cloned().unzip();
        take(names.iter().cloned().zip(types.into_iter().map(|own| Column::null(own, 0))).collect())?;
        let mut each = |work: select::Work| {
            let batch = work()?;
            batch.report(host);
            let columns = batch.columns.iter().map(|own| own.column.take(batch.buffer.rows()).compact());
            take(names.iter().cloned().zip(columns).collect())
        };
        selection.run(PIECE_BYTES, None, &mut each).map(drop)
    }
}

/// The sheets of a workbook that are not hidden.
pub fn sheet_names(path: &Path) -> Result<Vec<String>> {
    let book = Workbook::open(path)?;
    Ok(book.contents.sheets.iter().filter(|sheet| !sheet.is_hidden).map(|sheet| sheet.name.clone()).collect())
}

/// The sheets and named ranges of a workbook, as the driver lists them: in the order of their names, and a sheet with
/// a `$`, in quotes unless its name is a plain word.
pub fn table_names(path: &Path) -> Result<Vec<String>> {
    let book = Workbook::open(path)?;
    let sheets = book.contents.sheets.iter().map(|sheet| {
        let name: String = sheet.name.chars().map(driver_character).collect();
        let is_plain =
            !sheet.name.starts_with(char::is_numeric) && sheet.name.chars().all(|c| c.is_alphanumeric() || c == '_');
        if is_plain { format!("{name}$") } else { format!("'{}$'", name.replace('\'', "''")) }
    });
    // Excel's own names, such as a filter's, are no tables of the user's.
    let is_own = |name: &&str| !["_FilterDatabase", "Print_Area", "Print_Titles"].contains(name);
    let ranges = book.ranges().map(|range| range.0).filter(is_own).map(|name| name.replace('.', "#"));
    let mut names: Vec<String> = sheets.chain(ranges).collect();
    names.sort_by_cached_key(|name| name.trim_start_matches('\'').to_lowercase());
    names.dedup();
    Ok(names)
}

//! Makes the step that reads the sample.

use std::path::Path;

use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_model::paths::has_extension;
use rowmill_text::{Map, Yaml};
use rowmill_types::{Column, DataType};

use super::probe::{Learner, Prober};
use super::profile::{Origin, Profile};
use super::{Drafting, argument, json, location};
use crate::compare::{Rows, format};

/// A reading step before it has columns.
#[derive(Clone)]
pub struct Reader {
    kind: String,
    pub settings: Map,
}

impl Reader {
    pub fn with(&self, key: &str, value: impl Into<Yaml>) -> Self {
        Self { kind: self.kind.clone(), settings: self.settings.clone().with(key, value) }
    }

    pub fn step(&self) -> Map {
        Map::new().with(&self.kind, self.settings.clone().short("path"))
    }

    pub fn has(&self, key: &str) -> bool {
        self.settings.get(key).is_some()
    }
}

/// The step, and what to say of it.
pub fn reader(drafting: &Drafting, prober: &Prober) -> Result<(Map, &'static str), Vec<Diagnostic>> {
    let database = |key, text: &str| Map::new().with("connection", "source").with(key, Yaml::text(text));
    let (kind, mut settings) = match &drafting.source {
        Rows::File(path, _) if has_extension(path, "xml") => {
            let problem = Diagnostic::error("usage", "a package cannot be made from a sample of XML");
            return Err(vec![
                problem.help("write a `read_xml` step with its `path` and `rows`; it needs no `columns`"),
            ]);
        }
        Rows::File(path, _) => {
            (format(path), Map::new().with("path", location(path).map_err(|problem| vec![problem])?))
        }
        Rows::Table(_, table) => ("table", database("table", table)),
        Rows::Query(_, query) => ("query", database("query", query)),
    };
    for (key, value) in &drafting.settings {
        settings.put(
            key,
            if ["sheet", "nulls"].contains(&&**key) {
                Yaml::text(value)
            } else {
                Yaml::word(value.replace("${", "$${"))
            },
        );
    }
    let reader = Reader { kind: format!("read_{kind}"), settings };
    let (mut reader, profiles) = match (&drafting.source, kind) {
        (Rows::File(path, _), "csv") => tabular(reader, path, Origin::Csv, drafting, prober)?,
        (Rows::File(path, _), "excel") => {
            tabular(with_sheet(reader, path, prober)?, path, Origin::Sheet, drafting, prober)?
        }
        (_, "json") => json::profiles(reader, drafting, prober)?,
        _ if drafting.answers.is_empty() => {
            return Ok((reader.step(), "Every column comes with the type that it has there."));
        }
        _ => return Err(vec![Diagnostic::error("usage", "this source has types of its own, so --as does not apply")]),
    };
    let (mut columns, mut problems) = (Map::new(), Vec::new());
    for (name, _) in drafting.answers.iter().filter(|(name, _)| !profiles.iter().any(|own| own.is_called(name))) {
        let problem = Diagnostic::error("unknown-column", format!("the sample has no column `{name}`"));
        problems.push(problem.suggest(name, profiles.iter().map(|own| &own.name)));
    }
    for profile in &profiles {
        match profile.column(drafting.locale) {
            Ok(column) => columns.put(&profile.name, column.short("type")),
            Err(question) => problems.push(question),
        }
    }
    // Spaces around text are dropped only where the sample shows that they mean nothing.
    if kind != "json" && !reader.has("trim") && !profiles.iter().any(Profile::keeps_spaces) {
        reader = reader.with("trim", true);
    }
    let about = "The types come from every row of the sample. Check them against what you know of the data.";
    if problems.is_empty() { Ok((reader.with("columns", columns.block()).step(), about)) } else { Err(problems) }
}

/// Names the one sheet that has a table.
fn with_sheet(reader: Reader, path: &Path, prober: &Prober) -> Result<Reader, Vec<Diagnostic>> {
    if reader.has("sheet") || reader.has("range") || !path.is_file() {
        return Ok(reader);
    }
    let mut sheets = rowmill_files::excel::sheet_names(path).map_err(|problem| vec![problem])?;
    let width = |sheet: &String| match prober.fields(&reader.with("sheet", Yaml::text(sheet)).step()) {
        Ok(fields) => fields.len().min(2),
        Err(problems) if problems.iter().all(|problem| problem.code == "no-columns") => 0,
        Err(_) => 2,
    };
    // A workbook of one sheet may call it otherwise each day.
    if sheets.len() == 1 {
        return Ok(reader);
    }
    let widths = Vec::from_iter(sheets.iter().map(width));
    let (widest, mut widths) = (widths.iter().copied().max(), widths.into_iter());
    sheets.retain(|_| widths.next() == widest);
    match &sheets[..] {
        [first, _, ..] if widest > Some(0) => {
            let message = format!("several sheets have a table: {}", sheets.join(", "));
            let help = format!("say which with --with {}", argument("sheet", first));
            Err(vec![Diagnostic::error("ambiguous-sheet", message).at(Place::file(path.display())).help(help)])
        }
        [only] => Ok(reader.with("sheet", Yaml::text(only))),
        _ => Ok(reader),
    }
}

/// Reads every column of a flat file or a sheet as text.
fn tabular(
    reader: Reader,
    path: &Path,
    origin: Origin,
    drafting: &Drafting,
    prober: &Prober,
) -> Result<(Reader, Vec<Profile>), Vec<Diagnostic>> {
    let fields = prober.fields(&reader.step())?;
    let is_year = |name: &str| name.parse().is_ok_and(|year: u32| (1900..2200).contains(&year));
    let is_value = |name: &&String| {
        name.contains(|c: char| c.is_ascii_digit()) && !name.contains(char::is_alphabetic) && !is_year(name)
    };
    if let Some(name) = fields.iter().map(|field| &field.name).find(is_value).filter(|_| !reader.has("header")) {
        let message = format!("the first row has {name:?}, so it may be data, and not the names of the columns");
        let help = "if it has the names, add --with header=true. Otherwise put a row of names above it";
        return Err(vec![Diagnostic::error("ambiguous-header", message).at(Place::file(path.display())).help(help)]);
    }
    let profile = |field: &rowmill_types::Field| {
        let origin = if field.data_type.is_number() { Origin::Numbers } else { origin };
        Profile::new(&field.name, origin, &drafting.answers)
    };
    let as_text: Map = fields.iter().map(|field| (field.name.clone(), DataType::STRING.into())).collect();
    // A cell that none of these columns would take must not pass unnoticed.
    let strict = if reader.has("extra_columns") { reader.clone() } else { reader.with("extra_columns", "fail") };
    let profiles = prober.teach(&strict.with("columns", as_text).step(), Vec::from_iter(fields.iter().map(profile)))?;
    Ok((if reader.has("extra_columns") { reader } else { reader.with("extra_columns", "warn") }, profiles))
}

impl Learner for Vec<Profile> {
    fn learn(&mut self, columns: &[Column]) -> Result<()> {
        for (profile, column) in self.iter_mut().zip(columns) {
            let Some(texts) = column.texts() else { continue };
            profile.learn((0..column.len()).filter(|&row| !column.is_null(row)).map(|row| texts.str(row)));
        }
        Ok(())
    }
}

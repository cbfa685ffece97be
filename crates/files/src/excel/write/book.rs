//! A workbook's sheets, names and tables.

use std::path::Path;

use quick_xml::escape::{escape, partial_escape};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::paths::has_extension;

use super::damaged;
use super::package::{Package, Relationship};
use super::part::{Part, ROOT};
use super::styles::{self, Styles};
use crate::excel::{Area, column_letters, is_same_name};

const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const CONTENT: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";
/// What comes right before `calcPr` in a workbook, in order.
const ORDER: [&str; 4] = ["sheets", "functionGroups", "externalReferences", "definedNames"];
/// The most characters in the name of a sheet.
pub const SHEET_NAME: usize = 31;

pub struct Book {
    pub package: Package,
    /// The workbook's own part, and how the package refers to it.
    part: Part,
    link: Relationship,
}

#[derive(Clone)]
pub struct Sheet {
    pub name: String,
    pub part: String,
    position: usize,
}

/// A name for one rectangle of cells.
pub struct DefinedName {
    element: usize,
    pub name: String,
    /// The position of the sheet that it belongs to, unless it is the workbook's.
    scope: Option<u32>,
    pub sheet: String,
    pub area: Area,
}

/// What Excel's Format as Table makes.
pub struct Table {
    pub name: String,
    pub part: String,
    pub area: Area,
    pub has_header: bool,
    pub has_totals: bool,
}

impl Book {
    /// The workbook at `path`, or one without sheets if there is none.
    pub fn open(path: &Path) -> Result<Self> {
        let mut package = Package::open(path)?;
        if package.is_new() {
            let content_type = match has_extension(path, "xlsm") {
                true => "application/vnd.ms-excel.sheet.macroEnabled.main+xml".to_owned(),
                false => format!("{CONTENT}.sheet.main+xml"),
            };
            let text = format!("<workbook xmlns=\"{MAIN}\" xmlns:r=\"{RELATIONSHIPS}\"><sheets/></workbook>");
            let kind = format!("{RELATIONSHIPS}/officeDocument");
            package.add("", ["xl/workbook.xml".to_owned()].into_iter(), (kind, &content_type), &text)?;
        }
        let link = package.relationships("")?.into_iter().find(|link| link.is("officeDocument"));
        let link = link.filter(|link| link.part.ends_with(".xml"));
        let link = link.ok_or_else(|| damaged("it is not in the .xlsx format"))?;
        let part = package.part(&link.part)?;
        part.child(ROOT, "sheets").ok_or_else(|| damaged("it has no sheets"))?;
        Ok(Self { package, part, link })
    }

    /// Whether its dates count from 1904, as those of old Macs do.
    pub fn is_1904(&self) -> bool {
        let setting = self.part.child(ROOT, "workbookPr").and_then(|at| self.part.attribute(at, "date1904"));
        matches!(setting.as_deref(), Some("1" | "true"))
    }

    pub fn related(&mut self, kind: &str) -> Result<Option<Relationship>> {
        Ok(self.package.relationships(&self.link.part)?.into_iter().find(|link| link.is(kind)))
    }

    pub fn sheets(&mut self) -> Result<Vec<Sheet>> {
        let links = self.package.relationships(&self.link.part)?;
        let sheet = |(position, at)| {
            let id = self.part.attribute(at, ":id")?;
            let part = links.iter().find(|link| link.id == id)?.part.clone();
            Some(Sheet { name: self.part.attribute(at, "name")?, part, position })
        };
        Ok(self.part.list("sheets", "sheet").into_iter().enumerate().filter_map(sheet).collect())
    }

    /// The sheet that is called so, or else the one that the driver calls so.
    pub fn sheet(&mut self, name: &str) -> Result<Option<Sheet>> {
        let alike = self.sheets()?.into_iter().filter(|sheet| is_same_name(&sheet.name, name));
        Ok(alike.min_by_key(|sheet| sheet.name.to_lowercase() != name.to_lowercase()))
    }

    /// The namespace of relationships, which is another in a strict workbook.
    fn relationship_namespace(&self) -> &str {
        self.link.kind.trim_end_matches("/officeDocument")
    }

    /// Adds a part, whose root is `tag` with this inside it.
    fn add(&mut self, (kind, tag): (&str, &str), name: fn(u32) -> String, inner: &str) -> Result<Relationship> {
        let text = format!("<{tag} xmlns=\"{}\">{inner}</{tag}>", escape(self.part.namespace()));
        let (uri, content_type) =
            (format!("{}/{kind}", self.relationship_namespace()), format!("{CONTENT}.{kind}+xml"));
        self.package.add(&self.link.part, (1..).map(name), (uri, &content_type), &text)
    }

    pub fn add_sheet(&mut self, name: &str) -> Result<Sheet> {
        let is_forbidden = |letter: char| letter.is_control() || r":\/?*[]".contains(letter);
        let is_quoted = name.starts_with('\'') || name.ends_with('\'');
        if name.encode_utf16().count() > SHEET_NAME || name.contains(is_forbidden) || is_quoted {
            return Err(Diagnostic::error("bad-table-name", format!("a sheet cannot be called `{name}`"))
                .help(format!(r"use at most {SHEET_NAME} characters, none of : \ / ? * [ ], and no ' at either end")));
        }
        let link = self.add(("worksheet", "worksheet"), |n| format!("worksheets/sheet{n}.xml"), "<sheetData/>")?;
        let others = self.part.list("sheets", "sheet");
        let id = others.iter().filter_map(|&at| self.part.number(at, "sheetId")).max().map_or(0, u64::from) + 1;
        let (namespace, list) = (escape(self.relationship_namespace()).into_owned(), self.part.ensure("sheets", &[])?);
        let entry =
            format!("sheet xmlns:r=\"{namespace}\" name=\"{}\" sheetId=\"{id}\" r:id=\"{}\"/>", escape(name), link.id);
        self.part.append(list, &entry)?;
        Ok(Sheet { name: name.to_owned(), part: link.part, position: others.len() })
    }

    pub fn styles(&mut self) -> Result<Styles> {
        let link = match self.related("styles")? {
            Some(link) => link,
            None => {
                let name = |n| if n == 1 { "styles.xml".to_owned() } else { format!("styles{n}.xml") };
                self.add(("styles", "styleSheet"), name, styles::PLAIN)?
            }
        };
        Ok(Styles::new(self.package.part(&link.part)?, link.part))
    }

    pub fn names(&self) -> Vec<DefinedName> {
        let read = |element| {
            let formula = self.part.content(element);
            let (sheet, cells) = formula.trim().rsplit_once('!')?;
            let sheet = match sheet.strip_prefix('\'').and_then(|sheet| sheet.strip_suffix('\'')) {
                Some(quoted) => quoted.replace("''", "'"),
                None => sheet.to_owned(),
            };
            let (name, scope) = (self.part.attribute(element, "name")?, self.part.number(element, "localSheetId"));
            Some(DefinedName { element, name, scope, sheet, area: Area::parse(cells)? })
        };
        self.part.list("definedNames", "definedName").into_iter().filter_map(read).collect()
    }

    /// The range of this name that belongs to a sheet, or else to the workbook.
    pub fn name(&self, name: &str, scope: Option<&Sheet>) -> Option<DefinedName> {
        let is_seen = |own: Option<u32>| own.zip(scope).is_none_or(|(own, sheet)| own as usize == sheet.position);
        let alike = self.names().into_iter().filter(|own| is_same_name(&own.name, name) && is_seen(own.scope));
        alike.min_by_key(|own| own.scope.is_some() != scope.is_some())
    }

    /// Whether anything has this name, even a formula or a range that was deleted.
    pub fn has_name(&self, name: &str) -> bool {
        let names = self.part.list("definedNames", "definedName").into_iter();
        names.filter_map(|at| self.part.attribute(at, "name")).any(|own| is_same_name(&own, name))
    }

    pub fn move_name(&mut self, name: &DefinedName, area: Area) -> Result<()> {
        self.part.set_content(name.element, &formula(&name.sheet, area))
    }

    pub fn add_name(&mut self, name: &str, sheet: &Sheet, area: Area) -> Result<()> {
        let (list, prefix) = (self.part.ensure("definedNames", &ORDER)?, self.part.prefix());
        let formula = partial_escape(formula(&sheet.name, area));
        self.part.append(list, &format!("definedName name=\"{}\">{formula}</{prefix}definedName>", escape(name)))
    }

    pub fn tables(&mut self, sheet: &Sheet) -> Result<Vec<Table>> {
        let links = self.package.relationships(&sheet.part)?.into_iter().filter(|link| link.is("table"));
        let table = |link: Relationship| {
            let part = self.package.part(&link.part)?;
            let area = part.attribute(ROOT, "ref").and_then(|area| Area::parse(&area));
            Ok(Table {
                name: part.attribute(ROOT, "displayName").unwrap_or_default(),
                area: area.ok_or_else(|| damaged(format!("{} has no range", link.part)))?,
                has_header: part.number(ROOT, "headerRowCount") != Some(0),
                has_totals: part.number(ROOT, "totalsRowCount") > Some(0),
                part: link.part,
            })
        };
        links.map(table).collect()
    }

    /// The package, in which Excel is asked to calculate again. It rebuilds the list of formulas, which must not
    /// name a cell that has lost its own.
    pub fn close(mut self, lost_formulas: bool) -> Result<Package> {
        if let Some(chain) = self.related("calcChain")?.filter(|_| lost_formulas) {
            self.package.remove(&self.link.part, &chain)?;
        }
        let settings = self.part.ensure("calcPr", &ORDER)?;
        self.part.set(settings, "fullCalcOnLoad", "1")?;
        self.package.put(&self.link.part, self.part.text());
        Ok(self.package)
    }
}

/// An area as in `A1:C9`, with `mark` before each column and row.
pub fn reference(area: Area, mark: &str) -> String {
    let corner = |row: u32, column| format!("{mark}{}{mark}{}", column_letters(column), row + 1);
    format!("{}:{}", corner(area.first_row, area.first_column), corner(area.bottom(), area.last_column))
}

fn formula(sheet: &str, area: Area) -> String {
    format!("'{}'!{}", sheet.replace('\'', "''"), reference(area, "$"))
}

//! Reads a flat-file connection.

use rowmill_model::connections::{FileColumn, FlatFile, Format, PathForm};
use rowmill_model::{ConnectionKind, Properties, PropertyValue};
use rowmill_types::unescape_units;

use crate::obstacle::{Obstacle, Read};
use crate::xml::Element;

pub fn read(settings: Element) -> Read<ConnectionKind> {
    read_as(PathForm::Plain, settings)
}

pub fn read_multiple(settings: Element) -> Read<ConnectionKind> {
    read_as(PathForm::List, settings)
}

fn read_as(path_form: PathForm, settings: Element) -> Read<ConnectionKind> {
    let mut file = FlatFile { path_form, ..FlatFile::new("") };
    let is_unicode = settings.flag("Unicode")?;
    for (name, saved) in settings.attributes() {
        let value = match name {
            "HeaderRowDelimiter" | "RowDelimiter" | "TextQualifier" => &unescape_units(saved),
            // A UTF-16 file has no use for the code page, and 0 stands for the machine's own.
            "CodePage" if is_unicode || saved == "0" => continue,
            // Formats 2 and 3 save this setting of a File connection here too.
            "FileUsageType" => continue,
            _ => saved,
        };
        file.set(name, PropertyValue(value)).map_err(|error| settings.rejected(name, error))?;
    }
    settings.apply(&["AlwaysCheckForRowDelimiters"], &mut file)?;
    file.columns = settings.list("FlatFileColumns", "FlatFileColumn").map(column).collect::<Read<_>>()?;
    if mixes_layouts(&file) {
        return Err(Obstacle::Use("that mixes delimited and fixed-width columns"));
    }
    Ok(ConnectionKind::FlatFile(file))
}

fn column(element: Element) -> Read<FileColumn> {
    Ok(FileColumn {
        name: element.name().to_owned(),
        delimiter: element.attribute("ColumnDelimiter").map(unescape_units),
        width: element.number("ColumnWidth")?.unwrap_or_default(),
        qualified: element.flag("TextQualified")?,
    })
}

/// Whether a column before the last is laid out otherwise than the file's format says.
fn mixes_layouts(file: &FlatFile) -> bool {
    file.columns.iter().rev().skip(1).any(|column| match file.format {
        Format::Delimited => column.delimiter.is_none() && column.width > 0,
        Format::FixedWidth | Format::RaggedRight => column.delimiter.is_some() && column.width == 0,
    })
}

//! Reads the Flat File Source and Destination, and those of Azure Blob Storage and Data Lake Store.

use std::collections::BTreeSet;

use rowmill_model::components::{EmptyFields, FlatFileDestination, FlatFileSource, Quoting, RowShape, SourceColumn};
use rowmill_model::connections::{FileColumn, StoredFile};
use rowmill_model::{ComponentKind, Disposition};

use super::component::{Saved, dispositions};
use crate::obstacle::{Obstacle, Read};

pub fn source(saved: &mut Saved) -> Read<ComponentKind> {
    source_settings(saved).map(ComponentKind::FlatFileSource)
}

pub fn destination(saved: &mut Saved) -> Read<ComponentKind> {
    destination_settings(saved).map(ComponentKind::FlatFileDestination)
}

pub fn stored_source(saved: &mut Saved) -> Read<ComponentKind> {
    let (stored, source) = (Some(stored_file(saved)?), source_settings(saved)?);
    // Its error output repeats each column, where that of a flat file has the whole row.
    if saved.rejected_columns().count() > 0 && saved.error_output().is_some_and(|output| saved.is_read(output)) {
        return Err(Obstacle::Use("whose error output is used"));
    }
    // With no qualifier, a surplus field is a delimiter inside a value, which would shift the columns after it.
    let misshapen = source.columns.last().map_or(Disposition::Fail, |last| last.dispositions.error);
    let (empty, row_shape) = (EmptyFields::NullUnlessText, RowShape::Strict(misshapen));
    Ok(ComponentKind::FlatFileSource(FlatFileSource { stored, empty, row_shape, ..source }))
}

pub fn stored_destination(saved: &mut Saved) -> Read<ComponentKind> {
    let (mut stored, destination) = (stored_file(saved)?, destination_settings(saved)?);
    stored.file.row_delimiter = Some("\r\n".into());
    let destination = FlatFileDestination { stored: Some(stored), create_folders: true, ..destination };
    Ok(ComponentKind::FlatFileDestination(destination))
}

/// The file that a component's own properties and external columns describe.
fn stored_file(saved: &Saved) -> Read<Box<StoredFile>> {
    let element = saved.element;
    let is_chosen = |name| element.setting(name).is_some_and(|choice| choice != "0");
    match () {
        () if is_chosen("Blob Format") => return Err(Obstacle::Use("for an Avro file")),
        () if is_chosen("FileFormat") => return Err(Obstacle::Use("for an Avro or ORC file")),
        () if is_chosen("Compression Type") && element.flag("Compress File")? => {
            return Err(Obstacle::Use("for a DEFLATE or BZIP2 file"));
        }
        () => {}
    }
    let mut stored =
        StoredFile { container: element.property("Blob Container").map(|_| String::new()), ..StoredFile::default() };
    let names = element.list("properties", "property").map(|property| property.name());
    let names = Vec::from_iter(names.filter(|name| !["UserComponentTypeName", "Compression Type"].contains(name)));
    element.apply(&names, &mut stored)?;
    let column = |name: &str| FileColumn { name: name.to_owned(), delimiter: None, width: 0, qualified: false };
    stored.file.columns = saved.external_elements().map(|external| column(external.name())).collect();
    Ok(Box::new(stored))
}

fn source_settings(saved: &mut Saved) -> Read<FlatFileSource> {
    saved.has_outputs(1)?;
    let mut source = FlatFileSource {
        connection: saved.connection()?,
        stored: None,
        columns: Vec::new(),
        program: None,
        dispositions: Default::default(),
        file_name_column: None,
        empty: EmptyFields::Zero,
        row_shape: RowShape::Lenient,
        trim: false,
        rules: Default::default(),
    };
    saved.element.apply(&["RetainNulls"], &mut source)?;
    let file_name_column = saved.element.setting("FileNameColumnName");
    let fields = saved.external_columns();
    for column in saved.output_columns() {
        if file_name_column == Some(column.name()) {
            source.file_name_column = Some(saved.new_column(column)?);
            continue;
        }
        source.columns.push(SourceColumn {
            field: fields.name_for(column)?,
            column: saved.typed_column(column)?,
            fast_parse: column.flag("FastParse")?,
            binary: column.flag("UseBinaryFormat")?,
            dispositions: dispositions(column)?,
        });
    }
    Ok(source)
}

fn destination_settings(saved: &mut Saved) -> Read<FlatFileDestination> {
    saved.has_outputs(0)?;
    let fields = saved.external_columns();
    let columns = saved.input_columns().map(|column| Ok((saved.upstream(column), fields.name_for(column)?)));
    let mut columns: Vec<_> = columns.collect::<Read<_>>()?;
    // In a file that SSIS wrote, a field that nothing is mapped to has the value of the input column of its name.
    let mut unmapped = BTreeSet::from_iter(fields.names());
    columns.iter().for_each(|(_, field)| _ = unmapped.remove(field.as_str()));
    for column in saved.input_columns() {
        let name = column.attribute("name").or(column.attribute("cachedName")).unwrap_or_default();
        if unmapped.remove(name) {
            columns.push((saved.upstream(column), name.to_owned()));
        }
    }
    let mut destination = FlatFileDestination {
        connection: saved.connection()?,
        stored: None,
        columns: Some(columns),
        overwrite: true,
        header: None,
        repeat_header: true,
        quoting: Quoting::Declared { escape: false },
        create_folders: false,
        direct: false,
    };
    saved.element.apply(&["Overwrite", "Header", "EscapeQualifier"], &mut destination)?;
    Ok(destination)
}

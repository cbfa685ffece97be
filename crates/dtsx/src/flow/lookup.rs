//! Reads Lookup and the Cache Transform.

use std::path::Path;

use rowmill_model::components::{CacheTransform, Caching, DatabaseReference, Lookup, LookupColumn, NoMatch};
use rowmill_model::{ColumnRef, ComponentKind, Dispositions, Name, Rowset, RowsetAccess, Target};
use rowmill_types::{ColumnId, DataType};

use super::component::{Saved, dispositions};
use crate::data_type;
use crate::obstacle::Read;
use crate::xml::{self, Element};

const DUPLICATES: &str = "TreatDuplicateKeysAsError";
const COPIED: &str = "CopyFromReferenceColumn";

pub fn cache_transform(saved: &mut Saved) -> Read<ComponentKind> {
    saved.has_outputs(1)?;
    let kept = |column: Element| Some((saved.upstream(column), column.setting("CacheColumnName")?.to_owned()));
    let columns = Some(saved.input_columns().filter_map(kept).collect());
    let mut transform = CacheTransform { connection: saved.connection()?, columns, duplicates_are_errors: false };
    saved.element.apply(&[DUPLICATES], &mut transform)?;
    Ok(ComponentKind::CacheTransform(transform))
}

pub fn lookup(saved: &mut Saved) -> Read<ComponentKind> {
    const OLE_DB: u32 = 0;
    saved.has_outputs(2)?;
    // What a miss does is saved on the match output.
    let on_miss = saved.outputs.first().map_or(Ok(Dispositions::default()), |&matches| dispositions(matches))?.error;
    let no_match = if saved.element.flag("NoMatchBehavior")? { NoMatch::Output } else { NoMatch::Error(on_miss) };

    let key =
        |column: Element| Some((saved.upstream(column), column.reference(column.setting("JoinToReferenceColumn")?)));
    let replaced = saved.input_columns().filter(|column| column.setting(COPIED).is_some());
    let replaced = replaced.map(|column| brought_in(column, Target::Replace(saved.upstream(column))));
    let added = saved.output_columns().map(|column| brought_in(column, Target::New(saved.new_column(column)?)));
    let keys: Vec<(ColumnRef, Name)> = saved.input_columns().filter_map(key).collect();
    // A package from before there were cache connections does not say which kind it has.
    let older = saved.element.setting("SqlCommand").map(|_| OLE_DB);
    let is_on_database = saved.element.number("ConnectionType")?.or(older) == Some(OLE_DB);
    let mut lookup = Lookup {
        connection: saved.connection()?,
        database: is_on_database.then(|| database(saved, &keys)).transpose()?,
        keys,
        columns: replaced.chain(added).collect::<Read<_>>()?,
        no_match,
        duplicates_are_errors: false,
    };
    saved.element.apply(&[DUPLICATES], &mut lookup)?;
    Ok(ComponentKind::Lookup(lookup))
}

fn database(saved: &Saved, keys: &[(ColumnRef, Name)]) -> Read<DatabaseReference> {
    // Of the two sizes the later wins, which is that of a 64-bit process.
    const SETTINGS: [&str; 6] =
        ["SqlCommand", "SqlCommandParam", "CacheType", "MaxMemoryUsage", "MaxMemoryUsage64", "NoMatchCachePercentage"];
    let rowset = Rowset { access: RowsetAccess::Query, ..Rowset::default() };
    let (mut reference, parameters) = (DatabaseReference::new(rowset, Caching::Full), saved.listed("ParameterMap"));
    saved.element.apply(&SETTINGS, &mut reference)?;
    let words = |text: &str| Vec::from_iter(text.split_whitespace().map(str::to_owned));
    let designed = designers_query(&reference.rowset.query.text, keys, &parameters);
    reference.keyed_query.take_if(|own| designed.is_some_and(|designed| words(own) == words(&designed)));
    reference.parameters = parameters.into_iter().map(ColumnRef::Id).collect();
    reference.columns = saved.element.setting("ReferenceMetadataXml").map(recorded).unwrap_or_default();
    Ok(reference)
}

/// The SqlCommandParam that the designer writes, if these parameters are just the keys.
fn designers_query(query: &str, keys: &[(ColumnRef, Name)], parameters: &[ColumnId]) -> Option<String> {
    let equal = |id: &ColumnId| {
        let (_, name) = keys.iter().find(|(key, _)| matches!(key, ColumnRef::Id(own) if own == id))?;
        Some(format!("[refTable].[{}] = ?", name.text))
    };
    let conditions: Vec<String> = parameters.iter().map(equal).collect::<Option<_>>()?;
    (conditions.len() == keys.len())
        .then(|| format!("select * from ({query}) [refTable] where {}", conditions.join(" and ")))
}

/// The columns in ReferenceMetadataXml. One that cannot be read is left out: the column that it fills has a type too.
fn recorded(metadata: &str) -> Vec<(String, DataType)> {
    let typed = |column: Element| Some((column.name().to_owned(), data_type::declared(column).ok()??));
    let read = |root: Element| Ok(root.list("referenceColumns", "referenceColumn").filter_map(typed).collect());
    xml::read(Path::new("ReferenceMetadataXml"), metadata.into(), read).unwrap_or_default()
}

fn brought_in(column: Element, target: Target) -> Read<LookupColumn> {
    let reference = column.reference(column.required(COPIED)?);
    Ok(LookupColumn { reference, target, otherwise: None, truncation: dispositions(column)?.truncation })
}

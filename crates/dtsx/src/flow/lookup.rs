//! Reads Lookup and the Cache Transform.

use rowmill_model::components::{CacheTransform, Lookup, LookupColumn, NoMatch};
use rowmill_model::{ComponentKind, Dispositions, Target};

use super::component::{Saved, dispositions};
use crate::obstacle::{Obstacle, Read};
use crate::xml::Element;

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
    if saved.element.number("ConnectionType")? == Some(OLE_DB) {
        return Err(Obstacle::Use("on a database"));
    }
    saved.has_outputs(2)?;
    // What a miss does is saved on the match output.
    let on_miss = saved.outputs.first().map_or(Ok(Dispositions::default()), |&matches| dispositions(matches))?.error;
    let no_match = if saved.element.flag("NoMatchBehavior")? { NoMatch::Output } else { NoMatch::Error(on_miss) };

    let key =
        |column: Element| Some((saved.upstream(column), column.reference(column.setting("JoinToReferenceColumn")?)));
    let replaced = saved.input_columns().filter(|column| column.setting(COPIED).is_some());
    let replaced = replaced.map(|column| brought_in(column, Target::Replace(saved.upstream(column))));
    let added = saved.output_columns().map(|column| brought_in(column, Target::New(saved.new_column(column)?)));
    let mut lookup = Lookup {
        connection: saved.connection()?,
        keys: saved.input_columns().filter_map(key).collect(),
        columns: replaced.chain(added).collect::<Read<_>>()?,
        no_match,
        duplicates_are_errors: false,
    };
    saved.element.apply(&[DUPLICATES], &mut lookup)?;
    Ok(ComponentKind::Lookup(lookup))
}

fn brought_in(column: Element, target: Target) -> Read<LookupColumn> {
    let reference = column.reference(column.required(COPIED)?);
    Ok(LookupColumn { reference, target, otherwise: None, truncation: dispositions(column)?.truncation })
}

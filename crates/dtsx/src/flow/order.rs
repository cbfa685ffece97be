//! Reads sort keys: those of a Sort, and those that an output claims for its rows.

use rowmill_model::ColumnRef;
use rowmill_types::{ComparisonFlags, SortKey};

use super::component::Saved;
use crate::obstacle::Read;
use crate::xml::Element;

/// The order that the first output claims. A synchronous output has none of its own: it keeps its input's.
pub fn claimed(saved: &Saved) -> Read<Vec<SortKey<ColumnRef>>> {
    let Some(output) = saved.outputs.first() else { return Ok(Vec::new()) };
    if output.attribute("synchronousInputId").is_some() || !output.flag("isSorted")? {
        return Ok(Vec::new());
    }
    // Where a key is not on the output, those after it say nothing of the rows' order.
    let ranked = ranked(saved.output_columns(), "sortKeyPosition", "comparisonFlags")?;
    let leading = ranked.into_iter().zip(1..).take_while(|((rank, _), expected)| rank == expected);
    let key = |key: SortKey<Element>| {
        let unknown = || key.column.flaw(format!("the sort key {} has no lineage id", key.column.label()));
        Ok(key.on(ColumnRef::Id(saved.new_column(key.column)?.id.ok_or_else(unknown)?)))
    };
    leading.map(|((_, leading), _)| key(leading)).collect()
}

/// Those of `columns` that are keys, by rank. A `position` is a rank that is negative for a descending key, or 0.
pub fn ranked<'a>(
    columns: impl Iterator<Item = Element<'a>>,
    position: &str,
    comparison: &str,
) -> Read<Vec<(u32, SortKey<Element<'a>>)>> {
    let mut keys: Vec<(u32, SortKey<Element>)> = Vec::new();
    for column in columns {
        let Some(position) = column.number::<i32>(position)?.filter(|&position| position != 0) else { continue };
        let rank = position.unsigned_abs();
        if keys.iter().any(|(taken, _)| *taken == rank) {
            return Err(column.flaw(format!("two sort keys have the position {rank}")));
        }
        keys.push((rank, SortKey { column, descending: position < 0, flags: flags(column, comparison)? }));
    }
    keys.sort_by_key(|(rank, _)| *rank);
    Ok(keys)
}

/// The comparison flags in a `setting` of `column`.
pub fn flags(column: Element, setting: &str) -> Read<ComparisonFlags> {
    Ok(ComparisonFlags::from_bits(column.number(setting)?.unwrap_or_default()))
}

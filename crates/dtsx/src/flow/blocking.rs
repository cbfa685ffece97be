//! Reads the transformations that order, group or join rows.

use foldhash::HashMap;
use rowmill_model::components::{Aggregate, AggregateColumn, JoinKind, JoinShape, Merge, MergeJoin, Operation, Sort};
use rowmill_model::{ColumnRef, ComponentKind, PropertyValue};

use super::component::{Saved, input_columns, output_columns};
use super::{lineage, order, row};
use crate::obstacle::Read;
use crate::xml::Element;

pub fn sort(saved: &mut Saved) -> Read<ComponentKind> {
    saved.has_outputs(1)?;
    let ranked = order::ranked(saved.input_columns(), "NewSortKeyPosition", "NewComparisonFlags")?;
    let keys = ranked.into_iter().map(|(_, key)| key.on(saved.upstream(key.column))).collect();
    let passed = |column| Ok((ColumnRef::Id(saved.referenced(column, "SortColumnId")?), saved.new_column(column)?));
    let columns = Some(saved.output_columns().map(passed).collect::<Read<_>>()?);
    let mut sort = Sort { keys, distinct: false, columns };
    saved.element.apply(&["EliminateDuplicates"], &mut sort)?;
    Ok(ComponentKind::Sort(sort))
}

pub fn aggregate(saved: &mut Saved) -> Read<ComponentKind> {
    let columns = |&output: &Element| output_columns(output).map(|column| aggregated(saved, column)).collect();
    Ok(ComponentKind::Aggregate(Aggregate { outputs: saved.outputs.iter().map(columns).collect::<Read<_>>()? }))
}

fn aggregated(saved: &Saved, column: Element) -> Read<AggregateColumn> {
    const TYPE: &str = "AggregationType";
    const OPERATIONS: [(&str, Operation); 8] = [
        ("GroupBy", Operation::GroupBy),
        ("Count", Operation::Count),
        ("CountAll", Operation::CountAll),
        ("CountDistinct", Operation::CountDistinct),
        ("Sum", Operation::Sum),
        ("Average", Operation::Average),
        ("Minimum", Operation::Minimum),
        ("Maximum", Operation::Maximum),
    ];
    let operation = PropertyValue(column.required(TYPE)?).choice(&OPERATIONS);
    let operation = operation.map_err(|error| column.rejected(TYPE, error))?;
    let source = match operation {
        // It is saved with a reference to no column.
        Operation::CountAll => None,
        _ => Some(ColumnRef::Id(saved.referenced(column, "AggregationColumnId")?)),
    };
    let flags = order::flags(column, "AggregationComparisonFlags")?;
    Ok(AggregateColumn { operation, source, flags, column: saved.new_column(column)? })
}

pub fn merge(saved: &mut Saved) -> Read<ComponentKind> {
    has_two_inputs(saved)?;
    Ok(ComponentKind::Merge(Merge { columns: Some(row::union_columns(saved)?) }))
}

pub fn merge_join(saved: &mut Saved) -> Read<ComponentKind> {
    has_two_inputs(saved)?;
    saved.has_outputs(1)?;
    // One upstream column may reach both inputs, so an output column names an input column instead of a lineage id.
    let sides = saved.inputs.iter().enumerate();
    let taken = sides.flat_map(|(side, &input)| input_columns(input).map(move |column| (side, column)));
    let taken: HashMap<_, _> = taken.filter_map(|taken| Some((taken.1.attribute("refId")?, taken))).collect();
    let passed = |column: Element| {
        let source = taken.get(lineage::key_in(column.required("InputColumnID")?));
        let &(side, source) = source.ok_or_else(|| column.flaw(format!("no input column fills {}", column.label())))?;
        Ok((side, saved.upstream(source), saved.new_column(column)?))
    };
    let columns = Some(saved.output_columns().map(passed).collect::<Read<_>>()?);
    let mut join =
        MergeJoin { key_count: None, shape: JoinShape { kind: JoinKind::Inner, nulls_equal: true, columns } };
    saved.element.apply(&["JoinType", "NumKeyColumns", "TreatNullsAsEqual"], &mut join)?;
    Ok(ComponentKind::MergeJoin(join))
}

/// The first that is saved is the left one, whichever path was drawn first.
fn has_two_inputs(saved: &Saved) -> Read<()> {
    match saved.inputs.len() {
        2 => Ok(()),
        count => Err(saved.element.flaw(format!("it needs a path to each of two inputs, and has {count}"))),
    }
}

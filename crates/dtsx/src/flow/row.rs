//! Reads the transformations that need nothing but the row in hand.

use foldhash::HashMap;
use rowmill_model::components::{
    Audit, AuditItem, Case, ConditionalSplit, Conversion, CopyColumn, DataConversion, Derivation, DerivedColumn,
    Multicast, RecordsetDestination, RowCount, UnionAll, UnionColumn, UnionSources,
};
use rowmill_model::{ColumnRef, ComponentKind, PropertyValue, Target};

use super::component::{Saved, dispositions, input_columns};
use crate::obstacle::Read;
use crate::xml::Element;

pub fn derived_column(saved: &mut Saved) -> Read<ComponentKind> {
    saved.has_outputs(1)?;
    let mut derivations = Vec::new();
    for column in saved.input_columns() {
        if let Some(formula) = saved.formula(column) {
            let target = Target::Replace(saved.upstream(column));
            derivations.push(Derivation { target, formula, dispositions: dispositions(column)? });
        }
    }
    for column in saved.output_columns() {
        let (target, formula) = (Target::New(saved.new_column(column)?), saved.required_formula(column)?);
        derivations.push(Derivation { target, formula, dispositions: dispositions(column)? });
    }
    Ok(ComponentKind::DerivedColumn(DerivedColumn { derivations }))
}

pub fn data_conversion(saved: &mut Saved) -> Read<ComponentKind> {
    saved.has_outputs(1)?;
    let conversion = |column: Element| {
        Ok(Conversion {
            source: ColumnRef::Id(saved.referenced(column, "SourceInputColumnLineageID")?),
            column: saved.typed_column(column)?,
            fast_parse: column.flag("FastParse")?,
            blank_is_null: false,
            dispositions: dispositions(column)?,
        })
    };
    let conversions = saved.output_columns().map(conversion).collect::<Read<_>>()?;
    Ok(ComponentKind::DataConversion(DataConversion { conversions }))
}

pub fn conditional_split(saved: &mut Saved) -> Read<ComponentKind> {
    let (mut ordered, mut defaults) = (Vec::new(), Vec::new());
    for &output in &saved.outputs {
        match output.flag("IsDefaultOut")? {
            true => defaults.push(output),
            false => ordered.push((output.number::<i64>("EvaluationOrder")?.unwrap_or(i64::MAX), output)),
        }
    }
    ordered.sort_by_key(|case| case.0);
    let case = |&(_, output): &(i64, Element)| {
        let formula = saved.required_formula(output)?;
        Ok(Case { name: output.name().to_owned(), formula, dispositions: dispositions(output)? })
    };
    let cases: Vec<Case> = ordered.iter().map(case).collect::<Read<_>>()?;
    saved.outputs = ordered.into_iter().map(|case| case.1).chain(defaults).collect();
    saved.has_outputs(cases.len() + 1)?;
    Ok(ComponentKind::ConditionalSplit(ConditionalSplit { cases }))
}

pub fn multicast(_: &mut Saved) -> Read<ComponentKind> {
    Ok(ComponentKind::Multicast(Multicast))
}

pub fn copy_column(saved: &mut Saved) -> Read<ComponentKind> {
    saved.has_outputs(1)?;
    let copy = |column| Ok((ColumnRef::Id(saved.referenced(column, "copyColumnId")?), saved.new_column(column)?));
    Ok(ComponentKind::CopyColumn(CopyColumn { copies: saved.output_columns().map(copy).collect::<Read<_>>()? }))
}

pub fn row_count(saved: &mut Saved) -> Read<ComponentKind> {
    saved.has_outputs(1)?;
    Ok(ComponentKind::RowCount(RowCount { variable: saved.element.reference(saved.element.required("VariableName")?) }))
}

pub fn recordset(saved: &mut Saved) -> Read<ComponentKind> {
    saved.has_outputs(0)?;
    let variable = saved.element.reference(saved.element.required("VariableName")?);
    let columns = Some(saved.input_columns().map(|column| saved.upstream(column)).collect());
    Ok(ComponentKind::RecordsetDestination(RecordsetDestination { variable, columns }))
}

pub fn audit(saved: &mut Saved) -> Read<ComponentKind> {
    const ITEM: &str = "LineageItemSelected";
    saved.has_outputs(1)?;
    let fact = |column: Element| {
        let item = PropertyValue(column.required(ITEM)?).choice(&AuditItem::ALL);
        Ok((item.map_err(|error| column.rejected(ITEM, error))?, saved.new_column(column)?))
    };
    Ok(ComponentKind::Audit(Audit { columns: saved.output_columns().map(fact).collect::<Read<_>>()? }))
}

pub fn union_all(saved: &mut Saved) -> Read<ComponentKind> {
    Ok(ComponentKind::UnionAll(UnionAll { columns: Some(union_columns(saved)?) }))
}

/// The columns of a Union All or a Merge, with what fills each on every input.
pub fn union_columns(saved: &mut Saved) -> Read<Vec<UnionColumn>> {
    saved.has_outputs(1)?;
    let unfilled = |column| Ok((saved.new_column(column)?, vec![None; saved.inputs.len()]));
    let mut columns: Vec<_> = saved.output_columns().map(unfilled).collect::<Read<_>>()?;
    let mut by_id: HashMap<_, _> = columns.iter_mut().map(|(column, sources)| (column.id, sources)).collect();
    for (number, &input) in saved.inputs.iter().enumerate() {
        for column in input_columns(input) {
            let sources = by_id.get_mut(&Some(saved.referenced(column, "OutputColumnLineageID")?));
            let sources = sources.ok_or_else(|| column.flaw("an input column is mapped to no output column"))?;
            sources[number] = Some(saved.upstream(column));
        }
    }
    let columns =
        columns.into_iter().map(|(column, sources)| UnionColumn { column, sources: UnionSources::Listed(sources) });
    Ok(columns.collect())
}

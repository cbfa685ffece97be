//! A Sort that the source's SQL could do.

use rowmill_model::ComponentKind;
use rowmill_model::components::Sort;
use rowmill_types::ComparisonFlags;

use crate::flow::Part;
use crate::query::{Select, Source, quote};
use crate::{Advice, OnRowmill};

rule! {
    /// Finds a Sort that takes all the rows of a SQL Server source, and nothing else, where a query gives the same order.
    ///
    /// ## Why it matters
    ///
    /// A Sort holds every row before it gives the first. The server may have an index in that order, and can use its disks.
    ///
    /// ## What to change
    ///
    /// Give the source the query in the finding, and remove the Sort. In the source's advanced editor, set IsSorted on
    /// the output, and each key's SortKeyPosition and ComparisonFlags as the finding lists them.
    ///
    /// | Key | In the query |
    /// |---|---|
    /// | A number or a date | As it is. Both put NULL first, or last in a descending key |
    /// | Text | As Unicode, under the Windows collation for the Sort's locale and flags, and then by its length, since SQL Server takes no notice of trailing spaces. A column's own collation would order it otherwise, and a Merge Join would then lose matches. No index serves such a key |
    /// | A GUID, a Boolean, bytes, or a column that the source converts | The orders differ, so there is no finding |
    ///
    /// Rows with equal keys may come in another order. A Sort that removes duplicates becomes a GROUP BY, if it passes on
    /// only its keys and ignores no differences. Otherwise the row that it keeps cannot be named, and there is no finding.
    ///
    /// ## On Rowmill
    ///
    /// Nothing need change. Its Sort keeps only the columns in use, and [spools](memory.md) what outgrows the memory.
    /// Keep a Sort on text if the package is to run on PostgreSQL or SQLite, where such a COLLATE is
    /// [not translated](t-sql.md#what-is-refused), or if its keys have [rare letters](data-types.md#order-of-text).
    "sort-in-source", "A Sort that the source's SQL could do", only_for_ssis: true, Component(check)
}

fn check(part: Part) -> Option<Advice> {
    let ComponentKind::Sort(sort) = &part.component.kind else { return None };
    let source = Source::feeding(part).filter(|_| !sort.keys.is_empty())?;
    let mut select = source.select()?;
    select.order = source.order(&sort.keys, part.locale())?;
    let query = if sort.distinct { distinct(select, sort, source, part)? } else { all(select, sort, source)? };
    let mut positions = Vec::new();
    for (key, rank) in sort.keys.iter().zip(1..) {
        let (name, rank) = (&source.column(&key.column)?.column.name, if key.descending { -rank } else { rank });
        let flags = if key.flags == ComparisonFlags::default() { "" } else { " with the Sort's ComparisonFlags" };
        positions.push(format!("{rank} on `{name}`{flags}"));
    }
    let name = &source.part.component.name;
    let message = format!("this holds every row of `{name}`, whose server could sort them");
    let change = format!(
        "remove it, give `{name}` this query, and set IsSorted on its output and SortKeyPosition {}",
        positions.join(", ")
    );
    let on_rowmill =
        OnRowmill::Handled("its Sort keeps only the columns in use, and spools what outgrows the memory".into());
    Some(Advice::new(&RULE, message, change, on_rowmill).with_query(Some(query.text()?)))
}

/// The query for the columns that the Sort passes on, and its keys.
fn all(select: Select, sort: &Sort, source: Source) -> Option<Select> {
    let passed = sort.columns.iter().flatten().map(|(column, _)| column);
    let columns = passed.chain(sort.keys.iter().map(|key| &key.column));
    let names: Vec<&str> = columns.map(|column| Some(&*source.column(column)?.field.text)).collect::<Option<_>>()?;
    Some(select.picking(names))
}

/// The query for each distinct key, if that is all that the Sort passes on.
fn distinct(mut select: Select, sort: &Sort, source: Source, part: Part) -> Option<Select> {
    let mut names = Vec::new();
    for key in &sort.keys {
        let column = source.on_server(&key.column).filter(|_| key.flags == ComparisonFlags::default())?;
        select.groups.extend(source.sort_terms(key, part.locale())?);
        select.columns.push(format!("{} AS {}", column.of_group(), quote(column.name)));
        names.push(column.name);
    }
    let mut passed = sort.columns.iter().flatten().map(|(column, _)| source.column(column));
    passed.all(|column| column.is_some_and(|own| names.contains(&&*own.field.text))).then_some(select)
}

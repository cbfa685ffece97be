//! An Aggregate that the source's SQL could do.

use rowmill_model::ComponentKind;
use rowmill_model::components::{AggregateColumn, Operation};
use rowmill_tsql::{Dialect, column_type};
use rowmill_types::{ComparisonFlags, DataType};

use crate::flow::Part;
use crate::query::{EXACT, ServerColumn, Source, quote};
use crate::{Advice, OnRowmill};

rule! {
    /// Finds an Aggregate of one output that takes all the rows of a SQL Server source, and nothing else, where a query
    /// gives the same rows.
    ///
    /// ## Why it matters
    ///
    /// Every row crosses the network, to become a few. The server could send just those.
    ///
    /// ## What to change
    ///
    /// Give the source the query in the finding, and remove the Aggregate. The query keeps the Aggregate's rules:
    ///
    /// | In the Aggregate | In the query |
    /// |---|---|
    /// | Case and trailing spaces count in text | A binary collation, and the text's length |
    /// | The sum of integers has 64 bits, and their average has a fraction | A CAST before SUM or AVG |
    /// | The average of decimals is cut to its scale | ROUND with a third argument |
    /// | Counts may pass two billion | COUNT_BIG |
    ///
    /// NULL is treated alike. The last digits of a sum of floats may differ, and the groups come in no promised order.
    /// There is no finding if a column ignores differences such as case, since the spelling that is kept cannot be named.
    ///
    /// ## On Rowmill
    ///
    /// It sends the source's SQL as it is written, so the change saves the same transfer there. Keep an Aggregate that
    /// groups by text if the package is to run on PostgreSQL or SQLite, where such a COLLATE is [not translated](t-sql.md#what-is-refused).
    "aggregate-in-source", "An Aggregate that the source's SQL could do", only_for_ssis: true, Component(check)
}

fn check(part: Part) -> Option<Advice> {
    let ComponentKind::Aggregate(aggregate) = &part.component.kind else { return None };
    let ([columns], source) = (&aggregate.outputs[..], Source::feeding(part)?) else { return None };
    let mut select = source.select()?;
    for AggregateColumn { operation, source: input, flags, column } in columns {
        let value = match input {
            None => "COUNT_BIG(*)".to_owned(),
            Some(input) => {
                let input = source.on_server(input).filter(|own| !own.data_type.is_blob())?;
                if input.data_type.is_text() && *flags != ComparisonFlags::default() {
                    return None;
                } else if *operation == Operation::GroupBy {
                    select.groups.extend(input.terms(Some(EXACT))?);
                }
                value(*operation, input, column.data_type?)?
            }
        };
        select.columns.push(format!("{value} AS {}", quote(&column.name)));
    }
    let name = &source.part.component.name;
    let message = format!("this takes every row of `{name}`, whose server could send only the results");
    let query = select.text()?;
    let unless =
        if query.contains(EXACT) { ", but keep this for PostgreSQL or SQLite, which lack the collation" } else { "" };
    let on_rowmill = OnRowmill::Applies(format!("it fetches every row{unless}"));
    let advice = Advice::new(&RULE, message, format!("remove it, and give `{name}` this query"), on_rowmill);
    Some(advice.with_query(Some(query)))
}

/// The SQL for a column of type `result`.
fn value(operation: Operation, input: ServerColumn, result: DataType) -> Option<String> {
    let (sql, own, result_type) = (input.sql(), input.data_type, column_type(Dialect::SqlServer, result));
    Some(match operation {
        Operation::GroupBy => input.of_group(),
        Operation::Count => format!("COUNT_BIG({sql})"),
        Operation::CountAll => "COUNT_BIG(*)".to_owned(),
        // The stop makes trailing spaces count, and must not be cut off.
        Operation::CountDistinct if own.is_text() && own.length() < Some(4000) => {
            format!("COUNT_BIG(DISTINCT ({} + N'.') COLLATE {EXACT})", input.unicode()?)
        }
        Operation::CountDistinct if own.length().is_none() => format!("COUNT_BIG(DISTINCT {sql})"),
        Operation::Sum if own.is_integer() => format!("SUM(CAST({sql} AS bigint))"),
        Operation::Sum | Operation::Average if own.is_number() && result.is_float() => {
            format!("{}(CAST({sql} AS float))", if operation == Operation::Sum { "SUM" } else { "AVG" })
        }
        Operation::Sum if own.is_number() => format!("CAST(SUM({sql}) AS {result_type})"),
        // AVG keeps at least six decimals of a decimal, so those of the result are all there.
        Operation::Average if own.is_number() && !own.is_integer() && own.scale() == result.scale() => {
            let exact = format!("CAST({sql} AS decimal(38, {}))", own.scale());
            format!("CAST(ROUND(AVG({exact}), {}, 1) AS {result_type})", result.scale())
        }
        Operation::Minimum if own.is_number() || own.is_temporal() => format!("MIN({sql})"),
        Operation::Maximum if own.is_number() || own.is_temporal() => format!("MAX({sql})"),
        _ => return None,
    })
}

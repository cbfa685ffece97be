//! Types an expression and evaluates it over columns of extreme values, all at once and then a row at a time.

use std::sync::LazyLock;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_expr::{Assignment, Expression, Scope, Variables};
use rowmill_types::{Cast, Column, ColumnId, Computed, Conventions, DataType, Field, Schema, Texts};

use super::print;

/// The last row of each column is NULL.
const ROWS: usize = 4;

static COLUMNS: LazyLock<Vec<Column>> = LazyLock::new(|| {
    let nines = "9".repeat(38);
    let columns = [
        (DataType::I4, ["-2147483648", "3", "2147483647"]),
        (DataType::WStr { length: 40 }, ["", " é😀 İß,a", "2024-02-29"]),
        (DataType::I8, ["-9223372036854775808", "-1", "9223372036854775807"]),
        (DataType::UI8, ["0", "1", "18446744073709551615"]),
        (DataType::R8, ["-1e308", "0.5", "5e-324"]),
        (DataType::Cy, ["-922337203685477.5808", "0", "1.5"]),
        (DataType::Numeric { precision: 38, scale: 0 }, ["-1", "0", &nines]),
        (DataType::Numeric { precision: 18, scale: 9 }, ["-0.000000001", "0", "999999999.999999999"]),
        (DataType::Bool, ["true", "false", "true"]),
        (DataType::DbDate, ["0001-01-01", "2024-02-29", "9999-12-31"]),
        (DataType::DbTimestamp2 { scale: 7 }, ["0001-01-01", "2024-02-29 01:02:03", "9999-12-31 23:59:59.9999999"]),
        (DataType::STRING, ["12", "-1.5e3", "a"]),
    ];
    let column = |(data_type, values): (DataType, [&str; 3])| {
        let texts: Texts = values.into_iter().cycle().take(ROWS).collect();
        let read = Cast::new(data_type, Conventions::CONVENTIONAL).apply(&Column::new(DataType::STRING, texts));
        read.clean().expect("the values suit the type").with_nulls(Some((1..=ROWS).map(|row| row < ROWS).collect()))
    };
    columns.map(column).into()
});

/// The columns are `a`, `b` and so on.
static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let field = |((id, name), column): ((u32, char), &Column)| Field {
        id: ColumnId(id),
        name: name.into(),
        data_type: column.data_type(),
        component: "In".into(),
    };
    (0..).zip('a'..).zip(&*COLUMNS).map(field).collect()
});

/// Every variable exists, and its name chooses its value.
struct Any;

impl Variables for Any {
    fn read(&self, _namespace: Option<&str>, name: &str) -> Result<Column, Diagnostic> {
        let number: usize = name.bytes().map(usize::from).sum();
        Ok(COLUMNS[number % COLUMNS.len()].take(&[(number / COLUMNS.len() % ROWS) as u32]))
    }
}

pub fn run(input: &[u8]) {
    let Ok(source) = str::from_utf8(input) else { return };
    let conventions = if source.ends_with(' ') { Conventions::CONVENTIONAL } else { Conventions::SSIS };
    let scope = Scope { columns: &SCHEMA, variables: &Any, conventions };
    Assignment::split(source);
    rowmill_expr::mentions(source);
    rowmill_expr::with_plain_calls(source);
    rowmill_expr::unknown_names(source, &scope);
    let expression = match Expression::compile(source, &scope) {
        Ok(expression) => expression,
        Err(mistake) => return assert!(source.get(mistake.part).is_some(), "a mistake is not in the source"),
    };
    let evaluate = |rows: &[u32]| {
        let inputs = Vec::from_iter(expression.columns().iter().map(|id| COLUMNS[id.0 as usize].take(rows)));
        let result = expression.evaluate(&inputs, rows.len());
        assert_eq!((result.column.data_type(), result.column.len()), (expression.data_type(), rows.len()));
        result
    };
    let all = evaluate(&[0, 1, 2, 3]);
    let varies = ["NEW", "GET", "NOW", "RAND", "UUID"].iter().any(|word| source.to_uppercase().contains(word));
    for row in (0..ROWS).filter(|_| !varies) {
        assert_eq!(outcome(&all, row), outcome(&evaluate(&[row as u32]), 0), "row {row} depends on the others");
    }
}

fn outcome(result: &Computed, row: usize) -> (Option<String>, Vec<&'static str>) {
    let failures = result.failures.iter().filter(|failure| failure.row as usize == row);
    (print(&result.column, row), failures.map(|failure| failure.diagnostic("value").code).collect())
}

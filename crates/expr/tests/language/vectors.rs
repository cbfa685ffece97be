//! Runs `vectors.jsonl`. Its expected values are model-derived from Microsoft's documentation and from results that
//! SSIS saved in public packages; `basis` says which. None was checked against a running SSIS.

use rowmill_types::{Cast, Column, Computed, Conventions, DataType, Printer, Sizes};
use serde_json::Value;

use crate::Table;

fn typed_value(variable: &Value) -> Column {
    let size = |name: &str| variable[name].as_u64().unwrap_or_default() as u32;
    let sizes = Sizes { length: 4000, precision: size("precision"), scale: size("scale"), code_page: size("codepage") };
    let kind = variable["type"].as_str().and_then(DataType::named).expect("a known type");
    let data_type = kind.sized(sizes).expect("valid sizes");
    match variable["value"].as_str() {
        Some(text) => Cast::new(data_type, Conventions::SSIS).value(text, "it").expect("a valid value"),
        None => Column::null(data_type, 1),
    }
}

/// Without the zeros that end a fraction.
fn trimmed(text: &str) -> String {
    let trim =
        |word| if str::contains(word, '.') { str::trim_end_matches(word, '0').trim_end_matches('.') } else { word };
    text.split(' ').map(trim).collect()
}

fn same(data_type: DataType, got: &str, want: &str) -> bool {
    match got.parse::<f64>().ok().zip(want.parse::<f64>().ok()).filter(|_| data_type.is_float()) {
        Some((got, want)) => (got - want).abs() <= want.abs() * if data_type == DataType::R4 { 1e-6 } else { 1e-12 },
        None if data_type.is_exact() || data_type.is_temporal() => trimmed(got) == trimmed(want),
        None => got == want,
    }
}

fn row_is_right(vector: &Value, result: &Computed, row: usize) -> bool {
    let has =
        |truncation| result.failures.iter().any(|f| f.row as usize == row && f.fault.is_truncation() == truncation);
    let data_type = result.column.data_type();
    if vector["error"] == true {
        return has(false) && result.column.is_null(row);
    }
    let value = match (Printer::DISPLAY.string(&result.column, row), vector["value"].as_str()) {
        (Some(got), Some(want)) => same(data_type, &got, want),
        (got, want) => got.is_none() && want.is_none(),
    };
    let agrees = |key: &str, got: Value| vector.get(key).is_none_or(|want| *want == got);
    value
        && !has(false)
        && has(true) == (vector["truncated"] == true)
        && agrees("type", data_type.name().into())
        && agrees("precision", data_type.precision().into())
        && agrees("scale", data_type.scale().into())
}

fn check(vector: &Value) -> Result<(), String> {
    let variables = vector["vars"].as_object().into_iter().flatten();
    let table = Table::new(variables.map(|(name, variable)| (name.as_str(), typed_value(variable))));
    let expression = match table.compile(vector["expr"].as_str().unwrap_or_default()) {
        Ok(expression) => expression,
        Err(_) if vector["error"] == true => return Ok(()),
        Err(mistake) => return Err(mistake.problem.message.clone()),
    };
    for rows in [0, 1, 131] {
        let result = table.take(&vec![0; rows]).run(&expression, rows);
        if let Some(row) = (0..rows).find(|&row| !row_is_right(vector, &result, row)) {
            return Err(format!("row {row} of {rows} is {} {}", expression.data_type(), crate::outcome(&result, row)));
        }
    }
    Ok(())
}

#[test]
fn every_vector_holds_in_every_row() {
    let vectors: Vec<Value> =
        include_str!("../vectors.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let faults: Vec<_> = vectors.iter().filter_map(|v| check(v).err().map(|why| format!("{v}: {why}"))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert_eq!(vectors.len(), 474);
}

//! Compares the rows and the variables that a run gave with those that its test expects.

use std::collections::HashMap;

use rowmill_diagnostic::words::counted;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::test::{Expectation, Row, Rows, Test};
use rowmill_model::{Name, Value};
use rowmill_plan::fixtures::{position, surely_typed};
use rowmill_types::{Cast, Column, Conventions, DataType, Printer};
use similar::Algorithm;

use crate::TappedTable;
use crate::context::Context;
use crate::probe::taps::Stretch;
use crate::run::Run;

/// The most lines of a difference, and how many equal rows stand around those that differ.
const MOST_LINES: usize = 40;
const AROUND: usize = 2;

/// One way in which a test failed.
#[derive(Debug)]
pub struct Shortfall {
    /// What is wrong.
    pub problem: Diagnostic,
    /// The rows that differ, each with `-` if it is missing, `+` if it is not expected, and else a space.
    pub rows: Option<(Vec<char>, TappedTable)>,
}

impl Shortfall {
    /// The mark of a row that only stands for equal ones that are left out.
    pub const GAP: char = '…';
}

impl From<Diagnostic> for Shortfall {
    fn from(problem: Diagnostic) -> Self {
        Self { problem, rows: None }
    }
}

type Values = Vec<Option<String>>;

/// Rows as they are shown, and as they are compared.
#[derive(Default)]
struct Side {
    shown: Vec<Values>,
    keys: Vec<Values>,
}

/// The type in which values are compared. It has room for whatever an expected one says, so none is cut to fit.
fn compared_as(data_type: DataType) -> DataType {
    match data_type {
        DataType::DbTimestampOffset { .. } => DataType::DbTimestampOffset { scale: 7 },
        _ if data_type.has_date() => DataType::DbTimestamp2 { scale: 7 },
        _ if data_type.is_temporal() => DataType::DbTime2 { scale: 7 },
        _ if data_type.is_text() || data_type == DataType::Null => DataType::STRING,
        _ => data_type.uncut(),
    }
}

fn printed(column: &Column) -> Values {
    let texts = Printer::new(Conventions::CONVENTIONAL).texts(column);
    (0..column.len()).map(|row| (!column.is_null(row)).then(|| texts.str(row).to_owned())).collect()
}

/// A text for each value, which equal values share.
fn keys(column: &Column) -> Values {
    let data_type = compared_as(column.data_type());
    let mut keys = printed(&Cast::new(data_type, Conventions::CONVENTIONAL).apply(column).column.as_key());
    keys.iter_mut().flatten().filter(|key| data_type.is_float() && *key == "-0").for_each(|key| *key = "0".into());
    keys
}

/// The same for an expected column. A number that its type would have to round equals none.
fn expected_keys(rows: &Rows, at: usize, data_type: DataType) -> Result<Values> {
    let mut keys = keys(&surely_typed(rows, Some(at), &rows.columns[at].0.text, compared_as(data_type))?);
    for (key, row) in keys.iter_mut().zip(&rows.rows) {
        let Some(text) = row.values[at].as_deref().map(str::trim).filter(|_| data_type.is_exact()) else { continue };
        let is_rounded = match text.contains(['e', 'E']) {
            true => text.parse::<f64>().ok() != key.as_ref().and_then(|key| key.parse().ok()),
            false => {
                text.split_once('.').is_some_and(|own| own.1.trim_end_matches('0').len() > data_type.scale().into())
            }
        };
        *key = if is_rounded { Some(text.to_owned()) } else { key.take() };
    }
    Ok(keys)
}

fn transposed(columns: Vec<Values>, rows: usize) -> Vec<Values> {
    let mut columns = Vec::from_iter(columns.into_iter().map(Vec::into_iter));
    (0..rows).map(|_| columns.iter_mut().map(|column| column.next().flatten()).collect()).collect()
}

/// How the rows that passed a path, with their number, fall short of what was expected.
pub fn rows(
    name: &Name,
    expectation: &Expectation,
    (count, stretches): (u64, Vec<Stretch>),
    run: &Run,
) -> Result<Option<Shortfall>> {
    let wrong =
        |what: String| Diagnostic::error("wrong-rows", format!("`{}` {what}", name.text)).at(name.place.clone());
    let miscounted = |wanted: u64| match stretches.is_empty() {
        true => wrong(format!("should have {}, and its flow did not run", counted(wanted, "row"))),
        false => wrong(format!("has {}, and should have {wanted}", counted(count, "row"))),
    };
    let (mut rows, in_order, all_columns) = match expectation {
        Expectation::Count(wanted) => return Ok((count != *wanted).then(|| miscounted(*wanted).into())),
        Expectation::Rows { rows, in_order, all_columns } => {
            let mut loaded = run.loaded(rows).map_err(|problem| problem.at(name.place.clone()))?;
            if rows.file.is_some() && !rows.columns.is_empty() {
                narrow(&mut loaded, rows);
            }
            (loaded, *in_order, *all_columns)
        }
    };
    let Some(first) = stretches.first() else {
        return Ok((!rows.rows.is_empty()).then(|| miscounted(rows.rows.len() as u64).into()));
    };
    if rows.columns.is_empty() {
        rows.columns = first.names().into_iter().map(|text| (Name { text, place: None }, None)).collect();
    }
    let (mut actual, mut types) = (Side::default(), Vec::new());
    for stretch in &stretches {
        let names = stretch.names();
        let names = Vec::from_iter(names.iter().map(String::as_str));
        let find = |(own, _): &(Name, _)| position(own, &names).map_err(|problem| problem.at(name.place.clone()));
        let places = rows.columns.iter().map(find).collect::<Result<Vec<_>>>()?;
        let others = Vec::from_iter((0..names.len()).filter(|at| !places.contains(at)).map(|at| names[at]));
        if all_columns && !others.is_empty() {
            return Ok(Some(wrong(format!("has more columns than expected: {}", others.join(", "))).into()));
        }
        types = places.iter().map(|&at| stretch.fields[at].data_type).collect();
        for (columns, len) in &stretch.parts {
            let load = |&at: &usize| columns[at].loaded().clean().map_err(|failure| failure.diagnostic(names[at]));
            let columns = places.iter().map(load).collect::<Result<Vec<_>>>()?;
            actual.shown.extend(transposed(columns.iter().map(printed).collect(), *len));
            actual.keys.extend(transposed(columns.iter().map(keys).collect(), *len));
        }
    }
    let columns = types.iter().enumerate().map(|(at, &own)| expected_keys(&rows, at, own)).collect::<Result<_>>()?;
    let mut expected = Side {
        keys: transposed(columns, rows.rows.len()),
        shown: rows.rows.into_iter().map(|row| row.values).collect(),
    };
    if rows.empty_is_null {
        let keys = expected.keys.iter_mut().chain(&mut actual.keys).flatten();
        keys.for_each(|key| _ = key.take_if(|text| text.is_empty()));
    }
    let unmatched = unmatched(&expected, &actual);
    if unmatched.is_empty() && (!in_order || expected.keys == actual.keys) {
        return Ok(None);
    }
    let marked = |mark| unmatched.iter().filter(|line| line.0 == mark).count();
    let mut problem = match (marked('-'), marked('+')) {
        (0, 0) => wrong("has the expected rows in another order".into()).help("if any will do, set `in_order: false`"),
        (missing, 0) => wrong(format!("lacks {} (-)", counted(missing as u64, "row"))),
        (0, surplus) => wrong(format!("has {} too many (+)", counted(surplus as u64, "row"))),
        (missing, surplus) => {
            wrong(format!("lacks {} (-), and has {surplus} that it should not (+)", counted(missing as u64, "row")))
        }
    };
    let lines = if in_order { aligned(&expected, &actual) } else { unmatched };
    if lines.len() > MOST_LINES {
        problem.message += &format!("; {MOST_LINES} lines of the difference follow");
    }
    let hidden = |row: &Values| row.iter().map(|value| value.as_ref().map(|text| run.secrets.hide(text))).collect();
    let (marks, shown) = lines.into_iter().take(MOST_LINES).map(|(mark, row)| (mark, hidden(row))).unzip();
    let table = TappedTable { columns: rows.columns.into_iter().map(|(name, _)| name.text).collect(), rows: shown };
    Ok(Some(Shortfall { problem, rows: Some((marks, table)) }))
}

/// Keeps only the columns of a file that are listed beside it.
fn narrow(loaded: &mut Rows, written: &Rows) {
    let is_listed = |(name, _): &(Name, _)| written.columns.iter().any(|(own, _)| own.text == name.text);
    let kept = Vec::from_iter((0..loaded.columns.len()).filter(|&at| is_listed(&loaded.columns[at])));
    loaded.columns.retain(is_listed);
    loaded.rows.iter_mut().for_each(|row| row.values = kept.iter().map(|&at| row.values[at].take()).collect());
}

/// The rows of each side that have no counterpart on the other, wherever they stand.
fn unmatched<'a>(expected: &'a Side, actual: &'a Side) -> Vec<(char, &'a Values)> {
    let beyond = |mark, own: &'a Side, other: &'a Side| {
        let mut left = HashMap::<&Values, usize>::new();
        other.keys.iter().for_each(|key| *left.entry(key).or_default() += 1);
        let is_matched = move |key| left.get_mut(key).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
        own.keys.iter().map(is_matched).zip(&own.shown).filter(|own| !own.0).map(move |own| (mark, own.1))
    };
    beyond('-', expected, actual).chain(beyond('+', actual, expected)).collect()
}

/// The changes from the expected rows to the actual ones, amid a few that are equal.
fn aligned<'a>(expected: &'a Side, actual: &'a Side) -> Vec<(char, &'a Values)> {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(2);
    let changes = similar::capture_diff_slices_deadline(Algorithm::Myers, &expected.keys, &actual.keys, Some(deadline));
    let (mut lines, mut next) = (Vec::new(), 0);
    for change in similar::group_diff_ops(changes, AROUND).iter().flatten() {
        if !lines.is_empty() && change.new_range().start > next {
            lines.push((Shortfall::GAP, &actual.shown[next]));
        }
        next = change.new_range().end;
        let (tag, old, new) = change.as_tag_tuple();
        let is_equal = tag == similar::DiffTag::Equal;
        lines.extend(expected.shown[old].iter().filter(|_| !is_equal).map(|row| ('-', row)));
        lines.extend(actual.shown[new].iter().map(|row| (if is_equal { ' ' } else { '+' }, row)));
    }
    lines
}

/// Notes the variables of the first package that have not ended as its test expects.
pub fn check_variables(context: &Context) {
    let check = |(name, text): &(Name, String)| {
        let Value::Scalar(value) = context.scope.value(&name.text)? else {
            return Err(Test::mistake(format!("`{}` holds no single value", name.text)));
        };
        let place = name.place.clone().unwrap_or_else(|| rowmill_diagnostic::Place::file(&name.text));
        let row = Row { values: vec![Some(text.clone())], place };
        let rows = Rows { columns: vec![(name.clone(), None)], rows: vec![row], ..Rows::default() };
        if expected_keys(&rows, 0, value.data_type())? == keys(&value) {
            return Ok(());
        }
        let wanted = if value.data_type().is_text() { Column::text(text).quote(0) } else { text.clone() };
        let message = format!("`{}` ends as {}, and should be {wanted}", name.text, value.quote(0));
        Err(Diagnostic::error("wrong-value", message))
    };
    for expected in context.test().into_iter().flat_map(|test| &test.expected_variables) {
        let placed = |problem: Diagnostic| context.run.secrets.hide_in(problem.at(expected.0.place.clone()));
        context.run.trial.wrong_variables.lock().extend(check(expected).err().map(placed));
    }
}

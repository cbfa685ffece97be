//! Aggregate, against a map from each key to all its rows.

use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::vec;
use proptest::prelude::*;

use crate::table::{Cell, Key, Kind, NULL, Row, Table, Value, decimal, keys, line, mapping, shapes, table};
use crate::{check, config, options};

#[derive(Debug, Clone, Copy)]
enum Function {
    Count,
    CountDistinct,
    Sum,
    Average,
    Minimum,
    Maximum,
}

impl Function {
    fn all_for(kind: Kind) -> &'static [Self] {
        use Function::*;
        match kind {
            Kind::Text | Kind::LongText | Kind::Uuid | Kind::Bool => &[Count, CountDistinct],
            // These sums would overflow.
            Kind::Date | Kind::Long | Kind::Unsigned => &[Count, CountDistinct, Minimum, Maximum],
            _ => &[Count, CountDistinct, Sum, Average, Minimum, Maximum],
        }
    }

    fn spell(self, of: Key) -> String {
        let opening = ["count(", "count(distinct ", "sum(", "avg(", "min(", "max("][self as usize];
        format!("{{ value: {opening}c{}), {} }}", of.column, of.flags())
    }

    fn over(self, rows: &[&Row], of: Key, kind: Kind) -> Cell {
        let values: Vec<Value> = rows.iter().map(|row| of.of(row)).filter(|value| *value != Value::Null).collect();
        let numbers = values.iter().filter_map(|value| if let Value::Number(n) = value { Some(*n) } else { None });
        let count = values.len() as i128;
        match self {
            Self::Count => Kind::Long.number(count),
            Self::CountDistinct => Kind::Long.number(values.iter().collect::<BTreeSet<_>>().len() as i128),
            _ if values.is_empty() => NULL,
            Self::Sum => kind.number(numbers.sum()),
            Self::Average => (Value::Null, average(numbers.sum(), count, kind)),
            Self::Minimum => numbers.min().map_or(NULL, |least| kind.number(least)),
            Self::Maximum => numbers.max().map_or(NULL, |greatest| kind.number(greatest)),
        }
    }
}

fn average(sum: i128, count: i128, kind: Kind) -> String {
    match kind {
        Kind::Int => (sum as f64 / count as f64).to_string(),
        Kind::Float => (sum as f64 / 4.0 / count as f64).to_string(),
        // Six digits after the point, with halves away from zero.
        _ => decimal((sum * 20_000 + sum.signum() * count) / (2 * count), 6),
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_operation_is_right_and_groups_come_in_key_order(
        (table, mut keys) in shapes().prop_flat_map(|shape| (table(&shape, 400), keys(shape.len()))),
        key_count in 0..4_usize,
        ignore_case in vec(any::<bool>(), 6),
        wanted in vec(prop::bool::weighted(0.6), 36),
        options in options(),
    ) {
        keys.truncate(key_count);
        let of = |column: usize| Key { column, descending: false, ignore_case: ignore_case[column] };
        let possible = table.kinds.iter().enumerate().flat_map(|(column, &kind)| {
            Function::all_for(kind).iter().map(move |&function| (function, of(column), kind))
        });
        let results: Vec<_> = possible.zip(wanted).filter_map(|(result, wanted)| wanted.then_some(result)).collect();

        let mut groups: BTreeMap<Vec<Value>, Vec<&Row>> = BTreeMap::new();
        groups.extend(keys.is_empty().then(Default::default));
        for row in &table.rows {
            groups.entry(keys.iter().map(|key| key.of(row)).collect()).or_default().push(row);
        }
        let expected = groups.values().map(|rows| {
            let spellings = rows.iter().map(|row| keys.iter().map(|key| row[key.column].clone()).collect::<Row>());
            let mut cells = spellings.min().unwrap_or_default();
            cells.push(Kind::Long.number(rows.len() as i128));
            cells.extend(results.iter().map(|&(function, of, kind)| function.over(rows, of, kind)));
            line(&cells)
        });

        let spelled = results.iter().zip(0..).map(|((function, of, _), at)| format!("r{at}: {}", function.spell(*of)));
        let mut settings = vec![format!("compute: {}", mapping(["rows: count()".to_owned()].into_iter().chain(spelled)))];
        let group_by = mapping(keys.iter().map(|key| format!("c{}: {{ {} }}", key.column, key.flags())));
        settings.extend((!keys.is_empty()).then(|| format!("group_by: {group_by}")));
        let step = format!("aggregate: {}", mapping(settings.into_iter()));
        check(&[("in", &table, "")], &[step], &options, &expected.collect::<Vec<_>>())?;
    }
}

/// Tables are emptied early while keys are unique, so the later rounds meet groups that are in the sorter already.
#[test]
fn keys_that_come_back_after_many_others_join_their_groups() {
    const KEYS: i128 = 70_000;
    let row = |number: i128| vec![Kind::Int.number(number * 7919 % KEYS), Kind::Int.number(number)];
    let table = Table { kinds: vec![Kind::Int; 2], rows: (0..2 * KEYS + 100).map(row).collect() };
    let mut groups: BTreeMap<i128, (i128, i128)> = BTreeMap::new();
    for number in 0..table.rows.len() as i128 {
        let (count, sum) = groups.entry(number * 7919 % KEYS).or_default();
        (*count, *sum) = (*count + 1, *sum + number);
    }
    let expected = Vec::from_iter(groups.iter().map(|(key, (count, sum))| format!("{key},{count},{sum}")));
    let step = "aggregate: { group_by: c0, compute: { rows: count(), total: sum(c1) } }".to_owned();
    check(&[("in", &table, "")], &[step], "--threads 2", &expected).unwrap();
}

/// Once keys have been unique for a while, rows go to the sorter ungrouped, however often their keys then come.
#[test]
fn rows_that_pass_the_tables_by_join_their_groups() {
    let key = |number: i128| (number < 40_000 || number % 2 == 0).then_some(number * 7919 % 50_021 - 25_000);
    let value = |number: i128| (number % 10 > 0).then_some(number % 1001 - 500);
    let cell = |number: Option<i128>| number.map_or(NULL, |number| Kind::Int.number(number));
    let rows = (0..100_000).map(|number| vec![cell(key(number)), cell(value(number))]);
    let table = Table { kinds: vec![Kind::Int; 2], rows: rows.collect() };
    let mut groups: BTreeMap<Option<i128>, Vec<&Row>> = BTreeMap::new();
    table.rows.iter().zip(0..).for_each(|(row, number)| groups.entry(key(number)).or_default().push(row));
    let of = Key { column: 1, descending: false, ignore_case: false };
    let functions = [Function::Count, Function::CountDistinct, Function::Sum, Function::Minimum];
    let expected = Vec::from_iter(groups.iter().map(|(&key, rows)| {
        let results = functions.map(|function| function.over(rows, of, Kind::Int));
        line(&[cell(key)].into_iter().chain(results).collect::<Row>())
    }));
    let results = functions.iter().zip(0..).map(|(function, at)| format!("r{at}: {}", function.spell(of)));
    let steps = [format!("aggregate: {{ group_by: c0, compute: {} }}", mapping(results))];
    for options in ["--threads 1 --piece-bytes 20000", "--threads 2 --memory 100MB"] {
        check(&[("in", &table, "")], &steps, options, &expected).unwrap();
    }
}

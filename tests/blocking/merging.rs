//! Merge, against a stable sort of both inputs, and Merge Join, against nested loops.

use proptest::prelude::*;
use proptest::sample::select;

use crate::table::{Key, NULL, Row, Table, Value, compare, keys, line, mapping, shapes, spell, table};
use crate::{check, config, options};

/// Two tables of one shape, each in the order of the keys.
fn sorted_pair(most_rows: usize) -> impl Strategy<Value = ([Table; 2], Vec<Key>)> {
    let any_order =
        shapes().prop_flat_map(move |shape| ([(); 2].map(|()| table(&shape, most_rows)), keys(shape.len())));
    any_order.prop_map(|(mut tables, keys)| {
        tables.iter_mut().for_each(|table| table.rows.sort_by(|left, right| compare(&keys, left, right)));
        (tables, keys)
    })
}

/// The pairs of a join, in the order of their keys, then of their left rows, and then of their right rows.
fn joined<'a>([left, right]: &'a [Table; 2], keys: &[Key], kind: &str, nulls_equal: bool) -> Vec<[Option<&'a Row>; 2]> {
    let can_match = |row: &Row| nulls_equal || keys.iter().all(|key| key.of(row) != Value::Null);
    let matches = |one: &Row, other: &Row| compare(keys, one, other).is_eq() && can_match(one);
    let mut pairs = Vec::new();
    for one in &left.rows {
        let before = pairs.len();
        pairs.extend(right.rows.iter().filter(|other| matches(one, other)).map(|other| [Some(one), Some(other)]));
        pairs.extend((pairs.len() == before && kind != "inner").then_some([Some(one), None]));
    }
    let alone = right.rows.iter().filter(|other| kind == "full" && !left.rows.iter().any(|one| matches(one, other)));
    pairs.extend(alone.map(|other| [None, Some(other)]));
    let keyed = |[one, other]: &[Option<&'a Row>; 2]| one.or(*other).expect("a pair has a row");
    pairs.sort_by(|one, other| compare(keys, keyed(one), keyed(other)));
    pairs
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_merge_interleaves_with_the_first_input_first(([left, right], keys) in sorted_pair(300), options in options()) {
        let mut rows = [left.rows.clone(), right.rows.clone()].concat();
        rows.sort_by(|left, right| compare(&keys, left, right));
        let claim = format!("sorted_by: {}", spell(&keys));
        let expected: Vec<String> = rows.iter().map(line).collect();
        check(&[("a", &left, &claim), ("b", &right, &claim)], &["merge: [a, b]".into()], &options, &expected)?;
    }

    #[test]
    fn a_join_pairs_every_match(
        (tables, keys) in sorted_pair(150),
        key_count in 1..4_usize,
        kind in select(&["inner", "left", "full"][..]),
        (nulls_equal, sorts_right) in any::<(bool, bool)>(),
        options in options(),
    ) {
        let (key_count, width) = (key_count.min(keys.len()), tables[0].kinds.len());
        let absent = vec![NULL; width];
        let pairs = joined(&tables, &keys[..key_count], kind, nulls_equal);
        let cells = |pair: &[Option<&Row>; 2]| line(pair.iter().flat_map(|row| row.unwrap_or(&absent)));
        let expected: Vec<String> = pairs.iter().map(cells).collect();

        let all_of = |side| (0..width).map(move |at| format!("{side}{at}: {side}.c{at}"));
        let columns = mapping(all_of("a").chain(all_of("right")));
        let settings = format!("kind: {kind}, key_count: {key_count}, nulls_equal: {nulls_equal}, columns: {columns}");
        // Behind a Sort, the right input gives nothing until it has all been read.
        let between = if sorts_right { format!("sort: {{ by: {} }}", spell(&keys)) } else { "union: [b]".into() };
        let claim = format!("sorted_by: {}", spell(&keys));
        let steps = [format!("name: c, {between}, {claim}"), format!("from: [a, c], merge_join: {{ {settings} }}")];
        check(&[("a", &tables[0], &claim), ("b", &tables[1], "")], &steps, &options, &expected)?;
    }
}

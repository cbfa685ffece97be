//! Sort, against the standard library's stable sort.

use proptest::prelude::*;

use crate::table::{compare, keys, line, shapes, spell, table};
use crate::{check, config, options};

proptest! {
    #![proptest_config(config())]

    #[test]
    fn rows_are_ordered_and_ties_keep_their_order(
        (table, keys) in shapes().prop_flat_map(|shape| (table(&shape, 600), keys(shape.len()))),
        distinct in prop::bool::weighted(0.3),
        options in options(),
    ) {
        let mut rows = table.rows.clone();
        rows.sort_by(|left, right| compare(&keys, left, right));
        rows.dedup_by(|later, first| distinct && compare(&keys, later, first).is_eq());
        let step = format!("sort: {{ by: {}, distinct: {distinct} }}", spell(&keys));
        check(&[("in", &table, "")], &[step], &options, &rows.iter().map(line).collect::<Vec<_>>())?;
    }
}

//! Moving rows and finding them, against plain vectors and a map.

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::sample::select;
use rowmill_types::{Column, DataType, KeyIndex, NO_ROW, Texts};

use crate::support::*;

fn two_columns() -> impl Strategy<Value = (Column, Column)> {
    (select(types()), prop_oneof![0..4_usize, 60..70_usize])
        .prop_flat_map(|(kind, len)| (column(kind, len), column(kind, len)))
}

fn keys(columns: &[Column]) -> Vec<Vec<Cell>> {
    let columns: Vec<_> = columns.iter().map(cells).collect();
    (0..columns[0].len()).map(|row| columns.iter().map(|column| column[row].clone()).collect()).collect()
}

fn agrees_with_a_map(indexed: &[Column], sought: &[Column]) {
    let (mut first_rows, mut duplicate) = (HashMap::new(), None);
    for (row, key) in (0..).zip(keys(indexed)) {
        if *first_rows.entry(key).or_insert(row) != row {
            duplicate.get_or_insert(row);
        }
    }
    let index = KeyIndex::new(indexed.to_vec(), |_| true).expect("nothing was refused");
    assert!(KeyIndex::new(indexed.to_vec(), |bytes| bytes < index.footprint()).is_none());
    assert_eq!(index.first_duplicate(), duplicate);
    for columns in [indexed, sought] {
        let expected: Vec<u32> = keys(columns).iter().map(|key| *first_rows.get(key).unwrap_or(&NO_ROW)).collect();
        assert_eq!(index.find(columns), expected);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn gathering_agrees_with_vectors(
        (base, other) in two_columns(),
        picks in prop::collection::vec(0..80_u32, 0..150),
    ) {
        let (plain, others, len) = (cells(&base), cells(&other), base.len());
        let picks: Vec<u32> = picks.into_iter().map(|row| if (row as usize) < len { row } else { NO_ROW }).collect();
        let at = |rows: &[u32]| {
            rows.iter().map(|&row| plain.get(row as usize).cloned().unwrap_or(Cell::Null)).collect::<Vec<_>>()
        };
        prop_assert_eq!(cells(&base.take_or_null(&picks)), at(&picks));

        let rows: Vec<u32> = picks.into_iter().filter(|&row| row != NO_ROW).collect();
        let taken = base.take(&rows);
        prop_assert_eq!(cells(&taken), at(&rows));
        prop_assert_eq!(cells(&taken.compact()), at(&rows));
        prop_assert_eq!(cells(&taken.spread(&rows, len).take(&rows)), at(&rows));
        if let Some(&first) = rows.first() {
            prop_assert_eq!(cells(&taken.repeat(3)), at(&[first; 3]));
        }

        let reversed = base.take(&(0..len as u32).rev().collect::<Vec<_>>());
        for top in [&other, &reversed] {
            let (mut expected, tops) = (plain.clone(), cells(top));
            rows.iter().for_each(|&row| expected[row as usize] = tops[row as usize].clone());
            prop_assert_eq!(cells(&base.overlay(top, &rows)), expected);
        }
        let joined = Column::concat(base.data_type(), &[base, taken, other]).unwrap();
        prop_assert_eq!(cells(&joined), [plain.clone(), at(&rows), others].concat());
    }

    /// A step of 1 makes the index an array, a large one a table of packed keys, and the largest a table of hashes.
    #[test]
    fn whole_number_keys(
        rows in prop::collection::vec((-4..4_i64, prop::option::weighted(0.9, -3..3_i64)), 0..60),
        step in select(vec![1, 1_000_003, 1 << 61]),
        split in 0..40_usize,
    ) {
        let columns = |rows: &[(i64, Option<i64>)]| {
            let second =
                Column::new(DataType::I8, rows.iter().map(|row| row.1.unwrap_or(2) * step).collect::<Vec<_>>());
            let second = second.with_nulls(Some(rows.iter().map(|row| row.1.is_some()).collect()));
            [Column::new(DataType::I8, rows.iter().map(|row| row.0 * step).collect::<Vec<_>>()), second]
        };
        let (indexed, sought) = rows.split_at(split.min(rows.len()));
        let (indexed, sought) = (columns(indexed), columns(sought));
        for part in [0..1, 1..2, 0..2] {
            agrees_with_a_map(&indexed[part.clone()], &sought[part]);
        }
    }

    #[test]
    fn text_keys_around_the_length_that_packs(
        indexed in prop_oneof![
            prop::collection::vec("[a\\x00]{0,7}", 0..40),
            prop::collection::vec("a{5}[a\\x00]{0,4}", 0..40),
        ],
        sought in prop::collection::vec("a{0,6}[a\\x00]{0,4}", 0..40),
    ) {
        let column = |texts| [Column::new(DataType::STRING, Texts::from_iter(texts))];
        agrees_with_a_map(&column(indexed), &column(sought));
    }

    #[test]
    fn keys_of_any_types((first, first_sought) in two_columns(), (second, _) in two_columns()) {
        agrees_with_a_map(std::slice::from_ref(&first), std::slice::from_ref(&first_sought));
        let second = second.take_or_null(
            &(0..first.len() as u32)
                .map(|row| if row % 3 < second.len() as u32 { row % 3 } else { NO_ROW })
                .collect::<Vec<_>>(),
        );
        agrees_with_a_map(&[first, second.clone()], &[first_sought, second]);
    }
}

//! Join and Lookup give what nested loops give, at any budget, piece size and thread count.

mod support;

use std::fs;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// A number, which may be NULL, and a text.
type Key = (Option<i32>, &'static str);

const TEXTS: [&str; 4] = ["a", "A", "a ", "a key too long to pack"];

/// Two inputs' keys, which are all alike, or all different, or anything between.
fn inputs() -> impl Strategy<Value = (Vec<Key>, Vec<Key>)> {
    (select(&[1, 4, 40, 4000][..]), 1..=TEXTS.len()).prop_flat_map(|(numbers, texts)| {
        let key = (option::weighted(0.9, -1..numbers), select(&TEXTS[..texts]));
        (vec(key.clone(), 0..150), vec(key, 0..150))
    })
}

fn options() -> impl Strategy<Value = String> {
    (10.0..22.0_f64, prop_oneof![1..60_usize, 60..3000_usize], 1..6_usize).prop_map(|(power, piece_bytes, threads)| {
        format!("--memory {}B --piece-bytes {piece_bytes} --threads {threads}", power.exp2() as usize)
    })
}

fn fields((number, text): &Key) -> String {
    format!("{},{text}", number.map(|number| number.to_string()).unwrap_or_default())
}

/// Runs a package on `left.csv` and `right.csv`, whose last column numbers their rows, and returns `out.csv` and the
/// messages.
fn run(package: &str, left: &[Key], right: &[Key], options: &str) -> Result<(String, String), TestCaseError> {
    let folder = tempfile::tempdir()?;
    for (name, keys) in [("left", left), ("right", right)] {
        let rows: String = keys.iter().enumerate().map(|(row, key)| format!("{},{row}\n", fields(key))).collect();
        fs::write(folder.path().join(format!("{name}.csv")), format!("number,text,{name}_row\n{rows}"))?;
    }
    fs::write(folder.path().join("p.yaml"), package)?;
    let arguments: Vec<&str> = ["run", "p.yaml"].into_iter().chain(options.split(' ')).collect();
    let ended = support::rowmill(folder.path(), &arguments);
    prop_assert_eq!(ended.code, 0, "{}{}", ended.stderr, ended.stdout);
    Ok((fs::read_to_string(folder.path().join("out.csv"))?, ended.stderr))
}

const HEADER: &str = "number,text,left_row,right_row\n";
const LEFT: &str = "read_csv: { path: left.csv, columns: { number: int32, text: text, left_row: int32 } }";
const RIGHT: &str = "read_csv: { path: right.csv, columns: { number: int16, text: text(30), right_row: text } }";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1970),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn join_is_nested_loops(
        (left, right) in inputs(),
        kind in select(&["inner", "left", "full"][..]),
        nulls_equal in any::<bool>(),
        options in options(),
    ) {
        let package = format!(
            "rowmill: 1
flow:
  - {{ name: all, {LEFT} }}
  - {{ name: some, split: {{ kept: left_row % 5 != 3 }} }}
  - {{ name: other, {RIGHT} }}
  - from: [some.kept, other]
    join: {{ on: [number, text], kind: {kind}, nulls_equal: {nulls_equal} }}
  - write_csv: out.csv"
        );
        let (mut expected, mut matched) = (HEADER.to_owned(), vec![false; right.len()]);
        for (row, key) in left.iter().enumerate().filter(|(row, _)| row % 5 != 3) {
            let matches = |&other: &usize| right[other] == *key && (nulls_equal || key.0.is_some());
            let partners: Vec<usize> = (0..right.len()).filter(matches).collect();
            if partners.is_empty() && kind != "inner" {
                expected += &format!("{},{row},\n", fields(key));
            }
            for partner in partners {
                expected += &format!("{},{row},{partner}\n", fields(key));
                matched[partner] = true;
            }
        }
        for row in (0..right.len()).filter(|&row| kind == "full" && !matched[row]) {
            expected += &format!("{},,{row}\n", fields(&right[row]));
        }
        prop_assert_eq!(run(&package, &left, &right, &options)?.0, expected);
    }

    #[test]
    fn lookup_finds_the_first_match(
        (left, right) in inputs(),
        (on_miss, misses) in select(&[("no_match", "no_match"), ("redirect", "errors")][..]),
        options in options(),
    ) {
        let package = format!(
            "rowmill: 1
tasks:
  - flow:
      - {RIGHT}
      - write_cache: reference
  - flow:
      - {LEFT}
      - {{ name: some, split: {{ kept: left_row % 5 != 3 }} }}
      - name: find
        lookup: {{ cache: reference, match: [number, text], add: right_row, on_miss: {on_miss} }}
      - {{ name: missed, from: find.{misses}, derive: {{ right_row: '\"none\"' }} }}
      - from: [find, missed]
        union: {{ columns: [number, text, left_row, right_row] }}
      - write_csv: out.csv"
        );
        let mut expected = HEADER.to_owned();
        for (row, key) in left.iter().enumerate().filter(|(row, _)| row % 5 != 3) {
            let partner = right.iter().position(|other| other == key).map_or("none".into(), |row| row.to_string());
            expected += &format!("{},{row},{partner}\n", fields(key));
        }
        let (rows, messages) = run(&package, &left, &right, &options)?;
        prop_assert_eq!(rows, expected);

        let repeated = (0..right.len()).find(|&row| right[..row].contains(&right[row])).map(|row| right[row]);
        prop_assert_eq!(messages.matches("warning[duplicate-key]").count(), usize::from(repeated.is_some()));
        if let Some((number, text)) = repeated {
            let number = number.map_or("NULL".into(), |number| number.to_string());
            prop_assert!(messages.replace('"', "").contains(&format!("with the key {number}, {text}")), "{messages}");
        }
    }
}

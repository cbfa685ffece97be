//! Only the bad rows of a load are redirected, as a model that takes one row at a time has it.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::site::{MODES, Site};

crate::tests! {
    everywhere: only_the_bad_rows_are_redirected, ignored_rows_are_left_out, the_first_bad_row_fails_a_load;
}

const TABLE: &str =
    "CREATE TABLE target (n int, id int PRIMARY KEY, size smallint NOT NULL CHECK (size >= 0), name varchar(3))";
const READ: &str = "read_csv: { path: in.csv, columns: { n: int32, id: int32, size: int32, name: text } }";

/// An id, a size and a name.
type Row = (u32, Option<i32>, &'static str);

fn rows() -> impl Strategy<Value = Vec<Row>> {
    let row = |(rarity, ids): (u32, u32)| {
        let size =
            prop_oneof![rarity => (0..9).prop_map(Some), 1 => prop::sample::select(vec![None, Some(-1), Some(40_000)])];
        prop::collection::vec((0..ids, size, prop_oneof![rarity => Just("abc"), 1 => Just("abcd")]), 0..250)
    };
    prop::sample::select(vec![(3, 100), (30, 2000), (200, 1_000_000)]).prop_flat_map(row)
}

fn only_the_bad_rows_are_redirected(site: &Site) {
    site.sql(&format!("{TABLE};; CREATE TABLE rejects (n int)"));
    let modes = prop::sample::select(vec![
        "--threads 1",
        "--threads 2 --piece-bytes 700",
        "--threads 8 --piece-bytes 20",
        "--threads 3 --buffer-rows 1",
        "--threads 4 --piece-bytes 20 --memory 1B --temp-dir .",
    ]);
    let check = |(rows, mode, commit_size): (Vec<Row>, &str, usize)| {
        let line = |(n, (id, size, name)): (usize, &Row)| {
            format!("{n},{id},{},{name}", size.map(|size| size.to_string()).unwrap_or_default())
        };
        site.input("n,id,size,name", rows.iter().enumerate().map(line));
        let mut ids = BTreeSet::new();
        let mut is_good =
            |&(id, size, name): &Row| matches!(size, Some(0..=32_767)) && name.len() <= 3 && ids.insert(id);
        let (good, bad): (Vec<_>, Vec<_>) = (0..rows.len()).partition(|&n| is_good(&rows[n]));
        let [good, bad] = [good, bad].map(|all: Vec<usize>| all.iter().map(usize::to_string).collect::<Vec<_>>());

        site.sql("DELETE FROM target;; DELETE FROM rejects");
        let load = format!("connection: db, commit_size: {commit_size}");
        site.flow(&[
            READ,
            &format!("{{ name: Out, write_table: {{ {load}, table: target }}, on_error: redirect }}"),
            "{ from: Out.errors, write_csv: { path: out.csv, columns: [n] } }",
            &format!("{{ from: Out.errors, write_table: {{ {load}, table: rejects, columns: [n] }} }}"),
        ])
        .run(mode);
        prop_assert_eq!(site.rows("SELECT n FROM target ORDER BY n"), good);
        prop_assert_eq!(&site.rows("SELECT n FROM rejects ORDER BY n"), &bad);
        prop_assert_eq!(site.lines("out.csv"), bad);
        Ok(())
    };
    for seed in [17, 18] {
        let (rng_seed, default) = (RngSeed::Fixed(seed), Config::default());
        let config = Config { cases: 8, rng_seed, failure_persistence: None, max_shrink_iters: 20, ..default };
        let cases = (rows(), modes.clone(), prop::sample::select(vec![0, 0, 37]));
        TestRunner::new(config).run(&cases, check).unwrap_or_else(|failure| panic!("{failure}"));
        // With a trigger, the rows of the next round are gathered into one statement, and spooled.
        if seed == 17 {
            site.trigger();
        }
    }
}

fn ignored_rows_are_left_out(site: &Site) {
    site.sql(TABLE);
    site.input("n,id,size,name", ["1,1,1,a", "2,1,1,b", "3,3,40000,c", "4,4,1,long", "5,5,1,e"]);
    site.flow(&[READ, "{ write_table: { connection: db, table: target }, on_error: ignore }"]);
    assert!(site.run("--log-format json").contains(r#""rows_read":5,"rows_written":2"#));
    assert_eq!(site.rows("SELECT n FROM target ORDER BY n"), ["1", "5"]);
}

fn the_first_bad_row_fails_a_load(site: &Site) {
    site.sql(TABLE);
    // The server refuses the first, and the second never gets that far.
    let size = |n| match n {
        300 => -1,
        320 => 40_000,
        _ => 1,
    };
    site.input("n,id,size,name", (1..=400).map(|n| format!("{n},{n},{},a", size(n))));
    site.flow(&[READ, "write_table: { connection: db, table: target }"]);
    for mode in MODES {
        site.fails(mode, &[&site.line(301), site.pick("CHECK constraint", "check constraint", "constraint")]);
        assert_eq!(site.rows("SELECT count(*) FROM target"), ["0"]);
    }
}

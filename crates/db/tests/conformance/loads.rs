//! Bulk loads.

use rowmill_db::{Rows, Step, codes};
use rowmill_diagnostic::Diagnostic;
use rowmill_model::components::FastLoad;
use rowmill_tsql::Dialect;
use rowmill_types::DataType;

use crate::subject::{NULL, Subject, assert_refused, checking, column, numbers, rows, taken};

crate::tests!(
    takes_batches_of_any_size,
    takes_columns_in_any_order,
    a_null_becomes_the_default_unless_kept,
    rows_may_be_all_defaults,
    an_identity_counts_unless_kept,
    finds_the_refused_row,
    goes_on_after_a_refused_row,
    checks_constraints,
    an_error_among_the_rows_ends_it,
    takes_many_columns,
    look_alikes_of_null_stay_distinct,
    a_zero_byte_survives_or_is_refused,
);

fn takes_batches_of_any_size(db: &mut Subject) {
    db.run("create table t (id int primary key, twice int)");
    let batch = |keys: std::ops::Range<i64>| Ok(rows([numbers(keys.clone()), numbers(keys.map(|key| key * 2))]));
    taken(db.atomically(|db| db.load_with("t", &[0, 1], &checking(), [])));
    taken(db.atomically(|db| db.load_with("t", &[0, 1], &checking(), [1..2, 2..2, 2..4099, 4099..5001].map(batch))));
    assert_eq!(db.database.rows("select count(*), min(id), max(id) from t where twice = 2 * id"), ["5000|1|5000"]);
}

fn takes_columns_in_any_order(db: &mut Subject) {
    db.run(&format!("create table t (a int, b int default 5, twice {}, c int, d int)", db.computed("a * 2")));
    taken(db.atomically(|db| db.load_with("t", &[3, 0], &checking(), [Ok(rows([numbers([30]), numbers([1])]))])));
    assert_eq!(db.lines("select * from t"), ["1|5|2|30|NULL"]);
}

fn a_null_becomes_the_default_unless_kept(db: &mut Subject) {
    db.run("create table t (id int, units int default (3 + 4), name varchar(9) default 'it''s', note varchar(9))");
    for (first, keep_nulls) in [(1, false), (3, true)] {
        let names = column(DataType::STRING, ["", NULL]);
        let rows = rows([numbers([first, first + 1]), column(DataType::I4, [NULL, "0"]), names.clone(), names]);
        let settings = FastLoad { keep_nulls, ..checking() };
        taken(db.atomically(|db| db.load_with("t", &[0, 1, 2, 3], &settings, [Ok(rows)])));
    }
    assert_eq!(db.lines("select * from t order by id"), ["1|7||", "2|0|it's|NULL", "3|NULL||", "4|0|NULL|NULL"]);
}

fn rows_may_be_all_defaults(db: &mut Subject) {
    db.run(&format!("create table t (id {}, units int default 7)", db.identity()));
    taken(db.load("t", Rows { columns: Vec::new(), len: 2 }));
    assert_eq!(db.lines("select * from t order by id"), ["1|7", "2|7"]);
}

fn an_identity_counts_unless_kept(db: &mut Subject) {
    db.run(&format!("create table t (id {}, units int)", db.identity()));
    let counted = |db: &mut Subject, units| db.load_with("t", &[1], &checking(), [Ok(rows([units]))]);
    taken(db.atomically(|db| counted(db, numbers([10, 20]))));
    let (keeping, kept) = (FastLoad { keep_identity: true, ..checking() }, rows([numbers([7, 3]), numbers([70, 30])]));
    taken(db.atomically(|db| db.load_with("t", &[0, 1], &keeping, [Ok(kept)])));
    // As on SQL Server, the counter goes on from the greatest value.
    taken(db.atomically(|db| counted(db, numbers([80]))));
    assert_eq!(db.lines("select * from t order by id"), ["1|10", "2|20", "3|30", "7|70", "8|80"]);
}

fn finds_the_refused_row(db: &mut Subject) {
    db.run("create table t (id int primary key)");
    for bad in [1, 999, 1000, 1700, 2999] {
        let batch = |at: i64| Ok(rows([numbers((at..at + 1000).map(|key| if key == bad { 0 } else { key }))]));
        let result = db.atomically(|db| db.load_with("t", &[0], &checking(), [0, 1000, 2000].map(batch)));
        let refusal = assert_refused(result, bad as u64);
        assert!(refusal.row.is_some() || db.dialect != Dialect::Sqlite);
    }
    assert_eq!(db.lines("select count(*) from t"), ["0"]);
}

fn goes_on_after_a_refused_row(db: &mut Subject) {
    db.run("create table t (id int primary key)");
    let load =
        |db: &mut Subject, keys: &[i64]| db.load_with("t", &[0], &checking(), [Ok(rows([numbers(keys.to_vec())]))]);
    db.step(Step::Begin(None));
    taken(load(db, &[9]));
    db.step(Step::Save(1));
    assert_refused(load(db, &[1, 2, 2, 3]), 2);
    db.step(Step::Undo(1));
    taken(load(db, &[1, 2, 3]));
    db.step(Step::Commit);
    assert_eq!(db.database.rows("select id from t order by id"), ["1", "2", "3", "9"]);
}

fn checks_constraints(db: &mut Subject) {
    db.run("create table parent (id int primary key)");
    db.run("insert into parent values (1), (2), (200)");
    db.run("create table t (id int not null references parent (id) check (id < 100))");
    for bad in [NULL, "3", "200"] {
        assert_refused(db.load("t", rows([column(DataType::I4, ["1", bad, "2"])])), 1);
    }
}

fn an_error_among_the_rows_ends_it(db: &mut Subject) {
    db.run("create table t (id int)");
    let batches = [Ok(rows([numbers(0..500)])), Err(Diagnostic::error("upstream", "the source broke"))];
    let batches = batches.into_iter().chain(std::iter::from_fn(|| panic!("rows were taken after an error")));
    let refusal = db.atomically(|db| db.load_with("t", &[0], &checking(), batches)).expect_err("it fails");
    assert_eq!((refusal.problem.code, refusal.row), ("upstream", None));
    assert_eq!(db.lines("select count(*) from t"), ["0"]);
    db.run("drop table t");
}

fn takes_many_columns(db: &mut Subject) {
    let columns: Vec<String> = (0..700).map(|number| format!("c{number} int")).collect();
    db.run(&format!("create table t ({})", columns.join(", ")));
    taken(db.load("t", Rows { columns: (0..700).map(|first| numbers(first..first + 100)).collect(), len: 100 }));
    assert_eq!(db.lines("select count(*) from t where c699 = c0 + 699"), ["100"]);
}

/// Writes some text both ways, in bulk and row by row, and gives how each went.
fn write_both_ways(db: &mut Subject, texts: &[&str]) -> [Result<(), rowmill_db::Refusal>; 2] {
    db.run("create table bulk_mode (id int, note varchar(9))");
    db.run("create table row_mode (id int, note varchar(9))");
    let rows = rows([numbers(0..texts.len() as i64), column(DataType::STRING, texts)]);
    [db.load("bulk_mode", rows.clone()), db.run_each("insert into row_mode values (?, ?)", rows)]
}

fn look_alikes_of_null_stay_distinct(db: &mut Subject) {
    write_both_ways(db, &["", NULL, "NULL", "\\N", "\\."]).into_iter().for_each(taken);
    for table in ["bulk_mode", "row_mode"] {
        let query = format!("select id, note from {table} where note is not null order by id");
        assert_eq!(db.lines(&query), ["0|", "2|NULL", "3|\\N", "4|\\."]);
        assert_eq!(db.lines(&format!("select id from {table} where note is null")), ["1"]);
    }
}

fn a_zero_byte_survives_or_is_refused(db: &mut Subject) {
    for (result, table) in write_both_ways(db, &["a", "a\0b"]).into_iter().zip(["bulk_mode", "row_mode"]) {
        if db.dialect == Dialect::PostgreSql {
            assert_refused(result, 1);
            let error = db.try_run("insert into row_mode values (1, ?)", &[column(DataType::STRING, ["a\0b"])]);
            assert_eq!(error.expect_err("PostgreSQL's text has no zero byte").code, codes::REFUSED_ROW);
        } else {
            assert_eq!(db.lines(&format!("select note from {table} order by id")), ["a", "a\0b"]);
        }
    }
}

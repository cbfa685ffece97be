//! What only SQLite needs: exact decimals, columns that hold anything, and files.

use std::sync::{Arc, mpsc};

use rowmill_db::{Filling, codes};
use rowmill_test_databases::{Answer, must, server};
use rowmill_types::{DataType, Printer};

use crate::subject::{Subject, assert_refused, column, numbers, rows, sql, taken};

crate::tests!(
    other_programs_see_numbers_and_iso_text,
    arithmetic_leaves_no_hair_to_cut,
    sums_do_not_drift,
    wide_decimals_add_compare_and_sort,
    a_long_sum_is_never_compared_as_text,
    a_decimal_parameter_suits_both_kinds_of_column,
    a_column_may_hold_anything,
    a_date_is_never_guessed_or_cut_in_silence,
    an_integer_primary_key_is_an_ordinary_key,
    conflict_clauses_do_not_mislead,
    files_are_named_and_left_as_they_are,
    a_misspelt_name_in_quotes_is_no_string,
    a_name_that_is_not_utf8_is_an_error,
);

const CENTS: DataType = DataType::Numeric { precision: 9, scale: 2 };
const WIDE: DataType = DataType::Numeric { precision: 28, scale: 13 };

fn other_programs_see_numbers_and_iso_text(db: &mut Subject) {
    db.run("create table t (a decimal(9,2), b money, c date, d datetime, e datetimeoffset, f time, g uuid)");
    let (time, guid) = ("2027-01-02 10:30:00", "00112233-4455-6677-8899-aabbccddeeff");
    let values = ["12.50", "3", "2027-01-02", time, "2027-01-02 12:30:00 +02:00", "10:30:00.5", guid];
    taken(db.load("t", rows(values.map(|value| column(DataType::STRING, [value])))));
    let query =
        "select typeof(a), a || '', typeof(b), date(c, '+1 day'), d = datetime(d), datetime(e), time(f), g || ''";
    let expected = format!("real|12.5|integer|2027-01-03|1|{time}|10:30:00|{guid}");
    assert_eq!(db.lines(&format!("{query} from t")), [expected]);
}

fn arithmetic_leaves_no_hair_to_cut(db: &mut Subject) {
    db.run("create table t (v decimal(9,2))");
    db.run("insert into t values (0.7 + 0.1), (1000.3 - 1000), (0.29), (7.4567), (-7.4567)");
    let mut cut = |query| {
        let values = db.query(query, &[]).column(0, CENTS).expect("decimals");
        (0..values.len()).filter_map(|row| Printer::DISPLAY.string(&values, row)).collect::<Vec<_>>()
    };
    assert_eq!(cut("select v from t"), ["0.80", "0.30", "0.29", "7.45", "-7.45"]);
    assert_eq!(cut("select 0.7 + 0.1"), ["0.80"]);
}

fn sums_do_not_drift(db: &mut Subject) {
    db.run("create table t (id int, v decimal(12,4))");
    db.run("insert into t values (1, 1000.3), (2, -1000), (3, null), (4, 0.0001), (5, 0.1)");
    assert_eq!(db.lines("select sum(v), sum(v) = 0.4001, sum(id), typeof(sum(id)) from t"), ["0.4001|1|15|integer"]);
    assert_eq!(db.lines("select sum(v), decimal_sum(v) from t where id = 3"), ["NULL|NULL"]);
    let sliding = db.lines("select sum(v) over (order by id rows 1 preceding) from t");
    assert_eq!(sliding, ["1000.3", "0.3", "-1000", "0.0001", "0.1001"]);
    let floats = "select sum(column1) from (values (1e100), (1.0 / 3), (-1e100), (0.5))";
    assert_eq!(db.lines(floats), [(1.0 / 3.0 + 0.5_f64).to_string()]);
    assert!(db.error("select sum(9223372036854775807) from t").message.contains("overflow"));
}

fn wide_decimals_add_compare_and_sort(db: &mut Subject) {
    db.run("create table t (v DECIMAL_TEXT(28,13) collate decimal unique)");
    let sorted = ["-10.0000000000000", "-9.5000000000000", "9.0000000000000", "123456789012345.6789012345678"];
    taken(db.load("t", rows([column(WIDE, [sorted[2], sorted[0], sorted[3], sorted[1]])])));
    assert_eq!(db.lines("select v from t order by v"), sorted);
    assert_eq!(db.lines("select count(*), min(v) from t where v > -9.75 and v < 10"), ["2|-9.5000000000000"]);
    let total = "123456789012335.1789012345678";
    assert_eq!(db.lines("select sum(v), decimal_sum(v) from t"), [format!("{total}|{total}")]);
    assert_eq!(db.lines("select sum(v) < 0 from t where v < 10"), ["1"]);
    let query = "select decimal_add(v, 0.1), decimal_sub(v, '1e-13'), decimal_mul(v, -2), decimal_cmp(v, 99) from t";
    let expected = "123456789012345.7789012345678|123456789012345.6789012345677|-246913578024691.3578024691356|1";
    assert_eq!(db.lines(&format!("{query} where v > 10")), [expected]);
    assert_eq!(db.error("insert into t values (9)").code, codes::REFUSED_ROW);
    assert!(db.error("select decimal_add('ten', 1)").message.contains("\"ten\" is not a decimal"));
}

fn a_long_sum_is_never_compared_as_text(db: &mut Subject) {
    db.run("create table t (k int, v DECIMAL_TEXT(28,13) collate decimal)");
    db.run("insert into t values (1, '1009.1234567890123'), (2, '-5000.1234567890123'), (3, '200.1234567890124')");
    db.run("insert into t values (4, '7'), (5, '3000')");
    let large = db.lines("select k, sum(v) as s from t group by k having sum(v) > 100 order by s");
    assert_eq!(large, ["3|200.1234567890124", "1|1009.1234567890123", "5|3000"]);
    let by_name = |sum| format!("select k from (select k, {sum} as s from t group by k) where s > 1000 order by s");
    assert!(db.error(&by_name("sum(v)")).message.contains("CAST(decimal_sum(…) AS TEXT) COLLATE decimal"));
    assert_eq!(db.lines(&by_name("CAST(decimal_sum(v) AS TEXT) COLLATE decimal")), ["1", "5"]);
}

fn a_decimal_parameter_suits_both_kinds_of_column(db: &mut Subject) {
    db.run("create table t (narrow money, wide DECIMAL_TEXT(28,13) collate decimal)");
    let values = ["0.1", "0.0001", "99999999999.9999", "5906347.9791", "7"];
    taken(db.load("t", rows([column(WIDE, values), column(WIDE, values)])));
    for value in values {
        let parameters = [column(WIDE, [value]), column(DataType::Cy, [value])];
        assert_eq!(db.query("select count(*) from t where narrow = ? and wide = ?", &parameters).lines(), ["1"]);
    }
    let long = [column(WIDE, ["123456789012345.6789012345678"]), column(CENTS, ["7"])];
    assert_eq!(db.query("select count(*) from t where narrow + 0 < ?", &long[..1]).lines(), ["5"]);
    must(db.try_run("update t set wide = ? where narrow = ?", &long));
    assert_eq!(db.query("select narrow from t where wide = ?", &long[..1]).lines(), ["7.0000"]);
}

fn a_column_may_hold_anything(db: &mut Subject) {
    db.run("create table t (a, b int)");
    db.run("insert into t values (null, 1), (1, 'n/a'), (2.5, null), (9007199254740993, 3000000000), ('007', 2), (x'00ff', 9e999)");
    let expected = ["NULL|1", "1|n/a", "2.5|NULL", "9007199254740993|3000000000", "007|2", "00FF|inf"];
    assert_eq!(db.lines("select * from t"), expected);
    let mut answer = rowmill_test_databases::Answer::default();
    let result =
        db.session.run(&crate::subject::sql("select cast(x'ff' as text) as note"), &[], Some(&mut answer), &db.watch);
    assert!(result.expect_err("not UTF-8").message.contains("note"));
}

fn a_date_is_never_guessed_or_cut_in_silence(db: &mut Subject) {
    db.run("create table t (day date)");
    db.run(
        "insert into t values (2461407.5), (1798848000), ('soon'), ('2027-01-02 00:00:00'), ('2027-01-02 10:30:00')",
    );
    let (sender, warnings) = mpsc::channel();
    db.watch.warn = Some(Arc::new(move |warning| drop(sender.send(warning))));
    for (row, is_date, warns) in
        [(1, false, false), (2, false, false), (3, false, false), (4, true, false), (5, true, true)]
    {
        let answer = db.query("select day from t where rowid = ?", &[numbers([row])]);
        assert_eq!(answer.column(0, DataType::DbDate).is_ok(), is_date, "row {row}");
        assert_eq!(warnings.try_recv().is_ok_and(|warning| warning.message.contains("10:30")), warns, "row {row}");
    }
}

fn an_integer_primary_key_is_an_ordinary_key(db: &mut Subject) {
    db.run("create table t (units int, id integer not null primary key)");
    let key = db.table("t").columns.remove(1);
    assert_eq!((key.filling, key.nullable), (Filling::Given, true));
    taken(db.load("t", rows([numbers([10]), numbers([5])])));
    taken(db.load("t", rows([numbers([20])])));
    assert_eq!(db.lines("select id, units from t"), ["5|10", "6|20"]);
}

fn conflict_clauses_do_not_mislead(db: &mut Subject) {
    let keys = || rows([numbers((0..2000).map(|key| if key == 700 { 0 } else { key }))]);
    db.run("create table failing (id int unique on conflict fail)");
    assert_eq!(assert_refused(db.load("failing", keys()), 700).row, Some(700));
    db.run("create table ending (id int unique on conflict rollback)");
    assert_eq!(db.load("ending", keys()).expect_err("a repeated key").problem.code, codes::SQL);
    assert_eq!(db.lines("select count(*) from ending"), ["0"]);
}

fn files_are_named_and_left_as_they_are(db: &mut Subject) {
    db.run("pragma journal_mode = wal");
    assert_eq!(db.database.rows("pragma journal_mode"), ["wal"]);

    let folder = tempfile::tempdir().expect("a folder");
    let named = |file: &str| must(server(&format!("sqlite:{}/{file}", folder.path().display())));
    std::fs::create_dir(folder.path().join("sub")).expect("a folder");
    std::fs::write(folder.path().join("notes.txt"), "These words are not a database.").expect("a file");
    let identity = named("sub/../new.db").identity();
    assert!(named("new.db").is_absent());
    must(named("new.db").connect(&db.watch));
    assert!(!named("new.db").is_absent());
    assert_eq!(named("new.db").identity(), identity);
    for (file, cause) in [("notes.txt", "not a SQLite database"), ("sub", "a folder"), ("no/new.db", "does not exist")]
    {
        let error = named(file).connect(&db.watch).err().expect(file);
        assert!(error.message.contains(file) && error.message.contains(cause), "{error}");
    }
    assert_eq!(server("sqlite::memory:").err().map(|error| error.code), Some(codes::BAD_TARGET));
}

fn a_misspelt_name_in_quotes_is_no_string(db: &mut Subject) {
    db.run(r#"create table t ("Unit Price" int)"#);
    db.run(r#"create table log (at text); create trigger noted after insert on t begin insert into log values (datetime("now")); end"#);
    taken(db.load("t", rows([numbers([1])])));
    assert_eq!(db.lines("select count(at) from log"), ["1"]);
    assert_eq!(db.error(r#"select "Unit Prize" from t"#).code, codes::CHANGED_COLUMN);
}

fn a_name_that_is_not_utf8_is_an_error(db: &mut Subject) {
    db.run("create table t (id int, cafe text); pragma writable_schema = on");
    db.run("update sqlite_schema set sql = 'create table t (id int, caf' || cast(x'e9' as text) || ' text)'");
    db.session = db.database.connect();
    // A virtual table prepares statements of its own, after ours.
    db.run("create virtual table r using rtree (id, low, high)");
    db.session = db.database.connect();
    let all = sql("select t.* from t left join r on r.id = t.id");
    let described = db.session.describe(&all, &[], &db.watch).map(drop);
    for outcome in [described, db.session.run(&all, &[], Some(&mut Answer::default()), &db.watch).map(drop)] {
        assert!(outcome.expect_err("the name is Latin-1").message.contains("`caf\u{fffd}`, is not UTF-8"));
    }
    assert_eq!(db.lines("select count(id) from t"), ["0"]);
}

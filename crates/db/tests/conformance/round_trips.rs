//! Every type, into the column that `--create-tables` gives it and back, in bulk and as a parameter.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rowmill_db::column_type;
use rowmill_tsql::Dialect;
use rowmill_types::DataType::{self, *};
use rowmill_types::calendar::{DAY, FIRST_DAY, LAST_DAY};
use rowmill_types::{CodePage, Column, Layout, Texts};

use crate::subject::{NULL, Subject, assert_refused, column, numbers, rows, taken};

crate::tests!(
    integers,
    floats,
    decimals,
    long_decimals_survive_or_are_refused,
    dates_and_times,
    a_seventh_digit_and_an_offset,
    guids,
    text,
    bytes,
    long_values,
    any_numbers,
    any_instants,
    any_text_and_bytes,
);

const fn numeric(precision: u8, scale: u8) -> DataType {
    Numeric { precision, scale }
}

/// Writes values both ways, and checks that each way they come back as `expected`.
#[track_caller]
fn comes_back(db: &mut Subject, given: &Column, expected: &Column) {
    let data_type = given.data_type();
    db.run(&format!("create table t (id int, v {})", column_type(db.dialect, data_type)));
    for way in ["in bulk", "as parameters"] {
        let rows = rows([numbers(0..given.len() as i64), given.clone()]);
        taken(if way == "in bulk" { db.load("t", rows) } else { db.run_each("insert into t values (?, ?)", rows) });
        let answer = db.query("select v from t order by id", &[]);
        let found = answer.column(0, data_type).unwrap_or_else(|failure| panic!("{}", failure.message(way)));
        assert_eq!(found.len(), expected.len());
        for row in 0..found.len() {
            let (is, should_be) = (found.quote(row), expected.quote(row));
            assert!(found.equals(row, expected, row), "{data_type} {way}: {should_be} came back as {is}");
        }
        db.run("delete from t");
    }
    db.run("drop table t");
}

/// Checks that these values and NULL come back as they are.
#[track_caller]
fn survive(db: &mut Subject, data_type: DataType, values: &[&str]) {
    let values = column(data_type, values.iter().chain(&[NULL]));
    comes_back(db, &values, &values);
}

fn integers(db: &mut Subject) {
    survive(db, Bool, &["true", "false"]);
    survive(db, I1, &["-128", "127"]);
    survive(db, I2, &["-32768", "32767"]);
    survive(db, I4, &["-2147483648", "0", "2147483647"]);
    survive(db, I8, &["-9223372036854775808", "9007199254740993", "9223372036854775807"]);
    survive(db, UI1, &["0", "255"]);
    survive(db, UI2, &["0", "65535"]);
    survive(db, UI4, &["0", "4294967295"]);
    survive(db, UI8, &["0", "9223372036854775808", "18446744073709551615"]);
}

fn floats(db: &mut Subject) {
    survive(db, R4, &["0", "0.1", "16777216", "1.00000012", "-3.4028235e38", "1.17549435e-38"]);
    survive(db, R8, &["0", "0.1", "0.30000000000000004", "-1.7976931348623157e308", "2.2250738585072014e-308"]);
}

fn decimals(db: &mut Subject) {
    let nines = "9".repeat(38);
    survive(db, numeric(9, 2), &["0", "0.01", "0.29", "-0.5", "100", "9999999.99", "-9999999.99"]);
    survive(db, numeric(15, 15), &["0.000000000000001", "-0.999999999999999"]);
    survive(db, numeric(18, 0), &["999999999999999999", "-999999999999999999"]);
    survive(db, Cy, &["0.0001", "-99999999999.9999", "922337203685477"]);
    survive(db, numeric(28, 13), &["123456789012345.6789012345678", "-0.0000000000001", "10000", "0"]);
    survive(db, numeric(38, 0), &[&nines, &format!("-{nines}")]);
    survive(db, numeric(38, 38), &[&format!("0.{nines}"), "-0.00000000000000000000000000000000000001"]);
    survive(db, Decimal { scale: 0 }, &["79228162514264337593543950335", "-79228162514264337593543950335"]);
    survive(db, Decimal { scale: 28 }, &["7.9228162514264337593543950335", "-0.0000000000000000000000000001"]);
}

/// SQLite keeps these types as numbers, which have room for 15 digits.
fn long_decimals_survive_or_are_refused(db: &mut Subject) {
    let values = [
        (Cy, "MONEY", "922337203685477.5807"),
        (Cy, "MONEY", "-922337203685477.5808"),
        (numeric(18, 2), "DECIMAL(18,2)", "9999999999999999.99"),
        (numeric(19, 0), "DECIMAL(19,0)", "9999999999999999999"),
        (numeric(28, 13), "DECIMAL(28,13)", "123456789012345.6789012345678"),
    ];
    for (data_type, declared, value) in values {
        if db.dialect != Dialect::Sqlite {
            survive(db, data_type, &[value]);
            continue;
        }
        db.run(&format!("create table t (v {declared})"));
        let rows = rows([column(data_type, ["1", value])]);
        for result in [db.load("t", rows.clone()), db.run_each("insert into t values (?)", rows)] {
            let problem = assert_refused(result, 1).problem;
            assert!(problem.message.contains(value) && problem.to_string().contains("DECIMAL_TEXT"), "{problem}");
        }
        assert!(db.try_run("insert into t values (?)", &[column(data_type, [value])]).is_err());
        assert!(!db.in_transaction());
        assert_eq!(db.lines("select count(*) from t"), ["0"]);
        db.run("drop table t");
    }
}

fn dates_and_times(db: &mut Subject) {
    survive(db, DbDate, &["0001-01-01", "1582-10-10", "1969-12-31", "2000-02-29", "9999-12-31"]);
    survive(db, DbTime, &["00:00:00", "23:59:59"]);
    survive(db, DbTime2 { scale: 6 }, &["00:00:00.000001", "12:00:00.5", "23:59:59.999999"]);
    survive(db, Date, &["0100-01-01 00:00:00", "1899-12-30 06:00:00", "9999-12-31 23:59:59"]);
    survive(db, FileTime, &["1601-01-01 00:00:00", "9999-12-31 23:59:59.999"]);
    survive(db, DbTimestamp, &["0001-01-01 00:00:00", "1969-12-31 23:59:59.999", "9999-12-31 23:59:59.999"]);
    survive(db, DbTimestamp2 { scale: 0 }, &["2027-03-28 02:30:00"]);
    survive(db, DbTimestamp2 { scale: 7 }, &["0001-01-01 00:00:00.000001", "9999-12-31 23:59:59.999999"]);
    survive(db, DbTimestampOffset { scale: 7 }, &["0001-01-01 00:00:00 +00:00", "9999-12-31 23:59:59.999999 +00:00"]);
}

/// PostgreSQL cuts to microseconds, and keeps an instant without its offset.
fn a_seventh_digit_and_an_offset(db: &mut Subject) {
    for (data_type, given, on_postgresql) in [
        (DbTime2 { scale: 7 }, "10:00:00.1234567", "10:00:00.123456"),
        (DbTimestamp2 { scale: 7 }, "2027-01-02 10:00:00.1234564", "2027-01-02 10:00:00.123456"),
        (DbTimestamp2 { scale: 7 }, "1900-01-02 10:00:00.9999996", "1900-01-02 10:00:00.999999"),
        (DbTimestamp2 { scale: 7 }, "9999-12-31 23:59:59.9999999", "9999-12-31 23:59:59.999999"),
        (DbTimestampOffset { scale: 0 }, "2027-01-02 03:00:00 +05:45", "2027-01-01 21:15:00 +00:00"),
        (DbTimestampOffset { scale: 3 }, "2027-01-02 12:00:00.5 -14:00", "2027-01-03 02:00:00.5 +00:00"),
    ] {
        let expected = if db.dialect == Dialect::PostgreSql { on_postgresql } else { given };
        comes_back(db, &column(data_type, [given]), &column(data_type, [expected]));
    }
}

fn guids(db: &mut Subject) {
    let guid = "00112233-4455-6677-8899-aabbccddeeff";
    survive(db, Guid, &[guid, "00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"]);
    db.run(&format!("create table t (v {})", column_type(db.dialect, Guid)));
    taken(db.load("t", rows([column(Guid, [guid])])));
    assert_eq!(db.lines("select lower(cast(v as varchar(36))) from t"), [guid]);
}

fn text(db: &mut Subject) {
    let code_page = CodePage::WINDOWS_1252;
    survive(db, WStr { length: 4 }, &["", " ", "a ", "007", "1e5", "Zoë", "中文中文", "😀😀", "\r\n\t", "\n", "'\"\\"]);
    survive(db, Str { length: 6, code_page }, &["", "Café €"]);
    survive(db, WStr { length: 4000 }, &[&"中".repeat(4000)]);
    survive(db, Text { code_page }, &["", "Café €"]);
    survive(db, NText, &["", "😀"]);
}

fn bytes(db: &mut Subject) {
    survive(db, Bytes { length: 3 }, &["00", "00FF00", "5C7830", "C328"]);
    let values = Column::new(Image, Texts::from_iter([Vec::new(), (0..=255).collect::<Vec<u8>>()]));
    comes_back(db, &values, &values);
}

/// Long ones among short ones, and at the sizes where a driver's buffer could end.
fn long_values(db: &mut Subject) {
    let lengths = || (8..=16).flat_map(|bits| [(1 << bits) - 1, 1 << bits, 1]).chain([1_000_000, 2]);
    let text: Texts = lengths().map(|length| "aé😀中".chars().cycle().take(length).collect::<String>()).collect();
    let bytes: Texts = lengths().map(|length| (0..251).cycle().take(length).collect::<Vec<u8>>()).collect();
    for values in [Column::new(NText, text), Column::new(Image, bytes)] {
        comes_back(db, &values, &values);
    }
}

/// Checks that columns made by a strategy come back as they are.
fn all_survive(db: &mut Subject, columns: impl Strategy<Value = Column>) {
    let seeded = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new(seeded);
    for _ in 0..12 {
        let values = columns.new_tree(&mut runner).expect("a column").current();
        let nulls = vec(prop::bool::weighted(0.9), values.len()).new_tree(&mut runner).expect("NULLs").current();
        let values = values.with_nulls(Some(nulls.into()));
        comes_back(db, &values, &values);
    }
}

fn any_numbers(db: &mut Subject) {
    let types = prop_oneof![1..=15_u8, 20..=38_u8].prop_flat_map(|precision| (Just(precision), 0..=precision));
    let decimals = types.prop_flat_map(|(precision, scale)| {
        let of_any_size =
            (1..=u32::from(precision)).prop_flat_map(|digits| 1 - 10_i128.pow(digits)..10_i128.pow(digits));
        vec(of_any_size, 200).prop_map(move |values| match numeric(precision, scale) {
            wide if wide.layout() == Layout::Wide => Column::new(wide, values),
            narrow => Column::new(narrow, values.into_iter().map(|value| value as i64).collect::<Vec<_>>()),
        })
    });
    all_survive(db, decimals);
    let doubles = vec(prop::num::f64::NORMAL | prop::num::f64::NEGATIVE | prop::num::f64::POSITIVE, 200);
    let singles = vec(prop::num::f32::NORMAL.prop_map(f64::from), 200);
    all_survive(
        db,
        prop_oneof![doubles.prop_map(|all| Column::new(R8, all)), singles.prop_map(|all| Column::new(R4, all))],
    );
}

fn any_instants(db: &mut Subject) {
    let whole_microseconds = |ticks: std::ops::Range<i64>| ticks.prop_map(|ticks| ticks - ticks.rem_euclid(10));
    let timestamps = vec(whole_microseconds(FIRST_DAY * DAY..(LAST_DAY + 1) * DAY), 200);
    let columns = prop_oneof![
        vec(FIRST_DAY..=LAST_DAY, 200).prop_map(|days| Column::new(DbDate, days)),
        vec(whole_microseconds(0..DAY), 200).prop_map(|ticks| Column::new(DbTime2 { scale: 6 }, ticks)),
        timestamps.prop_map(|ticks| Column::new(DbTimestamp2 { scale: 6 }, ticks)),
    ];
    all_survive(db, columns);
}

fn any_text_and_bytes(db: &mut Subject) {
    let text = vec(any::<char>().prop_filter("PostgreSQL has no zero byte", |&c| c != '\0'), 0..20);
    let texts = vec(text.prop_map(String::from_iter), 100).prop_map(Texts::from_iter);
    let bytes = vec(vec(any::<u8>(), 0..40), 100).prop_map(Texts::from_iter);
    let texts = texts.prop_map(|texts| Column::new(WStr { length: 40 }, texts));
    all_survive(db, prop_oneof![texts, bytes.prop_map(|bytes| Column::new(Bytes { length: 40 }, bytes))]);
}

//! Types, casts among them, and code pages.

use proptest::prelude::*;
use rowmill_types::DataType::{self, *};
use rowmill_types::{Cast, CodePage, Column, Conventions, Rounding, Sizes, decimal};

use crate::support::*;

#[track_caller]
fn casts(conventions: Conventions, from: DataType, to: DataType, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(outcome(&Cast::new(to, conventions).apply(&value(text, from)), 0), *expected, "{text} to {to}");
    }
}

#[test]
fn codes_and_sizes() {
    let codes = "I1 16,I2 2,I4 3,I8 20,UI1 17,UI2 18,UI4 19,UI8 21,R4 4,R8 5,CY 6,DECIMAL 14,NUMERIC 131,BOOL 11,\
                 DATE 7,DBDATE 133,DBTIME 134,DBTIME2 145,DBTIMESTAMP 135,DBTIMESTAMP2 304,DBTIMESTAMPOFFSET 146,\
                 FILETIME 64,GUID 72,BYTES 128,STR 129,WSTR 130,IMAGE 301,TEXT 302,NTEXT 303,NULL 1,NULL 0";
    for (name, code) in codes.split(',').map(|entry| entry.split_once(' ').unwrap()) {
        assert_eq!(DataType::coded(code.parse().unwrap()).unwrap().name(), format!("DT_{name}"));
    }
    let allows = |kind: DataType, precision, scale| kind.sized(Sizes { precision, scale, ..Sizes::default() }).is_ok();
    assert!(allows(numeric(1, 0), 38, 38) && !allows(numeric(1, 0), 39, 0) && !allows(numeric(1, 0), 5, 6));
    assert!(allows(Decimal { scale: 0 }, 0, 28) && !allows(Decimal { scale: 0 }, 0, 29));
    assert!(allows(DbTime2 { scale: 0 }, 0, 7) && !allows(DbTime2 { scale: 0 }, 0, 8));
}

#[test]
fn numbers() {
    for from in [R8, numeric(10, 2)] {
        casts(SSIS, from, I4, &[("4.32", "4"), ("2.5", "2"), ("3.5", "4"), ("-2.5", "-2"), ("2.51", "3")]);
        casts(CONVENTIONAL, from, I4, &[("2.5", "3"), ("-2.5", "-3")]);
        casts(SSIS, from, UI1, &[("255.5", "!overflow"), ("-1", "!overflow")]);
        casts(SSIS, from, Bool, &[("0.01", "True"), ("0", "False")]);
    }
    casts(
        SSIS,
        R8,
        numeric(19, 2),
        &[("12.3456789", "12.34"), ("0.29", "0.29"), ("1e17", "!overflow"), ("1e-300", "0.00")],
    );
    casts(CONVENTIONAL, R8, numeric(19, 2), &[("12.3456789", "12.35"), ("1.005", "1.01")]);
    casts(SSIS, R8, R4, &[("1e39", "!overflow")]);
    casts(SSIS, Bool, I4, &[("true", "-1"), ("false", "0")]);
    casts(SSIS, Bool, UI1, &[("true", "255")]);
    casts(SSIS, I4, WStr { length: 3 }, &[("-12", "-12"), ("1234", "!overflow")]);
    casts(SSIS, I2, Bytes { length: 2 }, &[("-2", "FEFF")]);
    casts(SSIS, Image, I2, &[("FEFF", "-2"), ("010203", "!overflow")]);
}

#[test]
fn dates_and_times() {
    let (fine, zoned) = (DbTimestamp2 { scale: 7 }, DbTimestampOffset { scale: 0 });
    casts(SSIS, fine, DbDate, &[("1969-12-31 23:59:59.9", "1969-12-31")]);
    casts(SSIS, fine, DbTime2 { scale: 1 }, &[("1969-12-31 23:59:59.9", "23:59:59.9")]);
    casts(SSIS, fine, DbTimestamp, &[("1900-01-01 10:00:00.1239", "1900-01-01 10:00:00.123!truncation")]);
    casts(SSIS, DbDate, zoned, &[("2026-03-14", "2026-03-14 00:00:00 +00:00")]);
    casts(SSIS, zoned, DbDate, &[("2026-03-14 23:00 -02:00", "2026-03-15")]);
    casts(SSIS, DbDate, FileTime, &[("1600-12-31", "!overflow")]);
    let serials = [("0", "1899-12-30 00:00:00"), ("2.25", "1900-01-01 06:00:00"), ("-1.25", "1899-12-29 06:00:00")];
    casts(SSIS, R8, Date, &serials);
    casts(SSIS, Date, R8, &serials.map(|(serial, date)| (date, serial)));
    casts(SSIS, I4, DbDate, &[("2958465", "9999-12-31"), ("2958466", "!overflow")]);
    let today = || format!("{} 10:00:00", jiff::ZonedDateTime::now().date());
    let (before, found) = (today(), outcome(&Cast::new(DbTimestamp, SSIS).apply(&value("10:00", DbTime)), 0));
    assert!(found == before || found == today(), "{found}");
}

#[test]
fn lengths_count_units_of_the_type() {
    let to = |data_type| Cast::new(data_type, SSIS);
    reads(to(WStr { length: 3 }), &[("é中a", "é中a"), ("a\0b", "a\0b"), ("ab😀", "ab!truncation")]);
    reads(to(str_in(4, 1252)), &[("Café", "Café"), ("Cafés", "Café!truncation"), ("a中", "a?!truncation")]);
    reads(to(str_in(4, 65001)), &[("Café", "Caf!truncation")]);
    reads(to(str_in(4, 932)), &[("日本", "日本"), ("a日本", "a日!truncation")]);
}

#[test]
fn code_pages() {
    let (bytes, text) = (b"1;Caf\xE9 \x80 5", "1;Café € 5");
    assert_eq!(CodePage::WINDOWS_1252.decode(bytes.to_vec()), (text.into(), true));
    assert_eq!(CodePage::UTF_8.decode(bytes.to_vec()), ("1;Caf".into(), false));
    assert_eq!(CodePage::WINDOWS_1252.encode("a中"), Err('中'));
    let samples: [(&str, &str, &[u8]); 8] = [
        ("windows-1252", text, bytes),
        ("cp850", "é", b"\x82"),
        ("1251", "я", b"\xff"),
        ("latin1", "\u{80}", b"\x80"),
        ("shift_jis", "日", b"\x93\xfa"),
        ("936", "中", b"\xd6\xd0"),
        ("utf-16", "a😀", b"a\0\x3d\xd8\x00\xde"),
        ("1201", "é", b"\0\xe9"),
    ];
    for (name, text, bytes) in samples {
        let code_page = CodePage::from_name(name).unwrap();
        assert_eq!(code_page.encode(text).as_deref(), Ok(bytes));
        assert_eq!(code_page.decode(bytes.repeat(999)), (text.repeat(999).into(), true));
    }
    assert_eq!(CodePage::from_name("ascii").unwrap().decode(b"a\xe9".to_vec()), ("a".into(), false));
    assert_eq!(CodePage::from_mark(b"\xff\xfea\0"), Some((CodePage::UTF_16, 2)));
    assert!(CodePage::new(50220).is_err() && CodePage::new(66_788).is_err() && CodePage::from_name("klingon").is_err());
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn every_cast_gives_values_of_its_type_or_failures(column in any_column(6), conventions in conventions()) {
        for to in types() {
            let computed = Cast::new(to, conventions).apply(&column);
            prop_assert_eq!((computed.column.data_type(), computed.column.len()), (to, column.len()));
            for (row, cell) in cells(&computed.column).into_iter().enumerate() {
                let faults = || computed.failures.iter().filter(|failure| failure.row as usize == row);
                let lost = faults().any(|failure| !failure.fault.is_truncation());
                prop_assert!(!column.is_null(row) || faults().count() == 0);
                prop_assert_eq!(cell == Cell::Null, column.is_null(row) || lost, "{}: {}", to, outcome(&computed, row));
                match (cell, to.range(), to.code_page()) {
                    (Cell::Exact(units), Some((least, most)), _) => prop_assert!((least..=most).contains(&units)),
                    (Cell::Bytes(text), _, Some(code_page)) => {
                        let len = code_page.encode(str::from_utf8(&text).unwrap()).unwrap().len();
                        prop_assert!(len <= to.length().unwrap() as usize);
                    }
                    _ => {}
                }
            }
        }
    }

    #[test]
    fn dates_and_timestamps_are_cast_as_the_same_instants_with_an_offset_are(
        dates in proptest::sample::select(Vec::from_iter(types().into_iter().filter(|from| from.has_date())))
            .prop_flat_map(|from| column(from, 3)),
    ) {
        let zoned = Cast::new(DbTimestampOffset { scale: 7 }, SSIS).apply(&dates).column;
        for cast in types().into_iter().filter(|to| to.has_date()).map(|to| Cast::new(to, SSIS)) {
            let (direct, expected) = (cast.apply(&dates), cast.apply(&zoned));
            for row in 0..3 {
                prop_assert_eq!(outcome(&direct, row), outcome(&expected, row), "to {}", cast.to);
            }
        }
    }

    #[test]
    fn a_widened_type_holds_every_value(column in any_column(6)) {
        let from = column.data_type();
        for wide in types().into_iter().filter_map(|other| from.widen(other)).filter(|_| from != Null) {
            let there = Cast::new(wide, SSIS).apply(&column).clean().unwrap();
            prop_assert_eq!(cells(&Cast::new(from, SSIS).apply(&there).clean().unwrap()), cells(&column));
        }
    }

    /// Casting and parsing round by separate code: one divides, and the other looks at digits.
    #[test]
    fn a_change_of_scale_agrees_with_parsing(
        column in any_column(6),
        rounding in prop::sample::select(vec![Rounding::Cut, Rounding::HalfAway, Rounding::HalfEven]),
    ) {
        let conventions = Conventions { rounding, ..CONVENTIONAL };
        let printed = Cast::new(DataType::STRING, conventions).apply(&column).column;
        for to in types().into_iter().filter(|to| column.data_type().is_exact() && (to.is_decimal() || *to == R8)) {
            let cast = Cast::new(to, conventions);
            prop_assert_eq!(cells(&cast.apply(&column).column), cells(&cast.apply(&printed).column), "{}", to);
        }
    }

    #[test]
    fn division_rounds_as_floats_do(dividend in -9_999..9_999_i32, divisor in 1..20_i32) {
        let quotient = f64::from(dividend) / f64::from(divisor);
        let ways = [
            (Rounding::Cut, quotient.trunc()),
            (Rounding::HalfAway, quotient.round()),
            (Rounding::HalfEven, quotient.round_ties_even()),
        ];
        for (rounding, expected) in ways {
            for factor in [1, 1 << 80] {
                prop_assert_eq!(
                    decimal::divide(i128::from(dividend) * factor, i128::from(divisor) * factor, rounding),
                    expected as i128
                );
            }
        }
    }

    #[test]
    fn any_bytes_decode_to_utf_8(bytes: Vec<u8>) {
        for number in [437, 857, 874, 932, 936, 949, 950, 1200, 1201, 1252, 1253, 20127, 28591, 54936, 65001] {
            prop_assert!(String::from_utf8(CodePage::new(number).unwrap().decode(bytes.clone()).0).is_ok());
        }
    }

    #[test]
    fn whole_numbers_survive_as_bytes(number: i64) {
        let bytes = Cast::new(Image, SSIS).apply(&Column::int(I8, number)).column;
        prop_assert_eq!(cells(&bytes), [Cell::Bytes(number.to_le_bytes().into())]);
        prop_assert_eq!(cells(&Cast::new(I8, SSIS).apply(&bytes).column), [Cell::Exact(number.into())]);
    }
}

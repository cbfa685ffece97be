//! Text functions against the standard library.

use proptest::prelude::*;
use proptest::sample::select;
use rowmill_types::{Column, DataType, Texts};

use crate::{Table, column, eval, seeded};

pub fn strings(alphabet: &'static [&'static str], most: usize) -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(prop::collection::vec(select(alphabet), 0..most).prop_map(|pieces| pieces.concat()), 8)
}

pub const ASCII: &[&str] = &["a", "b", "A", " ", "         ", ","];
pub const UNICODE: &[&str] = &["a", " ", "é", "É", "è", "日", "😀", "😁", ","];

pub fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

/// Cuts UTF-16, and drops the halves of pairs.
fn cut(text: &str, skip: usize, count: usize) -> String {
    char::decode_utf16(text.encode_utf16().skip(skip).take(count)).flatten().collect()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn functions_agree_with_the_standard_library(
        (texts, others) in select(&[ASCII, UNICODE]).prop_flat_map(|letters| (strings(letters, 12), strings(letters, 3))),
        n in prop_oneof![1..5_usize, 5..14_usize],
        k in 0..14_usize,
    ) {
        let text_column = |values: &[String]| Column::new(DataType::STRING, Texts::from_iter(values));
        let table = Table::new([("s", text_column(&texts)), ("t", text_column(&others))]);
        let check = |source: &str, want: &dyn Fn(&str, &str) -> String| {
            let wanted: Vec<_> = texts.iter().zip(&others).map(|(s, t)| want(s, t)).collect();
            assert_eq!(table.show(source), wanted, "{source}");
        };
        let tokens = |s: &str, t: &str| -> Vec<String> {
            s.split(|c| t.contains(c)).filter(|token| !token.is_empty()).map(str::to_owned).collect()
        };
        let position = |s: &str, t: &str| {
            let mut starts = s.char_indices().filter(|&(at, _)| !t.is_empty() && s[at..].starts_with(t));
            starts.nth(n - 1).map_or(0, |(at, _)| units(&s[..at]) + 1).to_string()
        };
        check("s + t", &|s, t| format!("{s}{t}"));
        check("TRIM(s)", &|s, _| s.trim_matches(' ').into());
        check("LTRIM(s)", &|s, _| s.trim_start_matches(' ').into());
        check("RTRIM(s)", &|s, _| s.trim_end_matches(' ').into());
        check("UPPER(TRIM(s))", &|s, _| s.trim_matches(' ').to_uppercase());
        check("LOWER(s)", &|s, _| s.to_lowercase());
        check("REVERSE(s)", &|s, _| s.chars().rev().collect());
        check("LEN(s)", &|s, _| units(s).to_string());
        check(&format!("LEFT(s, {k})"), &|s, _| cut(s, 0, k));
        check(&format!("RIGHT(s, {k})"), &|s, _| cut(s, units(s).saturating_sub(k), k));
        check(&format!("SUBSTRING(s, {n}, {k})"), &|s, _| cut(s, n - 1, k));
        check(&format!("REPLICATE(t, {})", k * 3), &|_, t| t.repeat(k * 3));
        check(&format!("FINDSTRING(s, t, {n})"), &position);
        check(&format!("FINDSTRING(s, \"{}\", {n})", others[0]), &|s, _| position(s, &others[0]));
        check("REPLACE(s, t, \"<é>\")", &|s, t| if t.is_empty() { s.into() } else { s.replace(t, "<é>") });
        check("REPLACE(s, \"a \", t)", &|s, t| s.replace("a ", t));
        check(&format!("TOKEN(s, t, {n})"), &|s, t| tokens(s, t).get(n - 1).cloned().unwrap_or_default());
        check("REPLACE(s, \",\", \".\")", &|s, _| s.replace(',', "."));
        check("TOKENCOUNT(s, \", \")", &|s, _| tokens(s, ", ").len().to_string());
        check("TOKENCOUNT(s, \"é,\")", &|s, _| tokens(s, "é,").len().to_string());
        check("CODEPOINT(s)", &|s, _| s.encode_utf16().next().map_or("NULL".into(), |unit| unit.to_string()));
        check("TOKENCOUNT(s, t)", &|s, t| tokens(s, t).len().to_string());
        check("s + t == t + s ? 1 : 0", &|s, t| u8::from(format!("{s}{t}") == format!("{t}{s}")).to_string());
        check("t != \"a\" ? 1 : 0", &|_, t| u8::from(t != "a").to_string());
    }
}

#[test]
fn results_have_the_lengths_that_ssis_computed() {
    let (short, any) = (Column::null(DataType::WStr { length: 10 }, 1), Column::null(DataType::STRING, 1));
    let table = Table::new([("s", short), ("any", any)]);
    for (source, length) in [
        ("s + \"abc\"", 13),
        ("ISNULL(s) ? \"abc\" : s", 10),
        ("LEFT(s, 3)", 3),
        ("SUBSTRING(s, 2, 50)", 50),
        ("UPPER(s)", 10),
        ("REPLICATE(s, 2)", 20),
        ("any + s", DataType::UNLIMITED),
        ("REPLACE(s, \"ab\", any)", DataType::UNLIMITED),
    ] {
        assert_eq!(table.compile(source).unwrap().data_type(), DataType::WStr { length }, "{source}");
    }
}

#[test]
fn a_replacement_for_null_is_not_cut() {
    let table = Table::new([("s", column(DataType::WStr { length: 2 }, &["ab", "NULL"]))]);
    assert_eq!(table.show("REPLACENULL(s, \"unknown\")"), ["ab", "unknown"]);
    assert_eq!(table.show("TOKENCOUNT(s, \",\")"), ["1", "0"]);
}

#[test]
fn case_changes_character_for_character() {
    assert_eq!(eval("UPPER(\"straße ɐ\")"), "STRAßE Ɐ");
}

#[test]
fn text_has_the_order_of_its_locale() {
    assert_eq!(eval("\"a\" < \"B\""), "True");
}

#[test]
fn text_beyond_the_limit_fails_its_row() {
    let table = Table::new([("n", column(DataType::I8, &["2", "9223372036854775807", "600000000"]))]);
    assert_eq!(table.show("REPLICATE(\"ab\", n)"), ["abab", "NULL bad-argument", "NULL bad-argument"]);
    assert_eq!(table.show("REPLICATE(\"\", n)"), ["", "", ""]);
    let squared = "REPLACE(REPLICATE(\"a\", n > 2 ? 40000 : 1), \"a\", REPLICATE(\"b\", n > 2 ? 40000 : 1))";
    assert_eq!(table.show(squared), ["b", "NULL bad-argument", "NULL bad-argument"]);
}

#[test]
fn a_long_constant_in_a_branch_costs_only_the_rows_that_take_it() {
    let table = Table::new([("n", Column::new(DataType::I4, (0..5000).collect::<Vec<i64>>()))]);
    let lengths = table.show("LEN(n == 1 ? REPLICATE(\"a\", 1000000) : n == 2 ? NULL(DT_WSTR, 1) : \"bc\")");
    assert_eq!(lengths[..4], ["2", "1000000", "NULL", "2"]);
}

//! What parses, what is refused and how, and the limits.

use proptest::prelude::*;
use proptest::sample::select;
use rowmill_expr::{Assignment, Expression};
use rowmill_types::{CodePage, ColumnId, DataType};

use crate::{Table, column, eval, seeded};

fn table() -> Table {
    let narrow = DataType::Str { length: 9, code_page: CodePage::WINDOWS_1252 };
    let int = |value| column(DataType::I4, &[value]);
    Table::new([("n", int("7")), ("Name (short)", column(narrow, &["abcdef"])), ("DT_SOLD", int("2"))])
}

#[test]
fn columns_and_functions_are_read_as_packages_save_them() {
    assert_eq!(table().show("[SUBSTRING](#1,1,4)"), ["abcd"]);
    assert_eq!(table().show("[ISNULL]([GETDATE]())"), ["False"]);
    assert_eq!(table().show("[Read it].[n]\r\n\t+ (DT_SOLD) - 1"), ["8"]);
    assert_eq!(table().compile("DT_SOLD + n * #2").unwrap().columns(), [ColumnId(2), ColumnId(0)]);
    assert_eq!(table().compile("[Name (short)]").unwrap().data_type(), DataType::WStr { length: 9 });
    assert_eq!(eval(r#""\xD83D\xDE00""#), "😀");
    assert_eq!(eval("0x1E+1"), "31");
    assert_eq!(eval("6. + 1"), "7");
}

#[test]
fn a_mistake_has_a_code_a_part_and_a_remedy() {
    for (source, code, part, help) in [
        ("1 + SUBSTRNG(\"a\", 1, 1)", "unknown-function", "SUBSTRNG", "did you mean `SUBSTRING`?"),
        ("DATEPART(\"mnth\", GETDATE())", "unknown-date-part", "\"mnth\"", "did you mean `month`?"),
        ("(DT_WSTRR, 5)n", "unknown-type", "DT_WSTRR", "did you mean `DT_WSTR`?"),
        ("1 + DT_SOLT", "unknown-column", "DT_SOLT", "did you mean `DT_SOLD`?"),
        ("LEFT(\"a\") + 1", "argument-count", "LEFT(\"a\")", "write LEFT(text, count)"),
        ("\"é\" + (n + 1) * 2", "type", "(n + 1) * 2", "with a cast"),
        ("(DT_STR, 5, 1251)#1 + \"\"", "type", "(DT_STR, 5, 1251)#1", "DT_WSTR"),
        ("n = 1", "syntax", "=", "`==`"),
        ("n == NULL", "syntax", "NULL", "ISNULL"),
        ("\"C:\\élan\"", "syntax", "\\é", r"`\\`"),
        ("n + 3000000000", "overflow", "3000000000", "suffix L"),
    ] {
        let mistake = table().compile(source).unwrap_err();
        assert_eq!((mistake.problem.code, &source[mistake.part.clone()]), (code, part));
        assert!(mistake.problem.help.as_ref().is_some_and(|given| given.contains(help)), "{}", mistake.problem);
    }
    for source in
        ["", "1.2.3", "1e", "0x", "5uu", "1.5u", "1e999", "[n", "#", "@", "@[n", "\"\\xD800\"", "n n", "n ? 1"]
    {
        assert!(table().compile(source).is_err(), "{source}");
    }
}

#[test]
fn assignments_are_split() {
    let split = |source: &'static str| Assignment::split(source).map(|it| (it.namespace, it.name, &source[it.value]));
    assert_eq!(split("@i=@i+1"), Some((None, "i".into(), "@i+1")));
    assert_eq!(split(" @[User::A b] := 1 == 2"), Some((Some("User".into()), "A b".into(), "1 == 2")));
    for source in ["@i == 1", "@i <= 1", "@i", "i = 1", "\"@i = 1\"", ""] {
        assert_eq!(split(source), None, "{source}");
    }
}

#[test]
fn long_chains_work_and_deep_nesting_is_refused_on_a_small_stack() {
    fn is_shared<T: Send + Sync>() {}
    is_shared::<Expression>();
    let checks = || {
        assert_eq!(table().show(&format!("0{}", " + n".repeat(20_000))), ["140000"]);
        let cases: String = (0..5000).rev().map(|case| format!("n == {case} ? {} : ", 2 * case)).collect();
        assert_eq!(table().show(&format!("{cases} -1")), ["14"]);
        assert_eq!(table().show(&format!("{}n", "-(DT_I8)".repeat(10_000))), ["7"]);
        for (open, close) in [("(", ")"), ("ABS(", ")"), ("n > 0 ? ", " : 0"), ("0 - 1 * -(", ")")] {
            let nested = |depth| format!("{}n{}", open.repeat(depth), close.repeat(depth));
            assert_eq!(table().show(&nested(200)), ["7"]);
            assert_eq!(table().compile(&nested(50_000)).unwrap_err().problem.code, "limit");
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(checks).unwrap().join().unwrap();
}

const PIECES: &[&str] = &[
    "n",
    "#1",
    "1",
    "0",
    "2.5",
    "1e",
    "0x",
    "U",
    "\"a\"",
    "\"dd\"",
    "\"",
    "\\",
    "\\x00",
    "é",
    "(",
    ")",
    ")",
    ",",
    ",",
    "?",
    ":",
    "+",
    "-",
    "/",
    "<",
    "==",
    "&&",
    "!",
    "~",
    ".",
    "[",
    "]",
    "@",
    "::",
    " ",
    "NULL(",
    "(DT_WSTR,",
    "(DT_I1)",
    "DT_NULL",
    "DT_BYTES",
    "LEN(",
    "LEFT(",
    "DATEADD(",
    "GETDATE()",
    "TRUE",
];

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn no_source_panics(pieces in prop::collection::vec(select(PIECES), 0..9), stray in prop::option::weighted(0.2, any::<char>())) {
        let source: String = pieces.concat().chars().chain(stray).collect();
        Assignment::split(&source);
        let table = Table::new([("n", column(DataType::I4, &["7"])), ("s", rowmill_types::Column::text("a"))]);
        match table.compile(&source) {
            Ok(expression) => drop(table.run(&expression, 1)),
            Err(mistake) => prop_assert!(source.get(mistake.part).is_some()),
        }
    }
}

#[test]
fn every_operator_and_function_takes_or_refuses_every_type() {
    let sizes = rowmill_types::Sizes { length: 5, precision: 20, scale: 3, code_page: 0 };
    let types: Vec<_> = DataType::names().filter_map(|name| DataType::named(name)?.sized(sizes).ok()).collect();
    let forms = "a + b;a / b;a % b;a | b;a == b;a < b;a && b;-a;~a;a == a ? a : b;REPLACENULL(a, b);ROUND(a, b);LEN(a);\
        POWER(a, b);LEFT(a, b);REPLICATE(a, b);TOKEN(a, a, b);FINDSTRING(a, b, 1);DATEADD(\"m\", a, b);HEX(a);SIGN(a);\
        DATEDIFF(\"n\", a, b);CEILING(a);UPPER(a);(DT_WSTR, b)a;DATEPART(a, b);ISNULL(a)";
    for (&a, &b) in types.iter().flat_map(|a| types.iter().map(move |b| (a, b))) {
        let zeros = |data_type| rowmill_types::Column::zeros(data_type, 2);
        let table = Table::new([("a", zeros(a)), ("b", zeros(b))]);
        forms.split(';').filter_map(|form| table.compile(form).ok()).for_each(|compiled| drop(table.run(&compiled, 2)));
    }
}

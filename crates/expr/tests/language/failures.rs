//! Which rows fail, and when a failure stops compilation.

use rowmill_types::DataType::{self, Bool, I4};

use crate::{Table, column, eval};

const FAILED: &str = "NULL division-by-zero";

fn table() -> Table {
    Table::new([("n", column(I4, &["0", "2", "NULL"])), ("User::zero", column(I4, &["0"]))])
}

#[test]
fn a_branch_that_is_not_taken_does_not_fail() {
    assert_eq!(table().show("n == 0 ? -1 : 4 / n"), ["-1", "2", "NULL"]);
    assert_eq!(table().show("n == 2 ? 1 / 0 : 7"), ["7", FAILED, "NULL"]);
    assert_eq!(table().show("n != 0 && 4 / n == 2"), ["False", "True", "NULL"]);
    assert_eq!(table().show("n == 0 || 4 / n == 1"), ["True", "False", "NULL"]);
    assert_eq!(table().show("REPLACENULL(n, 1 / 0)"), ["0", "2", FAILED]);
    assert_eq!(eval("FALSE ? 1 / 0 : 2"), "2");
}

#[test]
fn nothing_hides_a_failure() {
    assert_eq!(table().show("ISNULL(4 / n)"), [FAILED, "False", "True"]);
    assert_eq!(table().show("REPLACENULL(4 / n, 9)"), [FAILED, "2", "9"]);
    assert_eq!(table().show("4 / n == 2 && FALSE"), [FAILED, "False", "False"]);
    assert_eq!(table().show("TOKENCOUNT(HEX(4 / n), \",\")"), [FAILED, "1", "0"]);
}

#[test]
fn a_row_has_one_error_after_its_truncations() {
    assert_eq!(table().show("4 / n + 6 / n"), [FAILED, "5", "NULL"]);
    let shown = table().show("LEN((DT_WSTR, 2)\"abc\") / n");
    assert_eq!(shown, ["NULL truncation division-by-zero", "1 truncation", "NULL truncation"]);
}

#[test]
fn only_a_sure_failure_of_literals_is_a_mistake() {
    for source in ["1 / 0", "n + 1 / 0", "ISNULL(1 / 0)", "1 / 0 > 1 ? n : n", "TRUE ? 1 / 0 : n", "@zero * (1 / 0)"] {
        let mistake = table().compile(source).unwrap_err();
        assert_eq!((mistake.problem.code, &source[mistake.part]), ("division-by-zero", "1 / 0"));
    }
    assert_eq!(table().show("1 / @zero"), [FAILED; 3]);
    assert_eq!(table().show("@zero == 1 ? 1 / 0 : 5"), ["5"; 3]);
    assert_eq!(table().show("n / 0"), [FAILED, FAILED, "NULL"]);
    assert_eq!(eval("(DT_WSTR, 2)\"abc\""), "ab truncation");
}

#[test]
fn logic_has_three_values() {
    let (t, f, n) = ("True", "False", "NULL");
    let table = Table::new([
        ("a", column(Bool, &[t, t, t, f, f, f, n, n, n])),
        ("b", column(Bool, &[f, t, n, f, t, n, f, t, n])),
    ]);
    assert_eq!(table.show("a && b"), [f, t, n, f, f, f, f, n, n]);
    assert_eq!(table.show("a || b"), [t, t, t, f, t, n, n, t, n]);
    assert_eq!(table.show("a ? b : !b"), [f, t, n, t, f, n, n, n, n]);
}

#[test]
fn functions_refuse_what_has_no_result() {
    let table = Table::new([("x", column(DataType::R8, &["0"])), ("d", column(DataType::DbDate, &["9999-12-31"]))]);
    for source in ["LN(x)", "SQRT(x - 1)", "POWER(x, -1)", "POWER(x - 8, 0.5)", "DATEADD(\"d\", 1, d)"] {
        assert_eq!(table.show(source), ["NULL bad-argument"], "{source}");
    }
    for source in ["EXP(x + 1000)", "(DT_R4)(x + 1E38) * 9F", "DATEDIFF(\"s\", (DT_DBDATE)\"2000-01-01\", d)"] {
        assert_eq!(table.show(source), ["NULL overflow"], "{source}");
    }
}

//! Generated expressions give the same in a column as row by row, and the same again when they are folded.

use proptest::prelude::*;
use proptest::sample::select;
use rowmill_types::DataType::{self, *};
use rowmill_types::{Cast, CodePage, Conventions};

use crate::{Table, column, outcome, seeded};

const ROWS: u32 = 6;

fn table() -> Table {
    let (first, last) = ("0001-01-01", "9999-12-31");
    let narrow = Str { length: 6, code_page: CodePage::WINDOWS_1252 };
    Table::new([
        ("i", column(I4, &["0", "2", "NULL", "-1", "2147483647", "3"])),
        ("j", column(I8, &["1", "NULL", "0", "-9223372036854775808", "5", "2"])),
        ("n", column(Numeric { precision: 7, scale: 2 }, &["1.25", "0", "-99999.99", "NULL", "2.50", "7"])),
        ("w", column(Numeric { precision: 38, scale: 30 }, &["99999999.5", "NULL", "0", "-1", "0.001", "3"])),
        ("r", column(R8, &["1e308", "0", "-2.5", "0.1", "NULL", "4"])),
        ("s", column(WStr { length: 12 }, &[" é😀ɐ a ", "", "12", "NULL", "a,b,,a", "2020-02-29"])),
        ("t", column(narrow, &["a", "NULL", " 7 ", "A,", "", "ÿ"])),
        ("d", column(DbDate, &[first, last, "NULL", "2020-01-31", "1969-12-31", "1900-03-01"])),
        ("m", column(DbTimestamp2 { scale: 7 }, &[last, "NULL", first, "2020-01-31 23:59:59.9999999", last, first])),
        ("b", column(Bool, &["True", "False", "NULL", "True", "NULL", "False"])),
    ])
}

/// In a form, a capital after `$` stands for an integer, a number, text, a date, a Boolean or a date part.
/// The forms before the first with a `$` end the recursion. `§` marks a name as a column or a variable.
fn forms(kind: char) -> &'static [&'static str] {
    match kind {
        'I' => &[
            "§i",
            "§j",
            "1",
            "2",
            "0",
            "($I + $I)",
            "($I - $I)",
            "($I * $I)",
            "($I / $I)",
            "($I % $I)",
            "-$I",
            "~$I",
            "($I ^ $I)",
            "LEN($T)",
            "(DT_I4)$T",
            "(DT_I2)$N",
            "FINDSTRING($T, $T, $I)",
            "TOKENCOUNT($T, $T)",
            "SIGN($N)",
            "CODEPOINT($T) * 1",
            "DATEPART($P, $D)",
            "DATEDIFF($P, $D, $D)",
            "($B ? $I : $I)",
            "REPLACENULL($I, $N)",
            "COALESCE($I, $I, $I)",
            "NULLIF($I, $N)",
        ],
        'N' => &[
            "§n",
            "§w",
            "§r",
            "§i",
            "0.5",
            "($N + $N)",
            "($N - $I)",
            "($N * $N)",
            "($N / $N)",
            "ABS($N)",
            "CEILING($N)",
            "FLOOR($N)",
            "ROUND($N, $I)",
            "SQRT($N)",
            "LN($N)",
            "POWER($N, $N)",
            "(DT_CY)$N",
            "(DT_R4)$N",
            "($B ? $N : $N)",
        ],
        'T' => &[
            "§s",
            "§t",
            "\"a\"",
            "\",\"",
            "($T + $T)",
            "TRIM($T)",
            "LTRIM($T)",
            "UPPER($T)",
            "LOWER($T)",
            "REVERSE($T)",
            "LEFT($T, $I)",
            "RIGHT($T, $I)",
            "SUBSTRING($T, $I, $I)",
            "REPLACE($T, $T, $T)",
            "TOKEN($T, $T, $I)",
            "HEX($I)",
            "REPLICATE($T, $I % 20)",
            "(DT_WSTR, 3)$T",
            "(DT_STR, 5, 1252)$T",
            "(DT_WSTR, 30)$N",
            "($B ? $T : $T)",
            "REPLACENULL($T, $T)",
            "COALESCE($T, $T)",
            "NULLIF($T, $T)",
            "SPLITPART($T, $T, $I)",
            "LPAD($T, $I % 20, $T)",
            "RPAD($T, 7)",
            "MD5($T)",
            "SHA1($N, $T, $D, $B)",
            "FORMATDATE($D, \"ddd d MMMM yyyy H:mm:ss.FFF\")",
            "REGEXEXTRACT($T, \"(.)a|(2)\", 2)",
            "REGEXREPLACE($T, \"a*\", $T)",
        ],
        'D' => &[
            "§d",
            "§m",
            "DATEADD($P, $I, $D)",
            "(DT_DBDATE)$D",
            "(DT_DATE)$T",
            "(DT_DBTIMESTAMPOFFSET, 2)$D",
            "($B ? $D : $D)",
            "COALESCE($D, $D)",
            "PARSEDATE($T, \"yyyy-MM-dd\")",
        ],
        'B' => &[
            "§b",
            "TRUE",
            "($B && $B)",
            "($B || $B)",
            "!$B",
            "ISNULL($N)",
            "ISNULL($T)",
            "($N < $N)",
            "($T == $T)",
            "($T >= $T)",
            "($D > $D)",
            "REGEXMATCH($T, \"^.?a\")",
        ],
        _ => &["\"yy\"", "\"q\"", "\"m\"", "\"dy\"", "\"d\"", "\"wk\"", "\"dw\"", "\"hh\"", "\"n\"", "\"s\"", "\"ms\""],
    }
}

fn generate(kind: char, depth: usize, choices: &mut impl Iterator<Item = usize>) -> String {
    let forms: Vec<_> = forms(kind).iter().filter(|form| depth > 0 || !form.contains('$')).collect();
    let mut pieces = forms[choices.next().unwrap_or_default() % forms.len()].split('$');
    let head = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(head, |text, piece| text + &generate(piece.as_bytes()[0].into(), depth - 1, choices) + &piece[1..])
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_column_gives_what_each_row_gives_alone(
        kind in select(&['I', 'N', 'T', 'D', 'B']),
        depth in 1..=3_usize,
        choices in prop::collection::vec(0..10_000_usize, 40),
    ) {
        let marked = generate(kind, depth, &mut choices.into_iter());
        let (table, source) = (table(), marked.replace('§', ""));
        let expression = match table.compile(&source) {
            Ok(expression) => expression,
            Err(mistake) => {
                let of_literals = ["division-by-zero", "bad-argument", "conversion", "overflow"];
                prop_assert!(of_literals.contains(&mistake.problem.code), "{source}: {}", mistake.problem);
                return Ok(());
            }
        };
        let whole = table.run(&expression, ROWS as usize);
        prop_assert!(whole.failures.iter().all(|f| f.fault.is_truncation() || whole.column.is_null(f.row as usize)));
        if whole.column.data_type().is_text() {
            let unlimited = whole.column.retyped(DataType::STRING);
            let fitted = Cast::new(whole.column.data_type(), Conventions::SSIS).apply(&unlimited);
            prop_assert!(fitted.failures.is_empty(), "{source} exceeds {}", expression.data_type());
        }
        // A step that has failed leaves out the rows of untaken branches from then on.
        let again = table.run(&expression, ROWS as usize);
        for row in 0..ROWS {
            prop_assert_eq!(outcome(&again, row as usize), outcome(&whole, row as usize), "row {} of {}", row, source);
            let (mut alone, want) = (table.take(&[row]), outcome(&whole, row as usize));
            prop_assert_eq!(&outcome(&alone.run(&expression, 1), 0), &want, "row {} of {}", row, source);
            alone.values.iter_mut().for_each(|(name, _)| name.insert_str(0, "User::"));
            prop_assert_eq!(&alone.show(&marked.replace('§', "@"))[0], &want, "row {} of {}, folded", row, source);
        }
    }
}

//! Text into values.

use proptest::prelude::*;
use proptest::sample::select;
use rowmill_types::DataType::{self, *};
use rowmill_types::calendar::SECOND;
use rowmill_types::{Blank, Cast, Column, Span, Texts};

use crate::support::*;

const INVALID: &str = "!conversion";
const OVERFLOW: &str = "!overflow";
const WHICH_NUMBER: &str = "!ambiguous-number";
const WHICH_DATE: &str = "!ambiguous-date";

fn all_give(cast: Cast, texts: &[&str], expected: &str) {
    texts.iter().for_each(|text| reads(cast, &[(text, expected)]));
}

fn fast(to: DataType) -> Cast {
    Cast { fast_parse: true, ..Cast::new(to, ssis_in("de-DE")) }
}

#[test]
fn integers() {
    let cast = Cast::new(I4, SSIS);
    all_give(cast, &["1200", " +1200 ", "1,200", "$1,200.00", "1.2e3", "12000E-1", "001200", "1200+", "1200."], "1200");
    all_give(cast, &["-5", "5-", "(5)", "($5)", "-$5", "$-5", "- 5"], "-5");
    all_give(cast, &["", " ", "-", ".", "1.5", "1e-1", "--5", "(5", "-5-", "1 2", "1e", "$5$", "٣", "1\0"], INVALID);
    all_give(cast, &["2147483648", "-2147483649", "1e10", "1e999999999999", &"9".repeat(60)], OVERFLOW);
    reads(Cast::new(UI8, SSIS), &[("18446744073709551615", "18446744073709551615"), ("-1", OVERFLOW), ("-0", "0")]);
}

#[test]
fn marks_follow_the_locale() {
    let money = |conventions| Cast::new(numeric(10, 2), conventions);
    reads(
        money(ssis_in("de-DE")),
        &[("1.234,56", "1234.56"), ("-0,50", "-0.50"), ("1.200", "1200.00"), ("5 €", "5.00")],
    );
    all_give(money(ssis_in("de-DE")), &["1.5", "1,234.56", "0.123"], WHICH_NUMBER);
    all_give(money(ssis_in("fr-FR")), &["1 234,5", "1\u{a0}234,5", "1\u{202f}234,50 €"], "1234.50");
    all_give(money(ssis_in("de-CH")), &["1'234.5", "1’234.5"], "1234.50");
    reads(money(ssis_in("en-IN")), &[("12,34,567.5", "1234567.50")]);
    all_give(money(SSIS), &["1,5", "1,23", "0,123", "1234,567", "1.234,5", "1.234.567", "$1,5"], WHICH_NUMBER);
    all_give(money(CONVENTIONAL), &["1,234", "1,5", "1,234.5"], WHICH_NUMBER);
    for conventions in [SSIS, CONVENTIONAL, ssis_in("de-DE")] {
        all_give(money(conventions), &["1,2,3", "12.3.4", "1,2.3", "1,,2", ",", "1-2"], INVALID);
    }
}

#[test]
fn decimals_keep_every_digit_and_lose_scale_by_convention() {
    let long = "123456789012345.6789012345678";
    reads(Cast::new(numeric(28, 13), SSIS), &[(long, long), ("1234567890123456", OVERFLOW)]);
    reads(Cast::new(numeric(19, 2), SSIS), &[("12.3456789", "12.34"), ("-.009", "0.00")]);
    reads(Cast::new(numeric(4, 2), CONVENTIONAL), &[("12.345", "12.35"), ("-.005", "-0.01"), ("99.995", OVERFLOW)]);
    let (least, beyond) = ("-922337203685477.5808", "922337203685477.5808");
    reads(Cast::new(Cy, SSIS), &[(least, least), (beyond, OVERFLOW)]);
    let (most, beyond) = ("79228162514264337593543950335", "79228162514264337593543950336");
    reads(Cast::new(Decimal { scale: 0 }, SSIS), &[(most, most), (beyond, OVERFLOW)]);
}

#[test]
fn floats_booleans_guids_and_bytes() {
    reads(Cast::new(R8, SSIS), &[("1,000.5", "1000.5"), ("(2e-1)", "-0.2"), ("1e309", OVERFLOW), (" 1e-999", "0")]);
    reads(Cast::new(R8, SSIS), &[(&format!("$0.{}25e101", "0".repeat(100)), "2.5")]);
    all_give(Cast::new(R8, SSIS), &["NaN", "inf", "-Infinity", "0x10", ""], INVALID);
    reads(Cast::new(R4, SSIS), &[("3.5e38", OVERFLOW), ("0.1", "0.1")]);
    all_give(Cast::new(Bool, SSIS), &["true", " TRUE ", "1", "-1", "0.5"], "True");
    reads(Cast::new(Bool, SSIS), &[("False", "False"), ("0.0", "False"), ("yes", INVALID)]);
    let guid = "{00027A8C-C2F8-4A31-ABA8-8A203638B8F1}";
    reads(Cast::new(Guid, SSIS), &[(guid, guid), (&guid[1..37].to_lowercase(), guid), (&guid[1..], INVALID)]);
    let bytes = Cast::new(Bytes { length: 2 }, SSIS);
    reads(bytes, &[("0x7aF0", "7AF0"), ("7AF", INVALID), ("7AZZ", INVALID), ("7AF076", "7AF0!truncation")]);
}

#[test]
fn blanks() {
    let cast = |to, blank| Cast { blank, ..Cast::new(to, SSIS) };
    for (to, zero) in [(I4, "0"), (Cy, "0.0000"), (R8, "0"), (Bool, "False"), (DbDate, "1899-12-30")] {
        reads(cast(to, Blank::Zero), &[("", zero), (" ", INVALID)]);
        all_give(cast(to, Blank::Null), &["", "  "], "NULL");
        all_give(cast(to, Blank::Invalid), &["", "  "], INVALID);
    }
}

#[test]
fn dates_follow_the_locale() {
    let date = |conventions| Cast::new(DbDate, conventions);
    let american = [("03/04/2026", "2026-03-04"), ("13/04/2026", WHICH_DATE), ("04/13/2026", "2026-04-13")];
    reads(date(SSIS), &american);
    reads(date(SSIS), &[("1/2/29", "2029-01-02"), ("1/2/30", "1930-01-02"), ("March 2026", "2026-03-01")]);
    reads(date(ssis_in("en-GB")), &[("03/04/2026", "2026-04-03"), ("04/13/2026", WHICH_DATE)]);
    reads(date(ssis_in("ja-JP")), &[("26/03/04", "2026-03-04"), ("03/04/2026", WHICH_DATE)]);
    all_give(date(CONVENTIONAL), &["03/04/2026", "26-03-04", "13.04.2026"], WHICH_DATE);
    for conventions in [SSIS, CONVENTIONAL, ssis_in("de-DE"), ssis_in("fi-FI")] {
        let same =
            ["2026-03-14", "2026/3/14", "20260314", "14-Mar-2026", "Saturday, March 14, 2026", "2026-03-14 9:30"];
        all_give(date(conventions), &same, "2026-03-14");
        let wrong =
            ["31/02/2026", "2026-02-29", "0000-01-01", "2026-01-", "2026", "12:30", "14 Ju 2026", "2026-03-14x"];
        all_give(date(conventions), &wrong, INVALID);
    }
    let failure = date(SSIS).value("13/04/2026", "Sold").unwrap_err();
    assert!(failure.contains("13/04/2026") && failure.contains("en-US"), "{failure}");
}

#[test]
fn times() {
    let stamp = Cast::new(DbTimestamp, SSIS);
    let same = [
        "3/14/2026 1:05:09 PM",
        "3/14/2026 1:05:09\u{202f}p. m.",
        "2026-03-14T13:05:09Z",
        "2026-03-14 15:05:09 +02:00",
    ];
    all_give(stamp, &same, "2026-03-14 13:05:09");
    reads(stamp, &[("1/1/2026 12:00 AM", "2026-01-01 00:00:00"), ("1/1/2026 12 PM", "2026-01-01 12:00:00")]);
    reads(stamp, &[("0001-01-01", "0001-01-01 00:00:00"), ("0001-01-01 00:00 +01:00", OVERFLOW)]);
    reads(stamp, &[("9999-12-31 23:59:59.9999", "9999-12-31 23:59:59.999!truncation")]);
    all_give(
        stamp,
        &["2026-03-14 24:00:00", "2026-03-14 13:00 PM", "2026-03-14 10:60", "2026-03-14 10:00:00."],
        INVALID,
    );
    reads(
        Cast::new(DbTime, SSIS),
        &[("1:05 pm", "13:05:00"), ("10:00:00.5", "10:00:00!truncation"), ("1/1/26", INVALID)],
    );
    reads(Cast::new(DbTime2 { scale: 7 }, SSIS), &[("10:00:00.12345678", "10:00:00.1234567!truncation")]);
    reads(
        Cast::new(FileTime, SSIS),
        &[("2026-03-14 10:00:00:250", "2026-03-14 10:00:00.25"), ("1600-12-31", OVERFLOW)],
    );
    reads(Cast::new(Date, SSIS), &[("1:05 PM", "1899-12-30 13:05:00")]);
    let zoned = "2026-03-14 10:00:00 -14:00";
    reads(Cast::new(DbTimestampOffset { scale: 0 }, SSIS), &[(zoned, zoned), ("2026-03-14 10:00:00 +14:01", INVALID)]);
}

#[test]
fn fast_parse() {
    for to in [I4, UI8] {
        reads(fast(to), &[(" \t+12 \t", "12"), ("   ", "0")]);
        all_give(fast(to), &["$1", "0x1", "1e1", "1\r", "1\n", "\u{a0}1", "1,", "1.000", "+", "1-"], INVALID);
    }
    reads(fast(DbDate), &[(" 20260314", "2026-03-14"), ("2026-03", "2026-03-01"), ("2026", "2026-01-01")]);
    all_give(fast(DbDate), &["14.03.2026", "14 Mar 2026", "2026-073", "2026-W11-6", "260311", "2026-0314"], INVALID);
    all_give(
        fast(DbTime),
        &["124500", "12:45:00", "1245", "12:45", "12.750", "12:45,0", "12:45Z", "1245+0530"],
        "12:45:00",
    );
    reads(fast(DbTime), &[("12", "12:00:00"), ("24:00:00", "00:00:00"), ("10:00:60", "10:01:00")]);
    all_give(fast(DbTime), &["1:00 PM", "24:00:01", "12:45 +01"], INVALID);
    reads(fast(DbTimestamp), &[("2026-03-14T10:30-05", "2026-03-14 10:30:00"), ("20260314", "2026-03-14 00:00:00")]);
    all_give(fast(DbTimestamp), &["2026-03-14 10:30:00", "2026-03-14t10:30:00", "2026/2027"], INVALID);
    let zoned = [("2026-03-14T10:30-05", "2026-03-14 10:30:00 -05:00"), ("9999-12-31T24:00+01", OVERFLOW)];
    reads(fast(DbTimestampOffset { scale: 0 }), &zoned);
}

/// Spellings that the word-at-a-time kernels take, with at most one character changed, added or removed.
fn nearly_plain() -> impl Strategy<Value = String> {
    let plain = prop_oneof![
        "-?[0-9]{0,26}",
        "-?[0-9]{0,10}[.,][0-9]{0,9}",
        "[0-9]{0,5}[.,][0-9]{2}",
        "[0-9]{4}-[01][0-9]-[0-3][0-9]([ T][0-2][0-9]:[0-6][0-9]:[0-6][0-9](\\.[0-9]{0,8})?)?",
    ];
    (plain, prop::option::weighted(0.3, (0..28_usize, 0..2_usize, "[-+./:,0Té\\x00\\x7f]?"))).prop_map(
        |(mut text, edit)| {
            if let Some((at, removed, added)) = edit.filter(|edit| edit.0 < text.len()) {
                text.replace_range(at..at + removed, &added);
            }
            text
        },
    )
}

proptest! {
    #![proptest_config(seeded(400))]

    /// A leading tab sends a value past the quick kernels to the full rules.
    #[test]
    fn quick_kernels_agree_with_the_full_rules(
        texts in prop::collection::vec((nearly_plain(), "[-0-9.,: é]{0,12}"), 1..4),
        padding in prop_oneof![Just([0, 0]), [0..3_usize, 0..3_usize]],
        conventions in conventions(),
        fast_parse: bool,
    ) {
        let [before, after] = padding.map(|len| " ".repeat(len));
        let texts: Vec<_> = texts.into_iter().map(|(text, rest)| (format!("{before}{text}{after}"), rest)).collect();
        // Some kernels look back from the end of a value.
        let (mut bytes, mut spans) = (b"1.,-".repeat(9), Vec::new());
        for (text, after) in &texts {
            spans.push(Span::between(bytes.len(), bytes.len() + text.len()));
            bytes.extend(text.bytes().chain(after.bytes()));
        }
        let packed = Column::new(DataType::STRING, Texts::new(bytes, spans, false));
        let spaced = Column::new(DataType::STRING, Texts::from_iter(texts.iter().map(|text| format!("\t{}", text.0))));
        for to in types().into_iter().filter(|to| !to.is_text()) {
            let cast = Cast { fast_parse, blank: Blank::Null, ..Cast::new(to, conventions) };
            let (quick, full) = (cast.apply(&packed), cast.apply(&spaced));
            for row in 0..texts.len() {
                prop_assert_eq!(outcome(&quick, row), outcome(&full, row), "{}", to);
            }
        }
    }

    #[test]
    fn integers_agree_with_std(text in "[-+]?[0-9]{1,22}") {
        let number: i128 = text.parse().unwrap();
        for to in types().into_iter().filter(|to| to.is_integer()) {
            let (least, most) = to.range().unwrap();
            let expected = if (least..=most).contains(&number) { Cell::Exact(number) } else { Cell::Null };
            prop_assert_eq!(cells(&Cast::new(to, SSIS).apply(&Column::text(&text)).column), [expected]);
        }
    }

    #[test]
    fn floats_agree_with_std(
        text in "-?([0-9]{1,20}\\.[0-9]{0,50}(e-?[0-9]{1,3})?|[0-9]{1,8}\\.[0-9]{0,19})",
        locale in select(vec!["en-US", "de-DE"]),
    ) {
        let written = if locale == "de-DE" { text.replace('.', ",") } else { text.clone() };
        let written = Column::new(DataType::STRING, Texts::from_iter(["7".repeat(40), written])).take(&[1]);
        for (to, number) in [(R8, text.parse::<f64>().unwrap()), (R4, text.parse::<f32>().unwrap().into())] {
            let expected = if number.is_finite() { Cell::Float((number + 0.0).to_bits()) } else { Cell::Null };
            prop_assert_eq!(cells(&Cast::new(to, ssis_in(locale)).apply(&written).column), [expected]);
        }
    }

    /// Nineteen digits of the number halfway between two floats are as near a tie as the quick kernel gets.
    #[test]
    fn floats_near_a_tie_agree_with_std(singles in prop::collection::vec(1e-3..1e8_f32, 30), digits in 0..20_usize) {
        let ties = singles.iter().map(|&single| f64::from(single).midpoint(single.next_up().into()));
        let wide = |tie: f64| {
            let digits = |number: f64| format!("{number:.19}").replace('.', "").parse::<u128>().unwrap();
            let text = format!("{:020}", digits(tie).midpoint(digits(tie.next_up())));
            format!("{}.{}", &text[..text.len() - 19], &text[text.len() - 19..])[..20].to_owned()
        };
        let texts: Vec<_> = ties.flat_map(|tie| [format!("{:.digits$}", -tie), wide(tie)]).collect();
        let column = Column::new(DataType::STRING, Texts::from_iter(&texts));
        let [double, single] = [R8, R4].map(|to| Cast::new(to, SSIS).apply(&column).clean().unwrap());
        for (row, text) in texts.iter().enumerate() {
            let read = [&double, &single].map(|column| column.slice::<f64>().unwrap()[row].to_bits());
            let expected = [text.parse::<f64>().unwrap(), text.parse::<f32>().unwrap().into()];
            prop_assert_eq!(read, expected.map(f64::to_bits), "{}", text);
        }
    }

    #[test]
    fn floats_at_a_tie_agree_with_std(half in 1_u128 << 52..1 << 53, places in 0..8_u32, shift in 0..20_u32) {
        let tie = ((2 * half + 1) * 5_u128.pow(places)) << shift;
        let texts = [tie - 1, tie, tie + 1].map(|units| {
            let mut text = units.to_string();
            text.insert(text.len() - places as usize, '.');
            text
        });
        let column = Column::new(DataType::STRING, Texts::from_iter(["7".repeat(40)].iter().chain(&texts)));
        let read = Cast::new(R8, SSIS).apply(&column).clean().unwrap();
        prop_assert_eq!(&read.slice::<f64>().unwrap()[1..], texts.map(|text| text.parse::<f64>().unwrap()));
    }

    #[test]
    fn timestamps_agree_with_jiff(seconds in -62_135_596_800..253_402_000_000_i64) {
        let time = jiff::Timestamp::from_second(seconds).unwrap();
        let formats = [
            ("en-US", "%-m/%-d/%Y %-I:%M:%S %p"),
            ("de-DE", "%d.%m.%Y %T"),
            ("neutral", "%FT%T"),
            ("en-GB", "%a %d %b %Y %T"),
        ];
        for (locale, format) in formats {
            let read = Cast::new(DbTimestamp, ssis_in(locale)).value(&time.strftime(format).to_string(), "x");
            prop_assert_eq!(cells(&read.unwrap()), [Cell::Exact((seconds * SECOND).into())]);
        }
    }

    #[test]
    fn any_text_gives_a_value_or_a_failure(
        texts in prop::collection::vec(prop_oneof![4 => soup(), 1 => any::<String>()], 0..12),
        conventions in conventions(),
        fast_parse: bool,
    ) {
        let column = Column::new(DataType::STRING, Texts::from_iter(&texts));
        for to in types() {
            let computed = Cast { fast_parse, ..Cast::new(to, conventions) }.apply(&column);
            for row in 0..texts.len() {
                let failed = computed.failures.iter().any(|failure| failure.row as usize == row);
                prop_assert!(failed || !computed.column.is_null(row), "{}", outcome(&computed, row));
            }
        }
    }
}

//! The order of text.

use proptest::prelude::*;
use proptest::sample::select;
use rowmill_types::{Case, Collator, Column, ComparisonFlags, Conventions, DataType, KeyEncoder, SortKey, Texts};

use crate::support::*;

const CASE: u32 = 0x1;
const MARKS: u32 = 0x2;
const SYMBOLS: u32 = 0x4;
const STRING_SORT: u32 = 0x1000;
const KANA: u32 = 0x1_0000;
const WIDTH: u32 = 0x2_0000;

fn collator(conventions: Conventions, bits: u32) -> Collator {
    Collator::new(conventions, ComparisonFlags::from_bits(bits))
}

fn key(collator: &Collator, text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut key = Vec::new();
    collator.write_key(text.as_ref(), &mut key);
    key
}

#[track_caller]
fn ascends(conventions: Conventions, bits: u32, texts: &[&str]) {
    let collator = collator(conventions, bits);
    for pair in texts.windows(2) {
        assert!(key(&collator, pair[0]) < key(&collator, pair[1]), "{pair:?}");
        assert!(collator.compare(pair[0].as_bytes(), pair[1].as_bytes()).is_lt(), "{pair:?}");
    }
}

#[test]
fn word_sort() {
    let singles: Vec<_> = "'- \t!\"#$%&()*,./:;?@[\\]^_`{|}~¿+<=>©€019aAáÁbBzZαя中".split_inclusive(|_| true).collect();
    ascends(SSIS, 0, &singles);
    ascends(SSIS, 0, &["", "c language", "c#", "c++", "c1", "cat"]);
    ascends(SSIS, 0, &["1", "10", "100", "1000", "1001", "101", "2"]);
    ascends(SSIS, 0, &["billet", "bills", "bill's", "cannot", "cant", "can't", "con", "coop", "co-op", "Coop", "cop"]);
    ascends(SSIS, STRING_SORT, &["bill's", "billet", "bills", "can't", "cannot", "cant", "co-op", "co op", "con"]);
    ascends(SSIS, 0, &["cote", "Cote", "coté", "côte", "Côte", "côté", "cote d", "côte d", "cotes"]);
    ascends(SSIS, 0, &["я", "я я", "яa", "яя", "я中"]);
    let (early, late) = (format!("{}-aa", "a".repeat(254)), format!("{}-a", "a".repeat(255)));
    ascends(SSIS, 0, &[&"a".repeat(256), &format!("{}-", "a".repeat(256)), &late, &early]);
}

#[test]
fn locales_have_their_own_alphabets() {
    ascends(ssis_in("de-DE"), 0, &["Apfel", "Äpfel", "Zug"]);
    ascends(ssis_in("sv-SE"), MARKS, &["a", "z", "å", "ä", "ö"]);
    ascends(ssis_in("da-DK"), 0, &["a", "A", "ab", "z", "æ", "aa"]);
    ascends(ssis_in("cs-CZ"), 0, &["c-h", "cz", "h", "ch", "i"]);
    ascends(ssis_in("es-ES"), 0, &["nz", "ña", "o"]);
    ascends(ssis_in("tr-TR"), 0, &["h", "ı", "I", "i", "İ", "j"]);
    ascends(ssis_in("ru-RU"), 0, &["z", "а", "Б", "я"]);
    let turkish = collator(ssis_in("tr-TR"), CASE);
    assert_eq!(key(&turkish, "DİYARBAKIR"), key(&turkish, "diyarbakır"));
}

#[test]
fn code_points() {
    ascends(CONVENTIONAL, 0, &["", "\0", "-", "B", "a", "a\0", "z", "é", "\u{ffff}", "😀"]);
    ascends(CONVENTIONAL, CASE, &["_", "a", "B", "z", "É"]);
    let binary = collator(CONVENTIONAL, 0);
    assert!(
        [&b"\xfd"[..], b"\xfd\xff", b"\xfe", b"\xfe\0", b"\xff"]
            .map(|bytes| key(&binary, bytes))
            .is_sorted_by(|a, b| a < b)
    );
}

#[test]
fn each_flag_ignores_its_own_difference_and_no_other() {
    let pairs = [
        (CASE, "Ab", "aB"),
        (CASE, "ÉΣ", "éς"),
        (MARKS, "Łódź", "Lodz"),
        (MARKS, "e\u{301}", "è"),
        (SYMBOLS, "a-b, c€", "abc"),
        (KANA, "ガな", "がナ"),
        (WIDTH, "Ａ！ｶﾞ", "A!ガ"),
    ];
    for conventions in [SSIS, CONVENTIONAL] {
        for (flag, left, right) in pairs {
            let all = CASE | MARKS | SYMBOLS | STRING_SORT | KANA | WIDTH;
            for bits in [0, flag, all, all ^ flag] {
                let collator = collator(conventions, bits);
                assert_eq!(key(&collator, left) == key(&collator, right), bits & flag != 0, "{left} with {bits:#x}");
            }
        }
    }
}

#[test]
fn every_character_changes_case_as_in_unicode_unless_it_becomes_several() {
    for c in '\0'..=char::MAX {
        let (mut lower, mut upper) = (c.to_lowercase(), c.to_uppercase());
        assert_eq!(Some(Case::Lower.of(c)), if lower.len() == 1 { lower.next() } else { Some(c) });
        assert_eq!(Some(Case::Upper.of(c)), if upper.len() == 1 { upper.next() } else { Some(c) });
    }
}

fn text() -> impl Strategy<Value = String> {
    let pieces = "a|A|a|c|h|I|i|ı|İ|1|-|'| |_|\0|\u{1}|é|e|e\u{301}|\u{301}|ß|ss|ø|o|å|я|\
                  Я|ａ|！|!|か|カ|ｶ|ー|中|\u{fffe}|\u{200b}|–|€";
    prop::collection::vec(select(pieces.split('|').collect::<Vec<_>>()), 0..4).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn keys_agree_with_compare_and_none_begins_another(
        texts in prop::collection::vec(prop_oneof![text(), "[aAb1 '_-]{0,9}"], 16),
        name in select(vec!["", "en-US", "cs-CZ", "da-DK", "tr-TR", "ja-JP", "zh-CN", "fr-CA", "th-TH"]),
        bits in prop_oneof![Just(0), any::<u32>()],
    ) {
        let collator = collator(if name.is_empty() { CONVENTIONAL } else { ssis_in(name) }, bits);
        let keys: Vec<_> = texts.iter().map(|text| key(&collator, text)).collect();
        for (left, left_key) in texts.iter().zip(&keys) {
            for (right, right_key) in texts.iter().zip(&keys) {
                prop_assert_eq!(collator.compare(left.as_bytes(), right.as_bytes()), left_key.cmp(right_key));
                prop_assert_eq!(left_key.starts_with(right_key), left_key == right_key);
                prop_assert!(bits != 0 || (left_key == right_key) == (left == right));
            }
        }
    }

    #[test]
    fn the_keys_of_rows_are_those_of_their_values_end_to_end(
        rows in prop_oneof![Just("[aAZ@\\[ \\x00\\x7f-]{0,70}"), Just("[aAéÉ😀 -]{0,30}")].prop_flat_map(|letters| {
            prop::collection::vec((any::<u8>(), prop::option::weighted(0.9, letters)), 0..9)
        }),
        bits in select(vec![0, CASE, MARKS, CASE | SYMBOLS]),
        word_sort: bool,
        descending: bool,
    ) {
        let conventions = if word_sort { SSIS } else { CONVENTIONAL };
        let numbers = Column::new(DataType::UI1, Vec::from_iter(rows.iter().map(|row| i64::from(row.0))));
        let texts: Texts = rows.iter().map(|row| row.1.as_deref().unwrap_or("hidden")).collect();
        let valid = rows.iter().map(|row| row.1.is_some()).collect();
        let texts = Column::new(DataType::STRING, texts).with_nulls(Some(valid));
        let columns = [numbers.clone(), texts.clone(), numbers.clone(), texts, numbers];
        let flags = ComparisonFlags::from_bits(bits);
        let order = columns.iter().map(|column| SortKey { column: column.data_type(), descending, flags });
        let (keys, collator) = (KeyEncoder::new(order, conventions).encode(&columns, rows.len()), collator(conventions, bits));
        for (row, (number, text)) in rows.iter().enumerate() {
            let text = text.as_ref().map_or(vec![0], |text| [vec![1], key(&collator, text)].concat());
            let whole = [&[1, *number][..], &text[..], &[1, *number][..], &text[..], &[1, *number][..]].concat();
            let expected = Vec::from_iter(whole.iter().map(|&byte| if descending { !byte } else { byte }));
            prop_assert_eq!(keys.get(row), &expected[..]);
        }
    }

    #[test]
    fn ignoring_case_equates_what_lower_case_does(left in text(), right in text(), bits: u32, word_sort: bool) {
        let conventions = if word_sort { SSIS } else { CONVENTIONAL };
        let (only_case, more) = (collator(conventions, CASE), collator(conventions, bits | CASE));
        prop_assert_eq!(key(&only_case, &left) == key(&only_case, &right), left.to_lowercase() == right.to_lowercase());
        prop_assert_eq!(key(&more, &left), key(&more, left.to_lowercase()));
    }
}

//! The kernels that take text a vector at a time, against the standard library.

use proptest::prelude::*;
use rowmill_types::{Cast, CodePage, Column, DataType, Texts};

use crate::support::*;

fn texts() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec("( {0,140}|a{0,70}|[é東📦\t]{0,9}){0,4}", 1..5)
}

/// Runs of ASCII, characters of every length, and now and then half a pair of surrogates.
fn units() -> impl Strategy<Value = Vec<u16>> {
    let text = prop_oneof![
        "[\x00-\x7f]{0,70}",
        "(?s).{0,20}",
        "[\x7f\u{80}\u{7ff}\u{800}\u{d7ff}\u{ffff}\u{10000}\u{10ffff}]{0,9}"
    ];
    let part = prop_oneof![20 => text.prop_map(|text| text.encode_utf16().collect()), 1 => (0xd800..0xe000_u16).prop_map(|half| vec![half])];
    prop::collection::vec(part, 0..6).prop_map(|parts: Vec<Vec<u16>>| parts.concat())
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn trimming(values in texts()) {
        let texts = Texts::from_iter(&values);
        let trimmed = [texts.trimmed::<true, true>(), texts.trimmed::<true, false>(), texts.trimmed::<false, true>()];
        for (row, value) in values.iter().enumerate() {
            let expected = [value.trim_matches(' '), value.trim_start_matches(' '), value.trim_end_matches(' ')];
            prop_assert_eq!(trimmed.each_ref().map(|texts| texts.str(row)), expected);
        }
    }

    #[test]
    fn text_fits_by_its_units(values in texts()) {
        let most = values.iter().map(|value| value.encode_utf16().count()).max().unwrap() as u32;
        let column = Column::new(DataType::STRING, Texts::from_iter(&values));
        for length in [most.max(2) - 1, most.max(1)] {
            let fitted = Cast::new(DataType::WStr { length }, SSIS).apply(&column);
            prop_assert_eq!(fitted.failures.is_empty(), length >= most);
        }
    }

    #[test]
    fn utf_16(units in units(), big_endian: bool) {
        let bytes = units.iter().flat_map(|unit| if big_endian { unit.to_be_bytes() } else { unit.to_le_bytes() });
        let text: String = char::decode_utf16(units.iter().copied()).map_while(Result::ok).collect();
        let decoded = CodePage::new(1200 + u32::from(big_endian)).unwrap().decode(bytes.collect());
        prop_assert_eq!(decoded, (text.into_bytes(), String::from_utf16(&units).is_ok()));
    }

    #[test]
    fn the_bytes_that_a_start_of_the_text_came_from(
        bytes in prop::collection::vec(prop_oneof![Just(0x80), 0x30..0x3a_u8, 0x81..0xc4_u8, any::<u8>()], 0..12),
        number in prop::sample::select(vec![65001, 1200, 1201, 1252, 850, 932, 936, 949, 54936]),
    ) {
        let encoding = CodePage::new(number).unwrap();
        for end in 0..=bytes.len() {
            if let (text, true) = encoding.decode(bytes[..end].to_vec()) {
                prop_assert_eq!(encoding.stored_len(&bytes, text.len()), end);
            }
        }
    }

    #[test]
    fn quoting_for_messages(text in "[ -~]{0,9}|(?s).{0,9}") {
        prop_assert_eq!(Column::text(&text).quote(0), format!("{text:?}"));
    }
}

//! Takes out of a text the differences that comparison flags ignore.

use std::borrow::Cow;

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};

use super::ComparisonFlags;
use crate::Case;

/// One spelling for all the texts that are equal under `flags`. In a `turkic` language, `I` is the capital of `ı`.
pub fn fold(text: &str, flags: ComparisonFlags, turkic: bool) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if flags.ignore_width && text.contains(has_other_width) {
        let mut ordinary = String::with_capacity(text.len());
        for c in text.chars() {
            match has_other_width(c) {
                true => ordinary.extend(DecomposingNormalizerBorrowed::new_nfkd().normalize_iter([c].into_iter())),
                false => ordinary.push(c),
            }
        }
        // Half-width kana spell their voicing marks apart.
        text = composed(ordinary.chars()).into();
    }
    if flags.ignore_symbols {
        text = text.replace(is_symbol, "").into();
    }
    if flags.ignore_case {
        let mut lower = String::with_capacity(text.len());
        for c in text.chars() {
            match c {
                'I' if turkic => lower.push('ı'),
                'İ' if turkic => lower.push('i'),
                'ς' => lower.push('σ'),
                'İ' => lower.extend(c.to_lowercase()),
                _ => lower.push(Case::Lower.of(c)),
            }
        }
        text = lower.into();
    }
    if flags.ignore_kana && text.contains(|c| hiragana(c) != c) {
        text = text.chars().map(hiragana).collect();
    }
    if flags.ignore_non_spacing && !text.is_ascii() {
        let parts = DecomposingNormalizerBorrowed::new_nfd().normalize_iter(text.chars());
        text = composed(parts.filter(|&c| category(c) != GeneralCategory::NonspacingMark).map(unstruck)).into();
    }
    text
}

fn composed(chars: impl Iterator<Item = char>) -> String {
    ComposingNormalizerBorrowed::new_nfc().normalize_iter(chars).collect()
}

fn category(c: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(c)
}

fn is_symbol(c: char) -> bool {
    use GeneralCategoryGroup as Group;
    Group::Punctuation.union(Group::Symbol).union(Group::Separator).union(Group::Control).contains(category(c))
}

fn has_other_width(c: char) -> bool {
    matches!(c, '\u{3000}' | '\u{ff01}'..='\u{ffee}')
}

pub fn hiragana(c: char) -> char {
    match c {
        'ァ'..='ヶ' | 'ヽ' | 'ヾ' => char::from_u32(u32::from(c) - 0x60).unwrap_or(c),
        _ => c,
    }
}

/// Windows counts a stroke as an accent, though Unicode does not spell it apart.
fn unstruck(c: char) -> char {
    "ĐđĦħŁłØøŦŧ".chars().zip("DdHhLlOoTt".chars()).find(|&(struck, _)| struck == c).map_or(c, |(_, plain)| plain)
}

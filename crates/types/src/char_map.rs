//! Maps the characters of text as Windows' LCMapString does: case, kana, width and byte order.

use std::sync::LazyLock;

use foldhash::HashMap;
use icu_normalizer::properties::CanonicalCompositionBorrowed;

use crate::collate::hiragana;
use crate::{Case, Column, Computed, DataType, Failure, Fault, Locale, TextsBuilder};

/// One way to map characters. Several are applied in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CharMapping {
    /// Half-width characters become full-width.
    FullWidth,
    /// Katakana becomes hiragana.
    Hiragana,
    /// Hiragana becomes katakana.
    Katakana,
    /// Full-width characters become half-width.
    HalfWidth,
    /// In Turkish and Azerbaijani, `i` pairs with `İ` and `ı` with `I`.
    LinguisticCasing,
    /// To small letters.
    Lower,
    /// To capitals.
    Upper,
    /// The two bytes of each UTF-16 unit change places.
    ByteReversal,
}

/// Some mappings, in a locale.
#[derive(Debug, Clone)]
pub struct CharMap {
    mappings: Vec<CharMapping>,
    turkic: bool,
}

const NO_TEXT: Fault = Fault::Argument("reversing the bytes leaves half of a surrogate pair");

impl CharMap {
    /// The map, unless two of the mappings undo each other.
    pub fn new(mappings: &[CharMapping], locale: Locale) -> Result<Self, &'static str> {
        use CharMapping::*;
        const OPPOSED: [(CharMapping, CharMapping, &str); 3] = [
            (Lower, Upper, "text cannot be mapped to both lower and upper case"),
            (Hiragana, Katakana, "text cannot be mapped to both hiragana and katakana"),
            (HalfWidth, FullWidth, "text cannot be mapped to both half and full width"),
        ];
        if let Some(pair) = OPPOSED.iter().find(|pair| mappings.contains(&pair.0) && mappings.contains(&pair.1)) {
            return Err(pair.2);
        }
        let turkic = mappings.contains(&LinguisticCasing) && locale.is_turkic();
        let mut mappings = mappings.to_vec();
        mappings.retain(|&mapping| mapping != LinguisticCasing);
        mappings.sort_unstable();
        mappings.dedup();
        Ok(Self { mappings, turkic })
    }

    /// Maps a column of text that is in memory. The result has no limit on its length.
    pub fn apply(&self, column: &Column) -> Computed {
        let Some(source) = column.texts() else { return column.clone().into() };
        let (mut mapped, mut failures) = (TextsBuilder::with_capacity(source.len(), source.total_len()), Vec::new());
        let (ascii, strs) = (self.on_ascii(), source.strs());
        let (mut text, mut next) = (String::new(), String::new());
        let mut nulls = column.nulls().cloned();
        for (row, &span) in source.spans().iter().enumerate() {
            if ascii.is_some() && (source.is_ascii() || source.get(row).is_ascii()) {
                mapped.append_span(source, span);
            } else if !column.is_null(row) {
                strs(row).clone_into(&mut text);
                for &mapping in &self.mappings {
                    next.clear();
                    if let Err(fault) = self.map(mapping, &text, &mut next) {
                        failures.push(Failure::new(row, fault, column.quote(row)));
                    }
                    std::mem::swap(&mut text, &mut next);
                }
                mapped.append(text.as_bytes());
            }
            mapped.end_value();
        }
        ascii.into_iter().for_each(|recase| recase(mapped.bytes_mut()));
        if !failures.is_empty() {
            let mut valid: Vec<bool> = (0..source.len()).map(|row| !column.is_null(row)).collect();
            failures.iter().for_each(|failure| valid[failure.row as usize] = false);
            nulls = Some(valid.into());
        }
        Computed { column: Column::new(DataType::STRING, mapped.finish()).with_nulls(nulls), failures }
    }

    /// What it does to ASCII, if that stays ASCII. Doing the same again to mapped text changes nothing.
    fn on_ascii(&self) -> Option<fn(&mut [u8])> {
        let has = |mapping| self.mappings.contains(&mapping);
        match () {
            () if self.turkic || has(CharMapping::FullWidth) || has(CharMapping::ByteReversal) => None,
            () if has(CharMapping::Lower) => Some(<[u8]>::make_ascii_lowercase),
            () if has(CharMapping::Upper) => Some(<[u8]>::make_ascii_uppercase),
            () => Some(|_| ()),
        }
    }

    fn map(&self, mapping: CharMapping, text: &str, mapped: &mut String) -> Result<(), Fault> {
        match mapping {
            CharMapping::FullWidth => WIDTHS.widen(text, mapped),
            CharMapping::HalfWidth => WIDTHS.narrow(text, mapped),
            CharMapping::Hiragana => mapped.extend(text.chars().map(hiragana)),
            CharMapping::Katakana => mapped.extend(text.chars().map(katakana)),
            CharMapping::LinguisticCasing => mapped.push_str(text),
            CharMapping::Lower => mapped.extend(text.chars().map(|c| match c {
                'I' if self.turkic => 'ı',
                'İ' if self.turkic => 'i',
                _ => Case::Lower.of(c),
            })),
            CharMapping::Upper => mapped.extend(text.chars().map(|c| match c {
                'i' if self.turkic => 'İ',
                _ => Case::Upper.of(c),
            })),
            CharMapping::ByteReversal => {
                for c in char::decode_utf16(text.encode_utf16().map(u16::swap_bytes)) {
                    mapped.push(c.or(Err(NO_TEXT))?);
                }
            }
        }
        Ok(())
    }
}

fn katakana(c: char) -> char {
    match c {
        'ぁ'..='ゖ' | 'ゝ' | 'ゞ' => char::from_u32(u32::from(c) + 0x60).unwrap_or(c),
        _ => c,
    }
}

/// The pairs of Unicode's block of half-width and full-width forms.
struct Widths {
    /// For each half-width character, or kana and its voicing mark, the full-width character.
    full: HashMap<(char, Option<char>), char>,
    half: HashMap<char, (char, Option<char>)>,
}

static WIDTHS: LazyLock<Widths> = LazyLock::new(|| {
    const KANA: &str = "。「」、・ヲァィゥェォャュョッーアイウエオカキクケコサシスセソタチツテト\
                        ナニヌネノハヒフヘホマミムメモヤユヨラリルレロワン゛゜";
    let kana = || ('\u{ff61}'..).zip(KANA.chars());
    let jamo = ['\u{ffa1}'..='\u{ffbe}', '\u{ffc2}'..='\u{ffc7}', '\u{ffca}'..='\u{ffcf}', '\u{ffd2}'..='\u{ffd7}'];
    let jamo = jamo.into_iter().flatten().chain('\u{ffda}'..='\u{ffdc}').chain(['\u{ffa0}']).zip('\u{3131}'..);
    let singles = ('!'..='~')
        .zip('\u{ff01}'..)
        .chain([(' ', '\u{3000}')])
        .chain("¢£¬¯¦¥₩".chars().zip('\u{ffe0}'..))
        .chain(kana())
        .chain(jamo);
    let voiced = kana().flat_map(|(half, full)| {
        [('\u{ff9e}', '\u{3099}'), ('\u{ff9f}', '\u{309a}')].into_iter().filter_map(move |(mark, combining)| {
            Some(((half, Some(mark)), CanonicalCompositionBorrowed::new().compose(full, combining)?))
        })
    });
    let full: HashMap<_, _> = singles.map(|(half, full)| ((half, None), full)).chain(voiced).collect();
    Widths { half: full.iter().map(|(&half, &full)| (full, half)).collect(), full }
});

impl Widths {
    fn widen(&self, text: &str, wide: &mut String) {
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            let voiced = chars.peek().filter(|mark| !mark.is_ascii()).and_then(|&mark| self.full.get(&(c, Some(mark))));
            chars.next_if(|_| voiced.is_some());
            wide.push(*voiced.or_else(|| self.full.get(&(c, None))).unwrap_or(&c));
        }
    }

    fn narrow(&self, text: &str, narrow: &mut String) {
        for c in text.chars() {
            let (half, mark) = self.half.get(&c).copied().unwrap_or((c, None));
            narrow.push(half);
            narrow.extend(mark);
        }
    }
}

#[cfg(test)]
mod tests {
    use icu_normalizer::ComposingNormalizerBorrowed;

    use super::WIDTHS;

    #[test]
    fn both_widths_of_a_character_are_one_to_unicode() {
        let plain = |text: &str| ComposingNormalizerBorrowed::new_nfkc().normalize(text).trim_start().to_owned();
        for (&(half, mark), &full) in &WIDTHS.full {
            let half: String = [half].into_iter().chain(mark).collect();
            assert_eq!(plain(&half), plain(&full.to_string()), "{half} and {full}");
        }
        assert_eq!((WIDTHS.full.len(), WIDTHS.half.len()), (245, 245));
    }
}

//! The order of text, as a comparison and as keys that order as bytes do.

mod fold;
mod word_sort;

use std::cmp::Ordering;

use self::fold::fold;
pub(crate) use self::fold::hiragana;
use self::word_sort::Alphabet;
use crate::{Conventions, TextOrder, Texts};

/// Which differences between texts do not count.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ComparisonFlags {
    /// `a` equals `A`.
    pub ignore_case: bool,
    /// `a` equals `á`.
    pub ignore_non_spacing: bool,
    /// Spaces, punctuation and symbols are skipped.
    pub ignore_symbols: bool,
    /// Hiragana equals katakana.
    pub ignore_kana: bool,
    /// A full-width or half-width character equals its ordinary form.
    pub ignore_width: bool,
    /// Hyphens and apostrophes sort before letters like other symbols, instead of only breaking ties.
    pub punctuation_as_symbols: bool,
}

impl ComparisonFlags {
    /// The flags as a package saves them, which are Win32's.
    pub fn from_bits(bits: u32) -> Self {
        Self {
            ignore_case: bits & 0x1 != 0,
            ignore_non_spacing: bits & 0x2 != 0,
            ignore_symbols: bits & 0x4 != 0,
            punctuation_as_symbols: bits & 0x1000 != 0,
            ignore_kana: bits & 0x1_0000 != 0,
            ignore_width: bits & 0x2_0000 != 0,
        }
    }
}

/// Ends a key, or a part of one. It is below every weight, so a text comes before those that it begins.
const END: u8 = 0;

/// The main weight of each ASCII character: up to two bytes, then zeros.
type Weights = [[u8; 2]; 128];

/// Orders UTF-8 text. Without flags, only identical texts are equal.
#[derive(Debug, Clone)]
pub struct Collator {
    flags: ComparisonFlags,
    /// The locale's letters in word sort, or `None` for the order of code points.
    alphabet: Option<&'static Alphabet>,
    /// `None` if the locale does not weigh ASCII a character at a time, as with Czech `ch`.
    ascii: Option<Weights>,
}

impl Collator {
    /// A collator for the text order and the locale of these conventions.
    pub fn new(conventions: Conventions, flags: ComparisonFlags) -> Self {
        let alphabet = match conventions.text_order {
            TextOrder::WordSort => Some(Alphabet::of(conventions.locale)),
            TextOrder::CodePoint => None,
        };
        let ascii = alphabet.map_or_else(|| Some(code_point_weights(flags)), |alphabet| alphabet.weights(flags));
        Self { flags, alphabet, ascii }
    }

    /// The order of two texts, which is that of their keys.
    pub fn compare(&self, left: &[u8], right: &[u8]) -> Ordering {
        if self.is_binary() || left == right {
            return left.cmp(right);
        }
        let by_weights = self.weights_for(left).filter(|_| right.is_ascii()).map_or(Ordering::Equal, |weights| {
            let weight = |&byte: &u8| Some(weights[usize::from(byte & 127)]).filter(|weight| weight[0] != 0);
            left.iter().filter_map(weight).cmp(right.iter().filter_map(weight))
        });
        by_weights.then_with(|| {
            let mut keys = Vec::with_capacity(2 * (left.len() + right.len()) + 32);
            self.write_key(left, &mut keys);
            let middle = keys.len();
            self.write_key(right, &mut keys);
            keys[..middle].cmp(&keys[middle..])
        })
    }

    /// Adds the text's key to `key`. Keys compare bytewise as their texts do, and none begins another, so they can be
    /// joined end to end, or inverted for a descending order.
    #[inline]
    pub fn write_key(&self, text: &[u8], key: &mut Vec<u8>) {
        match (self.alphabet, self.weights_for(text)) {
            _ if self.is_binary() => write_bytes(text, key),
            (None, Some(weights)) => _ = write_weights(text, weights, key),
            (None, None) => write_bytes(fold(&String::from_utf8_lossy(text), self.flags, false).as_bytes(), key),
            (Some(_), Some(weights)) => match write_weights(text, weights, key) && self.flags.ignore_case {
                true => key.push(END),
                false => word_sort::write_ascii_ties(text, self.flags, key),
            },
            (Some(alphabet), None) => alphabet.write_key(&String::from_utf8_lossy(text), self.flags, key),
        }
    }

    /// Whether case is ignored, if that is all that keeps these texts from having the order of their bytes.
    pub(crate) fn plain_case(&self, texts: &Texts) -> Option<bool> {
        let only_case = self.alphabet.is_none() && !self.flags.ignore_symbols && texts.is_ascii();
        (only_case || self.is_binary()).then_some(self.flags.ignore_case)
    }

    #[inline]
    fn is_binary(&self) -> bool {
        self.alphabet.is_none() && self.flags == ComparisonFlags::default()
    }

    #[inline]
    fn weights_for(&self, text: &[u8]) -> Option<&Weights> {
        self.ascii.as_ref().filter(|_| text.is_ascii())
    }
}

/// The weights that [`write_bytes`] gives to folded ASCII.
fn code_point_weights(flags: ComparisonFlags) -> Weights {
    std::array::from_fn(|byte| match byte as u8 {
        byte if flags.ignore_symbols && !byte.is_ascii_alphanumeric() => [0, 0],
        byte if flags.ignore_case => [byte.to_ascii_lowercase() + 1, 0],
        byte => [byte + 1, 0],
    })
}

/// Writes the weights of ASCII text, and [`END`]. Returns whether every character had a weight.
#[inline]
fn write_weights(text: &[u8], weights: &Weights, key: &mut Vec<u8>) -> bool {
    let start = key.len();
    key.resize(start + 2 * text.len(), 0);
    let (room, mut len, mut all) = (&mut key[start..], 0, true);
    for &byte in text {
        let weight = weights[usize::from(byte & 127)];
        room[len..len + 2].copy_from_slice(&weight);
        len += usize::from(weight[0] != 0) + usize::from(weight[1] != 0);
        all &= weight[0] != 0;
    }
    key.truncate(start + len);
    key.push(END);
    all
}

/// Writes bytes in their own order, each one higher to make room for [`END`]. The top two, which UTF-8 lacks, take two.
#[inline]
fn write_bytes(bytes: &[u8], key: &mut Vec<u8>) {
    if bytes.iter().fold(0, |most, &byte| byte.max(most)) < 0xfe {
        key.extend(bytes.iter().map(|byte| byte + 1));
    } else {
        for &byte in bytes {
            if byte < 0xfe { key.push(byte + 1) } else { key.extend([0xff, byte]) }
        }
    }
    key.push(END);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Locale;

    #[test]
    fn ascii_tables_give_the_keys_of_the_general_path() {
        let mut texts: Vec<Vec<u8>> = (0..128).map(|byte| vec![byte]).collect();
        texts.extend((1..128_usize).map(|step| (0..step * 3).map(|at| (at * step % 128) as u8).collect()));
        let sorts = ["en-US", "de-DE", "ru-RU", "ja-JP", "fr-CA", "sv-SE", "es-ES", "ar-EG", "pl-PL"]
            .map(|name| Conventions::SSIS.in_locale(Locale::from_name(name).ok()));
        for conventions in sorts.into_iter().chain([Conventions::CONVENTIONAL]) {
            for bits in [0, 1, 4, 0x1000, 0x1001, 0x3_0003, 0x3_1007] {
                let quick = Collator::new(conventions, ComparisonFlags::from_bits(bits));
                assert!(quick.ascii.is_some(), "{} has no table", conventions.locale);
                let general = Collator { ascii: None, ..quick.clone() };
                for text in &texts {
                    let (mut found, mut expected) = (Vec::new(), Vec::new());
                    quick.write_key(text, &mut found);
                    general.write_key(text, &mut expected);
                    assert_eq!(found, expected, "{text:?} in {} with {bits:#x}", conventions.locale);
                }
            }
        }
    }
}

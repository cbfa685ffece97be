//! Tells which keys a server might take for one, whatever its collation.

use std::hash::{BuildHasher, Hasher};

use foldhash::quality::FixedState;
use rowmill_types::{Collator, Column, ComparisonFlags, Conventions};

use crate::reference::encode;

pub struct Likeness(Collator);

impl Likeness {
    pub fn new() -> Self {
        let flags = ComparisonFlags {
            ignore_case: true,
            ignore_non_spacing: true,
            ignore_symbols: true,
            ignore_kana: true,
            ignore_width: true,
            punctuation_as_symbols: false,
        };
        Self(Collator::new(Conventions::SSIS, flags))
    }

    /// A number for each key. Keys that may be equal have the same, and a few others do, which only costs time.
    pub fn of(&self, keys: &[Column]) -> Vec<u64> {
        let mut hashers = vec![FixedState::default().build_hasher(); keys.first().map_or(0, Column::len)];
        let mut folded = Vec::new();
        for key in keys {
            let Some(texts) = key.texts().filter(|_| key.data_type().is_text()) else {
                hashers.iter_mut().zip(encode([key]).iter()).for_each(|(hasher, value)| hasher.write(value));
                continue;
            };
            for (row, hasher) in hashers.iter_mut().enumerate() {
                folded.clear();
                // Turkish pairs `ı` with `I`, and a collation of numbers does not count leading zeros.
                self.0.write_key(without_leading_zeros(&texts.str(row).replace('ı', "i")).as_bytes(), &mut folded);
                // What follows the first zero only breaks ties, as between `ß` and `ss`.
                hasher.write(folded.split(|&byte| byte == 0).next().unwrap_or_default());
            }
        }
        hashers.iter().map(Hasher::finish).collect()
    }
}

fn without_leading_zeros(text: &str) -> String {
    let mut in_number = false;
    text.replace(
        |c: char| {
            in_number = c.is_ascii_digit() && (in_number || c != '0');
            c == '0' && !in_number
        },
        "",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_that_some_collation_equates_are_alike() {
        let of = |text| Likeness::new().of(&[Column::text(text)]);
        let pairs = [
            ("ab", "AB "),
            ("é", "E"),
            ("straße", "STRASSE"),
            ("æ", "ae"),
            ("ı", "I"),
            ("İ", "i"),
            ("Ａ", "a"),
            ("か", "カ"),
            ("a-b", "ab"),
            ("007", "7"),
        ];
        for (one, other) in pairs {
            assert_eq!(of(one), of(other), "{one} and {other}");
        }
        for (one, other) in [("ab", "ba"), ("10", "100"), ("да", "нет")] {
            assert_ne!(of(one), of(other), "{one} and {other}");
        }
    }
}

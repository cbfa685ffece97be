//! Keys in Windows's word sort.
//!
//! A key is the main weights of the symbols, digits and letters, [`END`], the ties, and [`END`]. The ties are
//! accents, capitals, the characters that word sort sets aside, and last the exact spelling of text that is not ASCII.
//! Each is left out if the text has none, and starts with a tag that is above the tags of those after it.
//!
//! ICU weighs the letters and accents between one symbol and the next. Its order of symbols is not Windows's.

use std::cell::RefCell;
use std::collections::BTreeMap;

use foldhash::HashMap;
use icu_collator::options::{AlternateHandling, CollatorOptions, Strength};
use icu_collator::{CollatorBorrowed, CollatorPreferences};
use parking_lot::Mutex;

use super::fold::fold;
use super::{ComparisonFlags, END, Weights, write_bytes};
use crate::Locale;

/// The symbols in Windows's order. Any other follows these, in ICU's order.
const SYMBOLS: &str = " \u{a0}\t\n\x0b\x0c\r!\"#$%&()*,./:;?@[\\]^_`{|}~¡¦¨¯´¸¿‘’‚“”„‹›+<=>";
/// The rank of the first symbol, which is above that of every character set aside.
const FIRST_SYMBOL: u8 = 64;
/// Starts the weight of a symbol. ICU's weights are all above it.
const SYMBOL: u8 = 1;

const ACCENTS: u8 = 4;
const CAPITALS: u8 = 3;
const ASIDE: u8 = 2;
const SPELLING: u8 = 1;

/// Stands between the main weights and the accents in a key from ICU.
const ICU_SEPARATOR: u8 = 1;
/// The bytes with which ICU counts letters that have no accent.
const ICU_UNACCENTED: std::ops::RangeInclusive<u8> = 0x05..=0x45;
/// Has no weight, and keeps the letters around it from counting as one.
const GRAPHEME_JOINER: char = '\u{34f}';

/// The rank of a character that only breaks ties: a control character, the apostrophe, or a hyphen or dash.
#[inline]
fn aside_rank(c: char) -> Option<u8> {
    match c {
        '\0'..='\x08' | '\x0e'..='\x1f' => Some(c as u8 + 1),
        '\x7f' => Some(33),
        '\'' => Some(34),
        '-' => Some(35),
        '\u{ad}' => Some(36),
        '\u{2010}'..='\u{2015}' => Some(37 + (u32::from(c) - 0x2010) as u8),
        _ => None,
    }
}

fn symbol_rank(c: char, flags: ComparisonFlags) -> Option<u8> {
    if c.is_ascii_alphanumeric() || !matches!(c, '\0'..='¿' | '\u{2010}'..='›') {
        return None;
    }
    let listed = || SYMBOLS.find(c).map(|at| FIRST_SYMBOL + at as u8);
    aside_rank(c).filter(|_| flags.punctuation_as_symbols).or_else(listed)
}

/// ICU's keys of the words that a thread has lately met in one locale. Names share few words, and ICU is slow.
#[derive(Default)]
struct Recent {
    locale: &'static str,
    keys: HashMap<Box<str>, Box<[u8]>>,
}

impl Recent {
    const MOST_WORDS: usize = 3500;
    const LONGEST_WORD: usize = 48;

    fn write_key(&mut self, locale: &'static str, icu: &CollatorBorrowed, word: &str, key: &mut Vec<u8>) {
        if !std::ptr::eq(self.locale, locale) || self.keys.len() >= Self::MOST_WORDS {
            self.locale = locale;
            self.keys.clear();
        }
        if let Some(known) = self.keys.get(word) {
            return key.extend_from_slice(known);
        }
        let start = key.len();
        let Ok(()) = icu.write_sort_key_to(word, key);
        if word.len() <= Self::LONGEST_WORD {
            self.keys.insert(word.into(), key[start..].into());
        }
    }
}

thread_local!(static RECENT: RefCell<Recent> = RefCell::default());

/// A locale's order of letters.
#[derive(Debug)]
pub struct Alphabet {
    locale: &'static str,
    icu: Option<CollatorBorrowed<'static>>,
    turkic: bool,
    /// The weights of ASCII with hyphens as symbols, if each character has its own whatever stands beside it.
    ascii: Option<Weights>,
}

impl Alphabet {
    /// The locale's alphabet, which is worked out once.
    pub fn of(locale: Locale) -> &'static Self {
        static LOADED: Mutex<BTreeMap<&str, &Alphabet>> = Mutex::new(BTreeMap::new());
        LOADED.lock().entry(locale.name()).or_insert_with(|| Box::leak(Box::new(Self::load(locale))))
    }

    fn load(locale: Locale) -> Self {
        let mut options = CollatorOptions::default();
        options.strength = Some(Strength::Secondary);
        options.alternate_handling = Some(AlternateHandling::NonIgnorable);
        let open = |preferences: CollatorPreferences| CollatorBorrowed::try_new(preferences, options).ok();
        // For Greek, Russian and the like, ICU moves the language's script before Latin. Windows does not.
        let latin_first = |icu: &CollatorBorrowed| {
            ["α", "я", "ա", "ა", "א", "ب", "क", "ก", "ሀ"].iter().all(|letter| icu.compare("z", letter).is_lt())
        };
        let own = locale.name().parse::<icu_locale_core::Locale>().ok().and_then(|locale| open(locale.into()));
        let icu = own.filter(latin_first).or_else(|| open(CollatorPreferences::default()));
        let alphabet = Self { locale: locale.name(), icu, turkic: locale.is_turkic(), ascii: None };
        Self { ascii: alphabet.ascii_weights(), ..alphabet }
    }

    /// Weighs each ASCII character alone, and confirms the weights on every pair of letters and digits.
    fn ascii_weights(&self) -> Option<Weights> {
        let flags = ComparisonFlags { punctuation_as_symbols: true, ..ComparisonFlags::default() };
        let main = |text: &str| {
            let mut key = Vec::new();
            self.write_main(text, flags, &mut key).is_empty().then_some(key)
        };
        let mut weights = [[0; 2]; 128];
        for (byte, weight) in (0..).zip(&mut weights) {
            *weight = match main(char::from(byte).encode_utf8(&mut [0; 1]))?[..] {
                [letter, END] => [letter, 0],
                [SYMBOL, rank, END] => [SYMBOL, rank],
                _ => return None,
            };
        }
        let letters = || ('0'..='9').chain('a'..='z');
        let pairs: String = letters().flat_map(|first| letters().flat_map(move |second| [first, second])).collect();
        let mut expected = Vec::new();
        super::write_weights(pairs.as_bytes(), &weights, &mut expected);
        (main(&pairs)? == expected).then_some(weights)
    }

    /// The weights of ASCII under these flags, if it can be weighed a character at a time.
    pub fn weights(&self, flags: ComparisonFlags) -> Option<Weights> {
        let weightless = |&[lead, rank]: &[u8; 2]| {
            lead == SYMBOL && (flags.ignore_symbols || (rank < FIRST_SYMBOL && !flags.punctuation_as_symbols))
        };
        Some(self.ascii?.map(|weight| if weightless(&weight) { [0, 0] } else { weight }))
    }

    /// Writes the whole key of any text.
    pub fn write_key(&self, text: &str, flags: ComparisonFlags, key: &mut Vec<u8>) {
        let accents = self.write_main(text, flags, key);
        if !accents.is_empty() && !flags.ignore_non_spacing {
            key.push(ACCENTS);
            key.extend(accents);
            key.push(END);
        }
        let folded = fold(text, flags, self.turkic);
        write_capitals_and_asides(folded.chars(), flags, key);
        if !folded.is_ascii() {
            key.push(SPELLING);
            write_bytes(folded.as_bytes(), key);
        }
        key.push(END);
    }

    /// Writes the main weights and [`END`]. Returns the weights of the accents, which are empty if there is none.
    fn write_main(&self, text: &str, flags: ComparisonFlags, key: &mut Vec<u8>) -> Vec<u8> {
        // Accents stay, since a locale may count `å` as a letter of its own.
        let bare = ComparisonFlags {
            ignore_case: true,
            ignore_kana: true,
            ignore_width: true,
            ignore_non_spacing: false,
            ..flags
        };
        let (mut word, mut accents) = (String::with_capacity(text.len() + 8), Vec::new());
        for c in fold(text, bare, self.turkic).chars() {
            match symbol_rank(c, flags) {
                Some(rank) => {
                    self.write_word(&word, key, &mut accents);
                    word.clear();
                    key.extend([SYMBOL, rank]);
                }
                None => word.push(if aside_rank(c).is_some() { GRAPHEME_JOINER } else { c }),
            }
        }
        self.write_word(&word, key, &mut accents);
        key.push(END);
        if accents.iter().all(|&byte| byte == ICU_SEPARATOR) {
            accents.clear();
        }
        accents
    }

    /// Adds a word's main weights to `key`, and its accents, if any, and a separator to `accents`.
    fn write_word(&self, word: &str, key: &mut Vec<u8>, accents: &mut Vec<u8>) {
        if let Some(icu) = self.icu.as_ref().filter(|_| !word.is_empty()) {
            let start = key.len();
            RECENT.with_borrow_mut(|recent| recent.write_key(self.locale, icu, word, key));
            if let Some(main_len) = key[start..].iter().position(|&byte| byte == ICU_SEPARATOR) {
                let own = &key[start + main_len + 1..];
                if !own.iter().all(|byte| ICU_UNACCENTED.contains(byte)) {
                    accents.extend_from_slice(own);
                }
                key.truncate(start + main_len);
            }
        }
        accents.push(ICU_SEPARATOR);
    }
}

/// Writes what follows the main weights of ASCII text, as [`Alphabet::write_key`] would.
#[inline]
pub fn write_ascii_ties(text: &[u8], flags: ComparisonFlags, key: &mut Vec<u8>) {
    let kept = text.iter().filter(|byte| !flags.ignore_symbols || byte.is_ascii_alphanumeric());
    write_capitals_and_asides(kept.map(|&byte| char::from(byte & 127)), flags, key);
    key.push(END);
}

#[inline(always)]
fn write_capitals_and_asides(chars: impl Iterator<Item = char> + Clone, flags: ComparisonFlags, key: &mut Vec<u8>) {
    const NO_CAPITALS: u8 = 0x80;
    let aside = |c: char| aside_rank(c).filter(|_| !flags.punctuation_as_symbols);
    // A bit for each character, seven to a byte, up to the last capital.
    let (start, mut bits, mut bit, mut any_aside) = (key.len(), NO_CAPITALS, 0x40, false);
    key.push(CAPITALS);
    for c in chars.clone() {
        if aside(c).is_some() {
            any_aside = true;
            continue;
        }
        bits |= bit * u8::from(c.is_uppercase() & !flags.ignore_case);
        bit >>= 1;
        if bit == 0 {
            key.push(bits);
            (bits, bit) = (NO_CAPITALS, 0x40);
        }
    }
    key.push(bits);
    key.truncate(start + key[start..].iter().rposition(|&bits| bits > NO_CAPITALS).map_or(0, |last| last + 1));
    if !any_aside {
        return;
    }
    // On Windows, the later the hyphen stands the earlier the text sorts, so positions are inverted.
    let mut position = 0_u32;
    for c in chars {
        match (aside(c), u8::try_from(position)) {
            (None, _) => position += 1,
            (Some(rank), Ok(near @ ..=254)) => key.extend([ASIDE, !near, rank]),
            (Some(rank), _) => key.extend([ASIDE, 0].into_iter().chain((!position).to_be_bytes()).chain([rank])),
        }
    }
}

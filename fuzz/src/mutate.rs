//! Changes whole words and lines, which leaves XML, YAML and SQL sound far more often than a change of bytes does.

use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;

#[rustfmt::skip]
const EDGES: &[&str] = &[
    "", "0", "-1", "1", "2", "7", "28", "29", "38", "39", "127", "128", "255", "256", "4000", "4001", "8000", "8001", "9999",
    "32768", "65536", "2147483647", "-2147483648", "2147483648", "4294967295", "4294967296", "9223372036854775807",
    "-9223372036854775808", "18446744073709551615", "99999999999999999999999999999999999999", "1e308", "1e-320", "0.5",
    "0.00000000000000000000000000000000000001", "é", "İ", "ß", "😀", "\u{a0}", "\u{feff}",
];

/// The lines of the seeds, and so all their keywords, each as often as it is used.
static LINES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let seeds = std::fs::read_dir("seeds").into_iter().flatten().flatten();
    let lines = |bytes: Vec<u8>| Vec::from_iter(bytes.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec));
    seeds.flat_map(|seed| std::fs::read(seed.path())).flat_map(lines).collect()
});

/// The input with one change, or `None` to leave the change to libFuzzer.
pub fn words(input: &[u8], seed: u32) -> Option<Vec<u8>> {
    let mut rng = Rng::with_seed(seed.into());
    let other = if rng.bool() { input } else { rng.choice(&*LINES)? };
    let (gone, new) = match rng.u8(..12) {
        0..2 => (word(input, &mut rng)?, rng.choice(EDGES)?.as_bytes()),
        2..4 => (word(input, &mut rng)?, &other[word(other, &mut rng)?]),
        4 => (word(input, &mut rng)?, &other[brackets(other, &mut rng)?]),
        5 => (brackets(input, &mut rng)?, &other[brackets(other, &mut rng)?]),
        6 => (line(input, &mut rng)?, &b""[..]),
        7 => (line(input, &mut rng).map(|line| line.start..line.start)?, &other[line(other, &mut rng)?]),
        _ => return None,
    };
    Some([&input[..gone.start], new, &input[gone.end..]].concat())
}

fn is_letter(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// Half the time it is a value: one that follows a quote, or a number.
fn word(text: &[u8], rng: &mut Rng) -> Option<Range<usize>> {
    let (from, wants_value) = (rng.choice(0..text.len())?, rng.bool());
    let is_value = |at: usize| text[at].is_ascii_digit() || (at > 0 && b"\"'>".contains(&text[at - 1]));
    let at = (from..text.len()).find(|&at| is_letter(&text[at]) && (!wants_value || is_value(at)))?;
    Some(around(text, at, is_letter))
}

fn line(text: &[u8], rng: &mut Rng) -> Option<Range<usize>> {
    let line = around(text, rng.choice(0..text.len())?, |&byte| byte != b'\n');
    Some(line.start..text.len().min(line.end + 1))
}

/// A pair of brackets, with the word before it.
fn brackets(text: &[u8], rng: &mut Rng) -> Option<Range<usize>> {
    let open = (rng.choice(0..text.len())?..text.len()).find(|&at| b"([{".contains(&text[at]))?;
    let mut depth = 0;
    let len = text[open..].iter().position(|byte| {
        depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
        depth == 0
    })?;
    Some(around(text, open, is_letter).start..open + len + 1)
}

fn around(text: &[u8], at: usize, belongs: fn(&u8) -> bool) -> Range<usize> {
    let before = text[..at].iter().rev().take_while(|byte| belongs(byte)).count();
    at - before..at + text[at..].iter().take_while(|byte| belongs(byte)).count()
}

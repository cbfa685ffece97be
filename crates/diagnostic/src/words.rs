//! Counts, sizes and users' names as every message, page and terminal shows them.

use indicatif::HumanCount;

/// A number with its thousands set apart.
pub fn count(count: u64) -> String {
    HumanCount(count).to_string()
}

/// The ending of a noun of which there are so many.
pub fn plural(count: u64) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// A number with its noun, as in `1 row` and `1,024 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), plural(count))
}

/// A size in the units that `--memory` takes.
pub fn size(bytes: u64) -> String {
    match [("GB", 30), ("MB", 20), ("KB", 10)].into_iter().find(|&(_, bits)| bytes >> bits > 0) {
        Some((unit, bits)) => format!("{} {unit}", (bytes as f64 / f64::from(1 << bits) * 10.0).round() / 10.0),
        None => counted(bytes, "byte"),
    }
}

/// Whether two names differ at most in case. Searches among many names call it, so it copies none that is ASCII.
pub fn is_same_name(one: &str, other: &str) -> bool {
    match one.is_ascii() && other.is_ascii() {
        true => one.eq_ignore_ascii_case(other),
        false => one.to_lowercase() == other.to_lowercase(),
    }
}

/// One line from a package or its data, without the characters that could drive a terminal or that XML cannot hold.
pub fn printable(line: &str) -> String {
    line.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

/// The same for a text that keeps its line breaks.
pub fn printable_lines(text: &str) -> String {
    Vec::from_iter(text.split('\n').map(printable)).join("\n")
}

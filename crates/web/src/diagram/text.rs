//! Measures and wraps text without a font.

use rowmill_diagnostic::words::printable;
use unicode_width::UnicodeWidthChar;

/// A text with nothing that XML forbids, on one line.
pub fn clean(text: &str) -> String {
    printable(&Vec::from_iter(text.split_whitespace()).join(" "))
}

/// The width of a text at a font size. It goes by DejaVu Sans, the widest font that a system is likely to choose.
pub fn width(text: &str, size: f64) -> f64 {
    let ems = |c: char| match c {
        'i' | 'j' | 'l' | 'I' | 'J' | '\'' => 0.3,
        ' ' | '.' | ',' | ':' | ';' | '/' | '\\' | '|' => 0.34,
        'f' | 'r' | 't' | '-' | '(' | ')' | '[' | ']' | '!' => 0.41,
        'c' | 's' | 'z' | '_' | '"' => 0.55,
        'm' | 'w' | 'M' | 'W' | '@' | '%' => 1.0,
        'a'..='z' | '0'..='9' | 'E' | 'F' | 'L' | 'P' | 'S' | 'T' | 'Y' | 'à'..='å' | 'ç'..='ÿ' => 0.64,
        'A'..='Z' => 0.78,
        '!'..='~' | 'α'..='ω' | 'а'..='я' => 0.84,
        '\u{1f000}'.. => 1.4,
        _ if c.width() == Some(0) => 0.0,
        _ => 1.05,
    };
    text.chars().map(ems).sum::<f64>() * size
}

/// The lines of a text in this `room`. If `most` are too few, the last ends in an ellipsis.
pub fn wrap(text: &str, size: f64, room: f64, most: usize) -> Vec<String> {
    let (text, mut lines) = (clean(text), Vec::new());
    let mut rest = text.as_str();
    while !rest.is_empty() {
        let end = fitting(rest, size, room);
        if end < rest.len() && lines.len() + 1 >= most {
            lines.push(format!("{}…", rest[..fitting(rest, size, room - width("…", size))].trim_end()));
            break;
        }
        let (line, more) = rest.split_at(if end < rest.len() { last_break(rest, end) } else { end });
        lines.push(line.trim_end().to_owned());
        rest = more.trim_start();
    }
    lines
}

/// How many bytes of a text fit. Its first character always does.
fn fitting(text: &str, size: f64, room: f64) -> usize {
    let mut taken = 0.0;
    let overflows = |&(at, c): &(usize, char)| {
        taken += width(c.encode_utf8(&mut [0; 4]), size);
        at > 0 && taken > room
    };
    text.char_indices().find(overflows).map_or(text.len(), |(at, _)| at)
}

/// The best place to end a line by `end`: between words, or else inside a name like `Load_DimCustomer`.
fn last_break(text: &str, end: usize) -> usize {
    let pairs = text.chars().zip(text.char_indices().skip(1)).take_while(|(_, (at, _))| *at <= end);
    let pairs = Vec::from_iter(pairs.filter(|(_, (at, _))| *at * 3 > end));
    let last = |is_break: fn(char, char) -> bool| pairs.iter().rfind(|(before, (_, after))| is_break(*before, *after));
    last(|before, after| after == ' ' || " _-./\\,".contains(before))
        .or_else(|| {
            last(|before, after| before.is_lowercase() && after.is_uppercase() || before == ':' && after != ':')
        })
        .map_or(end, |(_, (at, _))| *at)
}

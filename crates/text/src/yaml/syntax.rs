//! Words for YAML's syntax errors, most of which come from an expression that lacks quotes.

use std::sync::Arc;

use granit_parser::{ErrorKind, ScanError};
use rowmill_diagnostic::{Diagnostic, SourceText};

/// The parser's error, with a remedy where the line shows a known trap.
pub fn explain(source: &Arc<SourceText>, error: &ScanError) -> Diagnostic {
    let start = error.marker().byte_offset().unwrap_or_default();
    let problem = match error.kind() {
        ErrorKind::RecursionLimitExceeded => too_deep(),
        _ => Diagnostic::error("syntax", format!("this is not valid YAML: {}", error.info())),
    };
    let problem = problem.at(source.place(start..start + 1));
    match remedy(error.kind(), line_at(source.text(), start)) {
        Some(remedy) => problem.help(remedy),
        None => problem,
    }
}

pub fn too_deep() -> Diagnostic {
    Diagnostic::error("limit", format!("values may nest at most {} deep", super::tree::MOST_DEPTH))
}

/// The refusal of the tag at `start`. The format has none, and one would swallow the start of `!ISNULL(id)`.
pub fn tag(source: &Arc<SourceText>, start: usize) -> Diagnostic {
    Diagnostic::error("syntax", "YAML takes a leading `!` for a tag")
        .at(source.place(start..start + 1))
        .help(quote("an expression that starts with `!`", "!ISNULL(id)"))
}

fn line_at(text: &str, offset: usize) -> &str {
    let start = text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
    text[start..].lines().next().unwrap_or_default()
}

/// Whether a value starts like a list and goes on after its end, as `[Unit price] * 2` does.
fn goes_on_after_list(line: &str) -> bool {
    let after = line.split_once(": [").and_then(|(_, list)| list.split_once(']'));
    after.is_some_and(|(_, rest)| rest.trim_start().starts_with(|c| !",]}#".contains(c)))
}

fn quote(what: &str, example: &str) -> String {
    format!("put {what} in single quotes, as in '{example}'")
}

fn remedy(kind: &ErrorKind, line: &str) -> Option<String> {
    let in_brackets = line.split_once("${").is_some_and(|(before, _)| before.contains(['{', '[']));
    Some(match kind {
        ErrorKind::UnknownQuotedScalarEscape | ErrorKind::InvalidQuotedScalarHexEscape => {
            quote("text with backslashes", r"C:\data\in.csv")
        }
        ErrorKind::TabNotAllowed | ErrorKind::TabInBlockIndentation | ErrorKind::TabInIndentation => {
            "indent with spaces".into()
        }
        ErrorKind::UnclosedQuotedScalar => "close the quote; a quote mark itself is written '\"' or \"'\"".into(),
        _ if in_brackets => quote("a value with `${…}` that stands inside `{ }` or `[ ]`", "${@inbox}/in.csv"),
        ErrorKind::UnexpectedCharacter { character: '@' } => quote("an expression that starts with `@`", "@rate * 2"),
        ErrorKind::InvalidTrailingDoubleQuotedScalar => quote("the whole expression", "\"No. \" + code"),
        _ if line.contains('?') && line.matches(": ").count() > 1 => quote("an expression with `: `", "a > b ? a : b"),
        _ if line.contains(": !") => quote("an expression that starts with `!`", "!ISNULL(id)"),
        _ if goes_on_after_list(line) => quote("an expression that starts with `[`", "[Unit price] * 2"),
        ErrorKind::MappingValueNotAllowed => {
            "line this key up with those beside it, or put a value that holds `: ` in single quotes".into()
        }
        ErrorKind::ExpectedBlockMappingKey | ErrorKind::ExpectedBlockSequenceEntry | ErrorKind::InvalidIndentation => {
            "line this up with the keys or items beside it, and put a value that is a sign in quotes, as in \",\""
                .into()
        }
        _ => return None,
    })
}

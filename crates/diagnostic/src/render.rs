//! Lays a diagnostic out for a terminal.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::words::printable_lines;
use crate::{Diagnostic, Place, Severity};

impl Diagnostic {
    /// The tasks and component that it happened in, and their package, on one line.
    pub fn context(&self) -> Option<String> {
        let names = (!self.within.is_empty()).then(|| self.within.join(" › "))?;
        Some(self.package.as_ref().map_or_else(|| names.clone(), |package| format!("{names} ({package})")))
    }

    /// The whole message, with no final line end.
    pub fn render(&self, colour: bool) -> String {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&self.message).id(self.code));
        match &self.place {
            Some(Place::Source { source, range }) if source.quotable && !lines(&source.text, range).any(has_secret) => {
                // The library would go through the whole text, for each of a file's many mistakes.
                let Range { start, end } = with_neighbours(&source.text, range);
                let snippet = Snippet::source(&source.text[start..end]).line_start(source.line_at(start) as usize);
                let underline = AnnotationKind::Primary.span(range.start - start..range.end - start);
                group = group.element(snippet.path(&source.name).annotation(underline));
            }
            Some(place) => group = group.element(Origin::path(printable_lines(&place.to_string()))),
            None => {}
        }
        if let Some(context) = self.context() {
            group = group.element(Level::NOTE.with_name("in").message(printable_lines(&context)));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(printable_lines(help)));
        }
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

/// The whole lines that some bytes of a text are in.
fn lines<'a>(text: &'a str, range: &Range<usize>) -> impl Iterator<Item = &'a str> {
    let start = text[..range.start].rfind('\n').map_or(0, |before| before + 1);
    text[start..text[range.end..].find('\n').map_or(text.len(), |after| range.end + after)].lines()
}

/// The bytes of those lines, of the one before and of the one after.
fn with_neighbours(text: &str, range: &Range<usize>) -> Range<usize> {
    let start = text[..range.start].rmatch_indices('\n').nth(1).map_or(0, |(at, _)| at + 1);
    start..text[range.end..].match_indices('\n').nth(1).map_or(text.len(), |(at, _)| range.end + at + 1)
}

/// The ways to spell "password" in a name, in lower case.
pub const PASSWORD_WORDS: [&str; 3] = ["password", "passwd", "pwd"];

/// Whether a variable, a parameter or a property is named as a password is.
pub fn names_password(name: &str) -> bool {
    let name = name.to_lowercase();
    PASSWORD_WORDS.iter().any(|end| name.ends_with(end))
}

/// Whether some text gives a password: in a URL, in a connection string, or as a key's own value.
pub fn has_password(text: &str) -> bool {
    let text = text.to_lowercase().replace(' ', "");
    let login = text.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
    text.contains("password=")
        || text.contains("pwd=")
        || gives(&text, "password:")
        || login.is_some_and(|(login, _)| login.contains(':'))
}

/// Whether a line of YAML gives a password, another credential, or the value of something that is sensitive.
fn has_secret(line: &str) -> bool {
    let text = line.to_lowercase().replace(' ', "");
    has_password(line)
        || ["secret:", "secret_key:", "token:"].iter().any(|key| gives(&text, key))
        || (text.contains("sensitive:") && ["default:", "value:"].iter().any(|key| gives(&text, key)))
}

/// Whether text without spaces has a value of its own after this key, and not a reference to one.
fn gives(text: &str, key: &str) -> bool {
    let is_literal = |value: &str| !value.is_empty() && !value.trim_start_matches(['\'', '"']).starts_with(['{', '$']);
    text.split(key).skip(1).any(is_literal)
}

#[cfg(test)]
mod tests {
    use crate::{Diagnostic, Place, SourceText};

    #[test]
    fn a_data_error_names_the_place_the_component_and_the_remedy() {
        let error = Diagnostic::error("truncation", "too long")
            .at(Place::line("in.csv", 7).column("City"))
            .within("Read")
            .within("Load")
            .in_package("P.dtsx")
            .help("widen City");
        let text = error.to_string();
        let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| *line != "|").collect();
        let expected = [
            "error[truncation]: too long",
            "--> in.csv, line 7, column City",
            "= in: Load › Read (P.dtsx)",
            "= help: widen City",
        ];
        assert_eq!(lines, expected);
    }

    #[test]
    fn generated_text_is_never_quoted() {
        let source = SourceText::generated("P.dtsx", "<a>\n<b password='hunter2'/>");
        let text = Diagnostic::error("x", "bad").at(source.place(4..6)).to_string();
        assert!(text.contains("P.dtsx, line 2") && !text.contains("hunter2"), "{text}");
    }

    #[test]
    fn a_line_with_a_password_is_not_quoted() {
        for line in [
            "target: 'postgresql://u:hunter2@h/d'",
            "target: 'odbc:DSN=a;PWD=hunter2'",
            "password: hunter2",
            "secret: hunter2",
            "access_token: hunter2",
            "sensitive: true, default: hunter2",
        ] {
            let source = SourceText::written("P.yaml", format!("first: 1\ndb: {{ typo: 1, {line} }}\n"));
            let [first, second] =
                [0..5, 15..19].map(|at| Diagnostic::error("x", "bad").at(source.place(at)).to_string());
            assert!(first.contains("first: 1") && !first.contains("hunter2"), "{first}");
            assert!(second.contains("P.yaml, line 2") && !second.contains("hunter2"), "{second}");
        }
    }

    #[test]
    fn an_unknown_name_gets_the_nearest_known_one() {
        let error = Diagnostic::error("x", "unknown").suggest("delimeter", ["path", "delimiter"]);
        assert_eq!(error.help.as_deref(), Some("did you mean `delimiter`?"));
    }
}

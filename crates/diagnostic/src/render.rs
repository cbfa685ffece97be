//! Lays a diagnostic out for a terminal.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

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
            Some(Place::Source { source, range }) if source.quotable => {
                let underline = AnnotationKind::Primary.span(range.clone());
                group = group.element(Snippet::source(&source.text).path(&source.name).annotation(underline));
            }
            Some(place) => group = group.element(Origin::path(printable(&place.to_string()))),
            None => {}
        }
        if let Some(context) = self.context() {
            group = group.element(Level::NOTE.with_name("in").message(printable(&context)));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(printable(help)));
        }
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

/// Names come from packages and data, and must not be able to drive the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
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
    fn an_unknown_name_gets_the_nearest_known_one() {
        let error = Diagnostic::error("x", "unknown").suggest("delimeter", ["path", "delimiter"]);
        assert_eq!(error.help.as_deref(), Some("did you mean `delimiter`?"));
    }
}

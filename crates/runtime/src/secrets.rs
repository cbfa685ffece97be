//! The secret values that a run has met, so that none reaches a message, a log or a checkpoint.

use parking_lot::RwLock;
use rowmill_diagnostic::{Diagnostic, Place, has_password, names_password};
use rowmill_types::{Column, DataType, Printer};

/// Hiding anything shorter would garble messages, and tell more than it hid.
const SHORTEST: usize = 3;
/// A shorter line of a secret is more likely its layout.
const SHORTEST_LINE: usize = 16;
pub const MASK: &str = "***";

/// A longer text is a document, and no connection string.
const LONGEST_TARGET: usize = 4096;

/// Whether a variable that nobody has marked holds a password all the same: by its name, or in a connection string.
pub fn looks_secret(name: &str, value: &Column) -> bool {
    let texts = value.texts().filter(|_| matches!(value.data_type(), DataType::Str { .. } | DataType::WStr { .. }));
    let text = texts.map(|texts| texts.str(0)).filter(|text| text.len() <= LONGEST_TARGET && !text.contains('\n'));
    text.is_some_and(|text| !text.is_empty() && (has_password(&without_open_address(text)) || names_password(name)))
}

/// Text in which a web address with no login is no longer a URL. An `@` in its path, or after it, is a mail address's.
fn without_open_address(text: &str) -> String {
    let is_open = |(scheme, rest): (&str, &str)| {
        ["http", "https"].iter().any(|web| scheme.ends_with(web))
            && rest.split_once('/').is_some_and(|(server, _)| !server.contains('@'))
    };
    text.replacen("://", "", usize::from(text.split_once("://").is_some_and(is_open)))
}

/// The texts of sensitive variables, and of what was computed from them, the longest first.
#[derive(Default)]
pub struct Secrets(RwLock<Vec<String>>);

impl Secrets {
    pub fn add(&self, secret: &str) {
        if secret.len() >= SHORTEST && !self.0.read().iter().any(|known| known == secret) {
            let mut known = self.0.write();
            // Messages show a value with its quotes and backslashes escaped, and cut a long one short.
            let quoted = Column::text(secret).quote(0);
            let shown = quoted.trim_end_matches('…');
            let escaped = secret.escape_debug().to_string().replace("\\'", "'");
            known.extend([secret.to_owned(), escaped, shown[1..shown.len() - 1].to_owned()]);
            // What a script's programs print comes a line at a time.
            let lines = secret.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE && *line != secret);
            known.extend(lines.map(str::to_owned));
            known.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.read().is_empty()
    }

    pub fn add_value(&self, value: &Column) {
        Printer::DISPLAY.string(value, 0).iter().for_each(|text| self.add(text));
    }

    /// Whether a value holds a secret.
    pub fn are_in(&self, value: &Column) -> bool {
        let known = self.0.read();
        !known.is_empty()
            && Printer::DISPLAY.string(value, 0).is_some_and(|text| known.iter().any(|secret| text.contains(secret)))
    }

    /// The same for the value of a variable, which is a secret from now on if it looks like one.
    pub fn are_in_variable(&self, name: &str, value: &Column) -> bool {
        let is_new = looks_secret(name, value);
        if is_new {
            self.add_value(value);
        }
        is_new || self.are_in(value)
    }

    /// The text with each secret masked.
    pub fn hide(&self, text: &str) -> String {
        self.0.read().iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    pub fn hide_in(&self, mut problem: Diagnostic) -> Diagnostic {
        (problem.message, problem.help) =
            (self.hide(&problem.message), problem.help.as_deref().map(|help| self.hide(help)));
        if let Some((_, name)) = &mut problem.subject {
            *name = self.hide(name);
        }
        if let Some(Place::Data { file, .. }) = &mut problem.place {
            *file = self.hide(file);
        }
        problem
    }
}

impl rowmill_flow::Mask for Secrets {
    fn hide(&self, text: &str) -> String {
        Self::hide(self, text)
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(MASK)
    }
}

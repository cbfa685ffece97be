//! Where the parameters of a script stand.

use crate::Dialect;
use crate::split::VERBS;
use crate::token::{Kind, Token, Tokens, same, tokens};

/// How a script marks its parameters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Markers {
    /// Each `?` is the next one.
    Question,
    /// `@name` is the one of that name, in any case. A name may be given with or without its `@`.
    Named(Vec<String>),
}

impl Markers {
    /// Makes markers of the tokens that are.
    pub(crate) fn mark(&self, tokens: &mut [Token]) {
        let Self::Named(names) = self else {
            for (position, token) in tokens.iter_mut().filter(|token| token.is("?")).enumerate() {
                token.kind = Kind::Marker(position);
            }
            return;
        };
        // A batch that starts with a procedure's name calls it.
        let first_argument = (1..).step_by(2).find(|&at| !tokens.has(at, ".")).and_then(|at| tokens.get(at));
        let mut in_call = tokens.has_name(0) && first_argument.is_some_and(|token| token.kind == Kind::Variable);
        for at in 0..tokens.len() {
            if tokens.has(at, VERBS) || tokens.has(at, ";") {
                in_call = tokens.has(at, "exec execute");
            }
            // In `EXEC p @id = @id` the first is the procedure's own name for its parameter.
            let is_label = in_call && tokens.has(at + 1, "=") && !tokens.follows(at, "exec execute");
            let token = &mut tokens[at];
            if token.kind == Kind::Variable
                && !is_label
                && let Some(position) = names.iter().position(|name| same(bare(name), bare(&token.text)))
            {
                token.kind = Kind::Marker(position);
            }
        }
    }
}

/// Whether a string or a quoted name of a script has this text, which is then no marker.
pub fn is_in_quotes(text: &str, script: &str, dialect: Dialect) -> bool {
    let has_it = |token: &Token| matches!(token.kind, Kind::Text | Kind::Quoted) && token.text.contains(text);
    script.contains(text) && tokens(script, dialect).iter().any(has_it)
}

fn bare(name: &str) -> &str {
    name.strip_prefix('@').unwrap_or(name)
}

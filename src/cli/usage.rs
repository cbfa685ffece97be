//! Keeps passwords out of the messages about a wrong command line.

use clap::error::{ContextKind, ContextValue, ErrorKind};
use rowmill_diagnostic::has_password;

/// The options whose value is `NAME=VALUE`. A slip in one leaves its value malformed, or standing alone.
const SETTINGS: [&str; 3] = ["--param", "--set", "--connection"];

/// An error that does not repeat the word at fault, if that may be a password.
pub fn discreet(mut error: clap::Error) -> clap::Error {
    let text = |kind| error.get(kind).map(ContextValue::to_string).unwrap_or_default();
    let (argument, value) = (text(ContextKind::InvalidArg), text(ContextKind::InvalidValue));
    let is_setting = |word: &str| SETTINGS.iter().any(|option| word.starts_with(option));
    let has_setting = || std::env::args_os().any(|word| is_setting(&word.to_string_lossy()));
    let hidden = match error.kind() {
        ErrorKind::UnknownArgument if has_password(&argument) || !argument.starts_with('-') && has_setting() => {
            // Its advice repeats the word.
            error.remove(ContextKind::Suggested);
            ContextKind::InvalidArg
        }
        _ if !value.is_empty() && (is_setting(&argument) || has_password(&value)) => ContextKind::InvalidValue,
        _ => return error,
    };
    error.insert(hidden, ContextValue::String("***".into()));
    error
}

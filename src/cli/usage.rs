//! Keeps passwords out of the messages about a wrong command line.

use std::path::PathBuf;

use clap::ArgMatches;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use rowmill_diagnostic::has_password;

/// The options whose value is `NAME=VALUE`. A slip in one leaves its value malformed, or standing alone.
const SETTINGS: [&str; 3] = ["--param", "--set", "--connection"];

/// Why a URL with a password is refused in the place of a path, where messages and the history would repeat it.
pub const NOT_A_PATH: &str = "a path belongs here, and this is a URL with a password";

/// Whether a word is such a URL.
pub fn is_login(word: &str) -> bool {
    word.contains("://") && has_password(word)
}

/// Refuses such a URL in every argument that takes a path.
pub fn check_paths(matches: &ArgMatches) -> Result<(), clap::Error> {
    let paths = matches.ids().filter_map(|id| matches.try_get_many::<PathBuf>(id.as_str()).ok().flatten());
    if paths.flatten().any(|path| is_login(&path.to_string_lossy())) {
        return Err(clap::Error::raw(ErrorKind::ValueValidation, format!("{NOT_A_PATH}\n")));
    }
    matches.subcommand().map_or(Ok(()), |(_, own)| check_paths(own))
}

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

//! Turns a package's paths, programs and arguments into those of this machine.

use std::path::{Path, PathBuf};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_host::is_foreign_path;
use rowmill_model::environment::{Environment, beneath};

use crate::context::Context;

const SEPARATORS: [char; 2] = ['\\', '/'];

impl Context {
    /// The program that runs in place of the one that a package names.
    pub fn local_program(&self, program: &str) -> Result<PathBuf> {
        local_program(program, &self.run.options.environment)
    }

    /// One argument of a program, with the Windows paths in it mapped.
    pub fn local_argument(&self, argument: &str) -> Result<String> {
        local_argument(argument, &self.run.options.environment)
    }
}

/// A path as this machine has it. A separator at its end is kept.
pub fn local_path(path: &str, environment: &Environment) -> Result<PathBuf> {
    let mut local = match environment.paths.find(path) {
        Some((folder, names)) => beneath(folder, &names)?,
        None if !is_foreign_path(path) => return Ok(path.into()),
        None if has_drive(path) || path.starts_with('\\') => return Err(unmapped(path, environment)),
        // A backslash may be a true part of a name that a loop has found.
        None if Path::new(path).exists() => return Ok(path.into()),
        None => {
            let names: Vec<&str> = path.split(SEPARATORS).filter(|name| !name.is_empty()).collect();
            beneath(Path::new(if path.starts_with('/') { "/" } else { "" }), &names)?
        }
    };
    if path.ends_with(SEPARATORS) {
        local.push("");
    }
    Ok(local)
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

fn unmapped(path: &str, environment: &Environment) -> Diagnostic {
    let folder = match path.rsplit_once(SEPARATORS) {
        Some((folder, name)) if name.is_empty() || name.contains(['.', '*']) => folder,
        _ => path,
    };
    let folder = if folder.is_empty() { "\\" } else { folder };
    Diagnostic::error("windows-path", format!("{path} is a Windows path"))
        .help(environment.line_to_add("paths", folder, "FOLDER"))
}

fn local_program(program: &str, environment: &Environment) -> Result<PathBuf> {
    let plain = |program: &str| {
        let program = program.to_lowercase().replace('/', "\\");
        program.strip_suffix(".exe").unwrap_or(&program).to_owned()
    };
    let listed = |wanted: &str| environment.programs.iter().find(|(own, _)| plain(own) == plain(wanted));
    let name = program.rsplit(SEPARATORS).next().unwrap_or(program);
    if let Some((_, local)) = listed(program).or_else(|| listed(name)) {
        return Ok(local.clone());
    }
    let for_windows = !cfg!(windows)
        && (is_foreign_path(program) || name == program)
        && [".exe", ".bat", ".cmd"].iter().any(|extension| name.to_lowercase().ends_with(extension));
    match local_path(program, environment) {
        Err(problem) if problem.code != "windows-path" => Err(problem),
        Ok(local) if !for_windows => Ok(local),
        _ => Err(Diagnostic::error("windows-path", format!("{program} is a Windows program"))
            .help(environment.line_to_add("programs", program, "PROGRAM"))),
    }
}

fn local_argument(argument: &str, environment: &Environment) -> Result<String> {
    let next_path = |text: &str, from: usize| {
        let mut starts = text.char_indices().map(|(at, _)| at).filter(|&at| at >= from);
        starts.find(|&at| starts_path(&text[..at], &text[at..], environment))
    };
    let (mut mapped, mut done) = (String::new(), 0);
    while let Some(start) = next_path(argument, done) {
        // The drive in `\\?\C:\` starts no second path.
        let own_root = if argument[start..].starts_with(r"\\?\") { 5 } else { 1 };
        let path = match next_path(argument, start + own_root) {
            Some(next) => argument[start..next].trim_end_matches([' ', ',', '=', '+']),
            None => &argument[start..],
        };
        let path = path.split(['"', ';', '|', '<', '>']).next().unwrap_or(path);
        let path = path.split('\'').next().filter(|_| argument[..start].ends_with('\'')).unwrap_or(path);
        mapped += &argument[done..start];
        mapped += &local_path(path, environment)?.to_string_lossy();
        done = start + path.len();
    }
    Ok(mapped + &argument[done..])
}

/// Whether a Windows path starts between `before` and `text`. A lone backslash proves nothing: `DOMAIN\user` has one.
fn starts_path(before: &str, text: &str, environment: &Environment) -> bool {
    let is_option = before.starts_with(['-', '/']) && before[1..].chars().all(char::is_alphabetic);
    let after_break = before.is_empty() || is_option || before.ends_with(['=', ':', ';', ',', '@', '"', '\'', ' ']);
    let is_server = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "-_.?".contains(c)) && !name.is_empty();
    match text.as_bytes() {
        [_, b':', b'\\', ..] => has_drive(text) && (after_break || !before.ends_with(char::is_alphanumeric)),
        // `/f:/tmp` is an option with a path of this machine.
        [_, b':', b'/', ..] => after_break && !["-", "/"].contains(&before) && environment.paths.find(text).is_some(),
        [b'\\', b'\\', ..] => after_break && text[2..].split_once('\\').is_some_and(|(server, _)| is_server(server)),
        [b'.', b'\\', ..] | [b'.', b'.', b'\\', ..] => before.is_empty() || is_option || before.ends_with(['=', ':']),
        _ => false,
    }
}

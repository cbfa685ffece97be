//! `rowmill diff`.

mod git;

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::builder::styling::{AnsiColor, Style};
use rowmill::{Change, ChangeKind, Diagnostic, FileLoader, Meaning};

use super::password::Password;
use super::{Exit, complain, printable};

/// Show what differs in meaning between two packages of either format
#[derive(clap::Args)]
#[command(override_usage = "rowmill diff [OPTIONS] OLD NEW\n       rowmill diff --textconv FILE")]
pub struct Arguments {
    /// The old package and the new one, or the arguments that git gives an external diff command
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print one package as lines that git can compare
    #[arg(long)]
    textconv: bool,
    #[command(flatten)]
    password: Password,
}

pub fn main(arguments: Arguments) -> Exit {
    let ended = arguments.password.loader().and_then(|loader| match (&arguments.files[..], arguments.textconv) {
        ([file], true) => git::textconv(file, &loader),
        ([old, new], false) => diff([old, new], &loader),
        ([path], false) if std::env::var_os("GIT_DIFF_PATH_TOTAL").is_some() => Ok(git::unmerged(path)),
        ([path, old, _, _, new, _, _], false) => git::external([(path, old), (path, new)], &loader),
        ([path, old, _, _, new, _, _, new_path, _], false) => git::external([(path, old), (new_path, new)], &loader),
        _ => Err(Diagnostic::error("usage", "`diff` takes two packages, or one with --textconv")),
    });
    ended.inspect_err(complain).unwrap_or(Exit::Usage)
}

fn diff(files: [&Path; 2], loader: &FileLoader) -> Result<Exit, Diagnostic> {
    let [old, new] = files.map(|file| {
        let loaded = loader.open(file, None);
        loaded.diagnostics.iter().filter(|problem| problem.is_error()).for_each(complain);
        loaded.package.map(rowmill::with_listed_secrets)
    });
    let Some((old, new)) = old.zip(new) else { return Ok(Exit::Usage) };
    let (changes, warnings) = compare(Meaning::of(&old)?, Meaning::of(&new)?);
    print(None, &changes);
    warnings.iter().for_each(complain);
    Ok(if changes.is_empty() { Exit::Success } else { Exit::Failed })
}

/// The changes, and the warnings for what differs without being one.
fn compare(mut old: Meaning, mut new: Meaning) -> (Vec<Change>, Vec<Diagnostic>) {
    let mut warnings = [old.drop_unconverted(&new), new.drop_unconverted(&old)].concat();
    let changes = old.changes_to(&new);
    warnings.extend(old.differences_without_effect(&new, &changes));
    (changes, warnings)
}

fn print(title: Option<String>, changes: &[Change]) {
    let mut out = anstream::stdout().lock();
    let mut line = |style: Style, text: &str| super::output::note(writeln!(out, "{style}{}{style:#}", visible(text)));
    title.iter().for_each(|title| line(Style::new().bold().underline(), title));
    for Change { kind, path, lines } in changes {
        let path = if path.is_empty() { "the package".to_owned() } else { path.join(" › ") };
        let heading = match kind {
            ChangeKind::Added => format!("added {path}"),
            ChangeKind::Removed => format!("removed {path}"),
            ChangeKind::Renamed(name) => format!("renamed {path} to {name}"),
            ChangeKind::Changed => format!("changed {path}"),
            ChangeKind::Reordered => format!("reordered {path}"),
        };
        line(Style::new().bold(), &heading);
        for (sign, text) in lines {
            let style = match sign {
                '-' => AnsiColor::Red.on_default(),
                '+' => AnsiColor::Green.on_default(),
                _ => Style::new(),
            };
            line(style, &format!("  {sign} {text}"));
        }
    }
}

/// A line of a package, which must not drive the terminal.
fn visible(line: &str) -> String {
    Vec::from_iter(line.trim_end_matches('\r').split('\t').map(printable)).join("\t")
}

//! The report for people.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use indicatif::HumanCount;
use rowmill::advice::{Blocker, Checked, Status, Wants};
use rowmill::{Estate, SqlStatement};

use super::{Report, advice, calls, statements};
use crate::cli::{counted, printable, say};

/// How much of a list is shown unless all is asked for.
const MOST_BLOCKERS: usize = 20;
const MOST_SETTINGS: usize = 8;
/// Longer names push what follows them to the right.
const WIDEST_NAME: usize = 40;

pub fn print(report: &Report, estate: &Estate, is_verbose: bool) {
    let is_single = report.packages.len() == 1;
    if is_single || is_verbose {
        for (package, statements) in report.packages.iter().zip(&estate.statements) {
            in_full(package, statements);
            advice::print(&package.advice, is_verbose);
        }
    } else {
        report.packages.chunk_by(|one, next| one.path.parent() == next.path.parent()).for_each(folder);
    }
    if !is_single {
        let most = |limit| if is_verbose { usize::MAX } else { limit };
        // What matters most is left nearest the prompt.
        advice::print_tallies(&report.tallies);
        blockers(report, most(MOST_BLOCKERS));
        settings(report, most(MOST_SETTINGS));
        calls::print(report);
        say("");
    }
    statements::print_counts(estate.statements.iter().flatten());
    if !is_single {
        let counts = Status::ALL.into_iter().map(|status| (report.count(status), status)).filter(|own| own.0 > 0);
        let counts =
            counts.map(|(count, status)| coloured(status, format!("{} {}", HumanCount(count as u64), status.name())));
        show(format_args!(
            "{}: {}",
            counted(report.packages.len() as u64, "package"),
            Vec::from_iter(counts).join(", ")
        ));
    }
}

/// Prints a line, with its colours if that is on a terminal.
pub fn show(line: impl Display) {
    crate::cli::output::note(writeln!(anstream::stdout().lock(), "{line}"));
}

pub fn coloured(status: Status, text: impl Display) -> String {
    format!("\x1b[{}m{text}\x1b[0m", [32, 33, 31, 31][status as usize])
}

pub fn heading(text: &str) {
    show(format_args!("\n\x1b[1m{text}\x1b[0m"));
}

pub fn shown(path: impl AsRef<Path>) -> String {
    printable(&path.as_ref().to_string_lossy())
}

fn in_full(package: &Checked, statements: &[SqlStatement]) {
    show(format_args!("{}: {}", shown(&package.path), coloured(package.status(), package.status().name())));
    statements::print(statements);
    for finding in &package.findings {
        show(String::from_iter(finding.problem.render(true).lines().map(|line| format!("  {line}\n"))));
    }
}

/// Prints the packages of one folder, each on one line.
fn folder(packages: &[Checked]) {
    let name = |package: &Checked| shown(package.path.file_name().unwrap_or(package.path.as_os_str()));
    let width = packages.iter().map(|own| name(own).chars().count()).max().unwrap_or_default().min(WIDEST_NAME);
    let folder = packages[0].path.parent().filter(|folder| !folder.as_os_str().is_empty());
    say(shown(folder.unwrap_or(Path::new(".")).join("")));
    for package in packages {
        let status = coloured(package.status(), format_args!("{:14}", package.status().name()));
        show(format!("  {status}  {:width$}  {}", name(package), printable(&package.in_brief())).trim_end());
    }
}

fn blockers(report: &Report, most: usize) {
    if report.blockers.is_empty() {
        return;
    }
    heading("Blockers");
    say("  frees  is in");
    let under = |line: &str| say(format_args!("{:18}{}", "", printable(line)));
    for Blocker { cause, example, packages, frees } in report.blockers.iter().take(most) {
        say(format_args!(
            "  {:5}  {:5}  {} ({})",
            frees.len(),
            packages.len(),
            printable(&cause.name),
            cause.reason.words()
        ));
        match &cause.way_round {
            Some((key, form)) => under(&format!("override {}: {form}", rowmill_text::quoted(key))),
            None => {
                under(&format!("{}: {}", report.packages[packages[0]].path.display(), example.message));
                example.help.iter().flat_map(|help| help.lines()).for_each(under);
            }
        }
    }
    rest(report.blockers.len(), most);
    say(
        "  A blocker frees the packages that have no other. Each is shown in its first place; --verbose gives them all.",
    );
    if report.blockers.iter().any(|blocker| blocker.cause.way_round.is_some()) {
        say(
            "  An override goes under `overrides:` in the environment file, with the tasks or the step to run instead.",
        );
    }
}

fn settings(report: &Report, most: usize) {
    let needs = &report.needs;
    if needs.is_empty() {
        return;
    }
    heading("Settings, and how many packages need each");
    for (kind, group) in report.settings() {
        say(format_args!("  {kind}"));
        for need in group.iter().take(most) {
            say(format_args!("  {:5}  {}", need.packages.len(), printable(&need.name)));
        }
        rest(group.len(), most);
    }
    if needs.iter().any(|need| matches!(need.wants, Wants::Entry(_))) {
        say("  --write-env drafts the environment file for them.");
    }
}

fn rest(count: usize, most: usize) {
    if count > most {
        say(format_args!("         and {} more", count - most));
    }
}

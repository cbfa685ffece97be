//! Keeps a bounded number of a run's messages, and knows which of them cannot quote a row.

use std::collections::VecDeque;
use std::path::Path;

use rowmill_diagnostic::{Diagnostic, Place};
use rowmill_model::paths::has_extension;

use super::{Level, Message, Record};

/// Each level keeps this many of its first messages and as many of its last, so chatter never crowds out an error.
const KEPT_AT_EACH_END: usize = 100;
const LONGEST_TEXT: usize = 4000;

/// The codes of the problems that Rowmill words itself, from nothing but names of files, servers and parts.
const ONLY_NAMES: &str = "certificate committed deadlock empty-path in-doubt io login lost-error-rows missing-value \
                          no-files no-path not-found not-spread other-package resumed retry unreachable windows-path \
                          withheld worker-lost";

/// The files that are part of a package, and not of its data.
const PACKAGE_FILES: [&str; 7] = ["conmgr", "dtproj", "dtsconfig", "dtsx", "params", "yaml", "yml"];

/// How far a run has come, which decides what a message can have seen.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Loading,
    Validating,
    Running,
}

#[derive(Default)]
pub struct Messages {
    levels: [VecDeque<Message>; 3],
    pub left_out: u64,
}

impl Messages {
    pub fn add(&mut self, message: Message) {
        let kept = &mut self.levels[message.level as usize];
        if kept.len() == 2 * KEPT_AT_EACH_END {
            kept.remove(KEPT_AT_EACH_END);
            self.left_out += 1;
        }
        kept.push_back(message);
    }

    pub fn in_order(&self) -> Vec<Message> {
        let mut all = Vec::from_iter(self.levels.iter().flatten().cloned());
        all.sort_by(|one, other| one.at.total_cmp(&other.at));
        all
    }
}

impl Message {
    pub(super) fn said(at: f64, task: &[String], text: &str) -> Self {
        Self { at, level: Level::Information, within: task.to_vec(), text: cut(text), ..Self::default() }
    }

    /// `caller` is the task that runs the problem's package, if that is a child.
    pub(super) fn of(at: f64, caller: &[String], problem: &Diagnostic, stage: Stage) -> Self {
        Self {
            at,
            level: if problem.is_error() { Level::Error } else { Level::Warning },
            code: problem.code.to_owned(),
            within: [caller, &problem.within].concat(),
            text: cut(&problem.message),
            place: problem.place.as_ref().map(ToString::to_string),
            help: problem.help.as_deref().map(cut),
            quotes_no_rows: quotes_no_rows(problem, stage),
        }
    }
}

/// A long text is cut between words, since half a password could not be recognised.
fn cut(text: &str) -> String {
    match text.get(..text.floor_char_boundary(LONGEST_TEXT)).filter(|start| start.len() < text.len()) {
        Some(start) => format!("{} …", start.rsplit_once(char::is_whitespace).map_or("", |(words, _)| words)),
        None => text.to_owned(),
    }
}

/// Whatever is not known to be free of rows may quote one, so a new kind of problem is withheld until it is listed.
fn quotes_no_rows(problem: &Diagnostic, stage: Stage) -> bool {
    let is_package = |file: &str| PACKAGE_FILES.iter().any(|known| has_extension(Path::new(file), known));
    let (is_in_data, is_at_row) = match &problem.place {
        Some(Place::Data { file, line, row, .. }) if !is_package(file) => (true, line.or(*row).is_some()),
        _ => (false, false),
    };
    stage == Stage::Loading
        || stage == Stage::Validating && !is_in_data
        || ONLY_NAMES.split(' ').any(|code| code == problem.code) && !is_at_row
}

/// What can be said of a problem without its own words.
fn gist(code: &str) -> &'static str {
    match code {
        "truncation" => "a value does not fit its column",
        "conversion" | "ambiguous-date" | "ambiguous-number" => "a value cannot be converted",
        "overflow" => "a value is outside the range of its type",
        "field-count" => "a row has too few or too many fields",
        "no-match" => "no reference row matches",
        "assertion" => "a row breaks a rule",
        "refused-row" => "the database refused a row",
        "sql" => "a statement failed",
        "missing-table" => "a table does not exist",
        "changed-column" => "a column is missing, or has changed",
        "connection-lost" => "the connection was lost",
        "lock-wait" => "it waited for a lock",
        "timeout" => "it ran out of time",
        "exit-code" => "a program failed",
        _ if code.starts_with("script") => "a script reported a problem",
        _ => "there was a problem",
    }
}

impl Record {
    /// Takes out whatever may quote a row: what scripts said, and the words of most problems that arose in the run.
    pub fn withhold_rows(&mut self) {
        let said = self.messages.extract_if(.., |own| own.level == Level::Information && !own.quotes_no_rows);
        self.messages_left_out += said.count() as u64;
        for message in self.messages.iter_mut().filter(|own| !own.quotes_no_rows) {
            message.text = format!("{} (the full message is not kept, since it may quote data)", gist(&message.code));
            message.help = Some("see the run's own output, or run with --history-data".to_owned());
            message.quotes_no_rows = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chatter_keeps_both_its_ends_and_crowds_out_no_error() {
        let mut messages = Messages::default();
        for at in 0..1000 {
            messages.add(match at {
                500 => Message::of(500.0, &[], &Diagnostic::error("sql", "bad"), Stage::Running),
                _ => Message::said(at.into(), &[], "hello"),
            });
        }
        let times = Vec::from_iter(messages.in_order().iter().map(|message| message.at as u32));
        assert_eq!((times, messages.left_out), ((0..100).chain([500]).chain(900..1000).collect(), 799));
    }

    #[test]
    fn a_problem_may_quote_a_row_unless_it_is_known_not_to() {
        let is_free = |code, place: Option<Place>, stage| quotes_no_rows(&Diagnostic::error(code, "").at(place), stage);
        assert!(!is_free("a-new-code", None, Stage::Running));
        assert!(is_free("not-found", None, Stage::Running));
        assert!(!is_free("not-found", Some(Place::line("in.csv", 2)), Stage::Running));
        assert!(is_free("unsupported", Some(Place::line("Load.DTSX", 2)), Stage::Validating));
        assert!(!is_free("wrong-delimiter", Some(Place::file("in.csv")), Stage::Validating));
    }

    #[test]
    fn a_long_text_is_not_cut_inside_a_word() {
        let text = format!("{} postgresql://etl:hunter2@host", "é".repeat(LONGEST_TEXT / 2 - 12));
        assert!(cut(&text).ends_with("é …"));
    }
}

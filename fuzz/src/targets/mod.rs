//! What is done with an input. No target connects, starts a program, or reads or writes outside [`FOLDER`].

pub mod expr;
pub mod flat;
pub mod package;
pub mod raw;
mod source;
pub mod tsql;

use rowmill_diagnostic::Diagnostic;
use rowmill_types::{Column, Printer};

/// The folder that the process is fenced into.
pub const FOLDER: &str = "inputs";

/// Renders a problem, since its place may lie inside a character or past the end.
fn show(problem: &Diagnostic) {
    assert_ne!(problem.code, "internal", "{problem}");
    problem.render(false);
}

/// Prints a value, since only that shows it to be one of its type.
fn print(column: &Column, row: usize) -> Option<String> {
    if let Some(texts) = column.texts().filter(|_| column.data_type().is_text() && !column.is_null(row)) {
        str::from_utf8(texts.get(row)).expect("text is UTF-8");
    }
    Printer::DISPLAY.string(column, row)
}

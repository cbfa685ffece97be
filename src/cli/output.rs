//! What becomes of a command whose standard output cannot be written.

use std::io::{self, Write};
use std::sync::OnceLock;

use rowmill::Diagnostic;
use rowmill_diagnostic::Severity;

use super::{Exit, complain};

static FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Takes the result of a write. A reader that has gone away wanted no more, so that is no failure.
pub fn note(written: io::Result<()>) {
    if let Some(error) = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        FAILURE.get_or_init(|| error);
    }
}

/// Fails a command whose output was cut short. A load only warns, or its scheduler would run it a second time.
pub fn conclude(exit: Exit, is_load: bool) -> Exit {
    note(io::stdout().flush());
    let Some(error) = FAILURE.get() else { return exit };
    let mut problem = Diagnostic::io("write", "standard output".as_ref(), error);
    if is_load {
        problem.severity = Severity::Warning;
    }
    complain(&problem);
    if exit == Exit::Success && !is_load { Exit::Failed } else { exit }
}

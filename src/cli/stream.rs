//! `run --stream`, by which another program starts a run and follows it.

use std::fs::File;
use std::io::{self, Write};

use rowmill::{Diagnostic, Tapped};
use rowmill_web::Record;
use rowmill_web::record::stream::{Line, Request};

/// What was the standard output.
pub struct Stream(File);

impl Stream {
    /// Reads the request, and takes the standard output for itself. What the package writes there goes to standard error.
    pub fn open() -> Result<(Self, Request), Diagnostic> {
        let open = || {
            let request = serde_json::from_str(&io::stdin().lines().next().transpose()?.unwrap_or_default())?;
            io::Result::Ok((Self(take_output()?), request))
        };
        // A parser's message could quote a parameter.
        open()
            .map_err(|error| Diagnostic::error("usage", format!("--stream cannot read its request: {}", error.kind())))
    }

    pub fn send(&self, line: &Line) -> io::Result<()> {
        (&self.0).write_all((serde_json::to_string(line)? + "\n").as_bytes())
    }

    /// Sends the last lines, to a reader that may have gone.
    pub fn end(&self, taps: Vec<Tapped>, record: Option<Record>) {
        let taps = taps.into_iter().map(|tap| Line::Tapped(tap.into()));
        _ = taps.chain(record.map(|record| Line::Record(record.into()))).try_for_each(|line| self.send(&line));
    }
}

#[cfg(unix)]
fn take_output() -> io::Result<File> {
    let output = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
    // SAFETY: both descriptors are open for as long as the process lives.
    match unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) } {
        ..0 => Err(io::Error::last_os_error()),
        _ => Ok(output.into()),
    }
}

#[cfg(windows)]
fn take_output() -> io::Result<File> {
    use std::os::windows::io::{AsHandle, AsRawHandle};
    use windows_sys::Win32::System::Console::{STD_OUTPUT_HANDLE, SetStdHandle};
    let output = io::stdout().as_handle().try_clone_to_owned()?;
    // SAFETY: the handle is open for as long as the process lives.
    match unsafe { SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle()) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(output.into()),
    }
}

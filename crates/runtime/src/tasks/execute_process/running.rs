//! A program that has been started: feeds it, reads what it prints, waits for it and ends it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rowmill_diagnostic::Result;
use rowmill_flow::Cancellation;
use rowmill_host::process_group as group;
use rowmill_model::tasks::ExecuteProcess;

/// The most of a stream that a variable takes.
pub const MAX_MEGABYTES: usize = 16;
/// How long a program has to end when asked. A cancelled run has 1.5 seconds in all.
const GRACE: Duration = Duration::from_millis(700);

/// What a program has printed on one stream.
#[derive(Default)]
pub struct Printed {
    pub bytes: Vec<u8>,
    /// Whether there was too much, so that only the end is here.
    pub is_cut: bool,
}

/// A stream that a thread reads, so that the program never waits on a full pipe.
struct Stream {
    printed: Arc<Mutex<Printed>>,
    reader: JoinHandle<()>,
    /// Whether a variable needs all of it. If not, a process left in the background may keep it open.
    is_wanted: bool,
}

impl Stream {
    fn read(mut pipe: impl Read + Send + 'static, is_wanted: bool) -> io::Result<Self> {
        let printed = Arc::new(Mutex::new(Printed::default()));
        let mut sink = Sink(printed.clone());
        let reader = thread::Builder::new().spawn(move || drop(io::copy(&mut pipe, &mut sink)))?;
        Ok(Self { printed, reader, is_wanted })
    }
}

struct Sink(Arc<Mutex<Printed>>);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut printed = self.0.lock();
        printed.bytes.extend_from_slice(bytes);
        if printed.bytes.len() > MAX_MEGABYTES << 20 {
            printed.bytes.drain(..MAX_MEGABYTES << 19);
            printed.is_cut = true;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A program at work. Dropping it ends the program and its children, unless it was finished or left.
pub struct Running {
    child: Child,
    /// Standard output and standard error.
    streams: [Option<Stream>; 2],
    is_released: bool,
    _guard: Option<group::Guard>,
}

impl Running {
    pub fn start(
        command: &mut Command,
        input: Option<String>,
        output: Option<File>,
        task: &ExecuteProcess,
    ) -> io::Result<Self> {
        let pipe = |is_used| if is_used { Stdio::piped() } else { Stdio::null() };
        let may_be_left = task.timeout.is_some() && !task.ends_on_timeout;
        command.stdin(pipe(input.is_some())).stdout(output.map_or_else(|| pipe(task.output.is_some()), Stdio::from));
        // A program that outlives the run would die of writing to a pipe.
        command.stderr(pipe(task.errors.is_some() || !may_be_left));
        let child = group::spawn(command, !may_be_left)?;
        let _guard = (!may_be_left).then(|| group::Guard::over(&child));
        let mut running = Self { child, streams: [None, None], is_released: false, _guard };
        let child = &mut running.child;
        if let Some((mut pipe, input)) = child.stdin.take().zip(input) {
            // A program need not read its input.
            thread::Builder::new().spawn(move || drop(pipe.write_all(input.as_bytes())))?;
        }
        running.streams = [
            child.stdout.take().map(|pipe| Stream::read(pipe, true)).transpose()?,
            child.stderr.take().map(|pipe| Stream::read(pipe, task.errors.is_some())).transpose()?,
        ];
        Ok(running)
    }

    /// Waits until the program has exited, and the streams that variables need have closed.
    pub fn wait(&mut self, cancellation: &Cancellation) -> Result<()> {
        self.wait_for(|stream| stream.is_wanted, cancellation)
    }

    fn wait_for(&mut self, matters: fn(&Stream) -> bool, cancellation: &Cancellation) -> Result<()> {
        let (start, is_open) = (Instant::now(), |stream: &Stream| matters(stream) && !stream.reader.is_finished());
        while !group::has_exited(&mut self.child) || self.streams.iter().flatten().any(is_open) {
            cancellation.check()?;
            // Waiting adds a tenth at most to the time of a program.
            thread::sleep((start.elapsed() / 10).clamp(Duration::from_micros(100), Cancellation::POLL));
        }
        Ok(())
    }

    /// Gives the program and all that share its streams a little time to end.
    fn linger(&mut self, time: Duration) {
        let _ = self.wait_for(|_| true, &Cancellation::default().within(Some(time)));
    }

    /// How a program that has been waited for ended, with its standard output and standard error.
    pub fn finish(mut self) -> io::Result<(ExitStatus, [Printed; 2])> {
        self.linger(Cancellation::POLL);
        self.is_released = true;
        let take = |stream: &Option<Stream>| stream.as_ref().map(|stream| std::mem::take(&mut *stream.printed.lock()));
        Ok((self.child.wait()?, self.streams.each_ref().map(take).map(Option::unwrap_or_default)))
    }

    /// Lets the program run on.
    pub fn leave(mut self) {
        self.is_released = true;
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.is_released {
            group::stop(&mut self.child, false);
            self.linger(GRACE);
            group::stop(&mut self.child, true);
            self.linger(Cancellation::POLL * 4);
            let _ = self.child.try_wait();
        }
    }
}

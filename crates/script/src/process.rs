//! The host process: starts it, gives it orders, passes on what it prints, and ends it.
//!
//! It connects to a socket in a folder that only this user can enter. Its first connection takes the orders, and when
//! that closes, as it does however Rowmill dies, the host ends itself and whatever its scripts have started.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Cancellation;
use rowmill_host::process_group;
use rowmill_types::calendar::Zone;
use socket2::Socket;

use crate::cache::Cache;
use crate::compile::Compiled;
use crate::sdk::Sdk;
use crate::shim;
use crate::socket::{self, Folder};

/// How long the host has to end, or to end one script. A cancelled run has 1.5 seconds in all.
pub const GRACE: Duration = Duration::from_millis(700);
const STEP: Duration = Duration::from_micros(250);
/// A longer line of output is passed on in parts.
const LONGEST_LINE: u64 = 1 << 20;
/// The bytes that a socket should hold, so that a buffer's rows cross without the two sides taking turns.
const SOCKET_BYTES: usize = 1 << 20;

/// What takes the lines that the host, or a program that a script has started, writes to its standard streams.
pub type Printer = Arc<dyn Fn(&str) + Send + Sync>;

/// What the host can be told. Each order comes with a number.
#[derive(Clone, Copy)]
pub enum Order {
    /// Make a connection, which will be known by the number.
    Open,
    /// Abort the thread of that connection, and close it.
    Abort,
    /// No variable holds that object any more.
    Release,
    End,
}

/// A running host.
pub struct Process {
    child: Mutex<Child>,
    listener: Socket,
    /// Held from an order to connect until that connection has come.
    accepting: Mutex<()>,
    orders: Mutex<Option<Socket>>,
    printing: JoinHandle<()>,
    connections: AtomicI64,
    /// The connections that nothing uses, with their numbers.
    pub idle: Mutex<Vec<(i64, Socket)>>,
    /// How many connections are in use.
    pub busy: AtomicUsize,
    /// How many of its objects are in variables.
    pub objects: AtomicUsize,
    /// Whether a script has been aborted, whose other threads and programs may still be at work.
    pub is_tainted: AtomicBool,
    is_killed: AtomicBool,
    pub compiled: Compiled,
    _folder: Folder,
}

impl Process {
    pub fn start(sdk: &Sdk, print: Printer, cancellation: &Cancellation) -> Result<Self> {
        let cache = Cache::open()?;
        let mut command = sdk.command(&shim::assembly(sdk, &cache, cancellation)?);
        let (folder, listener) = socket::listen().map_err(|error| {
            let folder = std::env::temp_dir();
            Diagnostic::error(crate::HOST, format!("cannot make a socket in {}: {error}", folder.display()))
                .help("set TMPDIR to a folder that you can write to, and whose path is short")
        })?;
        command.arg(folder.socket()).args([&sdk.compilers, &sdk.references]).arg(cache.path());
        // The collector's youngest generation gets 4 MB, so that a script's short-lived strings stay in the processor's
        // cache. It grows when more survives. The runtime's file of settings has no key for this.
        command.env("DOTNET_GCgen0size", "400000");
        command.envs(Zone::local_name().map(|name| ("TZ", name)));
        let start = move || {
            let (output, input) = io::pipe()?;
            let printing = thread::Builder::new().name("script output".into()).spawn(move || relay(output, &print))?;
            // It is not tied to this thread, which may end before the run does.
            Ok((process_group::spawn(command.stdout(input.try_clone()?).stderr(input), false)?, printing))
        };
        let (child, printing) = start().map_err(cannot_reach)?;
        let (accepting, orders, connections, idle, busy, objects, is_tainted, is_killed, compiled) = Default::default();
        let process = Self {
            child: Mutex::new(child),
            listener,
            accepting,
            orders,
            printing,
            connections,
            idle,
            busy,
            objects,
            is_tainted,
            is_killed,
            compiled,
            _folder: folder,
        };
        *process.orders.lock() = Some(process.accept(cancellation)?);
        Ok(process)
    }

    /// Gives an order. A host that has ended needs none.
    pub fn order(&self, order: Order, number: i64) {
        let bytes = [&[order as u8][..], &number.to_le_bytes()].concat();
        self.orders.lock().iter_mut().for_each(|orders| _ = orders.write_all(&bytes));
    }

    /// A connection that nothing else uses, and its number.
    pub fn connect(&self) -> Result<(i64, Socket)> {
        if let Some(idle) = self.idle.lock().pop() {
            return Ok(idle);
        }
        let (_turn, number) = (self.accepting.lock(), self.connections.fetch_add(1, SeqCst));
        self.order(Order::Open, number);
        // Giving up on it would leave the connection for the next caller, under the wrong number.
        let socket =
            self.accept(&Cancellation::default().within(Some(Duration::from_secs(60)))).map_err(|_| self.lost())?;
        let patience = Some(Cancellation::POLL);
        // Where it is refused, rows only cross more slowly.
        let _ = socket.set_send_buffer_size(SOCKET_BYTES);
        socket.set_read_timeout(patience).and_then(|()| socket.set_write_timeout(patience)).map_err(cannot_reach)?;
        Ok((number, socket))
    }

    fn accept(&self, cancellation: &Cancellation) -> Result<Socket> {
        loop {
            match self.listener.accept() {
                Ok((socket, _)) => return socket.set_nonblocking(false).map(|()| socket).map_err(cannot_reach),
                Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(cannot_reach(error)),
                Err(_) if self.has_ended() => return Err(self.lost()),
                Err(_) => cancellation.sleep(STEP)?,
            }
        }
    }

    pub fn has_ended(&self) -> bool {
        self.is_killed.load(SeqCst) || process_group::has_exited(&mut self.child.lock())
    }

    /// Ends it at once, with the programs that its scripts have started.
    pub fn kill(&self) {
        let mut child = self.child.lock();
        // Once it has been waited for, its number may be another's.
        if !self.is_killed.swap(true, SeqCst) {
            process_group::stop(&mut child, true);
        }
        let _ = child.wait();
    }

    /// The error for a script whose connection has broken.
    pub fn lost(&self) -> Diagnostic {
        wait_until(|| self.has_ended());
        self.kill();
        // Its last words say why it crashed.
        wait_until(|| self.printing.is_finished());
        let status = self.child.lock().wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let help = match self.is_tainted.load(SeqCst) {
            true => "it was ended to stop another script, which had been cancelled or had run out of time",
            false => {
                "scripts that run at once share it; look for Environment.Exit, endless recursion, or an exception on a thread that a script starts"
            }
        };
        Diagnostic::error(crate::HOST, format!("the .NET host ended before the script did ({status})")).help(help)
    }

    /// Lets it end by itself. A program that a script has left running on purpose goes on.
    pub fn close(&self) {
        if !self.has_ended() && !self.is_tainted.load(SeqCst) && self.orders.lock().is_some() {
            self.order(Order::End, 0);
            if wait_until(|| self.has_ended()) {
                self.is_killed.store(true, SeqCst);
            }
        }
        self.kill();
        let start = Instant::now();
        wait_until(|| self.printing.is_finished() || start.elapsed() > Cancellation::POLL);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.close();
    }
}

/// Whether something comes true within [`GRACE`].
fn wait_until(is_true: impl Fn() -> bool) -> bool {
    let grace = Cancellation::default().within(Some(GRACE));
    while !is_true() && grace.sleep(STEP).is_ok() {}
    is_true()
}

fn relay(output: impl Read, print: &Printer) {
    let (mut output, mut line) = (BufReader::new(output), Vec::new());
    while output.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|count| count > 0) {
        print(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']));
        line.clear();
    }
}

fn cannot_reach(error: io::Error) -> Diagnostic {
    Diagnostic::error(crate::HOST, format!("cannot start or reach the .NET host: {error}"))
}

//! A connection to the host. Rowmill calls an entry, and until that has returned it answers the script's calls.
//! A frame is its length, its kind, and a message. `dotnet/Host/Channel.cs` is the other end.

use std::io::{self, ErrorKind, IoSlice, Read, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Cancellation;
use rowmill_model::Script;
use socket2::Socket;

use crate::process::{GRACE, Order, Process};
use crate::wire::{Message, Reader, garbled};

const CALL: u8 = 0;
const REPLY: u8 = 1;
const FAILURE: u8 = 2;
/// The longest message, which is about the longest array of .NET.
const LONGEST: usize = 2_000_000_000;

/// Answers some of the calls that a script makes.
pub trait Service {
    /// The reply to a call, or `None` if it is not this service's. An error is thrown in the script.
    fn call(&mut self, name: &str, request: &mut Reader) -> Option<Result<Message>>;

    /// An error once the script should be stopped. It is asked over and over while the script runs.
    fn wanted(&self) -> Result<()> {
        Ok(())
    }

    /// Gets ready for later calls while the script works on a reply. It must not wait.
    fn look_ahead(&mut self) {}
}

/// No service.
impl Service for () {
    fn call(&mut self, _: &str, _: &mut Reader) -> Option<Result<Message>> {
        None
    }
}

pub struct Channel {
    pub process: Arc<Process>,
    /// The script that it runs, in which exceptions are placed.
    pub script: Option<Script>,
    number: i64,
    /// It is taken for each call, and put back only if that has run its course.
    socket: Option<Socket>,
    /// How many errors the script has been given, and the last, which it may well not catch.
    refusals: (i64, Option<Diagnostic>),
}

impl Channel {
    pub fn open(process: Arc<Process>) -> Result<Self> {
        let (number, socket) = process.connect()?;
        process.busy.fetch_add(1, SeqCst);
        Ok(Self { process, script: None, number, socket: Some(socket), refusals: (0, None) })
    }

    pub fn is_broken(&self) -> bool {
        self.socket.is_none()
    }

    /// Calls an entry and waits for its reply. If the wait is given up, the script is stopped first.
    pub fn call(
        &mut self,
        entry: &str,
        request: Message,
        service: &mut dyn Service,
        cancellation: &Cancellation,
    ) -> Result<Reader> {
        let request = fitting(request)?;
        let socket = self.socket.take().ok_or_else(|| Diagnostic::error(crate::HOST, "the script has been stopped"))?;
        let (kind, mut reply) =
            self.converse(&socket, entry, request, service, cancellation).inspect_err(|_| self.stop(&socket))?;
        self.socket = Some(socket);
        if kind == REPLY { Ok(reply) } else { Err(self.failure(&mut reply)?) }
    }

    fn converse(
        &mut self,
        socket: &Socket,
        entry: &str,
        request: Message,
        service: &mut dyn Service,
        cancellation: &Cancellation,
    ) -> Result<(u8, Reader)> {
        let (mut kind, mut head, mut body) = (CALL, Message::new().text(entry), request);
        loop {
            let line = Line { socket, process: &self.process, service, cancellation };
            line.send(kind, &head, &body)?;
            drop(body);
            line.service.look_ahead();
            let (arrived, mut message) = line.receive()?;
            if arrived != CALL {
                return Ok((arrived, message));
            }
            let name = message.text()?;
            let unknown = || Err(Diagnostic::internal(format!("nothing here answers a script's call of {name}")));
            head = Message::new();
            (kind, body) = match service.call(&name, &mut message).unwrap_or_else(unknown).and_then(fitting) {
                Ok(reply) => (REPLY, reply),
                Err(problem) if problem.code == Cancellation::CODE => return Err(problem),
                Err(problem) => {
                    let failure = Message::new().text(problem.code).text(&problem.message).int(self.refusals.0 + 1);
                    self.refusals = (self.refusals.0 + 1, Some(problem));
                    (FAILURE, failure)
                }
            };
        }
    }

    /// The exception that ended an entry.
    fn failure(&mut self, reply: &mut Reader) -> Result<Diagnostic> {
        let (text, number) = (reply.text()?, reply.int()?);
        let own = self.refusals.1.take().filter(|_| number == self.refusals.0);
        let problem = own.unwrap_or_else(|| Diagnostic::error(crate::FAILED, text));
        for _ in 0..reply.int()? {
            let (file, line) = (reply.text()?, reply.int()?.unsigned_abs());
            if let Some(script) = self.script.as_ref().filter(|script| is_authors(&file, script)) {
                return Ok(script.locate(problem, &file, line));
            }
        }
        Ok(problem)
    }

    /// Stops the script. Only ending the host is sure to, so that is done unless something else needs the host.
    fn stop(&self, mut socket: &Socket) {
        let process = &self.process;
        if process.has_ended() {
            return;
        }
        process.is_tainted.store(true, SeqCst);
        if process.busy.load(SeqCst) > 1 || process.objects.load(SeqCst) > 0 {
            process.order(Order::Abort, self.number);
            // A thread that waits for a reply cannot be aborted until that wait ends.
            let _ = socket.shutdown(std::net::Shutdown::Write);
            let grace = Cancellation::default().within(Some(GRACE));
            while grace.check().is_ok() {
                if socket.read(&mut [0; 4096]).map_or_else(|error| !is_delay(&error), |count| count == 0) {
                    return;
                }
            }
        }
        process.kill();
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.process.idle.lock().extend(self.socket.take().map(|socket| (self.number, socket)));
        self.process.busy.fetch_sub(1, SeqCst);
    }
}

/// Whether a file is one that the script's author writes, and not one that the designer or Rowmill generates.
fn is_authors(file: &str, script: &Script) -> bool {
    let is_wrapper = ["BufferWrapper.", "ComponentWrapper."].iter().any(|name| file.starts_with(name));
    !is_wrapper && script.files.iter().any(|own| own.name == file && own.start.is_some())
}

fn fitting(message: Message) -> Result<Message> {
    let refusal = || Diagnostic::error("too-large", "a value of more than 2 GB cannot be given to a script");
    (message.0.len() <= LONGEST).then_some(message).ok_or_else(refusal)
}

fn is_delay(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}

/// A socket whose reads and writes give up when the script is no longer wanted.
struct Line<'a> {
    socket: &'a Socket,
    process: &'a Process,
    service: &'a mut dyn Service,
    cancellation: &'a Cancellation,
}

impl Line<'_> {
    /// Tries until some bytes have moved, and returns how many.
    fn moved(&self, mut attempt: impl FnMut(&Socket) -> io::Result<usize>) -> Result<usize> {
        loop {
            self.cancellation.check().and_then(|()| self.service.wanted())?;
            match attempt(self.socket) {
                Ok(count @ 1..) => return Ok(count),
                Err(error) if is_delay(&error) && !self.process.has_ended() => {}
                _ => return self.cancellation.check().and_then(|()| Err(self.process.lost())),
            }
        }
    }

    fn send(&self, kind: u8, head: &Message, body: &Message) -> Result<()> {
        let (length, kind) = (((head.0.len() + body.0.len()) as u64).to_le_bytes(), [kind]);
        let mut left = &mut [&length[..], &kind, &head.0, &body.0].map(IoSlice::new)[..];
        while !left.is_empty() {
            let count = self.moved(|mut socket| socket.write_vectored(left))?;
            IoSlice::advance_slices(&mut left, count);
        }
        Ok(())
    }

    fn fill(&self, mut room: &mut [u8]) -> Result<()> {
        while !room.is_empty() {
            let count = self.moved(|mut socket| socket.read(room))?;
            room = &mut room[count..];
        }
        Ok(())
    }

    fn receive(&self) -> Result<(u8, Reader)> {
        let mut head = [0; 9];
        self.fill(&mut head)?;
        let [length @ .., kind] = head;
        let mut body = vec![0; u32::try_from(u64::from_le_bytes(length)).map_err(|_| garbled())? as usize];
        self.fill(&mut body)?;
        Ok((kind, Reader::new(body)))
    }
}

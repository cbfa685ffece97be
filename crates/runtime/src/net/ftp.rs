//! FTP, in the clear or over TLS.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use rowmill_model::connections::Tls;
use suppaftp::types::FileType;
use suppaftp::{FtpError, Mode, NativeTlsConnector, NativeTlsFtpStream, Status, TlsConnector};

use super::remote::Session;
use super::{Endpoint, Reply, limit, open};

/// Stands for no time-out, where the library needs one.
const A_DAY: Duration = Duration::from_secs(24 * 60 * 60);

struct Ftp {
    stream: NativeTlsFtpStream,
    timeout: Option<Duration>,
    ascii: bool,
    /// The folder that relative paths start from.
    home: String,
}

pub(super) fn connect(endpoint: &Endpoint, ascii: bool) -> Reply<Box<dyn Session>> {
    let (server, socket, timeout) = (&endpoint.server, endpoint.connect()?, endpoint.timeout());
    let is_ipv6 = socket.peer_addr()?.is_ipv6();
    let mut stream = match server.tls() {
        Tls::Off => NativeTlsFtpStream::connect_with_stream(socket)?,
        Tls::Explicit => NativeTlsFtpStream::connect_with_stream(socket)?.into_secure(tls(endpoint)?, &server.host)?,
        Tls::Implicit => NativeTlsFtpStream::connect_secure_implicit_with_stream(socket, tls(endpoint)?, &server.host)?,
    };
    stream = stream.passive_stream_builder(move |address| open(address, timeout).map_err(FtpError::ConnectionError));
    // Data goes to the server itself, whatever address it gives: it may be behind NAT, or lying.
    stream.set_passive_nat_workaround(true);
    if !server.passive {
        stream = stream.active_mode(timeout.unwrap_or(A_DAY));
    } else if is_ipv6 {
        stream.set_mode(Mode::ExtendedPassive);
    }
    stream.login(if server.user.is_empty() { "anonymous" } else { &server.user }, server.password.expose())?;
    if server.tls() == Tls::Implicit {
        stream.custom_command("PBSZ 0", &[Status::CommandOk])?;
        stream.custom_command("PROT P", &[Status::CommandOk])?;
    }
    // A server that lacks the option takes names as bytes.
    refusable(stream.opts("UTF8", Some("ON")))?;
    if ascii {
        // The library starts in this mode, but would ask for it as `TYPE A N`, which some servers refuse.
        stream.custom_command("TYPE A", &[Status::CommandOk])?;
    } else {
        stream.transfer_type(FileType::Binary)?;
    }
    let home = current_folder(&mut stream)?;
    Ok(Box::new(Ftp { stream, timeout, ascii, home }))
}

/// Starts TLS under a time-out, which the library does not set on a connection that the server opens.
#[derive(Debug)]
struct Handshake(NativeTlsConnector, Option<Duration>);

impl TlsConnector for Handshake {
    type Stream = <NativeTlsConnector as TlsConnector>::Stream;

    fn connect(&self, name: &str, socket: TcpStream) -> Result<Self::Stream, FtpError> {
        limit(&socket, self.1).map_err(FtpError::ConnectionError)?;
        self.0.connect(name, socket)
    }
}

fn tls(endpoint: &Endpoint) -> Reply<Handshake> {
    let mut tls = native_tls::TlsConnector::builder();
    for authority in endpoint.authorities()? {
        tls.add_root_certificate(authority);
    }
    Ok(Handshake(tls.danger_accept_invalid_certs(!endpoint.server.verify).build()?.into(), endpoint.timeout()))
}

/// The server doubles each quote in its answer, and the library leaves them so.
fn current_folder(stream: &mut NativeTlsFtpStream) -> Reply<String> {
    Ok(stream.pwd()?.replace("\"\"", "\""))
}

/// Whether the server did what it is free to refuse.
fn refusable(answer: Result<(), FtpError>) -> Reply<bool> {
    match answer {
        Err(FtpError::UnexpectedResponse(_)) => Ok(false),
        answer => Ok(answer.map(|()| true)?),
    }
}

/// Copies text with CRLF for each bare LF. The library does so only in an upload that can have no time-out.
fn copy_lines(from: &mut dyn Read, to: &mut impl Write) -> io::Result<()> {
    let (mut block, mut lines, mut last) = (vec![0; 64 << 10], Vec::new(), 0);
    while let len @ 1.. = from.read(&mut block)? {
        lines.clear();
        for &byte in &block[..len] {
            lines.extend((byte == b'\n' && last != b'\r').then_some(b'\r'));
            lines.push(byte);
            last = byte;
        }
        to.write_all(&lines)?;
    }
    Ok(())
}

impl Ftp {
    /// The lines that a listing command gives for the current folder.
    fn listing(&mut self, command: &str) -> Result<Vec<String>, FtpError> {
        let (_, mut data) = self.stream.custom_data_command(command, &[Status::AboutToSend, Status::AlreadyOpen])?;
        let mut bytes = Vec::new();
        let read = limit(data.get_ref().get_ref(), self.timeout).and_then(|()| data.read_to_end(&mut bytes));
        read.map_err(FtpError::ConnectionError)?;
        data.finish()?;
        Ok(String::from_utf8_lossy(&bytes).lines().filter(|line| !line.is_empty()).map(str::to_owned).collect())
    }

    /// The bytes that a file will come in, if the server tells. Those of text depend on its line ends.
    fn size(&mut self, path: &str) -> Reply<Option<u64>> {
        match (!self.ascii).then(|| self.stream.size(path)).transpose() {
            Err(FtpError::UnexpectedResponse(_) | FtpError::BadResponse) => Ok(None),
            size => Ok(size?.map(|size| size as u64)),
        }
    }

    /// The names in the current folder, and whether they are known to be those of `folders`, or else of files.
    fn names(&mut self, folders: bool) -> Reply<(Vec<String>, bool)> {
        let file = |line: &String| {
            let (facts, name) = line.split_once(' ')?;
            let has = |fact: &str| facts.split(';').any(|own| own.eq_ignore_ascii_case(fact));
            (has("type=dir") == folders && !has("type=cdir") && !has("type=pdir")).then(|| name.to_owned())
        };
        match self.listing("MLSD") {
            Err(FtpError::UnexpectedResponse(_)) => match self.listing("NLST") {
                // So some servers say that a folder is empty.
                Err(FtpError::UnexpectedResponse(answer))
                    if String::from_utf8_lossy(&answer.body).to_lowercase().contains("no files") =>
                {
                    Ok((Vec::new(), true))
                }
                names => Ok((names?, false)),
            },
            lines => Ok((lines?.iter().filter_map(file).collect(), true)),
        }
    }
}

impl Session for Ftp {
    fn entries(&mut self, folder: &str, folders: bool, wanted: &dyn Fn(&str) -> bool) -> Reply<Vec<String>> {
        self.stream.cwd(folder)?;
        let ((names, are_known), mut files) = (self.names(folders)?, Vec::new());
        self.stream.cwd(&self.home)?;
        for name in names.into_iter().filter(|name| wanted(name)) {
            let path = format!("{}/{name}", folder.trim_end_matches('/'));
            if are_known || folders == (!name.contains(char::is_control) && self.is_folder(&path)?) {
                files.push(name);
            }
        }
        Ok(files)
    }

    fn whole_path(&mut self, folder: &str) -> Reply<String> {
        self.stream.cwd(folder)?;
        let whole = current_folder(&mut self.stream)?;
        Ok(self.stream.cwd(&self.home).map(|()| whole)?)
    }

    fn is_folder(&mut self, path: &str) -> Reply<bool> {
        let entered = refusable(self.stream.cwd(path))?;
        self.stream.cwd(&self.home)?;
        Ok(entered)
    }

    fn get(&mut self, path: &str, take: &mut dyn FnMut(&mut dyn Read) -> io::Result<u64>) -> Reply<()> {
        let (size, mut data) = (self.size(path)?, self.stream.retr_as_stream(path)?);
        limit(data.get_ref().get_ref(), self.timeout)?;
        let received = take(&mut data)?;
        data.finish()?;
        // The data has no end mark, and the server confirms only that it has handed all of it to the network.
        match size {
            Some(size) if received < size => Err(format!("only {received} of its {size} bytes arrived").into()),
            _ => Ok(()),
        }
    }

    fn put(&mut self, path: &str, contents: &mut dyn Read) -> Reply<()> {
        let mut data = self.stream.put_with_stream(path)?;
        limit(data.get_ref().get_ref(), self.timeout)?;
        // The library closes TLS in good order only after a write, and a reset would fail the upload of an empty file.
        _ = data.write(&[])?;
        let sent = if self.ascii { copy_lines(contents, &mut data) } else { io::copy(contents, &mut data).map(drop) };
        // A server that hangs up, as when its disk is full, gives the reason in its answer.
        data.finish()?;
        Ok(sent?)
    }

    fn rename(&mut self, from: &str, to: &str) -> Reply<()> {
        Ok(self.stream.rename(from, to)?)
    }

    fn delete(&mut self, path: &str) -> Reply<()> {
        Ok(self.stream.rm(path)?)
    }

    fn create_folder(&mut self, path: &str) -> Reply<()> {
        Ok(self.stream.mkdir(path)?)
    }

    fn remove_folder(&mut self, path: &str) -> Reply<()> {
        Ok(self.stream.rmdir(path)?)
    }

    fn close(&mut self) -> Reply<()> {
        Ok(self.stream.quit()?)
    }
}

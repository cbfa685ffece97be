//! Messages in packets, with or without TLS.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use openssl::asn1::Asn1Time;
use openssl::ec::{EcGroup, EcKey};
use openssl::error::ErrorStack;
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::pkey::PKey;
use openssl::ssl::{self, AlpnError, Ssl, SslAcceptor, SslMethod, SslStream, SslVersion};
use openssl::x509::extension::SubjectAlternativeName;
use openssl::x509::{X509, X509NameBuilder};

use crate::Result;

pub const PRELOGIN: u8 = 0x12;
const REPLY: u8 = 4;
const HEADER: usize = 8;
const IS_LAST: u8 = 1;

/// A certificate that signs itself, and its key.
pub struct Tls {
    pub certificate: Vec<u8>,
    acceptor: SslAcceptor,
}

impl Tls {
    pub fn new() -> Result<Self, ErrorStack> {
        let key = PKey::from_ec_key(EcKey::generate(&*EcGroup::from_curve_name(Nid::X9_62_PRIME256V1)?)?)?;
        let mut name = X509NameBuilder::new()?;
        name.append_entry_by_nid(Nid::COMMONNAME, "Test server")?;
        let (name, mut certificate) = (name.build(), X509::builder()?);
        certificate.set_version(2)?;
        certificate.set_subject_name(&name)?;
        certificate.set_issuer_name(&name)?;
        certificate.set_pubkey(&key)?;
        certificate.set_not_before(&*Asn1Time::from_unix(0)?)?;
        certificate.set_not_after(&*Asn1Time::days_from_now(2)?)?;
        let address = SubjectAlternativeName::new().ip("127.0.0.1").build(&certificate.x509v3_context(None, None))?;
        certificate.append_extension(address)?;
        certificate.sign(&key, MessageDigest::sha256())?;
        let (certificate, mut acceptor) =
            (certificate.build(), SslAcceptor::mozilla_intermediate_v5(SslMethod::tls())?);
        acceptor.set_certificate(&certificate)?;
        acceptor.set_private_key(&key)?;
        // A later handshake cannot be told from the data that follows it, so TDS 7 has none.
        acceptor.set_max_proto_version(Some(SslVersion::TLS1_2))?;
        acceptor.set_alpn_select_callback(|_, offered| {
            ssl::select_next_proto(b"\x07tds/8.0", offered).ok_or(AlpnError::NOACK)
        });
        Ok(Self { certificate: certificate.to_pem()?, acceptor: acceptor.build() })
    }
}

/// What TLS runs over. In TDS 7 its handshake goes in PRELOGIN packets.
#[derive(Debug)]
struct Carrier {
    socket: TcpStream,
    is_framed: bool,
    /// What is left of the packet that is being read.
    unread: io::Cursor<Vec<u8>>,
}

impl Read for Carrier {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.is_framed {
            return self.socket.read(buffer);
        }
        if self.unread.position() == self.unread.get_ref().len() as u64 {
            self.unread = io::Cursor::new(read_packet(&mut self.socket)?.2);
        }
        self.unread.read(buffer)
    }
}

impl Write for Carrier {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.is_framed {
            true => write_packet(&mut self.socket, PRELOGIN, IS_LAST, 1, bytes).map(|()| bytes.len()),
            false => self.socket.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The type, the status and the payload of the next packet.
fn read_packet(from: &mut dyn Read) -> io::Result<(u8, u8, Vec<u8>)> {
    let mut header = [0; HEADER];
    from.read_exact(&mut header)?;
    let mut payload = vec![0; usize::from(u16::from_be_bytes([header[2], header[3]])).saturating_sub(HEADER)];
    from.read_exact(&mut payload)?;
    Ok((header[0], header[1], payload))
}

fn write_packet(to: &mut dyn Write, kind: u8, status: u8, number: u8, payload: &[u8]) -> io::Result<()> {
    let [high, low] = ((payload.len() + HEADER) as u16).to_be_bytes();
    to.write_all(&[&[kind, status, high, low, 0, 0, number, 0], payload].concat())
}

/// A connection.
pub struct Channel {
    socket: TcpStream,
    tls: Option<SslStream<Carrier>>,
    pub packet_size: usize,
}

impl Channel {
    pub fn new(socket: TcpStream) -> Self {
        Self { socket, tls: None, packet_size: 4096 }
    }

    /// Whether the client opens with TLS, as in TDS 8.
    pub fn opens_with_tls(&self) -> io::Result<bool> {
        let mut first = [0];
        self.socket.peek(&mut first).map(|_| first == [0x16])
    }

    pub fn start_tls(&mut self, tls: &Tls, is_framed: bool) -> io::Result<()> {
        let carrier = Carrier { socket: self.socket.try_clone()?, is_framed, unread: io::Cursor::default() };
        let mut stream = Ssl::new(tls.acceptor.context())?.accept(carrier).map_err(io::Error::other)?;
        stream.get_mut().is_framed = false;
        self.tls = Some(stream);
        Ok(())
    }

    pub fn end_tls(&mut self) {
        self.tls = None;
    }

    pub fn is_encrypted(&self) -> bool {
        self.tls.is_some()
    }

    fn packet(&mut self) -> io::Result<(u8, u8, Vec<u8>)> {
        read_packet(self.tls.as_mut().map_or(&mut self.socket as &mut dyn Read, |tls| tls))
    }

    /// The type and the status of the next message, and its bytes as they come.
    pub fn receive(&mut self) -> io::Result<(u8, u8, Input<'_>)> {
        let (kind, status, bytes) = self.packet()?;
        Ok((kind, status, Input { bytes, at: 0, more: Some(self).filter(|_| status & IS_LAST == 0) }))
    }

    /// Sends a reply, or only the start of one.
    pub fn send(&mut self, bytes: &[u8], is_whole: bool) -> io::Result<()> {
        let to = self.tls.as_mut().map_or(&mut self.socket as &mut dyn Write, |tls| tls);
        let parts = bytes.chunks(self.packet_size - HEADER);
        let count = parts.len();
        (1..).zip(parts).try_for_each(|(number, part)| {
            write_packet(to, REPLY, u8::from(is_whole && number == count), number as u8, part)
        })
    }
}

/// The bytes of a message. To read past its end is an error.
pub struct Input<'a> {
    bytes: Vec<u8>,
    at: usize,
    more: Option<&'a mut Channel>,
}

impl Input<'_> {
    pub fn of(bytes: &[u8]) -> Self {
        Self { bytes: bytes.to_vec(), at: 0, more: None }
    }

    /// Reads packets until so many bytes are at hand, or the message ends.
    fn fill(&mut self, count: usize) -> io::Result<()> {
        while let Some(channel) = self.more.as_mut().filter(|_| self.bytes.len() - self.at < count) {
            let (_, status, bytes) = channel.packet()?;
            self.bytes.drain(..std::mem::take(&mut self.at));
            self.bytes.extend(bytes);
            self.more.take_if(|_| status & IS_LAST != 0);
        }
        Ok(())
    }

    /// Waits for the rest of the message, and shows it.
    pub fn rest(&mut self) -> io::Result<&[u8]> {
        self.fill(usize::MAX).map(|()| &self.bytes[self.at..])
    }

    pub fn peek(&mut self) -> io::Result<Option<u8>> {
        self.fill(1).map(|()| self.bytes.get(self.at).copied())
    }

    pub fn take(&mut self, count: usize) -> io::Result<&[u8]> {
        self.fill(count)?;
        let taken = self.bytes[self.at..].get(..count).ok_or(io::ErrorKind::UnexpectedEof)?;
        self.at += count;
        Ok(taken)
    }

    /// An unsigned number of so many bytes.
    pub fn number(&mut self, width: usize) -> io::Result<usize> {
        self.take(width).map(|bytes| little_endian(bytes) as usize)
    }

    /// Text after its length in characters, which has so many bytes.
    pub fn text(&mut self, width: usize) -> io::Result<String> {
        let count = self.number(width)?;
        self.take(2 * count).map(from_utf16)
    }
}

pub fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
}

pub fn from_utf16(bytes: &[u8]) -> String {
    encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0.into_owned()
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// The counterpart of [`Input`].
pub trait Output {
    fn number(&mut self, width: usize, value: impl TryInto<i128>) -> &mut Self;

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self;

    /// Bytes after their length.
    fn counted(&mut self, width: usize, bytes: &[u8]) -> &mut Self {
        self.number(width, bytes.len()).bytes(bytes)
    }

    fn text(&mut self, width: usize, text: &str) -> &mut Self {
        self.number(width, text.encode_utf16().count()).bytes(&utf16(text))
    }
}

impl Output for Vec<u8> {
    fn number(&mut self, width: usize, value: impl TryInto<i128>) -> &mut Self {
        self.bytes(&value.try_into().unwrap_or_default().to_le_bytes()[..width])
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.extend_from_slice(bytes);
        self
    }
}

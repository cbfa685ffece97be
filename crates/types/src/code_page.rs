//! Windows code pages: turning their bytes into text and back.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;
use std::path::Path;

use encoding_rs::{DecoderResult, EncoderResult, Encoding};
use rowmill_diagnostic::Diagnostic;
use serde::{Deserialize, Serialize};
use yore::code_pages as dos;

/// A text encoding, known by its Windows number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CodePage(u16);

#[derive(Clone, Copy)]
enum Codec {
    Utf8,
    Utf16 {
        big_endian: bool,
    },
    /// ASCII and ISO 8859-1, whose bytes are the code points up to this one. The web's encodings take both for 1252.
    Direct(u8),
    Web(&'static Encoding),
    Dos(&'static dyn yore::CodePage),
}

fn codec(number: u16) -> Option<Codec> {
    Some(match number {
        65001 => Codec::Utf8,
        1200 | 1201 => Codec::Utf16 { big_endian: number == 1201 },
        20127 => Codec::Direct(0x7f),
        28591 => Codec::Direct(0xff),
        437 => Codec::Dos(&dos::CP437),
        737 => Codec::Dos(&dos::CP737),
        850 => Codec::Dos(&dos::CP850),
        852 => Codec::Dos(&dos::CP852),
        855 => Codec::Dos(&dos::CP855),
        857 => Codec::Dos(&dos::CP857),
        860 => Codec::Dos(&dos::CP860),
        861 => Codec::Dos(&dos::CP861),
        862 => Codec::Dos(&dos::CP862),
        863 => Codec::Dos(&dos::CP863),
        865 => Codec::Dos(&dos::CP865),
        869 => Codec::Dos(&dos::CP869),
        // An encoding that switches modes cannot be read in pieces.
        _ => Codec::Web(codepage::to_encoding(number).filter(|encoding| encoding.is_ascii_compatible())?),
    })
}

/// The bytes of a file that is held whole, such as a script.
fn read_whole(file: &Path) -> Result<Vec<u8>, Diagnostic> {
    const MOST_MEGABYTES: u64 = 256;
    let mut bytes = Vec::new();
    let read = std::fs::File::open(file).and_then(|file| match file.metadata()?.len() {
        len if len > MOST_MEGABYTES << 20 => Ok(len),
        // A pipe or a device claims to be empty.
        _ => file.take((MOST_MEGABYTES << 20) + 1).read_to_end(&mut bytes).map(|len| len as u64),
    });
    if read.map_err(|error| Diagnostic::io("read", file, &error))? > MOST_MEGABYTES << 20 {
        let message = format!("{} is larger than {MOST_MEGABYTES} MB, and would be held whole", file.display());
        return Err(Diagnostic::error("limit", message));
    }
    Ok(bytes)
}

impl CodePage {
    /// The default of Windows in the Americas and Western Europe.
    pub const WINDOWS_1252: Self = Self(1252);
    /// UTF-8.
    pub const UTF_8: Self = Self(65001);
    /// Little-endian UTF-16, which SSIS calls Unicode.
    pub const UTF_16: Self = Self(1200);

    /// The code page with this number.
    pub fn new(number: u32) -> Result<Self, String> {
        let known = u16::try_from(number).ok().filter(|&number| codec(number).is_some());
        known.map(Self).ok_or_else(|| format!("the code page {number} is not supported"))
    }

    /// The code page with this number or name, such as `1252`, `cp850`, `utf-8` or `shift_jis`.
    pub fn from_name(name: &str) -> Result<Self, String> {
        let lower = name.to_ascii_lowercase();
        let number = match lower.as_str() {
            "ascii" | "us-ascii" => Some(20127),
            "latin1" | "latin-1" | "iso-8859-1" => Some(28591),
            other => other.trim_start_matches("cp").parse().ok(),
        };
        let labelled = || codepage::from_encoding(Encoding::for_label(lower.as_bytes())?).map(u32::from);
        Self::new(number.or_else(labelled).ok_or_else(|| format!("the encoding `{name}` is not known"))?)
    }

    /// The encoding that a byte-order mark at the start of `bytes` declares, and the length of the mark.
    pub fn from_mark(bytes: &[u8]) -> Option<(Self, usize)> {
        let (encoding, length) = Encoding::for_bom(bytes)?;
        Some((Self(codepage::from_encoding(encoding)?), length))
    }

    /// The text of a whole file, which is in this encoding unless it has a byte-order mark.
    pub fn file_text(self, file: &Path, mut bytes: Vec<u8>) -> Result<String, Diagnostic> {
        let (encoding, mark) = Self::from_mark(&bytes).unwrap_or((self, 0));
        bytes.drain(..mark);
        let (text, is_whole) = encoding.decode(bytes);
        String::from_utf8(text).ok().filter(|_| is_whole).ok_or_else(|| {
            Diagnostic::error("encoding", format!("{} is not valid {encoding} text", file.display()))
                .help("save it as UTF-8")
        })
    }

    /// Reads a script. Editors save those in any encoding, so one that is valid UTF-8 is taken to be that.
    pub fn read_script(self, file: &Path) -> Result<String, Diagnostic> {
        let bytes = read_whole(file)?;
        let encoding = match bytes[..] {
            [1..=u8::MAX, 0, ..] => Self::UTF_16,
            _ if std::str::from_utf8(&bytes).is_ok() => Self::UTF_8,
            _ => self,
        };
        encoding.file_text(file, bytes)
    }

    /// Reads a whole file that is in this encoding unless it has a byte-order mark.
    pub fn read_file(self, file: &Path) -> Result<String, Diagnostic> {
        self.file_text(file, read_whole(file)?)
    }

    /// Its Windows number.
    pub fn number(self) -> u32 {
        self.0.into()
    }

    fn codec(self) -> Codec {
        codec(self.0).unwrap_or(Codec::Utf8)
    }

    /// The bytes in a code unit: 2 for UTF-16, else 1.
    pub fn unit(self) -> usize {
        if matches!(self.0, 1200 | 1201) { 2 } else { 1 }
    }

    /// Whether it has every character.
    pub fn is_unicode(self) -> bool {
        self == Self::UTF_8 || self.unit() == 2
    }

    /// Whether every character takes one byte.
    pub fn is_single_byte(self) -> bool {
        match self.codec() {
            Codec::Utf8 | Codec::Utf16 { .. } => false,
            Codec::Web(encoding) => encoding.is_single_byte(),
            Codec::Direct(_) | Codec::Dos(_) => true,
        }
    }

    /// `bytes` as UTF-8, up to the first byte that is not valid here, and whether that is all of them.
    pub fn decode(self, mut bytes: Vec<u8>) -> (Vec<u8>, bool) {
        let encoding = match self.codec() {
            Codec::Utf16 { big_endian } if let Some(text) = crate::utf16::decode(&bytes, big_endian) => {
                return (text, true);
            }
            Codec::Utf16 { big_endian: true } => encoding_rs::UTF_16BE,
            Codec::Utf16 { big_endian: false } => encoding_rs::UTF_16LE,
            Codec::Utf8 | Codec::Direct(0x7f) => {
                let valid = match self == Self::UTF_8 {
                    true => simdutf8::compat::from_utf8(&bytes).map_or_else(|error| error.valid_up_to(), str::len),
                    false => Encoding::ascii_valid_up_to(&bytes),
                };
                let whole = valid == bytes.len();
                bytes.truncate(valid);
                return (bytes, whole);
            }
            _ if bytes.is_ascii() => return (bytes, true),
            Codec::Direct(_) => return (encoding_rs::mem::decode_latin1(&bytes).into_owned().into_bytes(), true),
            Codec::Dos(page) => {
                return match page.decode(&bytes) {
                    Ok(text) => (text.into_owned().into_bytes(), true),
                    Err(error) => (page.decode_lossy(&bytes[..error.position]).into_owned().into_bytes(), false),
                };
            }
            Codec::Web(encoding) => encoding,
        };
        let mut decoder = encoding.new_decoder_without_bom_handling();
        let mut text = String::with_capacity(bytes.len() / self.unit() * 9 / 8 + 256);
        let mut rest = &bytes[..];
        loop {
            let (result, read) = decoder.decode_to_string_without_replacement(rest, &mut text, true);
            rest = &rest[read..];
            match result {
                DecoderResult::OutputFull => text.reserve(2 * rest.len() + 256),
                _ => return (text.into_bytes(), result == DecoderResult::InputEmpty),
            }
        }
    }

    /// How many of `bytes` give the first `len` bytes of what [`Self::decode`] makes of them. Encoding that text again
    /// would not tell, since some code pages read characters that they write otherwise, or cannot write.
    pub fn stored_len(self, bytes: &[u8], len: usize) -> usize {
        // No character takes more than four bytes.
        let (mut least, mut most) = (0, bytes.len().min(len.saturating_mul(4)));
        while least < most {
            let middle = least.midpoint(most);
            match self.decode(bytes[..middle].to_vec()).0.len() < len {
                true => least = middle + 1,
                false => most = middle,
            }
        }
        least
    }

    /// `text` in this code page, or the first character that it lacks.
    pub fn encode(self, text: &str) -> Result<Cow<'_, [u8]>, char> {
        let first_where = |lacks: &dyn Fn(char) -> bool| text.chars().find(|&c| lacks(c));
        Ok(Cow::Owned(match self.codec() {
            Codec::Utf16 { big_endian } => {
                let mut units = vec![0; text.len() + 1];
                let count = encoding_rs::mem::convert_str_to_utf16(text, &mut units);
                let bytes = |unit: &u16| if big_endian { unit.to_be_bytes() } else { unit.to_le_bytes() };
                units[..count].iter().map(bytes).collect::<Vec<_>>().into_flattened()
            }
            Codec::Utf8 => return Ok(Cow::Borrowed(text.as_bytes())),
            _ if text.is_ascii() => return Ok(Cow::Borrowed(text.as_bytes())),
            Codec::Direct(last) => match first_where(&|c| c as u32 > last.into()) {
                Some(lacking) => return Err(lacking),
                None => text.chars().map(|c| c as u8).collect(),
            },
            Codec::Dos(page) => {
                let lacks = |c: char| page.encode(c.encode_utf8(&mut [0; 4])).is_err();
                return page.encode(text).map_err(|_| first_where(&lacks).unwrap_or_default());
            }
            Codec::Web(encoding) => {
                let mut encoder = encoding.new_encoder();
                let most = encoder.max_buffer_length_from_utf8_without_replacement(text.len());
                let mut bytes = Vec::with_capacity(most.unwrap_or_default());
                match encoder.encode_from_utf8_to_vec_without_replacement(text, &mut bytes, true).0 {
                    EncoderResult::Unmappable(lacking) => return Err(lacking),
                    _ => bytes,
                }
            }
        }))
    }

    /// The code units that `c` takes here, if this code page has it.
    #[inline]
    pub fn width(self, c: char) -> Option<usize> {
        match self {
            _ if c.is_ascii() => Some(1),
            Self::UTF_8 => Some(c.len_utf8()),
            Self::WINDOWS_1252 if ('\u{a0}'..='\u{ff}').contains(&c) => Some(1),
            _ if self.unit() == 2 => Some(c.len_utf16()),
            _ => self.encode(c.encode_utf8(&mut [0; 4])).ok().map(|bytes| bytes.len()),
        }
    }
}

impl fmt::Display for CodePage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.codec() {
            Codec::Utf8 => f.write_str("UTF-8"),
            Codec::Utf16 { .. } => f.write_str("UTF-16"),
            _ => write!(f, "code page {}", self.0),
        }
    }
}

//! Reads as much of a file as it takes to know its encoding and its head.

use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_host::Departure;
use rowmill_model::connections::FlatFile;
use rowmill_types::CodePage;

use super::head::{self, Head};
use super::{MAX_ROW, encoding_error, long_row_error, rows};
use crate::flat::dialect::Dialect;
use crate::ordinary::Expected;
use crate::{InputFile, compression};

/// What is known of a file once its head is read.
pub struct Opening {
    pub head: Head,
    pub encoding: CodePage,
    /// Where the first row of data starts, in bytes and in lines.
    pub offset: usize,
    pub line: u64,
}

impl Opening {
    /// Also gives the bytes that it has read.
    pub fn read(input: &InputFile, file: &FlatFile, dialect: &Dialect, expected: &Expected) -> Result<(Self, Vec<u8>)> {
        let (mut read, mut wanted) = (Vec::new(), 16 << 10);
        loop {
            let at_end =
                input.read_more(&mut read, wanted).map_err(|error| Diagnostic::io("read", &input.path, &error))?;
            compression::check_is_plain(&read, &input.path)?;
            if let Some(found) = Self::of(&read, at_end, file, dialect, expected)? {
                return Ok((found, read));
            }
            wanted = read.len();
        }
    }

    /// What the first bytes of the file say, unless they are too few to tell.
    fn of(bytes: &[u8], at_end: bool, file: &FlatFile, dialect: &Dialect, expected: &Expected) -> Result<Option<Self>> {
        let (encoding, mark) = CodePage::from_mark(bytes).unwrap_or((file.encoding(), 0));
        let (text, valid) = encoding.decode(bytes[mark..].to_vec());
        let offset = |len: usize| mark + encoding.stored_len(&bytes[mark..], len);
        let dialect = Dialect { units: dialect.units.map(|_| encoding), ..dialect.clone() };
        let Some(mut head) = head::read(&text, at_end && valid, file, &dialect, expected)? else {
            let place = Place::line(&file.path, 1 + rows::count_lines(&text, 0, &dialect));
            return match () {
                // The last character may only be cut short.
                _ if at_end || (!valid && offset(text.len()) + 4 < bytes.len()) => {
                    Err(encoding_error(encoding).at(place))
                }
                _ if bytes.len() >= MAX_ROW => Err(long_row_error().at(place)),
                _ => Ok(None),
            };
        };
        if encoding != file.encoding() {
            head.departures.push(Departure::ByteOrderMark);
        }
        let before = &text[..head.len];
        let line = 1 + rows::count_lines(before, head.rows as usize, &head.dialect);
        Ok(Some(Self { offset: offset(head.len), head, encoding, line }))
    }
}

//! Memory that a driver reads parameters from, or writes rows to.

use odbc_api::sys::{CDataType, NULL_DATA};

/// The form in which values cross to a driver and back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Characters of a byte, as in the text of a number, a date or a GUID. So a decimal never meets a float.
    Narrow,
    /// Other text, whose narrow characters would depend on the driver and the locale.
    Utf16,
    /// Text as the bytes that the server sent.
    Utf8,
    Binary,
    Double,
}

impl Form {
    pub fn c_type(self) -> CDataType {
        match self {
            Self::Narrow => CDataType::Char,
            Self::Utf16 => CDataType::WChar,
            Self::Utf8 | Self::Binary => CDataType::Binary,
            Self::Double => CDataType::Double,
        }
    }

    /// The bytes that a driver writes after a value.
    pub fn terminator(self) -> usize {
        match self {
            Self::Narrow => 1,
            Self::Utf16 => 2,
            Self::Utf8 | Self::Binary | Self::Double => 0,
        }
    }
}

/// A value was longer than its slot, so the driver has cut it.
pub struct Cut;

/// A slot of one width for each row.
pub struct Buffer {
    pub form: Form,
    /// The bytes of a slot.
    pub width: usize,
    /// The bytes in each slot, or a negative number for NULL or for a length that is not known.
    pub lengths: Vec<isize>,
    bytes: Vec<u8>,
    /// Where the first slot starts, at an address that suits any form.
    start: usize,
}

impl Buffer {
    /// NULLs, with room for values of `longest` bytes.
    pub fn new(form: Form, longest: usize, rows: usize) -> Self {
        let width = (longest + form.terminator()).max(1);
        let bytes = vec![0; width * rows + 8];
        Self { form, width, lengths: vec![NULL_DATA; rows], start: bytes.as_ptr().addr().wrapping_neg() % 8, bytes }
    }

    pub fn slots(&mut self) -> &mut [u8] {
        &mut self.bytes[self.start..]
    }

    /// Fills a slot with a value that fits it.
    pub fn set(&mut self, row: usize, value: &[u8]) {
        self.bytes[self.start + row * self.width..][..value.len()].copy_from_slice(value);
        self.lengths[row] = value.len() as isize;
    }

    /// The bytes that a slot has room for.
    pub fn room(&self, row: usize) -> &[u8] {
        &self.bytes[self.start + row * self.width..][..self.width - self.form.terminator()]
    }

    /// A slot's value, unless it is NULL.
    pub fn get(&self, row: usize) -> Result<Option<&[u8]>, Cut> {
        match self.lengths[row] {
            NULL_DATA => Ok(None),
            _ if self.form == Form::Double => Ok(Some(self.room(row))),
            length => usize::try_from(length).ok().and_then(|length| self.room(row).get(..length)).map(Some).ok_or(Cut),
        }
    }
}

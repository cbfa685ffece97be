//! Refuses the counts that the library would trust with its stack or its memory.

use std::io::{self, Read};

use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::ChunkReader;

const MAX_DEPTH: usize = 200;

/// The library builds the tree of a schema by recursion. A footer that is otherwise damaged is left for it to report.
pub fn check_depth(file: &impl ChunkReader) -> Result<()> {
    let footer = || {
        let end = file.len().checked_sub(8)?;
        let len = u32::from_le_bytes(*file.get_bytes(end, 4).ok()?.first_chunk()?);
        file.get_read(end.checked_sub(len.into())?).ok().map(Thrift)
    };
    match footer().and_then(Thrift::has_deep_schema) {
        Some(true) => Err(ParquetError::General(format!("its schema is nested more than {MAX_DEPTH} levels deep"))),
        _ => Ok(()),
    }
}

/// Reads Thrift's compact protocol, in which each value has the number of its kind.
struct Thrift<R>(R);

impl<R: Read> Thrift<R> {
    fn has_deep_schema(mut self) -> Option<bool> {
        const SCHEMA: u64 = 2;
        const CHILDREN: u64 = 5;
        let mut field = 0;
        while let Some(kind) = self.field(&mut field)?.filter(|_| field != SCHEMA) {
            self.skip(kind, 0)?;
        }
        // The children that each open group has yet to come.
        let mut open = Vec::new();
        for _ in 0..self.list()?.0 {
            let (mut field, mut children) = (0, 0);
            while let Some(kind) = self.field(&mut field)? {
                if field == CHILDREN { children = self.number()? >> 1 } else { self.skip(kind, 0)? }
            }
            open.last_mut().into_iter().for_each(|left| *left -= 1);
            open.push(children);
            if open.len() > MAX_DEPTH {
                return Some(true);
            }
            while open.pop_if(|left| *left == 0).is_some() {}
        }
        Some(false)
    }

    fn byte(&mut self) -> Option<u8> {
        let mut byte = [0];
        self.0.read_exact(&mut byte).ok().map(|()| byte[0])
    }

    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    /// Moves to a structure's next field, if it has one, and gives its kind.
    fn field(&mut self, field: &mut u64) -> Option<Option<u8>> {
        let head = self.byte()?;
        if head & 15 == 0 {
            return Some(None);
        }
        *field = if head < 16 { self.number()? >> 1 } else { *field + u64::from(head >> 4) };
        Some(Some(head & 15))
    }

    /// The number and the kind of a list's items.
    fn list(&mut self) -> Option<(u64, u8)> {
        let head = self.byte()?;
        Some((if head >> 4 == 15 { self.number()? } else { (head >> 4).into() }, head & 15))
    }

    fn skip(&mut self, kind: u8, depth: usize) -> Option<()> {
        let len = match kind {
            _ if depth == MAX_DEPTH => return None,
            1 | 2 => 0,
            3 => 1,
            4..=6 => self.number().map(|_| 0)?,
            7 => 8,
            8 => self.number()?,
            9 | 10 => {
                // Only in a list does a Boolean take a byte of its own.
                let (count, kind) = self.list()?;
                return (0..count).try_for_each(|_| self.skip(kind.max(3), depth + 1));
            }
            12 => {
                while let Some(kind) = self.field(&mut 0)? {
                    self.skip(kind, depth + 1)?;
                }
                0
            }
            _ => return None,
        };
        io::copy(&mut self.0.by_ref().take(len), &mut io::sink()).ok().filter(|&skipped| skipped == len).map(drop)
    }
}

/// The pages of a column. The library makes room for as many values as a dictionary claims.
pub struct Pages<R>(pub R);

impl<R: PageReader> PageReader for Pages<R> {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        match self.0.get_next_page()? {
            Some(Page::DictionaryPage { buf, num_values, .. }) if num_values as usize / 8 > buf.len() => {
                Err(ParquetError::General("a dictionary claims more values than its page can hold".into()))
            }
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }
}

impl<R: PageReader> Iterator for Pages<R> {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

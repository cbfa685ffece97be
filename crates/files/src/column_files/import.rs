//! Import Column: adds the contents of each row's file as a BLOB.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{BlobBuilder, Buffer, Guard, Operator, Outputs, RowTransform, Workspace};
use rowmill_host::{Binder, Host, Launch, Stage};
use rowmill_model::components::ImportColumn;
use rowmill_types::{Blob, CodePage, ColumnId, DataType, Fault, Field, FileFault};

use super::{MARK, Paths, Trouble, encoding, guard};
use crate::{local, watch};

/// Binds the component.
pub fn bind(settings: &ImportColumn, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let mut imports = Vec::new();
    for import in &settings.imports {
        let paths = Paths::bind(&import.path, import.on_open_error, error_code, binder)?;
        let field = binder.add(&import.column, DataType::Image);
        imports.push(Import {
            paths,
            encoding: encoding(&field).map_err(|error| error.at(import.column.place.clone()))?,
            marked: import.expect_bom && field.data_type == DataType::NText,
            guard: guard(&field, import.on_read_error, error_code),
            field,
        });
    }
    Ok(Box::new(Bound(imports)))
}

fn error_code(fault: Fault) -> u32 {
    match fault {
        Fault::File(FileFault::Missing) => 0xC020_90BC,
        Fault::File(FileFault::Unreadable) => 0xC020_9094,
        Fault::File(FileFault::Unmarked) => 0xC020_90C4,
        _ => 0xC020_9091,
    }
}

struct Import {
    paths: Paths,
    field: Field,
    encoding: Option<CodePage>,
    marked: bool,
    /// For a file that opens and cannot be read.
    guard: Guard,
}

struct Bound(Vec<Import>);

impl Stage for Bound {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.0.iter().map(|import| import.paths.id).collect()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let room = launch.tuning.piece_bytes / self.0.len().max(1);
        Ok(Operator::Row(Box::new(Importer {
            imports: self.0,
            host: launch.host.clone(),
            workspace: launch.workspace.clone(),
            room,
        })))
    }
}

struct Importer {
    imports: Vec<Import>,
    host: Arc<dyn Host>,
    workspace: Arc<Workspace>,
    /// The bytes of each column that stay in memory. A buffer then weighs no more than the engine expects.
    room: usize,
}

impl RowTransform for Importer {
    fn apply(&self, buffer: Buffer, out: &mut Outputs) -> Result<()> {
        let (mut columns, mut checks) = (Vec::new(), Vec::new());
        for import in &self.imports {
            let (mut values, mut failures) = (BlobBuilder::new(&self.workspace, self.room), Vec::new());
            for &row in buffer.rows() {
                let read = import.paths.get(&buffer, row, &*self.host).and_then(|path| import.read(&path, &mut values));
                values.end_value(read.is_ok());
                failures.extend(read.err().map(|trouble| trouble.failure(row)).transpose()?);
            }
            let (unread, unopened) = failures
                .into_iter()
                .partition(|failure| matches!(failure.fault, Fault::File(FileFault::Unreadable | FileFault::Unmarked)));
            checks.extend([(&import.paths.guard, unopened), (&import.guard, unread)]);
            columns.push((import.field.id, values.finish(import.field.data_type).spread(buffer.rows(), buffer.len())));
        }
        let mut buffer = out.dispose(buffer, &checks);
        columns.into_iter().for_each(|(id, column)| buffer.set(id, column));
        out.send(0, buffer);
        Ok(())
    }
}

impl Import {
    fn read(&self, path: &Path, value: &mut BlobBuilder) -> Result<(), Trouble> {
        let (opened, file) = local::regular(path)
            .and_then(|_| File::open(path))
            .and_then(|file| Ok((file.metadata()?, file)))
            .map_err(|error| Trouble::opening("read", path, &error))?;
        let unreadable = |message| Trouble::Row(FileFault::Unreadable, message);
        let fill = |bytes: &mut Vec<u8>, most: usize| {
            bytes.reserve(opened.len().min(most as u64) as usize);
            let read = (&file).take(most as u64).read_to_end(bytes);
            read.map_err(|error| unreadable(Diagnostic::io("read", path, &error).message.clone()))
        };
        let mut bytes = Vec::new();
        if self.marked && fill(&mut bytes, MARK.len()).map(|_| std::mem::take(&mut bytes))? != MARK {
            let message = format!("{} does not start with the byte-order mark of UTF-16", path.display());
            return Err(Trouble::Row(FileFault::Unmarked, message));
        }
        loop {
            let last = fill(&mut bytes, Blob::CHUNK)? < Blob::CHUNK;
            match self.encoding {
                None => value.append(&std::mem::take(&mut bytes))?,
                Some(encoding) => value.append(&decode(encoding, &mut bytes, last).ok_or_else(|| {
                    unreadable(format!("{} has bytes that are not valid in {encoding}", path.display()))
                })?)?,
            }
            if last {
                let has_changed = file.metadata().is_ok_and(|now| watch::differs(&opened, &now));
                return if has_changed { Err(unreadable(watch::changed(path).message.clone())) } else { Ok(()) };
            }
        }
    }
}

/// Takes `bytes` as UTF-8. Unless they are the `last`, they may end with part of a character, which stays.
fn decode(encoding: CodePage, bytes: &mut Vec<u8>, last: bool) -> Option<Vec<u8>> {
    (0..if last { 1 } else { 4 }).find_map(|part| {
        let end = bytes.len().checked_sub(part)?;
        let (text, valid) = encoding.decode(bytes[..end].to_vec());
        valid.then(|| drop(bytes.drain(..end))).map(|()| text)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_may_be_cut_anywhere_but_at_the_end() {
        let encoded: [(u32, &[u8], &str); 3] =
            [(65001, b"a\xf0\x9f\x98\x80", "a😀"), (1200, b"a\0\x3d\xd8\x00\xde", "a😀"), (932, b"a\x83\x7c", "aポ")];
        for (number, whole, text) in encoded {
            let encoding = CodePage::new(number).unwrap();
            for cut in 0..=whole.len() {
                let mut bytes = whole[..cut].to_vec();
                let head = decode(encoding, &mut bytes, false).unwrap();
                bytes.extend(&whole[cut..]);
                assert_eq!([head, decode(encoding, &mut bytes, true).unwrap()].concat(), text.as_bytes());
            }
            assert_eq!(decode(encoding, &mut whole[..whole.len() - 1].to_vec(), true), None);
        }
    }
}

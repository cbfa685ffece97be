//! JSON Destination.
//!
//! Each worker prints and compresses its own buffers. Only the offsets are handed out in order; the writes are not.

mod members;

use std::path::PathBuf;
use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Input, Operator, Sink};
use rowmill_host::{Access, Binder, Divisible, Host, Launch, Stage};
use rowmill_model::components::JsonDestination;
use rowmill_model::connections::Codec;
use rowmill_types::ColumnId;

use self::members::Members;
use crate::local;
use crate::publish::{Block, Mode, Publishable, Seam, Target, TextFile, publish_at_end};

/// Binds the component.
pub fn bind(settings: &JsonDestination, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let (file, mode) = (&settings.file, Mode { append: settings.append, create_folders: true, direct: false });
    let path = local::location(&file.path, Access::Write, binder).unwrap_or_else(|problem| {
        binder.problems.push(problem);
        PathBuf::new()
    });
    binder.problems.extend(mode.check(&path.to_string_lossy()).err());
    if settings.append && !file.has_lines() {
        return Err(Diagnostic::error("bad-value", "rows cannot be appended to a JSON array")
            .help("write JSON Lines: end the name with .jsonl, or set `lines: true`"));
    }
    let (codec, members) = (file.compression.codec(&file.path), Members::bind(settings, binder)?);
    Ok(Box::new(Bound { target: Target { path, mode }, codec, is_array: !file.has_lines(), members }))
}

struct Bound {
    target: Target,
    codec: Option<Codec>,
    is_array: bool,
    members: Members,
}

impl Stage for Bound {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.members.sources.clone()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let seam = Seam { skip: 0, row_end: b"\n".into(), finished: b"\n".into(), codec: self.codec };
        let file = TextFile::create(
            &self.target.path,
            self.target.mode,
            if self.is_array { b"[" } else { b"" },
            seam,
            launch,
        )?;
        let writer = Arc::new(Writer { file, is_array: self.is_array, members: self.members });
        publish_at_end(writer.clone(), launch);
        Ok(Operator::Destination(Input::new(writer)))
    }

    fn divisible(&mut self) -> Option<&mut dyn Divisible> {
        Some(&mut self.target)
    }
}

struct Writer {
    file: TextFile,
    is_array: bool,
    members: Members,
}

impl Sink for Writer {
    type Part = Block;

    fn prepare(&self, buffer: Buffer) -> Result<Block> {
        let end = if self.is_array { "},\n" } else { "}\n" };
        let mut text = self.members.print(&buffer, end.as_bytes())?;
        // Whether a comma follows an array's row is known only when the next buffer comes.
        text.truncate(text.len() - if self.is_array { 2 } else { 0 });
        self.file.pack(text)
    }

    fn accept(&self, mut block: Block) -> Result<Option<Block>> {
        if self.is_array {
            self.file.write_next(if self.file.has_rows() { ",\n" } else { "\n" }.into())?;
        }
        self.file.place(&mut block);
        if self.file.output.is_seekable() { Ok(Some(block)) } else { self.complete(block).map(|()| None) }
    }

    fn complete(&self, block: Block) -> Result<()> {
        self.file.write(&block)
    }

    fn finish(&self) -> Result<()> {
        self.file.close(match self.is_array {
            false => b"",
            true if self.file.has_rows() => b"\n]\n",
            true => b"]\n",
        })
    }
}

impl Publishable for Writer {
    fn end_early(&self) -> Result<bool> {
        if self.file.has_rows() { self.finish().map(|()| true) } else { Ok(false) }
    }

    fn publish(&self, host: &dyn Host) -> Result<()> {
        self.file.publish(host).map(drop)
    }
}

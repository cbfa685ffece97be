//! Parquet Destination.
//!
//! Each worker turns its own buffers into plain values. These are gathered into batches, of which any worker makes
//! one compressed page a column. The pages wait, in memory or in the spool, until their row group is whole.

mod cells;
mod chunk;
mod columns;
mod dictionary;
mod footer;
mod hybrid;
mod page;
mod plain;
mod statistics;
mod writer;

use std::path::Path;
use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Input, Operator};
use rowmill_host::{Access, Binder, Divisible, Launch, Stage};
use rowmill_model::components::{Compression, ParquetDestination};
use rowmill_types::ColumnId;

pub use self::columns::{Columns, Rules};
use self::writer::Writer;
use crate::publish::{Mode, OutputFile, Target, publish_at_end};

const MODE: Mode = Mode { append: false, create_folders: true, direct: false };

/// Binds the component.
pub fn bind(settings: &ParquetDestination, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let path = crate::local::location(&settings.path, Access::Write, binder)?;
    let ParquetDestination { dispositions, timestamps, .. } = *settings;
    let rules = Rules { dispositions, error_code: crate::conversion_error_code, drops_ignored: false, timestamps };
    let columns = Columns::bind(settings.columns.as_deref(), rules, binder)?;
    Ok(Box::new(Bound { target: Target { path, mode: MODE }, compression: settings.compression, columns }))
}

struct Bound {
    target: Target,
    compression: Compression,
    columns: Columns,
}

impl Stage for Bound {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.columns.sources()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        start(&self.target.path, self.columns, self.compression, launch)
    }

    fn divisible(&mut self) -> Option<&mut dyn Divisible> {
        Some(&mut self.target)
    }
}

/// Begins a file, which is published when the flow has succeeded.
pub fn start(path: &Path, columns: Columns, compression: Compression, launch: &mut Launch) -> Result<Operator> {
    let output = OutputFile::open(path, MODE, launch)?;
    let columns = Arc::new(columns);
    let writer = Arc::new(Writer::new(output, columns.clone(), compression, launch)?);
    publish_at_end(writer.clone(), launch);
    Ok(Operator::Loader { screen: columns, input: Input::new(writer.clone()), chores: writer })
}

/// A failure of a library that was given only what we made.
fn internal(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::internal(format!("cannot encode Parquet: {error}"))
}

//! Export Column: writes each row's BLOB to the file that the row names.
//!
//! Whether a file exists depends on the rows before, so the rows are taken one at a time, in order.

use std::borrow::Cow;
use std::io::Write;
use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::{Buffer, Operator, Outputs, RowTransform};
use rowmill_host::{Binder, Host, Launch, Stage};
use rowmill_model::Disposition;
use rowmill_model::components::{self, ExportColumn};
use rowmill_types::{CodePage, ColumnId, DataType, Failure, Fault, Field, FileFault, Texts};

use super::{MARK, Paths, Trouble, encoding};
use crate::publish::Batch;

/// Binds the component.
pub fn bind(settings: &ExportColumn, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let export = |export: &components::Export| {
        let field = binder.column(&export.data)?.clone();
        let paths = Paths::bind(&export.path, export.on_open_error, error_code, binder)?;
        Ok(Export { paths, encoding: encoding(&field)?, field, settings: export.clone() })
    };
    Ok(Box::new(Bound(settings.exports.iter().map(export).collect::<Result<_>>()?)))
}

fn error_code(fault: Fault) -> u32 {
    match fault {
        Fault::File(FileFault::Missing) => 0xC020_90A1,
        Fault::File(FileFault::Exists) => 0xC020_90A7,
        _ => 0xC020_9093,
    }
}

struct Export {
    settings: components::Export,
    paths: Paths,
    field: Field,
    encoding: Option<CodePage>,
}

struct Bound(Vec<Export>);

impl Stage for Bound {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.0.iter().flat_map(|export| [export.paths.id, export.field.id]).collect()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let exporter = Exporter { exports: self.0, files: Arc::default(), host: launch.host.clone() };
        launch.on_success(Publication(exporter.files.clone(), launch.host.clone()));
        Ok(Operator::serial(exporter, launch.workspace, &launch.tuning))
    }
}

struct Exporter {
    exports: Vec<Export>,
    files: Arc<Mutex<Batch>>,
    host: Arc<dyn Host>,
}

struct Publication(Arc<Mutex<Batch>>, Arc<dyn Host>);

impl rowmill_host::Effect for Publication {
    fn commit(self: Box<Self>) -> Result<()> {
        std::mem::take(&mut *self.0.lock()).publish(&*self.1)
    }
}

impl RowTransform for Exporter {
    fn apply(&self, buffer: Buffer, out: &mut Outputs) -> Result<()> {
        let mut files = self.files.lock();
        let mut checks: Vec<_> = self.exports.iter().map(|export| (&export.paths.guard, Vec::new())).collect();
        'rows: for &row in buffer.rows() {
            for (export, (_, failures)) in self.exports.iter().zip(&mut checks) {
                let Err(trouble) = export.write(&buffer, row, &mut files, &*self.host) else { continue };
                failures.push(trouble.failure(row)?);
                match export.settings.on_open_error {
                    Disposition::Ignore => {}
                    Disposition::Redirect => continue 'rows,
                    Disposition::Fail => break 'rows,
                }
            }
        }
        let buffer = out.dispose(buffer, &checks);
        out.send(0, buffer);
        Ok(())
    }
}

impl Export {
    fn write(&self, buffer: &Buffer, row: u32, files: &mut Batch, host: &dyn Host) -> Result<(), Trouble> {
        let value = buffer.column(self.field.id)?.take(&[row]);
        if value.is_null(0) {
            return Ok(());
        }
        let path = &self.paths.get(buffer, row, host)?;
        let (mut file, is_new) = files
            .open(path, self.settings.if_exists, self.settings.create_folders)
            .map_err(|error| Trouble::opening("write", path, &error))?;
        // Half a file must never be published, so no disposition applies from here on.
        let mut write = |bytes: &[u8]| file.write_all(bytes).map_err(|error| Diagnostic::io("write", path, &error));
        if is_new && self.settings.write_bom && self.field.data_type == DataType::NText {
            write(&MARK)?;
        }
        Ok(value.stream(0, |part| write(&self.encode(&part)?))?)
    }

    fn encode<'a>(&self, part: &'a Texts) -> Result<Cow<'a, [u8]>> {
        let Some(encoding) = self.encoding else { return Ok(part.get(0).into()) };
        let lacking = |c| Failure::new(0, Fault::Unmappable(c, encoding), "").diagnostic(&self.field.name);
        encoding.encode(part.str(0)).map_err(lacking)
    }
}

//! Runs one source over one file, in the real engine, with a host that offers nothing else.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_expr::Variables;
use rowmill_flow::*;
use rowmill_host::{Access, Binder, Cache, CacheShape, Departure, Growth, Host, Launch, Stage};
use rowmill_model::connections::FlatFile;
use rowmill_model::tasks::ExecuteProcess;
use rowmill_model::{Component, ConnectionKind, ExecutableKind, Name};
use rowmill_types::{Column, ColumnId, Conventions, DataType, ErrorField};

use super::{FOLDER, print, show};

/// The printed rows of each output.
pub type Rows = [Vec<Vec<Option<String>>>; 2];

/// The first component of a flow in the text format.
pub fn component(steps: &str) -> Component {
    let loaded = rowmill_text::load(&path(), format!("rowmill: 1\nflow: [{steps}]").into_bytes());
    let package = loaded.package.unwrap_or_else(|| panic!("{:?}", loaded.diagnostics));
    let first = rowmill_text::within(&package.root).into_iter().find_map(|executable| match &executable.kind {
        ExecutableKind::DataFlow(flow) => flow.components.first().cloned(),
        _ => None,
    });
    first.expect("the package has a flow")
}

/// Makes these the bytes of the one file.
pub fn put(bytes: &[u8]) {
    fs::write(path(), bytes).expect("the input can be saved");
}

fn path() -> PathBuf {
    Path::new(FOLDER).join("in")
}

pub fn read(
    component: &Component,
    file: FlatFile,
    (conventions, piece_bytes): (Conventions, usize),
    bind: impl FnOnce(&mut Binder) -> Result<Box<dyn Stage>>,
) -> Result<Rows> {
    let (host, mut next_id): (Arc<dyn Host>, _) = (Arc::new(OneFile(file)), 10);
    let mut binder = Binder::new(&*host, component, &[], conventions, &mut next_id);
    let mut stage = bind(&mut binder).inspect_err(show)?;
    let mut wanted = Vec::from_iter(binder.outputs[0].fields.iter().map(|field| field.id));
    wanted.sort();
    stage.reads(&wanted);

    let about = [(ErrorField::Line, DataType::I8), (ErrorField::Row, DataType::STRING)];
    let about = Vec::from_iter(about.into_iter().zip(1..).map(|((field, own), id)| (field, ColumnId(id), own)));
    let outputs = vec![
        Output { name: "rows".into(), wanted, error_columns: None },
        Output { name: "errors".into(), wanted: vec![ColumnId(1), ColumnId(2)], error_columns: Some(about) },
    ];
    let sinks = [0, 1].map(|output| Arc::new(Printed(outputs[output].wanted.clone(), Mutex::default())));
    let node = |kind, inputs, outputs| Node { name: "Step".into(), kind, method: None, inputs, outputs };
    let end = |output| node(Kind::Destination, vec![Edge { node: 0, output }], Vec::new());

    let folders = || Folders::new(vec![FOLDER.into()]);
    let workspace = &Workspace::new(Memory::new(Some(1 << 30), 1), folders(), folders());
    let tuning = Tuning { threads: 1, piece_bytes, max_rows: None, max_bytes: None, rewrites: true };
    let mut launch = Launch { host: &host, name: "Step", tuning, workspace, takes_rejects: false, effects: Vec::new() };
    let source = stage.start(&mut launch).inspect_err(show)?;
    let graph = Graph { nodes: vec![node(source.kind(Kind::Source), Vec::new(), outputs), end(0), end(1)] };
    let operators = [source].into_iter().chain(sinks.clone().map(|sink| Operator::Destination(Input::new(sink))));
    let (cancellation, seats, mask, forgives) = Default::default();
    let engine = Engine { tuning, cancellation, seats, mask, forgives };
    engine.run(&graph, operators.collect(), workspace, &Meter::new(&graph)).inspect_err(show)?;
    Ok(sinks.map(|sink| std::mem::take(&mut *sink.1.lock().expect("no holder panics"))))
}

struct Printed(Vec<ColumnId>, Mutex<Vec<Vec<Option<String>>>>);

impl Sink for Printed {
    type Part = Vec<Vec<Option<String>>>;

    fn prepare(&self, buffer: Buffer) -> Result<Self::Part> {
        let columns: Vec<_> = buffer.selected(&self.0)?.iter().map(Column::without_blobs).collect();
        Ok((0..buffer.rows().len()).map(|row| columns.iter().map(|column| print(column, row)).collect()).collect())
    }

    fn accept(&self, rows: Self::Part) -> Result<Option<Self::Part>> {
        self.1.lock().expect("no holder panics").extend(rows);
        Ok(None)
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

/// Every path leads to the one file, and every connection has these settings.
struct OneFile(FlatFile);

fn lacking<T>() -> Result<T> {
    Err(Diagnostic::error("unsupported", "the fuzzer's host has only a file"))
}

impl Variables for OneFile {
    fn read(&self, _: Option<&str>, _: &str) -> Result<Column> {
        lacking()
    }
}

#[rustfmt::skip]
impl Host for OneFile {
    fn local_path(&self, _: &str, _: Access) -> Result<PathBuf> { Ok(path()) }
    fn location(&self, _: &str, _: Access) -> Result<PathBuf> { Ok(path()) }
    fn connection(&self, _: &Name) -> Result<ConnectionKind> { Ok(ConnectionKind::FlatFile(self.0.clone())) }
    fn warn(&self, warning: Diagnostic) { show(&warning) }
    fn assign(&self, _: &str, _: &Column, _: bool) -> Result<()> { lacking() }
    fn assign_rows(&self, _: &str, _: Vec<(String, Column)>, _: bool) -> Result<()> { lacking() }
    fn before_commit(&self, _: &str) -> Result<()> { lacking() }
    fn before_append(&self, _: &Path, _: Growth) -> Result<()> { lacking() }
    fn capture(&self, _: &ExecuteProcess, _: Option<File>) -> Result<()> { lacking() }
    fn cancellation(&self) -> Cancellation { Cancellation::default() }
    fn read_by_id(&self, _: &str) -> Option<Result<Column>> { None }
    fn is_computed(&self, _: &str) -> bool { false }
    fn cache_shape(&self, _: &str) -> Option<CacheShape> { None }
    fn cache(&self, _: &str) -> Option<Arc<Cache>> { None }
    fn keep_secret(&self, _: &str) {}
    fn declare_cache(&self, _: &str, _: CacheShape) {}
    fn fill_cache(&self, _: &str, _: Arc<Cache>) {}
    fn departed(&self, _: Departure, _: u64) {}
}

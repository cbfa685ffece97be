//! Taps: each keeps the first rows of a path, or saves them all to a CSV file, over every run of its flow.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result, Severity};
use rowmill_files::Staged;
use rowmill_flow::{Buffer, ComponentReport, Input, Sink};
use rowmill_model::paths::is_same_file;
use rowmill_model::{Component, ComponentKind, Mask};
use rowmill_plan::{Point, Receiver, TAP};
use rowmill_types::{Column, ColumnId, Field};

use super::csv;
use super::names::{self, Part};
use crate::context::Context;
use crate::run::Run;
use crate::secrets::Secrets;
use crate::trial::{diversion, testing};

/// The rows that a run is to show or save.
#[derive(Debug, Clone, Default)]
pub struct Taps {
    /// The name of each path, and the CSV file for all its rows if it has one.
    pub paths: Vec<(String, Option<PathBuf>)>,
    /// How many rows to keep of a path without a file.
    pub shown: usize,
    /// A folder that gets such a file for every destination.
    pub destinations: Option<PathBuf>,
}

impl Taps {
    /// Whether no rows are wanted.
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.destinations.is_none()
    }
}

/// What passed a tap.
#[derive(Debug, Clone)]
pub struct Tapped {
    /// The name of the path.
    pub path: String,
    /// How many rows did, unless its flow never started.
    pub rows: Option<u64>,
    /// The file that has them.
    pub file: Option<PathBuf>,
    /// Otherwise, the first of them. There is a further table wherever a later run of the flow had other columns.
    pub tables: Vec<TappedTable>,
}

/// Rows as text.
#[derive(Debug, Clone)]
pub struct TappedTable {
    /// The names of the columns.
    pub columns: Vec<String>,
    /// Each row's values, of which `None` is NULL.
    pub rows: Vec<Vec<Option<String>>>,
}

/// The taps of a run.
#[derive(Default)]
pub struct State {
    named: Vec<Arc<Tap>>,
    destinations: Mutex<Vec<Arc<Tap>>>,
}

pub struct Tap {
    path: String,
    /// What that name has been found to stand for.
    part: OnceLock<Part>,
    file: Option<PathBuf>,
    /// Whether the package has asked for that very file.
    clashes: AtomicBool,
    most_kept: usize,
    secrets: Arc<Secrets>,
    taken: Mutex<Taken>,
}

#[derive(Default)]
struct Taken {
    rows: u64,
    staged: Option<Staged>,
    stretches: Vec<Stretch>,
}

/// The kept rows of the runs of a flow that had the same columns.
pub struct Stretch {
    pub fields: Vec<Field>,
    /// The columns of each buffer, and its number of rows.
    pub parts: Vec<(Vec<Column>, usize)>,
}

impl Stretch {
    /// The names of the columns. Where several have one name, that of the component tells them apart.
    pub fn names(&self) -> Vec<String> {
        self.fields.iter().map(|field| field.name_among(&self.fields)).collect()
    }

    fn table(&self, secrets: &Secrets) -> TappedTable {
        let rows = |(columns, rows): &(Vec<Column>, usize)| {
            let texts = Vec::from_iter(columns.iter().map(|column| (column, csv::printed(column, secrets))));
            let row =
                |row| texts.iter().map(|(own, texts)| (!own.is_null(row)).then(|| texts.str(row).into())).collect();
            Vec::from_iter((0..*rows).map(row))
        };
        TappedTable { columns: self.names(), rows: self.parts.iter().flat_map(rows).collect() }
    }
}

impl State {
    pub fn new(crate::Options { taps, test, .. }: &crate::Options, secrets: &Arc<Secrets>) -> Self {
        let kept = |at| test.as_ref().map_or(taps.shown, |test| testing::rows_to_keep(test, at));
        let named = taps
            .paths
            .iter()
            .zip(0..)
            .map(|((path, file), at)| Tap::new(path.clone(), file.clone(), kept(at), secrets));
        Self { named: named.collect(), destinations: Mutex::default() }
    }

    /// How many rows have passed each named tap, and those that it has kept.
    pub fn seen(&self) -> impl Iterator<Item = (u64, Vec<Stretch>)> {
        self.named.iter().map(|tap| std::mem::take(&mut *tap.taken.lock())).map(|taken| (taken.rows, taken.stretches))
    }

    /// Notes a file that the package uses, or a pattern of files, which no tap may then replace.
    pub fn protect(&self, path: &Path) {
        let is_used = |own: &PathBuf| {
            let matched = path.file_name().zip(own.file_name()).filter(|(pattern, name)| {
                let pattern = pattern.to_string_lossy();
                pattern.contains(['*', '?']) && Mask::written(&pattern).matches(&name.to_string_lossy())
            });
            is_same_file(own, &matched.map_or_else(|| path.to_owned(), |(_, name)| path.with_file_name(name)))
        };
        let clashing = self.named.iter().filter(|tap| tap.file.as_ref().is_some_and(is_used));
        clashing.for_each(|tap| tap.clashes.store(true, Relaxed));
    }
}

/// What is wrong with the taps, once validation has found the package's paths and files.
pub fn problems(run: &Run) -> Vec<Diagnostic> {
    let (catalog, named) = (run.probes.catalog.lock(), &run.probes.taps.named);
    let check = |(at, tap): (usize, &Arc<Tap>)| {
        names::find_path(&tap.path, &catalog.paths)?;
        let Some(file) = &tap.file else { return Ok(()) };
        match named[..at].iter().flat_map(|earlier| &earlier.file).any(|other| is_same_file(file, other)) {
            true => Err(Diagnostic::error("usage", format!("two taps are to be saved to {}", file.display()))),
            false => tap.check_file(file),
        }
    };
    named.iter().enumerate().map(check).filter_map(Result::err).collect()
}

/// Gives each tap its path and begins its file, so that one that cannot be written stops the run before it starts.
pub fn prepare(run: &Run) -> Result<()> {
    run.probes.has_started.store(true, Relaxed);
    for tap in &run.probes.taps.named {
        let part = names::find_path(&tap.path, &run.probes.catalog.lock().paths)?.clone();
        tap.part.get_or_init(|| part);
    }
    run.options.taps.destinations.iter().try_for_each(|folder| diversion::new_folder(folder, "--tap-destinations"))?;
    run.probes.taps.named.iter().try_for_each(|tap| tap.write(&mut tap.taken.lock(), &[]))
}

/// Puts the files in their places, even after a failure. The load is over by now, so a problem is only a warning.
pub fn close(run: &Run) -> Vec<Tapped> {
    let taps = &run.probes.taps;
    let close = |tap: &Arc<Tap>| {
        let taken = std::mem::take(&mut *tap.taken.lock());
        let publish = |(file, staged): (&PathBuf, Staged)| {
            tap.check_file(file)?;
            let replaced = std::path::absolute(file).and_then(|whole| staged.replace(&whole));
            replaced.map(|()| file.clone()).map_err(|error| Diagnostic::io("write", file, &error))
        };
        let warn = |mut problem: Diagnostic| {
            problem.severity = Severity::Warning;
            run.observer.event(crate::Event::Problem(&problem));
        };
        let file = tap.file.as_ref().zip(taken.staged).and_then(|both| publish(both).map_err(warn).ok());
        let shown = taken.stretches.iter().filter(|_| tap.file.is_none());
        let tables = shown.map(|stretch| stretch.table(&run.secrets)).collect();
        Tapped { path: tap.path.clone(), rows: (!taken.stretches.is_empty()).then_some(taken.rows), file, tables }
    };
    taps.named.iter().chain(&*taps.destinations.lock()).map(close).collect()
}

/// A flow's figures as they would be without its taps.
pub fn unseen(mut components: Vec<ComponentReport>, taps: usize) -> Vec<ComponentReport> {
    components.truncate(components.len() - taps);
    let outputs = components.iter_mut().filter(|_| taps > 0).flat_map(|component| &mut component.outputs);
    outputs.for_each(|output| output.readers.retain(|reader| reader != TAP));
    components
}

impl rowmill_plan::Taps for Context {
    fn at(&self, component: &Component, point: Point) -> Vec<Arc<dyn Receiver>> {
        if let Some(watcher) = &self.run.options.watcher {
            return Vec::from_iter(
                (point == Point::Output(rowmill_model::Port::Output(0))).then(|| watcher.clone() as _),
            );
        }
        let (state, folder) = (&self.run.probes.taps, &self.run.options.taps.destinations);
        if (state.named.is_empty() && folder.is_none()) || self.accesses.is_some() || self.own_connection.is_some() {
            return Vec::new();
        }
        let part = Part::path(self.task(), component, point);
        let mut taps = Vec::from_iter(state.named.iter().filter(|tap| tap.part.get() == Some(&part)).cloned());
        let keeps_rows = match &component.kind {
            ComponentKind::Discard(own) => own.is_data_reader,
            kind => !matches!(kind, ComponentKind::Multicast(_)),
        };
        if let Some(folder) = folder.as_ref().filter(|_| point == Point::Written && keeps_rows) {
            let file = folder.join(diversion::relative_path(&part.names)).with_added_extension("csv");
            let mut all = state.destinations.lock();
            let at = all.iter().position(|tap| tap.file.as_ref() == Some(&file)).unwrap_or_else(|| {
                all.push(Tap::new(part.names.join("/"), Some(file), 0, &self.run.secrets));
                all.len() - 1
            });
            taps.push(all[at].clone());
        }
        taps.into_iter().map(|tap| tap as _).collect()
    }
}

impl Tap {
    fn new(path: String, file: Option<PathBuf>, shown: usize, secrets: &Arc<Secrets>) -> Arc<Self> {
        let (most_kept, (part, clashes, taken)) = (if file.is_some() { 0 } else { shown }, Default::default());
        Arc::new(Self { path, part, file, clashes, most_kept, secrets: secrets.clone(), taken })
    }

    fn check_file(&self, file: &Path) -> Result<()> {
        let message = format!("the package uses {}, so a tap's rows are not saved there", file.display());
        if self.clashes.load(Relaxed) {
            Err(Diagnostic::error("usage", message).help("name another file"))
        } else {
            Ok(())
        }
    }

    fn write(&self, taken: &mut Taken, bytes: &[u8]) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let mut write = || {
            let staged = match &mut taken.staged {
                Some(staged) => staged,
                empty => {
                    let whole = std::path::absolute(file)?;
                    whole.parent().map_or(Ok(()), std::fs::create_dir_all)?;
                    empty.insert(Staged::beside(&whole)?)
                }
            };
            staged.file().write_all(bytes)
        };
        write().map_err(|error| Diagnostic::io("write", file, &error))
    }
}

impl Receiver for Tap {
    fn open(self: Arc<Self>, fields: Vec<Field>) -> Result<Input> {
        let ids = fields.iter().map(|field| field.id).collect();
        let (stretch, mut taken) = (Stretch { fields, parts: Vec::new() }, self.taken.lock());
        if taken.stretches.last().is_none_or(|last| last.names() != stretch.names()) {
            let gap = if taken.stretches.is_empty() { "" } else { "\n" };
            self.write(&mut taken, &[gap.as_bytes(), &csv::header(&stretch.names(), &self.secrets)].concat())?;
            taken.stretches.push(stretch);
        }
        Ok(Input::new(Arc::new(Tapping { tap: self.clone(), ids })))
    }
}

/// A tap in one run of its flow.
struct Tapping {
    tap: Arc<Tap>,
    ids: Vec<ColumnId>,
}

impl Sink for Tapping {
    /// A buffer, and its lines if they are saved.
    type Part = (Buffer, Vec<u8>);

    fn prepare(&self, buffer: Buffer) -> Result<Self::Part> {
        let lines = match self.tap.file {
            Some(_) => csv::lines(&buffer.selected(&self.ids)?, buffer.rows().len(), &self.tap.secrets),
            None => Vec::new(),
        };
        Ok((buffer, lines))
    }

    fn accept(&self, (buffer, lines): Self::Part) -> Result<Option<Self::Part>> {
        let taken = &mut *self.tap.taken.lock();
        let room = self.tap.most_kept.saturating_sub(usize::try_from(taken.rows).unwrap_or(usize::MAX));
        let kept = &buffer.rows()[..buffer.rows().len().min(room)];
        if let Some(stretch) = taken.stretches.last_mut().filter(|_| !kept.is_empty()) {
            // The rows outlive their flow, and must not pin its pieces.
            let columns = self.ids.iter().map(|&id| Ok(buffer.column(id)?.take(kept).compact()));
            stretch.parts.push((columns.collect::<Result<_>>()?, kept.len()));
        }
        taken.rows += buffer.rows().len() as u64;
        self.tap.write(taken, &lines).map(|()| None)
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }
}

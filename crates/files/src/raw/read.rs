//! Raw File Source. The records of Rowmill's files are read in parallel, and SSIS's rows a piece at a time.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_flow::{Buffer, Claim, Folders, Operator, Outputs, Source};
use rowmill_host::{Access, Binder, CacheShape, Host, Launch, Stage};
use rowmill_model::components::RawFileSource;
use rowmill_model::{Name, NewColumn};
use rowmill_types::{BlobFile, Cast, Column, ColumnId, Conventions, DataType, Field, Schema, TextOrder};

use super::format::{self, Load, MAGIC, Record};
use super::{block, damaged, ssis};
use crate::watch::Watch;
use crate::{InputFile, local};

/// An open file. Large values stay in it, and are read from there when they are needed.
#[derive(Debug)]
pub struct Opened {
    file: File,
    len: u64,
    path: PathBuf,
}

impl BlobFile for Opened {
    fn read_at(&self, bytes: &mut [u8], offset: u64) -> Result<()> {
        local::read_at(&self.file, bytes, offset).map_err(|error| Diagnostic::io("read", &self.path, &error))
    }
}

impl Opened {
    pub fn new(path: &Path, folders: &Folders, host: &dyn Host) -> Result<Self> {
        let failed = |error| Diagnostic::io("read", path, &error);
        path.exists().then(|| local::regular(path)).transpose().map_err(failed)?;
        let file = InputFile::open(path, None, host)?.into_file(folders)?;
        Ok(Self { len: file.metadata().map_err(failed)?.len(), file, path: path.to_owned() })
    }

    /// Its header, unless Rowmill wrote it.
    pub fn ssis_header(&self) -> Result<Option<ssis::Header>> {
        let mut magic = [0; MAGIC.len()];
        if self.read_at(&mut magic, 0).is_ok() && magic == *MAGIC {
            return Ok(None);
        }
        ssis::Header::read(&self.file, self.len, &self.path).map(Some)
    }

    /// The columns of a file of Rowmill's. An append mends what a killed one left, so the end need not be sound.
    pub fn first_columns(&self) -> Result<Vec<(String, DataType)>> {
        format::first_load(&self.file, self.len, &self.path).map(|load| load.columns)
    }

    pub fn size(&self) -> u64 {
        self.len
    }
}

pub struct Reader {
    opened: Arc<Opened>,
    pub load: Load,
    rows: Rows,
}

enum Rows {
    Own(Vec<Record>),
    Ssis(ssis::Header),
}

/// A column to read: its name, its position in the file, and its cast.
pub type Pick = (String, usize, Cast);

impl Reader {
    pub fn new(opened: Opened) -> Result<Self> {
        let (load, rows) = match opened.ssis_header()? {
            Some(header) => {
                let columns = header.columns(&opened.path)?;
                (Load { columns, order: Vec::new(), text_order: TextOrder::WordSort }, Rows::Ssis(header))
            }
            None => format::index(&opened.file, opened.len, &opened.path).map(|(load, all)| (load, Rows::Own(all)))?,
        };
        Ok(Self { opened: Arc::new(opened), load, rows })
    }

    /// Opens a file while its component is bound.
    pub fn early(path: &Path, host: &dyn Host) -> Result<Self> {
        Self::new(Opened::new(path, &Folders::new(Vec::new()), host)?)
    }

    /// How a column is read as this type.
    pub fn pick(&self, name: &str, to: DataType, conventions: Conventions) -> Result<Pick> {
        let place = Place::file(self.opened.path.display());
        let found = CacheShape(self.load.columns.clone()).find(&Name { text: name.to_owned(), place: None });
        let (at, from) = found.map_err(|mut problem| {
            problem.message = format!("the file has no column `{name}`");
            problem.at(place.clone())
        })?;
        if !Cast::is_possible(from, to) {
            let message = format!("`{name}` is {from} in the file, which cannot be converted to {to}");
            return Err(Diagnostic::error("type-mismatch", message).at(place));
        }
        Ok((name.to_owned(), at, Cast::new(to, conventions)))
    }

    /// The positions that [`Self::part`] goes through.
    pub fn extent(&self) -> std::ops::Range<u64> {
        match &self.rows {
            Rows::Own(records) => 0..records.len() as u64,
            Rows::Ssis(header) => header.first_row..self.opened.len,
        }
    }

    /// The number of the rows at a position, which is moved past them, and some of their columns.
    pub fn part(&self, position: &mut u64, picks: &[Pick]) -> Result<(usize, Vec<Column>)> {
        let Opened { file, len, path } = &*self.opened;
        let columns = match &self.rows {
            Rows::Ssis(header) => header.rows(file, position, *len, path)?,
            Rows::Own(records) => {
                let record = records[*position as usize];
                *position += 1;
                let large = (self.opened.clone() as _, record.large_start()..record.large_start() + record.0.large);
                let types = self.load.columns.iter().map(|column| column.1);
                let columns = block::decode(&record.payload(file, path)?, types, record.0.rows as usize, large);
                columns
                    .ok_or_else(|| damaged(path, &format!("the rows at byte {} do not fit the columns", record.1)))?
            }
        };
        let cast = |(name, at, cast): &Pick| {
            let failed =
                |failure: rowmill_types::Failure| failure.diagnostic(name).at(Place::file(path.display()).column(name));
            cast.apply(&columns[*at]).clean().map_err(failed)
        };
        Ok((columns.first().map_or(0, Column::len), picks.iter().map(cast).collect::<Result<_>>()?))
    }
}

/// Binds the component. It opens the file only for columns or types that the package does not give.
pub fn bind(settings: &RawFileSource, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let path = super::locate(&settings.file, Access::Read, binder)?;
    let is_typed = |columns: &Vec<(String, NewColumn)>| columns.iter().all(|(_, column)| column.data_type.is_some());
    let load = match settings.columns.as_ref().is_some_and(is_typed) {
        true => None,
        false => Some(Reader::early(&path.clone()?, binder.host)?),
    };
    let as_it_is = |(name, _): &(String, DataType)| {
        (name.clone(), NewColumn { id: None, name: name.clone(), data_type: None, place: None })
    };
    let all = || load.iter().flat_map(|reader| &reader.load.columns).map(as_it_is).collect();
    let (conventions, mut fields, mut schema, mut kept) =
        (binder.conventions(), Vec::new(), Schema::default(), Vec::new());
    for (name, column) in settings.columns.clone().unwrap_or_else(all) {
        let found = load.as_ref().map(|reader| {
            let (_, at, _) = reader.pick(&name, DataType::STRING, conventions)?;
            Ok::<_, Diagnostic>((at, reader.load.columns[at].1))
        });
        let found = found.transpose()?;
        let field = binder.add_to(&mut schema, &column, found.map_or(DataType::Null, |found| found.1));
        kept.extend(found.filter(|found| found.1 == field.data_type).map(|(at, _)| (at, field.clone())));
        fields.push((name, field));
    }
    if let Some(Reader { load, .. }) = &load {
        let compares_alike = |field: &Field| !field.data_type.is_text() || load.text_order == conventions.text_order;
        let field = |at| kept.iter().find(|(own, field)| *own == at && compares_alike(field));
        schema.order = load.order.iter().map_while(|key| Some(key.on(field(key.column)?.1.id))).collect();
    }
    binder.outputs.first_mut().into_iter().for_each(|output| *output = schema.clone());
    let path = path.map_err(|problem| binder.problems.push(problem)).unwrap_or_default();
    Ok(Box::new(Bound { path, fields, conventions }))
}

struct Bound {
    path: PathBuf,
    /// Each column, after its name in the file.
    fields: Vec<(String, Field)>,
    conventions: Conventions,
}

impl Stage for Bound {
    fn reads(&mut self, _wanted: &[ColumnId]) -> Vec<ColumnId> {
        Vec::new()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        Watch::new(launch).add(&self.path)?;
        let reader = Reader::new(Opened::new(&self.path, &launch.workspace.buffer_folders, &**launch.host)?)?;
        let picks = self.fields.iter().map(|(name, field)| reader.pick(name, field.data_type, self.conventions));
        let (picks, ids) = (picks.collect::<Result<_>>()?, self.fields.iter().map(|(_, field)| field.id).collect());
        Ok(Operator::Source(Box::new(Running { next: Mutex::new(Some(reader.extent().start)), reader, picks, ids })))
    }
}

struct Running {
    reader: Reader,
    picks: Vec<Pick>,
    ids: Vec<ColumnId>,
    /// The position of the next part, unless that is known only when the one before has been read.
    next: Mutex<Option<u64>>,
}

impl Source for Running {
    fn claim(&self) -> Claim<'_> {
        let (mut next, end, is_own) =
            (self.next.lock(), self.reader.extent().end, matches!(self.reader.rows, Rows::Own(_)));
        let mut position = match *next {
            None => return Claim::Starved,
            Some(position) if position >= end => return Claim::Done,
            Some(position) => position,
        };
        *next = is_own.then_some(position + 1);
        Claim::Piece(Box::new(move |out: &mut Outputs| {
            let part = self.reader.part(&mut position, &self.picks);
            self.next.lock().get_or_insert(if part.is_ok() { position } else { end });
            let (len, columns) = part?;
            out.advance(position as f64 / end as f64);
            out.send(0, Buffer::of(len, self.ids.iter().copied().zip(columns)));
            Ok(())
        }))
    }
}

//! Gives a connection what its T-SQL needs on another server, and reads each folder of procedures once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result, SourceText};
use rowmill_model::connections::{self, ReplacedStatement};
use rowmill_model::fence::admit;
use rowmill_model::paths::has_extension;
use rowmill_tsql::{Dialect, Porting, Procedures, Replacement, Settings};
use rowmill_types::CodePage;
use walkdir::WalkDir;

use crate::{Server, codes};

/// The folders of procedures that a run has read.
#[derive(Default)]
pub struct Folders(Mutex<BTreeMap<PathBuf, Result<Procedures>>>);

impl Folders {
    /// What these settings come to on a server. SQL Server has its own procedures.
    pub fn porting(&self, given: &connections::Porting, server: &dyn Server) -> Result<Porting> {
        let folder = given.procedures.as_ref().filter(|_| server.dialect() != Some(Dialect::SqlServer));
        let read = |folder: &PathBuf| self.0.lock().entry(folder.clone()).or_insert_with(|| read(folder)).clone();
        let replacement =
            |own: &ReplacedStatement| Replacement { statement: own.statement.text.clone(), sql: own.sql.clone() };
        Ok(Porting {
            settings: Settings {
                ignores_case: given.ignores_case.unwrap_or(true),
                own_databases: given.databases.iter().cloned().chain(server.database_name()).collect(),
                ..Settings::default()
            },
            procedures: folder.map(read).transpose()?.unwrap_or_default(),
            replacements: given.statements.iter().map(replacement).collect(),
        })
    }
}

/// The procedures of every `.sql` file in a folder and beneath it.
fn read(folder: &Path) -> Result<Procedures> {
    admit(folder)?;
    let mut procedures = Procedures::default();
    // What a project's build leaves behind repeats its procedures.
    let is_source = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        entry.depth() == 0 || !(name.starts_with('.') || name == "bin" || name == "obj")
    };
    let mut entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_source);
    let all = entries.try_for_each(|entry| {
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(folder).to_owned();
            let cause = error.into_io_error().unwrap_or_else(|| std::io::Error::other("its links make a loop"));
            Diagnostic::io("read the procedures in", &path, &cause).help("correct `procedures`, which names a folder")
        })?;
        let is_script = has_extension(entry.path(), "sql");
        if is_script || entry.file_type().is_dir() {
            admit(entry.path())?;
        }
        if !is_script || !entry.file_type().is_file() {
            return Ok(());
        }
        let text = CodePage::WINDOWS_1252.read_script(entry.path())?;
        procedures.read(&SourceText::written(entry.path().display().to_string(), text))
    });
    all.map(|()| procedures).map_err(|mut problem| {
        problem.code = codes::BAD_PROCEDURES;
        problem
    })
}

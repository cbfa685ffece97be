//! The `script` task, and the files and variables that it has in common with the `script` step.

use std::path::{Path, PathBuf};

use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_model::fence::admit;
use rowmill_model::paths::has_extension;
use rowmill_model::tasks::ScriptTask;
use rowmill_model::{ExecutableKind, Language, Name, PropertyExpression, Script, SourceFile, Task};
use rowmill_types::CodePage;
use walkdir::{DirEntry, WalkDir};

use crate::variables;
use crate::yaml::{Fields, Node};

/// Each language, with the extensions of its source and of its project file.
const LANGUAGES: [(Language, &str, &str); 2] =
    [(Language::CSharp, "cs", "csproj"), (Language::VisualBasic, "vb", "vbproj")];

/// The extensions of the same in SQL Server 2005, which has only Visual Basic.
const OF_2005: [&str; 2] = ["vsaitem", "vsaproj"];

/// Whether a file in a script's folder is one of the script's.
pub fn is_project_file(file: &Path) -> bool {
    let mut extensions =
        LANGUAGES.iter().flat_map(|&(_, source, project)| [source, project]).chain(OF_2005).chain(["resx"]);
    extensions.any(|own| has_extension(file, own))
}

pub fn task(node: Node, computed: &mut Vec<PropertyExpression>) -> ExecutableKind {
    let mut fields = node.fields_or("`script`", "file");
    let script = read(&mut fields, computed);
    let entry_point = fields.property(("entry_point", "EntryPoint"), computed, Node::text);
    let entry_point = entry_point.unwrap_or_else(|| "Main".to_owned());
    ExecutableKind::Task(Task::ScriptTask(ScriptTask { script, entry_point }))
}

/// Reads `file` or `source`, `encoding`, `project`, `read` and `write`.
pub fn read(fields: &mut Fields, computed: &mut Vec<PropertyExpression>) -> Script {
    let encoding = fields.read("encoding", |node| node.parse(CodePage::from_name)).unwrap_or(CodePage::WINDOWS_1252);
    let found = match fields.one_of(["file", "source"]) {
        Some(("file", paths)) => files(paths, encoding).and_then(|files| with_language(files, paths)),
        // SSIS saves none until a script is first opened. Such a one fails when it is compiled.
        Some((_, texts)) if texts.is_map() && texts.entries().is_empty() => None,
        Some((_, texts)) => with_language(texts.entries().into_iter().filter_map(written_file).collect(), texts),
        None => {
            fields.node().lacks("`script` needs `file`", "add `file: …`");
            None
        }
    };
    let (language, files) = found.unzip();
    let mut list = |key, property| fields.property((key, property), computed, variable_list);
    Script {
        reads: list("read", "ReadOnlyVariables").unwrap_or_default(),
        writes: list("write", "ReadWriteVariables").unwrap_or_default(),
        project: fields.read("project", Node::text).unwrap_or_default(),
        language: language.unwrap_or(Language::CSharp),
        files: files.unwrap_or_default(),
    }
}

fn variable_list(list: Node) -> Option<Vec<Name>> {
    Some(list.items().into_iter().map(|name| variables::reference(Some(name))).collect())
}

/// A script is a part of its package, so it is looked for beside the file that names it.
fn files(paths: Node, encoding: CodePage) -> Option<Vec<SourceFile>> {
    let mut files = Vec::<SourceFile>::new();
    for path in paths.items() {
        let named = path.folder().join(crate::file::path(path)?.replace('\\', "/"));
        let load = |file: Result<PathBuf>| source_file(&file?, path.folder(), encoding);
        let refuse = |problem: Diagnostic| {
            path.refuse(&problem.message, "give a text file, by its path from this file's folder")
        };
        for file in in_project(&named).map(load) {
            let file = file.map_or_else(refuse, Some)?;
            if files.iter().all(|own| own.name != file.name) {
                files.push(file);
            }
        }
    }
    Some(files)
}

/// An entry of `source`: a file's name and its text.
fn written_file((name, text): (Name, Node)) -> Option<SourceFile> {
    Some(SourceFile { name: name.text, text: text.raw()?.into(), start: Some(text.place()) })
}

fn with_language(files: Vec<SourceFile>, paths: Node) -> Option<(Language, Vec<SourceFile>)> {
    let count = |extension| files.iter().filter(|file| has_extension(Path::new(&file.name), extension)).count();
    let mut languages = LANGUAGES.into_iter().filter(|(_, source, _)| count(source) > 0);
    match (languages.next(), languages.next()) {
        (None, _) if count(OF_2005[0]) > 0 => Some((Language::VisualBasic, files)),
        (None, _) => {
            paths.refuse("this script has no .cs or .vb file", "name its source, or the folder of its project")
        }
        (Some(_), Some(_)) => paths.refuse("this script has both .cs and .vb files", "keep to one language"),
        (Some((.., project)), None) if count(project) > 1 => {
            paths.refuse(format!("this script has several .{project} files"), "name the folder of one project")
        }
        (Some((language, ..)), None) => Some((language, files)),
    }
}

/// The file itself, or a folder's source, project and resource tables, without what a build has left there.
fn in_project(path: &Path) -> impl Iterator<Item = Result<PathBuf>> {
    let is_built = |entry: &DirEntry| ["bin", "obj"].iter().any(|name| entry.file_name().eq_ignore_ascii_case(name));
    let is_hidden = |entry: &DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(move |entry| entry.depth() == 0 || !is_built(entry) && !is_hidden(entry));
    let is_wanted =
        |entry: &DirEntry| entry.file_type().is_file() && (entry.depth() == 0 || is_project_file(entry.path()));
    let refused = admit(path).err().map(Err);
    refused.into_iter().chain(entries.filter_map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_dir() => admit(entry.path()).err().map(Err),
        Ok(entry) => is_wanted(&entry).then(|| Ok(entry.into_path())),
        // A link back to a folder above has no I/O error, and hides nothing.
        Err(error) => error.io_error().map(|cause| Err(Diagnostic::io("read", error.path().unwrap_or(path), cause))),
    }))
}

fn source_file(file: &Path, folder: &Path, encoding: CodePage) -> Result<SourceFile> {
    let name = PathBuf::from_iter(file.strip_prefix(folder).unwrap_or(file)).display().to_string();
    Ok(SourceFile { name, text: encoding.read_script(admit(file)?)?.into(), start: Some(Place::file(file.display())) })
}

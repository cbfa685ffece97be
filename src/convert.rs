//! Converts a package or a project to the text format, and saves the result whole or not at all.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::paths::has_extension;
use rowmill_model::tasks::PackageSource;
use rowmill_model::{Executable, ExecutableKind, Package, Task};
use rowmill_text::{Names, Written, safe_name};
use tempfile::TempPath;
use walkdir::WalkDir;

use crate::estate::find::is_wanted;
use crate::loading::{FileLoader, packages_of};

/// The files that packages become.
#[derive(Default)]
pub struct Conversion {
    /// Each file's path from the folder that they all go in, and its text.
    pub files: Vec<(PathBuf, String)>,
    /// With an error among these, the files lack something and must not be used.
    pub problems: Vec<Diagnostic>,
}

fn stem(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

impl Conversion {
    /// A package as the file called `name`. Unless it `stands_alone`, long SQL and scripts go to a folder beside it.
    pub fn of_package(package: &Package, name: &Path, stands_alone: bool) -> Self {
        let mut conversion = Self::default();
        conversion.add(name, rowmill_text::write(package, (!stands_alone).then_some(&safe_name(&stem(name)))));
        conversion
    }

    /// Every package of a folder or an .ispac, and a file of what they share.
    pub fn of_project(project: &Path, loader: &FileLoader) -> Result<Self> {
        let mut files = packages_of(project)?;
        if files.is_empty() {
            files = rowmill_dtsx::project_files(project, |name| name.ends_with(".yaml") || name.ends_with(".yml"))?;
            files.retain(|file| is_wanted(file));
        }
        if files.is_empty() {
            return Err(Diagnostic::error("not-found", format!("{} holds no package", project.display())));
        }
        let (mut conversion, mut stems, mut folders) = (Self::default(), Names::default(), Names::default());
        let names = Vec::from_iter(files.iter().map(|file| format!("{}.yaml", stems.fresh(&stem(file)))));
        let converted = |child: &str| {
            let is_it = |file: &PathBuf| {
                file.file_name().is_some_and(|own| own.to_string_lossy().to_lowercase() == child.to_lowercase())
            };
            files.iter().position(is_it).map(|at| names[at].clone())
        };
        let (mut written, mut kept) = (Vec::new(), Vec::new());
        for (file, name) in files.iter().zip(&names) {
            let loaded = loader.open(file, None);
            conversion.problems.extend(loaded.diagnostics);
            if let Some(mut package) = loaded.package.map(crate::with_listed_secrets) {
                redirect_calls(&mut package.root, &converted);
                written.push(rowmill_text::write(&package, Some(&folders.fresh(&safe_name(&stem(name.as_ref()))))));
                kept.push(name);
            }
        }
        let shared = format!("{}.yaml", stems.fresh("project"));
        conversion.files.extend(rowmill_text::share(&mut written, &shared).map(|tree| (shared.into(), tree.emit())));
        kept.into_iter().zip(written).for_each(|(name, written)| conversion.add(name.as_ref(), written));
        // Each package repeats the problems of the project's files.
        let mut seen = BTreeSet::new();
        conversion.problems.retain(|problem| seen.insert(problem.to_string()));
        Ok(conversion)
    }

    fn add(&mut self, name: &Path, written: Written) {
        self.files.push((name.to_owned(), written.tree.emit()));
        self.files.extend(written.files.into_iter().map(|(path, text)| (path.into(), text)));
        self.problems.extend(written.problems);
    }

    /// Saves the files in `folder`. One that is there with other content is an error, unless it may be replaced.
    pub fn save(&self, folder: &Path, may_replace: bool) -> Result<()> {
        self.check_script_folders(folder)?;
        let all = self.files.iter().map(|(name, text)| (folder.join(name), text));
        let changed =
            Vec::from_iter(all.filter(|(path, text)| fs::read(path).ok().as_deref() != Some(text.as_bytes())));
        if let Some((path, _)) =
            changed.iter().find(|(path, _)| path.is_dir() || !may_replace && path.symlink_metadata().is_ok())
        {
            let help = if path.is_dir() {
                "choose another --output"
            } else {
                "replace it with --force, or choose another --output"
            };
            return Err(Diagnostic::error("exists", format!("{} is already there", path.display())).help(help));
        }
        let mut made = Vec::new();
        let stage = |(path, text): &(PathBuf, &String)| {
            stage(path, text, &mut made).map_err(|error| Diagnostic::io("write", path, &error))
        };
        let staged: Result<Vec<_>> = changed.iter().map(stage).collect();
        let staged = staged.inspect_err(|_| made.iter().rev().for_each(|folder| _ = fs::remove_dir(folder)))?;
        let keep = |(file, (path, _)): (TempPath, &(PathBuf, _))| {
            file.persist(path).map_err(|error| Diagnostic::io("write", path, &error.error))
        };
        staged.into_iter().zip(&changed).try_for_each(keep)
    }

    /// Every source file in a script's folder is compiled, so one that is left from before would change the script.
    fn check_script_folders(&self, folder: &Path) -> Result<()> {
        let in_folders = self.files.iter().map(|file| &file.0).filter(|name| name.iter().count() > 2);
        let scripts: BTreeSet<_> =
            in_folders.map(|name| folder.join(PathBuf::from_iter(name.iter().take(2)))).collect();
        let is_source = |file: &Path| ["cs", "vb", "csproj", "vbproj"].iter().any(|own| has_extension(file, own));
        let is_built = |entry: &walkdir::DirEntry| {
            entry.depth() > 0 && ["bin", "obj"].iter().any(|name| entry.file_name() == *name)
        };
        let entries = scripts
            .iter()
            .flat_map(|script| WalkDir::new(script).into_iter().filter_entry(|entry| !is_built(entry)))
            .flatten();
        let mut others = entries.filter(|entry| {
            is_source(entry.path()) && self.files.iter().all(|own| folder.join(&own.0) != entry.path())
        });
        others.next().map_or(Ok(()), |other| {
            let message = format!("{} would become a part of a script", other.path().display());
            Err(Diagnostic::error("exists", message).help("move it away, or choose another --output"))
        })
    }
}

/// Writes a file beside `path`, under another name. The folders that this takes are added to `made`.
fn stage(path: &Path, text: &str, made: &mut Vec<PathBuf>) -> io::Result<TempPath> {
    let folder = std::path::absolute(path)?.with_file_name("");
    let absent = Vec::from_iter(folder.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned));
    made.extend(absent.into_iter().rev());
    fs::create_dir_all(&folder)?;
    // It gets the permissions of any new file, and not the private ones of a temporary file.
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(text.as_bytes())?;
    Ok(file.into_temp_path())
}

/// Points each call of a package in the project at the file that it is `converted` to.
fn redirect_calls(executable: &mut Executable, converted: &dyn Fn(&str) -> Option<String>) {
    if let ExecutableKind::Task(Task::ExecutePackage(call)) = &mut executable.kind
        && let PackageSource::Beside(child) = &mut call.source
        && let Some(name) = converted(child)
    {
        *child = name;
    }
    let children = executable.kind.container_mut().into_iter().flat_map(|container| &mut container.children);
    let handlers = Arc::make_mut(&mut executable.handlers).iter_mut().map(|handler| &mut handler.body);
    children.chain(handlers).for_each(|inner| redirect_calls(inner, converted));
}

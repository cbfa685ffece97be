//! Finds a package, alone or in a project, and loads it in its format.

use std::path::{Path, PathBuf};

use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_model::paths::has_extension;
use rowmill_model::{Concealed, ConfiguredValue, Loaded};
use rowmill_runtime::Loader;

/// Whether a file's name says that it is in the text format.
pub fn is_text_format(file: &Path) -> bool {
    has_extension(file, "yaml") || has_extension(file, "yml")
}

/// Loads a package: in the text format if its name ends in `.yaml` or `.yml`, and as a .dtsx otherwise. One in an
/// .ispac has a path such as `Project.ispac/Package.dtsx`. If there is an error among the diagnostics, there is no package.
pub fn load(file: &Path) -> Loaded {
    FileLoader::default().open(file, None)
}

/// The .dtsx packages of a project's folder or .ispac.
pub fn packages_of(project: &Path) -> Result<Vec<PathBuf>> {
    rowmill_dtsx::project_files(project, |name| name.ends_with(".dtsx"))
}

/// Loads packages from files and projects, in either format.
#[derive(Debug, Clone, Default)]
pub struct FileLoader {
    /// The password of protected packages.
    pub password: Option<Concealed>,
}

impl FileLoader {
    /// Loads the package at `path`, or the one called `name` in the project there: an .ispac, a .dtproj or a folder.
    /// A project of one package needs no name.
    pub fn open(&self, path: &Path, name: Option<&str>) -> Loaded {
        open_with(path, name, &|file| rowmill_dtsx::open(file, self.password.as_ref()))
    }

    /// Loads other bytes as if they were the package at `path`, with the files beside that. It may have errors.
    pub fn open_version(&self, path: &Path, bytes: Vec<u8>) -> Loaded {
        match is_text_format(path) {
            true => rowmill_text::load(path, bytes),
            false => rowmill_dtsx::load_protected(path, bytes, self.password.as_ref()),
        }
    }
}

/// What loads a .dtsx once its file has been found.
pub(crate) type OpenDtsx<'a> = &'a dyn Fn(&Path) -> Loaded;

pub(crate) fn open_with(path: &Path, name: Option<&str>, dtsx: OpenDtsx) -> Loaded {
    let loaded = locate(path, name).and_then(|file| match is_text_format(&file) {
        true => Ok(rowmill_text::load(&file, rowmill_dtsx::read_file(&file)?)),
        false => Ok(dtsx(&file)),
    });
    let mut loaded = loaded.unwrap_or_else(|error| Loaded { package: None, diagnostics: vec![error] });
    let faulty = loaded.package.take_if(|_| loaded.diagnostics.iter().any(Diagnostic::is_error));
    if let Some(package) = faulty.filter(|package| is_text_format(&package.file)) {
        crate::mistakes::add_later_ones(package, &mut loaded);
    }
    loaded
}

/// Loads a child package, whose name may be in any case.
pub(crate) fn open_child(file: &Path, dtsx: OpenDtsx) -> Loaded {
    match file.parent().zip(file.file_name()).filter(|_| !file.exists()) {
        Some((project, name)) if project.as_os_str().is_empty() => open_with(".".as_ref(), name.to_str(), dtsx),
        Some((project, name)) if project.exists() => open_with(project, name.to_str(), dtsx),
        _ => open_with(file, None, dtsx),
    }
}

impl Loader for FileLoader {
    fn load(&self, file: &Path) -> Loaded {
        open_child(file, &|file| rowmill_dtsx::open(file, self.password.as_ref()))
    }

    fn configuration(&self, file: &Path) -> Result<Vec<ConfiguredValue>> {
        rowmill_dtsx::read_configuration(file)
    }

    fn rows(&self, file: &Path) -> Result<rowmill_model::test::Rows> {
        crate::testing::read_rows(file)
    }
}

/// The folder or .ispac of the project that a path names, if it names one.
pub fn project_of(path: &Path) -> Option<&Path> {
    match has_extension(path, "dtproj") && path.is_file() {
        true => path.parent(),
        false => (path.is_dir() || rowmill_dtsx::is_archive(path)).then_some(path),
    }
}

/// The file of a package. Its name is matched in any case, as on Windows, and may lack its extension.
fn locate(path: &Path, name: Option<&str>) -> Result<PathBuf> {
    let project = match project_of(path) {
        Some(project) => project,
        None if name.is_some() && path.exists() => {
            return Err(Diagnostic::error("bad-project", format!("{} is not a project", path.display()))
                .help("a package is chosen by name only from an .ispac, a .dtproj or a folder"));
        }
        None => return Ok(path.to_owned()),
    };
    let names = |packages: &[PathBuf]| -> Vec<String> {
        packages.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy().into_owned()).collect()
    };
    let Some(name) = name else {
        let packages = packages_of(project)?;
        return match &packages[..] {
            [only] => Ok(only.clone()),
            [] => Err(Diagnostic::error("not-found", format!("{} holds no .dtsx package", path.display()))),
            _ => Err(Diagnostic::error("no-package", format!("the project has {} packages", packages.len()))
                .at(Place::file(path.display()))
                .help(format!("choose one with --package: {}", names(&packages).join(", ")))),
        };
    };
    let lower = name.to_lowercase();
    let is_it =
        |file: &str| file.strip_prefix(&lower).is_some_and(|rest| ["", ".dtsx", ".yaml", ".yml"].contains(&rest));
    let mut found = rowmill_dtsx::project_files(project, is_it)?;
    // An expression still gives the old name of a child that has been converted.
    if let Some(stem) = lower.strip_suffix(".dtsx").filter(|_| found.is_empty()) {
        found = rowmill_dtsx::project_files(project, |file| file.strip_suffix(".yaml") == Some(stem))?;
    }
    match found.iter().find(|file| file.ends_with(name)).or(found.first()) {
        Some(file) => Ok(file.clone()),
        None => Err(Diagnostic::error("not-found", format!("there is no package `{name}` in {}", path.display()))
            .suggest(name, names(&packages_of(project)?))),
    }
}

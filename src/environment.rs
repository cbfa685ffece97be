//! Finds and loads the environment file of a package.

use std::path::{Path, PathBuf};

use rowmill_diagnostic::Diagnostic;
use rowmill_host::Departure;
use rowmill_model::{Environment, Loaded, Package};
use rowmill_runtime::{Options, apply_environment, hide_secrets};

/// Which environment file to use.
#[derive(Debug, Clone, Default)]
pub enum EnvironmentFile {
    /// The nearest `rowmill.env.yaml` in the package's folder or above it, if there is one.
    #[default]
    Nearest,
    /// This one.
    Named(PathBuf),
    /// None.
    None,
}

/// The environment of the package at this path, or every mistake in its file. For a package that has no file yet,
/// give a folder to search from.
pub fn load_environment(package: &Path, choice: &EnvironmentFile) -> Result<Environment, Vec<Diagnostic>> {
    choice.find(package).map_err(|problem| vec![problem])?.map_or(Ok(Environment::default()), |file| read(&file))
}

impl EnvironmentFile {
    /// The file for the package at this path, if there is one.
    pub fn find(&self, package: &Path) -> Result<Option<PathBuf>, Diagnostic> {
        match self {
            Self::Nearest => nearest(package),
            Self::Named(file) => Ok(Some(file.clone())),
            Self::None => Ok(None),
        }
    }
}

/// Gives a package that has been loaded its environment, and `options` too. Also gives the problems so far.
pub fn settle(
    Loaded { package, mut diagnostics }: Loaded,
    environment: impl FnOnce() -> Result<Environment, Vec<Diagnostic>>,
    options: Options,
) -> (Option<(Package, Options)>, Vec<Diagnostic>) {
    let settled = package.and_then(|mut package| {
        let environment = environment().map_err(|problems| diagnostics.extend(problems)).ok()?;
        let warnings =
            apply_environment(&mut package, &environment).map_err(|problem| diagnostics.push(problem)).ok()?;
        diagnostics.extend(warnings);
        let options = Options { environment, ..options };
        diagnostics.retain(|problem| !options.makes_moot(problem, &package));
        Some((package, options))
    });
    (settled, diagnostics)
}

/// A package that is shown or rewritten without being run. Of the nearest environment file, only its
/// `secret_variables` matter then, and its mistakes are left for `check` to report.
pub fn with_listed_secrets(package: Package) -> Package {
    let file = package.file.clone();
    with_secrets_listed_near(package, &file)
}

/// The same for a copy of a package, which is not where its environment file is.
pub fn with_secrets_listed_near(mut package: Package, near: &Path) -> Package {
    if let Ok(environment) = load_environment(near, &EnvironmentFile::Nearest) {
        hide_secrets(&mut package.root, &environment);
    }
    package
}

pub(crate) fn read(file: &Path) -> Result<Environment, Vec<Diagnostic>> {
    let environment =
        rowmill_text::load_environment(file, rowmill_dtsx::read_file(file).map_err(|problem| vec![problem])?)?;
    let problems: Vec<_> = environment.like_ssis.iter().filter_map(|name| Departure::switchable(name).err()).collect();
    if problems.is_empty() { Ok(environment) } else { Err(problems) }
}

fn nearest(package: &Path) -> Result<Option<PathBuf>, Diagnostic> {
    let package = package.parent().filter(|project| rowmill_dtsx::is_archive(project)).unwrap_or(package);
    // A package in an .ispac has a path that goes through that file.
    let path = Path::new(".").join(package);
    let Some(package) = path.ancestors().find(|path| path.exists()) else { return Ok(None) };
    let folder = package.ancestors().find(|path| path.is_dir()).and_then(|folder| folder.canonicalize().ok());
    let Some(folder) = folder else { return Ok(None) };
    match folder.ancestors().map(|folder| folder.join(Environment::FILE_NAME)).find(|file| file.is_file()) {
        // Whoever writes the file chooses what the run reads, writes and starts.
        Some(file) if !is_trusted(&file, package) => {
            let message = format!("{} belongs neither to you nor to the package's owner", file.display());
            Err(Diagnostic::error("untrusted", message).help("name it with --env to use it, or pass --no-env"))
        }
        found => Ok(found),
    }
}

#[cfg(unix)]
fn is_trusted(file: &Path, package: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    // SAFETY: `geteuid` takes nothing and cannot fail.
    let owners = [Some(unsafe { libc::geteuid() }), package.metadata().ok().map(|facts| facts.uid())];
    // A link counts as much as the file that it leads to.
    let facts = [file.symlink_metadata(), file.metadata()];
    facts.iter().all(|facts| facts.as_ref().is_ok_and(|facts| owners.contains(&Some(facts.uid()))))
}

/// Where owners cannot be compared, only a file beside the package is used unasked.
#[cfg(not(unix))]
fn is_trusted(file: &Path, package: &Path) -> bool {
    package.canonicalize().is_ok_and(|package| package.parent() == file.parent() || file.parent() == Some(&package))
}

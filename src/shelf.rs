//! The folder of packages that a worker may run.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::paths::real;
use rowmill_model::{ConfiguredValue, Loaded, Package};
use rowmill_runtime::remote::Launch;
use rowmill_runtime::{Loader, Options};
use rowmill_types::calendar::Zone;

use crate::{EnvironmentFile, FileLoader};

/// Loads the packages under one folder, and no others.
#[derive(Clone)]
pub struct Shelf {
    folder: PathBuf,
    loader: FileLoader,
    environment: EnvironmentFile,
    /// That of the folder's own environment file. A process has only one.
    time_zone: Option<Zone>,
}

impl Shelf {
    /// That of a folder, which must exist.
    pub fn new(folder: &Path, loader: FileLoader, environment: EnvironmentFile) -> Result<Self> {
        folder.read_dir().map_err(|error| Diagnostic::io("list", folder, &error))?;
        // A file with a mistake is reported by each unit that needs it.
        let time_zone = crate::load_environment(folder, &environment).ok().and_then(|own| own.time_zone);
        time_zone.iter().for_each(Zone::make_local);
        Ok(Self { folder: real(folder), loader, environment, time_zone })
    }

    /// What a launch calls the package or the project at a path.
    pub fn names(path: &Path) -> Vec<String> {
        let name =
            |part| if let Component::Normal(name) = part { Some(name.to_string_lossy().into_owned()) } else { None };
        real(path).components().filter_map(name).collect()
    }

    /// The package of a launch, with this machine's settings. The launch may come from a copy of the folder in another
    /// place, so its path is matched by its longest end that is here.
    pub fn open(&self, launch: &Launch, options: Options) -> Result<(Package, Options), Vec<Diagnostic>> {
        let mut ends =
            (0..launch.path.len()).map(|skipped| self.folder.join(PathBuf::from_iter(&launch.path[skipped..])));
        let is_project =
            |_: &PathBuf| launch.name.is_some() || launch.path.last().is_some_and(|last| self.folder.ends_with(last));
        let found = ends.find(|path| path.exists()).or(Some(self.folder.clone()).filter(is_project));
        let path = found.ok_or_else(|| vec![self.outside(launch.path.last().map_or("", String::as_str).as_ref())])?;
        let loaded = self.admitting(&path, || self.loader.open(&path, launch.name.as_deref()));
        let options = Options { loader: Some(Arc::new(self.clone())), ..options };
        let (settled, problems) = crate::settle(loaded, || crate::load_environment(&path, &self.environment), options);
        let (package, options) = settled.ok_or(problems)?;
        if options.environment.time_zone != self.time_zone {
            let problem = Diagnostic::error(
                "other-package",
                "the package's environment file has another `time_zone` than its worker began with",
            );
            return Err(vec![problem.help("start workers for each time zone, each with --env and a queue of its own")]);
        }
        Ok((package, options))
    }

    /// What `load` gives, if both the path and the package that it leads to are inside the folder.
    fn admitting(&self, path: &Path, load: impl FnOnce() -> Loaded) -> Loaded {
        // `real` leaves the `..` after a name that does not exist, such as one inside an archive.
        let is_inside =
            |path: &Path| real(path).strip_prefix(&self.folder).is_ok_and(|rest| rest.iter().all(|name| name != ".."));
        let loaded = is_inside(path)
            .then(load)
            .filter(|own| own.package.as_ref().is_none_or(|package| is_inside(&package.file)));
        loaded.unwrap_or_else(|| Loaded { package: None, diagnostics: vec![self.outside(path)] })
    }

    fn outside(&self, path: &Path) -> Diagnostic {
        let message =
            format!("{} is not under {}, and a worker runs no other packages", path.display(), self.folder.display());
        Diagnostic::error("not-found", message).help("put it there on every worker")
    }
}

impl Loader for Shelf {
    fn load(&self, file: &Path) -> Loaded {
        self.admitting(file, || self.loader.load(file))
    }

    fn configuration(&self, file: &Path) -> Result<Vec<ConfiguredValue>> {
        self.loader.configuration(file)
    }
}

//! The arguments that name a package and give it its settings.

use std::path::PathBuf;
use std::sync::Arc;

use rowmill::remote::Launch;
use rowmill::{Diagnostic, Environment, FileLoader, Options, Overrides, Package, Shelf};
use rowmill_model::{Executable, ExecutableKind, Task};

use super::environment::Choice;
use super::password::Password;
use super::{Exit, pair};

#[derive(clap::Args)]
pub struct Setup {
    /// A .dtsx or .yaml file, or a project: an .ispac, a .dtproj or a folder
    package: PathBuf,
    /// Which package of the project
    #[arg(long = "package", value_name = "NAME")]
    name: Option<String>,
    #[command(flatten)]
    password: Password,
    /// Set a parameter of the package or its project
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = pair)]
    parameters: Vec<(String, String)>,
    /// Set a property by its SSIS path, such as \Package.Variables[User::Day].Value
    #[arg(long = "set", value_name = "PATH=VALUE", value_parser = pair)]
    properties: Vec<(String, String)>,
    #[command(flatten)]
    targets: Targets,
    #[command(flatten)]
    environment: Choice,
}

impl Setup {
    /// Loads the package and gives it its settings, or reports why not.
    pub fn load(&self, report: impl Fn(&Diagnostic)) -> Result<(Package, Options), Exit> {
        self.load_noting(report, |_, _| {})
    }

    /// The same, and shows the package to `note` as it was saved, with what loaded it.
    pub fn load_noting(
        &self,
        report: impl Fn(&Diagnostic),
        note: impl FnOnce(&Package, &FileLoader),
    ) -> Result<(Package, Options), Exit> {
        let loader = self.password.loader().inspect_err(&report).map_err(|_| Exit::Usage)?;
        let loaded = loader.open(&self.package, self.name.as_deref());
        if let Some(saved) = &loaded.package {
            note(saved, &loader);
        }
        let absent = loaded.diagnostics.iter().any(|problem| problem.code == "not-found");
        let environment = || rowmill::load_environment(&self.package, &self.environment.file());
        let options = Options { loader: Some(Arc::new(loader)), ..self.targets.options() };
        let (settled, problems) = rowmill::settle(loaded, environment, options);
        problems.iter().for_each(&report);
        let (mut package, options) = settled.ok_or(if absent { Exit::NotFound } else { Exit::NotLoadable })?;
        self.apply(&mut package).inspect_err(report).map_err(|_| Exit::Usage)?;
        Ok((package, options))
    }

    /// Where the package is looked for.
    pub fn file(&self) -> PathBuf {
        self.name.iter().fold(self.package.clone(), |project, name| project.join(name))
    }

    /// What a worker needs to load the same package with the same values.
    pub fn launch(&self) -> Launch {
        Launch {
            path: Shelf::names(&self.package),
            name: self.name.clone(),
            parameters: self.parameters.clone(),
            variables: self.properties.clone(),
            connections: self.targets.connections.clone(),
            ..Launch::default()
        }
    }

    /// Sets these parameters too.
    pub fn add_parameters(&mut self, parameters: Vec<(String, String)>) {
        self.parameters.extend(parameters);
    }

    fn apply(&self, package: &mut Package) -> Result<(), Diagnostic> {
        self.parameters.iter().try_for_each(|(name, value)| package.set_parameter(name, value))?;
        self.properties.iter().try_for_each(|(path, value)| package.set_path(path, value))?;
        // Validation looks for the name in the children too.
        let mut names = self.targets.connections.iter().filter(|(name, _)| name != Environment::EVERY_SQL_SERVER);
        if calls_packages(&package.root) {
            Ok(())
        } else {
            names.try_for_each(|(name, _)| package.connection_name(name).map(drop))
        }
    }
}

fn calls_packages(executable: &Executable) -> bool {
    let children = executable.kind.container().into_iter().flat_map(|container| &container.children);
    matches!(executable.kind, ExecutableKind::Task(Task::ExecutePackage(_)))
        || children.chain(executable.handlers.iter().map(|handler| &handler.body)).any(calls_packages)
}

/// The argument that gives connections other targets.
#[derive(clap::Args)]
pub struct Targets {
    /// Point a connection at another file or database, such as sqlite:FILE or postgresql://…, whatever the package says.
    /// The name * stands for every SQL Server connection
    #[arg(long = "connection", value_name = "NAME=TARGET", value_parser = pair)]
    connections: Vec<(String, String)>,
}

impl Targets {
    /// The options that give them.
    pub fn options(&self) -> Options {
        Options { connections: self.connections.clone(), ..Options::default() }
    }
}

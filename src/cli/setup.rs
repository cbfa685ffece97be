//! The arguments that name a package and give it its settings.

use std::path::PathBuf;
use std::sync::Arc;

use rowmill::{Diagnostic, Options, Overrides, Package};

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
    /// Point a connection at another file or database, such as sqlite:FILE or postgresql://…, whatever the package says
    #[arg(long = "connection", value_name = "NAME=TARGET", value_parser = pair)]
    connections: Vec<(String, String)>,
    #[command(flatten)]
    environment: Choice,
}

impl Setup {
    /// Loads the package and gives it its settings, or reports why not.
    pub fn load(&self, report: impl Fn(&Diagnostic)) -> Result<(Package, Options), Exit> {
        let loader = self.password.loader().inspect_err(&report).map_err(|_| Exit::Usage)?;
        let loaded = loader.open(&self.package, self.name.as_deref());
        // A connection that is given another target needs no saved password.
        let names = self.connections.iter().filter_map(|(name, _)| loaded.package.as_ref()?.connection_name(name).ok());
        let replaced: Vec<String> = names.collect();
        let is_moot = |problem: &Diagnostic| {
            problem.code == rowmill_dtsx::PROTECTED_VALUE && problem.within.iter().any(|name| replaced.contains(name))
        };
        loaded.diagnostics.iter().filter(|problem| !is_moot(problem)).for_each(&report);
        let absent = loaded.diagnostics.iter().any(|problem| problem.code == "not-found");
        let mut package = loaded.package.ok_or(if absent { Exit::NotFound } else { Exit::NotLoadable })?;
        let environment = self.environment.apply(&self.package, &mut package, &report).ok_or(Exit::NotLoadable)?;
        let options = self.apply(&mut package).inspect_err(report).map_err(|_| Exit::Usage)?;
        Ok((package, Options { environment, loader: Some(Arc::new(loader)), ..options }))
    }

    fn apply(&self, package: &mut Package) -> Result<Options, Diagnostic> {
        let mut options = Options::default();
        self.parameters.iter().try_for_each(|(name, value)| package.set_parameter(name, value))?;
        self.properties.iter().try_for_each(|(path, value)| package.set_path(path, value))?;
        for (name, target) in &self.connections {
            options.connections.push((package.connection_name(name)?, target.clone()));
        }
        Ok(options)
    }
}

//! The arguments that choose the environment file.

use std::path::{Path, PathBuf};

use rowmill::{Diagnostic, Environment, EnvironmentFile, Package};

#[derive(clap::Args, Default)]
pub struct Choice {
    /// The environment file [default: the nearest rowmill.env.yaml in the package's folder or above]
    #[arg(long, value_name = "FILE")]
    env: Option<PathBuf>,
    /// Use no environment file
    #[arg(long, conflicts_with = "env")]
    no_env: bool,
}

impl Choice {
    /// Loads the environment of the package that came from `path` and applies it, or reports why not.
    pub fn apply(&self, path: &Path, package: &mut Package, report: impl FnMut(&Diagnostic)) -> Option<Environment> {
        let file = match &self.env {
            Some(file) => EnvironmentFile::Named(file.clone()),
            None if self.no_env => EnvironmentFile::None,
            None => EnvironmentFile::Nearest,
        };
        let (environment, problems) = match rowmill::load_environment(path, &file) {
            Ok(environment) => match rowmill::apply_environment(package, &environment) {
                Ok(warnings) => (Some(environment), warnings),
                Err(problem) => (None, vec![problem]),
            },
            Err(problems) => (None, problems),
        };
        problems.iter().for_each(report);
        environment
    }
}

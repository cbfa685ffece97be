//! A package, and the constraints that order its tasks.

use std::path::PathBuf;

use rowmill_diagnostic::{Diagnostic, Place, Topic};
use rowmill_types::Conventions;
use serde::{Deserialize, Serialize};

use crate::{
    Concealed, Configuration, Connection, Executable, Formula, Properties, PropertyError, PropertyValue, Variable,
};

/// What a loader gives: as much of the package as it could read, and every problem that it met.
#[derive(Debug, Clone)]
pub struct Loaded {
    /// The package, unless the text is not one at all. With any error among the diagnostics, it must not run.
    pub package: Option<Package>,
    /// The problems.
    pub diagnostics: Vec<Diagnostic>,
}

/// A package.
#[derive(Debug, Clone)]
pub struct Package {
    /// The file that it was loaded from.
    pub file: PathBuf,
    /// Its locale, and the defaults of its format.
    pub conventions: Conventions,
    /// Its connections, and those of its project.
    pub connections: Vec<Connection>,
    /// Its log providers.
    pub logs: Vec<crate::LogProvider>,
    /// The package as a container. Its variables include the parameters of the package and its project.
    pub root: Executable,
    /// The system variables whose values are saved with the package, such as `VersionBuild` and `CreatorName`.
    pub facts: Vec<Variable>,
    /// Its configurations, if they are switched on.
    pub configurations: Vec<Configuration>,
    /// The sensitive values that were saved with it, or that a configuration gave it.
    pub secrets: Vec<Concealed>,
    /// The error for a password that some of its values need and that was not given. Only a rehearsal does without.
    pub locked: Option<Diagnostic>,
    /// MaxConcurrentExecutables: the most tasks that run at once. The default is two more than there are cores.
    pub max_concurrent: Option<usize>,
    /// SSIS's checkpoint settings. Any package can be resumed without them.
    pub checkpoints: Checkpoints,
    /// Whether validation fails, as in SSIS, if a file that a task other than a data flow needs is not there yet.
    pub needs_files_early: bool,
}

impl Package {
    /// Whether this is its file's name or its own, in any case.
    pub fn is_called(&self, name: &str) -> bool {
        let file = self.file.file_name().unwrap_or_default().to_string_lossy();
        [&*file, &self.root.name].iter().any(|own| own.to_lowercase() == name.to_lowercase())
    }

    /// A package with nothing else set.
    pub fn new(file: PathBuf, conventions: Conventions, root: Executable) -> Self {
        let (connections, facts, max_concurrent, checkpoints, needs_files_early) = Default::default();
        let (configurations, logs, secrets) = Default::default();
        Self {
            file,
            conventions,
            connections,
            logs,
            root,
            configurations,
            secrets,
            locked: None,
            facts,
            max_concurrent,
            checkpoints,
            needs_files_early,
        }
    }
}

/// A package's own checkpoint file.
#[derive(Debug, Clone, Default)]
pub struct Checkpoints {
    /// SaveCheckpoints.
    pub save: bool,
    /// CheckpointFileName.
    pub file: Option<String>,
    /// CheckpointUsage.
    pub usage: CheckpointUsage,
}

/// When a run starts from a checkpoint file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum CheckpointUsage {
    /// Never.
    #[default]
    Never,
    /// If there is one.
    IfExists,
    /// Always, and the run fails without one.
    Always,
}

/// A name by which one part of a package refers to another.
#[derive(Debug, Clone)]
pub struct Name {
    /// The name.
    pub text: String,
    /// Where it is written.
    pub place: Option<Place>,
}

/// Executables, and the constraints among them.
#[derive(Debug, Clone, Default)]
pub struct Container {
    /// The executables.
    pub children: Vec<Executable>,
    /// The precedence constraints.
    pub constraints: Vec<Constraint>,
}

/// A precedence constraint between two children of one container.
#[derive(Debug, Clone)]
pub struct Constraint {
    /// The position of the child that runs first.
    pub from: usize,
    /// The position of the child that waits.
    pub to: usize,
    /// What must hold.
    pub condition: Condition,
    /// Whether every constraint of the waiting child must hold, rather than any one.
    pub all: bool,
}

/// What a constraint asks once its first executable has ended.
#[derive(Debug, Clone)]
pub enum Condition {
    /// It ended so.
    Outcome(Outcome),
    /// The expression is true.
    Expression(Formula),
    /// Both.
    Both(Outcome, Formula),
    /// Either.
    Either(Outcome, Formula),
}

/// How an executable ended, or must have ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// It succeeded.
    Success,
    /// It failed.
    Failure,
    /// It succeeded or failed.
    Completion,
    /// It was cancelled.
    Cancelled,
}

/// A part of a package that Rowmill cannot run. If it is enabled, the run is refused before anything changes.
#[derive(Debug, Clone)]
pub struct Unsupported {
    /// Its kind as users know it, such as "Fuzzy Lookup".
    pub what: String,
    /// Where it is written.
    pub place: Option<Place>,
}

impl Unsupported {
    /// The refusal of the part called `name`.
    pub fn refusal(&self, name: &str) -> Diagnostic {
        Diagnostic::error("unsupported", format!("{} is not supported: `{name}`", self.what))
            .at(self.place.clone())
            .about(Topic::Part, &self.what)
    }
}

impl Properties for Package {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        const USAGES: [(&str, CheckpointUsage); 3] = [
            ("Never", CheckpointUsage::Never),
            ("IfExists", CheckpointUsage::IfExists),
            ("Always", CheckpointUsage::Always),
        ];
        match name.to_ascii_lowercase().as_str() {
            "maxconcurrentexecutables" => {
                self.max_concurrent = usize::try_from(value.number::<i32>()?).ok().filter(|&most| most > 0)
            }
            "savecheckpoints" => self.checkpoints.save = value.boolean()?,
            "checkpointfilename" => self.checkpoints.file = value.optional(),
            "checkpointusage" => self.checkpoints.usage = value.choice(&USAGES)?,
            _ => self.root.set(name, value)?,
        }
        Ok(())
    }
}

impl Container {
    /// The children's positions, each after all that it waits for and otherwise as written.
    pub fn order(&self) -> Result<Vec<usize>, Diagnostic> {
        let mut waits = vec![Some(0); self.children.len()];
        self.constraints
            .iter()
            .for_each(|constraint| waits[constraint.to] = waits[constraint.to].map(|count| count + 1));
        let mut order = Vec::new();
        while let Some(next) = waits.iter().position(|&count| count == Some(0)) {
            order.push(next);
            waits[next] = None;
            for constraint in self.constraints.iter().filter(|constraint| constraint.from == next) {
                waits[constraint.to] = waits[constraint.to].map(|count| count - 1);
            }
        }
        match waits.iter().position(Option::is_some).map(|stuck| &self.children[stuck]) {
            None => Ok(order),
            Some(stuck) => {
                Err(Diagnostic::error("cycle", format!("the constraints that lead to `{}` form a cycle", stuck.name))
                    .at(stuck.place.clone()))
            }
        }
    }
}

impl Condition {
    /// How the first executable must have ended, if that counts.
    pub fn outcome(&self) -> Option<Outcome> {
        match self {
            Self::Outcome(outcome) | Self::Both(outcome, _) | Self::Either(outcome, _) => Some(*outcome),
            Self::Expression(_) => None,
        }
    }

    /// The expression, if there is one.
    pub fn formula(&self) -> Option<&Formula> {
        match self {
            Self::Expression(formula) | Self::Both(_, formula) | Self::Either(_, formula) => Some(formula),
            Self::Outcome(_) => None,
        }
    }
}

//! A package, its tasks and containers, and the constraints that order them.

use std::path::PathBuf;

use rowmill_diagnostic::{Diagnostic, Place};
use rowmill_types::{Conventions, Locale};

use crate::{Connection, DataFlow, Formula, Properties, PropertyError, PropertyExpression, PropertyValue, Variable};

/// What a loader gives: as much of the package as it could read, and every problem that it met.
#[derive(Debug)]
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
    /// The package as a container. Its variables include the parameters of the package and its project.
    pub root: Executable,
    /// The system variables whose values are saved with the package, such as `VersionBuild` and `CreatorName`.
    pub facts: Vec<Variable>,
}

/// A name by which one part of a package refers to another.
#[derive(Debug, Clone)]
pub struct Name {
    /// The name.
    pub text: String,
    /// Where it is written.
    pub place: Option<Place>,
}

/// A task or a container.
#[derive(Debug, Clone)]
pub struct Executable {
    /// Its name, which is unique among its siblings.
    pub name: String,
    /// Its GUID in braces, if the format gives it one.
    pub id: Option<String>,
    /// Where it is written.
    pub place: Option<Place>,
    /// A disabled executable does not run, and counts as succeeded.
    pub disabled: bool,
    /// Whether it is validated only when it is about to run.
    pub delay_validation: bool,
    /// Its locale, unless it inherits one.
    pub locale: Option<Locale>,
    /// The variables that it and its children see.
    pub variables: Vec<Variable>,
    /// The properties that are computed when it runs.
    pub expressions: Vec<PropertyExpression>,
    /// What it uses that Rowmill lacks, besides its kind: event handlers, say.
    pub unsupported: Vec<Unsupported>,
    /// What it does.
    pub kind: ExecutableKind,
}

/// What an executable does.
#[derive(Debug, Clone)]
pub enum ExecutableKind {
    /// Runs its children: a package, or a Sequence Container.
    Sequence(Container),
    /// A Data Flow Task.
    DataFlow(DataFlow),
    /// A task or a container that Rowmill lacks. Its children are kept, so that they can be checked.
    Unsupported(Unsupported, Container),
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
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
    /// Its kind as users know it, such as "Execute SQL Task" or "Lookup on a database".
    pub what: String,
    /// Where it is written.
    pub place: Option<Place>,
}

impl Unsupported {
    /// The refusal of the part called `name`.
    pub fn refusal(&self, name: &str) -> Diagnostic {
        Diagnostic::error("unsupported", format!("{} is not supported: `{name}`", self.what)).at(self.place.clone())
    }
}

impl Executable {
    /// An enabled executable with nothing else set.
    pub fn new(name: impl Into<String>, kind: ExecutableKind) -> Self {
        Self {
            name: name.into(),
            id: None,
            place: None,
            disabled: false,
            delay_validation: false,
            locale: None,
            variables: Vec::new(),
            expressions: Vec::new(),
            unsupported: Vec::new(),
            kind,
        }
    }
}

impl Properties for Executable {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        match (name.to_ascii_lowercase().as_str(), &mut self.kind) {
            ("disable", _) => self.disabled = value.boolean()?,
            ("delayvalidation", _) => self.delay_validation = value.boolean()?,
            ("localeid", _) => self.locale = value.locale()?,
            ("name", _) => self.name = value.text(),
            ("description", _) => {}
            (_, ExecutableKind::DataFlow(flow)) => flow.set(name, value)?,
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

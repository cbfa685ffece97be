//! All that passes between a run and the worker of one of its units. No part of it holds a secret or a flow's rows.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rowmill_diagnostic::{Diagnostic, Place, Result, has_password};
use rowmill_flow::{ComponentReport, Counters};
use rowmill_host::Departure;
use rowmill_model::{Executable, Outcome, Package};
use rowmill_plan::Shape;
use rowmill_types::Column;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Remote;
use super::slices::Slice;
use crate::context::Context;
use crate::run::Run;
use crate::secrets::looks_secret;
use crate::variables::{Carried, Returned};
use crate::{Event, FlowSummary, Options, Overrides, Voice, overrides, property_path};

/// What a run was asked for. Each worker loads the package by it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Launch {
    /// The names in the whole path of the package or its project, where the run was started.
    pub path: Vec<String>,
    /// The package of that project.
    pub name: Option<String>,
    /// Each parameter that is given, and its value.
    pub parameters: Vec<(String, String)>,
    /// The same for variables, by their paths.
    pub variables: Vec<(String, String)>,
    /// As in [`crate::Options`].
    pub connections: Vec<(String, String)>,
    /// As there.
    pub create_tables: bool,
    /// How many slices to make of the flow with this name, or of every other.
    pub slices: Vec<(Option<String>, usize)>,
}

impl Launch {
    /// Refuses what must not be sent for a package, which also is any value that feeds a password.
    pub fn check(&self, package: &Package, options: &Options) -> Result<()> {
        let (mut package, run) = (package.clone(), Run::new(options.clone(), Arc::new(|_: Event| {}), false));
        self.apply(&mut package)?;
        Context::of_package(package, &run, None, true).note_passwords();
        let mut given = self.parameters.iter().chain(&self.variables);
        given.find(|(_, value)| run.secrets.are_in(&Column::text(value))).map_or(Ok(()), |(name, _)| Err(refusal(name)))
    }

    /// Gives a package its values. A secret is refused, and so is a property, which could make the package another.
    pub(super) fn apply(&self, package: &mut Package) -> Result<()> {
        let is_secret = |name: &str, value: &str| looks_secret(name, &Column::text(value));
        for (name, value) in &self.parameters {
            if overrides::parameter(package, name)?.sensitive || is_secret(name, value) {
                return Err(refusal(name));
            }
            package.set_parameter(name, value)?;
        }
        for (path, value) in &self.variables {
            let name = property_path::variable_valued_by(path).ok_or_else(|| {
                Diagnostic::error("usage", format!("{path}: on a cluster, --set gives only the values of variables"))
                    .help("make the property follow a parameter")
            })?;
            let name = rowmill_host::split_name(name).1;
            if is_marked(name, &package.root) || is_secret(name, value) {
                return Err(refusal(name));
            }
            package.set_path(path, value)?;
        }
        self.connections.iter().find(|(_, target)| has_password(target)).map_or(Ok(()), |(name, _)| Err(refusal(name)))
    }
}

fn refusal(name: &str) -> Diagnostic {
    Diagnostic::error("secret", format!("the value for `{name}` is a secret, which is never sent to a worker"))
        .help("put it in the workers' environment file")
}

/// Whether any variable of this name is sensitive.
fn is_marked(name: &str, owner: &Executable) -> bool {
    let children = owner.kind.container().into_iter().flat_map(|container| &container.children);
    owner.variables.iter().any(|own| own.sensitive && own.name.eq_ignore_ascii_case(name))
        || children.chain(owner.handlers.iter().map(|handler| &handler.body)).any(|inner| is_marked(name, inner))
}

/// Some work for a worker.
#[derive(Serialize, Deserialize)]
pub struct Unit {
    /// What to call it, by the names of its package and its task.
    pub title: String,
    /// How many units it is inside. It waits only for units of the next level.
    pub level: usize,
    /// The run that it is part of.
    pub launch: Launch,
    pub(super) work: Work,
    /// The way down to it from the first package.
    pub(super) steps: Vec<Step>,
    /// Of each package on that way.
    pub(super) digests: Vec<String>,
    pub(super) variables: Vec<Carried>,
    /// How many of those outlast it.
    pub(super) shared: usize,
}

impl Unit {
    pub(super) fn new<'a>(
        title: String,
        work: Work,
        remote: &Remote,
        packages: impl IntoIterator<Item = &'a Package>,
    ) -> Self {
        let (digests, launch) = (packages.into_iter().map(digest).collect(), remote.launch.clone());
        Self { title, level: remote.level, launch, work, steps: Vec::new(), digests, variables: Vec::new(), shared: 0 }
    }
}

/// What tells two versions of a package apart. Git may have given them other line ends.
pub fn digest(package: &Package) -> String {
    let text = match &package.root.place {
        Some(Place::Source { source, .. }) => source.text(),
        _ => &package.root.name,
    };
    Uuid::new_v5(&Uuid::NAMESPACE_OID, text.replace("\r\n", "\n").as_bytes()).to_string()
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    Package,
    Child,
    Pass,
    Slice(Slice),
}

#[derive(Serialize, Deserialize)]
pub enum Step {
    /// Into the task or container of this name.
    Enter(String),
    /// Into a pass, which may have variables of its own.
    Pass(bool),
    /// Into the package that the task calls.
    Call,
}

/// What a unit has to tell since its last filed bulletin.
#[derive(Serialize, Deserialize)]
pub struct Bulletin {
    /// The time since it began.
    pub(super) clock: Duration,
    /// How many reports came before these.
    pub(super) first: usize,
    /// Each a [`Timed`] as JSON.
    pub(super) reports: Vec<String>,
    /// Each flow that is moving rows, its figures and its memory.
    pub(super) live: Vec<(usize, Vec<ComponentReport>, u64)>,
}

/// A report, when it was made, and on which strand if not on the unit's first.
#[derive(Serialize, Deserialize)]
pub struct Timed(pub Duration, pub Option<u64>, pub Report);

/// An [`crate::Event`], or what else the sender of a unit must know.
#[derive(Serialize, Deserialize)]
pub enum Report {
    PackageValidated(Vec<String>, PathBuf, Vec<(String, Option<String>)>),
    TaskStarted(Vec<String>),
    TryFailed(Vec<String>, Duration),
    TaskEnded(Vec<String>, Outcome, Duration, bool),
    TaskSkipped(Vec<String>),
    /// Flows refer to these by their order.
    Shape(Box<Shape>),
    FlowStarted {
        id: usize,
        task: Vec<String>,
        shape: usize,
        folders: [Vec<PathBuf>; 2],
    },
    FlowEnded {
        id: usize,
        summary: FlowSummary,
        memory: u64,
        spooled: u64,
    },
    Problem(Diagnostic),
    Said(Vec<String>, Voice, String),
    /// From here on, another try could do something twice.
    NoRetries,
    Ended(Box<Ending>),
}

#[derive(Serialize, Deserialize)]
pub struct Ending {
    pub outcome: Outcome,
    pub flows: Vec<FlowSummary>,
    pub counters: Counters,
    pub departures: Vec<(Departure, u64)>,
    pub variables: Vec<Returned>,
    /// What it has added to the tally of each frame around it, the innermost first.
    pub tallies: Vec<(u32, bool, bool)>,
}

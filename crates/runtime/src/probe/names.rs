//! How users name a task, a step or a path: `container/task/step.output`, with as much of the start as tells it apart.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::{Component, DataFlow, Executable, ExecutableKind, Port};
use rowmill_plan::Point;

/// How many names a message lists.
const LISTED: usize = 8;

/// Something that has a name.
#[derive(Clone, PartialEq)]
pub struct Part {
    /// The names of its containers, and its own.
    pub names: Vec<String>,
    /// What may follow those, the shortest first.
    endings: Vec<String>,
    /// Its spellings, made [`plain`]. A test of many flows looks for each of its names among all parts.
    keys: Vec<String>,
}

/// The parts of a package and of its children.
#[derive(Default)]
pub struct Catalog {
    pub paths: Vec<Part>,
    /// What a test can give rows to.
    pub inlets: Vec<Part>,
}

impl Catalog {
    /// Adds the parts of one executable. A test may run a flow `rewritten`.
    pub fn add(&mut self, task: &[String], executable: &Executable, rewritten: impl Fn(&DataFlow) -> Option<DataFlow>) {
        match &executable.kind {
            ExecutableKind::DataFlow(flow) => self.add_flow(task, rewritten(flow).as_ref().unwrap_or(flow)),
            ExecutableKind::Foreach(..) => self.inlets.push(Part::task(task)),
            _ => {}
        }
    }

    fn add_flow(&mut self, task: &[String], flow: &DataFlow) {
        for (at, component) in flow.components.iter().enumerate() {
            self.inlets.extend(
                rowmill_plan::fixtures::inlets(flow, at).into_iter().map(|point| Part::path(task, component, point)),
            );
            self.paths.extend(Point::all(component).map(|point| Part::path(task, component, point)));
        }
    }
}

fn plain(name: &str) -> String {
    name.to_lowercase().replace('\\', "/").replace(" › ", "/")
}

impl Part {
    fn new(names: Vec<String>, endings: Vec<String>) -> Self {
        let part = Self { names, endings, keys: Vec::new() };
        Self { keys: part.spellings().map(|own| plain(&own)).collect(), ..part }
    }

    /// A task or a container.
    pub fn task(names: &[String]) -> Self {
        Self::new(names.to_vec(), vec![String::new()])
    }

    /// A path. A component's own name stands for its first output, or for what it writes.
    pub fn path(task: &[String], component: &Component, point: Point) -> Self {
        let endings = match point {
            Point::Written => vec![String::new()],
            Point::Output(Port::Error) => vec![".errors".into()],
            Point::Output(Port::Output(0)) => vec![String::new(), format!(".{}", component.outputs[0])],
            Point::Output(Port::Output(at)) => vec![format!(".{}", component.outputs[at])],
        };
        Self::new([task, std::slice::from_ref(&component.name)].concat(), endings)
    }

    /// Each way to write it, the shortest first. A slash at the start stands for the package.
    fn spellings(&self) -> impl Iterator<Item = String> {
        let tails = (0..self.names.len()).rev().map(|from| self.names[from..].join("/"));
        let tails = tails.chain([format!("/{}", self.names.join("/"))]);
        tails.flat_map(|tail| self.endings.iter().map(move |ending| format!("{tail}{ending}")))
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.keys.contains(&plain(name))
    }

    /// The shortest name that no other of these parts has.
    fn name_among(&self, parts: &[Self]) -> String {
        let is_own = |name: &String| called(name, parts).into_iter().all(|other| other == self);
        self.spellings().find(is_own).unwrap_or_else(|| self.names.join("/"))
    }
}

/// The parts that have this name, in any case.
fn called<'a>(name: &str, parts: &'a [Part]) -> Vec<&'a Part> {
    let key = plain(name);
    parts.iter().filter(|part| part.keys.contains(&key)).collect()
}

/// The one path with this name. Case matters only where it tells two apart.
pub fn find_path<'a>(name: &str, paths: &'a [Part]) -> Result<&'a Part> {
    match Vec::from_iter(called(name, paths).into_iter().filter(|path| path.spellings().any(|own| own == name)))[..] {
        [path] => Ok(path),
        _ => find(name, paths, "path"),
    }
}

/// The one part with this name. `noun` is what they are.
pub fn find<'a>(name: &str, parts: &'a [Part], noun: &str) -> Result<&'a Part> {
    let list = |chosen: &[&Part]| {
        Vec::from_iter(chosen.iter().take(LISTED).map(|part| format!("`{}`", part.name_among(parts)))).join(", ")
    };
    match called(name, parts)[..] {
        [part] => Ok(part),
        [] => {
            let (wanted, mut nearest) = (plain(name), Vec::from_iter(parts));
            nearest.sort_by_cached_key(|part| part.keys.iter().map(|own| strsim::osa_distance(&wanted, own)).min());
            let problem = Diagnostic::error("unknown-name", format!("the package has no {noun} `{name}`"));
            Err(if parts.is_empty() { problem } else { problem.help(format!("the nearest: {}", list(&nearest))) })
        }
        ref several => Err(Diagnostic::error("ambiguous-name", format!("more than one {noun} is called `{name}`"))
            .help(format!("choose from: {}", list(several)))),
    }
}

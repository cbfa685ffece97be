//! Which packages call which.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rowmill_model::tasks::Call;

use crate::Checked;

/// A package's position and path, and its [`identity`] once a call has needed that. Every project may have a namesake.
type Named<'a> = (usize, &'a Path, OnceCell<PathBuf>);

/// What a call leads to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Child {
    /// The package at this position.
    Found(usize),
    /// Its path is not mapped yet, and the package at this position has its name.
    Presumed(usize),
    /// A file that is not among those checked.
    Outside,
    /// Its path is not mapped yet.
    Unmapped,
    /// An expression chooses it, and now names nothing.
    Computed,
    /// It is not there.
    Missing,
}

impl Child {
    /// Its position among the packages.
    pub fn position(self) -> Option<usize> {
        if let Self::Found(at) | Self::Presumed(at) = self { Some(at) } else { None }
    }

    /// Its name for programs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Found(_) => "found",
            Self::Presumed(_) => "presumed",
            Self::Outside => "outside",
            Self::Unmapped => "unmapped",
            Self::Computed => "computed",
            Self::Missing => "missing",
        }
    }
}

/// A call, and where it leads.
#[derive(Debug, Clone, Copy)]
pub struct Edge<'a> {
    /// The call.
    pub call: &'a Call,
    /// Its child.
    pub child: Child,
}

impl<'a> Edge<'a> {
    /// The child's name as it is written, or else the task's.
    pub fn name(&self) -> &'a str {
        Some(&self.call.name).filter(|name| !name.is_empty()).or(self.call.task.last()).map_or("", String::as_str)
    }

    /// What people should know of where it leads, if anything.
    pub fn note(&self) -> &'static str {
        match self.child {
            Child::Found(_) if self.call.is_computed => "or another that an expression chooses",
            Child::Found(_) => "",
            Child::Presumed(_) => "by its name, until its path is mapped",
            Child::Outside => "not among those checked",
            Child::Unmapped => "its path is not mapped",
            Child::Computed => "chosen when it runs",
            Child::Missing => "missing",
        }
    }
}

/// The calls among some packages, which are known by their positions.
#[derive(Debug, Clone)]
pub struct Graph<'a> {
    /// Those of each package.
    pub edges: Vec<Vec<Edge<'a>>>,
    /// The packages that none calls.
    pub entry_points: Vec<usize>,
    /// Each set of packages that lead back to one another.
    pub cycles: Vec<Vec<usize>>,
}

/// One spelling for all the paths of a file, even if that is missing or in an .ispac.
pub fn identity(file: &Path) -> PathBuf {
    let folder = Path::new(".").join(file.parent().unwrap_or(file)).canonicalize();
    folder.ok().zip(file.file_name()).map_or_else(|| file.to_owned(), |(folder, name)| folder.join(name))
}

/// A package's name in a path of any system, as a call may spell it.
fn stem(path: &str) -> String {
    let name = path.rsplit(['\\', '/']).next().unwrap_or(path).to_lowercase();
    let bare = [".dtsx", ".yaml", ".yml"].iter().find_map(|extension| name.strip_suffix(extension));
    bare.unwrap_or(&name).to_owned()
}

impl<'a> Graph<'a> {
    /// Follows the calls of these packages.
    pub fn of(packages: &'a [Checked]) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (at, package) in packages.iter().enumerate() {
            let named = (at, package.path.as_path(), OnceCell::new());
            by_name.entry(stem(&package.path.to_string_lossy())).or_default().push(named);
        }
        let edge = |caller: &Checked, call: &'a Call| {
            let name = call.file.as_ref().map_or_else(|| stem(&call.name), |file| stem(&file.to_string_lossy()));
            Edge { call, child: child(call, &caller.path, by_name.get(&name).map_or(&[], Vec::as_slice)) }
        };
        let edges: Vec<Vec<_>> =
            packages.iter().map(|caller| caller.calls.iter().map(|call| edge(caller, call)).collect()).collect();
        let called = BTreeSet::from_iter(edges.iter().flatten().filter_map(|edge| edge.child.position()));
        let entry_points = (0..packages.len()).filter(|at| !called.contains(at)).collect();
        let reached = Vec::from_iter((0..packages.len()).map(|at| descendants(at, &edges)));
        let cycle =
            |at: usize| Vec::from_iter(reached[at].iter().copied().filter(|&other| reached[other].contains(&at)));
        let cycles =
            (0..packages.len()).filter_map(|at| Some(cycle(at)).filter(|all| all.first() == Some(&at))).collect();
        Self { edges, entry_points, cycles }
    }

    /// The packages that one calls, and those that they call in turn.
    pub fn descendants(&self, package: usize) -> BTreeSet<usize> {
        descendants(package, &self.edges)
    }
}

/// Where a call leads, given the packages that have its child's name.
fn child(call: &Call, caller: &Path, named: &[Named]) -> Child {
    let Some(file) = &call.file else {
        let beside = named.iter().find(|(_, path, _)| path.parent() == caller.parent() && *path != caller);
        return match (beside, named) {
            (Some(&(at, ..)), _) => Child::Presumed(at),
            (None, &[(at, path, _)]) if path != caller => Child::Presumed(at),
            _ if call.is_computed => Child::Computed,
            _ => Child::Unmapped,
        };
    };
    let wanted = identity(file);
    let known = named.iter().map(|(at, path, own)| (*at, own.get_or_init(|| identity(path))));
    let beside = known.filter(|own| own.1.parent() == wanted.parent());
    // As in loading, a name may be in any case, and may lack its extension.
    let fits = |path: &Path| {
        wanted.extension().is_none_or(|own| path.extension().is_some_and(|other| other.eq_ignore_ascii_case(own)))
    };
    match beside.filter(|own| fits(own.1)).min_by_key(|own| *own.1 != wanted) {
        Some((at, _)) => Child::Found(at),
        None if is_there(file) => Child::Outside,
        None if call.is_computed => Child::Computed,
        None => Child::Missing,
    }
}

fn is_there(file: &Path) -> bool {
    let wanted = stem(&file.to_string_lossy());
    let alike = rowmill_dtsx::project_files(file.parent().unwrap_or(file), |name| stem(name) == wanted);
    alike.is_ok_and(|files| !files.is_empty())
}

fn descendants(start: usize, edges: &[Vec<Edge>]) -> BTreeSet<usize> {
    let (mut reached, mut waiting) = (BTreeSet::new(), vec![start]);
    while let Some(at) = waiting.pop() {
        waiting
            .extend(edges[at].iter().filter_map(|edge| edge.child.position()).filter(|&child| reached.insert(child)));
    }
    reached
}

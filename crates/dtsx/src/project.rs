//! Reads what a package takes from its project: the files `Project.params` and `*.conmgr`, and a manifest.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rowmill_diagnostic::{Diagnostic, Place, Result, Severity};
use rowmill_model::paths::has_extension;
use rowmill_model::{Concealed, Connection, Package, Variable};

use crate::manifest::Manifest;
use crate::protection::{self, NO_PASSWORD, WRONG_PASSWORD};
use crate::store::Store;
use crate::xml::Element;
use crate::{connections, variable};

const MANIFEST_FILE: &str = "@Project.manifest";
const PARAMETERS_FILE: &str = "Project.params";
const CONNECTION_EXTENSION: &str = "conmgr";
const PARAMETER_MARK: &str = "$Project::";
const CHILD_MARK: &str = "<UseProjectReference>";
/// A source names the variables of its query by their GUIDs alone, and those may be a project's parameters.
const BY_ID_MARKS: [&str; 2] = ["ParameterMapping", ",{"];
/// How a package refers to a connection that is not its own. It is "invalid" if it was saved outside its project.
const CONNECTION_MARKS: [&str; 3] = ["Project.ConnectionManagers[", "}:external", "}:invalid"];

/// The parts of a project that one package needs.
#[derive(Default)]
pub struct Project {
    /// Its parameters.
    pub parameters: Vec<Variable>,
    /// Its connections.
    pub connections: Vec<Connection>,
}

impl Project {
    /// Takes them from the files beside `file`. Their problems count only if its `package` refers to what they hold.
    pub fn of(file: &Path, package: Element, files: &mut Files) -> Self {
        let (mut project, shared) = (Self::default(), files.shared);
        // A parent hands the values that it is given on to its children, even if it uses none itself.
        let may_need =
            || package.file_mentions(CHILD_MARK) || BY_ID_MARKS.iter().all(|mark| package.file_mentions(mark));
        let needs_parameters =
            package.file_mentions(PARAMETER_MARK) || files.named(PARAMETERS_FILE).is_some() && may_need();
        let connections = shared.connections.get_or_init(|| {
            let read = |root: Element| Ok((connections::read(root), root.file_mentions(PARAMETER_MARK)));
            let paths = files.paths().iter().filter(|path| is_connection_file(path));
            paths.map(|path| files.read(path, "ConnectionManager", read)).collect()
        });
        let readable = || connections.iter().flat_map(|kept| &kept.read);
        // A task refers to a connection by its GUID alone, and a log provider by its name.
        let logs_to: Vec<_> =
            readable().map(|(connection, _)| format!("ConfigString=\"{}\"", connection.name)).collect();
        let ids = readable().filter_map(|(connection, _)| connection.id.as_deref());
        let ids = ids.chain(logs_to.iter().map(String::as_str));
        let uses_connections =
            !connections.is_empty() && CONNECTION_MARKS.into_iter().chain(ids).any(|mark| package.file_mentions(mark));
        let (has_parameters, known) = (readable().any(|(_, has_parameters)| *has_parameters), files.diagnostics.len());
        for connection in connections {
            match files.take(connection) {
                Ok((connection, _)) => project.connections.push(connection),
                Err(problem) if [NO_PASSWORD, WRONG_PASSWORD].contains(&problem.code) => {
                    files.diagnostics.push(problem)
                }
                // It may be one that only other packages use. If not, its users are refused.
                Err(mut problem) => {
                    problem.severity = Severity::Warning;
                    files.diagnostics.push(problem);
                }
            }
        }
        // A command line may still name them, for the package's children or for the whole project alike.
        if !uses_connections {
            files.diagnostics.truncate(known);
        }
        if needs_parameters || uses_connections && has_parameters {
            project.parameters =
                parameters(file, files).map_err(|problem| files.diagnostics.push(problem)).unwrap_or_default();
        }
        project
    }
}

fn is_connection_file(path: &Path) -> bool {
    has_extension(path, CONNECTION_EXTENSION)
}

fn parameters(file: &Path, files: &mut Files) -> Result<Vec<Variable>> {
    let path = files.named(PARAMETERS_FILE).ok_or_else(|| {
        // Only a warning, since what mentions them may be disabled.
        Diagnostic::warning("no-project", format!("project parameters are used, but there is no {PARAMETERS_FILE}"))
            .at(Place::file(file.display()))
            .help(format!("put the project's {PARAMETERS_FILE} in the package's folder"))
    })?;
    let read = |parameter: Element| {
        variable::project_parameter(parameter).map_err(|obstacle| {
            obstacle.unsupported("A project parameter", parameter.place()).refusal(parameter.name())
        })
    };
    let shared = files.shared;
    let kept = shared
        .parameters
        .get_or_init(|| files.read(path, "Parameters", |root| root.children("Parameter").map(read).collect()));
    files.take(kept)
}

/// What the packages of one folder or .ispac share. Each file is read when the first package needs it.
#[derive(Default)]
pub struct ProjectFiles {
    paths: OnceLock<Vec<PathBuf>>,
    /// Each with whether it mentions a project parameter.
    connections: OnceLock<Vec<Kept<(Connection, bool)>>>,
    parameters: OnceLock<Kept<Vec<Variable>>>,
    manifest: OnceLock<Result<Manifest>>,
}

/// What one file holds, with its sensitive values and the warnings for those that stay encrypted.
struct Kept<T> {
    read: Result<T>,
    secrets: Vec<Concealed>,
    warnings: Vec<Diagnostic>,
}

/// The files of a project, and what one package has found in them.
pub struct Files<'a> {
    /// Where they are.
    pub store: Store,
    /// Those that have been read.
    pub shared: &'a ProjectFiles,
    /// What opens them.
    pub password: Option<&'a Concealed>,
    /// Their sensitive values.
    pub secrets: Vec<Concealed>,
    /// Their problems.
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Files<'a> {
    /// Keeps the secrets of one file, and warns of its values that stay encrypted.
    pub fn note_protection(&mut self, root: Element) {
        self.secrets.extend(protection::secrets(root));
        self.diagnostics.extend(protection::unopened(root));
    }

    /// Applies the manifest of an .ispac. That also tries the password, whether or not the package has any secret.
    pub fn apply_manifest(&mut self, package: &mut Package) -> Result<()> {
        if !self.store.is_archive() {
            return Ok(());
        }
        let path = self.named(MANIFEST_FILE).ok_or_else(|| {
            Diagnostic::error("bad-project", format!("the .ispac has no {MANIFEST_FILE}"))
                .at(Place::file(package.file.display()))
                .help("build the project again, or run its packages from their folder")
        })?;
        let shared = self.shared;
        let manifest = shared.manifest.get_or_init(|| self.read(path, "Project", |root| Ok(Manifest::of(root))).read);
        manifest.as_ref().map_err(Diagnostic::clone)?.apply(package)
    }

    fn paths(&self) -> &'a [PathBuf] {
        let is_named = |name: &str| [PARAMETERS_FILE, MANIFEST_FILE].iter().any(|own| own.eq_ignore_ascii_case(name));
        self.shared.paths.get_or_init(|| self.store.find(|name| is_named(name) || is_connection_file(name.as_ref())))
    }

    fn named(&self, name: &str) -> Option<&'a PathBuf> {
        self.paths().iter().rfind(|path| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name)))
    }

    fn read<T>(&mut self, path: &Path, root_tag: &str, reader: impl FnOnce(Element) -> Result<T>) -> Kept<T> {
        let (mut secrets, mut warnings) = (Vec::new(), Vec::new());
        let read = self.store.read(path).and_then(|bytes| {
            protection::read(path, bytes, self.password, |root| {
                check_root(root, root_tag)?;
                (secrets, warnings) = (protection::secrets(root), protection::unopened(root).collect());
                reader(root)
            })
        });
        Kept { read, secrets, warnings }
    }

    fn take<T: Clone>(&mut self, kept: &Kept<T>) -> Result<T> {
        self.secrets.extend_from_slice(&kept.secrets);
        self.diagnostics.extend_from_slice(&kept.warnings);
        kept.read.clone()
    }
}

fn check_root(root: Element, tag: &str) -> Result<()> {
    if root.tag() == tag && !root.is_encrypted() {
        return Ok(());
    }
    let message = format!("this project file has no readable <{tag}> as its root");
    let help = "if it is encrypted, save the project with the protection level DontSaveSensitive";
    Err(Diagnostic::error("bad-project", message).at(root.place()).help(help))
}

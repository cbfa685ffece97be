//! Reads what a package takes from its project: the files `Project.params` and `*.conmgr` in its folder.

use std::fs;
use std::path::{Path, PathBuf};

use rowmill_diagnostic::{Diagnostic, Place, Result, Severity};
use rowmill_model::{Connection, Variable};

use crate::xml::{self, Element};
use crate::{connections, variable};

const PARAMETERS_FILE: &str = "Project.params";
const PARAMETER_MARK: &str = "$Project::";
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
    /// Reads the files beside `file`, if its `package` refers to what they hold.
    pub fn beside(file: &Path, package: Element, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let mut project = Self::default();
        let mut needs_parameters = package.file_mentions(PARAMETER_MARK);
        if CONNECTION_MARKS.iter().any(|mark| package.file_mentions(mark)) {
            for path in neighbours(file, |name| name.ends_with(".conmgr")) {
                let connection = read_file(&path, "ConnectionManager", |root| {
                    needs_parameters |= root.file_mentions(PARAMETER_MARK);
                    Ok(connections::read(root))
                });
                match connection {
                    Ok(connection) => project.connections.push(connection),
                    // It may be one that only other packages use. If not, its users are refused.
                    Err(mut problem) => {
                        problem.severity = Severity::Warning;
                        diagnostics.push(problem);
                    }
                }
            }
        }
        if needs_parameters {
            project.parameters = parameters(file).map_err(|problem| diagnostics.push(problem)).unwrap_or_default();
        }
        project
    }
}

fn parameters(file: &Path) -> Result<Vec<Variable>> {
    let path = neighbours(file, |name| name.eq_ignore_ascii_case(PARAMETERS_FILE)).pop().ok_or_else(|| {
        // Only a warning, since what mentions them may be disabled.
        Diagnostic::warning("no-project", format!("project parameters are used, but there is no {PARAMETERS_FILE}"))
            .at(Place::file(file.display()))
            .help(format!("put the project's {PARAMETERS_FILE} in the package's folder"))
    })?;
    read_file(&path, "Parameters", |root| {
        let read = |parameter: Element| {
            variable::project_parameter(parameter).map_err(|obstacle| {
                obstacle.unsupported("A project parameter", parameter.place()).refusal(parameter.name())
            })
        };
        root.children("Parameter").map(read).collect()
    })
}

/// The files in the folder of `file` whose names, in lower case, are wanted.
fn neighbours(file: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let wanted = entries.filter(|entry| is_wanted(&entry.file_name().to_string_lossy().to_ascii_lowercase()));
    let mut paths: Vec<PathBuf> = wanted.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    paths.sort();
    paths
}

fn read_file<T>(path: &Path, root_tag: &str, reader: impl FnOnce(Element) -> Result<T>) -> Result<T> {
    let bytes = fs::read(path).map_err(|error| Diagnostic::io("read", path, &error))?;
    xml::read(path, bytes, |root| {
        if root.tag() == root_tag {
            return reader(root);
        }
        let message = format!("this project file has the root <{}> in place of <{root_tag}>", root.tag());
        let help = "if it is encrypted, save the project with the protection level DontSaveSensitive";
        Err(Diagnostic::error("bad-project", message).at(root.place()).help(help))
    })
}

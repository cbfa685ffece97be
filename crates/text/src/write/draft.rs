//! Writes a package until it reads back, and then with the GUIDs and saved facts that it turns out to use.

use std::collections::{BTreeMap, BTreeSet};

use rowmill_diagnostic::Diagnostic;
use rowmill_model::{Executable, Package, Variable};

use super::side_files::SideFiles;
use super::tasks::is_switched_off;
use super::{Writer, Written, Yaml, package, project, secrets, within};

/// Writes a package. Long SQL and scripts go to files in `side_folder`, or without one stay in the package.
pub fn write(package: &Package, side_folder: Option<&str>) -> Written {
    let (package, mut concealed) = secrets::conceal(package);
    let (mut left_out, mut first) = (Vec::new(), checked(&package, &[]));
    if errors(&first) > 0 {
        // A task that is switched off is often unfinished, and must not keep the rest from being converted.
        let all = dormant_tasks(&package.root, false);
        let without = errors(&checked(&package, &all));
        let others =
            |task: &Executable| Vec::from_iter(all.iter().copied().filter(|other| !std::ptr::eq(*other, task)));
        left_out = all.iter().copied().filter(|task| errors(&checked(&package, &others(task))) > without).collect();
        first = checked(&package, &left_out);
    }
    let mut written = draft(&package, &left_out, first.tree.texts().join("\n").to_lowercase(), side_folder, false);
    written.problems = first.problems;
    concealed.finish(&mut written, &package);
    written
}

/// A package as it is compared: in one piece, and with every name and link. A secret for which no reference can stand
/// stays in its text, so each line must be [`masked`](secrets::masked) before it is shown.
pub fn spell_out(package: &Package) -> Written {
    let (package, mut concealed) = secrets::conceal(package);
    let words = draft(&package, &[], String::new(), None, false).tree.texts().join("\n").to_lowercase();
    let mut written = draft(&package, &[], words, None, true);
    let (tree, problems) = (written.tree.clone(), written.problems.clone());
    concealed.finish(&mut written, &package);
    Written { tree, problems, ..written }
}

fn draft(
    package: &Package,
    left_out: &[&Executable],
    text: String,
    side_folder: Option<&str>,
    spells_out: bool,
) -> Written {
    let variables = within(&package.root).into_iter().flat_map(|executable| &executable.variables);
    let mut writer = Writer {
        package,
        variables: variables.filter(|variable| variable.namespace != Variable::SYSTEM).collect(),
        left_out,
        text,
        sought: Default::default(),
        spells_out,
        field_types: BTreeMap::new(),
        inlined: BTreeSet::new(),
        side: SideFiles { folder: side_folder.map(str::to_owned), ..SideFiles::default() },
        problems: Vec::new(),
    };
    let mut map = package::write(&mut writer);
    let shared = project::drop_unused(&mut map, package, &writer.side.files);
    Written { tree: Yaml::Map(map), files: writer.side.files, problems: writer.problems, secrets: Vec::new(), shared }
}

/// A draft in one piece. Unless it has errors already, its problems include those of reading it.
fn checked(package: &Package, left_out: &[&Executable]) -> Written {
    let mut written = draft(package, left_out, String::new(), None, false);
    if errors(&written) == 0 {
        let mut tree = written.tree.clone();
        secrets::mask(&mut tree);
        let name = format!("{} as converted", package.file.display());
        let text = tree.emit();
        let problems = crate::load(name.as_ref(), text.clone().into_bytes()).diagnostics;
        written.problems.extend(problems.into_iter().filter(Diagnostic::is_error).map(|mut problem| {
            (problem.code, problem.message) =
                ("cannot-convert", format!("the text format refuses this: {}", problem.message));
            let line = problem.place.as_ref().and_then(|place| place.position().1).unwrap_or(0) as usize;
            owners(&text, line).into_iter().fold(problem, Diagnostic::within)
        }));
    }
    written
}

/// The names of the steps and tasks that a line of a draft is in, the innermost first.
fn owners(text: &str, line: usize) -> Vec<&str> {
    let (above, mut depth) = (Vec::from_iter(text.lines().take(line)), usize::MAX);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_outer =
        |line: &&str| !line.is_empty() && indent(line) < depth && std::mem::replace(&mut depth, indent(line)) > 0;
    above.into_iter().rev().filter(is_outer).filter_map(|line| line.trim_start().strip_prefix("- name: ")).collect()
}

fn errors(written: &Written) -> usize {
    written.problems.iter().filter(|problem| problem.is_error()).count()
}

/// The tasks that can never run, but for containers.
fn dormant_tasks(executable: &Executable, is_dormant: bool) -> Vec<&Executable> {
    let is_dormant = is_dormant || is_switched_off(executable);
    let container = executable.kind.container();
    let inner =
        container.into_iter().flat_map(|own| &own.children).chain(executable.handlers.iter().map(|own| &own.body));
    let own = (is_dormant && container.is_none()).then_some(executable);
    own.into_iter().chain(inner.flat_map(|inner| dormant_tasks(inner, is_dormant))).collect()
}

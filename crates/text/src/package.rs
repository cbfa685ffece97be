//! The top level of a file: its version, its conventions, and the package as a container.

use std::path::Path;

use rowmill_diagnostic::Diagnostic;
use rowmill_model::{Container, Executable, ExecutableKind, Package};
use rowmill_types::{Conventions, Notation, Rounding, TextOrder};

use crate::connections::Connections;
use crate::control::{self, failure, handlers};
use crate::yaml::{Fields, Node};
use crate::{tasks, variables};

const VERSION: u32 = 1;

const NOTATIONS: [(&str, Notation); 2] = [("conventional", Notation::Conventional), ("ssis", Notation::Ssis)];
const ROUNDINGS: [(&str, Rounding); 3] =
    [("half_away", Rounding::HalfAway), ("half_even", Rounding::HalfEven), ("cut", Rounding::Cut)];
const TEXT_ORDERS: [(&str, TextOrder); 2] = [("code_point", TextOrder::CodePoint), ("word_sort", TextOrder::WordSort)];

/// The package, unless the file is not one in this version of the format.
pub fn read(file: &Path, node: Node) -> Option<Package> {
    check_version(node)?;
    let mut fields = node.fields("a package");
    fields.get("rowmill");
    fields.description();
    let stem = || file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let name = fields.read("name", Node::name).map_or_else(stem, |name| name.text);
    let conventions = conventions(&mut fields);
    let mut connections = Connections::declared(fields.get("connections"));
    let container = container(&mut fields, &mut connections);
    let mut root = Executable::new(name, ExecutableKind::Sequence(container));
    root.place = Some(node.place());
    root.variables = variables::parameters(&mut fields);
    root.variables.extend(variables::variables(&mut fields));
    root.failure = failure::of_package(&mut fields, &mut root.expressions);
    root.transaction = control::transaction(&mut fields);
    root.handlers = handlers::read(&mut fields, &mut connections);
    let checkpoints = control::checkpoints(&mut fields, &mut root.expressions);
    let max_concurrent =
        fields.property(("max_concurrent", "MaxConcurrentExecutables"), &mut root.expressions, Node::count);
    let mut package = Package {
        connections: connections.finish(),
        checkpoints,
        max_concurrent,
        ..Package::new(file.to_owned(), conventions, root)
    };
    crate::logging::package(&mut fields, &mut package);
    Some(package)
}

fn check_version(root: Node) -> Option<()> {
    let Some(version) = root.peek("rowmill") else {
        let problem = Diagnostic::error("not-a-package", "this file does not say that it is a Rowmill package");
        // Some other program's file may hold secrets.
        root.report(problem.at(root.line()).help(format!("start it with the line `rowmill: {VERSION}`")));
        return None;
    };
    let problem = match version.scalar().and_then(|text| text.parse::<u32>().ok()) {
        Some(VERSION) => return Some(()),
        Some(newer) if newer > VERSION => {
            Diagnostic::error("version", format!("this package is in version {newer} of the text format"))
                .help(format!("this Rowmill reads version {VERSION}; install a newer one"))
        }
        _ => Diagnostic::error("version", "this is not a version of the text format")
            .help(format!("write `rowmill: {VERSION}`")),
    };
    version.report(problem);
    None
}

fn conventions(fields: &mut Fields) -> Conventions {
    let usual = Conventions::CONVENTIONAL;
    Conventions {
        locale: fields.read("locale", Node::locale).unwrap_or(usual.locale),
        notation: fields.choice("notation", &NOTATIONS).unwrap_or(usual.notation),
        rounding: fields.choice("rounding", &ROUNDINGS).unwrap_or(usual.rounding),
        text_order: fields.choice("text_order", &TEXT_ORDERS).unwrap_or(usual.text_order),
    }
}

fn container<'a>(fields: &mut Fields<'a>, connections: &mut Connections<'a>) -> Container {
    let Some(steps) = fields.get("flow") else {
        return fields.require("tasks").map(|list| tasks::container(list, connections)).unwrap_or_default();
    };
    if let Some(list) = fields.get("tasks") {
        list.refuse::<()>("a package has `tasks` or one `flow`, not both", "move the flow into `tasks`");
    }
    Container { children: vec![tasks::only_flow(steps, fields, connections)], constraints: Vec::new() }
}

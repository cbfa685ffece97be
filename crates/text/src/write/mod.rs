//! Writes the model in the text format.
//!
//! Each writer takes its settings apart with no `..`, so that the compiler refuses a setting that nothing writes.

mod computed;
mod connections;
mod draft;
mod emit;
mod file;
mod flow;
mod kinds;
mod logging;
mod loops;
mod network;
mod package;
mod project;
mod script;
mod secrets;
mod side_files;
mod sql_tasks;
mod steps;
mod tasks;
mod template;
mod tree;
mod variables;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use computed::Computed;
pub use draft::{spell_out, write};
pub use emit::{LONGEST_KEY, quoted};
pub use project::share;
use rowmill_diagnostic::{Diagnostic, Place};
use rowmill_model::{Concealed, ConfigurationSource, Connection, Executable, Package, Unsupported, Variable};
use rowmill_types::{DataType, Locale};
pub use secrets::{is_secret_name, masked, shown, shown_expression, variables_of};
use side_files::SideFiles;
pub use side_files::safe_name;
use tree::unless;
pub use tree::{Map, Yaml};

/// A package in the text format.
pub struct Written {
    /// The package. It holds no secret.
    pub tree: Yaml,
    /// The path of each file that it names, from its own folder, and that file's text.
    pub files: Vec<(String, String)>,
    /// With an error among these, the tree lacks something that the package says.
    pub problems: Vec<Diagnostic>,
    /// The secrets that were taken out, each with the name that stands for it.
    pub secrets: Vec<(String, Concealed)>,
    shared: project::Shared,
}

/// What the writers of one package share.
struct Writer<'p> {
    package: &'p Package,
    /// Its variables and parameters, of every scope.
    variables: Vec<&'p Variable>,
    /// The disabled tasks whose settings cannot be written.
    left_out: &'p [&'p Executable],
    /// All the words of an earlier draft, in lower case.
    text: String,
    /// Whether it has each word that was sought. Every task seeks the same few.
    sought: RefCell<BTreeMap<String, bool>>,
    /// The types that flat-file connections are to declare, by connection and field.
    field_types: BTreeMap<(String, String), DataType>,
    /// The connections that steps have spelled out, and that need no declaration.
    inlined: BTreeSet<String>,
    /// Whether names, `after` and `from` are written even where they go without saying.
    spells_out: bool,
    side: SideFiles,
    problems: Vec<Diagnostic>,
}

impl<'p> Writer<'p> {
    /// The connection with this name or GUID.
    fn connection(&self, name: &str) -> Option<&'p Connection> {
        let has_id = |own: &Connection| own.id.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(name));
        self.package.connections.iter().find(|own| own.name == name || has_id(own))
    }

    /// Whether the package keeps SSIS's conventions.
    fn is_like_ssis(&self) -> bool {
        self.package.needs_files_early
    }

    fn is_configured(&self) -> bool {
        is_configured(self.package)
    }

    /// Whether the package and all its tasks have this locale.
    fn has_only(&self, locale: Locale) -> bool {
        let differs = |own: &Executable| {
            own.locale.is_some_and(|own| own != locale)
                || own.expressions.iter().any(|own| own.property.eq_ignore_ascii_case("LocaleID"))
        };
        self.package.conventions.locale == locale && !within(&self.package.root).into_iter().any(differs)
    }

    /// Whether the package has this word anywhere, as in an expression or a script.
    fn mentions(&self, word: &str) -> bool {
        *self.sought.borrow_mut().entry(word.to_lowercase()).or_insert_with_key(|word| self.text.contains(word))
    }

    /// Records a part that Rowmill lacks. That is only a warning if it `may_be_idle`.
    fn lacks(&mut self, part: &Unsupported, name: &str, may_be_idle: bool) {
        let warning =
            Diagnostic::warning("not-converted", format!("the settings of `{name}` are left out: {}", part.what));
        let warning = warning.at(part.place.clone()).help("a run that needs it is refused");
        self.problems.push(if may_be_idle { warning } else { part.refusal(name) });
    }

    /// Records that the text format has no spelling for `what`. Gives what stands in the tree in its place.
    fn cannot_say(&mut self, what: impl std::fmt::Display, place: &Option<Place>) -> Yaml {
        let problem = Diagnostic::error("cannot-convert", format!("the text format cannot say {what}"));
        self.problems.push(problem.at(place.clone()).help("change that in the package, or go on running it as it is"));
        Map::new().with("unsupported", Yaml::name(what.to_string())).into()
    }
}

/// Whether a configuration may set any of its properties, so that one which has no effect now may come to have one.
fn is_configured(package: &Package) -> bool {
    package
        .configurations
        .iter()
        .any(|own| matches!(own.source, ConfigurationSource::File | ConfigurationSource::Table))
}

/// An executable and all that are in it, with their handlers.
pub fn within(executable: &Executable) -> Vec<&Executable> {
    let children = executable.kind.container().into_iter().flat_map(|container| &container.children);
    let inner = children.chain(executable.handlers.iter().map(|handler| &handler.body));
    [executable].into_iter().chain(inner.flat_map(within)).collect()
}

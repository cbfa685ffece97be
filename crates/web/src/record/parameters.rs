//! A run's parameters, and what keeps secrets out of a record beyond those that the run itself has met.

use std::sync::Arc;

use rowmill_diagnostic::has_password;
use rowmill_flow::Mask;
use rowmill_model::{ExecutableKind, Formula, Package, Task, Value, Variable};
use rowmill_text::{is_secret_name, shown, variables_of, within};
use rowmill_types::{DataType, Printer};

/// Hiding anything shorter would garble messages, and tell more than it hid.
const SHORTEST_SECRET: usize = 3;

#[derive(Clone, Default)]
pub struct Parameters {
    /// Each one's name, its value, and whether the package or that value shows it to be a secret.
    all: Vec<(String, String, bool)>,
    /// The run's own secrets, of which it meets more as it goes.
    pub mask: Option<Arc<dyn Mask>>,
}

impl Parameters {
    /// Takes those of a package that have values, given those of the computed ones.
    pub fn read(&mut self, package: &Package, computed: &[(String, Option<String>)]) {
        let read = |own: &Variable| {
            let value = match (&own.expression, &own.value) {
                (Some(_), _) => computed.iter().find(|(name, _)| *name == own.qualified_name())?.1.clone(),
                (None, Value::Scalar(value)) => Some(Printer::DISPLAY.string(value, 0)?),
                (None, _) => return None,
            };
            let is_secret = value.as_ref().is_none_or(|value| may_be_secret(own, value, package));
            let name = if own.namespace == Variable::PACKAGE { own.name.clone() } else { own.qualified_name() };
            Some((name, value.unwrap_or_default(), is_secret))
        };
        self.all =
            package.root.variables.iter().filter(|own| own.is_parameter() || own.required).filter_map(read).collect();
    }

    /// Each with its value, unless any part of that may be a secret.
    pub fn shown(&self) -> Vec<(String, Option<String>)> {
        let show = |(name, value, is_secret): &(String, String, bool)| {
            (name.clone(), (!is_secret && self.hide(value) == *value).then(|| value.clone()))
        };
        self.all.iter().map(show).collect()
    }

    /// A text with every secret that can be told masked.
    pub fn hide(&self, text: &str) -> String {
        let secrets = self.all.iter().filter(|(_, value, is_secret)| *is_secret && value.len() >= SHORTEST_SECRET);
        let text = secrets.fold(text.to_owned(), |text, (_, value, _)| text.replace(value, "***"));
        shown(&self.mask.iter().fold(text, |text, mask| mask.hide(&text)))
    }
}

/// Whether a parameter's value may be a secret, as far as that value and its package can tell.
pub fn may_be_secret(parameter: &Variable, value: &str, package: &Package) -> bool {
    let is_secret = |own: &Variable, value: &str| {
        let is_text = own.value.data_type().is_some_and(DataType::is_text);
        own.sensitive || is_text && (looks_secret(&own.name, value) || feeds_password(&own.name, package))
    };
    let saved = |own: &Variable| match &own.value {
        Value::Scalar(value) => Printer::DISPLAY.string(value, 0).unwrap_or_default(),
        _ => String::new(),
    };
    is_secret(parameter, value)
        || sources(parameter, package).into_iter().skip(1).any(|own| is_secret(own, &saved(own)))
}

/// Whether a name or a text looks like a secret. A URL's user or query may be a token under any name. This is wider than
/// what a run masks, since leaving a value out of a record costs little, while a mask garbles every message that has it.
pub fn looks_secret(name: &str, text: &str) -> bool {
    let may_log_in = text.split_once("://").is_some_and(|(_, rest)| rest.contains(['@', '?']));
    may_log_in || has_password(text) || is_secret_name(name) || shown(text) != text
}

/// The name of a property, a variable or a child's parameter, and the expression that gives it its value.
type Giver<'a> = (&'a str, &'a Formula);

fn givers(package: &Package) -> Vec<Giver<'_>> {
    let tasks = within(&package.root);
    let properties = package.connections.iter().flat_map(|own| &own.expressions);
    let properties = properties.chain(tasks.iter().flat_map(|own| &own.expressions));
    let variables = tasks.iter().flat_map(|own| &own.variables);
    let bindings = tasks.iter().flat_map(|own| match &own.kind {
        ExecutableKind::Task(Task::ExecutePackage(call)) => &call.parameters[..],
        _ => &[],
    });
    let all = properties.map(|own| (&*own.property, &own.formula));
    let all = all.chain(variables.filter_map(|own| Some((&*own.name, own.expression.as_ref()?))));
    all.chain(bindings.map(|(name, formula)| (&*name.text, formula))).collect()
}

/// A variable of the package, and all that it is computed from through any number of others.
fn sources<'a>(variable: &'a Variable, package: &'a Package) -> Vec<&'a Variable> {
    let (mut found, mut done) = (vec![variable], 0);
    while let Some(own) = found.get(done) {
        let names = Vec::from_iter(own.expression.iter().flat_map(|formula| variables_of(&formula.text)));
        for read in package.root.variables.iter().filter(|own| names.contains(&own.name)) {
            if !found.iter().any(|own| std::ptr::eq(*own, read)) {
                found.push(read);
            }
        }
        done += 1;
    }
    found
}

/// Whether an expression that gives a password reads it. The run knows that only of the expressions that it evaluates.
fn feeds_password(name: &str, package: &Package) -> bool {
    let reads =
        |formula: &Formula| formula.text.contains(name) && variables_of(&formula.text).iter().any(|own| own == name);
    let mut readers = givers(package).into_iter().filter(|(_, formula)| reads(formula));
    readers.any(|(name, formula)| has_password(&formula.text) || is_secret_name(name))
}

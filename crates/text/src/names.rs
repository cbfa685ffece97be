//! Names for tasks, steps and connections, and references from one item of a list to an earlier one.

use std::collections::HashMap;

use rowmill_diagnostic::Diagnostic;

use crate::yaml::{Fields, Node};

/// Names that are in use, in any case.
#[derive(Default)]
pub struct Names {
    /// Each name in lower case, and the last number that was put after it.
    taken: HashMap<String, usize>,
}

impl Names {
    /// Takes `name`, and says whether it was free.
    pub fn claim(&mut self, name: &str) -> bool {
        let count = self.taken.len();
        self.taken.entry(name.to_lowercase()).or_insert(1);
        self.taken.len() > count
    }

    /// Takes the first of `base`, `base_2`, `base_3`, … that is free.
    pub fn fresh(&mut self, base: &str) -> String {
        let mut name = base.to_owned();
        while !self.claim(&name) {
            let number = self.taken.entry(base.to_lowercase()).or_insert(1);
            *number += 1;
            name = format!("{base}_{number}");
        }
        name
    }
}

/// The names in a list of tasks or steps. An item may refer only to those above it, so there can be no cycle.
pub struct Siblings<'a> {
    noun: &'static str,
    names: Names,
    written: Vec<&'a str>,
    above: HashMap<String, usize>,
    count: usize,
}

impl<'a> Siblings<'a> {
    /// Reserves the names that `items` give themselves. `noun` is what each is.
    pub fn new(noun: &'static str, items: &[Node<'a>]) -> Self {
        let mut siblings = Self { noun, names: Names::default(), written: Vec::new(), above: HashMap::new(), count: 0 };
        for node in items.iter().filter_map(|item| item.peek("name")) {
            let Some(name) = node.scalar() else { continue };
            if !siblings.names.claim(name) {
                let problem = Diagnostic::error("duplicate", format!("another {noun} here is called `{name}`"));
                node.report(problem.help("rename one of them"));
            }
            siblings.written.push(name);
        }
        siblings
    }

    /// The name that an item gives itself, or else one made from its `kind`.
    pub fn name(&mut self, fields: &mut Fields, kind: &str) -> String {
        fields.read("name", Node::name).map_or_else(|| self.names.fresh(kind), |name| name.text)
    }

    /// Lets the items that follow refer to the one just read.
    pub fn push(&mut self, name: &str) {
        self.above.insert(name.to_owned(), self.count);
        self.count += 1;
    }

    /// The position of the item just above.
    pub fn previous(&self) -> Option<usize> {
        self.count.checked_sub(1)
    }

    /// The position of the item above that has this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.above.get(name).copied()
    }

    /// Why no item above has this name.
    pub fn unknown(&self, name: &str) -> Diagnostic {
        let noun = self.noun;
        if self.written.contains(&name) {
            let problem = Diagnostic::error("unknown-name", format!("the {noun} `{name}` does not come before this"));
            return problem.help(format!("a {noun} refers only to those above it; change their order"));
        }
        let mut above: Vec<_> = self.above.iter().collect();
        above.sort_by_key(|entry| entry.1);
        Diagnostic::error("unknown-name", format!("no {noun} above in this list is called `{name}`"))
            .suggest(name, above.iter().map(|entry| entry.0))
    }
}

//! Reads a mapping whose keys are fixed. The keys that a reader asks for are the known ones, so they are listed once.

use rowmill_diagnostic::Diagnostic;
use rowmill_model::PropertyExpression;

use super::Node;
use super::probe::Ask;

/// The settings of one thing. When it is dropped it reports the keys that nobody asked for, so a reader must ask
/// for all its keys before it gives up.
pub struct Fields<'a> {
    node: Node<'a>,
    /// What has these settings, as messages call it.
    owner: String,
    /// The key that a value other than a mapping stands for.
    short: Option<&'static str>,
    known: Vec<&'static str>,
    missing: Vec<&'static str>,
    /// The keys of the mapping around this one, which slip in here by their indentation.
    outer: &'static [&'static str],
    /// Whether a mistake has left it unclear which keys belong.
    excused: bool,
}

impl<'a> Node<'a> {
    /// The settings of `owner`, which must be a mapping or nothing.
    pub fn fields(self, owner: impl Into<String>) -> Fields<'a> {
        let mut fields = Fields::new(self, owner.into(), None);
        if !self.is_map() && !self.is_empty() {
            self.note(|| Ask::Refused);
            self.report(Diagnostic::error("bad-value", format!("{} is written as keys and values", fields.owner)));
            fields.excuse();
        }
        fields
    }

    /// The settings of `owner`, where anything but a mapping is the value of the key `short`.
    pub fn fields_or(self, owner: impl Into<String>, short: &'static str) -> Fields<'a> {
        Fields::new(self, owner.into(), (!self.is_map() && !self.is_empty()).then_some(short))
    }
}

impl<'a> Fields<'a> {
    fn new(node: Node<'a>, owner: String, short: Option<&'static str>) -> Self {
        node.note(|| Ask::Fields(owner.clone()));
        Self { node, owner, short, known: Vec::new(), missing: Vec::new(), outer: &[], excused: false }
    }

    /// The same, with a better message for a key that belongs one level out.
    pub fn inside(mut self, outer: &'static [&'static str]) -> Self {
        self.outer = outer;
        self
    }

    /// The mapping itself.
    pub fn node(&self) -> Node<'a> {
        self.node
    }

    /// Reports no unknown or missing keys.
    pub fn excuse(&mut self) {
        self.excused = true;
    }

    /// The value of a key that may be left out.
    pub fn get(&mut self, key: &'static str) -> Option<Node<'a>> {
        if !self.known.contains(&key) {
            self.known.push(key);
        }
        if self.short == Some(key) { Some(self.node) } else { self.node.peek(key) }
    }

    /// The value of a key that must be there.
    pub fn require(&mut self, key: &'static str) -> Option<Node<'a>> {
        self.node.note(|| Ask::Required(key.to_owned()));
        let value = self.get(key);
        self.missing.extend(value.is_none().then_some(key));
        value
    }

    /// What `read` makes of a key that may be left out.
    pub fn read<T>(&mut self, key: &'static str, read: impl FnOnce(Node<'a>) -> Option<T>) -> Option<T> {
        self.get(key).and_then(read)
    }

    /// A key that is `true` or `false`.
    pub fn flag(&mut self, key: &'static str, default: bool) -> bool {
        self.read(key, Node::boolean).unwrap_or(default)
    }

    /// A key that names one of `options`.
    pub fn choice<T: Copy>(&mut self, key: &'static str, options: &[(&str, T)]) -> Option<T> {
        self.get(key)?.choice(options)
    }

    /// Like [`Self::read`], but a value with `${…}` is added to `computed` as the SSIS property of this name.
    pub fn property<T>(
        &mut self,
        (key, property): (&'static str, &str),
        computed: &mut Vec<PropertyExpression>,
        read: impl FnOnce(Node<'a>) -> Option<T>,
    ) -> Option<T> {
        let value = self.get(key)?;
        if !value.is_computed() {
            return read(value);
        }
        computed.push(PropertyExpression { property: property.to_owned(), formula: value.template()? });
        None
    }

    /// Allows a `description`, which is for whoever reads the file.
    pub fn description(&mut self) {
        self.read("description", Node::raw);
    }

    /// The entry of `kinds` whose key is here, with that key's value. `noun` is what they are kinds of.
    /// Without one, the first key that is not among the `shared` ones is taken for a misspelled kind.
    pub fn kind<T>(
        &mut self,
        noun: &str,
        shared: &[&str],
        kinds: &'static [(&'static str, T)],
    ) -> Option<(&'static (&'static str, T), Node<'a>)> {
        let names = || kinds.iter().map(|kind| kind.0);
        self.node.note(|| Ask::Kinds(names().map(str::to_owned).collect()));
        if let Some(found) = kinds.iter().find_map(|kind| Some((kind, self.node.find(kind.0)?))) {
            self.known.push(found.0.0);
            return Some(found);
        }
        if !self.excused {
            match self.unknown().find(|(_, name)| !shared.contains(name)) {
                Some((key, name)) => {
                    let problem = Diagnostic::error("unknown-key", format!("`{name}` is not a kind of {noun}"));
                    key.report(problem.suggest(name, names()));
                }
                None => self.node.lacks(
                    format!("{} does not say what it does", self.owner),
                    format!("add one of: {}", names().collect::<Vec<_>>().join(", ")),
                ),
            }
        }
        self.excuse();
        None
    }

    /// Reports the keys among `kinds` that nobody has asked for: each starts another item of the list.
    pub fn only_kind<T>(&mut self, kinds: &'static [(&'static str, T)]) {
        let others: Vec<_> = self.unknown().filter_map(|(key, name)| Some((key, names_one(kinds, name)?))).collect();
        for (key, name) in others {
            let problem = Diagnostic::error("unknown-key", format!("{} cannot also be `{name}`", self.owner));
            key.report(problem.help("to start another, put `- ` before it"));
            self.known.push(name);
        }
    }

    fn unknown(&self) -> impl Iterator<Item = (Node<'a>, &'a str)> {
        let keys = self.node.pairs().filter_map(|(key, _)| Some((key, key.scalar()?)));
        keys.filter(|(_, name)| !self.known.contains(name))
    }
}

fn names_one<T>(kinds: &'static [(&'static str, T)], name: &str) -> Option<&'static str> {
    kinds.iter().map(|kind| kind.0).find(|&kind| kind == name)
}

impl Drop for Fields<'_> {
    fn drop(&mut self) {
        if self.excused {
            return;
        }
        let owner = &self.owner;
        for (key, name) in self.unknown() {
            // That is what YAML makes of `password:word`, and of what follows a comma in a password.
            if self.known.contains(&"password")
                && self.node.pairs().any(|(own, value)| own.scalar() == Some(name) && value.is_empty())
            {
                let problem = Diagnostic::error("unknown-key", format!("{owner} has a word with no value"));
                key.report(
                    problem.at(key.line()).help("put a space after each colon, and a password in single quotes"),
                );
                continue;
            }
            let problem = Diagnostic::error("unknown-key", format!("{owner} has no key `{name}`"));
            key.report(match self.outer.contains(&name) {
                true => problem.help(format!("`{name}` stands beside {owner}, not inside it")),
                false => problem.suggest(name, &self.known),
            });
        }
        // An unknown key is most likely the missing one, misspelled.
        if self.unknown().next().is_none() {
            for key in &self.missing {
                self.node.lacks(format!("{owner} needs `{key}`"), format!("add `{key}: …`"));
            }
        }
    }
}

//! The settings that are saved in a part of a package, as they stand, for comparing what the model does not hold.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use rowmill_diagnostic::{Result, SourceText};

use super::Element;

/// The elements that are parts in their own right, and what users call each.
const PARTS: [(&str, &str); 3] = [("Executable", "task"), ("component", "step"), ("ConnectionManager", "connection")];

/// The attributes by which other elements refer to one.
const IDS: [&str; 3] = ["DTSID", "id", "refId"];

/// What the designer saves for itself.
#[rustfmt::skip]
const BOOKKEEPING: [&str; 15] = [
    "DesignTimeProperties", "VersionGUID", "VersionBuild", "CreationDate", "CreatorName", "CreatorComputerName",
    "LastModifiedProductVersion", "TaskContact", "contactInfo", "ThreadHint", "UITypeEditor", "typeConverter", "space",
    "ObjectName", "name",
];

/// A name with one of these in it may be that of a secret, even where its author has not marked it.
const SECRET_WORDS: [&str; 8] =
    ["password", "pwd", "passphrase", "secret", "token", "credential", "key", "connectionstring"];

/// What is saved in one part.
pub struct SavedPart {
    /// The kind and name of each task, step or connection from the package down to it.
    pub path: Vec<(&'static str, String)>,
    /// Its settings, in their order.
    pub settings: Vec<SavedSetting>,
}

/// An attribute, or the text of an element.
pub struct SavedSetting {
    /// The names of the elements around it, and its own.
    pub path: Vec<String>,
    /// Its value, with names in place of ids.
    pub value: String,
    /// Whether the value must not be shown.
    pub is_secret: bool,
}

impl SavedSetting {
    /// Its path, without the wrappers that all packages have.
    pub fn name(&self) -> String {
        let names = self.path.iter().map(String::as_str);
        Vec::from_iter(names.filter(|name| !["ObjectData", "properties"].contains(name))).join("/")
    }
}

/// Every part of an XML file, each without the parts in it.
pub fn all_saved_parts(source: &SourceText) -> Result<Vec<SavedPart>> {
    read(source, |root, names| {
        let parts = Vec::from_iter(root.descendants().filter(|element| noun(*element).is_some()));
        let apart = HashSet::from_iter(parts.iter().map(|part| part.range().start));
        [root].into_iter().chain(parts).map(|owner| part(owner, names, &apart)).collect()
    })
}

fn part(owner: Element, names: &Names, apart: &HashSet<usize>) -> SavedPart {
    let mut settings = Vec::new();
    add_settings(owner, &[], names, apart, &mut settings);
    SavedPart { path: path(owner), settings }
}

/// The parts of an XML file that hold the bytes at `offsets`, without the tasks in them that start at one of `apart`.
pub fn saved_parts(source: &SourceText, offsets: &[usize], apart: &[usize]) -> Result<Vec<SavedPart>> {
    read(source, |root, names| {
        let holds = |part: &Element, at| part.range().contains(at);
        let parts = Vec::from_iter(root.descendants().filter(|element| noun(*element).is_some()));
        let mut owners =
            Vec::from_iter(offsets.iter().map(|at| *parts.iter().rfind(|own| holds(own, at)).unwrap_or(&root)));
        owners.sort_by_key(|owner| owner.range().start);
        owners.dedup_by_key(|owner| owner.range().start);
        let apart = HashSet::from_iter(apart.iter().copied());
        owners.into_iter().map(|owner| part(owner, names, &apart)).collect()
    })
}

/// Each value of an XML file that is marked as sensitive, whether or not it is encrypted.
pub fn saved_secrets(source: &SourceText) -> Result<Vec<SavedPart>> {
    read(source, |root, _| {
        let secret = |element: Element| {
            let texts = element.node.descendants().filter(|node| node.is_text()).filter_map(|node| node.text());
            let value = Some(String::from_iter(texts)).filter(|value| !value.trim().is_empty())?;
            let inside =
                element.ancestors().take_while(|outer| noun(*outer).is_none() && outer.range() != root.range());
            let mut names =
                Vec::from_iter(inside.map(Element::name).filter(|name| !name.is_empty()).map(str::to_owned));
            names.reverse();
            Some(SavedPart {
                path: path(element),
                settings: vec![SavedSetting { path: names, value, is_secret: true }],
            })
        };
        let is_innermost =
            |element: &Element| is_sensitive(*element) && !element.descendants().skip(1).any(is_sensitive);
        root.descendants().filter(is_innermost).filter_map(secret).collect()
    })
}

/// The name of each element, by its ids.
type Names<'a> = HashMap<String, &'a str>;

fn read<T>(source: &SourceText, reader: impl FnOnce(Element, &Names) -> T) -> Result<T> {
    super::read(Path::new(""), source.text().into(), |root| {
        let mut names = Names::new();
        for element in root.descendants() {
            // A `refId` is a path of names already.
            let ids = IDS[..2].iter().filter_map(|id| element.attribute(id));
            names.extend(ids.map(|id| (id.to_ascii_uppercase(), element.name())));
        }
        Ok(reader(root, &names))
    })
}

fn noun(element: Element) -> Option<&'static str> {
    let is_root_package = element.tag() == "Executable" && element.ancestors().nth(1).is_none();
    let is_part = !element.name().is_empty() && !is_root_package;
    PARTS.iter().find(|part| part.0 == element.tag() && is_part).map(|part| part.1)
}

fn path(element: Element) -> Vec<(&'static str, String)> {
    let mut path = Vec::from_iter(element.ancestors().filter_map(|own| Some((noun(own)?, own.name().to_owned()))));
    path.reverse();
    path
}

fn is_sensitive(element: Element) -> bool {
    // A parameter is marked too, but only its value is a secret.
    element.is_encrypted() || element.written("Sensitive") == Some("1") && !element.tag().ends_with("Parameter")
}

fn add_settings(
    element: Element,
    path: &[String],
    names: &Names,
    apart: &HashSet<usize>,
    found: &mut Vec<SavedSetting>,
) {
    let is_noise = |name: &str| BOOKKEEPING.iter().chain(&IDS).any(|own| own.eq_ignore_ascii_case(name));
    let is_marked = element.ancestors().any(|own| is_sensitive(own) || own.attribute("Sensitive") == Some("True"));
    let mut add = |name: Option<&str>, value: &str| {
        let path = Vec::from_iter(path.iter().map(String::as_str).chain(name).map(str::to_owned));
        let last = path.last().map(|last| last.to_lowercase()).unwrap_or_default();
        let is_secret = is_marked || SECRET_WORDS.iter().any(|word| last.contains(word));
        // Before SQL Server 2012 ids were numbers, like many a setting.
        let is_id =
            last.ends_with("id") && !last.ends_with("localeid") || element.written("containsID") == Some("true");
        found.push(SavedSetting { path, value: with_names(value, is_id, names), is_secret });
    };
    let attributes = element.node.attributes().map(|attribute| (attribute.name(), attribute.value()));
    let mut attributes = Vec::from_iter(attributes.filter(|(name, _)| !is_noise(name)));
    attributes.sort_unstable();
    // An element that has nothing but a name still counts.
    let text = String::from_iter(element.node.children().filter(|node| node.is_text()).filter_map(|node| node.text()));
    if !text.trim().is_empty() || attributes.is_empty() && !element.name().is_empty() && !path.is_empty() {
        add(None, text.trim());
    }
    attributes.into_iter().for_each(|(name, value)| add(Some(name), value));
    for child in element.elements(element.node.children()) {
        let label = if child.name().is_empty() || child.name().starts_with('{') { child.tag() } else { child.name() };
        let is_bookkeeping = is_noise(child.tag()) || child.tag() == "Property" && is_noise(label);
        // Before SQL Server 2012 the layout was kept in these.
        if !is_bookkeeping && child.tag() != "PackageVariable" && !apart.contains(&child.range().start) {
            add_settings(child, &[path, &[label.to_owned()]].concat(), names, apart, found);
        }
    }
}

/// A value with the name of what each GUID in it stands for.
fn with_names(value: &str, is_id: bool, names: &Names) -> String {
    let name = |id: &str| names.get(&id.to_ascii_uppercase()).copied();
    match name(value).filter(|_| is_id) {
        Some(name) => name.to_owned(),
        None => String::from_iter(value.split_inclusive('}').flat_map(|piece| {
            let (before, id) = piece.split_at(piece.rfind('{').unwrap_or(piece.len()));
            [before, name(id).unwrap_or(id)]
        })),
    }
}

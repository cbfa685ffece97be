//! An XML element that can be taken apart and put together.

use std::fmt::{self, Display, Formatter};

#[derive(Clone, Default)]
pub struct Xml {
    pub tag: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Xml>,
    pub text: String,
}

impl Xml {
    pub fn new(tag: &str) -> Self {
        Self { tag: tag.to_owned(), ..Self::default() }
    }

    pub fn parse(text: &str) -> Self {
        Self::of(roxmltree::Document::parse(text).expect("the XML is well formed").root_element())
    }

    fn of(node: roxmltree::Node) -> Self {
        Self {
            tag: node.tag_name().name().to_owned(),
            attributes: node.attributes().map(|each| (each.name().to_owned(), each.value().to_owned())).collect(),
            children: node.children().filter(roxmltree::Node::is_element).map(Self::of).collect(),
            text: node.text().unwrap_or_default().trim().to_owned(),
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    pub fn name(&self) -> String {
        self.get("name").unwrap_or_else(|| panic!("<{}> has no name", self.tag)).to_owned()
    }

    /// Gives it an attribute, unless it has that one.
    pub fn or(mut self, name: &str, value: impl Display) -> Self {
        if self.get(name).is_none() {
            self.attributes.push((name.to_owned(), value.to_string()));
        }
        self
    }

    /// The same for several.
    pub fn or_all(self, attributes: impl IntoIterator<Item = (String, String)>) -> Self {
        attributes.into_iter().fold(self, |element, (name, value)| element.or(&name, value))
    }

    pub fn with(mut self, children: impl IntoIterator<Item = Xml>) -> Self {
        self.children.extend(children);
        self
    }

    /// Adds `children` inside an element `list`, if there are any.
    pub fn with_list(self, list: &str, children: Vec<Xml>) -> Self {
        if children.is_empty() { self } else { self.with([Self::new(list).with(children)]) }
    }

    pub fn take(&mut self, name: &str) -> Option<String> {
        self.take_where(|own| own == name).pop().map(|(_, value)| value)
    }

    pub fn take_where(&mut self, is_wanted: impl Fn(&str) -> bool) -> Vec<(String, String)> {
        self.attributes.extract_if(.., |(name, _)| is_wanted(name)).collect()
    }

    pub fn take_children(&mut self, tag: &str) -> Vec<Xml> {
        self.children.extract_if(.., |child| child.tag == tag).collect()
    }

    /// Itself and all inside it, in document order.
    pub fn descendants(&self) -> Vec<&Xml> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::descendants)).collect()
    }
}

pub fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

/// In a package, the capitalised elements and their attributes are those of the DTS namespace.
impl Display for Xml {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let escape =
            |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;").replace('\n', "&#10;");
        let prefix = if is_capitalised(&self.tag) { "DTS:" } else { "" };
        write!(out, "<{prefix}{}", self.tag)?;
        for (name, value) in &self.attributes {
            write!(out, " {}{name}=\"{}\"", if name.contains(':') { "" } else { prefix }, escape(value))?;
        }
        write!(out, ">{}", escape(&self.text))?;
        self.children.iter().try_for_each(|child| write!(out, "\n{child}"))?;
        write!(out, "</{prefix}{}>", self.tag)
    }
}

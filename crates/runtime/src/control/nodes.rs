//! The NodeList enumerator: the text of the nodes that an XPath 1.0 expression finds in a document.
#![expect(clippy::mutable_key_type, reason = "a node is hashed by its address, which never changes")]

use std::collections::HashMap;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_expr::Variables;
use rowmill_host::{Access, Host};
use rowmill_model::{Nodes, TextSource};
use rowmill_types::{CodePage, Column, Printer};
use sxd_document::dom::{Document, Element};
use sxd_xpath::nodeset::Node;
use sxd_xpath::{Factory, Value, XPath};

use crate::context::Context;

/// XPath recurses over a document's levels, and over an expression's brackets.
const MAX_DEPTH: usize = 200;

/// Each node's place in document order.
type Order<'d> = HashMap<Node<'d>, usize>;

pub fn items(settings: &Nodes, context: &Context) -> Result<Vec<Vec<Column>>> {
    let compiled = |source| compile(&text(source, context)?);
    let (outer, inner) = (compiled(&settings.path)?, settings.inner.iter().map(compiled).collect::<Result<Vec<_>>>()?);
    let (package, functions) = (sxd_document::Package::new(), sxd_xpath::Context::new());
    let document = package.as_document();
    let order = build(&text(&settings.document, context)?, document)?;
    let evaluate = |path: &XPath, from| select(path, &functions, from, &order);
    let item = |found| match found {
        Found::Node(node) if !inner.is_empty() => {
            let mut values = Vec::new();
            for path in &inner {
                let found = evaluate(path, node)?;
                // With a path for each value, one that finds nothing or several must not move the others.
                match settings.one_value_each {
                    true => values.push(found.first().map_or_else(|| Column::text(""), Found::value)),
                    false => values.extend(found.iter().map(Found::value)),
                }
            }
            Ok(values)
        }
        other => Ok(vec![other.value()]),
    };
    evaluate(&outer, document.root().into())?.into_iter().map(item).collect()
}

/// Checks the paths that are written in the package.
pub fn validate(settings: &Nodes) -> Result<()> {
    settings.inner.iter().chain([&settings.path]).try_for_each(|source| match source {
        TextSource::Direct(path) => compile(path).map(drop),
        _ => Ok(()),
    })
}

enum Found<'d> {
    Node(Node<'d>),
    Text(String),
}

impl Found<'_> {
    fn value(&self) -> Column {
        match self {
            Self::Node(node) => Column::text(&node.string_value()),
            Self::Text(text) => Column::text(text),
        }
    }
}

fn select<'d>(
    path: &XPath,
    functions: &sxd_xpath::Context<'d>,
    from: Node<'d>,
    order: &Order<'d>,
) -> Result<Vec<Found<'d>>> {
    match path.evaluate(functions, from) {
        Ok(Value::Nodeset(nodes)) => {
            let mut nodes: Vec<Node> = nodes.into_iter().collect();
            nodes.sort_by_key(|node| order.get(node));
            Ok(nodes.into_iter().map(Found::Node).collect())
        }
        Ok(other) => Ok(vec![Found::Text(other.into_string())]),
        Err(error) => Err(Diagnostic::error("bad-xpath", format!("the XPath cannot be evaluated: {error}"))),
    }
}

fn compile(path: &str) -> Result<XPath> {
    let refusal = |reason: &str| Diagnostic::error("bad-xpath", format!("the XPath `{path}` {reason}"));
    let mut quote = None;
    let unquoted = path.chars().filter(|&c| {
        quote = if quote.is_none() { Some(c).filter(|c| "'\"".contains(*c)) } else { quote.filter(|&open| open != c) };
        quote.is_none()
    });
    let code: String = unquoted.collect();
    // As in SSIS, there is no way to say what a prefix stands for.
    if code.replace("::", "").contains(':') {
        return Err(refusal("has a namespace prefix").help("match by name alone, as in *[local-name() = 'item']"));
    }
    if code.matches(['(', '[']).count() > MAX_DEPTH {
        return Err(refusal(&format!("has more than {MAX_DEPTH} brackets")));
    }
    Factory::new().build(path).map_err(|_| refusal("is not valid XPath 1.0"))
}

fn text(source: &TextSource, context: &Context) -> Result<String> {
    let file = match source {
        TextSource::Direct(text) => return Ok(text.clone()),
        TextSource::Variable(variable) => {
            let (namespace, name) = rowmill_host::split_name(&variable.text);
            return Ok(Printer::DISPLAY.string(&context.read(namespace, name)?, 0).unwrap_or_default());
        }
        TextSource::File(path) => context.local_path(path, Access::Read)?,
        TextSource::Connection(name) => context.connection_path(name, Access::Read)?,
    };
    let bytes = std::fs::read(&file).map_err(|error| Diagnostic::io("read", &file, &error))?;
    declared(&bytes).unwrap_or(CodePage::UTF_8).file_text(&file, bytes)
}

/// The encoding that an XML declaration names.
fn declared(bytes: &[u8]) -> Option<CodePage> {
    let declaration = std::str::from_utf8(bytes.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?).ok()?;
    let name = declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    CodePage::from_name(name).ok().filter(|encoding| encoding.unit() == 1)
}

/// Fills `document` from its text. XPath's own parser would cut a text node in two at each `&amp;`.
fn build<'d>(text: &str, document: Document<'d>) -> Result<Order<'d>> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..roxmltree::ParsingOptions::default() };
    let parsed = roxmltree::Document::parse_with_options(text, options)
        .map_err(|error| Diagnostic::error("malformed-xml", format!("the loop's document is not XML: {error}")))?;
    let (mut elements, mut nodes) = (HashMap::<_, Element>::new(), Vec::<Node>::new());
    for node in parsed.descendants() {
        let parent = node.parent().and_then(|parent| elements.get(&parent.id()).copied());
        if node.is_element() {
            if node.ancestors().nth(MAX_DEPTH + 1).is_some() {
                return Err(Diagnostic::error("limit", format!("the XML is nested more than {MAX_DEPTH} levels deep")));
            }
            let name = |namespace, local| sxd_document::QName::with_namespace_uri(namespace, local);
            let element = document.create_element(name(node.tag_name().namespace(), node.tag_name().name()));
            parent.map_or_else(|| document.root().append_child(element), |parent| parent.append_child(element));
            nodes.push(element.into());
            for attribute in node.attributes() {
                nodes.push(
                    element
                        .set_attribute_value(name(attribute.namespace(), attribute.name()), attribute.value())
                        .into(),
                );
            }
            elements.insert(node.id(), element);
        // Like .NET, this drops the white space between elements.
        } else if let (Some(parent), Some(text)) =
            (parent, node.text().filter(|text| node.is_text() && !text.trim().is_empty()))
        {
            let text = document.create_text(text);
            parent.append_child(text);
            nodes.push(text.into());
        }
    }
    Ok(nodes.into_iter().zip(0..).collect())
}

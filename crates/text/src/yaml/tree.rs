//! Builds a tree from the parser's events. Scalars stay text, so `0150`, `no` and `1.10` are what they look like.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle, StrInput, StructureStyle};
use rowmill_diagnostic::{Diagnostic, Place, Result, SourceText};

use super::{mend, syntax};

pub const MOST_DEPTH: usize = 100;
const MOST_ALIASED_BYTES: usize = 4 << 20;
/// What a value counts for besides its text, so that aliases of empty values are limited too.
const VALUE_BYTES: usize = 16;
/// How far ahead the closing parenthesis of a value that commas cut up is sought.
const MOST_PIECES: usize = 64;
/// How many times the parser starts again after a value that lacks its quotes.
const MOST_MENDS: usize = 32;

/// A value and the bytes that it is written in. Cloning shares it.
#[derive(Clone)]
pub struct Tree {
    pub shape: Shape,
    pub range: Range<usize>,
}

#[derive(Clone)]
pub enum Shape {
    /// Nothing is written, as after `key:`.
    Empty,
    Scalar(Rc<str>, Style),
    List(Rc<[Tree]>),
    /// The keys are scalars, and all differ.
    Map(Rc<[(Tree, Tree)]>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Bare,
    DoubleQuoted,
    Other,
}

impl Tree {
    pub fn text(&self) -> Option<&str> {
        if let Shape::Scalar(text, _) = &self.shape { Some(text) } else { None }
    }

    fn bare(&self) -> Option<&str> {
        if let Shape::Scalar(text, Style::Bare) = &self.shape { Some(text) } else { None }
    }
}

/// The tree, and the mistakes that did not stop it from being built.
pub fn parse(source: &Arc<SourceText>) -> Result<(Tree, Vec<Diagnostic>)> {
    let (mut text, mut mended) = (Cow::Borrowed(source.text()), Vec::<Diagnostic>::new());
    let line = |problem: &Diagnostic| problem.place.as_ref().and_then(|place| place.position().1);
    for _ in 0..MOST_MENDS {
        let problem = match parse_as(source, &text) {
            Ok((root, problems)) => return Ok((root, [mended, problems].concat())),
            Err(problem) => problem,
        };
        let better = match &problem.place {
            Some(Place::Source { range, .. }) if problem.code == "syntax" => mend::mend(&text, range.start),
            _ => None,
        };
        if mended.last().is_none_or(|last| line(last) != line(&problem)) {
            mended.push(problem);
        }
        let Some(better) = better else { break };
        text = Cow::Owned(better);
    }
    // What follows an error that cannot be passed may be its echo.
    Err(mended.swap_remove(0))
}

/// Parses `text`, which is the source's own but for the bytes that were mended.
fn parse_as(source: &Arc<SourceText>, text: &str) -> Result<(Tree, Vec<Diagnostic>)> {
    let parser = Parser::new_from_str(text);
    let mut builder = Builder {
        source,
        text,
        parser,
        anchors: HashMap::new(),
        size: 0,
        aliased: 0,
        deepest: 0,
        problems: Vec::new(),
    };
    let root = builder.value(0)?.unwrap_or(Tree { shape: Shape::Empty, range: 0..0 });
    if let Some(second) = builder.value(0)?.filter(|second| !matches!(second.shape, Shape::Empty)) {
        let problem = Diagnostic::error("syntax", "a second YAML document starts here");
        return Err(problem.at(source.place(second.range)).help("a file holds one package; remove the `---` above"));
    }
    Ok((root, builder.problems))
}

struct Anchored {
    tree: Tree,
    size: usize,
    height: usize,
}

struct Builder<'a> {
    source: &'a Arc<SourceText>,
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Anchored>,
    /// The bytes built so far, with aliases written out.
    size: usize,
    /// The part of them that aliases gave.
    aliased: usize,
    /// The greatest depth reached in the value being built.
    deepest: usize,
    problems: Vec<Diagnostic>,
}

impl Builder<'_> {
    /// The next value, or `None` at the end of a collection or of the file.
    fn value(&mut self, depth: usize) -> Result<Option<Tree>> {
        let (event, span) = loop {
            match self.parser.next().transpose().map_err(|error| syntax::explain(self.source, &error))? {
                None | Some((Event::SequenceEnd { .. } | Event::MappingEnd { .. }, _)) => return Ok(None),
                Some((event, span)) if event.is_node() => break (event, span),
                Some(_) => {}
            }
        };
        let mut range = span.byte_range().unwrap_or_default();
        if event.tag().is_some() {
            let start = span.tag_start().and_then(|mark| mark.byte_offset()).unwrap_or(range.start);
            return Err(syntax::tag(self.source, start));
        }
        let (size_before, deepest_outside) = (self.size, self.deepest);
        self.size += VALUE_BYTES;
        self.deepest = 0;
        self.reach(depth, &range)?;
        let shape = match &event {
            Event::Alias { anchor_id, .. } => {
                let tree = self.alias(*anchor_id, depth, &range)?;
                range = tree.range;
                tree.shape
            }
            Event::Scalar { style: ScalarStyle::Plain { implicit: true, .. }, .. } => Shape::Empty,
            Event::Scalar { value, style, .. } => {
                self.size += value.len();
                let style = match style {
                    ScalarStyle::Plain { .. } => Style::Bare,
                    ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
                    _ => Style::Other,
                };
                let written = self.source.text().get(range.clone());
                let mended = written.filter(|_| style == Style::Bare && written != self.text.get(range.clone()));
                Shape::Scalar(mended.unwrap_or(value).into(), style)
            }
            Event::SequenceStart { style, .. } => Shape::List(self.children(depth, *style, false, &mut range)?.into()),
            Event::MappingStart { style, .. } => {
                let children = self.children(depth, *style, true, &mut range)?;
                Shape::Map(self.entries(&children).into())
            }
            _ => Shape::Empty,
        };
        let tree = Tree { shape, range };
        if let Some(id) = event.anchor_id() {
            let anchored = Anchored { tree: tree.clone(), size: self.size - size_before, height: self.deepest - depth };
            self.anchors.insert(id, anchored);
        }
        self.deepest = self.deepest.max(deepest_outside);
        Ok(Some(tree))
    }

    fn reach(&mut self, depth: usize, range: &Range<usize>) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        match depth > MOST_DEPTH {
            true => Err(syntax::too_deep().at(self.source.place(range.clone()))),
            false => Ok(()),
        }
    }

    fn alias(&mut self, id: usize, depth: usize, range: &Range<usize>) -> Result<Tree> {
        let Some(&Anchored { ref tree, size, height }) = self.anchors.get(&id) else {
            return Err(self.error("syntax", "this alias stands inside the value that it names".into(), range));
        };
        let tree = tree.clone();
        self.size += size;
        self.aliased += size;
        if self.aliased > MOST_ALIASED_BYTES {
            return Err(self.error("limit", format!("aliases may add at most {} MB", MOST_ALIASED_BYTES >> 20), range));
        }
        self.reach(depth + height, range)?;
        Ok(tree)
    }

    /// A list's items, or a mapping's keys and values in turn. The collection's `range` becomes that of its
    /// opening, since a message that quoted all of it would hide the place.
    fn children(
        &mut self,
        depth: usize,
        style: StructureStyle,
        paired: bool,
        range: &mut Range<usize>,
    ) -> Result<Vec<Tree>> {
        let mut children = Vec::new();
        while let Some(child) = self.value(depth + 1)? {
            children.push(child);
        }
        if style == StructureStyle::Flow {
            return Ok(self.rejoin(&children, paired));
        }
        if let Some(first) = children.first() {
            range.clone_from(&first.range);
        }
        Ok(children)
    }

    /// Inside `{ }` and `[ ]`, YAML cuts `decimal(12,2)` at its comma. This puts such values together again.
    fn rejoin(&self, children: &[Tree], paired: bool) -> Vec<Tree> {
        let mut joined = Vec::new();
        let mut rest = children;
        while let Some(first) = rest.first() {
            let is_key = paired && joined.len().is_multiple_of(2);
            let whole = if is_key { None } else { self.parenthesised(rest, paired) };
            let (tree, taken) = whole.unwrap_or((first.clone(), 1));
            joined.push(tree);
            rest = &rest[taken..];
        }
        joined
    }

    /// The value that the first of `pieces` opens, and the number of pieces up to its closing parenthesis.
    fn parenthesised(&self, pieces: &[Tree], paired: bool) -> Option<(Tree, usize)> {
        let opened = |text: &str| text.matches('(').count() as isize - text.matches(')').count() as isize;
        let (first, rest) = pieces.split_first()?;
        let mut open = Some(opened(first.bare()?)).filter(|&open| open > 0)?;
        // In a mapping, each further piece has become a key without a value.
        let stride = 1 + usize::from(paired);
        for (index, chunk) in rest.chunks(stride).take(MOST_PIECES).enumerate() {
            let ([piece] | [piece, Tree { shape: Shape::Empty, .. }]) = chunk else { return None };
            open += piece.bare().map_or(0, opened);
            if open <= 0 {
                let range = first.range.start..piece.range.end;
                let shape = Shape::Scalar(self.source.text().get(range.clone())?.into(), Style::Bare);
                return Some((Tree { shape, range }, 1 + index * stride + chunk.len()));
            }
        }
        None
    }

    /// Pairs keys with values, and puts the entries that `<<` brings in its place.
    fn entries(&mut self, children: &[Tree]) -> Vec<(Tree, Tree)> {
        let pairs = children.as_chunks::<2>().0;
        let mut taken: HashSet<&str> = pairs.iter().filter_map(|[key, _]| key.text()).collect();
        let mut seen = HashSet::new();
        let mut entries = Vec::new();
        for [key, value] in pairs {
            match key.text() {
                None => {
                    let problem = self.error("syntax", "a key must be a name".into(), &key.range);
                    self.problems.push(problem.help("put a name that holds brackets or braces in single quotes"));
                }
                Some(name) if !seen.insert(name) => {
                    let problem = self.error("duplicate", format!("the key `{name}` is written twice"), &key.range);
                    self.problems.push(problem.help("remove one; if this starts a new step or task, put `- ` first"));
                }
                Some("<<") if key.bare().is_some() => {
                    let sources =
                        if let Shape::List(items) = &value.shape { items } else { std::slice::from_ref(value) };
                    for source in sources {
                        let Shape::Map(merged) = &source.shape else {
                            self.problems.push(self.error("syntax", "`<<` takes mappings".into(), &key.range));
                            continue;
                        };
                        let fresh = merged.iter().filter(|(key, _)| key.text().is_some_and(|name| taken.insert(name)));
                        entries.extend(fresh.cloned());
                    }
                }
                // An empty value has no text to point at, so its key stands for it.
                Some(_) if matches!(value.shape, Shape::Empty) => {
                    entries.push((key.clone(), Tree { shape: Shape::Empty, range: key.range.clone() }));
                }
                Some(_) => entries.push((key.clone(), value.clone())),
            }
        }
        entries
    }

    fn error(&self, code: &'static str, message: String, range: &Range<usize>) -> Diagnostic {
        Diagnostic::error(code, message).at(self.source.place(range.clone()))
    }
}

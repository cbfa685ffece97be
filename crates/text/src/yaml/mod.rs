//! YAML as a tree of text with places, and the accessors that read it.

mod fields;
mod mend;
mod node;
pub mod probe;
mod syntax;
mod tree;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use fields::Fields;
pub use node::Node;
use rowmill_diagnostic::{Diagnostic, Place, Result, SourceText};
use rowmill_types::CodePage;

pub const MOST_BYTES: usize = 16 << 20;

/// A parsed file, and the problems found in it so far.
pub struct Document {
    source: Arc<SourceText>,
    folder: PathBuf,
    root: tree::Tree,
    problems: RefCell<Vec<Diagnostic>>,
    /// In a probe, what readers have asked, each with the start of the value.
    asks: Option<RefCell<Vec<(usize, probe::Ask)>>>,
}

impl Document {
    /// Parses the bytes of `file`, or gives the mistake that stops it.
    pub fn parse(file: &Path, bytes: Vec<u8>) -> Result<Self> {
        let source = SourceText::written(file.display().to_string(), decode(file, bytes)?);
        let (root, problems) = tree::parse(&source)?;
        Ok(Self { source, folder: file.with_file_name(""), root, problems: RefCell::new(problems), asks: None })
    }

    /// The outermost value.
    pub fn root(&self) -> Node<'_> {
        Node::new(self, &self.root)
    }

    /// The problems in the order of the text, each once though an alias may lead to it many times.
    pub fn into_problems(self) -> Vec<Diagnostic> {
        let identity = |problem: &Diagnostic| match &problem.place {
            Some(Place::Source { range, .. }) => (range.start, problem.message.clone()),
            _ => (usize::MAX, problem.message.clone()),
        };
        let mut problems = self.problems.into_inner();
        problems.sort_by_cached_key(identity);
        problems.dedup_by_key(|problem| identity(problem));
        problems
    }
}

fn decode(file: &Path, mut bytes: Vec<u8>) -> Result<String> {
    if bytes.len() > MOST_BYTES {
        let message = format!("a package may have at most {} MB", MOST_BYTES >> 20);
        return Err(Diagnostic::error("limit", message).at(Place::file(file.display())));
    }
    let (code_page, mark) = CodePage::from_mark(&bytes).unwrap_or((CodePage::UTF_8, 0));
    bytes.drain(..mark);
    let (decoded, whole) = code_page.decode(bytes);
    let text = String::from_utf8_lossy(&decoded);
    // The parser would take a NUL for the end of the file.
    match text.find('\0').or((!whole).then_some(text.len())) {
        None => Ok(text.into_owned()),
        Some(end) => Err(Diagnostic::error("encoding", format!("the package is not {code_page} text"))
            .at(Place::line(file.display(), 1 + text[..end].matches('\n').count() as u64))
            .help("save it as UTF-8")),
    }
}

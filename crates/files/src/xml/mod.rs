//! XML Source.
//!
//! The document streams through one parser, on a thread of its own. A piece leaves it as text, and any worker
//! converts that a column at a time while the next is parsed.

mod columns;
mod entities;
mod input;
mod layout;
mod parser;
mod piece;
mod survey;

use std::path::Path;
use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_flow::{Kind, Operator};
use rowmill_host::{Access, Binder, Host, Launch, Stage};
use rowmill_model::components::{XmlAccess, XmlPlace, XmlSource, XmlTable};
use rowmill_model::connections::Codec;
use rowmill_types::ColumnId;

use self::columns::Table;
use self::input::Input;
pub use self::input::read_text;
use self::layout::Layout;
use self::parser::Parser;
use self::survey::{SAMPLE_ROWS, Survey};
use crate::InputFile;
use crate::watch::Watch;

/// The most levels that a document's elements may have.
pub const MAX_DEPTH: usize = 200;

/// Binds the component. It looks at the document only if a step lists no columns.
pub fn bind_source(settings: &XmlSource, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let (origin, is_file) = match settings.access {
        XmlAccess::File => (local_path(&settings.path, Access::Read, binder), true),
        _ if settings.variable.is_empty() => {
            binder.problems.push(Diagnostic::error("missing", "no variable is chosen").help("set XMLDataVariable"));
            (String::new(), false)
        }
        access => {
            let text = binder.host.read_text(&settings.variable)?;
            match access {
                XmlAccess::Variable => (text, false),
                // An earlier task may yet set the variable.
                _ if text.is_empty() => (text, true),
                _ => (local_path(&text, Access::Other, binder), true),
            }
        }
    };
    let (mut listed, mut surveyed) = (settings.tables.clone(), None);
    if let [table @ XmlTable { rows: XmlPlace::Path(_), .. }] = &mut listed[..]
        && table.columns.is_empty()
    {
        let survey = binder.problems.pop().map_or_else(|| first_rows(table, &origin, is_file, binder.host), Err)?;
        table.columns = survey.columns()?;
        surveyed = Some(survey.paths);
    }
    let tables = Vec::from_iter(listed.iter().enumerate().map(|(output, table)| Table::bind(output, table, binder)));
    let needs_schema =
        tables.iter().any(Table::has_bytes) && !settings.has_inline_schema && !settings.schema.is_empty();
    let schema = needs_schema.then(|| local_path(&settings.schema, Access::Read, binder));
    let (layout, variable) = (Layout::new(&listed), settings.variable.clone());
    Ok(Box::new(Bound { origin, is_file, variable, schema, layout, tables, surveyed }))
}

/// The values of a document's first rows.
fn first_rows(table: &XmlTable, origin: &str, is_file: bool, host: &dyn Host) -> Result<Survey> {
    let path = Path::new(origin);
    let open = || {
        // What is read from a pipe now would be missing from the load.
        if path.exists() {
            crate::local::regular(path).map_err(|error| Diagnostic::io("find the columns of", path, &error))?;
        }
        Input::of_file(InputFile::open(path, Codec::of(origin).map(|own| own.0), host)?)
    };
    let input = if is_file { open() } else { Ok(Input::of_text(origin.to_owned())) };
    let remedy = |error: Diagnostic| if error.help.is_some() { error } else { error.help(crate::DECLARE_OR_DELAY) };
    let name = if is_file { origin } else { "the variable" };
    let mut parser = Parser::new(input.map_err(remedy)?, Layout::new(std::slice::from_ref(table)), name.into());
    *parser.survey() = Some(Survey::default());
    while parser.rows_made() < SAMPLE_ROWS && parser.read(1).1? {}
    Ok(parser.survey().take().unwrap_or_default())
}

/// A path as this machine has it. What stands in the way is left with the binder.
fn local_path(path: &str, access: Access, binder: &mut Binder) -> String {
    let found = match path {
        "" => Err(Diagnostic::error("no-path", "the source names no file").help("set its XMLData")),
        _ => binder.host.location(path, access),
    };
    let local = found.map_err(|problem| binder.problems.push(problem));
    local.map_or_else(|()| path.to_owned(), |local| local.to_string_lossy().into_owned())
}

struct Bound {
    /// The path of the document, or else its text.
    origin: String,
    is_file: bool,
    variable: String,
    schema: Option<String>,
    layout: Layout,
    tables: Vec<Table>,
    /// The paths of the columns, if none were listed.
    surveyed: Option<Vec<String>>,
}

impl Stage for Bound {
    fn reads(&mut self, wanted: &[ColumnId]) -> Vec<ColumnId> {
        self.tables.iter_mut().for_each(|table| table.retain(wanted));
        Vec::new()
    }

    fn start(self: Box<Self>, launch: &mut Launch) -> Result<Operator> {
        let Self { origin, is_file, variable, schema, layout, mut tables, surveyed } = *self;
        if let Some(schema) = schema {
            let names = columns::hex_names(Path::new(&schema), &**launch.host)?;
            tables.iter_mut().for_each(|table| table.take_as_hex(&names));
        }
        let file = match is_file {
            true if origin.is_empty() => {
                return Err(Diagnostic::error("no-path", format!("the variable `{variable}` names no file")));
            }
            true => {
                Watch::new(launch).add(origin.as_ref())?;
                Some(InputFile::open(Path::new(&origin), Codec::of(&origin).map(|own| own.0), &**launch.host)?)
            }
            false => None,
        };
        let name: Arc<str> = if is_file { origin.as_str().into() } else { format!("@[{variable}]").into() };
        let (tables, size, warn) = (Arc::new(tables), launch.tuning.piece_bytes, launch.warner());
        Ok(Operator::outside(Kind::Source, launch.workspace, &launch.tuning, move |desk| {
            let input = file.map_or_else(|| Ok(Input::of_text(origin)), Input::of_file)?;
            let mut parser = Parser::new(input, layout, name.clone());
            *parser.survey() = surveyed.map(Survey::after);
            loop {
                let (piece, outcome) = parser.read(size);
                let goes_on = matches!(outcome, Ok(true));
                let losses = parser.survey().as_ref().filter(|_| !goes_on).and_then(Survey::losses);
                let flaw = outcome.err().or(losses.map(|error| error.at(Place::file(&name))));
                parser.doubts().into_iter().filter(|_| !goes_on && flaw.is_none()).for_each(&warn);
                let (tables, name, progress) = (tables.clone(), name.clone(), parser.progress());
                desk.send(move |out| {
                    progress.into_iter().for_each(|fraction| out.advance(fraction));
                    // The rows that are sent all come before the failure.
                    let failure = columns::send(&tables, piece, &name, out).or(flaw);
                    failure.into_iter().for_each(|failure| out.fail(u32::MAX, failure));
                    Ok(())
                })?;
                if !goes_on {
                    return Ok(());
                }
            }
        }))
    }
}

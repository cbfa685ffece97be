//! What each name in a statement refers to, and how the server spells that.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use rowmill_diagnostic::Result;
use rowmill_types::DataType;

use super::outline::{Clause, DEEPEST, Rows, Source, dotted};
use super::{Edits, Translation};
use crate::catalog::fold;
use crate::token::{Kind, Tokens, same};
use crate::{Catalog, Dialect, Spelling, TableName, new_table};

/// A column, as the server spells it.
#[derive(Debug, Clone)]
pub(super) struct Found {
    pub name: String,
    pub origin: Origin,
}

/// Where the values of a column come from.
#[derive(Debug, Clone)]
pub(super) enum Origin {
    Stored(Option<DataType>),
    /// The expression that has these tokens.
    Computed(Range<usize>),
}

/// The names of a statement, with what the catalog says of its tables.
pub(super) struct Names<'a> {
    pub of: &'a Translation,
    /// One for each source that is a table.
    tables: Vec<Option<Spelling>>,
    /// What each query gives under each name. An entry is made empty first, which ends the search in a recursive query.
    outputs: RefCell<HashMap<(usize, String), Option<Found>>>,
}

impl<'a> Names<'a> {
    /// Asks the catalog for the tables of a statement.
    pub fn new(of: &'a Translation, catalog: &mut dyn Catalog) -> Result<Self> {
        let mut spell = |source: &Source| {
            let Rows::Table(name) = &source.rows else { return Ok(None) };
            Ok(Some(match catalog.table(name)? {
                Some(spelling) => spelling,
                None => Spelling { name: new_table(name, of.dialect, catalog)?, columns: Vec::new() },
            }))
        };
        let tables = of.outline.sources.iter().map(&mut spell).collect::<Result<_>>()?;
        Ok(Self { of, tables, outputs: RefCell::default() })
    }

    /// Each source that is a table, with the package's name for it and the server's.
    pub fn tables(&self) -> impl Iterator<Item = (&Source, &TableName, &TableName)> {
        self.of.outline.sources.iter().zip(&self.tables).filter_map(|pair| match pair {
            (source @ Source { rows: Rows::Table(name), .. }, Some(table)) => Some((source, name, &table.name)),
            _ => None,
        })
    }

    /// Writes every name as the server spells it.
    pub fn spell(&self, edits: &mut Edits) {
        let Translation { tokens, dialect, .. } = self.of;
        let tables: HashMap<_, _> = self.tables().map(|(source, _, name)| (source.tokens.start, name)).collect();
        let mut at = 0;
        while at < tokens.len() {
            let Some((end, name)) = dotted(tokens, at) else {
                at += 1;
                continue;
            };
            if let Some(table) = tables.get(&at) {
                edits.replace(at..end, self.table(table, at..end));
            } else if tokens.has(end, "(") && name.schema().is_some_and(|schema| same(schema, "dbo")) {
                edits.replace(at..end, self.unknown(end - 1));
            } else {
                // Only T-SQL lets the column that is set have its table before it.
                if self.of.outline.places[at].1 == Clause::Set && tokens.follows(at, "set ,") && tokens.has(end, "=") {
                    edits.replace(at..end - 1, "");
                }
                if let Some(source) = self.qualifier(at, &name)
                    && let (None, Some(table)) = (self.of.outline.sources[source].alias, &self.tables[source])
                {
                    let skipped = if name.0.len() > 2 { 0 } else { table.name.0.len().saturating_sub(1) };
                    edits.replace(at..end - 2, self.table(&TableName(table.name.0[skipped..].to_vec()), at..end - 2));
                }
                if let Some(column) = self.column(at, 0).filter(|_| self.is_column(at..end))
                    && *dialect != Dialect::Sqlite
                {
                    edits.replace(end - 1..end, dialect.quote(&column.name));
                }
                (at..end).for_each(|part| edits.replace(part..part + 1, self.unknown(part)));
            }
            at = end;
        }
    }

    /// A table's name. Other servers each have their own rules for case, so there a plain name is left plain.
    fn table(&self, name: &TableName, written: Range<usize>) -> String {
        let is_plain = self.of.tokens[written].iter().all(|token| token.kind != Kind::Quoted);
        let is_word = |part: &String| part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if self.of.dialect == Dialect::Standard && is_plain && !self.is_known(name) && name.0.iter().all(is_word) {
            return name.to_string();
        }
        self.of.dialect.table(name)
    }

    fn is_known(&self, name: &TableName) -> bool {
        self.tables.iter().flatten().any(|table| table.name == *name && !table.columns.is_empty())
    }

    /// The spelling of a token that the catalog does not know. It may be a keyword of the server's.
    fn unknown(&self, at: usize) -> String {
        let (token, dialect) = (&self.of.tokens[at], self.of.dialect);
        // PostgreSQL folds only ASCII letters by itself.
        if token.kind == Kind::Quoted || !token.text.is_ascii() || token.text.contains(['#', '@']) {
            return dialect.quote(&fold(&token.text, dialect));
        }
        token.text.clone()
    }

    /// Whether the name with these tokens stands where a column may, or the alias of one.
    fn is_column(&self, name: Range<usize>) -> bool {
        let Translation { tokens, outline, .. } = self.of;
        let at = name.start;
        let is_type = tokens.follows(at, "as") && outline.places[at].1 != Clause::Select
            || tokens.has(0, "create alter") && outline.places[at].0 == 0 && tokens.has_name(at.wrapping_sub(1));
        let names_source = |source: &Source| source.alias == Some(at) || source.tokens.start == at;
        let names_query = tokens.follows(at, "with ,") && tokens.has(name.end, "as") && tokens.has(name.end + 1, "(");
        let is_call = tokens.has(name.end, "(");
        !(is_call || is_type || names_query || outline.sources.iter().any(names_source) || self.in_renaming(at))
    }

    /// Whether this token is in a list that renames the columns of a query.
    fn in_renaming(&self, at: usize) -> bool {
        let outline = &self.of.outline;
        let holds = |source: &Source| matches!(source.rows, Rows::Query(_, Some(open)) if (open..outline.after(open)).contains(&at));
        outline.sources.iter().any(holds)
    }

    /// The sources that the token here can see, nearest first.
    fn visible(&self, at: usize) -> impl Iterator<Item = usize> {
        let outline = &self.of.outline;
        std::iter::successors(Some(outline.places[at].0), |&scope| outline.scopes[scope].parent)
            .flat_map(|scope| self.sources_of(scope))
    }

    /// The sources of a scope. The table that SELECT … INTO makes is none.
    fn sources_of(&self, scope: usize) -> impl Iterator<Item = usize> {
        let sources = self.of.outline.sources.iter().enumerate();
        sources.filter(move |(_, source)| source.scope == scope && !(source.is_target && scope > 0)).map(|(at, _)| at)
    }

    /// The source that all but the last part of the name here refer to.
    fn qualifier(&self, at: usize, name: &TableName) -> Option<usize> {
        let Translation { tokens, outline, .. } = self.of;
        let qualifier = TableName(name.0.split_last().filter(|(_, before)| !before.is_empty())?.1.to_vec());
        self.visible(at).find(|&source| {
            let source = &outline.sources[source];
            let in_schema = match (&source.rows, qualifier.schema()) {
                (Rows::Table(table), Some(schema)) => same(table.schema().unwrap_or("dbo"), schema),
                _ => true,
            };
            in_schema && same(&tokens[source.alias.unwrap_or(source.tokens.end - 1)].text, qualifier.table())
        })
    }

    /// The column that the name which starts here refers to.
    pub fn column(&self, at: usize, depth: usize) -> Option<Found> {
        let Translation { tokens, outline, .. } = self.of;
        let (_, name) = dotted(tokens, at)?;
        if name.0.len() > 1 {
            return self.in_source(self.qualifier(at, &name)?, name.table(), depth);
        }
        let (scope, clause) = outline.places[at];
        let given = if clause == Clause::OrderBy { self.output(scope, name.table(), depth) } else { None };
        given.or_else(|| self.visible(at).find_map(|source| self.in_source(source, name.table(), depth)))
    }

    fn in_source(&self, source: usize, name: &str, depth: usize) -> Option<Found> {
        let Translation { tokens, outline, dialect, .. } = self.of;
        match outline.sources[source].rows {
            Rows::Table(_) => {
                let columns = &self.tables[source].as_ref()?.columns;
                let exact = columns.iter().find(|(own, _)| own == name);
                let (name, data_type) = exact.or_else(|| columns.iter().find(|(own, _)| same(own, name)))?;
                Some(Found { name: name.clone(), origin: Origin::Stored(*data_type) })
            }
            Rows::Query(_, Some(open)) => (tokens[open..outline.after(open)].iter().any(|own| same(&own.text, name)))
                .then(|| Found { name: fold(name, *dialect), origin: Origin::Stored(None) }),
            Rows::Query(open, None) => {
                let select = (open..outline.after(open)).find(|&at| tokens.has(at, "select"))?;
                self.output(outline.places[select].0, name, depth)
            }
        }
    }

    /// The column that a query gives under a name.
    fn output(&self, scope: usize, name: &str, depth: usize) -> Option<Found> {
        let key = (scope, name.to_lowercase());
        if let Some(found) = self.outputs.borrow().get(&key) {
            return found.clone();
        }
        if depth > DEEPEST {
            return None;
        }
        self.outputs.borrow_mut().insert(key.clone(), None);
        let found = self.of.outline.scopes[scope].items.iter().find_map(|item| self.item(item, name, depth + 1));
        self.outputs.borrow_mut().insert(key, found.clone());
        found
    }

    /// The column that an item of a select list gives under a name.
    fn item(&self, item: &Range<usize>, name: &str, depth: usize) -> Option<Found> {
        let Translation { tokens, outline, dialect, .. } = self.of;
        let (last, whole) = (item.end - 1, dotted(tokens, item.start).filter(|(end, _)| *end == item.end));
        if tokens.has(last, "*") {
            return match whole {
                Some((_, all)) => self.in_source(self.qualifier(item.start, &all)?, name, depth),
                None => self.sources_of(outline.places[last].0).find_map(|source| self.in_source(source, name, depth)),
            };
        }
        if !same(&tokens[last].text, name) {
            return None;
        }
        let unknown = || Found { name: fold(&tokens[last].text, *dialect), origin: Origin::Stored(None) };
        if whole.is_some() {
            return Some(self.column(item.start, depth).unwrap_or_else(unknown));
        }
        // An alias is spelt like a column of its name, so that the two stay one name in ORDER BY.
        let Found { name, .. } = self.column(last, depth).unwrap_or_else(unknown);
        Some(Found { name, origin: Origin::Computed(item.start..last - usize::from(tokens.follows(last, "as"))) })
    }
}

//! The shape of a statement of T-SQL: its queries, the tables that each reads, and what each gives.

use std::ops::Range;

use crate::TableName;
use crate::token::{Kind, Token, Tokens, same};

/// The deepest nesting of parentheses and CASE.
pub(super) const DEEPEST: usize = 100;

/// The shape of a statement.
#[derive(Debug)]
pub(super) struct Outline {
    /// The statement's own scope comes first, and then one for each SELECT.
    pub scopes: Vec<Scope>,
    pub sources: Vec<Source>,
    /// For each token, its scope and its clause.
    pub places: Vec<(usize, Clause)>,
    /// For each parenthesis, CASE and END, the position of its partner. Any other token is its own.
    pub partners: Vec<usize>,
}

/// Where a set of tables can be named.
#[derive(Debug, Default)]
pub(super) struct Scope {
    pub parent: Option<usize>,
    /// The tokens of each item in its select list.
    pub items: Vec<Range<usize>>,
}

/// A part of a statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Clause {
    Select,
    /// A list of tables.
    From,
    /// The assignments of an UPDATE.
    Set,
    OrderBy,
    Other,
}

/// Something that has columns.
#[derive(Debug)]
pub(super) struct Source {
    pub scope: usize,
    /// Its name, or its query with the parentheses.
    pub tokens: Range<usize>,
    pub rows: Rows,
    /// The position of its alias.
    pub alias: Option<usize>,
    /// Whether the statement changes it.
    pub is_target: bool,
}

/// Where the rows of a source come from.
#[derive(Debug)]
pub(super) enum Rows {
    Table(TableName),
    /// The query that opens at this parenthesis, and the parenthesis of the list that renames its columns.
    Query(usize, Option<usize>),
}

impl Outline {
    /// The outline of a statement, or the position of a token that is nested too deeply.
    pub fn of(tokens: &[Token]) -> Result<Self, usize> {
        let partners = partners(tokens)?;
        let mut outline = Self { scopes: vec![Scope::default()], sources: Vec::new(), places: Vec::new(), partners };
        outline.find_scopes(tokens);
        outline.find_sources(tokens);
        Ok(outline)
    }

    /// The position after the token here, or after all that it opens.
    pub fn after(&self, at: usize) -> usize {
        self.partners.get(at).map_or(at, |&partner| partner.max(at)) + 1
    }

    /// The positions in a range that are not nested in it.
    pub fn level(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&at| Some(self.after(at))).take_while(move |&at| at < range.end)
    }

    fn find_scopes(&mut self, tokens: &[Token]) {
        // The place of the next token, and those of the parentheses that are open.
        let (mut place, mut outer) = ((0, Clause::Other), Vec::<(usize, Clause)>::new());
        for (at, token) in tokens.iter().enumerate() {
            if token.is("select") {
                let parent = outer.last().map(|&(scope, _)| scope);
                place = (self.scopes.len(), Clause::Select);
                self.scopes.push(Scope { parent, items: self.items(tokens, at) });
            } else if token.is("from") && !tokens.follows(at, "distinct") {
                // Inside parentheses with no SELECT of their own it belongs to a function, as in TRIM(… FROM …).
                let in_function = outer.last().is_some_and(|&(scope, _)| scope == place.0);
                place.1 = if in_function { Clause::Other } else { Clause::From };
            } else if token.is("set") {
                place.1 = Clause::Set;
            } else if token.is("order") && outer.last().is_none_or(|&(scope, _)| scope != place.0) {
                place.1 = Clause::OrderBy;
            } else if token.is("where group having union except intersect into values option for")
                || token.is("when") && tokens.has(at + 1, "matched not")
            {
                place.1 = Clause::Other;
            } else if token.is(")") {
                place = outer.pop().unwrap_or(place);
            }
            self.places.push(place);
            if token.is("(") {
                outer.push(place);
                let joins = place.1 == Clause::From && tokens.follows(at, "from join , (");
                place.1 = if joins && self.is_join(tokens, at) { Clause::From } else { Clause::Other };
            }
        }
    }

    /// Whether the parenthesis here holds joined tables.
    fn is_join(&self, tokens: &[Token], open: usize) -> bool {
        self.level(open + 1..self.after(open)).any(|at| tokens.has(at, "join")) && !tokens.has(open + 1, "select with")
    }

    /// The items of the list after this SELECT.
    fn items(&self, tokens: &[Token], select: usize) -> Vec<Range<usize>> {
        let mut start = select + 1 + usize::from(tokens.has(select + 1, "distinct all"));
        if tokens.has(start, "top") {
            start = self.after(start + 1);
        }
        let mut items = Vec::new();
        for at in self.level(start..tokens.len() + 1) {
            let ends = at == tokens.len()
                || tokens.has(at, ") select from into where having order union except intersect for")
                || tokens.has(at, "group") && tokens.has(at + 1, "by");
            if ends || tokens.has(at, ",") {
                items.extend(Some(start..at).filter(|item| !item.is_empty()));
                start = at + 1;
            }
            if ends {
                break;
            }
        }
        items
    }

    fn find_sources(&mut self, tokens: &[Token]) {
        let common = self.common_tables(tokens);
        for at in 1..tokens.len() {
            let (scope, clause) = self.places[at];
            let follows = |any| tokens.follows(at, any);
            let is_target = follows("into update insert delete merge") && !tokens.follows(at - 1, "on then for do")
                || follows("from") && tokens.follows(at - 1, "delete")
                || follows("table view")
                || follows("exists") && tokens.follows(at - 1, "if") && tokens.has(1, "table view")
                || follows(",") && tokens.has(0, "drop") && tokens.has(1, "table view")
                || follows("on") && tokens.has(0, "create") && tokens.has(at.wrapping_sub(3), "index");
            let is_read = clause == Clause::From && follows("from join , (")
                || follows("using") && !tokens.has(0, "create alter")
                || follows("references");
            if !is_target && !is_read {
                continue;
            }
            let (end, rows) = if let Some((end, name)) = dotted(tokens, at) {
                let query = common.iter().find(|(own, ..)| name.0.len() == 1 && same(own, name.table()));
                (end, query.map_or(Rows::Table(name), |&(_, open, columns)| Rows::Query(open, columns)))
            } else if is_read && tokens.has(at, "(") && !self.is_join(tokens, at) {
                (self.after(at), Rows::Query(at, None))
            } else {
                continue;
            };
            let is_call = tokens.has(end, "(") && clause == Clause::From && !tokens.has(end + 1, super::IDLE_HINTS);
            if is_call && !tokens.has(at, "(") {
                continue;
            }
            let alias = Some(end + usize::from(tokens.has(end, "as")))
                .filter(|&alias| tokens.has_name(alias) && !tokens.has(alias, "using output limit offset returning"))
                .filter(|_| !tokens.has(0, "alter"));
            let rows = match (rows, alias) {
                (Rows::Query(open, _), Some(alias)) if tokens.has(alias + 1, "(") => Rows::Query(open, Some(alias + 1)),
                (rows, _) => rows,
            };
            self.sources.push(Source { scope, tokens: at..end, rows, alias, is_target });
        }
    }

    /// The name of each common table expression, with the parentheses of its query and its list of columns.
    fn common_tables<'a>(&self, tokens: &'a [Token]) -> Vec<(&'a str, usize, Option<usize>)> {
        let define = |at: usize| {
            let columns = Some(at + 1).filter(|&open| tokens.has(open, "("));
            let keyword = columns.map_or(at + 1, |open| self.after(open));
            (tokens.has(keyword, "as") && tokens.has(keyword + 1, "("))
                .then(|| (tokens[at].text.as_str(), keyword + 1, columns))
        };
        (0..tokens.len()).filter(|&at| tokens.follows(at, "with ,") && tokens.has_name(at)).filter_map(define).collect()
    }
}

/// The end and the parts of the name that starts here.
pub(super) fn dotted(tokens: &[Token], start: usize) -> Option<(usize, TableName)> {
    let (mut parts, mut end) = (vec![tokens.get(start).filter(|first| first.is_name())?.text.clone()], start + 1);
    while tokens.has(end, ".") {
        match tokens.get(end + 1) {
            Some(part) if matches!(part.kind, Kind::Word | Kind::Quoted) || part.is("*") => {
                parts.push(part.text.clone());
                end += 2;
            }
            Some(dot) if dot.is(".") && tokens.has_name(end + 2) => {
                parts.push(String::new());
                end += 1;
            }
            _ => break,
        }
    }
    Some((end, TableName(parts)))
}

fn partners(tokens: &[Token]) -> Result<Vec<usize>, usize> {
    let (mut partners, mut open) = (Vec::from_iter(0..tokens.len()), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        if token.is("( case") {
            open.push(at);
            if open.len() > DEEPEST {
                return Err(at);
            }
        } else if token.is(") end")
            && let Some(start) = open.pop_if(|&mut start| tokens.has(start, "(") == token.is(")"))
        {
            partners.swap(start, at);
        }
    }
    Ok(partners)
}

//! Whether an expression is an integer, a fraction, text or a date, which decides what T-SQL's operators mean.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use rowmill_types::DataType;

use super::Translation;
use super::names::{Names, Origin};
use super::outline::{DEEPEST, dotted};
use crate::token::{Kind, Tokens};

const TEXT_TYPES: &str = "char nchar varchar nvarchar text ntext sysname";
const DATE_TYPES: &str = "date time datetime datetime2 smalldatetime datetimeoffset";
pub(super) const INTEGER_TYPES: &str = "tinyint smallint int integer bigint";

/// A sort of value. In an expression that mixes them, the greatest counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sort {
    Integer,
    Fraction,
    Text,
    Date,
}

/// Tells the sort of an expression, as far as constants, columns and common functions show it.
pub(super) struct Sorts<'a> {
    names: &'a Names<'a>,
    /// The sort of the operand at each position that has been asked for.
    known: RefCell<HashMap<usize, Option<Sort>>>,
}

impl<'a> Sorts<'a> {
    pub fn new(names: &'a Names<'a>) -> Self {
        Self { names, known: RefCell::default() }
    }

    /// The sort of the expression with these tokens.
    pub fn of(&self, expression: Range<usize>, depth: usize) -> Option<Sort> {
        let Translation { tokens, outline, .. } = self.names.of;
        let starts = outline.level(expression).filter(|&at| !tokens.follows(at, ".") && !self.is_arguments(at));
        starts.filter_map(|at| self.operand(at, depth)).max()
    }

    fn is_arguments(&self, at: usize) -> bool {
        let tokens = &self.names.of.tokens;
        tokens.has(at, "(") && (tokens.has_name(at.wrapping_sub(1)) || tokens.follows(at, "left right convert over"))
    }

    /// The start of the operand that ends before this position.
    fn start_before(&self, end: usize) -> Option<usize> {
        let Translation { tokens, outline, .. } = self.names.of;
        let mut start = outline.partners[end.checked_sub(1)?].min(end - 1);
        start -= usize::from(self.is_arguments(start));
        while start >= 2 && tokens.follows(start, ".") {
            start -= 2;
        }
        Some(start)
    }

    pub fn operand_before(&self, operator: usize) -> Option<Sort> {
        self.operand(self.start_before(operator)?, 0)
    }

    /// Whether a fraction is divided by the operator here, as any factor before it, or is its divisor.
    pub fn has_fraction(&self, operator: usize) -> bool {
        let tokens = &self.names.of.tokens;
        let earlier = |&start: &usize| self.start_before(start.checked_sub(1).filter(|&at| tokens.has(at, "* / %"))?);
        let factors = std::iter::successors(self.start_before(operator), earlier).take(DEEPEST);
        factors.chain([operator + 1]).any(|start| self.operand(start, 0) == Some(Sort::Fraction))
    }

    /// Whether the constant here is compared with a date, or stored as one.
    pub fn meets_date(&self, constant: usize) -> bool {
        let tokens = &self.names.of.tokens;
        let mut at = constant;
        if tokens.follows(at, "and") && tokens.has(at.wrapping_sub(3), "between") {
            at -= 2;
        }
        let before = (0..at).rev().take_while(|&word| tokens.has(word, "= < > ! between not")).last();
        let after = (constant + 1..).take_while(|&sign| tokens.has(sign, "= < > !")).last();
        before.and_then(|operator| self.operand_before(operator)) == Some(Sort::Date)
            || after.and_then(|operator| self.operand(operator + 1, 0)) == Some(Sort::Date)
    }

    /// The sort of the operand that starts here.
    pub fn operand(&self, at: usize, depth: usize) -> Option<Sort> {
        if let Some(&sort) = self.known.borrow().get(&at) {
            return sort;
        }
        self.known.borrow_mut().insert(at, None);
        let sort = if depth < DEEPEST { self.find(at, depth + 1) } else { None };
        self.known.borrow_mut().insert(at, sort);
        sort
    }

    fn find(&self, at: usize, depth: usize) -> Option<Sort> {
        let statement @ Translation { tokens, outline, .. } = self.names.of;
        let token = tokens.get(at)?;
        let inside = |open: usize| open + 1..outline.after(open) - 1;
        if let Some((value, target)) = statement.cast(at) {
            let sorts = [(TEXT_TYPES, Sort::Text), (DATE_TYPES, Sort::Date), (INTEGER_TYPES, Sort::Integer)];
            let sort = sorts.into_iter().find(|(any, _)| !value.is_empty() && is_any(&tokens[target].text, any));
            return Some(sort.map_or(Sort::Fraction, |(_, sort)| sort));
        }
        match token.kind {
            Kind::Text => Some(Sort::Text),
            Kind::Number if token.text.contains(['.', 'e', 'E']) => Some(Sort::Fraction),
            Kind::Number => Some(Sort::Integer),
            _ if token.is("getdate getutcdate sysdatetime sysutcdatetime current_timestamp") => Some(Sort::Date),
            _ if token.is("(") && tokens.has(at + 1, "select") => {
                self.of(outline.scopes[outline.places[at + 1].0].items.first()?.clone(), depth)
            }
            _ if token.is("(") => self.of(inside(at), depth),
            _ if token.is("case") => {
                let results = outline.level(inside(at)).filter(|&word| tokens.has(word, "then else"));
                results.filter_map(|word| self.operand(word + 1, depth)).max()
            }
            _ if self.is_arguments(at + 1) => {
                if token.is("upper lower ltrim rtrim trim substring replace concat concat_ws left right char format") {
                    Some(Sort::Text)
                } else if token.is("iif") {
                    let first = outline.level(inside(at + 1)).find(|&comma| tokens.has(comma, ","))?;
                    self.of(first..inside(at + 1).end, depth)
                } else if token.is("coalesce isnull nullif min max sum avg abs") {
                    self.of(inside(at + 1), depth)
                } else {
                    token.is("count").then_some(Sort::Integer)
                }
            }
            _ => match dotted(tokens, at).and_then(|_| self.names.column(at, 0))?.origin {
                Origin::Stored(data_type) => sort_of(data_type?),
                Origin::Computed(expression) => self.of(expression, depth),
            },
        }
    }
}

fn sort_of(data_type: DataType) -> Option<Sort> {
    let sorts = [
        (data_type.is_integer(), Sort::Integer),
        (data_type.is_number(), Sort::Fraction),
        (data_type.is_text(), Sort::Text),
        (data_type.is_temporal(), Sort::Date),
    ];
    sorts.into_iter().find_map(|(holds, sort)| holds.then_some(sort))
}

/// Whether a type, which may have been in brackets, is one of these.
pub(super) fn is_any(name: &str, any: &str) -> bool {
    any.split(' ').any(|one| one.eq_ignore_ascii_case(name))
}

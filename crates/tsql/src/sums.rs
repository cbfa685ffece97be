//! Keeps SQLite from comparing a long `sum` as text.
//!
//! A sum with more digits than a number holds is text there, which SQLite takes for greater than every number.

use std::ops::Range;

use crate::Dialect;
use crate::token::{Kind, Token, Tokens, same, tokens};

/// A statement for SQLite, in which each sum that is compared or sorted is first made a number.
#[derive(Debug)]
pub struct Sums {
    /// Its text.
    pub text: String,
    /// Whether a sum may be text. Otherwise one may be compared under a name that a subquery or a view gives it.
    pub may_be_text: bool,
}

/// Where a token stands.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The SELECT of its query, its item in the list there, and the first token of that item.
    query: usize,
    item: usize,
    start: usize,
    /// The keyword of its clause in that query.
    clause: usize,
    /// Whether it is inside parentheses in that query.
    is_nested: bool,
    /// Whether its own clause compares, or something around it does.
    compares: bool,
    is_inside_comparison: bool,
}

impl Sums {
    /// Rewrites a statement.
    pub fn of(text: String) -> Self {
        let tokens = tokens(&text, Dialect::Sqlite);
        let (places, calls) = (places(&tokens), Vec::from_iter((0..tokens.len()).filter_map(|at| call(&tokens, at))));
        let span = |range: &Range<usize>| tokens[range.start].range.start..tokens[range.end - 1].range.end;
        let mut may_be_text = !calls.is_empty() || places.iter().all(|place| !place.compares);
        // Tokens that give way to the number which other tokens stand for.
        let mut numbers: Vec<(Range<usize>, Range<usize>)> = Vec::new();
        for call in &calls {
            let own = places[call.start];
            if own.compares || tokens.follows(call.start, "< > =") || tokens.has(call.end, "< > = ! between in") {
                numbers.push((call.clone(), call.clone()));
                continue;
            }
            let in_list = |at: usize| places[at].query == own.query && !places[at].is_nested;
            let ends = |at: usize| in_list(at) && (tokens.has(at, ", ) ;") || places[at].clause != own.clause);
            let end = (call.end..tokens.len()).find(|&at| ends(at)).unwrap_or(tokens.len());
            let alias = Some(end - 1).filter(|&at| at >= call.end && tokens.has_name(at));
            let value = own.start..alias.map_or(end, |at| at - usize::from(tokens.follows(at, "as")));
            for at in (0..tokens.len()).filter(|&at| places[at].compares) {
                let (token, clause) = (&tokens[at], places[at].clause);
                let is_alias = token.is_name() && alias.is_some_and(|alias| same(&tokens[alias].text, &token.text));
                let is_position = token.kind == Kind::Number && token.text.parse() == Ok(own.item + 1);
                let is_term = tokens.has(clause, "order")
                    && !places[at].is_nested
                    && tokens.follows(at, "by ,")
                    && (at + 1 == tokens.len() || tokens.has(at + 1, ", ) ; asc desc limit nulls"));
                // Until a query has grouped its rows, the name is a column's.
                let is_column = places[at].query == own.query && tokens.has(clause, "where on")
                    || calls.iter().any(|call| call.contains(&at));
                if is_term && (is_alias || is_position) && in_list(at) && is_plain_sum(&tokens, &value, call) {
                    numbers.push((at..at + 1, value.clone()));
                } else if is_alias && !is_column || is_term && is_position {
                    may_be_text = false;
                }
            }
        }
        numbers.sort_by_key(|(old, _)| old.start);
        let (mut new, mut done) = (String::new(), 0);
        for (old, value) in numbers.iter().map(|(old, value)| (span(old), span(value))) {
            if let Some(between) = text.get(done..old.start) {
                new += &format!("{between}({} + 0)", &text[value]);
                done = old.end;
            }
        }
        Self { text: new + &text[done..], may_be_text }
    }
}

/// Whether an item is surely a number, in a query whose ORDER BY can take an expression.
fn is_plain_sum(tokens: &[Token], item: &Range<usize>, call: &Range<usize>) -> bool {
    let has_default = tokens.has(item.start, "coalesce ifnull")
        && (call.start, call.end + 3) == (item.start + 2, item.end)
        && tokens[call.end + 1].kind == Kind::Number;
    (item == call || has_default) && !tokens.iter().any(|token| token.is("union except intersect"))
}

/// The call of `sum` that starts here, with its filter and its window.
fn call(tokens: &[Token], start: usize) -> Option<Range<usize>> {
    let after_parentheses = |open: usize| {
        let mut depth = 0_isize;
        let closes = |&at: &usize| {
            depth += isize::from(tokens.has(at, "(")) - isize::from(tokens.has(at, ")"));
            depth == 0
        };
        (open..tokens.len()).find(closes).map(|close| close + 1)
    };
    let mut end = (tokens.has(start, "sum") && tokens.has(start + 1, "(")).then(|| after_parentheses(start + 1))??;
    while tokens.has(end, "over") || tokens.has(end, "filter") && tokens.has(end + 1, "(") {
        end = after_parentheses(end + 1)?;
    }
    Some(start..end)
}

fn places(tokens: &[Token]) -> Vec<Place> {
    let (mut own, mut outer) = (Place::default(), Vec::new());
    let place = |at: usize| {
        let (token, is_first) = (&tokens[at], own.start == at);
        if token.is("select") {
            let compares = own.is_inside_comparison;
            own = Place { query: at, item: 0, start: at + 1, clause: at, is_nested: false, compares, ..own };
        } else if token.is("from join group limit set returning where on having order") {
            own.clause = at;
            own.compares = own.is_inside_comparison || token.is("where on having order");
        } else if token.is("when then") && !tokens.has(own.clause, "where on having order") {
            own.compares = own.is_inside_comparison || token.is("when");
        } else if token.is(",") && !own.is_nested {
            (own.item, own.start) = (own.item + 1, at + 1);
        } else if token.is("distinct all") && is_first {
            own.start += 1;
        }
        let place = own;
        if token.is("(") {
            outer.push(own);
            let compares = own.compares || tokens.follows(at, "min max");
            own = Place { is_nested: true, compares, is_inside_comparison: compares, ..own };
        } else if token.is(")") {
            own = outer.pop().unwrap_or(own);
        }
        place
    };
    (0..tokens.len()).map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_sums_that_are_compared_become_numbers() {
        for (text, expected) in [
            ("select sum(v) v from t where v > 0", "select sum(v) v from t where v > 0"),
            ("select sum(v) from t having sum(v) > 1", "select sum(v) from t having (sum(v) + 0) > 1"),
            ("select k, sum(v) as s from t order by s, 1", "select k, sum(v) as s from t order by (sum(v) + 0), 1"),
            (
                "select k, sum(v) over w from t order by 2",
                "select k, sum(v) over w from t order by (sum(v) over w + 0)",
            ),
            ("update u set a = (select sum(v) from t)", "update u set a = (select sum(v) from t)"),
            ("delete from u where a < (select sum(v) from t)", "delete from u where a < (select (sum(v) + 0) from t)"),
            ("select case when sum(v) then sum(v) end", "select case when (sum(v) + 0) then sum(v) end"),
            ("select * from totals", "select * from totals"),
            ("sum(1) ) , order by 1 sum(", "sum(1) ) , order by 1 sum("),
        ] {
            assert_eq!(Sums::of(text.into()).text, expected);
        }
    }

    #[test]
    fn a_sum_that_is_compared_by_name_cannot_be_text() {
        let may_be_text = |text: &str| Sums::of(text.into()).may_be_text;
        assert!(may_be_text("select s from (select k, sum(v) as s from t where s > 0) where k = 1"));
        assert!(!may_be_text("select k from (select k, sum(v) as s from t) where s > 0"));
        assert!(!may_be_text("select max(s) from (select sum(v) s from t group by k)"));
        assert!(!may_be_text("select * from totals where total > 0"));
    }
}

//! Queries and changes of rows, from T-SQL into SQLite's SQL.

use crate::session::Session;
use crate::tokens::{Token, commas, dotted, has, local, object, syntax, until};
use crate::types::Type;
use crate::{Result, store};

/// The words that end the list of a SELECT.
pub const AFTER_LIST: &str = "into from where group order union except intersect";
const TABLE_HINTS: &str = "nolock tablock tablockx holdlock updlock rowlock readpast serializable xlock";

pub fn quote(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// What follows SELECT, DISTINCT and TOP, and the count of that TOP.
pub fn after_top(select: &[Token]) -> (&[Token], Option<&Token>) {
    let list = &select[1 + usize::from(has(select, 1, "distinct"))..];
    if has(list, 0, "top") && list.len() > 1 { (&list[2..], list.get(1)) } else { (list, None) }
}

/// The value and the type of a CAST or a CONVERT that opens some tokens.
pub fn conversion(tokens: &[Token]) -> Option<(&[Token], Type)> {
    let inner = tokens.get(1)?.group()?;
    let (value, kind) = match &tokens[0] {
        word if word.is("cast") => inner.split_at(inner.iter().rposition(|token| token.is("as"))?),
        word if word.is("convert") => (commas(inner).nth(1)?, inner),
        _ => return None,
    };
    Some((value, Type::read(&kind[usize::from(has(kind, 0, "as"))..])?.0))
}

impl Session {
    /// A statement, or any part of one.
    pub fn translate(&self, tokens: &[Token]) -> Result<String> {
        match tokens.first() {
            Some(verb) if verb.is("select") => {
                let (rest, top) = after_top(tokens);
                let distinct = if has(tokens, 1, "distinct") { "DISTINCT " } else { "" };
                let limit = top.map(|count| self.words(std::slice::from_ref(count))).transpose()?;
                let limit = limit.map(|count| format!(" LIMIT {count}")).unwrap_or_default();
                Ok(format!("SELECT {distinct}{}{limit}", self.words(rest)?))
            }
            Some(verb) if verb.is("insert") => self.insert(&tokens[1 + usize::from(has(tokens, 1, "into"))..]),
            Some(verb) if verb.is("update delete") => self.change(tokens),
            _ => self.words(tokens),
        }
    }

    /// An INSERT, which without a list of columns leaves out the identity.
    fn insert(&self, tokens: &[Token]) -> Result<String> {
        let (table, rest) = object(tokens);
        let (list, source) = rest.split_at(until(rest, "values select default"));
        let mut list = self.words(list)?;
        if list.is_empty() && !has(source, 0, "default") {
            let columns = store::columns(&self.store, &table)?;
            let given = columns.iter().filter(|column| !column.is_computed && column.counter().is_none());
            list = format!("({})", given.map(|column| quote(&column.name)).collect::<Vec<_>>().join(", "));
        }
        Ok(format!("INSERT INTO {} {list} {}", quote(&table), self.translate(source)?))
    }

    /// An UPDATE or a DELETE, whose table may be the first of an inner join.
    fn change(&self, tokens: &[Token]) -> Result<String> {
        let (target, rest) = object(&tokens[1 + usize::from(has(tokens, 1, "from"))..]);
        let (sets, rest) = rest.split_at(until(rest, "from where"));
        let (from, filter) = rest.split_at(until(rest, "where"));
        let sets = &sets[until(sets, "set")..];
        let unqualified = |set: &[Token]| {
            let equals = until(set, "=");
            self.words(&set[equals.saturating_sub(1)..])
        };
        let sets = commas(sets.get(1..).unwrap_or_default()).map(unqualified).collect::<Result<Vec<_>>>()?.join(", ");
        let (from, filter) = (from.get(1..).unwrap_or_default(), self.words(filter)?);
        let (first, joins) = from.split_at(until(from, "inner join"));
        let (table, alias) = object(first);
        let alias = alias.iter().find(|token| !token.is("as")).and_then(Token::name).unwrap_or(&table);
        let is_joined = [&table, alias].iter().any(|name| name.eq_ignore_ascii_case(&target));
        let (target, table, alias) = (quote(&target), quote(&table), quote(alias));
        Ok(match (tokens[0].is("update"), from.is_empty()) {
            (true, true) => format!("UPDATE {target} SET {sets} {filter}"),
            (true, false) if !is_joined => format!("UPDATE {target} SET {sets} FROM {} {filter}", self.words(from)?),
            (true, false) if joins.is_empty() => format!("UPDATE {table} AS {alias} SET {sets} {filter}"),
            (true, false) => {
                let joins = &joins[until(joins, "join")..];
                let (other, condition) = joins.split_at(until(joins, "on"));
                let condition = self.words(condition.get(1..).ok_or_else(|| syntax(joins))?)?;
                let filter = filter.get("where".len()..).unwrap_or("1");
                let other = self.words(&other[1..])?;
                format!("UPDATE {table} AS {alias} SET {sets} FROM {other} WHERE ({condition}) AND ({filter})")
            }
            (false, true) => format!("DELETE FROM {target} {filter}"),
            (false, false) if !is_joined => {
                let rows = format!("SELECT {target}.rowid FROM {target}, {} {filter}", self.words(from)?);
                format!("DELETE FROM {target} WHERE rowid IN ({rows})")
            }
            (false, false) => {
                format!("DELETE FROM {table} WHERE rowid IN (SELECT {alias}.rowid FROM {} {filter})", self.words(from)?)
            }
        })
    }

    fn words(&self, mut tokens: &[Token]) -> Result<String> {
        let mut words: Vec<String> = Vec::new();
        while !tokens.is_empty() {
            let (word, rest) = self.word(tokens)?;
            let is_text = |word: Option<&String>| word.is_some_and(|word| word.starts_with('\''));
            words.push(match words.last() {
                Some(last) if last == "/" && word != "-" => format!("divisor({word})"),
                last if word == "+" && (is_text(last) || matches!(rest.first(), Some(Token::Text(_)))) => "||".into(),
                _ => word,
            });
            tokens = rest;
        }
        Ok(words.join(" ").trim().to_owned())
    }

    /// The first name, value, call or sign, and what follows it.
    fn word<'a>(&self, tokens: &'a [Token]) -> Result<(String, &'a [Token])> {
        let word = match &tokens[0] {
            Token::Text(text) => format!("'{}'", text.replace('\'', "''")),
            Token::Number(hex) if hex.starts_with("0x") => format!("x'{}'", &hex[2..]),
            Token::Number(digits) if digits.len() > 16 && digits.parse::<i64>().is_err() => format!("('{digits}')"),
            Token::Number(digits) => digits.clone(),
            Token::Variable(name) => self.global(name).map_or_else(|| name.clone(), |value| value.to_string()),
            Token::Group(rows) if has(rows, 0, "values") => return self.derived_table(tokens),
            Token::Group(inner) => format!("({})", self.translate(inner)?),
            Token::Word(sign) if tokens[0].name().is_none() => sign.clone(),
            _ => return self.named(tokens),
        };
        Ok((word, &tokens[1..]))
    }

    /// `(VALUES …) AS name (columns)`.
    fn derived_table<'a>(&self, tokens: &'a [Token]) -> Result<(String, &'a [Token])> {
        let rest = &tokens[1 + usize::from(has(tokens, 1, "as"))..];
        let ([alias, columns, rest @ ..], Some(rows)) = (rest, tokens[0].group()) else { return Err(syntax(rest)) };
        let (alias, columns) = (quote(alias.name().unwrap_or_default()), self.words(std::slice::from_ref(columns))?);
        Ok((format!("(WITH {alias} {columns} AS ({}) SELECT * FROM {alias}) AS {alias}", self.words(rows)?), rest))
    }

    fn named<'a>(&self, tokens: &'a [Token]) -> Result<(String, &'a [Token])> {
        if let Some((value, kind)) = conversion(tokens) {
            return Ok((format!("convert({}, '{kind}')", self.words(value)?), &tokens[2..]));
        }
        if tokens[0].is("collate") && tokens.len() > 1 {
            return Ok((String::new(), &tokens[2..]));
        }
        if let [Token::Word(function), Token::Group(inner), rest @ ..] = tokens {
            let arguments = self.translate(inner)?;
            let call = match function.to_lowercase().as_str() {
                "with" if has(inner, 0, TABLE_HINTS) => String::new(),
                "option" => String::new(),
                "object_id" => {
                    format!("(SELECT object_id FROM `sys.objects` WHERE object_id = hash_of_name({arguments}))")
                }
                "object_name" => format!("(SELECT name FROM `sys.objects` WHERE object_id = {arguments})"),
                "charindex" => {
                    let (sought, text) = inner.split_at(until(inner, ","));
                    format!("instr({}, {})", self.words(text.get(1..).unwrap_or_default())?, self.words(sought)?)
                }
                "isnull" => format!("ifnull({arguments})"),
                "len" => format!("length(rtrim({arguments}))"),
                "count_big" => format!("count({arguments})"),
                "getdate" | "getutcdate" | "sysdatetime" => "datetime()".to_owned(),
                "year" | "month" | "day" => {
                    let part = if tokens[0].is("year") { 'Y' } else { function.to_lowercase().remove(0) };
                    format!("CAST(strftime('%{part}', {arguments}) AS INT)")
                }
                _ if function.starts_with('#') => format!("{} ({arguments})", quote(function)),
                _ => format!("{function} ({arguments})"),
            };
            return Ok((call, rest));
        }
        let (parts, rest) = dotted(tokens);
        let is_schema = |name: &str| {
            name.eq_ignore_ascii_case("sys") || self.shared.state.lock().schemas.contains(&name.to_lowercase())
        };
        let name = match (&tokens[0], local(&parts)) {
            (Token::Word(word), _) if parts.len() == 1 && !word.starts_with('#') => word.clone(),
            (_, [schema, table, column @ ..]) if is_schema(schema) => {
                column.iter().fold(quote(&format!("{schema}.{table}")), |name, part| format!("{name}.{}", quote(part)))
            }
            (_, parts) => parts.iter().map(|part| quote(part)).collect::<Vec<_>>().join("."),
        };
        Ok((name, rest))
    }
}

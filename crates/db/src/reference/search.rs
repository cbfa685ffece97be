//! Asks a server about many keys in one statement, and leaves it to compare them as it would one by one.

use std::sync::OnceLock;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::Name;
use rowmill_model::components::DatabaseReference;
use rowmill_tsql::{Dialect, Markers, Sql, TableName};
use rowmill_types::{Column, DataType};

use super::spellings::Spellings;
use super::title;
use crate::convert::{row_numbers, same_values};
use crate::query::unterminated;
use crate::source::Reading;
use crate::table::find_column;
use crate::{BoundQuery, BoundRowset, Connection, Described, Interpreted, Parameter, Receiver, Rows};

/// A server plans each copy of a query by itself.
const MOST_COPIES: usize = 50;

/// Takes matches: the row of each one's key, and its columns. Those of one key come in the server's order.
pub type Take<'a> = &'a mut dyn FnMut(Vec<u32>, Rows) -> Result<()>;

pub struct Search {
    /// The tables that it reads, if that is known.
    pub tables: Option<Vec<TableName>>,
    way: Way,
}

enum Way {
    Batched(Batched),
    /// A package's keyed query that cannot stand inside another, the columns to take from it, and what runs it if it is
    /// translated.
    Single(BoundQuery, Vec<Name>, Option<Box<Mutex<Interpreted>>>),
}

struct Batched {
    dialect: Dialect,
    /// What stands after FROM, and the values of its own parameters.
    from: Sql,
    arguments: Vec<Parameter>,
    /// The reference's key columns. A package's keyed query has none: it takes the keys as its parameters.
    keys: Vec<Described>,
    /// The columns to select, each after a comma.
    list: String,
    /// Whether the keys are joined to the reference as a list. Otherwise each has its own copy of the query.
    joins: bool,
    /// Whether PostgreSQL has an index to find each key of a list by, once that has been asked.
    is_indexed: OnceLock<bool>,
    /// How keys of text are compared, unless that is left to the server.
    spellings: Option<Spellings>,
}

/// How one statement finds its keys.
#[derive(Clone, Copy)]
struct Method<'a> {
    spellings: Option<&'a Spellings>,
    /// Whether each key is taken to an index.
    probes: bool,
}

fn has_word(text: &str, words: &[&str]) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|own| words.iter().any(|word| own.eq_ignore_ascii_case(word)))
}

/// A query of the rows that meet a condition. On a plain query, that may name columns which are not selected.
pub fn narrowed(query: &str, condition: Option<&str>) -> String {
    let (query, clauses) = (unterminated(query), ["where", "group", "order", "union", "except", "intersect", "limit"]);
    match condition {
        None => query.to_owned(),
        Some(condition) if has_word(query, &clauses) => format!("SELECT * FROM ({query}\n) q WHERE {condition}"),
        Some(condition) => format!("{query}\nWHERE {condition}"),
    }
}

impl Search {
    pub fn new(
        rowset: &BoundRowset,
        settings: &DatabaseReference,
        keys: &[(Name, DataType)],
        columns: Vec<Name>,
        connection: &mut Connection,
    ) -> Result<Self> {
        let (dialect, condition) = (connection.dialect(), settings.condition.as_deref());
        let is_translated = Interpreted::is_needed(connection);
        let written_in = if is_translated { Dialect::SqlServer } else { dialect };
        let (query, keys) = match (&settings.keyed_query, rowset) {
            (Some(text), _) => {
                let parameters = keys.iter().map(|&(_, data_type)| Column::null(data_type, 1).into()).collect();
                let text = unterminated(text).to_owned();
                let query = BoundQuery { text, markers: Markers::Question, parameters };
                let last = query.statements(connection.link, written_in)?.iter().flat_map(Sql::parameters).max();
                if let Some(count) = last.map(|last| last + 1).filter(|&count| count != keys.len()) {
                    let message = format!("the keyed query has {count} parameters, and {} are mapped", keys.len());
                    return Err(Diagnostic::error(crate::codes::SQL, message).help("map an input column to each `?`"));
                }
                (query, &[][..])
            }
            (None, BoundRowset::Query(query)) => {
                (BoundQuery { text: narrowed(&query.text, condition), ..query.clone() }, keys)
            }
            (None, BoundRowset::Table(name)) => {
                let all = format!("SELECT * FROM {}", written_in.table(&connection.table(name)?.name));
                let markers = Markers::Named(Vec::new());
                (BoundQuery { text: narrowed(&all, condition), markers, parameters: Vec::new() }, keys)
            }
        };
        let tables = match (rowset, &settings.keyed_query, condition) {
            (BoundRowset::Table(_), None, None) => rowset.tables(),
            _ => rowmill_tsql::tables(&query.text),
        };
        // A join would lose the order that says which match is the first, and SQL Server nests no ordered query.
        let is_ordered = has_word(&query.text, &["order"]);
        let is_plain = tables.is_some() && !has_word(&query.text, &["with", "option", "into", "set", "declare"]);
        let nests = !is_ordered || dialect != Dialect::SqlServer || has_word(&query.text, &["top"]);
        let sql = if keys.is_empty() && !(is_plain && nests) { None } else { connection.statement(&query)? };
        let sql = match sql {
            Some(sql) => sql,
            None if keys.is_empty() => {
                let script = Interpreted::new(&query, connection)?.map(|script| Box::new(Mutex::new(script)));
                return Ok(Self { tables, way: Way::Single(query, columns, script) });
            }
            None => {
                let message = "a query that is searched for each key must be one statement";
                return Err(Diagnostic::error(crate::codes::SQL, message).help("let the lookup cache all its rows"));
            }
        };
        // The columns of a keyed query are those of the reference, unless a translation has spelt them anew.
        let described = match keys.is_empty() && !is_translated {
            true => crate::source::describe(rowset, connection)?,
            false => connection.session.describe(&sql, &query.parameters, &connection.watch)?,
        };
        let position = |name: &Name| find_column(described.iter().map(|own| &*own.name), name, &title(rowset));
        let find = |name: &Name| position(name).map(|at| &described[at]);
        let positions: Vec<usize> = keys.iter().map(|(name, _)| position(name)).collect::<Result<_>>()?;
        let spellings = Spellings::new(&query, &positions, connection)?;
        let list = columns.iter().map(|name| Ok(format!(", r.{}", dialect.quote(&find(name)?.name))));
        let (list, mut from) = (list.collect::<Result<_>>()?, Sql::new("("));
        from.append(&sql, 0).push("\n) r");
        let has_lists = matches!(dialect, Dialect::SqlServer | Dialect::PostgreSql | Dialect::Sqlite);
        let joins = has_lists && !is_ordered && !keys.is_empty();
        let mut keys: Vec<Described> = positions.iter().map(|&at| described[at].clone()).collect();
        // An ODBC driver does not name the server's own types.
        for key in keys.iter_mut().filter(|key| dialect == Dialect::PostgreSql && key.sql_type.is_none()) {
            let mut sql =
                Sql::new(format!("SELECT format_type(pg_typeof((SELECT r.{} FROM ", dialect.quote(&key.name)));
            key.sql_type = connection.texts(sql.append(&from, 0).push(" LIMIT 0)), -1)"), &query.parameters)?.pop();
        }
        let way = Way::Batched(Batched {
            dialect,
            from,
            arguments: if keys.is_empty() { Vec::new() } else { query.parameters },
            keys,
            list,
            joins,
            is_indexed: OnceLock::new(),
            spellings,
        });
        Ok(Self { tables, way })
    }

    /// Finds the matches of these rows of `keys`.
    pub fn run(&self, keys: &[Column], rows: Vec<u32>, connection: &mut Connection, take: Take) -> Result<()> {
        match &self.way {
            Way::Batched(batched) => batched.run(keys, rows, connection, take),
            Way::Single(query, fields, script) => rows.into_iter().try_for_each(|row| {
                let query = BoundQuery { parameters: values(keys, row).collect(), ..query.clone() };
                let reading = Reading {
                    rowset: BoundRowset::Query(query.clone()),
                    keys: None,
                    fields: fields.clone(),
                    bytes: 1 << 16,
                };
                reading.pick(&mut |rows| take(vec![row; rows.len], rows), |picker| match script {
                    Some(script) => script.lock().run(&query.parameters, Some(picker), connection),
                    None => connection.run(&query, Some(picker)),
                })
            }),
        }
    }
}

fn values(keys: &[Column], row: u32) -> impl Iterator<Item = Parameter> {
    keys.iter().map(move |key| key.take(&[row]).compact().into())
}

impl Batched {
    fn run(&self, keys: &[Column], mut rows: Vec<u32>, connection: &mut Connection, take: Take) -> Result<()> {
        let mut keys = keys.to_vec();
        // A NULL, or a value that the reference's column cannot hold, matches nothing.
        let mut is_lost = vec![false; keys.first().map_or(0, Column::len)];
        for (values, own) in keys.iter_mut().zip(&self.keys) {
            *values = match own.data_type {
                // Sent as Unicode, it would keep SQL Server from using the column's index.
                Some(DataType::Str { code_page, .. }) if values.data_type().is_text() => {
                    values.retyped(DataType::Str { length: DataType::UNLIMITED, code_page })
                }
                Some(to) if !(to.is_text() && values.data_type().is_text()) => {
                    same_values(values, to.uncut(), &mut is_lost)
                }
                _ => values.clone(),
            };
            rows.retain(|&row| !is_lost[row as usize] && !values.is_null(row as usize));
        }
        // Any match will do where the query has no order, and most keys are spelt as the table has them.
        if self.joins && self.spellings.as_ref().is_some_and(Spellings::is_indexed_as_spelt) {
            let mut is_found = vec![false; is_lost.len()];
            self.ask(&keys, &rows, None, connection, &mut |asked, matches| {
                asked.iter().for_each(|&row| is_found[row as usize] = true);
                take(asked, matches)
            })?;
            rows.retain(|&row| !is_found[row as usize]);
        }
        self.ask(&keys, &rows, self.spellings.as_ref(), connection, take)
    }

    /// Sends the statements for these rows of `keys`.
    fn ask(
        &self,
        keys: &[Column],
        rows: &[u32],
        spellings: Option<&Spellings>,
        connection: &mut Connection,
        take: Take,
    ) -> Result<()> {
        let width = keys.len();
        // SQL Server takes 2,100 parameters, and a list of 1,000 rows. PostgreSQL reads a table with no index for each list.
        let (parameters, listed) =
            if self.dialect == Dialect::PostgreSql { (30_000_usize, 15_000) } else { (2000, 1000) };
        let room = parameters.saturating_sub(self.arguments.len()) / width.max(1);
        for some in rows.chunks(room.clamp(1, if self.joins { listed } else { MOST_COPIES })) {
            let given = some.iter().flat_map(|&row| values(keys, row));
            let parameters: Vec<Parameter> = self.arguments.iter().cloned().chain(given).collect();
            let probes = match spellings.filter(|spellings| spellings.can_seek()) {
                _ if !self.joins => true,
                Some(spellings) => spellings.seeks(some.len(), connection)?,
                None => some.len() > 1 && self.probes(keys, spellings, &parameters, connection)?,
            };
            let method = Method { spellings, probes };
            let sql =
                if self.joins { self.joined(keys, some.len(), method) } else { self.copies(width, some.len(), method) };
            connection.session.run(&sql, &parameters, Some(&mut Matches { asked: some, take }), &connection.watch)?;
        }
        Ok(())
    }

    /// Whether to make PostgreSQL take each key to an index. It plans one list at a time, and so would rather read
    /// a whole table for each.
    fn probes(
        &self,
        keys: &[Column],
        spellings: Option<&Spellings>,
        parameters: &[Parameter],
        connection: &mut Connection,
    ) -> Result<bool> {
        if self.dialect != Dialect::PostgreSql || self.is_indexed.get().is_some() {
            return Ok(self.is_indexed.get() == Some(&true));
        }
        let mut explain = Sql::new("EXPLAIN (COSTS OFF) ");
        let two_keys = &parameters[..self.arguments.len() + 2 * keys.len()];
        let plan =
            connection.texts(explain.append(&self.joined(keys, 2, Method { spellings, probes: true }), 0), two_keys)?;
        let reads = |line: &&String| {
            line.contains(" Scan ")
                && !["Values Scan ", "Subquery Scan ", "Heap Scan "].iter().any(|step| line.contains(step))
        };
        let (scans, searches) =
            (plan.iter().filter(reads).count(), plan.iter().filter(|line| line.contains("Index Cond:")).count());
        Ok(*self.is_indexed.get_or_init(|| scans > 0 && scans == searches))
    }

    /// The reference joined to a list of `len` keys, or searched for each. The text depends on their
    /// number alone, so a server keeps its plan.
    fn joined(&self, keys: &[Column], len: usize, method: Method) -> Sql {
        let mut sql = Sql::new(format!("SELECT k.column1{} FROM (VALUES ", self.list));
        for row in 0..len {
            sql.push(&format!("{}({row}", if row > 0 { "," } else { "" }));
            for (at, (own, values)) in self.keys.iter().zip(keys).enumerate() {
                let position = self.arguments.len() + row * keys.len() + at;
                // In a list, PostgreSQL cannot see that text is to be compared as a `char` or a `citext` is.
                let is_cast = self.dialect == Dialect::PostgreSql && values.data_type().is_text();
                match own.sql_type.as_ref().filter(|_| is_cast) {
                    Some(sql_type) => sql.push(",CAST(").parameter(position).push(&format!(" AS {sql_type})")),
                    None => sql.push(",").parameter(position),
                };
            }
            sql.push(")");
        }
        sql.push(") k");
        // The others give the columns of a list these names by themselves.
        if self.dialect == Dialect::SqlServer {
            sql.push(&format!(
                " ({})",
                Vec::from_iter((0..=keys.len()).map(|at| format!("column{}", at + 1))).join(", ")
            ));
        }
        let value = |at: usize| {
            // SQLite makes a number text to meet a decimal that is kept so, but that of a list only after a plus.
            let converts = self.dialect == Dialect::Sqlite && self.keys[at].data_type.is_some_and(DataType::is_decimal);
            format!("{}k.column{}", if converts { "+" } else { "" }, at + 2)
        };
        let condition = self.condition(&value, method);
        let (before, after) = match method.probes && self.dialect == Dialect::PostgreSql {
            true => (", LATERAL (SELECT * FROM ", format!(" WHERE {condition} OFFSET 0) r")),
            false => (" JOIN ", format!(" ON {condition}")),
        };
        sql.push(before).append(&self.from, 0).push(&after);
        sql
    }

    /// That the reference's keys are the values whose SQL is given.
    fn condition(&self, value: &dyn Fn(usize) -> String, Method { spellings, probes }: Method) -> String {
        let sides = |at: usize| [format!("r.{}", self.dialect.quote(&self.keys[at].name)), value(at)];
        let exact = (0..self.keys.len()).filter(|&at| spellings.is_none_or(|spellings| !spellings.is_text(at)));
        let loose = spellings.into_iter().flat_map(|spellings| spellings.conditions(&sides, probes));
        Vec::from_iter(exact.map(|at| sides(at).join(" = ")).chain(loose)).join(" AND ")
    }

    /// A copy of the query for each of `len` keys of `width` columns.
    fn copies(&self, width: usize, len: usize, method: Method) -> Sql {
        let mut sql = Sql::default();
        for row in 0..len {
            let first = self.arguments.len() + row * width;
            sql.push(if row > 0 { " UNION ALL " } else { "" });
            sql.push(&format!("SELECT {row} AS rowmill_key{} FROM ", self.list));
            sql.append(&self.from, if self.keys.is_empty() { first } else { 0 });
            if !self.keys.is_empty() {
                let condition = self.condition(&|at| format!("\0{}\0", first + at), method);
                sql.push(" WHERE ").append(&Sql::marked(&condition), 0);
            }
        }
        sql
    }
}

/// Receives rows whose first column is a position among the keys that were asked about.
struct Matches<'a> {
    asked: &'a [u32],
    take: Take<'a>,
}

impl Receiver for Matches<'_> {
    fn begin(&mut self, _columns: &[Described]) -> Result<()> {
        Ok(())
    }

    fn take(&mut self, Rows { columns, len }: Rows) -> Result<()> {
        let Some((positions, columns)) = columns.split_first() else { return Ok(()) };
        let keys = row_numbers(positions, self.asked.len())?.into_iter().map(|at| self.asked[at as usize]);
        (self.take)(keys.collect(), Rows { columns: columns.to_vec(), len })
    }
}

//! The functions that tell of the catalog and of the session.

use rowmill_diagnostic::Result;
use rowmill_types::Printer;
use sqlparser::ast::{BinaryOperator, Expr};

use super::sources::Objects;
use super::views::NAME;
use crate::token::{Tokens, same, tokens};
use crate::translate::names::Named;
use crate::translate::value::string;
use crate::translate::{Translator, Value};
use crate::{Dialect, Filling, TableName, Target, Type};

/// A text that a translation must know.
enum Known {
    Text(String),
    Null,
    /// It has a variable, whose value is not given.
    Later,
}

impl Translator<'_> {
    /// A call such as OBJECT_ID, or with no arguments a value such as `@@SPID`. `None` if it is none of these.
    pub(in crate::translate) fn system_function(&mut self, name: &str, arguments: &[&Expr]) -> Result<Option<Value>> {
        let value = self.system_call(name, arguments)?;
        value.iter().try_for_each(|value| self.check_storable(&value.sql, &name.to_uppercase()))?;
        Ok(value)
    }

    fn system_call(&mut self, name: &str, arguments: &[&Expr]) -> Result<Option<Value>> {
        let name = name.to_lowercase();
        let other = self.settings.other_database(None);
        let (sql, ty) = match (name.as_str(), arguments) {
            ("object_id", [_] | [_, _]) | ("col_length", [_, _]) | ("ident_current", [_]) => {
                return self.of_named(&name, arguments).map(Some);
            }
            ("objectproperty", [id, property]) => {
                let Known::Text(property) = self.known(&name, property)? else {
                    return Err(self.refuse("OBJECTPROPERTY of a property that is not a constant"));
                };
                let kind = match property.to_lowercase().as_str() {
                    "isusertable" | "istable" => "U",
                    "isview" => "V",
                    "isprocedure" => "P",
                    "isforeignkey" => "F",
                    "isprimarykey" => "PK",
                    _ => return Err(self.refuse(format!("the property `{property}` of OBJECTPROPERTY"))),
                };
                (self.of_object(id, &format!("CASE tsql_row.type WHEN '{kind}' THEN 1 ELSE 0 END"))?, Type::Int)
            }
            ("object_name", [id]) => (self.of_object(id, "tsql_row.name")?, NAME),
            ("object_schema_name", [id]) => (self.of_object(id, "tsql_row.owner")?, NAME),
            ("schema_id", []) => ("1".to_owned(), Type::Int),
            ("schema_name", []) => (string("dbo"), NAME),
            ("schema_id", [schema]) => {
                let schema = self.value(schema).and_then(|schema| self.convert(schema, NAME))?;
                let (all, number) = (self.schemas(other), self.schema_number("tsql_key"));
                let rows = format!("(SELECT owner AS tsql_key FROM ({all}) o) tsql_row");
                (
                    format!("(SELECT {number} FROM {rows} WHERE lower(tsql_key) = lower(rtrim({})))", schema.sql),
                    Type::Int,
                )
            }
            ("schema_name", [id]) => {
                let id = self.value(id).and_then(|id| self.convert(id, Type::Int))?;
                let (all, number) = (self.schemas(other), self.schema_number("tsql_key"));
                (
                    format!(
                        "(SELECT tsql_key FROM (SELECT owner AS tsql_key FROM ({all}) o) tsql_row WHERE {number} = {id})"
                    ),
                    NAME,
                )
            }
            ("db_name", []) if let Some(database) = self.database_name() => (string(database), NAME),
            (_, []) => return self.of_session(&name),
            _ => return Ok(None),
        };
        Ok(Some(self.system_value(sql, ty)))
    }

    fn system_value(&self, sql: String, ty: Type) -> Value {
        match (ty, self.target) {
            (NAME, Target::PostgreSql) => Value::compound(format!("CAST({sql} AS text) COLLATE \"default\""), ty),
            _ => Value::atom(sql, ty),
        }
    }

    /// The name of the database in use, if a package or its settings give one.
    pub(super) fn database_name<'s>(&self) -> Option<&'s str>
    where
        Self: 's,
    {
        self.settings.database.as_deref().or(self.settings.own_databases.first().map(String::as_str))
    }

    /// What the target has in place of one of a session's values.
    fn of_session(&self, name: &str) -> Result<Option<Value>> {
        let (postgresql, sqlite) = match name {
            "@@spid" => ("pg_backend_pid()", Some("tsql_session()")),
            "db_name" => ("current_database()", None),
            "@@servername" => ("coalesce(host(inet_server_addr()), 'localhost')", Some("'localhost'")),
            "host_name" => ("coalesce(host(inet_client_addr()), 'localhost')", Some("'localhost'")),
            "suser_sname" | "suser_name" | "system_user" | "original_login" => ("session_user", Some("tsql_login()")),
            "current_user" | "user_name" | "user" | "session_user" => ("current_user", Some("'dbo'")),
            _ => return Ok(None),
        };
        let sql = match (self.target, sqlite) {
            (Target::PostgreSql, _) => postgresql,
            (Target::Sqlite, Some(sql)) => sql,
            (Target::Sqlite, None) => {
                return Err(self
                    .refuse("DB_NAME, where no database is named,")
                    .help("name it in `databases:` under the connection in the environment file"));
            }
        };
        Ok(Some(self.system_value(sql.to_owned(), if name == "@@spid" { Type::Int } else { NAME })))
    }

    /// A subquery for something of the object with an id, which is `tsql_row` there. Its argument may name the columns
    /// of the queries around it without their tables, so it stands where none of the catalog's are in sight.
    fn of_object(&mut self, id: &Expr, what: &str) -> Result<String> {
        let id = self.value(id).and_then(|id| self.convert(id, Type::Int))?;
        let all = self.objects(Objects::All, self.settings.other_database(None));
        let rows = format!("SELECT tsql_row.id AS tsql_key, {what} AS tsql_value FROM ({all}) tsql_row");
        Ok(format!("(SELECT tsql_value FROM ({rows}) tsql_row WHERE tsql_key = {id})"))
    }

    /// The text that constants and variables make.
    fn known(&mut self, function: &str, expr: &Expr) -> Result<Known> {
        if let Expr::BinaryOp { left, op: BinaryOperator::Plus, right } = expr {
            return Ok(match (self.known(function, left)?, self.known(function, right)?) {
                (Known::Text(left), Known::Text(right)) => Known::Text(left + &right),
                (Known::Later, _) | (_, Known::Later) => Known::Later,
                _ => Known::Null,
            });
        }
        let value = self.value(expr)?;
        self.done.uses_values |= value.slot.is_some();
        match (value.slot.map(|at| &self.frame.slots[at].value), value.constant) {
            (Some(None), _) => Ok(Known::Later),
            (Some(Some(column)), _) => Ok(Printer::DISPLAY.string(column, 0).map_or(Known::Null, Known::Text)),
            _ if value.ty == Type::Null => Ok(Known::Null),
            (None, Some(text)) if value.ty.is_text() => Ok(Known::Text(text)),
            _ => Err(self
                .refuse(format!("{} of a name that is computed", function.to_uppercase()))
                .help("put the name in a variable first")),
        }
    }

    /// A call whose arguments are names.
    fn of_named(&mut self, function: &str, arguments: &[&Expr]) -> Result<Value> {
        let ty = match function {
            "ident_current" => Type::Decimal { precision: 19, scale: 0 },
            "col_length" => Type::SmallInt,
            _ => Type::Int,
        };
        let known: Vec<Known> = arguments.iter().map(|expr| self.known(function, expr)).collect::<Result<_>>()?;
        if known.iter().any(|known| matches!(known, Known::Later)) {
            self.done.is_provisional = true;
            return Ok(Value::atom(format!("{function}(…)"), ty));
        }
        let texts = known.iter().map(|known| if let Known::Text(text) = known { Some(text.trim_end()) } else { None });
        let texts: Vec<&str> = texts.collect::<Option<_>>().unwrap_or_default();
        // A temporary table is found only in its own database.
        let is_in_sight = |name: &TableName| {
            !name.is_temporary() || name.database().or(self.database_name()).is_some_and(|own| same(own, "tempdb"))
        };
        let name = texts.first().and_then(|text| TableName::parse(text).ok());
        let sql = match (name, function, texts.get(1)) {
            (Some(name), "ident_current", _) => self.find_table(&name).and_then(|table| self.last_identity(&table))?,
            (Some(name), ..) if !is_in_sight(&name) => None,
            (Some(name), "col_length", Some(column)) => self.column_length(&name, column)?,
            (Some(name), _, kind) => Some(self.object_id(&name, kind.copied())?),
            (None, ..) => None,
        };
        Ok(Value::atom(sql.unwrap_or_else(|| format!("CAST(NULL AS {})", self.type_name(ty))), ty))
    }

    fn object_id(&mut self, name: &TableName, kind: Option<&str>) -> Result<String> {
        if name.schema().is_some_and(|schema| same(schema, "sys") || same(schema, "information_schema")) {
            return Err(self.refuse(format!("OBJECT_ID of the system's `{name}`")));
        }
        // Whether the catalog has the table decides what is asked, so the translation serves only for now.
        self.done.uses_values = true;
        let (named, kind) = (self.find_table(name)?, kind.map(str::to_uppercase));
        let kind = kind.as_deref().map(|kind| if kind == "IF" { "TF" } else { kind });
        if matches!(kind, Some("U" | "V")) || kind.is_none() && (named.table.is_some() || name.is_temporary()) {
            return Ok(self.table_id(&named, kind));
        }
        let other = if name.is_temporary() { Some("tempdb") } else { self.settings.other_database(name.database()) };
        let located = self.settings.locate(name)?;
        let place = match located.schema().filter(|schema| !same(schema, "dbo")) {
            Some(schema) => format!("lower(home) = lower({})", string(schema)),
            None => "owner = 'dbo'".to_owned(),
        };
        let (all, own) = (self.objects(Objects::All, other), string(located.table()));
        let own = if self.target == Target::Sqlite { own } else { format!("{own}::name::text") };
        let kind = kind.map(|kind| format!(" AND type = {}", string(kind))).unwrap_or_default();
        Ok(format!("(SELECT min(id) FROM ({all}) o WHERE lower(name) = lower({own}) AND {place}{kind})"))
    }

    /// The id of a table (`U`), of a view (`V`) or of either.
    fn table_id(&self, named: &Named, kind: Option<&str>) -> String {
        let is = if kind == Some("V") { "IN" } else { "NOT IN" };
        let filter =
            |column: &str, views: &str| kind.map(|_| format!(" AND {column} {is} ({views})")).unwrap_or_default();
        match self.target {
            Target::PostgreSql => format!(
                "(SELECT oid::int FROM pg_class WHERE oid = to_regclass({}) AND relkind NOT IN ('i', 'S'){})",
                string(&named.sql),
                filter("relkind", "'v', 'm'")
            ),
            Target::Sqlite => format!(
                "(SELECT tsql_number(name) FROM pragma_table_list WHERE name = {} COLLATE NOCASE{})",
                string(named.name.table()),
                filter("type", "'view'")
            ),
        }
    }

    /// The last value of a table's identity, or else its seed.
    fn last_identity(&mut self, named: &Named) -> Result<Option<String>> {
        self.done.uses_values = true;
        let mut columns = named.table.iter().flat_map(|table| &table.columns);
        let Some(column) = columns.find(|column| column.filling == Filling::Identity) else { return Ok(None) };
        if self.target == Target::Sqlite {
            // DBCC CHECKIDENT leaves a text.
            return Ok(Some(format!(
                "(SELECT coalesce(max(iif(typeof(seq) = 'text', CAST(seq AS INTEGER) + (seq LIKE '% unused'), \
                 nullif(seq, {seed} - 1))), {seed}) FROM {} WHERE name = {})",
                self.counters(&named.name),
                string(named.name.table()),
                seed = column.default.as_deref().unwrap_or("1"),
            )));
        }
        let own = format!("pg_get_serial_sequence({}, {})", string(&named.sql), string(&column.name));
        // Only the sequence itself shows a new seed that no row has taken yet.
        let readable = format!("SELECT own FROM {own} own WHERE has_sequence_privilege(own, 'SELECT')");
        Ok(Some(match self.catalog.ask(&readable)?.unwrap_or_default().pop() {
            Some(sequence) => format!("(SELECT CAST(last_value AS numeric) FROM {sequence})"),
            None => format!(
                "(SELECT CAST(coalesce(pg_sequence_last_value(seqrelid), seqstart) AS numeric) FROM pg_sequence \
                 WHERE seqrelid = {own}::regclass)"
            ),
        }))
    }

    fn column_length(&mut self, table: &TableName, column: &str) -> Result<Option<String>> {
        self.done.uses_values = true;
        let table = self.find_table(table)?.table;
        let Some(column) = table.as_ref().and_then(|table| table.columns.get(table.column(column)?)) else {
            return Ok(None);
        };
        let ty = Type::of_column(column);
        // On PostgreSQL each of the others stands for several of T-SQL's types.
        let is_exact = self.target == Target::Sqlite
            || column.tsql_type.is_some()
            || ty.is_float()
            || matches!(ty, Type::Bit | Type::Int | Type::BigInt | Type::Date | Type::Guid);
        match ty.bytes().filter(|_| is_exact) {
            Some(bytes) => Ok(Some(format!("({bytes})"))),
            None if is_only_tested_for_null(self.excerpt.text()) => Ok(Some("(1)".to_owned())),
            None => Err(self.refuse(format!("COL_LENGTH of `{}`, other than with IS NULL,", column.name))),
        }
    }
}

/// Whether IS follows each COL_LENGTH of a statement.
fn is_only_tested_for_null(statement: &str) -> bool {
    let tokens = tokens(statement, Dialect::SqlServer);
    let is_tested =
        |at: usize| (at..tokens.len()).find(|&end| tokens.has(end, ")")).is_some_and(|end| tokens.has(end + 1, "is"));
    (0..tokens.len()).filter(|&at| tokens.has(at, "col_length")).all(is_tested)
}

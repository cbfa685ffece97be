//! A session at work for a package: runs its SQL, and finds its tables.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_tsql::{Catalog, Dialect, Settings, Sql, TableName, Target};
use rowmill_types::Printer;

use crate::sessions::{is_guarded, not_asked};
use crate::table::position;
use crate::{BoundQuery, Described, Interpreted, Link, Parameter, Receiver, Reply, Rows, Session, Table, Watch, codes};

/// A session, and what is known of the task that has it.
pub struct Connection<'a> {
    /// The connection that the task named.
    pub link: &'a Link,
    /// The session.
    pub session: &'a mut dyn Session,
    /// What its calls are given.
    pub watch: Watch,
}

impl<'a> Connection<'a> {
    /// Puts a leased session to work.
    pub fn new(link: &'a Link, session: &'a mut dyn Session, mut watch: Watch) -> Self {
        if let Some(sql) = session.blockers() {
            let server = link.server.clone();
            let ask = move || {
                let watch = Watch::brief();
                texts(&mut *server.connect(&watch).ok()?, &sql, &[], &watch).ok().filter(|holders| !holders.is_empty())
            };
            // The wait may be inside a driver's runtime, which cannot hold another.
            let on_own_thread = move || std::thread::scope(|scope| scope.spawn(&ask).join().ok()?);
            watch.blocker = Some(std::sync::Arc::new(move || Some(on_own_thread()?.join(" and "))));
        }
        Self { link, session, watch }
    }

    /// The SQL that the server speaks.
    pub fn dialect(&self) -> Dialect {
        self.session.dialect()
    }

    /// Runs a statement of our own that gives no rows.
    pub fn execute(&mut self, sql: impl Into<String>) -> Result<Reply> {
        self.session.run(&Sql::new(sql), &[], None, &self.watch)
    }

    /// The first column of a query of our own, as text.
    pub fn texts(&mut self, sql: &Sql, parameters: &[Parameter]) -> Result<Vec<String>> {
        texts(self.session, sql, parameters, &self.watch)
    }

    /// The small result of a query of our own.
    pub fn rows(&mut self, sql: &Sql, parameters: &[Parameter]) -> Result<Vec<Rows>> {
        let mut batches = Vec::new();
        self.session.run(sql, parameters, Some(&mut batches), &self.watch).map(|_| batches)
    }

    /// The settings by which a package's names are read, if they are T-SQL's and the server is another.
    fn naming(&mut self) -> Option<&Settings> {
        let link = self.link;
        Target::of(self.dialect()).filter(|_| link.settings.speaks_tsql)?;
        Some(self.session.tsql_state().and_then(|state| state.settings()).unwrap_or(&link.porting.settings))
    }

    /// The name under which the server has what a package calls `name`.
    pub(crate) fn locate(&mut self, name: &TableName) -> Result<TableName> {
        self.naming().map_or_else(|| Ok(name.clone()), |settings| settings.locate(name))
    }

    /// A table, if it is there.
    pub fn find_table(&mut self, name: &TableName) -> Result<Option<Table>> {
        let name = self.locate(name)?;
        self.session.table(&name, &self.watch)
    }

    /// A table that is needed. With `--create-tables` it is made if a package records its columns.
    pub fn table(&mut self, name: &TableName) -> Result<Table> {
        self.provide(name)?;
        let (link, located) = (self.link, self.locate(name)?);
        self.find_table(name)?
            .ok_or_else(|| link.missing(&located, self.naming().and_then(|settings| settings.other_database_of(name))))
    }

    /// With `--create-tables`, makes a table that is missing, and says whether it has.
    pub(crate) fn provide(&mut self, name: &TableName) -> Result<bool> {
        self.link.recorded().map_or(Ok(false), |recorded| recorded.provide(name, self))
    }

    /// The statements of SQL that is not translated. With `--create-tables`, the tables that they need are there
    /// afterwards.
    pub fn statements(&mut self, query: &BoundQuery) -> Result<Vec<Sql>> {
        let needed = self.link.recorded().and_then(|_| rowmill_tsql::tables(&query.text));
        needed.iter().flatten().try_for_each(|name| self.provide(name).map(drop))?;
        query.statements(self.link, self.dialect())
    }

    /// The server's text for a package's SQL, if that is one statement there.
    pub fn statement(&mut self, query: &BoundQuery) -> Result<Option<Sql>> {
        match Interpreted::new(query, self)? {
            Some(mut script) => script.plain(&query.parameters, self),
            None => Ok(<[Sql; 1]>::try_from(self.statements(query)?).ok().map(|[only]| only)),
        }
    }

    /// The columns that a package's query would give. Of several statements, the last is taken to give them.
    pub fn describe(&mut self, query: &BoundQuery) -> Result<Vec<Described>> {
        if let Some(mut script) = Interpreted::new(query, self)? {
            return script.describe(&query.parameters, self);
        }
        // Some ODBC drivers describe a statement by running it.
        if self.link.is_of_report() && !is_guarded(self.dialect()) && !self.link.only_reads(&query.text, true) {
            return Err(not_asked());
        }
        let Some(last) = self.statements(query)?.pop() else { return Ok(Vec::new()) };
        query.check(&last)?;
        self.session.describe(&last, &query.parameters, &self.watch)
    }

    /// Runs a package's SQL. The first result that any of its statements gives goes to `receiver`.
    pub fn run(&mut self, query: &BoundQuery, receiver: Option<&mut dyn Receiver>) -> Result<Reply> {
        if let Some(mut script) = Interpreted::new(query, self)? {
            let reply = script.run(&query.parameters, receiver, self)?;
            return Ok(Reply { messages: script.printed, ..reply });
        }
        self.run_through(query, receiver, |connection, sql, receiver| {
            connection.session.run(sql, &query.parameters, receiver, &connection.watch)
        })
    }

    /// The same for SQL that is not translated, where `send` runs each statement.
    pub fn run_through(
        &mut self,
        query: &BoundQuery,
        receiver: Option<&mut dyn Receiver>,
        mut send: impl FnMut(&mut Self, &Sql, Option<&mut dyn Receiver>) -> Result<Reply>,
    ) -> Result<Reply> {
        let (mut first, mut all) = (receiver.map(|receiver| First { receiver, has_begun: false }), Reply::default());
        for sql in self.statements(query)? {
            query.check(&sql)?;
            let receiver = first.as_mut().filter(|first| !first.has_begun || first.takes_every_result());
            let receiver = receiver.map(|first| first as &mut dyn Receiver);
            let reply = send(self, &sql, receiver)?;
            all.affected = reply.affected.map(|rows| rows + all.affected.unwrap_or(0)).or(all.affected);
            all.outputs = if reply.outputs.is_empty() { all.outputs } else { reply.outputs };
            all.messages.extend(reply.messages);
        }
        Ok(all)
    }

    /// The names of the session's temporary tables, on PostgreSQL or SQLite.
    pub(crate) fn temporary_tables(&mut self) -> Result<Vec<String>> {
        let all = match self.dialect() {
            Dialect::Sqlite => {
                "SELECT name FROM temp.sqlite_master WHERE type IN ('table', 'view') AND name <> 'sqlite_sequence'"
            }
            _ => {
                "SELECT relname::text FROM pg_catalog.pg_class \
                 WHERE relnamespace = pg_catalog.pg_my_temp_schema() AND relkind IN ('r', 'p', 'v')"
            }
        };
        self.texts(&Sql::new(all), &[])
    }

    /// Something that would be gone with the session. SQL Server is asked only about the temporary tables in `named`.
    pub fn held(&mut self, named: &[String]) -> Result<Option<String>> {
        if !self.link.is_transacted() && self.session.in_transaction(&self.watch)? {
            return Ok(Some("the open transaction".to_owned()));
        }
        let table = match self.dialect() {
            Dialect::Sqlite | Dialect::PostgreSql => self.temporary_tables()?.pop(),
            _ => {
                let find = |name: &String| self.find_table(&TableName(vec![name.clone()])).transpose();
                named.iter().find_map(find).transpose()?.map(|table| table.name.table().to_owned())
            }
        };
        Ok(table.map(|table| format!("the temporary table `{table}`")))
    }
}

impl Catalog for Connection<'_> {
    fn table(&mut self, name: &TableName) -> Result<Option<std::sync::Arc<Table>>> {
        Ok(self.session.table(name, &self.watch)?.map(Into::into))
    }

    fn collations(&mut self) -> Result<rowmill_tsql::collation::Collations> {
        self.find_collations()
    }

    fn is_complete(&self) -> bool {
        true
    }

    fn procedures(&mut self) -> Vec<TableName> {
        crate::interpreter::Known(self.link).names()
    }

    fn ask(&mut self, query: &str) -> Result<Option<Vec<String>>> {
        self.texts(&Sql::new(query), &[]).map(Some)
    }

    fn routine(&mut self, name: &TableName) -> Result<Option<rowmill_tsql::Routine>> {
        match self.dialect() {
            Dialect::PostgreSql => crate::servers::routine(self.session, name, &self.watch),
            _ => Ok(None),
        }
    }

    fn schema(&mut self, name: &str) -> Result<Option<String>> {
        let all = match self.dialect() {
            Dialect::PostgreSql => "SELECT nspname::text FROM pg_catalog.pg_namespace",
            Dialect::Sqlite => "SELECT name FROM pragma_database_list",
            Dialect::SqlServer => "SELECT name FROM sys.schemas",
            _ => return Ok(None),
        };
        let mut schemas = self.texts(&Sql::new(all), &[])?;
        Ok(position(schemas.iter().map(String::as_str), name).map(|at| schemas.swap_remove(at)))
    }
}

impl Link {
    /// The error for a table that is not there. `database` is the one that its schema stands for, if any.
    pub fn missing(&self, table: &TableName, database: Option<&str>) -> Diagnostic {
        let message = format!("there is no table `{table}` in {}", self.identity);
        let help = match self.recorded() {
            Some(_) => "check its name, or create it: no package records its columns",
            None => "check its name, create it, or run with --create-tables",
        };
        let Some(database) = database else { return Diagnostic::error(codes::MISSING_TABLE, message).help(help) };
        Diagnostic::error(codes::MISSING_TABLE, format!("{message}, where the database `{database}` is a schema")).help(
            format!(
                "if the target is that database itself, put `databases: [{database}]` under the connection in the \
                 environment file; otherwise {help}"
            ),
        )
    }
}

/// The first column of a query's rows, as text.
fn texts(session: &mut dyn Session, sql: &Sql, parameters: &[Parameter], watch: &Watch) -> Result<Vec<String>> {
    let mut batches: Vec<Rows> = Vec::new();
    session.run(sql, parameters, Some(&mut batches), watch)?;
    let columns = batches.iter().filter_map(|rows| rows.columns.first());
    Ok(columns.flat_map(|column| (0..column.len()).filter_map(|row| Printer::DISPLAY.string(column, row))).collect())
}

/// Keeps a small result as it comes.
impl Receiver for Vec<Rows> {
    fn begin(&mut self, _columns: &[Described]) -> Result<()> {
        Ok(())
    }

    fn take(&mut self, rows: Rows) -> Result<()> {
        self.push(rows);
        Ok(())
    }
}

/// Notes whether a receiver has had its result.
pub(crate) struct First<'a> {
    pub receiver: &'a mut dyn Receiver,
    pub has_begun: bool,
}

impl Receiver for First<'_> {
    fn batch_bytes(&self) -> usize {
        self.receiver.batch_bytes()
    }

    fn takes_every_result(&self) -> bool {
        self.receiver.takes_every_result()
    }

    fn begin(&mut self, columns: &[Described]) -> Result<()> {
        self.has_begun = !columns.is_empty();
        if self.has_begun { self.receiver.begin(columns) } else { Ok(()) }
    }

    fn take(&mut self, rows: Rows) -> Result<()> {
        self.receiver.take(rows)
    }
}

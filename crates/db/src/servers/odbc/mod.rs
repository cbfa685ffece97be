//! Any other server, through its ODBC driver and a driver manager that is built in.

mod buffer;
mod catalog;
mod connection;
mod errors;
mod read;
mod statement;
mod target;
mod transaction;
mod types;
mod write;

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, channel};
use std::time::Instant;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::connections::Database;
use rowmill_tsql::{Dialect, Sql, TableName};

use self::connection::Connection;
use self::read::Decoder;
use self::statement::Statement;
use self::target::Target;
use self::transaction::Transaction;
use super::postgres;
use crate::{Described, Load, Parameter, Receiver, Refusal, Reply, Rows, Server, Session, Step, Table, Watch};

/// The data source that a connection's settings name, if they name one.
pub fn server(settings: &Database) -> Result<Option<Arc<dyn Server>>> {
    Ok(Target::read(settings)?.map(|target| Arc::new(target) as Arc<dyn Server>))
}

impl Server for Target {
    fn identity(&self) -> String {
        self.identity()
    }

    fn secrets(&self) -> Vec<String> {
        self.secrets()
    }

    fn connect(&self, watch: &Watch) -> Result<Box<dyn Session>> {
        let text = self.connection_string();
        let connection = Arc::new(Pending::start(move || Connection::open(&text)).wait(watch)??);
        let dialect = dialect(&connection.product()?);
        let mut session =
            Odbc { connection, dialect, transaction: Transaction::None, process: None, tsql: Default::default() };
        if dialect == Dialect::PostgreSql {
            // Its driver drops the offset from an instant.
            let settings = session.ask("SELECT pg_backend_pid(), set_config('TimeZone', 'UTC', false)", &[], watch)?;
            session.process = settings.iter().flatten().next().and_then(|process| process.parse().ok());
        } else if dialect == Dialect::MySql {
            session.execute("SET character_set_results = utf8mb4", watch)?;
        }
        Ok(Box::new(session))
    }
}

/// A login or a commit. ODBC cannot cancel those, so each has a thread, which is left behind if the wait must end.
struct Pending<T>(mpsc::Receiver<T>);

impl<T: Send + 'static> Pending<T> {
    fn start(call: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = channel();
        std::thread::spawn(move || drop(sender.send(call())));
        Self(receiver)
    }

    fn wait(&self, watch: &Watch) -> Result<T> {
        let start = Instant::now();
        loop {
            match self.0.recv_timeout(Watch::POLL) {
                Ok(answer) => return Ok(answer),
                Err(RecvTimeoutError::Timeout) => watch.waited(start.elapsed())?,
                Err(RecvTimeoutError::Disconnected) => return Err(Diagnostic::internal("an ODBC call gave no answer")),
            }
        }
    }
}

fn dialect(product: &str) -> Dialect {
    match product.to_ascii_lowercase() {
        // Sybase's server once had the same name, without the maker's.
        name if name.contains("microsoft sql server") => Dialect::SqlServer,
        name if name.contains("postgresql") => Dialect::PostgreSql,
        name if name.contains("sqlite") => Dialect::Sqlite,
        name if name.contains("mysql") || name.contains("mariadb") => Dialect::MySql,
        _ => Dialect::Standard,
    }
}

fn render(sql: &Sql) -> String {
    sql.render(|_| "?".to_owned())
}

struct Odbc {
    connection: Arc<Connection>,
    dialect: Dialect,
    transaction: Transaction,
    /// PostgreSQL's number for the session.
    process: Option<i32>,
    tsql: crate::SessionState,
}

impl Odbc {
    fn execute(&self, text: &str, watch: &Watch) -> Result<()> {
        Statement::new(&self.connection, watch)?.execute(text)
    }

    fn described(&self, statement: &mut Statement) -> Result<Vec<Described>> {
        Ok(statement.describe()?.iter().map(|column| column.described(self.dialect)).collect())
    }
}

/// The values of a statement's output parameters, in their order.
fn outputs(statement: &Statement, sql: &Sql, parameters: &[Parameter]) -> Result<Vec<rowmill_types::Column>> {
    let output = |(position, parameter): (usize, &Parameter)| {
        let Some((_, argument)) =
            sql.parameters().zip(statement.arguments()).filter(|marker| marker.0 == position).last()
        else {
            return Ok(parameter.value.clone());
        };
        let name = format!("of the output parameter {}", position + 1);
        let column = Described { name, data_type: Some(parameter.value.data_type()), sql_type: None };
        let mut decoder = Decoder::new(&column, argument.values.form);
        decoder.extend(&argument.values, 1).map(|()| decoder.finish())
    };
    parameters.iter().enumerate().filter(|(_, parameter)| parameter.is_output).map(output).collect()
}

impl Session for Odbc {
    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn describe(&mut self, sql: &Sql, parameters: &[Parameter], watch: &Watch) -> Result<Vec<Described>> {
        let mut statement = self.bound(sql, parameters, watch)?;
        statement.prepare(&render(sql))?;
        self.described(&mut statement)
    }

    fn run(
        &mut self,
        sql: &Sql,
        parameters: &[Parameter],
        mut receiver: Option<&mut dyn Receiver>,
        watch: &Watch,
    ) -> Result<Reply> {
        let (mut statement, text, mut affected) = (self.bound(sql, parameters, watch)?, render(sql), None);
        statement.execute(&text)?;
        loop {
            let columns = self.described(&mut statement)?;
            match receiver.take_if(|_| !columns.is_empty()) {
                Some(receiver) => read::read(&mut statement, &columns, self.dialect, receiver)?,
                None if columns.is_empty() => affected = statement.affected().or(affected),
                // An error may still be among the rows.
                None => drop(statement.fetch_rows(|_| Ok(true))?),
            }
            if !statement.next_result()? {
                break;
            }
        }
        let reply = Reply {
            affected,
            outputs: outputs(&statement, sql, parameters)?,
            messages: std::mem::take(&mut statement.messages),
        };
        drop(statement);
        self.transaction = self.transaction.after(&text);
        Ok(reply)
    }

    fn run_each(&mut self, sql: &Sql, parameters: &Rows, watch: &Watch) -> Result<(), Refusal> {
        self.repeat(sql, parameters, watch)
    }

    fn table(&mut self, name: &TableName, watch: &Watch) -> Result<Option<Table>> {
        self.look_up(name, watch)
    }

    fn load(
        &mut self,
        load: &Load,
        rows: &mut dyn Iterator<Item = Result<Rows>>,
        watch: &Watch,
    ) -> Result<(), Refusal> {
        self.insert(load, rows, watch)
    }

    fn transact(&mut self, step: Step, watch: &Watch) -> Result<()> {
        self.step(step, watch)
    }

    fn tsql_state(&mut self) -> Option<&mut crate::SessionState> {
        Some(&mut self.tsql)
    }

    fn in_transaction(&mut self, watch: &Watch) -> Result<bool> {
        // A batch of T-SQL may begin or end one anywhere.
        if self.dialect == Dialect::SqlServer && !matches!(self.transaction, Transaction::Ours(_)) {
            let is_open = !self.ask("SELECT 1 WHERE @@TRANCOUNT > 0", &[], watch)?.is_empty();
            self.transaction = if is_open { Transaction::Written } else { Transaction::None };
        }
        Ok(self.transaction != Transaction::None)
    }

    fn blockers(&self) -> Option<Sql> {
        self.process.map(postgres::blockers)
    }
}

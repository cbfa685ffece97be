//! A session on a fresh database, with short ways to use it.

use rowmill_db::{Load, Parameter, Refusal, Reply, Rows, Session, Step, Table, Watch};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::components::FastLoad;
use rowmill_test_databases::{Answer, BackEnd, TestDatabase, must};
use rowmill_tsql::{Dialect, Sql, TableName};
use rowmill_types::{Cast, Column, Conventions, DataType, Fault, NullBuffer, Texts};

/// What stands for NULL among values that are given as text.
pub const NULL: &str = "(null)";

pub struct Subject {
    pub session: Box<dyn Session>,
    pub database: TestDatabase,
    pub dialect: Dialect,
    pub watch: Watch,
}

/// A statement in which each `?` is the next parameter.
pub fn sql(text: &str) -> Sql {
    let mut parts = text.split('?');
    let mut sql = Sql::new(parts.next().unwrap_or_default());
    for (position, part) in parts.enumerate() {
        sql.parameter(position).push(part);
    }
    sql
}

/// A column of the values that these texts spell.
#[track_caller]
pub fn column<S: AsRef<str>>(data_type: DataType, values: impl IntoIterator<Item = S>) -> Column {
    let values: Vec<S> = values.into_iter().collect();
    let valid: NullBuffer = values.iter().map(|value| value.as_ref() != NULL).collect();
    let texts: Texts = values.iter().map(|value| if value.as_ref() == NULL { "" } else { value.as_ref() }).collect();
    let texts = Column::new(DataType::STRING, texts).with_nulls(Some(valid));
    let cast = Cast::new(data_type, Conventions::CONVENTIONAL).apply(&texts);
    must(cast.clean().map_err(|failure| failure.diagnostic("a test")))
}

pub fn numbers(values: impl IntoIterator<Item = i64>) -> Column {
    Column::new(DataType::I4, values.into_iter().collect::<Vec<_>>())
}

pub fn rows<const N: usize>(columns: [Column; N]) -> Rows {
    Rows { len: columns[0].len(), columns: columns.into() }
}

#[track_caller]
pub fn taken(result: Result<(), Refusal>) {
    must(result.map_err(|refusal| refusal.problem));
}

/// Checks that a row was refused, and that it is this one if the server says which.
#[track_caller]
pub fn assert_refused(result: Result<(), Refusal>, row: u64) -> Refusal {
    let refusal = result.expect_err("the row is refused");
    assert_eq!(refusal.problem.code, rowmill_db::codes::REFUSED_ROW, "{}", refusal.problem);
    assert!(refusal.row.is_none_or(|found| found == row), "row {:?} is blamed, not {row}", refusal.row);
    refusal
}

impl Subject {
    pub fn new(back_end: BackEnd) -> Self {
        let database = TestDatabase::new(back_end);
        Self { session: database.connect(), database, dialect: back_end.dialect(), watch: Watch::default() }
    }

    pub fn try_run(&mut self, text: &str, parameters: &[Column]) -> Result<Reply> {
        let parameters: Vec<Parameter> = parameters.iter().cloned().map(Parameter::from).collect();
        self.session.run(&sql(text), &parameters, None, &self.watch)
    }

    #[track_caller]
    pub fn run(&mut self, text: &str) -> Reply {
        must(self.try_run(text, &[]))
    }

    #[track_caller]
    pub fn error(&mut self, text: &str) -> Diagnostic {
        self.try_run(text, &[]).expect_err(text)
    }

    #[track_caller]
    pub fn query(&mut self, text: &str, parameters: &[Column]) -> Answer {
        let parameters: Vec<Parameter> = parameters.iter().cloned().map(Parameter::from).collect();
        let mut answer = Answer::default();
        must(self.session.run(&sql(text), &parameters, Some(&mut answer), &self.watch));
        answer
    }

    #[track_caller]
    pub fn lines(&mut self, text: &str) -> Vec<String> {
        self.query(text, &[]).lines()
    }

    #[track_caller]
    pub fn step(&mut self, step: Step) {
        must(self.session.transact(step, &self.watch));
    }

    #[track_caller]
    pub fn in_transaction(&mut self) -> bool {
        must(self.session.in_transaction(&self.watch))
    }

    #[track_caller]
    pub fn find(&mut self, name: &str) -> Option<Table> {
        must(self.session.table(&must(TableName::parse(name)), &self.watch))
    }

    #[track_caller]
    pub fn table(&mut self, name: &str) -> Table {
        self.find(name).expect(name)
    }

    /// Does some work in a transaction, which is committed if it succeeds and else rolled back.
    pub fn atomically(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Refusal>) -> Result<(), Refusal> {
        self.step(Step::Begin(None));
        let result = work(self);
        self.step(if result.is_ok() { Step::Commit } else { Step::Rollback });
        result
    }

    /// Loads these columns of a table, inside the open transaction. The values are first cast to the columns' types.
    pub fn load_with(
        &mut self,
        table: &str,
        columns: &[usize],
        settings: &FastLoad,
        batches: impl IntoIterator<Item = Result<Rows>>,
    ) -> Result<(), Refusal> {
        let table = &self.table(table);
        let suit = |(column, &at): (&Column, &usize)| {
            let to = table.columns[at].data_type.unwrap_or(column.data_type());
            let mut cast = Cast::new(to, Conventions::SSIS).apply(column);
            cast.failures.retain(|failure| !matches!(failure.fault, Fault::FractionCut(_)));
            must(cast.clean().map_err(|failure| failure.diagnostic(&table.columns[at].sql_type)))
        };
        let suited = |rows: Rows| Rows { columns: rows.columns.iter().zip(columns).map(suit).collect(), ..rows };
        let mut batches = batches.into_iter().map(|rows| rows.map(suited));
        self.session.load(&Load { table, columns, settings }, &mut batches, &self.watch)
    }

    /// Loads the first columns of a table, in a transaction of its own.
    pub fn load(&mut self, table: &str, rows: Rows) -> Result<(), Refusal> {
        let columns: Vec<usize> = (0..rows.columns.len()).collect();
        self.atomically(|db| db.load_with(table, &columns, &checking(), [Ok(rows)]))
    }

    /// Runs a statement for each row, in a transaction of its own.
    pub fn run_each(&mut self, text: &str, rows: Rows) -> Result<(), Refusal> {
        self.atomically(|db| db.session.run_each(&sql(text), &rows, &db.watch))
    }

    /// The declaration of a primary key that counts by itself.
    pub fn identity(&self) -> &'static str {
        match self.dialect {
            Dialect::Sqlite => "INTEGER PRIMARY KEY AUTOINCREMENT",
            Dialect::SqlServer => "INT IDENTITY PRIMARY KEY",
            _ => "INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
        }
    }

    /// The declaration of a whole number that is computed.
    pub fn computed(&self, expression: &str) -> String {
        match self.dialect {
            Dialect::SqlServer => format!("AS ({expression})"),
            _ => format!("INT GENERATED ALWAYS AS ({expression}) STORED"),
        }
    }
}

/// The settings of a load that checks constraints.
pub fn checking() -> FastLoad {
    let mut settings = FastLoad::default();
    settings.options.check_constraints = true;
    settings
}

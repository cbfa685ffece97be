//! Describing and running statements.

use rowmill_db::{Described, Parameter, Receiver, Rows, codes};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_test_databases::{must, server};
use rowmill_tsql::{Dialect, Sql};
use rowmill_types::{Column, DataType};

use crate::subject::{NULL, Subject, assert_refused, column, numbers, rows, sql, taken};

crate::tests!(
    speaks_its_dialect,
    identity_has_no_secret,
    describes_without_running,
    an_empty_result_has_columns,
    counts_changed_rows,
    a_parameter_may_have_several_markers,
    text_takes_the_type_of_its_place,
    a_value_is_never_sql,
    a_nul_cuts_off_no_condition,
    errors_have_codes,
    an_error_after_the_first_rows_is_returned,
    rows_come_in_batches,
    a_receiver_can_stop_a_query,
    runs_each_row_in_order,
    a_refused_row_ends_run_each,
    a_faulty_statement_is_not_a_refused_row,
);

fn towns(db: &mut Subject) {
    db.run("create table towns (id int primary key, name varchar(20), area decimal(9,2), founded date)");
    db.run("insert into towns values (1, 'Oslo', 454.12, '1048-01-01'), (2, 'Bergen', 465.3, null)");
}

fn speaks_its_dialect(db: &mut Subject) {
    assert_eq!(db.session.dialect(), db.dialect);
    assert_eq!(db.lines("select 1, 'a', null"), ["1|a|NULL"]);
}

fn identity_has_no_secret(db: &mut Subject) {
    let (one, other) = (must(server(db.database.target())), must(server(db.database.target())));
    assert_eq!(one.identity(), other.identity());
    assert!(!one.is_absent());
    assert_eq!(one.secrets().is_empty(), db.dialect == Dialect::Sqlite);
    assert!(one.secrets().iter().all(|secret| !one.identity().contains(secret)));
    let elsewhere = Subject::new(db.database.back_end());
    assert_ne!(one.identity(), must(server(elsewhere.database.target())).identity());
}

fn describes_without_running(db: &mut Subject) {
    towns(db);
    let parameters = [Parameter::from(numbers([1]))];
    let query = sql("select id, name as town, area, founded from towns where id = ?");
    let columns = must(db.session.describe(&query, &parameters, &db.watch));
    assert_eq!(columns.iter().map(|column| &column.name).collect::<Vec<_>>(), ["id", "town", "area", "founded"]);
    let types: Vec<DataType> = columns.iter().filter_map(|column| column.data_type).collect();
    assert_eq!((types[0], types[1].length(), types[3]), (DataType::I4, Some(20), DataType::DbDate));
    assert_eq!(types[2], DataType::Numeric { precision: 9, scale: 2 });
    assert_eq!(must(db.session.describe(&sql("delete from towns"), &[], &db.watch)), []);
    assert_eq!(db.lines("select count(*) from towns"), ["2"]);
    let missing = db.session.describe(&sql("select * from cities"), &[], &db.watch);
    assert_eq!(missing.expect_err("no such table").code, codes::MISSING_TABLE);
}

fn an_empty_result_has_columns(db: &mut Subject) {
    towns(db);
    let answer = db.query("select id, name from towns where id = 3", &[]);
    assert_eq!((answer.columns.len(), answer.lines().len()), (2, 0));
}

fn counts_changed_rows(db: &mut Subject) {
    towns(db);
    assert_eq!(db.run("update towns set area = 1").affected, Some(2));
    assert_eq!(db.run("delete from towns where id = 3").affected, Some(0));
    assert_eq!(db.run("insert into towns (id) values (3)").affected, Some(1));
    assert_eq!(db.run("create table other (id int)").affected.unwrap_or(0), 0);
}

fn a_parameter_may_have_several_markers(db: &mut Subject) {
    towns(db);
    let mut statement = Sql::new("update towns set name = ");
    statement.parameter(1).push(" where id >= ").parameter(0).push(" and id <= ").parameter(0);
    let parameters = [numbers([2]).into(), Column::text("Bodo").into()];
    must(db.session.run(&statement, &parameters, None, &db.watch));
    assert_eq!(db.lines("select name from towns order by id"), ["Oslo", "Bodo"]);
}

fn text_takes_the_type_of_its_place(db: &mut Subject) {
    towns(db);
    let values = ["1", "454.12", "1048-01-01"].map(Column::text);
    assert_eq!(db.query("select name from towns where id = ? and area = ? and founded = ?", &values).lines(), ["Oslo"]);
    let values = [Column::text("3"), Column::null(DataType::STRING, 1), Column::text("2027-01-02")];
    must(db.try_run("insert into towns (id, area, founded) values (?, ?, ?)", &values));
    assert_eq!(db.lines("select area, founded from towns where id = 3"), ["NULL|2027-01-02"]);
}

fn a_value_is_never_sql(db: &mut Subject) {
    towns(db);
    for name in ["O'Neill", "a\\", "?", "$1", "{d '2027-01-02'}", "-- ;"] {
        must(db.try_run("update towns set name = ? where id = 1", &[Column::text(name)]));
        assert_eq!(db.lines("select name from towns order by id"), [name, "Bergen"]);
    }
}

fn errors_have_codes(db: &mut Subject) {
    towns(db);
    db.run("create table streets (town int not null references towns (id), length int check (length > 0))");
    for (statement, code, word) in [
        ("select * from cities", codes::MISSING_TABLE, "cities"),
        ("select height from towns", codes::CHANGED_COLUMN, "height"),
        ("select from where", codes::SQL, "syntax"),
        ("insert into towns (id) values (1)", codes::REFUSED_ROW, "towns"),
        ("insert into streets values (null, 1)", codes::REFUSED_ROW, "town"),
        ("insert into streets values (3, 1)", codes::REFUSED_ROW, "foreign key"),
        ("insert into streets values (1, 0)", codes::REFUSED_ROW, "check"),
    ] {
        let error = db.error(statement);
        assert_eq!(error.code, code, "{error}");
        assert!(error.message.to_lowercase().contains(word), "{error}");
    }
    assert_eq!(db.lines("select count(*) from streets"), ["0"]);
}

fn many(db: &mut Subject) {
    db.run("create table many (id int primary key, name varchar(20))");
    taken(db.load("many", rows([numbers(0..20_000), column(DataType::STRING, vec!["twenty letters long."; 20_000])])));
}

fn an_error_after_the_first_rows_is_returned(db: &mut Subject) {
    many(db);
    // Each fails at the last row alone.
    let fault = if db.dialect == Dialect::Sqlite { "abs(-9223372036854755809 - id)" } else { "1 / (19999 - id)" };
    let (query, mut counter) = (sql(&format!("select {fault} from many order by id")), Counter::default());
    assert!(db.session.run(&query, &[], Some(&mut counter), &db.watch).is_err());
    assert!(db.session.run(&query, &[], None, &db.watch).is_err());
    assert_eq!(db.lines("select count(*) from many"), ["20000"]);
}

#[derive(Default)]
struct Counter {
    sizes: Vec<usize>,
    stops: bool,
}

impl Receiver for Counter {
    fn batch_bytes(&self) -> usize {
        10_000
    }

    fn begin(&mut self, _: &[Described]) -> Result<()> {
        Ok(())
    }

    fn take(&mut self, rows: Rows) -> Result<()> {
        assert!(rows.columns.iter().all(|column| column.len() == rows.len));
        self.sizes.push(rows.len);
        if self.stops { Err(Diagnostic::error("enough", "no more")) } else { Ok(()) }
    }
}

fn rows_come_in_batches(db: &mut Subject) {
    many(db);
    let mut counter = Counter::default();
    must(db.session.run(&sql("select * from many"), &[], Some(&mut counter), &db.watch));
    assert_eq!(counter.sizes.iter().sum::<usize>(), 20_000);
    assert!((8..400).contains(&counter.sizes.len()), "{:?}", counter.sizes);
}

fn a_receiver_can_stop_a_query(db: &mut Subject) {
    many(db);
    let mut counter = Counter { stops: true, ..Counter::default() };
    let result = db.session.run(&sql("select * from many"), &[], Some(&mut counter), &db.watch);
    assert_eq!((result.expect_err("it stops").code, counter.sizes.len()), ("enough", 1));
    assert_eq!(db.lines("select count(*) from many"), ["20000"]);
}

fn runs_each_row_in_order(db: &mut Subject) {
    towns(db);
    let names = column(DataType::STRING, ["first", "Bodo", NULL, "a longer one", "last"]);
    taken(db.run_each("update towns set name = ? where id = ?", rows([names, numbers([1, 2, 2, 9, 1])])));
    assert_eq!(db.lines("select name from towns order by id"), ["last", "NULL"]);
    taken(db.run_each("update towns set area = area + 1", Rows { columns: Vec::new(), len: 3 }));
    taken(db.run_each("delete from towns where id <> ?", rows([numbers([])])));
    assert_eq!(db.lines("select area from towns order by id"), ["457.12", "468.30"]);
}

fn a_refused_row_ends_run_each(db: &mut Subject) {
    towns(db);
    let keys = numbers((10..3010).map(|key| if key == 2510 { 1 } else { key }));
    assert_refused(db.run_each("insert into towns (id) values (?)", rows([keys])), 2500);
    assert_eq!(db.lines("select count(*) from towns"), ["2"]);
}

fn a_faulty_statement_is_not_a_refused_row(db: &mut Subject) {
    let refusal = db.run_each("delete from cities where id = ?", rows([numbers([1, 2])])).expect_err("no such table");
    assert_eq!(refusal.problem.code, codes::MISSING_TABLE);
}

fn a_nul_cuts_off_no_condition(db: &mut Subject) {
    towns(db);
    // A server may refuse the statement, or read all of it.
    _ = db.try_run("delete from towns\0 where id = 3", &[]);
    assert_eq!(db.lines("select count(*) from towns"), ["2"]);
}

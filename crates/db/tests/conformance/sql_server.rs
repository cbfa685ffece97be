//! What only SQL Server has: its own types, batches, procedures, hints, and errors that end a transaction.

use rowmill_db::{Filling, Parameter, Step, codes};
use rowmill_model::components::FastLoad;
use rowmill_test_databases::must;
use rowmill_tsql::Sql;
use rowmill_types::DataType::{self, *};
use rowmill_types::{CodePage, Column};

use crate::subject::{NULL, Subject, assert_refused, checking, column, numbers, rows, sql, taken};

crate::tests!(
    types_are_read_and_loaded_as_in_ssis,
    datetimes_round_as_on_the_server,
    a_datetime_finds_its_own_row,
    a_value_that_its_column_cannot_hold_is_refused,
    a_variant_is_text,
    a_batch_gives_its_first_result_and_any_error,
    procedures_have_outputs_and_a_status,
    constraints_and_triggers_follow_the_hints,
    a_name_may_have_three_parts,
    an_error_that_ends_the_transaction_is_no_refused_row,
    an_unbalanced_transaction_is_not_committed,
    knows_a_columnstore,
);

/// The tests that the stand-in cannot run.
pub const BEYOND_THE_STAND_IN: &[crate::Test] = &[
    ("sql_server::a_doomed_transaction_is_not_committed", a_doomed_transaction_is_not_committed),
    ("sql_server::text_has_the_code_page_of_its_collation", text_has_the_code_page_of_its_collation),
    ("sql_server::a_row_version_is_the_servers_to_fill", a_row_version_is_the_servers_to_fill),
    ("sql_server::a_synonym_stands_for_its_table", a_synonym_stands_for_its_table),
];

fn types_are_read_and_loaded_as_in_ssis(db: &mut Subject) {
    let code_page = CodePage::WINDOWS_1252;
    for (declared, data_type, literal, value) in [
        ("smallmoney", Cy, "-214748.3648", "-214748.3648"),
        ("money", Cy, "-429496.7297", "-429496.7297"),
        ("numeric(19,2)", Numeric { precision: 19, scale: 2 }, "-1.5", "-1.5"),
        ("datetime", DbTimestamp, "'1753-01-01T23:59:59.997'", "1753-01-01 23:59:59.997"),
        ("smalldatetime", DbTimestamp, "'2079-06-06T23:59:00'", "2079-06-06 23:59:00"),
        ("time(2)", DbTime2 { scale: 2 }, "'23:59:59.99'", "23:59:59.99"),
        ("datetime2(4)", DbTimestamp2 { scale: 4 }, "'2027-01-02 03:04:05.6789'", "2027-01-02 03:04:05.6789"),
        (
            "datetimeoffset(0)",
            DbTimestampOffset { scale: 0 },
            "'2027-01-02 03:00:00 +05:45'",
            "2027-01-02 03:00:00 +05:45",
        ),
        ("char(6)", Str { length: 6, code_page }, "'Café'", "Café  "),
        ("varchar(max)", Text { code_page }, "N'5 €'", "5 €"),
        ("text", Text { code_page }, "'Café'", "Café"),
        ("nchar(3)", WStr { length: 3 }, "N'中文'", "中文 "),
        ("ntext", NText, "N'中文'", "中文"),
        ("xml", NText, "N'<a>中</a>'", "<a>中</a>"),
        ("binary(3)", Bytes { length: 3 }, "0x0102", "010200"),
        ("image", Image, "0x00FF", "00FF"),
    ] {
        db.run(&format!("create table t (id int, v {declared})"));
        db.run(&format!("insert into t values (1, {literal}), (2, null)"));
        let described = must(db.session.describe(&sql("select v from t"), &[], &db.watch));
        assert_eq!([db.table("t").columns[1].data_type, described[0].data_type], [Some(data_type); 2], "{declared}");
        taken(db.load("t", rows([numbers([3, 4]), column(data_type, [value, NULL])])));
        let found = db.query("select v from t order by id", &[]).column(0, data_type).expect(declared);
        let expected = column(data_type, [value, NULL, value, NULL]);
        (0..4).for_each(|row| assert_eq!(found.quote(row), expected.quote(row), "{declared}, row {row}"));
        db.run("drop table t");
    }
}

/// The examples of the manual's pages on the two types.
fn datetimes_round_as_on_the_server(db: &mut Subject) {
    db.run("create table t (id int, fine datetime, coarse smalldatetime)");
    let at = |times: [&str; 4]| column(DbTimestamp, times.map(|time| format!("1998-01-01 {time}")));
    let fine = at(["23:59:59.999", "23:59:59.995", "23:59:59.994", "23:59:59.991"]);
    let coarse = at(["12:35:29.998", "12:35:29.999", "12:35:30", "23:59:59"]);
    taken(db.load("t", rows([numbers(0..4), fine, coarse])));
    let expected = [
        "1998-01-02T00:00:00|1998-01-01T12:35:00",
        "1998-01-01T23:59:59.997|1998-01-01T12:36:00",
        "1998-01-01T23:59:59.993|1998-01-01T12:36:00",
        "1998-01-01T23:59:59.99|1998-01-02T00:00:00",
    ];
    assert_eq!(db.lines("select fine, coarse from t order by id"), expected);
}

fn a_datetime_finds_its_own_row(db: &mut Subject) {
    db.run("create table t (v datetime); insert into t values ('2027-01-02T10:00:00.003')");
    let value = db.query("select v from t", &[]).batches[0].columns[0].clone();
    assert_eq!(db.query("select count(*) from t where v = ?", &[value]).lines(), ["1"]);
}

fn a_value_that_its_column_cannot_hold_is_refused(db: &mut Subject) {
    for (declared, good, bad) in [
        ("datetime", "1753-01-01", "1752-12-31"),
        ("datetime", "9999-12-31 23:59:59.998", "9999-12-31 23:59:59.999"),
        ("smalldatetime", "1900-01-01", "2079-06-07"),
        ("smallmoney", "214748.3647", "214748.3648"),
    ] {
        db.run(&format!("create table t (v {declared})"));
        let refusal = assert_refused(db.load("t", rows([column(DataType::STRING, [good, bad])])), 1);
        assert!(refusal.row.is_some() && refusal.problem.message.contains(declared), "{}", refusal.problem);
        db.run("drop table t");
    }
    db.run("create table t (v float)");
    let floats = rows([Column::new(R8, vec![1.0, f64::INFINITY])]);
    assert_refused(db.load("t", floats.clone()), 1);
    assert_refused(db.run_each("insert into t values (?)", floats), 1);
}

fn a_variant_is_text(db: &mut Subject) {
    db.run("create table t (id int, v sql_variant) insert into t values (1, 7) insert into t values (2, 25e-1)");
    taken(db.load("t", rows([numbers([3, 4]), column(DataType::STRING, ["Zoë", NULL])])));
    assert_eq!(db.lines("select v from t order by id"), ["7", "2.5", "Zoë", "NULL"]);
}

fn a_batch_gives_its_first_result_and_any_error(db: &mut Subject) {
    assert_eq!(db.lines("create table #t (v int) insert into #t values (4) select v from #t select 5"), ["4"]);
    assert_eq!(db.run("print 'one' delete from #t print 'two'").messages, ["one", "two"]);
    let error = db.error("select 1 raiserror('too late', 16, 1) select 2");
    assert!(error.message.contains("too late"), "{error}");
    assert_eq!(db.lines("select count(*) from #t"), ["0"]);
}

fn procedures_have_outputs_and_a_status(db: &mut Subject) {
    db.run(
        "create procedure greet @name nvarchar(9), @words nvarchar(30) output, @net decimal(9,2) output as
         begin set @words = 'Hello, ' + @name  set @net = @net + 1  select 5  return 3 end",
    );
    let mut call = Sql::new("exec ");
    call.parameter(0)
        .push(" = greet ")
        .parameter(1)
        .push(", ")
        .parameter(2)
        .push(" output, ")
        .parameter(3)
        .push(" output");
    let output = |value| Parameter { value, is_output: true };
    let net = column(Numeric { precision: 9, scale: 2 }, ["1.25"]);
    let parameters = [output(Column::null(I4, 1)), Column::text("Zoë").into(), output(Column::text("")), output(net)];
    let reply = must(db.session.run(&call, &parameters, None, &db.watch));
    assert_eq!(reply.outputs.iter().map(|value| value.quote(0)).collect::<Vec<_>>(), ["3", "\"Hello, Zoë\"", "2.25"]);
}

fn constraints_and_triggers_follow_the_hints(db: &mut Subject) {
    db.run("create table t (id int check (id > 0)) create table seen (id int)");
    db.run("create trigger watch on t after insert as insert into seen select id from inserted");
    let load = |db: &mut Subject, key, settings: &FastLoad| {
        db.atomically(|db| db.load_with("t", &[0], settings, [Ok(rows([numbers([key])]))]))
    };
    taken(load(db, -1, &FastLoad::default()));
    assert_refused(load(db, -2, &checking()), 0);
    let mut firing = checking();
    firing.options.fire_triggers = true;
    taken(load(db, 3, &firing));
    assert_eq!(
        [db.lines("select id from t order by id"), db.lines("select id from seen")],
        [vec!["-1", "3"], vec!["3"]]
    );
}

fn a_name_may_have_three_parts(db: &mut Subject) {
    db.run("create schema stage");
    db.run("create table stage.Sales (id int primary key) create table Sales (day date)");
    let database = db.lines("select db_name()").remove(0);
    let name = format!("[{database}].[stage].[sales]");
    taken(db.load(&name, rows([numbers([1])])));
    let table = db.table(&name);
    assert_eq!((table.name.to_string(), table.unique_keys), (format!("{database}.stage.Sales"), vec![vec![0]]));
    assert_eq!(db.table(&format!("{database}..sales")).columns[0].name, "day");
    assert!(db.find("elsewhere.stage.sales").is_none());
}

fn an_error_that_ends_the_transaction_is_no_refused_row(db: &mut Subject) {
    db.run("create table t (id int)");
    db.step(Step::Begin(None));
    let texts = rows([column(DataType::STRING, ["1", "two", "3"])]);
    let refusal = db.session.run_each(&sql("insert into t values (?)"), &texts, &db.watch).expect_err("not a number");
    assert_eq!(refusal.problem.code, codes::SQL);
    assert!(["rolled back", "two"].iter().all(|words| refusal.problem.message.contains(words)), "{}", refusal.problem);
    assert!(db.session.transact(Step::Commit, &db.watch).is_err());
    // The row after the bad one was on its way already.
    assert_eq!(db.database.rows("select count(*) from t"), ["0"]);
}

fn an_unbalanced_transaction_is_not_committed(db: &mut Subject) {
    db.run("create table t (id int)");
    db.step(Step::Begin(None));
    db.run("begin tran insert into t values (1)");
    assert!(db.session.transact(Step::Commit, &db.watch).is_err());
    assert!(!db.in_transaction());
    assert_eq!(db.lines("select count(*) from t"), ["0"]);
}

fn knows_a_columnstore(db: &mut Subject) {
    db.run("create table facts (id int); create clustered columnstore index packed on facts");
    assert!(db.table("facts").is_columnstore);
}

fn a_doomed_transaction_is_not_committed(db: &mut Subject) {
    db.run("create table t (id int primary key)");
    db.step(Step::Begin(None));
    db.run("set xact_abort on insert into t values (1)");
    let caught = db.try_run("begin try insert into t values (1) end try begin catch print 'caught' end catch", &[]);
    assert!(caught.and_then(|_| db.session.transact(Step::Commit, &db.watch)).is_err());
    db.step(Step::Rollback);
    assert_eq!(db.lines("select count(*) from t"), ["0"]);
}

fn text_has_the_code_page_of_its_collation(db: &mut Subject) {
    db.run("create table t (v varchar(9) collate Cyrillic_General_CI_AS)");
    assert_eq!(db.table("t").columns[0].data_type.and_then(DataType::code_page).map(CodePage::number), Some(1251));
    taken(db.load("t", rows([Column::text("Жук")])));
    assert_eq!(db.lines("select v, cast(v as nvarchar(9)) from t"), ["Жук|Жук"]);
}

fn a_row_version_is_the_servers_to_fill(db: &mut Subject) {
    db.run("create table t (id int, version rowversion)");
    let version = db.table("t").columns.remove(1);
    assert_eq!((version.data_type, version.filling), (Some(Bytes { length: 8 }), Filling::Computed));
}

fn a_synonym_stands_for_its_table(db: &mut Subject) {
    db.run("create table t (id int) create synonym other for t");
    let table = db.table("other");
    assert!(table.is_view && table.has_triggers && table.column("id") == Some(0));
}

//! What a session says of tables.

use rowmill_db::Filling;
use rowmill_tsql::Dialect;
use rowmill_types::DataType;

use crate::subject::{Subject, numbers, rows, taken};

crate::tests!(
    describes_columns,
    finds_a_name_as_a_package_spells_it,
    a_name_is_no_pattern,
    takes_odd_names,
    lists_unique_keys,
    knows_views_triggers_and_own_keys,
    sees_its_temporary_tables,
    sees_what_another_session_changed,
);

fn describes_columns(db: &mut Subject) {
    let (identity, twice) = (db.identity(), db.computed("units * 2"));
    db.run(&format!(
        "create table sales (id {identity}, units int not null default 7, net decimal(9,2), twice {twice})"
    ));
    let columns = db.table("sales").columns;
    let facts: Vec<_> = columns.iter().map(|column| (column.name.as_str(), column.filling)).collect();
    let expected =
        [("id", Filling::Identity), ("units", Filling::Given), ("net", Filling::Given), ("twice", Filling::Computed)];
    assert_eq!(facts, expected);
    let (units, net) = (&columns[1], &columns[2]);
    assert_eq!((units.data_type, units.nullable), (Some(DataType::I4), false));
    assert_eq!(units.default.as_deref().map(|default| default.trim_matches(['(', ')'])), Some("7"));
    let decimal = DataType::Numeric { precision: 9, scale: 2 };
    assert_eq!((net.data_type, net.nullable, net.default.as_deref()), (Some(decimal), true, None));
    db.run(&format!("create table copy (net {})", net.sql_type));
    assert_eq!(db.table("copy").columns[0].data_type, Some(decimal));
}

fn finds_a_name_as_a_package_spells_it(db: &mut Subject) {
    db.run(&format!("create table {} (id int)", db.dialect.quote("DimDate")));
    for name in ["DimDate", "dimdate", "[dbo].[DIMDATE]", "dbo.DimDate"] {
        let table = db.table(name);
        assert_eq!(table.name.table(), "DimDate");
        assert_eq!(db.lines(&format!("select count(*) from {}", db.dialect.table(&table.name))), ["0"]);
    }
    assert!(db.find("DimTime").is_none() && db.find("stage.DimDate").is_none());
    if db.dialect == Dialect::PostgreSql {
        db.database.run("create table dimdate (id int);\ncreate schema stage;\ncreate table stage.dimdate (day date)");
        assert_eq!(db.table("DimDate").name.table(), "DimDate");
        assert_eq!(db.table("dimdate").name.table(), "dimdate");
        assert_eq!(db.table("[Stage].[DimDate]").columns[0].name, "day");
    }
}

fn a_name_is_no_pattern(db: &mut Subject) {
    db.run("create table axb (x int)");
    assert!(db.find("a_b").is_none() && db.find("[a%]").is_none());
    db.run("create table a_b (y int)");
    assert_eq!(db.table("a_b").columns.iter().map(|column| &column.name).collect::<Vec<_>>(), ["y"]);
}

fn takes_odd_names(db: &mut Subject) {
    let (table, column) = (db.dialect.quote("Zoë's \"daily\" sales"), db.dialect.quote("Größe [a`b].c"));
    db.run(&format!("create table {table} ({column} int)"));
    taken(db.load("[Zoë's \"daily\" sales]", rows([numbers([4])])));
    let answer = db.query(&format!("select * from {table}"), &[]);
    assert_eq!((answer.columns[0].name.as_str(), answer.lines()), ("Größe [a`b].c", vec!["4".to_owned()]));
}

fn lists_unique_keys(db: &mut Subject) {
    db.run("create table keyed (a integer primary key, b int, c int, d int, e int, unique (b, c))");
    db.run("create unique index some_rows on keyed (d) where d > 0");
    db.run("create index not_unique on keyed (e)");
    if db.dialect != Dialect::SqlServer {
        db.run("create unique index computed on keyed (e, abs(d))");
    }
    let mut keys = db.table("keyed").unique_keys;
    keys.sort();
    assert_eq!(keys, [vec![0], vec![1, 2]]);
}

fn knows_views_triggers_and_own_keys(db: &mut Subject) {
    db.run("create table plain (id int primary key)");
    db.run("create table child (id int references plain (id))");
    db.run("create table staff (id int primary key, boss int references staff (id))");
    db.run("create table watched (id int)");
    db.run("create view seen as select id from plain");
    match db.dialect {
        Dialect::Sqlite => db.run("create trigger t after insert on watched begin select 1; end"),
        Dialect::SqlServer => db.run("create trigger t on watched after insert as set nocount on"),
        _ => {
            db.run("create function f() returns trigger language plpgsql as 'begin return new; end'");
            db.run("create trigger t after insert on watched for each row execute function f()")
        }
    };
    let mut facts = |name| {
        let table = db.table(name);
        (table.is_view, table.has_triggers, table.refers_to_itself, table.is_columnstore)
    };
    assert_eq!(facts("plain"), (false, false, false, false));
    assert_eq!(facts("child"), (false, false, false, false));
    assert_eq!(facts("staff"), (false, false, true, false));
    assert_eq!(facts("watched"), (false, true, false, false));
    assert!(facts("seen").0);
}

fn sees_its_temporary_tables(db: &mut Subject) {
    let (kind, name) = if db.dialect == Dialect::SqlServer { ("", "#work") } else { ("temporary", "work") };
    db.run(&format!("create {kind} table {name} (id int)"));
    taken(db.load(name, rows([numbers([1, 2])])));
    assert_eq!(db.lines(&format!("select count(*) from {name}")), ["2"]);
    db.session = db.database.connect();
    assert!(db.find(name).is_none());
}

fn sees_what_another_session_changed(db: &mut Subject) {
    db.run("create table growing (a int)");
    assert_eq!((db.table("growing").columns.len(), db.query("select * from growing", &[]).columns.len()), (1, 1));
    db.database.run("alter table growing add b int");
    assert_eq!((db.query("select * from growing", &[]).columns.len(), db.table("growing").columns.len()), (2, 2));
}

//! Translated T-SQL does on each server what it does on SQL Server.

use rowmill_db::{Session, Watch};
use rowmill_diagnostic::Result;
use rowmill_test_databases::{Answer, BackEnd, TestDatabase, must};
use rowmill_tsql::{Catalog, Markers, Script, Spelling, TableName, statements};

struct Tables(Box<dyn Session>);

impl Catalog for Tables {
    fn table(&mut self, name: &TableName) -> Result<Option<Spelling>> {
        Ok(self.0.table(name, &Watch::default())?.map(|table| Spelling {
            name: table.name,
            columns: table.columns.into_iter().map(|column| (column.name, column.data_type)).collect(),
        }))
    }
}

/// The rows of all the queries in a script.
fn run(database: &TestDatabase, text: &str) -> Vec<String> {
    let (mut tables, mut lines) = (Tables(database.connect()), Vec::new());
    let script = Script { text, is_tsql: true, markers: &Markers::Question };
    for statement in must(statements(script, tables.0.dialect())) {
        let (sql, mut answer) = (must(statement.sql(&mut tables)), Answer::default());
        must(tables.0.run(&sql, &[], Some(&mut answer), &Watch::default()));
        lines.extend(answer.lines());
    }
    lines
}

#[test]
fn truncate_restarts_the_identity_of_a_table_in_any_case() {
    for (back_end, key) in [
        (BackEnd::Sqlite, "integer primary key autoincrement"),
        (BackEnd::Sqlite, "integer primary key"),
        (BackEnd::PostgreSql, "int generated always as identity"),
    ] {
        let database = TestDatabase::new(back_end);
        database.run(&format!(r#"create table "DimItem" ("Key" {key}, "Name" text)"#));
        let script =
            "SET NOCOUNT ON INSERT dbo.dimitem (name) VALUES (N'a'), (N'b') TRUNCATE TABLE [Shop].[dbo].[DIMITEM]
            GO
            INSERT INTO dimitem ([NAME]) VALUES (N'it''s')
            GO 2
            BEGIN TRAN DELETE dimitem ROLLBACK TRAN
            SELECT [key], dimitem.name FROM dbo.DimItem WITH (NOLOCK) ORDER BY [Key]";
        assert_eq!(run(&database, script), ["1|it's", "2|it's"], "{key}");
    }
}

#[test]
fn a_script_finds_the_tables_that_it_makes() {
    for back_end in [BackEnd::Sqlite, BackEnd::PostgreSql] {
        let script = "CREATE TABLE [dbo].[Daily Sales] ([Id] int, Amount decimal(9, 2), Seen date)
            CREATE TABLE #Kept (ID int) INSERT #kept VALUES (2)
            INSERT [daily sales] VALUES (1, 7, NULL), (2, 5, '2000-01-01')
            DELETE FROM [DAILY SALES] WHERE id NOT IN (SELECT id FROM #KEPT)
            SELECT CAST(1234 AS varchar(4)), id / 4 FROM [Daily Sales] WHERE amount / 2 = 2.5 AND seen < GETDATE()";
        assert_eq!(run(&TestDatabase::new(back_end), script), ["1234|0"]);
    }
}

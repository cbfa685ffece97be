//! Scripts are cut, marked and translated as each server needs.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rowmill_diagnostic::Result;
use rowmill_tsql::Dialect::{MySql, PostgreSql, SqlServer, Sqlite, Standard};
use rowmill_tsql::{Catalog, Dialect, Markers, Script, Shape, Spelling, Sql, TableName, batches, statements, tables};
use rowmill_types::DataType::{DbDate, I4, NText, R8};

struct Shop;

impl Catalog for Shop {
    fn table(&mut self, name: &TableName) -> Result<Option<Spelling>> {
        let known = [
            ("DimCustomer", vec![("Id", I4), ("Name", NText), ("Date", DbDate)]),
            ("sales", vec![("id", I4), ("name", NText), ("amount", R8)]),
            ("sqlite_sequence", vec![("name", NText)]),
        ];
        let in_default = name.schema().is_none_or(|schema| schema == "dbo");
        let found = known.into_iter().find(|(own, _)| in_default && own.eq_ignore_ascii_case(name.table()));
        Ok(found.map(|(name, columns)| Spelling {
            name: TableName(vec![name.into()]),
            columns: columns.into_iter().map(|(name, data_type)| (name.into(), Some(data_type))).collect(),
        }))
    }
}

fn sent(text: &str, is_tsql: bool, markers: &Markers, dialect: Dialect) -> Result<String> {
    let statements = statements(Script { text, is_tsql, markers }, dialect)?;
    let texts = statements.iter().map(|one| Ok(one.sql(&mut Shop)?.render(|at| format!("${}", at + 1))));
    Ok(texts.collect::<Result<Vec<_>>>()?.join(" ¶ "))
}

fn translates(dialect: Dialect, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let sql = sent(text, true, &Markers::Question, dialect).unwrap_or_else(|problem| problem.to_string());
        assert_eq!(sql, *expected, "{text}");
    }
}

#[test]
fn go_parts_batches_only_on_a_line_of_its_own() {
    assert_eq!(batches("a\r\nGO\r\nb\n  go 2 \n\nGO\nc go\ngo d"), ["a", "b", "b", "c go\ngo d"]);
    let whole = "select '\nGO\n', [\nGO\n] /* /* */\nGO\n*/ -- GO";
    assert_eq!(batches(whole), [whole]);
}

#[test]
fn sql_server_gets_its_batches_untouched() {
    translates(
        SqlServer,
        &[
            ("select ?, '?' -- ?\n; select [?], ?\nGO 2\nprint ?", &{
                let first = "select $1, '?' -- ?\n; select [?], $2";
                format!("{first} ¶ {first} ¶ print $3")
            }),
            ("{? = call dbo.p(?, {d '2020-01-02'})}", "EXEC $1 = dbo.p $2, {d '2020-01-02'}"),
            ("{call p}", "EXEC p"),
            ("select 1 where 1=?and?=2", "select 1 where 1=$1 and $2=2"),
        ],
    );
    let named = Markers::Named(vec!["@a".into(), "Id".into()]);
    let sql = sent("exec @a = p @id = @ID, @other = @a select @id = 1", true, &named, SqlServer).unwrap();
    assert_eq!(sql, "exec $1 = p @id = $2, @other = $1 select $2 = 1");
}

#[test]
fn a_servers_own_sql_is_only_cut_and_marked() {
    let named = Markers::Named(vec!["p".into()]);
    let text = "do $x$ begin a; $$ @p; end $x$; select j ? 'k', a[@p], E'\\';' from \"T;\";; -- done";
    let expected = "do $x$ begin a; $$ @p; end $x$ ¶ select j ? 'k', a[$1], E'\\';' from \"T;\"";
    assert_eq!(sent(text, false, &named, PostgreSql).unwrap(), expected);
    let trigger =
        "create temp trigger g after insert on t begin select case when new.end then 1 end; delete from u; end";
    let sql = sent(&format!("begin; {trigger}; select ?"), false, &Markers::Question, Sqlite).unwrap();
    assert_eq!(sql, format!("begin ¶ {trigger} ¶ select $1"));
}

#[test]
fn statements_need_no_semicolons() {
    for whole in [
        "insert into `t` select 1 union all select 2",
        "insert into `t` (select 1)",
        "insert into `t` values ((select 1))",
        "with c as (select 1 x) update `t` set a = case when b = 1 then 2 else 3 end",
        "create view `v` as select 1 x",
        "alter table `t` drop column c",
        "alter table `t` add foreign key (a) references `u` (b) on delete set null on update cascade",
        "drop table if exists `t`",
    ] {
        let twice = format!("set nocount on {whole} select 5 {whole}").replace('`', "");
        translates(Sqlite, &[(&twice, &format!("{whole} ¶ select 5 ¶ {whole}"))]);
    }
    translates(
        Sqlite,
        &[("BEGIN TRAN t1 delete t where a = ? ROLLBACK TRANSACTION commit", {
            "BEGIN ¶ DELETE FROM `t` where a = $1 ¶ ROLLBACK ¶ COMMIT"
        })],
    );
}

#[test]
fn names_get_the_catalogs_spelling_on_postgresql() {
    translates(
        PostgreSql,
        &[
            (
                "TRUNCATE TABLE Shop.dbo.dimcustomer TRUNCATE TABLE [Stage].[A b]",
                r#"TRUNCATE TABLE "DimCustomer" RESTART IDENTITY ¶ TRUNCATE TABLE "stage"."a b" RESTART IDENTITY"#,
            ),
            ("create table [dbo].[New] ([Key] int, Été date)", r#"create table "new" ("key" int, "été" date)"#),
            (
                "insert DimCustomer (id, [NAME]) select Id, N'it''s' from Shop..Sales with (nolock)",
                r#"INSERT INTO "DimCustomer" ("Id", "Name") select "id", 'it''s' from "sales""#,
            ),
            (
                "update dimcustomer set dbo.dimcustomer.name = ?, dimcustomer.id = 1",
                r#"update "DimCustomer" set "Name" = $1,"Id" = 1"#,
            ),
            // With the outer table's spelling inside, this would delete every row.
            (
                "delete from dimcustomer where id in (select id from sales)",
                r#"delete from "DimCustomer" where "Id" in (select "id" from "sales")"#,
            ),
            (
                "select [S].name, dbo.dimcustomer.name, cast(date as date) from sales S, dimcustomer",
                r#"select "s"."name", "DimCustomer"."Name", cast("Date" as date) from "sales" S, "DimCustomer""#,
            ),
            (
                "with c as (select *, 1 [One] from dimcustomer) select c.name, ONE from c",
                r#"with c as (select *, 1 "one" from "DimCustomer") select c."Name", "one" from c"#,
            ),
            (
                "select d.name from sales s join dimcustomer d on d.id = s.id order by name",
                r#"select d."Name" from "sales" s join "DimCustomer" d on d."Id" = s."id" order by "Name""#,
            ),
        ],
    );
}

#[test]
fn sqlite_has_schemas_in_names_and_no_truncate() {
    translates(
        Sqlite,
        &[
            (
                "select sales.[a]]b] /* /* */ */ from stage.sales (nolock)",
                "select `stage.sales`.`a]b` from `stage.sales`",
            ),
            ("truncate table dbo.Sales", "DELETE FROM `sales` ¶ DELETE FROM `sqlite_sequence` WHERE name = 'sales'"),
            ("select cast(id as nvarchar(3)) from sales", "select substr(CAST(id as text), 1, 3) from `sales`"),
            ("select amount + 1, length(name) + id from sales", "select amount + 1, length(name) + id from `sales`"),
            ("select amount * id / 2, id / 2 from sales", "select amount * id * 1.0 / 2, id / 2 from `sales`"),
            ("delete dimcustomer where date < '2027-01-31'", "DELETE FROM `DimCustomer` where date < '2027-01-31'"),
            ("create table #t (a int)", "create TEMPORARY TABLE `#t` (a int)"),
        ],
    );
}

#[test]
fn another_meaning_is_refused_by_name() {
    for (dialect, text, what) in [
        (Sqlite, "select 'a' + ?", "`+` on text"),
        (Sqlite, "select s.name + s.name from sales s", "`+` on text"),
        (Sqlite, "select n + n from (select coalesce(name, name) as n from sales) d", "`+` on text"),
        (Sqlite, "select date + 1 from dimcustomer", "arithmetic on a date"),
        (Sqlite, "select getdate() - 1", "arithmetic on a date"),
        (Sqlite, "select cast(a as [datetime]) from t", "CAST to datetime"),
        (Sqlite, "create table t (id int identity(1, 1))", "IDENTITY"),
        (Sqlite, "select amount % 2 from sales", "`%` on a fraction"),
        (Sqlite, "delete dimcustomer where date <= '20270131'", "a date in this form"),
        (Sqlite, "delete dimcustomer where date not between '2027-01-01' and '1/31/2027'", "a date in this form"),
        (Sqlite, "select @x", "the variable @x"),
        (PostgreSql, "select distinct id = amount from sales", "`alias = expression`"),
        (PostgreSql, "select 1 from t where a like '[a-c]%'", "LIKE with a set"),
        (PostgreSql, "update sales set amount = 0 from sales s join t on t.id = s.id", "UPDATE of a table"),
        (PostgreSql, "delete from t if 1 = 0 delete from u", "IF"),
        (PostgreSql, "begin delete from t end", "BEGIN"),
        (PostgreSql, "select cast(amount as int) from sales", "CAST of a fraction"),
        (PostgreSql, "select avg(id) from sales", "AVG of integers"),
        (PostgreSql, "insert into a.dbo.t select * from b.dbo.t", "one table name in two databases"),
    ] {
        let problem = sent(text, true, &Markers::Question, dialect).expect_err(text);
        assert!(problem.code == "untranslated" && problem.message.starts_with(what), "{text}: {problem}");
        assert!(problem.place.is_some() && problem.help.is_some());
    }
}

#[test]
fn tables_are_all_told_or_none() {
    let named = |text| tables(text).map(|tables| tables.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "));
    let text = "set nocount on select * from [dbo].[a b] with (nolock) join c on x = ? where y in (select y from d)";
    assert_eq!(named(text).unwrap(), "dbo.a b c d");
    assert_eq!(
        named("update a set x = 1 delete from b; truncate table c insert into d values (1)").unwrap(),
        "a b c d"
    );
    for unknown in ["exec p", "select * from f(1)", "select dbo.f(a) from t", "select from where", "{call p}"] {
        assert_eq!(named(unknown), None, "{unknown}");
    }
}

fn survives(text: &str) {
    batches(text);
    tables(text);
    for dialect in [SqlServer, PostgreSql, Sqlite, MySql, Standard] {
        for start in ["", "update t set ", "delete from t where "] {
            Shape::of(Sql::new(start).push(text).parameter(0), dialect);
        }
        for is_tsql in [true, false] {
            let _ = sent(text, is_tsql, &Markers::Question, dialect);
        }
    }
}

#[test]
fn long_and_deep_text_does_not_overflow_the_stack() {
    for piece in ["(", "1 + ", "case when ", "(select ", "1 union select ", "not ", "a.", "/*"] {
        for times in [90, 990, 5_000] {
            survives(&format!("select {}1", piece.repeat(times)));
        }
    }
}

const PIECES: &str = "select from where insert into update set delete truncate table create with as case when then end \
    and cast avg like join on order by top call go 2 1.5 sales dimcustomer name id dbo #t @p ? ( ) ( ) , . .. * / % + - < between = ; { } \
    'a' N'é' [b] \"c\" ' $$ é nolock varchar getdate() \n -- /* */";

proptest! {
    #![proptest_config(Config { cases: 2_000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_text_panics(
        pieces in prop::collection::vec(prop::sample::select(PIECES.split(' ').collect::<Vec<_>>()), 0..14),
        gap in prop::sample::select(vec![" ", " ", ""]),
    ) {
        survives(&pieces.join(gap));
    }
}

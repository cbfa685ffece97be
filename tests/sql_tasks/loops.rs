//! The enumerators that go through tables and catalogs.

use crate::site::{Expect, everywhere, sql};

const TABLES: &str = "CREATE TABLE b_two (code varchar(8) NOT NULL, n int);\nCREATE VIEW a_view AS SELECT id FROM t";
const VARIABLES: &str = r#"<var name="N" type="3" value="0"/><var name="Skip"/><var name="Name"/><var name="Kind"/>"#;

#[test]
fn the_tables_of_a_result_are_its_one_table() {
    everywhere(|site| {
        let read = sql("A", "SELECT 'a' UNION ALL SELECT 'b' ORDER BY 1").result("Rowset", &[("0", "User::Set")]);
        let keep = sql("Keep", "INSERT INTO t SELECT count(*), ? FROM t").input("0", "Name", 129);
        site.dtsx(&format!(
            r#"{VARIABLES}<var name="Set" type="13"/><var name="Table" type="13"/>{read}
            <foreach name="Tables" after="A" as="Table"><FEEADO EnumType="EnumerateTables" VarName="User::Set"/>
              <foreach name="Rows" as="Name"><FEEADO VarName="User::Table"/>{keep}</foreach></foreach>"#
        ))
        .exits(0);
        site.has(&["0|a", "1|b"]);
    });
}

#[test]
fn a_schema_rowset_lists_tables_before_views() {
    everywhere(|site| {
        site.database.run(TABLES);
        let package = |restrictions: &str| {
            let keep = sql("Keep", "INSERT INTO t SELECT count(*), ? FROM t").input("0", "Name", 129);
            format!(
                r#"{VARIABLES}<foreach name="L" as="Skip, Skip, Name, Kind">
                <FEESchemaRowset Connection="Db" Schema="c8b52229-5cf3-11ce-ade5-00aa0044773d">{restrictions}</FEESchemaRowset>
                {keep}</foreach>"#
            )
        };
        site.dtsx(&package("")).exits(0);
        site.leaves(&["0|b_two", "1|t", "2|a_view"]);
        let list = ["", "dbo", "", "VIEW"].map(|value| format!(r#"<Restriction Value="{value}"/>"#)).concat();
        site.dtsx(&package(&format!("<Restrictions>{list}</Restrictions>"))).exits(0);
        site.leaves(&["0|a_view"]);
        site.dtsx(&package(r#"<Restriction Value="VIEW"/>"#)).exits(1).says("with restrictions in this form");
    });
}

#[test]
fn the_text_format_lists_views_and_columns() {
    everywhere(|site| {
        site.database.run(TABLES);
        site.yaml(
            "variables: { Table: B_TWO }
tasks:
  - for_each: { catalog: views, connection: Db, as: [Database, Schema, Name] }
    tasks: [sql: { connection: Db, text: 'insert into t values (0, ${@Name})' }]
  - for_each: { catalog: columns, connection: Db, table: '${@Table}', as: [D, S, T, Name, G, P, Position: int32] }
    tasks: [sql: { connection: Db, text: 'insert into t values (${@Position}, ${@Name})' }]",
        )
        .exits(0);
        site.has(&["0|a_view", "1|code", "2|n"]);
    });
}

//! The Bulk Insert Task.

use crate::site::{Expect, Site, bulk_insert, everywhere};
use crate::support::Ended;

fn run(site: &Site, content: impl AsRef<[u8]>, settings: &str) -> Ended {
    site.write("in.csv", content);
    site.dtsx(&bulk_insert(r#"name="Load""#, "Db", settings))
}

#[test]
fn fields_end_at_their_terminators_and_quotes_are_data() {
    everywhere(|site| {
        run(site, b"1\t\"\xe9\"\r\n2\t\r\n3\ta\tb\r\n", "").exits(0);
        site.leaves(&["1|\"é\"", "2|NULL", "3|a\tb"]);
        run(site, b"1|\x82~~2|b~~", r#"FieldTerminator="Vertical Bar {|}" RowTerminator="~~" CodePage="OEM""#).exits(0);
        site.leaves(&["1|é", "2|b"]);
        let wide: Vec<u8> = "\u{feff}1;€\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        run(
            site,
            wide,
            r#"FieldTerminator=";" RowTerminator="0x0a" DataFileType="DTSBulkInsert_DataFileType_WideChar""#,
        )
        .exits(0);
        site.leaves(&["1|€"]);
    });
}

#[test]
fn rows_are_chosen_and_bad_ones_counted() {
    const ROWS: &str = "id\tname\r\n1\ta\r\nx\tb\r\n3\tc\r\ny\td\r\n";
    everywhere(|site| {
        run(site, ROWS, r#"FirstRow="2""#).exits(1).says("line 3");
        run(site, ROWS, r#"FirstRow="2" MaximumErrors="1""#).exits(1);
        site.has(&[]);
        run(site, ROWS, r#"FirstRow="2" LastRow="4" MaximumErrors="1" TableLock="True" SortedData="id""#).exits(0);
        site.leaves(&["1|a", "3|c"]);
        run(site, "1\ta\r\n2\tb\r\n2\tc\r\n", r#"BatchSize="2""#).exits(1).says("2 rows had been committed");
        site.leaves(&["1|a", "2|b"]);
    });
}

#[test]
fn an_empty_field_gets_its_default_unless_nulls_are_kept_and_decimals_round() {
    everywhere(|site| {
        site.database.run("DROP TABLE t;\nCREATE TABLE t (id decimal(5,2), name varchar(9) DEFAULT 'usual')");
        run(site, "1.256\t\r\n", "").exits(0);
        site.leaves(&["1.26|usual"]);
        run(site, "1.25\t\r\n", r#"KeepNulls="True""#).exits(0);
        site.leaves(&["1.25|NULL"]);
    });
}

#[test]
fn the_text_format_has_it_too() {
    everywhere(|site| {
        site.write("in.csv", "id,name\n1,€\nx,b\n");
        site.yaml(
            "tasks: [bulk_insert: { connection: Db, table: t, path: '${\"in\"}.csv', first_row: 2, max_bad_rows: 1 }]",
        )
        .exits(0);
        site.has(&["1|€"]);
    });
}

#[test]
fn format_files_and_native_data_are_refused_by_name() {
    let site = Site::new(rowmill_test_databases::BackEnd::Sqlite);
    run(&site, "", r#"UseFormatFile="True" FormatFile="t.fmt""#).exits(1).says("with a format file is not supported");
    run(&site, "", r#"DataFileType="DTSBulkInsert_DataFileType_Native""#)
        .exits(1)
        .says("of native data is not supported");
}

//! Input past each limit is refused with an error that names the limit, under a cap on memory and processor time.

#![cfg(unix)]

mod attempt;
mod inputs;
#[allow(dead_code, reason = "every run here has its own caps")]
#[path = "../support/mod.rs"]
mod support;

use self::attempt::Attempt;
use self::inputs::*;

const MB: u64 = 1 << 20;
/// Far more than the cap on memory.
const HUGE: u64 = 4096 * MB;

/// A test of each line: its name, what the error must say, and the attempt.
macro_rules! refused {
    ($($name:ident, $said:literal, $attempt:expr;)*) => {
        $(#[test]
        fn $name() {
            $attempt.expect_refusal($said);
        })*
    };
}

refused! {
    dtsx_size, "at most 256 MB", Attempt::of("run p.dtsx").zeros("p.dtsx", HUGE);
    dtsx_nodes, "more than 4000000 nodes", dtsx(&"<a/>b".repeat(2_000_001));
    dtsx_depth, "more than 200 levels", dtsx(&nested("<a>", "", "</a>", 50_000));
    dtsx_entities, "it has a DTD", Attempt::of("run p.dtsx").file("p.dtsx", laughs());
    ispac_expansion, "more than 256 MB",
        Attempt::of("run p.ispac").file("p.ispac", overstated(archive([("p.dtsx", "")])));
    command_file_size, "at most 256 MB", Attempt::of("dtexec /Com c").zeros("c", HUGE);
    command_file_depth, "over 32 times", Attempt::of("dtexec /Com c").file("c", "/Com c");

    yaml_size, "at most 16 MB", Attempt::of("run p.yaml").zeros("p.yaml", 17 * MB);
    yaml_depth, "at most 100 deep", yaml(&format!("a:\n{}b", "- ".repeat(50_000)));
    yaml_depth_in_brackets, "at most 100 deep", yaml(&format!("a: {}", "[".repeat(50_000)));
    yaml_aliases, "at most 4 MB",
        yaml(&format!("a0: &a0 text\n{}", lines(40, |n| format!("a{}: &a{0} [*a{n}, *a{n}]", n + 1))));
    project_file_size, "at most 16 MB", yaml("project: q.yaml").zeros("q.yaml", HUGE);
    script_size, "larger than 256 MB", tsql("").zeros("a.sql", HUGE);
    child_depth, "over 32 deep", (0..40).fold(Attempt::of("run c0.yaml"), |attempt, n| {
        attempt.file(&format!("c{n}.yaml"), format!("rowmill: 1\ntasks: [run_package: c{}.yaml]", n + 1))
    });
    variable_depth, "more than 64 computed variables", computed(70);
    program_output, "16 MB", yaml("variables: { v: '' }\ntasks: [run: { program: cat, arguments: [a], output_to: v }]")
        .zeros("a", 17 * MB);
    threads, "1024", Attempt::of("run p.yaml --threads 1025");

    expression_depth, "more than 200 deep", expression(&nested("(", "1", ")", 50_000));
    expression_text, "at most 1 GiB", expression(r#"REPLICATE("x", 2000000000)"#);
    date_pattern, "at most 100 bytes", expression(&format!(r#"FORMATDATE(GETDATE(), "{}")"#, "-".repeat(101)));

    tsql_depth, "more than 100 levels", tsql(&format!("select {}", nested("(", "1", ")", 5000)));
    tsql_operators, "1000 operators", tsql(&format!("select 1{}", " + 1".repeat(5000)));
    tsql_comparisons, "more than 100 levels", tsql(&format!("select 1 where 1{}", " = 1".repeat(5000)));
    tsql_statement_depth, "more than 200 deep", tsql(&nested("begin ", "print 1", " end", 5000));
    tsql_growth, "more than 4 MB",
        tsql(&format!("declare @a int select {}", nested("case ", "@a", " when 1 then 1 when 2 then 2 end", 40)));
    tsql_calls, "(limit 32)", tsql("create proc p as exec p\ngo\nexec p");
    tsql_recursion, "maximum recursion",
        tsql("with c as (select 1 a union all select a + 1 from c) select count(*) from c");
    tsql_grouping_sets, "more than 4096 grouping sets",
        tsql(&format!("select 1 from (select 1 a) t group by cube({}a)", "a, ".repeat(70)));
    tsql_repeats, "more than 64 MB", tsql(&format!("print '{}'\ngo 10000", "a".repeat(10_000)));

    flat_row, "longer than 64 MB", read("read_csv: { path: in, header: false, columns: [a] }").zeros("in", HUGE);
    flat_header, "more than 100000 fields", read("read_csv: in").file("in", ",".repeat(100_000));
    flat_widths, "longer than 64 MB",
        yaml("flow: [read_csv: in, write_fixed: { path: out, columns: { a: 2000000000 } }]").file("in", "a\n1\n");
    zstd_window, "too much memory", read("read_csv: in.zst").file("in.zst", b"\x28\xb5\x2f\xfd\x00\xa0\x11\0\0a\n");

    json_row, "longer than 64 MB", read("read_json: { path: in.jsonl, columns: [a] }").zeros("in.jsonl", HUGE);
    json_depth, "over 200 deep", read("read_json: { path: in, columns: [a] }").file("in", "[".repeat(50_000));
    json_keys, "over 4096 keys",
        read("read_json: in").file("in", format!("[{{{} \"z\": 1}}]", lines(5000, |n| format!("\"k{n}\": 1,"))));

    xml_depth, "more than 200 levels", xml_source(&nested("<a>", "", "</a>", 50_000));
    xml_text, "longer than 64 MB", xml_source("<r><a>").zeros("in", HUGE);
    xml_entity_depth, "refers to too many others", xml_source(&laughs());
    xml_entity_growth, "over 10 times as long",
        xml_source(&format!("<!DOCTYPE r [<!ENTITY e '{}'>]><r><a>{}</a></r>", "a".repeat(9999), "&e;".repeat(9999)));
    xml_doctype, "over 64 KB",
        xml_source(&format!("<!DOCTYPE r [<!ENTITY e '{}'>]><r><a>&e;</a></r>", "a".repeat(70_000)));
    xml_waiting_rows, "over 16 MB", read("read_xml: { path: in, rows: /d/r, columns: { a: text, z: { from: ../z } } }")
        .file("in", format!("<d>{}<z/></d>", format!("<r><a>{}</a></r>", "a".repeat(1 << 20)).repeat(17)));

    xml_task_size, "larger than 256 MB", xml_task("", "select: '1'").zeros("in", HUGE);
    xml_task_depth, "depth of 200", xml_task(&nested("<a>", "", "</a>", 50_000), "select: '1'");
    xml_task_entities, "expansion exceeds", xml_task(&laughs(), "select: '1'");
    xpath_depth, "more than 32 deep", xml_task("<a/>", &format!("select: '{}'", nested("(", "1", ")", 33)));
    xslt_depth, "2000 template", stylesheet(0, "<template name='t' match='/'><call-template name='t'/></template>");
    xslt_visits, "budget of 100000", stylesheet(1000, "<template match='/'><value-of select='count(//b[//b])'/></template>");
    xslt_predicates, "over 20000 nodes", stylesheet(20_001, "<template match='b[1]'/>");

    excel_expansion, "more than 200 times", read("read_excel: in").file("in", overstated(workbook("")));
    excel_row, "64 MB", read("read_excel: in").file("in", workbook(&format!("<row>{}", " ".repeat(65 << 20))));
    excel_query_depth, "more than 40 levels", excel_query(&format!("* from [S$] where {}", nested("(", "1", ")", 41)));
    excel_query_length, "more than 50000 words", excel_query(&format!("{}1 from [S$]", "1,".repeat(25_000)));

    parquet_depth, "more than 200 levels", read("read_parquet: in").file("in", parquet(100_000, 1));
    parquet_dictionary, "claims more values", read("read_parquet: in").file("in", parquet(0, i32::MAX as u32));
    raw_record, "cut short", read("read_raw: in").file("in", [&b"RowmRaw\n\x01\0\0\0"[..], &[255; 28]].concat());
    raw_columns, "columns cannot be read", read("read_raw: in").file("in", [&b"\0\x10\x01\0"[..], &[255; 8]].concat());
}

#[test]
fn a_long_script_takes_time_in_step_with_its_length() {
    let script = format!("select 1 where 1 in ({}1) /*{}*/", "1,".repeat(10_000), " ".repeat(8 << 20));
    yaml("connections: { db: 'sqlite:db' }\ntasks: [sql: { connection: db, file: a.sql }]")
        .file("db", "")
        .file("a.sql", script)
        .succeeds();
}

#[test]
fn many_mistakes_take_time_in_step_with_their_number() {
    yaml(&(lines(1000, |n| format!("k{n}: 1")) + &"\n".repeat(200_000))).expect_refusal("has no key `k999`");
}

#[test]
fn a_long_unknown_name_is_not_compared_in_full() {
    let [known, unknown] = [("a", 900), ("b", 300_000)].map(|(letter, count)| letter.repeat(count));
    yaml(&format!("variables: {{ v: 1, {known}: 1 }}\ntasks: [set: {{ v: '@{unknown}' }}]"))
        .expect_refusal("unknown-variable");
}

#[test]
fn rows_that_leave_most_columns_out_stay_within_memory() {
    let columns = String::from_iter((0..1000).map(|n| format!("c{n},")));
    for (source, row) in
        [("read_csv: { header: false, lenient: true", "1\n"), ("read_json: { lines: true", "{\"c0\":1}\n")]
    {
        yaml(&format!("flow: [{source}, path: in, columns: [{columns}] }}, select: [c0], write_csv: out]"))
            .file("in", row.repeat(100_000))
            .succeeds();
    }
}

#[test]
fn parquet_within_the_limits_is_read() {
    read("read_parquet: in").file("in", parquet(0, 1)).succeeds();
    read("read_parquet: in").file("in", parquet(150, 1)).expect_refusal("`g` is nested");
}

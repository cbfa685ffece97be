//! Going on after a run that had been at work in a database.

use rowmill_test_databases::BackEnd;

use crate::site::{Expect, GATE, Site, everywhere, load, on, put, sql};
use crate::support::Ended;

const BEGIN: &str = "sql: { connection: Kept, text: begin transaction }";
const COMMIT: &str = "sql: { connection: Kept, text: commit }";

/// Runs tasks that fail at the gate, opens it, and resumes.
fn resumed(site: &Site, tasks: &str) -> Ended {
    _ = std::fs::remove_file(site.path().join("ok"));
    site.yaml(&format!("tasks: [{tasks}]")).exits(1);
    site.write("ok", "");
    site.run("p.yaml", &["--resume"])
}

#[test]
fn tasks_in_a_transaction_are_done_only_once_it_commits() {
    everywhere(|site| {
        site.write("in.csv", "2,x\n");
        let outside = format!("{{ {}, transaction: not_supported }}", put("Db", 3));
        let first = format!("{{ transaction: required, tasks: [{}] }}", put("Db", 1));
        let second =
            format!("{{ transaction: required, tasks: [{outside}, {}, {}, {GATE}] }}", load("Db"), put("Db", 4));
        resumed(site, &format!("{first}, {second}")).exits(0);
        site.leaves(&["1|x", "2|x", "3|x", "4|x"]);
    });
}

#[test]
fn an_open_transaction_is_not_gone_past_but_a_committed_one_is() {
    everywhere(|site| {
        let row = put("Kept", 1);
        resumed(site, &format!("{BEGIN}, {row}, {GATE}, {COMMIT}"))
            .exits(1)
            .says("the open transaction on `Kept` is gone");
        let undo = "{ sql: { connection: Kept, text: rollback }, after: { task: run, on: failure } }";
        resumed(site, &format!("{BEGIN}, {row}, {GATE}, {COMMIT}, {undo}")).exits(1).says("is gone");
        site.has(&[]);
        resumed(site, &format!("{BEGIN}, {row}, {COMMIT}, {GATE}, {}", put("Kept", 2))).exits(0);
        site.leaves(&["1|x", "2|x"]);
    });
}

#[test]
fn a_temporary_table_is_not_gone_past_unless_it_was_done_with() {
    everywhere(|site| {
        let make = sql("A", "CREATE TABLE #w (id int)").kept();
        site.save_dtsx("kept.dtsx", "OLEDB", &make.to_string());
        resumed(site, &format!("run_package: kept.dtsx, {GATE}")).exits(0);
        for (second, code) in [("INSERT INTO #w VALUES (1)", 1), ("DROP TABLE #w", 0)] {
            let last = sql("C after B", "INSERT INTO t VALUES (1, 'x')").kept();
            site.database.run("INSERT INTO t VALUES (1, 'in the way')");
            site.dtsx(&format!("{make}{}{last}", sql("B after A", second).kept())).exits(1);
            site.database.run("DELETE FROM t");
            let ended = site.run("p.dtsx", &["--resume"]).exits(code);
            assert_eq!(ended.stderr.contains("the temporary table"), code == 1, "{ended:?}");
        }
    });
}

#[test]
fn a_flow_that_had_committed_batches_is_in_doubt() {
    everywhere(|site| {
        site.write("in.csv", "1,a\n2,b\n2,c\n");
        site.yaml(&format!("tasks: [{}, {}]", put("Db", 9), load("Db"))).exits(1);
        site.write("in.csv", "1,a\n");
        site.run("p.yaml", &["--resume"]).exits(0);
        site.leaves(&["1|a", "9|x"]);
        site.write("in.csv", "1,a\n2,b\n2,c\n");
        site.yaml(&format!("tasks: [{}]", load("Db").replace("table: t", "table: t, commit_size: 2"))).exits(1);
        site.run("p.yaml", &["--resume"]).exits(1).says("flow` is in doubt");
        site.leaves(&["1|a", "2|b"]);
    });
}

#[test]
fn a_task_caught_between_its_commit_and_its_record_is_in_doubt() {
    let dies = "handlers: { post_execute: [run: { program: sh, arguments: [-c, 'kill -9 $PPID'] }] }";
    everywhere(|site| {
        site.write("in.csv", "1,x\n");
        for task in [load("Db"), put("Db", 1), format!("{}, transaction: required", put("Db", 1))] {
            site.save_yaml("p.yaml", &format!("tasks: [{{ {task}, {dies} }}]"));
            let arguments = site.arguments("p.yaml", &[]);
            let child = crate::support::start(site.path(), &arguments.iter().map(String::as_str).collect::<Vec<_>>());
            assert_eq!(child.wait_with_output().unwrap().status.code(), None);
            site.run("p.yaml", &["--resume"]).exits(1).says("error[in-doubt]");
            site.leaves(&["1|x"]);
        }
    });
}

#[test]
fn a_script_that_failed_runs_again_and_so_does_a_query_for_a_loop() {
    on(&["Sqlite", "SqlServer"], |site| {
        site.database.run("INSERT INTO t VALUES (2, 'in the way')");
        site.yaml(
            "variables: { Rows: { type: object } }
tasks:
  - sql: { connection: Db, text: select 1 union all select 2, rows_to: Rows }
  - for_each: { rows: Rows, as: { Id: int32 } }
    tasks: [sql: { connection: Db, text: \"insert into t values (${@Id}, 'x')\" }]",
        )
        .exits(1);
        site.database.run("DELETE FROM t WHERE id = 2");
        site.run("p.yaml", &["--resume"]).exits(0);
        site.has(&["1|x", "2|x"]);
    });
}

#[test]
fn with_its_own_checkpoints_a_flow_starts_again_as_in_ssis() {
    let site = Site::new(BackEnd::Sqlite);
    site.write("in.csv", "1,a\n1,b\n");
    let flow = load("Db").replace("table: t", "table: t, commit_size: 1");
    site.save_yaml("p.yaml", &format!("checkpoint: own.jsonl\ntasks: [{flow}]"));
    let run = || site.rowmill(&["run", "p.yaml", &format!("--connection=Db={}", site.database.target())]);
    run().exits(1);
    site.write("in.csv", "2,b\n");
    run().exits(0).says("warning[in-doubt]");
    site.has(&["1|a", "2|b"]);
}

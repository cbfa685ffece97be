//! Workers that die, and runs that are cancelled, while the database holds their loads at a gate.

use std::process::{Child, Command};

use rowmill_db::Watch;
use rowmill_test_databases::must;
use rowmill_tsql::Sql;

use super::{READ, Site, expect, rows};
use crate::support::finish;

/// A site whose loads of `t` wait while `gate` has a row: as they insert, or else as they commit.
fn gated(at_commit: bool, first_tasks: &str) -> Site {
    let site = Site::new();
    site.write("in.csv", rows(0..900));
    ["table t (id int, note text)", "table gate as select 1 as shut", "table other (n int)", "sequence arrivals"]
        .iter()
        .for_each(|what| site.db.run(&format!("create {what}")));
    let function = Sql::new(
        "create function wait() returns trigger language plpgsql as $$ begin
           if new.id % 300 = 150 then
             perform nextval('arrivals');
             while exists (select from gate) loop perform pg_sleep(0.02); end loop;
           end if;
           return null;
         end $$",
    );
    must(site.db.connect().run(&function, &[], None, &Watch::default()));
    let when = if at_commit { "deferrable initially deferred" } else { "" };
    site.db
        .run(&format!("create constraint trigger wait after insert on t {when} for each row execute function wait()"));
    site.package(&format!(
        "tasks:{first_tasks}
  - name: load
    flow:
      - {{ name: in, {READ} }}
      - write_table: {{ connection: db, table: t }}
      - {{ from: in, write_csv: there/all.csv }}"
    ));
    site
}

fn hold(site: &Site, arguments: &[&str], loads: usize) -> Child {
    let run = site.start(arguments);
    site.wait_for("the loads", || {
        site.db.rows("select last_value from arrivals where is_called") == [loads.to_string()]
    });
    run
}

fn kill(site: &mut Site, worker: usize) {
    site.workers[worker].kill().and_then(|()| site.workers[worker].wait()).expect("a worker can be killed");
}

fn signal(process: &Child) {
    assert!(Command::new("kill").arg(process.id().to_string()).status().expect("kill runs").success());
}

fn loaded(site: &Site) -> String {
    site.db.rows("select count(*), count(distinct id) from t").concat()
}

const WHOLE: &str = "started: load\n";

/// Kills a worker that has a slice, and not the package.
fn lose_a_slice(at_commit: bool) -> Site {
    let mut site = gated(at_commit, "");
    let run = hold(&site, &["--slices", "3"], 3);
    let victim = (site.said(WHOLE)[0] + 1) % 3;
    kill(&mut site, victim);
    site.db.run("delete from gate");
    let run = finish(run);
    expect(&run, 0, &["was lost while it ran slice", "so that is tried again"]);
    assert!(run.stdout.contains("900 rows read"), "{run:#?}");
    assert_eq!((loaded(&site), site.joined("there", "all")), ("900|900".into(), rows(0..900)));
    assert_eq!(site.said("started: slice ").len(), 4);
    site
}

#[test]
fn a_slice_that_is_lost_in_mid_load_is_loaded_once() {
    assert_eq!(lose_a_slice(false).db.rows("select last_value from arrivals"), ["4"]);
}

#[test]
fn a_slice_that_is_lost_as_it_commits_is_known_by_its_marker() {
    assert_eq!(lose_a_slice(true).db.rows("select last_value from arrivals"), ["3"]);
}

#[test]
fn a_package_that_has_changed_nothing_is_tried_again() {
    let mut site = gated(false, "");
    let (run, victim) = (hold(&site, &[], 1), site.said(WHOLE)[0]);
    kill(&mut site, victim);
    site.db.run("delete from gate");
    expect(&finish(run), 0, &["so that is tried again"]);
    assert_eq!((loaded(&site), site.read("there/all.csv")), ("900|900".into(), rows(0..900)));
}

#[test]
fn a_package_that_has_changed_something_fails_and_says_what_is_done() {
    let mut site = gated(false, "\n  - { name: first, sql: { connection: db, text: insert into other values (1) } }");
    let run = hold(&site, &["--log-format", "json"], 1);
    // What has been told by now is what the message names.
    std::thread::sleep(std::time::Duration::from_secs(2));
    let victim = site.said(WHOLE)[0];
    kill(&mut site, victim);
    site.db.run("delete from gate");
    expect(&finish(run), 1, &["is not tried again", "done: `first`. In doubt: `load`"]);
    assert_eq!((loaded(&site), site.db.rows("select n from other")), ("0|0".into(), vec!["1".into()]));
}

#[test]
fn a_flow_that_writes_in_place_is_not_tried_again() {
    let mut site = gated(false, "");
    site.write(
        "packages/load.yaml",
        site.read("packages/load.yaml").replace("there/all.csv", "{ path: all.csv, direct: true }"),
    );
    let (run, victim) = (hold(&site, &[], 1), site.said(WHOLE)[0]);
    kill(&mut site, victim);
    site.db.run("delete from gate");
    expect(&finish(run), 1, &["is not tried again"]);
}

#[test]
fn slices_stop_when_the_worker_that_sent_them_is_lost() {
    let mut site = gated(false, "");
    let (run, victim) = (hold(&site, &["--slices", "3"], 3), site.said(WHOLE)[0]);
    kill(&mut site, victim);
    expect(&finish(run), 1, &["is not tried again", "In doubt: `load`"]);
    site.wait_for("the other slices", || site.said("cancelled: slice ").len() == 2);
    site.db.run("delete from gate");
    assert_eq!(loaded(&site), "0|0");
}

#[test]
fn a_cancellation_reaches_every_worker() {
    let site = gated(false, "");
    let run = hold(&site, &["--slices", "3"], 3);
    signal(&run);
    expect(&finish(run), 3, &[]);
    site.wait_for("every slice", || site.said("cancelled: slice ") == [0, 1, 2]);
    site.db.run("delete from gate");
    assert_eq!((loaded(&site), site.list("there")), ("0|0".into(), Vec::new()));
}

#[test]
fn a_worker_that_is_asked_to_stop_first_ends_its_units() {
    let mut site = gated(false, "");
    let run = hold(&site, &["--slices", "3"], 3);
    let leaving = site.said(WHOLE)[0];
    signal(&site.workers[leaving]);
    site.db.run("delete from gate");
    expect(&finish(run), 0, &[]);
    assert_eq!((loaded(&site), site.said("started: slice ").len()), ("900|900".into(), 3));
    assert!(site.workers[leaving].wait().expect("it ends").success());
}

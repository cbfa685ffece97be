//! Whole packages, children and passes do what they do in a local run.

use super::{READ, Site, expect, rows};
use crate::support;

#[test]
fn a_whole_package_has_the_same_rows_events_report_and_history() {
    let site = Site::new();
    site.write("in.csv", rows(0..500));
    site.package(&format!("flow:\n  - {READ}\n  - sort: [id: desc]\n  - write_csv: '${{@out}}/all.csv'"));
    expect(&site.compare(&["--report", "report.html", "--history", "history.db"], || {}), 0, &[]);
    assert_eq!(site.read("there/all.csv"), site.read("here/all.csv"));
    assert_eq!(site.said("started: ").len(), 1);
    assert!(site.read("report.html").contains("500"));
    let history = support::rowmill(&site.path(""), &["history", "--history", "history.db"]).stdout;
    assert!(history.contains("succeeded") && history.contains("500"), "{history}");

    site.write("in.csv", rows(0..500) + "many,x\n");
    expect(&site.compare(&[], || {}), 1, &["\"many\"", "in.csv, line 802"]);
}

#[test]
fn the_ssis_example_writes_the_same_files() {
    let (site, example) = (Site::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/sales"));
    site.write("packages/LoadSales.dtsx", std::fs::read(format!("{example}/LoadSales.dtsx")).expect("it is there"));
    let (input, address) = (format!("In={example}/data"), site.address());
    for (folder, more) in [("here", &[][..]), ("there", &["--on", &address])] {
        std::fs::create_dir(site.path(folder)).expect("a folder can be made");
        let mut command =
            site.command(&["run", "packages/LoadSales.dtsx", "--param", &input, "--param", &format!("Out={folder}")]);
        expect(&support::finish(command.args(more).spawn().expect("a run starts")), 0, &[]);
    }
    assert_eq!((site.joined("there", ""), site.list("there").len()), (site.joined("here", ""), 4));
}

const PARENT: &str = "variables: { loaded: 0, reason: '' }
handlers: { error: [set: { reason: '@[System::ErrorDescription]' }] }
tasks:
  - { name: call, run_package: { path: child.yaml, parameters: { folder: '${@out}' } } }
  - after: { on: completion }
    flow:
      - read_csv: { path: one.csv, columns: [id] }
      - derive: { loaded: '@loaded', reason: '@reason' }
      - write_csv: '${@out}/after.csv'";

#[test]
fn a_child_sets_its_parents_variables_and_its_errors_reach_the_parent() {
    let site = Site::new();
    site.write("one.csv", "id\n1\n");
    site.package(PARENT);
    let child = format!(
        "rowmill: 1\nparameters: {{ folder: x }}\nflow:\n  - {READ}\n  - count: loaded\n  - write_csv: '${{@folder}}/child.csv'"
    );
    site.write("packages/child.yaml", child);
    site.write("in.csv", rows(0..40));
    expect(&site.compare(&[], || {}), 0, &[]);
    assert_eq!(site.read("there/child.csv"), site.read("here/child.csv"));
    assert!(site.read("there/after.csv").contains("\n1,40,"));

    site.write("in.csv", "id,note\nmany,x\n");
    expect(&site.compare(&[], || {}), 1, &[]);
    assert!(site.read("there/after.csv").contains("many"));
    assert_eq!(
        (site.read("there/after.csv"), site.said("started: the child package of `call`").len()),
        (site.read("here/after.csv"), 2)
    );
}

#[test]
fn a_child_that_is_given_a_secret_of_the_run_stays_with_it() {
    let site = Site::new();
    site.write("in.csv", rows(0..20));
    site.package(
        "variables: { pw: { value: '', sensitive: true } }
tasks:
  - set: { pw: '\"made\" + \"-here\"' }
  - run_package: { path: child.yaml, parameters: { pw: '${@pw}' } }",
    );
    let head = "rowmill: 1\nparameters: { pw: { default: '', sensitive: true } }";
    site.write("packages/child.yaml", format!("{head}\nflow:\n  - {READ}\n  - write_csv: all.csv"));
    expect(&site.run(&["--slices", "2"]), 0, &["since it uses User::pw", "may have been given User::pw"]);
    assert_eq!((site.read("all.csv"), site.said("started: ").len()), (rows(0..20), 1));
}

const LOOP: &str = "variables: { files: 0 }
tasks:
  - name: each
    for_each: { files: inbox/*.csv, give: name, as: file, parallel: 3 }
    tasks:
      - name: copy
        flow:
          - read_csv: { path: 'inbox/${@file}', columns: { id: int32, note: text } }
          - write_csv: '${@out}/${@file}'
";

fn fill_inbox(site: &Site) {
    (0..6).for_each(|file| site.write(&format!("inbox/{file}.csv"), rows(file * 100..file * 100 + 100)));
}

#[test]
fn the_passes_of_a_parallel_loop_are_units_and_so_are_their_slices() {
    let site = Site::new();
    fill_inbox(&site);
    site.package(LOOP);
    expect(&site.compare(&[], || {}), 0, &[]);
    assert_eq!((site.joined("there", ""), site.said("started: pass ").len()), (rows(0..600), 6));

    expect(&site.compare(&["--slices", "copy=2"], || {}), 0, &[]);
    assert_eq!(
        (site.joined("there", ""), site.list("there").len(), site.said("started: slice ").len()),
        (rows(0..600), 12, 12)
    );
}

#[test]
fn passes_that_share_a_count_stay_on_one_worker() {
    let site = Site::new();
    fill_inbox(&site);
    let check = "  - { name: all, after: { when: '@files == 6' }, set: { files: '0' } }";
    site.package(&format!("{LOOP}      - set: {{ files: '@files + 1' }}\n{check}"));
    let run = site.compare(&[], || {});
    expect(&run, 0, &["this runs on one worker, since it both reads and sets User::files"]);
    assert!(run.stdout.contains(r#""task":"all""#) && site.said("started: pass ").is_empty());
}

#[test]
fn a_loop_over_rows_sends_each_item_and_not_the_table() {
    let site = Site::new();
    site.write("in.csv", rows(0..3));
    site.package(&format!(
        "variables: {{ found: {{ type: object }} }}
tasks:
  - flow:
      - {READ}
      - write_rows: {{ variable: found, columns: [id] }}
  - for_each: {{ rows: found, as: [wanted: int32], parallel: 2 }}
    tasks:
      - flow:
          - {READ}
          - filter: id == @wanted
          - write_csv: '${{@out}}/${{@wanted}}.csv'"
    ));
    expect(&site.compare(&[], || {}), 0, &[]);
    assert_eq!((site.joined("there", ""), site.said("started: pass ").len()), (rows(0..3), 3));
}

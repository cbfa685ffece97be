//! Runs that write one file at once.

use super::*;

fn site(destination: &str) -> Site {
    Site::new(&format!("connections: {{ lake: 'parquet:lake' }}\nflow: [{HELD}, {destination}]"), &[])
}

#[test]
fn the_last_to_end_replaces_the_file_and_only_what_a_killed_one_staged_is_cleared() {
    let site = site("write_csv: out.csv");
    site.write("out.csv", OLD);
    let staged = || entries(&site.path().join(".rowmill"));
    let (first, of_first) = (hold(&mut command(&site, RUN), 1), staged());
    let (mut killed, of_both) = (hold(&mut command(&site, RUN), 2), staged());
    killed.kill().and_then(|()| killed.wait()).unwrap();
    assert_eq!((site.read("out.csv").as_str(), staged().len()), (OLD, 2));
    let last = hold(&mut command(&site, RUN), 3);
    assert_eq!(Vec::from_iter(of_both.into_iter().filter(|file| file.exists())), of_first);
    for (run, id) in [(last, 3), (first, 1)] {
        assert_ended(&finish(run), 0, "");
        assert_eq!(site.read("out.csv"), ids([id]));
    }
    assert_tidy(&site);
}

#[test]
fn rows_that_several_add_at_once_are_all_there() {
    for (destination, source) in [
        ("write_csv: { path: all.csv, append: true }", "read_csv: all.csv"),
        ("write_json: { path: all.jsonl.gz, append: true }", "read_json: all.jsonl.gz"),
        ("write_raw: { path: all.raw, if_exists: append }", "read_raw: all.raw"),
        ("write_excel: { path: all.xlsx, append: true }", "read_excel: all.xlsx"),
        ("write_table: { connection: lake, table: all }", "read_parquet: lake/all"),
    ] {
        let site = site(destination);
        let mut runs = [1, 2, 3, 4].map(|id| hold(&mut command(&site, RUN), id));
        runs.iter_mut().for_each(|run| drop(run.stdin.take()));
        runs.into_iter().for_each(|run| assert_ended(&finish(run), 0, ""));
        site.write("back.yaml", format!("rowmill: 1\nflow: [{source}, sort: id, write_csv: back.csv]"));
        ends(&site, "run back.yaml", 0, &[]);
        assert_eq!(site.read("back.csv"), ids(1..=4), "{destination}");
        assert_tidy(&site);
    }
}

#[test]
fn a_parquet_table_takes_only_the_first_of_two_with_different_columns() {
    let site = site("write_table: { connection: lake, table: t }");
    site.write("other.yaml", site.read("package.yaml").replace("select: [id]", "select: [pad]"));
    let (first, second) = (hold(&mut command(&site, RUN), 1), hold(&mut command(&site, "run other.yaml"), 2));
    assert_ended(&finish(first), 0, "");
    assert_ended(&finish(second), 1, "table-mismatch");
    assert_eq!(entries(&site.path().join("lake/t")).len(), 1);
}

#[test]
fn a_file_that_is_written_in_place_refuses_the_second() {
    for (append, whole) in [(false, ids([1])), (true, ids([-1, 1]))] {
        let site = site(&format!("write_csv: {{ path: out.csv, direct: true, append: {append} }}"));
        site.write("out.csv", OLD);
        let first = hold(&mut command(&site, RUN), 1);
        ends(&site, RUN, 1, &["another run is writing it"]);
        assert_ended(&finish(first), 0, "");
        assert_eq!(site.read("out.csv"), whole);
    }
}

#[test]
fn a_checkpoint_refuses_the_second_before_it_changes_anything() {
    let (site, run) = (site("write_csv: out.csv"), "run package.yaml --checkpoint done.jsonl");
    let first = hold(&mut command(&site, run), 1);
    for arguments in [run, &format!("{run} --resume")] {
        ends(&site, arguments, 1, &["another run is using it"]);
    }
    assert!(!site.has("out.csv"));
    assert_ended(&finish(first), 0, "");
    assert!(site.read("out.csv") == ids([1]) && !site.has("done.jsonl"));
}

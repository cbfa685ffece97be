//! How the environment file is found, by each command.

mod support;

use std::fs;

const PACKAGE: &str =
    r"{ rowmill: 1, flow: [{ read_csv: { path: 'D:\in.csv', columns: [id] } }, { write_csv: out.csv }] }";

fn estate() -> tempfile::TempDir {
    let folder = tempfile::tempdir().expect("a temporary folder");
    fs::create_dir(folder.path().join("jobs")).expect("a folder can be made");
    for (name, text) in [("jobs/Load.yaml", PACKAGE), ("rowmill.env.yaml", "paths: { 'D:': . }"), ("in.csv", "id\n1\n")]
    {
        fs::write(folder.path().join(name), text).expect("a file can be written");
    }
    folder
}

#[test]
fn it_is_found_above_the_package_and_its_paths_start_from_its_own_folder() {
    let estate = estate();
    let jobs = estate.path().join("jobs");
    assert_eq!(support::rowmill(&jobs, &["run", "Load.yaml"]).code, 0);
    assert_eq!(fs::read_to_string(jobs.join("out.csv")).ok().as_deref(), Some("id\n1\n"));
    assert!(support::rowmill(&jobs, &["check", "."]).stdout.contains(": ready"));
    for (command, without) in [("check", "needs-settings"), ("explain", "Windows path")] {
        assert!(!support::rowmill(&jobs, &[command, "Load.yaml"]).stdout.contains(without));
        assert!(support::rowmill(&jobs, &[command, "Load.yaml", "--no-env"]).stdout.contains(without));
    }
}

#[cfg(unix)]
#[test]
fn the_file_of_a_stranger_is_used_only_when_named() {
    let estate = estate();
    let give_away = |name| std::os::unix::fs::chown(estate.path().join(name), Some(54321), None);
    // Only root can make a file that belongs to someone else.
    if give_away("rowmill.env.yaml").is_err() {
        return;
    }
    let refused = support::rowmill(estate.path(), &["run", "jobs/Load.yaml"]);
    assert!(refused.code == 5 && refused.stderr.contains("error[untrusted]"), "{refused:?}");
    assert_eq!(support::rowmill(estate.path(), &["run", "jobs/Load.yaml", "--env", "rowmill.env.yaml"]).code, 0);
    give_away("jobs/Load.yaml").expect("root can give a file away");
    assert_eq!(support::rowmill(estate.path(), &["run", "jobs/Load.yaml"]).code, 0);
}

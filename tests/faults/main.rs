//! Runs under faults. In each, no old output is damaged, no partial load exits 0, and nothing temporary piles up.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod full_disk;
#[path = "../support/harness.rs"]
#[allow(dead_code, reason = "each run here has folders of its own")]
mod harness;
mod kills;
mod passwords;
mod pipes;
mod restarts;
mod sources;
#[path = "../support/mod.rs"]
#[allow(dead_code, reason = "the harness starts each run")]
mod support;
mod two_runs;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use calamine::Reader;

use self::harness::{Site, expect};
use self::support::{Ended, finish};

const RUN: &str = "run package.yaml";
const OLD: &str = "id\n-1\n";
/// More than any pipe holds.
const PIPE_BYTES: usize = 1200 << 10;

/// The first steps of a flow that a test [holds](hold). Its rows have an `id`.
const HELD: &str = "read_csv: { path: /dev/stdin, header: false, columns: { id: int32, pad: text } }, \
    filter: id > 0, select: [id]";

/// A file of one column.
fn ids(ids: impl IntoIterator<Item = i32>) -> String {
    ids.into_iter().fold("id\n".to_owned(), |text, id| format!("{text}{id}\n"))
}

/// The step that reads such a file.
fn read(file: &str) -> String {
    format!("read_csv: {{ path: '{file}', columns: {{ id: int32 }} }}")
}

/// `rowmill` with a state folder and a temporary folder inside the site.
fn command(site: &Site, arguments: &str) -> Command {
    fs::create_dir_all(site.path().join("tmp")).unwrap();
    let mut command = site.command(arguments);
    command.env("XDG_STATE_HOME", site.path().join("state")).env("TMPDIR", site.path().join("tmp"));
    command
}

#[track_caller]
fn ends(site: &Site, arguments: &str, code: i32, said: &[&str]) -> String {
    expect(&mut command(site, arguments), code, said)
}

/// Starts a run whose flow begins with [`HELD`], and gives it one row. The flow is under way when this returns,
/// and cannot end until the run is [finished](finish).
#[track_caller]
fn hold(command: &mut Command, id: i32) -> Child {
    let mut run = command.spawn().unwrap();
    let rows = format!("{id},x\n") + &format!("0,{}\n", "x".repeat(1021)).repeat(PIPE_BYTES >> 10);
    if run.stdin.as_mut().unwrap().write_all(rows.as_bytes()).is_err() {
        panic!("the run ended early: {:?}", finish(run));
    }
    run
}

#[track_caller]
fn assert_ended(ended: &Ended, code: i32, said: &str) {
    assert!(ended.code == code && ended.stderr.contains(said), "expected {code} and `{said}`: {ended:?}");
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    all.flatten().map(walkdir::DirEntry::into_path).collect()
}

/// Checks that the site has nothing hidden, and nothing in its temporary folder.
#[track_caller]
fn assert_tidy(site: &Site) {
    let mut left = entries(site.path());
    left.retain(|path| path.file_name().unwrap().to_string_lossy().starts_with('.'));
    left.extend(entries(&site.path().join("tmp")));
    assert!(left.is_empty(), "left behind: {left:?}");
}

fn bytes(site: &Site, name: &str) -> Vec<u8> {
    fs::read(site.path().join(name)).unwrap()
}

/// A workbook's first column, as [`ids`] gives it.
fn sheet(site: &Site, name: &str) -> String {
    let mut book = calamine::open_workbook_auto(site.path().join(name)).unwrap();
    book.worksheet_range_at(0).unwrap().unwrap().rows().map(|row| format!("{}\n", row[0])).collect()
}

#[track_caller]
fn wait_for(what: &str, is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(300), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

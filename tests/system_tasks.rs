//! The File System and Execute Process tasks, where a case cannot show them: files that go, signals and processes.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "the helpers are part of the tests")]

mod support;

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use support::{Ended, finish, rowmill, start};
use tempfile::TempDir;

const RUN: [&str; 2] = ["run", "p.yaml"];

/// A folder of files, each of which holds its own path.
fn folder(files: &[&str]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for file in files {
        let path = folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, file).unwrap();
    }
    folder
}

/// A folder on another file system than that of [`folder`].
fn elsewhere(here: &TempDir) -> TempDir {
    let there = TempDir::new_in("/dev/shm").unwrap();
    assert_ne!(here.path().metadata().unwrap().dev(), there.path().metadata().unwrap().dev());
    there
}

fn package(folder: &TempDir, tasks: &[&str]) {
    let tasks: String = tasks.iter().map(|task| format!("  - {task}\n")).collect();
    fs::write(folder.path().join("p.yaml"), format!("rowmill: 1\ntasks:\n{tasks}")).unwrap();
}

fn run(folder: &TempDir, tasks: &[&str]) -> Ended {
    package(folder, tasks);
    rowmill(folder.path(), &RUN)
}

fn succeeds(folder: &TempDir, tasks: &[&str]) {
    let ended = run(folder, tasks);
    assert_eq!(ended.code, 0, "{ended:?}");
}

/// Each file as `path=text`, and each folder as `path/`.
fn listing(folder: &TempDir) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().map(Result::unwrap);
    let line = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(folder).unwrap().display();
        match entry.path().read_link() {
            Ok(target) => format!("{name}->{}", target.display()),
            Err(_) if entry.file_type().is_dir() => format!("{name}/"),
            Err(_) => format!("{name}={}", fs::read_to_string(entry.path()).unwrap()),
        }
    };
    entries.filter(|entry| entry.file_name() != "p.yaml").map(line).collect()
}

fn eventually<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(20), "it never happened");
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn process_id(file: &Path) -> u32 {
    eventually(|| fs::read_to_string(file).ok()?.trim().parse().ok())
}

fn has_ended(process: u32) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat")).ok().is_none_or(|state| state.contains(") Z "))
}

#[test]
fn files_are_moved_renamed_and_deleted() {
    let folder = folder(&["a", "b", "c", "d"]);
    let tasks = [
        "create_folder: x/y",
        "create_folder: x/y",
        "move_file: { from: a, to: x/y }",
        "rename_file: { from: b, to: x/e }",
        "rename_file: { from: c, to: x/e, overwrite: true }",
        "delete_file: d",
        "delete_file: d",
    ];
    succeeds(&folder, &tasks);
    assert_eq!(listing(&folder), ["x/", "x/e=c", "x/y/", "x/y/a=a"]);
}

#[test]
fn folders_are_copied_merged_emptied_and_deleted_without_following_links() {
    let folder = folder(&["in/a", "in/sub/b", "kept/k", "old/a", "old/c"]);
    symlink("../kept", folder.path().join("in/link")).unwrap();
    let tasks = [
        "copy_folder: { from: in, to: copy }",
        "move_folder: { from: copy, to: new/moved }",
        "move_folder: { from: new/moved, to: old, overwrite: true }",
        "copy_folder: { from: in, to: new }",
        "delete_folder: new",
        "delete_folder: new",
        "empty_folder: in",
    ];
    succeeds(&folder, &tasks);
    let left = "in/ kept/ kept/k=kept/k old/ old/a=in/a old/c=old/c old/link->../kept old/sub/ old/sub/b=in/sub/b";
    assert_eq!(listing(&folder).join(" "), left);
}

#[test]
fn a_refused_operation_changes_nothing() {
    let folder = folder(&["a", "b", "in/a", "in/z", "out/z"]);
    let before = listing(&folder);
    for (task, cause) in [
        ("rename_file: { from: a, to: b }", "already exists"),
        ("rename_file: { from: a, to: in, overwrite: true }", "not a file"),
        ("move_file: { from: a, to: archive }", "there is no folder archive"),
        ("move_file: { from: a, to: ., overwrite: true }", "the same file"),
        ("move_file: { from: gone, to: in }", "gone"),
        ("move_folder: { from: in, to: out }", "already exists"),
        ("move_folder: { from: in, to: in/deeper/still }", "inside itself"),
        ("delete_file: in/*", "wildcard"),
        ("delete_file: in", "cannot delete in"),
        ("delete_folder: a", "cannot delete the folder a"),
        ("empty_folder: in/..", "root-path"),
        ("create_folder: { path: in, may_exist: false }", "already exists"),
        ("run: ./a", "neither a Linux program nor a script"),
        ("run: ./gone", "there is no program ./gone"),
    ] {
        let ended = run(&folder, &[task]);
        assert!(ended.code == 1 && ended.stderr.contains(cause), "{task}: {ended:?}");
        assert_eq!(listing(&folder), before, "{task}");
    }
}

#[test]
fn read_only_is_set_and_cleared() {
    let folder = folder(&["a"]);
    let path = folder.path().join("a");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o664)).unwrap();
    for (read_only, mode) in [(true, 0o444), (false, 0o644)] {
        succeeds(&folder, &[&format!("set_attributes: {{ path: a, read_only: {read_only} }}")]);
        assert_eq!(path.metadata().unwrap().mode() & 0o777, mode);
    }
}

#[test]
fn a_move_crosses_file_systems_and_keeps_the_time() {
    let here = folder(&["a", "in/sub/b"]);
    let there = elsewhere(&here);
    let (to, time) = (there.path().display(), here.path().join("a").metadata().unwrap().modified().unwrap());
    let tasks = [format!("move_file: {{ from: a, to: {to} }}"), format!("move_folder: {{ from: in, to: {to}/in }}")];
    succeeds(&here, &[&tasks[0], &tasks[1]]);
    assert!(listing(&here).is_empty());
    assert_eq!(listing(&there), ["a=a", "in/", "in/sub/", "in/sub/b=in/sub/b"]);
    assert_eq!(there.path().join("a").metadata().unwrap().modified().unwrap(), time);
}

#[test]
fn a_killed_move_leaves_a_whole_file_and_no_half() {
    let (here, bytes) = (folder(&[]), vec![7; 24 << 20]);
    let there = elsewhere(&here);
    let (source, target) = (here.path().join("big"), there.path().join("big"));
    fs::write(&source, &bytes).unwrap();
    package(&here, &[&format!("move_file: {{ from: big, to: {} }}", there.path().display())]);
    let mut child = start(here.path(), &RUN);
    eventually(|| fs::read_dir(&there).unwrap().next()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    let copies: Vec<_> = [source, target].iter().filter_map(|path| fs::read(path).ok()).collect();
    assert!(!copies.is_empty() && copies.iter().all(|copy| *copy == bytes));
}

#[test]
fn sigterm_ends_a_stubborn_program_and_its_child_within_two_seconds() {
    let folder = folder(&[]);
    let script = "trap '' TERM; echo $$ > program; sleep 30 & echo $! > child; wait";
    package(&folder, &[&format!("run: {{ program: sh, arguments: [-c, \"{script}\"] }}")]);
    let run = start(folder.path(), &RUN);
    let processes = ["program", "child"].map(|file| process_id(&folder.path().join(file)));
    assert!(Command::new("kill").args(["-TERM", &run.id().to_string()]).status().unwrap().success());
    let (signalled, ended) = (Instant::now(), finish(run));
    assert!(signalled.elapsed() < Duration::from_secs(2));
    assert_eq!(ended.code, 3, "{ended:?}");
    eventually(|| processes.into_iter().all(has_ended).then_some(()));
}

#[test]
fn a_program_dies_with_a_killed_run() {
    let folder = folder(&[]);
    package(&folder, &["run: { program: sh, arguments: [-c, 'echo $$ > program; exec sleep 30'] }"]);
    let mut run = start(folder.path(), &RUN);
    let program = process_id(&folder.path().join("program"));
    run.kill().unwrap();
    run.wait().unwrap();
    eventually(|| has_ended(program).then_some(()));
}

#[test]
fn a_failure_shows_the_end_of_standard_error_without_secrets() {
    let folder = folder(&[]);
    let package = r#"rowmill: 1
parameters: { key: { sensitive: true } }
tasks:
  - run: { program: sh, arguments: [-c, 'seq 99999 >&2; echo "bad key $0" >&2; exit 2', "${@key}"] }
"#;
    fs::write(folder.path().join("p.yaml"), package).unwrap();
    let ended = rowmill(folder.path(), &["run", "p.yaml", "--param", "key=hunter2"]);
    assert!(ended.code == 1 && ended.stderr.contains("99999 / bad key ***"), "{ended:?}");
    assert!(!ended.stdout.contains("hunter2") && !ended.stderr.contains("hunter2") && ended.stderr.len() < 4000);
}

/// Runs a .dtsx of one task, whose variables `From` and `To` are given.
fn run_dtsx(folder: &TempDir, class: &str, settings: &str, [from, to]: [&str; 2], more: &[&str]) -> Ended {
    let variable =
        |name, text| format!("<Variable ObjectName='{name}'><VariableValue>{text}</VariableValue></Variable>");
    let (package, variables) = (TempDir::new().unwrap(), variable("From", from) + &variable("To", to));
    let text = format!(
        "<Executable><Variables>{variables}</Variables><Executables><Executable ObjectName='T' \
         CreationName='Microsoft.{class}'><ObjectData>{settings}</ObjectData></Executable></Executables></Executable>"
    );
    let file = package.path().join("p.dtsx");
    fs::write(&file, text).unwrap();
    rowmill(folder.path(), &[&["run", file.to_str().unwrap()], more].concat())
}

#[test]
fn a_dtsx_gives_each_operation_by_name_and_a_property_by_number() {
    let operations = [
        ("CopyFile", ["a", "b"], "a=a b=a d/ d/c=d/c"),
        ("MoveFile", ["a", "d"], "d/ d/a=a d/c=d/c"),
        ("DeleteFile", ["a", ""], "d/ d/c=d/c"),
        ("RenameFile", ["a", "d/b"], "d/ d/b=a d/c=d/c"),
        ("SetAttributes", ["a", ""], "a=a d/ d/c=d/c"),
        ("CreateDirectory", ["e", ""], "a=a d/ d/c=d/c e/"),
        ("CopyDirectory", ["d", "e"], "a=a d/ d/c=d/c e/ e/c=d/c"),
        ("MoveDirectory", ["d", "e"], "a=a e/ e/c=d/c"),
        ("DeleteDirectory", ["d", ""], "a=a"),
        ("DeleteDirectoryContent", ["d", ""], "a=a d/"),
    ];
    let paths = "TaskSourcePath='User::From' TaskIsSourceVariable='True' TaskDestinationPath='User::To' \
                 TaskIsDestinationVariable='True' TaskFileAttributes='ReadOnly'";
    for (number, (name, ends, left)) in operations.into_iter().enumerate() {
        let (saved, set) = (format!("TaskOperationType='{name}'"), format!(r"\Package\T.Operation={number}"));
        for (saved, more) in [(saved.as_str(), &[][..]), ("", &["--set", &set])] {
            let folder = folder(&["a", "d/c"]);
            let ended = run_dtsx(&folder, "FileSystemTask", &format!("<FileSystemData {paths} {saved}/>"), ends, more);
            assert_eq!((ended.code, listing(&folder).join(" ").as_str()), (0, left), "{name}: {ended:?}");
            let is_locked = folder.path().join("a").metadata().is_ok_and(|facts| facts.permissions().readonly());
            assert_eq!(is_locked, name == "SetAttributes");
        }
    }
}

#[test]
fn a_program_that_is_not_to_be_ended_outlives_its_time_out_and_the_run() {
    let folder = folder(&[]);
    let script = "for n in $(seq 2000); do [ -e go ] || sleep 0.01; done; echo late >&amp;2; mv go went";
    let settings = format!(
        r#"<ExecuteProcessData Executable="sh" Arguments='-c "{script}"' TimeOut="1" TerminateAfterTimeout="False"
        RequireFullFileName="False"/>"#
    );
    let ended = run_dtsx(&folder, "ExecuteProcess", &settings, ["", ""], &[]);
    assert!(ended.code == 1 && ended.stderr.contains("is left running"), "{ended:?}");
    fs::write(folder.path().join("go"), "").unwrap();
    eventually(|| folder.path().join("went").exists().then_some(()));
}

//! What the command line promises beyond the files that a run writes.

mod support;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use self::support::rowmill;

const COPY: &str = "rowmill: 1
tasks:
  - name: copy
    flow:
      - { name: source, read_csv: { path: in.csv, columns: { id: int32, item: text } } }
      - split: { kept: id > 1 }
      - { name: target, write_csv: out.csv }
";
const ROWS: &str = "id,item\n1,Bolt\n2,Nut\n3,Rod\n";
const KEPT: &str = "id,item\n2,Nut\n3,Rod\n";
const BLOCKED: &str = r#"<DTS:Executable xmlns:DTS="www.microsoft.com/SqlServer/Dts" DTS:ObjectName="Blocked">
  <DTS:Executables><DTS:Executable DTS:CreationName="Acme.Teleport" DTS:ObjectName="Beam up"/></DTS:Executables>
</DTS:Executable>"#;

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().expect("a temporary folder can be made");
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).expect("a file can be written"));
    folder
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text}"))
}

#[test]
fn a_run_ends_with_the_rows_on_each_path() {
    let ended = rowmill(folder(&[("p.yaml", COPY), ("in.csv", ROWS)]).path(), &["run", "p.yaml"]);
    assert_eq!((ended.code, ended.stderr.as_str()), (0, ""));
    let rows_on = |path: &str| ended.stdout.lines().find_map(|line| line.split_once(path)?.1.split_whitespace().next());
    assert_eq!((rows_on("→ split"), rows_on("→ target")), (Some("3"), Some("2")), "{}", ended.stdout);
}

#[test]
fn a_json_log_is_an_event_a_line_and_ends_with_the_summary() {
    let folder = folder(&[("p.yaml", COPY), ("in.csv", ROWS)]);
    let ended = rowmill(folder.path(), &["run", "p.yaml", "--log-format", "json"]);
    let events: Vec<Value> = ended.stdout.lines().map(parse).collect();
    assert!(ended.code == 0 && events.iter().all(|event| event["event"].is_string()), "{ended:?}");
    let summary = events.last().unwrap();
    let flow = &summary["flows"][0];
    let found = json!([summary["event"], flow["name"], flow["rows_read"], flow["rows_written"]]);
    assert_eq!(found, json!(["summary", "copy", 3, 2]));
}

#[test]
fn a_json_log_has_the_error_of_a_failed_run() {
    let folder = folder(&[("p.yaml", COPY), ("in.csv", "id,item\nx,Bolt\n")]);
    let ended = rowmill(folder.path(), &["run", "p.yaml", "--log-format", "json"]);
    let events: Vec<Value> = ended.stdout.lines().map(parse).collect();
    let error = events.iter().find(|event| event["event"] == "error").unwrap();
    assert!(error["place"].as_str().unwrap().contains("in.csv, line 2, column id"), "{error}");
    assert_eq!((ended.code, &events.last().unwrap()["event"]), (1, &json!("summary")));
}

#[test]
fn check_gives_each_package_a_status() {
    let needy = format!("{COPY}parameters:\n  day: {{ type: date }}\n");
    let packages = [
        ("a.yaml", COPY, "ready", 0),
        ("b.yaml", &needy, "needs-settings", 0),
        ("c.dtsx", BLOCKED, "blocked", 1),
        ("d.dtsx", &BLOCKED[..120], "unreadable", 1),
    ];
    let folder = folder(&packages.map(|(name, text, ..)| (name, text)));
    fs::write(folder.path().join("in.csv"), ROWS).unwrap();
    for (name, _, status, code) in packages {
        let ended = rowmill(folder.path(), &["check", name]);
        assert!(ended.code == code && ended.stdout.starts_with(&format!("{name}: {status}\n")), "{ended:?}");
    }

    let ended = rowmill(folder.path(), &["check", ".", "--format", "json"]);
    let report = parse(&ended.stdout);
    let statuses: Vec<_> = report["packages"].as_array().unwrap().iter().map(|entry| entry["status"].clone()).collect();
    assert_eq!((ended.code, json!(statuses)), (1, json!(packages.map(|(_, _, status, _)| status))));
    let finding = &report["packages"][2]["findings"][0];
    assert_eq!(json!([finding["code"], finding["severity"]]), json!(["unsupported", "error"]));
    assert!(finding["message"].as_str().unwrap().contains("Acme.Teleport"), "{finding}");
    assert!(finding["place"].as_str().unwrap().contains("c.dtsx"), "{finding}");
    assert!(!folder.path().join("out.csv").exists());
}

#[test]
fn eval_prints_the_value_and_its_type() {
    let eval = |arguments: &[&str]| rowmill(Path::new("."), &[&["eval"], arguments].concat());
    let as_json = |arguments: &[&str]| parse(&eval(&[arguments, &["--format", "json"]].concat()).stdout);
    assert_eq!(eval(&["7 / 2"]).stdout, "3\n");
    assert_eq!(eval(&["-qty * @[User::n]", "--let", "qty=6", "--let", "User::n=7"]).stdout, "-42\n");
    assert_eq!(as_json(&["1 + 2"]), json!({"type": "DT_I4", "value": "3"}));
    assert_eq!(as_json(&["NULL(DT_I8)"]), json!({"type": "DT_I8", "value": null}));
    let numeric = json!({"type": "DT_NUMERIC", "value": "0.25", "precision": 5, "scale": 2});
    assert_eq!(as_json(&["(DT_NUMERIC,5,2)0.25"]), numeric);
    assert_eq!(as_json(&[r#"(DT_WSTR,2)"abc""#]), json!({"type": "DT_WSTR", "value": "ab", "truncated": true}));
    assert_eq!([eval(&["1 / 0"]).code, eval(&["1 +"]).code, eval(&["a", "--let", "a=1 +"]).code], [1, 1, 2]);
}

#[test]
fn a_row_past_the_limit_is_refused() {
    let unclosed = format!("{ROWS}4,\"{}", format!("{}\n", "x".repeat(1023)).repeat(65 << 10));
    let folder = folder(&[("p.yaml", COPY), ("in.csv", &unclosed), ("out.csv", "old")]);
    let ended = rowmill(folder.path(), &["run", "p.yaml"]);
    assert!(ended.code == 1 && ended.stderr.contains("64 MB") && ended.stderr.contains("line 5"), "{ended:?}");
    assert_eq!(fs::read_to_string(folder.path().join("out.csv")).unwrap(), "old");
}

#[cfg(unix)]
mod pipes {
    use std::io::Write;
    use std::process::Command;

    use super::support::{finish, start};
    use super::*;

    const FROM_PIPE: [&str; 5] = ["run", "p.yaml", "--quiet", "--connection", "source=/dev/stdin"];

    #[test]
    fn rows_come_from_a_pipe_and_go_to_one() {
        let folder = folder(&[("p.yaml", COPY)]);
        let mut child = start(folder.path(), &[&FROM_PIPE[..], &["--connection", "target=/dev/stdout"]].concat());
        child.stdin.as_mut().unwrap().write_all(ROWS.as_bytes()).unwrap();
        let ended = finish(child);
        assert_eq!((ended.code, ended.stdout.as_str(), ended.stderr.as_str()), (0, KEPT, ""));
    }

    #[test]
    fn sigterm_cancels_and_leaves_the_old_output() {
        let folder = folder(&[("p.yaml", COPY), ("out.csv", KEPT)]);
        let mut child = start(folder.path(), &FROM_PIPE);
        // No pipe holds this much, so the flow is under way once it is written. It cannot end while the pipe is open.
        let rows = format!("{ROWS}{}", "4,Washer\n".repeat(300_000));
        child.stdin.as_mut().unwrap().write_all(rows.as_bytes()).unwrap();
        assert!(Command::new("kill").args(["-TERM", &child.id().to_string()]).status().unwrap().success());
        let ended = finish(child);
        assert_eq!(ended.code, 3, "{ended:?}");
        assert_eq!(fs::read_to_string(folder.path().join("out.csv")).unwrap(), KEPT);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}

#[test]
fn a_secret_reaches_neither_an_error_row_nor_a_message_however_long_it_is() {
    let package = "rowmill: 1
parameters: { Key: { sensitive: true } }
tasks:
  - flow:
      - read_csv: { path: in.csv, columns: { id: int32 } }
      - { name: cast, derive: { n: '(DT_I4)(@Key + (DT_WSTR, 9)id)' }, on_error: redirect }
      - { from: cast.errors, write_csv: { path: rejects.csv, columns: [id, error_message] } }
  - { variables: { n: 0 }, set: { n: (DT_I4)@Key } }
";
    for secret in ["Hunter2".to_owned(), "Hunter2".repeat(30)] {
        let folder = folder(&[("p.yaml", package), ("in.csv", ROWS)]);
        let ended = rowmill(folder.path(), &["run", "p.yaml", "--param", &format!("Key={secret}")]);
        for shown in [fs::read_to_string(folder.path().join("rejects.csv")).unwrap(), ended.stderr] {
            assert!(shown.contains("***") && !shown.contains("Hunter"), "{shown}");
        }
    }
}

#[test]
fn a_login_in_the_place_of_a_path_is_refused_and_not_repeated() {
    let (folder, url) = (folder(&[]), "postgresql://etl:Kestrel@db.example.com/sales");
    for (words, code) in [("run", 2), ("check", 2), ("explain", 2), ("convert", 2), ("dtexec /FILE", 6)] {
        let ended = rowmill(folder.path(), &Vec::from_iter(words.split(' ').chain([url])));
        let said = ended.stdout + &ended.stderr;
        assert!(ended.code == code && said.contains("a path belongs here") && !said.contains("Kestrel"), "{said}");
    }
}

#[test]
fn textconv_hides_the_variables_that_the_working_tree_lists_as_secret() {
    let package = "rowmill: 1\nvariables: { Code: Kestrel }\ntasks: [create_folder: a]";
    let (copy, tree) = (folder(&[("p.yaml", package)]), folder(&[]));
    let outline =
        || rowmill(tree.path(), &["diff", "--textconv", &copy.path().join("p.yaml").to_string_lossy()]).stdout;
    assert!(outline().contains("Kestrel"));
    fs::write(tree.path().join("rowmill.env.yaml"), "secret_variables: [Code]").unwrap();
    assert!(outline().contains("Code") && !outline().contains("Kestrel"));
}

#[test]
fn a_header_that_is_shorter_than_its_encoding_would_write_it_costs_no_data() {
    let package = "rowmill: 1\nflow: [read_csv: { path: in.csv, encoding: 54936 }, write_csv: out.csv]";
    let folder = folder(&[("p.yaml", package)]);
    for (rows, expected) in [(&b"id,\x80\n12,3\n"[..], "id,€\n12,3\n"), (b"id,\x80\n", "id,€\n")] {
        fs::write(folder.path().join("in.csv"), rows).unwrap();
        let ended = rowmill(folder.path(), &["run", "p.yaml"]);
        assert_eq!(ended.code, 0, "{}", ended.stderr);
        assert_eq!(fs::read_to_string(folder.path().join("out.csv")).unwrap(), expected);
    }
}

//! What a worker refuses, and what Temporal never sees.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rowmill_test_databases::{BackEnd, variable};

use super::{READ, Site, expect, rows};
use crate::support::finish;

fn copying(mut site: Site) -> Site {
    site.add_worker(&[]);
    site.write("in.csv", rows(0..9));
    site.package(&format!("flow:\n  - {READ}\n  - write_csv: '${{@out}}/all.csv'"));
    site
}

#[test]
fn a_worker_runs_only_its_own_copy_of_a_package_under_its_folder() {
    let site = copying(Site::without_workers(BackEnd::Sqlite));
    let run = |file: &str| finish(site.command(&["run", file, "--on", &site.address()]).spawn().expect("a run starts"));
    let text = site.read("packages/load.yaml");
    site.write("elsewhere/other.yaml", &text);
    expect(&run("elsewhere/other.yaml"), 1, &["other.yaml is not under", "a worker runs no other packages"]);
    std::os::unix::fs::symlink(site.path("elsewhere/other.yaml"), site.path("packages/other.yaml"))
        .expect("a link can be made");
    expect(&run("packages/other.yaml"), 1, &["is not under"]);
    site.write("packages/parent.yaml", "rowmill: 1\ntasks: [run_package: ../elsewhere/other.yaml]");
    expect(&run("packages/parent.yaml"), 1, &["is not under"]);
    site.write("elsewhere/load.yaml", text.replace("all.csv", "new.csv"));
    expect(&run("elsewhere/load.yaml"), 1, &["is not the one that the run began with"]);
    expect(&site.run(&["--set", r"\Package\flow.Disable=true"]), 2, &["--set gives only the values of variables"]);
    assert!(!site.path("there").exists());
    site.write("worker.env.yaml", "time_zone: Asia/Tokyo");
    expect(&site.run(&[]), 1, &["another `time_zone`"]);
    site.write("worker.env.yaml", "connections: { db: { env: TARGET } }");

    site.write("elsewhere/load.yaml", text.replace('\n', "\r\n"));
    expect(&run("elsewhere/load.yaml"), 0, &[]);
    assert_eq!(site.read("there/all.csv"), rows(0..9));
}

#[test]
fn a_worker_takes_no_unit_without_its_key() {
    let site = copying(Site::without_workers(BackEnd::Sqlite));
    let mut command = site.command(&["run", "packages/load.yaml", "--on", &site.address()]);
    expect(
        &finish(command.env(super::KEY.0, "another".repeat(9)).spawn().expect("a run starts")),
        1,
        &["it has another key"],
    );
    assert!(site.said("started").is_empty());
}

fn temporal(arguments: &[&str]) -> String {
    let mut command = Command::new(variable("ROWMILL_TEST_TEMPORAL_CLI"));
    command.env_clear().env("HOME", env!("CARGO_TARGET_TMPDIR")).arg("workflow").args(arguments);
    let output =
        command.args(["--address", &variable("ROWMILL_TEST_TEMPORAL"), "--output", "jsonl"]).output().expect("it runs");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
fn temporal_can_read_no_value_and_a_secret_is_not_even_sent() {
    let site = copying(Site::without_workers(BackEnd::PostgreSql));
    expect(&site.run(&["--connection", "db=postgresql://etl:hunter2@localhost/db"]), 2, &["`db` is a secret"]);
    expect(&site.run(&["--param", "out=Server=db;Password=hunter2"]), 2, &["`out` is a secret"]);

    site.package("tasks: [{ name: inner, variables: { token: { value: '', sensitive: true } }, tasks: [] }]");
    expect(&site.run(&["--set", r"\Package\inner.Variables[User::token].Value=hunter2"]), 2, &["`token` is a secret"]);
    let login =
        "connections: { db: { database: 'postgresql://etl@localhost/db', expressions: { Password: '@word' } } }";
    site.write("packages/load.yaml", format!("rowmill: 1\nparameters: {{ word: '' }}\n{login}\ntasks: []"));
    expect(&site.run(&["--param", "word=hunter2"]), 2, &["`word` is a secret"]);

    site.db.run("create table t (id int, note text)");
    site.write("in.csv", "id,note\nplanted-row,x\n");
    site.package(&format!("flow:\n  - {READ}\n  - write_table: {{ connection: db, table: t }}"));
    expect(&site.run(&["--param", "out=planted-parameter", "--slices", "2"]), 1, &["planted-row"]);
    let query = format!("TaskQueue STARTS_WITH '{}'", site.queue);
    let ids = || {
        let listed = temporal(&["list", "--query", &query]);
        let id = |line| {
            Some(serde_json::from_str::<serde_json::Value>(line).ok()?["execution"]["workflowId"].as_str()?.to_owned())
        };
        Vec::from_iter(listed.lines().filter_map(id))
    };
    site.wait_for("the workflows", || ids().len() >= 2);
    for history in ids().iter().map(|id| temporal(&["show", "--workflow-id", id])) {
        let payloads = history.split(r#""data":""#).skip(1).filter_map(|rest| rest.split('"').next());
        let payloads = payloads.flat_map(|payload| BASE64_STANDARD.decode(payload).expect(payload));
        let history = history.clone() + &String::from_utf8_lossy(&Vec::from_iter(payloads));
        assert!(history.contains(r#""sealed":"#), "{history}");
        assert!(!history.contains("planted") && !history.contains("postgresql:"), "{history}");
    }
}

#[test]
fn tls_with_a_client_certificate_and_an_api_key_reach_the_server() {
    let site = copying(Site::without_workers(BackEnd::Sqlite));
    let (root, server) = (std::path::Path::new(env!("CARGO_MANIFEST_DIR")), variable("ROWMILL_TEST_TEMPORAL"));
    let mut command = Command::new(root.join("target/venv/bin/python"));
    command.arg(root.join("tests/scale_out/gateway.py")).args([&server, "the-api-key"]).current_dir(site.path(""));
    let mut gateway =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("scripts/test has installed Python");
    let port =
        gateway.stdout.take().and_then(|output| BufReader::new(output).lines().next()?.ok()).expect("it has a port");
    let run = |key: &str, authority: &str| {
        let mut command = site.command(&[
            "run",
            "packages/load.yaml",
            "--on",
            &site.address().replace(&server, &format!("127.0.0.1:{port}")),
        ]);
        command.envs([("TEMPORAL_API_KEY", key), ("TEMPORAL_TLS_SERVER_CA_CERT_PATH", authority)]);
        command.envs([("TEMPORAL_TLS_CLIENT_CERT_PATH", "client.pem"), ("TEMPORAL_TLS_CLIENT_KEY_PATH", "client.key")]);
        finish(command.spawn().expect("a run starts"))
    };
    expect(&run("the-api-key", "other.pem"), 1, &["cannot use Temporal", "certificate"]);
    let refused = run("a-wrong-key", "authority.pem");
    expect(&refused, 1, &["cannot use Temporal"]);
    assert!(!refused.stderr.contains("a-wrong-key") && !site.path("there").exists());
    expect(&run("the-api-key", "authority.pem"), 0, &[]);
    drop(gateway.stdin.take());
    assert!(gateway.wait().expect("it ends with its input").success());
}

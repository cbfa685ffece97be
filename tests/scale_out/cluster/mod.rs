//! A folder of packages and data, and workers on a queue of their own.

mod faults;
mod guards;
mod slices;
mod units;

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rowmill_test_databases::{BackEnd, TestDatabase, variable};
use tempfile::TempDir;

use crate::support::{self, Ended};

const KEY: (&str, &str) = ("ROWMILL_CLUSTER_KEY", "a key that these tests share with their workers");

pub struct Site {
    folder: TempDir,
    queue: String,
    pub workers: Vec<Child>,
    /// The connection `db`, which only the workers' environment file has.
    pub db: TestDatabase,
}

impl Site {
    pub fn new() -> Self {
        Self::on(BackEnd::PostgreSql)
    }

    pub fn on(back_end: BackEnd) -> Self {
        let mut site = Self::without_workers(back_end);
        (0..3).for_each(|_| site.add_worker(&[]));
        site
    }

    pub fn without_workers(back_end: BackEnd) -> Self {
        let (folder, queue) = (TempDir::new().expect("a folder can be made"), uuid::Uuid::new_v4().to_string());
        let site = Self { folder, queue, workers: Vec::new(), db: TestDatabase::new(back_end) };
        site.write("worker.env.yaml", "connections: { db: { env: TARGET } }");
        fs::create_dir(site.path("packages")).expect("a folder can be made");
        site
    }

    pub fn address(&self) -> String {
        format!("temporal://{}?queue={}&patience=8", variable("ROWMILL_TEST_TEMPORAL"), self.queue)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = support::command(self.folder.path(), arguments);
        command.envs([KEY]);
        command
    }

    pub fn add_worker(&mut self, variables: &[(&str, &str)]) {
        let (number, address) = (self.workers.len(), self.address());
        let log = File::create(self.path(&format!("worker{number}.log"))).expect("a log can be made");
        let mut command =
            self.command(&["worker", "packages", "--temporal", &address, "--env", "worker.env.yaml", "--threads", "1"]);
        let secret = variable("ROWMILL_TEST_S3_SECRET");
        command.env("AWS_ENDPOINT_URL", variable("ROWMILL_TEST_S3")).env("AWS_SECRET_ACCESS_KEY", secret);
        command.envs([("AWS_ACCESS_KEY_ID", "rowmill"), ("AWS_ALLOW_HTTP", "true"), ("TARGET", self.db.target())]);
        command.envs(variables.iter().copied()).stderr(log.try_clone().expect("a log can be shared")).stdout(log);
        self.workers.push(command.spawn().expect("a worker starts"));
        self.wait_for("a worker", || self.log(number).contains("Working on"));
    }

    pub fn log(&self, worker: usize) -> String {
        self.read(&format!("worker{worker}.log"))
    }

    /// The workers that have printed this, once for each time.
    pub fn said(&self, text: &str) -> Vec<usize> {
        (0..self.workers.len()).flat_map(|worker| vec![worker; self.log(worker).matches(text).count()]).collect()
    }

    pub fn wait_for(&self, what: &str, holds: impl Fn() -> bool) {
        let start = Instant::now();
        while !holds() {
            let logs = || Vec::from_iter((0..self.workers.len()).map(|worker| self.log(worker))).join("---\n");
            assert!(start.elapsed() < Duration::from_secs(60), "waited in vain for {what}:\n{}", logs());
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, contents)).expect(name);
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).expect(name)
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).expect(folder).flatten();
        let mut names = Vec::from_iter(entries.map(|entry| entry.file_name().to_string_lossy().into_owned()));
        names.sort();
        names
    }

    /// The files of a folder whose names start so, as one file with one header.
    pub fn joined(&self, folder: &str, start: &str) -> String {
        let files = self.list(folder).into_iter().filter(|name| name.starts_with(start));
        let rows = |(at, name)| {
            let text = self.read(&format!("{folder}/{name}"));
            if at == 0 { text } else { text.split_once('\n').expect("a part has a header").1.to_owned() }
        };
        files.enumerate().map(rows).collect()
    }

    /// Saves `packages/load.yaml`, with the parameter `out` and the connection `db`.
    pub fn package(&self, rest: &str) {
        self.write(
            "packages/load.yaml",
            format!("rowmill: 1\nparameters: {{ out: there }}\nconnections: {{ db: 'sqlite:unused.db' }}\n{rest}"),
        );
    }

    pub fn start(&self, arguments: &[&str]) -> Child {
        self.command(&["run", "packages/load.yaml", "--on", &self.address()])
            .args(arguments)
            .spawn()
            .expect("a run starts")
    }

    pub fn run(&self, arguments: &[&str]) -> Ended {
        support::finish(self.start(arguments))
    }

    /// Runs it without the cluster, into the folder `here`.
    pub fn run_here(&self, arguments: &[&str]) -> Ended {
        let connection = format!("db={}", self.db.target());
        support::rowmill(
            self.folder.path(),
            &[&["run", "packages/load.yaml", "--param", "out=here", "--connection", &connection], arguments].concat(),
        )
    }

    /// Runs it both ways, and expects the same exit code, the same messages and the same counts.
    pub fn compare(&self, arguments: &[&str], between: impl FnOnce()) -> Ended {
        let json = ["--log-format", "json"];
        let here = self.run_here(&json);
        between();
        let there = self.run(&[&json, arguments].concat());
        assert_eq!((there.code, gist(&there)), (here.code, gist(&here)), "{}", there.stderr);
        there
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.workers.iter_mut().for_each(|worker| _ = worker.kill().and_then(|()| worker.wait()));
    }
}

/// The events of a run in any order, without times or sizes of buffers.
fn gist(run: &Ended) -> Vec<String> {
    let events = run.stdout.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).expect(line));
    let pick = |event: &serde_json::Value| {
        let keys = ["event", "task", "name", "outcome", "code", "in", "message", "rows_read", "rows_written"];
        keys.map(|key| event[key].to_string()).join(" ")
    };
    let is_shared = |event: &serde_json::Value| !["no-workers", "not-spread"].iter().any(|code| event["code"] == *code);
    let with_flows = |event: serde_json::Value| {
        let flows = event["flows"].as_array().cloned().unwrap_or_default();
        let place = event["place"].as_str().filter(|place| place.contains(".csv")).map(str::to_owned);
        flows.iter().chain([&event]).map(pick).chain(place).collect::<Vec<_>>()
    };
    let mut lines = Vec::from_iter(events.filter(is_shared).flat_map(with_flows));
    lines.sort();
    lines
}

/// Rows with the ids in a range, some of whose notes have quotes and line breaks.
pub fn rows(ids: std::ops::Range<u32>) -> String {
    let note = |id: u32| ["plain", "\"two\nlines\"", "\"a,\n\"\"b\"\",\n\"", "", "Zoë"][id as usize % 5];
    ids.fold("id,note\n".to_owned(), |text, id| text + &format!("{id},{}\n", note(id)))
}

pub const READ: &str = "read_csv: { path: in.csv, columns: { id: int32, note: text } }";

#[track_caller]
pub fn expect(run: &Ended, code: i32, says: &[&str]) {
    assert!(run.code == code && says.iter().all(|text| run.stderr.contains(text)), "{run:#?}");
}

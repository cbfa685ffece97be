//! `kill -9`.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use parquet::file::reader::{FileReader, SerializedFileReader};

use super::*;

const ROWS: i32 = 1500;
const FILES: i32 = 3;
const REPLACED: [&str; 6] = ["out.csv", "out.jsonl.gz", "out.parquet", "out.raw", "copy.csv", "each/2"];
const RESUME: &str = "run package.yaml --resume --checkpoint done.jsonl --history history.db --memory 16KB";

fn package() -> String {
    let (all, one) = (read("in.csv"), read("${@File}"));
    format!(
        "connections: {{ db: 'sqlite:db.sqlite', lake: 'parquet:lake' }}
tasks:
  - name: replace
    flow: [{all}, {{ name: sorted, sort: id }}, write_csv: out.csv, {{ from: sorted, write_json: out.jsonl.gz }},
      {{ from: sorted, write_parquet: out.parquet }}, {{ from: sorted, write_raw: out.raw }}]
  - {{ name: table, flow: [{all}, write_table: {{ connection: db, table: facts }}] }}
  - for_each: {{ files: 'in/*.csv', as: {{ File: text }} }}
    tasks: [flow: [{one}, write_csv: {{ path: all.csv, append: true }}]]
  - {{ name: lake, flow: [{few}, write_table: {{ connection: lake, table: facts }}] }}
  - flow: [{few}, {{ name: named, derive: {{ to: '\"each/\" + (DT_WSTR, 9)id', data: '(DT_NTEXT)(DT_WSTR, 9)id' }} }},
      export_column: {{ data: {{ path_column: to, if_exists: replace }} }},
      {{ from: named, write_excel: {{ path: out.xlsx, columns: [id] }} }}]
  - copy_file: {{ from: out.csv, to: copy.csv, overwrite: true }}
",
        few = read("in/1.csv"),
    )
}

/// A site whose outputs are set back to their old selves whenever a run has got to its end.
struct Trial {
    site: Site,
    old_book: Vec<u8>,
    /// The replaced files, as a run that nothing stops writes them.
    new: Vec<Vec<u8>>,
    /// How long that run took.
    took: Duration,
}

impl Trial {
    fn new() -> Self {
        let site = Site::new(&package(), &[("in.csv", &ids((0..ROWS).map(|row| row * 7 % ROWS))), ("old.csv", OLD)]);
        (0..FILES).for_each(|file| site.write(&format!("in/{file}.csv"), ids([2 * file, 2 * file + 1])));
        site.write("old.yaml", format!("rowmill: 1\nflow: [{}, write_excel: out.xlsx]", read("old.csv")));
        ends(&site, "run old.yaml", 0, &[]);
        let mut trial = Self { old_book: bytes(&site, "out.xlsx"), site, new: Vec::new(), took: Duration::ZERO };
        trial.database().execute_batch("CREATE TABLE facts (id int)").unwrap();
        trial.set_back();
        let start = Instant::now();
        ends(&trial.site, RESUME, 0, &["spooled to disk"]);
        (trial.took, trial.new) = (start.elapsed(), REPLACED.map(|name| bytes(&trial.site, name)).into());
        assert_eq!(trial.site.read("copy.csv"), ids(0..ROWS));
        trial.set_back();
        trial
    }

    fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.site.path().join("db.sqlite")).unwrap()
    }

    fn set_back(&self) {
        REPLACED.iter().chain(&["all.csv"]).for_each(|name| self.site.write(name, OLD));
        self.site.write("out.xlsx", &self.old_book);
        ["table", "lake"].into_iter().for_each(|task| self.take_back(task));
    }

    fn lake(&self) -> Vec<PathBuf> {
        let mut files = entries(&self.site.path().join("lake"));
        files.retain(|file| file.extension().is_some_and(|ending| ending == "parquet"));
        files
    }

    fn take_back(&self, task: &str) {
        match task {
            "table" => self.database().execute_batch("DELETE FROM facts").unwrap(),
            _ => self.lake().iter().for_each(|file| fs::remove_file(file).unwrap()),
        }
    }

    /// Does what the manual says to do about a task that is in doubt.
    fn settle(&self, said: &str) {
        let task = ["table", "lake"].into_iter().find(|task| said.contains(&format!("`\\{task}` is in doubt")));
        let task = task.unwrap_or_else(|| panic!("a resumed run failed:\n{said}"));
        self.take_back(task);
        let record = self.site.read("done.jsonl");
        let is_its = |line: &str| line.starts_with(&format!(r#"{{"committing":{{"task":"\\{task}""#));
        self.site.write("done.jsonl", String::from_iter(record.split_inclusive('\n').filter(|line| !is_its(line))));
    }

    /// Checks that each output is old or new, and tells whether all are new.
    fn is_all_new(&self) -> bool {
        let choose = |name: &str, is_old: bool, is_new: bool| {
            assert!(is_old || is_new, "{name} is neither as it was nor as it should be");
            is_new
        };
        let file = |(name, new): (&&str, &Vec<u8>)| {
            let found = bytes(&self.site, name);
            choose(name, found == OLD.as_bytes(), found == *new)
        };
        let mut are_new = Vec::from_iter(REPLACED.iter().zip(&self.new).map(file));
        let book = sheet(&self.site, "out.xlsx");
        are_new.push(choose("out.xlsx", book == OLD, book == ids([2, 3])));
        let (appended, whole) = (self.site.read("all.csv"), ids(-1..2 * FILES));
        are_new.push(choose("all.csv", appended.starts_with(OLD) && whole.starts_with(&appended), appended == whole));
        let rows: i32 = self.database().query_row("SELECT count(*) FROM facts", [], |row| row.get(0)).unwrap();
        are_new.push(choose("the table", rows == 0, rows == ROWS));
        let rows_of = |file: &PathBuf| {
            SerializedFileReader::new(fs::File::open(file).unwrap()).unwrap().metadata().file_metadata().num_rows()
        };
        let rows: i64 = self.lake().iter().map(rows_of).sum();
        are_new.push(choose("the Parquet table", rows == 0, rows == 2));
        !are_new.contains(&false)
    }

    /// Goes on with the run, and kills it after a time unless it has ended. Tells whether it was killed.
    fn resume(&self, life: Option<Duration>) -> bool {
        let mut run = command(&self.site, RESUME).stdout(Stdio::null()).spawn().unwrap();
        if let Some(life) = life {
            std::thread::sleep(life);
            run.kill().unwrap();
        }
        let ended = run.wait_with_output().unwrap();
        let (said, is_all_new) = (String::from_utf8_lossy(&ended.stderr), self.is_all_new());
        let is_killed = ended.status.signal() == Some(libc::SIGKILL);
        match ended.status.code() {
            Some(1) => self.settle(&said),
            _ => assert!(is_killed || ended.status.success() && is_all_new, "{}: {said}", ended.status),
        }
        // A run may also be killed after it has succeeded, and dropped its record.
        if is_all_new && !self.site.has("done.jsonl") {
            assert_tidy(&self.site);
            self.set_back();
        }
        is_killed
    }
}

/// The moments are spread over the time that a run takes here. Whichever they turn out to be, the same must hold.
fn kill(times: usize, mut seed: u32) {
    let (trial, mut kills) = (Trial::new(), 0);
    let mut span = trial.took;
    while kills < times {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let is_killed = trial.resume(Some(span.mul_f64(f64::from(seed) / f64::from(u32::MAX))));
        kills += usize::from(is_killed);
        // About one run in six gets to its end, also if the machine has since become faster or slower.
        span = span.mul_f64(if is_killed { 1.02 } else { 0.9 });
    }
    while trial.resume(None) || trial.site.has("done.jsonl") {}
    let locks = entries(&trial.site.path().join("history.db-locks"));
    assert_eq!(locks.len(), 1, "only the writers' turn stays: {locks:?}");
    let history = rusqlite::Connection::open(trial.site.path().join("history.db")).unwrap();
    assert_eq!(history.query_row("PRAGMA integrity_check", [], |row| row.get(0)), Ok("ok".to_owned()));
}

#[test]
fn at_two_hundred_moments_each_output_is_old_or_new_and_a_resumed_run_does_the_rest_once() {
    std::thread::scope(|scope| [11, 12].into_iter().for_each(|seed| drop(scope.spawn(move || kill(100, seed)))));
}

fn is_gone(process: &str) -> bool {
    fs::read(format!("/proc/{}/cmdline", process.trim())).unwrap_or_default().is_empty()
}

fn signal(process: &str, signal: i32) {
    // SAFETY: `kill` reads no memory.
    assert_eq!(unsafe { libc::kill(process.trim().parse().unwrap(), signal) }, 0);
}

#[test]
fn what_a_program_has_started_dies_with_the_run_unless_the_program_had_ended() {
    // Standard input comes only once the run has the program in hand.
    let task = |file: &str, then: &str| {
        let script = format!("cat; sleep 600 > /dev/null 2>&1 & echo $! > new; mv new {file}; {then}");
        format!("- run: {{ program: sh, arguments: [-c, '{script}'], input_from: go }}\n")
    };
    let site = Site::new(
        &format!("variables: {{ go: go }}\ntasks:\n{}{}", task("left", "true"), task("awaited", "wait")),
        &[],
    );
    let mut run = command(&site, RUN).spawn().unwrap();
    wait_for("the second program", || site.has("awaited"));
    run.kill().and_then(|()| run.wait()).unwrap();
    wait_for("its child to end", || is_gone(&site.read("awaited")));
    assert!(!is_gone(&site.read("left")));
    signal(&site.read("left"), libc::SIGKILL);
}

#[test]
fn the_socket_of_a_killed_host_is_cleared_by_a_later_run_and_that_of_a_live_one_is_not() {
    let script = r#"File.WriteAllText("new", $"{Environment.ProcessId}");
File.Move("new", "host", true);
while (!File.Exists("go")) System.Threading.Thread.Sleep(5);"#;
    let site = Site::new("tasks: [script: s.cs]", &[("s.cs", script)]);
    let start = || {
        let run = command(&site, RUN).spawn().unwrap();
        wait_for("the script", || site.has("host"));
        let host = site.read("host");
        fs::remove_file(site.path().join("host")).unwrap();
        (run, host, entries(&site.path().join("tmp")))
    };
    let (live, _, of_live) = start();
    let (mut killed, host, of_both) = start();
    // Either would clear up after the other.
    signal(&host, libc::SIGSTOP);
    signal(&killed.id().to_string(), libc::SIGSTOP);
    signal(&host, libc::SIGKILL);
    killed.kill().and_then(|()| killed.wait()).unwrap();
    assert!(of_both.len() == 2 * of_live.len() && of_both.iter().all(|path| path.exists()));
    let (later, _, mut left) = start();
    left.retain(|path| of_both.contains(path));
    assert_eq!(left, of_live);
    site.write("go", "");
    [live, later].into_iter().for_each(|run| assert_ended(&finish(run), 0, ""));
    assert_tidy(&site);
}

#[test]
fn what_runs_killed_in_odd_instants_have_left_is_cleared_and_nothing_else() {
    let journal = "1 4 14 99\n";
    let left = [(".rowmill/.part-a.room/Replace/x", ""), (".rowmill/gone.csv", journal), (".rowmill/.part-b", "")];
    let site = Site::new(&format!("flow: [{}, write_csv: out.csv]", read("in.csv")), &left);
    [("in.csv", OLD), (".rowmill/in.csv", journal), (".rowmill/notes", "mine")]
        .iter()
        .for_each(|(name, text)| site.write(name, text));
    ends(&site, RUN, 0, &[]);
    let hidden = site.path().join(".rowmill");
    assert_eq!(entries(&hidden), ["in.csv", "notes"].map(|name| hidden.join(name)));
}

//! Standard streams and destinations whose reader has gone, or whose disk is full.

use std::io::{self, Read};

use super::*;

/// Each command that prints and ends by itself, with its exit code.
const COMMANDS: [(&str, i32); 16] = [
    ("run package.yaml --history history.db", 0),
    ("run package.yaml --log-format json", 0),
    ("dtexec /F package.yaml", 0),
    ("history --history history.db", 0),
    ("check package.yaml", 0),
    ("check package.yaml --format sarif", 0),
    ("explain package.yaml", 0),
    ("eval 1+2", 0),
    ("convert package.yaml", 0),
    ("diff package.yaml other.yaml", 1),
    ("diff --textconv package.yaml", 0),
    ("compare in.csv in.csv", 0),
    ("new in.csv --to new.csv --output -", 0),
    ("test", 0),
    ("schema environment", 0),
    ("completions bash", 0),
];

fn site() -> Site {
    let test = "package: package.yaml\ntests: [{ name: t, given: { rows: [id: 1] }, expect: { out: [id: 1] } }]";
    let package = format!("flow: [{{ name: rows, {} }}, {{ name: out, write_csv: out.csv }}]", read("in.csv"));
    Site::new(
        &package,
        &[("in.csv", OLD), ("other.yaml", "rowmill: 1\ntasks: [create_folder: a]"), ("a.test.yaml", test)],
    )
}

fn closed() -> io::PipeWriter {
    io::pipe().unwrap().1
}

fn full() -> fs::File {
    fs::File::options().write(true).open("/dev/full").unwrap()
}

#[test]
fn a_reader_that_has_gone_changes_no_exit_code_and_stops_no_load() {
    let site = site();
    for (arguments, code) in COMMANDS.into_iter().chain([("--help", 0)]) {
        assert_eq!(expect(command(&site, arguments).stdout(closed()), code, &[]), "", "{arguments}");
    }
    assert_eq!(site.read("out.csv"), OLD);
    site.write("in.csv", "id\nbad\n");
    for (arguments, code) in [(RUN, 1), ("run gone.yaml", 4), ("run --what", 2), ("eval 1/0", 1), ("dtexec /what", 6)] {
        expect(command(&site, arguments).stdout(closed()).stderr(closed()), code, &[]);
        expect(command(&site, arguments).stderr(full()), code, &[]);
    }
    assert_tidy(&site);
}

#[test]
fn output_that_is_cut_short_fails_every_command_but_a_load() {
    let site = site();
    for (arguments, _) in COMMANDS {
        let is_load = ["run", "dtexec"].iter().any(|name| arguments.starts_with(name));
        let (code, severity) = if is_load { (0, "warning") } else { (1, "error") };
        let said = format!("{severity}[io]: cannot write standard output: No space");
        expect(command(&site, arguments).stdout(full()), code, &[&said]);
    }
}

#[test]
fn a_destination_that_cannot_take_all_its_rows_fails_the_flow() {
    let rows = format!("id\n{}", format!("{}\n", "x".repeat(1023)).repeat(PIPE_BYTES >> 10));
    let site = Site::new("", &[("in.csv", &rows), ("out.csv", OLD)]);
    let write = |step: &str| {
        let steps = format!("{{ name: rows, read_csv: in.csv }}, write_csv: out.csv, {{ from: rows, {step} }}");
        site.write("package.yaml", format!("rowmill: 1\nflow: [{steps}]"));
    };
    for format in ["csv", "json", "parquet"] {
        write(&format!("write_{format}: /dev/stdout"));
        expect(command(&site, RUN).stdout(full()), 1, &["No space"]);
    }
    write("write_csv: /dev/stdout");
    expect(command(&site, RUN).stdout(closed()), 1, &["Broken pipe"]);
    write("write_csv: fifo");
    assert!(Command::new("mkfifo").arg(site.path().join("fifo")).status().unwrap().success());
    let run = command(&site, RUN).spawn().unwrap();
    fs::File::open(site.path().join("fifo")).unwrap().read_exact(&mut [0; 100]).unwrap();
    assert_ended(&finish(run), 1, "Broken pipe");
    assert_eq!(site.read("out.csv"), OLD);
    assert_tidy(&site);
}

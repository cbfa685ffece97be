//! Source files that change while a flow reads them.

use std::io::{BufRead, BufReader};
use std::time::SystemTime;

use super::*;

const ROWS: i32 = (PIPE_BYTES >> 10) as i32;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Change {
    Shrinks,
    Grows,
    IsWrittenOver,
    Vanishes,
    IsReplaced,
}

impl Change {
    fn make(self, file: &Path, whole: &[u8]) -> std::io::Result<()> {
        match self {
            Self::Shrinks => fs::File::options().write(true).open(file)?.set_len(whole.len() as u64 / 2),
            Self::Grows => fs::File::options().append(true).open(file)?.write_all(b"\n"),
            Self::IsWrittenOver => fs::File::options().write(true).open(file)?.write_all(whole),
            Self::Vanishes => fs::remove_file(file),
            Self::IsReplaced => {
                fs::write(file.with_extension("new"), OLD).and_then(|()| fs::rename(file.with_extension("new"), file))
            }
        }
    }
}

/// Makes each change to `file` in mid-flow. The flow also sends its rows to a pipe, which holds it until they are read.
fn change(site: &Site, file: &str, source: &str) {
    let (path, whole) = (site.path().join(file), bytes(site, file));
    let package = format!(
        "rowmill: 1\nflow: [{{ name: rows, {source} }}, write_csv: {{ path: out.csv, columns: [id] }}, \
         {{ from: rows, derive: {{ pad: 'REPLICATE(\"x\", 1024)' }} }}, write_csv: /dev/stdout]"
    );
    site.write("package.yaml", package);
    for change in [Change::Shrinks, Change::Grows, Change::IsWrittenOver, Change::Vanishes, Change::IsReplaced] {
        site.write("out.csv", OLD);
        site.write(file, &whole);
        // A clock that has not yet ticked must not hide the change.
        fs::File::options().write(true).open(&path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let mut run = command(site, "run package.yaml --piece-bytes 256 --buffer-rows 50").spawn().unwrap();
        assert_eq!(BufReader::new(run.stdout.as_mut().unwrap()).lines().take(2).count(), 2, "{:?}", finish(run));
        change.make(&path, &whole).unwrap();
        let (ended, found) = (finish(run), site.read("out.csv"));
        let is_right = match change {
            Change::Vanishes | Change::IsReplaced => ended.code == 0 && found == ids(0..ROWS),
            _ => ended.code == 1 && found == OLD && ended.stderr.contains("changed while it was"),
        };
        assert!(is_right, "{file} {change:?}: exit {}, {} bytes\n{}", ended.code, found.len(), ended.stderr);
        assert_tidy(site);
    }
}

/// The same for a file that Rowmill has written.
fn change_written(format: &str, file: &str) {
    let site =
        Site::new(&format!("flow: [{}, write_{format}: {file}]", read("ids.csv")), &[("ids.csv", &ids(0..ROWS))]);
    ends(&site, RUN, 0, &[]);
    change(&site, file, &format!("read_{format}: {{ path: {file}, columns: {{ id: int32 }} }}"));
}

#[test]
fn a_flat_file() {
    ["in.csv", "in.csv.gz", "in.csv.zst"].iter().for_each(|file| change_written("csv", file));
}

#[test]
fn json() {
    ["in.jsonl", "in.json"].iter().for_each(|file| change_written("json", file));
}

#[test]
fn parquet() {
    change_written("parquet", "in.parquet");
}

#[test]
fn a_raw_file() {
    change_written("raw", "in.raw");
}

#[test]
fn a_workbook() {
    change_written("excel", "in.xlsx");
}

#[test]
fn xml() {
    let rows = String::from_iter((0..ROWS).map(|id| format!("<row><id>{id}</id></row>")));
    let site = Site::new("", &[("in.xml", &format!("<all>{rows}</all>"))]);
    change(&site, "in.xml", "read_xml: { path: in.xml, rows: row, columns: { id: int32 } }");
}

#[test]
fn one_of_several_files_that_vanishes_before_its_turn_or_grows_after_it() {
    for (paths, change, said) in
        [("[/dev/stdin, a.csv]", Change::Vanishes, "a.csv"), ("[a.csv, /dev/stdin]", Change::Grows, "a.csv changed")]
    {
        let package = format!("flow: [{}, write_csv: out.csv]", HELD.replace("/dev/stdin", paths));
        let site = Site::new(&package, &[("a.csv", "1,x\n"), ("out.csv", OLD)]);
        let run = hold(&mut command(&site, RUN), 2);
        change.make(&site.path().join("a.csv"), &[]).unwrap();
        assert_ended(&finish(run), 1, said);
        assert_eq!(site.read("out.csv"), OLD);
    }
}

#[test]
fn a_new_file_may_take_the_name_and_the_number_of_one_that_has_been_read() {
    let package = format!("flow: [{}, write_csv: out.csv]", HELD.replace("/dev/stdin", "[a.csv, /dev/stdin]"));
    let site = Site::new(&package, &[("a.csv", "1,x\n")]);
    let (run, path) = (hold(&mut command(&site, RUN), 2), site.path().join("a.csv"));
    let number = |path: &Path| std::os::unix::fs::MetadataExt::ino(&fs::metadata(path).unwrap());
    let old = number(&path);
    fs::remove_file(&path).unwrap();
    // A file system that gives numbers out again gives the lowest that is free.
    let made = (0..500).map(|at| site.path().join(format!("{at}.csv")));
    let mut made = made.inspect(|new| fs::write(new, "33,x\n").unwrap());
    let new = made.find(|new| number(new) == old).unwrap_or_else(|| site.path().join("0.csv"));
    fs::rename(new, &path).unwrap();
    assert_ended(&finish(run), 0, "");
    assert_eq!(site.read("out.csv"), ids([1, 2]));
}

#[test]
fn a_flow_may_replace_or_append_to_the_file_that_it_reads() {
    let task = |append| format!("- flow: [{}, write_csv: {{ path: a.csv, append: {append} }}]\n", read("a.csv"));
    let site = Site::new(&format!("tasks:\n{}{}", task(true), task(false)), &[("a.csv", OLD)]);
    ends(&site, RUN, 0, &[]);
    assert_eq!(site.read("a.csv"), ids([-1, -1]));
}

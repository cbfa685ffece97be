//! `seeds REPOSITORY WORK` makes each target's first inputs, in `WORK/TARGET/seeds`, of the cases, tests, examples and docs.

#![allow(dead_code, reason = "only the packages and files of a case are needed here")]

#[path = "../../tests/cases/case.rs"]
mod case;
#[path = "../../tests/cases/dtsx/mod.rs"]
mod dtsx;
#[path = "../../tests/cases/xml.rs"]
mod xml;

use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::WalkDir;

struct Seeds(PathBuf);

fn main() {
    let [root, work] = [1, 2].map(|at| PathBuf::from(env::args().nth(at).expect("seeds REPOSITORY WORK")));
    let seeds = Seeds(work);
    for entry in ["crates", "docs", "examples", "tests"].into_iter().flat_map(|folder| WalkDir::new(root.join(folder)))
    {
        let path = entry.expect("the repository can be listed").into_path();
        if let Ok(text) = fs::read_to_string(&path) {
            seeds.of_text(&path, &text);
        }
    }
    seeds.raw_files();
}

impl Seeds {
    fn add(&self, target: &str, bytes: &[u8]) {
        let folder = self.0.join(target).join("seeds");
        fs::create_dir_all(&folder).expect("a folder can be made");
        fs::write(folder.join(format!("{:08x}", crc32fast::hash(bytes))), bytes).expect("a seed can be written");
    }

    fn of_text(&self, path: &Path, text: &str) {
        let is_in = |folder: &str| path.to_string_lossy().contains(folder);
        // Between every second pair of these there is a string, or a span of code.
        let between = |mark: &'static str| text.split(mark).skip(1).step_by(2);
        match path.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
            "case" if !text.contains(" copy") => {
                let cases = case::formats(text).into_iter().map(|format| case::Case::parse(text, format));
                for step in cases.flat_map(|case| case.steps) {
                    if let case::Step::Put(file) = step {
                        self.of_file(file.path.as_ref(), &file.bytes);
                    }
                }
            }
            "sql" => self.statements(text),
            "jsonl" if is_in("crates/expr") => {
                for vector in text.lines().flat_map(serde_json::from_str::<serde_json::Value>) {
                    self.add("expr", vector["expr"].as_str().unwrap_or_default().as_bytes());
                }
            }
            "rs" if is_in("crates/tsql/tests") => between("\"").for_each(|sql| self.add("tsql", sql.as_bytes())),
            "rs" if is_in("crates/expr/tests") => between("\"").for_each(|own| self.add("expr", own.as_bytes())),
            "md" if is_in("expressions") => between("`").for_each(|own| self.add("expr", own.as_bytes())),
            "md" => {
                for block in between("```") {
                    let Some(yaml) = block.strip_prefix("yaml\n") else { continue };
                    let step = if yaml.starts_with("- ") { "flow:\n" } else { "" };
                    self.add("yaml", yaml.as_bytes());
                    self.add("yaml", format!("rowmill: 1\n{step}{yaml}").as_bytes());
                }
            }
            _ => self.of_file(path, text.as_bytes()),
        }
    }

    fn of_file(&self, path: &Path, bytes: &[u8]) {
        match path.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
            "dtsx" => self.add("dtsx", bytes),
            "yaml" => self.add("yaml", bytes),
            "csv" | "txt" | "tsv" | "dat" => {
                let bytes = &bytes[..bytes.len().min(1500)];
                let names = bytes.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
                // Each is read in the usual way, and with settings that are as good as random.
                let odd = [1, 2, 3, 4].map(|count| crc32fast::hash(&bytes.repeat(count)).to_le_bytes()).concat();
                for settings in [&[0; 16], &odd[..]] {
                    self.add("flat", &[settings, names, b"\n", bytes].concat());
                }
            }
            _ => {}
        }
    }

    /// Each test of a file of statements, after the tables that it names, in the form that the target reads.
    fn statements(&self, text: &str) {
        let table = |line: &str| {
            let (name, columns) = line.strip_prefix("CREATE TABLE ")?.split_once(" (")?;
            let columns = columns.trim_end_matches(';').strip_suffix(')')?;
            Some((name.to_owned(), format!("-- {name}: {}\n", columns.replace(", ", "; "))))
        };
        let mut tests = text.split("\n=== ");
        let start = tests.next().unwrap_or_default();
        self.add("tsql", start.as_bytes());
        for test in tests {
            let sql = test.split_once('\n').and_then(|(_, rest)| rest.split("\n--- ").next()).unwrap_or_default();
            let is_named = |name: &str| sql.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
            let tables = start.lines().chain(sql.lines()).filter_map(table).filter(|(name, _)| is_named(name));
            self.add("tsql", (tables.map(|(_, comment)| comment).collect::<String>() + sql).as_bytes());
        }
    }

    /// A file of one value for each type, in Rowmill's format and in SSIS's, as docs/raw-files.md lays them out.
    fn raw_files(&self) {
        let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        let names = "I1 I2 I4 I8 UI1 UI2 UI4 UI8 R4 R8 CY BOOL DECIMAL NUMERIC GUID BYTES STR WSTR IMAGE TEXT NTEXT NULL \
            DATE FILETIME DBDATE DBTIME DBTIME2 DBTIMESTAMP DBTIMESTAMP2 DBTIMESTAMPOFFSET";
        for (name, code) in names.split(' ').zip((2..=21).chain([129, 130]).cycle()) {
            let sizes = r#""length":9,"precision":20,"scale":2,"code_page":1252"#;
            let order = r#""order":[{"column":0,"descending":true,"flags":1}],"word_sort":false"#;
            let load = format!(r#"{{"columns":[{{"name":"a","type":"DT_{name}",{sizes}}}],{order}}}"#);
            for len in [4, 8, 12, 16] {
                let rows = [&b"--\x02\x01\x01\x01"[..], &vec![0; len]].concat();
                self.add("raw", &[b"--\x01\0", load.as_bytes(), &rows, b"--\x03\0"].concat());
                for (signature, name) in [(0x1_1000, "a"), (0x11_4B4C, "a!1")] {
                    let letters = name.encode_utf16().flat_map(u16::to_le_bytes).collect();
                    let numbers = words(&[code, len as u32 / 2, 8, 0, !0, 0, 0, 1252, 0, 0]);
                    let parts = [words(&[signature, 1, name.len() as u32]), letters, numbers, vec![0; len + 2]];
                    self.add("raw", &parts.concat());
                }
            }
        }
        self.add("raw", &[&b"RowmRaw\n"[..], &words(&[1, 1, 0, 1, 0, 0, 0, 0, 0])].concat());
    }
}

//! Follows the examples of a page of the docs, in a folder that has a copy of `examples`.
//!
//! A fence with `file=NAME` after its language writes that file. One with `edit=NAME` replaces as many lines there,
//! from the one that is like its first. A `console` fence has lines of `$ rowmill …` or `$ cat FILE`, each followed by
//! all that it prints, in which `...` stands for any lines. Times and the widths of spaces are not compared. Each
//! command must succeed, unless it is the last of a fence that has `exit=CODE`.

use std::fs;
use std::path::Path;

use crate::harness::{self, Site};
use crate::support;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn follow(page: &str) {
    let site = Site::new("", &[]);
    fs::remove_file(site.path().join("package.yaml")).unwrap();
    let examples = walkdir::WalkDir::new(Path::new(ROOT).join("examples")).into_iter().map(Result::unwrap);
    for file in examples.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path) {
        site.write(file.strip_prefix(ROOT).unwrap().to_str().unwrap(), fs::read(&file).unwrap());
    }
    let text = fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    let (mut lines, mut commands) = (text.lines(), 0);
    while let Some(info) = lines.find_map(|line| line.strip_prefix("```")) {
        let body = Vec::from_iter(lines.by_ref().take_while(|line| *line != "```"));
        let option = |key| info.split(' ').find_map(|word| word.strip_prefix(key));
        if let Some(name) = option("file=") {
            site.write(name, body.join("\n") + "\n");
        } else if let Some(name) = option("edit=") {
            let old = site.read(name);
            let mut edited = Vec::from_iter(old.lines());
            let start = edited.iter().position(|line| *line == body[0]).expect("an edit starts at a line of its file");
            edited[start..start + body.len()].copy_from_slice(&body);
            site.write(name, edited.join("\n") + "\n");
        } else if info.starts_with("console") {
            let steps = Vec::from_iter(body.chunk_by(|_, next| !next.starts_with("$ ")));
            let last_code = option("exit=").map_or(0, |code| code.parse().unwrap());
            for (at, step) in steps.iter().enumerate() {
                run(step[0], &step[1..], if at + 1 == steps.len() { last_code } else { 0 }, &site);
            }
            commands += steps.len();
        }
    }
    assert!(commands > 0, "{page} has no command");
}

fn run(line: &str, shown: &[&str], expected_code: i32, site: &Site) {
    let words = rowmill_host::command_line::split(line);
    let (code, printed) = match Vec::from_iter(words.iter().map(String::as_str))[..] {
        ["$", "cat", file] => (0, site.read(file)),
        ["$", "rowmill", ref arguments @ ..] => {
            let ended = support::finish(harness::command(site.path(), arguments).spawn().unwrap());
            (ended.code, ended.stderr + &ended.stdout)
        }
        _ => panic!("`{line}` is neither `$ rowmill` nor `$ cat`"),
    };
    let is_as_shown = fits(&plain(&shown.join("\n")), &plain(&printed));
    assert!(code == expected_code && is_as_shown, "`{line}` exited with {code}, and printed:\n{printed}");
}

/// The lines without their times, with single spaces, and with the slashes of every system.
fn plain(text: &str) -> Vec<String> {
    let line = |line: &str| {
        let mut words: Vec<&str> = Vec::new();
        for word in line.split_whitespace() {
            let is_unit = ["ms", "s"].contains(&word.trim_end_matches([',', '.', ')']));
            if !is_unit || words.pop_if(|number| number.trim_start_matches('(').parse::<f64>().is_ok()).is_none() {
                words.push(word);
            }
        }
        words.join(" ").replace('\\', "/")
    };
    text.trim().lines().map(line).collect()
}

fn fits(shown: &[String], printed: &[String]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [any, rest @ ..] if any == "..." => (0..=printed.len()).any(|skipped| fits(rest, &printed[skipped..])),
        [line, rest @ ..] => printed.first() == Some(line) && fits(rest, &printed[1..]),
    }
}

#[test]
fn the_tutorial_holds() {
    follow("docs/tutorial.md");
}

#[test]
fn the_example_of_a_failed_run_holds() {
    follow("docs/failures.md");
}

#[test]
fn the_examples_of_eval_hold() {
    follow("docs/expressions.md");
}

#[test]
fn shown_output_must_be_what_is_printed() {
    let printed = plain("load: 3 rows in 12 ms\n  a   3  0.1 ms\ndone in 1.20 s, at last\n");
    assert!(fits(&plain("load: 3 rows in 0.4 ms\n...\ndone in 9 ms, at last"), &printed));
    for wrong in ["load: 4 rows in 12 ms\n...", "load: 3 rows in 12 ms", "...\na 2 0.1 ms\n...", ""] {
        assert!(!fits(&plain(wrong), &printed), "{wrong}");
    }
}

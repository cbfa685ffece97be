//! Every link in the docs leads somewhere, and so does every mention of a page in the source.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SOURCES: [&str; 8] = ["src", "crates", "tests", "bench", "examples", "scripts", "fuzz", ".github"];

/// The files of the repository's top folder and of these folders, with the text of those that are text.
fn texts(folders: &[&str]) -> Vec<(PathBuf, String)> {
    let folders = folders.iter().map(|folder| Path::new(ROOT).join(folder)).filter(|folder| folder.exists());
    let walks = folders.map(WalkDir::new).chain([WalkDir::new(ROOT).max_depth(1)]);
    let entries = walks.flat_map(|walk| walk.into_iter().filter_entry(|entry| entry.file_name() != "target"));
    let read = |file: PathBuf| fs::read_to_string(&file).ok().map(|text| (file, text));
    entries.filter_map(|entry| read(entry.unwrap().into_path())).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    Vec::from_iter(texts(&["docs"]).into_iter().filter(|(file, _)| file.extension().is_some_and(|own| own == "md")))
}

/// The lines of a page that are outside its fences.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    page.split("\n```").step_by(2).flat_map(str::lines)
}

fn links(page: &str) -> impl Iterator<Item = &str> {
    let targets = prose(page).flat_map(|line| line.split("](").skip(1)).filter_map(|rest| rest.split(')').next());
    targets.filter(|target| !target.contains("://"))
}

/// The anchor of each heading, as GitHub spells it.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    let headings = prose(page).filter_map(|line| line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' '));
    let is_dropped = |sign: char| !sign.is_alphanumeric() && !" -_".contains(sign);
    headings.map(move |heading| heading.to_lowercase().replace(is_dropped, "").replace(' ', "-"))
}

fn leads_somewhere(from: &Path, link: &str) -> bool {
    let (name, anchor) = link.split_once('#').unwrap_or((link, ""));
    let file = if name.is_empty() { from.to_owned() } else { from.parent().unwrap().join(name) };
    file.exists() && (anchor.is_empty() || anchors(&fs::read_to_string(file).unwrap()).any(|own| own == anchor))
}

#[test]
fn every_link_in_the_docs_leads_somewhere() {
    let pages = pages();
    let links = Vec::from_iter(pages.iter().flat_map(|(file, text)| links(text).map(move |link| (file, link))));
    let broken = Vec::from_iter(links.iter().filter(|(file, link)| !leads_somewhere(file, link)));
    assert!(links.len() > 100 && broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_index_lists_every_page() {
    let docs = Path::new(ROOT).join("docs");
    let index = fs::read_to_string(docs.join("README.md")).unwrap();
    let listed = Vec::from_iter(links(&index).chain(["README.md"]).map(|link| docs.join(link)));
    let pages = pages().into_iter().map(|(file, _)| file);
    let missing = Vec::from_iter(pages.filter(|file| file.starts_with(&docs) && !listed.contains(file)));
    assert!(missing.is_empty(), "{missing:#?}");
}

#[test]
fn every_page_that_the_source_names_exists() {
    let (readme, texts) = (Path::new(ROOT).join("README.md"), texts(&SOURCES));
    let mut named = Vec::new();
    for (file, text) in &texts {
        let words = text.split(|sign: char| !sign.is_alphanumeric() && !"/.#-_".contains(sign));
        let names = words.map(|word| word.trim_start_matches(['.', '/']).trim_end_matches('.'));
        named.extend(names.filter(|name| name.starts_with("docs/") && name.contains(".md")).map(|name| (file, name)));
    }
    let missing = Vec::from_iter(named.iter().filter(|(_, name)| !leads_somewhere(&readme, name)));
    assert!(named.len() > 10 && missing.is_empty(), "{missing:#?}");
}

#[test]
fn a_wrong_page_or_anchor_is_noticed() {
    let index = Path::new(ROOT).join("docs/README.md");
    assert!(leads_somewhere(&index, "tutorial.md#1-draft-a-package"));
    for wrong in ["tutorials.md", "tutorial.md#draft", "#1-draft-a-package"] {
        assert!(!leads_somewhere(&index, wrong), "{wrong}");
    }
}

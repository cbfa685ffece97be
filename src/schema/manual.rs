//! What the manual says of each key, in the row of a table that has it in the first cell.

use rowmill_text::outline::Mapping;

macro_rules! pages {
    ($($name:literal)*) => { [$(include_str!(concat!("../../docs/", $name, ".md"))),*] };
}

const PAGES: &[&str] = &pages!(
    "text-format" "transformations" "flat-files" "control-flow" "convert" "databases" "environment" "t-sql" "excel" "json" "history"
    "lookups" "parquet" "raw-files" "script-components" "scripts" "sql-tasks" "tasks" "testing" "xml"
);

/// The tables of the manual that explain keys.
pub struct Manual(Vec<Table>);

struct Table {
    /// Its heading and its first title, which may name the step or the task that it is about.
    subject: Vec<&'static str>,
    titles: Vec<String>,
    /// The keys in each row's first cell, and all its cells.
    rows: Vec<(Vec<&'static str>, Vec<String>)>,
}

impl Manual {
    pub fn read() -> Self {
        let mut tables = Vec::new();
        for page in PAGES {
            let (mut lines, mut heading) = (page.lines().peekable(), "");
            while let Some(line) = lines.next() {
                if line.starts_with("##") {
                    heading = line;
                } else if line.starts_with('|') {
                    let rows = std::iter::from_fn(|| lines.next_if(|line| line.starts_with('|'))).skip(1);
                    // A table of SSIS's names has the keys second, in examples.
                    let column = 1 + usize::from(cell(line, 1).trim() == "In SSIS");
                    let key =
                        |code: &'static str| code.split_once(':').map(|(key, _)| key).or((column == 1).then_some(code));
                    let keys = |row| quoted(cell(row, column)).into_iter().filter_map(key).collect();
                    let rows = rows.map(|row| (keys(row), cells(row))).collect();
                    let subject = heading.split([' ', '`', ',']).chain(quoted(cell(line, 1))).collect();
                    tables.push(Table { subject, titles: cells(line), rows });
                }
            }
        }
        Self(tables)
    }

    /// The text on one key of a mapping, from the table that is most likely about that mapping.
    pub fn describe(&self, key: &str, mapping: &Mapping, within: &str) -> Option<String> {
        let candidates = self.0.iter().rev().filter_map(|table| {
            let (_, row) = table.rows.iter().find(|(keys, _)| keys.contains(&key))?;
            let is_own = |name: &&str| mapping.keys.iter().any(|key| key.name == *name);
            let shared = table.rows.iter().filter(|(keys, _)| keys.iter().any(is_own)).count();
            let is_named = !within.is_empty() && table.subject.contains(&within.trim_matches('`'));
            let is_about_it = is_named || shared * 2 > table.rows.len() && !table.is_opposite(within);
            is_about_it.then(|| ((is_named, shared * 100 / table.rows.len(), shared), table.text(row)))
        });
        candidates.max_by_key(|(fit, _)| *fit).map(|(_, text)| text).filter(|text| !text.is_empty())
    }
}

impl Table {
    /// Whether it is about reading and `owner` writes, or the other way round. Such tables share many keys.
    fn is_opposite(&self, owner: &str) -> bool {
        let is_about = |heading, kind| self.subject.iter().any(|word| *word == heading || word.starts_with(kind));
        owner.starts_with("`write_") && is_about("Sources", "read_")
            || owner.starts_with("`read_") && is_about("Destinations", "write_")
    }

    /// A row's meaning, and then its other cells under their titles.
    fn text(&self, row: &[String]) -> String {
        let cells = self
            .titles
            .iter()
            .zip(row)
            .skip(usize::from(self.titles[0] != "In SSIS"))
            .filter(|(_, cell)| !cell.is_empty());
        let (meaning, others): (Vec<_>, Vec<_>) = cells.partition(|(title, _)| *title == "Meaning");
        let mut parts = Vec::from_iter(meaning.into_iter().map(|(_, cell)| cell.clone()));
        parts.extend(others.into_iter().map(|(title, cell)| format!("{title}: {cell}")));
        parts.join("\n\n")
    }
}

fn cell(row: &str, number: usize) -> &str {
    row.split('|').nth(number).unwrap_or_default()
}

/// The words that stand between backticks.
fn quoted(text: &str) -> Vec<&str> {
    text.split('`').skip(1).step_by(2).collect()
}

fn cells(row: &str) -> Vec<String> {
    let row = row.replace(r"\|", "\0");
    row.trim().trim_matches('|').split('|').map(|cell| without_links(&cell.trim().replace('\0', "|"))).collect()
}

/// An editor cannot follow a link to another page.
fn without_links(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, after)) = text.split_once("](") {
        let (outside, label) = before.rsplit_once('[').unwrap_or((before, ""));
        plain.extend([outside, label]);
        text = after.split_once(')').map_or("", |(_, rest)| rest);
    }
    plain + text
}

//! Compares two files, tables or queries, by running a package that is made for it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::components::{Compare, Comparison};
use rowmill_model::paths::is_same_file;
use rowmill_model::{ComponentKind, Concealed, ExecutableKind, Name, Package};
use serde_json::{Value, json};

/// One side of a comparison.
#[derive(Debug, Clone)]
pub enum Rows {
    /// A file, whose name tells its format, or a folder of Parquet files. In a workbook, a sheet may be named.
    File(PathBuf, Option<String>),
    /// A database's target, and a table there.
    Table(Concealed, String),
    /// A database's target, and a query in its own SQL.
    Query(Concealed, String),
}

/// What to compare, and how.
#[derive(Debug, Clone)]
pub struct Comparing {
    /// The left side and the right.
    pub sides: [Rows; 2],
    /// The columns that say which rows are counterparts. With none, whole rows are compared.
    pub keys: Vec<String>,
    /// The columns that are left out.
    pub ignored: Vec<String>,
    /// The encoding of a flat file that has no byte-order mark.
    pub encoding: String,
    /// How many of the rows that differ to keep as examples.
    pub examples: usize,
    /// A file for every difference.
    pub output: Option<PathBuf>,
}

impl Comparing {
    /// The package, and where a run of it that succeeds leaves what it found.
    pub fn package(&self) -> Result<(Package, Arc<OnceLock<Comparison>>)> {
        let is_output = |path: &Path| self.output.as_ref().is_some_and(|output| is_same_file(path, output));
        if self.sides.iter().any(|side| matches!(side, Rows::File(path, _) if is_output(path))) {
            return Err(Diagnostic::error("usage", "the differences would replace a file that is compared")
                .help("name another file for them"));
        }
        let (mut flow, mut connections) = (Vec::new(), serde_json::Map::new());
        for (name, side) in ["left", "right"].into_iter().zip(&self.sides) {
            let mut step = match side {
                Rows::File(path, sheet) => match (format(path), sheet) {
                    ("csv", _) => {
                        json!({"read_csv": {"path": literal_path(path), "encoding": literal(&self.encoding)}})
                    }
                    ("excel", Some(sheet)) => {
                        json!({"read_excel": {"path": literal_path(path), "sheet": literal(sheet)}})
                    }
                    (format, _) => json!({format!("read_{format}"): literal_path(path)}),
                },
                Rows::Table(_, table) => json!({"read_table": {"connection": name, "table": literal(table)}}),
                Rows::Query(_, query) => json!({"read_query": {"connection": name, "query": literal(query)}}),
            };
            if let Rows::Table(target, _) | Rows::Query(target, _) = side {
                connections.insert(name.into(), json!({"database": {"target": literal(&target.0)}}));
            }
            step["name"] = name.into();
            flow.push(step);
        }
        flow.push(json!({"name": "compare", "from": ["left", "right"], "compare": {}}));
        flow.extend(self.output.iter().map(|path| json!({format!("write_{}", format(path)): literal_path(path)})));
        let text = json!({"rowmill": 1, "connections": connections, "flow": flow}).to_string();
        let loaded = rowmill_text::load(Path::new(Self::NAME), text.into_bytes());
        let mut package = match loaded.diagnostics.into_iter().find(Diagnostic::is_error) {
            Some(problem) => return Err(Self::placed(problem)),
            None => loaded.package.ok_or_else(|| Diagnostic::internal("no package was loaded"))?,
        };
        let names = |names: &[String]| names.iter().map(|name| Name { text: name.clone(), place: None }).collect();
        let is_untyped = |side: &Rows| matches!(side, Rows::File(path, _) if ["csv", "excel"].contains(&format(path)));
        let settings = Compare {
            keys: names(&self.keys),
            ignored: names(&self.ignored),
            empty_is_null: self.sides.iter().any(is_untyped),
            examples: self.examples,
            outcome: Arc::default(),
        };
        for task in package.root.kind.container_mut().into_iter().flat_map(|root| &mut root.children) {
            if let ExecutableKind::DataFlow(flow) = &mut task.kind {
                let own = flow.components.iter_mut().filter(|own| matches!(own.kind, ComponentKind::Compare(_)));
                own.for_each(|own| own.kind = ComponentKind::Compare(settings.clone()));
            }
        }
        Ok((package, settings.outcome))
    }

    const NAME: &str = "(comparison)";

    /// A problem of that package without its place there, which users have never seen and which may hold a password.
    pub fn placed(mut problem: Diagnostic) -> Diagnostic {
        problem.place.take_if(|place| place.to_string().starts_with(Self::NAME));
        problem.package = None;
        problem.help.take_if(|help| help.contains("`columns`"));
        problem.within.retain(|name| ["left", "right"].contains(&name.as_str()));
        problem
    }
}

/// What the steps for a file of this name are called after.
pub(crate) fn format(path: &Path) -> &'static str {
    let name = path.to_string_lossy().to_lowercase();
    match name.trim_end_matches(".gz").trim_end_matches(".zst").rsplit('.').next() {
        _ if path.is_dir() => "parquet",
        Some("parquet") => "parquet",
        Some("xlsx" | "xlsm" | "xlsb" | "xls") => "excel",
        Some("json" | "jsonl" | "ndjson") => "json",
        Some("raw") => "raw",
        _ => "csv",
    }
}

/// A setting in which nothing is an expression.
fn literal(text: &str) -> Value {
    text.replace("${", "$${").into()
}

pub(crate) fn literal_path(path: &Path) -> Value {
    literal(&path.to_string_lossy())
}

//! Reads a script in every way that Rowmill does, and translates it for both targets.

use std::sync::Arc;

use rowmill_diagnostic::{Result, SourceText};
use rowmill_tsql::lineage::{self, Provenance, Rows, Witness};
use rowmill_tsql::program::{Excerpt, Procedure};
use rowmill_tsql::review::{Foreseen, Remedies, Review, Verdict};
use rowmill_tsql::*;
use rowmill_types::DataType;

use super::show;

pub fn run(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    // Each of these parses the script again, so an input takes only one of them.
    let script = |is_tsql| Script { text, is_tsql, markers: &Markers::Question };
    let dialects = [Dialect::SqlServer, Dialect::PostgreSql, Dialect::Sqlite, Dialect::MySql, Dialect::Standard];
    let dialect = dialects[text.len() / 8 % dialects.len()];
    match text.len() % 8 {
        0 => _ = (statements(script(false), dialect), statements(script(true), dialect), batches(text)),
        1 => _ = (only_reads_in(text, dialect, false), temporary_tables(text), without_passwords(text, "*")),
        2 => _ = (Outline::of(text), TableName::parse(text), steers_transaction(text)),
        3 => _ = (Shape::of_script(text, &Markers::Named(vec!["a".into()])), tables(text)),
        4 => _ = (is_unordered_query(text), nestable(text), whole_table(text), created_tables(text)),
        5 => _ = lineage::trace(script(true), &[], &mut Nobody),
        6 => _ = lineage::trace(script(false), &[], &mut Nobody),
        _ => _ = Procedures::default().read(&SourceText::written("SQL", text)),
    }
    let program = match Program::parse(&SourceText::written("SQL", text), &Markers::Question, &[]) {
        Ok(program) => program,
        Err(problem) => return show(&problem),
    };
    for target in [Target::PostgreSql, Target::Sqlite] {
        let (settings, catalog, foreseen) = (&Settings::default(), &mut Declared(text), &mut Foreseen::default());
        let review = Review { target, settings, catalog, remedies: &Nobody, foreseen };
        for reviewed in review.of(&program, &Markers::Question, &[Type::Int, Type::Float, Type::Money]) {
            if let Verdict::Manual(problem, _) = reviewed.verdict {
                show(&problem);
            }
        }
    }
}

/// The tables of the script's own comments, each a line such as `-- t: id int; name varchar(5)`.
struct Declared<'a>(&'a str);

impl Catalog for Declared<'_> {
    fn table(&mut self, name: &TableName) -> Result<Option<Arc<Table>>> {
        let column = |declaration: &str| {
            let mut words = declaration.split_whitespace();
            let (name, sql_type) = (words.next()?, words.next()?);
            Some(TableColumn {
                name: name.into(),
                data_type: Some(DataType::STRING),
                sql_type: sql_type.into(),
                tsql_type: Some(sql_type.into()),
                nullable: !declaration.contains("NOT NULL"),
                default: None,
                filling: Filling::Given,
            })
        };
        let start = format!("-- {}:", name.table());
        let columns = self.0.lines().find_map(|line| line.strip_prefix(&start));
        let columns: Vec<_> = columns.iter().flat_map(|all| all.split(';')).filter_map(column).collect();
        Ok((!columns.is_empty()).then(|| {
            Arc::new(Table {
                name: name.clone(),
                columns,
                is_view: false,
                has_triggers: false,
                refers_to_itself: false,
                is_columnstore: false,
                is_without_rowid: false,
                unique_keys: vec![vec![0]],
                indexes: Vec::new(),
            })
        }))
    }
}

struct Nobody;

impl Remedies for Nobody {
    fn procedure(&self, _name: &TableName) -> Result<Option<Arc<Procedure>>> {
        Ok(None)
    }

    fn replacement(&self, _step: &Excerpt) -> Option<String> {
        None
    }
}

impl Witness for Nobody {
    fn table(&mut self, name: &TableName) -> usize {
        name.table().len()
    }

    fn read_file(&mut self, path: &str) -> usize {
        path.len()
    }

    fn call(&mut self, name: &TableName) -> usize {
        name.table().len()
    }

    fn read(&mut self, _table: usize) {}
    fn look(&mut self, _columns: &Provenance) {}
    fn write(&mut self, _table: usize, _verb: &'static str, _columns: Rows) {}
    fn unknown(&mut self, _reason: String) {}
}

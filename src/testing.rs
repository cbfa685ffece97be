//! Loads the tests of a file and the package of each, and reads the files of their rows.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_model::Name;
use rowmill_model::paths::has_extension;
use rowmill_model::test::{Row, Rows, Test};
use rowmill_runtime::{Event, Options, Taps, Verdict};
use serde_json::json;

use crate::compare::{format, literal_path};
use crate::{EnvironmentFile, FileLoader};

/// Whether a file's name says that it holds tests.
pub fn is_test_file(file: &Path) -> bool {
    crate::is_text_format(file) && has_extension(&file.with_extension(""), "test")
}

/// The tests of a file, or every mistake in it.
pub fn load_tests(file: &Path) -> Result<Vec<Test>, Vec<Diagnostic>> {
    rowmill_text::load_tests(file, rowmill_dtsx::read_file(file).map_err(|problem| vec![problem])?)
}

/// Loads a test's package and runs the test.
pub fn test(test: Test, loader: &FileLoader, options: Options) -> Verdict {
    let choice = test.environment.clone().map_or(EnvironmentFile::None, EnvironmentFile::Named);
    let options = Options { loader: Some(Arc::new(loader.clone())), ..options };
    let environment = || crate::load_environment(&test.package, &choice);
    match crate::settle(loader.open(&test.package, None), environment, options) {
        (Some((package, options)), _) => rowmill_runtime::test(package, test, options),
        (None, problems) => {
            let shortfalls = problems.into_iter().filter(Diagnostic::is_error).map(Into::into).collect();
            Verdict { shortfalls, ..Verdict::default() }
        }
    }
}

/// The rows of a file, whose name tells its format, by running a package that is made for it.
pub(crate) fn read_rows(file: &Path) -> Result<Rows> {
    const NAME: &str = "(rows)";
    file.metadata().map_err(|error| Diagnostic::io("read", file, &error))?;
    let step = match format(file) {
        "csv" => json!({"name": NAME, "read_csv": {"path": literal_path(file), "empty": "null"}}),
        format => json!({"name": NAME, format!("read_{format}"): literal_path(file)}),
    };
    let text = json!({"rowmill": 1, "flow": [step, {"discard": {}}]}).to_string();
    let package = rowmill_text::load(Path::new(NAME), text.into_bytes()).package;
    let package = package.ok_or_else(|| Diagnostic::internal("no package was loaded"))?;
    let taps = Taps { paths: vec![(NAME.into(), None)], shown: usize::MAX, destinations: None };
    let failure = Arc::new(Mutex::new(None));
    let first = failure.clone();
    let observer = move |event: Event| match event {
        Event::Problem(problem) if problem.is_error() => _ = first.lock().get_or_insert(problem.clone()),
        _ => {}
    };
    let summary = crate::run(package, Options { taps, ..Options::default() }, Arc::new(observer));
    if let Some(mut problem) = failure.lock().take() {
        // Users have never seen that package, and cannot change its settings.
        problem.place.take_if(|place| place.to_string().starts_with(NAME));
        (problem.package, problem.within, problem.help) = Default::default();
        return Err(problem);
    }
    let table = summary.taps.into_iter().flat_map(|tap| tap.tables).next();
    let table = table.ok_or_else(|| Diagnostic::internal("a file's rows were not read"))?;
    let row = |(number, values)| Row { values, place: Place::row(file.display(), number) };
    Ok(Rows {
        file: Some(file.to_owned()),
        columns: table.columns.into_iter().map(|text| (Name { text, place: None }, None)).collect(),
        rows: (1..).zip(table.rows).map(row).collect(),
        empty_is_null: matches!(format(file), "csv" | "excel"),
    })
}

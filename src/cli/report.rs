//! `run --report`.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rowmill::{Diagnostic, FileLoader, Options, Package, PackagePlan, Survey};
use rowmill_diagnostic::Severity;
use rowmill_files::Staged;
use rowmill_model::Executable;
use rowmill_model::paths;
use rowmill_web::{Chart, Record, views};

use super::Exit;
use super::setup::Setup;

type Loading = Result<(Package, Options), Exit>;

/// A report that will be written when its run has ended.
pub struct Report {
    /// Its path as it was given.
    path: PathBuf,
    /// The file behind that.
    file: PathBuf,
    /// When that was last changed before the run, if it was there.
    changed: Option<SystemTime>,
    subject: Option<Subject>,
}

/// A package as it was before its run, which may move the files that its plan depends on.
struct Subject {
    saved: Package,
    settled: Package,
    plan: PackagePlan,
    survey: Survey,
}

impl Report {
    /// Loads the package as [`Setup::load`] does, and prepares its report. It fails only if the path is refused.
    pub fn load(path: &Path, setup: &Setup, tell: impl Fn(&Diagnostic)) -> Result<(Loading, Self), Diagnostic> {
        let (mut report, mut saved) = (Self::new(path, &setup.file())?, None);
        let loading = setup.load_noting(tell, |package, loader| saved = Some((package.clone(), loader.clone())));
        if let (Ok((settled, options)), Some((saved, loader))) = (&loading, saved) {
            let subject = Subject::check(saved, settled.clone(), options.clone(), loader);
            if subject.plan.paths.iter().chain([&settled.file]).any(|path| report.is(path)) {
                return Err(report.refusal("the package reads or writes it"));
            }
            report.subject = Some(subject);
        }
        Ok((loading, report))
    }

    /// Refuses a path that cannot be written, or whose file may be more than an earlier report.
    fn new(path: &Path, package: &Path) -> Result<Self, Diagnostic> {
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => Diagnostic::io("write", path, &error).help("make its folder first"),
            _ => Diagnostic::io("write", path, &error),
        };
        let file = paths::real(path);
        let report = Self { path: path.to_owned(), changed: changed(&file), file, subject: None };
        let ending = report.file.extension().unwrap_or_default();
        let is_page = ["html", "htm"].iter().any(|own| ending.eq_ignore_ascii_case(own));
        match report.file.metadata() {
            _ if report.is(package) => Err(report.refusal("it is the package")),
            Ok(old) if !old.is_file() => Err(report.refusal("it is not a plain file")),
            Ok(old) if old.len() > 0 && !is_page => Err(report.refusal("it is there already, and is no .html file")),
            _ => Staged::beside(&report.file).map(|_| report).map_err(failed),
        }
    }

    /// Writes it. The load is over, so whatever goes wrong is a warning.
    pub fn write(self, record: &Record) -> Result<(), Diagnostic> {
        let broke = |_| Err(Diagnostic::internal("making the report broke down"));
        catch_unwind(AssertUnwindSafe(|| self.publish(record))).unwrap_or_else(broke).map_err(|mut problem| {
            problem.severity = Severity::Warning;
            problem
        })
    }

    fn publish(mut self, record: &Record) -> Result<(), Diagnostic> {
        let mut chart = record.chart.clone();
        let advice = self.subject.take().map(|subject| {
            subject.describe(&mut chart, record);
            subject.survey.advise(&subject.saved, &subject.settled, &subject.plan)
        });
        let page = views::run::report(&chart, record, &advice.unwrap_or_default()).into_string();
        // A path that the run computes, or that a script writes, is not known beforehand.
        if changed(&self.file).is_some_and(|now| Some(now) != self.changed) {
            return Err(self.refusal("it was written during the run, and is left as it is"));
        }
        let write = || {
            let staged = Staged::beside(&self.file)?;
            staged.file().write_all(page.as_bytes())?;
            staged.file().sync_all()?;
            staged.replace(&self.file)
        };
        write().map_err(|error| Diagnostic::io("write", &self.path, &error))
    }

    fn is(&self, other: &Path) -> bool {
        paths::real(other) == self.file
    }

    fn refusal(&self, reason: &str) -> Diagnostic {
        Diagnostic::error("report", format!("cannot write the report to {}: {reason}", self.path.display()))
            .help("give the report a name of its own, such as report.html")
    }
}

impl Subject {
    fn check(saved: Package, settled: Package, options: Options, loader: FileLoader) -> Self {
        // An engine's clones share their cancellation, and a cancelled run still has advice.
        let options = Options { engine: Default::default(), ..options };
        let plan = rowmill::check(settled.clone(), options.clone());
        Self { saved, settled, plan, survey: Survey { loader, options, ..Survey::default() } }
    }

    /// Adds the settings, and the plans of the flows that never started.
    fn describe(&self, chart: &mut Chart, record: &Record) {
        for flow in self.plan.flows.iter().filter(|flow| record.flows.iter().all(|run| run.task != flow.task)) {
            flow.explanation.iter().for_each(|explanation| chart.plan(&flow.task, explanation));
        }
        // What the command line and the environment gave to variables and connections may be secret.
        let (mut settled, mut saved, mut root) = (self.settled.clone(), self.saved.clone(), Chart::default());
        restore_variables(&mut settled.root, &saved.root);
        saved.root.variables.clone_from(&settled.root.variables);
        chart.describe(&settled);
        root.describe(&saved);
        chart.root.details = root.root.details;
    }
}

/// Gives the variables of every task their saved values. Those that the environment has made sensitive stay so.
fn restore_variables(settled: &mut Executable, saved: &Executable) {
    for own in &mut settled.variables {
        if let Some(saved) = saved.variables.iter().find(|saved| saved.qualified_name() == own.qualified_name()) {
            (own.value, own.expression) = (saved.value.clone(), saved.expression.clone());
        }
    }
    let children = settled.kind.container_mut().into_iter().flat_map(|container| &mut container.children);
    for own in children {
        let mut saved = saved.kind.container().into_iter().flat_map(|container| &container.children);
        saved.find(|saved| saved.name == own.name).into_iter().for_each(|saved| restore_variables(own, saved));
    }
    for own in Arc::make_mut(&mut settled.handlers) {
        let saved = saved.handlers.iter().find(|saved| saved.event == own.event);
        saved.into_iter().for_each(|saved| restore_variables(&mut own.body, &saved.body));
    }
}

fn changed(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|facts| facts.modified()).ok()
}

//! `rowmill dtexec`: runs a package from the command line of SSIS's own tool.

mod options;
mod steps;
mod words;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use rowmill::{Concealed, Diagnostic, Environment, Event, FileLoader, Mode, Observer, Options, Overrides, Package};

use self::options::{Command, Source, usage};
use super::console::Console;
use super::history::Keeping;
use super::watch::{Wanted, Watch};
use super::{Exit, Format, complain, run, say};

/// Run a package from dtexec's command line
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    /// dtexec's options, which /Help lists
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    pub words: Vec<OsString>,
}

/// Whether the program was started by the name `dtexec`.
pub fn is_program_name() -> bool {
    let program = std::env::args_os().next().unwrap_or_default();
    Path::new(&program).file_stem().is_some_and(|name| name.eq_ignore_ascii_case("dtexec"))
}

pub fn main(arguments: Arguments) -> Exit {
    execute(arguments).unwrap_or_else(|exit| exit)
}

fn execute(arguments: Arguments) -> Result<Exit, Exit> {
    let words = arguments.words.into_iter().map(|word| word.into_string().map_err(|_| usage("a word is not UTF-8")));
    let command = words.collect::<Result<_, _>>().and_then(Command::parse).map_err(usage_error)?;
    if command.help {
        say(include_str!("help.txt").trim_end());
        return Ok(Exit::Success);
    }
    let source = source(&command).map_err(usage_error)?;
    let (Source::File(path) | Source::Project(path) | Source::Stored(path)) = source;
    if super::usage::is_login(path) {
        return Err(usage_error(usage(super::usage::NOT_A_PATH)));
    }
    let history = Keeping::default();
    let wanted = Wanted { history: (!command.validate).then_some(&history), ..Wanted::default() };
    let watch = Watch::new(
        Console::new(Format::Text, command.reporting),
        path.replace('\\', "/").as_ref(),
        &Mode::Real,
        wanted,
    );
    let (package, options) = prepare(source, &command, &watch).map_err(|exit| watch.never_ran(exit).0)?;
    Ok(if command.validate {
        run::validate(package, options, &watch)
    } else {
        run::execute(package, options, &watch).0
    })
}

/// The package with all that the command gives it.
fn prepare(source: &Source, command: &Command, watch: &Watch) -> Result<(Package, Options), Exit> {
    let loader = FileLoader { password: command.password.clone().map(Concealed) };
    let (mut package, environment) = load(source, command, &loader, watch)?;
    for step in &command.steps {
        let problems = step.apply(&mut package, &environment).unwrap_or_else(|problem| vec![problem]);
        if problems.iter().any(|problem| problem.is_error() || command.warn_as_error) {
            return Err(refuse(&problems, step.failure(), watch));
        }
        report(&problems, watch);
    }
    let (warn_as_error, loader) = (command.warn_as_error, Some(Arc::new(loader) as _));
    Ok((package, Options { environment, warn_as_error, loader, ..Options::default() }))
}

/// Finds the package, loads it, and gives it its environment.
fn load(
    source: &Source,
    command: &Command,
    loader: &FileLoader,
    watch: &Watch,
) -> Result<(Package, Environment), Exit> {
    let stop = |exit| move |problem| refuse(&[problem], exit, watch);
    let near = match source {
        Source::File(path) | Source::Project(path) if Path::new(path).exists() => path,
        _ => ".",
    };
    let environment = rowmill::load_environment(Path::new(near), &command.environment)
        .map_err(|problems| refuse(&problems, Exit::NotLoadable, watch))?;
    let file = match source {
        Source::File(path) | Source::Project(path) => rowmill::local_path(path, &environment),
        Source::Stored(path) => environment.package_file(path),
    };
    let file = file.map_err(stop(Exit::NotFound))?;
    watch.locate(&command.package.iter().fold(file.clone(), |project, name| project.join(name)));
    let loaded = loader.open(&file, command.package.as_deref());
    report(&loaded.diagnostics, watch);
    let absent = loaded.diagnostics.iter().any(|problem| problem.code == "not-found");
    let mut package = loaded.package.ok_or(if absent { Exit::NotFound } else { Exit::NotLoadable })?;
    if command.is_deployed() {
        package.forget_required_values();
    }
    report(&rowmill::apply_environment(&mut package, &environment).map_err(stop(Exit::NotLoadable))?, watch);
    Ok((package, environment))
}

fn source(command: &Command) -> Result<&Source, Diagnostic> {
    let Some((_, source)) = &command.source else {
        return Err(usage("no package is named").help("give /File, /Project, /SQL, /DTS or /ISServer; see /Help"));
    };
    match matches!(source, Source::Project(_)) == command.package.is_some() {
        true => Ok(source),
        false => Err(usage("/PROJECT and /PACKAGE go together")),
    }
}

/// Shows the problems that come before a run. /Reporting never hides why there is no run.
fn report(problems: &[Diagnostic], watch: &Watch) {
    for problem in problems {
        if problem.is_error() { watch.insist(problem) } else { watch.event(Event::Problem(problem)) }
    }
}

/// Shows why the command ends so.
fn refuse(problems: &[Diagnostic], exit: Exit, watch: &Watch) -> Exit {
    problems.iter().for_each(|problem| watch.insist(problem));
    exit
}

fn usage_error(problem: Diagnostic) -> Exit {
    complain(&problem);
    Exit::BadCommand
}

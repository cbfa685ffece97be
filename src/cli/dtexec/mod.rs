//! `rowmill dtexec`: runs a package from the command line of SSIS's own tool.

mod options;
mod steps;
mod words;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use rowmill::{Concealed, Diagnostic, Environment, FileLoader, Options, Overrides, Package};

use self::options::{Command, Source, usage};
use super::console::Console;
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
    let command = words.collect::<Result<_, _>>().and_then(Command::parse).map_err(stop(Exit::BadCommand))?;
    if command.help {
        say(include_str!("help.txt").trim_end());
        return Ok(Exit::Success);
    }
    let loader = FileLoader { password: command.password.clone().map(Concealed) };
    let (mut package, environment) = load(&command, &loader)?;
    for step in &command.steps {
        let problems = step.apply(&mut package, &environment).unwrap_or_else(|problem| vec![problem]);
        if problems.iter().any(|problem| problem.is_error() || command.warn_as_error) {
            problems.iter().for_each(complain);
            return Err(step.failure());
        }
        report(&problems, &command);
    }
    let options = Options {
        environment,
        warn_as_error: command.warn_as_error,
        loader: Some(Arc::new(loader)),
        ..Options::default()
    };
    let console = Arc::new(Console::new(Format::Text, command.reporting));
    Ok(if command.validate {
        run::validate(package, options, &console)
    } else {
        run::execute(package, options, &console)
    })
}

/// Finds the package, loads it, and gives it its environment.
fn load(command: &Command, loader: &FileLoader) -> Result<(Package, Environment), Exit> {
    let source = source(command).map_err(stop(Exit::BadCommand))?;
    let near = match source {
        Source::File(path) | Source::Project(path) if Path::new(path).exists() => path,
        _ => ".",
    };
    let environment = rowmill::load_environment(Path::new(near), &command.environment).map_err(|problems| {
        problems.iter().for_each(complain);
        Exit::NotLoadable
    })?;
    let file = match source {
        Source::File(path) | Source::Project(path) => rowmill::local_path(path, &environment),
        Source::Stored(path) => environment.package_file(path),
    };
    let loaded = loader.open(&file.map_err(stop(Exit::NotFound))?, command.package.as_deref());
    report(&loaded.diagnostics, command);
    let absent = loaded.diagnostics.iter().any(|problem| problem.code == "not-found");
    let mut package = loaded.package.ok_or(if absent { Exit::NotFound } else { Exit::NotLoadable })?;
    if command.is_deployed() {
        package.forget_required_values();
    }
    report(&rowmill::apply_environment(&mut package, &environment).map_err(stop(Exit::NotLoadable))?, command);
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
fn report(problems: &[Diagnostic], command: &Command) {
    problems.iter().filter(|problem| problem.is_error() || command.reporting.shows(problem)).for_each(complain);
}

/// Shows a problem, and ends the command so.
fn stop(exit: Exit) -> impl Fn(Diagnostic) -> Exit {
    move |problem| {
        complain(&problem);
        exit
    }
}

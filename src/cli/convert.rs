//! `rowmill convert`.

use std::io::Write;
use std::path::{Path, PathBuf};

use rowmill::{Conversion, Diagnostic, is_text_format, packages_of, project_of};

use super::password::Password;
use super::{Exit, complain, printable, say};

/// Write a package or a project in the text format
#[derive(clap::Args)]
pub struct Arguments {
    /// A .dtsx or .yaml file, or a project: an .ispac, a .dtproj or a folder
    package: PathBuf,
    /// Only this package of the project
    #[arg(long = "package", value_name = "NAME")]
    name: Option<String>,
    /// The .yaml file to write, or the folder for a project. Without it, a package is printed
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Replace files that are already there
    #[arg(long, requires = "output")]
    force: bool,
    #[command(flatten)]
    password: Password,
}

pub fn main(arguments: Arguments) -> Exit {
    match convert(&arguments) {
        Ok(()) => Exit::Success,
        Err(exit) => exit,
    }
}

fn convert(Arguments { package: path, name, output, force, password }: &Arguments) -> Result<(), Exit> {
    let refuse = |exit: Exit, problem: Diagnostic| {
        complain(&problem);
        if problem.code == "not-found" { Exit::NotFound } else { exit }
    };
    let misuse = |message: &str, help: &str| refuse(Exit::Usage, Diagnostic::error("usage", message).help(help));
    let loader = password.loader().map_err(|problem| refuse(Exit::Usage, problem))?;
    let is_to_file = output.as_deref().is_some_and(is_text_format);
    let (conversion, folder) = match (project_of(path).filter(|_| name.is_none() && !is_to_file), output) {
        (Some(project), Some(folder)) => {
            let conversion =
                Conversion::of_project(project, &loader).map_err(|problem| refuse(Exit::NotLoadable, problem))?;
            (conversion, Some(folder.clone()))
        }
        (Some(project), None) if packages_of(project).is_ok_and(|packages| packages.len() > 1) => {
            return Err(misuse(
                "a project is converted to a folder",
                "give --output FOLDER, or choose one with --package",
            ));
        }
        (None, Some(_)) if !is_to_file => {
            return Err(misuse("a package is converted to a .yaml file", "give --output NAME.yaml"));
        }
        _ => {
            let loaded = loader.open(path, name.as_deref());
            loaded.diagnostics.iter().for_each(complain);
            let is_absent = loaded.diagnostics.iter().any(|problem| problem.code == "not-found");
            let package = loaded.package.ok_or(if is_absent { Exit::NotFound } else { Exit::NotLoadable })?;
            let package = rowmill::with_listed_secrets(package);
            let file = Path::new(output.as_ref().unwrap_or(&package.file).file_name().unwrap_or_default());
            (
                Conversion::of_package(&package, file, output.is_none()),
                output.as_ref().map(|file| file.with_file_name("")),
            )
        }
    };
    conversion.problems.iter().for_each(complain);
    if conversion.problems.iter().any(Diagnostic::is_error) {
        return Err(Exit::Failed);
    }
    let Some(folder) = folder else {
        let print = |(_, text): &(_, String)| std::io::stdout().write_all(text.as_bytes());
        super::output::note(conversion.files.iter().try_for_each(print));
        return Ok(());
    };
    conversion.save(&folder, *force).map_err(|problem| refuse(Exit::Failed, problem))?;
    conversion.files.iter().for_each(|(name, _)| say(printable(&folder.join(name).to_string_lossy())));
    Ok(())
}

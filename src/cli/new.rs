//! `rowmill new`.

use std::path::{Path, PathBuf};

use rowmill::{Concealed, Conversion, Diagnostic, Drafting, Rows};
use rowmill_model::paths::is_same_file;
use rowmill_types::Locale;

use super::compare::is_database;
use super::{Exit, complain, pair, printable, say};

/// Write a package that loads a file like this one, or a table
#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV, Excel, JSON or Parquet file, or a database such as sqlite:FILE or postgresql://…
    sample: String,
    /// The file or the database that the rows are to go to
    #[arg(long, value_name = "TARGET")]
    to: String,
    /// The table to read, if the sample is a database. Otherwise the table to write [default: the sample's name]
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// The table to write, if that is another
    #[arg(long, value_name = "NAME")]
    to_table: Option<String>,
    /// Give a column a type or a format, as in zip=text or day=dd/MM/yyyy
    #[arg(long = "as", value_name = "COLUMN=TYPE", value_parser = pair)]
    answers: Vec<(String, String)>,
    /// The locale that settles dates and numbers which can be read in two ways, as in de-DE
    #[arg(long, value_name = "NAME", value_parser = Locale::from_name)]
    locale: Option<Locale>,
    /// Give the reading step a setting, as in sheet=May or encoding=windows-1252
    #[arg(long = "with", value_name = "KEY=VALUE", value_parser = pair)]
    settings: Vec<(String, String)>,
    /// The file for the package, or - to print it [default: the sample's name, with .yaml]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the package's file, and accept a target file that is already there
    #[arg(long)]
    force: bool,
}

pub fn main(arguments: Arguments) -> Exit {
    let Ok((drafting, file)) = drafting(&arguments).inspect_err(complain) else { return Exit::Usage };
    let draft = match drafting.draft() {
        Ok(draft) => draft,
        Err(problems) => {
            problems.into_iter().map(with_argument).for_each(|problem| complain(&problem));
            return Exit::Failed;
        }
    };
    draft.warnings.iter().for_each(complain);
    let Some(file) = file else {
        say(draft.text.trim_end());
        return Exit::Success;
    };
    let files = Conversion { files: vec![(file.clone(), draft.text)], ..Conversion::default() };
    if files.save(Path::new(""), arguments.force).inspect_err(complain).is_err() {
        return Exit::Failed;
    }
    let file = printable(&file.to_string_lossy());
    let tables = if matches!(drafting.target, Rows::File(..)) { "" } else { " --create-tables" };
    say(format_args!("Wrote {file}. To run it:\n\n    rowmill run {}{tables}", rowmill::shell_word(&file)));
    for name in draft.without_password {
        say(format_args!(
            "\nIt has no password for `{name}`. Give the whole target with --connection {name}=TARGET, or in rowmill.env.yaml."
        ));
    }
    Exit::Success
}

/// A reader's remedy names its keys, which here are arguments.
fn with_argument(mut problem: Diagnostic) -> Diagnostic {
    if let Some(help) =
        problem.help.as_mut().filter(|help| help.contains('`') && help.contains("set ") && !help.contains("--"))
    {
        help.push_str(". Here a setting is given as --with KEY=VALUE");
    }
    problem
}

/// What to draft, and the file for it.
fn drafting(arguments: &Arguments) -> Result<(Drafting, Option<PathBuf>), Diagnostic> {
    let usage = |message: &str| Diagnostic::error("usage", message);
    let (source, name) = match &arguments.table {
        Some(table) if is_database(&arguments.sample) => {
            (Rows::Table(Concealed(arguments.sample.clone()), table.clone()), table.clone())
        }
        None if is_database(&arguments.sample) => return Err(usage("a database needs --table")),
        _ => {
            let name = Path::new(&arguments.sample).file_name().unwrap_or_default().to_string_lossy();
            let words =
                name.split('.').find(|part| !part.is_empty()).unwrap_or_default().split(|c: char| !c.is_alphanumeric());
            let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
            (Rows::File(arguments.sample.clone().into(), None), if name.is_empty() { "load".into() } else { name })
        }
    };
    let table = arguments.to_table.as_ref().or(arguments.table.as_ref());
    let target = match &source {
        _ if is_database(&arguments.to) || arguments.to.starts_with("parquet:") => {
            Rows::Table(Concealed(arguments.to.clone()), table.unwrap_or(&name).clone())
        }
        Rows::File(..) if table.is_some() => return Err(usage("a table is named, and there is no database")),
        _ if arguments.to_table.is_some() => return Err(usage("--to-table needs a database as the target")),
        _ => Rows::File(arguments.to.clone().into(), None),
    };
    let file = arguments.output.clone().unwrap_or_else(|| format!("{}.yaml", rowmill_text::safe_name(&name)).into());
    let file = Some(file).filter(|file| file != Path::new("-"));
    let is_sample = |path: &Path| is_same_file(path, Path::new(&arguments.sample));
    let exists = |path: &Path, what: &str| {
        Diagnostic::error("exists", format!("{} is already there{what}", path.display()))
            .help("name another, or add --force")
    };
    match (&source, &target, &file) {
        (Rows::Table(from, read), Rows::Table(to, written), _)
            if from.0 == to.0 && read.eq_ignore_ascii_case(written) =>
        {
            return Err(usage("the table would be added to itself").help("name another with --to-table"));
        }
        (_, Rows::File(path, _), _) if is_sample(path) => return Err(usage("the target is the sample itself")),
        (_, _, Some(file)) if !rowmill::is_text_format(file) => {
            return Err(usage("the package's file must end with .yaml"));
        }
        (_, _, Some(file)) if file.exists() && !arguments.force => return Err(exists(file, "")),
        (_, Rows::File(path, _), _) if path.is_file() && !arguments.force => {
            return Err(exists(path, ", and the package would replace it"));
        }
        _ => {}
    }
    let (settings, answers) = (arguments.settings.clone(), arguments.answers.clone());
    Ok((Drafting { source, target, settings, answers, locale: arguments.locale }, file))
}

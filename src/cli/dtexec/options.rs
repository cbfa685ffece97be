//! Reads dtexec's command line. No message quotes a value or a stray word, since either may be a password.

use std::collections::VecDeque;
use std::path::Path;

use rowmill::EnvironmentFile;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_types::CodePage;

use super::words;
use crate::cli::console::Reporting;

/// The most command files that one command may read. One that names itself would go on for ever.
const MAX_COMMAND_FILES: usize = 32;

/// Each option. It may be shortened as far as its leading capitals.
#[rustfmt::skip]
const OPTIONS: &[&str] = &[
    "CAllerInfo", "CHECKFile", "CHECKPointing", "COMmandFile", "CONFigFile", "CONNection", "CONSoleLog", "DEcrypt",
    "Dts", "DUMP", "DUMPOnError", "ENVreference", "File", "Help", "ISServer", "Logger", "MaxConcurrent", "PACKage",
    "PARameter", "Password", "PROJect", "REM", "REPorting", "REStart", "SERver", "SET", "SQl", "SUm", "User",
    "VAlidate", "VERIFYBuild", "VERIFYPackageID", "VERIFYSigned", "VERIFYVersionID", "VLog", "WarnAsError", "X86", "?",
];

/// Those that are Rowmill's own, as they are after their first dash.
const OWN_OPTIONS: [&str; 3] = ["-env", "-no-env", "-help"];

/// Where the package is.
pub enum Source {
    File(String),
    /// An .ispac or a folder.
    Project(String),
    /// A path in msdb, the package store or the catalog.
    Stored(String),
}

/// Something to do to the package. These apply from left to right.
pub enum Step {
    Set {
        path: String,
        value: String,
    },
    Parameter {
        name: String,
        value: String,
    },
    Connection {
        name: String,
        value: String,
    },
    ConfigFile(String),
    Logger {
        class: String,
        target: String,
    },
    VerboseLog(Option<String>),
    /// A system variable that must have this value.
    Verify {
        fact: &'static str,
        value: String,
    },
}

/// What a command line asks for.
#[derive(Default)]
pub struct Command {
    /// The source, and the option that gave it.
    pub source: Option<(&'static str, Source)>,
    pub package: Option<String>,
    pub password: Option<String>,
    pub environment: EnvironmentFile,
    pub steps: Vec<Step>,
    pub validate: bool,
    pub warn_as_error: bool,
    pub reporting: Reporting,
    pub help: bool,
}

impl Command {
    /// Whether the package stands for one that is deployed to the catalog.
    pub fn is_deployed(&self) -> bool {
        matches!(self.source, Some(("ISServer", _)))
    }

    pub fn parse(words: Vec<String>) -> Result<Self> {
        let mut parser = Parser { words: words.into(), option: "", files: 0, command: Self::default() };
        while let Some(word) = parser.words.pop_front() {
            parser.option = option(&word).ok_or_else(|| parser.stray(&word))?;
            parser.read()?;
        }
        Ok(parser.command)
    }
}

/// The option that a word names.
fn option(word: &str) -> Option<&'static str> {
    let name = word.strip_prefix(['/', '-'])?;
    let is_named = |option: &&str| {
        let shortest = option.find(char::is_lowercase).unwrap_or(option.len());
        name.len() >= shortest && option.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
    };
    OPTIONS.iter().copied().find(is_named).or_else(|| OWN_OPTIONS.into_iter().find(|own| *own == name))
}

/// A mistake on the command line.
pub fn usage(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("usage", message)
}

struct Parser {
    words: VecDeque<String>,
    /// The option that is being read.
    option: &'static str,
    files: usize,
    command: Command,
}

impl Parser {
    /// Reads what follows an option.
    fn read(&mut self) -> Result<()> {
        match self.option {
            "File" => self.source(Source::File)?,
            "PROJect" => self.source(Source::Project)?,
            "SQl" | "Dts" | "ISServer" => self.source(Source::Stored)?,
            "PACKage" => self.command.package = Some(self.value()?),
            "DEcrypt" => self.command.password = Some(self.value()?),
            "COMmandFile" => self.command_file()?,
            "VAlidate" => self.command.validate = true,
            "WarnAsError" => self.command.warn_as_error = true,
            "REPorting" => self.reporting()?,
            "Help" | "?" | "-help" => {
                self.optional();
                self.command.help = true;
            }
            "-env" => self.command.environment = EnvironmentFile::Named(self.value()?.into()),
            "-no-env" => self.command.environment = EnvironmentFile::None,
            "ENVreference" => {
                return Err(self.unsupported("give the environment's values with /Parameter, or in rowmill.env.yaml"));
            }
            "VERIFYSigned" => return Err(self.unsupported("Rowmill checks no signatures; check the file beforehand")),
            // The environment file stands in for the server, and the others change no result.
            "SERver" | "User" | "Password" | "DUMP" => _ = self.value()?,
            "CAllerInfo" => _ = self.optional(),
            "REM" | "CONSoleLog" => while self.optional().is_some() {},
            "X86" | "SUm" | "DUMPOnError" => {}
            _ => {
                let steps = self.steps()?;
                self.command.steps.extend(steps);
            }
        }
        Ok(())
    }

    /// Reads an option that does something to the package.
    fn steps(&mut self) -> Result<Vec<Step>> {
        let set =
            |property: &str, value: &str| Step::Set { path: format!("\\Package.{property}"), value: value.into() };
        let verify = |fact, value: &str| Step::Verify { fact, value: value.into() };
        Ok(match self.option {
            "SET" => vec![self.pair("PATH;VALUE").map(|(path, value)| Step::Set { path, value })?],
            "PARameter" => vec![self.pair("NAME;VALUE").map(|(name, value)| Step::Parameter { name, value })?],
            "CONNection" => vec![self.pair("NAME;STRING").map(|(name, value)| Step::Connection { name, value })?],
            "Logger" => vec![self.pair("PROVIDER;FILE").map(|(class, target)| Step::Logger { class, target })?],
            "CONFigFile" => vec![Step::ConfigFile(self.value()?)],
            "VLog" => vec![Step::VerboseLog(self.optional())],
            "MaxConcurrent" => match self.value()?.parse::<i32>() {
                Ok(most @ (-1 | 1..)) => vec![set("MaxConcurrentExecutables", &most.to_string())],
                _ => return Err(self.needs("a number above 0, or -1")),
            },
            "CHECKFile" => vec![set("CheckpointFileName", &self.value()?)],
            "CHECKPointing" => match self.value()?.to_ascii_lowercase().as_str() {
                "on" => vec![set("SaveCheckpoints", "true"), set("CheckpointUsage", "Always")],
                "off" => vec![set("SaveCheckpoints", "false"), set("CheckpointUsage", "Never")],
                _ => return Err(self.needs("on or off")),
            },
            "REStart" => match self.optional().map(|value| value.to_ascii_lowercase()).as_deref() {
                None | Some("force") => vec![set("CheckpointUsage", "Always")],
                Some("ifpossible") => vec![set("CheckpointUsage", "IfExists")],
                Some("deny") => vec![set("CheckpointUsage", "Never")],
                _ => return Err(self.needs("deny, force or ifPossible")),
            },
            "VERIFYPackageID" => vec![verify("PackageID", &self.value()?)],
            "VERIFYVersionID" => vec![verify("VersionGUID", &self.value()?)],
            "VERIFYBuild" => {
                // One number is the build, and two are the major and the minor version.
                let facts: &[_] = &["VersionMajor", "VersionMinor", "VersionBuild"];
                let value = self.value()?;
                let facts = if value.contains(';') { facts } else { &facts[2..] };
                facts.iter().zip(value.splitn(3, ';')).map(|(&fact, number)| verify(fact, number)).collect()
            }
            other => return Err(Diagnostic::internal(format!("nothing reads /{other}"))),
        })
    }

    fn source(&mut self, kind: fn(String) -> Source) -> Result<()> {
        let source = kind(self.value()?);
        match self.command.source.replace((self.option, source)) {
            Some((other, _)) if other != self.option => {
                Err(usage(format!("{} and {} exclude each other", shown(other), shown(self.option))))
            }
            _ => Ok(()),
        }
    }

    /// Progress and the summary stand for SSIS's information, progress and data-flow events.
    fn reporting(&mut self) -> Result<()> {
        let value = self.value()?.to_ascii_uppercase();
        let level = value.split(';').next().unwrap_or_default();
        if level.is_empty() || !(["N", "V"].contains(&level) || level.chars().all(|letter| "EWICDP".contains(letter))) {
            return Err(self.needs("N, V, or letters from EWICDP"));
        }
        self.command.reporting = Reporting {
            errors: level.contains(['V', 'E']),
            warnings: level.contains(['V', 'W']),
            progress: level.contains(['V', 'P', 'I', 'D']),
        };
        Ok(())
    }

    /// Puts the words of a file in the option's place.
    fn command_file(&mut self) -> Result<()> {
        self.files += 1;
        if self.files > MAX_COMMAND_FILES {
            return Err(usage(format!("command files name each other in a cycle, or over {MAX_COMMAND_FILES} times")));
        }
        let written = self.value()?;
        let path = match rowmill_host::is_foreign_path(&written) {
            true => {
                let environment = rowmill::load_environment(Path::new("."), &self.command.environment);
                rowmill::local_path(&written, &environment.map_err(|mut problems| problems.swap_remove(0))?)?
            }
            false => written.into(),
        };
        let text = CodePage::UTF_8.file_text(&path, rowmill_dtsx::read_file(&path)?)?;
        words::split(&text).into_iter().rev().for_each(|word| self.words.push_front(word));
        Ok(())
    }

    /// The next word, whatever it looks like: a path here may start with a slash.
    fn value(&mut self) -> Result<String> {
        self.words.pop_front().map(|word| words::unquote(&word)).ok_or_else(|| self.needs("a value"))
    }

    /// The next word, unless it is an option.
    fn optional(&mut self) -> Option<String> {
        self.words.pop_front_if(|word| option(word).is_none()).map(|word| words::unquote(&word))
    }

    fn pair(&mut self, form: &str) -> Result<(String, String)> {
        let pair = self.words.pop_front().and_then(|word| words::pair(&word));
        pair.ok_or_else(|| self.needs(form).help("a shell ends a command at `;`, so put single quotes around both"))
    }

    fn needs(&self, what: &str) -> Diagnostic {
        usage(format!("{} needs {what}", shown(self.option)))
    }

    fn unsupported(&self, help: &str) -> Diagnostic {
        Diagnostic::error("unsupported", format!("{} is not supported", shown(self.option))).help(help)
    }

    fn stray(&self, word: &str) -> Diagnostic {
        let place = match self.option {
            "" => "the first word".to_owned(),
            option => format!("a word after {}", shown(option)),
        };
        let problem = usage(format!("{place} is not one of dtexec's options")).help("/Help lists them");
        problem.suggest(word, OPTIONS.iter().filter(|option| **option != "?").map(|option| shown(option)))
    }
}

fn shown(option: &str) -> String {
    if option.starts_with('-') { format!("-{option}") } else { format!("/{}", option.to_ascii_uppercase()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_is_any_start_of_its_name_that_has_its_capitals() {
        let cases = [("/f", "File"), ("-FIL", "File"), ("/D", "Dts"), ("/de", "DEcrypt"), ("/P", "Password")];
        let more = [("/Par", "PARameter"), ("/dump", "DUMP"), ("/conn", "CONNection"), ("/ISSERVER", "ISServer")];
        cases.into_iter().chain(more).for_each(|(word, name)| assert_eq!(option(word), Some(name)));
        ["/CON", "/SE", "/files", "file", "/", "/é"].into_iter().for_each(|word| assert_eq!(option(word), None));
    }

    #[test]
    fn every_option_is_read() {
        for name in OPTIONS {
            let problem = Command::parse(vec![format!("/{name}")]).err();
            assert!(problem.is_none_or(|problem| ["usage", "unsupported"].contains(&problem.code)), "{name}");
        }
    }
}

//! The Execute Process Task.

use std::time::Duration;

use crate::{Formula, Properties, PropertyError, PropertyValue};

/// Execute Process Task: runs a program, with no shell.
#[derive(Debug, Clone)]
pub struct ExecuteProcess {
    /// A path, or a name to look for on the `PATH`.
    pub program: String,
    /// What the program is given.
    pub arguments: Arguments,
    /// Where it runs, if not where Rowmill does.
    pub working_folder: Option<String>,
    /// The variable that is its standard input.
    pub input: Option<String>,
    /// The variable that gets its standard output.
    pub output: Option<String>,
    /// The variable that gets its standard error.
    pub errors: Option<String>,
    /// The exit code that means success.
    pub success_code: i32,
    /// Whether any other code fails the task.
    pub checks_code: bool,
    /// How long it is waited for.
    pub timeout: Option<Duration>,
    /// Whether it is then ended, or else left running.
    pub ends_on_timeout: bool,
}

/// The arguments of a program.
#[derive(Debug, Clone)]
pub enum Arguments {
    /// One line, to be split as Windows programs split it.
    Line(String),
    /// What gives each argument.
    List(Vec<Formula>),
}

impl Default for ExecuteProcess {
    fn default() -> Self {
        Self {
            program: String::new(),
            arguments: Arguments::List(Vec::new()),
            working_folder: None,
            input: None,
            output: None,
            errors: None,
            success_code: 0,
            checks_code: true,
            timeout: None,
            ends_on_timeout: true,
        }
    }
}

impl Properties for ExecuteProcess {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        match name.to_ascii_lowercase().as_str() {
            "executable" => self.program = value.text(),
            "arguments" => self.arguments = Arguments::Line(value.text()),
            "workingdirectory" => self.working_folder = value.optional(),
            "standardinputvariable" => self.input = value.optional(),
            "standardoutputvariable" => self.output = value.optional(),
            "standarderrorvariable" => self.errors = value.optional(),
            "successvalue" => self.success_code = value.number()?,
            "failtaskifreturncodeisnotsuccessvalue" => self.checks_code = value.boolean()?,
            "timeout" => self.timeout = Some(Duration::from_secs(value.number()?)).filter(|limit| !limit.is_zero()),
            "terminateprocessaftertimeout" => self.ends_on_timeout = value.boolean()?,
            // There is no window, and a program that is not found always fails the task.
            "windowstyle" | "requirefullfilename" => {}
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

//! `rowmill eval`.

use rowmill::Diagnostic;
use rowmill_expr::{Scope, Variables};
use rowmill_host::{formula, split_name};
use rowmill_model::Formula;
use rowmill_types::{Column, ColumnId, Computed, Conventions, DataType, Field, Locale, Printer, Schema};
use serde_json::json;

use super::{Exit, Format, complain, pair, say};

/// Evaluate an SSIS expression
#[derive(clap::Args)]
pub struct Arguments {
    /// The expression
    #[arg(allow_hyphen_values = true)]
    expression: String,
    /// Give a column a value, or a variable if NAME has `::`
    #[arg(long = "let", value_name = "NAME=EXPR", value_parser = pair)]
    bindings: Vec<(String, String)>,
    /// The locale, by name or by Windows id
    #[arg(long, default_value = "en-US", value_parser = Locale::from_name)]
    locale: Locale,
    /// With json, print the type too
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

/// The names bound so far.
#[derive(Default)]
struct Bindings {
    schema: Schema,
    /// Each column's value, at the position that is its id.
    columns: Vec<Column>,
    variables: Vec<(String, Column)>,
}

impl Variables for Bindings {
    fn read(&self, namespace: Option<&str>, name: &str) -> Result<Column, Diagnostic> {
        let named = |(own, _): &&(String, Column)| {
            split_name(own).1 == name && namespace.is_none_or(|n| split_name(own).0 == Some(n))
        };
        self.variables.iter().rfind(named).map(|(_, value)| value.clone()).ok_or_else(|| {
            Diagnostic::error("unknown-variable", format!("there is no variable `{name}`"))
                .help(format!("give it a value with --let '{}::{name}=EXPR'", namespace.unwrap_or("User")))
        })
    }
}

impl Bindings {
    fn bind(&mut self, name: &str, value: Column) {
        if name.contains("::") {
            return self.variables.push((name.to_owned(), value));
        }
        let (id, data_type) = (ColumnId(self.columns.len() as u32), value.data_type());
        self.schema.fields.retain(|field| field.name != name);
        self.schema.fields.push(Field { id, name: name.to_owned(), data_type, component: String::new() });
        self.columns.push(value);
    }

    /// An expression's value, and its truncation if there was one.
    fn evaluate(&self, text: &str, conventions: Conventions) -> Result<(Column, Option<Diagnostic>), Diagnostic> {
        let source = Formula::new(text, None);
        let expression = formula::compile(&source, &Scope { columns: &self.schema, variables: self, conventions })?;
        let inputs: Vec<Column> = expression.columns().iter().map(|id| self.columns[id.0 as usize].clone()).collect();
        let Computed { column, failures } = expression.evaluate(&inputs, 1);
        let explain = |failure: &rowmill_types::Failure| {
            source.locate(Diagnostic::error(failure.fault.code(), failure.message("the expression")), 0..text.len())
        };
        match failures.iter().find(|failure| !failure.fault.is_truncation()) {
            Some(error) => Err(explain(error)),
            None => Ok((column, failures.first().map(explain))),
        }
    }
}

pub fn main(arguments: Arguments) -> Exit {
    evaluate(&arguments).map_or_else(
        |(problem, exit)| {
            complain(&problem);
            exit
        },
        |()| Exit::Success,
    )
}

fn evaluate(arguments: &Arguments) -> Result<(), (Diagnostic, Exit)> {
    let (conventions, mut bindings) = (Conventions::SSIS.in_locale(Some(arguments.locale)), Bindings::default());
    for (name, text) in &arguments.bindings {
        match bindings.evaluate(text, conventions) {
            Ok((value, None)) => bindings.bind(name, value),
            Ok((_, Some(problem))) | Err(problem) => {
                return Err((problem.within(&format!("--let {name}")), Exit::Usage));
            }
        }
    }
    let (value, truncation) =
        bindings.evaluate(&arguments.expression, conventions).map_err(|problem| (problem, Exit::Failed))?;
    let (text, data_type) = (Printer::DISPLAY.string(&value, 0), value.data_type());
    if arguments.format == Format::Text {
        say(text.as_deref().unwrap_or("NULL"));
        if let Some(mut warning) = truncation {
            warning.severity = rowmill_diagnostic::Severity::Warning;
            complain(&warning);
        }
        return Ok(());
    }
    let mut result = json!({"type": data_type.name(), "value": text});
    if let DataType::Numeric { precision, .. } = data_type {
        result["precision"] = precision.into();
    }
    if let DataType::Numeric { scale, .. }
    | DataType::Decimal { scale }
    | DataType::DbTime2 { scale }
    | DataType::DbTimestamp2 { scale }
    | DataType::DbTimestampOffset { scale } = data_type
    {
        result["scale"] = scale.into();
    }
    if truncation.is_some() {
        result["truncated"] = true.into();
    }
    say(result);
    Ok(())
}

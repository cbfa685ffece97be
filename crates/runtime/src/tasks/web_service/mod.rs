//! Web Service Task: calls one SOAP method, as a saved WSDL file describes it.

mod answer;
mod request;
mod wsdl;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_expr::Variables;
use rowmill_host::{Access, Host};
use rowmill_model::connections::Protocol;
use rowmill_model::tasks::WebService;
use rowmill_model::{Outcome, TextSource};
use rowmill_types::Column;

use super::xml::{Operand, operand, with_deep_stack};
use super::{Behaviour, variable_text};
use crate::context::Context;
use crate::net::{self, Endpoint, http};

const SCHEMA: &str = "http://www.w3.org/2001/XMLSchema";

impl Behaviour for WebService {
    fn validate(&self, context: &Context) -> Result<()> {
        net::both(Endpoint::of(&self.connection, &[Protocol::Http], context), check(self, context)).map(drop)
    }

    fn run(&self, context: &Context) -> Result<Outcome> {
        let endpoint = Endpoint::of(&self.connection, &[Protocol::Http], context)?;
        let description = Operand::read(&TextSource::File(self.wsdl.clone()), context)?;
        let method = with_deep_stack(|| wsdl::method(&description, self))?;
        let answer = http::post(&endpoint, request::make(&method, &arguments(self, context)?)?)?;
        let result = answer::result(answer, &method, context)?;
        context.cancellation.check()?;
        match (&self.output, result) {
            (Some(TextSource::Variable(name)), Some(result)) => {
                let (namespace, bare) = rowmill_host::split_name(&name.text);
                let is_typed = context.read(namespace, bare).is_ok_and(|own| own.texts().is_none());
                let text = result.value.filter(|_| is_typed).unwrap_or(result.document);
                context.assign(&name.text, &Column::text(&text), true)?;
            }
            (Some(file), Some(result)) => {
                let units = "\u{feff}".encode_utf16().chain(result.document.encode_utf16());
                let bytes: Vec<u8> = units.flat_map(u16::to_le_bytes).collect();
                rowmill_files::replace_file(&operand::path(file, Access::Write, context)?, &bytes, context)?;
            }
            _ => {}
        }
        Ok(Outcome::Success)
    }

    fn results(&self) -> Vec<&str> {
        match &self.output {
            Some(TextSource::Variable(name)) => vec![&name.text],
            _ => Vec::new(),
        }
    }
}

/// Looks at all but the connection.
fn check(task: &WebService, context: &Context) -> Result<()> {
    if task.wsdl.is_empty() {
        return Err(Diagnostic::error("no-path", "the WSDL file has no path"));
    }
    context.local_path(&task.wsdl, Access::Read)?;
    arguments(task, context)?;
    match &task.output {
        Some(TextSource::Variable(name)) => context.scope.declared(&name.text).map(drop),
        Some(file) => operand::path(file, Access::Write, context).map(drop),
        None => Ok(()),
    }
}

/// Each parameter's name, and its value as text.
fn arguments<'t>(task: &'t WebService, context: &Context) -> Result<Vec<(&'t str, String)>> {
    let text = |source: &TextSource| match source {
        TextSource::Direct(text) | TextSource::File(text) => Ok(text.clone()),
        TextSource::Variable(name) | TextSource::Connection(name) => variable_text(&name.text, context),
    };
    task.arguments.iter().map(|(name, source)| Ok((name.as_str(), text(source)?))).collect()
}

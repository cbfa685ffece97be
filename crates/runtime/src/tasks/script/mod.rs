//! Script Task: calls a method of a script in the run's .NET host.

mod surroundings;
mod windows;

use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::Outcome;
use rowmill_model::tasks::ScriptTask;
use rowmill_script::Session;
use rowmill_script::wire::Message;

use super::Behaviour;
use crate::context::Context;

/// The values of DTSExecResult that do not fail a task.
const SUCCESS: i64 = 0;
const COMPLETION: i64 = 2;

impl Behaviour for ScriptTask {
    fn validate(&self, context: &Context) -> Result<()> {
        rowmill_script::validate(&self.script, context)?;
        self.results().into_iter().for_each(|name| context.scope.expect_update(name));
        match &context.run.options.compiler {
            Some(scripts) => scripts.find_entry_point(&self.script, &self.entry_point, &context.cancellation),
            None => Ok(()),
        }
    }

    fn run(&self, context: &Context) -> Result<Outcome> {
        let mut session = Session::begin(Arc::new(context.clone()), &self.script, &context.name)?;
        let request = Message::new().text(&self.entry_point).bool(context.sessions.transaction.is_some());
        let mut reply = session.call("task.run", request)?;
        let result = reply.int()?;
        if reply.bool()? {
            context.set_execution_value(session.value(&mut reply)?);
        }
        session.end()?;
        match result {
            SUCCESS | COMPLETION => Ok(Outcome::Success),
            // The script has said why, and another error would run the handlers again.
            _ if context.has_errors() => Ok(Outcome::Failure),
            _ => Err(Diagnostic::error(rowmill_script::FAILED, "the script returned a failure result")),
        }
    }

    fn results(&self) -> Vec<&str> {
        self.script.writes.iter().map(|variable| &*variable.text).collect()
    }

    fn has_execution_value(&self) -> bool {
        true
    }
}
